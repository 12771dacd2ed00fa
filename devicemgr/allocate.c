#include "devicemgr/allocate.h"

#include <string.h>

/* Groups the spanning devices that are in `a` or `b`, or with neither all of them, by their NUMA nodes. */
static bool list_spans(const struct device_resource *resource, const device_bits *a, const device_bits *b,
                       struct arena *arena, struct demand *demand)
{
    berth_span *spans = NULL;
    size_t count = 0;
    FOR_EACH_BIT (index, resource->spanning, resource->has_spans ? resource->words : 0) {
        if (a && !bits_has(a, index) && !bits_has(b, index))
            continue;
        size_t at = 0;
        while (at < count && spans[at].numa != resource->devices[index].numa)
            at++;
        berth_span *span = at < count ? &spans[at] : ARENA_PUSH(arena, spans, count);
        if (!span)
            return false;
        span->numa = resource->devices[index].numa;
        span->count++;
    }
    demand->spans = spans;
    demand->span_count = count;
    return true;
}

static int min_width(const struct device_resource *resource, int64_t count, struct searcher *searcher,
                     struct arena *arena)
{
    if (!resource->has_spans)
        return width_from_largest(resource->largest, searcher->map->count, count);
    struct demand_row row = {resource->name, count, resource->total, resource->total};
    struct demand on_empty_machine = {.rows = &row, .row_count = 1, .may = searcher->map->all};
    searcher->out_of_memory |= !list_spans(resource, NULL, NULL, arena, &on_empty_machine);
    int width = demand_narrowest_width(searcher, &on_empty_machine);
    return width ? width : searcher->map->count;
}

static bool add_reusable(const struct device_plan *plan, int numa_count, struct arena *arena,
                         struct demand *demand)
{
    const struct device_resource *resource = plan->resource;
    size_t count = bits_count(plan->state.reusable, resource->words);
    int64_t *free = arena_copy(arena, plan->state.free_on, (size_t)numa_count * sizeof *free);
    numa_set *touches = ARENA_NEW(arena, numa_set, count);
    if (!free || !touches)
        return false;
    demand->rows->free = free;
    demand->touches = touches;
    FOR_EACH_BIT (index, plan->state.reusable, resource->words) {
        numa_set set = resource->devices[index].numa;
        FOR_EACH_NUMA (numa, set)
            free[numa]++;
        if (numa_width(set) > 1)
            touches[demand->touch_count++] = set;
        else
            demand->must |= set;
    }
    return true;
}

bool device_demand(const struct device_plan *plan, int64_t count, struct searcher *searcher,
                   struct arena *arena, struct demand *demand)
{
    const struct device_resource *resource = plan->resource;
    *demand = (struct demand){.kind = BERTH_DEMAND_DEVICES,
                              .rows = arena_alloc(arena, sizeof *demand->rows),
                              .row_count = 1,
                              .may = searcher->map->all};
    if (!demand->rows)
        return false;
    *demand->rows = (struct demand_row){resource->name, count, plan->state.free_on, resource->total};
    if (!resource->has_numa)
        return true;
    demand->min_width = min_width(resource, count, searcher, arena);
    if (plan->reuses && !add_reusable(plan, searcher->map->count, arena, demand))
        return false;
    return list_spans(resource, plan->state.free, plan->state.reusable, arena, demand);
}

/* One Allocate under way. */
struct allocation {
    const struct device_plan *plan;
    const struct device_request *request;
    struct searcher *searcher;
    device_bits *candidates;
    device_bits *taken;
    size_t need;
};

/* Makes the candidates those of `from` that have a NUMA node in `set`, or with an empty set, all of them. */
static void gather(const struct allocation *allocation, const device_bits *from, numa_set set)
{
    const struct device_resource *resource = allocation->plan->resource;
    device_bits *candidates = allocation->candidates;
    memset(candidates, set ? 0 : 0xff, resource->words * sizeof *candidates);
    FOR_EACH_NUMA (numa, set)
        bits_add(candidates, resource->on_numa + (size_t)numa * resource->words, resource->words);
    for (size_t word = 0; word < resource->words; word++)
        candidates[word] &= from[word] & ~allocation->taken[word];
}

static void take_device(struct allocation *allocation, size_t index)
{
    if (!allocation->need || !bits_has(allocation->candidates, index))
        return;
    bits_clear(allocation->candidates, index);
    bits_set(allocation->taken, index);
    allocation->need--;
}

static void take_lowest(struct allocation *allocation)
{
    FOR_EACH_BIT (index, allocation->candidates, allocation->need ? allocation->plan->resource->words : 0)
        take_device(allocation, index);
}

static void take_preferred(struct allocation *allocation)
{
    const struct device_resource *resource = allocation->plan->resource;
    const struct device_request *request = allocation->request;
    size_t candidate_count = bits_count(allocation->candidates, resource->words);
    size_t taken_count = (size_t)request->count - allocation->need;
    if (candidate_count <= allocation->need)
        return;
    const char **available =
        search_scratch(allocation->searcher, candidate_count + 2 * taken_count, sizeof *available);
    if (!available)
        return;
    const char **must_include = available + candidate_count + taken_count;
    struct preference_question question = {
        request->container, resource->name, available, 0, must_include, 0, (size_t)request->count};
    for (size_t index = 0; index < resource->count; index++) {
        if (bits_has(allocation->taken, index))
            must_include[question.must_include_count++] = resource->devices[index].id;
        if (bits_has(allocation->taken, index) || bits_has(allocation->candidates, index))
            available[question.available_count++] = resource->devices[index].id;
    }
    const char *const *ids = NULL;
    size_t id_count =
        request->preference_source->prefer(request->preference_source->context, &question, &ids);
    for (size_t i = 0; i < id_count; i++) {
        size_t index = device_find(resource, ids[i]);
        if (index != NO_BIT)
            take_device(allocation, index);
    }
}

static void take_free(struct allocation *allocation, numa_set set)
{
    if (!allocation->need)
        return;
    gather(allocation, allocation->plan->state.free, set);
    if (allocation->request->preference_source && allocation->plan->resource->offers_preference)
        take_preferred(allocation);
    take_lowest(allocation);
}

static void take_nearest(struct allocation *allocation, numa_set hint)
{
    const struct numa_map *map = allocation->searcher->map;
    for (numa_set left = map->all & ~hint; left && allocation->need;) {
        numa_set ring = numa_map_nearest(map, hint, left);
        take_free(allocation, ring);
        left &= ~ring;
    }
}

static enum device_outcome take_named(struct allocation *allocation, numa_set fence)
{
    const berth_device_choice *choice = allocation->request->choice;
    const device_bits *sources[] = {allocation->plan->state.reusable, allocation->plan->state.free};
    for (size_t source = 0; source < COUNT_OF(sources); source++) {
        gather(allocation, sources[source], fence);
        for (size_t i = 0; i < choice->index_count; i++)
            if (choice->indexes[i] < allocation->plan->resource->count)
                take_device(allocation, choice->indexes[i]);
    }
    bool exact = !allocation->need && choice->index_count == (size_t)allocation->request->count;
    return exact ? DEVICES_TAKEN : DEVICES_BAD_CHOICE;
}

static enum device_outcome choose_devices(struct allocation *allocation)
{
    const struct device_request *request = allocation->request;
    numa_set hint = allocation->plan->resource->has_numa ? request->hint : 0;
    bool anywhere = request->choice && request->choice->anywhere;
    numa_set fence = request->confined && !anywhere ? hint : 0;
    if (request->choice && request->choice->indexes)
        return take_named(allocation, fence);
    if (allocation->plan->reuses) {
        gather(allocation, allocation->plan->state.reusable, fence);
        take_lowest(allocation);
    }
    if (hint)
        take_free(allocation, hint);
    if (hint && anywhere)
        take_nearest(allocation, hint);
    if (!fence)
        take_free(allocation, 0);
    return allocation->need ? DEVICES_TOO_FEW : DEVICES_TAKEN;
}

/* A pod's reusable devices, the kubelet's devicesToReuse: those of a plain init container, until an app
 * container or a sidecar takes them. choose_devices takes them first. */
static void update_reusable_devices(struct device_plan *plan, const device_bits *taken, bool is_plain_init)
{
    FOR_EACH_BIT (index, taken, plan->resource->words)
        (is_plain_init ? bits_set : bits_clear)(plan->state.reusable, index);
    plan->reuses |= is_plain_init;
}

enum device_outcome device_allocate(struct device_plan *plan, const struct device_request *request,
                                    struct searcher *searcher, device_bits *taken)
{
    const struct device_resource *resource = plan->resource;
    /* As in the kubelet, even a limit of 0 fails without a healthy device. */
    if (!resource->healthy_count && (request->count || !request->confined))
        return DEVICES_TOO_FEW;
    struct arena mark = *searcher->scratch;
    struct allocation allocation = {plan,     request,
                                    searcher, search_scratch(searcher, resource->words, sizeof *taken),
                                    taken,    (size_t)request->count};
    enum device_outcome outcome = allocation.candidates ? choose_devices(&allocation) : DEVICES_NO_MEMORY;
    arena_rewind(searcher->scratch, &mark);
    if (outcome != DEVICES_TAKEN)
        return outcome;
    FOR_EACH_BIT (index, taken, resource->words)
        device_set_free(resource, &plan->state, index, false);
    update_reusable_devices(plan, taken, request->is_plain_init);
    return DEVICES_TAKEN;
}
