/* A pod that the kubelet has admitted may not have a sandbox for a long time, as when a volume is slow. The
 * report gives it the place that it would get now, so that the scheduler does not count those CPUs as free.
 */
#include "tools/agent/nri/plugin.h"

static bool add_device(berth_given *given, berth_given_device device, struct arena *arena)
{
    const berth_given_device **devices = (const berth_given_device **)given->devices;
    const berth_given_device **slot = ARENA_PUSH(arena, devices, given->device_count);
    given->devices = devices;
    device.size = sizeof device;
    return slot && (*slot = arena_copy(arena, &device, sizeof device));
}

static bool list_devices(const berth_decision *admitted, berth_given *given, struct arena *arena)
{
    for (size_t i = 0; i < admitted->container_count; i++) {
        const berth_placement *container = admitted->containers[i];
        for (size_t at = 0; at < container->device_count; at++) {
            const berth_device_grant *grant = container->devices[at];
            for (size_t id = 0; id < grant->id_count; id++)
                if (!add_device(
                        given,
                        (berth_given_device){0, container->name, grant->resource, .id = grant->ids[id]},
                        arena))
                    return false;
        }
    }
    return true;
}

static berth_status foresee_pod(struct specs *specs, berth_node *node, const berth_decision *admitted,
                                berth_error *error)
{
    struct spec spec = {0};
    if (!specs_copy(specs, admitted->uid, 0, &spec))
        return BERTH_OK;
    CLEANUP(release_pod) berth_pod *pod = spec.pod;
    CLEANUP(arena_free) struct arena arena = {0};
    berth_given given = {sizeof given};
    const berth_decision *decision;
    if (!list_devices(admitted, &given, &arena))
        return FAIL_MEMORY(error);
    TRY(berth->admit_given(node, pod, &given, BERTH_ADMIT_START, &decision, error));
    berth->decision_free(decision);
    return BERTH_OK;
}

berth_status foresee_pods(struct specs *specs, berth_node *node, berth_node *kubelet, berth_error *error)
{
    CLEANUP(release_view) const berth_view *placed = NULL;
    CLEANUP(release_view) const berth_view *admitted = NULL;
    CLEANUP(table_free) struct table known = {0};
    TRY(berth->node_view(node, &placed, error));
    TRY(berth->node_view(kubelet, &admitted, error));
    for (size_t i = 0; i < placed->pod_count; i++)
        if (!table_put(&known, placed->pods[i]->decision->uid, node))
            return FAIL_MEMORY(error);
    for (size_t i = 0; i < admitted->pod_count; i++)
        if (!table_get(&known, admitted->pods[i]->decision->uid))
            TRY(foresee_pod(specs, node, admitted->pods[i]->decision, error));
    return BERTH_OK;
}
