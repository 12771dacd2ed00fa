/* A comparison as a page: the ranking, the fates, and the node under the leading policies. */
#include "tools/berth/compare/comparison.h"
#include "tools/berth/picture/markup.h"
#include "tools/berth/picture/page.h"
#include "tools/berth/simulation.h"

enum {
    LEADERS_DRAWN = 3,
    MAX_FATE_ROWS = 200,
};

/* The range of the runs as a bar, with a mark at the mean. */
static void put_range(struct text *page, const struct comparison *comparison,
                      const struct candidate *candidate, enum measure measure)
{
    const struct spread *spread = &candidate->spreads[measure];
    double percent = 100.0 / (double)comparison->pod_list.pod_count;
    text_printf(
        page,
        "<span class='range'><i style='left:%.1f%%;width:%.1f%%'></i><b style='left:%.1f%%'></b></span>",
        (double)spread->least * percent, (double)(spread->most - spread->least) * percent,
        mean_of(comparison, candidate, measure) * percent);
}

static void put_rank(struct text *page, const struct comparison *comparison,
                     const struct candidate *candidate)
{
    CLEANUP(output_free) struct output words = {0};
    text_printf(page, "<tr><td>%zu</td><td>", candidate->rank);
    put_escaped(page, candidate->name);
    if (candidate->needs_berth)
        text_printf(page, " <span class='note' title='%s'>needs berth on the node</span>",
                    needs_berth_explained);
    if (candidate == comparison->best_stock)
        text_puts(page, " <span class='note good'>best for a stock kubelet</span>");
    for (size_t kind = 0; kind < NOTE_KIND_COUNT; kind++) {
        if (!candidate->warnings[kind])
            continue;
        text_puts(page, "<br><span class='note'>");
        put_escaped(page, candidate->warnings[kind]);
        text_puts(page, "</span>");
    }
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        text_puts(page, "</td><td>");
        if (measure == ADMITTED || measure == ALIGNED)
            put_range(page, comparison, candidate, measure);
        say_spread(&words, comparison, candidate, measure);
        put_words(page, &words);
    }
    text_puts(page, "</td></tr>\n");
}

static void put_ranking(struct text *page, const struct comparison *comparison)
{
    CLEANUP(output_free) struct output words = {0};
    say_method(&words, comparison);
    text_puts(page, "<section><h2>Ranking</h2><p>");
    put_words(page, &words);
    text_puts(page, "</p><table class='ranking'><tr><th>#</th><th>Policy</th><th>Pods admitted</th>"
                    "<th>Pods aligned</th><th>Stranded devices</th><th>Stranded CPUs</th></tr>\n");
    for (size_t i = 0; i < comparison->ranked_count; i++)
        put_rank(page, comparison, comparison->ranked[i]);
    text_printf(page, "</table><p class='quiet'>%s</p></section>\n", measures_explained);
}

static void put_fates_of(struct text *page, const struct comparison *comparison, size_t pod_index)
{
    const berth_pod_info *pod = berth_pod_describe(comparison->pod_list.pods[pod_index].pod);
    text_puts(page, "<tr><td>");
    put_escapedf(page, "%s/%s", pod->namespace_name, pod->name);
    for (size_t i = 0; i < comparison->ranked_count; i++) {
        const char *fate = fate_names[comparison->ranked[i]->fates[pod_index]];
        text_printf(page, "</td><td class='%s' title='%s'>", fate, fate);
    }
    text_puts(page, "</td></tr>\n");
}

static void put_fates(struct text *page, const struct comparison *comparison)
{
    text_puts(page,
              "<section><h2>Pods whose fate differs</h2><p class='quiet'>In the order given: <span "
              "class='aligned'>aligned</span>, <span class='misaligned'>admitted but not aligned</span>, "
              "<span class='rejected'>rejected</span>.</p><table class='fates'><tr><th>Under policy #</th>");
    for (size_t i = 0; i < comparison->ranked_count; i++)
        text_printf(page, "<th>%zu</th>", i + 1);
    text_puts(page, "</tr>\n");
    size_t rows = 0;
    for (size_t i = 0; i < comparison->pod_list.pod_count; i++)
        if (fates_differ(comparison, i) && rows++ < MAX_FATE_ROWS)
            put_fates_of(page, comparison, i);
    text_puts(page, rows ? "</table>" : "</table><p>None.</p>");
    if (rows > MAX_FATE_ROWS)
        text_printf(page, "<p>And %zu more.</p>", rows - MAX_FATE_ROWS);
    text_puts(page, "</section>\n");
}

static berth_status record_timeline(struct comparison *comparison, const struct candidate *candidate,
                                    struct timeline *timeline, berth_error *error)
{
    CLEANUP(berth_node_closep) berth_node *node = NULL;
    TRY(setup_node(&comparison->setup, candidate->config, NULL, &node, error));
    struct player player = {node, berth_machine_describe(comparison->setup.machine)};
    return play_steps(&player, &comparison->workload, timeline, error);
}

static berth_status put_candidate_timeline(struct text *page, struct comparison *comparison,
                                           const struct candidate *candidate, berth_error *error)
{
    CLEANUP(timeline_free) struct timeline timeline = timeline_for(FORMAT_HTML);
    TRY(record_timeline(comparison, candidate, &timeline, error));
    text_printf(page, "<details%s><summary>The node under #%zu: ", candidate->rank == 1 ? " open" : "",
                candidate->rank);
    put_escaped(page, candidate->name);
    text_puts(page, "</summary>");
    TRY(put_timeline(page, &timeline, error));
    text_puts(page, "</details>\n");
    return BERTH_OK;
}

berth_status results_html(struct output *out, struct comparison *comparison, berth_error *error)
{
    struct text *page = &out->text;
    page_begin(page, "Policies compared");
    put_unknowns(page, ranking_is_a_guess, comparison->unknowns);
    put_ranking(page, comparison);
    put_fates(page, comparison);
    for (size_t i = 0; i < comparison->ranked_count; i++) {
        const struct candidate *candidate = comparison->ranked[i];
        if (i < LEADERS_DRAWN || candidate->is_given || candidate == comparison->best_stock)
            TRY(put_candidate_timeline(page, comparison, candidate, error));
    }
    if (comparison->best_stock) {
        text_puts(page, "<section><h2>The best for a stock kubelet</h2><pre>");
        put_escaped_lines(page, comparison->best_stock_yaml);
        text_puts(page, "</pre></section>\n");
    }
    page_end(page);
    return BERTH_OK;
}

berth_status results_svg(struct output *out, struct comparison *comparison, berth_error *error)
{
    CLEANUP(timeline_free) struct timeline timeline = timeline_for(FORMAT_SVG);
    TRY(record_timeline(comparison, comparison->ranked[0], &timeline, error));
    return put_timeline_alone(out, &timeline, FORMAT_SVG, error);
}
