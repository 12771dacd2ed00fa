/* `aligned` on machines too large to try every placement. */
#include <stdio.h>
#include <string.h>

#include "tests/support/planted.h"

static void no_pod_of_up_to_four_containers_with_a_placement_is_rejected(void **state)
{
    (void)state;
    struct planted_tally tally = try_planted_pods(11, PLANT_LOOSE, 400, true);
    assert_int_equal(tally.rejected, 0);
    /* Else the search in order of preference has done it all, and the others were not tested. */
    assert_true(tally.not_exhaustive > 0);
}

static void no_narrow_containers_that_fit_exactly_are_rejected(void **state)
{
    (void)state;
    struct planted_tally tally = try_planted_pods(12, PLANT_EXACT, 400, true);
    assert_int_equal(tally.rejected, 0);
    assert_true(tally.not_exhaustive > 0);
}

static void few_wide_and_narrow_containers_that_fit_exactly_are_rejected(void **state)
{
    (void)state;
    assert_in_range(try_planted_pods(13, PLANT_EXACT_MIXED, 200, true).rejected, 0, 1);
}

#define NUMA_NODES(count)                                                                                    \
    "{kind: Machine, sockets: " #count ", coresPerNumaNode: 16, threadsPerCore: 2, memoryPerNumaNode: 64Gi}"

static void containers_that_cannot_be_packed_are_rejected_for_certain(void **state)
{
    (void)state;
    berth_node *node = open_node(NUMA_NODES(8), POLICY("aligned") STATIC_CPUS STATIC_MEMORY, NULL);
    CLEANUP(text_free) struct text pod = {0};
    /* No NUMA node takes three of them. */
    for (int i = 0; i < 17; i++)
        text_printf(&pod, "%scpu=%d memory=%dGi", i ? ";" : "", 11 + i % 5, 1 + i % 2);
    const berth_decision *decision = admit_pod(node, "a", text_string(&pod));
    assert_string_equal(decision->reason, "TopologyAffinityError");
    assert_true(decision->exhaustive);
    berth_decision_free(decision);
    berth_node_close(node);
}

static void the_containers_of_a_wide_pod_share_a_group_where_they_must(void **state)
{
    (void)state;
    berth_node *node = open_node(
        NUMA_NODES(24), POLICY("aligned") STATIC_CPUS STATIC_MEMORY "topologyManagerScope: pod", NULL);
    const berth_decision *decision = admit_pod(node, "a", "cpu=90 memory=460Gi; cpu=146 memory=460Gi");
    assert_true(decision->admitted && decision->exhaustive);
    assert_int_equal(decision->containers[0]->memory_nodes.count, 15);
    assert_int_equal(decision->containers[1]->memory_nodes.count, 15);
    berth_decision_free(decision);
    berth_node_close(node);
}

static berth_node *fork_under(berth_node *node, const char *policy)
{
    berth_config *config;
    berth_node *forked;
    assert_ok(berth_config_parse("policy", policy, strlen(policy), NULL, &config, &error));
    assert_ok(berth_node_fork(node, config, &forked, &error));
    berth_config_free(config);
    return forked;
}

/* The kubelet does not check a single NUMA node against its group, and so can promise memory twice. */
static bool breaks_a_group(const berth_view *before, const berth_decision *decision)
{
    size_t widths[BERTH_MAX_NUMA_NODES];
    for (size_t numa = 0; numa < before->machine->numa_count; numa++)
        widths[numa] = before->memory_groups[numa].count;
    for (size_t i = 0; i < decision->container_count; i++) {
        berth_id_list nodes = decision->containers[i]->memory_nodes;
        if (nodes.count == 1 && widths[nodes.ids[0]] > 1)
            return true;
        bool binds_others = decision->containers[i]->role != BERTH_ROLE_INIT || !decision->frees_init;
        for (size_t at = 0; binds_others && at < nodes.count; at++)
            widths[nodes.ids[at]] = nodes.count;
    }
    return false;
}

static bool admits_aligned(berth_node *node, const char *pod)
{
    const berth_explanation *explanation;
    const berth_view *before;
    assert_ok(berth_node_view(node, &before, &error));
    const berth_decision *decision = admit_pod(node, "new", pod);
    assert_ok(berth_explain(node, decision, &explanation, &error));
    bool is_aligned =
        decision->admitted && !explanation->misalignment_count && !breaks_a_group(before, decision);
    for (size_t i = 0; i < decision->container_count; i++)
        is_aligned &= decision->containers[i]->preferred;
    berth_view_free(before);
    berth_explanation_free(explanation);
    berth_decision_free(decision);
    berth_node_close(node);
    return is_aligned;
}

static void what_a_kubelet_policy_admits_aligned_is_admitted_whatever_the_budget(void **state)
{
    (void)state;
    static const char *const policies[] = {"best-effort", "restricted", "single-numa-node", "none"};
    uint64_t seed = 5;
    int compared = 0;
    for (int round = 0; round < 400; round++) {
        char kubelet[512], aligned[512], name[16];
        const char *scope = round % 3 ? "container" : "pod";
        snprintf(kubelet, sizeof kubelet, POLICY("%s") STATIC_CPUS STATIC_MEMORY "topologyManagerScope: %s",
                 policies[round % 4], scope);
        snprintf(aligned, sizeof aligned,
                 POLICY("aligned") STATIC_CPUS STATIC_MEMORY "topologyManagerScope: %s\nsearchStepBudget: %d",
                 scope, round % 5 ? 200000 : 100);
        berth_node *node = open_small_node(&seed, 2 + (int)random_below(&seed, 7), kubelet);
        for (int step = 0; step < 10; step++) {
            struct small_pod pod;
            random_small_pod(&seed, &pod);
            if (admits_aligned(fork_under(node, kubelet), pod.text)) {
                compared++;
                if (!admits_aligned(fork_under(node, aligned), pod.text))
                    fail_msg("%s\n%s\n%s", pod.text, kubelet, describe_state(node));
            }
            snprintf(name, sizeof name, "p%u", random_below(&seed, 4));
            assert_ok(berth_remove_pod(node, name, &error));
            berth_decision_free(admit_pod(node, name, pod.text));
        }
        berth_node_close(node);
    }
    assert_true(compared > 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_pod_of_up_to_four_containers_with_a_placement_is_rejected),
        cmocka_unit_test(no_narrow_containers_that_fit_exactly_are_rejected),
        cmocka_unit_test(few_wide_and_narrow_containers_that_fit_exactly_are_rejected),
        cmocka_unit_test(containers_that_cannot_be_packed_are_rejected_for_certain),
        cmocka_unit_test(the_containers_of_a_wide_pod_share_a_group_where_they_must),
        cmocka_unit_test(what_a_kubelet_policy_admits_aligned_is_admitted_whatever_the_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
