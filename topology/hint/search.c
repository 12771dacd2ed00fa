/* Sets are visited in order of value: the highest NUMA node is chosen first, as low as it can be. So the
 * first set of the lowest cost is the answer, and a branch that cannot do strictly better is cut. */
#include "topology/hint/search.h"

#include <string.h>

#include "topology/hint/walk.h"

/* Most queries end within this many steps, which cost less than walk_add_bounds does. */
enum {
    QUICK_STEPS = 192
};

struct branch {
    numa_set chosen;
    numa_set open;
    numa_set sockets; /* every NUMA node on the sockets of the chosen ones */
    int socket_count;
    int more;
    int64_t cost;
    int64_t *lacking; /* by row */
    int32_t *pull;    /* by open NUMA node: the distances that choosing it would add */
};

static bool supplies_alone(const berth_query *query, numa_index numa)
{
    for (size_t row = 0; row < query->supply_count; row++)
        if (query->supplies[row].per_numa[numa] < query->supplies[row].need)
            return false;
    return true;
}

static numa_set best_single(const struct numa_map *map, const berth_query *query)
{
    numa_set best = 0;
    int64_t best_cost = NO_COST;
    FOR_EACH_NUMA (numa, query->must ? query->must : query->may & map->all) {
        if (!supplies_alone(query, numa))
            continue;
        int64_t cost = walk_weight(query, numa);
        cost += query->closest ? (int64_t)map->distance[numa][numa] << DISTANCE_SHIFT : 0;
        if (cost >= best_cost || (query->viable && !query->viable(query->context, numa_only(numa), 0, 0)))
            continue;
        cost = walk_judge(query, numa_only(numa), cost);
        if (cost < best_cost) {
            best = numa_only(numa);
            best_cost = cost;
        }
        if (!best_cost)
            break;
    }
    return best;
}

static int64_t *richest_below(const struct walk *walk, size_t row, numa_index numa)
{
    return walk->richest +
           (row * (size_t)(walk->searcher->map->count + 1) + (size_t)numa) * (size_t)(walk->more + 1);
}

static bool tabulate_supplies(struct walk *walk)
{
    int count = walk->searcher->map->count, more = walk->more;
    walk->richest =
        search_scratch(walk->searcher, walk->row_count * (size_t)((count + 1) * (more + 1)), sizeof(int64_t));
    if (!walk->richest)
        return false;
    for (size_t row = 0; row < walk->row_count; row++) {
        int64_t *below = richest_below(walk, row, 0);
        memset(below, 0, (size_t)(more + 1) * sizeof *below);
        for (numa_index numa = 0; numa < count; numa++, below += more + 1) {
            int64_t supply = numa_has(walk->open, numa) ? walk->rows[row].per_numa[numa] : 0;
            int64_t *next = below + more + 1;
            next[0] = 0;
            for (int j = 1; j <= more; j++)
                next[j] = MAX(below[j], below[j - 1] + supply);
        }
    }
    return true;
}

static bool tabulate_nearness(struct walk *walk)
{
    const struct numa_map *map = walk->searcher->map;
    walk->nearness = search_scratch(walk->searcher, (size_t)map->count * (size_t)walk->more, sizeof(int32_t));
    if (!walk->nearness)
        return false;
    FOR_EACH_NUMA (numa, walk->open) {
        int32_t round_trips = walk->nearness[numa] = 0;
        const uint8_t *other = map->nearest[numa];
        for (int j = 1; j < walk->more; other++) {
            if (!numa_has(walk->open, *other))
                continue;
            round_trips += map->round_trip[numa][*other];
            walk->nearness[j++ * map->count + numa] = round_trips;
        }
    }
    return true;
}

/* Twice the least that the rest of the set can cost: each pair is counted from both of its ends. */
static int64_t twice_cheapest_rest(const struct walk *walk, const struct branch *branch)
{
    int64_t cheapest[BERTH_MAX_NUMA_NODES], sum = 0;
    int kept = 0;
    const int32_t *nearness =
        walk->closest ? walk->nearness + (size_t)(branch->more - 1) * (size_t)walk->searcher->map->count
                      : NULL;
    FOR_EACH_NUMA (numa, branch->open) {
        int64_t price = 2 * walk_weight(walk->query, numa);
        if (nearness)
            price += (int64_t)(2 * branch->pull[numa] + nearness[numa]) << DISTANCE_SHIFT;
        if (kept && kept == branch->more && price >= cheapest[kept - 1])
            continue;
        int at = kept < branch->more ? kept++ : kept - 1;
        for (; at > 0 && cheapest[at - 1] > price; at--)
            cheapest[at] = cheapest[at - 1];
        cheapest[at] = price;
    }
    for (int i = 0; i < kept; i++)
        sum += MIN(cheapest[i], INT64_MAX - sum);
    return sum;
}

static int64_t price_of(const struct walk *walk, const struct branch *branch, numa_index numa)
{
    return walk_weight(walk->query, numa) +
           (walk->closest ? (int64_t)branch->pull[numa] << DISTANCE_SHIFT : 0);
}

/* Makes `to`, which may be `from`, the branch with one more NUMA node. Its `open` and `lacking` are set
 * already. */
static void choose(const struct walk *walk, const struct branch *from, struct branch *to, numa_index numa)
{
    const struct numa_map *map = walk->searcher->map;
    to->cost = from->cost + price_of(walk, from, numa);
    to->chosen = from->chosen | numa_only(numa);
    to->more = from->more - 1;
    to->socket_count = from->socket_count + !numa_has(from->sockets, numa);
    to->sockets = from->sockets | map->socket_peers[numa];
    if (to->socket_count == walk->query->max_sockets)
        to->open &= to->sockets;
    if (walk->closest && to->more)
        for (numa_index other = 0, end = to->open ? numa_highest(to->open) : -1; other <= end; other++)
            to->pull[other] = from->pull[other] + map->round_trip[numa][other];
}

/* Chooses each of `set` at once. False when they do not all have a place. */
static bool choose_all(const struct walk *walk, struct branch *branch, numa_set set, bool charge)
{
    if (numa_width(set) > branch->more)
        return false;
    FOR_EACH_NUMA (numa, set) {
        if (!numa_has(branch->open, numa))
            return false;
        branch->open &= ~numa_only(numa);
        choose(walk, branch, branch, numa);
        for (size_t row = 0; charge && row < walk->row_count; row++)
            branch->lacking[row] -= walk->rows[row].per_numa[numa];
    }
    return true;
}

/* Sets what `next` lacks once `numa` is chosen. False when the NUMA nodes below cannot make that up. */
static bool can_make_up(const struct walk *walk, const struct branch *branch, struct branch *next,
                        numa_index numa)
{
    for (size_t row = 0; row < walk->row_count; row++) {
        next->lacking[row] = branch->lacking[row] - walk->rows[row].per_numa[numa];
        if (next->lacking[row] > richest_below(walk, row, numa)[branch->more - 1])
            return false;
    }
    return true;
}

static bool is_promising(const struct walk *walk, const struct branch *branch)
{
    const berth_query *query = walk->query;
    if (numa_width(branch->open) < branch->more)
        return false;
    numa_index top = branch->open ? numa_highest(branch->open) + 1 : 0;
    bool fenced = branch->socket_count == query->max_sockets;
    for (size_t row = 0; row < walk->row_count; row++) {
        int64_t lacking = branch->lacking[row];
        if (lacking > richest_below(walk, row, top)[branch->more] ||
            (fenced && lacking > numa_sum(walk->rows[row].per_numa, branch->open)))
            return false;
    }
    if (walk->best_cost != NO_COST) {
        int64_t rest = walk->priced && branch->more ? twice_cheapest_rest(walk, branch) / 2 : 0;
        int64_t room = walk->best_cost - branch->cost;
        if (rest >= room || (walk->cheapest && branch->more > 1 &&
                             walk_cluster_bound(walk, branch->open, branch->more, branch->pull) >= room))
            return false;
    }
    return !query->viable ||
           query->viable(query->context, branch->chosen, branch->more ? branch->open : 0, branch->more);
}

/* Steps that improve on an answer have their own budget, so that later searches can still find a first
 * answer. */
static bool take_step(struct walk *walk)
{
    struct searcher *searcher = walk->searcher;
    if (--walk->steps_left < 0)
        return false;
    if (!walk->best)
        return search_spend(searcher, 1);
    bool may_go_on = searcher->steps_to_improve < searcher->budget;
    searcher->steps_to_improve += may_go_on;
    searcher->ran_out |= !may_go_on;
    return may_go_on;
}

static void descend(struct walk *walk, struct branch *branch)
{
    if (!is_promising(walk, branch))
        return;
    if (!branch->more) {
        int64_t cost = walk_judge(walk->query, branch->chosen, branch->cost);
        if (cost < walk->best_cost) {
            walk->best = branch->chosen;
            walk->best_cost = cost;
        }
        return;
    }
    struct branch *next = branch + 1;
    numa_set highest = branch->open;
    for (int room = 1; room < branch->more; room++)
        highest &= highest - 1;
    FOR_EACH_NUMA (numa, highest) {
        if (branch->cost + price_of(walk, branch, numa) >= walk->best_cost ||
            !can_make_up(walk, branch, next, numa))
            continue;
        if (!take_step(walk))
            return;
        next->open = branch->open & numa_below(numa);
        choose(walk, branch, next, numa);
        if (!walk->betters || choose_all(walk, next, walk->betters[numa] & ~next->chosen, true))
            descend(walk, next);
        if (!walk->best_cost)
            return;
    }
}

static struct branch *new_branches(struct walk *walk)
{
    size_t depth = (size_t)walk->more + 1, count = (size_t)walk->searcher->map->count;
    struct branch *branches = search_scratch(walk->searcher, depth, sizeof *branches);
    int64_t *lacking = search_scratch(walk->searcher, depth * walk->row_count, sizeof *lacking);
    int32_t *pull = search_scratch(walk->searcher, depth * count, sizeof *pull);
    if (!branches || !lacking || !pull)
        return NULL;
    for (size_t i = 0; i < depth; i++)
        branches[i] = (struct branch){.lacking = lacking + i * walk->row_count, .pull = pull + i * count};
    return branches;
}

static void attempt(struct walk *walk, int64_t steps)
{
    const struct numa_map *map = walk->searcher->map;
    walk->steps_left = steps;
    if (numa_width(walk->open) < walk->more)
        return;
    struct branch *root = new_branches(walk);
    if (!root || !tabulate_supplies(walk) || (walk->closest && walk->more && !tabulate_nearness(walk)))
        return;
    root->open = walk->open | walk->query->must;
    root->more = walk->query->width;
    root->socket_count = walk->query->max_sockets ? 0 : 1; /* never equal to 0, which stands for no limit */
    for (size_t row = 0; row < walk->row_count; row++)
        root->lacking[row] = walk->rows[row].need;
    for (numa_index numa = 0; walk->closest && numa < map->count; numa++)
        root->pull[numa] = map->distance[numa][numa];
    if (choose_all(walk, root, walk->query->must, false))
        descend(walk, root);
}

static bool gather_rows(struct walk *walk)
{
    const berth_query *query = walk->query;
    walk->rows = search_scratch(walk->searcher, query->supply_count + 1, sizeof *walk->rows);
    for (size_t i = 0; walk->rows && i < query->supply_count; i++) {
        berth_supply row = query->supplies[i];
        row.need -= numa_sum(row.per_numa, query->must);
        if (row.need > 0)
            walk->rows[walk->row_count++] = row;
    }
    return walk->rows;
}

numa_set search_best(struct searcher *searcher, const berth_query *query)
{
    const struct numa_map *map = searcher->map;
    numa_set may = query->may & map->all;
    int more = query->width - numa_width(query->must);
    if (query->width < 1 || more < 0 || query->must & ~may || query->width > numa_width(may))
        return 0;
    if (query->width == 1)
        return best_single(map, query);

    struct arena mark = *searcher->scratch;
    struct walk walk = {.searcher = searcher,
                        .query = query,
                        .closest = query->closest && !map->flat,
                        .more = more,
                        .open = may & ~query->must,
                        .best_cost = NO_COST};
    walk.priced = walk.closest || query->weights;
    if (gather_rows(&walk))
        attempt(&walk, QUICK_STEPS);
    bool stopped_improving = walk.best && searcher->steps_to_improve == searcher->budget;
    if ((walk.steps_left < 0 || stopped_improving) && search_spend(searcher, 1) && walk_add_bounds(&walk))
        attempt(&walk, INT64_MAX);
    arena_rewind(searcher->scratch, &mark);
    return walk.best;
}
