#include "admit/node/fit.h"

#include <string.h>

enum {
    FEW_ENTRIES = 8
};

/* Where the name is, or belongs, in `by_name`. */
static size_t position_of(const struct fit *fit, const char *name)
{
    size_t low = 0;
    for (size_t high = fit->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (strcmp(fit->entries[fit->by_name[middle]].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct fit_entry *fit_add(struct fit *fit, const char *name, int64_t allocatable, struct arena *arena)
{
    const char *copy = arena_strdup(arena, name);
    if (!copy || !arena_make_room(arena, &fit->entries, fit->count, sizeof *fit->entries) ||
        !arena_make_room(arena, &fit->by_name, fit->count, sizeof *fit->by_name))
        return NULL;
    size_t at = position_of(fit, name);
    memmove(fit->by_name + at + 1, fit->by_name + at, (fit->count - at) * sizeof *fit->by_name);
    fit->by_name[at] = (uint32_t)fit->count;
    fit->entries[fit->count] = (struct fit_entry){copy, allocatable, 0};
    return &fit->entries[fit->count++];
}

void fit_remove_last(struct fit *fit)
{
    size_t at = position_of(fit, fit->entries[fit->count - 1].name);
    memmove(fit->by_name + at, fit->by_name + at + 1, (--fit->count - at) * sizeof *fit->by_name);
}

bool fit_init(struct fit *fit, const struct allocatable *allocatable, struct arena *arena)
{
    *fit = (struct fit){0};
    if (!fit_add(fit, "pods", allocatable->pods, arena) ||
        !fit_add(fit, "cpu", allocatable->milli_cpus, arena) ||
        !fit_add(fit, "memory", allocatable->memory[0].fit, arena))
        return false;
    if (allocatable->ephemeral_storage >= 0 &&
        !fit_add(fit, "ephemeral-storage", allocatable->ephemeral_storage, arena))
        return false;
    for (int type = 1; type < allocatable->memory_type_count; type++)
        if (!fit_add(fit, allocatable->memory[type].name, allocatable->memory[type].fit, arena))
            return false;
    return true;
}

struct fit_entry *fit_find(const struct fit *fit, const char *name)
{
    /* Those that every pod asks for stand first. */
    for (struct fit_entry *entry = fit->entries; entry < fit->entries + MIN(fit->count, FEW_ENTRIES); entry++)
        if (entry->name[0] == name[0] && strcmp(entry->name, name) == 0)
            return entry;
    size_t at = fit->count > FEW_ENTRIES ? position_of(fit, name) : fit->count;
    return at < fit->count && strcmp(fit->entries[fit->by_name[at]].name, name) == 0
               ? &fit->entries[fit->by_name[at]]
               : NULL;
}

void fit_charge(struct fit *fit, const berth_amount *const *requests, size_t count, int sign)
{
    fit->entries[0].requested += sign;
    for (size_t i = 0; i < count; i++) {
        struct fit_entry *entry = fit_find(fit, requests[i]->resource);
        if (entry)
            fit_count(entry, sign * requests[i]->amount);
    }
}
