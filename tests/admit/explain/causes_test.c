/* The cause that each kind of rejection gets, and its words. */
#include <stdio.h>
#include <string.h>

#include "admit/node/node.h"
#include "tests/admit/explain/telling.h"

static void an_init_container_ties_the_pod_to_a_full_numa_node(void **state)
{
    NODE(TWO_SOCKETS, STATIC_CPUS POLICY("single-numa-node"), NULL);
    run(node, "a", "cpu=12");
    assert_string_equal(
        TELL("init cpu=1; cpu=10"),
        "TopologyAffinityError\ninitContainer cpu | p/c1: wants 10 CPUs, which NUMA node 1 could give, but "
        "init container c0 tied it to NUMA node 0, which has only 3 CPUs for it; the kubelet makes a "
        "container's hint cover the CPUs that it can reuse | held by a=12000@0 | conflict cpu");
}

static void a_wide_init_container_ties_a_narrow_one_to_too_many_numa_nodes(void **state)
{
    NODE(TWO_SOCKETS, STATIC_CPUS POLICY("restricted"), NULL);
    assert_contains(TELL("init cpu=20; cpu=2"),
                    "must cover the CPUs that it can reuse from init container c0, on NUMA nodes 0-1");
}

static void an_init_containers_device_ties_the_pod_too(void **state)
{
    NODE(TWO_SOCKETS, POLICY("single-numa-node"), INVENTORY(TWO_GPUS_EACH));
    run(node, "a", GPU "=1");
    assert_contains(TELL("init " GPU "=1; " GPU "=2"),
                    "tied it to NUMA node 0, which has only 1 " GPU " for it");
}

static void cpus_that_an_init_container_left_behind_are_named(void **state)
{
    NODE(ONE_SOCKET, STATIC_CPUS POLICY("single-numa-node"), NULL);
    run(node, "web", "init cpu=1; cpu=2");
    run(node, "db", "cpu=12");
    assert_string_equal(
        TELL("cpu=1"), "TopologyAffinityError\nshortage cpu | p/c0: wants 1 CPU, but the whole node has none "
                       "free: of 16 in all, the system reserves 1, other pods hold 15; 1 CPU went to init "
                       "containers of web and will stay held, since no later container reused that; despite "
                       "the reason word, alignment is not the problem | held by db=12000@0 web=3000@0");
}

static void an_earlier_container_takes_the_place_that_a_later_one_needs(void **state)
{
    NODE(TWO_SOCKETS, STATIC_CPUS POLICY("single-numa-node"), INVENTORY(TWO_GPUS_ON_0));
    assert_contains(TELL("cpu=10; cpu=10 " GPU "=1"),
                    "p/c1: wants 10 CPUs and 1 " GPU
                    ", which NUMA node 0 could give until the pod's container c0 was put there");
}

static void gpus_wider_than_cpus_have_no_preferred_hint(void **state)
{
    NODE(TWO_SOCKETS, STATIC_CPUS POLICY("restricted"), INVENTORY(TWO_GPUS_EACH));
    assert_string_equal(TELL("cpu=8 " GPU "=3"),
                        "TopologyAffinityError\nwidths " GPU " | p/c0: wants 3 " GPU
                        ", which takes 2 NUMA nodes, but its 8 CPUs fit in 1; restricted needs the same "
                        "number for both | conflict cpu " GPU);
}

static void memory_wider_than_cpus_has_no_preferred_hint(void **state)
{
    NODE(TWO_SOCKETS, STATIC_CPUS STATIC_MEMORY POLICY("restricted"), NULL);
    assert_contains(TELL("cpu=1 memory=40Gi"),
                    "wants 40Gi of memory, which takes 2 NUMA nodes, but its 1 CPU fits in 1");
}

static void single_numa_node_refuses_a_request_wider_than_one(void **state)
{
    NODE(TWO_SOCKETS, STATIC_CPUS POLICY("single-numa-node"), NULL);
    assert_contains(TELL("cpu=20"), "widths cpu | p/c0: wants 20 CPUs, which takes 2 NUMA nodes, since the "
                                    "largest has 16; single-numa-node allows only one");
}

static void a_small_pod_blocks_wide_memory_with_its_group(void **state)
{
    NODE(TWO_SOCKETS, STATIC_MEMORY POLICY("restricted"), NULL);
    run(node, "small", "cpu=500m");
    const char *told = TELL("cpu=500m memory=40Gi");
    assert_contains(told, "UnexpectedAdmissionError\nmemoryGroup memory | p/c0: wants 40Gi of memory, which "
                          "takes 2 NUMA nodes, and the node has 62.9Gi free");
    assert_contains(told, "NUMA node 0 is a group of its own with 30.9Gi free, which leaves NUMA node 1 with "
                          "32Gi free | held by small=1073741824@0");
}

static void a_wide_group_keeps_out_narrow_memory(void **state)
{
    NODE(TWO_SOCKETS, STATIC_MEMORY POLICY("restricted"), NULL);
    run(node, "wide", "cpu=500m memory=40Gi");
    const char *told = TELL("cpu=500m memory=2Gi");
    assert_contains(told, "TopologyAffinityError\nmemoryGroup memory | p/c0: wants 2Gi of memory on one NUMA "
                          "node, and that much is free");
    assert_contains(told, "NUMA nodes 0-1 are a group with 23.9Gi free");
}

static void a_hint_that_cuts_across_groups_fails_in_allocate(void **state)
{
    NODE(TWO_SOCKETS, STATIC_CPUS STATIC_MEMORY POLICY("restricted") POD_SCOPE, NULL);
    assert_contains(TELL("cpu=1 memory=40Gi; cpu=1"), "p (all containers together): wants 41Gi of memory");
    CLEANUP(close_node)
    berth_node *lax = open_node(TWO_SOCKETS, STATIC_MEMORY POLICY("best-effort") POD_SCOPE, NULL);
    run(lax, "small", "cpu=500m");
    assert_contains(
        tell(lax, make_pod("p", "cpu=1 memory=20Gi; cpu=1 memory=20Gi")),
        "memoryGroup memory | p/c0: wants 20Gi of memory from a set that includes its hint, NUMA nodes 0-1");
}

static void free_cpus_on_two_numa_nodes_are_split(void **state)
{
    NODE(TWO_SOCKETS, STATIC_CPUS POLICY("restricted"), NULL);
    run(node, "a", "cpu=9");
    run(node, "b", "cpu=10");
    assert_string_equal(TELL("cpu=8"),
                        "TopologyAffinityError\nsplit cpu | p/c0: wants 8 CPUs and the node has 12 free, but "
                        "split up: at most 6 on any one NUMA node; restricted allows no more NUMA nodes than "
                        "the request would take on an empty machine | held by b=10000@1 a=9000@0");
}

static void a_reservation_on_every_numa_node_splits_a_whole_one(void **state)
{
    NODE(TWO_SOCKETS, "cpuManagerPolicy: static\nreservedSystemCPUs: '0,8'\n" POLICY("restricted"), NULL);
    assert_contains(TELL("cpu=16"), "but without those (CPUs 0,8) any one NUMA node can give at most 15");
    assert_contains(TELL("cpu=31"),
                    "even when empty the whole node has only 30: the system reserves 2 of its 32");
}

static void cpu_pods_strand_the_gpus(void **state)
{
    NODE(TWO_SOCKETS, STATIC_CPUS STATIC_MEMORY POLICY("single-numa-node"), INVENTORY(TWO_GPUS_ON_0));
    run(node, "batch", "cpu=12");
    run(node, "elsewhere", "cpu=4");
    assert_string_equal(
        TELL("cpu=8 " GPU "=2"),
        "TopologyAffinityError\ndisjoint cpu | p/c0: its 8 CPUs fit on NUMA node 1 and its 2 " GPU
        " fit on NUMA node 0, but no NUMA node has room for both: NUMA node 0 has only 3 CPUs free; "
        "single-numa-node needs them together | held by batch=12000@0 | conflict cpu " GPU);
}

static void three_resources_conflict_where_no_two_do(void **state)
{
    NODE(FOUR_NODES, STATIC_CPUS POLICY("restricted"),
         INVENTORY(GPU ": [" ON("g0", "0") ON("g1", "1") "]," NIC ": [" ON("n1", "1")
                       ON("n2", "2") "],"
                                     "example.com/fpga: [" ON("f0", "0") ON("f2", "2") "]"));
    const char *told = TELL("cpu=2 " GPU "=1 " NIC "=1 example.com/fpga=1");
    assert_contains(told, "no NUMA node has room for all of them");
    assert_contains(told, "| conflict example.com/fpga " GPU " " NIC);
}

static void half_reserved_cores_do_not_count(void **state)
{
    NODE(ONE_SOCKET, "cpuManagerPolicy: static\nreservedSystemCPUs: '1,6'\n" FULL_CORES, NULL);
    assert_string_equal(TELL("cpu=14"),
                        "SMTAlignmentError\npartialCores cpu | p/c0: wants 14 CPUs and the node has 14 free, "
                        "but full-pcpus-only counts only 12: the others share a core with a reserved CPU "
                        "(CPUs 1,6); reserve whole cores instead");
    assert_contains(TELL("cpu=3"), "oddCpuCount cpu | p/c0: wants 3 CPUs, but full-pcpus-only gives whole "
                                   "cores, so the count must be a multiple of a core's 2 threads");
    assert_contains(
        TELL("init cpu=8; cpu=8"),
        "counts only 4: the kubelet's check leaves out the CPUs that it could reuse from init container c0");
}

static void unhealthy_devices_are_blamed_only_where_they_would_help(void **state)
{
    NODE(TWO_SOCKETS, POLICY("restricted"),
         INVENTORY(GPU ": [" ON("g0", "0") SICK("g1", "0") ON("g2", "1") "]"));
    assert_contains(TELL(GPU "=3"), "unhealthyDevices " GPU " | p/c0: wants 3 " GPU
                                    ", but the node has only 2 healthy and free");
    assert_contains(TELL(GPU "=2"), "unhealthyDevices " GPU " | p/c0: wants 2 " GPU
                                    " on one NUMA node, where it would fit if");
    assert_contains(TELL(GPU "=4"), "shortage " GPU " | p/c0: wants 4 " GPU
                                    ", but even when empty the whole node has only 3");
}

static void a_limit_of_zero_needs_a_healthy_device(void **state)
{
    NODE(TWO_SOCKETS, "{}", INVENTORY(GPU ": [" SICK("g0", "0") "]"));
    assert_contains(TELL(GPU "=0"), "unhealthyDevices " GPU " | p/c0: names " GPU " with a limit of 0");
}

static void a_plugin_that_is_away_is_named_and_leaves_the_pod_retryable(void **state)
{
    NODE(TWO_SOCKETS, "{}", INVENTORY(GPU ": [" SICK("g0", "0") "]"));
    assert_string_equal(TELL_FIXES(GPU "=1"), "hopeless");
    device_manager_find(&node->devices, GPU)->plugin_away = true;
    assert_contains(TELL(GPU "=1"),
                    "plugin " GPU " | p/c0: wants 1 " GPU ", but the device plugin for it is not connected");
    assert_string_equal(TELL_FIXES(GPU "=1"), "retryable");
}

static void devices_without_a_numa_node_do_not_count_for_a_hint(void **state)
{
    NODE(TWO_SOCKETS, POLICY("restricted"), INVENTORY(GPU ": [" ON("g0", "0") "{id: g1}]"));
    assert_contains(TELL(GPU "=2"), "the node has 2 free, but only 1 with a known NUMA node");
}

static void overhead_is_blamed_when_the_containers_would_fit(void **state)
{
    NODE(ONE_SOCKET, "{}", NULL);
    const char *told =
        tell(node, play(node, POD_WITH("a", "cpu: 10", "")
                                  POD_WITH("p", "cpu: 6", "runtimeClassName: kata, overhead: {cpu: 250m}")));
    assert_string_equal(
        told,
        "OutOfcpu\noverhead cpu | p: its containers would fit, but the pod's overhead of 0.25 for runtime "
        "class kata brings its request to 6.25 CPUs, and the node has only 6 left | held by a=10000@");
}

static void every_cause_is_given_and_none_twice(void **state)
{
    NODE(TWO_SOCKETS, STATIC_CPUS POLICY("restricted") FULL_CORES "maxPods: 1\n", INVENTORY(TWO_GPUS_EACH));
    run(node, "a", "cpu=2");
    const char *told = TELL("cpu=40; cpu=3 memory=70Gi; cpu=3; cpu=2 " GPU "=3 hugepages-1Gi=1Gi");
    const char *starts[] = {"\nshortage cpu | p/c0",
                            "\noddCpuCount cpu | p/c1",
                            "\nwidths example.com/gpu | p/c3",
                            "\nshortage pods | p: the node is full: maxPods",
                            "\nshortage memory | p: requests 73Gi",
                            "\nunknownResource hugepages-1Gi"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        assert_contains(told, starts[i]);
    assert_int_equal(count_lines(told), 1 + COUNT_OF(starts));
}

static void another_operating_system_is_a_cause(void **state)
{
    NODE(ONE_SOCKET, "{}", NULL);
    assert_string_equal(tell(node, play(node, POD_WITH("p", "", "os: {name: windows}"))),
                        "PodOSNotSupported\noperatingSystem os | p: its spec.os.name is \"windows\", but the "
                        "node runs linux");
}

static void an_unknown_resource_is_a_cause_only_where_it_rejects(void **state)
{
    NODE(ONE_SOCKET, "{}", NULL);
    assert_lacks(TELL("cpu=99 example.com/typo=1"), "typo");
    node->reject_unknown_resources = true;
    assert_contains(
        TELL("example.com/typo=1"),
        "unknownResource example.com/typo | p: wants 1 example.com/typo, but the node has no such resource");
}

static void aligned_leaves_exempt_resources_out_of_a_conflict(void **state)
{
    NODE(TWO_SOCKETS,
         STATIC_CPUS POLICY("aligned") "topologyManagerPolicyOptions: {unaligned-resources: " NIC "}",
         INVENTORY(TWO_GPUS_ON_0 NIC ": [" ON("n", "1") "]"));
    run(node, "a", "cpu=12 " GPU "=1");
    const char *told = TELL("cpu=8 " GPU "=1 " NIC "=1");
    assert_contains(told, "NUMA node 0 has only 3 CPUs free; aligned needs them together");
    assert_lacks(told, NIC);
}

static void aligned_says_which_containers_compete(void **state)
{
    NODE(TWO_SOCKETS, STATIC_CPUS POLICY("aligned"), INVENTORY(TWO_GPUS_ON_0));
    assert_contains(TELL("cpu=10 " GPU "=1; cpu=2; cpu=10 " GPU "=1"),
                    "p: each container fits alone (c0 on NUMA node 0; c1 on any of NUMA nodes 0-1; c2 on "
                    "NUMA node 0), but aligned cannot place them all at once: NUMA node 0 has only 15 CPUs "
                    "free, and those that must go there want 20 CPUs");
}

static void a_policys_own_words_are_passed_on(void **state)
{
    NODE(TWO_SOCKETS, POLICY("aligned") "topologyManagerPolicyOptions: {allow-pod-annotations: 'true'}",
         NULL);
    berth_pod *pod = play(node, "{apiVersion: v1, kind: Pod, metadata: {name: p, annotations: "
                                "{berth/alignment: rack}}, spec: {containers: [{name: c}]}}");
    assert_contains(tell(node, pod), "policy topology | p: the annotation berth/alignment must be");
}

static void a_search_that_runs_out_says_so_and_a_diagnosis_does_not(void **state)
{
    NODE(FOUR_NODES, STATIC_CPUS POLICY("restricted") "searchStepBudget: 1\n", NULL);
    assert_contains(TELL("cpu=20"),
                    "searchBudget topology | p/c0: the search for NUMA nodes used up its 1 steps");
    const berth_decision *decision = admit_pod(node, "p", "cpu=40; cpu=20");
    assert_true(decision->exhaustive);
    berth_decision_free(decision);
}

static void sixty_four_numa_nodes_and_many_holders_stay_short(void **state)
{
    NODE("{kind: Machine, sockets: 64, coresPerNumaNode: 2, threadsPerCore: 2, memoryPerNumaNode: 4Gi}",
         STATIC_CPUS STATIC_MEMORY POLICY(
             "restricted") "topologyManagerPolicyOptions: {max-allowable-numa-nodes: '64'}",
         NULL);
    for (int i = 0; i < 64; i++) {
        char name[16];
        snprintf(name, sizeof name, "n%d", i);
        run(node, name, "cpu=3");
    }
    const char *told = TELL("cpu=2 memory=6Gi");
    assert_contains(told, "and so on for 61 more groups | held by n0=1073741824@0 n1=");
    assert_contains(told, "at most 1 on any one NUMA node");
    for (const char *message = told; (message = strstr(message, " | p/")); message++)
        assert_in_range(strcspn(message + 3, "|\n"), 40, 420);
}

static void holders_are_those_of_the_moment_and_outlive_it(void **state)
{
    NODE(ONE_SOCKET, STATIC_CPUS POLICY("aligned"), NULL);
    run(node, "a", "cpu=4");
    run(node, "b", "cpu=2");
    const berth_decision *decision = admit_pod(node, "p", "cpu=15");
    const berth_explanation *explanation;
    assert_ok(berth_explain(node, decision, &explanation, &error));
    berth_decision_free(decision);
    assert_ok(berth_remove_pod(node, "a", &error));
    assert_contains(TELL("cpu=15"), "held by b=2000@0");
    run(node, "c", "cpu=6");
    assert_contains(TELL("cpu=15"), "held by c=6000@0 b=2000@0");
    berth_node_close(STEAL(node));
    assert_string_equal(explanation->causes[0]->holders[0]->name, "a");
    berth_explanation_free(explanation);
}

static void holders_follow_a_pod_that_starts(void **state)
{
    NODE(ONE_SOCKET, STATIC_CPUS POLICY("aligned"), NULL);
    CLEANUP(berth_pod_freep) berth_pod *pod = make_pod("a", "init cpu=8; cpu=2");
    const berth_decision *decision;
    assert_ok(berth_admit(node, pod, 0, &decision, &error));
    berth_decision_free(decision);
    assert_contains(TELL("cpu=15"), "held by a=8000@0");
    node_container_added(node, node->first, 1);
    assert_contains(TELL("cpu=15"), "held by a=2000@0");
}

static void a_cause_without_evidence_is_told_by_its_detail(void **state)
{
    NODE(ONE_SOCKET, "{}", NULL);
    const berth_cause cause = {sizeof cause, BERTH_CAUSE_PLUGIN, "main", GPU,
                               .detail = "Allocate failed: no {driver}"};
    const berth_cause *causes[] = {&cause};
    struct admitted_pod *record = admitted_pod_new(&(berth_decision){
        .name = "p", .reason = "UnexpectedAdmissionError", .causes = causes, .cause_count = 1});
    const berth_explanation *explanation;
    assert_ok(berth_explain(node, &record->decision, &explanation, &error));
    assert_string_equal(explanation->causes[0]->message, "p/main: Allocate failed: no {driver}");
    berth_explanation_free(explanation);
    admitted_pod_release(record);
}

static void all_that_is_too_narrow_is_one_cause_with_a_conflict_of_two(void **state)
{
    NODE(TWO_SOCKETS, STATIC_CPUS STATIC_MEMORY POLICY("restricted"), INVENTORY(TWO_GPUS_EACH));
    assert_string_equal(
        TELL("cpu=8 memory=4Gi " GPU "=3"),
        "TopologyAffinityError\nwidths " GPU " | p/c0: wants 3 " GPU
        ", which takes 2 NUMA nodes, but its 8 CPUs fit in 1 and its 4Gi of memory fits in 1; "
        "restricted needs the same number for all of them | conflict cpu " GPU);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_init_container_ties_the_pod_to_a_full_numa_node),
        cmocka_unit_test(a_wide_init_container_ties_a_narrow_one_to_too_many_numa_nodes),
        cmocka_unit_test(an_init_containers_device_ties_the_pod_too),
        cmocka_unit_test(cpus_that_an_init_container_left_behind_are_named),
        cmocka_unit_test(an_earlier_container_takes_the_place_that_a_later_one_needs),
        cmocka_unit_test(gpus_wider_than_cpus_have_no_preferred_hint),
        cmocka_unit_test(memory_wider_than_cpus_has_no_preferred_hint),
        cmocka_unit_test(single_numa_node_refuses_a_request_wider_than_one),
        cmocka_unit_test(a_small_pod_blocks_wide_memory_with_its_group),
        cmocka_unit_test(a_wide_group_keeps_out_narrow_memory),
        cmocka_unit_test(a_hint_that_cuts_across_groups_fails_in_allocate),
        cmocka_unit_test(free_cpus_on_two_numa_nodes_are_split),
        cmocka_unit_test(a_reservation_on_every_numa_node_splits_a_whole_one),
        cmocka_unit_test(cpu_pods_strand_the_gpus),
        cmocka_unit_test(three_resources_conflict_where_no_two_do),
        cmocka_unit_test(half_reserved_cores_do_not_count),
        cmocka_unit_test(unhealthy_devices_are_blamed_only_where_they_would_help),
        cmocka_unit_test(a_limit_of_zero_needs_a_healthy_device),
        cmocka_unit_test(a_plugin_that_is_away_is_named_and_leaves_the_pod_retryable),
        cmocka_unit_test(devices_without_a_numa_node_do_not_count_for_a_hint),
        cmocka_unit_test(overhead_is_blamed_when_the_containers_would_fit),
        cmocka_unit_test(every_cause_is_given_and_none_twice),
        cmocka_unit_test(another_operating_system_is_a_cause),
        cmocka_unit_test(an_unknown_resource_is_a_cause_only_where_it_rejects),
        cmocka_unit_test(aligned_leaves_exempt_resources_out_of_a_conflict),
        cmocka_unit_test(aligned_says_which_containers_compete),
        cmocka_unit_test(a_policys_own_words_are_passed_on),
        cmocka_unit_test(a_search_that_runs_out_says_so_and_a_diagnosis_does_not),
        cmocka_unit_test(sixty_four_numa_nodes_and_many_holders_stay_short),
        cmocka_unit_test(holders_are_those_of_the_moment_and_outlive_it),
        cmocka_unit_test(holders_follow_a_pod_that_starts),
        cmocka_unit_test(a_cause_without_evidence_is_told_by_its_detail),
        cmocka_unit_test(all_that_is_too_narrow_is_one_cause_with_a_conflict_of_two),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
