/* berth impact, for the node of a snapshot or those of a cluster. */
#include "base/json_writer.h"
#include "tools/berth/commands.h"
#include "tools/berth/impact/impact.h"
#include "tools/berth/setup.h"

static const struct option_spec option_new_policy = {"policy", "FILE",
                                                     "The new policy, whole. Each node has the present one.",
                                                     .letter = 'p', .required = true};

static const struct option_spec option_no_loss = {"require-aligned", NULL,
                                                  "Exit with 1 also when a pod loses pinning or alignment."};

static berth_status run_on_cluster(struct invocation *call, berth_error *error)
{
    const struct arguments *arguments = &call->arguments;
    CLEANUP(berth_config_freep) berth_config *config = NULL;
    if (option_given(arguments, &option_machine) || option_given(arguments, &option_devices))
        return FAIL(error, BERTH_BAD_INPUT,
                    "impact needs a node's running pods: give --snapshot, a folder from `berth collect`, or "
                    "ask a cluster");
    berth_config_source source = {sizeof source, option_value(arguments, &option_new_policy),
                                  .log = &call->log,
                                  .kubelet_version = option_value(arguments, &option_kubelet_version)};
    TRY(berth_config_read(&source, &config, error));
    return impact_on_cluster(call, config, option_given(arguments, &option_no_loss), error);
}

static berth_status run_impact(struct invocation *call, berth_error *error)
{
    const struct arguments *arguments = &call->arguments;
    if (!option_given(arguments, &option_snapshot))
        return run_on_cluster(call, error);
    CLEANUP(setup_free) struct setup setup = {0};
    CLEANUP(berth_node_closep) berth_node *node = NULL;
    CLEANUP(berth_config_freep) berth_config *config = NULL;
    CLEANUP(impact_free) struct impact impact = {0};
    TRY(setup_open(&setup, call, error));
    TRY(setup_node(&setup, setup.config, &call->log, &node, error));
    const berth_snapshot_info *snapshot = berth_snapshot_describe(setup.snapshot);
    const berth_config_source source = {
        sizeof source, option_value(arguments, &option_new_policy), .log = &call->log,
        .kubelet_version = setup.given_version,
        .node_kubelet_version =
            setup.config ? berth_config_kubelet_version(berth_node_config(node)) : snapshot->kubelet_version};
    TRY(berth_config_read(&source, &config, error));
    TRY(impact_assess(node, config, snapshot->running_pods, snapshot->running_pod_count, &impact, error));
    if (output_format(arguments) == FORMAT_JSON) {
        json_open(&call->out.text, NULL, '{');
        impact_json(&call->out.text, &impact);
        json_finish(&call->out.text);
    } else {
        say_impact(&call->out, &impact);
    }
    call->exit_status = impact_exit_status(&impact, option_given(arguments, &option_no_loss));
    return BERTH_OK;
}

const struct command impact_command = {
    "impact",
    NULL,
    "Say what a new policy would do to a node's running pods",
    "It admits them afresh under the new policy, the oldest first, as after a drain and a restart of the "
    "kubelet. It lists those that could not come back, and those that lose pinning or alignment. The exit "
    "status is 1 when some could not come back. Without --snapshot it covers every node of the cluster, or "
    "those of --selector.",
    WORDS("berth impact --snapshot node-7/ --policy new-kubelet-config.yaml",
          "kubectl berth impact -l pool=gpu --policy new-kubelet-config.yaml"),
    OPTIONS(&option_new_policy, NODE_OPTIONS, &option_selector, &option_no_loss, &option_output),
    run_impact,
};
