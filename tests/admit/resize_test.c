/* berth_resize as a host calls it. */
#include <stdio.h>
#include <stdlib.h>

#include "base/common.h"
#include "tests/support/scene.h"

#define ALIGNED STATIC_CPUS POLICY("aligned")

struct told {
    int count;
    char last[256];
};

static void tell(void *context, const berth_decision *decision)
{
    struct told *told = context;
    told->count++;
    snprintf(told->last, sizeof told->last, "%s: %s", decision->name, summarize(decision));
}

static void assert_resize(berth_node *node, const char *name, const char *containers,
                          berth_resize_state verdict, const char *summary)
{
    berth_pod *pod = make_pod(name, containers);
    const berth_decision *decision;
    assert_ok(berth_resize(node, pod, &decision, &error));
    assert_int_equal(decision->resize, verdict);
    assert_string_equal(summarize(decision), summary);
    assert_int_equal(decision->cause_count > 0, verdict > BERTH_RESIZE_ACCEPTED);
    berth_decision_free(decision);
    berth_pod_free(pod);
}

static void the_host_is_told_of_each_accepted_resize_and_earlier_decisions_stay(void **state)
{
    (void)state;
    struct told told = {0};
    berth_node *node, *fork;
    assert_ok(try_open_node(TWO_SOCKETS, ALIGNED, NULL,
                            (berth_node_options){.resized = tell, .context = &told}, &node, &error));
    const berth_decision *first = admit_pod(node, "a", "cpu=2");
    berth_decision_free(admit_pod(node, "b", "cpu=10"));
    assert_resize(node, "a", "cpu=4", BERTH_RESIZE_ACCEPTED, "numa=0 cpus=1,7,17,23");
    assert_resize(node, "a", "cpu=6", BERTH_RESIZE_DEFERRED, "numa=0 cpus=1,7,17,23");
    assert_int_equal(told.count, 1);

    assert_ok(berth_node_fork(node, NULL, &fork, &error));
    assert_ok(berth_remove_pod(fork, "b", &error));
    assert_resize(fork, "a", "cpu=6", BERTH_RESIZE_ACCEPTED, "numa=0 cpus=1-2,7,17-18,23");
    assert_int_equal(told.count, 1);

    assert_ok(berth_remove_pod(node, "b", &error));
    assert_int_equal(told.count, 2);
    assert_string_equal(told.last, "a: numa=0 cpus=1-2,7,17-18,23");
    assert_string_equal(summarize(first), "numa=0 cpus=1,17");
    berth_decision_free(first);
    berth_node_close(fork);
    berth_node_close(node);
}

static void a_resized_pod_leaves_no_trace_when_it_is_removed(void **state)
{
    (void)state;
    berth_node *node = open_node(TWO_SOCKETS, ALIGNED STATIC_MEMORY, NULL);
    CLEANUP(freep) char *empty = describe_state(node);
    berth_decision_free(admit_pod(node, "a", "init cpu=6; cpu=4"));
    assert_resize(node, "a", "init cpu=6; cpu=2", BERTH_RESIZE_ACCEPTED,
                  "numa=0 cpus=1-3,17-19 memory=0; numa=0 cpus=1,17 memory=0");
    assert_ok(berth_remove_pod_named(node, NULL, "a", &error));
    CLEANUP(freep) char *after = describe_state(node);
    assert_string_equal(after, empty);
    berth_node_close(node);
}

/* As one that the first release saved, or that a host filled in. */
static void a_pod_that_was_restored_without_its_amounts_can_be_resized(void **state)
{
    (void)state;
    static const struct {
        const char *policy, *summary;
        berth_resize_state verdict;
    } cases[] = {{ALIGNED, "numa=0 cpus=1-2,17-18", BERTH_RESIZE_ACCEPTED},
                 {STATIC_CPUS POLICY("restricted"), "numa=0 cpus=1,17", BERTH_RESIZE_INFEASIBLE},
                 {POLICY("restricted"), "numa=0-1", BERTH_RESIZE_ACCEPTED}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        berth_node *node = open_node(TWO_SOCKETS, cases[i].policy, NULL);
        const berth_decision *decision = admit_pod(node, "a", "cpu=2");
        berth_decision filled = *decision;
        filled.sizes = NULL;
        assert_ok(berth_remove_pod(node, "a", &error));
        assert_ok(berth_restore(node, &filled, BERTH_ADMIT_START, &error));
        assert_resize(node, "a", "cpu=4", cases[i].verdict, cases[i].summary);
        berth_decision_free(decision);
        berth_node_close(node);
    }
}

static void an_unknown_pod_and_other_changes_are_errors_that_change_nothing(void **state)
{
    (void)state;
    berth_node *node = open_node(TWO_SOCKETS, ALIGNED, NULL);
    berth_decision_free(admit_pod(node, "a", "cpu=2"));
    berth_pod *unknown = make_pod("b", "cpu=2"), *longer = make_pod("a", "cpu=2; cpu=2"),
              *larger = make_pod("a", "cpu=4");
    const berth_decision *decision;
    assert_int_equal(berth_resize(node, unknown, &decision, NULL), BERTH_NOT_FOUND);
    assert_refused(berth_resize(node, longer, &decision, &error), "more than cpu and memory");
    assert_refused(berth_admit(node, larger, 0, &decision, &error), "to resize it");
    assert_resize(node, "a", "cpu=2", BERTH_RESIZE_NONE, "numa=0 cpus=1,17");
    berth_pod_free(unknown);
    berth_pod_free(longer);
    berth_pod_free(larger);
    berth_node_close(node);
}

/* Both shrink, but wait behind full-pcpus-only's check, and a pass reaches the later one first. */
static void a_resize_that_does_not_grow_overtakes_even_its_like(void **state)
{
    (void)state;
    struct told told = {0};
    berth_node *node;
    assert_ok(try_open_node(TWO_SOCKETS, STATIC_CPUS "cpuManagerPolicyOptions: {full-pcpus-only: 'true'}",
                            NULL, (berth_node_options){.resized = tell, .context = &told}, &node, &error));
    berth_decision_free(admit_pod(node, "a", "cpu=2 memory=2Gi"));
    berth_decision_free(admit_pod(node, "b", "cpu=2 memory=2Gi"));
    berth_decision_free(admit_pod(node, "x", "cpu=26"));
    assert_resize(node, "a", "cpu=2", BERTH_RESIZE_DEFERRED, "cpus=1,17");
    assert_resize(node, "b", "cpu=2", BERTH_RESIZE_DEFERRED, "cpus=2,18");
    assert_ok(berth_remove_pod(node, "x", &error));
    assert_int_equal(told.count, 2);
    assert_string_equal(told.last, "a: cpus=1,17");
    berth_node_close(node);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_host_is_told_of_each_accepted_resize_and_earlier_decisions_stay),
        cmocka_unit_test(a_resized_pod_leaves_no_trace_when_it_is_removed),
        cmocka_unit_test(a_pod_that_was_restored_without_its_amounts_can_be_resized),
        cmocka_unit_test(an_unknown_pod_and_other_changes_are_errors_that_change_nothing),
        cmocka_unit_test(a_resize_that_does_not_grow_overtakes_even_its_like),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
