/* Changes of the node's scope, policy or options that admit the pod, with the running pods where they are. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "admit/explain/fixes.h"
#include "base/json_writer.h"

#define ALIGNED "aligned"

/* A change under way: the members of its JSON object, and its message. */
struct change {
    const struct fix_search *search;
    const berth_config *config;
    struct text *keys;
    struct text *message;
    bool needs_berth;
};

static bool policy_is(const struct change *change, const char *name)
{
    return !change->config->policy_plugin && strcmp(change->config->topology_policy, name) == 0;
}

/* Replaces a map with `kept`, in which `name` has the JSON `value`, or with NULL is left out. */
static void put_map(const struct change *change, const char *key, const struct doc_node *kept,
                    const char *name, const char *value)
{
    json_open(change->keys, key, '{');
    for (size_t i = 0; kept && kept->kind == DOC_MAP && i < kept->count; i++) {
        const struct doc_node *item = &kept->items[i];
        if (!item->text || item->kind == DOC_NULL || strcmp(item->key, name) == 0)
            continue;
        if (item->kind == DOC_BOOL)
            json_put_bool(change->keys, item->key, doc_is_true(item));
        else
            json_put_string(change->keys, item->key, item->text);
    }
    if (value)
        json_put_raw(change->keys, name, value);
    json_close(change->keys, '}');
}

static void edit_map(const struct change *change, const char *key, const char *name, const char *value)
{
    put_map(change, key, doc_get(change->config->settings, key), name, value);
}

static void put_policy(const struct change *change, const char *name)
{
    json_put_string(change->keys, "topologyManagerPolicy", name);
    if (change->config->policy_plugin)
        json_put_string(change->keys, "topologyManagerPolicyPlugin", NULL);
    text_printf(change->message, "set topologyManagerPolicy to %s", name);
}

/* Options of another kind of policy go, and a large machine needs its limit. */
static bool to_kubelet_policy(const struct change *change, const char *name)
{
    int count = change->search->fork->map.count;
    put_policy(change, name);
    if (change->config->kubelet_policy)
        return true;
    char limit[QUANTITY_TEXT_SIZE];
    snprintf(limit, sizeof limit, "\"%d\"", count);
    if (count > BERTH_KUBELET_NUMA_LIMIT || change->config->topology_option_count)
        put_map(change, "topologyManagerPolicyOptions", NULL, "max-allowable-numa-nodes",
                count > BERTH_KUBELET_NUMA_LIMIT ? limit : NULL);
    if (count > BERTH_KUBELET_NUMA_LIMIT)
        text_printf(change->message, ", with the option max-allowable-numa-nodes: %s", limit);
    else if (change->config->topology_option_count)
        text_puts(change->message, ", without the present topologyManagerPolicyOptions");
    return true;
}

/* `option` and its JSON `value` may be NULL. */
static bool to_aligned(struct change *change, const char *option, const char *value)
{
    static const char options[] = "topologyManagerPolicyOptions";
    change->needs_berth = true;
    if (policy_is(change, ALIGNED)) {
        if (!option)
            return false;
        edit_map(change, options, option, value);
        text_printf(change->message, "set %s: %s in %s", option, value, options);
        return true;
    }
    put_policy(change, ALIGNED);
    if (option || change->config->topology_option_count)
        put_map(change, options, NULL, option, value);
    if (option)
        text_printf(change->message, ", with %s: %s as its only option", option, value);
    else if (change->config->topology_option_count)
        text_printf(change->message, ", without the present %s", options);
    return true;
}

/* Each draft returns false where it does not apply. */

static bool draft_scope(struct change *change)
{
    const char *scope = change->config->pod_scope ? "container" : "pod";
    if (change->search->pod->container_count == 1 || policy_is(change, "none"))
        return false;
    json_put_string(change->keys, "topologyManagerScope", scope);
    text_printf(change->message, "%sset topologyManagerScope to %s, so that %s",
                change->message->length ? " and " : "", scope,
                change->config->pod_scope ? "each container gets NUMA nodes of its own"
                                          : "one hint serves the whole pod");
    return true;
}

static bool draft_restricted(struct change *change)
{
    return policy_is(change, "single-numa-node") && fix_has_cause(change->search, WIDER_THAN_ONE) &&
           to_kubelet_policy(change, "restricted");
}

static bool draft_by_socket(struct change *change)
{
    const berth_node *node = change->search->fork;
    if (!policy_is(change, "restricted") || !fix_is_blamed(change->search, "cpu") ||
        change->config->cpu_options.align_by_socket ||
        numa_map_sockets(&node->map, node->map.all) == node->map.count)
        return false;
    edit_map(change, "cpuManagerPolicyOptions", "align-by-socket", "\"true\"");
    edit_map(change, "featureGates", "CPUManagerPolicyAlphaOptions", "true");
    text_puts(change->message, "turn on align-by-socket in cpuManagerPolicyOptions, with its feature gate "
                               "CPUManagerPolicyAlphaOptions");
    return true;
}

static bool draft_any_threads(struct change *change)
{
    if (!change->config->cpu_options.full_pcpus_only || !fix_is_blamed(change->search, "cpu"))
        return false;
    bool implied = change->config->origin.implies_full_pcpus;
    edit_map(change, "cpuManagerPolicyOptions", "full-pcpus-only", implied ? "\"false\"" : NULL);
    text_printf(change->message, "%s cpuManagerPolicyOptions, which lets containers share cores",
                implied ? "turn off full-pcpus-only in" : "drop full-pcpus-only from");
    return true;
}

static bool draft_unpinned_memory(struct change *change)
{
    const struct memory_manager *memory = &change->search->fork->memory;
    bool blamed = false;
    for (int type = 0; type < memory->type_count; type++)
        blamed |= fix_is_blamed(change->search, memory->types[type].name);
    /* Running pods that have pinned memory could not be restored. */
    if (!change->config->static_memory || !blamed ||
        numa_sum(memory->state.blocks, numa_below(memory->numa_count)))
        return false;
    json_put_string(change->keys, "memoryManagerPolicy", "None");
    text_puts(change->message,
              "set memoryManagerPolicy to None, so that memory is no longer pinned to NUMA nodes");
    return true;
}

static bool draft_aligned(struct change *change)
{
    return to_aligned(change, NULL, NULL);
}

static bool draft_aligned_by_container(struct change *change)
{
    return change->config->pod_scope && to_aligned(change, NULL, NULL) && draft_scope(change);
}

static bool draft_aligned_by_socket(struct change *change)
{
    const struct numa_map *map = &change->search->fork->map;
    return numa_map_sockets(map, map->all) < map->count && to_aligned(change, "alignment", "\"socket\"");
}

/* What a pod's CPUs and memory are aligned for. To exempt it is to give up alignment, as best-effort does. */
static bool is_accelerator(const char *resource)
{
    static const char *const marks[] = {"gpu", "/mig-", "/tpu", "/gaudi", "/neuron"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strcasestr(resource, marks[i]))
            return true;
    return false;
}

/* Exempts one device resource that is to blame, beside those that are exempt already. */
static bool draft_unaligned_devices(struct change *change)
{
    static const char option[] = "unaligned-resources";
    const struct device_manager *devices = &change->search->fork->devices;
    const struct doc_node *exempt =
        doc_get(doc_get(change->config->settings, "topologyManagerPolicyOptions"), option);
    bool adds = policy_is(change, ALIGNED) && exempt && exempt->text && *exempt->text;
    for (size_t i = devices->count; i--;) {
        const char *name = devices->resources[i]->name;
        if (!fix_is_blamed(change->search, name) || is_accelerator(name))
            continue;
        CLEANUP(text_free) struct text list = {0}, value = {0};
        text_printf(&list, "%s%s%s", adds ? exempt->text : "", adds ? "," : "", name);
        text_put_json_string(&value, text_string(&list));
        change->keys->failed |= list.failed || value.failed;
        return to_aligned(change, option, text_string(&value));
    }
    return false;
}

static bool draft_best_effort(struct change *change)
{
    return !change->config->kubelet_topology_manager.policy && !policy_is(change, "best-effort") &&
           !policy_is(change, "none") && to_kubelet_policy(change, "best-effort");
}

static bool draft_none(struct change *change)
{
    return !change->config->kubelet_topology_manager.policy && !policy_is(change, "none") &&
           change->config->static_memory && to_kubelet_policy(change, "none");
}

static bool draft_kubelet_best_effort(struct change *change)
{
    const char *policy = change->config->kubelet_topology_manager.policy;
    if (!policy || strcmp(policy, "best-effort") == 0)
        return false;
    edit_map(change, "kubeletTopologyManager", "policy", "\"best-effort\"");
    text_puts(change->message, "set the kubelet's own topologyManagerPolicy to best-effort");
    return true;
}

static bool draft_nearest(struct change *change)
{
    if (!change->config->kubelet_topology_manager.policy || !change->config->unaligned_pods_wait)
        return false;
    json_put_string(change->keys, "unalignedPods", "nearest");
    text_puts(change->message, "set unalignedPods to nearest");
    return true;
}

static bool draft_more_pods(struct change *change)
{
    if (!fix_has_cause(change->search, TOO_MANY_PODS))
        return false;
    const berth_node *node = change->search->fork;
    int64_t pods = node->fit.entries[0].requested + 1, cpus = (int64_t)node->machine->cpu_count;
    const struct {
        const char *key;
        int64_t has, needs;
    } limits[] = {{"maxPods", change->config->max_pods, pods},
                  {"podsPerCore", change->config->pods_per_core, (pods + cpus - 1) / cpus}};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        if (!limits[i].has || limits[i].has >= limits[i].needs)
            continue;
        json_put_integer(change->keys, limits[i].key, limits[i].needs);
        text_printf(change->message, "%sraise %s to %" PRId64, change->message->length ? " and " : "",
                    limits[i].key, limits[i].needs);
    }
    return true;
}

static bool draft_more_steps(struct change *change)
{
    if (change->search->rejection->exhaustive)
        return false;
    int64_t steps =
        MAX(10 * MIN(change->config->search_steps, INT32_MAX), 10 * (int64_t)DEFAULT_SEARCH_STEPS);
    json_put_integer(change->keys, "searchStepBudget", steps);
    text_printf(change->message, "raise searchStepBudget to %" PRId64, steps);
    return true;
}

/* In the order in which they are offered. */
static const struct draft {
    bool (*write)(struct change *change);
    bool fallback; /* tried only while none has worked since the last that is no fallback */
} drafts[] = {
    {draft_more_pods},
    {draft_more_steps},
    {draft_scope},
    {draft_any_threads},
    {draft_restricted},
    {draft_by_socket},
    {draft_aligned},
    {draft_aligned_by_container, .fallback = true},
    {draft_aligned_by_socket, .fallback = true},
    {draft_unaligned_devices, .fallback = true},
    {draft_unpinned_memory},
    {draft_kubelet_best_effort},
    {draft_nearest},
    {draft_best_effort},
    {draft_none, .fallback = true},
};

/* A change that the node refuses, or under which its pods cannot be restored, is no fix. */
static berth_status fork_with(const berth_node *node, const char *keys, berth_node **fork, berth_error *error)
{
    CLEANUP(berth_config_freep) berth_config *config = NULL;
    berth_status status = berth_config_amend(node->config, keys, &config, NULL);
    if (status == BERTH_OK)
        status = node_fork(node, config, true, fork, NULL);
    return status == BERTH_NO_MEMORY ? FAIL_MEMORY(error) : BERTH_OK;
}

/* Beside a stock kubelet, `aligned` has no say in which devices a pod gets, so that is tried too. */
static berth_status say_how_to_get_aligned(struct fix_search *search, const berth_node *aligned)
{
    static const char keys[] = "{kubeletTopologyManager: {policy: best-effort}, unalignedPods: wait}";
    CLEANUP(node_closep) berth_node *fork = NULL;
    TRY(fork_with(aligned, keys, &fork, search->error));
    bool admitted = false;
    if (fork)
        TRY(fix_admits(fork, search->pod, &admitted, search->error));
    text_puts(&search->message,
              admitted ? "; a stock kubelet gets that policy from `berth-agent --nri`"
                       : "; this needs berth in place of the kubelet: under `berth-agent --nri` the kubelet "
                         "chooses the devices, and no aligned place is free beside those");
    return BERTH_OK;
}

static berth_status try_draft(struct fix_search *search, const struct draft *draft)
{
    CLEANUP(text_free) struct text keys = {0};
    struct change change = {search, search->fork->config, &keys, &search->message};
    text_clear(&search->message);
    json_open(&keys, NULL, '{');
    if (!draft->write(&change))
        return keys.failed ? FAIL_MEMORY(search->error) : BERTH_OK;
    json_close(&keys, '}');
    bool brings_berth =
        change.needs_berth && !policy_is(&change, ALIGNED) && !change.config->kubelet_topology_manager.policy;
    if (!brings_berth && !keys.failed && !config_say_where(change.config, keys.data, &search->message))
        return BERTH_OK;
    berth_fix fix = {.kind = BERTH_FIX_SET_POLICY,
                     .policy = keep_text(&keys, search->arena),
                     .needs_berth = change.needs_berth};
    if (!fix.policy)
        return FAIL_MEMORY(search->error);
    CLEANUP(node_closep) berth_node *fork = NULL;
    TRY(fork_with(search->fork, fix.policy, &fork, search->error));
    if (fork && brings_berth)
        TRY(say_how_to_get_aligned(search, fork));
    return fork ? fix_offer_if_admitted(search, fix, fork, search->pod) : BERTH_OK;
}

berth_status fix_by_policy(struct fix_search *search)
{
    for (EACH_OF(cause, search->rejection->causes, search->rejection->cause_count))
        if (mechanisms[(*cause)->evidence->mechanism].traits & BEYOND_POLICY)
            return BERTH_OK;
    size_t before = search->count;
    for (size_t i = 0; i < COUNT_OF(drafts); i++) {
        before = drafts[i].fallback ? before : search->count;
        if (search->count == before)
            TRY(try_draft(search, &drafts[i]));
    }
    return BERTH_OK;
}
