/* What a NodeResourceTopology and a Node say, as plain structs that borrow from their trees. */
#pragma once

#include "base/document/document.h"

struct zone_resource {
    const char *name;
    int64_t capacity, allocatable, available;
};

struct zone {
    uint32_t id;
    const char *name;
    const struct doc_node *costs;
    struct zone_resource *resources; /* "cpu", "memory", hugepages and devices, each once */
    size_t resource_count;

    /* The NUMA node that stands for it. */
    uint32_t first_cpu;
    int64_t cpu_count, reserved_cpu_count;
    int64_t memory, reserved_memory;
};

/* Zero is empty. */
struct zones {
    struct zone *items; /* by id */
    size_t count;
    int64_t device_count;
    bool bare;                /* there is only a Node, which makes one zone without resources */
    bool has_cpu, has_memory; /* some zone lists it, so its manager is static */
    const char *policy;
    const char *scope; /* NULL when it is not told */
    const char *version;
    int64_t milli_cpus, memory; /* the Node's capacity, or a guess */
    struct arena arena;
};

/* `topology` or `node_object` may be NULL. */
MUST_USE berth_status zones_read(const struct doc_source *source, const struct doc_node *topology,
                                 const struct doc_node *node_object, struct zones *zones);
void zones_free(struct zones *zones);

/* All zero for a resource that the zone does not list. */
struct zone_resource zone_resource(const struct zone *zone, const char *name);

/* 0 when it is not told. */
long zone_distance(const struct zone *from, const struct zone *to);
