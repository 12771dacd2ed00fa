/* The agent beside a kubelet. It changes nothing on the node, and tells the API server what it sees.
 *   beside.c           its parts, the watches that feed them, and its metrics
 *   round.c            what it does after each change: read the node, report it, replay admissions
 *   reading.c          the kubelet's files as a node; file_watch.c says when they change
 *   pods.c             the node's pods, from the API server
 *   publisher.c        the BerthNode
 *   replay.c           the kubelet's decisions made again, on the states of past.c
 *   rejection_event.c  and start_warning.c: the Events, which events.c sends and rate_limit.c limits */
#pragma once

#include "tools/agent/beside/file_watch.h"
#include "tools/agent/beside/publisher.h"
#include "tools/agent/beside/replay.h"
#include "tools/agent/beside/start_warning.h"
#include "tools/agent/nri/pinning.h"
#include "tools/common/daemon/http_server.h"

/* What the API server has told. */
struct cluster_news {
    pthread_mutex_t lock;
    struct node_pods pods;
    struct text node; /* the Node object; empty when there is none */
    char node_uid[64], kubelet_version[64];
    bool node_caught_up, node_deleted;
};

struct beside {
    const char *node_name;
    struct api_client *client;
    struct text pod_selector, node_selector;
    struct api_watcher pod_watcher, node_watcher;
    struct api_watch *pod_watch, *node_watch;
    struct cluster_news news;
    struct publisher *publisher;
    struct events *events;
    struct pinning *pinning; /* NULL without --nri */
    struct http_server *http;
    struct wakeup changed, stop;
    pthread_t thread;
    bool running;

    pthread_mutex_t view_lock;
    const berth_view *view; /* of the last report, for the metrics */

    /* Of the rounds' thread. */
    struct file_watch files;
    struct reading reading;
    struct replays replays;
    struct start_warning start_warning;
    int64_t doubtful_since; /* when readings began to have other unknowns than the report; or 0 */
    unsigned troubled_rounds;
    uint64_t reported_unknowns; /* their hash */
};

/* Starts its threads. `arguments` is borrowed. Close it after a failure too. */
MUST_USE berth_status beside_open(const struct arguments *arguments, struct beside **beside,
                                  berth_error *error);

/* Takes NULL. */
void beside_close(struct beside *beside);

/* round.c: the rounds' thread, until `stop` is raised. It takes the struct beside. */
void *beside_run_rounds(void *context);
