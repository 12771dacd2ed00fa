#include "tests/support/random_pod.h"

#include <stdio.h>
#include <string.h>

#include "base/id_list.h"

berth_node *open_small_node(uint64_t *seed, int numa_count, const char *policy)
{
    CLEANUP(text_free) struct text machine = {0}, inventory = {0};
    int per_socket = numa_count % 2 ? 1 : 1 + (int)random_below(seed, 2);
    text_printf(&machine,
                "{kind: Machine, sockets: %d, numaNodesPerSocket: %d, coresPerNumaNode: %d, threadsPerCore: "
                "2, memoryPerNumaNode: %dGi}",
                numa_count / per_socket, per_socket, SMALL_CPUS_PER_NUMA / 2, SMALL_GIB_PER_NUMA);
    text_puts(&inventory, "{kind: DeviceInventory, resources: {" GPU ": [{id: gpu, numaNodes: [0]}");
    for (int numa = 0; numa < numa_count; numa++) {
        for (uint32_t left = random_below(seed, numa ? 3 : 2); left; left--) {
            text_printf(&inventory, ", {id: gpu-%d-%u, numaNodes: [%d", numa, left, numa);
            if (numa && !random_below(seed, 6))
                text_puts(&inventory, ", 0");
            text_printf(&inventory, "], healthy: %s}", random_below(seed, 12) ? "true" : "false");
        }
    }
    text_puts(&inventory, "]}}");
    return open_node(text_string(&machine), policy, text_string(&inventory));
}

/* Mostly within a NUMA node that has `size`, and sometimes up to twice that. */
static int random_amount(uint64_t *seed, int size)
{
    return (int)random_below(seed, (uint32_t)(random_below(seed, 4) ? size / 2 + 1 : 2 * size));
}

void random_small_pod(uint64_t *seed, struct small_pod *pod)
{
    static const char *const roles[] = {
        [BERTH_ROLE_APP] = "", [BERTH_ROLE_INIT] = "init ", [BERTH_ROLE_SIDECAR] = "sidecar "};
    CLEANUP(text_free) struct text text = {0};
    pod->count = 1 + (int)random_below(seed, MAX_SMALL_CONTAINERS);
    int first_app = (int)random_below(seed, (uint32_t)pod->count);
    for (int i = 0; i < pod->count; i++) {
        struct small_container *container = &pod->containers[i];
        container->role = i >= first_app          ? BERTH_ROLE_APP
                          : random_below(seed, 2) ? BERTH_ROLE_INIT
                                                  : BERTH_ROLE_SIDECAR;
        container->cpus = random_amount(seed, SMALL_CPUS_PER_NUMA);
        container->gib = 1 + random_amount(seed, SMALL_GIB_PER_NUMA - 2);
        container->gpus = random_below(seed, 2) ? 0 : random_amount(seed, 2);
        text_printf(&text, "%s%scpu=%dm memory=%dGi", i ? "; " : "", roles[container->role],
                    container->cpus ? container->cpus * 1000 : 500, container->gib);
        if (container->gpus)
            text_printf(&text, " " GPU "=%d", container->gpus);
    }
    snprintf(pod->text, sizeof pod->text, "%s", text_string(&text));
}

typedef bool holding_test(const berth_placement *placement, const void *thing);

static bool has_cpu(const berth_placement *placement, const void *cpu)
{
    return id_list_has(placement->cpus, ((const berth_cpu_info *)cpu)->id);
}

static bool has_device(const berth_placement *placement, const void *thing)
{
    const berth_device_view *device = thing;
    for (size_t i = 0; i < placement->device_count; i++)
        for (size_t at = 0; at < placement->devices[i]->id_count; at++)
            if (strcmp(placement->devices[i]->resource, device->resource) == 0 &&
                strcmp(placement->devices[i]->ids[at], device->id) == 0)
                return true;
    return false;
}

/* Within a pod, only a plain init container may share something with a later one. */
static int count_holders(const berth_view *view, holding_test *has, const void *thing)
{
    int holders = 0;
    for (size_t pod = 0; pod < view->pod_count; pod++) {
        const berth_decision *decision = view->pods[pod]->decision;
        bool kept = false, lingers = false;
        for (size_t i = 0; i < decision->container_count; i++) {
            if (!has(decision->containers[i], thing))
                continue;
            assert_false(kept);
            kept = decision->containers[i]->role != BERTH_ROLE_INIT;
            lingers = !decision->frees_init || !view->pods[pod]->started;
        }
        holders += kept || lingers;
    }
    return holders;
}

static void assert_sound_memory(const berth_view *view, const berth_resource_view *resource)
{
    int64_t pinned = 0;
    for (size_t pod = 0; pod < view->pod_count; pod++) {
        const berth_decision *decision = view->pods[pod]->decision;
        for (size_t i = 0; i < decision->container_count; i++) {
            const berth_placement *placement = decision->containers[i];
            bool finished = placement->role == BERTH_ROLE_INIT && i < view->pods[pod]->finished_before;
            for (size_t at = 0; !finished && at < placement->block_count; at++)
                pinned += strcmp(placement->blocks[at]->type, resource->name) == 0
                              ? placement->blocks[at]->bytes
                              : 0;
        }
    }
    for (size_t numa = 0; numa < view->machine->numa_count; numa++) {
        assert_in_range(resource->numa_free[numa], 0, resource->numa_allocatable[numa]);
        pinned -= resource->numa_allocatable[numa] - resource->numa_free[numa];
    }
    /* best-effort can hint at one NUMA node of a group, after which the kubelet's own state do not add up. */
    if (strcmp(view->topology_policy, "aligned") == 0 || strcmp(view->topology_policy, "none") == 0)
        assert_int_equal(pinned, 0);
}

void assert_sound_state(berth_node *node)
{
    const berth_view *view;
    assert_ok(berth_node_view(node, &view, &error));
    for (size_t i = 0; view->static_cpu && i < view->machine->cpu_count; i++) {
        const berth_cpu_info *cpu = view->machine->cpus[i];
        int states = count_holders(view, has_cpu, cpu) + id_list_has(view->reserved_cpus, cpu->id) +
                     id_list_has(view->free_cpus, cpu->id);
        assert_int_equal(states, cpu->numa_node >= 0);
    }
    for (size_t i = 0; i < view->device_count; i++)
        if (view->devices[i]->resource)
            assert_int_equal(count_holders(view, has_device, view->devices[i]), view->devices[i]->held);
    for (size_t i = 0; i < view->resource_count; i++) {
        assert_in_range(view->resources[i]->requested, 0, view->resources[i]->allocatable);
        if (strcmp(view->resources[i]->name, "memory") == 0)
            assert_sound_memory(view, view->resources[i]);
    }
    berth_view_free(view);
}
