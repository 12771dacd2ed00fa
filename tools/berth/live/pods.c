/* berth remove and berth status: the pods that a live node holds. */
#include <string.h>

#include "base/proto.h"
#include "tools/agent/status.h"
#include "tools/berth/live/client.h"
#include "tools/berth/live/commands.h"
#include "tools/berth/live/workstation.h"
#include "tools/common/message_json.h"

static const struct option_spec option_uid = {"uid", NULL, "Each POD is a uid."};
static const struct option_spec option_all_but = {
    "all-but", NULL, "Remove every pod but those whose uids are given; with none, every pod."};

static void warn_unless_removed(const Berth__V1__Pod *wanted, const Berth__V1__RemovedPods *removed,
                                const berth_log *log)
{
    for (size_t i = 0; i < removed->n_pods; i++) {
        const Berth__V1__Pod *pod = removed->pods[i];
        if (strcmp(pod->uid, wanted->uid) == 0 ||
            (strcmp(pod->name, wanted->name) == 0 && strcmp(pod->namespace_, wanted->namespace_) == 0))
            return;
    }
    if (*wanted->uid)
        log_printf(log, BERTH_LOG_WARNING, "the node holds no pod with uid %s", wanted->uid);
    else
        log_printf(log, BERTH_LOG_WARNING, "the node holds no pod %s/%s", wanted->namespace_, wanted->name);
}

static berth_status remove_listed(struct invocation *call, struct client *client,
                                  const Berth__V1__RemovedPods **removed, berth_error *error)
{
    const struct arguments *arguments = &call->arguments;
    Berth__V1__RemovePodsRequest request = BERTH__V1__REMOVE_PODS_REQUEST__INIT;
    request.n_pods = arguments->operand_count;
    if (!request.n_pods)
        return FAIL(error, BERTH_BAD_INPUT, "no pods: name some as [NAMESPACE/]NAME");
    request.pods = proto_new_repeated(&client->arena, &berth__v1__pod__descriptor, request.n_pods);
    if (!request.pods)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < request.n_pods; i++)
        *request.pods[i] = pod_called(arguments->operands[i], option_given(arguments, &option_uid));
    TRY(client_call(client, "RemovePods", &request, removed, error));
    for (size_t i = 0; i < request.n_pods; i++)
        warn_unless_removed(request.pods[i], *removed, &call->log);
    return BERTH_OK;
}

/* A name would match no uid, and the pod that it was meant to keep would go. */
static berth_status remove_others(struct invocation *call, struct client *client,
                                  const Berth__V1__RemovedPods **removed, berth_error *error)
{
    if (call->arguments.operand_count && !option_given(&call->arguments, &option_uid))
        return FAIL(error, BERTH_BAD_INPUT, "--all-but keeps pods by uid, not by name: give uids, and --uid");
    Berth__V1__KeepPodsRequest request = BERTH__V1__KEEP_PODS_REQUEST__INIT;
    request.uids = call->arguments.operands;
    request.n_uids = call->arguments.operand_count;
    return client_call(client, "KeepPods", &request, removed, error);
}

static berth_status run_remove(struct invocation *call, berth_error *error)
{
    CLEANUP(client_free) struct client client = {option_value(&call->arguments, &option_agent_dir)};
    const Berth__V1__RemovedPods *removed;
    bool others = option_given(&call->arguments, &option_all_but);
    TRY((others ? remove_others : remove_listed)(call, &client, &removed, error));
    if (output_format(&call->arguments) == FORMAT_JSON) {
        message_json(&call->out.text, removed, NULL);
        return BERTH_OK;
    }
    for (size_t i = 0; i < removed->n_pods; i++)
        say_line(&call->out, 0, PLAIN, "%s/%s removed", removed->pods[i]->namespace_, removed->pods[i]->name);
    return BERTH_OK;
}

const struct command remove_command = {
    "remove",
    "[POD...]",
    "Remove pods from a running berth-agent",
    "Each POD is [NAMESPACE/]NAME. It returns when their claims are unprepared. An unknown pod gets a "
    "warning.",
    WORDS("berth remove --root-dir /var/lib/berth ml/train",
          "berth remove --root-dir /var/lib/berth --all-but --uid $LIVE_UIDS"),
    OPTIONS(&option_agent_dir, &option_uid, &option_all_but, &option_output),
    run_remove,
};

static berth_status show_workstation(struct invocation *call, berth_error *error)
{
    CLEANUP(workstation_free) struct workstation workstation = {0};
    CLEANUP(shared_node_close) struct shared_node shared = NO_SHARED_NODE;
    CLEANUP(berth_view_freep) const berth_view *view = NULL;
    TRY(workstation_open(&workstation, call, error));
    TRY(shared_node_open(&shared, &workstation, NULL, NULL, error));
    TRY(berth_node_view(shared.node, &view, error));
    status_write(&call->out, view, output_format(&call->arguments));
    return BERTH_OK;
}

static berth_status run_status(struct invocation *call, berth_error *error)
{
    CLEANUP(client_free) struct client client = {0};
    TRY(choose_agent(&call->arguments, &client.root, error));
    if (!client.root)
        return show_workstation(call, error);
    Berth__V1__Display display = display_like(&call->out, output_format(&call->arguments));
    Berth__V1__StatusRequest request = BERTH__V1__STATUS_REQUEST__INIT;
    request.display = &display;
    const Berth__V1__Report *report;
    TRY(client_report(&client, "Status", &request, &call->log, &report, error));
    text_puts(&call->out.text, report->output);
    return BERTH_OK;
}

const struct command status_command = {
    "status",
    NULL,
    "Show what is free on a live node, and which pods hold the rest",
    "Without --root-dir it shows this workstation, as `berth run` with the same options has it.",
    WORDS("berth status", "berth status --root-dir /var/lib/berth -o json"),
    OPTIONS(HOST_OPTIONS, &option_output),
    run_status,
};
