/* Unwraps lists and watch events, and hands each object to the reader of its kind. */
#include <stdio.h>
#include <string.h>

#include "base/document/lookup.h"
#include "kube/dra/object.h"
#include "kube/kind.h"
#include "kube/manifest/pod_object.h"
#include "kube/manifest/workload.h"
#include "kube/storage/object.h"

#define STORAGE_GROUP "storage.k8s.io"

enum {
    KIND_SIZE = 64,
    LIST_LENGTH = sizeof "List" - 1
};

static const struct kind_reader {
    const char *kind;
    const char *group; /* operators reuse names such as Job in groups of their own */
    berth_status (*read)(struct input *input, const struct manifest *manifest); /* NULL: it is skipped */
    const char *warning;  /* for a skipped kind whose author may expect it to count */
    bool usual_in_folder; /* and so needs no warning there */
} readers[] = {
    {"Pod", "", read_pod_entry},
    {"Deployment", "apps", read_workload_entry},
    {"ReplicaSet", "apps", read_workload_entry},
    {"StatefulSet", "apps", read_workload_entry},
    {"DaemonSet", "apps", read_workload_entry},
    {"ReplicationController", "", read_workload_entry},
    {"Job", "batch", read_workload_entry},
    {"CronJob", "batch", read_workload_entry},
    {RUNTIME_CLASS_KIND, "node.k8s.io", read_runtime_class_entry},
    {NETWORK_KIND, "k8s.cni.cncf.io", read_network_entry},
    {"SriovNetwork", "sriovnetwork.openshift.io", read_sriov_network_entry},
    {"SriovIBNetwork", "sriovnetwork.openshift.io", read_sriov_network_entry},
    {"OVSNetwork", "sriovnetwork.openshift.io", read_sriov_network_entry},
    {"HostDeviceNetwork", "mellanox.com", read_sriov_network_entry},
    {"VirtualMachine", "kubevirt.io", read_virtual_machine},
    {"VirtualMachineInstance", "kubevirt.io", read_virtual_machine},
    {"VirtualMachineInstanceReplicaSet", "kubevirt.io", read_virtual_machine},
    {"VirtualMachinePool", "pool.kubevirt.io", read_virtual_machine},
    {"VirtualMachineInstancetype", "instancetype.kubevirt.io", read_referent_entry},
    {"VirtualMachineClusterInstancetype", "instancetype.kubevirt.io", read_referent_entry},
    {"TrainJob", "trainer.kubeflow.org", read_train_job},
    {"TrainingRuntime", "trainer.kubeflow.org", read_referent_entry},
    {"ClusterTrainingRuntime", "trainer.kubeflow.org", read_referent_entry},
    {"ComputeDomain", "resource.nvidia.com", read_compute_domain},
    {"DeviceClass", "resource.k8s.io", read_dra_object_entry},
    {"ResourceSlice", "resource.k8s.io", read_dra_object_entry},
    {"ResourceClaim", "resource.k8s.io", read_dra_object_entry},
    {"ResourceClaimTemplate", "resource.k8s.io", read_dra_object_entry},
    {"DeviceTaintRule", "resource.k8s.io", read_dra_object_entry},
    {"LimitRange", "", NULL, "the defaults of a LimitRange are not applied; write them into the pods"},
    {"Template", "template.openshift.io", NULL,
     "the objects of an OpenShift Template are not read; give the output of oc process"},
    {"Kustomization", "kustomize.config.k8s.io", NULL,
     "a Kustomization is not applied; give the output of kubectl kustomize"},
    {"KubeletConfiguration", "kubelet.config.k8s.io", NULL,
     "a KubeletConfiguration has no effect among manifests; give it as the policy", true},
    {"DeviceInventory", "", NULL, "a DeviceInventory has no effect among manifests; give it as the devices",
     true},
    /* A Kyverno policy's patterns would be mistaken for pod templates. */
    {"ClusterPolicy", "kyverno.io"},
    {"Policy", "kyverno.io"},
    /* An earlier template of a workload. */
    {"ControllerRevision", "apps"},
};

/* A group without a dot is Kubernetes' own, and never an operator's. */
static bool may_be_in_group(const char *api_version, const char *group)
{
    size_t length = strcspn(api_version, "/");
    return !memchr(api_version, '.', length) ||
           (strlen(group) == length && strncmp(api_version, group, length) == 0);
}

static berth_status read_with(const struct kind_reader *reader, struct input *input,
                              const struct manifest *manifest)
{
    if (reader->read)
        return reader->read(input, manifest);
    if (!reader->warning || (input->in_folder && reader->usual_in_folder))
        return input_skip(input, manifest->kind);
    if (strcmp(reader->kind, "Template") == 0 && find_unread_request(manifest->node, true))
        return read_custom_workload(input, manifest);
    doc_warn(&input->source, manifest->node, "%s", reader->warning);
    return BERTH_OK;
}

static void warn_of_misspelt_group(const struct input *input, const struct manifest *manifest)
{
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (readers[i].read && strcmp(manifest->kind, readers[i].kind) == 0)
            warn_if_group_misspelt(&input->source, manifest->node, manifest->kind, readers[i].group);
    if (storage_kind_named(manifest->kind) != STORAGE_KIND_COUNT)
        warn_if_group_misspelt(&input->source, manifest->node, manifest->kind, STORAGE_GROUP);
}

static berth_status read_kind(struct input *input, const struct manifest *manifest)
{
    const char *api_version = text_at(manifest->node, "apiVersion");
    const char *candidates[COUNT_OF(readers) + STORAGE_KIND_COUNT + 1], **candidate = candidates;
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        if (!may_be_in_group(api_version, readers[i].group))
            continue;
        if (strcmp(manifest->kind, readers[i].kind) == 0)
            return read_with(&readers[i], input, manifest);
        *candidate++ = readers[i].kind;
    }
    bool may_be_storage = may_be_in_group(api_version, STORAGE_GROUP);
    if (may_be_storage && storage_kind_named(manifest->kind) != STORAGE_KIND_COUNT)
        return read_storage_entry(input, manifest);
    if (may_be_storage && input->reader->takes_volumes)
        for (enum storage_kind i = 0; i < STORAGE_KIND_COUNT; i++)
            *candidate++ = storage_kind_name(i);
    *candidate = NULL;
    const char *meant = near_miss(manifest->kind, candidates);
    const struct doc_node *kind = doc_get(manifest->node, "kind"), *place = kind ? kind : manifest->node;
    if (meant)
        return DOC_FAIL(&input->source, place, "unknown kind \"%s\"; did you mean \"%s\"?", manifest->kind,
                        meant);
    if (!is_kind_name(manifest->kind))
        return DOC_FAIL(&input->source, place,
                        "\"%.64s\" is not a kind, which has only ASCII letters and digits", manifest->kind);
    /* A slip in the group must not hide an object that pods depend on. */
    if (dra_is_kind(manifest->kind) && strstr(api_version, "k8s.io/"))
        return read_dra_object_entry(input, manifest);
    warn_of_misspelt_group(input, manifest);
    return read_custom_workload(input, manifest);
}

/* What to do about text that people take for a manifest, or NULL. */
static const char *advice_for_text(const char *text, size_t length)
{
    static const char table[] =
        "this looks like a table that kubectl printed; run it again with -o yaml or -o json";
    static const char *const advice[][2] = {
        {"NAME ", table},
        {"NAMESPACE ", table},
        {"EVENT ", table},
        {"Name:  ", "this looks like the output of kubectl describe; use kubectl get -o yaml"},
        {"NAME: ", "this looks like the output of helm install; use helm template or helm get manifest"},
        {"Error from server", "this is an error message of kubectl; the command that wrote it failed"},
        {"//", "JSON has no comments; remove this line"},
        {"<?xml", "this is XML, perhaps a machine; manifests are YAML or JSON"},
        {"<!DOCTYPE", "this is a web page; download the raw file"},
    };
    for (size_t i = 0; i < COUNT_OF(advice); i++)
        if (length >= strlen(advice[i][0]) && memcmp(text, advice[i][0], strlen(advice[i][0])) == 0)
            return advice[i][1];
    return NULL;
}

static berth_status refuse_scalar(struct input *input, const struct doc_node *node)
{
    const char *advice = node->text ? advice_for_text(node->text, strlen(node->text)) : NULL;
    if (node->text && strstr(node->text, ":" DOC_NO_BREAK_SPACE))
        advice = "a colon is followed by a no-break space; use plain spaces";
    if (advice)
        return DOC_FAIL(&input->source, node, "%s", advice);
    return DOC_FAIL(&input->source, node, "expected a Kubernetes object, with a kind, but found \"%.40s\"",
                    node->text ? node->text : "null");
}

/* For a chart from a registry, helm prints these two lines before the manifests. */
static bool is_helm_preamble(const struct doc_node *node)
{
    return node->count == 2 && doc_get(node, "Pulled") && doc_get(node, "Digest");
}

static berth_status read_kindless(struct input *input, const struct doc_node *node)
{
    static const char *const keys[] = {"kind", NULL};
    if (!node->count || is_helm_preamble(node))
        return BERTH_OK;
    /* A folder may hold a chart's values, and the like. */
    if (input->in_folder && !doc_get(node, "spec") && !doc_get(node, "metadata"))
        return input_skip(input, "without a kind");
    doc_warn_near_misses(&input->source, node, keys);
    return DOC_FAIL(&input->source, node, "the object has no kind, such as \"kind: Pod\"");
}

static bool is_list_kind(const char *kind)
{
    size_t length = strlen(kind);
    return length >= LIST_LENGTH && strcmp(kind + length - LIST_LENGTH, "List") == 0;
}

/* The items of a typed list, such as a PodList, need no kind of their own. NULL if none is implied. */
static const char *implied_kind(const struct doc_node *item, char buffer[KIND_SIZE])
{
    const struct doc_node *list =
        item->parent && item->parent->kind == DOC_LIST ? item->parent->parent : NULL;
    const char *list_kind = text_at(list, "kind");
    if (is_list_kind(list_kind) && strlen(list_kind) > LIST_LENGTH) {
        snprintf(buffer, KIND_SIZE, "%.*s", (int)(strlen(list_kind) - LIST_LENGTH), list_kind);
        return buffer;
    }
    return item->parent && doc_get(doc_get(item, "spec"), "containers") ? "Pod" : NULL;
}

static bool is_event(const struct doc_node *node)
{
    return doc_get(node, "type") && doc_get(node, "object") &&
           (!doc_get(node, "kind") || field_is(node, "kind", "WatchEvent"));
}

static berth_status read_object(struct input *input, const struct doc_node *node, enum event event);

static berth_status read_event(struct input *input, const struct doc_node *node)
{
    const char *type = text_at(node, "type");
    const struct doc_node *object = doc_get(node, "object");
    if (strcmp(type, "ADDED") == 0)
        return read_object(input, object, EVENT_ADDED);
    if (strcmp(type, "MODIFIED") == 0)
        return read_object(input, object, EVENT_MODIFIED);
    if (strcmp(type, "DELETED") == 0)
        return read_object(input, object, EVENT_DELETED);
    if (strcmp(type, "ERROR") == 0)
        doc_warn(&input->source, node, "the watch failed here, so events may be missing: %.200s",
                 text_at(object, "message"));
    else if (strcmp(type, "BOOKMARK") != 0)
        return DOC_FAIL(&input->source, doc_get(node, "type"),
                        "a watch event's type is ADDED, MODIFIED or DELETED, not \"%.40s\"", type);
    return BERTH_OK;
}

static berth_status read_items(struct input *input, const struct doc_node *list, enum event event)
{
    for (size_t i = 0; list && i < list->count; i++)
        if (list->items[i].kind != DOC_NULL)
            TRY(read_object(input, &list->items[i], event));
    return BERTH_OK;
}

static berth_status read_list(struct input *input, const struct doc_node *node, enum event event)
{
    static const char *const keys[] = {"items", NULL};
    const struct doc_node *items = NULL;
    doc_warn_near_misses(&input->source, node, keys);
    TRY(doc_list(&input->source, node, "items", &items));
    return read_items(input, items, event);
}

static berth_status read_object(struct input *input, const struct doc_node *node, enum event event)
{
    if (node->kind == DOC_LIST)
        return read_items(input, node, event);
    if (node->kind != DOC_MAP)
        return refuse_scalar(input, node);
    if (is_event(node))
        return read_event(input, node);
    struct manifest manifest = {node, NULL, event};
    char buffer[KIND_SIZE];
    TRY(doc_string(&input->source, node, "kind", &manifest.kind));
    if (doc_get(node, "items") && !doc_get(node, "spec"))
        return read_list(input, node, event);
    if (!manifest.kind)
        manifest.kind = event == EVENT_DELETED && !doc_get(node, "spec") ? "Pod" : implied_kind(node, buffer);
    if (!manifest.kind)
        return read_kindless(input, node);
    if (is_list_kind(manifest.kind) && !doc_get(node, "spec"))
        return read_list(input, node, event);
    return read_kind(input, &manifest);
}

static berth_status visit_document(void *context, const struct doc_node *root)
{
    struct input *input = context;
    input->documents++;
    return read_object(input, root, EVENT_NONE);
}

/* Reads a list's item as soon as it is parsed, unless it needs the list's kind, which may come later. */
static berth_status visit_item(void *context, const struct doc_node *item, bool *taken)
{
    char buffer[KIND_SIZE];
    *taken = doc_get(item, "kind") || is_event(item) || implied_kind(item, buffer);
    return *taken ? read_object(context, item, EVENT_NONE) : BERTH_OK;
}

static void report_progress(void *context, size_t done, size_t total)
{
    const struct input *input = context;
    if (input->reader->report)
        input->reader->report(input->reader->report_context, input->source.file, done, total);
}

berth_status input_read_text(struct input *input, const char *name, const char *text, size_t length)
{
    struct doc_source *source = &input->source;
    source->file = arena_strdup(&input->reader->arena, name);
    if (!source->file)
        return FAIL_MEMORY(source->error);
    berth_status status = doc_parse_stream(
        source, text, length, &(struct doc_visitor){visit_document, visit_item, report_progress, input});
    const char *advice = status == BERTH_BAD_INPUT ? advice_for_text(text, length) : NULL;
    return advice ? FAIL_AT(source->error, name, 1, "%s", advice) : status;
}
