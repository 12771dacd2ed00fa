/* Admit: reads a request's documents, and plays them on the node or on a copy of it. */
#include <errno.h>
#include <malloc.h>
#include <string.h>
#include <unistd.h>

#include "base/document/document.h"
#include "base/os.h"
#include "tools/agent/agent.h"
#include "tools/agent/log.h"
#include "tools/common/play.h"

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
    berth_reader *reader;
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
    for (size_t i = 0; i < request->n_documents; i++) {
        uint32_t folder = request->documents[i]->folder;
        if (folder && (!i || request->documents[i - 1]->folder != folder))
            berth->reader_begin_folder(reader);
        TRY(read_document(reader, request->documents[i], error));
        if (i + 1 == request->n_documents || request->documents[i + 1]->folder != folder)
            TRY(berth->reader_end_folder(reader, error));
    }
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
    outline->misaligned = !verdict->is_resize && verdict_is_misaligned(verdict);
    if (verdict->is_resize)
        outline->resize = (char *)resize_word(decision->resize);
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

static berth_status note_verdict(struct player *player, struct verdict *verdict, berth_error *error)
{
    struct session *session = player->context;
    if (!session->request->dry_run && !verdict->is_resize)
        metrics_count_admission(&session->agent->metrics, verdict->decision, verdict->nanoseconds);
    log_decision(verdict, session->request->dry_run, verdict->nanoseconds);
    if (!session->request->timings)
        verdict->nanoseconds = 0;
    return add_outline(session, verdict, error);
}

static berth_status note_removal(struct player *player, const berth_step *step, berth_error *error)
{
    (void)error;
    const struct session *session = player->context;
    if (!session->request->dry_run)
        log_event("removed %s/%s", step->namespace_name, step->name);
    return BERTH_OK;
}

static berth_status play_steps(struct session *session, struct player *player, berth_error *error)
{
    for (const berth_step *next;;) {
        TRY(berth->reader_next(session->reader, &next, error));
        if (!next)
            return BERTH_OK;
        if (rpc_exchange_abandoned(session->exchange))
            return FAIL(error, BERTH_CONFLICT, "the caller has gone, or the agent is stopping");
        berth_step step = *next;
        CLEANUP(release_pod) berth_pod *renamed = NULL;
        if (step.pod && *session->request->rename) {
            TRY(berth->pod_copy(step.pod, session->request->rename, &renamed, error));
            step.pod = renamed;
        }
        TRY(play_step(player, &step, error));
    }
}

/* The node's view is left NULL for a renamed pod, which is not the object that its document describes. */
static berth_status read_history(struct session *session, char **history, const berth_view **view,
                                 berth_error *error)
{
    const char *path = session->agent->history_path;
    if (access(path, F_OK) == 0 || errno != ENOENT)
        TRY(doc_read_file(path, history, &(size_t){0}, error));
    return *session->request->rename ? BERTH_OK : berth->node_view(session->agent->node, view, error);
}

static berth_status save_history(struct session *session, const char *history, const berth_view *view,
                                 berth_error *error)
{
    CLEANUP(release_text) char *updated = NULL;
    TRY(berth->reader_save(session->reader, history, view, &updated, error));
    if (session->request->dry_run || strcmp(updated, history ? history : "") == 0)
        return BERTH_OK;
    return replace_file(session->agent->history_path, updated, strlen(updated), 0660, error);
}

/* Generated names are saved before any is played, so that no other call takes them meanwhile. */
static berth_status resume_and_read(struct session *session, berth_error *error)
{
    LOCK(&session->agent->history_lock);
    CLEANUP(freep) char *history = NULL;
    CLEANUP(release_view) const berth_view *view = NULL;
    TRY(read_history(session, &history, &view, error));
    TRY(error_wrap(error, berth->reader_resume(session->reader, history, view, error),
                   "cannot use %s (move it away to go on without it)", session->agent->history_path));
    TRY(read_documents(session->request, session->reader, error));
    return save_history(session, history, NULL, error);
}

static berth_status save_played(struct session *session, berth_error *error)
{
    LOCK(&session->agent->history_lock);
    CLEANUP(freep) char *history = NULL;
    CLEANUP(release_view) const berth_view *view = NULL;
    TRY(read_history(session, &history, &view, error));
    return save_history(session, history, view, error);
}

static berth_status play_documents(struct session *session, struct output *out, berth_error *error)
{
    const Berth__V1__AdmitRequest *request = session->request;
    CLEANUP(release_reader) berth_reader *reader = NULL;
    CLEANUP(release_node) berth_node *copy = NULL;
    TRY(berth->reader_new(&session->notes, &reader, error));
    session->reader = reader;
    berth->reader_follow_resizes(reader);
    berth->reader_take_volumes(reader);
    TRY(resume_and_read(session, error));
    if (request->dry_run)
        TRY(berth->node_fork(session->agent->node, NULL, &copy, error));
    struct report report =
        report_begin(out, request->display && request->display->text ? FORMAT_TEXT : FORMAT_JSON);
    report.unread = berth->reader_unknowns(reader);
    session->answer->unread = (uint32_t)report.unread.count;
    struct player player = {
        .node = copy ? copy : session->agent->node,
        .machine = berth->machine_describe(session->agent->machine),
        .flags = ADMIT_TIMED | (request->fixes ? ADMIT_FIXES : 0) | (request->no_start ? ADMIT_NO_START : 0),
        .report = &report,
        .decided = note_verdict,
        .removed = note_removal,
        .context = session,
    };
    if (berth->config_kubelet_version(session->agent->config))
        player.flags |= ADMIT_EVERY_UPDATE;
    log_copy_to(&session->notes);
    berth_status status = play_steps(session, &player, error);
    log_copy_to(NULL);
    report_end(&report);
    if (request->dry_run)
        return status;
    berth_status saved = save_played(session, status == BERTH_OK ? error : NULL);
    if (status == BERTH_OK)
        status = saved;
    size_t admitted = player.tally.admitted;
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
