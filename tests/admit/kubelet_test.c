/* The kubelet's rules and quirks, one at a time. */
#include <stdio.h>

#include "tests/support/random_pod.h"

#define GPUS                                                                                                 \
    "{kind: DeviceInventory, resources: {" GPU                                                               \
    ": [{id: gpu-0, numaNodes: [0]}, {id: gpu-1, numaNodes: [0]}, {id: gpu-2, numaNodes: [1]}, {id: gpu-3, " \
    "numaNodes: [1]}]}}"
#define CPU_OPTION(name)                                                                                     \
    "cpuManagerPolicyOptions: {" name ": 'true'}\nfeatureGates: {CPUManagerPolicyAlphaOptions: true}\n"
#define ONE_NODE "{kind: Machine, coresPerNumaNode: 4, threadsPerCore: 2, memoryPerNumaNode: 8Gi}"
#define SUB_NUMA                                                                                             \
    "{kind: Machine, sockets: 2, numaNodesPerSocket: 2, coresPerNumaNode: 4, coresPerCache: 2, "             \
    "memoryPerNumaNode: 8Gi, hugepagesPerNumaNode: {1Gi: 2}}"

struct step {
    const char *containers;
    const char *summary;
};

#define PLAY(machine, policy, inventory, ...)                                                                \
    play(open_node(machine, policy, inventory), (const struct step[]){__VA_ARGS__, {0}})

static void play(berth_node *node, const struct step *steps)
{
    for (char name[] = "a"; steps->containers; steps++, name[0]++)
        assert_admission(node, name, steps->containers, steps->summary);
    berth_node_close(node);
}

static void policy_none_allocates_without_a_hint(void **state)
{
    (void)state;
    PLAY(TWO_SOCKETS, STATIC_CPUS STATIC_MEMORY, GPUS, {"cpu=3 " GPU "=1", "cpus=1,16-17 memory=0 gpu-0"},
         {"cpu=1500m", "memory=0"});
}

static void resources_of_different_widths_have_no_preferred_hint(void **state)
{
    (void)state;
    PLAY(TWO_SOCKETS, POLICY("restricted") STATIC_CPUS, GPUS, {"cpu=2 " GPU "=3", "TopologyAffinityError"});
    PLAY(TWO_SOCKETS, POLICY("best-effort") STATIC_CPUS, GPUS,
         {"cpu=2 " GPU "=3", "numa~0-1 cpus=1,17 gpu-0,gpu-1,gpu-2"});
}

static void single_numa_node_reports_all_numa_nodes_as_no_affinity(void **state)
{
    (void)state;
    PLAY(ONE_NODE, POLICY("single-numa-node") STATIC_CPUS, NULL, {"cpu=2", "cpus=1,5"});
}

static void an_init_container_ties_the_pod_unless_the_scope_is_pod(void **state)
{
    (void)state;
    PLAY(TWO_SOCKETS, POLICY("restricted") STATIC_CPUS, NULL,
         {"init cpu=1; cpu=16", "TopologyAffinityError"});
    PLAY(TWO_SOCKETS, POLICY("restricted") STATIC_CPUS "topologyManagerScope: pod", NULL,
         {"init cpu=1; cpu=16", "numa=1 cpus=8; numa=1 cpus=8-15,24-31"});
}

static void an_init_container_hands_on_and_a_sidecar_keeps(void **state)
{
    (void)state;
    PLAY(TWO_SOCKETS, STATIC_CPUS, GPUS,
         {"init cpu=2 " GPU "=1; cpu=2 " GPU "=1", "cpus=1,17 gpu-0; cpus=1,17 gpu-0"},
         {"sidecar cpu=2 " GPU "=1; cpu=2 " GPU "=1", "cpus=2,18 gpu-1; cpus=3,19 gpu-2"});
}

static void memory_that_fits_nowhere_fails_only_in_allocate(void **state)
{
    (void)state;
    PLAY(TWO_SOCKETS, POLICY("restricted") STATIC_MEMORY, NULL, {"cpu=1", "numa=0 memory=0"},
         {"cpu=1 memory=40Gi", "UnexpectedAdmissionError"});
}

static void a_single_numa_node_is_not_checked_against_its_memory_group(void **state)
{
    (void)state;
    PLAY(TWO_SOCKETS, POLICY("best-effort") STATIC_MEMORY STATIC_CPUS, GPUS,
         {"cpu=500m memory=40Gi " GPU "=3", "numa=0-1 memory=0-1 gpu-0,gpu-1,gpu-2"},
         {"cpu=2", "numa~0-1 cpus=1,17 memory=0-1"});
    PLAY(SUB_NUMA, POLICY("best-effort") STATIC_MEMORY STATIC_CPUS, NULL,
         {"cpu=500m memory=7Gi", "numa=0-1 memory=0-1"}, {"cpu=500m memory=5Gi", "numa=2 memory=2"},
         {"cpu=3 memory=5Gi", "numa=3 cpus=12-14 memory=3"});
}

static void with_scope_pod_memory_types_of_init_containers_alone_have_no_say(void **state)
{
    (void)state;
    PLAY(SUB_NUMA, POLICY("restricted") STATIC_MEMORY "topologyManagerScope: pod", NULL,
         {"cpu=1 hugepages-1Gi=2Gi", "numa=0 memory=0"},
         {"init cpu=1 hugepages-1Gi=1Gi; cpu=1", "UnexpectedAdmissionError"});
}

static void reusable_cpus_do_not_count_under_full_pcpus_only(void **state)
{
    (void)state;
    PLAY(ONE_NODE, STATIC_CPUS CPU_OPTION("full-pcpus-only"), NULL, {"cpu=3", "SMTAlignmentError"},
         {"init cpu=4; cpu=4", "SMTAlignmentError"}, {"cpu=6", "cpus=1-3,5-7"});
}

static void each_cpu_option_changes_the_take(void **state)
{
    (void)state;
    PLAY(SUB_NUMA, STATIC_CPUS, NULL, {"cpu=6", "cpus=1-2,4-7"});
    PLAY(SUB_NUMA, STATIC_CPUS CPU_OPTION("distribute-cpus-across-numa"), NULL, {"cpu=6", "cpus=4-6,8-10"});
    PLAY(SUB_NUMA, STATIC_CPUS CPU_OPTION("prefer-align-cpus-by-uncorecache"), NULL, {"cpu=2", "cpus=2-3"});
    PLAY(ONE_NODE, STATIC_CPUS CPU_OPTION("distribute-cpus-across-cores"), NULL, {"cpu=2", "cpus=1-2"});
    PLAY(SUB_NUMA, POLICY("restricted") STATIC_CPUS CPU_OPTION("align-by-socket"), NULL,
         {"cpu=2; cpu=3; cpu=3; cpu=3",
          "numa=0 cpus=1-2; numa=1 cpus=3-5; numa=2 cpus=8-10; numa=3 cpus=11-13"});
}

static void a_device_limit_of_zero_fails_without_a_healthy_device(void **state)
{
    (void)state;
    PLAY(TWO_SOCKETS, STATIC_CPUS,
         "{kind: DeviceInventory, resources: {" GPU ": [{id: gpu-0, healthy: false}]}}",
         {"cpu=1 " GPU "=0", "UnexpectedAdmissionError"});
}

static void the_fit_check_comes_last_and_ignores_unknown_extended_resources(void **state)
{
    (void)state;
    PLAY(ONE_NODE, STATIC_CPUS "maxPods: 1", NULL, {"cpu=8", "UnexpectedAdmissionError"},
         {"cpu=7500m memory=9Gi", "OutOfcpu"}, {"cpu=1 memory=9Gi", "OutOfmemory"},
         {"cpu=1 hugepages-2Mi=2Mi", "OutOfhugepages-2Mi"}, {"cpu=1 example.com/absent=1", "cpus=4"},
         {"cpu=1", "OutOfpods"});
}

static void count_line(void *count, berth_log_level level, const char *message)
{
    assert_int_equal(level, BERTH_LOG_WARNING);
    assert_contains(message, "which the node does not have");
    ++*(int *)count;
}

static void each_unknown_resource_gets_one_warning_up_to_twenty(void **state)
{
    (void)state;
    int warnings = 0;
    berth_node *node;
    assert_ok(try_open_node(
        ONE_NODE, STATIC_CPUS, NULL,
        (berth_node_options){.log = &(berth_log){sizeof(berth_log), count_line, &warnings}}, &node, &error));
    for (int i = 0; i < 100; i++) {
        char containers[64];
        snprintf(containers, sizeof containers, "cpu=9 example.com/absent-%d=1 memory=0", i / 2);
        assert_admission(node, "a", containers, "OutOfcpu");
        assert_int_equal(warnings, MIN(i / 2 + 1, 20));
    }
    berth_node_close(node);
}

static void assert_built_pod(berth_node *node, berth_pod *pod, const char *summary)
{
    const berth_decision *decision;
    assert_refused(berth_admit(node, pod, BERTH_ADMIT_DRY_RUN, &decision, &error), "berth_pod_finish");
    assert_ok(berth_pod_finish(pod, &error));
    assert_ok(berth_admit(node, pod, BERTH_ADMIT_DRY_RUN, &decision, &error));
    assert_string_equal(summarize(decision), summary);
    berth_decision_free(decision);
}

static void claims_come_first_then_the_operating_system_and_overhead_counts_only_in_the_fit(void **state)
{
    (void)state;
    berth_node *node = open_node(ONE_NODE, STATIC_CPUS, NULL);
    berth_pod *pod = make_pod("a", "cpu=6");
    assert_ok(berth_pod_set_overhead(pod, "cpu", "1", &error));
    assert_built_pod(node, pod, "cpus=1-3,5-7");
    assert_ok(berth_pod_set_overhead(pod, "cpu", "1001m", &error));
    assert_built_pod(node, pod, "OutOfcpu");
    assert_ok(berth_pod_set_os(pod, "linux", "windows", &error));
    assert_built_pod(node, pod, "PodOSNotSupported");
    assert_ok(berth_pod_set_os(pod, "windows", "windows", &error));
    assert_built_pod(node, pod, "PodOSSelectorNodeLabelDoesNotMatch");
    assert_ok(berth_pod_use_claim(pod, "c0", "gpu", NULL, &error));
    assert_refused(berth_pod_finish(pod, &error), "not in spec.resourceClaims");
    assert_refused(berth_pod_add_claim(pod, "gpu", NULL, NULL, &error), "either");
    assert_ok(berth_pod_add_claim(pod, "gpu", NULL, "absent", &error));
    assert_built_pod(node, pod, "Unschedulable");
    berth_pod_free(pod);
    berth_node_close(node);
}

static void a_pod_that_the_node_holds_gets_the_placement_that_it_has(void **state)
{
    (void)state;
    berth_node *node = open_node(ONE_NODE, STATIC_CPUS, NULL);
    assert_admission(node, "a", "cpu=2", "cpus=1,5");
    assert_admission(node, "a", "cpu=2", "cpus=1,5");
    assert_ok(berth_remove_pod(node, "unknown", &error));
    berth_node_close(node);
}

static void add_container_frees_the_memory_of_init_containers_but_not_their_cpus(void **state)
{
    (void)state;
    berth_node *node = open_node(TWO_SOCKETS, POLICY("restricted") STATIC_CPUS STATIC_MEMORY, NULL);
    berth_pod *pod = make_pod("a", "init cpu=4 memory=30Gi; cpu=2");
    const berth_decision *decision;
    assert_ok(berth_admit(node, pod, 0, &decision, &error));
    assert_admission(node, "before", "cpu=2 memory=8Gi", "numa=1 cpus=8,24 memory=1");
    assert_refused(berth_add_container(node, "b", "c1", "id", NULL, &error), "no pod with uid b");
    assert_refused(berth_add_container(node, "a", "c2", "id", NULL, &error), "has no container c2");
    assert_ok(berth_add_container(node, "a", "c1", "id", NULL, &error));
    assert_refused(berth_add_container(node, "a", "c0", "id", NULL, &error), "already");
    assert_admission(node, "after", "cpu=2 memory=8Gi", "numa=0 cpus=3,19 memory=0");
    assert_ok(berth_remove_container(node, "id", &error));
    assert_ok(berth_add_container(node, "a", "c0", "id", NULL, &error));
    berth_decision_free(decision);
    berth_pod_free(pod);
    berth_node_close(node);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(policy_none_allocates_without_a_hint),
        cmocka_unit_test(resources_of_different_widths_have_no_preferred_hint),
        cmocka_unit_test(single_numa_node_reports_all_numa_nodes_as_no_affinity),
        cmocka_unit_test(an_init_container_ties_the_pod_unless_the_scope_is_pod),
        cmocka_unit_test(an_init_container_hands_on_and_a_sidecar_keeps),
        cmocka_unit_test(memory_that_fits_nowhere_fails_only_in_allocate),
        cmocka_unit_test(a_single_numa_node_is_not_checked_against_its_memory_group),
        cmocka_unit_test(with_scope_pod_memory_types_of_init_containers_alone_have_no_say),
        cmocka_unit_test(reusable_cpus_do_not_count_under_full_pcpus_only),
        cmocka_unit_test(each_cpu_option_changes_the_take),
        cmocka_unit_test(a_device_limit_of_zero_fails_without_a_healthy_device),
        cmocka_unit_test(the_fit_check_comes_last_and_ignores_unknown_extended_resources),
        cmocka_unit_test(each_unknown_resource_gets_one_warning_up_to_twenty),
        cmocka_unit_test(claims_come_first_then_the_operating_system_and_overhead_counts_only_in_the_fit),
        cmocka_unit_test(a_pod_that_the_node_holds_gets_the_placement_that_it_has),
        cmocka_unit_test(add_container_frees_the_memory_of_init_containers_but_not_their_cpus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
