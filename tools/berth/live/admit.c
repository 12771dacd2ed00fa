/* berth admit and berth explain --root-dir: hand manifests to an agent, and print its report. */
#include "tools/berth/live/client.h"
#include "tools/berth/live/commands.h"
#include "tools/berth/live/manifests.h"
#include "tools/common/report.h"

const struct option_spec option_explain_root_dir = {
    "root-dir", "DIR",
    "Ask the berth-agent that runs in this folder, in place of a described node. It admits nothing."};

static const struct option_spec option_dry_run = {
    "dry-run", NULL, "Play the documents on a copy of the node: hold nothing, and call no plugin."};

static const struct option_spec option_no_start = {
    "no-start", NULL,
    "Leave the pods as a runtime finds them, with all that their init containers hold, for `berth "
    "add-container`."};

static berth_status submit(struct invocation *call, const char *root, Berth__V1__AdmitRequest request,
                           berth_error *error)
{
    const struct arguments *arguments = &call->arguments;
    if (!arguments->operand_count)
        return FAIL(error, BERTH_BAD_INPUT,
                    "no pods: give manifests (files, folders, or - for standard input)");
    CLEANUP(manifests_free) struct manifests manifests = {0};
    for (char **path = arguments->operands; *path; path++)
        TRY(manifests_add(&manifests, *path, &call->log, error));
    Berth__V1__Display display = display_like(&call->out, output_format(arguments));
    request.display = &display;
    request.documents = manifests.documents;
    request.n_documents = manifests.count;
    request.timings = option_given(arguments, &option_timings);

    CLEANUP(client_free) struct client client = {root};
    const Berth__V1__Report *report;
    TRY(client_report(&client, "Admit", &request, &call->log, &report, error));
    text_puts(&call->out.text, report->output);
    struct tally tally = {.unread = report->unread};
    for (size_t i = 0; i < report->n_decisions; i++) {
        tally.rejected += !report->decisions[i]->admitted;
        tally.misaligned += report->decisions[i]->misaligned != 0;
    }
    if (display.text && tally.rejected && !request.fixes)
        say_line(&call->out, 0, FAINT,
                 "`berth explain` with the same arguments says what would get %s admitted.",
                 tally.rejected == 1 ? "it" : "them");
    call->exit_status = tally_exit_status(&tally, option_given(arguments, &option_require_aligned));
    return BERTH_OK;
}

static berth_status run_admit(struct invocation *call, berth_error *error)
{
    Berth__V1__AdmitRequest request = BERTH__V1__ADMIT_REQUEST__INIT;
    request.dry_run = option_given(&call->arguments, &option_dry_run);
    request.no_start = option_given(&call->arguments, &option_no_start);
    return submit(call, option_value(&call->arguments, &option_agent_dir), request, error);
}

berth_status live_explain(struct invocation *call, berth_error *error)
{
    const struct arguments *arguments = &call->arguments;
    for (size_t i = 0; i < arguments->option_count; i++) {
        const struct option_spec *spec = arguments->options[i].spec;
        if (spec != &option_explain_root_dir && spec != &option_output_or_picture &&
            spec != &option_timings && spec != &option_require_aligned)
            return FAIL(error, BERTH_BAD_INPUT,
                        "--%s does not go with --root-dir: the agent has its own node", spec->name);
    }
    if (is_picture(output_format(arguments)))
        return FAIL(error, BERTH_BAD_INPUT,
                    "an agent answers in text or json; for a picture, use `berth collect` and --snapshot");
    Berth__V1__AdmitRequest request = BERTH__V1__ADMIT_REQUEST__INIT;
    request.dry_run = request.fixes = true;
    return submit(call, option_value(arguments, &option_explain_root_dir), request, error);
}

const struct command admit_command = {
    "admit",
    "FILE...",
    "Admit pods on a running berth-agent",
    "It takes the documents that simulate takes, and has its output and exit status. It returns when devices "
    "are allocated, claims are prepared, CSI volumes are published and the pods are saved.",
    WORDS("berth admit --root-dir /var/lib/berth pod.yaml"),
    OPTIONS(&option_agent_dir, &option_output, &option_dry_run, &option_no_start, &option_require_aligned,
            &option_timings),
    run_admit,
};
