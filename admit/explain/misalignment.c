/* Whether an admitted container's CPUs, memory and devices lie together, and if not, how far apart. */
#include "admit/explain/explain.h"
#include "base/claim_uses.h"

#include <string.h>

/* Something that a container has, and where. */
struct part {
    const char *label; /* the words before its name */
    const char *name;
    numa_set numa;
    int min_width;
};

struct survey {
    berth_node *node;
    const berth_decision *decision;
    struct arena *scratch;
    berth_status status;
    berth_error *error;
    struct claim_uses uses;

    /* Of the container at hand. */
    struct part *parts;
    size_t part_count;
    numa_set used;
    int needed_width; /* of its widest part */
    numa_set hint;
    bool strays;      /* something that had a say in its hint lies outside it */
    bool shaped_hint; /* something of the container's had a say in its hint */
};

static void add_part(struct survey *survey, struct part part)
{
    if (!part.numa)
        return;
    struct part *slot = ARENA_PUSH(survey->scratch, survey->parts, survey->part_count);
    if (slot)
        *slot = part;
    else
        survey->status = FAIL_MEMORY(survey->error);
    survey->used |= part.numa;
    survey->needed_width = MAX(survey->needed_width, part.min_width);
}

/* A device on several NUMA nodes counts on just one: if possible, one that the container uses anyway. */
static numa_set counted_numa(const struct survey *survey, numa_set device, numa_set siblings)
{
    const numa_set choices[] = {survey->used | siblings, survey->hint, device};
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (device & choices[i])
            return numa_only(numa_lowest(device & choices[i]));
    return 0;
}

static void add_cpus_and_memory(struct survey *survey, const berth_placement *placement)
{
    const berth_node *node = survey->node;
    add_part(survey, (struct part){"", "CPUs", numa_of_cpu_ids(node, placement->cpus),
                                   width_from_largest(node->cpus.largest, node->map.count,
                                                      (int64_t)placement->cpus.count)});
    struct part memory = {"", "memory", node_numa_set(node, placement->memory_nodes), 1};
    for (size_t i = 0; i < placement->block_count; i++) {
        int type = memory_find_type(&node->memory, placement->blocks[i]->type);
        int width = type == NO_MEMORY_TYPE ? 1
                                           : width_from_largest(node->memory.largest[type], node->map.count,
                                                                placement->blocks[i]->bytes);
        memory.min_width = MAX(memory.min_width, width);
    }
    /* An init container's blocks no longer tell what it asked for. */
    if (placement->role == BERTH_ROLE_INIT)
        memory.min_width = numa_width(memory.numa);
    add_part(survey, memory);
}

static void add_grant(struct survey *survey, const berth_device_grant *grant)
{
    const struct device_resource *resource = device_manager_find(&survey->node->devices, grant->resource);
    if (!resource || !resource->has_numa)
        return;
    struct part part = {
        "", grant->resource, 0,
        width_from_largest(resource->largest, survey->node->map.count, (int64_t)grant->id_count)};
    for (size_t i = 0; i < grant->id_count; i++) {
        size_t index = device_find(resource, grant->ids[i]);
        part.numa |= index == NO_BIT ? 0 : counted_numa(survey, resource->devices[index].numa, part.numa);
    }
    add_part(survey, part);
}

/* A device that no container names goes with the first app container, as it does in a plan. */
static bool device_is_for(const struct survey *survey, size_t container, const char *claim,
                          const char *request)
{
    const berth_placement *const *containers = survey->decision->containers;
    bool first_app = containers[container]->role == BERTH_ROLE_APP &&
                     (!container || containers[container - 1]->role != BERTH_ROLE_APP);
    return claim_uses_name(&survey->uses, container, claim, request) ||
           (first_app && !claim_uses_name(&survey->uses, ANY_CONTAINER, claim, request));
}

/* The fewest NUMA nodes that have `count` devices of a driver. */
static int claimed_width(struct survey *survey, const char *driver, int64_t count)
{
    int64_t total[BERTH_MAX_NUMA_NODES] = {0};
    if (!claim_store_count_of_driver(survey->node->claims, driver, total))
        survey->status = FAIL_MEMORY(survey->error);
    return fewest_to_reach(total, survey->node->map.all, count);
}

static bool is_placed_for(const struct survey *survey, size_t container, const berth_claim_allocation *claim,
                          const berth_claimed_device *device)
{
    return device->numa_nodes.count && device_is_for(survey, container, claim->name, device->request);
}

/* Over all claims, since they draw on the same devices. */
static int64_t count_of_driver(const struct survey *survey, size_t container, const char *driver)
{
    int64_t count = 0;
    for (EACH_OF(claim, survey->decision->claims, survey->decision->claim_count))
        for (EACH_OF(device, (*claim)->devices, (*claim)->device_count))
            count +=
                strcmp((*device)->driver, driver) == 0 && is_placed_for(survey, container, *claim, *device);
    return count;
}

static void add_claim(struct survey *survey, size_t container, const berth_claim_allocation *claim)
{
    struct part part = {"claim ", claim->name, 0, 1};
    for (EACH_OF(device, claim->devices, claim->device_count))
        if (is_placed_for(survey, container, claim, *device))
            part.numa |= counted_numa(survey, node_numa_set(survey->node, (*device)->numa_nodes), part.numa);
    bool widens = part.numa & ~survey->used && numa_width(part.numa | survey->used) > 1;
    for (size_t i = 0; (widens || numa_width(part.numa) > 1) && i < claim->driver_count; i++) {
        int64_t count = count_of_driver(survey, container, claim->drivers[i]);
        if (count > 1)
            part.min_width = MAX(part.min_width, claimed_width(survey, claim->drivers[i], count));
    }
    add_part(survey, part);
}

static void list_parts(struct survey *survey, size_t container)
{
    const berth_placement *placement = survey->decision->containers[container];
    if (container == 0 && !claim_uses_of(survey->decision, survey->scratch, &survey->uses))
        survey->status = FAIL_MEMORY(survey->error);
    survey->parts = NULL;
    survey->part_count = 0;
    survey->used = 0;
    survey->needed_width = 1;
    survey->hint = node_numa_set(survey->node, placement->numa_nodes);
    add_cpus_and_memory(survey, survey->decision->pool ? survey->decision->pool : placement);
    for (size_t i = 0; i < placement->device_count; i++)
        add_grant(survey, placement->devices[i]);
    /* The kubelet's policies leave claims out of the hint. */
    survey->shaped_hint = survey->part_count || survey->decision->frees_init;
    survey->strays = survey->hint && survey->used & ~survey->hint;
    for (size_t i = 0; i < survey->decision->claim_count; i++)
        add_claim(survey, container, survey->decision->claims[i]);
}

static bool is_aligned(const struct survey *survey, const berth_placement *placement)
{
    if (survey->strays)
        return false;
    if (!placement->preferred || !survey->hint || !survey->shaped_hint)
        return numa_width(survey->used) <= survey->needed_width;
    /* Claimed devices may need more NUMA nodes than a hint that never heard of them. */
    return !(survey->used & ~survey->hint) || (numa_width(survey->hint) < survey->needed_width &&
                                               numa_width(survey->used) <= survey->needed_width);
}

struct gap {
    uint32_t distance, local;
    bool across_sockets;
};

static struct gap widest_gap(const berth_machine *machine, numa_set set)
{
    struct gap gap = {0};
    FOR_EACH_NUMA (from, set) {
        const struct numa_node *numa = &machine->numa[from];
        gap.local = numa->distances[from];
        gap.across_sockets |= (set & ~numa->socket_peers) != 0;
        FOR_EACH_NUMA (to, set)
            gap.distance = MAX(gap.distance, numa->distances[to]);
    }
    return gap;
}

/* Neighbours on the same NUMA nodes share them: "CPUs and memory on NUMA node 0, and ...". */
static void put_parts(struct text *text, const struct survey *survey)
{
    const struct part *parts = survey->parts;
    for (size_t first = 0, end = 0; first < survey->part_count; first = end) {
        while (end < survey->part_count && parts[end].numa == parts[first].numa)
            end++;
        text_puts(text, !first                     ? "has its "
                        : end < survey->part_count ? ", "
                        : first > 1                ? ", and "
                                                   : " and ");
        for (size_t i = first; i < end; i++) {
            put_separator(text, i - first, end - first);
            text_printf(text, "%s%s", parts[i].label, parts[i].name);
        }
        text_puts(text, " on ");
        put_numa_nodes(text, survey->node->machine, parts[first].numa);
    }
}

static void put_misalignment(struct text *text, const struct survey *survey, const berth_placement *placement,
                             struct gap gap)
{
    const berth_machine *machine = survey->node->machine;
    put_pod_prefix(text, survey->decision->name, placement->name);
    put_parts(text, survey);
    if (survey->hint && survey->used & ~survey->hint) {
        text_puts(text, ", though its hint is ");
        put_numa_nodes(text, machine, survey->hint);
    }
    if (numa_width(survey->used) > survey->needed_width)
        text_printf(text, "; that is %d NUMA nodes where %d could hold it", numa_width(survey->used),
                    survey->needed_width);
    text_printf(text, "; they are %s, at distance %u (%u is local)",
                gap.across_sockets ? "on different sockets" : "on one socket", gap.distance, gap.local);
}

static const berth_misalignment *describe(const struct survey *survey, const berth_placement *placement,
                                          struct arena *arena)
{
    numa_set apart = numa_width(survey->used) > 1 ? survey->used : survey->used | survey->hint;
    struct gap gap = widest_gap(survey->node->machine, apart);
    CLEANUP(text_free) struct text text = {0};
    put_misalignment(&text, survey, placement, gap);
    berth_misalignment found = {sizeof found, placement->name,
                                node_numa_ids(survey->node, survey->used, arena), gap.distance,
                                keep_text(&text, arena)};
    return found.numa_nodes.ids && found.message ? arena_copy(arena, &found, sizeof found) : NULL;
}

berth_status find_misalignments(berth_node *node, const berth_decision *decision, struct arena *arena,
                                struct misalignments *found, berth_error *error)
{
    *found = (struct misalignments){0};
    CLEANUP(arena_free) struct arena scratch = {0};
    struct survey survey = {node, decision, &scratch, .error = error};
    for (size_t i = 0; node->map.count > 1 && i < decision->container_count; i++) {
        list_parts(&survey, i);
        TRY(survey.status);
        if (is_aligned(&survey, decision->containers[i]))
            continue;
        const berth_misalignment **slot = ARENA_PUSH(arena, found->list, found->count);
        if (!slot || !(*slot = describe(&survey, decision->containers[i], arena)))
            return FAIL_MEMORY(error);
    }
    return BERTH_OK;
}
