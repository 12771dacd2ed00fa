/* Each allocation fails in turn, on either side of a gRPC call and in ttrpc's messages; and each send. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "rpc/grpc/client.h"
#include "rpc/ttrpc/message.h"
#include "tests/rpc/echo_service.h"
#include "tests/support/sweep.h"

/* Longer than a frame of either protocol. */
static char word[20000];

/* Whether the call was done. If so, its answer is whole. */
static bool echo(const char *socket, struct rpc_status *status)
{
    V1beta1__DeviceIds ids = {PROTOBUF_C_MESSAGE_INIT(&v1beta1__device_ids__descriptor), 2,
                              (char *[]){"twice", word}};
    V1beta1__AllocateRequest request = {PROTOBUF_C_MESSAGE_INIT(&v1beta1__allocate_request__descriptor), 1,
                                        (V1beta1__DeviceIds *[]){&ids}};
    CLEANUP(arena_free) struct arena arena = {0};
    const V1beta1__AllocateResponse *response;
    if (rpc_unary(&(struct rpc_call){socket, ECHO_SERVICE, "Allocate", &request, .timeout_ms = 30000}, &arena,
                  &response, status) != RPC_DONE)
        return false;
    assert_string_equal(response->containers[0]->cdi_devices[1]->name, word);
    return true;
}

static void sweep_calls(void (*start_failing)(size_t))
{
    char folder[] = "/tmp/berth-test-XXXXXX", socket[64];
    snprintf(socket, sizeof socket, "%s/test.sock", mkdtemp(folder));
    struct rpc_server *server;
    struct rpc_status status;
    SWEEP(NULL, rpc_server_open(&server, socket, echo_routes, COUNT_OF(echo_routes), NULL, &error));
    size_t refused = 0;
    for (size_t at = 1, was_reached = true; was_reached; at++) {
        start_failing(at);
        bool is_done = echo(socket, &status);
        was_reached = stop_failing();
        refused += !is_done;
        /* Nobody is left to wait for the deadline, and the server goes on. */
        if (!is_done && (!was_reached || status.code == RPC_DEADLINE_EXCEEDED))
            fail_msg("failure %zu: %s", at, status.message);
        assert_true(echo(socket, &status));
    }
    assert_true(refused > 3);
    rpc_server_close(server);
    assert_int_equal(rmdir(folder), 0);
}

static void in_a_grpc_client(void **state)
{
    (void)state;
    sweep_calls(fail_allocation);
}

static void in_a_grpc_server(void **state)
{
    (void)state;
    sweep_calls(fail_allocation_of_other_threads);
}

static void at_each_send_of_either_side(void **state)
{
    (void)state;
    sweep_calls(fail_write);
}

static berth_status put_and_take(berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(text_free) struct text frames = {0};
    CLEANUP(mux_free) struct multiplexer mux = {0};
    Ttrpc__Request request = TTRPC__REQUEST__INIT;
    Ttrpc__Status payload = TTRPC__STATUS__INIT;
    const Ttrpc__Status *arrived;
    struct ttrpc_message message = {MUX_PLUGIN, 1, &request};
    request.service = request.method = "a";
    payload.message = word;
    TRY(ttrpc_put(&frames, &message, &payload, &arena, error));
    if (!mux_receive(&mux, frames.data, frames.length))
        return FAIL_MEMORY(error);
    TRY(ttrpc_take(&mux, &arena, &message, error));
    TRY(proto_unpack(&arena, &ttrpc__status__descriptor, message.request->payload.data,
                     message.request->payload.len, &arrived, error));
    assert_string_equal(arrived->message, word);
    return BERTH_OK;
}

static void in_ttrpc(void **state)
{
    (void)state;
    SWEEP(NULL, put_and_take(&error));
}

int main(void)
{
    memset(word, 'a', sizeof word - 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(in_a_grpc_client),
        cmocka_unit_test(in_a_grpc_server),
        cmocka_unit_test(at_each_send_of_either_side),
        cmocka_unit_test(in_ttrpc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
