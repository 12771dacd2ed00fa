/* A cluster for the command line: a fleet, filled through kubectl or from files. */
#pragma once

#include "base/table.h"
#include "tools/berth/cluster/archive.h"
#include "tools/berth/handles.h"
#include "tools/berth/invocation.h"

extern const struct option_spec option_cluster, option_context, option_kubeconfig;
extern const struct option_spec option_node, option_selector, option_namespace;

#define CLUSTER_OPTIONS &option_cluster, &option_context, &option_kubeconfig

/* The file by which a folder says that it has all of a cluster's pods. */
#define SAVED_CLUSTER_MARK "berth-cluster.json"

/* Zero, with `call` set, is empty. Free it after a failure too. */
struct cluster {
    const struct invocation *call;
    berth_fleet *fleet;
    const char **names; /* of the nodes that --selector picks, in order */
    size_t node_count;
    struct table reported;    /* names of the nodes that snapshots have described */
    struct unpacked unpacked; /* while an archive is being read */
    struct arena arena;
};

/* Reads what --cluster names, or else asks kubectl. With `only_node`, other nodes may be left out. */
MUST_USE berth_status cluster_open(struct cluster *cluster, const char *only_node, berth_error *error);

/* The same from one file or folder, whatever the options say. */
MUST_USE berth_status cluster_open_path(struct cluster *cluster, const char *path, berth_error *error);
void cluster_free(struct cluster *cluster);

/* A node as the scheduler sees it: a resource that it lacks is a reason to reject. */
MUST_USE berth_status cluster_open_node(const struct cluster *cluster, const char *name, berth_node **node,
                                        berth_error *error);

/* kubectl.c */

/* Runs kubectl with the options that pick a cluster, and replaces `answer` with what it prints. Fails with
 * kubectl's message: as BERTH_NOT_FOUND if the server says so, and BERTH_CONFLICT if it forbids. */
MUST_USE berth_status run_kubectl(const struct arguments *arguments, const char *const *words,
                                  struct text *answer, berth_error *error);

/* A name, escaped for a URL's path or query. */
void put_url_part(struct text *url, const char *name);

struct page_reader {
    berth_status (*read)(void *context, const char *kind, const char *resource, const struct text *page,
                         berth_error *error);
    void *context;
    bool has_all_pods; /* a result */
};

/* Hands over each page of each kind that a fleet takes. `only_node` may be NULL. */
MUST_USE berth_status list_cluster(const struct invocation *call, const char *only_node,
                                   struct page_reader *reader, berth_error *error);

/* folder.c */

MUST_USE berth_status cluster_read_path(struct cluster *cluster, const char *path, berth_error *error);
MUST_USE berth_status cluster_read_file(struct cluster *cluster, const char *path, berth_error *error);

MUST_USE berth_status cluster_put_report(struct cluster *cluster, const char *name, const char *json,
                                         berth_error *error);

/* Takes the report of an open node. With a NULL `node`, the node becomes unknown for the cause in `problem`.
 */
MUST_USE berth_status cluster_add_report(struct cluster *cluster, const char *name, berth_node *node,
                                         const berth_error *problem, berth_error *error);

/* save.c: berth collect --cluster */
MUST_USE berth_status save_cluster(struct invocation *call, const char *folder, berth_error *error);

/* explain_pod.c */

/* Whether an operand is "pod/NAME" and no file. */
bool names_a_pod(const char *operand);
MUST_USE berth_status explain_cluster_pod(struct invocation *call, berth_error *error);

/* start.c */

/* Opens the node of --node, or that of a --machine which is a cluster's object; else leaves `node` alone. */
MUST_USE berth_status open_cluster_start(const struct invocation *call, berth_node **node,
                                         berth_error *error);
