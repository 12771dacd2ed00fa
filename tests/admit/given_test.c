/* Placing CPUs and memory around devices that a kubelet has chosen, or is predicted to choose. */
#include <stdio.h>
#include <string.h>

#include "base/id_list.h"
#include "tests/support/scene.h"

#define ALIGNED POLICY("aligned") STATIC_CPUS STATIC_MEMORY
#define BEHIND(policy) ALIGNED "kubeletTopologyManager: {policy: " policy "}\n"
#define GPUS                                                                                                 \
    "{kind: DeviceInventory, resources: {example.com/gpu: [{id: g0, numaNodes: [0]},"                        \
    " {id: g1, numaNodes: [0]}, {id: g2, numaNodes: [1]}, {id: g3, numaNodes: [1]}]}}"

/* For container c0: ids separated by commas, and where it runs. Each may be NULL. */
struct had {
    const char *gpus, *cpus, *memory_nodes;
    const char *container;
    unsigned flags;
};

static void assert_given(berth_node *node, berth_pod *pod, struct had had, const char *summary)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *container = had.container ? had.container : "c0";
    berth_given_device devices[4];
    const berth_given_device *list[4];
    berth_given_place place = {sizeof place, container};
    berth_given given = {sizeof given, list, 0, (const berth_given_place *[]){&place}, 1};
    char *ids = arena_strdup(&arena, had.gpus ? had.gpus : "");
    for (char *id; (id = strtok_r(ids, ",", &ids)); given.device_count++) {
        devices[given.device_count] =
            (berth_given_device){sizeof *devices, container, "example.com/gpu", .id = id};
        list[given.device_count] = &devices[given.device_count];
    }
    assert_ok(id_list_parse(had.cpus ? had.cpus : "", &arena, &place.cpus, &error));
    assert_ok(id_list_parse(had.memory_nodes ? had.memory_nodes : "", &arena, &place.memory_nodes, &error));
    const berth_decision *decision;
    assert_ok(berth_admit_given(node, pod, &given, had.flags, &decision, &error));
    assert_string_equal(summarize(decision), summary);
    berth_decision_free(decision);
    berth_pod_free(pod);
}

static void cpus_and_memory_go_beside_the_given_devices(void **state)
{
    (void)state;
    berth_node *node = open_node(TWO_SOCKETS, ALIGNED, GPUS);
    assert_given(node, make_pod("a", "cpu=2 example.com/gpu=1"), (struct had){"g3"},
                 "numa=1 cpus=8,24 memory=1 g3");
    assert_given(node, make_pod("b", "cpu=4 example.com/gpu=3"), (struct had){"g0,g1,g2"},
                 "numa=0-1 cpus=1,9,17,25 memory=0 g0,g1,g2");
    berth_node_close(node);
}

static void devices_that_the_kubelet_spread_are_served_but_not_preferred(void **state)
{
    (void)state;
    berth_node *node = open_node(TWO_SOCKETS, ALIGNED "unalignedPods: wait", GPUS);
    assert_given(node, make_pod("a", "cpu=4 example.com/gpu=2"), (struct had){"g1,g2"},
                 "numa~0-1 cpus=1,8,17,24 memory=0 g1,g2");
    berth_node_close(node);
}

static void an_init_container_follows_the_devices_of_the_app_container(void **state)
{
    (void)state;
    berth_node *node = open_node(TWO_SOCKETS, ALIGNED, GPUS);
    assert_given(node, make_pod("a", "init cpu=2 example.com/gpu=1; cpu=4 example.com/gpu=1"),
                 (struct had){"g2", .container = "c1"},
                 "numa=1 cpus=8,24 memory=1; numa=1 cpus=8-9,24-25 memory=1 g2");
    berth_node_close(node);
}

static void without_an_aligned_place_a_pod_waits_or_takes_the_nearest(void **state)
{
    (void)state;
    berth_node *node = open_node(TWO_SOCKETS, ALIGNED "unalignedPods: wait", GPUS);
    assert_given(node, make_pod("a", "cpu=14 example.com/gpu=1"), (struct had){"g2"},
                 "numa=1 cpus=8-14,24-30 memory=1 g2");
    char *before = describe_state(node);
    assert_given(node, make_pod("b", "cpu=4 example.com/gpu=1"), (struct had){"g3"}, "TopologyAffinityError");
    char *after = describe_state(node);
    assert_string_equal(before, after);
    assert_given(node, make_pod("b", "cpu=4 example.com/gpu=1"),
                 (struct had){"g3", .flags = BERTH_GIVEN_NEAREST}, "numa~0-1 cpus=1,15,17,31 memory=1 g3");
    assert_given(node, make_pod("c", "cpu=14 memory=63Gi"), (struct had){.flags = BERTH_GIVEN_NEAREST}, "");
    free(before);
    free(after);
    berth_node_close(node);
}

static void a_device_that_another_pod_holds_still_places_the_cpus(void **state)
{
    (void)state;
    berth_node *node = open_node(TWO_SOCKETS, ALIGNED, GPUS);
    assert_given(node, make_pod("a", "cpu=2 example.com/gpu=1"), (struct had){"g3"},
                 "numa=1 cpus=8,24 memory=1 g3");
    assert_given(node, make_pod("b", "cpu=2 example.com/gpu=1"), (struct had){"g3"},
                 "numa=1 cpus=9,25 memory=1");
    berth_node_close(node);
}

static void a_container_is_adopted_only_on_as_many_free_cpus_as_it_wants(void **state)
{
    (void)state;
    berth_node *node = open_node(TWO_SOCKETS, ALIGNED, GPUS);
    const unsigned keep = BERTH_GIVEN_KEEP_ONLY;
    assert_given(node, make_pod("a", "cpu=2"), (struct had){NULL, "5,12", "1", .flags = keep},
                 "numa~0-1 cpus=5,12 memory=1");
    assert_given(node, make_pod("held", "cpu=2"), (struct had){NULL, "5-6", .flags = keep}, "");
    assert_given(node, make_pod("reserved", "cpu=2"), (struct had){NULL, "0-1", .flags = keep}, "");
    assert_given(node, make_pod("absent", "cpu=2"), (struct had){NULL, "1,99", .flags = keep}, "");
    assert_given(node, make_pod("all", "cpu=2"), (struct had){NULL, "0-31", "0-1", .flags = keep}, "");
    assert_given(node, make_pod("a", "cpu=2"), (struct had){0}, "numa~0-1 cpus=5,12 memory=1");
    berth_node_close(node);
}

static void a_resize_keeps_what_it_can(void **state)
{
    (void)state;
    berth_node *node = open_node(TWO_SOCKETS, ALIGNED "unalignedPods: wait", GPUS);
    char *empty = describe_state(node);
    const struct had had = {"g3"};
    assert_given(node, make_pod("a", "cpu=2 example.com/gpu=1"), (struct had){"g3", "12,28"},
                 "numa=1 cpus=12,28 memory=1 g3");
    assert_given(node, make_pod("a", "cpu=6 memory=8Gi example.com/gpu=1"), had,
                 "numa=1 cpus=8-9,12,24-25,28 memory=1 g3");
    assert_given(node, make_pod("b", "cpu=8"), (struct had){NULL, "10-11,13-14,26-27,29-30"},
                 "numa=1 cpus=10-11,13-14,26-27,29-30 memory=1");
    assert_given(node, make_pod("a", "cpu=10 example.com/gpu=1"), had, "TopologyAffinityError");
    assert_given(node, make_pod("a", "cpu=2 example.com/gpu=1"), had, "numa=1 cpus=8,24 memory=1 g3");
    assert_given(node, make_pod("a", "cpu=1500m example.com/gpu=1"), had, "numa=1 memory=1 g3");
    assert_ok(berth_keep_pods(node, NULL, 0, &error));
    char *after = describe_state(node);
    assert_string_equal(empty, after);
    free(empty);
    free(after);
    berth_node_close(node);
}

static berth_pod *burstable_pod(const char *name, const char *annotation)
{
    berth_pod *pod = make_pod(name, "cpu=2; cpu=2; cpu=100m");
    assert_ok(berth_pod_set_resource(pod, "c1", "memory", "1Gi", "2Gi", &error));
    assert_ok(berth_pod_set_annotation(pod, BERTH_PIN_ANNOTATION, annotation, &error));
    assert_ok(berth_pod_finish(pod, &error));
    return pod;
}

static void an_annotation_pins_whole_cpus_of_a_burstable_pod_where_the_policy_allows(void **state)
{
    (void)state;
    berth_node *node = open_node(TWO_SOCKETS, ALIGNED "allowPinAnnotation: true", NULL);
    assert_given(node, burstable_pod("a", "c0"), (struct had){0}, "numa=0 cpus=1,17 memory=0;;");
    assert_given(node, burstable_pod("b", "*"), (struct had){0},
                 "numa=0 cpus=2,18 memory=0; numa=0 cpus=3,19;");
    berth_node_close(node);
    node = open_node(TWO_SOCKETS, ALIGNED, NULL);
    assert_given(node, burstable_pod("a", "c0"), (struct had){0}, ";;");
    berth_node_close(node);
}

static void the_reserved_cpus_stand_in_for_an_empty_pool(void **state)
{
    (void)state;
    berth_node *node = open_node(
        TWO_SOCKETS, BEHIND("none") "cpuManagerPolicyOptions: {strict-cpu-reservation: 'true'}", NULL);
    uint32_t ids[32];
    assert_int_equal(berth_node_shared_cpus(node, ids).count, 31);
    berth_decision_free(admit_pod(node, "a", "cpu=31"));
    assert_int_equal(berth_node_shared_cpus(node, ids).count, 1);
    assert_int_equal(ids[0], 0);
    berth_node_close(node);
}

static void the_view_has_the_containers_ids(void **state)
{
    (void)state;
    berth_node *node = open_node(TWO_SOCKETS, ALIGNED, NULL);
    berth_decision_free(admit_pod(node, "a", "cpu=1; cpu=1"));
    const berth_view *view;
    assert_ok(berth_add_container(node, "a", "c1", "abc", NULL, &error));
    assert_ok(berth_node_view(node, &view, &error));
    berth_node_close(node);
    assert_null(view->pods[0]->container_ids[0]);
    assert_string_equal(view->pods[0]->container_ids[1], "abc");
    berth_view_free(view);
}

static void the_predicted_kubelet_chooses_devices_without_regard_to_cpus(void **state)
{
    (void)state;
    berth_node *node = open_node(TWO_SOCKETS, BEHIND("restricted"), GPUS);
    assert_admission(node, "a", "cpu=14 example.com/gpu=1", "numa=0 cpus=1-7,17-23 memory=0 g0");
    assert_admission(node, "b", "cpu=4 example.com/gpu=1", "numa~0-1 cpus=8-9,16,24 memory=0 g1");
    assert_admission(node, "c", "cpu=2 example.com/gpu=1", "numa=1 cpus=10,26 memory=1 g2");
    assert_ok(berth_remove_pod(node, "a", &error));
    assert_admission(node, "d", "cpu=2 example.com/gpu=2", "TopologyAffinityError");
    berth_node_close(node);
}

static void a_joined_node_has_the_kubelets_devices_and_allocatable_and_the_plugins_cpus(void **state)
{
    (void)state;
    berth_node *kubelet = open_node(TWO_SOCKETS, POLICY("best-effort") "kubeReserved: {cpu: 26}", GPUS);
    berth_node *pinning = open_node(TWO_SOCKETS, ALIGNED, NULL), *joined;
    assert_admission(kubelet, "a", "cpu=2 example.com/gpu=2", "numa=0 g0,g1");
    assert_given(pinning, make_pod("a", "cpu=2"), (struct had){NULL, "3,19", "0"},
                 "numa=0 cpus=3,19 memory=0");
    assert_ok(berth_node_join(kubelet, pinning, &joined, &error));
    assert_admission(joined, "a", "cpu=2 example.com/gpu=2", "numa=0 cpus=3,19 memory=0 g0,g1");
    assert_admission(joined, "b", "cpu=2 example.com/gpu=1", "numa=1 cpus=8,24 memory=1 g2");
    assert_admission(joined, "c", "cpu=4", "OutOfcpu");
    berth_node_close(joined);
    assert_refused(berth_node_join(pinning, pinning, &joined, &error), "pin nothing");
    berth_node_close(pinning);
    berth_node_close(kubelet);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpus_and_memory_go_beside_the_given_devices),
        cmocka_unit_test(devices_that_the_kubelet_spread_are_served_but_not_preferred),
        cmocka_unit_test(an_init_container_follows_the_devices_of_the_app_container),
        cmocka_unit_test(without_an_aligned_place_a_pod_waits_or_takes_the_nearest),
        cmocka_unit_test(a_device_that_another_pod_holds_still_places_the_cpus),
        cmocka_unit_test(a_container_is_adopted_only_on_as_many_free_cpus_as_it_wants),
        cmocka_unit_test(a_resize_keeps_what_it_can),
        cmocka_unit_test(an_annotation_pins_whole_cpus_of_a_burstable_pod_where_the_policy_allows),
        cmocka_unit_test(the_reserved_cpus_stand_in_for_an_empty_pool),
        cmocka_unit_test(the_view_has_the_containers_ids),
        cmocka_unit_test(the_predicted_kubelet_chooses_devices_without_regard_to_cpus),
        cmocka_unit_test(a_joined_node_has_the_kubelets_devices_and_allocatable_and_the_plugins_cpus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
