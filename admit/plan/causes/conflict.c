/* Names the mechanism behind a smallest set of demands that fails, by asking what would have let it fit. */
#include "admit/plan/causes/diagnosis.h"

struct conflict {
    struct diagnosis *diagnosis;
    const struct requester *requester;
    demand_set demands;
    int width;
};

/* One row of one demand. */
struct member {
    const struct demand *demand;
    const struct demand_row *row;
};

static numa_set place_of(struct diagnosis *diagnosis, const struct requester *requester, struct member member,
                         int width)
{
    if (width == 1)
        return probe_single_places(diagnosis->plan->node, member.demand, member.row);
    struct demand alone = *member.demand;
    alone.rows = (struct demand_row *)member.row;
    alone.row_count = 1;
    return probe_demands(diagnosis, requester, &alone, 1).set;
}

void note_shares(struct diagnosis *diagnosis, struct finding *finding, const struct requester *requester,
                 demand_set some)
{
    berth_plan *plan = diagnosis->plan;
    enum mechanism mechanism = finding->evidence.mechanism;
    int width = allowed_width(requester, some);
    bool shows_places = mechanism == APART || mechanism == APART_BY_GROUPS;
    FOR_EACH_DEMAND (index, some) {
        const struct demand *demand = &requester->demands[index];
        for (EACH_OF(row, demand->rows, demand->row_count)) {
            if (mechanism == UNEQUAL_WIDTHS && row != widest_row(plan, demand))
                continue;
            struct share share = {
                {sizeof share.amount, row->resource, amount_of_demand(demand, row->need)},
                unit_of_demand(demand),
                demand->min_width,
                shows_places ? place_of(diagnosis, requester, (struct member){demand, row}, width) : 0};
            plan_append(plan, &finding->evidence.shares, &finding->evidence.share_count, &share,
                        sizeof share);
        }
    }
}

static int64_t supply_at(const struct conflict *conflict, struct member member, numa_set places)
{
    return conflict->width == 1 ? richest_sum(member.row->free, places, 1)
                                : demand_supply(member.demand, member.row, places);
}

/* Notes the first row that `places` lack, with what they have of it; if they lack none, just the first. */
static struct finding *note_lack(const struct conflict *conflict, enum mechanism mechanism, numa_set places)
{
    const struct requester *requester = conflict->requester;
    const struct demand *first = &requester->demands[numa_lowest(conflict->demands)];
    struct member lacking = {0};
    FOR_EACH_DEMAND (index, places ? conflict->demands : 0) {
        const struct demand *demand = &requester->demands[index];
        for (struct member member = {demand, demand->rows};
             !lacking.row && member.row < demand->rows + demand->row_count; member.row++)
            lacking = supply_at(conflict, member, places) < member.row->need ? member : lacking;
    }
    struct member blamed = lacking.row ? lacking : (struct member){first, first->rows};
    struct finding *finding = note_row(conflict->diagnosis, mechanism, requester, blamed.demand, blamed.row);
    finding->cause.width = conflict->width;
    if (lacking.row)
        finding->evidence.figure = amount_of_demand(lacking.demand, supply_at(conflict, lacking, places));
    finding->cause.numa_nodes = plan_numa_ids(conflict->diagnosis->plan, places);
    note_shares(conflict->diagnosis, finding, requester, conflict->demands);
    return finding;
}

/* Changes a demand into what it would be if something were different. False when that is no change. */
typedef bool supposition(berth_plan *plan, const struct requester *requester, struct demand *demand);

/* Where the conflicting demands would fit under a supposition; empty if nowhere. */
static numa_set suppose(const struct conflict *conflict, supposition *change)
{
    const struct requester *requester = conflict->requester;
    berth_plan *plan = conflict->diagnosis->plan;
    struct demand *changed = arena_copy(plan->arena, requester->demands, requester->count * sizeof *changed);
    if (!plan_had_memory(plan, changed))
        return 0;
    bool differs = false;
    FOR_EACH_DEMAND (index, conflict->demands)
        differs |= change(plan, requester, &changed[index]);
    if (!differs || plan->status != BERTH_OK)
        return 0;
    return probe_demands(conflict->diagnosis, requester, changed, conflict->demands).set;
}

/* The NUMA nodes of what an init container left reusable, which the hint must include. */
static numa_set reuse_nodes(const struct demand *demand)
{
    numa_set reused = demand->kind == BERTH_DEMAND_CLAIM ? 0 : demand->must;
    for (size_t i = 0; i < demand->touch_count; i++)
        reused |= demand->touches[i];
    return reused;
}

static bool without_reuse(berth_plan *plan, const struct requester *requester, struct demand *demand)
{
    (void)plan, (void)requester;
    if (!reuse_nodes(demand))
        return false;
    demand->must = 0;
    demand->touch_count = 0;
    return true;
}

static bool ungrouped(berth_plan *plan, const struct requester *requester, struct demand *demand)
{
    (void)requester;
    if (demand->kind != BERTH_DEMAND_MEMORY || demand->may == plan->node->map.all)
        return false;
    demand->may = plan->node->map.all;
    demand->group_count = 0;
    return true;
}

/* Works a demand for memory out anew, for all of its rows but `without`. Its width stays. */
static bool restate_memory(berth_plan *plan, const struct memory_plan *memory,
                           const struct demand_row *without, struct demand *demand)
{
    struct memory_wants wants = {PLAN_NEW(plan, struct memory_want, demand->row_count)};
    for (EACH_OF(row, demand->rows, demand->row_count))
        if (wants.items && row != without)
            wants.items[wants.count++] = (struct memory_want){
                row->resource, memory_find_type(memory->manager, row->resource), row->need};
    int width = demand->min_width;
    search_renew_budget(&plan->searcher);
    bool restated = wants.items && memory_demand(memory, wants, &plan->searcher, plan->arena, demand);
    demand->min_width = width;
    return plan_had_memory(plan, restated);
}

static bool before_this_pod(berth_plan *plan, const struct requester *requester, struct demand *demand)
{
    const berth_node *node = plan->node;
    int64_t need = demand->rows->need;
    search_renew_budget(&plan->searcher);
    if (demand->kind == BERTH_DEMAND_CPUS)
        return plan_had_memory(
            plan, cpu_demand(&node->cpus, &node->cpus.state, need, requester->confined, plan->arena, demand));
    if (demand->kind == BERTH_DEMAND_MEMORY) {
        struct memory_plan memory = {&node->memory, node->memory.state, &(struct memory_blocks){0}};
        return restate_memory(plan, &memory, NULL, demand);
    }
    if (demand->kind != BERTH_DEMAND_DEVICES)
        return false;
    struct device_resource *resource = device_manager_find(&node->devices, demand->rows->resource);
    struct device_plan devices = {resource, resource->state};
    return plan_had_memory(plan, device_demand(&devices, need, &plan->searcher, plan->arena, demand));
}

static bool blame_init_container(const struct conflict *conflict)
{
    numa_set elsewhere = suppose(conflict, without_reuse), reused = 0;
    const char *devices = NULL;
    FOR_EACH_DEMAND (index, elsewhere ? conflict->demands : 0) {
        const struct demand *demand = &conflict->requester->demands[index];
        if (!(reuse_nodes(demand) & ~elsewhere))
            continue;
        devices = demand->kind == BERTH_DEMAND_CPUS ? NULL : demand->rows->resource;
        reused |= reuse_nodes(demand);
    }
    if (!reused)
        return false;
    struct finding *finding =
        note_lack(conflict, numa_width(reused) > conflict->width ? TIED_TOO_WIDE : TIED_BY_INIT, reused);
    finding->cause.detail = devices ? devices : "CPUs";
    finding->evidence.elsewhere = elsewhere;
    finding->evidence.other =
        supply_init_container(conflict->diagnosis->plan, conflict->requester->container, devices);
    return true;
}

static bool blame_earlier_container(const struct conflict *conflict)
{
    const berth_plan *plan = conflict->diagnosis->plan;
    size_t placed = plan->allocated[PART_MEMORY];
    if (!placed || conflict->requester->container == BERTH_WHOLE_POD)
        return false;
    numa_set elsewhere = suppose(conflict, before_this_pod);
    if (!elsewhere)
        return false;
    size_t earlier = placed - 1;
    while (earlier && !(plan->placed[earlier].hint.numa & elsewhere))
        earlier--;
    struct finding *finding = note_lack(conflict, TAKEN_BY_EARLIER, elsewhere);
    finding->evidence.elsewhere = elsewhere;
    finding->evidence.other = plan->pod->containers[earlier].name;
    return true;
}

/* The places of the row that the machine has on the fewest NUMA nodes, since that one cannot move. */
static numa_set scarcest_places(const struct conflict *conflict)
{
    const berth_plan *plan = conflict->diagnosis->plan;
    struct member scarcest = {0};
    int fewest = BERTH_MAX_NUMA_NODES;
    FOR_EACH_DEMAND (index, conflict->demands) {
        const struct demand *demand = &conflict->requester->demands[index];
        for (EACH_OF(row, demand->rows, demand->row_count)) {
            const int64_t *total = row->total ? row->total : row->free;
            int count = 0;
            FOR_EACH_NUMA (numa, plan->node->map.all)
                count += total[numa] >= MAX(1, row->need / conflict->width);
            if (count <= fewest) {
                scarcest = (struct member){demand, row};
                fewest = count;
            }
        }
    }
    return scarcest.row ? place_of(conflict->diagnosis, conflict->requester, scarcest, conflict->width) : 0;
}

static bool blame_groups(const struct conflict *conflict)
{
    numa_set elsewhere = suppose(conflict, ungrouped);
    FOR_EACH_DEMAND (index, elsewhere ? conflict->demands : 0) {
        const struct demand *demand = &conflict->requester->demands[index];
        if (demand->kind != BERTH_DEMAND_MEMORY)
            continue;
        bool alone = word_count(conflict->demands) == 1;
        struct finding *finding =
            note_row(conflict->diagnosis, alone ? NO_NARROW_GROUP : APART_BY_GROUPS, conflict->requester,
                     demand, widest_row(conflict->diagnosis->plan, demand));
        finding->cause.width = conflict->width;
        finding->evidence.elsewhere = elsewhere;
        note_groups(conflict->diagnosis, finding);
        if (!alone)
            note_shares(conflict->diagnosis, finding, conflict->requester, conflict->demands);
    }
    return elsewhere;
}

/* Memory is one demand, of which only some types may have a part in the conflict. */
static void drop_blameless_types(const struct conflict *conflict, struct demand *memory)
{
    berth_plan *plan = conflict->diagnosis->plan;
    for (size_t row = memory->row_count; row-- && memory->row_count > 1;) {
        struct demand whole = *memory;
        if (!restate_memory(plan, &plan->memory, &whole.rows[row], memory) ||
            !probe_demands(conflict->diagnosis, conflict->requester, conflict->requester->demands,
                           conflict->demands)
                 .fails)
            *memory = whole;
    }
}

void note_conflict(struct diagnosis *diagnosis, const struct requester *whole, demand_set demands)
{
    struct requester requester = *whole;
    struct conflict conflict = {diagnosis, &requester, demands, allowed_width(whole, demands)};
    requester.demands =
        arena_copy(diagnosis->plan->arena, whole->demands, whole->count * sizeof *whole->demands);
    if (!plan_had_memory(diagnosis->plan, requester.demands))
        return;
    FOR_EACH_DEMAND (index, demands)
        if (requester.demands[index].kind == BERTH_DEMAND_MEMORY)
            drop_blameless_types(&conflict, &requester.demands[index]);
    if (blame_init_container(&conflict) || blame_groups(&conflict) || blame_earlier_container(&conflict))
        return;
    if (word_count(demands) > 1 || !note_split(diagnosis, &requester, (size_t)numa_lowest(demands)))
        note_lack(&conflict, APART, scarcest_places(&conflict));
}
