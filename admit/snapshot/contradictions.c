#include "admit/snapshot/contradictions.h"

#include <string.h>

#include "base/bits.h"
#include "base/id_list.h"
#include "kube/config/config.h"
#include "kube/pod.h"

enum {
    ID_TEXT_SIZE = 160
};

struct comparison {
    const berth_snapshot *snapshot;
    const berth_view *view;
    berth_error problems;
    struct arena arena;
    bool out_of_memory;
};

#define CONTRADICTION(comparison, file, ...)                                                                 \
    error_add_at(&(comparison)->problems, snapshot_origin((comparison)->snapshot, file), 0, __VA_ARGS__)

struct short_text {
    char text[ID_TEXT_SIZE];
};

static struct short_text spell_ids(berth_id_list ids)
{
    struct short_text spelt = {"none"};
    if (ids.count)
        id_list_format(ids, spelt.text, sizeof spelt.text);
    return spelt;
}

static struct short_text spell_bytes(int64_t bytes)
{
    struct short_text spelt;
    amount_format(bytes, "memory", spelt.text);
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

static int compare_cpu_id(const void *id, const void *cpu)
{
    uint32_t left = *(const uint32_t *)id, right = (*(const berth_cpu_info *const *)cpu)->id;
    return (left > right) - (left < right);
}

/* Marks CPUs by their position on the machine. False after naming one that it lacks. */
static bool mark_cpus(struct comparison *comparison, berth_id_list cpus, uint64_t *marks)
{
    const berth_machine_info *machine = comparison->view->machine;
    for (size_t i = 0; i < cpus.count; i++) {
        const berth_cpu_info *const *cpu =
            bsearch(&cpus.ids[i], machine->cpus, machine->cpu_count, sizeof *machine->cpus, compare_cpu_id);
        if (!cpu) {
            CONTRADICTION(comparison, CPU_STATE,
                          "has CPU %u, which the machine lacks; is it this node's machine?", cpus.ids[i]);
            return false;
        }
        bits_set(marks, (size_t)(cpu - machine->cpus));
    }
    return true;
}

static bool mark_held_cpus(struct comparison *comparison, uint64_t *marks)
{
    const struct holders *holders = &comparison->snapshot->checkpointed;
    for (size_t i = 0; i < holders->count; i++)
        for (size_t j = 0; j < holders->all[i]->holding_count; j++)
            if (!mark_cpus(comparison, holders->all[i]->holdings[j].cpus, marks))
                return false;
    return true;
}

/* What is wrong with a CPU's standing in the checkpoint, or NULL. */
static const char *cpu_fault(const berth_cpu_info *cpu, bool held, bool shared, bool reserved, bool may_share)
{
    if (held && reserved)
        return "is given to a container, but the policy reserves it";
    if (shared && reserved && !may_share)
        return "is in the shared pool, but the policy has strict-cpu-reservation and reserves it";
    if (held || shared || !may_share || cpu->numa_node < 0)
        return NULL;
    return reserved ? "is missing from the shared pool; does the kubelet have strict-cpu-reservation?"
                    : "of the machine is neither shared nor given out; is it this node's machine and policy?";
}

static void compare_cpus(struct comparison *comparison)
{
    const berth_view *view = comparison->view;
    uint64_t held[BERTH_MAX_CPUS / 64] = {0}, shared[BERTH_MAX_CPUS / 64] = {0};
    uint64_t reserved[BERTH_MAX_CPUS / 64] = {0}, may_share[BERTH_MAX_CPUS / 64] = {0};
    if (!mark_cpus(comparison, comparison->snapshot->shared_cpus, shared) ||
        !mark_held_cpus(comparison, held) || !mark_cpus(comparison, view->reserved_cpus, reserved) ||
        !mark_cpus(comparison, view->shared_cpus, may_share))
        return;
    for (size_t i = 0; i < view->machine->cpu_count; i++) {
        const berth_cpu_info *cpu = view->machine->cpus[i];
        const char *fault = cpu_fault(cpu, bits_has(held, i), bits_has(shared, i), bits_has(reserved, i),
                                      bits_has(may_share, i));
        if (fault) {
            CONTRADICTION(comparison, CPU_STATE, "CPU %u %s", cpu->id, fault);
            return;
        }
    }
}

static const berth_resource_view *find_resource(const berth_view *view, const char *name)
{
    for (size_t i = 0; i < view->resource_count; i++)
        if (strcmp(view->resources[i]->name, name) == 0)
            return view->resources[i];
    return NULL;
}

static void compare_account(struct comparison *comparison, size_t numa, const struct memory_account *account)
{
    const berth_resource_view *resource = find_resource(comparison->view, account->type);
    int64_t allocatable = resource && resource->numa_allocatable ? resource->numa_allocatable[numa] : 0;
    if (allocatable != account->allocatable)
        CONTRADICTION(comparison, MEMORY_STATE,
                      "NUMA node %u has %s of %s allocatable (total %s, reservedMemory %s), but this machine "
                      "and policy give %s %s",
                      comparison->view->machine->numa_nodes[numa]->id, spell_bytes(account->allocatable).text,
                      account->type, spell_bytes(account->total).text, spell_bytes(account->reserved).text,
                      spell_bytes(llabs(allocatable - account->allocatable)).text,
                      allocatable > account->allocatable ? "more" : "less");
}

static void compare_state(struct comparison *comparison, const struct numa_state *state)
{
    const berth_machine_info *machine = comparison->view->machine;
    size_t numa = 0;
    while (numa < machine->numa_count && machine->numa_nodes[numa]->id != state->id)
        numa++;
    if (numa == machine->numa_count) {
        CONTRADICTION(comparison, MEMORY_STATE, "has NUMA node %u, which the machine lacks", state->id);
        return;
    }
    for (size_t i = 0; i < state->account_count; i++)
        compare_account(comparison, numa, &state->accounts[i]);
}

static void compare_memory(struct comparison *comparison)
{
    const berth_snapshot *snapshot = comparison->snapshot;
    size_t numa_count = comparison->view->machine->numa_count;
    if (snapshot->numa_count && snapshot->numa_count < numa_count) {
        CONTRADICTION(comparison, MEMORY_STATE,
                      "has %zu of the machine's %zu NUMA nodes; is it this node's machine?",
                      snapshot->numa_count, numa_count);
        return;
    }
    for (size_t i = 0; i < snapshot->numa_count; i++)
        compare_state(comparison, &snapshot->numa[i]);
}

static bool same_ids(berth_id_list a, berth_id_list b)
{
    return a.count == b.count && (a.count == 0 || memcmp(a.ids, b.ids, a.count * sizeof *a.ids) == 0);
}

/* A held device that the node lacks is named by berth_restore. */
static void compare_devices(struct comparison *comparison)
{
    const berth_snapshot *snapshot = comparison->snapshot;
    size_t registered = 0, matched = 0;
    for (size_t i = 0; i < snapshot->device_count; i++)
        registered += snapshot->devices[i]->registered;
    for (size_t i = 0; i < comparison->view->device_count; i++) {
        const berth_device_view *device = comparison->view->devices[i];
        const char *key =
            device->resource ? arena_printf(&comparison->arena, SEEN_DEVICE_KEY, device->resource, device->id)
                             : "";
        const struct seen_device *seen = key ? table_get(&snapshot->device_by_key, key) : NULL;
        comparison->out_of_memory |= !key;
        if (!seen)
            continue;
        matched += seen->registered;
        berth_id_list numa_nodes = {seen->numa_nodes, seen->numa_count};
        if (seen->given && !same_ids(numa_nodes, device->numa_nodes)) {
            CONTRADICTION(comparison, DEVICE_STATE,
                          "has %s %s on NUMA node %s, but the inventory has it on %s", device->resource,
                          device->id, spell_ids(numa_nodes).text, spell_ids(device->numa_nodes).text);
            return;
        }
    }
    if (matched < registered)
        log_printf(&snapshot->log, BERTH_LOG_WARNING, "%s: the inventory lacks %zu of its %zu devices",
                   snapshot->paths[DEVICE_STATE], registered - matched, registered);
}

/* What the kubelet would have given this container and the snapshot does not show, or NULL. */
static const char *missing_from(const berth_view *view, const berth_pod *pod,
                                const struct container *container, const berth_placement *placement)
{
    if (container->role == BERTH_ROLE_INIT)
        return NULL;
    const struct container_resource *cpu = container_resource(container, "cpu");
    if (pod->info.pinned && view->static_cpu && cpu && cpu->request % 1000 == 0 && !placement->cpus.count)
        return "CPUs";
    if (pod->info.pinned && view->static_memory && !placement->block_count)
        return "pinned memory";
    for (size_t i = 0; !placement->device_count && i < container->resource_count; i++) {
        const struct container_resource *resource = &container->resources[i];
        if (resource->kind == RESOURCE_EXTENDED && resource->request && find_resource(view, resource->name))
            return "devices";
    }
    return NULL;
}

static void warn_of_missing_entries(const berth_snapshot *snapshot, const berth_view *view)
{
    for (size_t i = 0; i < snapshot->info.running_count; i++) {
        const struct running_pod *running = &snapshot->running[i];
        for (size_t j = 0; running->pod && j < running->pod->container_count; j++) {
            const berth_placement *placement = running->decision.containers[j];
            const char *missing = missing_from(view, running->pod, &running->pod->containers[j], placement);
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

berth_status snapshot_compare(const berth_snapshot *snapshot, const berth_view *view, berth_error *error)
{
    struct comparison comparison = {snapshot, view, BERTH_ERROR_INIT};
    if (same_policy(&comparison, CPU_STATE, "cpuManagerPolicy", snapshot->cpu_policy,
                    view->static_cpu ? "static" : "none") &&
        snapshot->cpu_policy && view->static_cpu)
        compare_cpus(&comparison);
    if (same_policy(&comparison, MEMORY_STATE, "memoryManagerPolicy", snapshot->memory_policy,
                    view->static_memory ? "Static" : "None") &&
        view->static_memory)
        compare_memory(&comparison);
    compare_devices(&comparison);
    arena_free(&comparison.arena);
    if (comparison.out_of_memory)
        return FAIL_MEMORY(error);
    TRY(problems_hand_over(&comparison.problems, error));
    warn_of_missing_entries(snapshot, view);
    warn_of_claims(snapshot);
    return BERTH_OK;
}
