/* The scheduler's verbs, on nodes with two GPUs on each of two NUMA nodes. */
#include <stdio.h>

#include "tests/tools/scheduler/stage.h"

static struct scheduler *scheduler;
static struct text answer;

static int open_stage(void **state)
{
    (void)state;
    scheduler = stage_open();
    return 0;
}

static int close_stage(void **state)
{
    (void)state;
    stage_close(scheduler);
    text_free(&answer);
    return 0;
}

/* Its UID is its name, and so is its label `app`. Valid until the next call. */
static const char *pod_json(const char *name, int cpus, int gpus, int priority, const char *node)
{
    static char json[1024];
    snprintf(json, sizeof json,
             "{\"metadata\":{\"name\":\"%s\",\"uid\":\"%s\",\"labels\":{\"app\":\"%s\"}},\"spec\":{"
             "\"priority\":%d,"
             "\"nodeName\":\"%s\",\"containers\":[{\"name\":\"c0\",\"resources\":{\"limits\":{\"cpu\":\"%d\","
             "\"memory\":\"1Gi\",\"" GPU "\":\"%d\"}}}]}}",
             name, name, name, priority, node, cpus, gpus);
    return json;
}

struct running {
    const char *name;
    int cpus, gpus, priority;
};

#define PODS(...) ((const struct running[]){__VA_ARGS__, {0}})

static void add_node(const char *name, const char *policy, const struct running *pods)
{
    berth_node *node = open_node(TWO_SOCKETS, policy, FOUR_GPUS);
    for (; pods && pods->name; pods++) {
        char amounts[64];
        snprintf(amounts, sizeof amounts, "cpu=%d " GPU "=%d", pods->cpus, pods->gpus);
        berth_decision_free(admit_pod(node, pods->name, amounts));
        stage_put(scheduler, WATCHED_PODS, pods->name, pods->name,
                  pod_json(pods->name, pods->cpus, pods->gpus, pods->priority, name));
    }
    CLEANUP(freep) char *report = report_of(node, name);
    stage_put(scheduler, WATCHED_REPORTS, name, name, report);
    berth_node_close(node);
}

static const char *call(const char *path, int gpus, const char *more)
{
    CLEANUP(text_free) struct text body = {0};
    text_printf(&body, "{\"Pod\":%s,%s}", pod_json("new", 2, gpus, 10, ""), more);
    stage_catch_up(scheduler);
    assert_int_equal(stage_call(scheduler, path, body.data, &answer), API_OK);
    answer.data[strcspn(answer.data, "\n")] = '\0';
    return answer.data;
}

#define STRICT PINNING("single-numa-node")
/* One GPU is left on each NUMA node. */
#define SPLIT(a, b) PODS({a, 10, 1}, {b, 10, 1})

static void filter_passes_the_nodes_that_admit_and_those_without_a_report(void **state)
{
    (void)state;
    add_node("empty", STRICT, NULL);
    add_node("split", STRICT, SPLIT("a", "b"));
    assert_string_equal(call("/filter", 2, "\"Nodes\":null,\"NodeNames\":[\"split\",\"empty\",\"unknown\"]"),
                        "{\"NodeNames\":[\"empty\",\"unknown\"],"
                        "\"FailedAndUnresolvableNodes\":{\"split\":\"berth: TopologyAffinityError (free " GPU
                        " is spread over too many NUMA nodes)\"}}");
    scheduler->refuses_uncertain = true;
    assert_non_null(
        strstr(call("/filter", 2, "\"NodeNames\":[\"unknown\"]"), "\"unknown\":\"berth: cannot tell"));
}

static void whole_nodes_come_back_whole(void **state)
{
    (void)state;
    add_node("split", STRICT, SPLIT("a", "b"));
    assert_non_null(
        strstr(call("/filter", 2,
                    "\"NodeNames\":null,\"Nodes\":{\"items\":[{\"metadata\":{\"name\":\"split\"}},"
                    "{\"metadata\":{\"name\":\"other\"},\"spec\":{}}]}"),
               "{\"Nodes\":{\"items\":[{\"metadata\":{\"name\":\"other\"},\"spec\":{}}]},\"Failed"));
}

static void a_report_that_cannot_be_parsed_ends_the_one_before_it(void **state)
{
    (void)state;
    add_node("split", STRICT, SPLIT("a", "b"));
    stage_put(scheduler, WATCHED_REPORTS, "split", "split", "{\"spec\":[");
    assert_non_null(strstr(call("/filter", 2, "\"NodeNames\":[\"split\"]"), "\"NodeNames\":[\"split\"]"));
}

static void prioritize_prefers_aligned_and_then_little_stranded(void **state)
{
    (void)state;
    add_node("split", PINNING("best-effort"), SPLIT("a", "b"));
    add_node("empty", PINNING("best-effort"), NULL);
    assert_string_equal(call("/prioritize", 2, "\"NodeNames\":[\"split\",\"empty\",\"unknown\"]"),
                        "[{\"Host\":\"split\",\"Score\":4},{\"Host\":\"empty\",\"Score\":10},"
                        "{\"Host\":\"unknown\",\"Score\":1}]");
    add_node("crowded", PINNING("best-effort"), PODS({"c", 6, 0}));
    add_node("no-gpus-left", PINNING("best-effort"), PODS({"d", 6, 2}));
    assert_string_equal(call("/prioritize", 0, "\"NodeNames\":[\"crowded\",\"no-gpus-left\"]"),
                        "[{\"Host\":\"crowded\",\"Score\":9},{\"Host\":\"no-gpus-left\",\"Score\":10}]");
}

#define VICTIMS(a, b)                                                                                        \
    "\"NodeNameToMetaVictims\":{\"n\":{\"NumPDBViolations\":0,\"Pods\":[{\"UID\":\"" a "\"},{\"UID\":\"" b   \
    "\"}]}}"

/* NUMA node 0 has a and c, and NUMA node 1 has b and d. */
static void add_full_node(int priority_of_a, int priority_of_b)
{
    add_node("n", STRICT,
             PODS({"a", 10, 1, priority_of_a}, {"b", 10, 1, priority_of_b}, {"c", 1, 1, 1}, {"d", 1, 1, 1}));
}

static void preempt_keeps_victims_that_make_room(void **state)
{
    (void)state;
    add_full_node(5, 6);
    assert_string_equal(call("/preempt", 2, VICTIMS("b", "d")), "{" VICTIMS("b", "d") "}");
}

static void preempt_amends_victims_that_make_no_room_and_spares_the_needless(void **state)
{
    (void)state;
    add_full_node(5, 6);
    assert_string_equal(call("/preempt", 2, VICTIMS("c", "d")), "{" VICTIMS("a", "c") "}");
}

static void preempt_drops_a_node_where_only_equals_would_make_room(void **state)
{
    (void)state;
    add_full_node(10, 11);
    assert_string_equal(call("/preempt", 2, VICTIMS("c", "d")), "{\"NodeNameToMetaVictims\":{}}");
}

static void preempt_adds_no_victim_against_its_budget(void **state)
{
    (void)state;
    add_full_node(5, 6);
    stage_put(
        scheduler, WATCHED_BUDGETS, "one", "one",
        "{\"spec\":{\"selector\":{\"matchLabels\":{\"app\":\"a\"}}},\"status\":{\"disruptionsAllowed\":0}}");
    assert_string_equal(call("/preempt", 2, VICTIMS("c", "d")), "{" VICTIMS("b", "d") "}");
    stage_put(scheduler, WATCHED_BUDGETS, "two", "two",
              "{\"spec\":{\"selector\":{\"matchExpressions\":[{\"key\":\"app\",\"operator\":\"In\","
              "\"values\":[\"b\","
              "\"d\"]}]}},\"status\":{\"disruptionsAllowed\":1}}");
    assert_string_equal(call("/preempt", 2, VICTIMS("c", "d")), "{\"NodeNameToMetaVictims\":{}}");
    stage_put(scheduler, WATCHED_BUDGETS, "one", "one", NULL);
    assert_string_equal(call("/preempt", 2, VICTIMS("c", "d")), "{" VICTIMS("a", "c") "}");
}

static void put_with(const char *json, const char *name, const char *metadata, const char *status)
{
    CLEANUP(text_free) struct text object = {0};
    text_printf(&object, "{\"status\":{%s},\"metadata\":{%s%s", status, metadata, strstr(json, "\"name\""));
    stage_put(scheduler, WATCHED_PODS, name, name, object.data);
}

/* The victim had a GPU of NUMA node 0, where one more is free. NUMA node 1 has no CPU left. */
static void the_room_that_victims_leave_is_kept_for_a_nominated_pod_of_no_lower_priority(void **state)
{
    (void)state;
    static const char names[] = "\"NodeNames\":[\"n\"]", nominated[] = "\"nominatedNodeName\":\"n\"";
    add_node("n", STRICT, PODS({"victim", 4, 1}, {"other", 16, 0}));
    put_with(pod_json("victim", 4, 1, 0, "n"), "victim", "\"deletionTimestamp\":\"2026-01-01T00:00:00Z\",",
             "");
    put_with(pod_json("first", 2, 2, 10, ""), "first", "", nominated);
    assert_contains(call("/filter", 1, names), "\"n\":\"berth: the room is kept for a nominated pod\"");
    assert_contains(call("/filter", 0, names), names);
    put_with(pod_json("first", 2, 2, 9, ""), "first", "", nominated);
    assert_contains(call("/filter", 1, names), names);
    put_with(pod_json("first", 2, 3, 10, ""), "first", "", nominated);
    assert_contains(call("/filter", 1, names), names);
    put_with(pod_json("first", 2, 2, 10, ""), "first", "", "");
    assert_contains(call("/filter", 1, names), names);
    put_with(pod_json("new", 2, 1, 10, ""), "new", "", nominated);
    assert_contains(call("/filter", 1, names), names);
    stage_put(scheduler, WATCHED_PODS, "new", "new", NULL);
    assert_int_equal(scheduler->nominees.count, 0);
}

static struct sent_binding *bind_without_an_answer(void)
{
    add_node("n", STRICT, NULL);
    stage_put(scheduler, WATCHED_PODS, "new", "new", pod_json("new", 2, 2, 0, ""));
    call("/bind", 0, "\"PodName\":\"new\",\"PodNamespace\":\"default\",\"PodUID\":\"new\",\"Node\":\"n\"");
    LOCK(&scheduler->lock);
    return table_get(&scheduler->sent_bindings, "new");
}

static void a_binding_without_an_answer_counts_until_the_pod_is_filtered_again(void **state)
{
    (void)state;
    bind_without_an_answer();
    assert_non_null(strstr(answer.data, "\"Error\":\"berth: "));
    assert_int_equal(berth_fleet_find_pod(scheduler->fleet, "new")->state, BERTH_POD_ASSUMED);
    call("/filter", 2, "\"NodeNames\":[\"n\"]");
    assert_int_equal(berth_fleet_find_pod(scheduler->fleet, "new")->state, BERTH_POD_WAITING);
}

static void a_binding_without_an_answer_expires_if_the_pod_never_comes_back(void **state)
{
    (void)state;
    struct sent_binding *sent = bind_without_an_answer();
    LOCK(&scheduler->lock);
    assert_true(bind_expire(scheduler) == sent->until);
    sent->until = 0;
    bind_expire(scheduler);
    assert_int_equal(berth_fleet_find_pod(scheduler->fleet, "new")->state, BERTH_POD_WAITING);
    assert_int_equal(scheduler->sent_bindings.count, 0);
}

static void a_confirmed_binding_counts_although_the_pod_is_filtered_again(void **state)
{
    (void)state;
    bind_without_an_answer()->is_confirmed = true;
    call("/filter", 2, "\"NodeNames\":[\"n\"]");
    LOCK(&scheduler->lock);
    assert_int_equal(berth_fleet_find_pod(scheduler->fleet, "new")->state, BERTH_POD_ASSUMED);
}

static void a_malformed_call_is_refused_with_its_cause(void **state)
{
    (void)state;
    static const char *const calls[][3] = {
        {"/filter", "[]", "no JSON object with a Pod"},
        {"/prioritize", "{\"Pod\":{},\"NodeNames\":[7]}", "no valid name"},
        {"/preempt", "{\"Pod\":{},\"NodeNameToMetaVictims\":[]}", "NodeNameToMeta"},
        {"/bind", "{\"PodNamespace\":\"a\"}", "no valid PodName"}};
    stage_catch_up(scheduler);
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        assert_int_equal(stage_call(scheduler, calls[i][0], calls[i][1], &answer), HTTP_BAD_REQUEST);
        assert_non_null(strstr(answer.data, calls[i][2]));
    }
}

#define STAGED(name) cmocka_unit_test_setup_teardown(name, open_stage, close_stage)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STAGED(filter_passes_the_nodes_that_admit_and_those_without_a_report),
        STAGED(whole_nodes_come_back_whole),
        STAGED(a_report_that_cannot_be_parsed_ends_the_one_before_it),
        STAGED(prioritize_prefers_aligned_and_then_little_stranded),
        STAGED(preempt_keeps_victims_that_make_room),
        STAGED(preempt_amends_victims_that_make_no_room_and_spares_the_needless),
        STAGED(preempt_drops_a_node_where_only_equals_would_make_room),
        STAGED(preempt_adds_no_victim_against_its_budget),
        STAGED(the_room_that_victims_leave_is_kept_for_a_nominated_pod_of_no_lower_priority),
        STAGED(a_binding_without_an_answer_counts_until_the_pod_is_filtered_again),
        STAGED(a_binding_without_an_answer_expires_if_the_pod_never_comes_back),
        STAGED(a_confirmed_binding_counts_although_the_pod_is_filtered_again),
        STAGED(a_malformed_call_is_refused_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
