/* The fleet's nodes, and the objects that describe each. */
#include <time.h>

#include "base/json_writer.h"
#include "fleet/fleet.h"

/* The fields that are kept of each source. Each is stored under the last key of its path. */
static const char *const kept_fields[SOURCE_COUNT][7][4] = {
    [BERTH_SOURCE_NODE] = {{"metadata", "labels"},
                           {"spec", "taints"},
                           {"spec", "unschedulable"},
                           {"status", "allocatable"},
                           {"status", "capacity"},
                           {"status", "nodeInfo", "kubeletVersion"}},
    [BERTH_SOURCE_TOPOLOGY] = {{"attributes"}, {"topologyPolicies"}, {"zones"}},
    [BERTH_SOURCE_REPORT] = {{"spec"}, {"status"}},
};

struct fleet_node *fleet_add_node(berth_fleet *fleet, const char *name)
{
    struct fleet_node *node = *name ? table_get(&fleet->nodes, name) : fleet->waiting;
    if (node)
        return node;
    if (!table_reserve(&fleet->nodes, 1) ||
        !table_reserve(&fleet->changed, fleet->nodes.count + 1 - fleet->changed.count) ||
        !(node = calloc(1, sizeof *node + strlen(name) + 1)))
        return NULL;
    memcpy(node->name, name, strlen(name) + 1);
    node->info = (berth_fleet_node){sizeof node->info, node->name};
    node->stale = true;
    table_put(&fleet->nodes, node->name, node);
    return node;
}

berth_status fleet_find_node(const berth_fleet *fleet, const char *name, struct fleet_node **node,
                             berth_error *error)
{
    *node = table_get(&fleet->nodes, name);
    return *node ? BERTH_OK : FAIL(error, BERTH_NOT_FOUND, "the cluster has no node \"%s\"", name);
}

void fleet_node_free(berth_fleet *fleet, struct fleet_node *node)
{
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        free(node->objects[i].json);
    shape_release(fleet, node->shape);
    table_free(&node->dra_entries);
    arena_free(&node->arena);
    free(node->pods);
    free(node->state);
    free(node);
}

void fleet_node_changed(berth_fleet *fleet, struct fleet_node *node, bool stale)
{
    if (node == fleet->waiting)
        return;
    bool needed = node->info.pod_count || node->dra_entries.count;
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        needed |= node->objects[i].json != NULL;
    node->stale |= stale;
    if (needed) {
        table_put(&fleet->changed, node->name, node);
        return;
    }
    table_remove(&fleet->changed, node->name);
    table_remove(&fleet->nodes, node->name);
    fleet_node_free(fleet, node);
}

static int64_t time_of_last_write(const struct doc_node *metadata)
{
    int64_t latest = 0;
    for (EACH_CHILD(writer, doc_get(metadata, "managedFields"))) {
        int64_t written = time_at(writer, "time");
        latest = MAX(latest, written);
    }
    return latest ? latest : time(NULL);
}

static void put_kept_fields(struct text *json, berth_source source, const struct doc_node *object)
{
    json_open(json, NULL, '{');
    for (size_t i = 0; kept_fields[source][i][0]; i++) {
        const struct doc_node *value = object;
        for (const char *const *key = kept_fields[source][i]; *key; key++)
            value = doc_get(value, *key);
        if (value) {
            json_key(json, value->key);
            doc_write_json(value, json);
        }
    }
    json_close(json, '}');
}

berth_status fleet_put_source(berth_fleet *fleet, berth_source source, const char *name,
                              const struct doc_node *object, berth_error *error)
{
    CLEANUP(text_free) struct text json = {0};
    put_kept_fields(&json, source, object);
    /* Of an object that is too large only the length is kept, for the message. */
    CLEANUP(freep) char *kept = strdup(json.length > BERTH_MAX_REPORT_BYTES ? "" : text_string(&json));
    struct fleet_node *node = kept && !json.failed ? fleet_add_node(fleet, name) : NULL;
    if (!node)
        return FAIL_MEMORY(error);
    struct stored_object *stored = &node->objects[source];
    stored->put_at = fleet->clock;
    if (stored->json && strcmp(stored->json, kept) == 0)
        return BERTH_OK;
    free(stored->json);
    *stored = (struct stored_object){STEAL(kept), json.length, fleet->clock};
    if (source == BERTH_SOURCE_REPORT)
        node->info.report_time = time_of_last_write(doc_get(object, "metadata"));
    if (source == BERTH_SOURCE_NODE)
        node->info.cordoned = strcasecmp(text_at(doc_get(object, "spec"), "unschedulable"), "true") == 0;
    fleet_node_changed(fleet, node, true);
    fleet_drop_deleted_pods(fleet, node);
    return BERTH_OK;
}

void fleet_delete_source(berth_fleet *fleet, berth_source source, struct fleet_node *node)
{
    if (!node->objects[source].json)
        return;
    free(STEAL(node->objects[source].json));
    if (source == BERTH_SOURCE_REPORT)
        node->info.report_time = 0;
    if (source == BERTH_SOURCE_NODE)
        node->info.cordoned = false;
    bool has_pods = node->info.pod_count;
    fleet_node_changed(fleet, node, true);
    if (has_pods)
        fleet_drop_deleted_pods(fleet, node);
}

berth_status fleet_parse_source(const struct fleet_node *node, berth_source source, struct arena *arena,
                                const struct doc_node **tree, berth_error *error)
{
    const struct stored_object *stored = &node->objects[source];
    const struct doc_source place = {source_kinds[source], NULL, error};
    *tree = NULL;
    if (!stored->json)
        return BERTH_OK;
    TRY(report_check_size(&place, stored->length));
    return doc_parse_one(&place, stored->json, stored->length, arena, tree);
}

const char *const source_kinds[SOURCE_COUNT] = {"", "Node", "NodeResourceTopology", "BerthNode"};

const char *berth_fleet_node_name(const berth_fleet *fleet, size_t index)
{
    return index < fleet->nodes.count ? fleet->nodes.entries[index].key : NULL;
}

const char *berth_fleet_next_changed(berth_fleet *fleet)
{
    if (!fleet->changed.count)
        return NULL;
    const char *name = fleet->changed.entries[fleet->changed.count - 1].key;
    table_remove(&fleet->changed, name);
    return name;
}

berth_status berth_fleet_find_node(berth_fleet *fleet, const char *name, const berth_fleet_node **found,
                                   berth_error *error)
{
    struct fleet_node *node;
    TRY(fleet_find_node(fleet, name, &node, error));
    TRY(fleet_refresh(fleet, node, error));
    berth_fleet_node *info = &node->info;
    info->unreported_count = info->terminating_count = 0;
    for (size_t i = 0; i < info->pod_count; i++) {
        const berth_fleet_pod *pod = info->pods[i];
        info->unreported_count += pod_is_on_node(pod) && !pod->reported;
        info->terminating_count += pod_is_on_node(pod) && pod->terminating;
    }
    *found = info;
    return BERTH_OK;
}
