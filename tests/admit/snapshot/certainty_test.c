/* Which unknowns bear on which decisions. */
#include "tests/support/random_pod.h"

#define GPUS                                                                                                 \
    "{kind: DeviceInventory, resources: {" GPU ": [{id: a, numaNodes: [0]}, {id: b, numaNodes: [1]}]}}"
#define PINNING STATIC_CPUS POLICY("single-numa-node")
#define TEST(name) cmocka_unit_test_teardown(name, close_node)

static berth_node *node;

static int close_node(void **state)
{
    (void)state;
    berth_node_close(STEAL(node));
    return 0;
}

static void open_with(const char *policy, berth_unknown_kind kind, const char *resources, int64_t margin)
{
    berth_node_close(node);
    node = open_node(TWO_SOCKETS, policy, GPUS);
    berth_unknown unknown = {sizeof unknown, kind, resources, "a gap", "fill it", margin};
    assert_ok(berth_node_add_unknown(node, &unknown, &error));
}

/* "admitted" or "rejected", with "?" for a guess and "~" for one of unknown alignment. */
static void assert_verdict(unsigned flags, const char *containers, const char *expected)
{
    static char name[] = "pod-a";
    name[4] = name[4] == 'z' ? 'a' : (char)(name[4] + 1);
    berth_pod *pod = make_pod(name, containers);
    const berth_decision *decision;
    assert_ok(berth_admit(node, pod, flags, &decision, &error));
    CLEANUP(text_free) struct text got = {0};
    text_printf(&got, "%s%s%s", decision->admitted ? "admitted" : "rejected",
                decision->unknowns.count ? "?" : "", decision->alignment_unknowns.count ? "~" : "");
    berth_decision_free(decision);
    berth_pod_free(pod);
    if (strcmp(got.data, expected) != 0)
        fail_msg("%s is %s, not %s", containers, got.data, expected);
}

#define assert_dry_run(...) assert_verdict(BERTH_ADMIT_DRY_RUN, __VA_ARGS__)

static void the_place_of_gpus_bears_only_on_pods_that_could_get_some(void **state)
{
    (void)state;
    open_with(PINNING, BERTH_UNKNOWN_PLACE, GPU, 0);
    assert_dry_run("cpu=2", "admitted");
    assert_dry_run("cpu=2 " GPU "=1", "admitted?");
    assert_dry_run("cpu=2 " GPU "=2", "rejected?");
    assert_dry_run("cpu=2 " GPU "=3", "rejected");
    assert_dry_run("cpu=200 " GPU "=1", "rejected");
}

static void under_policy_none_the_place_of_gpus_leaves_only_alignment_open(void **state)
{
    (void)state;
    open_with(STATIC_CPUS, BERTH_UNKNOWN_PLACE, "devices", 0);
    assert_dry_run("cpu=2 " GPU "=1", "admitted~");
}

static void what_others_hold_does_not_bear_on_the_shared_pool(void **state)
{
    (void)state;
    open_with(PINNING, BERTH_UNKNOWN_HELD, "cpu,memory,hugepages", 0);
    assert_dry_run("cpu=1500m", "admitted");
    assert_dry_run("cpu=2", "admitted?");
}

static void unknown_requests_do_not_bear_on_a_pod_that_a_manager_refuses(void **state)
{
    (void)state;
    open_with(PINNING, BERTH_UNKNOWN_REQUESTED, NULL, 0);
    assert_dry_run("cpu=100m", "admitted?");
    assert_dry_run("cpu=20", "rejected");
}

static void an_amount_with_a_margin_bears_only_near_the_limit(void **state)
{
    (void)state;
    open_with("{}", BERTH_UNKNOWN_AMOUNT, "cpu", 1000);
    assert_dry_run("cpu=31", "admitted");
    assert_dry_run("cpu=31001m", "admitted?");
    assert_dry_run("cpu=33", "rejected?");
    assert_dry_run("cpu=33001m", "rejected");
    open_with("{}", BERTH_UNKNOWN_AMOUNT, "hugepages", 0);
    assert_dry_run("cpu=1 hugepages-1Gi=1Gi", "rejected?");
}

static void a_kind_from_a_later_release_bears_on_all_that_it_touches(void **state)
{
    (void)state;
    open_with("{}", 99, NULL, 0);
    assert_dry_run("cpu=200", "rejected?");
}

static void a_later_pod_inherits_the_doubt_about_an_earlier_one(void **state)
{
    (void)state;
    open_with(PINNING, BERTH_UNKNOWN_PLACE, GPU, 0);
    assert_dry_run("cpu=4 " GPU "=2", "rejected?");
    assert_dry_run("cpu=2", "admitted");
    assert_verdict(BERTH_ADMIT_START, "cpu=4 " GPU "=2", "rejected?");
    berth_node *original = node;
    assert_ok(berth_node_fork(original, NULL, &node, &error));
    berth_node_close(original);
    assert_dry_run("cpu=2", "admitted?");
    assert_dry_run("cpu=500m", "admitted");
    assert_dry_run("cpu=28500m", "admitted?");
}

static void a_certain_rejection_can_have_fixes_that_are_guesses(void **state)
{
    (void)state;
    open_with(PINNING, BERTH_UNKNOWN_PLACE, GPU, 0);
    berth_pod *pod = make_pod("greedy", "cpu=2 " GPU "=3");
    const berth_fixes *fixes;
    assert_ok(berth_find_fixes(node, pod, &fixes, &error));
    assert_false(fixes->retryable);
    assert_int_equal(fixes->unknowns.count, 0);
    assert_string_equal(fixes->fixes[0]->quantity, "1");
    assert_string_equal(fixes->fixes[0]->unknowns.items[0]->remedy, "fill it");
    berth_fixes_free(fixes);
    berth_pod_free(pod);
}

static void a_resource_is_unknown_without_an_inventory_but_absent_from_one(void **state)
{
    (void)state;
    node = open_node(TWO_SOCKETS, PINNING, NULL);
    assert_dry_run("cpu=2 " GPU "=1", "admitted?");
    open_with(PINNING, BERTH_UNKNOWN_HELD, "claims", 0);
    assert_dry_run("cpu=2 example.com/nic=1", "admitted");
}

static void a_host_lists_what_it_added_once_and_cannot_add_nonsense(void **state)
{
    (void)state;
    open_with("{}", BERTH_UNKNOWN_AMOUNT, "cpu", 0);
    berth_unknown unknown = {sizeof unknown, BERTH_UNKNOWN_AMOUNT, "cpu", "a gap"};
    assert_ok(berth_node_add_unknown(node, &unknown, &error));
    assert_refused(berth_node_add_unknown(node, &(berth_unknown){sizeof unknown}, &error), "a message");
    const berth_view *view;
    assert_ok(berth_node_view(node, &view, &error));
    berth_node_close(STEAL(node));
    assert_int_equal(view->unknowns.count, 1);
    assert_string_equal(view->unknowns.items[0]->message, "a gap");
    berth_view_free(view);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_place_of_gpus_bears_only_on_pods_that_could_get_some),
        TEST(under_policy_none_the_place_of_gpus_leaves_only_alignment_open),
        TEST(what_others_hold_does_not_bear_on_the_shared_pool),
        TEST(unknown_requests_do_not_bear_on_a_pod_that_a_manager_refuses),
        TEST(an_amount_with_a_margin_bears_only_near_the_limit),
        TEST(a_kind_from_a_later_release_bears_on_all_that_it_touches),
        TEST(a_later_pod_inherits_the_doubt_about_an_earlier_one),
        TEST(a_certain_rejection_can_have_fixes_that_are_guesses),
        TEST(a_resource_is_unknown_without_an_inventory_but_absent_from_one),
        TEST(a_host_lists_what_it_added_once_and_cannot_add_nonsense),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
