/* What the node as a whole cannot give a container, whatever the policy. */
#include <string.h>

#include "admit/plan/causes/diagnosis.h"

static const struct device_plan *devices_of(const berth_plan *plan, const struct demand_row *row)
{
    const struct device_plan *devices = plan->devices;
    while (devices->resource->name != row->resource)
        devices++;
    return devices;
}

static int64_t count_pool(const uint64_t *free, const uint64_t *reusable, size_t words)
{
    return (int64_t)(bits_count(free, words) + bits_count(reusable, words));
}

static int64_t reusable_memory(const berth_plan *plan, int type)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < plan->memory.blocks->count; i++) {
        const struct memory_block *block = &plan->memory.blocks->items[i];
        bytes += block->reusable && block->type == type ? block->bytes : 0;
    }
    return bytes;
}

int64_t supply_available(const berth_plan *plan, const struct demand *demand, const struct demand_row *row)
{
    const berth_node *node = plan->node;
    if (demand->kind == BERTH_DEMAND_CPUS)
        return count_pool(plan->cpus.free, plan->cpus.reusable, node->cpus.layout.words);
    if (demand->kind == BERTH_DEMAND_DEVICES) {
        const struct device_plan *devices = devices_of(plan, row);
        return count_pool(devices->state.free, devices->state.reusable, devices->resource->words);
    }
    int64_t free = numa_sum(row->free, node->map.all);
    if (demand->kind == BERTH_DEMAND_MEMORY)
        return free + reusable_memory(plan, memory_find_type(&node->memory, row->resource));
    return free;
}

static struct availability cpu_availability(const berth_node *node)
{
    const struct cpu_manager *cpus = &node->cpus;
    struct availability availability = {.capacity = 1000 * (int64_t)cpus->layout.cpu_count};
    for (size_t word = 0; word < cpus->layout.words; word++)
        availability.reserved += 1000 * (int64_t)word_count(cpus->reserved[word] & cpus->layout.all[word]);
    availability.held =
        availability.capacity - availability.reserved - 1000 * numa_sum(cpus->state.free_on, node->map.all);
    return availability;
}

static struct availability memory_availability(const berth_node *node, int type)
{
    if (type == NO_MEMORY_TYPE)
        return (struct availability){0};
    int64_t allocatable = numa_sum(node->memory.types[type].per_numa, node->map.all), reserved = 0;
    for (EACH_OF(entry, node->config->reserved_memory, node->config->reserved_memory_count))
        reserved += strcmp(entry->type, node->memory.types[type].name) == 0 ? entry->bytes : 0;
    int64_t free = numa_sum(memory_free_of(&node->memory, &node->memory.state, type), node->map.all);
    return (struct availability){
        .capacity = allocatable + reserved, .reserved = reserved, .held = allocatable - free};
}

static struct availability device_availability(const struct device_resource *resource)
{
    struct availability availability = {.capacity = (int64_t)resource->count,
                                        .held = (int64_t)bits_count(resource->held, resource->words)};
    for (size_t word = 0; word < resource->words; word++)
        availability.capacity -= word_count(resource->withdrawn[word] & ~resource->held[word]);
    availability.unhealthy = availability.capacity - availability.held -
                             (int64_t)bits_count(resource->state.free, resource->words);
    return availability;
}

struct availability supply_availability(const berth_plan *plan, const struct demand *demand,
                                        const struct demand_row *row)
{
    const berth_node *node = plan->node;
    int64_t available = amount_of_demand(demand, supply_available(plan, demand, row));
    struct availability availability = {.capacity =
                                            row->total ? numa_sum(row->total, node->map.all) : available};
    availability.held = availability.capacity - available;
    if (demand->kind == BERTH_DEMAND_CPUS)
        availability = cpu_availability(node);
    else if (demand->kind == BERTH_DEMAND_MEMORY)
        availability = memory_availability(node, memory_find_type(&node->memory, row->resource));
    else if (demand->kind == BERTH_DEMAND_DEVICES)
        availability = device_availability(devices_of(plan, row)->resource);
    availability.own = availability.capacity - availability.reserved - availability.unhealthy -
                       availability.held - available;
    return availability;
}

static bool wants_some(const struct wants *wants, const char *resource)
{
    for (size_t i = 0; resource && i < wants->device_count; i++)
        if (wants->devices[i].plan->resource->name == resource)
            return wants->devices[i].count > 0;
    return !resource && wants->cpus;
}

const char *supply_init_container(const berth_plan *plan, size_t container, const char *resource)
{
    for (size_t i = MIN(container, plan->allocated[PART_CPUS]); i--;)
        if (plan->pod->containers[i].role == BERTH_ROLE_INIT && wants_some(&plan->wants[i], resource))
            return plan->pod->containers[i].name;
    return NULL;
}

/* Each check returns whether the node has enough. */

static bool check_amount(struct diagnosis *diagnosis, const struct requester *requester,
                         const struct demand *demand, const struct demand_row *row)
{
    int64_t lacking = row->need - supply_available(diagnosis->plan, demand, row);
    if (lacking <= 0)
        return true;
    struct availability availability = supply_availability(diagnosis->plan, demand, row);
    bool never = amount_of_demand(demand, row->need) > availability.capacity - availability.reserved;
    note_row(diagnosis,
             never                               ? TOO_LITTLE_EVER
             : lacking <= availability.unhealthy ? TOO_FEW_HEALTHY
                                                 : TOO_LITTLE_FREE,
             requester, demand, row);
    return false;
}

static bool check_whole_cores(struct diagnosis *diagnosis, const struct requester *requester,
                              const struct demand *demand)
{
    const berth_plan *plan = diagnosis->plan;
    const struct cpu_manager *cpus = &plan->node->cpus;
    int64_t counted = requester->confined ? numa_sum(demand->rows->free, plan->node->map.all)
                                          : (int64_t)cpu_count_on_unreserved_cores(cpus, &plan->cpus);
    if (demand->rows->need <= counted)
        return true;
    int64_t reusable = (int64_t)bits_count(plan->cpus.reusable, cpus->layout.words);
    enum mechanism mechanism = requester->confined                        ? HALF_TAKEN_CORES
                               : demand->rows->need <= counted + reusable ? REUSE_NOT_COUNTED
                                                                          : HALF_RESERVED_CORES;
    struct finding *finding = note_row(diagnosis, mechanism, requester, demand, demand->rows);
    finding->evidence.figure = 1000 * counted;
    finding->evidence.other = supply_init_container(plan, requester->container, NULL);
    /* The kubelet's hints know nothing of this, so its policy may have a reason of its own. */
    return !requester->confined;
}

static bool check_cpus(struct diagnosis *diagnosis, const struct requester *requester,
                       const struct demand *demand)
{
    const struct cpu_manager *cpus = &diagnosis->plan->node->cpus;
    int64_t threads = (int64_t)cpus->layout.threads_per_core;
    if (cpus->options.full_pcpus_only && requester->container != BERTH_WHOLE_POD &&
        demand->rows->need % threads) {
        struct finding *finding = note_row(diagnosis, ODD_CPU_COUNT, requester, demand, demand->rows);
        finding->evidence.figure = 1000 * threads;
        finding->cause.numa_free = NULL;
        finding->cause.numa_count = 0;
    }
    return check_amount(diagnosis, requester, demand, demand->rows) &&
           (!cpus->options.full_pcpus_only || check_whole_cores(diagnosis, requester, demand));
}

static bool check_devices(struct diagnosis *diagnosis, const struct requester *requester,
                          const struct demand *demand)
{
    const struct device_resource *resource = devices_of(diagnosis->plan, demand->rows)->resource;
    bool needs_one = demand->rows->need || !requester->confined;
    if (resource->healthy_count || !needs_one || (demand->rows->need && !resource->plugin_away))
        return check_amount(diagnosis, requester, demand, demand->rows);
    note_row(diagnosis, resource->plugin_away ? PLUGIN_AWAY : NONE_HEALTHY, requester, demand, demand->rows);
    return false;
}

/* The type that the NUMA nodes of `set` are furthest from holding. */
static const struct demand_row *scarcest_row(const struct demand *demand, numa_set set)
{
    for (size_t i = 0; i < demand->row_count; i++)
        if (numa_sum(demand->rows[i].free, set) < demand->rows[i].need)
            return &demand->rows[i];
    return demand->rows;
}

static bool check_memory(struct diagnosis *diagnosis, const struct requester *requester,
                         const struct demand *demand)
{
    bool enough = true;
    for (EACH_OF(row, demand->rows, demand->row_count)) {
        /* The check of requests names a page size that the machine lacks. */
        bool known = memory_find_type(&diagnosis->plan->node->memory, row->resource) != NO_MEMORY_TYPE;
        enough &= known ? check_amount(diagnosis, requester, demand, row) : !row->need;
    }
    if (!enough || demand_has_hints(demand))
        return enough;
    /* Each container has a group of its own, so one that holds the whole pod is needed only for one hint. */
    if (requester->container == BERTH_WHOLE_POD &&
        !(requester->confined && diagnosis->plan->node->config->pod_scope))
        return requester->confined;
    struct finding *finding =
        note_row(diagnosis, NO_GROUP_HOLDS_IT, requester, demand, scarcest_row(demand, demand->may));
    finding->cause.width = demand->min_width;
    note_groups(diagnosis, finding);
    return false;
}

static bool check_hosted(struct diagnosis *diagnosis, const struct requester *requester,
                         const struct demand *demand)
{
    /* Nothing allocates a host's resource, so only a policy's refusal can come of it. */
    return requester->rule == RULE_NONE || check_amount(diagnosis, requester, demand, demand->rows);
}

void check_supply(struct diagnosis *diagnosis, struct requester *requester)
{
    static bool (*const checks[])(struct diagnosis *, const struct requester *,
                                  const struct demand *) = {[BERTH_DEMAND_CPUS] = check_cpus,
                                                            [BERTH_DEMAND_MEMORY] = check_memory,
                                                            [BERTH_DEMAND_DEVICES] = check_devices,
                                                            [BERTH_DEMAND_CLAIM] = NULL,
                                                            [BERTH_DEMAND_HOST] = check_hosted};
    FOR_EACH_DEMAND (index, requester->open) {
        const struct demand *demand = &requester->demands[index];
        if (checks[demand->kind] && !checks[demand->kind](diagnosis, requester, demand))
            requester->open &= ~demand_only((size_t)index);
    }
}

void check_memory_hint(struct diagnosis *diagnosis, const struct requester *requester)
{
    berth_plan *plan = diagnosis->plan;
    berth_hint hint = plan->refusal.hint;
    FOR_EACH_DEMAND (index, requester->open) {
        const struct demand *demand = &requester->demands[index];
        if (demand->kind != BERTH_DEMAND_MEMORY)
            continue;
        const struct demand_row *row = scarcest_row(demand, hint.numa);
        int64_t there = numa_sum(row->free, hint.numa);
        search_renew_budget(&plan->searcher);
        numa_set wider = there < row->need && !requester->confined
                             ? demand_narrowest(&plan->searcher, demand, hint.numa)
                             : 0;
        struct finding *finding =
            note_row(diagnosis, wider ? HINT_LACKS_MEMORY : HINT_CUTS_GROUPS, requester, demand, row);
        finding->cause.width = demand->min_width;
        finding->evidence.figure = there;
        finding->evidence.elsewhere = wider;
        finding->cause.numa_nodes = plan_numa_ids(diagnosis->plan, hint.numa);
        note_groups(diagnosis, finding);
    }
}
