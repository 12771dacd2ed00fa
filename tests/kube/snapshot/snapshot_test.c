/* Opening a kubelet's state and restoring it, starting from the example snapshot. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <berth/snapshot.h>
#include <berth/view.h>

#include "base/document/document.h"
#include "base/id_list.h"
#include "tests/support/check.h"

#define EXAMPLE "examples/snapshots/gpu-server/"
#define GI(count) ((int64_t)(count) << 30)
#define CPUS "cpu_manager_state"
#define MEMORY "memory_manager_state"
#define DEVICES "kubelet_internal_checkpoint"
#define POLICY "kubelet-config.yaml"
#define TEST(name) cmocka_unit_test_setup_teardown(name, copy_example, clean_up)

static const char *const example_files[] = {CPUS,
                                            MEMORY,
                                            "device-plugins/kubelet_internal_checkpoint",
                                            "pods.json",
                                            "podresources.json",
                                            "allocatable.json",
                                            POLICY};

static struct fixture {
    char folder[32];
    char logged[4096];
    berth_snapshot *snapshot;
    berth_node *node;
    const berth_view *view;
} fixture;

static const char *path_of(const char *name)
{
    static char path[PATH_MAX];
    const char *slash = strrchr(name, '/');
    snprintf(path, sizeof path, "%s/%s", fixture.folder, slash ? slash + 1 : name);
    return path;
}

static void put(const char *name, const char *text)
{
    FILE *file = fopen(path_of(name), "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static char *contents(const char *path)
{
    CLEANUP(freep) char *bytes = NULL;
    size_t length = 0;
    assert_ok(doc_read_file(path, &bytes, &length, &error));
    return strndup(bytes, length);
}

/* Replaces the first `old` in a file. */
static void edit(const char *name, const char *old, const char *new)
{
    CLEANUP(freep) char *text = contents(path_of(name));
    CLEANUP(text_free) struct text edited = {0};
    const char *at = strstr(text, old);
    assert_non_null(at);
    text_printf(&edited, "%.*s%s%s", (int)(at - text), text, new, at + strlen(old));
    put(name, text_string(&edited));
}

static void drop(const char *name)
{
    unlink(path_of(name));
}

static void drop_checkpoints(void)
{
    drop(CPUS);
    drop(MEMORY);
    drop(DEVICES);
}

static int copy_example(void **state)
{
    (void)state;
    fixture = (struct fixture){"/tmp/berth-snapshot-XXXXXX"};
    assert_non_null(mkdtemp(fixture.folder));
    for (size_t i = 0; i < COUNT_OF(example_files); i++) {
        char relative[128];
        snprintf(relative, sizeof relative, EXAMPLE "%s", example_files[i]);
        CLEANUP(freep) char *text = contents(source_path(relative));
        put(example_files[i], text);
    }
    return 0;
}

static int clean_up(void **state)
{
    (void)state;
    berth_view_free(fixture.view);
    berth_node_close(fixture.node);
    berth_snapshot_free(fixture.snapshot);
    for (size_t i = 0; i < COUNT_OF(example_files); i++)
        drop(example_files[i]);
    return rmdir(fixture.folder);
}

static void keep_line(void *context, berth_log_level level, const char *message)
{
    (void)context, (void)level;
    strncat(fixture.logged, message, sizeof fixture.logged - strlen(fixture.logged) - 1);
}

static berth_status open_snapshot(berth_error *error)
{
    berth_snapshot_free(STEAL(fixture.snapshot));
    return berth_snapshot_open(fixture.folder, &(berth_log){sizeof(berth_log), keep_line}, &fixture.snapshot,
                               error);
}

static berth_inventory *inventory_for(const berth_machine *machine)
{
    const char *path = berth_snapshot_describe(fixture.snapshot)->inventory_path;
    CLEANUP(freep) char *text = path ? contents(path) : NULL;
    berth_inventory *inventory = NULL;
    if (!path)
        assert_ok(berth_snapshot_inventory(fixture.snapshot, &text, &error));
    assert_ok(berth_inventory_parse("inventory", text, strlen(text), machine, NULL, &inventory, &error));
    return inventory;
}

static void open_node(void)
{
    berth_machine *machine = NULL;
    berth_config *config = NULL;
    assert_ok(berth_machine_open(source_path("examples/machines/gpu-server.yaml"), NULL, &machine, &error));
    assert_ok(
        berth_config_open(berth_snapshot_describe(fixture.snapshot)->config_path, NULL, &config, &error));
    berth_inventory *inventory = inventory_for(machine);
    berth_node_close(STEAL(fixture.node));
    berth_node_options options = {sizeof options, machine, config, inventory};
    assert_ok(berth_node_open(&options, &fixture.node, &error));
    berth_inventory_free(inventory);
    berth_config_free(config);
    berth_machine_free(machine);
}

static berth_status restore(berth_error *result)
{
    assert_ok(open_snapshot(&error));
    open_node();
    berth_status status = berth_snapshot_restore(fixture.snapshot, fixture.node, result);
    berth_view_free(STEAL(fixture.view));
    assert_ok(berth_node_view(fixture.node, &fixture.view, &error));
    return status;
}

static const berth_resource_view *resource(const char *name)
{
    for (size_t i = 0; i < fixture.view->resource_count; i++)
        if (strcmp(fixture.view->resources[i]->name, name) == 0)
            return fixture.view->resources[i];
    fail_msg("no resource %s", name);
    abort();
}

static void assert_unknown(berth_unknown_kind kind, const char *words)
{
    for (size_t i = 0; i < fixture.view->unknowns.count; i++)
        if (fixture.view->unknowns.items[i]->kind == kind &&
            strstr(fixture.view->unknowns.items[i]->message, words))
            return;
    fail_msg("no unknown of that kind has \"%s\"", words);
}

static void assert_free_cpus(const char *expected)
{
    char cpus[128];
    id_list_format(fixture.view->free_cpus, cpus, sizeof cpus);
    assert_string_equal(cpus, expected);
}

/* What the example's three running pods hold, apart from CPUs. */
static void assert_running_pods_are_held(void)
{
    assert_int_equal(fixture.view->pod_count, 3);
    assert_in_range(resource("cpu")->requested, 33000, 35000);
    assert_int_equal(resource("memory")->requested, GI(97));
    assert_int_equal(resource("memory")->numa_free[0], GI(245 - 65));
    assert_int_equal(resource("memory")->numa_free[1], GI(246 - 32));
    assert_int_equal(resource("nvidia.com/gpu")->numa_free[0], 1);
    assert_int_equal(resource("nvidia.com/gpu")->numa_free[1], 2);
}

static void running_and_static_pods_are_held_and_gone_ones_are_free(void **state)
{
    (void)state;
    assert_ok(restore(&error));
    assert_running_pods_are_held();
    assert_free_cpus("6-15,28-31,38-47,60-63");
    assert_int_equal(resource("cpu")->requested, 35000);
    assert_contains(fixture.logged, "1 pod that is gone");
    assert_int_equal(fixture.view->unknowns.count, 0);
}

static void a_finished_pod_holds_nothing(void **state)
{
    (void)state;
    edit("pods.json", "Running", "Succeeded");
    assert_ok(restore(&error));
    assert_free_cpus("6-15,28-32,38-47,60-63");
    assert_int_equal(fixture.view->unknowns.count, 0);
}

static void an_init_containers_blocks_are_held_while_the_checkpoint_lists_them(void **state)
{
    (void)state;
    edit(MEMORY, "000000000002\":{",
         "000000000002\":{\"fetch\":[{\"numaAffinity\":[0],\"type\":\"memory\",\"size\":1073741824}],");
    assert_ok(restore(&error));
    assert_int_equal(resource("memory")->numa_free[0], GI(245 - 66));
}

static void a_groups_free_memory_is_split_as_the_kubelet_will_split_it(void **state)
{
    (void)state;
    /* A pod that is gone filled NUMA node 0, so train's 64Gi lie on NUMA node 1 alone. */
    put(MEMORY, "policyName: Static\nmachineState:\n"
                "  0: {cells: [0], memoryMap: {memory: {allocatable: 263066746880, free: 0}}}\n"
                "  1: {cells: [0, 1], memoryMap: {memory: {allocatable: 264140488704, free: 195421011968}}}\n"
                "entries:\n  gone: {c: [{numaAffinity: [0, 1], type: memory, size: 263066746880}]}\n"
                "  7c1e52a0-4b6d-4f0e-9a31-000000000002:\n"
                "    main: [{numaAffinity: [0, 1], type: memory, size: 68719476736}]\n");
    assert_ok(restore(&error));
    assert_int_equal(resource("memory")->numa_free[0], GI(245));
    assert_int_equal(resource("memory")->numa_free[1], GI(246 - 64));
    assert_int_equal(fixture.view->memory_groups[0].count, 1);
    assert_int_equal(fixture.view->memory_groups[1].count, 2);
    edit(MEMORY, "free: 0", "free: 1");
    assert_ok(restore(&error));
    assert_int_equal(resource("memory")->numa_free[0], GI(245 - 64));
}

static void identical_rejected_pods_are_listed_once_and_rejected_again(void **state)
{
    (void)state;
    assert_ok(restore(&error));
    const berth_snapshot_info *info = berth_snapshot_describe(fixture.snapshot);
    assert_int_equal(info->rejected_count, 1);
    assert_int_equal(info->rejected[0]->count, 2);
    const berth_decision *decision = NULL;
    assert_ok(berth_admit(fixture.node, info->rejected[0]->pod, 0, &decision, &error));
    assert_string_equal(decision->reason, "TopologyAffinityError");
    berth_decision_free(decision);
    edit("pods.json", "16Gi", "17Gi");
    assert_ok(open_snapshot(&error));
    assert_int_equal(berth_snapshot_describe(fixture.snapshot)->rejected_count, 2);
}

static void a_pod_is_found_by_its_name_with_or_without_the_namespace(void **state)
{
    (void)state;
    const berth_pod *pod = NULL;
    edit("pods.json", "dns-cache-gpu-07", "train");
    assert_ok(open_snapshot(&error));
    assert_ok(berth_snapshot_find_pod(fixture.snapshot, "serve-6d5f7-w8m4q", &pod, &error));
    assert_string_equal(berth_pod_describe(pod)->name, "serve-6d5f7-w8m4q");
    assert_ok(berth_snapshot_find_pod(fixture.snapshot, "ml/train", &pod, &error));
    assert_string_equal(berth_pod_describe(pod)->namespace_name, "ml");
    assert_refused(berth_snapshot_find_pod(fixture.snapshot, "train", &pod, &error),
                   "name the namespace too");
    assert_refused(berth_snapshot_find_pod(fixture.snapshot, "m/train", &pod, &error), "has no pod m/train");
}

static void of_a_clusters_pods_those_of_the_checkpoints_node_count(void **state)
{
    (void)state;
    edit("pods.json", "[\n",
         "[{\"metadata\": {\"name\": \"far\"}, \"spec\": {\"nodeName\": \"gpu-01\", \"containers\": "
         "[{\"name\": \"c\"}]}},"
         "{\"metadata\": {\"name\": \"waiting\"}, \"spec\": {\"containers\": [{\"name\": \"c\"}]}, "
         "\"status\": {\"phase\": \"Pending\"}},");
    assert_ok(restore(&error));
    assert_running_pods_are_held();
    assert_string_equal(berth_snapshot_describe(fixture.snapshot)->node_name, "gpu-07");
    drop_checkpoints();
    drop("podresources.json");
    assert_refused(open_snapshot(&error), "several nodes (gpu-01, gpu-07)");
}

static void pod_resources_stand_in_for_the_checkpoints_but_lack_init_containers(void **state)
{
    (void)state;
    drop_checkpoints();
    assert_ok(restore(&error));
    assert_running_pods_are_held();
    assert_free_cpus("5-15,28-31,37-47,60-63");
}

static void pod_resources_are_read_in_gos_spelling_too(void **state)
{
    (void)state;
    drop_checkpoints();
    drop("pods.json");
    put("podresources.json", "{\"pod_resources\": [{\"name\": \"a\", \"namespace\": \"b\", \"containers\": "
                             "[{\"name\": \"c\", \"cpu_ids\": [17, 16],"
                             "\"devices\": [{\"resource_name\": \"nvidia.com/gpu\", \"device_ids\": "
                             "[\"gpu-7\"], \"topology\": {\"nodes\": [{\"ID\": 1}]}}],"
                             "\"memory\": [{\"memory_type\": \"hugepages-1Gi\", \"size\": 1073741824, "
                             "\"topology\": {\"nodes\": [{}]}}]}]}]}");
    assert_ok(restore(&error));
    assert_free_cpus("1-15,18-63");
    assert_int_equal(resource("hugepages-1Gi")->numa_free[0], GI(7));
    assert_int_equal(resource("nvidia.com/gpu")->numa_free[1], 3);
}

static void without_a_pod_list_pod_resources_name_the_pods_of_the_checkpoints(void **state)
{
    (void)state;
    drop("pods.json");
    assert_ok(restore(&error));
    assert_running_pods_are_held();
    assert_free_cpus("6-15,28-31,38-47,60-63");
    assert_string_equal(fixture.view->pods[1]->decision->name, "train");
    assert_unknown(BERTH_UNKNOWN_REQUESTED, "has no pod list");
}

static void with_checkpoints_alone_every_entry_is_held(void **state)
{
    (void)state;
    drop("pods.json");
    drop("podresources.json");
    assert_ok(restore(&error));
    assert_free_cpus("6-15,30-31,38-47,62-63");
    assert_int_equal(resource("cpu")->requested, 37000);
    assert_unknown(BERTH_UNKNOWN_HELD, "every entry of the checkpoints counts as held");
}

static void a_missing_checkpoint_is_an_unknown(void **state)
{
    (void)state;
    drop("podresources.json");
    put(CPUS, "");
    assert_ok(restore(&error));
    assert_contains(fixture.logged, "is empty");
    assert_unknown(BERTH_UNKNOWN_HELD, "shows no CPUs for container cache");
}

static void without_an_inventory_the_checkpoints_devices_serve(void **state)
{
    (void)state;
    drop("allocatable.json");
    assert_ok(restore(&error));
    assert_int_equal(resource("nvidia.com/gpu")->allocatable, 8);
    assert_int_equal(resource("nvidia.com/gpu")->numa_allocatable[0], 3);
    assert_contains(fixture.logged, "the NUMA nodes of 3 free devices are unknown");
}

static void a_contradiction_is_named_and_leaves_the_node_empty(void **state)
{
    (void)state;
    static const char *const cases[][4] = {
        {POLICY, "cpuManagerPolicy: static", "",
         "written under cpuManagerPolicy \"static\", but the policy has none"},
        {POLICY, "memoryManagerPolicy: Static", "", "written under memoryManagerPolicy \"Static\""},
        {POLICY, "\"0\"", "0-1", "CPU 1 is given to a container, but the policy reserves it"},
        {POLICY, "kubeReserved", "cpuManagerPolicyOptions: {strict-cpu-reservation: true}\nkubeReserved",
         "CPU 0 is in the shared pool"},
        {POLICY, "numaNode: 0", "numaNode: 1",
         "NUMA node 0 has 245Gi of memory allocatable (total 256Gi, reservedMemory 1Gi), but this machine "
         "and policy give 1Gi more"},
        {CPUS, "62-63", "62-64", "has CPU 64, which the machine lacks"},
        {CPUS, "62-63", "62", "CPU 63 of the machine is neither shared nor given out"},
        {MEMORY, "\"1\":{", "\"5\":{", "has NUMA node 5, which the machine lacks"},
        {DEVICES, "gpu-5", "gpu-3", "gpu-3 on NUMA node 1, but the inventory has it on 0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(freep) char *original = contents(path_of(cases[i][0]));
        edit(cases[i][0], cases[i][1], cases[i][2]);
        assert_refused(restore(&error), cases[i][3]);
        assert_int_equal(fixture.view->pod_count, 0);
        put(cases[i][0], original);
    }
}

static void a_damaged_or_mistaken_file_is_refused_with_its_name(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"pods.json", "{\"kind\": \"Node\"}", "pods.json: a pod list cannot hold a Node"},
        {"podresources.json", "{\"devices\": []}", "must be the answer to List"},
        {DEVICES, "{\"policyName\": \"static\"}", "Data is missing"},
        {MEMORY, "{\"policyName\": \"Static\", \"entries\": {\"u\": {\"c\": [{\"type\": \"memory\"}]}}}",
         "entries.u.c[0]: this block of memory lies on no NUMA node"},
        {CPUS, "{\"policyName\": \"static\", \"defaultCpuSet\": \"1-\"}",
         "defaultCpuSet: \"1-\" is not a list of ids"},
        {CPUS, "{\"policyName\": \"stat", CPUS},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        put(cases[i][0], cases[i][1]);
        assert_refused(open_snapshot(&error), cases[i][2]);
    }
}

static void a_folder_without_any_state_is_refused(void **state)
{
    (void)state;
    drop_checkpoints();
    drop("pods.json");
    drop("podresources.json");
    assert_refused(open_snapshot(&error), "is not a kubelet's state");
    assert_refused(berth_snapshot_open(path_of(POLICY), NULL, &fixture.snapshot, &error),
                   "a snapshot is a folder");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(running_and_static_pods_are_held_and_gone_ones_are_free),
        TEST(a_finished_pod_holds_nothing),
        TEST(an_init_containers_blocks_are_held_while_the_checkpoint_lists_them),
        TEST(a_groups_free_memory_is_split_as_the_kubelet_will_split_it),
        TEST(identical_rejected_pods_are_listed_once_and_rejected_again),
        TEST(a_pod_is_found_by_its_name_with_or_without_the_namespace),
        TEST(of_a_clusters_pods_those_of_the_checkpoints_node_count),
        TEST(pod_resources_stand_in_for_the_checkpoints_but_lack_init_containers),
        TEST(pod_resources_are_read_in_gos_spelling_too),
        TEST(without_a_pod_list_pod_resources_name_the_pods_of_the_checkpoints),
        TEST(with_checkpoints_alone_every_entry_is_held),
        TEST(a_missing_checkpoint_is_an_unknown),
        TEST(without_an_inventory_the_checkpoints_devices_serve),
        TEST(a_contradiction_is_named_and_leaves_the_node_empty),
        TEST(a_damaged_or_mistaken_file_is_refused_with_its_name),
        TEST(a_folder_without_any_state_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
