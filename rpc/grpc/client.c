#include "rpc/grpc/client.h"

#include <errno.h>
#include <string.h>

#include "rpc/grpc/attempt.h"
#include "rpc/socket.h"

enum {
    FIRST_PAUSE_MS = 2,
    LONGEST_PAUSE_MS = 250,
    /* A server that is going away turns calls back unread; its successor may take them. */
    TURNED_BACK_RETRIES = 3,
};

struct answer {
    const ProtobufCMessageDescriptor *type;
    struct arena *arena; /* of a unary call */
    void *message;
    rpc_receiver *receive; /* of a stream */
    void *context;
};

static enum rpc_code keep_message(void *context, struct rpc_incoming *incoming, struct rpc_status *status)
{
    struct answer *answer = context;
    if (answer->message)
        return rpc_fail(status, RPC_INTERNAL, "the answer has more than one message");
    answer->message = rpc_incoming_unpack(incoming, answer->arena, answer->type, status);
    return answer->message ? RPC_OK : status->code;
}

static enum rpc_code pass_message_on(void *context, struct rpc_incoming *incoming, struct rpc_status *status)
{
    const struct answer *answer = context;
    CLEANUP(arena_free) struct arena arena = {0};
    const void *message = rpc_incoming_unpack(incoming, &arena, answer->type, status);
    if (!message)
        return status->code;
    if (!answer->receive(answer->context, message))
        return rpc_fail(status, RPC_CANCELLED, "the call was cancelled");
    return RPC_OK;
}

/* Explains errno, and returns whether dialling again may help. */
static bool note_dial_failure(const struct rpc_call *call, struct rpc_status *status)
{
    int cause = errno;
    char buffer[128];
    rpc_fail(status, RPC_UNAVAILABLE, "cannot connect to %s: %s", call->socket,
             strerror_r(cause, buffer, sizeof buffer));
    return cause == EAGAIN || (call->wait_for_server && (cause == ENOENT || cause == ECONNREFUSED));
}

static enum rpc_outcome try_until_sent(struct rpc_attempt *attempt, struct rpc_status *status)
{
    const struct rpc_call *call = attempt->call;
    int64_t give_up = call->dial_timeout_ms ? deadline_in(call->dial_timeout_ms) : attempt->deadline;
    unsigned retries = 0;
    for (unsigned pause = 0;; pause = MIN(MAX(2 * pause, FIRST_PAUSE_MS), LONGEST_PAUSE_MS)) {
        int64_t resume = clock_now() + pause * MILLISECOND;
        bool stopped = wakeup_wait(call->stop, MIN(resume, give_up));
        /* At the deadline, why the last try failed says more than the deadline does. */
        if (stopped ? rpc_attempt_is_over(attempt, true, status) : pause && clock_now() >= give_up)
            return RPC_REFUSED;
        int fd = rpc_socket_connect(call->socket);
        if (fd < 0 && !note_dial_failure(call, status))
            return RPC_REFUSED;
        if (fd < 0)
            continue;
        if (call->dial_timeout_ms)
            attempt->deadline = deadline_in(call->timeout_ms);
        enum rpc_outcome outcome = rpc_attempt_run(attempt, fd, status);
        if (status->sent || status->code != RPC_UNAVAILABLE || retries++ == TURNED_BACK_RETRIES)
            return outcome;
    }
}

static enum rpc_outcome make_call(const struct rpc_call *call, struct answer *answer,
                                  struct rpc_status *status)
{
    *status = (struct rpc_status){0};
    const ProtobufCMethodDescriptor *method =
        protobuf_c_service_descriptor_get_method_by_name(call->service, call->method);
    if (!method) {
        rpc_fail(status, RPC_INTERNAL, "%s has no method %s", call->service->name, call->method);
        return RPC_REFUSED;
    }
    answer->type = method->output;
    struct rpc_attempt attempt = {
        .call = call,
        .deadline = deadline_in(call->timeout_ms),
        .deliver = answer->receive ? pass_message_on : keep_message,
        .context = answer,
    };
    if (rpc_outgoing_pack(&attempt.request, call->request, status) != RPC_OK)
        return RPC_REFUSED;
    enum rpc_outcome outcome = try_until_sent(&attempt, status);
    free(attempt.request.bytes);
    if (outcome != RPC_DONE && !status->message[0])
        rpc_fail(status, status->code, "%s", rpc_code_name(status->code));
    return outcome;
}

enum rpc_outcome rpc_unary(const struct rpc_call *call, struct arena *arena, void *response,
                           struct rpc_status *status)
{
    struct answer answer = {.arena = arena};
    enum rpc_outcome outcome = make_call(call, &answer, status);
    if (outcome != RPC_DONE)
        return outcome;
    if (!answer.message) {
        rpc_fail(status, RPC_INTERNAL, "the answer has no message");
        return RPC_UNCERTAIN;
    }
    memcpy(response, &answer.message, sizeof answer.message);
    return RPC_DONE;
}

enum rpc_outcome rpc_follow(const struct rpc_call *call, rpc_receiver *receive, void *context,
                            struct rpc_status *status)
{
    struct answer answer = {.receive = receive, .context = context};
    return make_call(call, &answer, status);
}
