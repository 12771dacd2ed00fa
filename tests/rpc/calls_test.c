/* The client and the server against each other. */
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "rpc/grpc/client.h"
#include "rpc/socket.h"
#include "tests/rpc/echo_service.h"
#include "tests/support/check.h"

struct fixture {
    char folder[200];
    char path[220];
    struct rpc_server *server;
    atomic_int waiting;
    size_t descriptors;
};

struct caller {
    pthread_t thread;
    struct rpc_call call;
    enum rpc_outcome outcome;
    struct rpc_status status;
};

static size_t count_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    size_t count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static berth_status open_server(struct fixture *fixture, berth_error *error)
{
    return rpc_server_open(&fixture->server, fixture->path, echo_routes, COUNT_OF(echo_routes),
                           &fixture->waiting, error);
}

/* Every test's socket has a path that is too long for sun_path. */
static int set_up(void **state)
{
    struct fixture *fixture = *state = calloc(1, sizeof *fixture);
    fixture->descriptors = count_descriptors();
    snprintf(fixture->folder, sizeof fixture->folder, "/tmp/berth-%0120dXXXXXX", 0);
    snprintf(fixture->path, sizeof fixture->path, "%s/test.sock", mkdtemp(fixture->folder));
    return (int)open_server(fixture, NULL);
}

/* Fails if a socket or a descriptor is left. */
static int tear_down(void **state)
{
    CLEANUP(freep) struct fixture *fixture = *state;
    rpc_server_close(fixture->server);
    return rmdir(fixture->folder) < 0 || count_descriptors() != fixture->descriptors;
}

static void ask(struct caller *caller, char **words, size_t count)
{
    V1beta1__DeviceIds ids = {PROTOBUF_C_MESSAGE_INIT(&v1beta1__device_ids__descriptor), count, words};
    V1beta1__AllocateRequest request = {PROTOBUF_C_MESSAGE_INIT(&v1beta1__allocate_request__descriptor), 1,
                                        (V1beta1__DeviceIds *[]){&ids}};
    struct rpc_call call = caller->call;
    call.service = ECHO_SERVICE;
    call.method = "Allocate";
    call.request = &request;
    CLEANUP(arena_free) struct arena arena = {0};
    void *response;
    caller->outcome = rpc_unary(&call, &arena, &response, &caller->status);
}

static void *ask_to_wait(void *caller)
{
    ask(caller, (char *[]){"wait"}, 1);
    return NULL;
}

static void *ask_often(void *argument)
{
    struct caller *caller = argument;
    for (int i = 0; i < 50 && caller->outcome == RPC_DONE; i++)
        ask(caller, (char *[]){"twice", "a"}, 2);
    return NULL;
}

static void start(struct caller *caller, void *(*run)(void *))
{
    assert_ok(thread_start(&caller->thread, "caller", run, caller, &error));
}

static void finish(struct caller *caller, enum rpc_outcome outcome, enum rpc_code code)
{
    pthread_join(caller->thread, NULL);
    assert_int_equal(caller->status.code, code);
    assert_int_equal(caller->outcome, outcome);
}

static void await_waiting(struct fixture *fixture, int count)
{
    for (int64_t deadline = deadline_in(30000); fixture->waiting != count; usleep(1000))
        assert_true(clock_now() < deadline);
}

static void threads_call_at_once_beside_a_blocked_call_that_is_then_cancelled(void **state)
{
    struct fixture *fixture = *state;
    CLEANUP(wakeup_close) struct wakeup stop;
    assert_ok(wakeup_open(&stop, &error));
    struct caller blocked = {.call = {fixture->path, .stop = &stop}}, others[8];
    start(&blocked, ask_to_wait);
    await_waiting(fixture, 1);
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        others[i] = (struct caller){.call.socket = fixture->path};
        start(&others[i], ask_often);
    }
    for (size_t i = 0; i < COUNT_OF(others); i++)
        finish(&others[i], RPC_DONE, RPC_OK);
    wakeup_raise(&stop);
    finish(&blocked, RPC_UNCERTAIN, RPC_CANCELLED);
    await_waiting(fixture, 0);

    start(&blocked, ask_to_wait);
    finish(&blocked, RPC_REFUSED, RPC_CANCELLED);
}

static void a_deadline_frees_the_caller_and_the_handler(void **state)
{
    struct fixture *fixture = *state;
    struct caller caller = {.call = {fixture->path, .timeout_ms = 50}};
    start(&caller, ask_to_wait);
    finish(&caller, RPC_UNCERTAIN, RPC_DEADLINE_EXCEEDED);
    await_waiting(fixture, 0);
}

static void a_call_waits_for_its_server_only_when_asked_to(void **state)
{
    struct fixture *fixture = *state;
    rpc_server_close(STEAL(fixture->server));
    struct caller hasty = {.call.socket = fixture->path};
    struct caller limited = {.call = {fixture->path, .wait_for_server = true, .dial_timeout_ms = 20}};
    struct caller patient = {.call = {fixture->path, .wait_for_server = true}};
    start(&patient, ask_often);
    start(&hasty, ask_often);
    start(&limited, ask_often);
    finish(&hasty, RPC_REFUSED, RPC_UNAVAILABLE);
    finish(&limited, RPC_REFUSED, RPC_UNAVAILABLE);
    assert_contains(limited.status.message, "test.sock: No such file");
    assert_ok(open_server(fixture, &error));
    finish(&patient, RPC_DONE, RPC_OK);
}

static void a_socket_is_private_and_replaces_neither_a_live_one_nor_a_file(void **state)
{
    struct fixture *fixture = *state;
    struct stat file;
    assert_int_equal(stat(fixture->path, &file), 0);
    assert_int_equal(file.st_mode & 0777, 0600);
    assert_refused(open_server(fixture, &error), "another server is listening");

    unlink(fixture->path);
    close(creat(fixture->path, 0600));
    rpc_server_close(STEAL(fixture->server));
    assert_refused(open_server(fixture, &error), "is not a socket");
    unlink(fixture->path);
}

static void a_dead_socket_is_replaced(void **state)
{
    struct fixture *fixture = *state;
    rpc_server_close(STEAL(fixture->server));
    struct rpc_listener dead;
    assert_ok(rpc_listener_open(&dead, fixture->path, &error));
    close(dead.fd);
    free(dead.path);
    bool listening = true;
    assert_ok(rpc_socket_probe(fixture->path, &listening, &error));
    assert_false(listening);
    assert_ok(open_server(fixture, &error));
}

static void *read_mask(void *mask)
{
    pthread_sigmask(SIG_BLOCK, NULL, mask);
    return NULL;
}

static void threads_block_signals_and_their_starter_does_not(void **state)
{
    (void)state;
    pthread_t thread;
    sigset_t inside, outside;
    assert_ok(thread_start(&thread, "test", read_mask, &inside, &error));
    pthread_join(thread, NULL);
    read_mask(&outside);
    assert_true(sigismember(&inside, SIGTERM) && sigismember(&inside, SIGCHLD));
    assert_false(sigismember(&outside, SIGTERM));
}

int main(void)
{
#define WITH_SERVER(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        WITH_SERVER(threads_call_at_once_beside_a_blocked_call_that_is_then_cancelled),
        WITH_SERVER(a_deadline_frees_the_caller_and_the_handler),
        WITH_SERVER(a_call_waits_for_its_server_only_when_asked_to),
        WITH_SERVER(a_socket_is_private_and_replaces_neither_a_live_one_nor_a_file),
        WITH_SERVER(a_dead_socket_is_replaced),
        cmocka_unit_test(threads_block_signals_and_their_starter_does_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
