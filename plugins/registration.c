#include "plugins/registration.h"

#include <string.h>

#include "plugins/call.h"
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

static berth_status accept_driver(struct plugin *plugin, const Pluginregistration__Info *info,
                                  berth_error *error)
{
    struct plugin_manager *manager = plugin->manager;
    TRY(plugin_check_driver_name(info->name, error));
    plugin->identity.name = info->name;
    plugin->identity.kind = PLUGIN_DRIVER;
    plugin->identity.only_older_service = !supports(info, DRIVER_VERSION);
    if (plugin->identity.only_older_service && !supports(info, OLDER_DRIVER_VERSION))
        return FAIL(error, BERTH_BAD_INPUT, "%s lists neither " DRIVER_VERSION " nor " OLDER_DRIVER_VERSION,
                    info->name);
    if (!plugin_go_live(plugin))
        return FAIL(error, BERTH_NOT_FOUND, "its socket is gone");
    log_printf(&manager->log, BERTH_LOG_NOTE, "%s: the driver has registered at %s", info->name,
               plugin->identity.endpoint);
    manager->events.driver_registered(manager->events.context, info->name);
    return BERTH_OK;
}

static void stay_registered(struct plugin *plugin)
{
    wakeup_wait(&plugin->stop, DEADLINE_NEVER);
    if (plugin_retire(plugin))
        log_printf(&plugin->manager->log, BERTH_LOG_NOTE, "%s: the driver's socket %s is gone",
                   plugin->identity.name, plugin->socket);
}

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
                                  berth_error *error)
{
    if (*info->endpoint && *info->endpoint != '/')
        return FAIL(error, BERTH_BAD_INPUT, "the endpoint \"%.320s\" must be empty or an absolute path",
                    info->endpoint);
    plugin->identity.endpoint = map_endpoint(plugin, info->endpoint);
    if (!plugin->identity.endpoint)
        return FAIL_MEMORY(error);
    if (strcmp(info->type, "DevicePlugin") == 0)
        return accept_device_plugin(plugin, info, error);
    if (strcmp(info->type, "DRAPlugin") == 0)
        return accept_driver(plugin, info, error);
    return FAIL(error, BERTH_BAD_INPUT, "the type \"%.64s\" is neither DevicePlugin nor DRAPlugin",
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
    berth_status status = accept_plugin(plugin, call.response, &verdict);
    if (status == BERTH_BAD_INPUT)
        log_printf(&plugin->manager->log, BERTH_LOG_WARNING, "refused the plugin at %s: %s", plugin->socket,
                   verdict.message);
    notify_registration_status(plugin, &verdict);
    if (status == BERTH_OK && plugin->identity.kind == PLUGIN_DRIVER)
        stay_registered(plugin);
    else if (status == BERTH_OK)
        list_and_watch_run(plugin);
    return status != BERTH_BAD_INPUT;
}
