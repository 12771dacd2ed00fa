/* The running agent, and what the methods of its two services share. */
#pragma once

#include "rpc/grpc/server.h"
#include "tools/agent/metrics.h"
#include "tools/agent/protocol.h"
#include "tools/agent/transfers.h"
#include "tools/common/library.h"
#include "tools/common/output.h"

struct agent {
    berth_machine *machine;
    berth_config *config;
    berth_node *node;
    struct metrics metrics;
    struct transfers transfers;
    const char *history_path; /* what berth_reader_save gave last */
    pthread_mutex_t
        history_lock; /* covers that file; taken before the node's lock, and never held for a plugin */
};

/* A method fills in the exchange's response, which may point only into the exchange's arena. */
typedef berth_status agent_method(struct agent *agent, struct rpc_exchange *exchange, berth_error *error);

/* Runs a method, and turns its error into gRPC's. */
enum rpc_code agent_serve(struct agent *agent, struct rpc_exchange *exchange, agent_method *method);

/* Defines on_METHOD, for a table of routes. */
#define DEFINE_HANDLER(method)                                                                               \
    static enum rpc_code on_##method(void *agent, struct rpc_exchange *exchange)                             \
    {                                                                                                        \
        return agent_serve(agent, exchange, method);                                                         \
    }

/* Makes the response stand alone, for one that points into what is about to be freed. */
MUST_USE berth_status response_detach(struct rpc_exchange *exchange, berth_error *error);

/* An empty output in the form that a request asks for; `display` may be NULL. */
struct output output_for_display(const Berth__V1__Display *display);

/* Puts `out` into the exchange's Report, and leaves one that is too large to be downloaded. */
MUST_USE berth_status report_deliver(struct agent *agent, struct rpc_exchange *exchange, struct output *out,
                                     berth_error *error);

/* A copy of the pod's names, or NULL. */
Berth__V1__Pod *pod_message(const berth_decision *decision, struct arena *arena);

/* The newest pod that the message names, or NULL. */
const berth_decision *find_pod(const berth_view *view, const Berth__V1__Pod *wanted);
bool is_named(const berth_decision *decision, const Berth__V1__Pod *wanted);

MUST_USE agent_method admit_documents;

MUST_USE berth_status api_open(struct agent *agent, const char *socket, struct rpc_server **server,
                               berth_error *error);
MUST_USE berth_status pod_resources_open(struct agent *agent, const char *socket, struct rpc_server **server,
                                         berth_error *error);
