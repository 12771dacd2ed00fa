/* Reads a call of the scheduler. It can list thousands of nodes, so it is cut up rather than made a tree. */
#include <string.h>

#include "tools/common/daemon/log.h"
#include "tools/scheduler/scheduler.h"

static berth_status add_node(struct request *request, struct json_span name, struct json_span object,
                             berth_error *error)
{
    size_t length = (size_t)(name.end - name.start);
    if (length < 3 || length > NAME_SIZE || *name.start != '"')
        return FAIL(error, BERTH_BAD_INPUT, "node number %zu has no valid name", request->node_count + 1);
    struct offered_node *node = ARENA_PUSH(&request->arena, request->nodes, request->node_count);
    if (!node || !(node->name = arena_strndup(&request->arena, name.start + 1, length - 2)))
        return FAIL_MEMORY(error);
    node->object = object;
    return BERTH_OK;
}

static berth_status read_nodes(struct request *request, berth_error *error)
{
    struct json_span names = span_member(request->body, "NodeNames"), item = {0};
    if (names.start && *names.start == '[') {
        while (span_next_item(names, &item))
            TRY(add_node(request, item, (struct json_span){0}, error));
        return BERTH_OK;
    }
    struct json_span objects = span_member(span_member(request->body, "Nodes"), "items");
    request->has_whole_nodes = objects.start;
    while (span_next_item(objects, &item))
        TRY(add_node(request, span_member(span_member(item, "metadata"), "name"), item, error));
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
    berth_status status = berth_pod_parse("the call's Pod", pod.start, (size_t)(pod.end - pod.start), NULL,
                                          &request->pod, error);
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

berth_status request_ask(struct scheduler *scheduler, const struct request *request, const char *node,
                         unsigned flags, const berth_verdict **verdict, berth_error *error)
{
    static const berth_verdict uncertain = {sizeof uncertain, .admitted = true, .resource = ""};
    *verdict = &uncertain;
    return request->pod ? berth_fleet_ask(scheduler->fleet, node, request->pod, flags, verdict, error)
                        : BERTH_OK;
}
