/* Starting and stopping the containers of an admitted pod. */
#ifndef BERTH_CONTAINER_H
#define BERTH_CONTAINER_H

#include <berth/node.h>

typedef struct berth_key_value {
    size_t size;
    const char *key;
    const char *value;
} berth_key_value;

typedef struct berth_mount {
    size_t size;
    const char *container_path;
    const char *host_path;
    bool read_only;
} berth_mount;

typedef struct berth_device_node {
    size_t size;
    const char *container_path;
    const char *host_path;
    const char *permissions; /* of "r", "w" and "m" */
} berth_device_node;

/* All that a runtime needs to start a container. It is a copy, and outlives the pod and the node. */
typedef struct berth_runtime {
    size_t size;
    berth_id_list cpus;         /* its own, those that its pod shares, or else the shared pool as it is now */
    bool exclusive_cpus;        /* no other pod runs on them */
    berth_id_list memory_nodes; /* empty when memory is not pinned */
    const berth_key_value *const *environment;
    size_t environment_count;
    const berth_mount *const *mounts;
    size_t mount_count;
    const berth_device_node *const *device_nodes;
    size_t device_node_count;
    const berth_key_value *const *annotations;
    size_t annotation_count;
    const char *const *cdi_devices;
    size_t cdi_device_count;
} berth_runtime;

/* AddContainer: records the runtime's id for a container, in place of any earlier id, and frees the memory of
 * the plain init containers before it. Unless `runtime` is NULL, sets it to the container's settings. Fails
 * with BERTH_NOT_FOUND for an unknown pod or container, and BERTH_CONFLICT if another container has the id.
 * On a live node it also fails if a plugin that must be called first is absent or fails, or if a
 * volume's subPath cannot be bound. */
BERTH_API berth_status berth_add_container(berth_node *node, const char *pod_uid, const char *container,
                                           const char *container_id, const berth_runtime **runtime,
                                           berth_error *error);

/* RemoveContainer: forgets a runtime's id. The pod keeps what it holds, since the container may be restarted.
 * An unknown id is no error. */
BERTH_API berth_status berth_remove_container(berth_node *node, const char *container_id, berth_error *error);

/* Sets `edited` to the text of an OCI config.json with the settings written into it; free it with
 * berth_text_free. Fails with BERTH_BAD_INPUT if the text or a setting is not valid, and BERTH_SYSTEM_ERROR
 * if a device node cannot be examined. */
BERTH_API berth_status berth_runtime_edit_oci(const berth_runtime *runtime, const char *config_json,
                                              char **edited, berth_error *error);

/* Frees a result of berth_add_container. */
BERTH_API void berth_runtime_free(const berth_runtime *runtime);

#endif
