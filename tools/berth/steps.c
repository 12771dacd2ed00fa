#include "tools/berth/steps.h"

#include "tools/berth/progress.h"

const struct option_spec option_pod = {"pod", "[NAMESPACE/]NAME",
                                       "With --snapshot and no FILE: replay only this pod of the snapshot."};

static void show_reading(void *context, const char *file, size_t done, size_t total)
{
    (void)context;
    (void)file;
    progress_show("reading manifests", done, total);
}

berth_status steps_read(struct step_source *workload, const char *path, const berth_log *log,
                        berth_error *error)
{
    if (!workload->reader)
        TRY(berth_reader_new(log, &workload->reader, error));
    berth_reader_set_progress(workload->reader, show_reading, NULL);
    TRY(berth_reader_add_path(workload->reader, path, error));
    workload->pod_count = berth_reader_pod_count(workload->reader);
    return BERTH_OK;
}

berth_status steps_open(struct step_source *workload, const struct invocation *call,
                        const struct setup *setup, berth_error *error)
{
    const char *name = option_value(&call->arguments, &option_pod);
    if (name && (call->arguments.operand_count || !setup->snapshot))
        return FAIL(error, BERTH_BAD_INPUT, "--pod picks a pod of a snapshot: give --snapshot, and no FILE");
    for (char **path = call->arguments.operands; *path; path++)
        TRY(steps_read(workload, *path, &call->log, error));
    if (workload->reader)
        return BERTH_OK;
    if (!setup->snapshot)
        return FAIL(error, BERTH_BAD_INPUT,
                    "no pods: give manifests (files, folders, or - for standard input), or --snapshot");
    workload->snapshot = berth_snapshot_describe(setup->snapshot);
    workload->pod_count = name ? 1 : workload->snapshot->rejected_count;
    if (!workload->pod_count)
        log_printf(
            &call->log, BERTH_LOG_NOTE,
            "the kubelet rejected none of the snapshot's pods; give a manifest to see whether it fits");
    return name ? berth_snapshot_find_pod(setup->snapshot, name, &workload->only, error) : BERTH_OK;
}

static const berth_step *next_replay(struct step_source *workload)
{
    if (workload->pods_taken == workload->pod_count)
        return NULL;
    workload->step = (berth_step){sizeof(berth_step), BERTH_STEP_ADMIT, workload->only};
    if (!workload->only) {
        const berth_rejected_pod *rejected = workload->snapshot->rejected[workload->pods_taken];
        workload->step.pod = rejected->pod;
        workload->alike = rejected->count;
    }
    return &workload->step;
}

berth_status steps_next(struct step_source *workload, const berth_step **step, berth_error *error)
{
    if (workload->reader)
        TRY(berth_reader_next(workload->reader, step, error));
    else
        *step = next_replay(workload);
    workload->pods_taken += *step && (*step)->kind == BERTH_STEP_ADMIT;
    return BERTH_OK;
}

void steps_rewind(struct step_source *workload)
{
    if (workload->reader)
        berth_reader_rewind(workload->reader);
    workload->pods_taken = 0;
}

void steps_free(struct step_source *workload)
{
    berth_reader_free(workload->reader);
}

berth_status play_change(berth_node *node, const berth_step *step, berth_error *error)
{
    switch (step->kind) {
    case BERTH_STEP_REMOVE:
        return berth_remove_pod_named(node, step->namespace_name, step->name, error);
    case BERTH_STEP_APPLY:
        return berth_node_apply(node, step->object, error);
    case BERTH_STEP_RETRACT:
        return berth_node_retract(node, step->object, error);
    default:
        return BERTH_OK;
    }
}

berth_status steps_apply_objects(struct step_source *workload, berth_node *node, berth_error *error)
{
    steps_rewind(workload);
    for (const berth_step *step;;) {
        TRY(steps_next(workload, &step, error));
        if (!step)
            break;
        if (step->kind == BERTH_STEP_APPLY)
            TRY(berth_node_apply(node, step->object, error));
    }
    steps_rewind(workload);
    return BERTH_OK;
}
