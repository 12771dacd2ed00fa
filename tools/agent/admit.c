/* Admit: reads a request's documents, and plays them on the node or on a copy of it. */
#include <malloc.h>
#include <string.h>

#include "base/os.h"
#include "tools/agent/agent.h"
#include "tools/agent/log.h"
#include "tools/common/report.h"

enum {
    MOST_NOTES = 1000,
    MANY_PODS = 100,
};

struct session {
    struct agent *agent;
    struct rpc_exchange *exchange;
    const Berth__V1__AdmitRequest *request;
    Berth__V1__Report *answer;
    berth_log notes;
    berth_node *node;
    struct report report;
};

static void add_note(void *context, berth_log_level level, const char *message)
{
    struct session *session = context;
    struct arena *arena = session->exchange->arena;
    Berth__V1__Report *answer = session->answer;
    if (answer->n_notes == MOST_NOTES)
        return;
    Berth__V1__Note *note = proto_new(arena, &berth__v1__note__descriptor);
    if (!note || !(note->message = arena_strdup(arena, message)))
        return;
    note->warning = level != BERTH_LOG_NOTE;
    Berth__V1__Note **slot = ARENA_PUSH(arena, answer->notes, answer->n_notes);
    if (slot)
        *slot = note;
}

static berth_status fetch_upload(struct session *session, berth_error *error)
{
    CLEANUP(text_free) struct text bytes = {0};
    TRY(transfers_take(&session->agent->transfers, session->request->upload, &bytes, error));
    berth_status status = proto_unpack(session->exchange->arena, &berth__v1__admit_request__descriptor,
                                       text_string(&bytes), bytes.length, &session->request, error);
    return error_wrap(error, status, "the upload is not a packed AdmitRequest");
}

static berth_status read_document(berth_reader *reader, const Berth__V1__Document *document,
                                  berth_error *error)
{
    const char *name = *document->name ? document->name : "input";
    if (!document->data.len)
        return berth->reader_add_text(reader, name, document->text, strlen(document->text), error);
    if (*document->text)
        return FAIL_AT(error, name, 0, "has both text and data; give one");
    return berth->reader_add_text(reader, name, (const char *)document->data.data, document->data.len, error);
}

/* Some faults show only when a step is made, so all are made once before the node changes. */
static berth_status read_documents(const Berth__V1__AdmitRequest *request, berth_reader *reader,
                                   berth_error *error)
{
    for (size_t i = 0; i < request->n_documents; i++)
        TRY(read_document(reader, request->documents[i], error));
    if (*request->rename && berth->reader_pod_count(reader) != 1)
        return FAIL(error, BERTH_BAD_INPUT, "rename needs one pod, but the documents have %zu",
                    berth->reader_pod_count(reader));
    const berth_step *step;
    do
        TRY(berth->reader_next(reader, &step, error));
    while (step);
    berth->reader_rewind(reader);
    return BERTH_OK;
}

static berth_status add_outline(struct session *session, const struct verdict *verdict, berth_error *error)
{
    struct arena *arena = session->exchange->arena;
    const berth_decision *decision = verdict->decision;
    Berth__V1__Decision **slot = ARENA_PUSH(arena, session->answer->decisions, session->answer->n_decisions);
    Berth__V1__Decision *outline = proto_new(arena, &berth__v1__decision__descriptor);
    if (!slot || !outline)
        return FAIL_MEMORY(error);
    *slot = outline;
    outline->admitted = decision->admitted;
    outline->misaligned = verdict_is_misaligned(verdict);
    outline->pod = pod_message(decision, arena);
    outline->reason = arena_strdup(arena, decision->admitted ? "" : decision->reason);
    for (size_t i = 0; i < decision->container_count; i++) {
        if (decision->containers[i]->role != BERTH_ROLE_APP)
            continue;
        char **name = ARENA_PUSH(arena, outline->app_containers, outline->n_app_containers);
        if (!name || !(*name = arena_strdup(arena, decision->containers[i]->name)))
            return FAIL_MEMORY(error);
    }
    return outline->pod && outline->reason ? BERTH_OK : FAIL_MEMORY(error);
}

static void release_verdict(struct verdict *verdict)
{
    berth->fixes_free(verdict->fixes);
    berth->explanation_free(verdict->explanation);
    berth->decision_free(verdict->decision);
}

static berth_status play_pod(struct session *session, const berth_pod *pod, berth_error *error)
{
    const Berth__V1__AdmitRequest *request = session->request;
    CLEANUP(release_pod) berth_pod *renamed = NULL;
    if (*request->rename) {
        TRY(berth->pod_copy(pod, request->rename, &renamed, error));
        pod = renamed;
    }
    CLEANUP(release_verdict)
    struct verdict verdict = {.machine = berth->machine_describe(session->agent->machine),
                              .kubelet_reason = berth->pod_describe(pod)->kubelet_reason};
    int64_t start = clock_now();
    TRY(berth->admit(session->node, pod, request->no_start ? 0 : BERTH_ADMIT_START, &verdict.decision,
                     error));
    int64_t taken = clock_now() - start;
    verdict.nanoseconds = request->timings ? MAX(taken, 1) : 0;
    if (!request->dry_run)
        metrics_count_admission(&session->agent->metrics, verdict.decision, taken);
    berth_status explained = berth->explain(session->node, verdict.decision, &verdict.explanation, error);
    log_decision(&verdict, request->dry_run, taken);
    TRY(explained);
    if (request->fixes && !verdict.decision->admitted)
        TRY(berth->find_fixes(session->node, pod, &verdict.fixes, error));
    report_add(&session->report, &verdict);
    return add_outline(session, &verdict, error);
}

static berth_status play_removal(struct session *session, const berth_step *step, berth_error *error)
{
    TRY(berth->remove_pod_named(session->node, step->namespace_name, step->name, error));
    if (!session->request->dry_run)
        log_removal(step->namespace_name, step->name);
    report_removal(&session->report, step->namespace_name, step->name);
    return BERTH_OK;
}

static berth_status play_step(struct session *session, const berth_step *step, berth_error *error)
{
    switch (step->kind) {
    case BERTH_STEP_ADMIT:
        return play_pod(session, step->pod, error);
    case BERTH_STEP_REMOVE:
        return play_removal(session, step, error);
    case BERTH_STEP_APPLY:
        return berth->node_apply(session->node, step->object, error);
    case BERTH_STEP_RETRACT:
        return berth->node_retract(session->node, step->object, error);
    }
    return FAIL(error, BERTH_BAD_INPUT, "the library gave a step that this agent does not know; upgrade it");
}

static berth_status play_steps(struct session *session, berth_reader *reader, berth_error *error)
{
    for (const berth_step *step;;) {
        TRY(berth->reader_next(reader, &step, error));
        if (!step)
            return BERTH_OK;
        if (rpc_exchange_abandoned(session->exchange))
            return FAIL(error, BERTH_CONFLICT, "the caller has gone, or the agent is stopping");
        TRY(play_step(session, step, error));
    }
}

static berth_status play_documents(struct session *session, struct output *out, berth_error *error)
{
    const Berth__V1__AdmitRequest *request = session->request;
    CLEANUP(release_reader) berth_reader *reader = NULL;
    CLEANUP(release_node) berth_node *copy = NULL;
    TRY(berth->reader_new(&session->notes, &reader, error));
    TRY(read_documents(request, reader, error));
    if (request->dry_run)
        TRY(berth->node_fork(session->agent->node, NULL, &copy, error));
    session->node = copy ? copy : session->agent->node;
    session->report =
        report_begin(out, request->display && request->display->text ? FORMAT_TEXT : FORMAT_JSON);
    log_copy_to(&session->notes);
    berth_status status = play_steps(session, reader, error);
    log_copy_to(NULL);
    report_end(&session->report);
    size_t admitted = request->dry_run ? 0 : session->report.tally.admitted;
    return admitted ? error_wrap(error, status, "stopped after admitting %zu pod%s, which the node keeps",
                                 admitted, plural(admitted))
                    : status;
}

berth_status admit_documents(struct agent *agent, struct rpc_exchange *exchange, berth_error *error)
{
    struct session session = {agent, exchange, exchange->request, exchange->response,
                              .notes = {sizeof(berth_log), add_note, &session}};
    if (session.request->upload)
        TRY(fetch_upload(&session, error));
    CLEANUP(output_free) struct output out = output_for_display(session.request->display);
    TRY(play_documents(&session, &out, error));
    if (session.answer->n_decisions >= MANY_PODS)
        malloc_trim(0);
    return report_deliver(agent, exchange, &out, error);
}
