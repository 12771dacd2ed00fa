/* Reads a NodeResourceTopology, in either of its versions, and a Node's capacity. */
#include "fleet/report/report.h"
#include "fleet/zones.h"
#include "topology/machine/machine_builder.h"

enum {
    GUESSED_CPUS_PER_ZONE = 32,
    GUESSED_GIB_PER_ZONE = 128,
};

void zones_free(struct zones *zones)
{
    arena_free(&zones->arena);
}

/* The value of the {name, value} pair of that name, or NULL. */
static const char *value_named(const struct doc_node *pairs, const char *name)
{
    for (EACH_CHILD(pair, pairs))
        if (strcmp(text_at(pair, "name"), name) == 0)
            return text_at(pair, "value");
    return NULL;
}

long zone_distance(const struct zone *from, const struct zone *to)
{
    const char *cost = value_named(from->costs, to->name);
    return cost ? strtol(cost, NULL, 10) : 0;
}

struct zone_resource zone_resource(const struct zone *zone, const char *name)
{
    for (EACH_OF(resource, zone->resources, zone->resource_count))
        if (strcmp(resource->name, name) == 0)
            return *resource;
    return (struct zone_resource){0};
}

static berth_status read_policy(const struct doc_source *source, const struct doc_node *topology,
                                struct zones *zones)
{
    static const struct {
        const char *word, *policy, *scope;
    } words[] = {
        {"SingleNUMANodeContainerLevel", "single-numa-node", "container"},
        {"SingleNUMANodePodLevel", "single-numa-node", "pod"},
        {"RestrictedContainerLevel", "restricted", "container"},
        {"RestrictedPodLevel", "restricted", "pod"},
        {"BestEffortContainerLevel", "best-effort", "container"},
        {"BestEffortPodLevel", "best-effort", "pod"},
        {"Restricted", "restricted"},
        {"BestEffort", "best-effort"},
        {"None", "none", "container"},
    };
    const struct doc_node *listed = NULL, *attributes = NULL;
    TRY(doc_list(source, topology, "topologyPolicies", &listed));
    TRY(doc_list(source, topology, "attributes", &attributes));
    const char *word = listed && listed->count && listed->items->text ? listed->items->text : "None";
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcmp(word, words[i].word) == 0) {
            zones->policy = words[i].policy;
            zones->scope = words[i].scope;
        }
    }
    const char *policy = value_named(attributes, "topologyManagerPolicy");
    const char *scope = value_named(attributes, "topologyManagerScope");
    zones->policy = policy ? policy : zones->policy;
    zones->scope = scope ? scope : zones->scope;
    return zones->policy ? BERTH_OK : DOC_FAIL(source, listed, "unknown topology policy \"%.60s\"", word);
}

static berth_status read_resource(const struct doc_source *source, const struct doc_node *entry,
                                  struct zone *zone, struct zones *zones)
{
    struct zone_resource read = {text_at(entry, "name")};
    bool is_cpu = strcmp(read.name, "cpu") == 0, is_device = strchr(read.name, '/');
    bool is_memory = strcmp(read.name, "memory") == 0 || starts_with(read.name, "hugepages-");
    if (!is_cpu && !is_memory && !is_device)
        return BERTH_OK;
    TRY(read_amount(source, doc_get(entry, "capacity"), read.name, &read.capacity));
    read.allocatable = read.capacity;
    TRY(read_amount(source, doc_get(entry, "allocatable"), read.name, &read.allocatable));
    read.available = read.allocatable;
    TRY(read_amount(source, doc_get(entry, "available"), read.name, &read.available));
    if (zone_resource(zone, read.name).name)
        return DOC_FAIL(source, entry, "%s lists %.100s twice", zone->name, read.name);
    zones->device_count = amount_add(zones->device_count, is_device ? read.allocatable : 0);
    if (zone->resource_count == MOST_RESOURCES || zones->device_count > BERTH_MAX_DEVICES)
        return DOC_FAIL(source, entry, "more than the limit of %d resources or %d devices", MOST_RESOURCES,
                        BERTH_MAX_DEVICES);
    struct zone_resource *resource = ARENA_PUSH(&zones->arena, zone->resources, zone->resource_count);
    if (!resource)
        return FAIL_MEMORY(source->error);
    *resource = read;
    /* A zone that has nothing lists cpu with none allocatable, under any policy. */
    zones->has_cpu |= is_cpu && read.allocatable;
    zones->has_memory |= is_memory;
    return BERTH_OK;
}

static berth_status read_zone(const struct doc_source *source, const struct doc_node *entry,
                              struct zones *zones)
{
    const char *name = text_at(entry, "name"), *type = text_at(entry, "type");
    const struct doc_node *resources = NULL;
    const char *digits = starts_with(name, "node-") ? name + strlen("node-") : "";
    char *end;
    unsigned long id = strtoul(digits, &end, 10);
    bool is_numa_name = *digits && !*end && id <= MAX_NUMA_ID;
    if (!is_numa_name && *type && strcmp(type, "Node") != 0)
        return BERTH_OK;
    if (!is_numa_name)
        return DOC_FAIL(source, entry, "a zone of the type Node has a name such as node-0, not \"%.60s\"",
                        name);
    if (zones->count == BERTH_MAX_NUMA_NODES)
        return DOC_FAIL(source, entry, "more zones than the limit of %d", BERTH_MAX_NUMA_NODES);
    for (EACH_OF(earlier, zones->items, zones->count))
        if (earlier->id == id)
            return DOC_FAIL(source, entry, "the zone %s is listed twice", name);
    struct zone *zone = ARENA_PUSH(&zones->arena, zones->items, zones->count);
    if (!zone)
        return FAIL_MEMORY(source->error);
    *zone = (struct zone){(uint32_t)id, name};
    TRY(doc_list(source, entry, "costs", &zone->costs));
    TRY(doc_list(source, entry, "resources", &resources));
    for (EACH_CHILD(resource, resources))
        TRY(read_resource(source, resource, zone, zones));
    return BERTH_OK;
}

static int compare_zones(const void *a, const void *b)
{
    return (int)((const struct zone *)a)->id - (int)((const struct zone *)b)->id;
}

berth_status zones_read(const struct doc_source *source, const struct doc_node *topology,
                        const struct doc_node *node_object, struct zones *zones)
{
    const struct doc_node *entries = NULL, *capacity = doc_get(node_object, "capacity");
    zones->bare = !topology;
    zones->version = text_at(node_object, "kubeletVersion");
    TRY(read_policy(source, topology, zones));
    TRY(doc_list(source, topology, "zones", &entries));
    for (EACH_CHILD(entry, entries))
        TRY(read_zone(source, entry, zones));
    if (zones->bare && !(zones->items = ARENA_NEW(&zones->arena, struct zone, zones->count = 1)))
        return FAIL_MEMORY(source->error);
    if (!zones->count)
        return FAIL_AT(source->error, source->file, 0, "has no zone of the type Node");
    qsort(zones->items, zones->count, sizeof *zones->items, compare_zones);
    capacity = capacity ? capacity : doc_get(node_object, "allocatable");
    zones->milli_cpus = (int64_t)zones->count * GUESSED_CPUS_PER_ZONE * 1000;
    zones->memory = (int64_t)zones->count * GUESSED_GIB_PER_ZONE << 30;
    TRY(read_amount(source, doc_get(capacity, "cpu"), "cpu", &zones->milli_cpus));
    return read_amount(source, doc_get(capacity, "memory"), "memory", &zones->memory);
}
