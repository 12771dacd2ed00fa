/* The amounts that running pods have been allocated, which differ from their specs during a resize. */
#include <string.h>

#include "kube/manifest/pod_object.h"
#include "kube/pod_sizes.h"
#include "kube/snapshot/parts.h"

struct allocated_part {
    const char *container; /* NULL for spec.resources */
    struct amounts amounts;
};

struct allocated_pod {
    struct allocated_part *parts;
    size_t count;
};

static berth_status read_part(struct file_reading *reading, const struct doc_node *resources,
                              const char *container, struct allocated_pod *pod)
{
    struct container read = {0};
    TRY(doc_expect(&reading->source, resources, DOC_MAP));
    TRY(resources_read_requirements(&reading->source, resources, &read, reading->arena));
    struct allocated_part *part = ARENA_PUSH(reading->arena, pod->parts, pod->count);
    if (!part || !arena_keep_string(reading->arena, &container))
        return FAIL_MEMORY(reading->source.error);
    *part = (struct allocated_part){container, amounts_of(&read, container ? 0 : NO_AMOUNT)};
    return BERTH_OK;
}

static berth_status read_pod(struct file_reading *reading, const struct doc_node *entry)
{
    const struct doc_node *containers = NULL, *whole = NULL;
    TRY(doc_expect(&reading->source, entry, DOC_MAP));
    TRY(doc_map(&reading->source, entry, "ContainerResources", &containers));
    TRY(doc_map(&reading->source, entry, "PodLevelResources", &whole));
    struct allocated_pod *pod = ARENA_NEW(reading->arena, struct allocated_pod, 1);
    const char *uid = arena_strdup(reading->arena, entry->key);
    if (!pod || !uid || !table_put(&reading->snapshot->allocated, uid, pod))
        return FAIL_MEMORY(reading->source.error);
    for (EACH_CHILD(container, containers))
        TRY(read_part(reading, container, container->key, pod));
    return whole ? read_part(reading, whole, NULL, pod) : BERTH_OK;
}

berth_status snapshot_read_allocated_state(struct file_reading *reading, const struct doc_node *root)
{
    const char *data;
    const struct doc_node *inner, *entries = NULL;
    CLEANUP(arena_free) struct arena tree = {0};
    TRY(snapshot_take_name(reading, root, "data", &data));
    TRY(doc_parse_one(&reading->source, data, strlen(data), &tree, &inner));
    if (!inner || inner->kind != DOC_MAP)
        return DOC_FAIL(&reading->source, root, "data must hold a JSON object; is this the right file?");
    TRY(doc_map(&reading->source, inner, "entries", &entries));
    for (EACH_CHILD(entry, entries))
        TRY(read_pod(reading, entry));
    return BERTH_OK;
}

/* The checkpoint counts first, then the status, and else the spec. */
static void find_allocated(const struct allocated_pod *saved, const struct container *container,
                           struct part_sizes *part)
{
    for (size_t i = 0; saved && i < saved->count; i++) {
        const char *name = saved->parts[i].container;
        if (name && container->name ? strcmp(name, container->name) == 0 : name == container->name) {
            part->allocated = saved->parts[i].amounts;
            return;
        }
    }
    FOR_EACH_RESIZABLE (kind)
        if (container->status.allocated[kind] && part->allocated.request[kind] != NO_AMOUNT &&
            container->name)
            part_set_allocated(part, kind, container->status.allocated[kind]);
}

const struct berth_sizes *snapshot_sizes(berth_snapshot *snapshot, const struct listed_pod *listed)
{
    const berth_pod *pod = listed->pod;
    const struct allocated_pod *saved = table_get(&snapshot->allocated, listed->state_uid);
    struct berth_sizes *sizes = sizes_copy(pod->sizes, &snapshot->arena);
    for (size_t i = 0; sizes && i < pod->container_count + pod_is_pod_level(pod); i++)
        find_allocated(saved, i < pod->container_count ? &pod->containers[i] : &pod->whole, &sizes->parts[i]);
    return sizes;
}
