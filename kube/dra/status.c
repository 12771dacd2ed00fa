/* Reads the allocation of a claim that arrives with one. */
#include "kube/dra/reader.h"

static berth_status read_share(struct dra_reader *reader, const struct doc_node *node,
                               berth_claimed_device *device)
{
    struct dra_quantities amounts = {0};
    TRY(dra_read_string(reader, node, "shareID", &device->share_id));
    TRY(dra_read_quantities(reader, node, "consumedCapacity", false, &amounts));
    device->consumed_capacity = dra_consumed_capacity(amounts, reader->arena);
    device->consumed_capacity_count = amounts.count;
    return device->consumed_capacity ? BERTH_OK : FAIL_MEMORY(reader->source->error);
}

static berth_status read_conditions(struct dra_reader *reader, const struct doc_node *node,
                                    berth_claimed_device *device)
{
    struct dra_names conditions = {0}, failures = {0};
    TRY(dra_read_binding_conditions(reader, node, &conditions, &failures));
    device->binding_conditions = conditions.items;
    device->binding_condition_count = conditions.count;
    device->binding_failure_conditions = failures.items;
    device->binding_failure_condition_count = failures.count;
    return BERTH_OK;
}

static berth_status read_result(struct dra_reader *reader, const struct doc_node *node, void *item)
{
    berth_claimed_device *device = ARENA_NEW(reader->arena, berth_claimed_device, 1);
    if (!device)
        return FAIL_MEMORY(reader->source->error);
    *(const berth_claimed_device **)item = device;
    device->size = sizeof *device;
    TRY(dra_require_string(reader, node, "request", &device->request));
    TRY(dra_require_string(reader, node, "driver", &device->driver));
    TRY(dra_require_string(reader, node, "pool", &device->pool));
    TRY(dra_require_string(reader, node, "device", &device->device));
    doc_warn_near_misses(reader->source, node, WORDS("adminAccess", "shareID", "consumedCapacity"));
    TRY(dra_forgive_saved(reader, read_share(reader, node, device)));
    TRY(dra_forgive_saved(reader, read_conditions(reader, node, device)));
    return doc_bool(reader->source, node, "adminAccess", &device->admin_access);
}

static berth_status read_handle(struct dra_reader *reader, const struct doc_node *node, void *item)
{
    return dra_require_string(reader, node, "driverName", item);
}

static berth_status add_driver(struct dra_reader *reader, struct dra_names *drivers, const char *driver)
{
    if (!driver || dra_names_have(*drivers, driver))
        return BERTH_OK;
    const char **slot = ARENA_PUSH(reader->arena, drivers->items, drivers->count);
    if (!slot)
        return FAIL_MEMORY(reader->source->error);
    *slot = driver;
    return BERTH_OK;
}

/* Those of the results; in v1alpha2, those of the handles, or without any, the claim's own. */
static berth_status read_drivers(struct dra_reader *reader, const struct doc_node *status,
                                 berth_claim_allocation *allocation)
{
    struct dra_names drivers = {0}, handles = {0};
    for (size_t i = 0; i < allocation->device_count; i++)
        TRY(add_driver(reader, &drivers, allocation->devices[i]->driver));
    TRY(DRA_READ_LIST(reader, doc_get(status, "allocation"), "resourceHandles", DRA_MAX_CLAIM_DEVICES,
                      read_handle, handles.items, handles.count));
    for (size_t i = 0; i < handles.count; i++)
        TRY(add_driver(reader, &drivers, handles.items[i]));
    if (!drivers.count) {
        const char *driver = NULL;
        TRY((reader->version == DRA_V1ALPHA2 ? dra_require_string : dra_read_string)(reader, status,
                                                                                     "driverName", &driver));
        TRY(add_driver(reader, &drivers, driver));
    }
    allocation->drivers = drivers.items;
    allocation->driver_count = drivers.count;
    return BERTH_OK;
}

berth_status dra_read_claim_status(struct dra_reader *reader, const struct doc_node *status,
                                   struct dra_claim *claim)
{
    const struct doc_node *node = NULL, *devices = NULL, *config = NULL;
    doc_warn_near_misses(reader->source, status, WORDS("allocation", "driverName"));
    TRY(doc_map(reader->source, status, "allocation", &node));
    if (!node)
        return BERTH_OK;
    berth_claim_allocation *allocation = ARENA_NEW(reader->arena, berth_claim_allocation, 1);
    if (!allocation)
        return FAIL_MEMORY(reader->source->error);
    allocation->size = sizeof *allocation;
    claim->allocation = allocation;
    doc_warn_near_misses(reader->source, node, WORDS("devices", "nodeSelector", "resourceHandles"));
    TRY(doc_map(reader->source, node, "devices", &devices));
    doc_warn_near_misses(reader->source, devices, WORDS("results", "config"));
    TRY(DRA_READ_LIST(reader, devices, "results", DRA_MAX_CLAIM_DEVICES, read_result, allocation->devices,
                      allocation->device_count));
    TRY(read_drivers(reader, status, allocation));
    TRY(doc_list(reader->source, devices, "config", &config));
    if (config && config->count)
        TRY(dra_keep_json(reader, config, &allocation->config));
    return dra_read_node_selector(reader, node,
                                  reader->version == DRA_V1ALPHA2 ? "availableOnNodes" : "nodeSelector",
                                  &claim->allocated_for);
}
