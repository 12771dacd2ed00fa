/* The fixes that common rejections get. property_test.c applies them. */
#include <stdio.h>

#include "kube/pod.h"
#include "tests/admit/explain/telling.h"

static void a_pod_that_fits_gets_no_fix(void **state)
{
    NODE(TWO_SOCKETS, STATIC_CPUS POLICY("restricted"), NULL);
    assert_string_equal(TELL_FIXES("cpu=30"), "retryable");
    run(node, "p", "cpu=30");
    assert_string_equal(TELL_FIXES("cpu=30"), "retryable");
}

static void unequal_widths_are_fixed_by_more_cpus_or_fewer_gpus(void **state)
{
    NODE(TWO_SOCKETS, STATIC_CPUS POLICY("restricted"), INVENTORY(TWO_GPUS_EACH));
    assert_string_equal(
        TELL_FIXES("cpu=8 " GPU "=3"),
        "hopeless\n"
        "c0 cpu=17 | raise cpu of container c0 from 8 to 17, as request and limit, so that it takes as many "
        "NUMA nodes as the other resources\n"
        "c0 " GPU "=2 | lower " GPU " of container c0 from 3 to 2, as request and limit\n"
        "{\"topologyManagerPolicy\":\"aligned\"} berth | set topologyManagerPolicy to aligned; a stock "
        "kubelet gets that policy from `berth-agent --nri`\n"
        "{\"topologyManagerPolicy\":\"best-effort\"} | set topologyManagerPolicy to best-effort");
}

static void memory_is_fixed_to_the_mebibyte_in_both_directions(void **state)
{
    NODE(TWO_SOCKETS, STATIC_CPUS STATIC_MEMORY POLICY("restricted"), NULL);
    const char *fixes = TELL_FIXES("cpu=4 memory=40Gi");
    assert_contains(fixes, "\nc0 memory=32Gi |");
    assert_contains(fixes, "\n{\"memoryManagerPolicy\":\"None\"} |");
    assert_contains(TELL_FIXES("cpu=20 memory=1Gi"), "\nc0 memory=32769Mi |");
}

static void the_nearest_count_is_found_far_from_the_request(void **state)
{
    NODE("{kind: Machine, sockets: 2, coresPerNumaNode: 128, threadsPerCore: 2, memoryPerNumaNode: 32Gi}",
         STATIC_CPUS POLICY("restricted"), INVENTORY(TWO_GPUS_EACH));
    assert_contains(TELL_FIXES("cpu=8 " GPU "=3"), "\nc0 cpu=257 |");
    assert_contains(TELL_FIXES("cpu=500 " GPU "=1"), "\nc0 cpu=256 |");
}

static void an_init_tie_is_fixed_by_scope_or_by_a_fraction(void **state)
{
    NODE(TWO_SOCKETS, STATIC_CPUS POLICY("single-numa-node"), NULL);
    run(node, "a", "cpu=12");
    const char *fixes = TELL_FIXES("init cpu=1; cpu=10");
    assert_contains(fixes, "retryable\ndefault/a | remove pod default/a, or wait for it to end\nc1 cpu=3 |");
    assert_contains(fixes, "\nc0 cpu=999m |");
    assert_contains(fixes, "\n{\"topologyManagerScope\":\"pod\"} |");
    assert_contains(fixes, "unaligned | set topologyManagerPolicy to best-effort; the pod is then admitted, "
                           "but not aligned: container c1 uses NUMA nodes 0-1");
}

static void an_odd_count_goes_either_way_and_other_cpu_options_stay(void **state)
{
    NODE(TWO_SOCKETS,
         STATIC_CPUS "cpuManagerPolicyOptions: {full-pcpus-only: 'true', strict-cpu-reservation: 'true'}",
         NULL);
    const char *fixes = TELL_FIXES("cpu=5");
    assert_contains(fixes, "\nc0 cpu=4 |");
    assert_contains(fixes, "\nc0 cpu=6 |");
    assert_contains(fixes, "\n{\"cpuManagerPolicyOptions\":{\"strict-cpu-reservation\":\"true\"}} |");
}

static void options_of_another_policy_are_replaced_in_the_same_fix(void **state)
{
    NODE("{kind: Machine, sockets: 10, coresPerNumaNode: 2, threadsPerCore: 2, memoryPerNumaNode: 4Gi}",
         STATIC_CPUS POLICY(
             "aligned") "topologyManagerPolicyOptions: {numa-allocation-strategy: least-allocated}",
         INVENTORY(NIC ": [" ON("n", "0") "]"));
    const char *fixes = TELL_FIXES("cpu=4 " NIC "=1");
    assert_contains(fixes, "{\"topologyManagerPolicy\":\"best-effort\",\"topologyManagerPolicyOptions\":"
                           "{\"max-allowable-numa-nodes\":\"10\"}} unaligned");
    assert_contains(fixes, "{\"numa-allocation-strategy\":\"least-allocated\",\"unaligned-resources\":\"" NIC
                           "\"}} berth unaligned");
}

static void whole_sockets_are_offered_where_one_numa_node_is_too_narrow(void **state)
{
    NODE(FOUR_NODES, STATIC_CPUS POLICY("restricted"), INVENTORY(TWO_GPUS_ON_0));
    assert_contains(TELL_FIXES("cpu=8 " GPU "=1"), "{\"alignment\":\"socket\"}} berth |");
    CLEANUP(close_node)
    berth_node *wide = open_node(FOUR_NODES, STATIC_CPUS POLICY("restricted"), INVENTORY(TWO_GPUS_EACH));
    assert_contains(
        tell_fixes(wide, make_pod("p", "cpu=2 " GPU "=3")),
        "{\"align-by-socket\":\"true\"},\"featureGates\":{\"CPUManagerPolicyAlphaOptions\":true}} |");
}

static void a_full_node_is_fixed_by_one_small_pod_or_a_higher_limit(void **state)
{
    NODE(TWO_SOCKETS, "maxPods: 2", NULL);
    run(node, "small", "cpu=1");
    run(node, "large", "cpu=8");
    assert_string_equal(TELL_FIXES("cpu=1"), "retryable\ndefault/small | remove pod default/small, or wait "
                                             "for it to end\n{\"maxPods\":3} | raise maxPods to 3");
}

static void removal_clears_the_numa_node_that_takes_the_fewest_pods(void **state)
{
    NODE(TWO_SOCKETS, STATIC_CPUS POLICY("single-numa-node"), NULL);
    const char *sizes[] = {"cpu=3", "cpu=3", "cpu=3", "cpu=3", "cpu=3", "cpu=6", "cpu=2", "cpu=6", "cpu=2"};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        char name[16];
        snprintf(name, sizeof name, "n%zu", i);
        run(node, name, sizes[i]);
    }
    run(node, "bystander", "cpu=0");
    assert_contains(TELL_FIXES("cpu=12"),
                    "retryable\ndefault/n5 default/n7 | remove pods default/n5 and default/n7,");
}

static void a_resource_that_the_node_lacks_can_only_be_dropped(void **state)
{
    NODE(TWO_SOCKETS, "{}", NULL);
    assert_string_equal(TELL_FIXES("cpu=1 hugepages-1Gi=2Gi"),
                        "hopeless\nc0 hugepages-1Gi=0 | lower hugepages-1Gi of container c0 from 2Gi to 0, "
                        "as request and limit, since the node has none");
}

static void an_unfinished_pod_is_refused(void **state)
{
    NODE(TWO_SOCKETS, "{}", NULL);
    CLEANUP(berth_pod_freep) berth_pod *pod = make_pod("p", "cpu=1");
    const berth_fixes *fixes;
    assert_ok(berth_pod_set_resource(pod, "c0", "cpu", "2", "2", &error));
    assert_refused(berth_find_fixes(node, pod, &fixes, &error), "berth_pod_finish");
}

static void a_nic_may_be_exempt_from_alignment_but_not_a_gpu(void **state)
{
    NODE(TWO_SOCKETS, POLICY("single-numa-node"), INVENTORY(TWO_GPUS_ON_0 NIC ": [" ON("n", "1") "]"));
    assert_contains(TELL_FIXES(GPU "=1 " NIC "=1"), "{\"unaligned-resources\":\"" NIC "\"}");
    CLEANUP(close_node)
    berth_node *split = open_node(TWO_SOCKETS, POLICY("single-numa-node"),
                                  INVENTORY(GPU ": [" ON("a", "0") SICK("b", "0") ON("c", "1") "]"));
    const char *fixes = tell_fixes(split, make_pod("p", GPU "=2"));
    assert_contains(fixes, "best-effort");
    assert_lacks(fixes, "unaligned-resources");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pod_that_fits_gets_no_fix),
        cmocka_unit_test(unequal_widths_are_fixed_by_more_cpus_or_fewer_gpus),
        cmocka_unit_test(memory_is_fixed_to_the_mebibyte_in_both_directions),
        cmocka_unit_test(the_nearest_count_is_found_far_from_the_request),
        cmocka_unit_test(an_init_tie_is_fixed_by_scope_or_by_a_fraction),
        cmocka_unit_test(an_odd_count_goes_either_way_and_other_cpu_options_stay),
        cmocka_unit_test(options_of_another_policy_are_replaced_in_the_same_fix),
        cmocka_unit_test(whole_sockets_are_offered_where_one_numa_node_is_too_narrow),
        cmocka_unit_test(a_full_node_is_fixed_by_one_small_pod_or_a_higher_limit),
        cmocka_unit_test(removal_clears_the_numa_node_that_takes_the_fewest_pods),
        cmocka_unit_test(a_resource_that_the_node_lacks_can_only_be_dropped),
        cmocka_unit_test(an_unfinished_pod_is_refused),
        cmocka_unit_test(a_nic_may_be_exempt_from_alignment_but_not_a_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
