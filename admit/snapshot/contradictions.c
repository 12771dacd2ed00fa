/* Compares a snapshot with a node, as a starting kubelet compares its checkpoints with its machine and
 * policy. */
#include "admit/snapshot/restore.h"

#include <string.h>

#include "base/id_list.h"

struct comparison {
    const berth_snapshot *snapshot;
    const berth_node *node;
    berth_error problems;
    bool faulty[SNAPSHOT_FILE_COUNT];
};

#define CONTRADICTION(comparison, file, ...)                                                                 \
    ((comparison)->faulty[file] = true,                                                                      \
     error_add_at(&(comparison)->problems, snapshot_origin((comparison)->snapshot, file), 0, __VA_ARGS__))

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

bool snapshot_shows_partitioning(const berth_snapshot *snapshot, const berth_node *node)
{
    if (!node->config->static_cpu || !snapshot->cpu_policy)
        return snapshot->names_management_resource;
    FOR_EACH_BIT (cpu, node->cpus.reserved, node->cpus.layout.words)
        if (id_list_has(snapshot->shared_cpus, node->machine->cpus[cpu].id))
            return false;
    return snapshot->names_management_resource ||
           (!node->config->cpu_options.strict_reservation && snapshot->shared_cpus.count);
}

/* What is wrong with a CPU's standing in the checkpoint, or NULL. */
static const char *cpu_fault(const struct cpu_manager *manager, size_t cpu, bool held, bool shared,
                             bool strict)
{
    bool reserved = bits_has(manager->reserved, cpu);
    bool may_share = !reserved || !strict;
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
    /* The kubelet fills an empty checkpoint anew. */
    if (!bits_count(held, COUNT_OF(held)) && !bits_count(shared, COUNT_OF(shared)))
        return;
    bool strict = node->config->cpu_options.strict_reservation ||
                  snapshot_shows_partitioning(comparison->snapshot, node);
    for (size_t cpu = 0; cpu < node->machine->cpu_count; cpu++) {
        const char *fault = cpu_fault(&node->cpus, cpu, bits_has(held, cpu), bits_has(shared, cpu), strict);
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
                      "and policy give %s %s; memory moves at a reboot, and when hugepages are added",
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
    for (size_t i = 0; i < snapshot->device_count; i++) {
        const struct seen_device *seen = snapshot->devices[i];
        const struct device_resource *resource = device_manager_find(&node->devices, seen->resource);
        size_t index = resource ? device_find(resource, seen->id) : NO_BIT;
        if (index == NO_BIT)
            continue;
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
}

static void compare_checkpoints(struct comparison *comparison)
{
    const berth_snapshot *snapshot = comparison->snapshot;
    const berth_config *config = comparison->node->config;
    for (enum snapshot_file file = CPU_STATE; file <= MEMORY_STATE; file++)
        if (snapshot->has_pools[file] && !config->behaviour.has[GATE_POD_LEVEL_MANAGERS])
            CONTRADICTION(
                comparison, file,
                "has pools in podEntries, which need kubelet 1.%d or later with \"%s: true\" in featureGates",
                feature_since(GATE_POD_LEVEL_MANAGERS), feature_name(GATE_POD_LEVEL_MANAGERS));
    if (same_policy(comparison, CPU_STATE, "cpuManagerPolicy", snapshot->cpu_policy,
                    config->static_cpu ? "static" : "none") &&
        snapshot->cpu_policy && config->static_cpu)
        compare_cpus(comparison);
    if (same_policy(comparison, MEMORY_STATE, "memoryManagerPolicy", snapshot->memory_policy,
                    config->static_memory ? "Static" : "None") &&
        config->static_memory)
        compare_memory(comparison);
}

static void add_remedy(struct comparison *comparison)
{
    bool cpu = comparison->faulty[CPU_STATE], memory = comparison->faulty[MEMORY_STATE];
    if (cpu || memory)
        error_add_at(
            &comparison->problems, comparison->snapshot->folder, 0,
            "a kubelet with this machine and policy would not start on these checkpoints: drain the node, "
            "delete %s%s%s from the kubelet's folder, and restart the kubelet",
            cpu ? "cpu_manager_state" : "", cpu && memory ? " and " : "",
            memory ? "memory_manager_state" : "");
}

/* A running kubelet can get there, under strict-cpu-reservation. */
static bool has_emptied_shared_pool(const berth_snapshot *snapshot)
{
    for (EACH_OF(holder, snapshot->checkpointed.all, snapshot->checkpointed.count))
        for (EACH_OF(holding, (*holder)->holdings, (*holder)->holding_count))
            if (holding->cpus.count)
                return !snapshot->shared_cpus.count;
    return false;
}

berth_status snapshot_check_start(const berth_snapshot *snapshot, const berth_node *node, berth_error *error)
{
    struct comparison comparison = {snapshot, node, BERTH_ERROR_INIT};
    compare_checkpoints(&comparison);
    if (has_emptied_shared_pool(snapshot))
        CONTRADICTION(&comparison, CPU_STATE,
                      "has an empty shared pool, as containers hold every CPU that is not reserved");
    add_remedy(&comparison);
    if (comparison.problems.status != BERTH_OK)
        comparison.problems.status = BERTH_BAD_STATE;
    return problems_hand_over(&comparison.problems, error);
}

berth_status snapshot_compare(const berth_snapshot *snapshot, const berth_node *node, berth_error *error)
{
    struct comparison comparison = {snapshot, node, BERTH_ERROR_INIT};
    compare_checkpoints(&comparison);
    add_remedy(&comparison);
    compare_devices(&comparison);
    TRY(problems_hand_over(&comparison.problems, error));
    if (has_emptied_shared_pool(snapshot))
        log_printf(&snapshot->log, BERTH_LOG_WARNING,
                   "%s: has an empty shared pool, on which the kubelet would not start again: end a pod that "
                   "has CPUs of its own; if the kubelet is down, drain the node and delete cpu_manager_state",
                   snapshot->paths[CPU_STATE]);
    if (snapshot_shows_partitioning(snapshot, node) && !snapshot->names_management_resource)
        log_printf(&snapshot->log, BERTH_LOG_WARNING,
                   "%s: keeps the reserved CPUs out of the shared pool, so OpenShift's workload partitioning "
                   "is assumed; without that or strict-cpu-reservation, a kubelet refuses this checkpoint",
                   snapshot->paths[CPU_STATE]);
    return BERTH_OK;
}
