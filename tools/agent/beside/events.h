/* Records Events in the API server, on a thread of its own. Any thread may call, and no call waits. */
#pragma once

#include "tools/common/apiclient/client.h"

struct event_subject {
    const char *namespace_name; /* NULL for the Node itself, which needs no other field */
    const char *name;
    const char *uid;
};

struct events;

/* Its arguments are borrowed. `host_root`, which may be NULL, is left out of the paths in messages. */
MUST_USE berth_status events_open(struct api_client *client, const char *node_name, const char *host_root,
                                  struct events **events, berth_error *error);

/* Queues a warning, and keeps trying while the server is away. A pod gets one Event for each reason, also
 * across restarts. The caller limits the rate; an Event that finds the queue full is dropped. */
void events_warn(struct events *events, struct event_subject subject, const char *reason,
                 const char *message);

void events_put_metrics(struct events *events, struct text *page);

/* Interrupts the client. Takes NULL. */
void events_close(struct events *events);
