#include "tools/agent/protocol.h"

#include "base/proto.h"

static Berth__V1__KeyValue **pairs_to_messages(const berth_key_value *const *pairs, size_t count,
                                               struct arena *arena)
{
    Berth__V1__KeyValue **messages = proto_new_repeated(arena, &berth__v1__key_value__descriptor, count);
    for (size_t i = 0; messages && i < count; i++) {
        messages[i]->key = (char *)pairs[i]->key;
        messages[i]->value = (char *)pairs[i]->value;
    }
    return messages;
}

bool runtime_to_message(const berth_runtime *runtime, struct arena *arena, Berth__V1__Runtime *message)
{
    message->cpus = (uint32_t *)runtime->cpus.ids;
    message->n_cpus = runtime->cpus.count;
    message->exclusive_cpus = runtime->exclusive_cpus;
    message->memory_nodes = (uint32_t *)runtime->memory_nodes.ids;
    message->n_memory_nodes = runtime->memory_nodes.count;
    message->cdi_devices = (char **)runtime->cdi_devices;
    message->n_cdi_devices = runtime->cdi_device_count;
    message->n_environment = runtime->environment_count;
    message->environment = pairs_to_messages(runtime->environment, message->n_environment, arena);
    message->n_annotations = runtime->annotation_count;
    message->annotations = pairs_to_messages(runtime->annotations, message->n_annotations, arena);
    message->n_mounts = runtime->mount_count;
    message->mounts = proto_new_repeated(arena, &berth__v1__mount__descriptor, message->n_mounts);
    for (size_t i = 0; message->mounts && i < message->n_mounts; i++) {
        message->mounts[i]->container_path = (char *)runtime->mounts[i]->container_path;
        message->mounts[i]->host_path = (char *)runtime->mounts[i]->host_path;
        message->mounts[i]->read_only = runtime->mounts[i]->read_only;
    }
    message->n_device_nodes = runtime->device_node_count;
    message->device_nodes =
        proto_new_repeated(arena, &berth__v1__device_node__descriptor, message->n_device_nodes);
    for (size_t i = 0; message->device_nodes && i < message->n_device_nodes; i++) {
        message->device_nodes[i]->container_path = (char *)runtime->device_nodes[i]->container_path;
        message->device_nodes[i]->host_path = (char *)runtime->device_nodes[i]->host_path;
        message->device_nodes[i]->permissions = (char *)runtime->device_nodes[i]->permissions;
    }
    return message->environment && message->annotations && message->mounts && message->device_nodes;
}

/* Each fills one struct of the public API from its message. */
typedef void item_reader(const void *message, void *item);

static void read_pair(const void *message, void *item)
{
    const Berth__V1__KeyValue *pair = message;
    *(berth_key_value *)item = (berth_key_value){sizeof(berth_key_value), pair->key, pair->value};
}

static void read_mount(const void *message, void *item)
{
    const Berth__V1__Mount *mount = message;
    *(berth_mount *)item =
        (berth_mount){sizeof(berth_mount), mount->container_path, mount->host_path, mount->read_only};
}

static void read_device_node(const void *message, void *item)
{
    const Berth__V1__DeviceNode *node = message;
    *(berth_device_node *)item = (berth_device_node){sizeof(berth_device_node), node->container_path,
                                                     node->host_path, node->permissions};
}

static const void *read_list(const void *messages, size_t count, item_reader *read, size_t size,
                             struct arena *arena)
{
    void **list = ARENA_NEW(arena, void *, count);
    char *items = arena_zeroed(arena, count, size);
    for (size_t i = 0; list && items && i < count; i++)
        read(((const void *const *)messages)[i], list[i] = items + i * size);
    return items ? list : NULL;
}

bool runtime_from_message(const Berth__V1__Runtime *message, struct arena *arena, berth_runtime *runtime)
{
    *runtime = (berth_runtime){
        .size = sizeof *runtime,
        .cpus = {message->cpus, message->n_cpus},
        .exclusive_cpus = message->exclusive_cpus,
        .memory_nodes = {message->memory_nodes, message->n_memory_nodes},
        .environment = read_list(message->environment, message->n_environment, read_pair,
                                 sizeof(berth_key_value), arena),
        .environment_count = message->n_environment,
        .mounts = read_list(message->mounts, message->n_mounts, read_mount, sizeof(berth_mount), arena),
        .mount_count = message->n_mounts,
        .device_nodes = read_list(message->device_nodes, message->n_device_nodes, read_device_node,
                                  sizeof(berth_device_node), arena),
        .device_node_count = message->n_device_nodes,
        .annotations = read_list(message->annotations, message->n_annotations, read_pair,
                                 sizeof(berth_key_value), arena),
        .annotation_count = message->n_annotations,
        .cdi_devices = (const char *const *)message->cdi_devices,
        .cdi_device_count = message->n_cdi_devices,
    };
    return runtime->environment && runtime->mounts && runtime->device_nodes && runtime->annotations;
}
