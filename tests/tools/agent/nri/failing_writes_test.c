/* Each write of the NRI plugin's threads fails in turn: to the runtime's socket, to the log, and of the saved
 * state. The runtime's containers, and the saved state, end up right without a further event. */
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>

#include "rpc/socket.h"
#include "tests/support/folder.h"
#include "tests/support/sweep.h"
#include "tests/tools/agent/nri/told.h"
#include "tools/agent/nri/connection.h"
#include "tools/common/files.h"

enum {
    PATIENCE_MS = 30000
};

struct runtime {
    struct rpc_listener listener;
    int fd;
    struct multiplexer received;
    struct arena arena;
    Nri__Pod *pods[2];
    Nri__Container *containers[2];
    size_t created, hang_ups;
};

static void await_readable(int fd)
{
    assert_int_equal(poll(&(struct pollfd){fd, POLLIN}, 1, PATIENCE_MS), 1);
}

/* All these return false when the plugin hangs up. */
static bool receive(struct runtime *runtime, struct ttrpc_message *message)
{
    while (ttrpc_take(&runtime->received, &runtime->arena, message, NULL) != BERTH_OK) {
        char bytes[1024];
        await_readable(runtime->fd);
        ssize_t length = recv(runtime->fd, bytes, sizeof bytes, 0);
        if (length <= 0)
            return false;
        assert_true(mux_receive(&runtime->received, bytes, (size_t)length));
    }
    return true;
}

static bool call(struct runtime *runtime, const char *method, const void *payload, void *answer)
{
    CLEANUP(text_free) struct text frames = {0};
    struct ttrpc_message reply;
    put_call(&frames, method, payload, &runtime->arena);
    /* The sweep would fail a send. */
    if (sendto(runtime->fd, frames.data, frames.length, MSG_NOSIGNAL, NULL, 0) < 0 ||
        !receive(runtime, &reply))
        return false;
    assert_null(reply.response->status);
    assert_ok(proto_unpack(
        &runtime->arena,
        protobuf_c_service_descriptor_get_method_by_name(&nri__plugin__descriptor, method)->output,
        reply.response->payload.data, reply.response->payload.len, answer, &error));
    return true;
}

static void set_cpuset(Nri__Container *container, const Nri__Resources *resources)
{
    container->os->resources->cpu->cpus = resources->cpu->cpus;
    container->os->resources->cpu->mems = resources->cpu->mems;
}

static void apply(struct runtime *runtime, Nri__Update **updates, size_t count)
{
    for (size_t i = 0; i < count; i++)
        set_cpuset(runtime->containers[strcmp(updates[i]->container_id, "pinned") == 0],
                   updates[i]->os->resources);
}

static bool synchronize(struct runtime *runtime)
{
    struct ttrpc_message registration;
    const Nri__Subscription *subscription;
    const Nri__ListingAnswer *answer;
    Nri__Listing listing = NRI__LISTING__INIT;
    listing.pods = runtime->pods;
    listing.containers = runtime->containers;
    listing.n_pods = listing.n_containers = runtime->created;
    if (!receive(runtime, &registration) || !call(runtime, "Configure", NULL, &subscription) ||
        !call(runtime, "Synchronize", &listing, &answer))
        return false;
    apply(runtime, answer->updates, answer->n_updates);
    return true;
}

/* The container starts even if there is no answer. */
static bool create_next(struct runtime *runtime)
{
    const Nri__CreationAnswer *answer;
    Nri__Event event = NRI__EVENT__INIT;
    event.pod = runtime->pods[runtime->created];
    event.container = runtime->containers[runtime->created++];
    if (!call(runtime, "CreateContainer", &event, &answer))
        return false;
    set_cpuset(event.container, answer->adjustment->os->resources);
    apply(runtime, answer->updates, answer->n_updates);
    return true;
}

static void create_all(struct runtime *runtime)
{
    for (;; runtime->hang_ups++) {
        await_readable(runtime->listener.fd);
        runtime->fd = accept4(runtime->listener.fd, NULL, NULL, SOCK_CLOEXEC);
        bool is_connected = synchronize(runtime);
        while (is_connected && runtime->created < COUNT_OF(runtime->containers))
            is_connected = create_next(runtime);
        mux_free(&runtime->received);
        if (is_connected)
            return;
        close_fd(&runtime->fd);
    }
}

static void await_saved(const char *path, const char *words)
{
    CLEANUP(text_free) struct text saved = {0};
    for (int64_t deadline = deadline_in(PATIENCE_MS); clock_now() < deadline;
         wakeup_wait(NULL, deadline_in(2)))
        if (read_whole_file(path, &saved, NULL) == BERTH_OK && strstr(text_string(&saved), words))
            break;
    assert_contains(text_string(&saved), words);
}

static void ignore_change(void *context)
{
    (void)context;
}

/* Returns whether write number `at` was reached. */
static bool play(berth_node *like, size_t at, size_t *hang_ups)
{
    char folder[] = "/tmp/berth-test-XXXXXX", socket[64], no_socket[64];
    snprintf(socket, sizeof socket, "%s/nri.sock", mkdtemp(folder));
    snprintf(no_socket, sizeof no_socket, "%s/none.sock", folder);
    const struct nri_settings settings = {socket, folder, no_socket, "n", ignore_event, ignore_change};
    struct runtime runtime = {0};
    struct nri *nri;
    assert_ok(rpc_listener_open(&runtime.listener, socket, &error));
    assert_ok(nri_open(&settings, berth_node_machine(like), berth_node_config(like), &nri, &error));
    const Nri__Event *events[] = {add_pod(&nri->plugin.specs, &runtime.arena, "shared", SHARED_MILLI_CPUS),
                                  add_pod(&nri->plugin.specs, &runtime.arena, "pinned", PINNED_MILLI_CPUS)};
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        runtime.pods[i] = events[i]->pod;
        runtime.containers[i] = events[i]->container;
    }
    nri_note_caught_up(nri, true);
    fail_write(at);
    nri_set_pinning(nri, true);
    create_all(&runtime);
    await_saved(nri->state_path.data, "\"1,3\"");
    bool was_reached = stop_failing();
    assert_string_equal(events[0]->resources->cpu->cpus, "0,2");
    assert_string_equal(events[1]->resources->cpu->cpus, "1,3");
    *hang_ups += runtime.hang_ups;
    nri_close(nri);
    close_fd(&runtime.fd);
    rpc_listener_close(&runtime.listener);
    arena_free(&runtime.arena);
    assert_int_equal(remove_folder(folder), 0);
    return was_reached;
}

static void from_registration_to_a_pinned_container(void **state)
{
    (void)state;
    berth_node *like = open_four_cpu_node();
    size_t hang_ups = 0;
    for (size_t at = 1; play(like, at, &hang_ups);)
        at++;
    assert_true(hang_ups > 0);
    berth_node_close(like);
}

int main(void)
{
    berth = berth_hook(BERTH_ABI);
    const struct CMUnitTest tests[] = {cmocka_unit_test(from_registration_to_a_pinned_container)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
