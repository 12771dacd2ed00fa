#include "admit/node/fit.h"

#include <string.h>

struct fit_entry *fit_add(struct fit *fit, const char *name, int64_t allocatable, struct arena *arena)
{
    const char *copy = arena_strdup(arena, name);
    struct fit_entry *entry = copy ? ARENA_PUSH(arena, fit->entries, fit->count) : NULL;
    if (entry)
        *entry = (struct fit_entry){copy, allocatable, 0};
    return entry;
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
    for (struct fit_entry *entry = fit->entries; entry < fit->entries + fit->count; entry++)
        if (entry->name[0] == name[0] && strcmp(entry->name, name) == 0)
            return entry;
    return NULL;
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
