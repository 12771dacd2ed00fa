#include "tools/berth/totals.h"

#include <string.h>

#include "base/id_list.h"

static enum total_kind kind_of(const char *resource)
{
    if (strcmp(resource, "cpu") == 0)
        return TOTAL_CPU;
    if (is_memory(resource))
        return TOTAL_MEMORY;
    return strchr(resource, '/') ? TOTAL_DEVICES : TOTAL_OTHER;
}

/* Adds up all devices of a DRA driver. */
static bool count_claimed(const berth_view *view, struct resource_total *resource_total, struct arena *arena)
{
    const berth_machine_info *machine = view->machine;
    int64_t *numa_total = ARENA_NEW(arena, int64_t, machine->numa_count);
    int64_t *numa_free = ARENA_NEW(arena, int64_t, machine->numa_count);
    if (!numa_total || !numa_free)
        return false;
    for (size_t i = 0; i < view->device_count; i++) {
        const berth_device_view *device = view->devices[i];
        if (!device->driver || !device->healthy || strcmp(device->driver, resource_total->name) != 0)
            continue;
        resource_total->total++;
        resource_total->free += !device->held;
        for (size_t n = 0; n < machine->numa_count; n++) {
            if (!id_list_has(device->numa_nodes, machine->numa_nodes[n]->id))
                continue;
            numa_total[n]++;
            numa_free[n] += !device->held;
            resource_total->numa_total = numa_total;
            resource_total->numa_free = numa_free;
        }
    }
    return true;
}

berth_status totals_of(const berth_view *view, struct totals *totals, berth_error *error)
{
    for (size_t i = 0; i < view->resource_count; i++) {
        const berth_resource_view *resource = view->resources[i];
        struct resource_total *resource_total = ARENA_PUSH(&totals->arena, totals->items, totals->count);
        if (!resource_total)
            return FAIL_MEMORY(error);
        *resource_total = (struct resource_total){
            resource->name,
            kind_of(resource->name),
            resource->allocatable,
            MAX(resource->allocatable - resource->requested, 0),
            resource->numa_allocatable,
            resource->numa_free,
        };
    }
    for (size_t i = 0; i < view->device_count; i++) {
        const char *driver = view->devices[i]->driver;
        if (!driver || totals_find(totals, driver))
            continue;
        struct resource_total *resource_total = ARENA_PUSH(&totals->arena, totals->items, totals->count);
        if (!resource_total)
            return FAIL_MEMORY(error);
        *resource_total = (struct resource_total){driver, TOTAL_CLAIMED};
        if (!count_claimed(view, resource_total, &totals->arena))
            return FAIL_MEMORY(error);
    }
    return BERTH_OK;
}

const struct resource_total *totals_find(const struct totals *totals, const char *name)
{
    for (size_t i = 0; i < totals->count; i++)
        if (strcmp(totals->items[i].name, name) == 0)
            return &totals->items[i];
    return NULL;
}

void totals_free(struct totals *totals)
{
    arena_free(&totals->arena);
}

const char *device_total_name(const berth_device_view *device)
{
    return device->resource ? device->resource : device->driver;
}

void say_total_name(struct output *out, const struct resource_total *resource_total)
{
    say_text(out, PLAIN, resource_total->name);
    if (resource_total->kind == TOTAL_CLAIMED)
        say_text(out, FAINT, " (claims)");
}

int64_t amount_of(const berth_amount *const *amounts, size_t count, const char *resource)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(amounts[i]->resource, resource) == 0)
            return amounts[i]->amount;
    return 0;
}
