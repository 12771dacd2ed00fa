/* Kubeflow's TrainJob: the jobs of its runtime, with its own number of nodes and their resources. */
#include <string.h>

#include "base/unknowns.h"
#include "kube/manifest/pod_object.h"
#include "kube/manifest/workload.h"
#include "kube/pod_check.h"

#define NODE "node" /* the name of the job, and of the container, that trains */

static const struct doc_node *trainer_of(const struct workload *workload)
{
    return doc_get(doc_get(workload->manifest->node, "spec"), "trainer");
}

static struct doc_source runtime_source(const struct workload *workload)
{
    struct doc_source source = workload->input->source;
    source.file = workload->manifest->referent->file;
    return source;
}

static berth_status build_as_written(const struct workload *workload, const struct pod_template *template,
                                     struct berth_pod *pod)
{
    const struct doc_source source = runtime_source(workload);
    return pod_read_spec(&source, doc_get(template->spec->parent, "metadata"), template->spec, true, pod);
}

/* Without a runtime, the pod has the one container that every runtime has. */
static berth_status build_trainer(const struct workload *workload, const struct pod_template *template,
                                  struct berth_pod *pod)
{
    const struct doc_source *source = &workload->input->source;
    if (workload->manifest->referent)
        TRY(build_as_written(workload, template, pod));
    else if (ARENA_PUSH(&pod->arena, pod->containers, pod->container_count))
        *pod->containers = (struct container){NODE, BERTH_ROLE_APP};
    else
        return FAIL_MEMORY(source->error);
    const struct doc_node *resources = NULL;
    TRY(doc_map(source, trainer_of(workload), "resourcesPerNode", &resources));
    if (!doc_get(resources, "limits") && !doc_get(resources, "requests"))
        return BERTH_OK;
    for (size_t i = 0; i < pod->container_count; i++) {
        struct container *container = &pod->containers[i];
        if (container->role != BERTH_ROLE_APP || strcmp(container->name, NODE) != 0)
            continue;
        struct container replaced = {0};
        TRY(resources_read_requirements(source, resources, &replaced, &pod->arena));
        container->resources = replaced.resources;
        container->resource_count = replaced.resource_count;
        return doc_wrap(source, resources, pod_check(pod, &(struct pod_fault){0}, source->error));
    }
    return DOC_FAIL(source, resources,
                    "resourcesPerNode is for the container \"" NODE
                    "\", which the runtime's job %.100s lacks",
                    template->role);
}

/* Under MPI the job "node" has the workers, and the launcher may be one of the nodes. */
static berth_status add_job(struct workload *workload, const struct doc_node *job, const struct doc_node *mpi,
                            int64_t nodes)
{
    const struct doc_source source = runtime_source(workload);
    const struct doc_node *job_template = doc_get(job, "template"), *job_spec = doc_get(job_template, "spec");
    struct pod_template template = {doc_get(doc_get(job_spec, "template"), "spec"), "job", 1,
                                    build_as_written};
    bool launcher_is_node = false;
    TRY(doc_string(&source, job, "name", &template.role));
    TRY(doc_bool(&source, mpi, "runLauncherAsNode", &launcher_is_node));
    TRY(workload_read_parallelism(&source, job_spec, &template.count));
    if (!template.spec)
        return DOC_FAIL(&source, job, "this job has no template.spec.template.spec");
    bool is_trainer = field_is(doc_get(doc_get(job_template, "metadata"), "labels"),
                               "trainer.kubeflow.org/trainjob-ancestor-step", "trainer");
    if (strcmp(template.role, NODE) == 0 || (is_trainer && !mpi)) {
        template.count = launcher_is_node ? MAX(nodes - 1, 1) : nodes;
        template.build = build_trainer;
    } else if (launcher_is_node && strcmp(template.role, "launcher") == 0) {
        template.build = build_trainer;
    }
    return workload_add_template(workload, template);
}

static berth_status add_runtime_jobs(struct workload *workload, int64_t nodes)
{
    const struct doc_source source = runtime_source(workload);
    const struct doc_node *runtime = workload->manifest->referent->node, *spec = doc_get(runtime, "spec");
    const struct doc_node *policy = doc_get(spec, "mlPolicy"), *jobs = NULL;
    int64_t default_nodes = 1;
    TRY(doc_integer(&source, policy, "numNodes", 0, INT32_MAX, &default_nodes));
    TRY(doc_list(&source, doc_get(doc_get(spec, "template"), "spec"), "replicatedJobs", &jobs));
    if (!jobs || !jobs->count)
        return DOC_FAIL(&source, runtime, "this runtime has no spec.template.spec.replicatedJobs");
    for (size_t i = 0; i < jobs->count; i++)
        TRY(add_job(workload, &jobs->items[i], doc_get(policy, "mpi"), nodes < 0 ? default_nodes : nodes));
    bool has_trainer = false;
    for (size_t i = 0; i < workload->template_count; i++)
        has_trainer |= workload->templates[i].build == build_trainer;
    if (has_trainer || !doc_get(trainer_of(workload), "resourcesPerNode"))
        return BERTH_OK;
    return workload_set_unread(workload, "has resourcesPerNode, but no job of its runtime is the trainer",
                               "name that job \"" NODE "\"");
}

/* The pods then carry the unknown, in place of the workload. */
static berth_status add_guess(struct workload *workload, int64_t nodes)
{
    struct berth_pod *pod = &workload->input->reader->current;
    if (!unknowns_add(&pod->info.unknowns, &pod->arena, &workload->unread))
        return FAIL_MEMORY(workload->input->source.error);
    workload->unread.message = NULL;
    return workload_add_template(workload, (struct pod_template){NULL, NODE, nodes, build_trainer});
}

berth_status read_train_job(struct input *input, const struct manifest *manifest)
{
    static const char *const keys[] = {"numNodes", "resourcesPerNode", NULL};
    const struct doc_source *source = &input->source;
    CLEANUP(workload_free) struct workload workload = {input, manifest};
    const struct doc_node *spec = doc_get(manifest->node, "spec"), *runtime = doc_get(spec, "runtimeRef");
    int64_t nodes = -1;
    TRY(input_begin_pod(input, manifest));
    TRY(doc_integer(source, trainer_of(&workload), "numNodes", 0, INT32_MAX, &nodes));
    if (manifest->referent) {
        TRY(add_runtime_jobs(&workload, nodes));
    } else if (manifest->event != EVENT_DELETED) {
        doc_warn_near_misses(source, spec, WORDS("trainer", "runtimeRef"));
        doc_warn_near_misses(source, trainer_of(&workload), keys);
        if (!runtime)
            return DOC_FAIL(source, manifest->node, "this TrainJob has no spec.runtimeRef");
        TRY(workload_wait_for(&workload, runtime, "ClusterTrainingRuntime"));
        /* A node that outlives its readers really holds what it admits, so it gets no guess. */
        if (doc_get(trainer_of(&workload), "resourcesPerNode") && !input->reader->resumed)
            TRY(add_guess(&workload, nodes < 0 ? 1 : nodes));
    }
    return workload_add_entry(&workload);
}
