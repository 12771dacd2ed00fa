#include "tools/berth/compare/schedule.h"

static struct history *find_history(struct pod_list *pod_list, const char *namespace_name, const char *name)
{
    struct arena *arena = &pod_list->arena;
    char *key = arena_printf(arena, "%s/%s", namespace_name, name);
    struct history *history = key ? table_get(&pod_list->by_name, key) : NULL;
    if (history || !key)
        return history;
    history = ARENA_NEW(arena, struct history, 1);
    struct history **slot = history ? ARENA_PUSH(arena, pod_list->histories, pod_list->history_count) : NULL;
    if (!slot)
        return NULL;
    *slot = history;
    *history = (struct history){arena_strdup(arena, namespace_name), arena_strdup(arena, name)};
    return history->namespace_name && history->name && table_put(&pod_list->by_name, key, history) ? history
                                                                                                   : NULL;
}

static berth_status add_event(struct pod_list *pod_list, const char *namespace_name, const char *name,
                              size_t pod_index, berth_error *error)
{
    struct history *history = find_history(pod_list, namespace_name, name);
    size_t *slot = history ? ARENA_PUSH(&pod_list->arena, history->pods, history->count) : NULL;
    if (!slot)
        return FAIL_MEMORY(error);
    *slot = pod_index;
    return BERTH_OK;
}

berth_status pod_list_read(struct pod_list *pod_list, struct step_source *workload, berth_error *error)
{
    steps_rewind(workload);
    for (const berth_step *step;;) {
        TRY(steps_next(workload, &step, error));
        if (!step)
            return BERTH_OK;
        if (step->kind == BERTH_STEP_REMOVE)
            TRY(add_event(pod_list, step->namespace_name, step->name, DEPARTURE, error));
        if (step->kind != BERTH_STEP_ADMIT)
            continue;
        const berth_pod_info *info = berth_pod_describe(step->pod);
        TRY(add_event(pod_list, info->namespace_name, info->name, pod_list->pod_count, error));
        struct listed_pod *listed = ARENA_PUSH(&pod_list->arena, pod_list->pods, pod_list->pod_count);
        TRY(listed ? berth_pod_copy(step->pod, NULL, &listed->pod, error) : FAIL_MEMORY(error));
    }
}

void pod_list_free(struct pod_list *pod_list)
{
    for (size_t i = 0; i < pod_list->pod_count; i++)
        berth_pod_free(pod_list->pods[i].pod);
    table_free(&pod_list->by_name);
    arena_free(&pod_list->arena);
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
        return (struct event){history, position == CHURN_ARRIVAL ? history->pods[0] : DEPARTURE, false};
    return (struct event){history, history->pods[position], true};
}

berth_status schedule_shuffle(struct schedule *schedule, const struct pod_list *pod_list, uint64_t seed,
                              unsigned churn, struct arena *arena, berth_error *error)
{
    size_t most = 0;
    for (size_t i = 0; i < pod_list->history_count; i++)
        most += pod_list->histories[i]->count - CHURN_ARRIVAL;
    size_t *turns = ARENA_NEW(arena, size_t, most);
    ptrdiff_t *positions = ARENA_NEW(arena, ptrdiff_t, pod_list->history_count);
    schedule->events = ARENA_NEW(arena, struct event, most);
    if (!turns || !positions || !schedule->events)
        return FAIL_MEMORY(error);

    /* Shuffles one slot per event. A name's events later fill its slots in their own order. */
    for (size_t i = 0; i < pod_list->history_count; i++) {
        const struct history *history = pod_list->histories[i];
        bool churns = history->pods[0] != DEPARTURE && random_below(&seed, 100) < churn;
        positions[i] = churns ? CHURN_ARRIVAL : 0;
        for (size_t left = history->count - positions[i]; left; left--) {
            size_t place = random_below(&seed, schedule->count + 1);
            turns[schedule->count++] = turns[place];
            turns[place] = i;
        }
    }
    for (size_t i = 0; i < schedule->count; i++)
        schedule->events[i] = event_at(pod_list->histories[turns[i]], positions[turns[i]]++);
    return BERTH_OK;
}
