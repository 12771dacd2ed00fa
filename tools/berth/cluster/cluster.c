#include "tools/berth/cluster/cluster.h"

#include <string.h>

#include "tools/common/apiclient/json_span.h"

const struct option_spec option_cluster = {"cluster", "DIR",
                                           "Take the cluster from files: its objects, a folder of snapshots, "
                                           "or an OpenShift must-gather, which may be an archive. Default: "
                                           "ask kubectl."};
const struct option_spec option_context = {"context", "NAME", "The kubeconfig's context, for kubectl."};
const struct option_spec option_kubeconfig = {"kubeconfig", "FILE", "The kubeconfig, for kubectl."};
const struct option_spec option_node = {"node", "NAME",
                                        "Start from this node of the cluster, with its pods."};
const struct option_spec option_selector = {
    "selector", "LABELS", "Only the nodes that have these labels, as in kubectl.", .letter = 'l'};
const struct option_spec option_namespace = {
    "namespace", "NAME", "The namespace of pod/NAME. Default: that of kubectl's context.", .letter = 'n'};

/* One object that is too deep to parse must not hide the others of its page. */
static berth_status read_one_by_one(struct cluster *cluster, const char *kind, const char *resource,
                                    const struct text *page, berth_error *error)
{
    struct json_span items = span_member((struct json_span){page->data, page->data + page->length}, "items");
    if (!items.start)
        return BERTH_BAD_INPUT;
    for (struct json_span item = {0}; span_next_item(items, &item);) {
        berth_error problem = BERTH_ERROR_INIT;
        char name[256];
        if (berth_fleet_put(cluster->fleet, kind, resource, item.start, (size_t)(item.end - item.start),
                            &problem) == BERTH_OK)
            continue;
        if (strcmp(kind, "BerthNode") != 0 ||
            !span_copy_string(span_member(item, "metadata"), "name", name, sizeof name))
            return FAIL(error, problem.status, "%s", problem.message);
        TRY(cluster_add_report(cluster, name, NULL, &problem, error));
    }
    return BERTH_OK;
}

static berth_status read_page(void *context, const char *kind, const char *resource, const struct text *page,
                              berth_error *error)
{
    struct cluster *cluster = context;
    berth_status status =
        berth_fleet_put(cluster->fleet, kind, resource, text_string(page), page->length, error);
    return status == BERTH_BAD_INPUT ? read_one_by_one(cluster, kind, resource, page, error) : status;
}

/* As people count: gpu-9 comes before gpu-10. */
static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

/* A name that only pods mention is no node of the cluster. */
static berth_status list_nodes(struct cluster *cluster, berth_error *error)
{
    const char *selector = option_value(&cluster->call->arguments, &option_selector), *name;
    for (size_t i = 0; (name = berth_fleet_node_name(cluster->fleet, i)); i++) {
        const berth_fleet_node *node;
        bool picked = true;
        if (selector)
            TRY(berth_fleet_node_matches(cluster->fleet, name, selector, &picked, error));
        if (!picked)
            continue;
        TRY(berth_fleet_find_node(cluster->fleet, name, &node, error));
        if (node->source == BERTH_SOURCE_NONE && !node->problem)
            continue;
        const char **slot = ARENA_PUSH(&cluster->arena, cluster->names, cluster->node_count);
        if (!slot)
            return FAIL_MEMORY(error);
        *slot = name;
    }
    if (cluster->node_count)
        qsort(cluster->names, cluster->node_count, sizeof *cluster->names, compare_names);
    else if (selector && berth_fleet_node_name(cluster->fleet, 0))
        return FAIL(error, BERTH_NOT_FOUND, "no node has the labels %s", selector);
    return BERTH_OK;
}

berth_status cluster_open_path(struct cluster *cluster, const char *path, berth_error *error)
{
    TRY(berth_fleet_new(&cluster->call->log, &cluster->fleet, error));
    TRY(cluster_read_path(cluster, path, error));
    return list_nodes(cluster, error);
}

berth_status cluster_open(struct cluster *cluster, const char *only_node, berth_error *error)
{
    const char *path = option_value(&cluster->call->arguments, &option_cluster);
    if (path) {
        TRY(cluster_open_path(cluster, path, error));
        if (!cluster->node_count)
            return FAIL_AT(
                error, path, 0,
                "has no Node, BerthNode, NodeResourceTopology, snapshot or must-gather; `berth collect "
                "--cluster DIR` saves a cluster");
        return BERTH_OK;
    }
    struct page_reader reader = {read_page, cluster};
    TRY(berth_fleet_new(&cluster->call->log, &cluster->fleet, error));
    berth_fleet_relist_begin(cluster->fleet, "Pod");
    TRY(list_cluster(cluster->call, only_node, &reader, error));
    if (reader.has_all_pods)
        berth_fleet_relist_end(cluster->fleet, "Pod");
    return list_nodes(cluster, error);
}

berth_status cluster_open_node(const struct cluster *cluster, const char *name, berth_node **node,
                               berth_error *error)
{
    return berth_fleet_open_node(cluster->fleet, name,
                                 &(berth_what_if){sizeof(berth_what_if), .as_scheduler = true}, node, error);
}

void cluster_free(struct cluster *cluster)
{
    berth_fleet_free(cluster->fleet);
    table_free(&cluster->reported);
    arena_free(&cluster->arena);
}
