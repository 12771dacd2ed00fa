/* What `aligned` admits that the kubelet does not, and which of several placements it prefers. */
#include <stdio.h>
#include <string.h>

#include "tests/support/random_pod.h"

#define ALIGNED POLICY("aligned") STATIC_CPUS
#define OPTIONS(text) "topologyManagerPolicyOptions: {" text "}\n"
#define NIC "example.com/nic"
#define INVENTORY(resources) "{kind: DeviceInventory, resources: {" resources "}}"
#define GPUS_ON_0 GPU ": [{id: gpu-0, numaNodes: [0]}, {id: gpu-1, numaNodes: [0]}]"
#define GPUS_ON_BOTH                                                                                         \
    GPU ": [{id: gpu-0, numaNodes: [0]}, {id: gpu-1, numaNodes: [0]}, {id: gpu-2, numaNodes: [1]}, {id: "    \
        "gpu-3, numaNodes: [1]}]"
#define NICS_ON_0 NIC ": [{id: nic-0, numaNodes: [0]}, {id: nic-1, numaNodes: [0]}]"
#define FOUR_NODES                                                                                           \
    "{kind: Machine, sockets: 4, coresPerNumaNode: 4, memoryPerNumaNode: 8Gi, distances: "                   \
    "[[10,30,30,20],[30,10,30,30],[30,30,10,30],[20,30,30,10]]}"

static void devices_may_be_wider_than_cpus_which_are_spread_beside_them(void **state)
{
    (void)state;
    berth_node *node = open_node(TWO_SOCKETS, ALIGNED STATIC_MEMORY, INVENTORY(GPUS_ON_BOTH));
    assert_admission(node, "a", "cpu=6 " GPU "=3", "numa=0-1 cpus=1-2,8,17-18,24 memory=0 gpu-0,gpu-1,gpu-2");
    berth_node_close(node);
}

static void cpus_that_one_numa_node_could_hold_are_never_split(void **state)
{
    (void)state;
    berth_node *node = open_node(TWO_SOCKETS, ALIGNED, NULL);
    assert_admission(node, "a", "cpu=10", "numa=0 cpus=1-5,17-21");
    assert_admission(node, "b", "cpu=10", "numa=1 cpus=8-12,24-28");
    assert_admission(node, "c", "cpu=8", "TopologyAffinityError");
    berth_node_close(node);
}

static void an_early_container_leaves_the_place_that_a_later_one_needs(void **state)
{
    (void)state;
    berth_node *node =
        open_node(TWO_SOCKETS, ALIGNED OPTIONS("numa-allocation-strategy: least-allocated"), NULL);
    assert_admission(node, "a", "init cpu=1; cpu=2; cpu=16",
                     "numa=0 cpus=16; numa=0 cpus=1,16; numa=1 cpus=8-15,24-31");
    berth_node_close(node);
}

static void what_no_container_reuses_is_held_until_the_pod_starts(void **state)
{
    (void)state;
    berth_node *node = open_node(TWO_SOCKETS, ALIGNED STATIC_MEMORY, INVENTORY(GPUS_ON_BOTH));
    berth_pod *pod = make_pod("a", "init cpu=14 memory=30Gi " GPU "=2; cpu=2 " GPU "=1");
    const berth_decision *decision;
    assert_ok(berth_admit(node, pod, 0, &decision, &error));
    assert_admission(node, "before", "cpu=500m " GPU "=1 memory=4Gi", "numa=1 memory=1 gpu-2");
    assert_ok(berth_add_container(node, "a", "c1", "id", NULL, &error));
    assert_admission(node, "after", "cpu=12 memory=29Gi " GPU "=1", "numa=0 cpus=2-7,18-23 memory=0 gpu-1");
    berth_decision_free(decision);
    berth_pod_free(pod);
    berth_node_close(node);
}

static void a_small_container_joins_the_memory_group_that_a_wide_one_needs(void **state)
{
    (void)state;
    berth_node *node =
        open_node(TWO_SOCKETS, POLICY("aligned") STATIC_MEMORY "topologyManagerScope: pod", NULL);
    assert_admission(node, "a", "cpu=1; cpu=1 memory=40Gi", "numa=0-1 memory=0-1; numa=0-1 memory=0-1");
    berth_node_close(node);
}

static void closer_numa_nodes_come_before_the_strategy(void **state)
{
    (void)state;
    berth_node *node =
        open_node(FOUR_NODES, ALIGNED OPTIONS("numa-allocation-strategy: least-allocated"), NULL);
    assert_admission(node, "a", "cpu=7", "numa=0,3 cpus=1-3,12-15");
    berth_node_close(node);
}

static void the_strategy_packs_or_spreads(void **state)
{
    (void)state;
    berth_node *packed = open_node(TWO_SOCKETS, ALIGNED, NULL);
    assert_admission(packed, "a", "cpu=2", "numa=0 cpus=1,17");
    assert_admission(packed, "b", "cpu=2", "numa=0 cpus=2,18");
    berth_node_close(packed);
    berth_node *spread =
        open_node(TWO_SOCKETS, ALIGNED OPTIONS("numa-allocation-strategy: least-allocated"), NULL);
    assert_admission(spread, "a", "cpu=2", "numa=1 cpus=8,24");
    assert_admission(spread, "b", "cpu=2", "numa=0 cpus=1,17");
    berth_node_close(spread);
}

static void cpus_beside_free_devices_are_left_for_the_pods_that_need_those(void **state)
{
    (void)state;
    berth_node *node = open_node(TWO_SOCKETS, ALIGNED, INVENTORY(GPUS_ON_0));
    assert_admission(node, "batch", "cpu=14", "numa=1 cpus=8-14,24-30");
    assert_admission(node, "train", "cpu=8 " GPU "=2", "numa=0 cpus=1-4,17-20 gpu-0,gpu-1");
    berth_node_close(node);
}

static void an_unaligned_resource_is_near_when_it_can_be_and_far_when_it_must(void **state)
{
    (void)state;
    berth_node *node = open_node(
        TWO_SOCKETS,
        ALIGNED OPTIONS("numa-allocation-strategy: least-allocated, unaligned-resources: 'a.com/b, " NIC "'"),
        INVENTORY(NICS_ON_0));
    assert_admission(node, "a", "cpu=12 " NIC "=1", "numa=0 cpus=1-6,17-22 nic-0");
    assert_admission(node, "b", "cpu=12 " NIC "=1", "numa=1 cpus=8-13,24-29 nic-1");
    assert_admission(node, "c", "cpu=1 " NIC "=1", "UnexpectedAdmissionError");
    berth_node_close(node);
}

static void full_pcpus_only_gives_whole_cores_and_the_kubelets_reason(void **state)
{
    (void)state;
    berth_node *node =
        open_node(TWO_SOCKETS,
                  POLICY("aligned") "cpuManagerPolicy: static\nreservedSystemCPUs: "
                                    "'0-1'\ncpuManagerPolicyOptions: {full-pcpus-only: 'true'}",
                  NULL);
    assert_admission(node, "odd", "cpu=2; cpu=3", "SMTAlignmentError");
    assert_admission(node, "a", "cpu=14", "numa=1 cpus=8-14,24-30");
    assert_admission(node, "b", "cpu=14", "TopologyAffinityError");
    berth_node_close(node);
}

static int admit_copies(berth_node *node, int count, const char *containers)
{
    int admitted = 0;
    for (int i = 0; i < count; i++) {
        char name[16];
        snprintf(name, sizeof name, "copy-%d", i);
        const berth_decision *decision = admit_pod(node, name, containers);
        const berth_id_list *set = decision->admitted ? &decision->containers[0]->numa_nodes : NULL;
        assert_true(!set ||
                    (set->count == (i < 4 ? 1U : 2U) && set->ids[0] / 4 == set->ids[set->count - 1] / 4));
        admitted += decision->admitted;
        berth_decision_free(decision);
    }
    berth_node_close(node);
    return admitted;
}

static void alignment_by_socket_uses_the_numa_nodes_that_have_no_gpu(void **state)
{
    (void)state;
    const char *machine = "{kind: Machine, sockets: 2, numaNodesPerSocket: 4, coresPerNumaNode: 16, "
                          "threadsPerCore: 2, memoryPerNumaNode: 64Gi}";
    CLEANUP(text_free) struct text gpus = {0};
    text_puts(&gpus, "kind: DeviceInventory\nresources:\n  " GPU ":\n");
    for (int i = 0; i < 8; i++)
        text_printf(&gpus, "  - {id: gpu-%d, numaNodes: [%d]}\n", i, i / 2 * 2);
    assert_int_equal(
        admit_copies(open_node(machine, ALIGNED STATIC_MEMORY, gpus.data), 8, "cpu=24 " GPU "=1"), 4);
    assert_int_equal(
        admit_copies(open_node(machine, ALIGNED STATIC_MEMORY OPTIONS("alignment: socket"), gpus.data), 8,
                     "cpu=24 " GPU "=1"),
        8);
}

static void a_pod_can_ask_for_socket_alignment_by_annotation(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"numa-node", "TopologyAffinityError"},
                                           {"socket", "numa=0-1 cpus=1-4 gpu-0"},
                                           {"rack", "TopologyAffinityError"}};
    berth_node *node =
        open_node("{kind: Machine, numaNodesPerSocket: 2, coresPerNumaNode: 4, memoryPerNumaNode: 8Gi}",
                  ALIGNED OPTIONS("allow-pod-annotations: true"), INVENTORY(GPUS_ON_0));
    berth_pod *pod = make_pod("a", "cpu=4 " GPU "=1");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const berth_decision *decision;
        assert_ok(berth_pod_set_annotation(pod, "berth/alignment", cases[i][0], &error));
        assert_ok(berth_pod_finish(pod, &error));
        assert_ok(berth_admit(node, pod, BERTH_ADMIT_DRY_RUN, &decision, &error));
        assert_string_equal(summarize(decision), cases[i][1]);
        berth_decision_free(decision);
    }
    berth_pod_free(pod);
    berth_node_close(node);
}

static void a_search_past_its_budget_says_so(void **state)
{
    (void)state;
    berth_node *node = open_node(FOUR_NODES, ALIGNED "searchStepBudget: 20", NULL);
    const berth_decision *decision = admit_pod(node, "a", "cpu=3; cpu=3; cpu=3; cpu=3; cpu=2");
    assert_string_equal(summarize(decision), "TopologyAffinityError");
    assert_false(decision->exhaustive);
    berth_decision_free(decision);
    berth_node_close(node);
}

static void a_search_past_its_budget_still_admits_with_the_best_that_it_found(void **state)
{
    (void)state;
    berth_node *node = open_node("{kind: Machine, sockets: 16, numaNodesPerSocket: 4, coresPerNumaNode: 4, "
                                 "memoryPerNumaNode: 8Gi, distances: {sameSocket: 12, otherSocket: 32}}",
                                 ALIGNED STATIC_MEMORY "searchStepBudget: 500", NULL);
    const berth_decision *decision = admit_pod(node, "a", "cpu=37 memory=70Gi; cpu=37 memory=70Gi");
    assert_true(decision->admitted);
    assert_false(decision->exhaustive);
    assert_sound_state(node);
    berth_decision_free(decision);
    berth_node_close(node);
}

static void a_bad_option_is_refused_with_its_line_and_what_it_takes(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {ALIGNED OPTIONS("alignment: core"), "policy:4: topologyManagerPolicyOptions: alignment cannot be "
                                             "\"core\"; it takes numa-node or socket"},
        {ALIGNED OPTIONS("unaligned-resources: cpu"), "it takes device resources"},
        {ALIGNED OPTIONS("allow-pod-annotations: maybe"), "it takes true or false"},
        {ALIGNED OPTIONS("strategy: most-allocated"),
         "has no option \"strategy\"; it takes alignment, numa-allocation-strategy"},
    };
    berth_node *node;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(try_open_node(TWO_SOCKETS, cases[i][0], NULL, (berth_node_options){0}, &node, &error),
                       cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(devices_may_be_wider_than_cpus_which_are_spread_beside_them),
        cmocka_unit_test(cpus_that_one_numa_node_could_hold_are_never_split),
        cmocka_unit_test(an_early_container_leaves_the_place_that_a_later_one_needs),
        cmocka_unit_test(what_no_container_reuses_is_held_until_the_pod_starts),
        cmocka_unit_test(a_small_container_joins_the_memory_group_that_a_wide_one_needs),
        cmocka_unit_test(closer_numa_nodes_come_before_the_strategy),
        cmocka_unit_test(the_strategy_packs_or_spreads),
        cmocka_unit_test(cpus_beside_free_devices_are_left_for_the_pods_that_need_those),
        cmocka_unit_test(an_unaligned_resource_is_near_when_it_can_be_and_far_when_it_must),
        cmocka_unit_test(full_pcpus_only_gives_whole_cores_and_the_kubelets_reason),
        cmocka_unit_test(alignment_by_socket_uses_the_numa_nodes_that_have_no_gpu),
        cmocka_unit_test(a_pod_can_ask_for_socket_alignment_by_annotation),
        cmocka_unit_test(a_search_past_its_budget_says_so),
        cmocka_unit_test(a_search_past_its_budget_still_admits_with_the_best_that_it_found),
        cmocka_unit_test(a_bad_option_is_refused_with_its_line_and_what_it_takes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
