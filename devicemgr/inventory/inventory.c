/* Opening and freeing an inventory, and the environment for allocated devices. */
#include "devicemgr/inventory/inventory.h"

#include <string.h>

#include "base/text.h"
#include "devicemgr/inventory/builder.h"
#include "topology/machine/machine.h"

static berth_status read_root(struct inventory_builder *builder, const struct doc_node *root)
{
    const struct doc_source *source = &builder->source;
    if (!root)
        return FAIL_AT(source->error, source->file, 0, "is empty; expected `kind: DeviceInventory`");
    if (root->kind != DOC_MAP)
        return DOC_FAIL(source, root,
                        "expected `kind: DeviceInventory`, or a GetAllocatableResources answer");
    if (doc_get(root, "podResources") || doc_get(root, "pod_resources"))
        return DOC_FAIL(source, root,
                        "this is a PodResources List answer, which lacks the free devices; "
                        "call GetAllocatableResources instead");
    return is_allocatable_answer(root) ? read_allocatable_answer(builder, root)
                                       : read_device_inventory(builder, root);
}

berth_status berth_inventory_parse(const char *name, const char *text, size_t length,
                                   const berth_machine *machine, const berth_log *log,
                                   berth_inventory **inventory, berth_error *error)
{
    CLEANUP(inventory_builder_free)
    struct inventory_builder builder = {
        .inventory = calloc(1, sizeof *builder.inventory),
        .source = {name ? name : "inventory", log, error},
    };
    if (!builder.inventory)
        return FAIL_MEMORY(error);
    atomic_init(&builder.inventory->references, 1);
    builder.inventory->machine = machine_retain(machine);
    const struct doc_node *root;
    TRY(doc_parse_one(&builder.source, text, length, &builder.scratch, &root));
    TRY(read_root(&builder, root));
    TRY(inventory_builder_finish(&builder));
    *inventory = STEAL(builder.inventory);
    return BERTH_OK;
}

berth_status berth_inventory_open(const char *path, const berth_machine *machine, const berth_log *log,
                                  berth_inventory **inventory, berth_error *error)
{
    CLEANUP(freep) char *text = NULL;
    size_t length;
    TRY(doc_read_file(path, &text, &length, error));
    return berth_inventory_parse(path, text, length, machine, log, inventory, error);
}

berth_inventory *inventory_retain(const berth_inventory *inventory)
{
    berth_inventory *shared = (berth_inventory *)inventory;
    if (shared)
        atomic_fetch_add(&shared->references, 1);
    return shared;
}

void berth_inventory_free(berth_inventory *inventory)
{
    if (!inventory || atomic_fetch_sub(&inventory->references, 1) > 1)
        return;
    berth_machine_free(inventory->machine);
    arena_free(&inventory->arena);
    free(inventory);
}

static int compare_name(const void *name, const void *resource)
{
    return strcmp(name, ((const struct inventory_resource *)resource)->name);
}

const struct inventory_resource *inventory_find(const berth_inventory *inventory, const char *name)
{
    return bsearch(name, inventory->resources, inventory->resource_count, sizeof *inventory->resources,
                   compare_name);
}

const struct device *inventory_find_device(const berth_inventory *inventory, const char *resource,
                                           const char *id)
{
    const struct inventory_resource *listed = inventory ? inventory_find(inventory, resource) : NULL;
    return listed ? device_with_id(listed->devices, listed->device_count, id) : NULL;
}

berth_status inventory_environment(const struct inventory_resource *resource, const char *const *ids,
                                   size_t id_count, struct arena *arena, const char ***pairs,
                                   size_t *pair_count, berth_error *error)
{
    CLEANUP(text_free) struct text values = {0};
    for (size_t i = 0; i < id_count; i++) {
        const struct device *device = device_with_id(resource->devices, resource->device_count, ids[i]);
        if (!device)
            return FAIL(error, BERTH_NOT_FOUND, "%s has no device %s", resource->name, ids[i]);
        text_printf(&values, "%s%s", i ? "," : "", resource->env_values[device - resource->devices]);
    }
    size_t named = resource->ids_env_count, count = named + resource->fixed_env_count;
    const char **list = ARENA_NEW(arena, const char *, count);
    if (!list || values.failed)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        list[i] = i < named ? arena_printf(arena, "%s=%s", resource->ids_env[i], text_string(&values))
                            : arena_strdup(arena, resource->fixed_env[i - named]);
        if (!list[i])
            return FAIL_MEMORY(error);
    }
    *pairs = list;
    *pair_count = count;
    return BERTH_OK;
}
