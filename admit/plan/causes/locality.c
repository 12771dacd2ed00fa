/* Why a policy finds no NUMA nodes for demands that the node as a whole could meet. */
#include "admit/plan/causes/diagnosis.h"

const struct demand_row *widest_row(const berth_plan *plan, const struct demand *demand)
{
    const struct demand_row *widest = demand->rows;
    int most = 0;
    for (size_t i = 0; demand->row_count > 1 && i < demand->row_count; i++) {
        int width = fewest_to_reach(demand->rows[i].total, plan->node->map.all, demand->rows[i].need);
        widest = width > most ? &demand->rows[i] : widest;
        most = MAX(most, width);
    }
    return widest;
}

int allowed_width(const struct subject *subject, demand_set some)
{
    if (subject->rule != RULE_OWN_WIDTH)
        return subject->rule == RULE_ONE_NODE ? 1 : subject->width;
    int width = 1;
    FOR_EACH_DEMAND (index, some)
        width = MAX(width, subject->demands[index].min_width);
    return width;
}

static void check_one_node(struct diagnosis *diagnosis, struct subject *subject)
{
    FOR_EACH_DEMAND (index, subject->open) {
        const struct demand *demand = &subject->demands[index];
        if (demand->min_width == 1)
            continue;
        const struct demand_row *row = widest_row(diagnosis->plan, demand);
        int64_t largest = richest_sum(row->total, diagnosis->plan->node->map.all, 1);
        if (row->need <= largest || row->need > demand_supply(demand, row, diagnosis->plan->node->map.all))
            continue;
        struct finding *finding = note_row(diagnosis, WIDER_THAN_ONE, subject, demand, row);
        finding->cause.width = demand->min_width;
        finding->evidence.figure = amount_of_demand(demand, largest);
        subject->open &= ~demand_only((size_t)index);
    }
}

/* Under align-by-socket, CPUs prefer any width that their sockets have. */
static bool prefers_width(const berth_plan *plan, const struct demand *demand, int width)
{
    int per_socket = numa_width(plan->node->map.socket_peers[numa_lowest(demand->may | numa_only(0))]);
    return demand->min_width == width || (demand->min_width < width && width <= demand->sockets * per_socket);
}

/* Returns the demands that cannot have the width of the widest. */
static demand_set check_equal_widths(struct diagnosis *diagnosis, const struct subject *subject)
{
    int width = allowed_width(subject, subject->open);
    size_t widest = 0;
    demand_set narrower = 0;
    FOR_EACH_DEMAND (index, subject->open) {
        widest = subject->demands[index].min_width == width ? (size_t)index : widest;
        narrower |=
            prefers_width(diagnosis->plan, &subject->demands[index], width) ? 0 : demand_only((size_t)index);
    }
    if (!narrower)
        return 0;
    const struct demand *demand = &subject->demands[widest];
    struct finding *finding =
        note_row(diagnosis, UNEQUAL_WIDTHS, subject, demand, widest_row(diagnosis->plan, demand));
    finding->cause.width = width;
    demand_set pair = demand_only(widest) | demand_only((size_t)numa_lowest(narrower));
    note_shares(diagnosis, finding, subject, pair);
    size_t conflicting = finding->evidence.share_count;
    note_shares(diagnosis, finding, subject, narrower & ~pair);
    finding->evidence.spare_shares = finding->evidence.share_count - conflicting;
    return narrower;
}

/* Returns the demands that fit alone. */
static demand_set check_each_alone(struct diagnosis *diagnosis, const struct subject *subject)
{
    demand_set fitting = subject->open;
    FOR_EACH_DEMAND (index, subject->open) {
        demand_set one = demand_only((size_t)index);
        if (!probe_demands(diagnosis, subject, subject->demands, one).fails)
            continue;
        note_conflict(diagnosis, subject, one);
        fitting &= ~one;
    }
    return fitting;
}

static void check_together(struct diagnosis *diagnosis, const struct subject *subject, demand_set among)
{
    demand_set conflict = probe_smallest_conflict(diagnosis, subject, among);
    if (conflict)
        note_conflict(diagnosis, subject, conflict);
}

static demand_set of_width(const struct subject *subject, demand_set among, int width)
{
    FOR_EACH_DEMAND (index, among)
        among &= subject->demands[index].min_width == width ? among : ~demand_only((size_t)index);
    return among;
}

void check_locality(struct diagnosis *diagnosis, struct subject *subject)
{
    if (!subject->open ||
        (!subject->refused && probe_demands(diagnosis, subject, subject->demands, subject->open).set))
        return;
    if (subject->rule == RULE_ONE_NODE)
        check_one_node(diagnosis, subject);
    demand_set narrower = subject->rule == RULE_OWN_WIDTH ? check_equal_widths(diagnosis, subject) : 0;
    demand_set fitting = check_each_alone(diagnosis, subject);
    check_together(diagnosis, subject, fitting & ~narrower);
    for (demand_set left = fitting & narrower, alike; left; left &= ~alike) {
        alike = of_width(subject, left, allowed_width(subject, left));
        check_together(diagnosis, subject, alike);
    }
}
