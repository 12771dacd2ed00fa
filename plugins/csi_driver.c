#include "plugins/csi_driver.h"

#include <string.h>

#include "plugins/call.h"
#include "rpc/csi.pb-c.h"
#include "rpc/socket.h"

enum {
    STAGE_UNSTAGE_VOLUME = 1,
    SINGLE_NODE_MULTI_WRITER = 5,
    VOLUME_MOUNT_GROUP = 6,
    SHORTEST_HIDDEN_PART = 6,
};

/* Registration */

static const char *highest_version_1(struct plugin_strings versions)
{
    const char *highest = NULL;
    for (size_t i = 0; i < versions.count; i++) {
        const char *version = versions.items[i] + (versions.items[i][0] == 'v');
        if (starts_with(version, "1.") && (!highest || strverscmp(version, highest) > 0))
            highest = version;
    }
    return highest;
}

/* A sidecar that was killed leaves its socket behind, and is no rival. */
static berth_status refuse_if_registered(struct plugin *plugin, berth_error *error)
{
    const struct plugin_identity *identity = &plugin->identity;
    LOCK(&plugin->manager->lock);
    for (struct plugin *other = NULL;
         (other = plugins_find(plugin->manager, PLUGIN_CSI_DRIVER, identity->name, other));) {
        bool listening;
        TRY(rpc_socket_probe(other->socket, &listening, error));
        if (listening && strverscmp(identity->csi_version, other->identity.csi_version) <= 0)
            return FAIL(error, BERTH_BAD_INPUT, "%s is already registered at %s, with the version %.64s",
                        identity->name, other->socket, other->identity.csi_version);
    }
    return BERTH_OK;
}

berth_status csi_driver_accept(struct plugin *plugin, struct plugin_strings versions, berth_error *error)
{
    struct plugin_identity *identity = &plugin->identity;
    identity->csi_version = highest_version_1(versions);
    if (!identity->csi_version)
        return FAIL(error, BERTH_BAD_INPUT, "%s lists no version 1.x of CSI", identity->name);
    TRY(refuse_if_registered(plugin, error));
    struct plugin_call call = {
        identity->name, {identity->endpoint, &csi__v1__node__descriptor, "NodeGetInfo"}, &plugin->arena};
    if (!plugin_call_dial(plugin, &call))
        return plugin_call_failure(&call, error);
    identity->volume_limit = MAX(((const Csi__V1__Info *)call.response)->max_volumes_per_node, 0);
    return BERTH_OK;
}

bool csi_driver_is_registered(struct plugin_manager *manager, const char *driver)
{
    LOCK(&manager->lock);
    return plugins_find(manager, PLUGIN_CSI_DRIVER, driver, NULL);
}

bool csi_drivers_list(struct plugin_manager *manager, struct arena *arena, struct csi_driver **drivers,
                      size_t *count)
{
    LOCK(&manager->lock);
    for (struct plugin *plugin = LIST_FIRST(&manager->plugins); plugin; plugin = LIST_NEXT(plugin, entry)) {
        if (!plugin->live || plugin->dismissed || plugin->identity.kind != PLUGIN_CSI_DRIVER)
            continue;
        struct csi_driver *driver = ARENA_PUSH(arena, *drivers, *count);
        if (!driver || !(driver->name = arena_strdup(arena, plugin->identity.name)))
            return false;
        driver->volume_limit = plugin->identity.volume_limit;
    }
    return true;
}

/* Calls */

static berth_status find_endpoint(struct plugin_manager *manager, struct plugin_call *call,
                                  berth_error *error)
{
    LOCK(&manager->lock);
    const struct plugin *plugin = plugins_find(manager, PLUGIN_CSI_DRIVER, call->plugin, NULL);
    if (!plugin)
        return FAIL(error, BERTH_NOT_FOUND, "%s: %s failed: the driver is not registered", call->plugin,
                    call->rpc.method);
    call->rpc.socket = arena_strdup(call->arena, plugin->identity.endpoint);
    return call->rpc.socket ? BERTH_OK : FAIL_MEMORY(error);
}

/* A driver may quote its request in an error. Parts count too, since it may escape or shorten a value. */
static void hide_secrets(struct rpc_status *status, struct plugin_strings hidden)
{
    const struct rpc_status said = *status;
    size_t length = strlen(said.message);
    for (size_t i = 0; i < hidden.count; i++) {
        size_t whole = strlen(hidden.items[i]), part = MIN(whole, SHORTEST_HIDDEN_PART);
        for (size_t at = 0; at + part <= length; at++)
            if (memmem(hidden.items[i], whole, said.message + at, part))
                memset(status->message + at, '*', part);
    }
}

static berth_status call_driver(struct plugin_manager *manager, struct plugin_call *call,
                                struct plugin_strings hidden, berth_error *error)
{
    CLEANUP(plugin_manager_leave) struct plugin_manager *entered = plugin_manager_enter(manager);
    TRY(find_endpoint(entered, call, error));
    call->rpc.service = &csi__v1__node__descriptor;
    call->rpc.timeout_ms = entered->timeouts.volume;
    call->rpc.stop = &entered->stop;
    if (plugin_call_make(entered, call))
        return BERTH_OK;
    hide_secrets(&call->status, hidden);
    return plugin_call_failure(call, error);
}

berth_status csi_node_get_capabilities(struct plugin_manager *manager, const char *driver,
                                       struct csi_capabilities *capabilities, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct plugin_call call = {driver, {.method = "NodeGetCapabilities"}, &arena};
    TRY(call_driver(manager, &call, (struct plugin_strings){0}, error));
    const Csi__V1__Capabilities *answer = call.response;
    *capabilities = (struct csi_capabilities){0};
    for (size_t i = 0; i < answer->n_capabilities; i++) {
        int type = answer->capabilities[i]->rpc ? answer->capabilities[i]->rpc->type : 0;
        capabilities->stages |= type == STAGE_UNSTAGE_VOLUME;
        capabilities->tells_writers_apart |= type == SINGLE_NODE_MULTI_WRITER;
        capabilities->takes_mount_group |= type == VOLUME_MOUNT_GROUP;
    }
    return BERTH_OK;
}

/* Sets a map field, whose entries have a type of their own. `field` stays NULL when out of memory. */
#define SET_MAP(arena, message, field, entry_type, pairs)                                                    \
    do {                                                                                                     \
        (message)->n_##field = (pairs).count / 2;                                                            \
        (message)->field =                                                                                   \
            proto_new_repeated(arena, &csi__v1__##entry_type##__descriptor, (pairs).count / 2);              \
        for (size_t i = 0; (message)->field && i < (message)->n_##field; i++) {                              \
            (message)->field[i]->key = (char *)(pairs).items[2 * i];                                         \
            (message)->field[i]->value = (char *)(pairs).items[2 * i + 1];                                   \
        }                                                                                                    \
    } while (0)

/* Each of these is NULL when out of memory. */

static Csi__V1__VolumeCapability *make_capability(const struct csi_request *request, struct arena *arena)
{
    Csi__V1__VolumeCapability *capability = proto_new(arena, &csi__v1__volume_capability__descriptor);
    Csi__V1__AccessMode *mode = proto_new(arena, &csi__v1__access_mode__descriptor);
    Csi__V1__Mount *mount = proto_new(arena, &csi__v1__mount__descriptor);
    Csi__V1__Empty *block = proto_new(arena, &csi__v1__empty__descriptor);
    if (!capability || !mode || !mount || !block)
        return NULL;
    mode->mode = request->mode;
    mount->fs_type = (char *)request->fs_type;
    mount->mount_flags = (char **)request->mount_flags.items;
    mount->n_mount_flags = request->mount_flags.count;
    mount->volume_mount_group = (char *)request->mount_group;
    capability->access_mode = mode;
    capability->block = request->block ? block : NULL;
    capability->mount = request->block ? NULL : mount;
    return capability;
}

static void *make_stage(const struct csi_request *request, struct arena *arena)
{
    Csi__V1__Stage *stage = proto_new(arena, &csi__v1__stage__descriptor);
    if (!stage || !(stage->volume_capability = make_capability(request, arena)))
        return NULL;
    stage->volume_id = (char *)request->volume_id;
    stage->staging_target_path = (char *)request->staging_path;
    SET_MAP(arena, stage, publish_context, stage__publish_context_entry, request->publish_context);
    SET_MAP(arena, stage, volume_context, stage__volume_context_entry, request->volume_context);
    SET_MAP(arena, stage, secrets, stage__secrets_entry, request->secrets);
    return stage->publish_context && stage->volume_context && stage->secrets ? stage : NULL;
}

static void *make_publish(const struct csi_request *request, struct arena *arena)
{
    Csi__V1__Publish *publish = proto_new(arena, &csi__v1__publish__descriptor);
    if (!publish || !(publish->volume_capability = make_capability(request, arena)))
        return NULL;
    publish->volume_id = (char *)request->volume_id;
    publish->staging_target_path = (char *)request->staging_path;
    publish->target_path = (char *)request->target_path;
    publish->readonly = request->read_only;
    SET_MAP(arena, publish, publish_context, publish__publish_context_entry, request->publish_context);
    SET_MAP(arena, publish, volume_context, publish__volume_context_entry, request->volume_context);
    SET_MAP(arena, publish, secrets, publish__secrets_entry, request->secrets);
    return publish->publish_context && publish->volume_context && publish->secrets ? publish : NULL;
}

static void *make_unpublish(const struct csi_request *request, struct arena *arena)
{
    Csi__V1__Unpublish unpublish = CSI__V1__UNPUBLISH__INIT;
    unpublish.volume_id = (char *)request->volume_id;
    unpublish.target_path = (char *)request->target_path;
    return arena_copy(arena, &unpublish, sizeof unpublish);
}

static void *make_unstage(const struct csi_request *request, struct arena *arena)
{
    Csi__V1__Unstage unstage = CSI__V1__UNSTAGE__INIT;
    unstage.volume_id = (char *)request->volume_id;
    unstage.staging_target_path = (char *)request->staging_path;
    return arena_copy(arena, &unstage, sizeof unstage);
}

static bool is_uncertain(const struct plugin_call *call)
{
    enum rpc_code code = call->status.code;
    return call->outcome == RPC_UNCERTAIN ||
           (call->status.sent &&
            (code == RPC_CANCELLED || code == RPC_DEADLINE_EXCEEDED || code == RPC_RESOURCE_EXHAUSTED ||
             code == RPC_ABORTED || code == RPC_UNAVAILABLE));
}

berth_status csi_node_call(struct plugin_manager *manager, enum csi_method method,
                           const struct csi_request *request, bool *uncertain, berth_error *error)
{
    static const struct {
        const char *name;
        void *(*make)(const struct csi_request *request, struct arena *arena);
    } methods[] = {[CSI_STAGE] = {"NodeStageVolume", make_stage},
                   [CSI_PUBLISH] = {"NodePublishVolume", make_publish},
                   [CSI_UNPUBLISH] = {"NodeUnpublishVolume", make_unpublish},
                   [CSI_UNSTAGE] = {"NodeUnstageVolume", make_unstage}};
    CLEANUP(arena_free) struct arena arena = {0};
    struct plugin_call call = {
        request->driver,
        {.method = methods[method].name, .request = methods[method].make(request, &arena)},
        &arena};
    berth_status status =
        call.rpc.request ? call_driver(manager, &call, request->hidden, error) : FAIL_MEMORY(error);
    *uncertain = is_uncertain(&call);
    return status;
}
