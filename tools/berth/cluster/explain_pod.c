/* berth explain pod/NAME: a rejected or running pod on its node, or a pending one on every node. */
#include <string.h>
#include <unistd.h>

#include "base/document/lookup.h"
#include "base/json_writer.h"
#include "tools/berth/fleet/survey.h"
#include "tools/berth/picture/page.h"
#include "tools/berth/simulation.h"

bool names_a_pod(const char *operand)
{
    const char *slash = operand ? strchr(operand, '/') : NULL;
    return slash && slash[1] && !strchr(slash + 1, '/') &&
           (starts_with(operand, "pod/") || starts_with(operand, "pods/") || starts_with(operand, "po/")) &&
           access(operand, F_OK) != 0;
}

struct search {
    const char *namespace_name; /* NULL for any */
    const char *name;
    const berth_fleet_pod *found;
    bool ambiguous;
};

/* Of two pods with one name, the newer counts. */
static void search_among(struct search *search, const berth_fleet_pod *const *pods, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const berth_fleet_pod *pod = pods[i], *earlier = search->found;
        if (strcmp(pod->name, search->name) != 0 ||
            (search->namespace_name && strcmp(pod->namespace_name, search->namespace_name) != 0))
            continue;
        search->ambiguous |= earlier && strcmp(earlier->namespace_name, pod->namespace_name) != 0;
        if (!earlier || pod->created >= earlier->created)
            search->found = pod;
    }
}

static berth_status find_pod(const struct cluster *cluster, struct search *search, berth_error *error)
{
    size_t count;
    const berth_fleet_pod *const *waiting = berth_fleet_waiting_pods(cluster->fleet, &count);
    search_among(search, waiting, count);
    const char *name;
    for (size_t i = 0; (name = berth_fleet_node_name(cluster->fleet, i)); i++) {
        const berth_fleet_node *node;
        TRY(berth_fleet_find_node(cluster->fleet, name, &node, error));
        search_among(search, node->pods, node->pod_count);
    }
    if (search->ambiguous)
        return FAIL(error, BERTH_BAD_INPUT, "several namespaces have a pod %s; -n picks one", search->name);
    if (!search->found)
        return FAIL(error, BERTH_NOT_FOUND, "the cluster has no pod %s%s%s", search->name,
                    search->namespace_name ? " in the namespace " : "",
                    search->namespace_name ? search->namespace_name : "");
    if (search->found->state == BERTH_POD_ENDED)
        return FAIL(error, BERTH_BAD_INPUT,
                    "%s/%s has ended, and its kubelet did not reject it: it holds nothing",
                    search->found->namespace_name, search->name);
    return BERTH_OK;
}

/* Sets `answer` to the tree of /api/v1/namespaces/NAMESPACE/`resource``name`. */
static berth_status get_namespaced(struct cluster *cluster, const char *namespace_name, const char *resource,
                                   const char *name, const struct doc_node **answer, berth_error *error)
{
    CLEANUP(text_free) struct text url = {0};
    CLEANUP(text_free) struct text json = {0};
    text_puts(&url, "/api/v1/namespaces/");
    put_url_part(&url, namespace_name);
    text_printf(&url, "/%s", resource);
    put_url_part(&url, name);
    if (url.failed)
        return FAIL_MEMORY(error);
    TRY(run_kubectl(&cluster->call->arguments, WORDS("get", "--raw", url.data), &json, error));
    return doc_parse_one(&(struct doc_source){url.data, NULL, error}, text_string(&json), json.length,
                         &cluster->arena, answer);
}

/* Asks for the pod first, so that of a large cluster only its node need be read. */
static berth_status open_for_pod(struct cluster *cluster, struct search *search, berth_error *error)
{
    const struct arguments *arguments = &cluster->call->arguments;
    if (option_given(arguments, &option_cluster))
        return cluster_open(cluster, NULL, error);
    if (!search->namespace_name) {
        CLEANUP(text_free) struct text current = {0};
        TRY(run_kubectl(arguments, WORDS("config", "view", "--minify", "--output=jsonpath={..namespace}"),
                        &current, error));
        search->namespace_name = current.length ? arena_strdup(&cluster->arena, current.data) : "default";
        if (!search->namespace_name)
            return FAIL_MEMORY(error);
    }
    const struct doc_node *object;
    TRY(get_namespaced(cluster, search->namespace_name, "pods/", search->name, &object, error));
    const char *node_name = text_at(doc_get(object, "spec"), "nodeName");
    TRY(cluster_open(cluster, *node_name ? node_name : NULL, error));
    if (berth_fleet_find_pod(cluster->fleet, text_at(doc_get(object, "metadata"), "uid")))
        return BERTH_OK;
    /* A user may be allowed to get this pod, but not to list the pods of all namespaces. */
    CLEANUP(text_free) struct text json = {0};
    doc_write_json(object, &json);
    return json.failed ? FAIL_MEMORY(error)
                       : berth_fleet_put(cluster->fleet, "Pod", search->name, json.data, json.length, error);
}

/* What the node's agent said when the pod was rejected; NULL when that cannot be had. */
static const char *explained_at_the_time(struct cluster *cluster, const berth_fleet_pod *pod)
{
    const struct doc_node *events;
    berth_error ignored = BERTH_ERROR_INIT;
    if (pod->state != BERTH_POD_REJECTED || option_given(&cluster->call->arguments, &option_cluster) ||
        get_namespaced(cluster, pod->namespace_name,
                       "events?fieldSelector=reason%3DAdmissionExplained,involvedObject.uid%3D", pod->uid,
                       &events, &ignored) != BERTH_OK)
        return NULL;
    const struct doc_node *event = first_child(doc_get(events, "items"));
    return event ? text_at(event, "message") : NULL;
}

/* A node that admits the pod, else one that would if it were empty, else any that the pod may go to; or NULL.
 */
static const char *closest_node(const struct survey *survey)
{
    const char *best = NULL;
    int best_rank = 0;
    for (size_t i = 0; i < survey->node_count; i++) {
        const struct node_answer *answer = &survey->workloads->answers[i];
        int rank = answer->admitted    ? 3 + answer->aligned
                   : answer->retryable ? 2
                                       : answer->reason && !answer->rule;
        if (rank > best_rank) {
            best = survey->nodes[i].name;
            best_rank = rank;
        }
    }
    return best;
}

struct explaining {
    struct invocation *call;
    const berth_fleet_pod *listed;
    const berth_pod *pod;
    const struct survey *survey; /* for a pending pod; else NULL */
    const char *node_name;       /* NULL when every node is ruled out */
    const char *event;           /* may be NULL */
    struct player player;
};

static berth_status put_json(struct explaining *explaining, berth_error *error)
{
    struct text *json = &explaining->call->out.text;
    struct player *player = &explaining->player;
    CLEANUP(verdict_free) struct verdict verdict = {.machine = player->machine};
    json_open(json, NULL, '{');
    json_open(json, "decisions", '[');
    if (player->node) {
        TRY(admit_and_explain(player->node, explaining->pod, player->flags, &verdict, error));
        tally_add(&player->tally, &verdict);
        verdict_json(json, NULL, &verdict);
    }
    json_close(json, ']');
    if (explaining->node_name)
        json_put_string(json, "node", explaining->node_name);
    if (explaining->event)
        json_put_string(json, "event", explaining->event);
    if (explaining->survey)
        workloads_json(&explaining->call->out, explaining->survey);
    json_finish(json);
    return BERTH_OK;
}

static void say_introduction(const struct explaining *explaining)
{
    struct output *out = &explaining->call->out;
    const berth_fleet_pod *pod = explaining->listed;
    if (explaining->survey) {
        say_workloads(out, explaining->survey);
        if (!explaining->node_name)
            return;
        end_row(out);
        say_line(out, 0, BOLD, "It is pending. On node %s, which comes closest:", explaining->node_name);
    } else if (pod->state == BERTH_POD_REJECTED) {
        if (explaining->event)
            say_line(out, 0, PLAIN, "When it was rejected: %s", explaining->event);
        say_line(out, 0, BOLD, "Node %s rejected it. On that node as it is now:", pod->node_name);
    } else {
        say_line(out, 0, BOLD,
                 pod->reported ? "It runs on node %s:"
                               : "It is bound to node %s, whose report lacks it. "
                                 "As berth expects it there:",
                 pod->node_name);
    }
    end_row(out);
}

static berth_status print_explanation(struct explaining *explaining, berth_error *error)
{
    struct output *out = &explaining->call->out;
    struct player *player = &explaining->player;
    enum format format = output_format(&explaining->call->arguments);
    struct step_source steps = {.only = explaining->pod, .pod_count = 1};
    if (format == FORMAT_JSON)
        return put_json(explaining, error);
    if (is_picture(format) && player->node) {
        CLEANUP(timeline_free) struct timeline timeline = timeline_for(format);
        TRY(play_steps(player, &steps, &timeline, error));
        return put_timeline_alone(out, &timeline, format, error);
    }
    if (is_picture(format))
        return FAIL(error, BERTH_BAD_INPUT, "the pod may go to no node, so there is none to draw");
    say_introduction(explaining);
    if (!player->node)
        return BERTH_OK;
    struct report report = report_begin(out, format);
    player->report = &report;
    berth_status status = play_steps(player, &steps, NULL, error);
    player->report = NULL;
    report_end(&report);
    return status;
}

berth_status explain_cluster_pod(struct invocation *call, berth_error *error)
{
    const struct arguments *arguments = &call->arguments;
    if (arguments->operand_count != 1)
        return FAIL(error, BERTH_BAD_INPUT, "pod/NAME goes alone, without other pods or files");
    const struct option_spec *const *others = OPTIONS(&option_machine, &option_policy, &option_devices,
                                                      &option_snapshot, &option_node, &option_pod);
    for (; *others; others++)
        if (option_given(arguments, *others))
            return FAIL(error, BERTH_BAD_INPUT,
                        "there is no file %s, and a pod of the cluster does not go with --%s; for a "
                        "snapshot's, give --pod",
                        arguments->operands[0], (*others)->name);
    struct search search = {option_value(arguments, &option_namespace),
                            strchr(arguments->operands[0], '/') + 1};
    CLEANUP(cluster_free) struct cluster cluster = {call};
    CLEANUP(berth_pod_freep) berth_pod *pod = NULL;
    CLEANUP(survey_free) struct survey survey = {&cluster, .finds_retryable = true};
    CLEANUP(berth_node_closep) berth_node *node = NULL;
    TRY(open_for_pod(&cluster, &search, error));
    TRY(find_pod(&cluster, &search, error));
    TRY(berth_fleet_copy_pod(cluster.fleet, search.found->uid, &pod, error));
    struct explaining explaining = {call,
                                    search.found,
                                    pod,
                                    NULL,
                                    search.found->node_name,
                                    explained_at_the_time(&cluster, search.found)};
    if (search.found->state == BERTH_POD_WAITING) {
        TRY(survey_add_workload(&survey, pod, error));
        TRY(survey_run(&survey, error));
        explaining.survey = &survey;
        explaining.node_name = closest_node(&survey);
    }
    if (explaining.node_name)
        TRY(cluster_open_node(&cluster, explaining.node_name, &node, error));
    bool must_align = option_given(arguments, &option_require_aligned);
    explaining.player =
        (struct player){node, node ? berth_machine_describe(berth_node_machine(node)) : NULL,
                        ADMIT_DRY_RUN | ADMIT_FIXES | ADMIT_WARNINGS | (must_align ? ADMIT_MUST_ALIGN : 0)};
    TRY(print_explanation(&explaining, error));
    call->exit_status = explaining.survey ? survey_exit_status(&survey, must_align)
                                          : tally_exit_status(&explaining.player.tally, must_align);
    return BERTH_OK;
}
