/* Follows the objects of one kind, on a thread of its own: lists them, then watches. It outlasts expired
 * versions, restarts of the server and refusals, and tells only of what has really changed. */
#pragma once

#include "tools/common/apiclient/client.h"

/* Valid during the call only. */
struct api_object {
    const char *namespace_name; /* "" for a kind without one */
    const char *name;
    const char *uid;
    /* The whole object, with its kind and apiVersion and a final NUL. It is not checked, and may be past a
     * reader's limits. NULL when it is deleted. */
    const char *json;
    size_t length;
    bool deleted;
};

/* It and its strings are borrowed until the watch is closed. The calls come from the watch's thread. */
struct api_watcher {
    const char *api_version;    /* "v1", "resource.k8s.io/v1" */
    const char *kind;           /* "Pod" */
    const char *resource;       /* "pods" */
    const char *field_selector; /* may be NULL */
    /* Where the server lacks the kind or forbids it, there are no objects, and it asks again every minute. */
    bool optional;
    /* An object that replaces another of its name comes after that one's deletion. After a failure the watch
     * lists again, and offers the object anew: so fail only for what may pass, such as want of memory. */
    berth_status (*changed)(void *context, const struct api_object *object, berth_error *error);
    /* May be NULL. True when `changed` has had all that there is; false when the server is lost. */
    void (*caught_up)(void *context, bool caught_up);
    void *context;
};

struct api_watch;

MUST_USE berth_status api_watch_open(struct api_client *client, const struct api_watcher *watcher,
                                     struct api_watch **watch, berth_error *error);

/* Interrupts the client, with all its other watches and requests, and waits for the thread. Takes NULL. */
void api_watch_close(struct api_watch *watch);
