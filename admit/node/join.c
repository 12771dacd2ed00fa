/* One node from two: a kubelet's, which has the devices, and an NRI plugin's, which has the CPUs and memory.
 */
#include <string.h>

#include "admit/node/node.h"
#include "base/json_writer.h"

static berth_status amend(const berth_config *pinning, const berth_config *kubelet, const char *version,
                          berth_config **config, berth_error *error)
{
    CLEANUP(text_free) struct text keys = {0};
    json_open(&keys, NULL, '{');
    if (version)
        json_put_string(&keys, "kubeletVersion", version);
    json_open(&keys, "kubeletTopologyManager", '{');
    json_put_string(&keys, "policy", kubelet->topology_policy);
    json_put_string(&keys, "scope", kubelet->pod_scope ? "pod" : "container");
    json_put_bool(&keys, "preferClosestNumaNodes", kubelet->prefer_closest);
    json_close(&keys, '}');
    json_close(&keys, '}');
    return keys.failed ? FAIL_MEMORY(error) : berth_config_amend(pinning, keys.data, config, error);
}

/* The kubelet's version bears on its choice of devices. But the plugin may use options which that lacks. */
static berth_status join_configs(const berth_config *pinning, const berth_config *kubelet,
                                 berth_config **config, berth_error *error)
{
    berth_status status = amend(pinning, kubelet, kubelet->kubelet_version, config, error);
    return status == BERTH_BAD_INPUT ? amend(pinning, kubelet, NULL, config, error) : status;
}

/* By name too, since the API server knows a static pod by the UID of its mirror. */
static const struct admitted_pod *find_pinned(const berth_node *pinning, const berth_decision *pod)
{
    const struct admitted_pod *pinned = table_get(&pinning->by_uid, pod->uid);
    const struct pod_selector named = {.namespace_name = pod->namespace_name, .name = pod->name};
    return pinned ? pinned : node_next_selected(pinning, &named, NULL);
}

static const berth_placement *join_placements(const berth_placement *kubelets, const berth_decision *pinned,
                                              struct arena *arena)
{
    berth_placement joined = *kubelets;
    for (EACH_OF(own, pinned->containers, pinned->container_count)) {
        if (strcmp((*own)->name, kubelets->name) != 0)
            continue;
        joined.preferred = (*own)->preferred;
        joined.numa_nodes = (*own)->numa_nodes;
        joined.cpus = (*own)->cpus;
        joined.memory_nodes = (*own)->memory_nodes;
        joined.blocks = (*own)->blocks;
        joined.block_count = (*own)->block_count;
    }
    return arena_copy(arena, &joined, sizeof joined);
}

static berth_status join_pod(berth_node *joined, const struct admitted_pod *held,
                             const struct admitted_pod *pinned, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    berth_decision decision = held->decision;
    const berth_placement **containers = ARENA_NEW(&arena, const berth_placement *, decision.container_count);
    if (!containers)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < decision.container_count; i++)
        if (!(containers[i] = join_placements(decision.containers[i], &pinned->decision, &arena)))
            return FAIL_MEMORY(error);
    decision.containers = containers;
    decision.frees_init = pinned->decision.frees_init;
    return node_restore(joined, &decision, pinned->progress, held->spec_digest, error);
}

berth_status node_join(const berth_node *kubelet, const berth_node *pinning, berth_node **result,
                       berth_error *error)
{
    if (kubelet->config->static_cpu || kubelet->config->static_memory || !kubelet->config->kubelet_policy)
        return FAIL(error, BERTH_CONFLICT,
                    "the kubelet must have one of its own topology policies, and pin nothing");
    CLEANUP(berth_config_freep) berth_config *config = NULL;
    CLEANUP(node_closep) berth_node *joined = NULL;
    TRY(join_configs(pinning->config, kubelet->config, &config, error));
    TRY(node_fork(kubelet, config, true, &joined, error));
    /* What fits is the kubelet's to say, whatever the plugin reserves. */
    for (EACH_OF(entry, kubelet->fit.entries, kubelet->fit.count)) {
        struct fit_entry *own = fit_find(&joined->fit, entry->name);
        if (own)
            own->allocatable = entry->allocatable;
    }
    for (const struct admitted_pod *held = kubelet->first; held; held = held->next) {
        const struct admitted_pod *pinned = find_pinned(pinning, &held->decision);
        /* A pod of the same name that has another UID is another pod, unless the kubelet lacks that UID. */
        if (!pinned || (table_get(&kubelet->by_uid, pinned->decision.uid) &&
                        strcmp(pinned->decision.uid, held->decision.uid) != 0))
            continue;
        node_release(joined, table_get(&joined->by_uid, held->decision.uid), false);
        TRY(join_pod(joined, held, pinned, error));
    }
    *result = STEAL(joined);
    return BERTH_OK;
}
