/* Compares a snapshot with the empty node that it is to be restored on. */
#include "admit/snapshot/restore.h"

#include <string.h>

#include "base/id_list.h"
#include "kube/pod.h"

struct comparison {
    const berth_snapshot *snapshot;
    const berth_node *node;
    berth_error problems;
};

#define CONTRADICTION(comparison, file, ...)                                                                 \
    error_add_at(&(comparison)->problems, snapshot_origin((comparison)->snapshot, file), 0, __VA_ARGS__)

struct short_text {
    char text[160];
};

static struct short_text spell_ids(berth_id_list ids)
{
    struct short_text spelt = {"none"};
    if (ids.count)
        id_list_format(ids, spelt.text, sizeof spelt.text);
    return spelt;
}

static bool same_policy(struct comparison *comparison, enum snapshot_file file, const char *key,
                        const char *written, const char *given)
{
    bool same = !written || strcmp(written, given) == 0;
    if (!same)
        CONTRADICTION(comparison, file, "was written under %s \"%s\", but the policy has %s", key, written,
                      given);
    return same;
}

/* Marks CPUs by their position on the machine. False after naming one that it lacks. */
static bool mark_cpus(struct comparison *comparison, berth_id_list cpus, cpu_bits *marks)
{
    for (EACH_OF(id, cpus.ids, cpus.count)) {
        size_t cpu = cpu_find(&comparison->node->cpus, *id);
        if (cpu == NO_BIT) {
            CONTRADICTION(comparison, CPU_STATE,
                          "has CPU %u, which the machine lacks; is it this node's machine?", *id);
            return false;
        }
        bits_set(marks, cpu);
    }
    return true;
}

/* What is wrong with a CPU's standing in the checkpoint, or NULL. */
static const char *cpu_fault(const struct cpu_manager *manager, size_t cpu, bool held, bool shared)
{
    bool reserved = bits_has(manager->reserved, cpu);
    bool may_share = !reserved || !manager->options.strict_reservation;
    if (held && reserved)
        return "is given to a container, but the policy reserves it";
    if (shared && reserved && !may_share)
        return "is in the shared pool, but the policy has strict-cpu-reservation and reserves it";
    if (held || shared || !may_share || !bits_has(manager->layout.all, cpu))
        return NULL;
    return reserved ? "is missing from the shared pool; does the kubelet have strict-cpu-reservation?"
                    : "of the machine is neither shared nor given out; is it this node's machine and policy?";
}

static void compare_cpus(struct comparison *comparison)
{
    const berth_node *node = comparison->node;
    const struct holders *holders = &comparison->snapshot->checkpointed;
    cpu_bits held[BERTH_MAX_CPUS / 64] = {0}, shared[BERTH_MAX_CPUS / 64] = {0};
    if (!mark_cpus(comparison, comparison->snapshot->shared_cpus, shared))
        return;
    for (EACH_OF(holder, holders->all, holders->count))
        for (EACH_OF(holding, (*holder)->holdings, (*holder)->holding_count))
            if (!mark_cpus(comparison, holding->cpus, held))
                return;
    for (size_t cpu = 0; cpu < node->machine->cpu_count; cpu++) {
        const char *fault = cpu_fault(&node->cpus, cpu, bits_has(held, cpu), bits_has(shared, cpu));
        if (fault) {
            CONTRADICTION(comparison, CPU_STATE, "CPU %u %s", node->machine->cpus[cpu].id, fault);
            return;
        }
    }
}

static void compare_account(struct comparison *comparison, numa_index numa,
                            const struct memory_account *account)
{
    const berth_node *node = comparison->node;
    int type = memory_find_type(&node->memory, account->type);
    int64_t allocatable = type == NO_MEMORY_TYPE ? 0 : node->memory.types[type].per_numa[numa];
    if (allocatable != account->allocatable)
        CONTRADICTION(comparison, MEMORY_STATE,
                      "NUMA node %u has %s of %s allocatable (total %s, reservedMemory %s), but this machine "
                      "and policy give %s %s",
                      node->machine->numa[numa].id, BYTES_TEXT(account->allocatable), account->type,
                      BYTES_TEXT(account->total), BYTES_TEXT(account->reserved),
                      BYTES_TEXT(llabs(allocatable - account->allocatable)),
                      allocatable > account->allocatable ? "more" : "less");
}

static void compare_memory(struct comparison *comparison)
{
    const berth_snapshot *snapshot = comparison->snapshot;
    size_t numa_count = (size_t)comparison->node->machine->numa_count;
    if (snapshot->numa_count && snapshot->numa_count < numa_count) {
        CONTRADICTION(comparison, MEMORY_STATE,
                      "has %zu of the machine's %zu NUMA nodes; is it this node's machine?",
                      snapshot->numa_count, numa_count);
        return;
    }
    for (EACH_OF(state, snapshot->numa, snapshot->numa_count)) {
        numa_index numa = machine_find_numa(comparison->node->machine, state->id);
        if (numa == NO_NUMA)
            CONTRADICTION(comparison, MEMORY_STATE, "has NUMA node %u, which the machine lacks", state->id);
        for (size_t i = 0; numa != NO_NUMA && i < state->account_count; i++)
            compare_account(comparison, numa, &state->accounts[i]);
    }
}

/* A held device that the node lacks is named by berth_restore. */
static void compare_devices(struct comparison *comparison)
{
    const berth_snapshot *snapshot = comparison->snapshot;
    const berth_node *node = comparison->node;
    size_t registered = 0, matched = 0;
    for (size_t i = 0; i < snapshot->device_count; i++) {
        const struct seen_device *seen = snapshot->devices[i];
        const struct device_resource *resource = device_manager_find(&node->devices, seen->resource);
        size_t index = resource ? device_find(resource, seen->id) : NO_BIT;
        registered += seen->registered;
        if (index == NO_BIT)
            continue;
        matched += seen->registered;
        uint32_t ids[BERTH_MAX_NUMA_NODES];
        berth_id_list listed = machine_numa_ids(node->machine, resource->devices[index].numa, ids);
        berth_id_list given = {seen->numa_nodes, seen->numa_count};
        if (seen->given &&
            (given.count != listed.count || node_numa_set(node, given) != resource->devices[index].numa)) {
            CONTRADICTION(comparison, DEVICE_STATE,
                          "has %s %s on NUMA node %s, but the inventory has it on %s", seen->resource,
                          seen->id, spell_ids(given).text, spell_ids(listed).text);
            return;
        }
    }
    if (matched < registered)
        log_printf(&snapshot->log, BERTH_LOG_WARNING, "%s: the inventory lacks %zu of its %zu devices",
                   snapshot->paths[DEVICE_STATE], registered - matched, registered);
}

/* What the kubelet would have given this container and the snapshot does not show, or NULL. */
static const char *missing_from(const berth_node *node, const berth_pod *pod,
                                const struct container *container, const berth_placement *placement)
{
    if (container->role == BERTH_ROLE_INIT)
        return NULL;
    const struct container_resource *cpu = container_resource(container, "cpu");
    if (pod->info.pinned && node->config->static_cpu && cpu && cpu->request % 1000 == 0 &&
        !placement->cpus.count)
        return "CPUs";
    if (pod->info.pinned && node->config->static_memory && !placement->block_count)
        return "pinned memory";
    for (size_t i = 0; !placement->device_count && i < container->resource_count; i++) {
        const struct container_resource *resource = &container->resources[i];
        if (resource->kind == RESOURCE_EXTENDED && resource->request && fit_find(&node->fit, resource->name))
            return "devices";
    }
    return NULL;
}

static void warn_of_missing_entries(const berth_snapshot *snapshot, const berth_node *node)
{
    for (EACH_OF(running, snapshot->running, snapshot->info.running_count)) {
        for (size_t j = 0; running->pod && j < running->pod->container_count; j++) {
            const berth_placement *placement = running->decision.containers[j];
            const char *missing = missing_from(node, running->pod, &running->pod->containers[j], placement);
            if (!missing)
                continue;
            log_printf(
                &snapshot->log, BERTH_LOG_WARNING,
                "%s: shows no %s for container %s of the running pod %s/%s, so too much counts as free; "
                "is a checkpoint missing, or older than the pod list?",
                snapshot->folder, missing, placement->name, running->decision.namespace_name,
                running->decision.name);
            return;
        }
    }
}

static void warn_of_claims(const berth_snapshot *snapshot)
{
    size_t count = 0;
    for (size_t i = 0; i < snapshot->info.running_count; i++)
        count += snapshot->running[i].pod && snapshot->running[i].pod->claim_count;
    if (count)
        log_printf(
            &snapshot->log, BERTH_LOG_WARNING,
            "%s: the resource claims of running pods (%zu) are not in a snapshot; their devices count as "
            "free unless the allocated ResourceClaims are given too",
            snapshot->folder, count);
}

berth_status snapshot_compare(const berth_snapshot *snapshot, const berth_node *node, berth_error *error)
{
    struct comparison comparison = {snapshot, node, BERTH_ERROR_INIT};
    if (same_policy(&comparison, CPU_STATE, "cpuManagerPolicy", snapshot->cpu_policy,
                    node->config->static_cpu ? "static" : "none") &&
        snapshot->cpu_policy && node->config->static_cpu)
        compare_cpus(&comparison);
    if (same_policy(&comparison, MEMORY_STATE, "memoryManagerPolicy", snapshot->memory_policy,
                    node->config->static_memory ? "Static" : "None") &&
        node->config->static_memory)
        compare_memory(&comparison);
    compare_devices(&comparison);
    TRY(problems_hand_over(&comparison.problems, error));
    warn_of_missing_entries(snapshot, node);
    warn_of_claims(snapshot);
    return BERTH_OK;
}
