/* Finds the device plugins, DRA drivers and CSI drivers under a root directory, and follows them. The calls
 * to them are in device_plugin/calls.h, dra_driver.h and csi_driver.h. Any thread may call, and a plugin that
 * hangs delays only the calls to itself. */
#pragma once

#include "base/error.h"
#include "rpc/grpc/status.h"

struct plugin_device {
    const char *id; /* not empty, and once in its list */
    bool healthy;
    berth_id_list numa_nodes; /* OS ids, which the machine may lack; none without NUMA information */
};

struct plugin_call_report {
    const char *plugin; /* a resource's or driver's name; "unknown" until it has given a valid one */
    const char *method; /* a constant, as "Allocate" */
    enum rpc_outcome outcome;
    enum rpc_code code;
    int64_t nanoseconds;
};

/* All must be set. Arguments last for the call. They may take a lock under which their owner calls
 * device_plugin_options, or asks which drivers are registered. They must not wait for a plugin, nor stop or
 * close the manager. */
struct plugin_manager_events {
    void *context;

    /* These two come from the manager's threads, one at a time and in order. `devices_listed` has the whole
     * list, in the plugin's order; the resource can be called from then on. After `devices_lost`, none of
     * its devices is healthy. A plugin takes over from an older one with its first list, and nothing more
     * is heard of the older. Stopping the manager loses nothing. */
    void (*devices_listed)(void *context, const char *resource, const struct plugin_device *devices,
                           size_t count);
    void (*devices_lost)(void *context, const char *resource);

    /* For each new socket of a driver, from one of the manager's threads. The driver can be called. */
    void (*driver_registered)(void *context, const char *driver);

    /* On the thread that made the call, so several may run at once. */
    void (*call_finished)(void *context, const struct plugin_call_report *report);
};

/* In milliseconds, and none is 0. `connect` is for a new plugin to start serving, and `options` for each call
 * that registers it. */
struct plugin_manager_timeouts {
    unsigned connect, options, preferred_allocation, allocate, pre_start, prepare, unprepare, volume;
};

struct plugin_manager_settings {
    const char *root;
    struct plugin_manager_timeouts timeouts;
    const berth_log *log; /* copied; may be NULL */
    struct plugin_manager_events events;
};

struct plugin_manager;

/* BERTH_CONFLICT, with nothing touched, if another manager has the root. Otherwise makes the root and its
 * device-plugins/ and plugins_registry/ as needed. No event comes before plugin_manager_serve. */
MUST_USE berth_status plugin_manager_open(struct plugin_manager **manager,
                                          const struct plugin_manager_settings *settings, berth_error *error);

/* The root directory, as an absolute path. */
const char *plugin_manager_root(const struct plugin_manager *manager);

/* Removes the sockets in device-plugins/, which tells plugins to register again, serves kubelet.sock
 * there, and watches plugins_registry/. Call it once; after a failure, close the manager. */
MUST_USE berth_status plugin_manager_serve(struct plugin_manager *manager, berth_error *error);

/* Ends calls in flight as uncertain, refuses later ones, and joins the manager's threads: afterwards only
 * `call_finished` can come. For an owner that has threads of its own to join before it closes the manager.
 * One thread at a time may stop or close, holding no lock that an event takes. Takes NULL. */
void plugin_manager_stop(struct plugin_manager *manager);

/* Stops, waits for calls in flight to return, and frees. Takes NULL. */
void plugin_manager_close(struct plugin_manager *manager);
DEFINE_CLEANUP(struct plugin_manager *, plugin_manager_close)
