/* Finds requests for resources in an object that berth cannot turn into pods. */
#include <string.h>

#include "kube/manifest/workload.h"
#include "kube/resource.h"

static bool key_has(const struct doc_node *node, const char *word)
{
    return node && node->key && strcasestr(node->key, word);
}

static bool has_amount(const struct doc_node *map)
{
    for (size_t i = 0; map && map->kind == DOC_MAP && i < map->count; i++)
        if (map->items[i].text && (resource_is_named(map->items[i].key) || key_has(&map->items[i], "gpu")))
            return true;
    return false;
}

/* Operators spell it "resources", "computeResources" or "resourcesPerNode". Resources under "limits" are a
 * quota. An object without templates may also have bare amounts there or, as Spark does, cores beside memory.
 */
static bool is_request(const struct doc_node *node, bool lacks_templates)
{
    if (!key_has(node, "resource") || key_has(node->parent, "limits"))
        return lacks_templates && (doc_get(node, "cores") || doc_get(node, "coreRequest")) &&
               has_amount(node);
    return has_amount(doc_get(node, "requests")) || has_amount(doc_get(node, "limits")) ||
           doc_get(node, "claims") || (lacks_templates && has_amount(node));
}

const struct doc_node *find_unread_request(const struct doc_node *node, bool lacks_templates)
{
    /* What these hold describes the object, a helper that its operator adds, or a batch scheduler's quota. */
    static const char *const passed[] = {
        "metadata", "status", "autoscalerOptions", "openAPIV3Schema", "minResources", "guarantee", NULL};
    if (node->key && is_one_of(node->key, passed))
        return NULL;
    if (!lacks_templates && is_pod_spec(node))
        return NULL;
    if (is_request(node, lacks_templates))
        return node;
    const struct doc_node *found = NULL;
    for (size_t i = 0; !found && i < node->count; i++)
        found = find_unread_request(&node->items[i], lacks_templates);
    return found;
}

berth_status workload_set_unread(struct workload *workload, const char *problem, const char *remedy)
{
    struct input *input = workload->input;
    struct arena *arena = &input->reader->arena;
    const berth_pod_info *info = &input->reader->current.info;
    if (!problem || !remedy)
        return FAIL_MEMORY(input->source.error);
    workload->unread = (berth_unknown){sizeof(berth_unknown), BERTH_UNKNOWN_ANYTHING};
    workload->unread.message =
        arena_printf(arena, "%s:%u: %.64s %s/%s %s", info->file, info->line, workload->manifest->kind,
                     info->namespace_name, info->name, problem);
    workload->unread.remedy = arena_strdup(arena, remedy);
    return workload->unread.message && workload->unread.remedy ? BERTH_OK : FAIL_MEMORY(input->source.error);
}
