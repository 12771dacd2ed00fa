/* The list of plugins and drivers that the manager knows. Each has a thread for as long as it is listed. */
#pragma once

#include <sys/queue.h>

#include "plugins/device_plugin/calls.h"
#include "rpc/grpc/client.h"
#include "rpc/kubelet_layout.h"

enum plugin_kind {
    PLUGIN_UNKNOWN,
    PLUGIN_DEVICE_PLUGIN,
    PLUGIN_DRA_DRIVER,
    PLUGIN_CSI_DRIVER,
};

struct plugin_identity {
    enum plugin_kind kind;
    const char *name;
    const char *endpoint;
    struct plugin_options options; /* of a device plugin */
    bool only_older_service;       /* of a DRA driver */
    const char *csi_version;       /* these two are a CSI driver's */
    int64_t volume_limit;
};

struct plugin;

/* Connects to the plugin and follows it until it is lost. Returns whether another attempt may help. */
typedef bool plugin_attempt(struct plugin *plugin);

struct plugin {
    LIST_ENTRY(plugin) entry;
    struct plugin_manager *manager;
    pthread_t thread;
    plugin_attempt *attempt;
    struct wakeup stop;
    char *socket; /* by which it registered */
    char *label;  /* the resource that it gave to Register, or UNKNOWN_PLUGIN */

    struct arena arena;           /* its thread's, for one attempt */
    enum rpc_code logged_failure; /* its thread's: a failure that repeats is logged once */

    /* Its own thread may change the identity while it is not live; others read it only while it is. */
    struct plugin_identity identity;
    bool live, retrying, dismissed, finished; /* written under the lock */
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

/* Adds a plugin, whose thread repeats `attempt` with growing pauses for as long as its socket is there. */
MUST_USE berth_status plugins_start(struct plugin_manager *manager, const char *socket, const char *label,
                                    plugin_attempt *attempt, berth_error *error);

/* Tells the threads of that socket's plugins to end. With NULL it tells all, and no plugin can be added. */
void plugins_dismiss(struct plugin_manager *manager, const char *socket);

/* Joins and frees the plugins that have finished. With `all`, it waits for the others too. */
void plugins_reap(struct plugin_manager *manager, bool all);

/* Makes it callable; a device plugin replaces older ones of its resource. False if it is dismissed, which
 * it now is if a newer one has the resource. */
bool plugin_go_live(struct plugin *plugin);

/* Makes it uncallable. Returns whether that is a loss to report: it was live, and the manager is not
 * stopping. */
bool plugin_retire(struct plugin *plugin);

/* The newest callable plugin of that name after `after`, which may be NULL. Hold the lock. */
struct plugin *plugins_find(struct plugin_manager *manager, enum plugin_kind kind, const char *name,
                            const struct plugin *after);

/* plugin_manager_close waits for every thread that has entered to leave. Leave by CLEANUP. */
struct plugin_manager *plugin_manager_enter(struct plugin_manager *manager);
void plugin_manager_leave(struct plugin_manager **entered);
