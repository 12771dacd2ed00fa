/* Small macros and functions that every folder uses. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* The head of a for loop over an array, which may be NULL when it is empty. */
#define EACH_OF(item, array, count)                                                                          \
    __typeof__(*(array)) *(item) = (array);                                                                  \
    (item) && (item) != (array) + (count);                                                                   \
    (item)++

/* A list of strings that ends in NULL. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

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

static inline bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* `words` ends in NULL. */
static inline bool is_one_of(const char *text, const char *const *words)
{
    for (; *words; words++)
        if (strcmp(*words, text) == 0)
            return true;
    return false;
}
