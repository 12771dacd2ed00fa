/* Blocking calls to the device plugin of a resource, for one container each. Results are in `arena`.
 * BERTH_NOT_FOUND: the resource has no live plugin. BERTH_PLUGIN_ERROR: it refused, did not answer in time,
 * or answered nonsense. Messages name the resource and the method. */
#pragma once

#include <berth/container.h>

#include "base/arena.h"
#include "plugins/plugin_manager.h"

struct plugin_strings {
    const char *const *items;
    size_t count;
};

struct plugin_options {
    bool pre_start_required;
    bool offers_preference;
};

struct plugin_choice {
    struct plugin_strings available;
    struct plugin_strings must_include;
    size_t size;
};

/* What a plugin wants done to a container. No string is NULL. */
struct plugin_allocation {
    const berth_key_value *envs; /* sorted by key */
    size_t env_count;
    const berth_mount *mounts;
    size_t mount_count;
    const berth_device_node *device_nodes;
    size_t device_node_count;
    const berth_key_value *annotations; /* sorted by key */
    size_t annotation_count;
    struct plugin_strings cdi_devices;

    /* All of the above, to save and give to plugin_allocation_unpack. May be 0 bytes. */
    const void *packed;
    size_t packed_size;
};

/* What the plugin said when it registered; false without a live plugin. Does not call it or block. */
bool device_plugin_options(struct plugin_manager *manager, const char *resource,
                           struct plugin_options *options);

/* GetPreferredAllocation. The ids are as the plugin gave them: any number, known or not, even repeated. */
MUST_USE berth_status device_plugin_get_preferred_allocation(
    struct plugin_manager *manager, const char *resource, const struct plugin_choice *choice,
    struct arena *arena, struct plugin_strings *preferred, berth_error *error);

/* Allocate. */
MUST_USE berth_status device_plugin_allocate(struct plugin_manager *manager, const char *resource,
                                             struct plugin_strings ids, struct arena *arena,
                                             struct plugin_allocation *allocation, berth_error *error);

/* PreStartContainer. Succeeds without a call if the plugin does not ask for one. */
MUST_USE berth_status device_plugin_pre_start_container(struct plugin_manager *manager, const char *resource,
                                                        struct plugin_strings ids, berth_error *error);

/* BERTH_BAD_INPUT for bytes that are no allocation. The result's `packed` borrows them. */
MUST_USE berth_status plugin_allocation_unpack(const void *packed, size_t size, struct arena *arena,
                                               struct plugin_allocation *allocation, berth_error *error);
