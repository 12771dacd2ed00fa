/* Adding a cause to a diagnosis, unless it repeats an earlier one. */
#include <string.h>

#include "admit/plan/causes/diagnosis.h"

static bool is_noted(const struct diagnosis *diagnosis, enum mechanism mechanism, const berth_cause *cause)
{
    for (size_t i = 0; i < diagnosis->count; i++) {
        const berth_cause *said = diagnosis->causes[i];
        enum mechanism earlier = said->evidence->mechanism;
        bool both_short = mechanisms[earlier].traits & mechanisms[mechanism].traits & SAYS_TOO_LITTLE;
        /* A later container adds nothing if it asks the same, or if the pod as a whole has this problem. */
        bool repeats = earlier == mechanism && said->container != cause->container &&
                       (said->asked == cause->asked || !said->container);
        if ((both_short || repeats) && strcmp(said->resource, cause->resource) == 0)
            return true;
    }
    return false;
}

struct finding *note_finding(struct diagnosis *diagnosis, enum mechanism mechanism, size_t container,
                             const char *resource, int64_t asked)
{
    berth_plan *plan = diagnosis->plan;
    /* The pools are the pod's, though its last container asks for them. */
    if (plan->pools && !strchr(resource, '/'))
        container = BERTH_WHOLE_POD;
    berth_cause cause = {.size = sizeof cause,
                         .kind = mechanisms[mechanism].kind,
                         .container =
                             container == BERTH_WHOLE_POD ? NULL : plan->pod->containers[container].name,
                         .resource = resource,
                         .asked = asked};
    struct finding *finding = &diagnosis->spare;
    if (!is_noted(diagnosis, mechanism, &cause)) {
        struct finding *kept = arena_alloc(plan->arena, sizeof *kept);
        const berth_cause **slot = kept ? ARENA_PUSH(plan->arena, diagnosis->causes, diagnosis->count) : NULL;
        plan_had_memory(plan, slot);
        if (slot) {
            finding = kept;
            *slot = &kept->cause;
        }
    }
    *finding = (struct finding){cause, {.mechanism = mechanism, .figure = NO_FIGURE}};
    finding->cause.evidence = &finding->evidence;
    return finding;
}

enum unit unit_of_demand(const struct demand *demand)
{
    static const enum unit units[] = {[BERTH_DEMAND_CPUS] = UNIT_MILLI_CPUS,
                                      [BERTH_DEMAND_MEMORY] = UNIT_BYTES,
                                      [BERTH_DEMAND_DEVICES] = UNIT_DEVICES,
                                      [BERTH_DEMAND_CLAIM] = UNIT_CLAIMED_DEVICES,
                                      [BERTH_DEMAND_HOST] = UNIT_DEVICES};
    return units[demand->kind];
}

int64_t amount_of_demand(const struct demand *demand, int64_t count)
{
    return demand->kind == BERTH_DEMAND_CPUS ? count * 1000 : count;
}

struct finding *note_row(struct diagnosis *diagnosis, enum mechanism mechanism,
                         const struct requester *requester, const struct demand *demand,
                         const struct demand_row *row)
{
    berth_plan *plan = diagnosis->plan;
    struct finding *finding = note_finding(diagnosis, mechanism, requester->container, row->resource,
                                           amount_of_demand(demand, row->need));
    finding->cause.available = amount_of_demand(demand, supply_available(plan, demand, row));
    finding->evidence.unit = unit_of_demand(demand);
    finding->evidence.rule = requester->rule;
    finding->evidence.by_socket = requester->by_socket;
    finding->evidence.summed = requester->container == BERTH_WHOLE_POD && plan->pod->container_count > 1 &&
                               mechanism != NOT_ALL_CONTAINERS &&
                               (!plan->pools || strchr(row->resource, '/'));
    finding->evidence.availability = supply_availability(plan, demand, row);
    finding->evidence.whole_cores =
        demand->kind == BERTH_DEMAND_CPUS && requester->confined && plan->node->cpus.options.full_pcpus_only;
    size_t count = (size_t)plan->node->map.count;
    int64_t *free = demand->min_width ? PLAN_NEW(plan, int64_t, count) : NULL;
    for (size_t numa = 0; free && numa < count; numa++)
        free[numa] = amount_of_demand(demand, row->free[numa]);
    finding->cause.numa_free = free;
    finding->cause.numa_count = free ? count : 0;
    return finding;
}

void note_groups(struct diagnosis *diagnosis, struct finding *finding)
{
    berth_plan *plan = diagnosis->plan;
    numa_set *groups = PLAN_NEW(plan, numa_set, (size_t)plan->node->map.count);
    numa_set listed = 0, own = 0;
    FOR_EACH_NUMA (numa, groups ? plan->node->map.all : 0) {
        numa_set group = plan->memory.state.groups[numa];
        own |= group == plan->node->memory.state.groups[numa] ? 0 : group;
        if (group && (numa_width(group) == 1 || !numa_has(listed, numa)))
            groups[finding->evidence.group_count++] = group;
        listed |= group;
    }
    finding->evidence.groups = groups;
    for (size_t i = plan->allocated[PART_MEMORY]; i--;)
        if (plan->placed[i].memory_nodes & own)
            finding->evidence.other = plan->pod->containers[i].name;
}
