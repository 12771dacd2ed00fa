/* A fleet: objects come and go, and each node's verdicts follow. */
#include <stdio.h>

#include "fleet/fleet.h"
#include "tests/fleet/objects.h"

#define ON_A "nodeName: a"
#define TWO_GPUS "cpu: 2, example.com/gpu: 2"

static int make_fleet(void **state)
{
    assert_ok(berth_fleet_new(NULL, (berth_fleet **)state, &error));
    return 0;
}

static int free_fleet(void **state)
{
    berth_fleet_free(*state);
    return 0;
}

static berth_pod *parse_pod(const char *text)
{
    berth_pod *pod = NULL;
    assert_ok(berth_pod_parse("pod", text, strlen(text), NULL, &pod, &error));
    return pod;
}

/* Node "a", whose report has these pods with two of its four GPUs each. */
static void report_node(berth_fleet *fleet, const char *first, const char *second)
{
    berth_node *node = open_node(TWO_SOCKETS, PINNING("single-numa-node"), FOUR_GPUS);
    const char *names[] = {first, second};
    for (size_t i = 0; i < COUNT_OF(names) && names[i]; i++) {
        berth_pod *pod = parse_pod(pod_object(names[i], TWO_GPUS, "", "", ""));
        const berth_decision *decision;
        assert_ok(berth_admit(node, pod, BERTH_ADMIT_START, &decision, &error));
        berth_decision_free(decision);
        berth_pod_free(pod);
    }
    put_report(fleet, node, "a");
    berth_node_close(node);
}

static berth_verdict ask(berth_fleet *fleet, const char *node, const char *containers)
{
    berth_pod *pod = make_pod("asked", containers);
    const berth_verdict *verdict;
    assert_ok(berth_fleet_ask(fleet, node, pod, BERTH_ASK_CAUSE | BERTH_ASK_SCORE, &verdict, &error));
    berth_pod_free(pod);
    return *verdict;
}

static bool has_room(berth_fleet *fleet)
{
    return ask(fleet, "a", "cpu=2 example.com/gpu=2").admitted;
}

static const berth_fleet_node *node_a(berth_fleet *fleet)
{
    const berth_fleet_node *node = NULL;
    assert_ok(berth_fleet_find_node(fleet, "a", &node, &error));
    return node;
}

static void delete_text(berth_fleet *fleet, const char *text)
{
    assert_ok(berth_fleet_delete(fleet, NULL, "objects", text, strlen(text), &error));
}

static void assert_same_verdict(berth_fleet *fleet, const char *name, berth_node *node,
                                const char *containers)
{
    berth_verdict verdict = ask(fleet, name, containers);
    berth_pod *pod = make_pod("asked", containers);
    const berth_decision *decision;
    const berth_explanation *explanation;
    assert_ok(berth_admit(node, pod, BERTH_ADMIT_DRY_RUN, &decision, &error));
    assert_ok(berth_explain(node, decision, &explanation, &error));
    assert_int_equal(verdict.admitted, decision->admitted);
    assert_true(verdict.certain);
    if (decision->admitted) {
        assert_int_equal(verdict.aligned, !explanation->misalignment_count);
    } else {
        assert_string_equal(verdict.reason, decision->reason);
        assert_int_equal(verdict.cause, decision->causes[0]->kind);
        assert_string_equal(verdict.resource, decision->causes[0]->resource);
    }
    berth_explanation_free(explanation);
    berth_decision_free(decision);
    berth_pod_free(pod);
}

static void nodes_that_share_a_shape_each_answer_as_a_dry_run_does(void **state)
{
    static const char *const policies[] = {PINNING("restricted"), PINNING("best-effort"), PINNING("aligned")};
    berth_fleet *fleet = *state;
    berth_node *nodes[24];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        nodes[i] = open_small_node(&(uint64_t){i % 6}, 2 + (int)(i % 2), policies[i % 3]);
    for (int step = 0; step < 1500; step++) {
        size_t index = random_below(&seed, COUNT_OF(nodes));
        char name[32], pod_name[32];
        struct small_pod pod;
        snprintf(name, sizeof name, "n%zu", index);
        snprintf(pod_name, sizeof pod_name, "p%u", random_below(&seed, 3));
        random_small_pod(&seed, &pod);
        if (table_get(&fleet->nodes, name))
            assert_same_verdict(fleet, name, nodes[index], pod.text);
        assert_ok(berth_remove_pod(nodes[index], pod_name, &error));
        berth_decision_free(admit_pod(nodes[index], pod_name, pod.text));
        put_report(fleet, nodes[index], name);
    }
    assert_int_equal(fleet->shapes.count, 6);
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        berth_node_close(nodes[i]);
}

static void assert_each_answers_as_if_asked_alone(berth_fleet *fleet, const char *const *names, size_t count,
                                                  const char *containers)
{
    const berth_verdict *verdicts[8];
    berth_pod *pod = make_pod("replica", containers);
    assert_ok(berth_fleet_ask_each(fleet, names, count, pod, verdicts, &error));
    berth_pod_free(pod);
    for (size_t i = 0; i < count; i++) {
        berth_verdict alone = ask(fleet, names[i], containers);
        assert_true(verdicts[i]->admitted == alone.admitted && verdicts[i]->certain == alone.certain);
        assert_true(verdicts[i]->cause == alone.cause && verdicts[i]->aligned == alone.aligned);
        assert_true(verdicts[i]->width == alone.width && verdicts[i]->stranded == alone.stranded);
        assert_string_equal(verdicts[i]->resource, alone.resource);
    }
}

/* There are more kinds of pod than a node keeps verdicts on. */
static void kept_verdicts_follow_every_change_of_a_node(void **state)
{
    static const char *const names[] = {"n0", "n1", "n2", "n3", "absent"};
    berth_node *nodes[4];
    struct small_pod kinds[KEPT_QUESTIONS + 8];
    uint64_t seed = 2;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        random_small_pod(&seed, &kinds[i]);
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        nodes[i] = open_small_node(&seed, 2, i % 2 ? PINNING("restricted") : PINNING("best-effort"));
    for (int step = 0; step < 1500; step++) {
        const char *containers = kinds[random_below(&seed, COUNT_OF(kinds))].text;
        size_t changing = random_below(&seed, 4 * COUNT_OF(nodes));
        assert_each_answers_as_if_asked_alone(*state, names, COUNT_OF(names), containers);
        if (changing >= COUNT_OF(nodes))
            continue;
        const char *pod_name = names[random_below(&seed, 3)];
        assert_ok(berth_remove_pod(nodes[changing], pod_name, &error));
        berth_decision_free(admit_pod(nodes[changing], pod_name, containers));
        put_report(*state, nodes[changing], names[changing]);
    }
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        berth_node_close(nodes[i]);
}

static void machines_that_differ_in_memory_share_a_shape_and_keep_their_own_widths(void **state)
{
    static const char *const machines[] = {
        "{kind: Machine, sockets: 2, coresPerNumaNode: 8, memoryPerNumaNode: 33Gi}",
        "{kind: Machine, sockets: 2, coresPerNumaNode: 8, memoryPerNumaNode: 31Gi}"};
    berth_fleet *fleet = *state;
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        berth_node *node = open_node(machines[i], PINNING("restricted"), NULL);
        put_report(fleet, node, i ? "small" : "large");
        berth_node_close(node);
    }
    /* 32Gi takes one NUMA node of the large machine, and two of the small one; 12 CPUs take two. */
    assert_true(ask(fleet, "large", "cpu=2 memory=32Gi").admitted);
    assert_false(ask(fleet, "small", "cpu=2 memory=32Gi").admitted);
    assert_false(ask(fleet, "large", "cpu=12 memory=32Gi").admitted);
    assert_true(ask(fleet, "small", "cpu=12 memory=32Gi").admitted);
    assert_int_equal(fleet->shapes.count, 1);
}

static void a_bound_pod_counts_before_it_is_reported_and_once_after(void **state)
{
    berth_fleet *fleet = *state;
    report_node(fleet, NULL, NULL);
    put_text(fleet, pod_object("x", TWO_GPUS, "", ON_A, ""));
    assert_int_equal(node_a(fleet)->unreported_count, 1);
    report_node(fleet, "x", NULL);
    assert_int_equal(node_a(fleet)->unreported_count, 0);
    assert_true(has_room(fleet));
    put_text(fleet, pod_object("y", TWO_GPUS, "", ON_A ", priority: 7", ""));
    assert_false(has_room(fleet));
    assert_int_equal(berth_fleet_find_pod(fleet, "uid-y")->priority, 7);
    put_text(fleet, pod_object("y", TWO_GPUS, "", ON_A, "phase: Failed, reason: TopologyAffinityError"));
    assert_int_equal(berth_fleet_find_pod(fleet, "uid-y")->state, BERTH_POD_REJECTED);
    assert_true(has_room(fleet));
}

static void a_reported_pod_that_ends_or_is_deleted_is_free_at_once(void **state)
{
    berth_fleet *fleet = *state;
    report_node(fleet, "x", "y");
    assert_false(has_room(fleet));
    put_text(fleet, pod_object("x", TWO_GPUS, "", ON_A, "phase: Succeeded"));
    assert_true(has_room(fleet));
    delete_text(fleet, pod_object("x", TWO_GPUS, "", ON_A, ""));
    assert_true(has_room(fleet));
    report_node(fleet, "y", "z");
    assert_null(berth_fleet_find_pod(fleet, "uid-x"));
    assert_false(has_room(fleet));
}

static void a_relist_drops_what_has_gone(void **state)
{
    berth_fleet *fleet = *state;
    report_node(fleet, "x", "y");
    put_text(fleet, pod_object("x", TWO_GPUS, "", ON_A, ""));
    put_text(fleet, pod_object("y", TWO_GPUS, "", ON_A, ""));
    assert_false(has_room(fleet));
    berth_fleet_relist_begin(fleet, "Pod");
    put_text(fleet, pod_object("y", TWO_GPUS, "", ON_A, ""));
    berth_fleet_relist_end(fleet, "Pod");
    assert_true(has_room(fleet));
    berth_fleet_relist_begin(fleet, "BerthNode");
    berth_fleet_relist_end(fleet, "BerthNode");
    assert_int_equal(node_a(fleet)->source, BERTH_SOURCE_NONE);
    delete_text(fleet, pod_object("y", TWO_GPUS, "", ON_A, ""));
    assert_null(berth_fleet_node_name(fleet, 0));
    assert_int_equal(fleet->pods.count + fleet->specs.count + fleet->shapes.count + fleet->changed.count, 0);
}

static void an_assumed_pod_counts_until_it_is_forgotten(void **state)
{
    berth_fleet *fleet = *state;
    size_t waiting;
    report_node(fleet, "x", NULL);
    berth_pod *pod = parse_pod(pod_object("y", TWO_GPUS, "", "", ""));
    assert_ok(berth_fleet_assume(fleet, pod, "a", &error));
    assert_false(has_room(fleet));
    assert_refused(berth_fleet_assume(fleet, pod, "b", &error), "another node");
    put_text(fleet, pod_object("y", TWO_GPUS, "", "", ""));
    assert_false(has_room(fleet));
    assert_ok(berth_fleet_forget(fleet, "uid-y", &error));
    assert_true(has_room(fleet));
    assert_string_equal(berth_fleet_waiting_pods(fleet, &waiting)[0]->name, "y");
    assert_ok(berth_fleet_assume(fleet, pod, "a", &error));
    put_text(fleet, pod_object("y", TWO_GPUS, "", ON_A, ""));
    assert_ok(berth_fleet_forget(fleet, "uid-y", &error));
    assert_false(has_room(fleet));
    berth_pod_free(pod);
}

static void a_what_if_leaves_out_given_or_terminating_pods(void **state)
{
    berth_fleet *fleet = *state;
    report_node(fleet, "x", NULL);
    put_text(fleet, pod_object("x", TWO_GPUS, "deletionTimestamp: '2026-01-01T00:00:00Z'", ON_A, ""));
    put_text(fleet, pod_object("y", TWO_GPUS, "", ON_A, ""));
    assert_int_equal(node_a(fleet)->terminating_count, 1);
    berth_pod *pod = make_pod("asked", "cpu=2 example.com/gpu=2");
    const berth_what_if what_ifs[] = {{sizeof *what_ifs},
                                      {sizeof *what_ifs, .without_terminating = true},
                                      {sizeof *what_ifs, &(const char *){"uid-y"}, 1}};
    for (size_t i = 0; i < COUNT_OF(what_ifs); i++) {
        const berth_verdict *verdict;
        assert_ok(berth_fleet_ask_if(fleet, "a", pod, &what_ifs[i], 0, &verdict, &error));
        assert_int_equal(verdict->admitted, i > 0);
    }
    assert_false(has_room(fleet));
    berth_pod_free(pod);
}

static void only_real_changes_are_listed(void **state)
{
    berth_fleet *fleet = *state;
    for (int round = 0; round < 2; round++) {
        report_node(fleet, NULL, NULL);
        put_text(fleet, pod_object("x", TWO_GPUS, "", ON_A, ""));
        put_text(fleet, pod_object("waits", TWO_GPUS, "", "", ""));
        if (!round)
            assert_string_equal(berth_fleet_next_changed(fleet), "a");
        assert_null(berth_fleet_next_changed(fleet));
    }
}

static void devices_without_cpus_beside_them_are_stranded(void **state)
{
    berth_fleet *fleet = *state;
    report_node(fleet, NULL, NULL);
    berth_verdict verdict = ask(fleet, "a", "cpu=15");
    assert_int_equal(verdict.width, 1);
    assert_int_equal(verdict.stranded, 2);
    assert_int_equal(ask(fleet, "a", "cpu=7 example.com/gpu=1").stranded, 0);
    put_text(fleet, pod_object("x", "cpu: 15", "", ON_A, ""));
    assert_int_equal(node_a(fleet)->stranded[0]->amount, 2);
}

static void a_malformed_or_huge_report_makes_its_node_unknown_and_no_other(void **state)
{
    berth_fleet *fleet = *state;
    struct text huge = {0};
    text_printf(&huge, "{\"kind\":\"BerthNode\",\"metadata\":{\"name\":\"c\"},\"spec\":{\"x\":\"%*s\"}}",
                1 << 20, "");
    put_text(fleet, huge.data);
    text_free(&huge);
    put_text(fleet,
             "[{kind: BerthNode, metadata: {name: b}, spec: {format: 1, machine: 3, policy: []}, status: 1},"
             " {kind: Node, metadata: {name: b}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}}}]");
    report_node(fleet, NULL, NULL);
    assert_true(ask(fleet, "a", "cpu=1").certain);
    assert_false(ask(fleet, "b", "cpu=100m").certain);
    assert_false(ask(fleet, "b", "cpu=5").admitted);
    assert_true(ask(fleet, "c", "cpu=500").admitted && !ask(fleet, "c", "cpu=1").certain);
    const berth_fleet_node *node;
    assert_ok(berth_fleet_find_node(fleet, "c", &node, &error));
    assert_contains(node->problem, "limit of 1 MiB");
}

static void a_bare_node_is_certain_of_the_fit_check_alone(void **state)
{
    berth_fleet *fleet = *state;
    put_text(fleet,
             "{kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 3500m, memory: 8Gi, pods: 9}}}");
    put_text(fleet, pod_object("x", "cpu: 2", "", ON_A, "phase: Running"));
    berth_pod *burstable = make_pod("asked", "cpu=1");
    const berth_verdict *verdict;
    assert_ok(berth_pod_set_resource(burstable, "c0", "cpu", "1500m", "2", &error));
    assert_ok(berth_pod_finish(burstable, &error));
    assert_ok(berth_fleet_ask(fleet, "a", burstable, 0, &verdict, &error));
    assert_true(verdict->admitted && verdict->certain);
    assert_true(ask(fleet, "a", "cpu=1").admitted && !ask(fleet, "a", "cpu=1").certain);
    assert_string_equal(ask(fleet, "a", "cpu=2").reason, "OutOfcpu");
    assert_true(ask(fleet, "a", "cpu=2").certain);
    berth_pod_free(burstable);
}

static void selectors_are_those_of_kubectl(void **state)
{
    static const struct {
        const char *selector;
        bool matches;
    } cases[] = {{"pool=gpu", true},           {"pool==gp", false},       {"pool!=cpu,zone", true},
                 {"zone in (a, b)", true},     {"zone notin (b)", false}, {"!pool", false},
                 {"absent!=x, !absent", true}, {"blank=", true},          {"", true}};
    bool matches;
    put_text(*state, "{kind: Node, metadata: {name: a, labels: {pool: gpu, zone: b, blank: ''}}}");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(berth_fleet_node_matches(*state, "a", cases[i].selector, &matches, &error));
        assert_int_equal(matches, cases[i].matches);
    }
    assert_refused(berth_fleet_node_matches(*state, "a", "zone in a", &matches, &error), "no label selector");
    assert_refused(berth_fleet_node_matches(*state, "a", "a=b c", &matches, &error), "no label selector");
}

#define FLEET_TEST(name) cmocka_unit_test_setup_teardown(name, make_fleet, free_fleet)

int main(void)
{
    const struct CMUnitTest tests[] = {
        FLEET_TEST(nodes_that_share_a_shape_each_answer_as_a_dry_run_does),
        FLEET_TEST(kept_verdicts_follow_every_change_of_a_node),
        FLEET_TEST(machines_that_differ_in_memory_share_a_shape_and_keep_their_own_widths),
        FLEET_TEST(a_bound_pod_counts_before_it_is_reported_and_once_after),
        FLEET_TEST(a_reported_pod_that_ends_or_is_deleted_is_free_at_once),
        FLEET_TEST(a_relist_drops_what_has_gone),
        FLEET_TEST(an_assumed_pod_counts_until_it_is_forgotten),
        FLEET_TEST(a_what_if_leaves_out_given_or_terminating_pods),
        FLEET_TEST(only_real_changes_are_listed),
        FLEET_TEST(devices_without_cpus_beside_them_are_stranded),
        FLEET_TEST(a_malformed_or_huge_report_makes_its_node_unknown_and_no_other),
        FLEET_TEST(a_bare_node_is_certain_of_the_fit_check_alone),
        FLEET_TEST(selectors_are_those_of_kubectl),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
