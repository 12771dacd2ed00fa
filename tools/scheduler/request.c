/* Reads a call of the scheduler. It can list thousands of nodes, so it is cut up rather than made a tree. */
#include <string.h>

#include "tools/common/daemon/log.h"
#include "tools/scheduler/scheduler.h"

static berth_status add_node(struct request *request, struct json_span name, berth_error *error)
{
    size_t length = (size_t)(name.end - name.start);
    if (length < 3 || length > NAME_SIZE || *name.start != '"')
        return FAIL(error, BERTH_BAD_INPUT, "node number %zu has no valid name", request->node_count + 1);
    const char **added = ARENA_PUSH(&request->arena, request->node_names, request->node_count);
    if (!added || !(*added = arena_strndup(&request->arena, name.start + 1, length - 2)))
        return FAIL_MEMORY(error);
    return BERTH_OK;
}

static berth_status read_nodes(struct request *request, berth_error *error)
{
    struct json_span names = span_member(request->body, "NodeNames"), item = {0};
    if (names.start && *names.start == '[') {
        while (span_next_item(names, &item))
            TRY(add_node(request, item, error));
        return BERTH_OK;
    }
    request->whole_nodes = span_member(span_member(request->body, "Nodes"), "items");
    while (span_next_item(request->whole_nodes, &item))
        TRY(add_node(request, span_member(span_member(item, "metadata"), "name"), error));
    return BERTH_OK;
}

berth_status request_read(const struct http_exchange *exchange, struct request *request, berth_error *error)
{
    request->body = (struct json_span){exchange->body, exchange->body + exchange->length};
    struct json_span pod = span_member(request->body, "Pod");
    if (!pod.start || *pod.start != '{')
        return FAIL(error, BERTH_BAD_INPUT, "the call is no JSON object with a Pod");
    struct json_span priority = span_member(span_member(pod, "spec"), "priority");
    long number = priority.start ? strtol(priority.start, NULL, 10) : 0;
    request->priority = (int32_t)MIN(MAX(number, INT32_MIN), INT32_MAX);
    CLEANUP(text_free) struct text json = {0};
    put_without_managed_fields(&json, pod);
    berth_status status =
        json.failed ? FAIL_MEMORY(error)
                    : berth_pod_parse("the call's Pod", json.data, json.length, NULL, &request->pod, error);
    if (status == BERTH_NO_MEMORY)
        return status;
    /* The API server has taken this pod, so the fault is berth's, and must not stop it. */
    if (status != BERTH_OK) {
        request->pod = NULL;
        log_printf(&daemon_log, BERTH_LOG_WARNING, "cannot tell for a pod: %s", error->message);
    }
    return read_nodes(request, error);
}

void request_free(struct request *request)
{
    berth_pod_free(request->pod);
    arena_free(&request->arena);
}

berth_status request_ask(struct scheduler *scheduler, struct request *request, berth_error *error)
{
    static const berth_verdict uncertain = {sizeof uncertain, .admitted = true, .resource = ""};
    request->verdicts = ARENA_NEW(&request->arena, const berth_verdict *, request->node_count);
    if (!request->verdicts)
        return FAIL_MEMORY(error);
    if (request->pod)
        return berth_fleet_ask_each(scheduler->fleet, request->node_names, request->node_count, request->pod,
                                    request->verdicts, error);
    for (size_t i = 0; i < request->node_count; i++)
        request->verdicts[i] = &uncertain;
    return BERTH_OK;
}
