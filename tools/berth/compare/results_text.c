/* A comparison as tables for people. */
#include <inttypes.h>
#include <string.h>

#include "tools/berth/compare/comparison.h"
#include "tools/common/columns.h"
#include "tools/common/unknowns.h"

enum {
    MAX_FATE_ROWS = 20,
    MAX_FATE_COLUMNS = 16,
};

const char ranking_is_a_guess[] = "Cannot tell for certain; this ranking rests on a guess:";

const char measures_explained[] =
    "Aligned pods are admitted with each container's CPUs, memory and devices together. Stranded is what was "
    "free at the end, although a rejected pod asked for it.";

const char needs_berth_explained[] =
    "Needs berth on the node. Rows \"through NRI\" are what `berth-agent --nri` gives beside a stock "
    "kubelet, which chooses the devices; in the others berth takes the kubelet's place.";

void say_method(struct output *out, const struct comparison *comparison)
{
    size_t pods = comparison->pod_list.pod_count, policies = comparison->candidate_count;
    say(out, BOLD, "%zu pod%s under %zu %s", pods, plural(pods), policies,
        policies == 1 ? "policy" : "policies");
    say_text(out, PLAIN, ", in the order given");
    if (comparison->shuffles)
        say(out, PLAIN,
            " and in %" PRId64 " shuffled order%s with %" PRId64 "%% churn (seed %" PRId64
            "). Figures are the mean, with the least and the most",
            comparison->shuffles, plural((size_t)comparison->shuffles), comparison->churn, comparison->seed);
    say_text(out, PLAIN, ".");
    size_t folded = policies - comparison->ranked_count;
    if (folded)
        say(out, PLAIN, " Not listed: %zu variant%s that did just as a simpler one did.", folded,
            plural(folded));
}

void say_spread(struct output *out, const struct comparison *comparison, const struct candidate *candidate,
                enum measure measure)
{
    const struct spread *spread = &candidate->spreads[measure];
    if (spread->least == spread->most) {
        say(out, PLAIN, "%g", in_units(measure, spread->most));
        return;
    }
    say(out, PLAIN, "%.1f", mean_of(comparison, candidate, measure));
    say(out, FAINT, " (%g-%g)", in_units(measure, spread->least), in_units(measure, spread->most));
}

static bool has_warning(const struct candidate *candidate)
{
    size_t kind = 0;
    while (kind < NOTE_KIND_COUNT && !candidate->warnings[kind])
        kind++;
    return kind < NOTE_KIND_COUNT;
}

/* Each kind once, for the first policy that has it. */
static void say_warnings(struct output *out, const struct comparison *comparison)
{
    for (size_t kind = 0; kind < NOTE_KIND_COUNT; kind++) {
        size_t i = 0;
        while (i < comparison->ranked_count && !comparison->ranked[i]->warnings[kind])
            i++;
        if (i < comparison->ranked_count)
            say_line(out, 0, NOTABLE, "! Under #%zu, for one, on %s.", i + 1,
                     comparison->ranked[i]->warnings[kind]);
    }
}

static void say_ranking(struct output *out, const struct comparison *comparison)
{
    struct columns columns = columns_begin(out);
    columns.right_count = 1;
    say_headings(out, "\tPODS\tPODS\tSTRANDED\tSTRANDED\t");
    end_row(out);
    say_headings(out, "#\tADMITTED\tALIGNED\tDEVICES\tCPUS\tPOLICY");
    end_row(out);
    bool any_needs_berth = false;
    for (size_t i = 0; i < comparison->ranked_count; i++) {
        const struct candidate *candidate = comparison->ranked[i];
        text_printf(&out->text, "%zu\t", candidate->rank);
        for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
            say_spread(out, comparison, candidate, measure);
            next_cell(out);
        }
        say_text(out, candidate == comparison->best_stock ? GOOD : PLAIN, candidate->name);
        if (candidate->needs_berth)
            say_text(out, NOTABLE, " *");
        if (has_warning(candidate))
            say_text(out, BAD, " !");
        end_row(out);
        any_needs_berth |= candidate->needs_berth;
    }
    columns_align(out, &columns);
    end_row(out);
    if (any_needs_berth)
        say_line(out, 0, NOTABLE, "* %s", needs_berth_explained);
    say_warnings(out, comparison);
    say_line(out, 0, FAINT, "%s", measures_explained);
}

static void say_fates_of(struct output *out, const struct comparison *comparison, size_t pod_index,
                         size_t shown)
{
    static const struct {
        const char *mark;
        enum style style;
    } marks[] = {
        [FATE_REJECTED] = {"x", BAD}, [FATE_MISALIGNED] = {"~", NOTABLE}, [FATE_ALIGNED] = {"+", GOOD}};
    const berth_pod_info *pod = berth_pod_describe(comparison->pod_list.pods[pod_index].pod);
    say(out, PLAIN, "%s/%s", pod->namespace_name, pod->name);
    for (size_t i = 0; i < shown; i++) {
        enum fate fate = comparison->ranked[i]->fates[pod_index];
        next_cell(out);
        say_text(out, marks[fate].style, marks[fate].mark);
    }
    end_row(out);
}

static void say_fates(struct output *out, const struct comparison *comparison)
{
    size_t differing = 0, shown = MIN(comparison->ranked_count, MAX_FATE_COLUMNS);
    for (size_t i = 0; i < comparison->pod_list.pod_count; i++)
        differing += fates_differ(comparison, i);
    if (!differing) {
        say_line(out, 0, PLAIN, "In the order given, every pod has the same fate under every policy.");
        return;
    }
    say_text(out, BOLD, "Pods whose fate differs");
    say_text(out, PLAIN, " in the order given (+ aligned, ~ admitted but not aligned, x rejected):");
    end_line(out, 0);
    struct columns columns = columns_begin(out);
    columns.first_right = 1;
    columns.right_count = shown;
    say_text(out, FAINT, "under policy #");
    for (size_t i = 0; i < shown; i++) {
        next_cell(out);
        say(out, FAINT, "%zu", i + 1);
    }
    end_row(out);
    for (size_t i = 0, rows = 0; i < comparison->pod_list.pod_count && rows < MAX_FATE_ROWS; i++) {
        if (fates_differ(comparison, i)) {
            say_fates_of(out, comparison, i, shown);
            rows++;
        }
    }
    columns_align(out, &columns);
    if (differing > MAX_FATE_ROWS || shown < comparison->ranked_count)
        say_line(out, 0, FAINT, "-o json has all %zu pods under all %zu policies.", differing,
                 comparison->ranked_count);
}

static void say_best_stock(struct output *out, const struct comparison *comparison)
{
    if (!comparison->best_stock) {
        say_line(out, 0, PLAIN, "A stock kubelet has none of these policies.");
        return;
    }
    say_text(out, BOLD, "The best for a stock kubelet");
    say(out, PLAIN, " is #%zu (%s):", comparison->best_stock->rank, comparison->best_stock->name);
    end_line(out, 0);
    end_row(out);
    for (const char *line = comparison->best_stock_yaml; *line;) {
        size_t length = strcspn(line, "\n");
        say(out, PLAIN, "    %.*s", (int)length, line);
        end_row(out);
        line += length + (line[length] == '\n');
    }
    if (has_warning(comparison->best_stock))
        end_row(out);
    for (size_t kind = 0; kind < NOTE_KIND_COUNT; kind++)
        if (comparison->best_stock->warnings[kind])
            say_line(out, 0, BAD, "But under it, on %s.", comparison->best_stock->warnings[kind]);
}

void results_text(struct output *out, const struct comparison *comparison)
{
    say_method(out, comparison);
    end_line(out, 0);
    say_unknowns(out, 0, ranking_is_a_guess, comparison->unknowns);
    end_row(out);
    say_ranking(out, comparison);
    end_row(out);
    say_fates(out, comparison);
    end_row(out);
    say_best_stock(out, comparison);
}
