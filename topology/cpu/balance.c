/* The kubelet tries every combination of NUMA nodes, and every subset of each as takers of the remainder.
 * This finds the same choice by dynamic programming.
 *
 * The mean of the CPUs left is fixed, so the most even choice is the one that lowers their sum of squares
 * most: its gain. A remainder of `rounds` whole rounds gives each taker that many units, or all that it has,
 * and one more to the first few. So for a given number of rounds, the NUMA nodes can be decided one by one.
 */
#include "topology/cpu/balance.h"

#include <math.h>

#include "topology/hint/search.h"

enum {
    UNREACHABLE = INT32_MIN / 2,
    PHASES = 2,
    MAX_MOVES = 3
};

/* What one NUMA node gives of the remainder. In phase 0 it may give one unit more than `rounds`; in phase 1,
 * which never returns to 0, it may not. */
struct move {
    int units;
    int phase;
    int32_t gain;
};

/* Picks some of the candidates: first the members among all, then the takers among the members. */
struct selection {
    struct spread spread;
    bool picks_takers;
    int count;
    int position[BERTH_MAX_NUMA_NODES];
    int cpus[BERTH_MAX_NUMA_NODES];
    int most_rounds;
    int rounds;    /* that the table is for */
    int32_t *best; /* [candidate][picks to go][units to go][phase]: the most gain from there on */
};

static int32_t *row_of(const struct selection *selection, int candidate, int picks)
{
    const struct spread *spread = &selection->spread;
    return selection->best +
           (size_t)((candidate * (spread->members + 1) + picks) * (spread->rest + 1) * PHASES);
}

static struct move move_of(const struct selection *selection, int candidate, int units, int phase)
{
    int before = selection->cpus[candidate],
        after = before - selection->spread.share - units * selection->spread.unit;
    return (struct move){units, phase, before * before - after * after};
}

static int list_moves(const struct selection *selection, int candidate, bool picked, int phase,
                      struct move moves[MAX_MOVES])
{
    int count = 0, room = (selection->cpus[candidate] - selection->spread.share) / selection->spread.unit;
    if (!picked && !selection->picks_takers)
        moves[count++] = (struct move){0, phase, 0};
    else if (picked != selection->picks_takers)
        moves[count++] = move_of(selection, candidate, 0, phase);
    if (!picked || !room)
        return count;
    if (room <= selection->rounds) {
        moves[count++] = move_of(selection, candidate, room, phase);
        return count;
    }
    moves[count++] = move_of(selection, candidate, selection->rounds, 1);
    if (phase == 0)
        moves[count++] = move_of(selection, candidate, selection->rounds + 1, 0);
    return count;
}

static void fill_unreachable(int32_t *row, int rest)
{
    for (int i = 0; i < (rest + 1) * PHASES; i++)
        row[i] = UNREACHABLE;
}

/* Rows that no sequence of picks comes to are neither filled nor read. */
static int fewest_picks(const struct selection *selection, int candidate)
{
    return selection->picks_takers ? 0 : MAX(0, selection->spread.members - candidate);
}

static int most_picks(const struct selection *selection, int candidate)
{
    return MIN(selection->spread.members, selection->count - candidate);
}

static void extend_rows(const struct selection *selection, int candidate, bool picked, int phase)
{
    struct move moves[MAX_MOVES];
    int move_count = list_moves(selection, candidate, picked, phase, moves);
    int last = MIN(most_picks(selection, candidate), most_picks(selection, candidate + 1) + picked);
    for (int picks = MAX(fewest_picks(selection, candidate), picked); picks <= last; picks++) {
        int32_t *row = row_of(selection, candidate, picks) + phase;
        const int32_t *next = row_of(selection, candidate + 1, picks - picked);
        int most_units = MIN(selection->spread.rest, picks * (selection->rounds + 1));
        for (const struct move *move = moves; move < moves + move_count; move++)
            for (int units = move->units; units <= most_units; units++)
                row[units * PHASES] =
                    MAX(row[units * PHASES], next[(units - move->units) * PHASES + move->phase] + move->gain);
    }
}

static void fill_table(struct selection *selection, int rounds)
{
    if (selection->rounds == rounds)
        return;
    selection->rounds = rounds;
    int32_t *end = row_of(selection, selection->count, 0);
    fill_unreachable(end, selection->spread.rest);
    end[0] = end[1] = 0;
    for (int candidate = selection->count - 1; candidate >= 0; candidate--) {
        for (int picks = fewest_picks(selection, candidate); picks <= most_picks(selection, candidate);
             picks++)
            fill_unreachable(row_of(selection, candidate, picks), selection->spread.rest);
        for (int phase = 0; phase < PHASES; phase++) {
            extend_rows(selection, candidate, false, phase);
            extend_rows(selection, candidate, true, phase);
        }
    }
}

static int32_t best_gain(const struct selection *selection, int picks)
{
    return row_of(selection, 0, picks)[selection->spread.rest * PHASES];
}

/* The gain of each way to place the remainder on the picks so far, by units left and phase. */
struct progress {
    int32_t gain[BERTH_MAX_NUMA_NODES * PHASES];
};

/* Decides one candidate. False when `enough` is then out of reach. */
static bool advance(const struct selection *selection, int candidate, bool picked, int picks_after,
                    int32_t enough, struct progress *progress)
{
    if (picks_after < 0 || picks_after > most_picks(selection, candidate + 1))
        return false;
    struct progress after;
    fill_unreachable(after.gain, selection->spread.rest);
    const int32_t *next = row_of(selection, candidate + 1, picks_after);
    bool reachable = false;
    for (int phase = 0; phase < PHASES; phase++) {
        struct move moves[MAX_MOVES];
        int move_count = list_moves(selection, candidate, picked, phase, moves);
        for (const struct move *move = moves; move < moves + move_count; move++) {
            for (int units = move->units; units <= selection->spread.rest; units++) {
                int32_t gain = progress->gain[units * PHASES + phase] + move->gain;
                int state = (units - move->units) * PHASES + move->phase;
                after.gain[state] = MAX(after.gain[state], gain);
                reachable |= gain + next[state] >= enough;
            }
        }
    }
    for (int i = 0; reachable && i < (selection->spread.rest + 1) * PHASES; i++)
        progress->gain[i] = after.gain[i];
    return reachable;
}

/* The first combination of `picks` candidates that gains enough with the table's number of rounds. */
static uint64_t first_combination(const struct selection *selection, int picks, int32_t enough)
{
    struct progress progress;
    fill_unreachable(progress.gain, selection->spread.rest);
    progress.gain[selection->spread.rest * PHASES] = 0;
    uint64_t picked = 0;
    for (int candidate = 0; candidate < selection->count && picks; candidate++) {
        if (advance(selection, candidate, true, picks - 1, enough, &progress)) {
            picked |= numa_only(selection->position[candidate]);
            picks--;
        } else {
            advance(selection, candidate, false, picks, enough, &progress);
        }
    }
    return picked;
}

/* The larger combination, then the one that the kubelet comes to first. */
static uint64_t earlier(uint64_t a, uint64_t b)
{
    if (word_count(a) != word_count(b))
        return word_count(a) > word_count(b) ? a : b;
    uint64_t differing = a ^ b;
    return a & differing & -differing ? a : b;
}

static void list_candidates(struct selection *selection, const struct numa_order *order, uint64_t among)
{
    selection->count = 0;
    selection->most_rounds = 0;
    selection->rounds = -1;
    FOR_EACH_NUMA (position, among) {
        int spare = order->cpus[position] - selection->spread.share;
        if (spare < 0)
            continue;
        selection->position[selection->count] = position;
        selection->cpus[selection->count++] = order->cpus[position];
        int rounds = MIN(spare / selection->spread.unit, selection->spread.rest) - 1;
        selection->most_rounds = MAX(selection->most_rounds, rounds);
    }
}

/* Whether the fullest candidates hold the count: far cheaper than a table that finds no choice. */
static bool has_a_choice(const struct selection *selection)
{
    const struct spread *spread = &selection->spread;
    int64_t units[BERTH_MAX_NUMA_NODES];
    for (int i = 0; i < selection->count; i++)
        units[i] = (selection->cpus[i] - spread->share) / spread->unit;
    return selection->count >= spread->members &&
           richest_sum(units, numa_below(selection->count), spread->members) >= spread->rest;
}

static double to_three_decimals(double value)
{
    return floor(value * 1000 + 0.5) / 1000;
}

/* The kubelet rounds the deviation, so a smaller gain can tie with the best. Returns the least that does. */
static int32_t least_tying_gain(const struct numa_order *order, struct spread spread, int32_t gain)
{
    double squares = 0, left = -(spread.members * spread.share + spread.rest * spread.unit),
           count = order->count;
    for (int i = 0; i < order->count; i++) {
        squares += (double)order->cpus[i] * order->cpus[i];
        left += order->cpus[i];
    }
    double mean = to_three_decimals(left / count), constant = squares - 2 * mean * left + count * mean * mean;
    double deviation = to_three_decimals(sqrt(fmax(0, constant - gain) / count));
    while (gain > 1 && to_three_decimals(sqrt(fmax(0, constant - (gain - 1)) / count)) <= deviation)
        gain--;
    return gain;
}

static uint64_t pick_members(struct selection *selection, const struct numa_order *order, int32_t *enough)
{
    int members = selection->spread.members;
    int32_t gains[BERTH_MAX_NUMA_NODES] = {0}, most = 0;
    for (int rounds = selection->most_rounds; rounds >= 0; rounds--) {
        fill_table(selection, rounds);
        gains[rounds] = best_gain(selection, members);
        most = MAX(most, gains[rounds]);
    }
    *enough = least_tying_gain(order, selection->spread, most);
    uint64_t first = 0;
    for (int rounds = 0; rounds <= selection->most_rounds; rounds++) {
        if (gains[rounds] < *enough)
            continue;
        fill_table(selection, rounds);
        first = earlier(first, first_combination(selection, members, *enough));
    }
    return first;
}

static uint64_t pick_takers(struct selection *selection, int32_t enough)
{
    uint64_t first = 0;
    for (int rounds = 0; rounds <= selection->most_rounds; rounds++) {
        fill_table(selection, rounds);
        int takers = selection->count;
        while (takers && best_gain(selection, takers) < enough)
            takers--;
        first = earlier(first, first_combination(selection, takers, enough));
    }
    return first;
}

bool balance_spread(const struct numa_order *order, struct spread spread, struct arena *scratch,
                    struct spread_choice *choice)
{
    *choice = (struct spread_choice){0};
    struct selection selection = {.spread = spread};
    list_candidates(&selection, order, numa_below(order->count));
    if (!has_a_choice(&selection))
        return true;
    size_t states =
        ((size_t)selection.count + 1) * ((size_t)spread.members + 1) * ((size_t)spread.rest + 1) * PHASES;
    selection.best = arena_alloc(scratch, states * sizeof *selection.best);
    if (!selection.best)
        return false;
    int32_t enough;
    choice->members = pick_members(&selection, order, &enough);
    selection.picks_takers = true;
    list_candidates(&selection, order, choice->members);
    choice->takers = spread.rest ? pick_takers(&selection, enough) : 0;
    return true;
}
