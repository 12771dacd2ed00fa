/* berth fleet: every node of a cluster, and which of them admit a workload. */
#include "base/json_writer.h"
#include "tools/berth/commands.h"
#include "tools/berth/fleet/survey.h"
#include "tools/common/unknowns.h"

static berth_status read_workloads(struct survey *survey, struct step_source *steps, berth_error *error)
{
    for (const berth_step *step;;) {
        TRY(steps_next(steps, &step, error));
        if (!step)
            return BERTH_OK;
        if (step->kind == BERTH_STEP_ADMIT)
            TRY(survey_add_workload(survey, step->pod, error));
        /* Going through the steps for each node is worth it only if they have objects. */
        if (step->kind == BERTH_STEP_APPLY)
            survey->steps = steps;
    }
}

static void print_survey(struct output *out, enum format format, const struct survey *survey, bool has_files)
{
    if (format == FORMAT_HTML) {
        survey_html(out, survey);
    } else if (format == FORMAT_JSON) {
        json_open(&out->text, NULL, '{');
        nodes_json(out, survey);
        workloads_json(out, survey);
        unknowns_json(&out->text, "unknowns", survey->unread);
        json_finish(&out->text);
    } else if (has_files) {
        say_workloads(out, survey);
    } else {
        say_totals(out, survey);
        say_groups(out, survey);
        say_findings(out, survey);
    }
}

static berth_status run_fleet(struct invocation *call, berth_error *error)
{
    const struct arguments *arguments = &call->arguments;
    enum format format = output_format(arguments);
    if (format == FORMAT_SVG)
        return FAIL(error, BERTH_BAD_INPUT,
                    "a fleet has no SVG: -o html opens each node's picture, and `berth topology --node NAME "
                    "-o svg` draws one");
    CLEANUP(steps_free) struct step_source steps = {.each = true};
    CLEANUP(cluster_free) struct cluster cluster = {call};
    CLEANUP(survey_free) struct survey survey = {&cluster, .draws = format == FORMAT_HTML};
    for (char **path = arguments->operands; *path; path++)
        TRY(steps_read(&steps, *path, &call->log, error));
    survey.unread = steps_unread(&steps);
    if (steps.reader && !steps.pod_count && !survey.unread.count)
        return FAIL(error, BERTH_BAD_INPUT,
                    "the files have no pod or workload; a cluster's objects go after --cluster");
    TRY(cluster_open(&cluster, NULL, error));
    if (steps.reader)
        TRY(read_workloads(&survey, &steps, error));
    TRY(survey_run(&survey, error));
    print_survey(&call->out, format, &survey, steps.reader);
    call->exit_status = survey_exit_status(&survey, option_given(arguments, &option_require_aligned));
    return BERTH_OK;
}

const struct command fleet_command = {
    "fleet",
    "[FILE...]",
    "Show every node of a cluster, or which of them admit a workload",
    "Without files it lists each node's policy and what is free by NUMA node, stranded devices, and running "
    "pods that are not aligned. With files it says of each pod or template which nodes admit it now, how "
    "many copies fit in all, and why the others do not. The exit status is 1 when no node admits some pod.",
    WORDS("kubectl berth fleet", "kubectl berth fleet -l pool=gpu train.yaml",
          "berth fleet --cluster must-gather.tar.gz -o html > fleet.html"),
    OPTIONS(CLUSTER_OPTIONS, &option_selector, &option_require_aligned, &option_output_or_picture),
    run_fleet,
};
