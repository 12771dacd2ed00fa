/* berth compare: one workload under several policies, ranked. */
#include <string.h>
#include <sys/stat.h>

#include "tools/berth/commands.h"
#include "tools/berth/compare/comparison.h"

enum {
    DEFAULT_SHUFFLES = 20,
    MAX_SHUFFLES = 100000,
    DEFAULT_CHURN = 30,
};

static const struct option_spec option_policies = {
    "policy", "FILE", "Given once, the policy to vary. Given several times, the policies to compare.",
    .letter = 'p', .repeats = true};
static const struct option_spec option_shuffles = {
    "shuffles", "N", "How many shuffled orders to try besides the one given. Default: 20."};
static const struct option_spec option_churn = {
    "churn", "PERCENT", "The share of pods that, in a shuffled order, leave and come again. Default: 30."};
static const struct option_spec option_seed = {"seed", "N", "Picks the shuffled orders. Default: 1."};
static const struct option_spec option_rank_by = {"rank-by", "MEASURE", "Which pods count first.",
                                                  WORDS("aligned", "admitted")};
static const struct option_spec option_write_policy = {
    "write-policy", "FILE", "Save the best policy that a stock kubelet accepts, as YAML."};

static void comparison_free(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->candidate_count; i++)
        berth_config_free(comparison->candidates[i].config);
    berth_text_free(comparison->best_stock_yaml);
    pod_list_free(&comparison->pod_list);
    steps_free(&comparison->workload);
    setup_free(&comparison->setup);
    arena_free(&comparison->arena);
}

static berth_status add_candidates(struct comparison *comparison, const struct invocation *call,
                                   berth_error *error)
{
    const char *path = option_value(&call->arguments, &option_policies);
    if (path)
        comparison->setup.policy_path = path;
    if (!option_nth(&call->arguments, &option_policies, 1))
        return add_variants(comparison, &call->log, error);
    for (size_t i = 0; (path = option_nth(&call->arguments, &option_policies, i)); i++)
        TRY(add_policy_file(comparison, path, &call->log, error));
    return BERTH_OK;
}

static bool is_same_file(const struct stat *file, const char *path)
{
    struct stat other;
    return path && stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static bool is_an_input(const char *path, const struct arguments *arguments, const struct setup *setup)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return false;
    bool found = is_same_file(&file, setup->policy_path);
    for (size_t i = 0; i < arguments->option_count; i++)
        found |= arguments->options[i].spec != &option_write_policy &&
                 is_same_file(&file, arguments->options[i].value);
    for (size_t i = 0; i < arguments->operand_count; i++)
        found |= is_same_file(&file, arguments->operands[i]);
    return found;
}

static berth_status save_best(const struct comparison *comparison, const struct arguments *arguments,
                              const berth_log *log, berth_error *error)
{
    const char *path = option_value(arguments, &option_write_policy);
    if (!path)
        return BERTH_OK;
    if (strcmp(path, "-") == 0)
        return FAIL(error, BERTH_BAD_INPUT, "--write-policy takes a file; the output has the policy already");
    if (!comparison->best_stock)
        return FAIL(error, BERTH_BAD_INPUT, "--write-policy: a stock kubelet has none of these policies");
    if (is_an_input(path, arguments, &comparison->setup))
        return FAIL(
            error, BERTH_BAD_INPUT,
            "--write-policy would replace the input %s with just the keys that bear on admission; name "
            "another file",
            path);
    for (size_t kind = 0; kind < NOTE_KIND_COUNT; kind++)
        if (comparison->best_stock->warnings[kind])
            log_printf(log, BERTH_LOG_WARNING, "under %s, on %s", path,
                       comparison->best_stock->warnings[kind]);
    FILE *file = fopen(path, "we");
    bool written = file && fputs(comparison->best_stock_yaml, file) >= 0;
    return file && fclose(file) == 0 && written ? BERTH_OK : FAIL_ERRNO(error, "cannot write %s", path);
}

static berth_status print_results(struct invocation *call, struct comparison *comparison, berth_error *error)
{
    enum format format = output_format(&call->arguments);
    if (is_picture(format))
        return (format == FORMAT_HTML ? results_html : results_svg)(&call->out, comparison, error);
    if (format == FORMAT_JSON)
        results_json(&call->out.text, comparison);
    else
        results_text(&call->out, comparison);
    return BERTH_OK;
}

static berth_status run_compare(struct invocation *call, berth_error *error)
{
    CLEANUP(comparison_free)
    struct comparison comparison = {.shuffles = DEFAULT_SHUFFLES, .seed = 1, .churn = DEFAULT_CHURN};
    const struct arguments *arguments = &call->arguments;
    comparison.rank_by = option_choice(arguments, &option_rank_by) ? ADMITTED : ALIGNED;
    TRY(option_integer(arguments, &option_shuffles, 0, MAX_SHUFFLES, &comparison.shuffles, error));
    TRY(option_integer(arguments, &option_churn, 0, 100, &comparison.churn, error));
    TRY(option_integer(arguments, &option_seed, 0, UINT32_MAX, &comparison.seed, error));
    TRY(setup_open_machine(&comparison.setup, call, error));
    TRY(setup_open_devices(&comparison.setup, call, error));
    TRY(steps_open(&comparison.workload, call, &comparison.setup, error));
    bool is_partial = steps_warn_of_unread(&comparison.workload, call);
    if (!comparison.workload.pod_count)
        return is_partial ? BERTH_OK
                          : FAIL(error, BERTH_BAD_INPUT, "there is no pod to compare the policies with");
    TRY(pod_list_read(&comparison.pod_list, &comparison.workload, error));
    TRY(add_candidates(&comparison, call, error));
    TRY(run_trials(&comparison, &call->log, error));
    TRY(rank_candidates(&comparison, error));
    if (comparison.unknowns.count)
        call->exit_status = EXIT_UNKNOWN;
    TRY(print_results(call, &comparison, error));
    return save_best(&comparison, &call->arguments, &call->log, error);
}

const struct command compare_command = {
    "compare",
    "[FILE...]",
    "Rank policies by how well they place a workload",
    "With one --policy or none, it tries every sensible combination of topology policy, scope and options. "
    "That includes aligned, which needs berth on the node. Results depend on the order of arrival, so it "
    "also tries shuffled orders with churn, and shows the spread.",
    WORDS(
        "berth compare -m machine.xml -d devices.yaml -p kubelet-config.yaml --write-policy best.yaml pods/",
        "berth compare -m machine.xml -d devices.yaml -p now.yaml -p planned.yaml pods/"),
    OPTIONS(&option_policies, NODE_OPTIONS, &option_shuffles, &option_churn, &option_seed, &option_rank_by,
            &option_write_policy, &option_output_or_picture),
    run_compare,
};
