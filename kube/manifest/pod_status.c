/* Reads what a pod's status says of its amounts: its QoS class, and the traces of a resize. */
#include <string.h>

#include "kube/manifest/pod_object.h"
#include "kube/pinning.h"
#include "kube/pod_sizes.h"
#include "kube/resource.h"

static berth_status read_amounts(const struct doc_source *source, const struct doc_node *map,
                                 int64_t amounts[RESIZABLE_COUNT])
{
    FOR_EACH_RESIZABLE (kind) {
        const struct doc_node *node = doc_get(map, resizable_names[kind]);
        if (!node)
            continue;
        if (!node->text)
            return DOC_FAIL(source, node, "%s must be a quantity, such as 2 or 4Gi", node->key);
        char buffer[DOC_NUMBER_SIZE];
        struct container_resource resource = {node->key, (enum resource_kind)kind};
        TRY(doc_wrap(source, node,
                     resource_set_request(&resource, doc_scalar_text(node, buffer), source->error)));
        amounts[kind] = resource.request;
    }
    return BERTH_OK;
}

/* Of an entry of containerStatuses, or of the status itself. */
static berth_status read_entry(const struct doc_source *source, const struct doc_node *entry,
                               struct container_status *status)
{
    const struct doc_node *resources = NULL, *requests = NULL, *allocated = NULL;
    TRY(doc_map(source, entry, "resources", &resources));
    TRY(doc_map(source, resources, "requests", &requests));
    TRY(doc_map(source, entry, "allocatedResources", &allocated));
    *status = (struct container_status){resources != NULL, allocated && allocated->count};
    TRY(read_amounts(source, requests, status->requests));
    return read_amounts(source, allocated, status->allocated);
}

static berth_status read_entries(const struct doc_source *source, const struct doc_node *status,
                                 const char *key, struct berth_pod *pod)
{
    const struct doc_node *list = NULL;
    TRY(doc_list(source, status, key, &list));
    for (size_t i = 0; list && i < list->count; i++) {
        const char *name = "";
        TRY(doc_string(source, &list->items[i], "name", &name));
        for (EACH_OF(container, pod->containers, pod->container_count))
            if (strcmp(container->name, name) == 0)
                TRY(read_entry(source, &list->items[i], &container->status));
    }
    return BERTH_OK;
}

static berth_status read_qos_class(const struct doc_source *source, const struct doc_node *status,
                                   struct berth_pod *pod)
{
    const char *class = "";
    TRY(doc_string(source, status, "qosClass", &class));
    if (!*class)
        return BERTH_OK;
    pod->reported_qos = strcmp(class, "Guaranteed") == 0 ? QOS_GUARANTEED : QOS_OTHER;
    if (!pod_fill_whole(pod))
        return FAIL_MEMORY(source->error);
    if ((pod->reported_qos == QOS_GUARANTEED) != spec_is_guaranteed(pod))
        doc_warn(source, doc_get(status, "qosClass"),
                 "qosClass is %.20s, which the spec's amounts do not give; the kubelet believes the status, "
                 "so drop it from a manifest that you have edited",
                 class);
    return BERTH_OK;
}

berth_status pod_read_status_amounts(const struct doc_source *source, const struct doc_node *status,
                                     struct berth_pod *pod)
{
    const struct doc_node *conditions = NULL;
    TRY(doc_list(source, status, "conditions", &conditions));
    for (size_t i = 0; conditions && i < conditions->count; i++)
        pod->resize_infeasible |= field_is(&conditions->items[i], "type", "PodResizePending") &&
                                  field_is(&conditions->items[i], "reason", "Infeasible");
    TRY(read_entries(source, status, "initContainerStatuses", pod));
    TRY(read_entries(source, status, "containerStatuses", pod));
    TRY(read_entry(source, status, &pod->whole.status));
    return read_qos_class(source, status, pod);
}
