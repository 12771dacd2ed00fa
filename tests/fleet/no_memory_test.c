/* Each allocation fails in turn in reports and in a fleet. Neither may take the failure for a fault of the
 * input, which would leave the node unknown for good. */
#include <string.h>

#include "base/document/document.h"
#include "tests/fleet/objects.h"
#include "tests/support/sweep.h"

static berth_node *open_busy_node(void)
{
    berth_node *node = open_node(TWO_SOCKETS, PINNING("single-numa-node"), FOUR_GPUS);
    berth_decision_free(admit_pod(node, "uid-held", "cpu=10 " GPU "=1"));
    return node;
}

static void writing_and_reading_a_report(void **state)
{
    (void)state;
    berth_node *node = open_busy_node(), *read;
    berth_unknown unknown = {sizeof unknown, BERTH_UNKNOWN_PLACE, "cpu", "it is not told", "tell it"};
    assert_ok(berth_node_add_unknown(node, &unknown, &error));
    CLEANUP(freep) char *report = NULL;
    SWEEP(node, berth_report_write(node, "a", NULL, &report, &error));
    SWEEP(NULL, berth_report_parse("a", report, strlen(report), &read, &error));
    CLEANUP(freep) char *again = report_of(read, "a");
    assert_string_equal(again, report);
    berth_node_close(read);
    berth_node_close(node);
}

static void put(berth_fleet *fleet, const char *text)
{
    SWEEP(NULL, berth_fleet_put(fleet, NULL, "objects", text, strlen(text), &error));
}

static void put_file(berth_fleet *fleet, const char *path)
{
    CLEANUP(freep) char *text = NULL;
    assert_ok(doc_read_file(source_path(path), &text, &(size_t){0}, &error));
    put(fleet, text);
}

static void assert_source(berth_fleet *fleet, const char *name, berth_source source)
{
    const berth_fleet_node *node;
    SWEEP(NULL, berth_fleet_find_node(fleet, name, &node, &error));
    assert_null(node->problem);
    assert_int_equal(node->source, source);
}

static void assert_verdict(berth_fleet *fleet, const berth_pod *pod, bool admitted)
{
    const berth_verdict *verdict;
    SWEEP(NULL, berth_fleet_ask(fleet, "a", pod, BERTH_ASK_CAUSE | BERTH_ASK_SCORE, &verdict, &error));
    assert_true(verdict->certain);
    assert_int_equal(verdict->admitted, admitted);
    SWEEP(NULL, berth_fleet_ask_each(fleet, &(const char *){"a"}, 1, pod, &verdict, &error));
    assert_true(verdict->certain && verdict->admitted == admitted && !*verdict->resource == admitted);
}

static void a_fleet_of_reports(void **state)
{
    (void)state;
    berth_fleet *fleet;
    berth_node *node = open_busy_node(), *opened;
    berth_pod *pod = make_pod("new", "cpu=2 " GPU "=2"), *copy;
    CLEANUP(freep) char *report = report_of(node, "a");
    SWEEP(NULL, berth_fleet_new(NULL, &fleet, &error));
    put(fleet, report);
    assert_source(fleet, "a", BERTH_SOURCE_REPORT);
    assert_verdict(fleet, pod, true);

    put(fleet, pod_object("other", "cpu: 10, " GPU ": 1", "labels: {app: a}", "", ""));
    SWEEP(NULL, berth_fleet_copy_pod(fleet, "uid-other", &copy, &error));
    SWEEP(NULL, berth_fleet_assume(fleet, copy, "a", &error));
    assert_verdict(fleet, pod, false);
    SWEEP(NULL, berth_fleet_forget(fleet, "uid-other", &error));
    assert_verdict(fleet, pod, true);

    const char *bound = pod_object("other", "cpu: 10, " GPU ": 1", "", "nodeName: a", "");
    put(fleet, bound);
    const berth_verdict *verdict;
    berth_what_if what_if = {sizeof what_if, (const char *[]){"uid-other"}, 1};
    SWEEP(NULL, berth_fleet_ask_if(fleet, "a", pod, &what_if, 0, &verdict, &error));
    assert_true(verdict->admitted && verdict->certain);
    assert_verdict(fleet, pod, false);
    SWEEP(NULL, berth_fleet_delete(fleet, NULL, "objects", bound, strlen(bound), &error));
    assert_verdict(fleet, pod, true);

    put_file(fleet, "examples/claims/allocated.yaml");
    SWEEP(NULL, berth_fleet_open_node(fleet, "a", NULL, &opened, &error));
    berth_node_close(opened);
    berth_pod_free(copy);
    berth_pod_free(pod);
    berth_node_close(node);
    berth_fleet_free(fleet);
}

static void a_fleet_of_nodes_and_topology_objects(void **state)
{
    (void)state;
    berth_fleet *fleet;
    berth_pod *pod;
    const char *rule;
    bool matches;
    assert_ok(berth_fleet_new(NULL, &fleet, &error));
    put_file(fleet, "tests/fleet/samples/topology.yaml");
    put(fleet, "{kind: Node, metadata: {name: b}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 9}}}");
    assert_source(fleet, "a", BERTH_SOURCE_TOPOLOGY);
    assert_source(fleet, "b", BERTH_SOURCE_NODE);
    SWEEP(NULL, berth_fleet_node_matches(fleet, "a", "pool in (gpu, big), !spot", &matches, &error));
    assert_true(matches);
    SWEEP(NULL, berth_fleet_copy_pod(fleet, "u2", &pod, &error));
    SWEEP(NULL, berth_fleet_check_rules(fleet, "b", pod, &rule, &error));
    assert_string_equal(rule, "nodeSelector");
    berth_pod_free(pod);
    berth_fleet_free(fleet);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writing_and_reading_a_report),
        cmocka_unit_test(a_fleet_of_reports),
        cmocka_unit_test(a_fleet_of_nodes_and_topology_objects),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
