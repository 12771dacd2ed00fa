/* Where the calling thread may run, and binding it. libnuma's higher calls print or exit when they fail,
 * so only its system call wrappers are used. */
#include <errno.h>
#include <numa.h>
#include <numaif.h>
#include <string.h>

#include "topology/machine/change.h"
#include "topology/machine/machine_builder.h"

enum {
    LONG_BITS = 8 * sizeof(unsigned long)
};

/* A set of CPUs or NUMA nodes, as the kernel takes it. */
struct kernel_set {
    unsigned long words[BERTH_MAX_CPUS / LONG_BITS];
};

static bool set_has(const struct kernel_set *set, uint32_t id)
{
    return id < BERTH_MAX_CPUS && set->words[id / LONG_BITS] >> id % LONG_BITS & 1;
}

static struct kernel_set set_of(berth_id_list list)
{
    struct kernel_set set = {0};
    for (size_t i = 0; i < list.count; i++)
        if (list.ids[i] < BERTH_MAX_CPUS)
            set.words[list.ids[i] / LONG_BITS] |= 1UL << list.ids[i] % LONG_BITS;
    return set;
}

static berth_status get_affinity(struct kernel_set *cpus, berth_error *error)
{
    *cpus = (struct kernel_set){0};
    if (numa_sched_getaffinity(0, &(struct bitmask){BERTH_MAX_CPUS, cpus->words}) < 0)
        return FAIL_ERRNO(error, "cannot read the thread's CPU affinity");
    return BERTH_OK;
}

static bool set_affinity(struct kernel_set *cpus)
{
    return numa_sched_setaffinity(0, &(struct bitmask){BERTH_MAX_CPUS, cpus->words}) == 0;
}

/* All of them where the kernel has no NUMA, or a container's seccomp profile hides the answer. */
static struct kernel_set allowed_memory_nodes(void)
{
    struct kernel_set nodes = {0};
    if (get_mempolicy(NULL, nodes.words, MAX_NUMA_ID + 2, NULL, MPOL_F_MEMS_ALLOWED) != 0)
        memset(&nodes, 0xff, sizeof nodes);
    return nodes;
}

static berth_status check_usable(const char *what, berth_id_list wanted, const struct kernel_set *usable,
                                 berth_error *error)
{
    for (size_t i = 0; i < wanted.count; i++)
        if (!set_has(usable, wanted.ids[i]))
            return FAIL(error, BERTH_BAD_INPUT, "cannot bind to %s %u: it is absent or outside this cgroup",
                        what, wanted.ids[i]);
    return BERTH_OK;
}

/* The kernel silently drops the CPUs that it cannot grant, so the result is read back. */
static berth_status bind_cpus(berth_id_list cpus, berth_error *error)
{
    struct kernel_set wanted = set_of(cpus), granted = {0};
    if (!cpus.count)
        return BERTH_OK;
    if (set_affinity(&wanted))
        TRY(get_affinity(&granted, error));
    else if (errno != EINVAL)
        return FAIL_ERRNO(error, "cannot bind to CPUs");
    return check_usable("CPU", cpus, &granted, error);
}

static berth_status bind_memory(berth_id_list nodes, berth_error *error)
{
    struct kernel_set wanted = set_of(nodes), allowed = allowed_memory_nodes();
    if (!nodes.count)
        return BERTH_OK;
    TRY(check_usable("NUMA node", nodes, &allowed, error));
    if (set_mempolicy(MPOL_BIND, wanted.words, MAX_NUMA_ID + 2) == 0)
        return BERTH_OK;
    /* A kernel without NUMA has all its memory on node 0. */
    if (errno == ENOSYS && nodes.count == 1 && nodes.ids[0] == 0)
        return BERTH_OK;
    return FAIL_ERRNO(error, "cannot bind memory%s",
                      errno == EPERM ? " (in a container, that needs the capability SYS_NICE)" : "");
}

berth_status berth_bind(berth_id_list cpus, berth_id_list memory_nodes, berth_error *error)
{
    struct kernel_set before;
    TRY(get_affinity(&before, error));
    berth_status status = bind_cpus(cpus, error);
    if (status == BERTH_OK)
        status = bind_memory(memory_nodes, error);
    if (status != BERTH_OK && cpus.count)
        set_affinity(&before);
    return status;
}

static berth_status keep_what_the_thread_may_use(berth_machine *machine, const void *affinity,
                                                 berth_error *error)
{
    struct kernel_set nodes = allowed_memory_nodes();
    for (size_t i = 0; i < machine->cpu_count; i++)
        machine->cpus[i].allowed &= set_has(affinity, machine->cpus[i].id);
    for (numa_index node = 0; node < machine->numa_count; node++)
        machine->numa[node].allowed &= set_has(&nodes, machine->numa[node].id);
    return machine_drop_disallowed(machine, error);
}

berth_status berth_machine_keep_allowed(berth_machine *machine, berth_error *error)
{
    struct kernel_set affinity;
    TRY(get_affinity(&affinity, error));
    return machine_change(machine, keep_what_the_thread_may_use, &affinity, error);
}
