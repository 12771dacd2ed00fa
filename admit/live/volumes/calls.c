/* A pod's calls to CSI drivers: NodeStageVolume, NodePublishVolume, NodeUnpublishVolume, NodeUnstageVolume.
 */
#include <inttypes.h>
#include <libgen.h>
#include <unistd.h>

#include "admit/live/volumes/files.h"
#include "admit/live/volumes/volumes.h"
#include "admit/node/storage.h"
#include "plugins/csi_driver.h"

#define STRINGS(message, field)                                                                              \
    ((struct plugin_strings){(const char *const *)(message)->field, (message)->n_##field})

/* What the stage and the publish of one pod's volume are made from. */
struct volume_request {
    const Saved__Volume *volume;
    struct csi_capabilities capabilities;
};

/* Secrets */

/* In `arena`, since the Secret may be replaced while the lock is dropped. */
static bool add_copies(struct plugin_strings *list, struct dra_names strings, struct arena *arena)
{
    struct dra_names copies = {(const char **)list->items, list->count};
    bool enough = true;
    for (size_t i = 0; enough && i < strings.count; i++)
        enough = storage_add_string(arena, &copies, arena_strdup(arena, strings.items[i]));
    *list = (struct plugin_strings){copies.items, copies.count};
    return enough;
}

/* An empty one if there is none. */
static const struct secret *find_secret(const berth_node *node, const char *key)
{
    static const struct secret none = {0};
    const berth_object *object = key ? table_get(&node->storage, key) : NULL;
    return object && object->storage->kind == STORAGE_SECRET ? &object->storage->secret : &none;
}

static berth_status require_secret(const berth_node *node, const Saved__Volume *volume, const char *key,
                                   berth_error *error)
{
    if (!key || table_get(&node->storage, key))
        return BERTH_OK;
    return FAIL(error, BERTH_NOT_FOUND, "%s: " SECRET_IS_MISSING, volume->driver, storage_key_name(key));
}

/* A driver may remember a secret, so its errors are cleared of those that the call does not carry too. */
static berth_status begin_request(const berth_node *node, const struct operation *operation,
                                  const Saved__Volume *volume, struct arena *arena,
                                  struct csi_request *request, berth_error *error)
{
    const struct operation *stage = operation->parent ? operation->parent : operation;
    *request = (struct csi_request){volume->driver,      volume->handle,  volume_of(stage)->staging_path,
                                    volume->target_path, volume->fs_type, ""};
    if (!node->live->manager)
        return FAIL(error, BERTH_NOT_FOUND, "%s: the node takes no drivers", volume->driver);
    bool enough = add_copies(&request->hidden, find_secret(node, volume->stage_secret)->spellings, arena) &&
                  add_copies(&request->hidden, find_secret(node, volume->publish_secret)->spellings, arena);
    return enough ? BERTH_OK : FAIL_MEMORY(error);
}

/* Staging and publishing */

static enum csi_access_mode access_mode_of(const struct volume_request *wanted)
{
    static const enum csi_access_mode modes[][2] = {
        [READ_WRITE_ONCE] = {CSI_SINGLE_NODE_WRITER, CSI_SINGLE_NODE_MULTI_WRITER},
        [READ_WRITE_ONCE_POD] = {CSI_SINGLE_NODE_WRITER, CSI_SINGLE_NODE_SINGLE_WRITER},
        [READ_ONLY_MANY] = {CSI_MULTI_NODE_READER_ONLY, CSI_MULTI_NODE_READER_ONLY},
        [READ_WRITE_MANY] = {CSI_MULTI_NODE_MULTI_WRITER, CSI_MULTI_NODE_MULTI_WRITER}};
    return modes[wanted->volume->access_mode][wanted->capabilities.tells_writers_apart];
}

static berth_status make_request(const berth_node *node, struct operation_call *call,
                                 struct csi_request *request, berth_error *error)
{
    const struct operation *operation = call->operations[0];
    const struct volume_request *wanted = call->request;
    /* A stage that is repeated keeps its first user's group. */
    const Saved__Volume *volume = wanted->volume, *first = volume_of(operation);
    bool stages = operation->kind == &stage_kind;
    const char *secret = stages ? volume->stage_secret : volume->publish_secret;
    TRY(begin_request(node, operation, volume, &call->arena, request, error));
    TRY(require_secret(node, volume, secret, error));
    if (!wanted->capabilities.stages && !volume->block)
        request->staging_path = "";
    if (wanted->capabilities.takes_mount_group && first->has_fs_group)
        request->mount_group = arena_printf(&call->arena, "%" PRIu32, first->fs_group);
    request->mount_flags = STRINGS(volume, mount_flags);
    request->publish_context = STRINGS(volume, publish_context);
    request->volume_context = stages ? STRINGS(volume, stage_context) : STRINGS(volume, volume_context);
    request->mode = access_mode_of(wanted);
    request->block = volume->block;
    request->read_only = volume->read_only;
    return request->mount_group &&
                   add_copies(&request->secrets, find_secret(node, secret)->data, &call->arena)
               ? BERTH_OK
               : FAIL_MEMORY(error);
}

static void remove_folders(const struct operation *operation)
{
    const Saved__Volume *volume = volume_of(operation);
    /* Up to the volume's own folder, or the pod's. Those above are shared. */
    if (operation->kind == &stage_kind) {
        remove_empty_folders(volume->staging_path, volume->block ? 1 : 2);
        return;
    }
    if (volume->block)
        unlink(volume->target_path);
    remove_empty_folders(volume->target_path, volume->block ? 2 : 5);
}

/* The driver cannot help a failure here, but it is the pod's, and so a rejection. */
static berth_status as_pods_failure(berth_status status, const char *driver, const char *what,
                                    berth_error *error)
{
    if (status == BERTH_OK || status == BERTH_NO_MEMORY)
        return status;
    return error_wrap(error, BERTH_PLUGIN_ERROR, "%s: %s", driver, what);
}

/* Without the lock. */
static berth_status stage_or_publish(struct plugin_manager *manager, struct operation_call *call,
                                     const struct csi_request *request, berth_error *error)
{
    const struct volume_request *wanted = call->request;
    const Saved__Volume *volume = wanted->volume;
    bool stages = call->operations[0]->kind == &stage_kind, uncertain;
    char *path = arena_strdup(&call->arena, stages ? request->staging_path : request->target_path);
    if (!path)
        return FAIL_MEMORY(error);
    TRY(as_pods_failure(make_volume_folder(stages ? path : dirname(path), error), volume->driver,
                        "no folder for the volume", error));
    berth_status status =
        csi_node_call(manager, stages ? CSI_STAGE : CSI_PUBLISH, request, &uncertain, error);
    call->refused = status != BERTH_OK && !uncertain;
    if (status != BERTH_OK || stages || !volume->has_fs_group || !volume->applies_fs_group ||
        volume->read_only || wanted->capabilities.takes_mount_group)
        return status;
    return as_pods_failure(fs_group_apply(volume, error), volume->driver, "fsGroup cannot be applied", error);
}

berth_status volume_perform(void *context, struct operation_call *call, berth_error *error)
{
    berth_node *node = context;
    struct csi_request request;
    call->refused = true;
    TRY(make_request(node, call, &request, error));
    UNLOCK_NODE(node);
    call->results[0] = (ProtobufCBinaryData){node->live->boot_id_length, node->live->boot_id};
    berth_status status = stage_or_publish(node->live->manager, call, &request, error);
    if (call->refused && call->fresh[0])
        remove_folders(call->operations[0]);
    call->done[0] = status == BERTH_OK;
    return status;
}

berth_status volume_undo(void *context, struct operation_call *call, berth_error *error)
{
    berth_node *node = context;
    const struct operation *operation = call->operations[0];
    const Saved__Volume *volume = volume_of(operation);
    bool unstages = operation->kind == &stage_kind, uncertain;
    struct csi_request request;
    TRY(begin_request(node, operation, volume, &call->arena, &request, error));
    UNLOCK_NODE(node);
    if (!unstages)
        TRY(sub_paths_unbind(volume, error));
    berth_status status = csi_node_call(node->live->manager, unstages ? CSI_UNSTAGE : CSI_UNPUBLISH, &request,
                                        &uncertain, error);
    TRY(error_wrap(error, status, "volume %s", volume->handle));
    remove_folders(operation);
    call->done[0] = true;
    return BERTH_OK;
}

static berth_status check_callable(const berth_node *node, const Saved__Volume *volume, berth_error *error)
{
    if (!node->live->manager || !csi_driver_is_registered(node->live->manager, volume->driver))
        return FAIL(error, BERTH_NOT_FOUND, "%s is not registered", volume->driver);
    TRY(require_secret(node, volume, volume->stage_secret, error));
    return require_secret(node, volume, volume->publish_secret, error);
}

/* Returns `otherwise`, unless the publish has succeeded since the machine started. */
static berth_status require_saved_result(const berth_node *node, const struct operation *publish,
                                         berth_status otherwise, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const Saved__Operation *saved;
    const ProtobufCBinaryData boot = {node->live->boot_id_length, node->live->boot_id};
    TRY(journal_get(&node->live->journal, KIND_PUBLISHED, operation_name(publish),
                    &saved__operation__descriptor, &arena, &saved, error));
    bool stands = saved && boot.len && saved->result.len == boot.len &&
                  memcmp(saved->result.data, boot.data, boot.len) == 0;
    return stands ? BERTH_OK : otherwise;
}

/* After a restart the calls are repeated for a held pod too, if they can be. */
DROPS_LOCK static berth_status publish_volume(berth_node *node, struct operation *publish, bool is_held,
                                              berth_error *error)
{
    struct volume_request wanted = {volume_of(publish)};
    berth_status callable = check_callable(node, wanted.volume, error);
    if (callable != BERTH_OK)
        return is_held ? require_saved_result(node, publish, callable, error) : callable;
    {
        UNLOCK_NODE(node);
        TRY(csi_node_get_capabilities(node->live->manager, publish->plugin, &wanted.capabilities, error));
    }
    if (publish->parent && wanted.capabilities.stages)
        TRY(ledger_perform(&node->live->ledger, &publish->parent, 1, &wanted, error));
    return ledger_perform(&node->live->ledger, &publish, 1, &wanted, error);
}

berth_status call_node_publish_volumes(berth_node *node, const struct admitted_pod *admitted,
                                       struct blame *blame)
{
    for (size_t i = 0; i < admitted->publish_count; i++) {
        struct operation *publish = admitted->publishes[i];
        berth_status status =
            publish->done ? BERTH_OK : publish_volume(node, publish, !admitted->reserved, &blame->error);
        if (status == BERTH_OK)
            continue;
        const berth_error failure = blame->error;
        error_set(&blame->error, status, "%.3500s, for volume %s", failure.message, volume_of(publish)->name);
        return blame_csi_driver(blame, status, publish->plugin);
    }
    return BERTH_OK;
}
