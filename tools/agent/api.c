/* The service berth.v1.Agent: its routes, and every method but Admit. */
#include <string.h>

#include "base/table.h"
#include "tools/agent/agent.h"
#include "tools/agent/log.h"
#include "tools/agent/status.h"

DEFINE_RELEASE(runtime, const berth_runtime *, runtime_free)

static berth_status report_status(struct agent *agent, struct rpc_exchange *exchange, berth_error *error)
{
    const Berth__V1__Display *display = ((const Berth__V1__StatusRequest *)exchange->request)->display;
    CLEANUP(release_view) const berth_view *view = NULL;
    TRY(berth->node_view(agent->node, &view, error));
    CLEANUP(output_free) struct output out = output_for_display(display);
    status_write(&out, view, display && display->text ? FORMAT_TEXT : FORMAT_JSON);
    return report_deliver(agent, exchange, &out, error);
}

static berth_status note_removal(struct rpc_exchange *exchange, const berth_decision *pod, berth_error *error)
{
    log_event("removed %s/%s", pod->namespace_name, pod->name);
    Berth__V1__RemovedPods *removed = exchange->response;
    Berth__V1__Pod **slot = ARENA_PUSH(exchange->arena, removed->pods, removed->n_pods);
    return slot && (*slot = pod_message(pod, exchange->arena)) ? BERTH_OK : FAIL_MEMORY(error);
}

static berth_status check_pod(const Berth__V1__Pod *pod, berth_error *error)
{
    return pod && (*pod->uid || *pod->name) ? BERTH_OK
                                            : FAIL(error, BERTH_BAD_INPUT, "a pod needs a name or a uid");
}

static bool is_listed(const berth_decision *pod, const Berth__V1__RemovePodsRequest *request)
{
    for (size_t i = 0; i < request->n_pods; i++)
        if (is_named(pod, request->pods[i]))
            return true;
    return false;
}

static berth_status remove_pods(struct agent *agent, struct rpc_exchange *exchange, berth_error *error)
{
    const Berth__V1__RemovePodsRequest *request = exchange->request;
    for (size_t i = 0; i < request->n_pods; i++)
        TRY(check_pod(request->pods[i], error));
    CLEANUP(release_view) const berth_view *view = NULL;
    TRY(berth->node_view(agent->node, &view, error));
    /* The removal of a reserved pod waits for its admission to end. */
    for (size_t i = 0; i < view->pod_count + view->reserved_pod_count; i++) {
        const berth_decision *pod =
            (i < view->pod_count ? view->pods[i] : view->reserved_pods[i - view->pod_count])->decision;
        if (!is_listed(pod, request))
            continue;
        TRY(berth->remove_pod(agent->node, pod->uid, error));
        TRY(note_removal(exchange, pod, error));
    }
    return BERTH_OK;
}

static berth_status keep_pods(struct agent *agent, struct rpc_exchange *exchange, berth_error *error)
{
    const Berth__V1__KeepPodsRequest *request = exchange->request;
    CLEANUP(table_free) struct table kept = {0};
    for (size_t i = 0; i < request->n_uids; i++)
        if (!table_put(&kept, request->uids[i], request->uids[i]))
            return FAIL_MEMORY(error);
    CLEANUP(release_view) const berth_view *before = NULL;
    TRY(berth->node_view(agent->node, &before, error));
    /* A pod that is reserved now stays, even if it is saved before the next call. */
    const char **uids =
        ARENA_NEW(exchange->arena, const char *, request->n_uids + before->reserved_pod_count);
    if (!uids)
        return FAIL_MEMORY(error);
    size_t count = 0;
    for (size_t i = 0; i < request->n_uids; i++)
        uids[count++] = request->uids[i];
    for (size_t i = 0; i < before->reserved_pod_count; i++)
        uids[count++] = before->reserved_pods[i]->decision->uid;
    TRY(berth->keep_pods(agent->node, uids, count, error));
    for (size_t i = 0; i < before->pod_count; i++)
        if (!table_get(&kept, before->pods[i]->decision->uid))
            TRY(note_removal(exchange, before->pods[i]->decision, error));
    return BERTH_OK;
}

static berth_status find_uid(struct agent *agent, const Berth__V1__Pod *wanted, struct arena *arena,
                             const char **uid, berth_error *error)
{
    TRY(check_pod(wanted, error));
    *uid = wanted->uid;
    if (**uid)
        return BERTH_OK;
    CLEANUP(release_view) const berth_view *view = NULL;
    TRY(berth->node_view(agent->node, &view, error));
    const berth_decision *pod = find_pod(view, wanted);
    if (!pod)
        return FAIL(error, BERTH_NOT_FOUND, "the node holds no pod %s/%s",
                    *wanted->namespace_ ? wanted->namespace_ : "default", wanted->name);
    *uid = arena_strdup(arena, pod->uid);
    return *uid ? BERTH_OK : FAIL_MEMORY(error);
}

static berth_status add_container(struct agent *agent, struct rpc_exchange *exchange, berth_error *error)
{
    const Berth__V1__AddContainerRequest *request = exchange->request;
    const char *uid;
    if (!*request->container || !*request->container_id)
        return FAIL(error, BERTH_BAD_INPUT, "a container needs its name and an id");
    TRY(find_uid(agent, request->pod, exchange->arena, &uid, error));
    CLEANUP(release_runtime) const berth_runtime *runtime = NULL;
    TRY(berth->add_container(agent->node, uid, request->container, request->container_id, &runtime, error));
    if (!runtime_to_message(runtime, exchange->arena, exchange->response))
        return FAIL_MEMORY(error);
    return response_detach(exchange, error);
}

static berth_status remove_container(struct agent *agent, struct rpc_exchange *exchange, berth_error *error)
{
    const Berth__V1__RemoveContainerRequest *request = exchange->request;
    return berth->remove_container(agent->node, request->container_id, error);
}

static berth_status get_policy(struct agent *agent, struct rpc_exchange *exchange, berth_error *error)
{
    CLEANUP(release_text) char *yaml = NULL;
    TRY(berth->config_write(agent->config, false, &yaml, error));
    ((Berth__V1__Policy *)exchange->response)->yaml = yaml;
    return response_detach(exchange, error);
}

static berth_status upload(struct agent *agent, struct rpc_exchange *exchange, berth_error *error)
{
    const Berth__V1__UploadRequest *request = exchange->request;
    Berth__V1__Transfer *transfer = exchange->response;
    transfer->id = request->id;
    return transfers_append(&agent->transfers, &transfer->id, request->data, error);
}

static berth_status download(struct agent *agent, struct rpc_exchange *exchange, berth_error *error)
{
    const Berth__V1__Transfer *transfer = exchange->request;
    return transfers_next(&agent->transfers, transfer->id, exchange->arena, exchange->response, error);
}

#define METHODS(X)                                                                                           \
    X("Admit", admit_documents)                                                                              \
    X("Status", report_status)                                                                               \
    X("RemovePods", remove_pods)                                                                             \
    X("KeepPods", keep_pods)                                                                                 \
    X("AddContainer", add_container)                                                                         \
    X("RemoveContainer", remove_container)                                                                   \
    X("GetPolicy", get_policy)                                                                               \
    X("Upload", upload)                                                                                      \
    X("Download", download)

#define HANDLER(name, method) DEFINE_HANDLER(method)
#define ROUTE(name, method) {&berth__v1__agent__descriptor, name, on_##method},

METHODS(HANDLER)

berth_status api_open(struct agent *agent, const char *socket, struct rpc_server **server, berth_error *error)
{
    static const struct rpc_route routes[] = {METHODS(ROUTE)};
    return rpc_server_open(server, socket, routes, COUNT_OF(routes), agent, error);
}
