/* Works out the CPUs' NUMA nodes, sockets, cores and caches where a machine's outline leaves them out. */
#include <inttypes.h>

#include "topology/machine/read/outline.h"

#define ADD_TABLE "add the output of `lscpu -e` to the machine"

#define FOR_EACH_ONLINE(cpu, outline)                                                                        \
    for (struct outline_cpu *cpu = next_online(outline, (outline)->cpus); (cpu);                             \
         (cpu) = next_online(outline, (cpu) + 1))

static struct outline_cpu *next_online(struct outline *outline, struct outline_cpu *cpu)
{
    while (cpu < outline->cpus + BERTH_MAX_CPUS && !cpu->online)
        cpu++;
    return cpu < outline->cpus + BERTH_MAX_CPUS ? cpu : NULL;
}

static int64_t count_online(struct outline *outline)
{
    int64_t count = 0;
    FOR_EACH_ONLINE (cpu, outline)
        count++;
    return count;
}

/* The ids below the highest that no NUMA node has; else the next one. */
static int list_missing_numa_nodes(const struct outline *outline, int64_t ids[BERTH_MAX_NUMA_NODES])
{
    int count = 0, at = 0;
    for (int64_t id = 0; at < outline->numa_count && count < BERTH_MAX_NUMA_NODES; id++)
        if (outline->numa[at].id == id)
            at++;
        else
            ids[count++] = id;
    if (!count)
        ids[count++] = outline->numa_count;
    return count;
}

/* nvidia-smi lists only the CPUs near a GPU. Each run of the others goes in turn to a node that it omits. */
static berth_status take_cpus_near_gpus(struct outline *outline)
{
    const struct gpu_matrix *gpus = &outline->gpus;
    int64_t end = 0;
    for (int gpu = 0; gpu < gpus->gpu_count; gpu++) {
        const struct mask *cpus = &gpus->affinities[gpu].cpus;
        size_t named = mask_first(&gpus->affinities[gpu].numa_nodes);
        int64_t node = named == NO_BIT ? outline->numa_count : (int64_t)named;
        FOR_EACH_BIT (id, cpus->words, CPU_WORDS) {
            if (!outline->cpus[id].online)
                TRY(outline_list_cpu(outline, (int64_t)id, node));
            end = MAX(end, (int64_t)id + 1);
        }
    }
    int64_t missing[BERTH_MAX_NUMA_NODES], run = -1, last = -2;
    int count = list_missing_numa_nodes(outline, missing);
    for (int64_t id = 0; id < end; id++) {
        if (outline->cpus[id].online)
            continue;
        run += id != last + 1;
        last = id;
        TRY(outline_list_cpu(outline, id, missing[run % count]));
    }
    return BERTH_OK;
}

static berth_status find_cpus(struct outline *outline)
{
    int64_t listed = count_online(outline), total = outline->total.cpus, offline = 0;
    for (size_t id = 0; id < BERTH_MAX_CPUS; id++) {
        offline += outline->cpus[id].offline;
        outline->cpus[id].online &= !outline->cpus[id].offline;
    }
    for (int64_t id = 0; !listed && id < total; id++)
        TRY(outline_list_cpu(outline, id, NOT_GIVEN));
    if (!listed && total == NOT_GIVEN)
        TRY(take_cpus_near_gpus(outline));
    int64_t count = count_online(outline);
    if (!count)
        return OUTLINE_FAIL(outline, "this lists no CPU; add the output of `lscpu -e` and `numactl -H`");
    if (outline->lists_all_cpus || (total != NOT_GIVEN && count + offline >= total))
        return BERTH_OK;
    return outline_assume(
        outline, BERTH_UNKNOWN_ANYTHING, "cpu,memory,hugepages",
        "only some of the machine's CPUs and NUMA nodes may be listed, and no others are assumed",
        "add the whole output of `lscpu -e` and `numactl -H` to the machine");
}

/* Without NUMA, lscpu prints no nodes, and the kubelet has node 0. */
static berth_status complete_numa_nodes(struct outline *outline)
{
    int64_t total = outline->total.numa_nodes;
    bool any = false, guessed = false;
    FOR_EACH_ONLINE (cpu, outline)
        any |= cpu->numa_node != NOT_GIVEN;
    int64_t count = count_online(outline), at = 0, nodes = total > 0 ? total : MAX(outline->total.sockets, 1);
    FOR_EACH_ONLINE (cpu, outline) {
        struct outline_numa *node;
        if (any && cpu->numa_node == NOT_GIVEN)
            return OUTLINE_FAIL(outline, "no NUMA node lists CPU %td; was a line left out?",
                                cpu - outline->cpus);
        if (!any)
            cpu->numa_node =
                total <= 0 && cpu->socket != NOT_GIVEN ? cpu->socket : at++ * nodes / MAX(count, 1);
        guessed |= !any && cpu->numa_node > 0;
        TRY(outline_numa(outline, cpu->numa_node, &node));
    }
    if (guessed)
        return outline_assume(outline, BERTH_UNKNOWN_PLACE, "cpu,memory,hugepages",
                              "nothing says which CPUs each NUMA node has, so they are shared out in order",
                              "add the output of `numactl -H` to the machine");
    if (total > outline->numa_count)
        return OUTLINE_FAIL(outline,
                            "there are %" PRId64 " NUMA nodes, but only %d are listed; was a line left out?",
                            total, outline->numa_count);
    return BERTH_OK;
}

static numa_index index_of(const struct outline *outline, const struct outline_cpu *cpu)
{
    numa_index index = 0;
    while (outline->numa[index].id != cpu->numa_node)
        index++;
    return index;
}

/* Linux numbers the first thread of every core and then the second, if the NUMA nodes' CPUs allow it. */
static bool has_thread_stride(struct outline *outline, int64_t threads)
{
    int64_t count = count_online(outline), stride = count / threads;
    for (int64_t id = 0; id < count; id++)
        if (!outline->cpus[id].online || !stride ||
            outline->cpus[id].numa_node != outline->cpus[id % stride].numa_node)
            return false;
    return count % threads == 0 && !outline->adjacent_threads;
}

/* Without a count, two threads are assumed where each NUMA node has a range in each half of the ids. */
static int64_t likely_threads(struct outline *outline)
{
    if (outline->total.threads_per_core > 0)
        return outline->total.threads_per_core;
    bool has_ranges = outline->cpus[0].numa_node == outline->cpus[1].numa_node;
    bool several = false;
    FOR_EACH_ONLINE (cpu, outline)
        several |= cpu->numa_node != outline->cpus[0].numa_node;
    return several && has_ranges && has_thread_stride(outline, 2) ? 2 : 1;
}

static berth_status complete_cores(struct outline *outline)
{
    int64_t given = 0, count = count_online(outline);
    FOR_EACH_ONLINE (cpu, outline)
        given += cpu->core != NOT_GIVEN;
    if (given == count)
        return BERTH_OK;
    if (given)
        log_printf(outline->source.log, BERTH_LOG_WARNING,
                   "%s: `lscpu -e` has only %" PRId64 " of the %" PRId64 " CPUs, so it is not used",
                   outline->source.file, given, count);
    int64_t threads = likely_threads(outline), cores = MAX(count / threads, 1);
    bool strided = has_thread_stride(outline, threads);
    FOR_EACH_ONLINE (cpu, outline) {
        cpu->core = strided ? (cpu - outline->cpus) % cores : (cpu - outline->cpus) / threads;
        if (given)
            cpu->socket = cpu->cache = NOT_GIVEN;
    }
    if (outline->total.threads_per_core == 1)
        return BERTH_OK;
    const char *message = threads == 1 ? "nothing says which CPUs share a core, so each is taken for a core"
                                       : arena_printf(&outline->builder->machine->arena,
                                                      "nothing says which CPUs share a core, so CPU %" PRId64
                                                      " is taken for the second thread of CPU 0, and so on",
                                                      strided ? cores : 1);
    return outline_assume(outline, BERTH_UNKNOWN_PLACE, "cpu", message, ADD_TABLE);
}

/* The nodes of one socket are nearer to each other than Linux's distance for a remote node. */
static int64_t socket_by_distance(const struct outline *outline, numa_set with_cpus, numa_index index)
{
    int64_t sockets[BERTH_MAX_NUMA_NODES], count = 0;
    FOR_EACH_NUMA (node, with_cpus) {
        sockets[node] = count;
        FOR_EACH_NUMA (other, with_cpus & numa_below(node))
            if (other < outline->numa[node].distance_count &&
                outline->numa[node].distances[other] < REMOTE_DISTANCE)
                sockets[node] = sockets[other];
        count += sockets[node] == count;
        if (node == index)
            return sockets[node];
    }
    return 0;
}

static berth_status complete_sockets(struct outline *outline)
{
    numa_set with_cpus = 0;
    int64_t cores = 0, sockets = outline->total.sockets, by_node[BERTH_MAX_NUMA_NODES];
    bool complete = true;
    FOR_EACH_ONLINE (cpu, outline) {
        with_cpus |= numa_only(index_of(outline, cpu));
        cores = MAX(cores, cpu->core + 1);
        complete &= cpu->socket != NOT_GIVEN;
    }
    if (complete)
        return BERTH_OK;
    int nodes = numa_width(with_cpus);
    FOR_EACH_NUMA (node, with_cpus)
        by_node[node] = sockets > 0 ? numa_width(with_cpus & numa_below(node)) * sockets / nodes
                                    : socket_by_distance(outline, with_cpus, node);
    FOR_EACH_ONLINE (cpu, outline)
        cpu->socket = sockets > nodes ? cpu->core * sockets / cores : by_node[index_of(outline, cpu)];
    if (sockets > 0 && nodes % sockets == 0)
        return BERTH_OK;
    return outline_assume(outline, BERTH_UNKNOWN_PLACE, "cpu",
                          "nothing says which CPUs each socket has, so that follows from the NUMA nodes",
                          ADD_TABLE);
}

/* An L3 for each socket or NUMA node counts for nothing in the kubelet, so then none is missing. */
static void note_missing_caches(struct outline *outline)
{
    bool given = true;
    FOR_EACH_ONLINE (cpu, outline)
        given &= cpu->cache != NOT_GIVEN;
    outline->builder->machine->lacks_caches =
        !given &&
        (outline->total.caches == NOT_GIVEN || outline->total.caches > MAX(outline->total.sockets, 1));
}

berth_status outline_complete_cpus(struct outline *outline)
{
    TRY(find_cpus(outline));
    TRY(complete_numa_nodes(outline));
    TRY(complete_cores(outline));
    note_missing_caches(outline);
    return complete_sockets(outline);
}
