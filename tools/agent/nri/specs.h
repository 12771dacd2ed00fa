/* The node's pods as the API server has them. The watch's thread writes, and the plugin's thread reads. */
#pragma once

#include "base/table.h"
#include "tools/common/apiclient/watch.h"
#include "tools/common/library.h"

struct spec {
    berth_pod *pod; /* NULL if it cannot be read */
    bool has_devices;
};

enum pod_fate {
    FATE_UNKNOWN,  /* the server is away */
    FATE_UNLISTED, /* it has no such pod */
    FATE_ENDED,
    FATE_MAY_END, /* being deleted, or its containers are not always restarted */
    FATE_STAYS,
};

struct specs {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct table by_uid;
    bool caught_up;
};

#define SPECS_INIT                                                                                           \
    {                                                                                                        \
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER                                                  \
    }

MUST_USE berth_status specs_note(struct specs *specs, const struct api_object *object, berth_error *error);
void specs_set_caught_up(struct specs *specs, bool caught_up);
void specs_await_caught_up(struct specs *specs, int64_t deadline);

/* Sets `spec` to a copy, if there is one. While the watch is up, it waits until the deadline for the pod to
 * arrive, since the kubelet's own watch may be ahead. */
bool specs_copy(struct specs *specs, const char *uid, int64_t deadline, struct spec *spec);

enum pod_fate specs_fate(struct specs *specs, const char *uid);

void specs_free(struct specs *specs);
