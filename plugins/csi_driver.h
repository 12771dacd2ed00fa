/* Registration of a CSI driver, and blocking calls to its Node service. */
#pragma once

#include "plugins/device_plugin/calls.h"

/* The values are those on the wire. */
enum csi_access_mode {
    CSI_SINGLE_NODE_WRITER = 1,
    CSI_MULTI_NODE_READER_ONLY = 3,
    CSI_MULTI_NODE_MULTI_WRITER = 5,
    CSI_SINGLE_NODE_SINGLE_WRITER = 6,
    CSI_SINGLE_NODE_MULTI_WRITER = 7,
};

enum csi_method {
    CSI_STAGE,
    CSI_PUBLISH,
    CSI_UNPUBLISH,
    CSI_UNSTAGE,
};

struct csi_capabilities {
    bool stages, tells_writers_apart, takes_mount_group;
};

/* Each method sends the fields that it has. No string is NULL. */
struct csi_request {
    const char *driver, *volume_id, *staging_path, *target_path;
    const char *fs_type, *mount_group;
    struct plugin_strings mount_flags;
    struct plugin_strings publish_context, volume_context, secrets; /* keys and values in turn */
    enum csi_access_mode mode;
    bool block, read_only;
    struct plugin_strings hidden; /* no part of these is passed on from the driver's error */
};

struct csi_driver {
    const char *name;
    int64_t volume_limit; /* 0 for none */
};

struct plugin;

/* For a plugin whose identity has its name and endpoint: checks its versions, and calls NodeGetInfo. */
MUST_USE berth_status csi_driver_accept(struct plugin *plugin, struct plugin_strings versions,
                                        berth_error *error);

bool csi_driver_is_registered(struct plugin_manager *manager, const char *driver);

/* In `arena`, the newest first. False when out of memory. */
MUST_USE bool csi_drivers_list(struct plugin_manager *manager, struct arena *arena,
                               struct csi_driver **drivers, size_t *count);

/* Both fail with BERTH_NOT_FOUND if no driver got the call, and else with BERTH_PLUGIN_ERROR. `uncertain`
 * says that the driver may have done the work, or may still be at it. */
MUST_USE berth_status csi_node_get_capabilities(struct plugin_manager *manager, const char *driver,
                                                struct csi_capabilities *capabilities, berth_error *error);
MUST_USE berth_status csi_node_call(struct plugin_manager *manager, enum csi_method method,
                                    const struct csi_request *request, bool *uncertain, berth_error *error);
