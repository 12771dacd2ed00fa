#include "admit/live/preference.h"

#include <string.h>

enum {
    /* After so many, what is still free of the last answer is used. */
    MOST_QUESTIONS = 3
};

struct question {
    struct arena arena;
    struct plugin_choice choice; /* both lists are in byte order */
};

struct preference {
    size_t container;
    const char *resource;
    struct question open; /* the last that the current plan had no answer to */
    bool is_open;
    struct question asked;
    struct plugin_strings answer; /* in the arena of `asked` */
    unsigned times_asked;
};

static int compare_id(const void *id, const void *item)
{
    return strcmp(id, *(const char *const *)item);
}

static bool has_id(struct plugin_strings sorted, const char *id)
{
    return sorted.count && bsearch(id, sorted.items, sorted.count, sizeof *sorted.items, compare_id);
}

/* Whether the same is asked, and all that the plugin chose is still on offer. */
static bool answer_still_applies(const struct preference *preference, const struct plugin_choice *now)
{
    const struct plugin_choice *then = &preference->asked.choice;
    bool serves = preference->times_asked && then->must_include.count == now->must_include.count;
    for (size_t i = 0; serves && i < now->must_include.count; i++)
        serves = strcmp(then->must_include.items[i], now->must_include.items[i]) == 0;
    for (size_t i = 0; serves && i < preference->answer.count; i++)
        serves = has_id(now->available, preference->answer.items[i]) ||
                 !has_id(then->available, preference->answer.items[i]);
    return serves;
}

static bool copy_ids(struct plugin_strings ids, struct arena *arena, struct plugin_strings *copy)
{
    const char **items = ARENA_NEW(arena, const char *, ids.count);
    for (size_t i = 0; items && i < ids.count; i++)
        if (!(items[i] = arena_strdup(arena, ids.items[i])))
            return false;
    *copy = (struct plugin_strings){items, ids.count};
    return items;
}

static bool note_question(struct question *question, const struct plugin_choice *choice)
{
    arena_reset(&question->arena);
    question->choice.size = choice->size;
    return copy_ids(choice->available, &question->arena, &question->choice.available) &&
           copy_ids(choice->must_include, &question->arena, &question->choice.must_include);
}

/* NULL when out of memory. */
static struct preference *preference_for(struct preferred_allocations *preferences,
                                         const struct preference_question *question)
{
    for (size_t i = preferences->preference_count; i-- > 0;)
        if (preferences->items[i]->container == question->container &&
            strcmp(preferences->items[i]->resource, question->resource) == 0)
            return preferences->items[i];
    struct preference *preference = ARENA_NEW(&preferences->arena, struct preference, 1);
    const char *resource = arena_strdup(&preferences->arena, question->resource);
    struct preference **place = preference && resource ? ARENA_PUSH(&preferences->arena, preferences->items,
                                                                    preferences->preference_count)
                                                       : NULL;
    if (!place)
        return NULL;
    *preference = (struct preference){question->container, resource};
    return *place = preference;
}

static size_t prefer(void *context, const struct preference_question *question, const char *const **ids)
{
    struct preferred_allocations *preferences = context;
    const struct plugin_choice choice = {{question->available, question->available_count},
                                         {question->must_include, question->must_include_count},
                                         question->size};
    struct preference *preference = preference_for(preferences, question);
    if (preference)
        preference->is_open =
            preference->times_asked < MOST_QUESTIONS && !answer_still_applies(preference, &choice);
    preferences->out_of_memory |=
        !preference || (preference->is_open && !note_question(&preference->open, &choice));
    if (!preference || preference->is_open)
        return 0;
    *ids = preference->answer.items;
    return preference->answer.count;
}

const struct preference_source *preferred_allocations_rewind(struct preferred_allocations *preferences)
{
    for (size_t i = 0; i < preferences->preference_count; i++)
        preferences->items[i]->is_open = false;
    preferences->preference_source = (struct preference_source){prefer, preferences};
    return &preferences->preference_source;
}

/* A policy that backtracks leaves questions about choices that it gave up. */
static bool bears_on_plan(const struct preference *preference, const berth_plan *plan)
{
    if (plan->refusal.stage != NOT_REFUSED)
        return !preference->times_asked;
    const struct wants *wants = &plan->wants[preference->container];
    for (const struct device_want *want = wants->devices; want < wants->devices + wants->device_count;
         want++) {
        const struct device_resource *resource = want->plan->resource;
        FOR_EACH_BIT (index, want->taken,
                      strcmp(resource->name, preference->resource) == 0 ? resource->words : 0)
            if (!has_id(preference->open.choice.available, resource->devices[index].id))
                return false;
    }
    return true;
}

DROPS_LOCK static berth_status ask_unlocked(berth_node *node, struct preference *preference,
                                            berth_error *error)
{
    struct question earlier = preference->asked;
    preference->asked = preference->open;
    preference->open = earlier;
    preference->times_asked++;
    UNLOCK_NODE(node);
    return device_plugin_get_preferred_allocation(node->live->manager, preference->resource,
                                                  &preference->asked.choice, &preference->asked.arena,
                                                  &preference->answer, error);
}

berth_status call_get_preferred_allocation(struct preferred_allocations *preferences, const berth_plan *plan,
                                           bool *asked, struct blame *blame)
{
    if (preferences->out_of_memory)
        return FAIL_MEMORY(&blame->error);
    /* The earliest container's alone: what later ones are offered depends on the answer. */
    struct preference *first = NULL;
    for (size_t i = 0; i < preferences->preference_count; i++) {
        struct preference *preference = preferences->items[i];
        if (preference->is_open && (!first || preference->container < first->container) &&
            bears_on_plan(preference, plan))
            first = preference;
    }
    *asked = first != NULL;
    if (!first)
        return BERTH_OK;
    const char *container = plan->pod->containers[first->container].name;
    return blame_plugin(blame, ask_unlocked(plan->node, first, &blame->error), first->resource, container);
}

void preferred_allocations_free(struct preferred_allocations *preferences)
{
    for (size_t i = 0; i < preferences->preference_count; i++) {
        arena_free(&preferences->items[i]->open.arena);
        arena_free(&preferences->items[i]->asked.arena);
    }
    arena_free(&preferences->arena);
}
