/* Finds a running kubelet's folder and configuration, from its command line and the usual places. */
#pragma once

#include "base/arena.h"
#include "base/os.h"
#include "rpc/kubelet_layout.h"
#include "tools/common/library.h"

struct kubelet {
    const char *host_root; /* "" for this machine's own */
    const char *folder;
    const char *devices_root; /* the folder that has PLUGINS_FOLDER */
    const char *pod_resources_socket;
    char **words;              /* its command line, up to a NULL; NULL when no process was found */
    const struct wakeup *stop; /* may be NULL; raising it ends a call to PodResources */
    bool out_of_memory;
    struct arena arena;
};

/* Fills in the rest from `host_root`, and from `folder` when that is set. */
MUST_USE berth_status kubelet_find(struct kubelet *kubelet, berth_error *error);

/* Its configuration file with its drop-ins and flags applied. `config` stays NULL when there is none of them.
 * `version` is the Node's, or NULL. */
MUST_USE berth_status kubelet_config(struct kubelet *kubelet, const char *version, const berth_log *log,
                                     berth_config **config, berth_error *error);

void kubelet_free(struct kubelet *kubelet);
