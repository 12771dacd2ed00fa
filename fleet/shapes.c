/* Splits a node into its shape, which like nodes share, and the state of its managers. */
#include <inttypes.h>

#include "fleet/fleet.h"

static void put_unknowns_key(struct text *key, berth_unknowns unknowns)
{
    for (size_t i = 0; i < unknowns.count; i++) {
        const berth_unknown *unknown = unknowns.items[i];
        text_printf(key, "?%d %" PRId64, (int)unknown->kind, unknown->margin);
        text_put_json_string(key, unknown->resources ? unknown->resources : "*");
    }
}

/* All that a plan reads and the state does not have. Devices' ids are left out: a verdict names none. */
static void put_shape_key(struct text *key, const berth_node *node)
{
    report_put_machine(key, node, false);
    report_put_policy(key, node);
    for (EACH_OF(entry, node->fit.entries, node->fit.count))
        text_put_json_string(key, entry->name);
    for (size_t i = 0; i < node->devices.count; i++) {
        const struct device_resource *resource = node->devices.resources[i];
        text_put_json_string(key, resource->name);
        for (size_t index = 0; index < resource->count; index++) {
            const struct device *device = &resource->devices[index];
            text_printf(key, "%" PRIx64 "%c", device->numa,
                        bits_has(resource->withdrawn, index) ? 'w'
                        : device->healthy                    ? '+'
                                                             : '-');
        }
    }
    berth_unknowns lists[NODE_UNKNOWN_LISTS];
    node_unknown_lists(node, lists);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        put_unknowns_key(key, lists[i]);
    put_unknowns_key(key, node->guesses);
}

enum direction {
    MEASURE,
    SAVE,
    LOAD,
};

static inline size_t move_part(void *part, size_t size, char *state, size_t at, enum direction direction)
{
    if (direction == SAVE)
        memcpy(state + at, part, size);
    else if (direction == LOAD)
        memcpy(part, state + at, size);
    return at + size;
}

/* Returns the state's size. */
static inline size_t move_state(berth_node *node, char *state, enum direction direction)
{
    size_t at = move_part(node->cpus.state.free_on, node->cpus.state.size, state, 0, direction);
    at = move_part(node->memory.state.free, node->memory.state.size, state, at, direction);
    /* Machines of one model differ by a few pages of memory, so its sizes are no part of the shape. */
    size_t per_numa = (size_t)node->map.count * sizeof(int64_t);
    at = move_part(node->allocatable.memory[0].per_numa, per_numa, state, at, direction);
    at = move_part(node->memory.largest[0] + 1, per_numa, state, at, direction);
    for (size_t i = 0; i < node->devices.count; i++) {
        struct device_resource *resource = node->devices.resources[i];
        at = move_part(resource->state.free_on, resource->state.size, state, at, direction);
        at = move_part(resource->held, resource->words * sizeof *resource->held, state, at, direction);
    }
    for (EACH_OF(entry, node->fit.entries, node->fit.count)) {
        at = move_part(&entry->allocatable, sizeof entry->allocatable, state, at, direction);
        at = move_part(&entry->requested, sizeof entry->requested, state, at, direction);
    }
    return at;
}

berth_node *shape_load(const struct fleet_node *node)
{
    move_state(node->shape->node, node->state, LOAD);
    return node->shape->node;
}

void shape_release(berth_fleet *fleet, struct shape *shape)
{
    if (!shape || --shape->users)
        return;
    table_remove(&fleet->shapes, shape->key);
    node_close(shape->node);
    free(shape);
}

/* The first node of a shape is emptied, and taken to stand for it. NULL when out of memory. */
static struct shape *share_shape(berth_fleet *fleet, berth_node **node)
{
    CLEANUP(text_free) struct text key = {0};
    put_shape_key(&key, *node);
    struct shape *shape = table_get(&fleet->shapes, text_string(&key));
    if (key.failed)
        return NULL;
    if (!shape) {
        if (!table_reserve(&fleet->shapes, 1) || !(shape = calloc(1, sizeof *shape + key.length + 1)))
            return NULL;
        memcpy(shape->key, key.data, key.length + 1);
        table_put(&fleet->shapes, shape->key, shape);
        shape->node = STEAL(*node);
        while (shape->node->first)
            node_release(shape->node, shape->node->first, false);
        table_free(&shape->node->by_uid);
        table_free(&shape->node->by_name);
        arena_free(&shape->node->plan_arena);
        arena_free(&shape->node->search_arena);
        arena_free(&shape->node->policy.scratch);
    }
    shape->users++;
    return shape;
}

static bool list_stranded(const berth_node *opened, struct fleet_node *node)
{
    const berth_amount **list = NULL;
    for (size_t i = 0; i < opened->devices.count; i++) {
        const struct device_resource *resource = opened->devices.resources[i];
        berth_amount amount = {sizeof amount, resource->name, count_stranded(opened, resource)};
        if (!amount.amount)
            continue;
        const berth_amount **slot = ARENA_PUSH(&node->arena, list, node->info.stranded_count);
        if (!slot || !arena_keep_string(&node->arena, &amount.resource) ||
            !(*slot = arena_copy(&node->arena, &amount, sizeof amount)))
            return false;
    }
    node->info.stranded = list;
    return true;
}

static bool describe(const struct opening *opening, struct fleet_node *node)
{
    berth_fleet_node *info = &node->info;
    if (*opening->problem && (!info->problem || strcmp(info->problem, opening->problem) != 0))
        log_printf(&opening->fleet->log, BERTH_LOG_WARNING, "node %s: %s", node->name, opening->problem);
    arena_reset(&node->arena);
    info->source = opening->source;
    info->mode = opening->nri ? "nri" : "kubelet";
    info->problem = *opening->problem ? opening->problem : NULL;
    info->stranded_count = 0;
    return arena_keep_string(&node->arena, &info->problem) &&
           (!opening->node || list_stranded(opening->node, node));
}

berth_status fleet_refresh(berth_fleet *fleet, struct fleet_node *node, berth_error *error)
{
    if (!node->stale)
        return BERTH_OK;
    CLEANUP(opening_free) struct opening opening = {fleet, node, &(berth_what_if){0}};
    CLEANUP(freep) void *state = NULL;
    struct shape *shape = NULL;
    TRY(fleet_open(&opening, error));
    if (!describe(&opening, node))
        return FAIL_MEMORY(error);
    if (opening.node) {
        if (!(state = malloc(move_state(opening.node, NULL, MEASURE))))
            return FAIL_MEMORY(error);
        move_state(opening.node, state, SAVE);
        if (!(shape = share_shape(fleet, &opening.node)))
            return FAIL_MEMORY(error);
    }
    shape_release(fleet, node->shape);
    free(node->state);
    node->shape = shape;
    node->state = STEAL(state);
    node->refreshed_at = ++fleet->clock;
    node->stale = false;
    return BERTH_OK;
}
