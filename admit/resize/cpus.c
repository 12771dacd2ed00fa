/* A container's exclusive CPUs, grown or shrunk within its NUMA nodes. */
#include "admit/resize/trial.h"

static int64_t wanted_cpu(const struct trial *trial, size_t container)
{
    return trial->sizes->parts[container].wanted.request[RESOURCE_CPU];
}

/* Its hint or, for a pod that was restored without one, where its CPUs are. */
static numa_set numa_nodes_of(const berth_node *node, const berth_placement *placement)
{
    return node_numa_set(node, placement->numa_nodes) | numa_of_cpu_ids(node, placement->cpus);
}

static struct resize_cause *refuse_on(struct trial *trial, berth_resize_state verdict,
                                      enum mechanism mechanism, size_t container, numa_set set)
{
    struct resize_cause *made =
        trial_refuse(trial, verdict, mechanism, container, "cpu", wanted_cpu(trial, container));
    made->evidence.figure = trial->sizes->parts[container].allocated.request[RESOURCE_CPU];
    made->evidence.whole_cores = trial->node->cpus.options.full_pcpus_only;
    made->cause.numa_nodes = node_numa_ids(trial->node, set, trial->arena);
    trial->out_of_memory |= !made->cause.numa_nodes.ids;
    return made;
}

static int64_t count_unreserved(const struct cpu_manager *cpus, numa_set set)
{
    const cpu_bits *unusable = cpus->options.full_pcpus_only ? cpus->beside_reserved : cpus->reserved;
    int64_t count = 0;
    FOR_EACH_BIT (cpu, cpus->layout.all, cpus->layout.words)
        count += !bits_has(unusable, cpu) && numa_has(set, cpus->layout.places[cpu].group[LEVEL_NUMA]);
    return count;
}

/* Why the container cannot have this request wherever it is, or NULL. */
static const char *objection(const struct trial *trial, size_t container)
{
    const berth_decision *held = &trial->held->decision;
    const struct cpu_manager *cpus = &trial->node->cpus;
    int64_t wanted = wanted_cpu(trial, container);
    if (held->pool && held->pool->cpus.count)
        return "a pod's pool stays divided as it is";
    if (!held->containers[container]->cpus.count)
        return wanted % 1000 == 0 && !trial->sizes->pod_level
                   ? "it runs in the shared pool, and cannot move to CPUs of its own"
                   : NULL;
    if (wanted % 1000)
        return "it has CPUs of its own, and cannot move to the shared pool";
    if (held->containers[container]->role == BERTH_ROLE_INIT)
        return "an init container keeps its CPUs until it has run";
    if (cpus->options.full_pcpus_only && (size_t)(wanted / 1000) % cpus->layout.threads_per_core)
        return "full-pcpus-only gives whole cores only";
    return NULL;
}

void check_new_cpu_count(struct trial *trial, size_t container)
{
    if (!holds_cpus_and_devices(trial->held, container))
        return;
    const berth_placement *placement = trial->held->decision.containers[container];
    const char *why = objection(trial, container);
    numa_set set = numa_nodes_of(trial->node, placement);
    int64_t most = 1000 * count_unreserved(&trial->node->cpus, set);
    if (why)
        trial_refuse_change(trial, container, RESOURCE_CPU, why);
    else if (placement->cpus.count && wanted_cpu(trial, container) > most)
        refuse_on(trial, BERTH_RESIZE_INFEASIBLE, RESIZE_BEYOND_NUMA_NODES, container, set)
            ->evidence.availability.capacity = most;
}

/* Makes `kept` some of the container's CPUs, and frees the rest. */
static bool shrink(struct trial *trial, struct cpu_state *state, const cpu_bits *own, size_t count,
                   cpu_bits *kept)
{
    const struct cpu_manager *cpus = &trial->node->cpus;
    if (!cpu_take(cpus, own, count, &trial->node->search_arena, kept))
        return false;
    FOR_EACH_BIT (cpu, own, cpus->layout.words)
        cpu_set_free(cpus, state, cpu, !bits_has(kept, cpu));
    return true;
}

/* Makes `all` the container's CPUs and more, or defers the resize. */
static bool grow(struct trial *trial, struct cpu_state *state, size_t container, const cpu_bits *own,
                 cpu_bits *all)
{
    const struct cpu_manager *cpus = &trial->node->cpus;
    const berth_placement *placement = trial->held->decision.containers[container];
    struct cpu_request request = {wanted_cpu(trial, container) / 1000 - (int64_t)placement->cpus.count,
                                  numa_nodes_of(trial->node, placement), .confined = true};
    enum cpu_outcome outcome = cpu_allocate(cpus, state, request, &trial->node->search_arena, all);
    bits_add(all, own, cpus->layout.words);
    if (outcome == CPUS_TAKEN)
        return true;
    struct demand demand;
    if (outcome == CPUS_NO_MEMORY || !cpu_demand(cpus, state, request.count, true, trial->arena, &demand))
        return false;
    refuse_on(trial, BERTH_RESIZE_DEFERRED, RESIZE_WAITS_FOR_CPUS, container, request.hint)->cause.available =
        1000 * numa_sum(demand.rows->free, request.hint);
    return true;
}

/* NULL when out of memory. */
static const berth_placement *resize_container(struct trial *trial, struct cpu_state *state, size_t container,
                                               bool grows)
{
    const struct cpu_manager *cpus = &trial->node->cpus;
    berth_placement *placement =
        arena_copy(trial->arena, trial->held->decision.containers[container], sizeof *placement);
    cpu_bits *own = ARENA_NEW(trial->arena, cpu_bits, 2 * cpus->layout.words);
    if (!placement || !own)
        return NULL;
    cpu_bits *next = own + cpus->layout.words;
    for (EACH_OF(id, placement->cpus.ids, placement->cpus.count))
        bits_set(own, cpu_find(cpus, *id));
    if (!(grows ? grow(trial, state, container, own, next)
                : shrink(trial, state, own, (size_t)(wanted_cpu(trial, container) / 1000), next)))
        return NULL;
    placement->cpus = node_cpu_ids(trial->node, next, trial->arena);
    return placement->cpus.ids ? placement : NULL;
}

void find_new_cpus(struct trial *trial)
{
    const berth_decision *held = &trial->held->decision;
    const berth_placement **containers =
        arena_copy(trial->arena, held->containers, held->container_count * sizeof *containers);
    struct cpu_state state;
    trial->out_of_memory |= !containers || !cpu_state_copy(&trial->node->cpus, &state, trial->arena);
    /* What one container gives up, another may take. */
    for (int grows = 0; grows <= 1; grows++) {
        for (size_t i = 0; !trial->out_of_memory && i < held->container_count; i++) {
            int64_t has = 1000 * (int64_t)held->containers[i]->cpus.count, wanted = wanted_cpu(trial, i);
            if (!has || wanted == trial->sizes->parts[i].allocated.request[RESOURCE_CPU] ||
                objection(trial, i) || (wanted > has) != grows)
                continue;
            containers[i] = resize_container(trial, &state, i, grows);
            trial->out_of_memory |= !containers[i];
        }
    }
    trial->containers = containers;
}
