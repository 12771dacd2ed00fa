/* A running kubelet's state: a folder with its checkpoints and the node's pods. */
#ifndef BERTH_SNAPSHOT_H
#define BERTH_SNAPSHOT_H

#include <berth/node.h>

/* A berth_snapshot never changes once open, so any number of threads may use it. */

/* Pods that the kubelet rejected for one reason, and that are alike in all that bears on admission. */
typedef struct berth_rejected_pod {
    size_t size;
    const berth_pod *pod; /* the first in the list; berth_pod_describe has the kubelet's reason */
    size_t count;
} berth_rejected_pod;

typedef struct berth_snapshot_info {
    size_t size;
    /* Files of the folder that describe the node, each NULL when it is not there. */
    const char *machine_path;   /* machine.xml */
    const char *config_path;    /* kubelet-config.yaml, configz.json or config.yaml */
    const char *inventory_path; /* allocatable.json */
    const char *node_name;      /* the pods' spec.nodeName, or NULL */
    size_t running_count;       /* how many pods berth_snapshot_restore puts on a node */
    const berth_rejected_pod *const *rejected;
    size_t rejected_count;
    const char *pod_list_path;            /* NULL without one; no pod is then known to be rejected */
    const char *kubelet_version;          /* by node.json, or NULL */
    const berth_pod *const *running_pods; /* those that the pod list has, the oldest first */
    size_t running_pod_count;
} berth_snapshot_info;

/* Reads a folder. Any of its files may be absent, but not all. The log is copied. Fails with
 * BERTH_SYSTEM_ERROR if it cannot be read, and BERTH_BAD_INPUT if a file is damaged. */
BERTH_API berth_status berth_snapshot_open(const char *folder, const berth_log *log,
                                           berth_snapshot **snapshot, berth_error *error);

/* One file of a snapshot, under the name that it has in a folder. */
typedef struct berth_snapshot_file {
    size_t size;
    const char *name;
    const char *text;
    size_t length;
} berth_snapshot_file;

/* As berth_snapshot_open, from files in memory; messages call their folder `name`. Files of other names, and
 * empty ones, are left out. No path of its description exists: berth_node_open reads those files. */
BERTH_API berth_status berth_snapshot_parse(const char *name, const berth_snapshot_file *const *files,
                                            size_t count, const berth_log *log, berth_snapshot **snapshot,
                                            berth_error *error);

/* Returns the snapshot's description. It and its pods are valid until the snapshot is freed. */
BERTH_API const berth_snapshot_info *berth_snapshot_describe(const berth_snapshot *snapshot);

/* The pod of the pod list, rejected or not, that is called "name" or "namespace/name". BERTH_NOT_FOUND
 * when there is none, BERTH_BAD_INPUT when several namespaces have the name. The snapshot owns the pod. */
BERTH_API berth_status berth_snapshot_find_pod(const berth_snapshot *snapshot, const char *name,
                                               const berth_pod **pod, berth_error *error);

/* berth_node_open with a snapshot needs neither this function nor the next.
 *
 * For a node without any inventory: sets `text` to input for berth_inventory_parse, with the devices that the
 * snapshot names, if any. Only devices that were given out have NUMA nodes; the log gets a warning about the
 * others. Free it with berth_text_free. Fails only when out of memory. */
BERTH_API berth_status berth_snapshot_inventory(const berth_snapshot *snapshot, char **text,
                                                berth_error *error);

/* Puts the running pods on an empty node, each with what it holds, and notes there what the files leave
 * unknown. Devices that the kubelet knows to be unhealthy are added. Fails with BERTH_BAD_INPUT if the node's
 * machine, policy or devices contradict the snapshot, with a line for each difference, and with
 * BERTH_CONFLICT if the node holds pods or a pod's placement is not possible; the added devices may then
 * stay. */
BERTH_API berth_status berth_snapshot_restore(const berth_snapshot *snapshot, berth_node *node,
                                              berth_error *error);

/* Whether a kubelet with this machine and policy would start on the snapshot's checkpoints. Returns BERTH_OK
 * if so, and BERTH_BAD_STATE if not, with a line for each cause and for the remedy. Else fails as
 * berth_node_open does. */
BERTH_API berth_status berth_snapshot_check_start(const berth_snapshot *snapshot,
                                                  const berth_machine *machine, const berth_config *config,
                                                  berth_error *error);

/* Why the kubelet rejected a pod that would fit now. */
typedef struct berth_hindsight {
    size_t size;
    const char *message; /* a sentence; NULL when the snapshot does not tell */
    /* Pods that have ended since, and with which it would be rejected, as "namespace/name". One that is
     * deleted is "unknown/UID". None can be left out. */
    const char *const *pods;
    size_t pod_count;
    const char *reason; /* berth's verdict beside them; NULL without any */
} berth_hindsight;

/* Works out which pods ran when `pod` was rejected, from the pod list's times and the checkpoints' stale
 * entries, and tries it beside them. `node` holds the snapshot, and does not change. Fails with
 * BERTH_NOT_FOUND unless the pod list has the pod as rejected, or as a dry run of berth_admit does. */
BERTH_API berth_status berth_snapshot_look_back(const berth_snapshot *snapshot, berth_node *node,
                                                const berth_pod *pod, const berth_hindsight **hindsight,
                                                berth_error *error);

BERTH_API void berth_hindsight_free(const berth_hindsight *hindsight);

BERTH_API void berth_snapshot_free(berth_snapshot *snapshot);

#endif
