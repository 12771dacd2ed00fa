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

static enum node_verdict kind_of(const berth_verdict *verdict)
{
    if (!verdict->certain)
        return VERDICT_UNCERTAIN;
    return verdict->admitted ? VERDICT_ADMITTED : VERDICT_REJECTED;
}

/* Returns how many pass. */
static size_t put_passing_nodes(const struct scheduler *scheduler, const struct request *request,
                                struct text *answer)
{
    struct json_span object = {0};
    size_t count = 0;
    text_puts(answer, request->whole_nodes.start ? "\"Nodes\":{\"items\":[" : "\"NodeNames\":[");
    for (size_t i = 0; i < request->node_count; i++) {
        bool is_whole = span_next_item(request->whole_nodes, &object);
        if (!passes(scheduler, request->verdicts[i]))
            continue;
        count++;
        json_key(answer, NULL);
        if (is_whole)
            text_append(answer, object.start, (size_t)(object.end - object.start));
        else
            text_put_json_string(answer, request->node_names[i]);
    }
    text_puts(answer, request->whole_nodes.start ? "]}" : "]");
    return count;
}

/* Under FailedNodes, the scheduler would try to preempt there, find no victim, and fail. */
static void put_refused_nodes(const struct scheduler *scheduler, const struct request *request,
                              struct text *answer)
{
    CLEANUP(text_free) struct text message = {0};
    json_open(answer, "FailedAndUnresolvableNodes", '{');
    for (size_t i = 0; i < request->node_count; i++) {
        if (passes(scheduler, request->verdicts[i]))
            continue;
        text_clear(&message);
        put_refusal(&message, request->verdicts[i]);
        json_put_string(answer, request->node_names[i], text_string(&message));
    }
    json_close(answer, '}');
    answer->failed |= message.failed;
}

berth_status verb_filter(struct scheduler *scheduler, struct http_exchange *exchange, berth_error *error)
{
    CLEANUP(request_free) struct request request = {0};
    TRY(request_read(exchange, &request, error));
    LOCK(&scheduler->lock);
    if (!scheduler->has_caught_up)
        return FAIL(error, BERTH_BAD_STATE, "it has not yet caught up with the API server");
    const char *uid = request.pod ? berth_pod_describe(request.pod)->uid : "";
    /* The scheduler has the pod back, so a binding whose outcome was not heard has not happened. */
    if (!is_being_bound(scheduler, uid))
        TRY(berth_fleet_forget(scheduler->fleet, uid, error));
    TRY(request_ask(scheduler, &request, error));
    TRY(nominees_keep_room(scheduler, &request, error));
    for (size_t i = 0; i < request.node_count; i++)
        scheduler->verdicts[kind_of(request.verdicts[i])]++;
    json_open(&exchange->answer, NULL, '{');
    size_t passing = put_passing_nodes(scheduler, &request, &exchange->answer);
    put_refused_nodes(scheduler, &request, &exchange->answer);
    json_finish(&exchange->answer);
    retry_forget(scheduler, uid);
    return passing || !request.pod ? BERTH_OK : retry_note(scheduler, uid, request.pod, &request, error);
}
