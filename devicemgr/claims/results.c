/* A plan's answer as the public structs. A function that returns bool gives false when out of memory. */
#include "base/json_writer.h"
#include "devicemgr/claims/claim_plan.h"
#include "devicemgr/claims/copy.h"

numa_set allocated_numa(const struct claim_plan *plan, const berth_claimed_device *device)
{
    size_t index = catalog_find(plan->catalog, device);
    if (index != NO_DEVICE)
        return plan->catalog->devices[index].numa;
    numa_set numa = 0;
    for (size_t i = 0; i < device->numa_nodes.count; i++) {
        numa_index known = machine_find_numa(plan->store->machine, device->numa_nodes.ids[i]);
        numa |= known == NO_NUMA ? 0 : numa_only(known);
    }
    return numa;
}

numa_set claim_plan_request_numa(const struct claim_plan *plan, size_t request)
{
    const struct planned_request *met = &plan->requests[request];
    const berth_claim_allocation *allocation = met->claim->allocation;
    numa_set numa = 0;
    for (size_t i = 0; i < met->pick_count; i++)
        numa |= plan->catalog->devices[met->picks[i]].numa;
    for (size_t i = 0; allocation && i < allocation->device_count; i++) {
        if (dra_is_of_request(allocation->devices[i]->request, met->name))
            numa |= allocated_numa(plan, allocation->devices[i]);
    }
    return numa;
}

const char *claim_plan_misplaced_device(const struct claim_plan *plan)
{
    for (EACH_OF(request, plan->requests, plan->catalog->has_misplaced ? plan->request_count : 0)) {
        for (size_t i = 0; i < request->pick_count; i++) {
            if (plan->catalog->devices[request->picks[i]].is_misplaced)
                return plan->catalog->devices[request->picks[i]].device->name;
        }
        const berth_claim_allocation *allocation = request->claim->allocation;
        for (size_t i = 0; allocation && i < allocation->device_count; i++) {
            size_t index = catalog_find(plan->catalog, allocation->devices[i]);
            if (index != NO_DEVICE && plan->catalog->devices[index].is_misplaced)
                return allocation->devices[i]->device;
        }
    }
    return NULL;
}

bool claim_plan_mixes_nodes(const struct claim_plan *plan, const char *nodes[2])
{
    memcpy(nodes, plan->catalog->nodes, sizeof plan->catalog->nodes);
    return nodes[1];
}

static const berth_claimed_device *placed(struct claim_plan *plan, berth_claimed_device device, numa_set numa)
{
    uint32_t *ids = ARENA_NEW(plan->arena, uint32_t, (size_t)numa_width(numa));
    if (!ids)
        return NULL;
    device.numa_nodes = machine_numa_ids(plan->store->machine, numa, ids);
    return arena_copy(plan->arena, &device, sizeof device);
}

static bool place_allocated(struct claim_plan *plan, berth_claim_allocation *allocation)
{
    const berth_claimed_device **devices =
        ARENA_NEW(plan->arena, const berth_claimed_device *, allocation->device_count);
    for (size_t i = 0; devices && i < allocation->device_count; i++) {
        if (!(devices[i] =
                  placed(plan, *allocation->devices[i], allocated_numa(plan, allocation->devices[i]))))
            return false;
    }
    allocation->devices = devices;
    return devices != NULL;
}

static const struct subrequest *subrequest_taken(const struct claim_plan *plan,
                                                 const struct planned_claim *claim, size_t index)
{
    const struct planned_request *request = &plan->requests[claim->first_request + index];
    return &request->subrequests[request->chosen];
}

/* Kubernetes draws a share's id at random. This one is the same for the same claim, request and device. */
static bool describe_share(struct claim_plan *plan, const struct planned_claim *claim,
                           const struct dra_alternative *spec, const struct catalog_device *entry,
                           berth_claimed_device *device)
{
    struct dra_quantity amounts[DRA_MAX_ATTRIBUTES];
    const char *name =
        arena_printf(plan->arena, "%s/%s/%s/%s", spec->name, device->driver, device->pool, device->device);
    char *id = arena_alloc(plan->arena, UID_SIZE);
    if (!name || !id)
        return false;
    derive_uid("Share", claim->uid, name, id);
    device->share_id = id;
    device->consumed_capacity_count = device_amounts(entry, spec, amounts) ? entry->capacity_count : 0;
    device->consumed_capacity =
        dra_consumed_capacity((struct dra_quantities){amounts, device->consumed_capacity_count}, plan->arena);
    return device->consumed_capacity;
}

static const berth_claimed_device *describe_pick(struct claim_plan *plan, const struct planned_claim *claim,
                                                 const struct dra_alternative *spec,
                                                 const struct catalog_device *entry)
{
    const struct dra_device *given = entry->device;
    berth_claimed_device device = {sizeof device,
                                   spec->name,
                                   entry->pool->driver,
                                   entry->pool->name,
                                   given->name,
                                   spec->admin_access,
                                   .binding_conditions = given->binding_conditions.items,
                                   .binding_condition_count = given->binding_conditions.count,
                                   .binding_failure_conditions = given->binding_failure_conditions.items,
                                   .binding_failure_condition_count =
                                       given->binding_failure_conditions.count};
    return !entry->shareable || describe_share(plan, claim, spec, entry, &device)
               ? placed(plan, device, entry->numa)
               : NULL;
}

static bool list_picks(struct claim_plan *plan, const struct planned_claim *claim,
                       berth_claim_allocation *allocation)
{
    const berth_claimed_device **devices =
        ARENA_NEW(plan->arena, const berth_claimed_device *, claim->taken_count);
    struct dra_names drivers = {ARENA_NEW(plan->arena, const char *, claim->taken_count)};
    if (!devices || !drivers.items)
        return false;
    for (size_t i = 0; i < claim->request_count; i++) {
        const struct planned_request *request = &plan->requests[claim->first_request + i];
        const struct dra_alternative *spec = subrequest_taken(plan, claim, i)->spec;
        for (size_t j = 0; j < request->pick_count; j++) {
            const struct catalog_device *entry = &plan->catalog->devices[request->picks[j]];
            if (!(devices[allocation->device_count++] = describe_pick(plan, claim, spec, entry)))
                return false;
            if (!dra_names_have(drivers, entry->pool->driver))
                drivers.items[drivers.count++] = entry->pool->driver;
        }
    }
    allocation->devices = devices;
    allocation->drivers = drivers.items;
    allocation->driver_count = drivers.count;
    return true;
}

static void put_config(struct text *json, const char *source, struct dra_names requests, const char *opaque)
{
    if (!json->length)
        json_open(json, NULL, '[');
    json_open(json, NULL, '{');
    json_put_string(json, "source", source);
    if (requests.count)
        json_put_strings(json, "requests", requests.items, requests.count);
    json_put_raw(json, "opaque", opaque);
    json_close(json, '}');
}

/* Writes the configuration of each class, then the claim's own entries that apply to the chosen
 * subrequests. */
static void write_configs(const struct claim_plan *plan, const struct planned_claim *claim, struct text *json)
{
    for (size_t i = 0; i < claim->request_count; i++) {
        const struct subrequest *subrequest = subrequest_taken(plan, claim, i);
        const char *name = subrequest->spec->name;
        for (size_t j = 0; j < subrequest->device_class->configs.count; j++)
            put_config(json, "FromClass", (struct dra_names){&name, 1},
                       subrequest->device_class->configs.items[j].opaque);
    }
    for (size_t j = 0; j < claim->spec->configs.count; j++) {
        const struct dra_config *config = &claim->spec->configs.items[j];
        bool applies = config->requests.count == 0;
        for (size_t i = 0; i < claim->request_count; i++)
            applies |= dra_applies_to(config->requests, subrequest_taken(plan, claim, i)->spec);
        if (applies)
            put_config(json, "FromClaim", config->requests, config->opaque);
    }
    if (json->length)
        json_close(json, ']');
}

static bool list_mappings(struct claim_plan *plan, berth_claim_allocation *allocation)
{
    const struct extended_claim *extended = &plan->pod->extended_claim;
    const berth_request_mapping **mappings =
        ARENA_NEW(plan->arena, const berth_request_mapping *, extended->mapping_count);
    for (size_t i = 0; mappings && i < extended->mapping_count; i++)
        mappings[i] = &extended->mappings[i];
    allocation->mappings = mappings;
    allocation->mapping_count = extended->mapping_count;
    return mappings;
}

static const berth_claim_allocation *describe(struct claim_plan *plan, size_t entry)
{
    const struct planned_claim *claim = plan->entries[entry];
    CLEANUP(text_free) struct text json = {0};
    berth_claim_allocation allocation = {.size = sizeof allocation};
    if (claim->allocation) {
        allocation = *claim->allocation;
    } else {
        write_configs(plan, claim, &json);
        allocation.config = json.length ? text_string(&json) : NULL;
    }
    if (json.failed || (claim_is_extended(claim) && !list_mappings(plan, &allocation)) ||
        !(claim->allocation ? place_allocated(plan, &allocation) : list_picks(plan, claim, &allocation)))
        return NULL;
    allocation.name = plan->pod->claims[entry].name;
    allocation.claim_name = claim->name;
    allocation.claim_uid = claim->uid;
    return allocation_copy(&allocation, plan->arena);
}

berth_status claim_plan_results(struct claim_plan *plan, struct claim_allocations *allocations,
                                berth_error *error)
{
    size_t count = plan->pod->claim_count;
    const berth_claim_allocation **items = ARENA_NEW(plan->arena, const berth_claim_allocation *, count);
    for (size_t i = 0; i < count; i++) {
        if (!items || !(items[i] = describe(plan, i)))
            return FAIL_MEMORY(error);
    }
    *allocations = (struct claim_allocations){items, count};
    return BERTH_OK;
}
