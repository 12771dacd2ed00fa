/* For people: the nodes that admit each workload, and the others by cause. */
#include <string.h>

#include "tools/berth/fleet/buckets.h"
#include "tools/berth/fleet/survey.h"
#include "tools/common/unknowns.h"

static const char *rule_in_words(const char *rule)
{
    static const char *const words[][2] = {
        {"nodeName", "not the node that the pod names"},
        {"cordon", "cordoned"},
        {"taint", "with a taint that the pod does not tolerate"},
        {"nodeSelector", "not picked by the pod's nodeSelector"},
        {"nodeAffinity", "not picked by the pod's node affinity"},
    };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcmp(rule, words[i][0]) == 0)
            return words[i][1];
    return rule;
}

void say_answer(struct output *out, const struct node_answer *answer)
{
    const char *perhaps = answer->unknowns.count ? "perhaps " : "";
    if (answer->admitted)
        say(out, PLAIN, "%sadmitted%s", perhaps, answer->aligned ? "" : ", but not aligned");
    else if (answer->rule)
        say_text(out, PLAIN, rule_in_words(answer->rule));
    else if (answer->reason)
        say(out, PLAIN, "%s%s (%s%s%s)", perhaps, answer->reason, answer->cause,
            *answer->resource ? ": " : "", answer->resource);
    else
        say_text(out, PLAIN, "cannot tell");
}

static void say_headline(struct output *out, const struct survey *survey, const struct workload *workload)
{
    const berth_pod_info *pod = berth_pod_describe(workload->pod);
    say(out, BOLD, "%s/%s: ", pod->namespace_name, pod->name);
    if (workload->admitting)
        say(out, GOOD, "%zu of %zu node%s admit%s it now; %zu %s in all.", workload->admitting,
            survey->node_count, plural(survey->node_count), workload->admitting == 1 ? "s" : "",
            workload->copies, workload->copies == 1 ? "copy fits" : "copies fit");
    else
        say(out, workload->guessed ? NOTABLE : BAD, "%snone of %zu node%s admits it now.",
            workload->guessed ? "perhaps " : "", survey->node_count, plural(survey->node_count));
    if (workload->guessed) {
        say(out, NOTABLE, " For %zu node%s that is a guess", workload->guessed, plural(workload->guessed));
        say(out, NOTABLE, workload->guessed_copies ? ", and so are %zu of the copies." : ".",
            workload->guessed_copies);
    }
    if (workload->guessed_counts)
        say(out, NOTABLE, " For %zu %snode%s the number of copies is a guess.", workload->guessed_counts,
            workload->guessed ? "other " : "", plural(workload->guessed_counts));
    end_line(out, 2);
}

static void say_bucket(struct output *out, const struct bucket *bucket)
{
    const struct node_answer *example = bucket->example;
    say(out, PLAIN, "  %zu node%s ", bucket->count, plural(bucket->count));
    say_text(out, example->aligned ? GOOD : example->admitted || example->rule ? NOTABLE : BAD, bucket->key);
    say_text(out, PLAIN, ": ");
    say_names(out, bucket);
    end_line(out, 4);
    if (example->message) {
        say(out, FAINT, "    on %s: ", bucket->names[0]);
        say_text(out, PLAIN, example->message);
        end_line(out, 6);
    }
}

static void say_workload(struct output *out, const struct survey *survey, const struct workload *workload)
{
    CLEANUP(buckets_free) struct buckets admitting = {0};
    CLEANUP(buckets_free) struct buckets others = {0};
    for (size_t i = 0; i < survey->node_count; i++) {
        CLEANUP(output_free) struct output words = {0};
        const struct node_answer *answer = &workload->answers[i];
        say_answer(&words, answer);
        out->text.failed |= output_failed(&words);
        buckets_add(answer->admitted ? &admitting : &others, text_string(&words.text), survey->nodes[i].name,
                    answer, out);
    }
    say_headline(out, survey, workload);
    struct buckets *both[] = {&admitting, &others};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        const struct bucket *bucket;
        buckets_sort(both[i]);
        for (size_t at = 0; (bucket = buckets_at(both[i], at)); at++)
            say_bucket(out, bucket);
    }
    say_missing_facts(out, survey, workload);
    const char *rule;
    for (size_t i = 0; (rule = berth_pod_unmodelled_rule(workload->pod, i)); i++)
        say(out, NOTABLE, "%s%s",
            i ? ", " : "  Not modelled, so the scheduler may allow fewer nodes or copies: ", rule);
    if (berth_pod_unmodelled_rule(workload->pod, 0))
        end_line(out, 4);
}

void say_workloads(struct output *out, const struct survey *survey)
{
    for (size_t i = 0; i < survey->workload_count; i++) {
        if (i)
            end_row(out);
        say_workload(out, survey, &survey->workloads[i]);
    }
    say_unknowns(out, 0, "Cannot tell for all of the input:", survey->unread);
}
