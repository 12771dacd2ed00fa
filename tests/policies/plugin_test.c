/* Policy plugins that go wrong, and a host's own hint provider. */
#include <stdio.h>
#include <string.h>

#include <berth/explain.h>

#include "tests/support/random_pod.h"

#define TWO_GPUS                                                                                             \
    "{kind: DeviceInventory, resources: {" GPU                                                               \
    ": [{id: gpu-0, numaNodes: [0]}, {id: gpu-1, numaNodes: [1]}]}}"

static berth_status open_with(const char *file, const char *name, const char *option, berth_node **node,
                              berth_error *error)
{
    char policy[1024];
    const char *build = getenv("BERTH_BUILD");
    snprintf(policy, sizeof policy,
             STATIC_CPUS STATIC_MEMORY "topologyManagerPolicyPlugin: '%s/%s'\ntopologyManagerPolicy: "
                                       "%s\ntopologyManagerPolicyOptions: {%s}\n",
             build ? build : "build", file, name, option);
    return try_open_node(TWO_SOCKETS, policy, TWO_GPUS, (berth_node_options){0}, node, error);
}

static void a_plugin_that_cannot_be_used_is_refused_with_the_cause(void **state)
{
    (void)state;
    berth_node *node;
    assert_refused(open_with("absent.so", "faulty", "", &node, &error), "absent.so");
    assert_refused(open_with("libberth.so", "faulty", "", &node, &error),
                   "does not define berth_policy_plugin");
    assert_refused(open_with("tests/policies/other-abi.so", "faulty", "", &node, &error),
                   "does not speak policy ABI 1");
    assert_refused(open_with("tests/policies/faulty.so", "other", "", &node, &error), "is called \"faulty\"");
    assert_refused(open_with("tests/policies/faulty.so", "faulty", "colour: red", &node, &error),
                   "policy:7: topologyManagerPolicyOptions: policy faulty has no option \"colour\"");
}

static void a_placement_that_is_not_valid_is_an_error_and_changes_nothing(void **state)
{
    (void)state;
    static const char *const faults[][2] = {
        {"fault: no-size", "did not set berth_allocation.size"},
        {"fault: unknown-container", "which the pod does not have"},
        {"fault: unknown-numa", "that the machine does not have"},
        {"fault: no-numa", "to no NUMA node"},
        {"fault: half", "without allocating all of container c0"},
        {"fault: quota", "CPU quota"},
        {"fault: memory", "memory of container c0 outside its hint"},
        {"fault: device", "chose devices of " GPU},
        {"fault: unknown-device", "chose devices of " GPU},
        {"fault: twice", "twice"},
    };
    berth_pod *pod = make_pod("a", "cpu=2 " GPU "=1");
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        berth_node *node;
        const berth_decision *decision;
        assert_ok(open_with("tests/policies/faulty.so", "faulty", faults[i][0], &node, &error));
        CLEANUP(freep) char *before = describe_state(node);
        assert_refused(berth_admit(node, pod, 0, &decision, &error), faults[i][1]);
        CLEANUP(freep) char *after = describe_state(node);
        assert_string_equal(before, after);
        berth_node_close(node);
    }
    berth_pod_free(pod);
}

static void a_policy_that_gives_no_reason_rejects_with_a_topology_error(void **state)
{
    (void)state;
    berth_node *node;
    assert_ok(open_with("tests/policies/faulty.so", "faulty", "fault: silent", &node, &error));
    assert_admission(node, "a", "cpu=2", "TopologyAffinityError");
    berth_node_close(node);
}

/* Each NUMA node has at most 7 CPUs left, so neither container fits on one. The plugin refuses the first. */
static void a_plugin_gets_the_causes_that_aligned_gets(void **state)
{
    (void)state;
    static const struct {
        const char *option;
        size_t cause_count;
        bool names_sockets;
    } refusals[] = {{"fault: one-wide", 1}, {"fault: narrowest", 2}, {"fault: sockets", 1, true}};
    berth_node *kubelet = open_node(TWO_SOCKETS, POLICY("restricted") STATIC_CPUS STATIC_MEMORY, NULL);
    berth_pod *filler = make_pod("filler", "cpu=9; cpu=9"), *pod = make_pod("a", "cpu=8; cpu=9");
    const berth_decision *running, *decision;
    assert_ok(berth_admit(kubelet, filler, 0, &running, &error));
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        berth_node *node;
        const berth_explanation *explanation;
        assert_ok(open_with("tests/policies/faulty.so", "faulty", refusals[i].option, &node, &error));
        assert_ok(berth_restore(node, running, 0, &error));
        assert_ok(berth_admit(node, pod, 0, &decision, &error));
        assert_ok(berth_explain(node, decision, &explanation, &error));
        size_t of_containers = 0;
        for (size_t at = 0; at < decision->cause_count; at++)
            of_containers += decision->causes[at]->container != NULL;
        assert_int_equal(of_containers, refusals[i].cause_count);
        assert_int_equal(strstr(explanation->causes[0]->message, "whole sockets") != NULL,
                         refusals[i].names_sockets);
        berth_explanation_free(explanation);
        berth_decision_free(decision);
        berth_node_close(node);
    }
    berth_decision_free(running);
    berth_pod_free(filler);
    berth_pod_free(pod);
    berth_node_close(kubelet);
}

/* Each container needs one of what `context` has on each NUMA node. */
static int64_t demand_queue(void *context, const berth_pod *pod, const char *container, int64_t *available,
                            int64_t *total)
{
    (void)pod, (void)container;
    memcpy(available, context, 2 * sizeof *available);
    total[0] = total[1] = 1;
    return 1;
}

static void a_hint_provider_of_the_host_takes_part_under_every_policy(void **state)
{
    (void)state;
    static const char *const policies[] = {POLICY("restricted") STATIC_CPUS, POLICY("aligned") STATIC_CPUS};
    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        int64_t queues[] = {0, 1};
        const berth_hint_provider provider = {sizeof provider, "example.com/queue", demand_queue, queues},
                                  *providers[] = {&provider};
        berth_node *node;
        assert_ok(try_open_node(TWO_SOCKETS, policies[i], NULL,
                                (berth_node_options){.hint_providers = providers, .hint_provider_count = 1},
                                &node, &error));
        assert_admission(node, "a", "cpu=2", "numa=1 cpus=8,24");
        assert_admission(node, "two-containers-and-one-queue", "cpu=2; cpu=2", "TopologyAffinityError");
        queues[1] = 0;
        assert_admission(node, "none-left", "cpu=2", "TopologyAffinityError");
        berth_node_close(node);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plugin_that_cannot_be_used_is_refused_with_the_cause),
        cmocka_unit_test(a_placement_that_is_not_valid_is_an_error_and_changes_nothing),
        cmocka_unit_test(a_policy_that_gives_no_reason_rejects_with_a_topology_error),
        cmocka_unit_test(a_plugin_gets_the_causes_that_aligned_gets),
        cmocka_unit_test(a_hint_provider_of_the_host_takes_part_under_every_policy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
