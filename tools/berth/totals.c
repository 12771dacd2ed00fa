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

/* Finds or adds one of the totals that follow the view's resources. NULL when out of memory. */
static struct resource_total *total_for(const berth_view *view, struct totals *totals, const char *name,
                                        enum total_kind kind)
{
    for (size_t i = view->resource_count; name && i < totals->count; i++)
        if (strcmp(totals->items[i].name, name) == 0)
            return &totals->items[i];
    struct resource_total *added = name ? ARENA_PUSH(&totals->arena, totals->items, totals->count) : NULL;
    if (added)
        *added = (struct resource_total){name, kind};
    return added;
}

/* Takes a NULL total. False when out of memory. */
static bool add_device(const berth_view *view, struct totals *totals, struct resource_total *sum,
                       const berth_device_view *device, int64_t total, int64_t free)
{
    const berth_machine_info *machine = view->machine;
    if (!sum || !device->healthy)
        return sum;
    if (device->numa_nodes.count && !sum->numa_total &&
        (!(sum->numa_total = ARENA_NEW(&totals->arena, int64_t, machine->numa_count)) ||
         !(sum->numa_free = ARENA_NEW(&totals->arena, int64_t, machine->numa_count))))
        return false;
    sum->total = amount_add(sum->total, total);
    sum->free = amount_add(sum->free, free);
    sum->held += device->held;
    for (size_t n = 0; sum->numa_total && n < machine->numa_count; n++) {
        if (id_list_has(device->numa_nodes, machine->numa_nodes[n]->id)) {
            ((int64_t *)sum->numa_total)[n] = amount_add(sum->numa_total[n], total);
            ((int64_t *)sum->numa_free)[n] = amount_add(sum->numa_free[n], free);
        }
    }
    return true;
}

static bool count_claimed(const berth_view *view, struct totals *totals, const berth_device_view *device)
{
    if (!add_device(view, totals, total_for(view, totals, device->driver, TOTAL_CLAIMED), device, 1,
                    !device->held && !device->exhausted))
        return false;
    for (size_t i = 0; i < device->capacity_count; i++) {
        const berth_capacity_view *capacity = device->capacities[i];
        const char *name = arena_printf(&totals->arena, "%s %s", device->driver, capacity->name);
        if (!add_device(view, totals, total_for(view, totals, name, TOTAL_SHARED), device, capacity->total,
                        capacity->free))
            return false;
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
    for (size_t i = 0; i < view->device_count; i++)
        if (view->devices[i]->driver && !count_claimed(view, totals, view->devices[i]))
            return FAIL_MEMORY(error);
    return BERTH_OK;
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
    if (resource_total->kind >= TOTAL_CLAIMED)
        say_text(out, FAINT, resource_total->kind == TOTAL_CLAIMED ? " (claims)" : " (shares)");
}
