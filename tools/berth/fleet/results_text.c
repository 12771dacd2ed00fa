/* A fleet's nodes for people: like nodes together, then what is amiss. */
#include <inttypes.h>
#include <string.h>

#include "tools/berth/fleet/buckets.h"
#include "tools/berth/fleet/survey.h"

enum {
    MOST_UNFOLDED = 24, /* in a larger group, nodes with equal rows share one */
    MOST_LISTED = 20,
};

bool is_shown(const struct resource_total *total)
{
    return total->kind != TOTAL_OTHER && total->total;
}

void say_free_of(struct output *out, const struct node_summary *node, const struct resource_total *total)
{
    if (!total->numa_free)
        say_text(out, PLAIN, show_amount(total->name, total->free).text);
    for (size_t i = 0; total->numa_free && i < node->numa_nodes.count; i++)
        say(out, PLAIN, "%s%s", i ? "|" : "", show_amount(total->name, total->numa_free[i]).text);
}

void say_marks(struct output *out, const struct node_summary *node)
{
    int64_t stranded = 0;
    for (size_t i = 0; i < node->info->stranded_count; i++)
        stranded += node->info->stranded[i]->amount;
    const struct {
        int64_t count;
        const char *format;
    } marks[] = {
        {node->info->cordoned, "%scordoned"},
        {stranded, "%s%" PRId64 " stranded"},
        {(int64_t)node->misaligned_count, "%s%" PRId64 " not aligned"},
        {node->info->source == BERTH_SOURCE_REPORT ? (int64_t)node->info->unreported_count : 0,
         "%s%" PRId64 " not reported"},
        {(int64_t)node->unknowns.count, "%sfacts missing"},
    };
    const char *joint = "";
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (marks[i].count) {
            say(out, NOTABLE, marks[i].format, joint, marks[i].count);
            joint = ", ";
        }
    }
}

void say_totals(struct output *out, const struct survey *survey)
{
    size_t pods = 0, reports = 0;
    for (size_t i = 0; i < survey->node_count; i++) {
        pods += survey->nodes[i].pod_count;
        reports += survey->nodes[i].info->source == BERTH_SOURCE_REPORT;
    }
    say(out, BOLD, "%zu node%s of %zu kind%s, with %zu pod%s.", survey->node_count,
        plural(survey->node_count), survey->groups.count, plural(survey->groups.count), pods, plural(pods));
    if (reports < survey->node_count)
        say(out, NOTABLE, " %zu of the nodes %s no BerthNode.", survey->node_count - reports,
            survey->node_count - reports == 1 ? "has" : "have");
    end_line(out, 0);
}

/* All of a row but the name. The group's first node says which resources have a column. */
static void say_cells(struct output *out, const struct node_summary *node)
{
    const struct node_summary *first = node->group->nodes[0];
    text_printf(&out->text, "\t%zu", node->pod_count);
    for (size_t column = 0; column < first->total_count; column++) {
        if (!is_shown(&first->totals[column]))
            continue;
        next_cell(out);
        for (size_t i = 0; i < node->total_count; i++)
            if (strcmp(node->totals[i].name, first->totals[column].name) == 0)
                say_free_of(out, node, &node->totals[i]);
    }
    next_cell(out);
    say_marks(out, node);
}

static void say_group(struct output *out, const struct node_group *group)
{
    const struct node_summary *first = group->nodes[0];
    end_row(out);
    say_line(out, 0, BOLD, "%zu node%s: %s", group->node_count, plural(group->node_count), group->hardware);
    if (*group->policy)
        say_line(out, 0, PLAIN, "Policy %s", group->policy);
    struct columns columns = columns_begin(out);
    say_headings(out, "  NODE\tPODS");
    for (size_t i = 0; i < first->total_count; i++) {
        if (is_shown(&first->totals[i])) {
            next_cell(out);
            say_text(out, BOLD, first->totals[i].name);
        }
    }
    next_cell(out);
    end_row(out);
    CLEANUP(buckets_free) struct buckets rows = {0};
    for (size_t i = 0; i < group->node_count; i++) {
        CLEANUP(output_free) struct output cells = {0};
        const struct node_summary *node = group->nodes[i];
        say_cells(&cells, node);
        out->text.failed |= output_failed(&cells);
        buckets_add(&rows, group->node_count > MOST_UNFOLDED ? text_string(&cells.text) : node->name,
                    node->name, node, out);
    }
    const struct bucket *row;
    for (size_t i = 0; (row = buckets_at(&rows, i)); i++) {
        say(out, PLAIN, row->count > 1 ? "  %s and %zu like it" : "  %s", row->names[0], row->count - 1);
        say_cells(out, row->example);
        end_row(out);
    }
    columns_align(out, &columns);
}

void say_groups(struct output *out, const struct survey *survey)
{
    say_line(out, 0, FAINT,
             "The columns show what is free: by NUMA node, as 4|0, where the kubelet pins it.");
    FOR_EACH_VALUE (const struct node_group, group, &survey->groups)
        say_group(out, group);
}

static void say_stranded(struct output *out, const struct survey *survey)
{
    CLEANUP(buckets_free) struct buckets resources = {0};
    for (size_t i = 0; i < survey->node_count; i++) {
        const berth_fleet_node *node = survey->nodes[i].info;
        for (size_t at = 0; at < node->stranded_count; at++) {
            struct bucket *bucket =
                buckets_add(&resources, node->stranded[at]->resource, node->name, NULL, out);
            if (bucket)
                bucket->sum += node->stranded[at]->amount;
        }
    }
    buckets_sort(&resources);
    say_text(out, BOLD, "Stranded devices");
    say_text(out, PLAIN,
             resources.by_key.count ? ", free with no CPU or memory left beside them:" : ": none.");
    end_line(out, 0);
    const struct bucket *bucket;
    for (size_t i = 0; (bucket = buckets_at(&resources, i)); i++) {
        say(out, PLAIN, "  %" PRId64 " %s on %zu node%s: ", bucket->sum, bucket->key, bucket->count,
            plural(bucket->count));
        say_names(out, bucket);
        end_line(out, 4);
    }
}

static void say_misaligned(struct output *out, const struct survey *survey)
{
    size_t count = 0, listed = 0;
    for (size_t i = 0; i < survey->node_count; i++)
        count += survey->nodes[i].misaligned_count;
    say_text(out, BOLD, "Running pods that are not aligned");
    say(out, PLAIN, count ? ": %zu" : ": none known.", count);
    end_line(out, 0);
    for (size_t i = 0; i < survey->node_count; i++) {
        const struct node_summary *node = &survey->nodes[i];
        for (size_t at = 0; at < node->misaligned_count && listed < MOST_LISTED; at++, listed++) {
            say(out, PLAIN, "  %s on %s: %s", node->misaligned[at].name, node->name,
                node->misaligned[at].message);
            end_line(out, 4);
        }
    }
    if (listed < count)
        say_line(out, 2, FAINT, "and %zu more, which -o json lists", count - listed);
}

void say_missing_facts(struct output *out, const struct survey *survey, const struct workload *workload)
{
    CLEANUP(buckets_free) struct buckets gaps = {0};
    for (size_t i = 0; i < survey->node_count; i++) {
        berth_unknowns unknowns = workload ? workload->answers[i].unknowns : survey->nodes[i].unknowns;
        if (workload && !unknowns.count)
            unknowns = workload->answers[i].copy_unknowns;
        for (size_t at = 0; at < unknowns.count; at++)
            buckets_add(&gaps, unknowns.items[at]->message, survey->nodes[i].name, unknowns.items[at], out);
    }
    buckets_sort(&gaps);
    if (gaps.by_key.count)
        say_line(out, workload ? 2 : 0, BOLD, "Facts that are missing:");
    const struct bucket *gap;
    for (size_t i = 0; i < MOST_LISTED && (gap = buckets_at(&gaps, i)); i++) {
        const struct bucket *next = i + 1 < MOST_LISTED ? buckets_at(&gaps, i + 1) : NULL;
        const char *remedy = ((const berth_unknown *)gap->example)->remedy;
        const char *next_remedy = next ? ((const berth_unknown *)next->example)->remedy : NULL;
        say_text(out, NOTABLE, "  ? ");
        say_names(out, gap);
        say(out, PLAIN, ": %s", gap->key);
        end_line(out, 4);
        if (remedy && !(next_remedy && strcmp(remedy, next_remedy) == 0))
            say_line(out, 4, FAINT, "to settle it: %s", remedy);
    }
    if (gaps.by_key.count > MOST_LISTED)
        say_line(out, 2, FAINT, "and %zu more, which -o json lists", gaps.by_key.count - MOST_LISTED);
}

void say_findings(struct output *out, const struct survey *survey)
{
    end_row(out);
    say_stranded(out, survey);
    say_misaligned(out, survey);
    say_missing_facts(out, survey, NULL);
}
