/* Many threads on one live node. Meant for ThreadSanitizer too. */
#include <stdio.h>
#include <string.h>

#include "admit/live/live.h"
#include "tests/admit/state/own_driver.h"

enum {
    THREADS = 8,
    ROUNDS = 120
};

/* Which thread has each CPU, as its own decisions tell it. */
struct crowd {
    berth_node *node;
    struct own_driver driver;
    atomic_int cpu_owners[32];
    berth_pod *contested;
    atomic_int faults, admissions;
    size_t last_pool; /* not atomic: the callbacks come one at a time */
};

struct member {
    struct crowd *crowd;
    int number;
    char name[16];
    berth_pod *pods[3];
    pthread_t thread;
};

static void pass_cpus(struct crowd *crowd, const berth_decision *decision, int from, int to)
{
    berth_id_list cpus = decision->containers[decision->container_count - 1]->cpus;
    for (size_t i = 0; i < cpus.count; i++)
        crowd->faults += atomic_exchange(&crowd->cpu_owners[cpus.ids[i]], to) != from;
}

static void expect_ok(struct crowd *crowd, berth_status status)
{
    crowd->faults += status != BERTH_OK;
}

static void run_own_pod(struct member *member, const berth_pod *pod)
{
    struct crowd *crowd = member->crowd;
    const berth_decision *decision = NULL;
    const berth_runtime *runtime = NULL;
    expect_ok(crowd, berth_admit(crowd->node, pod, 0, &decision, NULL));
    if (decision && decision->admitted) {
        crowd->admissions++;
        pass_cpus(crowd, decision, 0, member->number);
        expect_ok(crowd, berth_add_container(crowd->node, member->name, "c0", member->name, &runtime, NULL));
        crowd->faults += decision->claim_count && !crowd->driver.prepared[member->number % OWN_CLAIMS];
        pass_cpus(crowd, decision, member->number, 0);
        expect_ok(crowd, berth_remove_pod(crowd->node, member->name, NULL));
    }
    berth_runtime_free(runtime);
    berth_decision_free(decision);
}

/* What all threads do to the same pod and the same resource. */
static void meddle(struct crowd *crowd, uint32_t how)
{
    const struct plugin_device nic = {"nic-0", true};
    const berth_decision *decision = NULL;
    const berth_view *view = NULL;
    berth_node *fork = NULL;
    if (how == 0)
        expect_ok(crowd, berth_admit(crowd->node, crowd->contested, BERTH_ADMIT_START, &decision, NULL));
    else if (how == 1)
        expect_ok(crowd, berth_remove_pod_named(crowd->node, NULL, "contested", NULL));
    else if (how == 2)
        expect_ok(crowd, berth_node_view(crowd->node, &view, NULL));
    else if (how == 3)
        expect_ok(crowd, berth_node_fork(crowd->node, NULL, &fork, NULL));
    else if (how == 4)
        devices_listed(crowd->node, "example.com/nic", &nic, 1);
    else
        devices_lost(crowd->node, "example.com/nic");
    berth_decision_free(decision);
    berth_view_free(view);
    berth_node_close(fork);
}

static void *run_member(void *argument)
{
    struct member *member = argument;
    uint64_t seed = (uint64_t)member->number;
    for (int round = 0; round < ROUNDS; round++) {
        run_own_pod(member, member->pods[random_below(&seed, COUNT_OF(member->pods))]);
        meddle(member->crowd, random_below(&seed, 6));
    }
    return NULL;
}

static void note_pool(void *crowd, berth_id_list cpus)
{
    ((struct crowd *)crowd)->last_pool = cpus.count;
}

static void run_crowd(struct crowd *crowd)
{
    struct member members[THREADS];
    for (int i = 0; i < THREADS; i++) {
        struct member *member = &members[i];
        *member = (struct member){crowd, i + 1};
        snprintf(member->name, sizeof member->name, "p%d", i);
        member->pods[0] = make_claiming_pod(member->name, member->number % OWN_CLAIMS);
        member->pods[1] = make_pod(member->name, "init cpu=2 memory=4Gi; cpu=3");
        /* No plugin answers for it, so it is rolled back. */
        member->pods[2] = make_pod(member->name, "cpu=2 example.com/nic=1");
    }
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&members[i].thread, NULL, run_member, &members[i]), 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(members[i].thread, NULL);
        for (size_t pod = 0; pod < COUNT_OF(members[i].pods); pod++)
            berth_pod_free(members[i].pods[pod]);
    }
}

static void eight_threads_admit_and_remove_and_nothing_is_held_twice_or_left_over(void **root)
{
    struct crowd crowd = {.contested = make_claiming_pod("contested", 0)};
    const struct live_scene scene = {.live = {.context = &crowd, .shared_pool_changed = note_pool},
                                     .with_plugins = true};
    berth_reader *objects = own_driver_objects();
    assert_ok(try_open_live(*root, scene, &crowd.node, &error));
    assert_ok(berth_node_listen(crowd.node, &error));
    own_driver_start(&crowd.driver, *root);
    assert_ok(apply_objects(crowd.node, objects, &error));
    devices_lost(crowd.node, "example.com/nic");
    CLEANUP(freep) char *empty = describe_state(crowd.node);

    run_crowd(&crowd);

    assert_ok(berth_remove_pod(crowd.node, "contested", &error));
    assert_int_equal(crowd.faults, 0);
    assert_in_range(crowd.admissions, ROUNDS, THREADS * ROUNDS);
    assert_false(crowd.driver.overlapped);
    assert_int_equal(own_driver_count_prepared(&crowd.driver), 0);
    assert_int_equal(crowd.last_pool, 32);
    for (int restarts = 0; restarts < 2; restarts++) {
        CLEANUP(freep) char *state = describe_state(crowd.node);
        assert_string_equal(state, empty);
        berth_node_close(crowd.node);
        crowd.node = restarts ? NULL : open_live(*root);
    }
    rpc_server_close(crowd.driver.server);
    berth_reader_free(objects);
    berth_pod_free(crowd.contested);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ROOT_TEST(eight_threads_admit_and_remove_and_nothing_is_held_twice_or_left_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
