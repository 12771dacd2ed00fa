/* A known uid on nodes that are not live: as admitted, forked and restored. */
#include "tests/support/scene.h"

static void assert_holds_only(berth_node *node, const char *containers, const char *changed)
{
    berth_pod *pod = make_pod("a", changed);
    const berth_decision *decision;
    assert_int_equal(berth_admit(node, pod, 0, &decision, NULL), BERTH_CONFLICT);
    assert_admission(node, "a", containers, "numa=0 cpus=1,17");
    berth_pod_free(pod);
    berth_node_close(node);
}

static berth_node *empty_node(void)
{
    return open_node(TWO_SOCKETS, STATIC_CPUS POLICY("restricted"), NULL);
}

static void a_changed_pod_is_a_conflict_on_a_node_and_on_its_fork(void **state)
{
    (void)state;
    berth_node *node = empty_node(), *fork;
    berth_decision_free(admit_pod(node, "a", "cpu=2"));
    assert_ok(berth_node_fork(node, NULL, &fork, &error));
    assert_holds_only(node, "cpu=2", "cpu=2; cpu=6");
    assert_holds_only(fork, "cpu=2", "cpu=2 memory=2Gi");
}

static void a_restored_pod_is_compared_with_as_much_as_its_decision_says(void **state)
{
    (void)state;
    berth_node *first = empty_node(), *whole = empty_node(), *without_requests = empty_node();
    const berth_decision *decision = admit_pod(first, "a", "cpu=2");
    berth_decision filled = *decision;
    filled.request_count = 0;
    assert_ok(berth_restore(whole, decision, 0, &error));
    assert_ok(berth_restore(without_requests, &filled, 0, &error));
    assert_holds_only(whole, "cpu=2", "cpu=2 memory=2Gi");
    assert_holds_only(without_requests, "cpu=2 memory=2Gi", "cpu=4");
    berth_decision_free(decision);
    berth_node_close(first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_changed_pod_is_a_conflict_on_a_node_and_on_its_fork),
        cmocka_unit_test(a_restored_pod_is_compared_with_as_much_as_its_decision_says),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
