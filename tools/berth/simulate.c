/* berth simulate and berth explain: play the steps in order, and show each decision. */
#include "tools/berth/commands.h"
#include "tools/berth/live/commands.h"
#include "tools/berth/picture/page.h"
#include "tools/berth/simulation.h"

static const struct option_spec option_step = {
    "step", "N",
    "With -o svg or html: show the node after this many admissions and removals. Default: svg shows the last "
    "step, and html opens at the first rejection."};

static const struct option_spec option_each = {
    "each", NULL,
    "Judge each pod, and one pod of each template, by itself from the same start, with fixes. This checks "
    "manifests, whatever their replicas, rather than what fits one node together."};

static berth_status print_report(struct invocation *call, struct player *player, struct step_source *steps,
                                 berth_error *error)
{
    if (option_given(&call->arguments, &option_step))
        return FAIL(error, BERTH_BAD_INPUT, "--step picks what a picture shows: add -o svg or -o html");
    struct report report = report_begin(&call->out, output_format(&call->arguments));
    report.unread = steps_unread(steps);
    player->report = &report;
    berth_status status = play_steps(player, steps, NULL, error);
    player->report = NULL;
    report_end(&report);
    if (report.format == FORMAT_TEXT && report.tally.rejected && !(player->flags & ADMIT_FIXES))
        say_line(&call->out, 0, FAINT,
                 "`berth explain` with the same arguments says what would get %s admitted.",
                 report.tally.rejected == 1 ? "it" : "them");
    return status;
}

static berth_status print_picture(struct invocation *call, struct player *player, struct step_source *steps,
                                  berth_error *error)
{
    enum format format = output_format(&call->arguments);
    CLEANUP(timeline_free) struct timeline timeline = timeline_for(format);
    TRY(option_integer(&call->arguments, &option_step, 0, INT32_MAX, &timeline.wanted_step, error));
    TRY(play_steps(player, steps, &timeline, error));
    return put_timeline_alone(&call->out, &timeline, format, error);
}

static berth_status simulate(struct invocation *call, unsigned flags, berth_error *error)
{
    const struct arguments *arguments = &call->arguments;
    CLEANUP(setup_free) struct setup setup = {0};
    CLEANUP(steps_free)
    struct step_source steps = {.each = option_given(arguments, &option_each), .resizes = true};
    CLEANUP(berth_node_closep) berth_node *node = NULL;
    TRY(open_simulation(call, &setup, &node, &steps, error));
    flags |= ADMIT_WARNINGS | (steps.each ? ADMIT_FIXES : 0);
    if (option_given(arguments, &option_require_aligned))
        flags |= ADMIT_MUST_ALIGN;
    if (setup_kubelet_version(&setup))
        flags |= ADMIT_EVERY_UPDATE;
    struct player player = {node, berth_machine_describe(setup.machine),
                            flags | (option_given(arguments, &option_timings) ? ADMIT_TIMED : 0)};
    TRY((is_picture(output_format(arguments)) ? print_picture : print_report)(call, &player, &steps, error));
    call->exit_status = tally_exit_status(&player.tally, flags & ADMIT_MUST_ALIGN);
    return BERTH_OK;
}

static berth_status run_simulate(struct invocation *call, berth_error *error)
{
    return simulate(call, 0, error);
}

static berth_status run_explain(struct invocation *call, berth_error *error)
{
    if (option_given(&call->arguments, &option_explain_root_dir))
        return live_explain(call, error);
    if (names_a_pod(call->arguments.operands[0]))
        return explain_cluster_pod(call, error);
    return simulate(call, ADMIT_FIXES, error);
}

#define SIMULATION_OPTIONS                                                                                   \
    &option_policy, NODE_OPTIONS, &option_pod, &option_each, &option_output_or_picture, &option_step,        \
        &option_require_aligned, &option_timings

const struct command simulate_command = {
    "simulate",
    "[FILE...]",
    "Admit pods on a described node, and show what each container gets",
    "Each FILE is a manifest, a folder of them, or - for standard input; documents are played in order. With "
    "--snapshot and no FILE, each pod that the kubelet rejected is tried on the node as the snapshot has it.",
    WORDS("berth simulate -m machine.xml -p kubelet-config.yaml -d devices.yaml pods.yaml",
          "helm template ./chart | berth simulate -m machine.xml -p kubelet-config.yaml -o json -",
          "berth simulate --each --require-aligned -m machine.xml -p kubelet-config.yaml -d devices.yaml "
          "deploy/"),
    OPTIONS(SIMULATION_OPTIONS),
    run_simulate,
};

const struct command explain_command = {
    "explain",
    "[FILE... | pod/NAME]",
    "Say why a pod is rejected, and what would get it admitted",
    "It plays the pods as simulate does. For each rejection it adds whether retrying can help, and fixes: "
    "pods to remove, a request to change, or another policy. A dry run has shown that each fix works. With "
    "pod/NAME it explains a rejected, pending or running pod of the cluster.",
    WORDS("berth explain -m machine.xml -p kubelet-config.yaml -d devices.yaml pods.yaml",
          "berth explain --snapshot node-7/ --pod ml/train", "kubectl berth explain -n ml pod/train"),
    OPTIONS(SIMULATION_OPTIONS, &option_namespace, &option_explain_root_dir),
    run_explain,
};
