/* The manager's insides: its plugins and drivers, each with a thread that lives as long as its registration.
 */
#pragma once

#include <sys/queue.h>

#include "plugins/device_plugin/calls.h"
#include "rpc/grpc/client.h"

#define PLUGINS_FOLDER "device-plugins"
#define REGISTRY_FOLDER "plugins_registry"
#define MANAGER_SOCKET "kubelet.sock"

enum plugin_kind {
    PLUGIN_UNKNOWN,
    PLUGIN_DEVICE_PLUGIN,
    PLUGIN_DRIVER,
};

struct plugin_identity {
    enum plugin_kind kind;
    const char *name;
    const char *endpoint;
    struct plugin_options options; /* of a device plugin */
    bool only_older_service;       /* of a driver */
};

struct plugin {
    LIST_ENTRY(plugin) entry;
    struct plugin_manager *manager;
    pthread_t thread;
    void (*run)(struct plugin *plugin);
    struct wakeup stop;
    struct arena arena; /* its thread's */
    const char *socket; /* by which it registered */
    const char *label;  /* the name that it registered with, if that route has one */

    /* Its own thread may change the identity until it is live; others read it only from then on. */
    struct plugin_identity identity;
    bool live, dismissed, finished; /* under the lock */
};

struct plugin_manager {
    struct plugin_manager_timeouts timeouts;
    struct plugin_manager_events events;
    berth_log log;
    struct arena arena;
    const char *root, *plugins_folder, *registry_folder, *manager_socket;
    int folder_lock;

    struct rpc_server *server;
    struct watcher *watcher;
    struct wakeup stop;
    struct wakeup plugin_finished;

    /* Held across the events about devices, to keep them in order. Taken before `lock`. */
    pthread_mutex_t report_lock;

    /* Never held across an event, the log or a call. */
    pthread_mutex_t lock;
    pthread_cond_t callers_left;
    LIST_HEAD(, plugin) plugins; /* the newest first */
    size_t callers;
    bool stopping;
};

/* Starts `run` on a new plugin's thread, and dismisses an older plugin of that socket and name that is not
 * live.
 */
MUST_USE berth_status plugins_start(struct plugin_manager *manager, const char *socket, const char *name,
                                    void (*run)(struct plugin *), berth_error *error);

/* Has the plugins of that socket end; NULL stands for all, and for the manager's end. */
void plugins_dismiss(struct plugin_manager *manager, const char *socket);

/* Joins and frees those that have finished, or all once they are dismissed. */
void plugins_reap(struct plugin_manager *manager, bool all);

/* Makes it callable; a device plugin takes the place of older ones. False if it has no place any more. */
bool plugin_go_live(struct plugin *plugin);

/* True if it was live, and the manager goes on. */
bool plugin_retire(struct plugin *plugin);

/* The newest callable plugin of that name after `after`, which may be NULL. Hold the lock. */
struct plugin *plugins_find(struct plugin_manager *manager, enum plugin_kind kind, const char *name,
                            const struct plugin *after);

/* Keeps plugin_manager_close from freeing the manager meanwhile: CLEANUP(plugin_manager_leave) struct manager
 * *visit = plugin_manager_enter(manager). */
struct plugin_manager *plugin_manager_enter(struct plugin_manager *manager);
void plugin_manager_leave(struct plugin_manager **visit);
