/* Holding a pod as it was placed elsewhere, and changes to a node's devices while pods hold them. */
#include <string.h>

#include "admit/node/node.h"
#include "tests/support/random_pod.h"

#define PINNING POLICY("restricted") STATIC_CPUS STATIC_MEMORY
#define GPUS(first)                                                                                          \
    "{kind: DeviceInventory, resources: {" GPU ": [{id: " first                                              \
    ", numaNodes: [0]}, {id: gpu-1, numaNodes: [1]}]}}"
#define ONE_SOCKET(memory) "{kind: Machine, coresPerNumaNode: 32, memoryPerNumaNode: " memory "}"

static const berth_decision *placed_elsewhere(const char *containers)
{
    berth_node *node = open_node(TWO_SOCKETS, PINNING, GPUS("gpu-0"));
    const berth_decision *decision = admit_pod(node, "moved", containers);
    assert_true(decision->admitted);
    berth_node_close(node);
    return decision;
}

static void assert_not_restored(berth_node *node, const char *containers, const char *words)
{
    const berth_decision *decision = placed_elsewhere(containers);
    CLEANUP(freep) char *before = describe_state(node);
    assert_refused(berth_restore(node, decision, BERTH_ADMIT_START, &error), words);
    CLEANUP(freep) char *after = describe_state(node);
    assert_string_equal(before, after);
    berth_decision_free(decision);
    berth_node_close(node);
}

static void what_the_machine_lacks_or_the_policy_forbids_is_named(void **state)
{
    (void)state;
    const char *small = "cpu=2 memory=8Gi " GPU "=1";
    assert_not_restored(open_node(TWO_SOCKETS, PINNING, NULL), small,
                        "devices of " GPU ", which the node does not have");
    assert_not_restored(open_node(TWO_SOCKETS, PINNING, GPUS("other")), small,
                        GPU " gpu-0, which the node does not have");
    assert_not_restored(open_node(TWO_SOCKETS, STATIC_CPUS, NULL), "cpu=2",
                        "memoryManagerPolicy is not Static");
    assert_not_restored(open_node(TWO_SOCKETS, STATIC_MEMORY, NULL), "cpu=2",
                        "cpuManagerPolicy is not static");
    assert_not_restored(open_node(ONE_SOCKET("64Gi"), PINNING, NULL), "cpu=16",
                        "NUMA node 1, which the machine does not have");
    assert_not_restored(open_node(ONE_SOCKET("4Gi"), PINNING, NULL), "cpu=2 memory=8Gi",
                        "8589934592 bytes of memory");
    assert_not_restored(
        open_node("{kind: Machine, coresPerNumaNode: 8, memoryPerNumaNode: 8Gi}", PINNING, NULL), "cpu=2",
        "CPU 17, which no NUMA node");
}

static berth_node *node_with(const char *name, const char *containers)
{
    berth_node *node = open_node(TWO_SOCKETS, PINNING, GPUS("gpu-0"));
    berth_decision_free(admit_pod(node, name, containers));
    return node;
}

static void the_pod_that_holds_the_same_is_named(void **state)
{
    (void)state;
    assert_not_restored(node_with("first", "cpu=2"), "cpu=2",
                        "default/moved, container c0: CPU 1 is held by default/first too");
    assert_not_restored(node_with("first", "cpu=500m " GPU "=1"), "cpu=2 " GPU "=1",
                        GPU " gpu-0 is held by default/first too");
    assert_not_restored(node_with("moved", "cpu=500m"), "cpu=2", "already holds a pod with uid moved");
}

static void a_resource_that_appears_late_counts_the_pods_that_asked_for_it_before(void **state)
{
    (void)state;
    berth_node *node = open_node(TWO_SOCKETS, STATIC_CPUS, NULL);
    assert_admission(node, "early", "cpu=500m " GPU "=1", "");
    assert_ok(node_update_devices(node, GPU, &(struct device){"gpu-0", 1, true}, 1, &error));
    assert_admission(node, "late", "cpu=500m " GPU "=1", "OutOf" GPU);
    assert_ok(berth_remove_pod(node, "early", &error));
    assert_admission(node, "late", "cpu=500m " GPU "=1", "gpu-0");
    berth_node_close(node);
}

static void a_device_that_is_withdrawn_and_comes_back_is_still_held(void **state)
{
    (void)state;
    const struct device both[] = {{"gpu-1", 2, true}, {"gpu-0", 1, true}};
    berth_node *node = node_with("holder", "cpu=500m " GPU "=1"), *fork;
    assert_ok(node_update_devices(node, GPU, both, 1, &error));
    assert_ok(berth_node_fork(node, NULL, &fork, &error));
    assert_ok(berth_remove_pod(fork, "holder", &error));
    assert_admission(fork, "a", "cpu=500m " GPU "=1", "numa=1 memory=1 gpu-1");
    assert_ok(node_update_devices(node, GPU, both, 2, &error));
    assert_admission(node, "a", "cpu=500m " GPU "=1", "numa=1 memory=1 gpu-1");
    berth_node_close(fork);
    berth_node_close(node);
}

static void play_next(berth_node *node, berth_reader *reader)
{
    const berth_step *step;
    assert_ok(berth_reader_next(reader, &step, &error));
    assert_ok(
        (step->kind == BERTH_STEP_APPLY ? berth_node_apply : berth_node_retract)(node, step->object, &error));
}

static size_t count_devices(berth_node *node)
{
    const berth_view *view;
    assert_ok(berth_node_view(node, &view, &error));
    size_t count = view->device_count;
    berth_view_free(view);
    return count;
}

#define SLICE                                                                                                \
    "{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: s}, spec: {driver: a.com, "      \
    "allNodes: true, pool: {name: p, resourceSliceCount: 1}, devices: [{name: d}]}}"

static void a_deleted_slice_takes_its_devices_away(void **state)
{
    (void)state;
    const char *text = SLICE "\n---\n{type: DELETED, object: " SLICE "}";
    berth_node *node = open_node(TWO_SOCKETS, STATIC_CPUS, NULL);
    berth_reader *reader;
    assert_ok(berth_reader_new(NULL, &reader, &error));
    assert_ok(berth_reader_add_text(reader, "slices", text, strlen(text), &error));
    play_next(node, reader);
    assert_int_equal(count_devices(node), 1);
    play_next(node, reader);
    assert_int_equal(count_devices(node), 0);
    berth_reader_free(reader);
    berth_node_close(node);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_the_machine_lacks_or_the_policy_forbids_is_named),
        cmocka_unit_test(the_pod_that_holds_the_same_is_named),
        cmocka_unit_test(a_resource_that_appears_late_counts_the_pods_that_asked_for_it_before),
        cmocka_unit_test(a_device_that_is_withdrawn_and_comes_back_is_still_held),
        cmocka_unit_test(a_deleted_slice_takes_its_devices_away),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
