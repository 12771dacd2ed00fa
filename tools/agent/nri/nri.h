/* The agent as an NRI plugin: it sets the CPUs and memory nodes of containers, through the container runtime.
 * It has two threads of its own: one answers the runtime, and one saves the state. Any thread may call. */
#pragma once

#include "tools/common/apiclient/watch.h"
#include "tools/common/library.h"

struct nri_event_on_pod {
    const char *namespace_name, *name, *uid;
    const char *reason, *message;
};

/* All that it points to is borrowed until nri_close. */
struct nri_settings {
    const char *socket;
    const char *root_dir;
    const char *pod_resources_socket;
    const char *node_name;
    /* These two must not wait, since the runtime does meanwhile. */
    void (*record_event)(void *context, const struct nri_event_on_pod *event);
    void (*changed)(void *context); /* what pods hold */
    void *context;
};

struct nri;

/* Reads the saved state, and dials the runtime for as long as it is open. BERTH_CONFLICT if another agent has
 * the folder. */
MUST_USE berth_status nri_open(const struct nri_settings *settings, const berth_machine *machine,
                               const berth_config *config, struct nri **nri, berth_error *error);

/* Whether to pin. Nothing is dialled before the first call. With false it answers the runtime all the same,
 * which may require the plugin, but changes nothing. */
void nri_set_pinning(struct nri *nri, bool pins);

/* For the watch on the node's pods. */
MUST_USE berth_status nri_note_pod(struct nri *nri, const struct api_object *pod, berth_error *error);
void nri_note_caught_up(struct nri *nri, bool caught_up);

/* The node that holds its pods, to be told of ResourceSlices. */
berth_node *nri_node(struct nri *nri);

/* `json` is PodResources' answer to GetAllocatableResources. */
MUST_USE berth_status nri_set_devices(struct nri *nri, const char *json, size_t length, berth_error *error);

/* Whether it is connected, and has had the runtime's list. */
bool nri_is_synchronized(struct nri *nri);

/* Sets `node` to a copy of the plugin's, with a place also for each pod of `kubelet` that has no sandbox yet.
 */
MUST_USE berth_status nri_foresee(struct nri *nri, berth_node *kubelet, berth_node **node,
                                  berth_error *error);

/* Takes NULL. */
void nri_close(struct nri *nri);
