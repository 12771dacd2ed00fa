#include "plugins/registration.h"

#include <string.h>

#include "plugins/call.h"
#include "plugins/csi_driver.h"
#include "plugins/device_plugin/list_and_watch.h"
#include "plugins/names.h"
#include "rpc/plugin_registration.pb-c.h"

#define DRIVER_VERSION "v1.DRAPlugin"
#define OLDER_DRIVER_VERSION "v1beta1.DRAPlugin"

static bool supports(const Pluginregistration__Info *info, const char *version)
{
    for (size_t i = 0; i < info->n_supported_versions; i++)
        if (strcmp(info->supported_versions[i], version) == 0)
            return true;
    return false;
}

static berth_status accept_device_plugin(struct plugin *plugin, const Pluginregistration__Info *info,
                                         berth_error *error)
{
    TRY(plugin_check_resource_name(info->name, error));
    plugin->identity.name = info->name;
    if (!supports(info, DEVICE_PLUGIN_VERSION))
        return FAIL(error, BERTH_BAD_INPUT, "%s does not list the version " DEVICE_PLUGIN_VERSION,
                    info->name);
    return list_and_watch_connect(plugin, error);
}

static berth_status name_driver(struct plugin *plugin, const Pluginregistration__Info *info,
                                enum plugin_kind kind, berth_error *error)
{
    TRY(plugin_check_driver_name(info->name, error));
    plugin->identity.name = info->name;
    plugin->identity.kind = kind;
    return BERTH_OK;
}

static berth_status announce_driver(struct plugin *plugin, berth_error *error)
{
    struct plugin_manager *manager = plugin->manager;
    if (!plugin_go_live(plugin))
        return FAIL(error, BERTH_NOT_FOUND, "its socket is gone");
    log_printf(&manager->log, BERTH_LOG_NOTE, "%s: the driver has registered at %s", plugin->identity.name,
               plugin->identity.endpoint);
    manager->events.driver_registered(manager->events.context, plugin->identity.name);
    return BERTH_OK;
}

static berth_status accept_dra_driver(struct plugin *plugin, const Pluginregistration__Info *info,
                                      berth_error *error)
{
    TRY(name_driver(plugin, info, PLUGIN_DRA_DRIVER, error));
    plugin->identity.only_older_service = !supports(info, DRIVER_VERSION);
    if (plugin->identity.only_older_service && !supports(info, OLDER_DRIVER_VERSION))
        return FAIL(error, BERTH_BAD_INPUT, "%s lists neither " DRIVER_VERSION " nor " OLDER_DRIVER_VERSION,
                    info->name);
    return announce_driver(plugin, error);
}

static berth_status accept_csi_driver(struct plugin *plugin, const Pluginregistration__Info *info,
                                      berth_error *error)
{
    const struct plugin_strings versions = {(const char *const *)info->supported_versions,
                                            info->n_supported_versions};
    TRY(name_driver(plugin, info, PLUGIN_CSI_DRIVER, error));
    TRY(csi_driver_accept(plugin, versions, error));
    return announce_driver(plugin, error);
}

static void stay_registered(struct plugin *plugin)
{
    wakeup_wait(&plugin->stop, DEADLINE_NEVER);
    if (plugin_retire(plugin))
        log_printf(&plugin->manager->log, BERTH_LOG_NOTE, "%s: the driver's socket %s is gone",
                   plugin->identity.name, plugin->socket);
}

static const struct plugin_type {
    const char *name;
    berth_status (*accept)(struct plugin *plugin, const Pluginregistration__Info *info, berth_error *error);
    void (*follow)(struct plugin *plugin); /* until it is lost */
} plugin_types[] = {
    {"DevicePlugin", accept_device_plugin, list_and_watch_run},
    {"DRAPlugin", accept_dra_driver, stay_registered},
    {"CSIPlugin", accept_csi_driver, stay_registered},
};

/* What follows `folder` in `path`, from the slash on; NULL if the path is not in it. */
static const char *path_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length : NULL;
}

/* A plugin in a container sees the root where the kubelet's would be, and names its endpoint so. */
static const char *map_endpoint(struct plugin *plugin, const char *endpoint)
{
    const char *root = plugin->manager->root, *rest = path_within(endpoint, KUBELET_ROOT);
    if (!rest || (path_within(root, KUBELET_ROOT) && path_within(endpoint, root)))
        return *endpoint ? endpoint : plugin->socket;
    return arena_printf(&plugin->arena, "%s%s", root, rest);
}

static berth_status accept_plugin(struct plugin *plugin, const Pluginregistration__Info *info,
                                  const struct plugin_type **type, berth_error *error)
{
    if (*info->endpoint && *info->endpoint != '/')
        return FAIL(error, BERTH_BAD_INPUT, "the endpoint \"%.320s\" must be empty or an absolute path",
                    info->endpoint);
    plugin->identity.endpoint = map_endpoint(plugin, info->endpoint);
    if (!plugin->identity.endpoint)
        return FAIL_MEMORY(error);
    for (*type = plugin_types; *type < plugin_types + COUNT_OF(plugin_types); ++*type)
        if (strcmp(info->type, (*type)->name) == 0)
            return (*type)->accept(plugin, info, error);
    return FAIL(error, BERTH_BAD_INPUT, "the type \"%.64s\" is not DevicePlugin, DRAPlugin or CSIPlugin",
                info->type);
}

/* As with the kubelet, the outcome does not depend on this call. */
static void notify_registration_status(struct plugin *plugin, berth_error *verdict)
{
    Pluginregistration__Status status = PLUGINREGISTRATION__STATUS__INIT;
    status.registered = verdict->status == BERTH_OK;
    status.error = verdict->message;
    struct plugin_call call = {
        .plugin = plugin->identity.name,
        .rpc = {plugin->socket, &pluginregistration__registration__descriptor, "NotifyRegistrationStatus",
                &status, plugin->manager->timeouts.options, .stop = &plugin->stop},
        .arena = &plugin->arena,
    };
    if (!plugin_call_make(plugin->manager, &call))
        plugin_call_log_failure(plugin, &call);
}

bool registration_attempt(struct plugin *plugin)
{
    struct plugin_call call = {
        .plugin = plugin->identity.name,
        .rpc = {plugin->socket, &pluginregistration__registration__descriptor, "GetInfo"},
        .arena = &plugin->arena,
    };
    if (!plugin_call_dial(plugin, &call))
        return true;
    berth_error verdict = BERTH_ERROR_INIT;
    const struct plugin_type *type;
    berth_status status = accept_plugin(plugin, call.response, &type, &verdict);
    if (status == BERTH_BAD_INPUT)
        log_printf(&plugin->manager->log, BERTH_LOG_WARNING, "refused the plugin at %s: %s", plugin->socket,
                   verdict.message);
    notify_registration_status(plugin, &verdict);
    if (status == BERTH_OK)
        type->follow(plugin);
    return status != BERTH_BAD_INPUT;
}
