#include "tools/berth/steps.h"

#include "tools/berth/progress.h"

enum {
    LONGEST_NAME = 253, /* of a pod, in Kubernetes */
    LONGEST_PREFIX = 200,
};

const struct option_spec option_pod = {"pod", "[NAMESPACE/]NAME",
                                       "With --snapshot and no FILE: replay only this pod of the snapshot."};

static void show_reading(void *context, const char *file, size_t done, size_t total)
{
    (void)context;
    (void)file;
    progress_show("reading manifests", done, total);
}

berth_status steps_read(struct step_source *steps, const char *path, const berth_log *log, berth_error *error)
{
    if (!steps->reader)
        TRY(berth_reader_new(log, &steps->reader, error));
    if (steps->each)
        berth_reader_set_each(steps->reader);
    if (steps->resizes)
        berth_reader_follow_resizes(steps->reader);
    berth_reader_set_progress(steps->reader, show_reading, NULL);
    TRY(berth_reader_add_path(steps->reader, path, error));
    steps->pod_count = berth_reader_pod_count(steps->reader);
    return BERTH_OK;
}

berth_status steps_open(struct step_source *steps, const struct invocation *call, const struct setup *setup,
                        berth_error *error)
{
    const char *name = option_value(&call->arguments, &option_pod);
    if (name && (call->arguments.operand_count || !setup->snapshot))
        return FAIL(error, BERTH_BAD_INPUT, "--pod picks a pod of a snapshot: give --snapshot, and no FILE");
    for (char **path = call->arguments.operands; *path; path++)
        TRY(steps_read(steps, *path, &call->log, error));
    if (steps->reader)
        return BERTH_OK;
    if (!setup->snapshot)
        return FAIL(error, BERTH_BAD_INPUT,
                    "no pods: give manifests (files, folders, or - for standard input), or --snapshot");
    steps->replayed = setup->snapshot;
    steps->snapshot = berth_snapshot_describe(setup->snapshot);
    steps->pod_count = name ? 1 : steps->snapshot->rejected_count;
    if (!steps->pod_count && steps->snapshot->pod_list_path)
        log_printf(
            &call->log, BERTH_LOG_NOTE,
            "the kubelet rejected none of the snapshot's pods; give a manifest to see whether it fits");
    return name ? berth_snapshot_find_pod(setup->snapshot, name, &steps->only, error) : BERTH_OK;
}

berth_unknowns steps_unread(const struct step_source *steps)
{
    static const berth_unknown no_list = {
        sizeof no_list, BERTH_UNKNOWN_ANYTHING, NULL,
        "the snapshot has no pod list, so which pods the kubelet rejected is not known",
        "save `kubectl get pods -A -o json --field-selector spec.nodeName=NODE` as pods.json in its folder"};
    static const berth_unknown *const only[] = {&no_list};
    if (steps->snapshot && !steps->snapshot->pod_list_path)
        return (berth_unknowns){only, 1};
    return steps->reader ? berth_reader_unknowns(steps->reader) : (berth_unknowns){0};
}

bool steps_warn_of_unread(const struct step_source *steps, struct invocation *call)
{
    berth_unknowns unread = steps_unread(steps);
    for (size_t i = 0; i < unread.count; i++)
        log_printf(&call->log, BERTH_LOG_WARNING, "%s; %s", unread.items[i]->message,
                   unread.items[i]->remedy);
    if (unread.count)
        call->exit_status = EXIT_UNKNOWN;
    return unread.count;
}

static const berth_step *next_replay(struct step_source *steps)
{
    if (steps->pods_taken == steps->pod_count)
        return NULL;
    steps->step = (berth_step){sizeof(berth_step), BERTH_STEP_ADMIT, steps->only};
    if (!steps->only) {
        const berth_rejected_pod *rejected = steps->snapshot->rejected[steps->pods_taken];
        steps->step.pod = rejected->pod;
        steps->alike = rejected->count;
    }
    return &steps->step;
}

berth_status steps_next(struct step_source *steps, const berth_step **step, berth_error *error)
{
    if (steps->reader)
        TRY(berth_reader_next(steps->reader, step, error));
    else
        *step = next_replay(steps);
    steps->pods_taken += *step && (*step)->kind == BERTH_STEP_ADMIT;
    return BERTH_OK;
}

void steps_rewind(struct step_source *steps)
{
    if (steps->reader)
        berth_reader_rewind(steps->reader);
    steps->pods_taken = 0;
}

void steps_free(struct step_source *steps)
{
    berth_reader_free(steps->reader);
}

berth_status steps_apply_objects(struct step_source *steps, berth_node *node, berth_error *error)
{
    steps_rewind(steps);
    for (const berth_step *step;;) {
        TRY(steps_next(steps, &step, error));
        if (!step)
            break;
        if (step->kind == BERTH_STEP_APPLY)
            TRY(berth_node_apply(node, step->object, error));
    }
    steps_rewind(steps);
    return BERTH_OK;
}

berth_status copy_pod_with_suffix(const berth_pod *pod, berth_pod **copy, berth_error *error,
                                  const char *format, ...)
{
    char name[LONGEST_NAME + 1];
    int length = snprintf(name, sizeof name, "%.*s", LONGEST_PREFIX, berth_pod_describe(pod)->name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name + length, sizeof name - (size_t)length, format, arguments);
    va_end(arguments);
    return berth_pod_copy(pod, name, copy, error);
}
