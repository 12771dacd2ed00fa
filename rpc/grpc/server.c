#include "rpc/grpc/server.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include "rpc/grpc/connection.h"
#include "rpc/socket.h"

enum {
    /* Without a pause, a listener that cannot accept for want of descriptors would spin. */
    ACCEPT_PAUSE_MS = 100,
    /* How long a stopping server waits for clients to read their last answers. */
    LINGER_MS = 200,
};

enum {
    WATCHED_WAKE,
    WATCHED_LISTENER,
    WATCHED_CONNECTIONS,
};

struct rpc_server {
    struct rpc_dispatcher dispatcher;
    pthread_t thread;

    /* The thread's own. The listener is closed once it is stopping. */
    struct rpc_listener listener;
    int64_t accept_from, linger_until;
    LIST_HEAD(, rpc_connection) connections;
    size_t connection_count;
    struct pollfd *watched;
};

static bool make_room_to_watch(struct rpc_server *server, size_t connections)
{
    struct pollfd *watched =
        reallocarray(server->watched, WATCHED_CONNECTIONS + connections, sizeof *watched);
    if (watched)
        server->watched = watched;
    return watched;
}

static bool accept_connection(struct rpc_server *server)
{
    if (!make_room_to_watch(server, server->connection_count + 1))
        return false;
    int fd = accept4(server->listener.fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        return errno == EAGAIN || errno == ECONNABORTED;
    struct rpc_connection *connection = rpc_connection_open(fd, &server->dispatcher);
    if (!connection)
        return false;
    LIST_INSERT_HEAD(&server->connections, connection, entry);
    server->connection_count++;
    return true;
}

static void drop_connection(struct rpc_server *server, struct rpc_connection *connection)
{
    LIST_REMOVE(connection, entry);
    server->connection_count--;
    rpc_connection_close(connection);
}

static void answer_calls(struct rpc_server *server)
{
    int64_t now = clock_now();
    for (struct rpc_served_call *call = LIST_FIRST(&server->dispatcher.calls); call;
         call = LIST_NEXT(call, entry)) {
        if (rpc_served_call_collect(call)) {
            rpc_connection_answer(call);
        } else if (now >= call->deadline && !call->answered) {
            rpc_connection_refuse(call, RPC_DEADLINE_EXCEEDED, "the deadline passed");
            call->abandoned = true;
        } else if (server->listener.fd < 0 && !call->running) {
            rpc_connection_refuse(call, RPC_UNAVAILABLE, "the server is stopping");
        }
    }
}

static void write_connections(struct rpc_server *server)
{
    for (struct rpc_connection *connection = LIST_FIRST(&server->connections), *next; connection;
         connection = next) {
        next = LIST_NEXT(connection, entry);
        rpc_link_write(&connection->link);
        if (!rpc_link_events(&connection->link))
            drop_connection(server, connection);
    }
}

/* Frees the calls that are over, and returns the first deadline among the others. */
static int64_t sweep_calls(struct rpc_server *server)
{
    int64_t first = DEADLINE_NEVER;
    for (struct rpc_served_call *call = LIST_FIRST(&server->dispatcher.calls), *next; call; call = next) {
        next = LIST_NEXT(call, entry);
        if (!call->connection && !call->running)
            rpc_served_call_free(call);
        else if (call->connection && !call->answered)
            first = MIN(first, call->deadline);
    }
    return first;
}

static bool has_stopped(struct rpc_server *server)
{
    if (server->listener.fd >= 0 || server->dispatcher.running)
        return false;
    if (server->linger_until == DEADLINE_NEVER)
        server->linger_until = deadline_in(LINGER_MS);
    return LIST_EMPTY(&server->dispatcher.calls) || clock_now() >= server->linger_until;
}

static void wait_for_events(struct rpc_server *server, int64_t deadline)
{
    bool paused = clock_now() < server->accept_from;
    struct pollfd *watched = server->watched;
    watched[WATCHED_WAKE] = (struct pollfd){server->dispatcher.wake.fd, POLLIN};
    watched[WATCHED_LISTENER] = (struct pollfd){paused ? -1 : server->listener.fd, POLLIN};
    size_t count = WATCHED_CONNECTIONS;
    struct rpc_connection *connection;
    LIST_FOREACH (connection, &server->connections, entry)
        watched[count++] = (struct pollfd){connection->link.fd, rpc_link_events(&connection->link)};
    poll(watched, count, poll_timeout(paused ? MIN(deadline, server->accept_from) : deadline));
}

static void take_events(struct rpc_server *server)
{
    const struct pollfd *watched = &server->watched[WATCHED_CONNECTIONS];
    struct rpc_connection *connection;
    LIST_FOREACH (connection, &server->connections, entry)
        if ((watched++)->revents & ~POLLOUT)
            rpc_link_read(&connection->link);
    if (server->watched[WATCHED_WAKE].revents)
        wakeup_lower(&server->dispatcher.wake);
    if (server->watched[WATCHED_LISTENER].revents && !accept_connection(server))
        server->accept_from = deadline_in(ACCEPT_PAUSE_MS);
    if (server->listener.fd < 0 || !server->dispatcher.stopping)
        return;
    rpc_listener_close(&server->listener);
    LIST_FOREACH (connection, &server->connections, entry)
        rpc_connection_go_away(connection);
}

static void *serve(void *argument)
{
    struct rpc_server *server = argument;
    for (int64_t deadline = DEADLINE_NEVER; !has_stopped(server); deadline = sweep_calls(server)) {
        wait_for_events(server, MIN(deadline, server->linger_until));
        take_events(server);
        answer_calls(server);
        write_connections(server);
    }
    while (!LIST_EMPTY(&server->connections))
        drop_connection(server, LIST_FIRST(&server->connections));
    sweep_calls(server);
    return NULL;
}

static void server_free(struct rpc_server *server)
{
    rpc_listener_close(&server->listener);
    wakeup_close(&server->dispatcher.wake);
    free(server->watched);
    free(server);
}
DEFINE_CLEANUP(struct rpc_server *, server_free)

berth_status rpc_server_open(struct rpc_server **server, const char *socket, const struct rpc_route *routes,
                             size_t route_count, void *context, berth_error *error)
{
    for (size_t i = 0; i < route_count; i++)
        if (!protobuf_c_service_descriptor_get_method_by_name(routes[i].service, routes[i].method))
            return FAIL(error, BERTH_BAD_INPUT, "%s has no method %s", routes[i].service->name,
                        routes[i].method);
    CLEANUP(server_freep) struct rpc_server *made = malloc(sizeof *made);
    if (!made)
        return FAIL_MEMORY(error);
    *made = (struct rpc_server){
        .dispatcher = {routes, route_count, context, .wake.fd = -1},
        .listener.fd = -1,
        .linger_until = DEADLINE_NEVER,
    };
    if (!make_room_to_watch(made, 0))
        return FAIL_MEMORY(error);
    TRY(wakeup_open(&made->dispatcher.wake, error));
    TRY(rpc_listener_open(&made->listener, socket, error));
    TRY(thread_start(&made->thread, "berth-server", serve, made, error));
    *server = STEAL(made);
    return BERTH_OK;
}

void rpc_server_stop(struct rpc_server *server)
{
    if (!server)
        return;
    server->dispatcher.stopping = true;
    wakeup_raise(&server->dispatcher.wake);
}

void rpc_server_close(struct rpc_server *server)
{
    if (!server)
        return;
    rpc_server_stop(server);
    pthread_join(server->thread, NULL);
    server_free(server);
}
