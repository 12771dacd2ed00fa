/* Each allocation fails in turn in the scheduler's watches and verbs: the answer is the right one, or an
 * error.
 */
#include <stdatomic.h>
#include <string.h>

#include "tests/support/api_server.h"
#include "tests/support/sweep.h"
#include "tests/tools/scheduler/stage.h"

#define MEMBERS(name, priority, node, cpus, gpus)                                                            \
    "\"metadata\":{\"name\":\"" name "\",\"uid\":\"" name                                                    \
    "\",\"labels\":{\"app\":\"a\"}},\"spec\":{\"priority\":" priority ",\"nodeName\":\"" node                \
    "\",\"containers\":[{\"name\":\"c0\",\"resources\":{\"limits\":{\"cpu\":\"" cpus                         \
    "\",\"memory\":\"1Gi\",\"" GPU "\":\"" gpus "\"}}}]}"
#define POD(...) "{" MEMBERS(__VA_ARGS__) "}"
#define NOMINATED(name, priority, cpus, gpus)                                                                \
    "{" MEMBERS(name, priority, "", cpus, gpus) ",\"status\":{\"nominatedNodeName\":\"n\"}}"
#define CALL(gpus, rest) "{\"Pod\":" POD("new", "9", "", "2", gpus) "," rest "}"
#define BIND_CALL "{\"PodName\":\"new\",\"PodNamespace\":\"default\",\"PodUID\":\"new\",\"Node\":\"n\"}"

static void put(struct scheduler *scheduler, enum watched_kind kind, const char *name, const char *json)
{
    const struct api_watcher *watcher = &scheduler->watched[kind].watcher;
    struct api_object object = {kind == WATCHED_REPORTS ? "" : "default", name, name, json, strlen(json)};
    SWEEP(NULL, watcher->changed(watcher->context, &object, &error));
}

static void sweep_verb(struct scheduler *scheduler, const char *path, const char *body, const char *words)
{
    CLEANUP(text_free) struct text expected = {0};
    assert_int_equal(stage_call(scheduler, path, body, &expected), API_OK);
    assert_contains(expected.data, words);
    for (size_t at = 1, was_reached = true; was_reached; at++) {
        CLEANUP(text_free) struct text answer = {0};
        fail_allocation(at);
        int code = stage_call(scheduler, path, body, &answer);
        was_reached = stop_failing();
        assert_int_not_equal(code, HTTP_BAD_REQUEST);
        if (!was_reached || (!answer.failed && !strstr(answer.data, "\"Error\":\"" MESSAGE_PREFIX)))
            assert_string_equal(answer.data, expected.data);
    }
}

static void in_every_watch_and_verb(void **state)
{
    (void)state;
    struct scheduler *scheduler = stage_open();
    berth_node *node = open_node(TWO_SOCKETS, PINNING("single-numa-node"), FOUR_GPUS);
    berth_decision_free(admit_pod(node, "a", "cpu=10 " GPU "=1"));
    berth_decision_free(admit_pod(node, "b", "cpu=10 " GPU "=1"));
    CLEANUP(freep) char *report = report_of(node, "n");
    stage_put(scheduler, WATCHED_REPORTS, "n", "n", report);
    put(scheduler, WATCHED_PODS, "a", POD("a", "1", "n", "10", "1"));
    put(scheduler, WATCHED_PODS, "b", POD("b", "1", "n", "10", "1"));
    put(scheduler, WATCHED_PODS, "new", POD("new", "9", "", "2", "2"));
    put(scheduler, WATCHED_BUDGETS, "budget",
        "{\"spec\":{\"selector\":{\"matchLabels\":{\"app\":\"a\"}}},\"status\":{\"disruptionsAllowed\":1}}");
    stage_catch_up(scheduler);
    sweep_verb(scheduler, "/filter", CALL("2", "\"NodeNames\":[\"n\"]"), "is spread over");
    sweep_verb(scheduler, "/filter", CALL("1", "\"NodeNames\":[\"n\"]"), "[\"n\"]");
    put(scheduler, WATCHED_PODS, "first", NOMINATED("first", "9", "2", "1"));
    sweep_verb(scheduler, "/filter", CALL("1", "\"NodeNames\":[\"n\"]"), "[\"n\"]");
    sweep_verb(scheduler, "/prioritize", CALL("1", "\"NodeNames\":[\"n\",\"m\"]"), "Score");
    sweep_verb(scheduler, "/preempt", CALL("2", "\"NodeNameToMetaVictims\":{\"n\":{\"Pods\":[]}}"), "UID");
    sweep_verb(scheduler, "/bind", BIND_CALL, "has changed since the filter");
    assert_int_equal(scheduler->bind_outcomes[BIND_DONE], 0);
    berth_node_close(node);
    stage_close(scheduler);
}

static atomic_size_t bindings;

static const char *take_binding(const char *request)
{
    if (!starts_with(request, "POST /api/v1/namespaces/default/pods/new/binding ") ||
        !strstr(request, "\"uid\":\"new\"},\"target\":{\"kind\":\"Node\",\"name\":\"n\"}}"))
        return "400 this is not the Binding";
    return bindings++ ? "409 it is bound already" : "201 {}";
}

static bool is_assumed(struct scheduler *scheduler, const char *uid)
{
    LOCK(&scheduler->lock);
    return berth_fleet_find_pod(scheduler->fleet, uid)->state == BERTH_POD_ASSUMED;
}

/* With a terminating pod on the node, so that bind tries it both ways. */
static struct scheduler *open_for_bind(const char *kubeconfig, const char *report)
{
    struct scheduler *scheduler = stage_open();
    api_client_close(scheduler->client);
    assert_ok(api_client_open(kubeconfig, "test", NULL, &scheduler->client, &error));
    stage_put(scheduler, WATCHED_REPORTS, "n", "n", report);
    stage_put(scheduler, WATCHED_PODS, "a", "a",
              "{\"metadata\":{\"name\":\"a\",\"uid\":\"a\",\"deletionTimestamp\":\"2026-01-01T00:00:00Z\"},"
              "\"spec\":{\"nodeName\":\"n\",\"containers\":[{\"name\":\"c0\"}]}}");
    stage_put(scheduler, WATCHED_PODS, "new", "new", POD("new", "9", "", "2", "2"));
    stage_catch_up(scheduler);
    bindings = 0;
    return scheduler;
}

/* Returns whether allocation number `at` was reached. */
static bool try_bind(struct scheduler *scheduler, size_t at)
{
    CLEANUP(text_free) struct text answer = {0};
    fail_allocation(at);
    int code = stage_call(scheduler, "/bind", BIND_CALL, &answer);
    bool was_reached = stop_failing();
    assert_int_not_equal(code, HTTP_BAD_REQUEST);
    if (!answer.failed && strstr(answer.data, "\"Error\":\"\""))
        assert_int_equal(bindings, 1);
    else
        assert_true(was_reached);
    if (bindings)
        assert_true(is_assumed(scheduler, "new"));
    return was_reached;
}

static void a_bind_is_done_and_keeps_its_room_or_can_be_made_again(void **state)
{
    (void)state;
    struct api_server server = {take_binding};
    berth_node *node = open_node(TWO_SOCKETS, PINNING("single-numa-node"), FOUR_GPUS);
    berth_decision_free(admit_pod(node, "a", "cpu=10 " GPU "=1"));
    CLEANUP(freep) char *report = report_of(node, "n");
    api_server_start(&server);
    size_t at = 0;
    for (bool was_reached = true; was_reached;) {
        struct scheduler *scheduler = open_for_bind(server.kubeconfig, report);
        while (!bindings)
            was_reached = try_bind(scheduler, ++at);
        stage_close(scheduler);
    }
    assert_true(at > 10);
    api_server_stop(&server);
    berth_node_close(node);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(in_every_watch_and_verb),
        cmocka_unit_test(a_bind_is_done_and_keeps_its_room_or_can_be_made_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
