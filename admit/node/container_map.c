#include "admit/node/container_map.h"

#include <string.h>

bool container_map_by_id(const berth_node *node, const char *id, struct container_map_entry *mapping)
{
    *mapping = (struct container_map_entry){table_get(&node->by_container_id, id)};
    if (!mapping->admitted)
        return false;
    char *const *ids = mapping->admitted->container_ids;
    while (!ids[mapping->container] || strcmp(ids[mapping->container], id) != 0)
        mapping->container++;
    return true;
}

static berth_status check_id_is_free(const berth_node *node, const struct container_map_entry *mapping,
                                     const char *id, berth_error *error)
{
    struct container_map_entry other;
    if (!container_map_by_id(node, id, &other) ||
        (other.admitted == mapping->admitted && other.container == mapping->container))
        return BERTH_OK;
    return FAIL(error, BERTH_CONFLICT, "container id %s is already that of a container of %s/%s", id,
                other.admitted->decision.namespace_name, other.admitted->decision.name);
}

berth_status container_map_find(const berth_node *node, const char *pod_uid, const char *container,
                                const char *id, struct container_map_entry *mapping, berth_error *error)
{
    *mapping = (struct container_map_entry){0};
    TRY(node_find_pod(node, pod_uid, &mapping->admitted, error));
    const berth_decision *pod = &mapping->admitted->decision;
    while (mapping->container < pod->container_count &&
           strcmp(pod->containers[mapping->container]->name, container) != 0)
        mapping->container++;
    if (mapping->container == pod->container_count)
        return FAIL(error, BERTH_NOT_FOUND, "%s/%s has no container %s", pod->namespace_name, pod->name,
                    container);
    return check_id_is_free(node, mapping, id, error);
}

berth_status container_map_make_room(berth_node *node, struct container_map_entry *mapping, const char *id,
                                     berth_error *error)
{
    struct admitted_pod *admitted = mapping->admitted;
    TRY(check_id_is_free(node, mapping, id, error));
    if (!admitted->container_ids)
        admitted->container_ids = calloc(admitted->decision.container_count, sizeof *admitted->container_ids);
    mapping->id = strdup(id);
    bool has_room = admitted->container_ids && mapping->id && table_reserve(&node->by_container_id, 1);
    return has_room ? BERTH_OK : FAIL_MEMORY(error);
}

void container_map_remove(berth_node *node, const struct container_map_entry *mapping)
{
    CLEANUP(freep) char *id = STEAL(mapping->admitted->container_ids[mapping->container]);
    if (id)
        table_remove(&node->by_container_id, id);
}

void container_map_add(berth_node *node, struct container_map_entry *mapping)
{
    container_map_remove(node, mapping);
    table_put(&node->by_container_id, mapping->id, mapping->admitted);
    mapping->admitted->container_ids[mapping->container] = STEAL(mapping->id);
}

void container_map_entry_free(struct container_map_entry *mapping)
{
    free(mapping->id);
}

void container_map_remove_pod(berth_node *node, struct admitted_pod *admitted)
{
    for (size_t container = 0; admitted->container_ids && container < admitted->decision.container_count;
         container++)
        container_map_remove(node, &(struct container_map_entry){admitted, container});
    free(STEAL(admitted->container_ids));
}
