/* Finds the pod templates of a kind that berth does not know, by their lists of containers. */
#include <string.h>

#include "kube/manifest/workload.h"

bool is_pod_spec(const struct doc_node *node)
{
    const struct doc_node *containers = doc_get(node, "containers");
    return node->key && containers && containers->kind == DOC_LIST && containers->count &&
           containers->items[0].kind == DOC_MAP;
}

/* "Worker" from a key, "head" from "headGroupSpec", or the name of a list's item. */
static const char *role_of(const struct doc_node *node, const char *outer, struct arena *arena)
{
    static const char *const endings[] = {"GroupSpecs", "GroupSpec", "Template", "template", "Spec", "spec"};
    if (!node->key) {
        const struct doc_node *name =
            doc_get(node, "name") ? doc_get(node, "name") : doc_get(node, "groupName");
        return name && name->text ? name->text : outer;
    }
    size_t length = strlen(node->key);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t ending = strlen(endings[i]);
        if (length >= ending && strcmp(node->key + length - ending, endings[i]) == 0)
            return length == ending ? outer : arena_strndup(arena, node->key, length - ending);
    }
    return node->key;
}

/* Multiplies the count of each template from `first` on. */
static void multiply_counts(struct workload *workload, size_t first, int64_t factor)
{
    for (size_t i = first; i < workload->template_count; i++)
        workload->templates[i].count = MIN(workload->templates[i].count * factor, MAX_WORKLOAD_PODS + 1);
}

/* A LeaderWorkerSet's size includes the leader. */
static berth_status count_workers(struct workload *workload, const struct doc_node *map, size_t first)
{
    int64_t size = 1;
    TRY(doc_integer(&workload->input->source, map, "size", 1, INT32_MAX, &size));
    multiply_counts(workload, first, size - (doc_get(map, "leaderTemplate") != NULL));
    return BERTH_OK;
}

/* Counts multiply, as a JobSet has replicas of jobs with a parallelism. */
static berth_status count_copies(struct workload *workload, const struct doc_node *map, size_t first)
{
    int64_t copies = 1;
    TRY(workload_read_parallelism(&workload->input->source, map, &copies));
    TRY(doc_integer(&workload->input->source, map, "replicas", 0, INT32_MAX, &copies));
    multiply_counts(workload, first, copies);
    return BERTH_OK;
}

static berth_status find_templates(struct workload *workload, const struct doc_node *parent,
                                   const char *outer)
{
    size_t first = workload->template_count;
    for (size_t i = 0; parent && i < parent->count; i++) {
        const struct doc_node *node = &parent->items[i];
        const char *role = node->count ? role_of(node, outer, &workload->arena) : outer;
        if (!role)
            return FAIL_MEMORY(workload->input->source.error);
        size_t before = workload->template_count;
        TRY(is_pod_spec(node)
                ? workload_add_template(workload, (struct pod_template){node, *role ? role : NULL, 1})
                : find_templates(workload, node, role));
        if (workload->template_count > before && node->key && strcmp(node->key, "workerTemplate") == 0)
            TRY(count_workers(workload, parent, before));
    }
    return workload->template_count > first ? count_copies(workload, parent, first) : BERTH_OK;
}

berth_status read_custom_workload(struct input *input, const struct manifest *manifest)
{
    CLEANUP(workload_free) struct workload workload = {input, manifest, .is_custom = true};
    TRY(find_templates(&workload, doc_get(manifest->node, "spec"), ""));
    /* A DELETED event may hold no more than the name. */
    bool may_end_workload = manifest->event == EVENT_DELETED && !doc_get(manifest->node, "spec");
    const struct doc_node *request = find_unread_request(manifest->node, !workload.template_count);
    if (!workload.template_count && !may_end_workload && !request)
        return input_skip(input, manifest->kind);
    TRY(input_begin_pod(input, manifest));
    if (request)
        TRY(workload_set_unread(
            &workload,
            arena_printf(&workload.arena,
                         "asks for resources under \"%.64s\", but berth does not know which pods that makes",
                         request->key ? request->key : "spec"),
            strcmp(manifest->kind, "Template") == 0 ? "give the output of oc process"
                                                    : "give its pods too, from `kubectl get pods -o yaml`"));
    return workload_add_entry(&workload);
}
