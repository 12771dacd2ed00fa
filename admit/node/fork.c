/* A copy of a node, for what-ifs. */
#include <string.h>

#include "admit/node/node.h"
#include "admit/node/storage.h"

static berth_status open_like(const berth_node *node, const berth_config *config, berth_node **fork,
                              berth_error *error)
{
    CLEANUP(freep)
    const berth_hint_provider **providers = calloc(node->provider_count + 1, sizeof *providers);
    if (!providers)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < node->provider_count; i++)
        providers[i] = &node->providers[i];
    berth_node_options options = {.size = sizeof options,
                                  .machine = node->machine,
                                  .config = config,
                                  .node_name = node->node_name,
                                  .reject_unknown_resources = node->reject_unknown_resources,
                                  .hint_providers = providers,
                                  .hint_provider_count = node->provider_count};
    return node_open(&options, fork, error);
}

/* Withdrawn devices are listed at first, so that their holders can be restored, and then withdrawn again. */
static berth_status copy_devices(berth_node *fork, const struct device_resource *resource,
                                 bool with_withdrawn, berth_error *error)
{
    CLEANUP(freep) struct device *devices = calloc(resource->count + 1, sizeof *devices);
    if (!devices)
        return FAIL_MEMORY(error);
    size_t count = 0;
    for (size_t index = 0; index < resource->count; index++)
        if (with_withdrawn || !bits_has(resource->withdrawn, index))
            devices[count++] = resource->devices[index];
    TRY(node_update_devices(fork, resource->name, devices, count, error));
    device_manager_find(&fork->devices, resource->name)->plugin_away = resource->plugin_away;
    return BERTH_OK;
}

static bool has_same_memory(const berth_node *a, const berth_node *b)
{
    if (a->memory.type_count != b->memory.type_count)
        return false;
    for (int type = 0; type < a->memory.type_count; type++)
        if (memcmp(a->memory.types[type].per_numa, b->memory.types[type].per_numa,
                   (size_t)a->map.count * sizeof(int64_t)) != 0)
            return false;
    return true;
}

static bool copy_unknowns(berth_node *fork, const berth_node *node, bool with_pods)
{
    fork->forked_from_live = node_enforces(node);
    fork->is_from_snapshot = node->is_from_snapshot;
    for (EACH_OF(item, node->unknowns.items, node->unknowns.count)) {
        bool of_pods = (*item)->kind == BERTH_UNKNOWN_HELD || (*item)->kind == BERTH_UNKNOWN_REQUESTED;
        if ((with_pods || !of_pods) && !unknowns_add(&fork->unknowns, &fork->arena, *item))
            return false;
    }
    return !with_pods || unknowns_add_all(&fork->guesses, &fork->arena, node->guesses);
}

/* A node of a cluster has its allocatable from its Node or its report. That stays, except where the fork's
 * policy reserves otherwise. */
static bool copy_allocatable(berth_node *fork, const berth_node *node)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct fit by_policy;
    if (!fit_init(&by_policy, &node->allocatable, &arena))
        return false;
    for (EACH_OF(entry, node->fit.entries, node->fit.count)) {
        const struct fit_entry *old = fit_find(&by_policy, entry->name);
        struct fit_entry *new = fit_find(&fork->fit, entry->name);
        if (!old && !new && !fit_add(&fork->fit, entry->name, entry->allocatable, &fork->arena))
            return false;
        if (old && new && old->allocatable == new->allocatable)
            new->allocatable = entry->allocatable;
    }
    return true;
}

/* Without the pods, what remains is all that an empty node needs to judge a pod's volumes. */
static bool copy_drivers(berth_node *fork, const berth_node *node, bool with_pods)
{
    struct drivers *drivers = &fork->drivers;
    if (!node_drivers(node, &fork->arena, drivers))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < drivers->count; i++)
        if (with_pods || drivers->facts[i].kind == CSI_DRIVER_REGISTERED)
            drivers->facts[kept++] = drivers->facts[i];
    drivers->count = kept;
    drivers->known &= with_pods;
    return true;
}

berth_status node_fork(const berth_node *node, const berth_config *config, bool with_pods,
                       berth_node **forked, berth_error *error)
{
    CLEANUP(node_closep) berth_node *fork = NULL;
    TRY(open_like(node, config ? config : node->config, &fork, error));
    fork->inventory = inventory_retain(node->inventory);
    if (!copy_unknowns(fork, node, with_pods) || !storage_copy(&node->storage, &fork->storage))
        return FAIL_MEMORY(error);
    if (node->partitioned)
        TRY(node_partition_workloads(fork, error));
    claim_store_free(STEAL(fork->claims));
    TRY(claim_store_fork(node->claims, fork->config, &fork->claims, error));
    for (size_t i = 0; i < node->devices.count; i++)
        TRY(copy_devices(fork, node->devices.resources[i], true, error));
    if (!copy_allocatable(fork, node))
        return FAIL_MEMORY(error);
    for (const struct admitted_pod *held = with_pods ? node->first : NULL; held; held = held->next) {
        TRY(node_restore(fork, &held->decision, held->progress, held->spec_digest, error));
        fork->last->reserved = held->reserved;
        fork->last->volumes_digest = held->volumes_digest;
    }
    for (size_t i = 0; i < node->devices.count; i++) {
        const struct device_resource *resource = node->devices.resources[i];
        if (bits_count(resource->withdrawn, resource->words))
            TRY(copy_devices(fork, resource, false, error));
    }
    /* Claims that await their unprepare are held by no pod of the node. */
    if (with_pods)
        TRY(claim_store_copy_holds(node->claims, fork->claims, error));
    if (!copy_drivers(fork, node, with_pods))
        return FAIL_MEMORY(error);
    /* What each NUMA node of a group has free depends on pods that are gone. */
    if (with_pods && has_same_memory(node, fork))
        memory_state_commit(&fork->memory, &node->memory.state);
    *forked = STEAL(fork);
    return BERTH_OK;
}
