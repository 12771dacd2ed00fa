/* A plugin's answer to Allocate, from its packed form to plain structs. */
#include <string.h>

#include "base/proto.h"
#include "plugins/device_plugin/calls.h"
#include "rpc/device_plugin.pb-c.h"

/* Go sends a map in a new order each time. */
static int compare_pairs(const void *left, const void *right)
{
    const berth_key_value *a = left, *b = right;
    int order = strcmp(a->key, b->key);
    return order ? order : strcmp(a->value, b->value);
}

static bool read_maps(const V1beta1__Allocation *given, struct arena *arena, struct plugin_allocation *read)
{
    berth_key_value *envs = ARENA_NEW(arena, berth_key_value, given->n_envs);
    berth_key_value *annotations = ARENA_NEW(arena, berth_key_value, given->n_annotations);
    if (!envs || !annotations)
        return false;
    for (size_t i = 0; i < given->n_envs; i++)
        envs[i] = (berth_key_value){sizeof(berth_key_value), given->envs[i]->key, given->envs[i]->value};
    for (size_t i = 0; i < given->n_annotations; i++)
        annotations[i] = (berth_key_value){sizeof(berth_key_value), given->annotations[i]->key,
                                           given->annotations[i]->value};
    qsort(envs, given->n_envs, sizeof *envs, compare_pairs);
    qsort(annotations, given->n_annotations, sizeof *annotations, compare_pairs);
    read->envs = envs;
    read->env_count = given->n_envs;
    read->annotations = annotations;
    read->annotation_count = given->n_annotations;
    return true;
}

static bool read_lists(const V1beta1__Allocation *given, struct arena *arena, struct plugin_allocation *read)
{
    berth_mount *mounts = ARENA_NEW(arena, berth_mount, given->n_mounts);
    berth_device_node *nodes = ARENA_NEW(arena, berth_device_node, given->n_devices);
    const char **names = ARENA_NEW(arena, const char *, given->n_cdi_devices);
    if (!mounts || !nodes || !names)
        return false;
    for (size_t i = 0; i < given->n_mounts; i++) {
        const V1beta1__Mount *mount = given->mounts[i];
        mounts[i] = (berth_mount){sizeof *mounts, mount->container_path, mount->host_path, mount->read_only};
    }
    for (size_t i = 0; i < given->n_devices; i++) {
        const V1beta1__DeviceNode *node = given->devices[i];
        nodes[i] =
            (berth_device_node){sizeof *nodes, node->container_path, node->host_path, node->permissions};
    }
    for (size_t i = 0; i < given->n_cdi_devices; i++)
        names[i] = given->cdi_devices[i]->name;
    read->mounts = mounts;
    read->mount_count = given->n_mounts;
    read->device_nodes = nodes;
    read->device_node_count = given->n_devices;
    read->cdi_devices = (struct plugin_strings){names, given->n_cdi_devices};
    return true;
}

berth_status plugin_allocation_unpack(const void *packed, size_t size, struct arena *arena,
                                      struct plugin_allocation *allocation, berth_error *error)
{
    const V1beta1__Allocation *given;
    TRY(error_wrap(error, proto_unpack(arena, &v1beta1__allocation__descriptor, packed, size, &given, error),
                   "cannot read a plugin's allocation"));
    struct plugin_allocation read = {.packed = packed, .packed_size = size};
    if (!read_maps(given, arena, &read) || !read_lists(given, arena, &read))
        return FAIL_MEMORY(error);
    *allocation = read;
    return BERTH_OK;
}
