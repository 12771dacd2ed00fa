/* Node allocatable, and the checks of a policy against a machine. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/check.h"
#include "topology/allocatable/allocatable.h"

#define MI(count) ((int64_t)(count) << 20)
#define GI(count) ((int64_t)(count) << 30)
#define MACHINE(numa_nodes, rest)                                                                            \
    "kind: Machine\nsockets: 1\nnumaNodesPerSocket: " #numa_nodes                                            \
    "\ncoresPerNumaNode: 2\nthreadsPerCore: 2\n" rest
#define STATIC_MEMORY "memoryManagerPolicy: Static\n"
#define PROFILE                                                                                              \
    "kind: PerformanceProfile\nspec:\n  cpu: {reserved: 0, isolated: 7}\n  hugepages:\n    "                 \
    "defaultHugepagesSize: 1G\n    pages: "

/* 8 CPUs and 256Gi, 8Gi of it in hugepages. */
static const char two_numa_nodes[] = MACHINE(2, "memoryPerNumaNode: 128Gi\nhugepagesPerNumaNode: {1Gi: 4}");
static const char nine_numa_nodes[] = MACHINE(9, "memoryPerNumaNode: 8Gi");

static berth_machine *machine_of(const char *text)
{
    berth_machine *machine = NULL;
    assert_ok(berth_machine_parse("m.yaml", text, strlen(text), NULL, &machine, &error));
    return machine;
}

static berth_config *config_of(const char *text)
{
    berth_config *config = NULL;
    assert_ok(berth_config_parse("p.yaml", text, strlen(text), NULL, &config, &error));
    return config;
}

static struct allocatable result;

static berth_status compute(const char *machine_text, const char *policy, berth_error *error)
{
    berth_machine *machine = machine_of(machine_text);
    berth_config *config = config_of(policy);
    berth_status status = allocatable_compute(machine, config, NULL, &result, error);
    berth_config_free(config);
    berth_machine_free(machine);
    return status;
}

static const struct allocatable *under(const char *policy)
{
    assert_ok(compute(two_numa_nodes, policy, &error));
    return &result;
}

static int64_t evicted_under(const char *policy)
{
    return GI(248) - under(policy)->memory[0].fit;
}

static void pods_per_core_only_lowers_max_pods(void **state)
{
    (void)state;
    assert_int_equal(under("maxPods: 0")->pods, 110);
    assert_int_equal(under("podsPerCore: 2")->pods, 16);
    assert_int_equal(under("podsPerCore: 2\nmaxPods: 9")->pods, 9);
}

static void reserved_cpus_are_the_rounded_up_sum_unless_they_are_listed(void **state)
{
    (void)state;
    assert_int_equal(under("kubeReserved: {cpu: 1}\nsystemReserved: {cpu: 100m}")->milli_cpus, 6900);
    assert_int_equal(result.reserved_cpu_count, 2);
    assert_int_equal(under("kubeReserved: {cpu: 100}\nreservedSystemCPUs: 0-2")->milli_cpus, 5000);
    assert_int_equal(result.reserved_cpu_count, 3);
}

static void a_map_of_thresholds_turns_the_default_off_unless_merged(void **state)
{
    (void)state;
    assert_int_equal(evicted_under("{}"), MI(100));
    assert_int_equal(evicted_under("evictionHard: {}"), 0);
    assert_int_equal(evicted_under("evictionHard: {pid.available: 5%}\nmergeDefaultEvictionSettings: true"),
                     MI(100));
    assert_int_equal(
        evicted_under("evictionHard: {memory.available: 0%}\nmergeDefaultEvictionSettings: true"), 0);
    assert_int_equal(evicted_under("evictionHard: {memory.available: 100%}"), 0);
}

static void a_percentage_is_a_32_bit_float_as_in_the_kubelet(void **state)
{
    (void)state;
    assert_int_equal(evicted_under("evictionHard: {memory.available: 5%}"), 13743895552);
}

static void a_numa_node_has_its_memory_less_hugepages_and_reserved_memory(void **state)
{
    (void)state;
    under(STATIC_MEMORY
          "kubeReserved: {memory: 924Mi}\nreservedMemory: [{numaNode: 1, limits: {memory: 1Gi}}]");
    assert_int_equal(result.memory[0].per_numa[0], GI(124));
    assert_int_equal(result.memory[0].per_numa[1], GI(123));
    assert_int_equal(result.memory[0].fit, GI(247));
    assert_string_equal(result.memory[1].name, "hugepages-1Gi");
    assert_int_equal(result.memory[1].fit, GI(8));
}

static void storage_is_counted_only_when_its_size_is_given(void **state)
{
    (void)state;
    assert_int_equal(under("{}")->ephemeral_storage, -1);
    under("ephemeralStorageCapacity: 100Gi\nkubeReserved: {ephemeral-storage: 1Gi}\nevictionHard: "
          "{nodefs.available: 25%}");
    assert_int_equal(result.ephemeral_storage, GI(74));
}

static void a_profiles_hugepages_replace_the_machines(void **state)
{
    (void)state;
    under(PROFILE "[{size: 2M, count: 512, node: 1}, {size: 1G, count: 5}]");
    assert_int_equal(result.memory_type_count, 3);
    assert_string_equal(result.memory[1].name, "hugepages-2Mi");
    assert_int_equal(result.memory[1].per_numa[0], 0);
    assert_int_equal(result.memory[2].per_numa[0], GI(3));
    assert_int_equal(result.memory[2].per_numa[1], GI(2));
    assert_int_equal(result.memory[0].per_numa[1], GI(125));
    assert_int_equal(result.memory[0].fit, GI(250) - MI(1100));
}

static void what_the_machine_cannot_meet_is_refused_with_the_figures(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"reservedSystemCPUs: 0,8", "p.yaml:1: reservedSystemCPUs names CPU 8, which the machine lacks"},
        {"kubeReserved: {cpu: 8001m}", "reserve 8001m of cpu, but the machine has 8"},
        {"systemReserved: {memory: 256Gi}", "of memory, but the machine has 256Gi"},
        {STATIC_MEMORY "kubeReserved: {memory: 2Gi}\nreservedMemory: [{limits: {memory: 2Gi}}]",
         "p.yaml:3: reservedMemory adds up to 2Gi, but must be 2148Mi"},
        {STATIC_MEMORY "evictionHard: {}", "Static needs reserved memory"},
        {STATIC_MEMORY "reservedMemory: [{numaNode: 2, limits: {memory: 100Mi}}]",
         "NUMA node 2, which the machine lacks; it has 0-1"},
        {STATIC_MEMORY "evictionHard: {memory.available: 125Gi}\nreservedMemory: [{limits: {memory: 125Gi}}]",
         "which has 124Gi beside its hugepages"},
        {STATIC_MEMORY "reservedMemory: [{limits: {memory: 100Mi, hugepages-1Gi: 1Gi}}]",
         "cannot hold hugepages-1Gi"},
        {PROFILE "[{size: 1G, count: 1, node: 5}]", "p.yaml:6: hugepages: the machine has no NUMA node 5"},
        {PROFILE "[{size: 1G, count: 129, node: 1}]", "take 129Gi of NUMA node 1, which has 128Gi"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(compute(two_numa_nodes, cases[i][0], &error), cases[i][1]);
}

static void only_the_kubelets_aligning_policies_limit_the_numa_nodes(void **state)
{
    (void)state;
    assert_refused(compute(nine_numa_nodes, "topologyManagerPolicy: best-effort", &error),
                   "set max-allowable-numa-nodes: \"9\"");
    assert_ok(compute(nine_numa_nodes, "topologyManagerPolicy: none", &error));
    assert_ok(compute(nine_numa_nodes, "topologyManagerPolicy: aligned", &error));
    assert_ok(compute(
        nine_numa_nodes,
        "topologyManagerPolicy: restricted\ntopologyManagerPolicyOptions: {max-allowable-numa-nodes: 9}",
        &error));
}

static void align_by_socket_is_refused_with_more_sockets_than_numa_nodes(void **state)
{
    (void)state;
    const char *policy = "cpuManagerPolicy: static\nreservedSystemCPUs: 0\nfeatureGates: {AllAlpha: true}\n"
                         "cpuManagerPolicyOptions: {align-by-socket: true}";
    under(policy);
    berth_machine *machine = NULL;
    berth_config *config = config_of(policy);
    assert_ok(berth_machine_open("numa:1(memory=8GB) package:2 core:2 pu:1", NULL, &machine, &error));
    assert_refused(allocatable_compute(machine, config, NULL, &result, &error),
                   "p.yaml:4: option align-by-socket");
    berth_config_free(config);
    berth_machine_free(machine);
}

static void a_check_reports_faults_of_the_file_and_of_the_machine_together(void **state)
{
    (void)state;
    char path[] = "/tmp/berth-policy-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    fputs("memoryManagerPolicy: static\nreservedSystemCPUs: 99\nkubeReserved: {memory: 1GB}\n", file);
    fclose(file);
    berth_machine *machine = machine_of(two_numa_nodes);
    berth_error error = BERTH_ERROR_INIT;
    berth_status status = berth_config_check(path, machine, NULL, &error);
    unlink(path);
    berth_machine_free(machine);
    assert_int_equal(status, BERTH_BAD_INPUT);
    assert_contains(error.message, ":1: unknown memoryManagerPolicy");
    assert_contains(error.message, ":2: reservedSystemCPUs names CPU 99");
    assert_contains(error.message, ":3: kubeReserved.memory");
    assert_null(strstr(error.message, "adds up"));
}

static void the_ready_made_policies_suit_the_smallest_and_the_widest_machine(void **state)
{
    (void)state;
    static const char *const paths[] = {"policies/none.yaml", "policies/best-effort.yaml",
                                        "policies/restricted.yaml", "policies/single-numa-node.yaml",
                                        "policies/aligned.yaml"};
    static const char *const machines[] = {
        "kind: Machine\nsockets: 1\nnumaNodesPerSocket: 1\ncoresPerNumaNode: 2\nthreadsPerCore: "
        "1\nmemoryPerNumaNode: 4Gi",
        MACHINE(8, "memoryPerNumaNode: 512Mi")};
    for (size_t i = 0; i < COUNT_OF(paths) * COUNT_OF(machines); i++) {
        berth_machine *machine = machine_of(machines[i % COUNT_OF(machines)]);
        assert_ok(berth_config_check(source_path(paths[i / COUNT_OF(machines)]), machine, NULL, &error));
        berth_machine_free(machine);
    }
}

static void the_example_policies_suit_the_example_server(void **state)
{
    (void)state;
    berth_machine *machine = NULL;
    assert_ok(berth_machine_open(source_path("examples/machines/gpu-server.yaml"), NULL, &machine, &error));
    assert_ok(berth_config_check(source_path("examples/policies/telco.yaml"), machine, NULL, &error));
    assert_ok(
        berth_config_check(source_path("examples/policies/performance-profile.yaml"), machine, NULL, &error));
    assert_ok(
        berth_config_check(source_path("examples/policies/kubeadm-configmap.yaml"), machine, NULL, &error));
    berth_machine_free(machine);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pods_per_core_only_lowers_max_pods),
        cmocka_unit_test(reserved_cpus_are_the_rounded_up_sum_unless_they_are_listed),
        cmocka_unit_test(a_map_of_thresholds_turns_the_default_off_unless_merged),
        cmocka_unit_test(a_percentage_is_a_32_bit_float_as_in_the_kubelet),
        cmocka_unit_test(a_numa_node_has_its_memory_less_hugepages_and_reserved_memory),
        cmocka_unit_test(storage_is_counted_only_when_its_size_is_given),
        cmocka_unit_test(a_profiles_hugepages_replace_the_machines),
        cmocka_unit_test(what_the_machine_cannot_meet_is_refused_with_the_figures),
        cmocka_unit_test(only_the_kubelets_aligning_policies_limit_the_numa_nodes),
        cmocka_unit_test(align_by_socket_is_refused_with_more_sockets_than_numa_nodes),
        cmocka_unit_test(a_check_reports_faults_of_the_file_and_of_the_machine_together),
        cmocka_unit_test(the_ready_made_policies_suit_the_smallest_and_the_widest_machine),
        cmocka_unit_test(the_example_policies_suit_the_example_server),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
