/* Why a policy finds no NUMA nodes for demands that the node as a whole could meet. */
#include "admit/plan/causes/diagnosis.h"

static void check_one_node(struct diagnosis *diagnosis, struct requester *requester)
{
    FOR_EACH_DEMAND (index, requester->open) {
        const struct demand *demand = &requester->demands[index];
        if (demand->min_width == 1)
            continue;
        const struct demand_row *row = widest_row(diagnosis->plan, demand);
        int64_t largest = richest_sum(row->total, diagnosis->plan->node->map.all, 1);
        if (row->need <= largest || row->need > demand_supply(demand, row, diagnosis->plan->node->map.all))
            continue;
        struct finding *finding = note_row(diagnosis, WIDER_THAN_ONE, requester, demand, row);
        finding->cause.width = demand->min_width;
        finding->evidence.figure = amount_of_demand(demand, largest);
        requester->open &= ~demand_only((size_t)index);
    }
}

/* Under align-by-socket, CPUs prefer any width that their sockets have. */
static bool prefers_width(const berth_plan *plan, const struct demand *demand, int width)
{
    int per_socket = numa_width(plan->node->map.socket_peers[numa_lowest(demand->may | numa_only(0))]);
    return demand->min_width == width || (demand->min_width < width && width <= demand->sockets * per_socket);
}

/* Returns the demands that cannot have the width of the widest. */
static demand_set check_equal_widths(struct diagnosis *diagnosis, const struct requester *requester)
{
    int width = allowed_width(requester, requester->open);
    size_t widest = 0;
    demand_set narrower = 0;
    FOR_EACH_DEMAND (index, requester->open) {
        widest = requester->demands[index].min_width == width ? (size_t)index : widest;
        narrower |= prefers_width(diagnosis->plan, &requester->demands[index], width)
                        ? 0
                        : demand_only((size_t)index);
    }
    if (!narrower)
        return 0;
    const struct demand *demand = &requester->demands[widest];
    struct finding *finding =
        note_row(diagnosis, UNEQUAL_WIDTHS, requester, demand, widest_row(diagnosis->plan, demand));
    finding->cause.width = width;
    demand_set pair = demand_only(widest) | demand_only((size_t)numa_lowest(narrower));
    note_shares(diagnosis, finding, requester, pair);
    size_t conflicting = finding->evidence.share_count;
    note_shares(diagnosis, finding, requester, narrower & ~pair);
    finding->evidence.spare_shares = finding->evidence.share_count - conflicting;
    return narrower;
}

/* Returns the demands that fit alone. */
static demand_set check_each_alone(struct diagnosis *diagnosis, const struct requester *requester)
{
    demand_set fitting = requester->open;
    FOR_EACH_DEMAND (index, requester->open) {
        demand_set one = demand_only((size_t)index);
        if (!probe_demands(diagnosis, requester, requester->demands, one).fails)
            continue;
        note_conflict(diagnosis, requester, one);
        fitting &= ~one;
    }
    return fitting;
}

static void check_together(struct diagnosis *diagnosis, const struct requester *requester, demand_set among)
{
    demand_set conflict = probe_smallest_conflict(diagnosis, requester, among);
    if (conflict)
        note_conflict(diagnosis, requester, conflict);
}

static demand_set of_width(const struct requester *requester, demand_set among, int width)
{
    FOR_EACH_DEMAND (index, among)
        among &= requester->demands[index].min_width == width ? among : ~demand_only((size_t)index);
    return among;
}

void check_locality(struct diagnosis *diagnosis, struct requester *requester)
{
    if (!requester->open ||
        (!requester->refused && probe_demands(diagnosis, requester, requester->demands, requester->open).set))
        return;
    if (requester->rule == RULE_ONE_NODE)
        check_one_node(diagnosis, requester);
    demand_set narrower = requester->rule == RULE_OWN_WIDTH ? check_equal_widths(diagnosis, requester) : 0;
    demand_set fitting = check_each_alone(diagnosis, requester);
    check_together(diagnosis, requester, fitting & ~narrower);
    for (demand_set left = fitting & narrower, alike; left; left &= ~alike) {
        alike = of_width(requester, left, allowed_width(requester, left));
        check_together(diagnosis, requester, alike);
    }
}
