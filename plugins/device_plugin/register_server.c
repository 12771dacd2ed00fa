#include "plugins/device_plugin/register_server.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plugins/device_plugin/list_and_watch.h"
#include "plugins/names.h"
#include "rpc/device_plugin.pb-c.h"
#include "rpc/grpc/server.h"

/* Not generated: protoc-c would name a field of the service's struct `register`. */
const ProtobufCServiceDescriptor plugin_registration_service = {
    .magic = PROTOBUF_C__SERVICE_DESCRIPTOR_MAGIC,
    .name = "v1beta1.Registration",
    .n_methods = 1,
    .methods = &(const ProtobufCMethodDescriptor){"Register", &v1beta1__register_request__descriptor,
                                                  &v1beta1__empty__descriptor},
    .method_indices_by_name = (const unsigned[]){0},
};

static berth_status check_request(const V1beta1__RegisterRequest *request, const char *endpoint,
                                  berth_error *error)
{
    if (strcmp(request->version, DEVICE_PLUGIN_VERSION) != 0)
        return FAIL(error, BERTH_BAD_INPUT, "version \"%.64s\" is not supported; use " DEVICE_PLUGIN_VERSION,
                    request->version);
    TRY(plugin_check_resource_name(request->resource_name, error));
    if (!strchr(endpoint, '/') && strlen(endpoint) <= NAME_MAX &&
        !is_one_of(endpoint, WORDS("", ".", "..", MANAGER_SOCKET)))
        return BERTH_OK;
    return FAIL(error, BERTH_BAD_INPUT,
                "the endpoint \"%.320s\" must be the file name of the plugin's socket in " PLUGINS_FOLDER
                "/, not a path",
                endpoint);
}

static bool follow_plugin(struct plugin *plugin)
{
    if (list_and_watch_connect(plugin, NULL) == BERTH_OK)
        list_and_watch_run(plugin);
    return true;
}

static berth_status start_plugin(struct plugin_manager *manager, struct rpc_exchange *exchange,
                                 berth_error *error)
{
    const V1beta1__RegisterRequest *request = exchange->request;
    static const char usual_folder[] = KUBELET_ROOT "/" PLUGINS_FOLDER "/";
    const char *endpoint = request->endpoint;
    if (starts_with(endpoint, usual_folder))
        endpoint += strlen(usual_folder);
    TRY(check_request(request, endpoint, error));
    const char *socket = arena_printf(exchange->arena, "%s/%s", manager->plugins_folder, endpoint);
    return socket ? plugins_start(manager, socket, request->resource_name, follow_plugin, error)
                  : FAIL_MEMORY(error);
}

/* Answers before it dials back: a plugin may start serving only once it has the answer. */
static enum rpc_code handle_register(void *context, struct rpc_exchange *exchange)
{
    struct plugin_manager *manager = context;
    berth_error error = BERTH_ERROR_INIT;
    berth_status status = start_plugin(manager, exchange, &error);
    if (status == BERTH_OK)
        return RPC_OK;
    log_printf(&manager->log, BERTH_LOG_WARNING, "refused a device plugin: %s", error.message);
    return rpc_fail(&exchange->status, status == BERTH_BAD_INPUT ? RPC_INVALID_ARGUMENT : RPC_UNAVAILABLE,
                    "%s", error.message);
}

static berth_status remove_sockets(const char *path, berth_error *error)
{
    CLEANUP(closedirp) DIR *folder = opendir(path);
    if (!folder)
        return FAIL_ERRNO(error, "cannot read %s", path);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat file;
        if (fstatat(dirfd(folder), entry->d_name, &file, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISSOCK(file.st_mode) && unlinkat(dirfd(folder), entry->d_name, 0) < 0 && errno != ENOENT)
            return FAIL_ERRNO(error, "cannot remove %s/%s", path, entry->d_name);
    }
    return BERTH_OK;
}

berth_status register_server_start(struct plugin_manager *manager, berth_error *error)
{
    static const struct rpc_route route = {&plugin_registration_service, "Register", handle_register};
    TRY(remove_sockets(manager->plugins_folder, error));
    return rpc_server_open(&manager->server, manager->manager_socket, &route, 1, manager, error);
}
