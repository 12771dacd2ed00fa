/* Filter: the nodes whose kubelet would admit the pod. */
#include <string.h>

#include "base/json_writer.h"
#include "tools/scheduler/scheduler.h"

/* The scheduler counts equal messages into one event, so they have no figures. "%s" is the resource. */
static const char *const cause_words[] = {
    [BERTH_CAUSE_SHORTAGE] = "too little %s is free",
    [BERTH_CAUSE_SPLIT] = "free %s is spread over too many NUMA nodes",
    [BERTH_CAUSE_DISJOINT] = "%s and the pod's other resources are free on different NUMA nodes",
    [BERTH_CAUSE_WIDTHS] = "%s needs another number of NUMA nodes than the pod's other resources",
    [BERTH_CAUSE_INIT_TIE] = "an init container binds the pod to NUMA nodes with too little %s",
    [BERTH_CAUSE_MEMORY_GROUP] = "free %s is in memory groups that the pod cannot use",
    [BERTH_CAUSE_ODD_CPUS] = "the pod's %s request is not whole cores",
    [BERTH_CAUSE_PARTIAL_CORES] = "too little %s is free in whole cores",
    [BERTH_CAUSE_UNHEALTHY] = "too few devices of %s are healthy",
    [BERTH_CAUSE_OVERHEAD] = "too little %s is free for the pod's overhead",
};

void put_refusal(struct text *text, const berth_verdict *verdict)
{
    text_puts(text, MESSAGE_PREFIX);
    if (!verdict->certain) {
        text_puts(text, "cannot tell whether the kubelet would admit the pod");
        return;
    }
    text_puts(text, verdict->reason);
    const char *words = verdict->cause < COUNT_OF(cause_words) ? cause_words[verdict->cause] : NULL;
    if (!words || !*verdict->resource)
        return;
    text_puts(text, " (");
    text_printf(text, words, verdict->resource);
    text_puts(text, ")");
}

struct lists {
    struct text passed, failed, message;
    size_t passed_count;
    uint64_t verdicts[VERDICT_COUNT];
};

static void lists_free(struct lists *lists)
{
    text_free(&lists->passed);
    text_free(&lists->failed);
    text_free(&lists->message);
}

static void add_to_lists(struct lists *lists, const struct offered_node *node, const berth_verdict *verdict,
                         bool is_passed)
{
    lists->verdicts[!verdict->certain   ? VERDICT_UNCERTAIN
                    : verdict->admitted ? VERDICT_ADMITTED
                                        : VERDICT_REJECTED]++;
    lists->passed_count += is_passed;
    if (!is_passed) {
        text_clear(&lists->message);
        put_refusal(&lists->message, verdict);
        json_put_string(&lists->failed, node->name, text_string(&lists->message));
        lists->failed.failed |= lists->message.failed;
    } else if (node->object.start) {
        json_key(&lists->passed, NULL);
        text_append(&lists->passed, node->object.start, (size_t)(node->object.end - node->object.start));
    } else {
        json_put_string(&lists->passed, NULL, node->name);
    }
}

static berth_status sort_nodes(struct scheduler *scheduler, const struct request *request,
                               struct lists *lists, berth_error *error)
{
    for (size_t i = 0; i < request->node_count; i++) {
        const berth_verdict *verdict;
        TRY(request_ask(scheduler, request, request->nodes[i].name, BERTH_ASK_CAUSE, &verdict, error));
        add_to_lists(lists, &request->nodes[i], verdict, passes(scheduler, verdict));
    }
    return lists->passed.failed || lists->failed.failed ? FAIL_MEMORY(error) : BERTH_OK;
}

static berth_status filter(struct scheduler *scheduler, const struct request *request, struct lists *lists,
                           berth_error *error)
{
    LOCK(&scheduler->lock);
    if (!scheduler->has_caught_up)
        return FAIL(error, BERTH_BAD_STATE, "it has not yet caught up with the API server");
    const char *uid = request->pod ? berth_pod_describe(request->pod)->uid : "";
    /* The scheduler has the pod back, so a binding whose outcome was not heard has not happened. */
    if (!is_being_bound(scheduler, uid))
        TRY(berth_fleet_forget(scheduler->fleet, uid, error));
    TRY(sort_nodes(scheduler, request, lists, error));
    for (size_t i = 0; i < VERDICT_COUNT; i++)
        scheduler->verdicts[i] += lists->verdicts[i];
    retry_forget(scheduler, uid);
    return lists->passed_count || !request->pod ? BERTH_OK
                                                : retry_note(scheduler, uid, request->pod, request, error);
}

berth_status verb_filter(struct scheduler *scheduler, struct http_exchange *exchange, berth_error *error)
{
    CLEANUP(request_free) struct request request = {0};
    CLEANUP(lists_free) struct lists lists = {0};
    TRY(request_read(exchange, &request, error));
    TRY(filter(scheduler, &request, &lists, error));
    struct text *answer = &exchange->answer;
    text_puts(answer, request.has_whole_nodes ? "{\"Nodes\":{\"items\":[" : "{\"NodeNames\":[");
    text_append(answer, text_string(&lists.passed), lists.passed.length);
    text_puts(answer, request.has_whole_nodes ? "]}" : "]");
    /* Under FailedNodes, the scheduler would try to preempt there, find no victim, and fail. */
    json_open(answer, "FailedAndUnresolvableNodes", '{');
    text_append(answer, text_string(&lists.failed), lists.failed.length);
    json_close(answer, '}');
    json_finish(answer);
    return BERTH_OK;
}
