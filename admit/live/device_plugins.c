/* A container's calls to device plugins: Allocate and PreStartContainer. */
#include <string.h>

#include "admit/live/live.h"
#include "base/proto.h"

static struct plugin_strings ids_of(const berth_device_grant *grant)
{
    return (struct plugin_strings){grant->ids, grant->id_count};
}

DROPS_LOCK static berth_status allocate_unlocked(berth_node *node, const berth_device_grant *grant,
                                                 struct arena *arena, Saved__Answer *answer,
                                                 berth_error *error)
{
    struct plugin_manager *manager = node->live->manager;
    struct plugin_options options;
    struct plugin_allocation allocation;
    if (!manager || !device_plugin_options(manager, grant->resource, &options))
        return FAIL(error, BERTH_NOT_FOUND, "%s is not registered", grant->resource);
    UNLOCK_NODE(node);
    TRY(device_plugin_allocate(manager, grant->resource, ids_of(grant), arena, &allocation, error));
    answer->resource = (char *)grant->resource;
    answer->allocation = (ProtobufCBinaryData){allocation.packed_size, (uint8_t *)allocation.packed};
    answer->pre_start_required = options.pre_start_required;
    return BERTH_OK;
}

berth_status call_allocate(berth_node *node, const berth_decision *pod, struct arena *arena,
                           struct answers *answers, struct blame *blame)
{
    size_t most = 0;
    for (size_t container = 0; container < pod->container_count; container++)
        most += pod->containers[container]->device_count;
    *answers = (struct answers){proto_new_repeated(arena, &saved__answer__descriptor, most), 0};
    if (!answers->items)
        return FAIL_MEMORY(&blame->error);
    for (size_t container = 0; container < pod->container_count; container++) {
        const berth_placement *placement = pod->containers[container];
        for (size_t i = 0; i < placement->device_count; i++) {
            const berth_device_grant *grant = placement->devices[i];
            if (!table_get(&node->live->plugin_resources, grant->resource))
                continue;
            Saved__Answer *answer = answers->items[answers->count++];
            answer->container = (uint32_t)container;
            TRY(blame_plugin(blame, allocate_unlocked(node, grant, arena, answer, &blame->error),
                             grant->resource, placement->name));
        }
    }
    return BERTH_OK;
}

const Saved__Answer *find_answer(struct answers answers, size_t container, const char *resource)
{
    for (size_t i = 0; i < answers.count; i++)
        if (answers.items[i]->container == container && strcmp(answers.items[i]->resource, resource) == 0)
            return answers.items[i];
    return NULL;
}

/* A plugin that is away is an error only if it asked for the call when it allocated. */
DROPS_LOCK static berth_status pre_start_unlocked(berth_node *node, const berth_device_grant *grant,
                                                  const Saved__Answer *answer, berth_error *error)
{
    struct plugin_manager *manager = node->live->manager;
    struct plugin_options options;
    if (!manager || !device_plugin_options(manager, grant->resource, &options))
        return answer && answer->pre_start_required
                   ? FAIL(error, BERTH_NOT_FOUND, "%s is not back yet, and must be called before a start",
                          grant->resource)
                   : BERTH_OK;
    if (!options.pre_start_required)
        return BERTH_OK;
    UNLOCK_NODE(node);
    return device_plugin_pre_start_container(manager, grant->resource, ids_of(grant), error);
}

berth_status call_pre_start_container(berth_node *node, const berth_decision *pod, size_t container,
                                      struct answers answers, struct blame *blame)
{
    const berth_placement *placement = pod->containers[container];
    for (size_t i = 0; i < placement->device_count; i++) {
        const berth_device_grant *grant = placement->devices[i];
        const Saved__Answer *answer = find_answer(answers, container, grant->resource);
        TRY(blame_plugin(blame, pre_start_unlocked(node, grant, answer, &blame->error), grant->resource,
                         placement->name));
    }
    return BERTH_OK;
}
