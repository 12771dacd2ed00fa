/* Each input goes to each of the scheduler's verbs. */
#include "tests/tools/scheduler/stage.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static struct scheduler *open_with_a_node(void)
{
    struct scheduler *scheduler = stage_open();
    berth_node *node = open_node(TWO_SOCKETS, PINNING("single-numa-node"), FOUR_GPUS);
    CLEANUP(freep) char *report = report_of(node, "n");
    berth_node_close(node);
    stage_put(scheduler, WATCHED_REPORTS, "n", "n", report);
    stage_put(scheduler, WATCHED_PODS, "a", "uid-a",
              pod_object("a", "cpu: 10, " GPU ": 1", "", "nodeName: n", ""));
    stage_put(scheduler, WATCHED_PODS, "b", "uid-b",
              pod_object("b", "cpu: 10, " GPU ": 1", "", "nodeName: n", ""));
    stage_put(scheduler, WATCHED_PODS, "c", "uid-c", pod_object("c", "cpu: 1", "", "", ""));
    stage_put(scheduler, WATCHED_BUDGETS, "all", "all",
              "{spec: {selector: {}}, status: {disruptionsAllowed: 1}}");
    stage_catch_up(scheduler);
    return scheduler;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static const char *const paths[] = {"/filter", "/prioritize", "/preempt", "/bind"};
    static struct scheduler *scheduler;
    scheduler = scheduler ? scheduler : open_with_a_node();
    CLEANUP(freep) char *body = strndup((const char *)bytes, length);
    CLEANUP(text_free) struct text answer = {0};
    for (size_t i = 0; body && i < COUNT_OF(paths); i++) {
        int code = stage_call(scheduler, paths[i], body, &answer);
        if ((code != API_OK && code != HTTP_BAD_REQUEST) || !answer.length)
            abort();
    }
    return 0;
}
