/* Bit sets of any length, as arrays of 64-bit words. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <berth/numa_set.h>

#define NO_BIT SIZE_MAX

#define FOR_EACH_BIT(index, bits, words)                                                                     \
    for (size_t index = bits_next(bits, words, 0); (index) != NO_BIT;                                        \
         (index) = bits_next(bits, words, (index) + 1))

static inline unsigned word_count(uint64_t word)
{
    return (unsigned)berth_numa_width(word);
}

static inline size_t bits_words(size_t bit_count)
{
    return (bit_count + 63) / 64;
}

static inline bool bits_has(const uint64_t *bits, size_t index)
{
    return bits[index / 64] >> index % 64 & 1;
}

static inline void bits_set(uint64_t *bits, size_t index)
{
    bits[index / 64] |= UINT64_C(1) << index % 64;
}

static inline void bits_clear(uint64_t *bits, size_t index)
{
    bits[index / 64] &= ~(UINT64_C(1) << index % 64);
}

static inline void bits_assign(uint64_t *bits, size_t index, bool value)
{
    (value ? bits_set : bits_clear)(bits, index);
}

static inline size_t bits_count(const uint64_t *bits, size_t words)
{
    size_t count = 0;
    for (size_t i = 0; i < words; i++)
        count += word_count(bits[i]);
    return count;
}

static inline void bits_add(uint64_t *bits, const uint64_t *more, size_t words)
{
    for (size_t i = 0; i < words; i++)
        bits[i] |= more[i];
}

static inline void bits_intersect(uint64_t *bits, const uint64_t *other, size_t words)
{
    for (size_t i = 0; i < words; i++)
        bits[i] &= other[i];
}

static inline void bits_subtract(uint64_t *bits, const uint64_t *less, size_t words)
{
    for (size_t i = 0; i < words; i++)
        bits[i] &= ~less[i];
}

/* The lowest set bit at or above `from`, or NO_BIT. */
static inline size_t bits_next(const uint64_t *bits, size_t words, size_t from)
{
    size_t at = from / 64;
    if (at >= words)
        return NO_BIT;
    uint64_t word = bits[at] & ~UINT64_C(0) << from % 64;
    while (!word) {
        if (++at == words)
            return NO_BIT;
        word = bits[at];
    }
    return at * 64 + (size_t)__builtin_ctzll(word);
}
