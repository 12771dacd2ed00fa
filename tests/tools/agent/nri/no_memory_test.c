/* Each allocation fails in turn in the NRI plugin's events. It never fails a container. Each is where it
 * should be at once or, if the plugin hangs up, after the runtime's next list. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/sweep.h"
#include "tests/tools/agent/nri/told.h"

struct stage {
    struct plugin plugin;
    struct session session;
    struct arena arena;
    Nri__Event *shared, *pinned;
    bool has_hung_up;
};

static char no_socket[64]; /* for PodResources */

/* Allocation number `at` fails; none with 0. Returns whether one did. */
static bool send_call(struct stage *stage, const char *method, const void *payload, size_t at)
{
    CLEANUP(text_free) struct text frames = {0};
    CLEANUP(mux_free) struct multiplexer replies = {0};
    struct session *session = &stage->session;
    struct ttrpc_message message;
    put_call(&frames, method, payload, &stage->arena);
    assert_true(mux_receive(&session->received, frames.data, frames.length));
    berth_error problem = BERTH_ERROR_INIT;
    fail_allocation(at);
    berth_status status = session_step(session, &problem);
    bool was_reached = stop_failing() && at;
    stage->has_hung_up = status != BERTH_OK;
    if (status == BERTH_OK) {
        assert_true(mux_receive(&replies, session->outgoing.data, session->outgoing.length));
        assert_ok(ttrpc_take(&replies, &stage->arena, &message, &error));
        assert_null(message.response->status);
    } else if (!was_reached || status != BERTH_NO_MEMORY) {
        fail_msg("%s, allocation %zu: %s", method, at, problem.message);
    }
    session_free(session);
    *session = (struct session){&stage->plugin, .pins = true};
    return was_reached;
}

static bool synchronize(struct stage *stage, size_t at)
{
    Nri__Listing listing = NRI__LISTING__INIT;
    listing.pods = (Nri__Pod *[]){stage->shared->pod, stage->pinned->pod};
    listing.containers = (Nri__Container *[]){stage->shared->container, stage->pinned->container};
    listing.n_pods = listing.n_containers = 2;
    return send_call(stage, "Synchronize", &listing, at);
}

static void assert_cpus(struct stage *stage, const char *id, const char *cpus)
{
    const struct container *container = table_get(&stage->plugin.containers, id);
    assert_non_null(container);
    assert_string_equal(container->applied.cpus, cpus);
}

/* A pinned pod's life, beside a shared pod. */
static const char *const methods[] = {"RunPodSandbox", "CreateContainer", "UpdateContainer",
                                      "Synchronize",   "StopContainer",   "RemovePodSandbox"};

/* Plays it, with a failure in one of its calls. */
static bool play(berth_node *like, size_t failing_call, size_t at)
{
    struct stage stage = {
        .plugin.settings = {.pod_resources_socket = no_socket, .record_event = ignore_event},
        .session = {&stage.plugin, .pins = true}};
    assert_ok(plugin_open(&stage.plugin, berth_node_machine(like), berth_node_config(like), &error));
    stage.shared = add_pod(&stage.plugin.specs, &stage.arena, "shared", SHARED_MILLI_CPUS);
    stage.pinned = add_pod(&stage.plugin.specs, &stage.arena, "pinned", PINNED_MILLI_CPUS);
    send_call(&stage, "CreateContainer", stage.shared, 0);
    bool was_reached = false;
    for (size_t i = 0; i <= failing_call; i++) {
        size_t number = i == failing_call ? at : 0;
        if (strcmp(methods[i], "Synchronize") == 0)
            was_reached = synchronize(&stage, number);
        else
            was_reached = send_call(&stage, methods[i], stage.pinned, number);
    }
    const struct container *pinned = table_get(&stage.plugin.containers, "pinned");
    if (stage.has_hung_up || !pinned || !pinned->running)
        synchronize(&stage, 0);
    assert_cpus(&stage, "pinned", "1,3");
    assert_cpus(&stage, "shared", "0,2");
    plugin_close(&stage.plugin);
    arena_free(&stage.arena);
    return was_reached;
}

static void in_each_event_of_a_pods_life(void **state)
{
    (void)state;
    char folder[] = "/tmp/berth-test-XXXXXX";
    snprintf(no_socket, sizeof no_socket, "%s/none.sock", mkdtemp(folder));
    berth_node *like = open_four_cpu_node();
    for (size_t call = 0; call < COUNT_OF(methods); call++) {
        size_t at = 1;
        while (play(like, call, at))
            at++;
        assert_true(at > 1);
    }
    berth_node_close(like);
    assert_int_equal(rmdir(folder), 0);
}

int main(void)
{
    berth = berth_hook(BERTH_ABI);
    const struct CMUnitTest tests[] = {cmocka_unit_test(in_each_event_of_a_pods_life)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
