/* Gives the input, as the frames after a greeting, to a client's call and to a server's connection. */
#include <sys/socket.h>
#include <unistd.h>

#include "plugins/device_plugin/calls.h"
#include "rpc/grpc/attempt.h"
#include "rpc/grpc/connection.h"
#include "tests/rpc/echo_service.h"

/* Less than a socket buffers, so that writing it all first does not block. */
enum {
    LONGEST_INPUT = 64 << 10
};

#define EMPTY_SETTINGS "\0\0\0\4\0\0\0\0\0"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void feed(int ends[2], const char *greeting, size_t greeting_size, const uint8_t *bytes, size_t size)
{
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) < 0 ||
        write(ends[1], greeting, greeting_size) < 0 || write(ends[1], bytes, size) != (ssize_t)size)
        abort();
    shutdown(ends[1], SHUT_WR);
}

static enum rpc_code read_message(void *context, struct rpc_incoming *message, struct rpc_status *status)
{
    (void)context;
    CLEANUP(arena_free) struct arena arena = {0};
    struct plugin_allocation allocation;
    if (plugin_allocation_unpack(message->body.data, message->body.length, &arena, &allocation, NULL) ==
            BERTH_OK &&
        allocation.env_count && !allocation.envs[0].value)
        abort();
    return rpc_incoming_unpack(message, &arena, &v1beta1__device_list__descriptor, status) ? RPC_OK
                                                                                           : status->code;
}

static void fuzz_client(const uint8_t *bytes, size_t size)
{
    int ends[2];
    feed(ends, EMPTY_SETTINGS, sizeof EMPTY_SETTINGS - 1, bytes, size);
    const struct rpc_attempt attempt = {
        .call = &(struct rpc_call){"", ECHO_SERVICE, "ListAndWatch"},
        .request = {(uint8_t[RPC_PREFIX_SIZE]){0}, RPC_PREFIX_SIZE},
        .deadline = DEADLINE_NEVER,
        .deliver = read_message,
    };
    struct rpc_status status;
    if ((rpc_attempt_run(&attempt, ends[0], &status) == RPC_DONE) != (status.code == RPC_OK))
        abort();
    close(ends[1]);
}

static void answer_all(struct rpc_dispatcher *dispatcher)
{
    while (dispatcher->running) {
        for (struct rpc_served_call *call = LIST_FIRST(&dispatcher->calls); call;
             call = LIST_NEXT(call, entry)) {
            call->abandoned = true;
            if (rpc_served_call_collect(call))
                rpc_connection_answer(call);
        }
        sched_yield();
    }
}

static void fuzz_server(const uint8_t *bytes, size_t size)
{
    static const char greeting[] = NGHTTP2_CLIENT_MAGIC EMPTY_SETTINGS;
    int ends[2];
    feed(ends, greeting, sizeof greeting - 1, bytes, size);
    struct rpc_dispatcher dispatcher = {echo_routes, COUNT_OF(echo_routes), .wake.fd = -1};
    struct rpc_connection *connection = rpc_connection_open(ends[0], &dispatcher);
    while (rpc_link_events(&connection->link)) {
        rpc_link_read(&connection->link);
        answer_all(&dispatcher);
        rpc_link_write(&connection->link);
    }
    rpc_connection_close(connection);
    while (!LIST_EMPTY(&dispatcher.calls))
        rpc_served_call_free(LIST_FIRST(&dispatcher.calls));
    if (dispatcher.half_sent_bytes)
        abort();
    close(ends[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size <= LONGEST_INPUT) {
        fuzz_client(bytes, size);
        fuzz_server(bytes, size);
    }
    return 0;
}
