/* Opens each node in turn, and keeps only a summary of it. */
#include "tools/berth/fleet/survey.h"

#include <string.h>

#include "base/unknowns.h"
#include "tools/berth/progress.h"
#include "tools/berth/summary.h"

const char *source_name(berth_source source)
{
    static const char *const names[] = {"none", "Node", "NodeResourceTopology", "BerthNode"};
    return names[source < COUNT_OF(names) ? source : 0];
}

berth_status survey_add_workload(struct survey *survey, const berth_pod *pod, berth_error *error)
{
    struct workload *workload = ARENA_PUSH(&survey->arena, survey->workloads, survey->workload_count);
    if (!workload ||
        !(workload->answers = ARENA_NEW(&survey->arena, struct node_answer, survey->cluster->node_count)))
        return FAIL_MEMORY(error);
    /* Under its name it gets a new UID, so that a manifest taken from the cluster counts as one more pod. */
    return berth_pod_copy(pod, berth_pod_describe(pod)->name, &workload->pod, error);
}

static bool keep_total(const berth_view *view, struct resource_total *total, struct arena *arena)
{
    size_t size = view->machine->numa_count * sizeof *total->numa_free;
    if ((total->kind == TOTAL_CPU && !view->static_cpu) ||
        (total->kind == TOTAL_MEMORY && !view->static_memory))
        total->numa_free = total->numa_total = NULL;
    if (total->numa_free && (!(total->numa_free = arena_copy(arena, total->numa_free, size)) ||
                             !(total->numa_total = arena_copy(arena, total->numa_total, size))))
        return false;
    return arena_keep_string(arena, &total->name);
}

static size_t count_bound(const berth_fleet_node *node)
{
    size_t count = 0;
    for (size_t i = 0; i < node->pod_count; i++)
        count += node->pods[i]->state == BERTH_POD_BOUND;
    return count;
}

static berth_status keep_view(const berth_view *view, struct node_summary *summary, struct arena *arena,
                              berth_error *error)
{
    CLEANUP(totals_free) struct totals totals = {0};
    TRY(totals_of(view, &totals, error));
    uint32_t *ids = ARENA_NEW(arena, uint32_t, view->machine->numa_count);
    summary->policy = arena_strdup(arena, view->topology_policy);
    summary->pod_scope = view->pod_scope;
    summary->numa_nodes = (berth_id_list){ids, view->machine->numa_count};
    summary->totals = arena_copy(arena, totals.items, totals.count * sizeof *totals.items);
    summary->total_count = totals.count;
    /* Without a report, a pod of the view may stand for many. */
    summary->pod_count =
        summary->info->source == BERTH_SOURCE_REPORT ? view->pod_count : count_bound(summary->info);
    bool kept = ids && summary->policy && summary->totals && arena_keep_string(arena, &summary->version) &&
                unknowns_add_all(&summary->unknowns, arena, view->unknowns);
    for (size_t i = 0; kept && i < view->machine->numa_count; i++)
        ids[i] = view->machine->numa_nodes[i]->id;
    for (size_t i = 0; kept && i < totals.count; i++)
        kept = keep_total(view, &summary->totals[i], arena);
    return kept ? BERTH_OK : FAIL_MEMORY(error);
}

static berth_status list_misaligned(berth_node *node, const berth_view *view, struct node_summary *summary,
                                    struct arena *arena, berth_error *error)
{
    for (size_t i = 0; view->machine->numa_count > 1 && i < view->pod_count; i++) {
        const berth_decision *pod = view->pods[i]->decision;
        CLEANUP(berth_explanation_freep) const berth_explanation *explanation = NULL;
        TRY(berth_explain(node, pod, &explanation, error));
        if (!explanation->misalignment_count)
            continue;
        struct misaligned_pod *listed = ARENA_PUSH(arena, summary->misaligned, summary->misaligned_count);
        if (!listed || !(listed->name = arena_printf(arena, "%s/%s", pod->namespace_name, pod->name)) ||
            !(listed->message = arena_strdup(arena, explanation->misalignments[0]->message)))
            return FAIL_MEMORY(error);
    }
    return BERTH_OK;
}

/* Memory is left out of the hardware: like machines differ in it by a little. */
static void say_hardware(struct output *out, const struct node_summary *summary, const berth_view *view)
{
    const berth_machine_info *machine = view->machine;
    if (summary->info->source == BERTH_SOURCE_REPORT)
        say_machine(out, machine);
    else if (summary->info->source == BERTH_SOURCE_TOPOLOGY)
        say(out, PLAIN, "%zu NUMA node%s", machine->numa_count, plural(machine->numa_count));
    else
        say(out, PLAIN, "%zu CPU%s", machine->cpu_count, plural(machine->cpu_count));
    for (const struct resource_total *total = summary->totals;
         total != summary->totals + summary->total_count; total++)
        if (is_shown(total) && total->kind != TOTAL_CPU && strcmp(total->name, "memory") != 0)
            say(out, PLAIN, ", %s %s", show_amount(total->name, total->total).text, total->name);
}

static void say_setting(struct output *out, const struct node_summary *summary, const berth_view *view)
{
    bool guessed = false;
    for (size_t i = 0; i < view->unknowns.count; i++)
        guessed |= view->unknowns.items[i]->kind == BERTH_UNKNOWN_POLICY;
    if (summary->info->source == BERTH_SOURCE_NODE || (guessed && !view->static_cpu))
        say_text(out, PLAIN, "not known");
    else
        say_policy(out, view);
    if (strcmp(summary->info->mode, "nri") == 0)
        say_text(out, PLAIN, "; pinned through NRI");
    if (summary->version)
        say(out, PLAIN, "; kubelet %s", summary->version);
    if (summary->info->source != BERTH_SOURCE_REPORT)
        say(out, PLAIN, "; from the %s alone", source_name(summary->info->source));
}

/* `view` is NULL when nothing is known of the node. */
static bool join_group(struct survey *survey, struct node_summary *summary, const berth_view *view)
{
    CLEANUP(output_free) struct output words = {0};
    if (view)
        say_hardware(&words, summary, view);
    else
        say_text(&words, PLAIN, "nothing is known");
    size_t split = words.text.length;
    end_row(&words);
    if (view)
        say_setting(&words, summary, view);
    if (output_failed(&words))
        return false;
    struct node_group *group = table_get(&survey->groups, text_string(&words.text));
    if (!group) {
        char *key = arena_strdup(&survey->arena, words.text.data);
        group = ARENA_NEW(&survey->arena, struct node_group, 1);
        if (!key || !group || !(group->hardware = arena_strndup(&survey->arena, key, split)) ||
            !table_put(&survey->groups, key, group))
            return false;
        group->policy = key + split + 1;
        group->number = survey->groups.count;
    }
    const struct node_summary **slot = ARENA_PUSH(&survey->arena, group->nodes, group->node_count);
    summary->group = group;
    return slot && (*slot = summary);
}

static berth_status survey_node(struct survey *survey, size_t index, berth_error *error)
{
    struct node_summary *summary = &survey->nodes[index];
    CLEANUP(berth_node_closep) berth_node *node = NULL;
    CLEANUP(berth_view_freep) const berth_view *view = NULL;
    summary->name = survey->cluster->names[index];
    TRY(berth_fleet_find_node(survey->cluster->fleet, summary->name, &summary->info, error));
    if (summary->info->source != BERTH_SOURCE_NONE) {
        TRY(cluster_open_node(survey->cluster, summary->name, &node, error));
        TRY(berth_node_view(node, &view, error));
        summary->version = berth_config_kubelet_version(berth_node_config(node));
        TRY(keep_view(view, summary, &survey->arena, error));
        TRY(list_misaligned(node, view, summary, &survey->arena, error));
        if (survey->draws)
            TRY(draw_node(node, &survey->arena, &summary->picture, error));
        if (survey->steps)
            TRY(steps_apply_objects(survey->steps, node, error));
    } else if (!unknowns_add(&summary->unknowns, &survey->arena,
                             &(berth_unknown){.message = summary->info->problem})) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < survey->workload_count; i++)
        TRY(answer_workload(survey, &survey->workloads[i], index, node, error));
    return join_group(survey, summary, view) ? BERTH_OK : FAIL_MEMORY(error);
}

berth_status survey_run(struct survey *survey, berth_error *error)
{
    survey->node_count = survey->cluster->node_count;
    survey->nodes = ARENA_NEW(&survey->arena, struct node_summary, survey->node_count);
    if (!survey->nodes)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < survey->node_count; i++) {
        TRY(error_wrap(error, survey_node(survey, i, error), "node %s", survey->cluster->names[i]));
        progress_show("asking the nodes", i, survey->node_count);
    }
    return BERTH_OK;
}

enum exit_status survey_exit_status(const struct survey *survey, bool require_aligned)
{
    bool open = survey->unread.count;
    for (size_t index = 0; index < survey->workload_count; index++) {
        const struct workload *workload = &survey->workloads[index];
        bool fits = false;
        for (size_t i = 0; i < survey->node_count; i++) {
            const struct node_answer *answer = &workload->answers[i];
            fits |= answer->admitted && !answer->unknowns.count && (answer->aligned || !require_aligned);
        }
        if (!fits && !workload->guessed)
            return EXIT_NO;
        open |= !fits;
    }
    return open ? EXIT_UNKNOWN : EXIT_YES;
}

void survey_free(struct survey *survey)
{
    for (size_t i = 0; i < survey->workload_count; i++)
        berth_pod_free(survey->workloads[i].pod);
    table_free(&survey->groups);
    arena_free(&survey->arena);
}
