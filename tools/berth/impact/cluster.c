/* berth impact over the nodes of a cluster. */
#include "tools/berth/cluster/cluster.h"
#include "base/json_writer.h"
#include "tools/berth/impact/impact.h"
#include "tools/berth/progress.h"
#include "tools/berth/setup.h"
#include "tools/common/columns.h"

struct running_pods {
    berth_pod **items;
    size_t count;
};

static void running_pods_free(struct running_pods *pods)
{
    for (size_t i = 0; i < pods->count; i++)
        berth_pod_free(pods->items[i]);
    free(pods->items);
}

static int compare_ages(const void *left, const void *right)
{
    const berth_fleet_pod *a = *(const berth_fleet_pod *const *)left,
                          *b = *(const berth_fleet_pod *const *)right;
    return a->created != b->created ? (a->created < b->created ? -1 : 1) : strverscmp(a->name, b->name);
}

/* The oldest first. One whose spec is missing is left out, which impact_assess notices. */
static berth_status copy_running_pods(const berth_fleet *fleet, const berth_fleet_node *node,
                                      struct running_pods *pods, berth_error *error)
{
    CLEANUP(freep) const berth_fleet_pod **sorted = calloc(node->pod_count + 1, sizeof *sorted);
    pods->items = calloc(node->pod_count + 1, sizeof *pods->items);
    if (!sorted || !pods->items)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < node->pod_count; i++)
        sorted[i] = node->pods[i];
    qsort(sorted, node->pod_count, sizeof *sorted, compare_ages);
    for (size_t i = 0; i < node->pod_count; i++) {
        if (sorted[i]->state != BERTH_POD_BOUND || sorted[i]->terminating)
            continue;
        berth_status status = berth_fleet_copy_pod(fleet, sorted[i]->uid, &pods->items[pods->count], error);
        if (status == BERTH_NO_MEMORY)
            return status;
        pods->count += status == BERTH_OK;
    }
    return BERTH_OK;
}

/* The policy is read once, since it may come from a pipe, and gets each node's version unless it has one. */
static berth_status assess_node(const struct cluster *cluster, const char *name, const berth_config *config,
                                struct impact *impact, berth_error *error)
{
    CLEANUP(berth_node_closep) berth_node *node = NULL;
    CLEANUP(berth_config_freep) berth_config *versioned = NULL;
    CLEANUP(running_pods_free) struct running_pods pods = {0};
    const berth_fleet_node *listed;
    TRY(berth_fleet_find_node(cluster->fleet, name, &listed, error));
    if (listed->source == BERTH_SOURCE_NODE)
        return FAIL(error, BERTH_NOT_FOUND,
                    "its Node alone does not tell its NUMA nodes; run berth-agent there");
    TRY(berth_fleet_open_node(cluster->fleet, name,
                              &(berth_what_if){sizeof(berth_what_if), .without_terminating = true}, &node,
                              error));
    const char *version = berth_config_kubelet_version(berth_node_config(node));
    TRY(copy_config(config, berth_config_kubelet_version(config) ? NULL : version, &versioned, error));
    TRY(copy_running_pods(cluster->fleet, listed, &pods, error));
    return impact_assess(node, versioned, (const berth_pod *const *)pods.items, pods.count, impact, error);
}

struct outcome {
    size_t pods, lost, losing;
    size_t refusing, open; /* nodes whose kubelet would not start, and those with a guess */
};

static void print_node(struct invocation *call, const char *name, const struct impact *impact,
                       const berth_error *problem)
{
    struct output *out = &call->out;
    if (output_format(&call->arguments) == FORMAT_JSON) {
        json_line(&out->text);
        json_open(&out->text, NULL, '{');
        json_put_string(&out->text, "name", name);
        if (problem)
            json_put_string(&out->text, problem->status == BERTH_NOT_FOUND ? "unknown" : "refused",
                            problem->message);
        else
            impact_json(&out->text, impact);
        json_close(&out->text, '}');
    } else if (problem) {
        say(out, BOLD, "Node %s: ", name);
        say(out, problem->status == BERTH_NOT_FOUND ? NOTABLE : BAD, "%s: %s",
            problem->status == BERTH_NOT_FOUND ? "cannot tell" : "its kubelet would not start",
            problem->message);
        end_line(out, 2);
        end_row(out);
    } else if (impact->lost || impact->losing || impact->guessed || impact->unknowns.count) {
        say_line(out, 0, BOLD, "Node %s:", name);
        say_impact(out, impact);
        end_row(out);
    }
    output_relieve(out);
}

static berth_status add_node(struct invocation *call, const struct cluster *cluster, const char *name,
                             const berth_config *config, struct outcome *outcome, berth_error *error)
{
    CLEANUP(impact_free) struct impact impact = {0};
    berth_status status = assess_node(cluster, name, config, &impact, error);
    if (status != BERTH_BAD_INPUT && status != BERTH_NOT_FOUND)
        TRY(error_wrap(error, status, "node %s", name));
    print_node(call, name, &impact, status == BERTH_OK ? NULL : error);
    outcome->pods += impact.pod_count;
    outcome->lost += impact.lost;
    outcome->losing += impact.losing;
    outcome->refusing += status == BERTH_BAD_INPUT;
    outcome->open += status == BERTH_NOT_FOUND || impact.guessed || impact.unknowns.count;
    return BERTH_OK;
}

static void say_outcome(struct output *out, size_t node_count, const struct outcome *outcome)
{
    say(out, BOLD, "On %zu node%s with %zu running pod%s, ", node_count, plural(node_count), outcome->pods,
        plural(outcome->pods));
    say_losses(out, outcome->lost, outcome->losing);
    if (outcome->refusing)
        say(out, BAD, "; %zu kubelet%s would not start", outcome->refusing, plural(outcome->refusing));
    if (outcome->open)
        say(out, NOTABLE, "; cannot tell for %zu node%s", outcome->open, plural(outcome->open));
    say_text(out, BOLD, ".");
    end_line(out, 0);
}

berth_status impact_on_cluster(struct invocation *call, const berth_config *config, bool require_aligned,
                               berth_error *error)
{
    const char *only = option_value(&call->arguments, &option_node);
    bool json = output_format(&call->arguments) == FORMAT_JSON;
    CLEANUP(cluster_free) struct cluster cluster = {call};
    struct outcome outcome = {0};
    const berth_fleet_node *listed;
    TRY(cluster_open(&cluster, only, error));
    if (only)
        TRY(berth_fleet_find_node(cluster.fleet, only, &listed, error));
    size_t count = only ? 1 : cluster.node_count;
    if (json) {
        json_open(&call->out.text, NULL, '{');
        json_open(&call->out.text, "nodes", '[');
    }
    for (size_t i = 0; i < count; i++) {
        TRY(add_node(call, &cluster, only ? only : cluster.names[i], config, &outcome, error));
        progress_show("trying the policy", i, count);
    }
    if (json) {
        json_close(&call->out.text, ']');
        json_finish(&call->out.text);
    } else {
        say_outcome(&call->out, count, &outcome);
    }
    bool fails = outcome.lost || outcome.refusing || (require_aligned && outcome.losing);
    call->exit_status = fails ? EXIT_NO : outcome.open ? EXIT_UNKNOWN : EXIT_YES;
    return BERTH_OK;
}
