/* berth's policy `aligned`: admits a pod whenever each container can have all its resources from one set of
 * NUMA nodes, no wider than its widest resource needs. This file has its options; aligned/problem.h leads to
 * the rest. */
#include <stdlib.h>
#include <string.h>

#include "policies/aligned/problem.h"
#include "policies/built_in.h"

#define ALIGNMENT_ANNOTATION "berth/alignment"
#define UNALIGNED_ANNOTATION "berth/unaligned-resources"

static bool choose(const char *value, const char *if_false, const char *if_true, bool *choice)
{
    *choice = strcmp(value, if_true) == 0;
    return *choice || strcmp(value, if_false) == 0;
}

static bool set_alignment(struct aligned_options *options, const char *value)
{
    return choose(value, "numa-node", "socket", &options->by_socket);
}

static bool set_strategy(struct aligned_options *options, const char *value)
{
    return choose(value, "most-allocated", "least-allocated", &options->least_allocated);
}

static bool set_annotations(struct aligned_options *options, const char *value)
{
    return berth_parse_bool(value, strlen(value), &options->allows_annotations);
}

static bool are_device_resources(const char *list)
{
    for (size_t length; (length = next_listed(&list)); list += length)
        if (!memchr(list, '/', length))
            return false;
    return true;
}

static bool set_unaligned(struct aligned_options *options, const char *value)
{
    options->unaligned = value;
    return are_device_resources(value);
}

static bool accept(struct aligned_options *options, const char *value)
{
    (void)options, (void)value;
    return true;
}

static const struct {
    const char *key;
    bool (*set)(struct aligned_options *options, const char *value);
    const char *expected;
} known_options[] = {
    {"alignment", set_alignment, "numa-node or socket"},
    {"numa-allocation-strategy", set_strategy, "most-allocated or least-allocated"},
    {"unaligned-resources", set_unaligned, "device resources such as example.com/nic, separated by commas"},
    {"allow-pod-annotations", set_annotations, "true or false"},
    /* It always prefers the closest and has no limit, but a kubelet's file should need only its policy
       changed. */
    {"prefer-closest-numa-nodes", accept, NULL},
    {"max-allowable-numa-nodes", accept, NULL},
};

static berth_status set_option(void *state, const berth_policy_option *option, const char **expected)
{
    for (size_t i = 0; i < sizeof known_options / sizeof *known_options; i++) {
        *expected = known_options[i].expected;
        if (strcmp(option->key, known_options[i].key) == 0)
            return known_options[i].set(state, option->value) ? BERTH_OK : BERTH_BAD_INPUT;
    }
    *expected = "alignment, numa-allocation-strategy, unaligned-resources and allow-pod-annotations";
    return BERTH_NOT_FOUND;
}

static void *open_options(const berth_policy_setup *setup)
{
    struct aligned_options *options = calloc(1, sizeof *options);
    if (options)
        options->setup = setup;
    return options;
}

/* NULL, or what is wrong with them. */
static const char *read_annotations(struct problem *problem)
{
    const char *alignment = problem->planner->annotation(problem->plan, ALIGNMENT_ANNOTATION);
    if (alignment && !set_alignment(&problem->options, alignment))
        return "the annotation " ALIGNMENT_ANNOTATION " must be numa-node or socket";
    problem->pod_unaligned = problem->planner->annotation(problem->plan, UNALIGNED_ANNOTATION);
    if (problem->pod_unaligned && !are_device_resources(problem->pod_unaligned))
        return "the annotation " UNALIGNED_ANNOTATION " must list device resources such as example.com/nic";
    return NULL;
}

/* Only the CPU manager can give the kubelet's reason word for a count that is no whole cores. */
static bool fail_on_cores(const struct problem *problem)
{
    berth_allocation allocation = {.size = sizeof allocation, .parts = BERTH_ALLOCATE_CPUS};
    while (allocation.container < problem->pod->container_count &&
           problem->planner->allocate(problem->plan, &allocation))
        allocation.container++;
    return false;
}

static bool place(void *state, const berth_plan_pod *pod, berth_plan *plan, const berth_planner *planner)
{
    struct problem problem = {
        .options = *(struct aligned_options *)state, .pod = pod, .plan = plan, .planner = planner};
    const char *fault = problem.options.allows_annotations ? read_annotations(&problem) : NULL;
    if (fault)
        return planner->refuse(
            plan,
            &(berth_refusal){.size = sizeof(berth_refusal), .container = BERTH_WHOLE_POD, .message = fault});
    if (!problem_set_up(&problem))
        return false;
    if (problem.splits_a_core)
        return fail_on_cores(&problem);
    bool is_placed = choose_sets(&problem) && allocate_containers(&problem);
    /* Spending the budget is how the decision comes to say so. */
    if (!problem.is_exhaustive)
        spend(&problem, INT64_MAX);
    return is_placed;
}

const berth_policy policy_aligned = {
    .size = sizeof(berth_policy),
    .name = "aligned",
    .frees_init = true,
    .open = open_options,
    .set_option = set_option,
    .close = free,
    .place = place,
    .resizes_cpus = true,
};
