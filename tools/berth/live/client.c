#include "tools/berth/live/client.h"

#include <string.h>

#include "rpc/grpc/client.h"

const struct option_spec option_agent_dir = {"root-dir", "DIR", "The folder in which berth-agent runs.",
                                             .required = true};

static berth_status explain_failure(const struct client *client, enum rpc_outcome outcome,
                                    const struct rpc_status *status, berth_error *error)
{
    if (status->out_of_memory)
        return FAIL_MEMORY(error);
    if (!status->sent)
        return FAIL(error, BERTH_SYSTEM_ERROR, "no berth-agent answers in %s: %s", client->root,
                    status->message);
    if (outcome == RPC_UNCERTAIN)
        return FAIL(
            error, BERTH_SYSTEM_ERROR,
            "the agent gave no answer (%s); it may have done some of the work, which `berth status` shows",
            status->message);
    if (status->code == RPC_UNIMPLEMENTED)
        return FAIL(error, BERTH_SYSTEM_ERROR, "the agent is older than this berth: %s", status->message);
    /* The agent's errors have a line for each problem. */
    error_clear(error);
    error->status = BERTH_BAD_INPUT;
    snprintf(error->message, sizeof error->message, "%s", status->message);
    return BERTH_BAD_INPUT;
}

berth_status client_call(struct client *client, const char *method, const void *request, void *response,
                         berth_error *error)
{
    struct rpc_call call = {arena_printf(&client->arena, "%s/" AGENT_SOCKET, client->root),
                            &berth__v1__agent__descriptor, method, request};
    if (!call.socket)
        return FAIL_MEMORY(error);
    struct rpc_status status = {0};
    enum rpc_outcome outcome = rpc_unary(&call, &client->arena, response, &status);
    return outcome == RPC_DONE ? BERTH_OK : explain_failure(client, outcome, &status, error);
}

static berth_status upload(struct client *client, const void *message, uint64_t *id, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    size_t size;
    uint8_t *bytes = proto_pack(&arena, message, &size);
    if (!bytes)
        return FAIL_MEMORY(error);
    Berth__V1__UploadRequest part = BERTH__V1__UPLOAD_REQUEST__INIT;
    for (size_t done = 0; done < size; done += part.data.len) {
        const Berth__V1__Transfer *transfer;
        part.data = (ProtobufCBinaryData){MIN(size - done, PART_BYTES), bytes + done};
        TRY(client_call(client, "Upload", &part, &transfer, error));
        *id = part.id = transfer->id;
    }
    return BERTH_OK;
}

static berth_status download(struct client *client, const Berth__V1__Report **report, berth_error *error)
{
    CLEANUP(text_free) struct text bytes = {0};
    const Berth__V1__Part *part;
    do {
        TRY(client_call(client, "Download", (*report)->download, &part, error));
        text_append(&bytes, part->data.data, part->data.len);
    } while (!part->last);
    if (bytes.failed)
        return FAIL_MEMORY(error);
    if (proto_unpack(&client->arena, &berth__v1__report__descriptor, bytes.data, bytes.length, report,
                     error) != BERTH_OK)
        return error_wrap(error, BERTH_SYSTEM_ERROR, "cannot read the agent's report");
    return BERTH_OK;
}

berth_status client_report(struct client *client, const char *method, const void *request,
                           const berth_log *log, const Berth__V1__Report **report, berth_error *error)
{
    Berth__V1__AdmitRequest by_upload = BERTH__V1__ADMIT_REQUEST__INIT;
    if (!fits_one_message(request))
        TRY(upload(client, request, &by_upload.upload, error));
    TRY(client_call(client, method, by_upload.upload ? &by_upload : request, report, error));
    if ((*report)->download)
        TRY(download(client, report, error));
    for (size_t i = 0; i < (*report)->n_notes; i++) {
        const Berth__V1__Note *note = (*report)->notes[i];
        log_printf(log, note->warning ? BERTH_LOG_WARNING : BERTH_LOG_NOTE, "%s", note->message);
    }
    return BERTH_OK;
}

void client_free(struct client *client)
{
    arena_free(&client->arena);
}

Berth__V1__Display display_like(const struct output *out, enum format format)
{
    Berth__V1__Display display = BERTH__V1__DISPLAY__INIT;
    display.text = format == FORMAT_TEXT;
    display.colour = out->colour;
    display.width = out->width;
    return display;
}

Berth__V1__Pod pod_called(char *word, bool is_uid)
{
    Berth__V1__Pod pod = BERTH__V1__POD__INIT;
    if (is_uid) {
        pod.uid = word;
        return pod;
    }
    pod.namespace_ = strchr(word, '/') ? strsep(&word, "/") : "default";
    pod.name = word;
    return pod;
}
