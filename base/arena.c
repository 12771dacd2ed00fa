#include "base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
    FIRST_CHUNK = 512,
    LARGEST_ORDINARY_CHUNK = 1 << 20,
    FIRST_ARRAY = 4
};

/* For tests: with a malloc for each allocation, each can be made to fail, and sanitizers see its bounds. */
#ifndef ARENA_ONE_BY_ONE
#define ARENA_ONE_BY_ONE 0
#endif

struct arena_chunk {
    struct arena_chunk *next;
    size_t size;
    char bytes[];
};

void *arena_alloc_slowly(struct arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    size = (size + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
    struct arena_chunk **link = arena->current ? &arena->current->next : &arena->first;
    /* Frees spare chunks that are too small, so that a reused arena does not keep growing. */
    while (*link && (ARENA_ONE_BY_ONE || (*link)->size < size)) {
        struct arena_chunk *small = *link;
        *link = small->next;
        free(small);
    }
    if (!*link) {
        size_t ordinary = ARENA_ONE_BY_ONE ? 0
                          : arena->current ? MIN(arena->current->size * 2, LARGEST_ORDINARY_CHUNK)
                                           : FIRST_CHUNK;
        size_t room = MAX(ordinary, size);
        struct arena_chunk *chunk = malloc(sizeof *chunk + room);
        if (!chunk)
            return NULL;
        chunk->next = NULL;
        chunk->size = room;
        *link = chunk;
    }
    arena->current = *link;
    arena->next = arena->current->bytes + size;
    arena->end = arena->current->bytes + arena->current->size;
    return arena->current->bytes;
}

void *arena_zeroed(struct arena *arena, size_t count, size_t size)
{
    size_t total;
    void *memory = __builtin_mul_overflow(count, size, &total) ? NULL : arena_alloc(arena, total);
    return memory ? memset(memory, 0, total) : NULL;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_alloc(arena, size);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

char *arena_strndup(struct arena *arena, const char *string, size_t length)
{
    char *copy = arena_alloc(arena, length + 1);
    if (!copy)
        return NULL;
    memcpy(copy, string, length);
    copy[length] = '\0';
    return copy;
}

char *arena_strdup(struct arena *arena, const char *string)
{
    return arena_strndup(arena, string, strlen(string));
}

bool arena_keep_string(struct arena *arena, const char **string)
{
    return !*string || (*string = arena_strdup(arena, *string));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *string = size ? arena_alloc(arena, size) : NULL;
    if (!string)
        return NULL;
    va_start(arguments, format);
    vsnprintf(string, size, format, arguments);
    va_end(arguments);
    return string;
}

bool arena_make_room(struct arena *arena, void *array_address, size_t count, size_t size)
{
    char *array;
    memcpy(&array, array_address, sizeof array);
    /* The capacity is implied: the next power of two. */
    if (count == 0 || (count >= FIRST_ARRAY && (count & (count - 1)) == 0)) {
        char *larger = arena_alloc(arena, MAX(count * 2, FIRST_ARRAY) * size);
        if (!larger)
            return false;
        array = count ? memcpy(larger, array, count * size) : larger;
        memcpy(array_address, &array, sizeof array);
    }
    memset(array + count * size, 0, size);
    return true;
}

void arena_rewind(struct arena *arena, const struct arena *mark)
{
    arena->current = mark->current;
    arena->next = mark->next;
    arena->end = mark->end;
}

void arena_forget(struct arena *arena, const void *allocation)
{
    for (struct arena_chunk *chunk = arena->current ? arena->first : NULL; chunk;
         chunk = chunk == arena->current ? NULL : chunk->next) {
        size_t offset = (uintptr_t)allocation - (uintptr_t)chunk->bytes;
        if (offset <= chunk->size) {
            arena_rewind(arena, &(struct arena){.current = chunk,
                                                .next = chunk->bytes + offset,
                                                .end = chunk->bytes + chunk->size});
            return;
        }
    }
}

void arena_reset(struct arena *arena)
{
    arena_rewind(arena, &(struct arena){0});
}

void arena_free(struct arena *arena)
{
    /* The arena may itself lie in one of its chunks. */
    struct arena_chunk *chunk = arena->first;
    *arena = (struct arena){0};
    while (chunk) {
        struct arena_chunk *next = chunk->next;
        free(chunk);
        chunk = next;
    }
}
