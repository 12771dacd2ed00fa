/* A comparison as JSON. */
#include "base/json_writer.h"
#include "tools/berth/compare/comparison.h"
#include "tools/common/unknowns.h"

static void put_number(struct text *text, const char *key, double value)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.10g", value);
    json_put_raw(text, key, digits);
}

static void put_spreads(struct text *text, const struct comparison *comparison,
                        const struct candidate *candidate)
{
    static const char *const keys[MEASURE_COUNT] = {"admitted", "aligned", "strandedDevices", "strandedCpus"};
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        const struct spread *spread = &candidate->spreads[measure];
        json_open(text, keys[measure], '{');
        put_number(text, "asGiven", in_units(measure, spread->as_given));
        put_number(text, "mean", mean_of(comparison, candidate, measure));
        put_number(text, "min", in_units(measure, spread->least));
        put_number(text, "max", in_units(measure, spread->most));
        json_close(text, '}');
    }
}

static void put_warnings(struct text *text, const struct candidate *candidate)
{
    json_open(text, "kubeletWarnings", '[');
    for (size_t kind = 0; kind < NOTE_KIND_COUNT; kind++)
        if (candidate->warnings[kind])
            json_put_string(text, NULL, candidate->warnings[kind]);
    json_close(text, ']');
}

static void put_candidate(struct text *text, const struct comparison *comparison,
                          const struct candidate *candidate)
{
    json_line(text);
    json_open(text, NULL, '{');
    json_put_integer(text, "rank", (int64_t)candidate->rank);
    json_put_string(text, "name", candidate->name);
    json_put_bool(text, "needsBerth", candidate->needs_berth);
    put_warnings(text, candidate);
    put_spreads(text, comparison, candidate);
    json_open(text, "sameResults", '[');
    for (size_t i = 0; i < comparison->candidate_count; i++)
        if (comparison->candidates[i].same_as == candidate)
            json_put_string(text, NULL, comparison->candidates[i].name);
    json_close(text, ']');
    CLEANUP(berth_text_freep) char *settings = NULL;
    if (berth_config_write(candidate->config, true, &settings, NULL) == BERTH_OK)
        json_put_raw(text, "policy", settings);
    else
        text->failed = true;
    json_close(text, '}');
}

static void put_fates(struct text *text, const struct comparison *comparison, size_t pod_index)
{
    const berth_pod_info *pod = berth_pod_describe(comparison->pod_list.pods[pod_index].pod);
    json_line(text);
    json_open(text, NULL, '{');
    json_put_pod_name(text, "pod", pod->namespace_name, pod->name);
    json_open(text, "fates", '[');
    for (size_t i = 0; i < comparison->ranked_count; i++)
        json_put_string(text, NULL, fate_names[comparison->ranked[i]->fates[pod_index]]);
    json_close(text, ']');
    json_close(text, '}');
}

void results_json(struct text *text, const struct comparison *comparison)
{
    json_open(text, NULL, '{');
    json_put_integer(text, "pods", (int64_t)comparison->pod_list.pod_count);
    json_put_integer(text, "shuffles", comparison->shuffles);
    json_put_integer(text, "seed", comparison->seed);
    json_put_integer(text, "churn", comparison->churn);
    certainty_json(text, comparison->unknowns);
    json_open(text, "policies", '[');
    for (size_t i = 0; i < comparison->ranked_count; i++)
        put_candidate(text, comparison, comparison->ranked[i]);
    json_close(text, ']');
    json_line(text);
    json_open(text, "differingPods", '[');
    for (size_t i = 0; i < comparison->pod_list.pod_count; i++)
        if (fates_differ(comparison, i))
            put_fates(text, comparison, i);
    json_close(text, ']');
    if (comparison->best_stock) {
        json_line(text);
        json_open(text, "bestStock", '{');
        json_put_integer(text, "rank", (int64_t)comparison->best_stock->rank);
        json_put_string(text, "name", comparison->best_stock->name);
        json_put_string(text, "yaml", comparison->best_stock_yaml);
        put_warnings(text, comparison->best_stock);
        json_close(text, '}');
    }
    json_finish(text);
}
