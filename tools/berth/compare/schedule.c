#include "tools/berth/compare/schedule.h"

static struct history *find_history(struct roster *roster, const char *namespace_name, const char *name)
{
    struct arena *arena = &roster->arena;
    char *key = arena_printf(arena, "%s/%s", namespace_name, name);
    struct history *history = key ? table_get(&roster->by_name, key) : NULL;
    if (history || !key)
        return history;
    history = ARENA_NEW(arena, struct history, 1);
    struct history **slot = history ? ARENA_PUSH(arena, roster->histories, roster->history_count) : NULL;
    if (!slot)
        return NULL;
    *slot = history;
    *history = (struct history){arena_strdup(arena, namespace_name), arena_strdup(arena, name)};
    return history->namespace_name && history->name && table_put(&roster->by_name, key, history) ? history
                                                                                                 : NULL;
}

static berth_status add_event(struct roster *roster, const char *namespace_name, const char *name,
                              size_t entrant, berth_error *error)
{
    struct history *history = find_history(roster, namespace_name, name);
    size_t *slot = history ? ARENA_PUSH(&roster->arena, history->entrants, history->count) : NULL;
    if (!slot)
        return FAIL_MEMORY(error);
    *slot = entrant;
    return BERTH_OK;
}

static berth_status add_pod(struct roster *roster, const berth_pod *pod, berth_error *error)
{
    const berth_pod_info *info = berth_pod_describe(pod);
    TRY(add_event(roster, info->namespace_name, info->name, roster->entrant_count, error));
    struct entrant *entrant = ARENA_PUSH(&roster->arena, roster->entrants, roster->entrant_count);
    return entrant ? berth_pod_copy(pod, NULL, &entrant->pod, error) : FAIL_MEMORY(error);
}

berth_status roster_read(struct roster *roster, struct step_source *workload, berth_error *error)
{
    steps_rewind(workload);
    for (const berth_step *step;;) {
        TRY(steps_next(workload, &step, error));
        if (!step)
            return BERTH_OK;
        if (step->kind == BERTH_STEP_ADMIT)
            TRY(add_pod(roster, step->pod, error));
        else if (step->kind == BERTH_STEP_REMOVE)
            TRY(add_event(roster, step->namespace_name, step->name, DEPARTURE, error));
    }
}

void roster_free(struct roster *roster)
{
    for (size_t i = 0; i < roster->entrant_count; i++)
        berth_pod_free(roster->entrants[i].pod);
    table_free(&roster->by_name);
    arena_free(&roster->arena);
}

/* SplitMix64: unlike the C library's generators, it gives the same numbers everywhere. */
static size_t random_below(uint64_t *state, size_t bound)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
    return (size_t)((mixed ^ mixed >> 31) % bound);
}

enum {
    CHURN_ARRIVAL = -2,
    CHURN_DEPARTURE = -1,
};

static struct event event_at(const struct history *history, ptrdiff_t position)
{
    if (position < 0)
        return (struct event){history, position == CHURN_ARRIVAL ? history->entrants[0] : DEPARTURE, false};
    return (struct event){history, history->entrants[position], true};
}

berth_status schedule_shuffle(struct schedule *schedule, const struct roster *roster, uint64_t seed,
                              unsigned churn, berth_error *error)
{
    size_t most = 0;
    for (size_t i = 0; i < roster->history_count; i++)
        most += roster->histories[i]->count - CHURN_ARRIVAL;
    size_t *turns = ARENA_NEW(&schedule->arena, size_t, most);
    ptrdiff_t *positions = ARENA_NEW(&schedule->arena, ptrdiff_t, roster->history_count);
    schedule->events = ARENA_NEW(&schedule->arena, struct event, most);
    if (!turns || !positions || !schedule->events)
        return FAIL_MEMORY(error);

    /* Each name gets a turn for each of its events, dealt into a random place. */
    for (size_t i = 0; i < roster->history_count; i++) {
        const struct history *history = roster->histories[i];
        bool churns = history->entrants[0] != DEPARTURE && random_below(&seed, 100) < churn;
        positions[i] = churns ? CHURN_ARRIVAL : 0;
        for (size_t left = history->count - positions[i]; left; left--) {
            size_t place = random_below(&seed, schedule->count + 1);
            turns[schedule->count++] = turns[place];
            turns[place] = i;
        }
    }
    for (size_t i = 0; i < schedule->count; i++)
        schedule->events[i] = event_at(roster->histories[turns[i]], positions[turns[i]]++);
    return BERTH_OK;
}

void schedule_free(struct schedule *schedule)
{
    arena_free(&schedule->arena);
}
