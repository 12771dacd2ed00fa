/* berth impact, for the node of a snapshot. */
#include "base/json_writer.h"
#include "tools/berth/commands.h"
#include "tools/berth/impact/impact.h"
#include "tools/berth/setup.h"

static const struct option_spec option_new_policy = {
    "policy", "FILE", "The new policy, whole. The snapshot has the present one.", .letter = 'p',
    .required = true};

static const struct option_spec option_no_loss = {"require-aligned", NULL,
                                                  "Exit with 1 also when a pod loses pinning or alignment."};

/* The node's pods, in the order in which the snapshot put them there. */
static berth_status assess_snapshot(const berth_snapshot *snapshot, berth_node *node,
                                    const berth_config *config, struct impact *impact, berth_error *error)
{
    CLEANUP(berth_view_freep) const berth_view *view = NULL;
    TRY(berth_node_view(node, &view, error));
    const berth_pod **pods = ARENA_NEW(&impact->arena, const berth_pod *, view->pod_count);
    size_t count = 0;
    for (size_t i = 0; pods && i < view->pod_count; i++) {
        const berth_decision *held = view->pods[i]->decision;
        const char *name = arena_printf(&impact->arena, "%s/%s", held->namespace_name, held->name);
        if (!name)
            return FAIL_MEMORY(error);
        count += berth_snapshot_find_pod(snapshot, name, &pods[count], NULL) == BERTH_OK;
    }
    return pods ? impact_assess(node, config, pods, count, impact, error) : FAIL_MEMORY(error);
}

static berth_status run_impact(struct invocation *call, berth_error *error)
{
    const struct arguments *arguments = &call->arguments;
    const char *new_policy = option_value(arguments, &option_new_policy);
    if (!option_given(arguments, &option_snapshot))
        return FAIL(error, BERTH_BAD_INPUT,
                    "impact needs a node's running pods: give --snapshot, a folder from `berth collect`");
    CLEANUP(setup_free) struct setup setup = {0};
    CLEANUP(berth_node_closep) berth_node *node = NULL;
    CLEANUP(berth_config_freep) berth_config *config = NULL;
    CLEANUP(impact_free) struct impact impact = {0};
    TRY(setup_open(&setup, call, error));
    TRY(setup_node(&setup, setup.config, &call->log, &node, error));
    TRY(berth_config_read(
        &(berth_config_source){.size = sizeof(berth_config_source),
                               .path = new_policy,
                               .log = &call->log,
                               .node_kubelet_version = berth_config_kubelet_version(setup.config)},
        &config, error));
    TRY(assess_snapshot(setup.snapshot, node, config, &impact, error));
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
    "kubelet. It lists "
    "those that could not come back, and those that lose pinning or alignment. The exit status is 1 when "
    "some could not come back.",
    WORDS("berth impact --snapshot node-7/ --policy new-kubelet-config.yaml"),
    OPTIONS(&option_new_policy, NODE_OPTIONS, &option_no_loss, &option_output),
    run_impact,
};
