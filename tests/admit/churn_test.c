/* What must hold after any sequence of admissions and removals. */
#include <stdio.h>
#include <string.h>

#include "tests/support/random_pod.h"

enum {
    NAMES = 10
};

static const char *const policies[] = {"none", "best-effort", "restricted", "single-numa-node", "aligned"};
static const char *const cpu_options[] = {
    "strict-cpu-reservation",       "full-pcpus-only",
    "distribute-cpus-across-numa",  "prefer-align-cpus-by-uncorecache",
    "distribute-cpus-across-cores",
};

static void write_policy(uint64_t *seed, int round, char *policy, size_t size)
{
    const char *option = cpu_options[random_below(seed, COUNT_OF(cpu_options))];
    snprintf(policy, size,
             STATIC_CPUS STATIC_MEMORY
             "topologyManagerPolicy: %s\ntopologyManagerScope: %s\n"
             "cpuManagerPolicyOptions: {%s: 'true'}\nfeatureGates: {CPUManagerPolicyAlphaOptions: true}\n",
             policies[(size_t)round % COUNT_OF(policies)], random_below(seed, 3) ? "container" : "pod",
             option);
}

static void assert_state_are(berth_node *node, const char *expected)
{
    CLEANUP(freep) char *state = describe_state(node);
    assert_string_equal(state, expected);
}

/* A dry run, and a fork, must foretell the admission; a dry run and a rejection must leave no trace. */
static bool admit_and_check(uint64_t *seed, berth_node *node, const char *name)
{
    struct small_pod small;
    random_small_pod(seed, &small);
    berth_pod *pod = make_pod(name, small.text);
    CLEANUP(freep) char *before = describe_state(node);
    const berth_decision *foretold, *decision;
    assert_ok(berth_admit(node, pod, BERTH_ADMIT_DRY_RUN, &foretold, &error));
    assert_state_are(node, before);
    CLEANUP(freep) char *summary = strdup(summarize(foretold));
    if (!random_below(seed, 8)) {
        berth_node *fork;
        assert_ok(berth_node_fork(node, NULL, &fork, &error));
        assert_state_are(fork, before);
        assert_admission(fork, name, small.text, summary);
        berth_node_close(fork);
    }
    assert_ok(berth_admit(node, pod, random_below(seed, 4) ? BERTH_ADMIT_START : 0, &decision, &error));
    assert_string_equal(summarize(decision), summary);
    bool admitted = decision->admitted;
    if (!admitted)
        assert_state_are(node, before);
    berth_decision_free(foretold);
    berth_decision_free(decision);
    berth_pod_free(pod);
    return admitted;
}

static int churn(uint64_t *seed, berth_node *node)
{
    CLEANUP(freep) char *empty = describe_state(node);
    int admitted = 0;
    char name[16];
    for (int step = 0; step < 40; step++) {
        snprintf(name, sizeof name, "p%u", random_below(seed, NAMES));
        assert_ok(berth_remove_pod(node, name, &error));
        admitted += admit_and_check(seed, node, name);
        assert_sound_state(node);
    }
    for (int i = 0; i < NAMES; i++) {
        snprintf(name, sizeof name, "p%d", i);
        assert_ok(berth_remove_pod_named(node, "default", name, &error));
    }
    assert_state_are(node, empty);
    berth_node_close(node);
    return admitted;
}

static void nothing_is_held_twice_and_removing_every_pod_restores_the_empty_node(void **state)
{
    (void)state;
    uint64_t seed = 5;
    int admitted = 0;
    for (int round = 0; round < 150; round++) {
        char policy[512];
        write_policy(&seed, round, policy, sizeof policy);
        admitted += churn(&seed, open_small_node(&seed, 1 + (int)random_below(&seed, 8), policy));
    }
    assert_true(admitted > 1000);
}

static void no_reserved_cpu_is_given_out_where_cores_differ_in_size(void **state)
{
    (void)state;
    const char *machine = shared_path("conformance/machines/hybrid.xml");
    uint64_t seed = 6;
    int admitted = 0;
    for (int round = 0; round < 30; round++) {
        char policy[512];
        write_policy(&seed, round, policy, sizeof policy);
        admitted += churn(&seed, open_node(machine, policy, NULL));
    }
    assert_true(admitted > 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_held_twice_and_removing_every_pod_restores_the_empty_node),
        cmocka_unit_test(no_reserved_cpu_is_given_out_where_cores_differ_in_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
