/* Structs that end where readable memory does, so that a read or write past one is a segmentation fault. */
#pragma once

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A struct with its `size` set and the given fields. It is never freed. */
#define GUARDED(type, ...) ((type *)guarded_copy(&(type){.size = sizeof(type), __VA_ARGS__}, sizeof(type)))

/* A list of one such struct. */
#define GUARDED_LIST(type, ...) ((const type *[]){GUARDED(type, __VA_ARGS__)})

static inline void *guarded_copy(const void *bytes, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), room = (size + page - 1) / page * page;
    char *start = mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mprotect(start + room, page, PROT_NONE) != 0)
        abort();
    return memcpy(start + room - size, bytes, size);
}
