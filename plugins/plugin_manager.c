#include "plugins/plugin_manager.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "plugins/device_plugin/register_server.h"
#include "plugins/watcher.h"
#include "rpc/grpc/server.h"
#include "rpc/socket.h"

enum {
    FOLDER_MODE = 0750
};

/* Absolute, since the host may change its working directory. */
static berth_status name_paths(struct plugin_manager *manager, const char *root, berth_error *error)
{
    char here[PATH_MAX] = "";
    if (!root || !*root)
        return FAIL(error, BERTH_BAD_INPUT, "the root directory has no name");
    if (*root != '/' && !getcwd(here, sizeof here))
        return FAIL_ERRNO(error, "cannot tell where %s is", root);
    int length = (int)strlen(root);
    while (length > 1 && root[length - 1] == '/')
        length--;
    manager->root = arena_printf(&manager->arena, "%s%s%.*s", here, *here ? "/" : "", length, root);
    if (!manager->root)
        return FAIL_MEMORY(error);
    manager->plugins_folder = arena_printf(&manager->arena, "%s/" PLUGINS_FOLDER, manager->root);
    manager->registry_folder = arena_printf(&manager->arena, "%s/" REGISTRY_FOLDER, manager->root);
    manager->manager_socket =
        arena_printf(&manager->arena, "%s/" PLUGINS_FOLDER "/" MANAGER_SOCKET, manager->root);
    return manager->plugins_folder && manager->registry_folder && manager->manager_socket
               ? BERTH_OK
               : FAIL_MEMORY(error);
}

static berth_status refuse_other_manager(const struct plugin_manager *manager, berth_error *error)
{
    bool listening;
    TRY(rpc_socket_probe(manager->manager_socket, &listening, error));
    if (!listening)
        return BERTH_OK;
    return FAIL(error, BERTH_CONFLICT,
                "another manager is listening on %s; stop it, or choose another root directory",
                manager->manager_socket);
}

static void plugin_manager_free(struct plugin_manager *manager)
{
    wakeup_close(&manager->stop);
    wakeup_close(&manager->plugin_finished);
    close_fd(&manager->folder_lock);
    pthread_cond_destroy(&manager->callers_left);
    pthread_mutex_destroy(&manager->lock);
    pthread_mutex_destroy(&manager->report_lock);
    arena_free(&manager->arena);
    free(manager);
}
DEFINE_CLEANUP(struct plugin_manager *, plugin_manager_free)

berth_status plugin_manager_open(struct plugin_manager **manager,
                                 const struct plugin_manager_settings *settings, berth_error *error)
{
    CLEANUP(plugin_manager_freep) struct plugin_manager *made = malloc(sizeof *made);
    if (!made)
        return FAIL_MEMORY(error);
    *made = (struct plugin_manager){
        .timeouts = settings->timeouts,
        .events = settings->events,
        .log = settings->log ? *settings->log : (berth_log){0},
        .folder_lock = -1,
        .stop.fd = -1,
        .plugin_finished.fd = -1,
        .report_lock = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .callers_left = PTHREAD_COND_INITIALIZER,
    };
    TRY(name_paths(made, settings->root, error));
    TRY(refuse_other_manager(made, error));
    TRY(ensure_folder(made->plugins_folder, FOLDER_MODE, error));
    /* Keeps out a second manager that starts before this one listens. */
    TRY(lock_folder(made->plugins_folder, &made->folder_lock, error));
    TRY(ensure_folder(made->registry_folder, FOLDER_MODE, error));
    TRY(wakeup_open(&made->stop, error));
    TRY(wakeup_open(&made->plugin_finished, error));
    *manager = STEAL(made);
    return BERTH_OK;
}

const char *plugin_manager_root(const struct plugin_manager *manager)
{
    return manager->root;
}

berth_status plugin_manager_serve(struct plugin_manager *manager, berth_error *error)
{
    /* Again, since a kubelet takes no lock. The server comes last: its socket says that all is ready. */
    TRY(refuse_other_manager(manager, error));
    TRY(watcher_start(manager, error));
    return register_server_start(manager, error);
}

void plugin_manager_stop(struct plugin_manager *manager)
{
    if (!manager)
        return;
    wakeup_raise(&manager->stop);
    plugins_dismiss(manager, NULL);
    rpc_server_close(STEAL(manager->server));
    watcher_close(STEAL(manager->watcher));
    plugins_reap(manager, true);
}

void plugin_manager_close(struct plugin_manager *manager)
{
    if (!manager)
        return;
    plugin_manager_stop(manager);
    pthread_mutex_lock(&manager->lock);
    while (manager->callers)
        pthread_cond_wait(&manager->callers_left, &manager->lock);
    pthread_mutex_unlock(&manager->lock);
    plugin_manager_free(manager);
}
