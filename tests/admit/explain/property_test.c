/* Over seeded nodes and pods: every rejection has a cause in finished words, `retryable` is exact, every fix
 * admits the pod once applied, and no pod can be left out of a removal. */
#include <stdio.h>
#include <string.h>

#include "admit/node/node.h"
#include "admit/plan/causes/mechanisms.h"
#include "tests/admit/explain/telling.h"

enum {
    CASES = 600,
    PODS_PER_CASE = 12
};

#define CLAIM_OBJECTS                                                                                        \
    DRA_DEVICES(DRA_DEVICE("a0", "0", "x") DRA_DEVICE("a1", "0", "y") DRA_DEVICE("b0", "1", "x")             \
                    DRA_DEVICE("b1", "1", "y"))                                                              \
    DRA_TEMPLATE("t0", "requests: [" DRA_REQUEST("r", "") "]")                                               \
    DRA_TEMPLATE("t1", "requests: [" DRA_REQUEST("r", "count: 2") "]")                                       \
    DRA_TEMPLATE("t2", "requests: [" DRA_REQUEST("r", "")                                                    \
                           DRA_REQUEST("s", "") "], constraints: [{matchAttribute: d.example.com/model}]")   \
    DRA("ResourceClaim", "shared", "devices: {requests: [" DRA_REQUEST("r", "") "]}")

struct trial {
    berth_node *node;
    berth_node *empty; /* opened alike, and never given a pod */
    const berth_pod *pod;
    size_t *fixes_by_kind;
};

DEFINE_CLEANUP(const berth_decision *, berth_decision_free)

static void random_policy(uint64_t *seed, struct text *text)
{
    static const char *const policies[] = {
        "none",
        "best-effort",
        "restricted",
        "single-numa-node",
        "aligned",
        "restricted",
        "aligned\ntopologyManagerPolicyOptions: {alignment: socket}",
        ("aligned\ntopologyManagerPolicyOptions: {unaligned-resources: " GPU "}")};
    text_printf(text, STATIC_CPUS "topologyManagerPolicy: %s\n",
                policies[random_below(seed, COUNT_OF(policies))]);
    text_puts(text, random_below(seed, 2) ? "" : POD_SCOPE);
    text_puts(text, random_below(seed, 3) ? STATIC_MEMORY : "");
    text_puts(text, random_below(seed, 5) ? "" : FULL_CORES);
    text_puts(text, random_below(seed, 8) ? "" : "maxPods: 4\n");
}

static berth_pod *random_pod(uint64_t *seed, berth_node *node, const char *name)
{
    struct small_pod small;
    random_small_pod(seed, &small);
    if (random_below(seed, 4))
        return make_pod(name, small.text);
    static const char *const claims[] = {"TemplateName: t0", "TemplateName: t1", "TemplateName: t2",
                                         "Name: shared"};
    char manifest[512];
    snprintf(manifest, sizeof manifest,
             POD_WITH("%s", "cpu: %d, memory: %dGi",
                      "overhead: {cpu: %dm}, resourceClaims: [{name: accel, resourceClaim%s}]"),
             name, 1 + small.containers[0].cpus, small.containers[0].gib, 500 * (int)random_below(seed, 2),
             claims[random_below(seed, COUNT_OF(claims))]);
    return play(node, manifest);
}

static bool admits(berth_node *node, const berth_pod *pod)
{
    CLEANUP(berth_decision_freep) const berth_decision *decision = NULL;
    assert_ok(berth_admit(node, pod, BERTH_ADMIT_DRY_RUN, &decision, &error));
    return decision->admitted;
}

/* With all of the fix's pods removed but the one at `spared`. */
static bool admits_after_removal(const struct trial *trial, const berth_fix *fix, size_t spared)
{
    CLEANUP(close_node) berth_node *fork = NULL;
    assert_ok(berth_node_fork(trial->node, NULL, &fork, &error));
    for (size_t i = 0; i < fix->pod_count; i++)
        if (i != spared)
            assert_ok(berth_remove_pod_named(fork, NULL, strchr(fix->pods[i], '/') + 1, &error));
    return admits(fork, trial->pod);
}

static void check_removal(const struct trial *trial, const berth_fix *fix)
{
    for (size_t spared = 0; spared <= fix->pod_count; spared++)
        assert_int_equal(admits_after_removal(trial, fix, spared), spared == fix->pod_count);
}

static void check_request(const struct trial *trial, const berth_fix *fix)
{
    CLEANUP(berth_pod_freep) berth_pod *pod = NULL;
    assert_ok(berth_pod_copy(trial->pod, NULL, &pod, &error));
    assert_ok(
        berth_pod_set_resource(pod, fix->container, fix->resource, fix->quantity, fix->quantity, &error));
    assert_ok(berth_pod_finish(pod, &error));
    assert_true(admits(trial->node, pod));
    assert_true(berth_pod_describe(pod)->pinned);
}

static void check_policy(const struct trial *trial, const berth_fix *fix)
{
    berth_config *config;
    CLEANUP(close_node) berth_node *fork = NULL;
    assert_ok(berth_config_amend(trial->node->config, fix->policy, &config, &error));
    assert_ok(berth_node_fork(trial->node, config, &fork, &error));
    berth_config_free(config);
    assert_true(admits(fork, trial->pod));
}

static void check_fixes(const struct trial *trial)
{
    static void (*const checks[])(const struct trial *,
                                  const berth_fix *) = {[BERTH_FIX_REMOVE_PODS] = check_removal,
                                                        [BERTH_FIX_SET_RESOURCE] = check_request,
                                                        [BERTH_FIX_SET_POLICY] = check_policy};
    const berth_fixes *fixes;
    assert_ok(berth_find_fixes(trial->node, trial->pod, &fixes, &error));
    assert_int_equal(fixes->retryable, admits(trial->empty, trial->pod));
    assert_int_equal(fixes->retryable, fixes->fix_count && fixes->fixes[0]->kind == BERTH_FIX_REMOVE_PODS);
    for (size_t i = 0; i < fixes->fix_count; i++) {
        checks[fixes->fixes[i]->kind](trial, fixes->fixes[i]);
        trial->fixes_by_kind[fixes->fixes[i]->kind]++;
    }
    berth_fixes_free(fixes);
}

static void check_causes(berth_node *node, const berth_decision *decision)
{
    static const char *const unfinished[] = {"{", "[", "]", "  ", " ,", " ;", "nodes ,", "gives no reason"};
    const berth_explanation *explanation;
    assert_ok(berth_explain(node, decision, &explanation, &error));
    assert_int_equal(explanation->cause_count > 0, !decision->admitted);
    for (size_t i = 0; i < explanation->cause_count; i++) {
        const berth_cause *cause = explanation->causes[i]->cause;
        assert_non_null(cause->resource);
        for (size_t at = 0; at < COUNT_OF(unfinished); at++)
            assert_lacks(explanation->causes[i]->message, unfinished[at]);
        if (cause->kind == BERTH_CAUSE_SHORTAGE)
            assert_true(cause->asked > cause->available);
        if (cause->kind == BERTH_CAUSE_SPLIT)
            assert_true(cause->asked <= cause->available);
        for (size_t earlier = 0; earlier < i; earlier++)
            assert_string_not_equal(explanation->causes[earlier]->message, explanation->causes[i]->message);
    }
    berth_explanation_free(explanation);
}

static void play_case(uint64_t seed, size_t *fixes_by_kind)
{
    CLEANUP(text_free) struct text policy = {0};
    random_policy(&seed, &policy);
    int numa_count = 2 + (int)random_below(&seed, 3);
    CLEANUP(close_node)
    berth_node *empty = open_small_node(&(uint64_t){seed}, numa_count, text_string(&policy));
    CLEANUP(close_node) berth_node *node = open_small_node(&seed, numa_count, text_string(&policy));
    play(empty, CLAIM_OBJECTS);
    play(node, CLAIM_OBJECTS);
    for (uint32_t i = 0; i < PODS_PER_CASE; i++) {
        char name[16];
        snprintf(name, sizeof name, "p%u", i);
        CLEANUP(berth_pod_freep) berth_pod *pod = random_pod(&seed, node, name);
        CLEANUP(berth_decision_freep) const berth_decision *decision = NULL;
        assert_ok(berth_admit(node, pod, BERTH_ADMIT_START, &decision, &error));
        check_causes(node, decision);
        if (!decision->admitted)
            check_fixes(&(struct trial){node, empty, pod, fixes_by_kind});
        snprintf(name, sizeof name, "p%u", random_below(&seed, 2 * PODS_PER_CASE));
        assert_ok(berth_remove_pod_named(node, NULL, name, &error));
    }
}

static void every_rejection_has_a_cause_and_every_fix_works(void **state)
{
    (void)state;
    size_t fixes_by_kind[BERTH_FIX_SET_POLICY + 1] = {0};
    for (uint64_t seed = 1; seed <= CASES; seed++)
        play_case(seed, fixes_by_kind);
    for (size_t kind = 0; kind < COUNT_OF(fixes_by_kind); kind++)
        assert_true(fixes_by_kind[kind] > CASES);
}

static void every_mechanism_has_a_sentence(void **state)
{
    (void)state;
    for (size_t i = 0; i < MECHANISM_COUNT; i++)
        assert_non_null(mechanisms[i].sentence);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_rejection_has_a_cause_and_every_fix_works),
        cmocka_unit_test(every_mechanism_has_a_sentence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
