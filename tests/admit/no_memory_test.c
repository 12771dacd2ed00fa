/* Each allocation fails in turn, in every call of a node's life. */
#include <stdio.h>
#include <string.h>

#include "base/document/document.h"
#include "tests/support/folder.h"
#include "tests/support/sweep.h"

struct setting {
    berth_machine *machine;
    berth_inventory *inventory;
    berth_config *config;
    berth_reader *reader;
};

static void read_setting(struct setting *setting, const char *policy, const char *changes,
                         const char *manifests)
{
    berth_config *unchanged;
    SWEEP(NULL, berth_machine_open(source_path("examples/machines/gpu-server.yaml"), NULL, &setting->machine,
                                   &error));
    SWEEP(NULL, berth_inventory_open(source_path("examples/inventories/gpu-server.yaml"), setting->machine,
                                     NULL, &setting->inventory, &error));
    SWEEP(NULL, berth_config_open(source_path(policy), NULL, &unchanged, &error));
    SWEEP(NULL, berth_config_amend(unchanged, changes, &setting->config, &error));
    berth_config_free(unchanged);
    SWEEP(NULL, berth_reader_new(NULL, &setting->reader, &error));
    SWEEP(NULL, berth_reader_add_path(setting->reader, source_path(manifests), &error));
}

static void free_setting(const struct setting *setting)
{
    berth_reader_free(setting->reader);
    berth_config_free(setting->config);
    berth_inventory_free(setting->inventory);
    berth_machine_free(setting->machine);
}

static berth_node_options options_for(const struct setting *setting)
{
    return (berth_node_options){.size = sizeof(berth_node_options),
                                .machine = setting->machine,
                                .config = setting->config,
                                .inventory = setting->inventory};
}

static void start_containers(berth_node *node, const berth_decision *decision)
{
    for (size_t i = 0; i < decision->container_count; i++) {
        const berth_runtime *runtime;
        char id[256], *edited;
        snprintf(id, sizeof id, "%s-%zu", decision->name, i);
        SWEEP(node,
              berth_add_container(node, decision->uid, decision->containers[i]->name, id, &runtime, &error));
        SWEEP(NULL, berth_runtime_edit_oci(runtime, "{\"ociVersion\": \"1.0.2\", \"process\": {}}", &edited,
                                           &error));
        berth_text_free(edited);
        berth_runtime_free(runtime);
        if (decision->containers[i]->role == BERTH_ROLE_INIT)
            SWEEP(node, berth_remove_container(node, id, &error));
    }
}

static void admit_and_explain(berth_node *node, const berth_pod *pod, int *fix_searches_left)
{
    const berth_decision *foretold, *decision;
    const berth_explanation *explanation;
    const berth_notes *notes;
    SWEEP(node, berth_find_notes(node, pod, BERTH_NOTES_KUBELET | BERTH_NOTES_PLACEMENT, &notes, &error));
    berth_notes_free(notes);
    SWEEP(node, berth_admit(node, pod, BERTH_ADMIT_DRY_RUN, &foretold, &error));
    berth_decision_free(foretold);
    assert_ok(berth_admit(node, pod, BERTH_ADMIT_DRY_RUN, &foretold, &error));
    CLEANUP(freep) char *expected = strdup(summarize(foretold));
    SWEEP(node, berth_admit(node, pod, 0, &decision, &error));
    assert_string_equal(summarize(decision), expected);
    SWEEP(node, berth_explain(node, decision, &explanation, &error));
    start_containers(node, decision);
    if (!decision->admitted && (*fix_searches_left)-- > 0) {
        const berth_fixes *fixes;
        SWEEP(NULL, berth_find_fixes(node, pod, &fixes, &error));
        berth_fixes_free(fixes);
    }
    berth_explanation_free(explanation);
    berth_decision_free(decision);
    berth_decision_free(foretold);
}

/* The search for fixes makes thousands of allocations, and so is swept only `fix_searches` times. */
static void play(berth_node *node, berth_reader *reader, int fix_searches)
{
    for (const berth_step *step;;) {
        SWEEP(NULL, berth_reader_next(reader, &step, &error));
        if (!step)
            break;
        if (step->kind == BERTH_STEP_ADMIT)
            admit_and_explain(node, step->pod, &fix_searches);
        else if (step->kind == BERTH_STEP_REMOVE)
            SWEEP(node, berth_remove_pod_named(node, step->namespace_name, step->name, &error));
        else
            SWEEP(node, berth_node_apply(node, step->object, &error));
    }
    const berth_view *view;
    berth_node *fork;
    SWEEP(node, berth_node_view(node, &view, &error));
    SWEEP(node, berth_node_fork(node, NULL, &fork, &error));
    assert_true(view->pod_count > 0);
    SWEEP(fork, berth_remove_pod(fork, view->pods[0]->decision->uid, &error));
    SWEEP(fork, berth_restore(fork, view->pods[0]->decision, BERTH_ADMIT_START, &error));
    berth_node_close(fork);
    berth_view_free(view);
}

static void sweep_a_node(const char *policy, const char *changes, const char *manifests, int fix_searches)
{
    struct setting setting;
    berth_node *node;
    count_failed_allocations();
    read_setting(&setting, policy, changes, manifests);
    berth_node_options options = options_for(&setting);
    SWEEP(NULL, berth_node_open(&options, &node, &error));
    play(node, setting.reader, fix_searches);
    berth_node_close(node);
    free_setting(&setting);
    assert_true(count_failed_allocations() > 1000);
}

static void under_the_kubelets_policies(void **state)
{
    (void)state;
    sweep_a_node("policies/restricted.yaml",
                 "cpuManagerPolicyOptions: {prefer-align-cpus-by-uncorecache: 'true'}", "examples/pods", 1);
    sweep_a_node(
        "policies/best-effort.yaml",
        "{topologyManagerScope: pod, cpuManagerPolicyOptions: {distribute-cpus-across-numa: 'true'}}",
        "examples/pods", 0);
}

static void under_aligned(void **state)
{
    (void)state;
    sweep_a_node("policies/aligned.yaml", "topologyManagerPolicyOptions: {alignment: socket}",
                 "examples/pods", 0);
}

static void with_claims(void **state)
{
    (void)state;
    sweep_a_node("policies/aligned.yaml", "{}", "examples/claims", 0);
}

static void on_a_node_that_saves_its_state(void **state)
{
    (void)state;
    char root[] = "/tmp/berth-test-XXXXXX";
    assert_non_null(mkdtemp(root));
    struct setting setting;
    berth_node *node;
    read_setting(&setting, "policies/restricted.yaml", "{}", "examples/pods");
    berth_node_options options = options_for(&setting);
    berth_live_options live = {.size = sizeof live, .root_dir = root, .without_plugins = true};
    SWEEP(NULL, berth_node_open_live(&options, &live, &node, &error));
    play(node, setting.reader, 0);
    CLEANUP(freep) char *saved = describe_state(node);
    berth_node_close(node);
    SWEEP(NULL, berth_node_open_live(&options, &live, &node, &error));
    CLEANUP(freep) char *restored = describe_state(node);
    assert_string_equal(saved, restored);
    berth_node_close(node);
    free_setting(&setting);
    assert_int_equal(remove_folder(root), 0);
}

static void restoring_a_snapshot(void **state)
{
    (void)state;
    struct setting setting;
    berth_snapshot *snapshot;
    berth_node *node;
    read_setting(&setting, "examples/snapshots/gpu-server/kubelet-config.yaml", "{}",
                 "examples/pods/dpdk.yaml");
    berth_node_options options = options_for(&setting);
    SWEEP(NULL, berth_snapshot_open(source_path("examples/snapshots/gpu-server"), NULL, &snapshot, &error));
    assert_ok(berth_node_open(&options, &node, &error));
    SWEEP(node, berth_snapshot_restore(snapshot, node, &error));
    berth_node_close(node);
    berth_node *opened;
    const berth_hindsight *hindsight;
    SWEEP(NULL, berth_node_open(&(berth_node_options){sizeof(berth_node_options), .snapshot = snapshot},
                                &opened, &error));
    SWEEP(opened,
          berth_snapshot_look_back(snapshot, opened, berth_snapshot_describe(snapshot)->rejected[0]->pod,
                                   &hindsight, &error));
    berth_hindsight_free(hindsight);
    berth_node_close(opened);
    berth_snapshot_free(snapshot);
    free_setting(&setting);
}

static void sweep_snapshot_in_memory(bool with_policy)
{
    /* Without the devices' checkpoint, so that something is unknown. */
    static const char *const names[] = {"machine.yaml", "cpu_manager_state", "pods.json",
                                        "kubelet-config.yaml"};
    berth_snapshot_file files[COUNT_OF(names)];
    const berth_snapshot_file *list[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char path[128], *text;
        snprintf(path, sizeof path, "examples/snapshots/gpu-server/%s", names[i]);
        files[i] = (berth_snapshot_file){sizeof *files, names[i]};
        assert_ok(doc_read_file(source_path(path), &text, &files[i].length, &error));
        files[i].text = text;
        list[i] = &files[i];
    }
    berth_snapshot *snapshot;
    berth_node *node;
    const berth_decision *decision;
    berth_pod *pod = make_pod("new", "cpu=2 example.com/gpu=1");
    berth_unknown unknown = {sizeof unknown, BERTH_UNKNOWN_PLACE, "cpu", "it is not told", "tell it"};
    SWEEP(NULL, berth_snapshot_parse("node", list, COUNT_OF(list) - !with_policy, NULL, &snapshot, &error));
    SWEEP(NULL, berth_node_open(&(berth_node_options){sizeof(berth_node_options), .snapshot = snapshot},
                                &node, &error));
    SWEEP(node, berth_node_add_unknown(node, &unknown, &error));
    SWEEP(node, berth_admit(node, pod, 0, &decision, &error));
    assert_true(decision->unknowns.count > 0);
    berth_decision_free(decision);
    berth_pod_free(pod);
    berth_node_close(node);
    berth_snapshot_free(snapshot);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        free((char *)files[i].text);
}

static void restoring_a_snapshot_from_memory(void **state)
{
    (void)state;
    sweep_snapshot_in_memory(true);
    sweep_snapshot_in_memory(false);
}

static void noting_where_a_stock_kubelet_breaks(void **state)
{
    (void)state;
    berth_node *node = open_node(
        "{kind: Machine, sockets: 32, coresPerNumaNode: 2, threadsPerCore: 2, memoryPerNumaNode: 32Gi}",
        POLICY("best-effort") STATIC_CPUS STATIC_MEMORY
        "topologyManagerPolicyOptions: {max-allowable-numa-nodes: '32'}\n"
        "cpuManagerPolicyOptions: {full-pcpus-only: 'true', distribute-cpus-across-numa: 'true'}",
        NULL);
    berth_pod *pod = make_pod("a", "cpu=10 memory=40Gi");
    const berth_notes *notes;
    SWEEP(node, berth_find_notes(node, pod, BERTH_NOTES_KUBELET, &notes, &error));
    assert_true(notes->note_count > 0);
    assert_int_equal(notes->notes[0]->kind, BERTH_NOTE_KUBELET_STALLS);
    berth_notes_free(notes);
    berth_pod_free(pod);
    berth_node_close(node);
}

#define ALIGNED POLICY("aligned") STATIC_CPUS STATIC_MEMORY

static void sweep_manifests(const char *policy, const char *manifests)
{
    berth_node *node = open_node(TWO_SOCKETS, policy, NULL);
    berth_reader *reader;
    assert_ok(berth_reader_new(NULL, &reader, &error));
    SWEEP(NULL, berth_reader_add_text(reader, "manifests", manifests, strlen(manifests), &error));
    play(node, reader, 0);
    berth_reader_free(reader);
    berth_node_close(node);
}

#define POOLS                                                                                                \
    "kubeletVersion: '1.36'\nfeatureGates: {PodLevelResourceManagers: true}\ntopologyManagerScope: pod\n"
#define POOL_POD(name, cpus)                                                                                 \
    "---\n{kind: Pod, metadata: {name: " name "}, spec: {resources: {limits: {cpu: " cpus                    \
    ", memory: 4Gi}}, "                                                                                      \
    "containers: [{name: own, resources: {limits: {cpu: 2, memory: 1Gi}}}, {name: shares}]}}\n"

static void with_pod_level_pools(void **state)
{
    (void)state;
    const char *pods = POOL_POD("fits", "6") POOL_POD("too-wide", "28");
    sweep_manifests(POLICY("restricted") STATIC_CPUS STATIC_MEMORY POOLS, pods);
    sweep_manifests(ALIGNED POOLS, pods);
}

#define SLICE(name, rest)                                                                                    \
    "---\n{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: " name                      \
    "}, spec: {driver: d, "                                                                                  \
    "allNodes: true, pool: {name: p, generation: 1, resourceSliceCount: 2}, " rest "}}\n"
#define PARTITION(name, size)                                                                                \
    "{name: " name ", consumesCounters: [{counterSet: gpu, counters: {memory: {value: " size "}}}]},"
#define CLAIMING_POD(name, request)                                                                          \
    "---\n{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: " name                      \
    "}, spec: {devices: "                                                                                    \
    "{requests: [{name: r, exactly: {deviceClassName: any, " request "}}]}}}\n"                              \
    "---\n{kind: Pod, metadata: {name: " name                                                                \
    "}, spec: {resourceClaims: [{name: c, resourceClaimName: " name                                          \
    "}], containers: [{name: main, resources: {claims: [{name: c}]}}]}}\n"
#define SHARE(name, speed) CLAIMING_POD(name, "capacity: {requests: {speed: " speed "}}")

static void with_counters_and_shares(void **state)
{
    (void)state;
    /* clang-format off */
    sweep_manifests(ALIGNED,
        "{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: any}, spec: {}}\n"
        SLICE("counters", "sharedCounters: [{name: gpu, counters: {memory: {value: 80Gi}}}]")
        SLICE("devices", "devices: [" PARTITION("whole", "80Gi") PARTITION("a", "40Gi") PARTITION("b", "40Gi")
                         "{name: nic, allowMultipleAllocations: true, capacity: {speed: {value: 100}}}]")
        SHARE("first", "60") SHARE("second", "40") SHARE("too-much", "1")
        CLAIMING_POD("halves", "count: 2") CLAIMING_POD("too-many", "count: 1"));
    /* clang-format on */
}

/* A failure may leave the resize queued or done, so only the end is checked. */
static void resize(berth_node *node, const char *containers, berth_resize_state verdict, const char *summary)
{
    berth_pod *pod = make_pod("a", containers);
    const berth_decision *decision;
    SWEEP(NULL, berth_resize(node, pod, &decision, &error));
    assert_int_equal(decision->resize, verdict);
    assert_string_equal(summarize(decision), summary);
    berth_decision_free(decision);
    berth_pod_free(pod);
}

static void resizing(void **state)
{
    (void)state;
    berth_node *node = open_node(TWO_SOCKETS, POLICY("aligned") STATIC_CPUS, NULL);
    berth_decision_free(admit_pod(node, "a", "cpu=2"));
    berth_decision_free(admit_pod(node, "b", "cpu=10"));
    resize(node, "cpu=4", BERTH_RESIZE_ACCEPTED, "numa=0 cpus=1,7,17,23");
    resize(node, "cpu=64", BERTH_RESIZE_INFEASIBLE, "numa=0 cpus=1,7,17,23");
    resize(node, "cpu=6", BERTH_RESIZE_DEFERRED, "numa=0 cpus=1,7,17,23");
    berth_node_close(node);
}

static void admit_given(berth_node *node, const char *name, const char *containers, const berth_given *given)
{
    berth_pod *pod = make_pod(name, containers);
    const berth_decision *foretold, *decision;
    assert_ok(
        berth_admit_given(node, pod, given, BERTH_GIVEN_NEAREST | BERTH_ADMIT_DRY_RUN, &foretold, &error));
    CLEANUP(freep) char *expected = strdup(summarize(foretold));
    SWEEP(node, berth_admit_given(node, pod, given, BERTH_GIVEN_NEAREST, &decision, &error));
    assert_true(decision->admitted);
    assert_string_equal(summarize(decision), expected);
    berth_decision_free(foretold);
    berth_decision_free(decision);
    berth_pod_free(pod);
}

static void around_given_devices(void **state)
{
    (void)state;
    static const char gpus[] =
        "{kind: DeviceInventory, resources: {example.com/gpu: [{id: g0, numaNodes: [0]}, "
        "{id: g1, numaNodes: [1]}]}}";
    berth_node *node = open_node(TWO_SOCKETS, ALIGNED, NULL), *joined;
    berth_node *kubelet = open_node(TWO_SOCKETS, POLICY("restricted"), gpus);
    berth_inventory *inventory;
    assert_ok(berth_inventory_parse("gpus", gpus, strlen(gpus), berth_node_machine(node), NULL, &inventory,
                                    &error));
    SWEEP(node, berth_node_set_inventory(node, inventory, &error));
    const berth_given_device gpu = {sizeof gpu, "c0", "example.com/gpu", .id = "g1"}, *devices[] = {&gpu};
    const berth_given_place place = {sizeof place, "c0", {(uint32_t[]){9, 25}, 2}}, *places[] = {&place};
    admit_given(node, "a", "cpu=2 example.com/gpu=1",
                &(berth_given){sizeof(berth_given), devices, 1, places, 1});
    admit_given(node, "a", "cpu=8 example.com/gpu=1", &(berth_given){sizeof(berth_given), devices, 1});
    admit_given(node, "nearest", "cpu=16", &(berth_given){sizeof(berth_given)});
    berth_decision_free(admit_pod(kubelet, "a", "cpu=8 example.com/gpu=1"));
    SWEEP(kubelet, berth_node_join(kubelet, node, &joined, &error));
    berth_inventory_free(inventory);
    berth_node_close(joined);
    berth_node_close(kubelet);
    berth_node_close(node);
}

static void when_aligned_packs_and_searches_locally(void **state)
{
    (void)state;
    /* Each fits exactly, and the search in order of preference runs out of steps on it. The first is packed;
     * the wide container leaves the second to the local search. */
    static const char *const pods[] = {
        "cpu=4; cpu=4; cpu=4; cpu=5; cpu=5; cpu=5; cpu=6; cpu=6; cpu=7; cpu=7; cpu=9; cpu=9; cpu=12; cpu=12; "
        "cpu=16; cpu=16",
        "cpu=3; cpu=3; cpu=3; cpu=4; cpu=4; cpu=4; cpu=5; cpu=5; cpu=5; cpu=6; cpu=7; cpu=8; cpu=9; cpu=9; "
        "cpu=10; cpu=10; cpu=32",
    };
    berth_node *node = open_node(
        "{kind: Machine, sockets: 8, coresPerNumaNode: 8, threadsPerCore: 2, memoryPerNumaNode: 32Gi}",
        POLICY("aligned") STATIC_CPUS, NULL);
    for (size_t i = 0; i < COUNT_OF(pods); i++) {
        berth_pod *pod = make_pod("a", pods[i]);
        const berth_decision *decision;
        SWEEP(node, berth_admit(node, pod, BERTH_ADMIT_DRY_RUN, &decision, &error));
        assert_true(decision->admitted && !decision->exhaustive);
        berth_decision_free(decision);
        berth_pod_free(pod);
    }
    berth_node_close(node);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(under_the_kubelets_policies),
        cmocka_unit_test(under_aligned),
        cmocka_unit_test(with_claims),
        cmocka_unit_test(on_a_node_that_saves_its_state),
        cmocka_unit_test(restoring_a_snapshot),
        cmocka_unit_test(restoring_a_snapshot_from_memory),
        cmocka_unit_test(noting_where_a_stock_kubelet_breaks),
        cmocka_unit_test(with_pod_level_pools),
        cmocka_unit_test(with_counters_and_shares),
        cmocka_unit_test(resizing),
        cmocka_unit_test(around_given_devices),
        cmocka_unit_test(when_aligned_packs_and_searches_locally),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
