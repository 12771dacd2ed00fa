#include "devicemgr/inventory/builder.h"

#include <string.h>

#include "kube/names.h"

berth_status inventory_builder_resource(struct inventory_builder *builder, const char *name,
                                        const struct doc_node *place, struct listed_resource **resource)
{
    if ((*resource = table_get(&builder->resources, name)))
        return BERTH_OK;
    if (qualified_name_fault(name) || strstr(name, "kubernetes.io/"))
        return DOC_FAIL(&builder->source, place,
                        "\"%s\" is no name for a device resource: it needs a lowercase domain other than "
                        "kubernetes.io, as in example.com/gpu",
                        name);
    struct listed_resource *added = ARENA_NEW(&builder->scratch, struct listed_resource, 1);
    if (!added || !(added->resource.name = arena_strdup(&builder->inventory->arena, name)) ||
        !table_put(&builder->resources, added->resource.name, added))
        return FAIL_MEMORY(builder->source.error);
    *resource = added;
    return BERTH_OK;
}

static berth_status count_device(struct inventory_builder *builder, const struct doc_node *place)
{
    if (++builder->device_count > BERTH_MAX_DEVICES)
        return DOC_FAIL(&builder->source, place, "more devices than the limit of %d", BERTH_MAX_DEVICES);
    return BERTH_OK;
}

berth_status inventory_builder_add(struct inventory_builder *builder, struct listed_resource *resource,
                                   struct listed_device device)
{
    if (!device.device.id || !*device.device.id)
        return DOC_FAIL(&builder->source, device.place, "a device of %s has no id", resource->resource.name);
    if (!builder->merges_repeats)
        TRY(count_device(builder, device.place));
    struct listed_device *added = ARENA_PUSH(&builder->scratch, resource->devices, resource->device_count);
    if (!added)
        return FAIL_MEMORY(builder->source.error);
    *added = device;
    return BERTH_OK;
}

static int compare_devices(const void *left, const void *right)
{
    const struct listed_device *a = left, *b = right;
    int order = strcmp(a->device.id, b->device.id);
    return order ? order : (a->place->line > b->place->line) - (a->place->line < b->place->line);
}

static berth_status keep_device(struct inventory_builder *builder, struct inventory_resource *resource,
                                const struct listed_device *listed)
{
    struct device *device = &resource->devices[resource->device_count];
    if (resource->device_count && strcmp(device[-1].id, listed->device.id) == 0) {
        if (!builder->merges_repeats)
            return DOC_FAIL(&builder->source, listed->place, "%s has the id \"%s\" twice", resource->name,
                            listed->device.id);
        device[-1].numa |= listed->device.numa;
        return BERTH_OK;
    }
    if (builder->merges_repeats)
        TRY(count_device(builder, listed->place));
    struct arena *arena = &builder->inventory->arena;
    *device = listed->device;
    device->id = arena_strdup(arena, device->id);
    const char *value = listed->env_value ? arena_strdup(arena, listed->env_value) : device->id;
    resource->env_values[resource->device_count++] = value;
    return device->id && value ? BERTH_OK : FAIL_MEMORY(builder->source.error);
}

static berth_status keep_resource(struct inventory_builder *builder, struct listed_resource *listed)
{
    berth_inventory *inventory = builder->inventory;
    struct inventory_resource *resource = &inventory->resources[inventory->resource_count++];
    *resource = listed->resource;
    resource->devices = ARENA_NEW(&inventory->arena, struct device, listed->device_count);
    resource->env_values = ARENA_NEW(&inventory->arena, const char *, listed->device_count);
    if (!resource->devices || !resource->env_values)
        return FAIL_MEMORY(builder->source.error);
    if (listed->device_count)
        qsort(listed->devices, listed->device_count, sizeof *listed->devices, compare_devices);
    for (size_t i = 0; i < listed->device_count; i++)
        TRY(keep_device(builder, resource, &listed->devices[i]));
    return BERTH_OK;
}

static int compare_resources(const void *a, const void *b)
{
    return strcmp(((const struct inventory_resource *)a)->name, ((const struct inventory_resource *)b)->name);
}

berth_status inventory_builder_finish(struct inventory_builder *builder)
{
    berth_inventory *inventory = builder->inventory;
    inventory->resources = ARENA_NEW(&inventory->arena, struct inventory_resource, builder->resources.count);
    if (!inventory->resources)
        return FAIL_MEMORY(builder->source.error);
    FOR_EACH_VALUE (struct listed_resource, listed, &builder->resources)
        TRY(keep_resource(builder, listed));
    qsort(inventory->resources, inventory->resource_count, sizeof *inventory->resources, compare_resources);
    return BERTH_OK;
}

void inventory_builder_free(struct inventory_builder *builder)
{
    berth_inventory_free(builder->inventory);
    table_free(&builder->resources);
    arena_free(&builder->scratch);
}
