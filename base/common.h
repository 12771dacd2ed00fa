/* Small macros and functions that every folder uses. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF_LIKE(at, first) __attribute__((format(printf, at, first)))

/* Calls `function` with the variable's address when it leaves scope. */
#define CLEANUP(function) __attribute__((cleanup(function)))

/* Defines `release`p, for CLEANUP on a pointer that `release` frees. */
#define DEFINE_CLEANUP(type, release)                                                                        \
    __attribute__((unused)) static inline void release##p(__typeof__(type) *pointer)                         \
    {                                                                                                        \
        if (*pointer)                                                                                        \
            release(*pointer);                                                                               \
    }

/* Takes a pointer out of a CLEANUP variable. */
#define STEAL(variable)                                                                                      \
    __extension__({                                                                                          \
        __typeof__(variable) stolen_ = (variable);                                                           \
        (variable) = NULL;                                                                                   \
        stolen_;                                                                                             \
    })

static inline void freep(void *pointer)
{
    free(*(void **)pointer);
}

/* The sum of two amounts that are not negative, held at INT64_MAX. */
static inline int64_t amount_add(int64_t a, int64_t b)
{
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}
