/* A server's side of one connection: turns its streams into calls, and their results into answers. */
#pragma once

#include "rpc/grpc/dispatch.h"
#include "rpc/grpc/link.h"

struct rpc_connection {
    struct rpc_link link;
    LIST_ENTRY(rpc_connection) entry;
    struct rpc_dispatcher *dispatcher;
    pid_t caller;
};

/* Takes `fd`, even when it returns NULL. */
struct rpc_connection *rpc_connection_open(int fd, struct rpc_dispatcher *dispatcher);

/* Abandons its calls. */
void rpc_connection_close(struct rpc_connection *connection);

/* Tells the client to make no more calls here. */
void rpc_connection_go_away(struct rpc_connection *connection);

/* Both do nothing to a call that is answered, or whose stream is closed. */
void rpc_connection_answer(struct rpc_served_call *call);
void rpc_connection_refuse(struct rpc_served_call *call, enum rpc_code code, const char *message);
