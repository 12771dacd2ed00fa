/* What a live node saves, and what it makes of a file that is torn, damaged or from another setting. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "admit/live/live.h"
#include "tests/admit/state/live_scene.h"

static void assert_same_state(berth_node *node, berth_node *other)
{
    CLEANUP(freep) char *state = describe_state(node);
    CLEANUP(freep) char *others = describe_state(other);
    assert_string_equal(state, others);
}

static size_t count_pods(berth_node *node)
{
    const berth_view *view;
    assert_ok(berth_node_view(node, &view, &error));
    size_t count = view->pod_count;
    berth_view_free(view);
    return count;
}

static berth_node *reopen(berth_node *node, const char *root)
{
    berth_node_close(node);
    return open_live(root);
}

static void hold(berth_node *node, const char *name, const char *containers)
{
    const berth_decision *decision = admit_pod(node, name, containers);
    assert_true(decision->admitted);
    berth_decision_free(decision);
}

static void save_two_pods(const char *root)
{
    berth_node *node = open_live(root);
    hold(node, "a", "cpu=2 example.com/gpu=1");
    hold(node, "b", "cpu=4");
    berth_node_close(node);
}

static void take_step(berth_node *node, uint64_t seed, char *outcome, size_t capacity)
{
    static const char *const shapes[] = {
        "cpu=2 memory=3Gi example.com/gpu=1",
        "cpu=1 memory=40Gi",
        "cpu=500m",
        "cpu=18 memory=9Gi",
        "init cpu=4 memory=20Gi; cpu=1",
        "init cpu=1 example.com/gpu=2; sidecar cpu=1; cpu=2 memory=5Gi",
    };
    char name[16], container[16], id[16];
    snprintf(name, sizeof name, "p%u", random_below(&seed, 8));
    snprintf(container, sizeof container, "c%u", random_below(&seed, 3));
    snprintf(id, sizeof id, "id%u", random_below(&seed, 4));
    uint32_t kind = random_below(&seed, 8);
    if (kind < 4) {
        berth_pod *pod = make_pod(name, shapes[random_below(&seed, COUNT_OF(shapes))]);
        const berth_decision *decision = NULL;
        berth_status status = berth_admit(node, pod, kind % 2 ? BERTH_ADMIT_START : 0, &decision, NULL);
        assert_true(status == BERTH_OK || status == BERTH_CONFLICT);
        snprintf(outcome, capacity, "%s", decision ? summarize(decision) : "conflict");
        berth_decision_free(decision);
        berth_pod_free(pod);
        return;
    }
    berth_status status = kind == 4   ? berth_remove_pod(node, name, NULL)
                          : kind == 5 ? berth_remove_container(node, id, NULL)
                                      : berth_add_container(node, name, container, id, NULL, NULL);
    snprintf(outcome, capacity, "%s", berth_status_text(status));
}

static void a_node_that_restarts_at_random_decides_like_one_that_never_stops(void **root)
{
    berth_node *node = open_live(*root), *steady = open_node(TWO_SOCKETS, PINNING, GPUS);
    uint64_t seed = 7;
    for (int step = 0; step < 1500; step++) {
        char outcome[256], expected[256];
        uint64_t step_seed = random_below(&seed, UINT32_MAX);
        take_step(node, step_seed, outcome, sizeof outcome);
        take_step(steady, step_seed, expected, sizeof expected);
        assert_string_equal(outcome, expected);
        if (random_below(&seed, 6) == 0)
            node = reopen(node, *root);
        assert_same_state(node, steady);
    }
    berth_node_close(steady);
    berth_node_close(node);
}

static void the_file_stays_flat_however_many_pods_come_and_go(void **root)
{
    berth_node *node = open_live(*root);
    struct stat file;
    assert_int_equal(chmod(journal_path(*root), 0664), 0);
    node = reopen(node, *root);
    hold(node, "stays", "cpu=2");
    for (int round = 0; round < 3000; round++) {
        hold(node, "goes", "cpu=2 example.com/gpu=1");
        assert_ok(berth_remove_pod(node, "goes", &error));
        assert_int_equal(stat(journal_path(*root), &file), 0);
        assert_in_range(file.st_size, 1, 70000);
    }
    assert_int_equal(file.st_mode & ACCESSPERMS, 0664);
    node = reopen(node, *root);
    assert_int_equal(count_pods(node), 1);
    berth_node_close(node);
}

static void assert_refused_and_kept(const char *root, struct live_scene scene, const char *words)
{
    size_t size, size_after;
    CLEANUP(freep) char *before = read_journal(root, &size);
    berth_error error = BERTH_ERROR_INIT;
    berth_node *node;
    assert_int_equal(try_open_live(root, scene, &node, &error), BERTH_BAD_STATE);
    assert_contains(error.message, journal_path(root));
    assert_contains(error.message, words);
    CLEANUP(freep) char *after = read_journal(root, &size_after);
    assert_int_equal(size_after, size);
    assert_memory_equal(after, before, size);
}

static void any_changed_byte_and_any_cut_is_damage(void **root)
{
    save_two_pods(*root);
    size_t size;
    CLEANUP(freep) char *bytes = read_journal(*root, &size);
    for (size_t at = 0; at < size; at++) {
        write_journal(*root, bytes, at);
        assert_refused_and_kept(*root, (struct live_scene){0}, "damaged");
        bytes[at] ^= 0x10;
        write_journal(*root, bytes, size);
        assert_refused_and_kept(*root, (struct live_scene){0}, "damaged");
        bytes[at] ^= 0x10;
    }
}

static void a_torn_last_write_is_dropped_and_a_whole_one_stands(void **root)
{
    save_two_pods(*root);
    size_t earlier_size, size;
    CLEANUP(freep) char *earlier = read_journal(*root, &earlier_size);
    berth_node *node = open_live(*root);
    hold(node, "c", "cpu=1");
    berth_node_close(node);
    CLEANUP(freep) char *bytes = read_journal(*root, &size);
    memcpy(bytes, earlier, STATE_HEADER_SIZE);
    for (size_t cut = earlier_size; cut <= size; cut++) {
        write_journal(*root, bytes, cut);
        node = open_live(*root);
        hold(node, "d", "cpu=1");
        node = reopen(node, *root);
        assert_int_equal(count_pods(node), cut == size ? 4 : 3);
        berth_node_close(node);
    }
}

static void a_changed_machine_or_policy_is_named_and_the_state_is_kept(void **root)
{
    static const struct {
        struct live_scene scene;
        const char *words;
    } changes[] = {
        {{"{kind: Machine, sockets: 2, coresPerNumaNode: 4, threadsPerCore: 2, memoryPerNumaNode: 32Gi}"},
         "the machine has changed"},
        {{.policy = STATIC_MEMORY POLICY("best-effort")}, "cpuManagerPolicy: \"static\" then, \"none\" now"},
        {{.policy = STATIC_CPUS POLICY("best-effort")}, "memoryManagerPolicy"},
        {{.policy = STATIC_CPUS STATIC_MEMORY POLICY("restricted")}, "topologyManagerPolicy"},
        {{.inventory = "{kind: DeviceInventory, resources: {example.com/gpu: [{id: gpu-9}]}}"},
         "example.com/gpu gpu-0, which the node does not have"},
        {{.policy = STATIC_MEMORY, .live.accept_changes = true}, "cpuManagerPolicy is not static"},
    };
    save_two_pods(*root);
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        assert_refused_and_kept(*root, changes[i].scene, changes[i].words);
    berth_node *node = open_live(*root);
    assert_int_equal(count_pods(node), 2);
    berth_node_close(node);
}

static void a_change_is_taken_when_the_host_accepts_it_or_no_pod_is_held(void **root)
{
    struct live_scene scene = {.policy = STATIC_CPUS STATIC_MEMORY POLICY("restricted"),
                               .live.accept_changes = true};
    berth_node *node;
    save_two_pods(*root);
    for (int round = 0; round < 2; round++, scene.live.accept_changes = false) {
        assert_ok(try_open_live(*root, scene, &node, &error));
        assert_int_equal(count_pods(node), 2);
        if (round)
            assert_ok(berth_keep_pods(node, NULL, 0, &error));
        berth_node_close(node);
    }
    berth_node_close(open_live(*root));
}

static void timeouts_and_a_little_less_memory_are_no_change(void **root)
{
    const struct live_scene scene = {
        "{kind: Machine, sockets: 2, coresPerNumaNode: 8, threadsPerCore: 2, memoryPerNumaNode: 32767Mi}",
        PINNING "pluginTimeouts: {allocate: 1s}"};
    berth_node *node = open_live(*root);
    hold(node, "wide", "cpu=1 memory=40Gi");
    berth_node_close(node);
    assert_ok(try_open_live(*root, scene, &node, &error));
    assert_admission(node, "more", "cpu=1 memory=30Gi", "UnexpectedAdmissionError");
    berth_node_close(node);
}

static void a_record_of_a_later_release_is_refused(void **root)
{
    struct journal journal;
    CLEANUP(delta_free) struct delta delta = {0};
    assert_ok(journal_open(&journal, *root, NULL, &error));
    delta_put(&delta, "volume", "data", &(Saved__Memory)SAVED__MEMORY__INIT);
    assert_ok(journal_commit(&journal, &delta, &error));
    journal_close(&journal);
    assert_refused_and_kept(*root, (struct live_scene){0}, "volume/data, which only a later berth knows");
}

static void a_full_disk_fails_each_change_and_leaves_the_node_as_it_was(void **root)
{
    berth_node *node = open_live(*root), *copy;
    hold(node, "wide", "cpu=1 memory=40Gi");
    assert_ok(berth_add_container(node, "wide", "c0", "first", NULL, &error));
    assert_ok(berth_node_fork(node, NULL, &copy, &error));
    struct stat file;
    struct rlimit usual;
    assert_int_equal(stat(journal_path(*root), &file) | getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    berth_pod *pod = make_pod("late", "cpu=2 memory=2Gi example.com/gpu=1");
    const berth_decision *decision;
    berth_error errors[4] = {BERTH_ERROR_INIT, BERTH_ERROR_INIT, BERTH_ERROR_INIT, BERTH_ERROR_INIT};

    setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)file.st_size + 10, usual.rlim_max});
    berth_admit(node, pod, BERTH_ADMIT_START, &decision, &errors[0]);
    berth_remove_pod(node, "wide", &errors[1]);
    berth_add_container(node, "wide", "c0", "second", NULL, &errors[2]);
    berth_remove_container(node, "first", &errors[3]);
    setrlimit(RLIMIT_FSIZE, &usual);

    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        assert_int_equal(errors[i].status, BERTH_SYSTEM_ERROR);
        assert_contains(errors[i].message, "cannot save to");
    }
    assert_same_state(node, copy);
    hold(node, "late", "cpu=2");
    hold(copy, "late", "cpu=2");
    node = reopen(node, *root);
    assert_same_state(node, copy);
    assert_refused(berth_add_container(node, "late", "c0", "first", NULL, &error), "default/wide");
    berth_pod_free(pod);
    berth_node_close(copy);
    berth_node_close(node);
}

static void two_managers_cannot_share_a_folder(void **root)
{
    for (int ways = 0; ways < 4; ways++) {
        berth_node *first, *second;
        berth_error problem = BERTH_ERROR_INIT;
        assert_ok(try_open_live(*root, (struct live_scene){.with_plugins = ways & 1}, &first, &error));
        assert_int_equal(
            try_open_live(*root, (struct live_scene){.with_plugins = ways & 2}, &second, &problem),
            BERTH_CONFLICT);
        assert_contains(problem.message, "another manager");
        berth_node_close(first);
    }
}

static void pods_that_the_host_does_not_list_are_released_on_any_node(void **root)
{
    save_two_pods(*root);
    berth_node *node = open_live(*root), *fork;
    const char *const kept[] = {"b", "unknown"};
    assert_ok(berth_node_fork(node, NULL, &fork, &error));
    assert_ok(berth_keep_pods(fork, kept, COUNT_OF(kept), &error));
    assert_int_equal(count_pods(fork), 1);
    node = reopen(node, *root);
    assert_int_equal(count_pods(node), 2);
    assert_ok(berth_keep_pods(node, kept, COUNT_OF(kept), &error));
    node = reopen(node, *root);
    assert_same_state(node, fork);
    berth_node_close(fork);
    berth_node_close(node);
}

static void a_restored_pod_is_saved_unless_it_could_not_be_read_again(void **root)
{
    berth_node *node = open_live(*root), *other = open_node(TWO_SOCKETS, PINNING, GPUS);
    const berth_decision *decision = admit_pod(other, "a", "init cpu=4; cpu=2 example.com/gpu=1");
    berth_placement jumbled = {sizeof jumbled, "c0", .cpus = {(uint32_t[]){3, 2}, 2}};
    berth_decision by_hand = *decision;
    by_hand.containers = (const berth_placement *[]){&jumbled};
    by_hand.container_count = 1;
    assert_refused(berth_restore(node, &by_hand, 0, &error), "does not ascend");
    assert_ok(berth_restore(node, decision, BERTH_ADMIT_START, &error));
    node = reopen(node, *root);
    assert_same_state(node, other);
    berth_decision_free(decision);
    berth_node_close(other);
    berth_node_close(node);
}

static void a_list_that_takes_the_node_past_its_limit_has_no_healthy_device(void **root)
{
    enum {
        ROOM = BERTH_MAX_DEVICES - 4
    };
    CLEANUP(arena_free) struct arena arena = {0};
    struct plugin_device *devices = ARENA_NEW(&arena, struct plugin_device, ROOM + 1);
    for (int i = 0; i <= ROOM; i++)
        devices[i] = (struct plugin_device){arena_printf(&arena, "vf%d", i), true};
    berth_node *node;
    assert_ok(try_open_live(*root, (struct live_scene){.with_plugins = true}, &node, &error));
    for (size_t count = ROOM; count <= ROOM + 1; count++) {
        devices_listed(node, "example.com/vf", devices, count);
        assert_int_equal(device_manager_find(&node->devices, "example.com/vf")->healthy_count,
                         count == ROOM ? ROOM : 0);
    }
    node = reopen(node, *root);
    assert_int_equal(device_manager_find(&node->devices, "example.com/vf")->count, ROOM);
    berth_node_close(node);
}

static void a_file_of_version_1_is_read_for_ever(void **root)
{
    copy_version_1(*root);
    berth_node *node = open_live(*root);
    const berth_runtime *runtime;
    CLEANUP(freep) char *state = describe_state(node);
    assert_contains(state, "free 3-15,19-31 shared 0,3-15,19-31 group 0-1 group 0-1\n");
    assert_contains(state, " 1073741824 22443720704\n");
    /* The pod that had d1 is gone, and its driver has yet to unprepare it. */
    assert_contains(state, "held gpu0\nheld gpu1\nheld d0\nheld d1\npod wide\npod train\npod small");
    assert_string_equal(summarize(&node->first->next->decision),
                        "numa~0-1 cpus=1-2,17-18 memory=0-1; numa~0-1 cpus=1,17 memory=0-1 gpu0,gpu1");
    assert_refused(berth_add_container(node, "small", "main", "train-main", NULL, &error), "default/train");
    assert_ok(berth_add_container(node, "train", "main", "again", &runtime, &error));
    assert_string_equal(runtime->environment[0]->value, "gpu0,gpu1");
    assert_int_equal(runtime->cdi_device_count, 3);
    assert_string_equal(runtime->cdi_devices[2], "gpu.example.com/claim=shared");
    berth_runtime_free(runtime);
    berth_node_close(node);
}

/* berth_keep_pods may wait for a plugin between taking the host's list and removing the pods. */
static void a_pod_that_is_saved_after_the_hosts_list_was_given_is_kept(void **root)
{
    berth_node *node = open_live(*root);
    hold(node, "earlier", "cpu=1");
    const struct pod_selector none_kept = {.kept = &(struct table){0}, .confirmations = node->confirmations};
    hold(node, "later", "cpu=1");
    assert_ptr_equal(node_next_selected(node, &none_kept, NULL), node->first);
    assert_null(node_next_selected(node, &none_kept, node->first));
    berth_node_close(node);
}

static void note_pool(void *context, berth_id_list cpus)
{
    char *end = strchr(context, '\0');
    *end++ = ' ';
    berth_format_ids(cpus, end, 32);
}

static void the_host_is_told_of_each_change_of_the_shared_pool(void **root)
{
    char told[256] = "";
    berth_node *node;
    const struct live_scene scene = {.live = {.context = told, .shared_pool_changed = note_pool}};
    assert_ok(try_open_live(*root, scene, &node, &error));
    hold(node, "shared", "cpu=500m");
    hold(node, "pinned", "cpu=2");
    assert_admission(node, "huge", "cpu=64", "UnexpectedAdmissionError");
    assert_ok(berth_remove_pod(node, "shared", &error));
    assert_ok(berth_remove_pod_named(node, NULL, "pinned", &error));
    assert_string_equal(told, " 0,2-16,18-31 0-31");
    berth_node_close(node);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ROOT_TEST(a_node_that_restarts_at_random_decides_like_one_that_never_stops),
        ROOT_TEST(the_file_stays_flat_however_many_pods_come_and_go),
        ROOT_TEST(any_changed_byte_and_any_cut_is_damage),
        ROOT_TEST(a_torn_last_write_is_dropped_and_a_whole_one_stands),
        ROOT_TEST(a_changed_machine_or_policy_is_named_and_the_state_is_kept),
        ROOT_TEST(a_change_is_taken_when_the_host_accepts_it_or_no_pod_is_held),
        ROOT_TEST(timeouts_and_a_little_less_memory_are_no_change),
        ROOT_TEST(a_record_of_a_later_release_is_refused),
        ROOT_TEST(a_full_disk_fails_each_change_and_leaves_the_node_as_it_was),
        ROOT_TEST(two_managers_cannot_share_a_folder),
        ROOT_TEST(pods_that_the_host_does_not_list_are_released_on_any_node),
        ROOT_TEST(a_restored_pod_is_saved_unless_it_could_not_be_read_again),
        ROOT_TEST(a_list_that_takes_the_node_past_its_limit_has_no_healthy_device),
        ROOT_TEST(a_file_of_version_1_is_read_for_ever),
        ROOT_TEST(a_pod_that_is_saved_after_the_hosts_list_was_given_is_kept),
        ROOT_TEST(the_host_is_told_of_each_change_of_the_shared_pool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
