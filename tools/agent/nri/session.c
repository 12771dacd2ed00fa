#include "tools/agent/nri/session.h"

#include <string.h>

#include "rpc/grpc/status.h"
#include "tools/common/daemon/log.h"

#define PLUGIN_SERVICE "nri.pkg.api.v1alpha1.Plugin"
#define RUNTIME_SERVICE "nri.pkg.api.v1alpha1.Runtime"
#define FIRST_VERSION_WITHOUT_DEADLOCK "v0.12.1"

enum {
    REGISTRATION_STREAM = 1,
    /* Events 1 to 11. A runtime hangs up on a bit that it does not know. */
    SUBSCRIBED_EVENTS = 0x7ff,
    USUAL_REQUEST_TIMEOUT_MS = 2000,
};

/* One of the runtime's calls. */
struct call {
    struct session *session;
    enum nri_event event;
    const void *request;
    void *answer;
    struct arena *arena;
};

static berth_status call_runtime(struct session *session, const char *method, const void *payload,
                                 berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    Ttrpc__Request request = TTRPC__REQUEST__INIT;
    request.service = RUNTIME_SERVICE;
    request.method = (char *)method;
    session->last_stream = session->last_stream ? session->last_stream + 2 : REGISTRATION_STREAM;
    return ttrpc_put(&session->outgoing, &(struct ttrpc_message){MUX_RUNTIME, session->last_stream, &request},
                     payload, &arena, error);
}

berth_status session_begin(struct session *session, berth_error *error)
{
    Nri__Registration registration = NRI__REGISTRATION__INIT;
    registration.plugin_name = "berth";
    registration.plugin_idx = "50";
    return call_runtime(session, "RegisterPlugin", &registration, error);
}

static berth_status configure(const struct call *call, berth_error *error)
{
    (void)error;
    const Nri__Configuration *runtime = call->request;
    struct session *session = call->session;
    session->request_timeout_ms = runtime->request_timeout;
    /* A release candidate, or a commit before the release, is "v0.12.1-...". */
    const char *version = runtime->nri_version, *first = FIRST_VERSION_WITHOUT_DEADLOCK;
    session->takes_unsolicited = *version == 'v' && strverscmp(version, first) >= 0 &&
                                 !strstr(version, FIRST_VERSION_WITHOUT_DEADLOCK "-");
    ((Nri__Subscription *)call->answer)->events = SUBSCRIBED_EVENTS;
    log_event("connected to %s %s", runtime->runtime_name, runtime->runtime_version);
    return BERTH_OK;
}

static void forget_parts(struct session *session)
{
    arena_free(&session->listing_arena);
    session->parts = NULL;
    session->part_count = 0;
}

static berth_status synchronize(const struct call *call, berth_error *error)
{
    struct session *session = call->session;
    const Nri__Listing *part = call->request;
    Nri__ListingAnswer *answer = call->answer;
    if (!APPEND(&session->listing_arena, session->parts, session->part_count, part))
        return FAIL_MEMORY(error);
    answer->more = part->more;
    if (part->more)
        return BERTH_OK;
    berth_status status =
        plugin_synchronize(session->plugin, session->parts, session->pins ? session->part_count : 0, error);
    forget_parts(session);
    TRY(status);
    Nri__Updates updates = NRI__UPDATES__INIT;
    if (!updates_add_needed(session->plugin, false, call->arena, &updates))
        return FAIL_MEMORY(error);
    answer->updates = updates.updates;
    answer->n_updates = updates.n_updates;
    session->synchronized = true;
    if (session->pins)
        log_event("synchronized with the runtime: %zu containers, of which %zu are moved",
                  session->plugin->containers.count, updates.n_updates);
    return BERTH_OK;
}

static berth_status handle_event(const struct call *call, berth_error *error)
{
    struct session *session = call->session;
    const Nri__Event *event = call->request;
    if (!session->pins || !event->pod)
        return BERTH_OK;
    if (call->event > NRI_REMOVE_POD_SANDBOX && !(event->container && *event->container->id))
        return BERTH_OK;
    switch (call->event) {
    case NRI_CREATE_CONTAINER:
        return plugin_create_container(session->plugin, event, call->arena, call->answer, error);
    case NRI_UPDATE_CONTAINER:
        return plugin_update_container(session->plugin, event, call->arena, call->answer, error);
    case NRI_STOP_CONTAINER:
        return plugin_stop_container(session->plugin, event, call->arena, call->answer, error);
    default:
        plugin_note_event(session->plugin, call->event, event);
        return BERTH_OK;
    }
}

static bool has_updates_in_reply(int event)
{
    return event == NRI_CREATE_CONTAINER || event == NRI_UPDATE_CONTAINER || event == NRI_STOP_CONTAINER;
}

static berth_status change_state(const struct call *call, berth_error *error)
{
    const Nri__NumberedEvent *numbered = call->request;
    const Nri__Event event = {.pod = numbered->pod, .container = numbered->container};
    if (has_updates_in_reply(numbered->event))
        return BERTH_OK;
    return handle_event(&(struct call){call->session, (enum nri_event)numbered->event, &event}, error);
}

/* The service's other methods get an empty answer. */
static const struct route {
    const char *method;
    berth_status (*handle)(const struct call *call, berth_error *error);
    enum nri_event event;
} routes[] = {
    {"Configure", configure},
    {"Synchronize", synchronize},
    {"StateChange", change_state},
    {"RunPodSandbox", handle_event, NRI_RUN_POD_SANDBOX},
    {"StopPodSandbox", handle_event, NRI_STOP_POD_SANDBOX},
    {"RemovePodSandbox", handle_event, NRI_REMOVE_POD_SANDBOX},
    {"CreateContainer", handle_event, NRI_CREATE_CONTAINER},
    {"PostCreateContainer", handle_event, NRI_POST_CREATE_CONTAINER},
    {"StartContainer", handle_event, NRI_START_CONTAINER},
    {"PostStartContainer", handle_event, NRI_POST_START_CONTAINER},
    {"UpdateContainer", handle_event, NRI_UPDATE_CONTAINER},
    {"PostUpdateContainer", handle_event, NRI_POST_UPDATE_CONTAINER},
    {"StopContainer", handle_event, NRI_STOP_CONTAINER},
    {"RemoveContainer", handle_event, NRI_REMOVE_CONTAINER},
};

/* Two fifths of the runtime's time may go to waiting for others. The parts of Synchronize share it. */
static void set_deadline(struct session *session)
{
    int64_t timeout =
        session->request_timeout_ms > 0 ? session->request_timeout_ms : USUAL_REQUEST_TIMEOUT_MS;
    if (!session->part_count)
        session->plugin->deadline =
            clock_now() + MIN(timeout, USUAL_REQUEST_TIMEOUT_MS) * MILLISECOND * 2 / 5;
}

static berth_status serve(struct session *session, const Ttrpc__Request *request, struct arena *arena,
                          void **answer, berth_error *error)
{
    const ProtobufCMethodDescriptor *method =
        protobuf_c_service_descriptor_get_method_by_name(&nri__plugin__descriptor, request->method);
    if (!method || strcmp(request->service, PLUGIN_SERVICE) != 0)
        return FAIL(error, BERTH_NOT_FOUND, "berth has no method %s/%s", request->service, request->method);
    struct call call = {session, .answer = proto_new(arena, method->output), .arena = arena};
    if (!call.answer)
        return FAIL_MEMORY(error);
    TRY(proto_unpack(method->input == &nri__listing__descriptor ? &session->listing_arena : arena,
                     method->input, request->payload.data, request->payload.len, &call.request, error));
    set_deadline(session);
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        if (strcmp(routes[i].method, request->method) != 0)
            continue;
        call.event = routes[i].event;
        session->overtaken |= has_updates_in_reply(call.event);
        TRY(routes[i].handle(&call, error));
    }
    *answer = call.answer;
    return BERTH_OK;
}

/* An error reply fails the container, so only a pod that must wait gets one. Any other failure ends the
 * connection, which lets the container start, and the next Synchronize repairs it. */
static berth_status answer_request(struct session *session, const struct ttrpc_message *message,
                                   struct arena *arena, berth_error *error)
{
    void *answer = NULL;
    berth_status served = serve(session, message->request, arena, &answer, error);
    Ttrpc__Response response = TTRPC__RESPONSE__INIT;
    Ttrpc__Status status = TTRPC__STATUS__INIT;
    if (served == BERTH_CONFLICT || served == BERTH_NOT_FOUND) {
        status.code = served == BERTH_CONFLICT ? RPC_RESOURCE_EXHAUSTED : RPC_UNIMPLEMENTED;
        status.message = error->message;
        response.status = &status;
    } else {
        TRY(served);
    }
    return ttrpc_put(&session->outgoing,
                     &(struct ttrpc_message){MUX_PLUGIN, message->stream, .response = &response}, answer,
                     arena, error);
}

/* Only for a container that missed an update, and may be on another's CPUs until the next reply. Nothing
 * waits for the response, since the runtime gives it between events. */
static berth_status correct_strays(struct session *session, berth_error *error)
{
    if (!session->takes_unsolicited || !session->plugin->has_strays || session->unsolicited)
        return BERTH_OK;
    struct arena *arena = &session->unsolicited_arena;
    arena_free(arena);
    Nri__Updates *updates = proto_new(arena, &nri__updates__descriptor);
    if (!updates || !updates_add_needed(session->plugin, true, arena, updates))
        return FAIL_MEMORY(error);
    if (!updates->n_updates)
        return BERTH_OK;
    session->unsolicited = updates;
    session->overtaken = false;
    return call_runtime(session, "UpdateContainers", updates, error);
}

/* An unsolicited update may land after a newer reply, and undo it. If it failed, the next reply repeats it.
 */
static void finish_unsolicited(struct session *session, bool failed)
{
    const Nri__Updates *sent = STEAL(session->unsolicited);
    for (size_t i = 0; (failed || session->overtaken) && i < sent->n_updates; i++) {
        struct container *container = table_get(&session->plugin->containers, sent->updates[i]->container_id);
        if (!container)
            continue;
        set_string(&container->applied.cpus, "unknown");
        container->strayed = !failed;
        session->plugin->has_strays |= !failed;
        session->plugin->has_updates = true;
    }
}

static berth_status take_response(struct session *session, const struct ttrpc_message *message,
                                  berth_error *error)
{
    const Ttrpc__Status *status = message->response->status;
    bool failed = status && status->code != RPC_OK;
    if (message->stream == REGISTRATION_STREAM && failed)
        return FAIL(error, BERTH_PLUGIN_ERROR, "the runtime refused the plugin: %s", status->message);
    if (session->unsolicited && message->stream == session->last_stream)
        finish_unsolicited(session, failed || message->response->payload.len);
    return BERTH_OK;
}

berth_status session_step(struct session *session, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct ttrpc_message message;
    TRY(ttrpc_take(&session->received, &arena, &message, error));
    if (message.request && message.connection == MUX_PLUGIN)
        TRY(answer_request(session, &message, &arena, error));
    else if (message.response && message.connection == MUX_RUNTIME)
        TRY(take_response(session, &message, error));
    return correct_strays(session, error);
}

void session_free(struct session *session)
{
    mux_free(&session->received);
    text_free(&session->outgoing);
    forget_parts(session);
    arena_free(&session->unsolicited_arena);
}
