/* A deep copy in one block of memory. Pack twice: first without a block, to learn the size. Each function
 * returns the copy, which on the first pass is NULL. */
#pragma once

#include <string.h>

#include <berth/common.h>

#include "base/arena.h"

struct packer {
    char *block;
    size_t used;
};

static inline void *pack_room(struct packer *packer, size_t size)
{
    void *place = packer->block ? packer->block + packer->used : NULL;
    packer->used += (size + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
    return place;
}

static inline const void *pack(struct packer *packer, const void *bytes, size_t size)
{
    void *place = pack_room(packer, size);
    return place && size ? memcpy(place, bytes, size) : place;
}

static inline const void *pack_string(struct packer *packer, const void *string)
{
    return string ? pack(packer, string, strlen(string) + 1) : NULL;
}

static inline berth_id_list pack_ids(struct packer *packer, berth_id_list list)
{
    return (berth_id_list){pack(packer, list.ids, list.count * sizeof *list.ids), list.count};
}

/* `list` is an array of pointers. */
static inline const void *pack_list(struct packer *packer, const void *list, size_t count,
                                    const void *(*pack_item)(struct packer *, const void *))
{
    char *copy = pack_room(packer, count * sizeof(void *));
    for (size_t at = 0; at < count * sizeof(void *); at += sizeof(void *)) {
        const void *item;
        memcpy(&item, (const char *)list + at, sizeof item);
        item = pack_item(packer, item);
        if (copy)
            memcpy(copy + at, &item, sizeof item);
    }
    return copy;
}
