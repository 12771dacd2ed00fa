#include "devicemgr/manager.h"

#include <string.h>

static void resource_free(struct device_resource *resource)
{
    arena_free(&resource->arena);
}

DEFINE_CLEANUP(struct device_resource *, resource_free)

void device_manager_free(struct device_manager *manager)
{
    for (size_t i = 0; i < manager->count; i++)
        resource_free(manager->resources[i]);
    free(manager->resources);
}

/* The resource's index in the sorted list, or the index at which to insert it. */
static size_t position_of(const struct device_manager *manager, const char *name, bool *found)
{
    size_t low = 0;
    for (size_t high = manager->count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = strcmp(manager->resources[middle]->name, name);
        if ((*found = order == 0))
            return middle;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *found = false;
    return low;
}

struct device_resource *device_manager_find(const struct device_manager *manager, const char *name)
{
    bool found;
    size_t at = position_of(manager, name, &found);
    return found ? manager->resources[at] : NULL;
}

static int compare_with_id(const void *id, const void *device)
{
    return strcmp(id, ((const struct device *)device)->id);
}

const struct device *device_with_id(const struct device *devices, size_t count, const char *id)
{
    return bsearch(id, devices, count, sizeof *devices, compare_with_id);
}

size_t device_find(const struct device_resource *resource, const char *id)
{
    const struct device *device = device_with_id(resource->devices, resource->count, id);
    return device ? (size_t)(device - resource->devices) : NO_BIT;
}

void device_set_free(const struct device_resource *resource, struct device_state *state, size_t index,
                     bool free)
{
    if (bits_has(state->free, index) == free)
        return;
    (free ? bits_set : bits_clear)(state->free, index);
    FOR_EACH_NUMA (numa, resource->devices[index].numa)
        state->free_on[numa] += free ? 1 : -1;
}

void device_set_held(struct device_resource *resource, size_t index, bool held)
{
    (held ? bits_set : bits_clear)(resource->held, index);
    device_set_free(resource, &resource->state, index, !held && resource->devices[index].healthy);
}

static bool new_state(size_t words, int numa_count, struct device_state *state, struct arena *arena)
{
    state->size = ((size_t)numa_count + 2 * words) * sizeof(uint64_t);
    state->free_on = arena_alloc(arena, state->size);
    if (!state->free_on)
        return false;
    state->free = (device_bits *)state->free_on + numa_count;
    state->reusable = state->free + words;
    return true;
}

bool device_state_copy(const struct device_resource *resource, int numa_count, struct device_state *copy,
                       struct arena *arena)
{
    if (!new_state(resource->words, numa_count, copy, arena))
        return false;
    memcpy(copy->free_on, resource->state.free_on, copy->size);
    return true;
}

/* A device of the updated list, before it is sorted. */
struct entry {
    const struct device *device;
    size_t arrival;
    bool withdrawn;
};

static int compare_entries(const void *a, const void *b)
{
    const struct entry *first = a, *second = b;
    int order = strcmp(first->device->id, second->device->id);
    return order ? order : (first->arrival > second->arrival) - (first->arrival < second->arrival);
}

static bool make_room(struct device_resource *resource, size_t count, int numa_count)
{
    size_t words = resource->words = bits_words(count);
    resource->devices = ARENA_NEW(&resource->arena, struct device, count);
    resource->held = ARENA_NEW(&resource->arena, device_bits, (3 + (size_t)numa_count) * words);
    if (!resource->devices || !resource->held ||
        !new_state(words, numa_count, &resource->state, &resource->arena))
        return false;
    resource->withdrawn = resource->held + words;
    resource->spanning = resource->held + 2 * words;
    resource->on_numa = resource->held + 3 * words;
    memset(resource->state.free_on, 0, resource->state.size);
    return true;
}

static bool add_device(struct device_resource *resource, const struct entry *entry)
{
    size_t index = resource->count++;
    struct device *device = &resource->devices[index];
    *device = *entry->device;
    device->id = arena_strdup(&resource->arena, device->id);
    device->healthy &= !entry->withdrawn;
    if (entry->withdrawn) {
        bits_set(resource->withdrawn, index);
        return device->id;
    }
    FOR_EACH_NUMA (numa, device->numa) {
        bits_set(resource->on_numa + (size_t)numa * resource->words, index);
        resource->total[numa]++;
    }
    if (numa_width(device->numa) > 1) {
        bits_set(resource->spanning, index);
        resource->has_spans = true;
    }
    resource->healthy_count += device->healthy;
    resource->has_numa |= device->numa != 0;
    resource->knows_pci |= device->pci != NULL;
    device_set_held(resource, index, false);
    return device->id;
}

static bool fill(struct device_resource *resource, const struct device_resource *old,
                 const struct device *devices, size_t count, int numa_count)
{
    CLEANUP(freep) struct entry *entries = calloc(count + (old ? old->count : 0) + 1, sizeof *entries);
    if (!entries)
        return false;
    for (size_t i = 0; i < count; i++)
        entries[i] = (struct entry){&devices[i], i, false};
    FOR_EACH_BIT (index, old ? old->held : NULL, old ? old->words : 0) {
        entries[count] = (struct entry){&old->devices[index], count, true};
        count++;
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    if (!make_room(resource, count, numa_count))
        return false;
    for (size_t i = 0; i < count; i++) {
        bool repeats = i && strcmp(entries[i].device->id, entries[i - 1].device->id) == 0;
        if (!repeats && !add_device(resource, &entries[i]))
            return false;
        if (entries[i].withdrawn)
            device_set_held(resource, resource->count - 1, true);
    }
    sum_largest(resource->total, numa_count, resource->largest);
    return true;
}

berth_status device_manager_update(struct device_manager *manager, const char *name,
                                   const struct device *devices, size_t count, berth_error *error)
{
    bool known;
    size_t at = position_of(manager, name, &known);
    struct device_resource *old = known ? manager->resources[at] : NULL;
    struct arena arena = {0};
    CLEANUP(resource_freep) struct device_resource *resource = ARENA_NEW(&arena, struct device_resource, 1);
    if (!resource)
        return FAIL_MEMORY(error);
    resource->arena = arena;
    resource->name = arena_strdup(&resource->arena, name);
    if (!resource->name || !fill(resource, old, devices, count, manager->numa_count))
        return FAIL_MEMORY(error);

    if (old) {
        resource->offers_preference = old->offers_preference;
        resource->plugin_away = old->plugin_away;
        resource_free(old);
    } else {
        struct device_resource **longer = realloc(manager->resources, (manager->count + 1) * sizeof *longer);
        if (!longer)
            return FAIL_MEMORY(error);
        memmove(longer + at + 1, longer + at, (manager->count++ - at) * sizeof *longer);
        manager->resources = longer;
    }
    manager->resources[at] = STEAL(resource);
    return BERTH_OK;
}
