/* A fleet as one page: a small tile for each node, which opens its picture. */
#include <zlib.h>

#include "tools/berth/fleet/survey.h"
#include "tools/berth/picture/markup.h"
#include "tools/berth/picture/page.h"

/* Included last, or its MIN and MAX would clash with those of base/common.h. */
#include <resolv.h>

static const char fleet_css[] = {
#include "tools/berth/fleet/fleet.css.h"
    0};

static const char fleet_js[] = {
#include "tools/berth/fleet/fleet.js.h"
    0};

/* Compressed, a thousand pictures take a few megabytes; the page unpacks the one that is opened. */
berth_status draw_node(berth_node *node, struct arena *arena, const char **picture, berth_error *error)
{
    CLEANUP(timeline_free) struct timeline timeline = timeline_for(FORMAT_SVG);
    CLEANUP(output_free) struct output svg = {0};
    TRY(timeline_end(&timeline, node, error));
    TRY(put_timeline_alone(&svg, &timeline, FORMAT_SVG, error));
    uLongf length = compressBound(svg.text.length);
    CLEANUP(freep) Bytef *packed = malloc(length);
    if (!packed || svg.text.failed ||
        compress(packed, &length, (const Bytef *)svg.text.data, svg.text.length) != Z_OK)
        return FAIL_MEMORY(error);
    size_t room = length / 3 * 4 + 8;
    char *encoded = arena_alloc(arena, room);
    *picture = encoded;
    return encoded && b64_ntop(packed, length, encoded, room) >= 0 ? BERTH_OK : FAIL_MEMORY(error);
}

/* One bar for each NUMA node, or one for the whole node; its length is what is in use. */
static void put_bars(struct text *page, const struct node_summary *node, const struct resource_total *total)
{
    text_printf(page, "<span class='bars k%d'>", (int)MIN(total->kind, TOTAL_DEVICES));
    for (size_t i = 0; i < (total->numa_free ? node->numa_nodes.count : 1); i++) {
        int64_t all = total->numa_free ? total->numa_total[i] : total->total;
        int64_t free = total->numa_free ? total->numa_free[i] : total->free;
        if (all > 0)
            text_printf(page, "<i style='--used:%.0f%%'></i>",
                        100.0 * (double)(all - MIN(free, all)) / (double)all);
        else
            text_puts(page, "<i class='none'></i>");
    }
    text_puts(page, "</span>");
}

static void say_facts(struct output *words, const struct survey *survey, const struct node_summary *node)
{
    say(words, PLAIN, "%zu pod%s", node->pod_count, plural(node->pod_count));
    for (size_t i = 0; i < node->total_count; i++) {
        if (is_shown(&node->totals[i])) {
            say(words, PLAIN, "; free %s ", node->totals[i].name);
            say_free_of(words, node, &node->totals[i]);
        }
    }
    end_row(words);
    for (size_t i = 0; i < survey->workload_count; i++) {
        const struct node_answer *answer = &survey->workloads[i].answers[node - survey->nodes];
        say(words, PLAIN, "%s: ", berth_pod_describe(survey->workloads[i].pod)->name);
        say_answer(words, answer);
        say_line(words, 0, PLAIN, answer->message ? ": %s" : "%s", answer->message ? answer->message : "");
    }
    for (size_t i = 0; i < node->misaligned_count; i++)
        say_line(words, 0, PLAIN, "Not aligned: %s", node->misaligned[i].message);
    for (size_t i = 0; i < node->unknowns.count; i++)
        say_line(words, 0, PLAIN, "Missing: %s", node->unknowns.items[i]->message);
}

/* Whether the node admits all workloads, some or none; "" without any. */
static const char *outcome_of(const struct survey *survey, const struct node_summary *node)
{
    size_t admitted = 0;
    for (size_t i = 0; i < survey->workload_count; i++)
        admitted += survey->workloads[i].answers[node - survey->nodes].admitted;
    if (!survey->workload_count)
        return "";
    return admitted == survey->workload_count ? "admitted" : admitted ? "misaligned" : "rejected";
}

static void put_tile(struct text *page, const struct survey *survey, const struct node_summary *node)
{
    CLEANUP(output_free) struct output words = {0};
    text_printf(page, "<button class='tile' data-picture='%s' title='", node->picture ? node->picture : "");
    say_facts(&words, survey, node);
    put_words(page, &words);
    text_printf(page, "'><b class='%s'>", outcome_of(survey, node));
    put_escaped(page, node->name);
    text_puts(page, "</b>");
    for (size_t i = 0; i < node->total_count; i++)
        if (is_shown(&node->totals[i]))
            put_bars(page, node, &node->totals[i]);
    text_puts(page, "<small>");
    say_marks(&words, node);
    put_words(page, &words);
    text_puts(page, "</small></button>\n");
}

static void put_group(struct output *out, const struct survey *survey, const struct node_group *group)
{
    struct text *page = &out->text;
    const struct node_summary *first = group->nodes[0];
    text_printf(page, "<details class='group' open><summary>%zu node%s: ", group->node_count,
                plural(group->node_count));
    put_escaped(page, group->hardware);
    text_puts(page, "</summary><p class='quiet'>");
    put_escapedf(page, *group->policy ? "Policy %s. Bars, from the top:" : "%s", group->policy);
    for (size_t i = 0; i < first->total_count; i++) {
        if (!is_shown(&first->totals[i]))
            continue;
        text_printf(page, " <span class='legend k%d'>", (int)MIN(first->totals[i].kind, TOTAL_DEVICES));
        put_escaped(page, first->totals[i].name);
        text_puts(page, "</span>");
    }
    text_puts(page, "</p><div class='tiles'>\n");
    for (size_t i = 0; i < group->node_count; i++) {
        put_tile(page, survey, group->nodes[i]);
        output_relieve(out);
    }
    text_puts(page, "</div></details>\n");
}

void survey_html(struct output *out, const struct survey *survey)
{
    struct text *page = &out->text;
    CLEANUP(output_free) struct output words = {.no_spill = true};
    page_begin(page, "The fleet");
    text_printf(page, "<style>\n%s</style>\n<p class='summary'>", fleet_css);
    say_totals(&words, survey);
    put_words(page, &words);
    text_puts(page, "</p><pre class='findings'>");
    if (survey->workload_count)
        say_workloads(&words, survey);
    else
        say_findings(&words, survey);
    put_words(page, &words);
    text_puts(
        page,
        "</pre>\n<div class='filter'><input type='search' aria-label='Filter' "
        "placeholder='Filter by name, or: stranded, not aligned, cordoned, admitted'> <output></output> "
        "<span>A bar is one NUMA node, filled as far as it is in use. Click a node for its picture."
        "</span></div>\n");
    FOR_EACH_VALUE (const struct node_group, group, &survey->groups)
        put_group(out, survey, group);
    text_printf(page,
                "<dialog><form method='dialog'><h2></h2><button>Close</button></form><p class='summary'></p>"
                "<div></div></dialog>\n<script>\n%s</script>\n",
                fleet_js);
    page_end(page);
}
