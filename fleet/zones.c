/* A node that has no report: from the zones of its NodeResourceTopology, or from its Node as one zone.
 * Neither tells of single CPUs, devices or pods, so these are made up to match the counts. */
#include <inttypes.h>
#include <stdio.h>

#include "base/json_writer.h"
#include "fleet/fleet.h"
#include "fleet/zones.h"
#include "kube/snapshot/parts.h"
#include "topology/machine/change.h"
#include "topology/machine/machine_builder.h"

static const char run_the_agent[] = "run berth-agent on the node, as `kubectl apply -k deploy/` does";

static int64_t hugepage_bytes(const struct zone *zone)
{
    int64_t bytes = 0;
    for (EACH_OF(resource, zone->resources, zone->resource_count))
        bytes = amount_add(bytes, starts_with(resource->name, "hugepages-") ? resource->allocatable : 0);
    return bytes;
}

/* The static managers need something reserved, so the first zone gains it where the counts show none. */
static void settle_zone(const struct zones *zones, struct zone *zone, int64_t guessed_cpus,
                        int64_t guessed_memory)
{
    struct zone_resource cpu = zone_resource(zone, "cpu"), memory = zone_resource(zone, "memory");
    bool first = zone == zones->items;
    zone->cpu_count = zones->has_cpu ? MAX(cpu.capacity, cpu.allocatable) / 1000 : guessed_cpus;
    zone->reserved_cpu_count = zones->has_cpu ? zone->cpu_count - cpu.allocatable / 1000 : 0;
    int64_t for_pods = amount_add(memory.allocatable, hugepage_bytes(zone));
    zone->memory = MAX(zones->has_memory ? memory.capacity : guessed_memory, for_pods);
    zone->reserved_memory = zones->has_memory ? zone->memory - for_pods : 0;
    if (first && zones->has_memory && !zone->reserved_memory)
        zone->memory = amount_add(zone->memory, zone->reserved_memory = 1);
}

static void settle_zones(struct zones *zones)
{
    int64_t count = (int64_t)zones->count, reserved = 0;
    for (EACH_OF(zone, zones->items, zones->count)) {
        settle_zone(zones, zone, MAX(zones->milli_cpus / 1000 / count, 1), zones->memory / count);
        reserved += zone->reserved_cpu_count;
    }
    if (zones->has_cpu && !reserved)
        zones->items->cpu_count += zones->items->reserved_cpu_count = 1;
    uint32_t next = 0;
    for (EACH_OF(zone, zones->items, zones->count)) {
        zone->first_cpu = next;
        next += (uint32_t)MIN(zone->cpu_count, BERTH_MAX_CPUS + 1);
    }
}

static berth_status add_zone(struct machine_builder *builder, const struct zones *zones,
                             const struct zone *zone)
{
    numa_index index;
    TRY(machine_builder_add_numa(builder, zone->id, (uint64_t)zone->memory, &index));
    for (uint32_t id = zone->first_cpu; id - zone->first_cpu < zone->cpu_count; id++) {
        TRY(machine_builder_add_cpu(builder, (struct cpu){id, id, zone->id, NO_L3, .allowed = true}));
        bits_set(builder->local_cpus[index], id);
    }
    for (EACH_OF(resource, zone->resources, zone->resource_count)) {
        int64_t size;
        if (!starts_with(resource->name, "hugepages-"))
            continue;
        TRY(page_size_parse(resource->name, &size, builder->error));
        TRY(machine_builder_add_pages(builder, index, (uint64_t)size,
                                      (uint64_t)(resource->allocatable / size)));
    }
    for (size_t to = 0; to < zones->count; to++) {
        long distance = zone_distance(zone, &zones->items[to]);
        if (distance > 0)
            builder->machine->numa[index].distances[to] = (uint32_t)MIN(distance, MAX_FIRMWARE_DISTANCE);
    }
    return BERTH_OK;
}

static void put_reserved_memory(struct text *policy, const struct zones *zones)
{
    int64_t sum = 0;
    json_put_string(policy, "memoryManagerPolicy", "Static");
    json_open(policy, "reservedMemory", '[');
    for (EACH_OF(zone, zones->items, zones->count)) {
        if (!zone->reserved_memory)
            continue;
        json_open(policy, NULL, '{');
        json_put_integer(policy, "numaNode", zone->id);
        json_open(policy, "limits", '{');
        json_put_string(policy, "memory", BYTES_TEXT(zone->reserved_memory));
        json_close(policy, '}');
        json_close(policy, '}');
        sum = amount_add(sum, zone->reserved_memory);
    }
    json_close(policy, ']');
    json_open(policy, "systemReserved", '{');
    json_put_string(policy, "memory", BYTES_TEXT(sum));
    json_close(policy, '}');
}

static void put_policy(struct text *policy, const struct zones *zones)
{
    json_open(policy, NULL, '{');
    json_put_string(policy, "topologyManagerPolicy", zones->policy);
    json_put_string(policy, "topologyManagerScope", zones->scope ? zones->scope : "container");
    json_put_raw(policy, "evictionHard", "{\"memory.available\":\"0%\"}");
    if (version_minor(zones->version) >= 0)
        json_put_string(policy, "kubeletVersion", zones->version);
    if (zones->count > BERTH_KUBELET_NUMA_LIMIT && strcmp(zones->policy, "none") != 0)
        json_put_raw(policy, "topologyManagerPolicyOptions", "{\"max-allowable-numa-nodes\":\"64\"}");
    if (zones->has_cpu) {
        CLEANUP(text_free) struct text cpus = {0};
        for (EACH_OF(zone, zones->items, zones->count))
            if (zone->reserved_cpu_count)
                text_printf(&cpus, "%s%u-%" PRId64, cpus.length ? "," : "", zone->first_cpu,
                            zone->first_cpu + zone->reserved_cpu_count - 1);
        json_put_string(policy, "cpuManagerPolicy", "static");
        json_put_string(policy, "reservedSystemCPUs", text_string(&cpus));
        policy->failed |= cpus.failed;
    }
    if (zones->has_memory)
        put_reserved_memory(policy, zones);
    json_close(policy, '}');
}

static const char *device_id(struct arena *arena, const struct zone *zone, int64_t index)
{
    return arena_printf(arena, "numa%u-%" PRId64, zone->id, index);
}

static berth_status add_devices(struct zones *zones, const char *name, berth_node *node, berth_error *error)
{
    struct device *devices = NULL;
    size_t count = 0;
    for (EACH_OF(zone, zones->items, zones->count)) {
        for (int64_t i = zone_resource(zone, name).allocatable; i--;) {
            struct device *device = ARENA_PUSH(&zones->arena, devices, count);
            if (!device || !(device->id = device_id(&zones->arena, zone, i)))
                return FAIL_MEMORY(error);
            device->numa = numa_only((numa_index)(zone - zones->items));
            device->healthy = true;
        }
    }
    return node_update_devices(node, name, devices, count, error);
}

/* Adds what a zone has in use of one resource to a placement, whose lists have room for it. */
static bool hold_resource(struct arena *arena, const struct zone *zone, const struct zone_resource *resource,
                          berth_placement *placement)
{
    int64_t used = resource->allocatable - MIN(resource->available, resource->allocatable);
    if (strcmp(resource->name, "cpu") == 0) {
        size_t count = (size_t)(used / 1000);
        uint32_t *ids = ARENA_NEW(arena, uint32_t, count);
        for (size_t i = 0; ids && i < count; i++)
            ids[i] = zone->first_cpu + (uint32_t)zone->reserved_cpu_count + (uint32_t)i;
        placement->cpus = (berth_id_list){ids, count};
        return ids;
    }
    if (!used)
        return true;
    if (strchr(resource->name, '/')) {
        const char **ids = ARENA_NEW(arena, const char *, (size_t)used);
        for (int64_t i = 0; ids && i < used; i++)
            if (!(ids[i] = device_id(arena, zone, i)))
                return false;
        berth_device_grant grant = {sizeof grant, resource->name, ids, (size_t)used};
        const berth_device_grant **grants = (const berth_device_grant **)placement->devices;
        return ids && (grants[placement->device_count++] = arena_copy(arena, &grant, sizeof grant));
    }
    placement->memory_nodes = (berth_id_list){&zone->id, 1};
    berth_memory_block block = {sizeof block, resource->name, used, placement->memory_nodes};
    const berth_memory_block **blocks = (const berth_memory_block **)placement->blocks;
    return (blocks[placement->block_count++] = arena_copy(arena, &block, sizeof block));
}

/* One pod stands for all that hold something in a zone. */
static berth_status hold_zone(struct zones *zones, const struct zone *zone, bool pods_known, berth_node *node,
                              berth_error *error)
{
    struct arena *arena = &zones->arena;
    berth_placement placement = {sizeof placement, "containers",
                                 .blocks = ARENA_NEW(arena, const berth_memory_block *, zone->resource_count),
                                 .devices =
                                     ARENA_NEW(arena, const berth_device_grant *, zone->resource_count)};
    const char *name = arena_printf(arena, "pods-on-numa-node-%u", zone->id);
    bool kept = name && placement.blocks && placement.devices;
    for (EACH_OF(resource, zone->resources, zone->resource_count))
        kept = kept && hold_resource(arena, zone, resource, &placement);
    berth_decision decision = {sizeof decision,
                               "unknown",
                               name,
                               name,
                               .admitted = true,
                               .exhaustive = true,
                               .containers = &(const berth_placement *){&placement},
                               .container_count = 1};
    if (!kept || (!pods_known && !snapshot_infer_requests(arena, &decision)))
        return FAIL_MEMORY(error);
    if (!placement.cpus.count && !placement.block_count && !placement.device_count)
        return BERTH_OK;
    TRY(restore_holdings(node, &decision, error));
    fit_find(&node->fit, "pods")->requested -= pods_known;
    return BERTH_OK;
}

static berth_status add_unknowns(const struct zones *zones, bool has_node, bool pods_known, berth_node *node,
                                 berth_error *error)
{
    const struct {
        bool applies;
        berth_unknown_kind kind;
        const char *resources, *message;
    } gaps[] = {
        {zones->bare, BERTH_UNKNOWN_POLICY, "cpu,memory,hugepages,devices",
         "a Node does not tell the kubelet's policies or what lies on each NUMA node, so only the fit check "
         "is made"},
        {!zones->bare, BERTH_UNKNOWN_HELD, "cpu,memory,hugepages,devices",
         "a NodeResourceTopology tells neither what init containers hold, nor the memory groups, the cores "
         "or the policy's options; and some exporters charge memory on several NUMA nodes to each in full"},
        {!zones->bare && !zones->scope, BERTH_UNKNOWN_PLACE, "cpu,memory,hugepages,devices",
         "the NodeResourceTopology does not tell the scope, which is taken to be container"},
        {!has_node, BERTH_UNKNOWN_AMOUNT, NULL,
         "there is no Node with the node's allocatable, so that is the sum of the zones, or else a guess"},
        {!pods_known, BERTH_UNKNOWN_REQUESTED, NULL,
         "there is no list of the node's pods, so only what is pinned counts as requested"},
    };
    for (size_t i = 0; i < COUNT_OF(gaps); i++) {
        berth_unknown unknown = {sizeof unknown, gaps[i].kind, gaps[i].resources, gaps[i].message,
                                 run_the_agent};
        if (gaps[i].applies)
            TRY(berth_node_add_unknown(node, &unknown, error));
    }
    return BERTH_OK;
}

static berth_status open_empty(const struct doc_source *source, struct zones *zones, const char *name,
                               berth_node **node)
{
    CLEANUP(machine_builder_freep) struct machine_builder *builder = NULL;
    CLEANUP(berth_machine_freep) berth_machine *machine = NULL;
    CLEANUP(text_free) struct text policy = {0};
    settle_zones(zones);
    TRY(machine_builder_new(source->file, NULL, &builder, source->error));
    for (EACH_OF(zone, zones->items, zones->count))
        TRY(add_zone(builder, zones, zone));
    TRY(machine_builder_finish(builder, &machine));
    put_policy(&policy, zones);
    return open_described_node(source, machine, &policy, name, node);
}

berth_status zones_open(const struct doc_source *source, const struct doc_node *topology,
                        const struct doc_node *node_object, const char *name, bool pods_known,
                        berth_node **opened)
{
    CLEANUP(zones_free) struct zones zones = {0};
    CLEANUP(node_closep) berth_node *node = NULL;
    const struct doc_node *allocatable = doc_get(node_object, "allocatable");
    TRY(zones_read(source, topology, node_object, &zones));
    TRY(open_empty(source, &zones, name, &node));
    for (EACH_OF(zone, zones.items, zones.count))
        for (EACH_OF(resource, zone->resources, zone->resource_count))
            if (strchr(resource->name, '/') && !device_manager_find(&node->devices, resource->name))
                TRY(add_devices(&zones, resource->name, node, source->error));
    TRY(read_allocatable(source, allocatable, false, node));
    for (EACH_OF(zone, zones.items, zones.count))
        TRY(hold_zone(&zones, zone, pods_known, node, source->error));
    TRY(add_unknowns(&zones, allocatable, pods_known, node, source->error));
    *opened = STEAL(node);
    return BERTH_OK;
}
