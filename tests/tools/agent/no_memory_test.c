/* Each allocation fails in turn while the agent reads a kubelet's host. It never takes that for an answer. */
#include "rpc/grpc/server.h"
#include "rpc/pod_resources.pb-c.h"
#include "tests/support/api_server.h"
#include "tests/support/files.h"
#include "tests/support/folder.h"
#include "tests/support/sweep.h"
#include "tools/agent/command.h"
#include "tools/agent/nri/pinning.h"

static char root[] = "/tmp/berth-test-XXXXXX";
static struct arena arena;

/* Makes the folders above it. */
static char *in_root(const char *name)
{
    char *path = arena_printf(&arena, "%s/%s", root, name);
    make_folders_above(path);
    return path;
}

#define PUT_FILE(name, bytes) put_bytes(in_root(name), bytes, sizeof(bytes) - 1)

static int make_host(void **state)
{
    (void)state;
    assert_non_null(mkdtemp(root));
    PUT_FILE("proc/7/cmdline", "/usr/bin/kubelet\0--root-dir=/data\0");
    PUT_FILE("data/cpu_manager_state", "{\"policyName\":\"static\"}");
    PUT_FILE("data/device-plugins/kubelet_internal_checkpoint", "{}");
    PUT_FILE("policy.yaml", STATIC_CPUS);
    return 0;
}

static int remove_host(void **state)
{
    (void)state;
    arena_free(&arena);
    return remove_folder(root);
}

static enum rpc_code answer_nothing(void *context, struct rpc_exchange *exchange)
{
    (void)context;
    (void)exchange;
    return RPC_OK;
}

static void a_reading_that_failed_does_not_spoil_the_next(void **state)
{
    (void)state;
    static const struct rpc_route routes[] = {
        {&v1__pod_resources_lister__descriptor, "List", answer_nothing},
        {&v1__pod_resources_lister__descriptor, "GetAllocatableResources", answer_nothing}};
    CLEANUP(kubelet_free) struct kubelet kubelet = {root};
    struct rpc_server *server;
    assert_ok(kubelet_find(&kubelet, &error));
    assert_ok(rpc_server_open(&server, in_root("data/" POD_RESOURCES_SOCKET), routes, COUNT_OF(routes), NULL,
                              &error));
    for (size_t at = 1, was_reached = true; was_reached; at++) {
        CLEANUP(kubelet_state_free) struct kubelet_state read = {0};
        fail_allocation(at);
        berth_status status = kubelet_state_read(&kubelet, &read, NULL, NULL, NULL);
        was_reached = stop_failing();
        assert_true((status == BERTH_NO_MEMORY || !read.answered) == was_reached);
        assert_ok(kubelet_state_read(&kubelet, &read, NULL, NULL, &error));
        assert_true(read.answered && read.settled);
    }
    rpc_server_close(server);
}

static const char *refuse(const char *request)
{
    (void)request;
    return "404 {}";
}

static void pinning_does_not_start_while_the_kubelet_pins(void **state)
{
    (void)state;
    char *words[] = {"--nri",    in_root("none.sock"),   "--root-dir",  in_root("state"),
                     "--policy", in_root("policy.yaml"), "--node-name", "n",
                     NULL};
    CLEANUP(arguments_free) struct arguments arguments = {0};
    berth_node *node = open_node(TWO_SOCKETS, POLICY("none"), NULL);
    struct reading reading = {&arguments, .kubelet = {root},
                              .in_force.machine = (berth_machine *)berth_node_machine(node)};
    struct api_server server = {refuse};
    struct api_client *client;
    struct events *events;
    struct pinning *pinning;
    struct wakeup changed;
    api_server_start(&server);
    assert_ok(arguments_parse(&agent_command, words, &arguments, &error));
    assert_ok(kubelet_find(&reading.kubelet, &error));
    assert_ok(wakeup_open(&changed, &error));
    assert_ok(api_client_open(server.kubeconfig, "test", NULL, &client, &error));
    assert_ok(events_open(client, "n", NULL, &events, &error));
    assert_ok(pinning_open(&reading, client, events, &changed, &pinning, &error));
    for (size_t at = 1, was_reached = true; was_reached; at++) {
        berth_node *joined = NULL;
        fail_allocation(at);
        pinning_follow_kubelet(pinning, &reading);
        was_reached = stop_failing();
        assert_ok(pinning_join(pinning, node, &joined, &error));
        assert_null(joined);
    }
    pinning_close(pinning);
    events_close(events);
    api_client_close(client);
    api_server_stop(&server);
    wakeup_close(&changed);
    kubelet_free(&reading.kubelet);
    berth_node_close(node);
}

int main(void)
{
    berth = berth_hook(BERTH_ABI);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reading_that_failed_does_not_spoil_the_next),
        cmocka_unit_test(pinning_does_not_start_while_the_kubelet_pins),
    };
    return cmocka_run_group_tests(tests, make_host, remove_host);
}
