#include "kube/manifest/pod_object.h"

#include <string.h>

#include "kube/resource.h"

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct container_resource *)a)->name, ((const struct container_resource *)b)->name);
}

static berth_status read_amount(const struct doc_source *source, const struct doc_node *node, bool is_limit,
                                struct container_resource *resource)
{
    if (node->kind >= DOC_LIST)
        return DOC_FAIL(source, node, "%s must be a quantity, such as 2 or 4Gi; check the indentation",
                        node->key);
    char buffer[DOC_NUMBER_SIZE];
    const char *text = doc_scalar_text(node, buffer);
    TRY(doc_wrap(source, node,
                 (is_limit ? resource_set_limit : resource_set_request)(resource, text, source->error)));
    bool in_bytes = resource->kind != RESOURCE_CPU && resource->kind != RESOURCE_EXTENDED;
    int digits = (int)strlen(text) - 1;
    if (in_bytes && text[digits] == 'm')
        doc_warn(source, node, "%s: %s is in thousandths of a byte; did you mean %.*sMi?", node->key, text,
                 digits, text);
    return BERTH_OK;
}

/* The container has room for them. */
static berth_status read_amounts(const struct doc_source *source, const struct doc_node *map, bool are_limits,
                                 struct container *container)
{
    const struct container sorted = *container;
    for (size_t i = 0; map && i < map->count; i++) {
        const struct doc_node *node = &map->items[i];
        if (node->kind == DOC_NULL)
            continue;
        const struct container_resource *known = container_resource(&sorted, node->key);
        struct container_resource *resource =
            &container->resources[known ? (size_t)(known - sorted.resources) : container->resource_count++];
        if (!known)
            TRY(doc_wrap(source, node, resource_init(resource, node->key, source->error)));
        TRY(read_amount(source, node, are_limits, resource));
    }
    if (container->resource_count > sorted.resource_count)
        qsort(container->resources, container->resource_count, sizeof *container->resources, compare_names);
    return BERTH_OK;
}

static berth_status read_both(const struct doc_source *source, const struct doc_node *requests,
                              const struct doc_node *limits, struct container *container, struct arena *arena)
{
    size_t most = (requests ? requests->count : 0) + (limits ? limits->count : 0);
    container->resources = ARENA_NEW(arena, struct container_resource, most);
    if (!container->resources)
        return FAIL_MEMORY(source->error);
    TRY(read_amounts(source, limits, true, container));
    return read_amounts(source, requests, false, container);
}

berth_status resources_read_amounts(const struct doc_source *source, const struct doc_node *owner,
                                    const char *key, struct container *container, struct arena *arena)
{
    const struct doc_node *amounts = NULL;
    TRY(doc_map(source, owner, key, &amounts));
    return amounts ? read_both(source, amounts, NULL, container, arena) : BERTH_OK;
}

static berth_status read_claim_use(const struct doc_source *source, const struct doc_node *node,
                                   berth_claim_use *use)
{
    static const char *const keys[] = {"name", "request", NULL};
    *use = (berth_claim_use){sizeof *use};
    TRY(doc_expect(source, node, DOC_MAP));
    doc_warn_near_misses(source, node, keys);
    TRY(doc_string(source, node, "name", &use->claim));
    TRY(doc_string(source, node, "request", &use->request));
    if (use->request && !*use->request)
        use->request = NULL;
    return use->claim ? BERTH_OK : DOC_FAIL(source, node, "an entry of claims needs a name");
}

static berth_status read_claim_uses(const struct doc_source *source, const struct doc_node *resources,
                                    struct container *container, struct arena *arena)
{
    const struct doc_node *list = NULL;
    TRY(doc_list(source, resources, "claims", &list));
    if (!list)
        return BERTH_OK;
    container->claim_uses = ARENA_NEW(arena, berth_claim_use, list->count);
    if (!container->claim_uses)
        return FAIL_MEMORY(source->error);
    for (size_t i = 0; i < list->count; i++)
        TRY(read_claim_use(source, &list->items[i], &container->claim_uses[container->claim_use_count++]));
    return BERTH_OK;
}

/* A slip of indentation leaves the right key at the wrong level. */
static void warn_misplaced(const struct doc_source *source, const struct doc_node *map, bool in_resources)
{
    for (size_t i = 0; map && i < map->count; i++) {
        const struct doc_node *node = &map->items[i];
        if (!in_resources && (strcmp(node->key, "limits") == 0 || strcmp(node->key, "requests") == 0))
            doc_warn(source, node, "\"%s\" is ignored here; it belongs under \"resources\"", node->key);
        else if (node->text && resource_is_named(node->key))
            doc_warn(source, node,
                     "\"%.100s\" is ignored here; it belongs under resources.limits or resources.requests",
                     node->key);
    }
}

berth_status resources_read(const struct doc_source *source, const struct doc_node *owner,
                            struct container *container, struct arena *arena)
{
    const struct doc_node *resources = NULL;
    warn_misplaced(source, owner, false);
    TRY(doc_map(source, owner, "resources", &resources));
    return resources_read_requirements(source, resources, container, arena);
}

berth_status resources_read_requirements(const struct doc_source *source, const struct doc_node *resources,
                                         struct container *container, struct arena *arena)
{
    static const char *const keys[] = {"limits", "requests", "claims", NULL};
    const struct doc_node *requests = NULL, *limits = NULL;
    if (!resources)
        return BERTH_OK;
    warn_misplaced(source, resources, true);
    doc_warn_near_misses(source, resources, keys);
    TRY(doc_map(source, resources, "requests", &requests));
    TRY(doc_map(source, resources, "limits", &limits));
    TRY(read_both(source, requests, limits, container, arena));
    return read_claim_uses(source, resources, container, arena);
}
