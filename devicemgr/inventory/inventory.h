/* A device inventory as plain structs. */
#pragma once

#include <stdatomic.h>

#include <berth/inventory.h>

#include "base/unknowns.h"
#include "devicemgr/device.h"

struct inventory_resource {
    const char *name;
    struct device *devices; /* in byte order of their ids, each id once */
    size_t device_count;
    const char **env_values; /* what stands for each of `devices` in the environment */
    const char **ids_env;    /* names of the variables that carry the chosen devices' values */
    size_t ids_env_count;
    const char **fixed_env; /* NAME=value pairs that go with them */
    size_t fixed_env_count;
};

struct berth_inventory {
    struct arena arena;
    atomic_uint references;
    berth_machine *machine;               /* a reference */
    struct inventory_resource *resources; /* by name */
    size_t resource_count;
    bool healthy_only; /* as the kubelet's answer to GetAllocatableResources is */
    berth_unknowns unknowns;
};

/* Both take NULL. */
berth_inventory *inventory_retain(const berth_inventory *inventory);
const struct device *inventory_find_device(const berth_inventory *inventory, const char *resource,
                                           const char *id);

/* NULL when the inventory has no such resource. */
const struct inventory_resource *inventory_find(const berth_inventory *inventory, const char *name);

/* The NAME=value pairs for a process that got the devices `ids`, in `arena`. Values are joined by commas. */
MUST_USE berth_status inventory_environment(const struct inventory_resource *resource, const char *const *ids,
                                            size_t id_count, struct arena *arena, const char ***pairs,
                                            size_t *pair_count, berth_error *error);
