/* The thread that dials the runtime and moves a session's bytes, and what it shares with the others. */
#pragma once

#include <stdatomic.h>

#include "tools/agent/nri/plugin.h"

enum mode {
    MODE_UNDECIDED,
    MODE_PASSIVE,
    MODE_PINNING,
};

struct nri {
    pthread_mutex_t lock; /* covers the plugin and `unsaved`, and is never held for the disk or the socket */
    struct plugin plugin;
    bool unsaved;
    _Atomic enum mode mode;
    atomic_bool synchronized, stopping;
    struct wakeup wake_runtime_thread, wake_saver;
    pthread_t runtime_thread, saver;
    bool has_runtime_thread, has_saver;
    int folder_lock;
    struct text state_path;
};

/* Tells the saver and the owner if what pods hold has changed. Hold the lock. */
void announce_changes(struct nri *nri);

/* The thread, until `stopping`. */
void *follow_runtime(void *argument);
