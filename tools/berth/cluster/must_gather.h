/* An OpenShift must-gather: its objects, and a report for each node whose hardware it has. */
#pragma once

#include "base/document/lookup.h"
#include "tools/berth/cluster/cluster.h"

/* `folder` is the one that has cluster-scoped-resources or namespaces. */
MUST_USE berth_status read_must_gather(struct cluster *cluster, const char *folder, berth_error *error);

/* One node of it. */
struct gathered {
    struct cluster *cluster;
    const char *top;    /* the must-gather's folder */
    const char *folder; /* nodes/NAME */
    const char *name;
    const char *sysinfo;                  /* where sysinfo.tgz is unpacked */
    const struct doc_node *node_object;   /* may be NULL */
    const struct doc_node *pod_resources; /* may be NULL */
    berth_unknowns unknowns;
    struct arena arena;
};

/* The first document of a file, in the node's arena; NULL when there is no such file. A path that has ".." in
 * it is none, since objects give some of its parts. */
PRINTF_LIKE(4, 5)
MUST_USE berth_status gathered_read(struct gathered *node, const struct doc_node **document,
                                    berth_error *error, const char *format, ...);

MUST_USE berth_status gathered_note(struct gathered *node, berth_unknown_kind kind, const char *resources,
                                    const char *message, berth_error *error);

/* gathered_policy.c: leaves `config` alone, and notes that, when nothing tells. */
MUST_USE berth_status gathered_policy(struct gathered *node, berth_config **config, berth_error *error);

/* gathered_devices.c */
MUST_USE berth_status gathered_inventory(struct gathered *node, const berth_machine *machine,
                                         berth_inventory **inventory, berth_error *error);

/* folder.c: the paths of a folder's entries, in order. A folder that is not there has none. */
MUST_USE berth_status list_folder(const char *folder, struct arena *arena, const char ***paths, size_t *count,
                                  berth_error *error);
