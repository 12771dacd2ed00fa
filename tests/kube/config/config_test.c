/* Reading, amending and writing policies. */
#include <string.h>

#include "kube/config/config.h"
#include "tests/support/check.h"

#define STATIC_CPU "cpuManagerPolicy: static\nreservedSystemCPUs: 0\n"
#define ALPHA "featureGates: {CPUManagerPolicyAlphaOptions: true}\n"
#define PROFILE "kind: PerformanceProfile\nspec:\n  cpu: {reserved: 0-1, isolated: 4-7, shared: 2}\n"
#define POLICY CLEANUP(berth_config_freep) berth_config *

static char logged[4096];

static void keep_line(void *context, berth_log_level level, const char *message)
{
    (void)context, (void)level;
    strncat(logged, message, sizeof logged - strlen(logged) - 1);
}

static berth_config *parse(const char *text)
{
    berth_log log = {sizeof log, keep_line};
    berth_config *config = NULL;
    logged[0] = '\0';
    assert_ok(berth_config_parse("etc/p.yaml", text, strlen(text), &log, &config, &error));
    return config;
}

static void assert_policy_refused(const char *text, const char *words)
{
    berth_config *config = NULL;
    assert_refused(berth_config_parse("p.yaml", text, strlen(text), NULL, &config, &error), words);
    assert_null(config);
}

static char *written(const berth_config *config, bool json)
{
    char *text = NULL;
    assert_ok(berth_config_write(config, json, &text, &error));
    return text;
}

static void no_file_gives_the_kubelets_defaults(void **state)
{
    (void)state;
    POLICY config = NULL;
    assert_ok(berth_config_open(NULL, NULL, &config, &error));
    assert_string_equal(config->topology_policy, "none");
    assert_false(config->static_cpu || config->static_memory || config->pod_scope);
    assert_int_equal(config->max_pods, 110);
    assert_int_equal(config->timeouts.pre_start, 30000);
    assert_int_equal(config->timeouts.unprepare, 45000);
    assert_string_equal(config->claim_attributes.numa_node[0], "numaNode");
}

static void what_a_kubelet_refuses_is_refused_with_line_and_remedy(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"maxPods: 1\ntopologyManagerPolicy: single-numa",
         "p.yaml:2: unknown topologyManagerPolicy \"single-numa\"; did you mean \"single-numa-node\"?"},
        {"topologyManagerScope: node", "use container or pod"},
        {"memoryManagerPolicy: static", "did you mean \"Static\"?"},
        {"cpuManagerPolicy: Static", "did you mean \"static\"?"},
        {"cpuManagerPolicy: static", "p.yaml:1: cpuManagerPolicy static needs a reserved CPU"},
        {"cpuManagerPolicyOptions: {full-pcpus-only: true}", "needs \"cpuManagerPolicy: static\""},
        {STATIC_CPU "cpuManagerPolicyOptions: {full-cpus-only: true}", "did you mean \"full-pcpus-only\"?"},
        {STATIC_CPU "cpuManagerPolicyOptions: {full-pcpus-only: 'yes'}", "write \"true\" or \"false\""},
        {STATIC_CPU "cpuManagerPolicyOptions: [full-pcpus-only]", "must be a map"},
        {STATIC_CPU "cpuManagerPolicyOptions: {align-by-socket: false}",
         "CPUManagerPolicyAlphaOptions: true"},
        {STATIC_CPU "featureGates: {AllBeta: false}\ncpuManagerPolicyOptions: {strict-cpu-reservation: 1}",
         "CPUManagerPolicyBetaOptions: true"},
        {STATIC_CPU ALPHA "cpuManagerPolicyOptions: {distribute-cpus-across-cores: t, full-pcpus-only: T}",
         "exclude each other"},
        {STATIC_CPU ALPHA
         "topologyManagerPolicy: single-numa-node\ncpuManagerPolicyOptions: {align-by-socket: true}",
         "p.yaml:5: option align-by-socket does not go with"},
        {"topologyManagerPolicy: restricted\ntopologyManagerPolicyOptions: {max-allowable-numa-nodes: 4}",
         "8 or more"},
        {"topologyManagerPolicy: restricted\nfeatureGates: {TopologyManagerPolicyBetaOptions: "
         "no}\ntopologyManagerPolicyOptions: {max-allowable-numa-nodes: 9}",
         "TopologyManagerPolicyBetaOptions: true"},
        {"topologyManagerPolicy: restricted\ntopologyManagerPolicyOptions: {alignment: socket}",
         "unknown key of topologyManagerPolicyOptions \"alignment\""},
        {"kubeReserved: {hugepages-1Gi: 1Gi}", "reserves no hugepages"},
        {"kubeReserved: {cpus: 1}", "did you mean \"cpu\"?"},
        {"systemReserved: {memory: 1GB}", "systemReserved.memory: "},
        {"systemReserved: {cpu: -1}", "must not be negative"},
        {"reservedSystemCPUs: [0, 1]", "not a list"},
        {"reservedSystemCPUs: 3-1", "not a list of ids"},
        {"evictionHard: {memory.availabel: 1Gi}", "did you mean \"memory.available\"?"},
        {"evictionHard: {memory.available: 101%}", "from 0% to 100%"},
        {"evictionHard: {memory.available: 0}", "must be above zero"},
        {"reservedMemory: [{numaNode: 1, limits: {memory: 0}}]", "zero memory on NUMA node 1"},
        {"reservedMemory: [{limits: {memory: 1}}, {numaNode: 0, limits: {memory: 1}}]", "twice"},
        {"reservedMemory: [{limits: {cpu: 1}}]", "cannot hold \"cpu\""},
        {"maxPods: -1", "from 0 to"},
        {"{\"podsPerCore\": \"2\"}", "p.yaml: podsPerCore: podsPerCore must be a whole number"},
        {"pluginTimeouts: {allocate: 5}", "with its unit"},
        {"pluginTimeouts: {prestart: 5s}", "did you mean \"preStart\"?"},
        {"topologyManagerPolicyPlugin: mine.so", "needs the name of its policy"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_policy_refused(cases[i][0], cases[i][1]);
}

static void every_problem_is_reported_in_one_go(void **state)
{
    (void)state;
    const char *text = "topologyManagerScope: Pod\nmaxPods: many\ncpuManagerPolicy: static\n";
    assert_policy_refused(text, "p.yaml:1: ");
    assert_policy_refused(text, "p.yaml:2: ");
    assert_policy_refused(text, "p.yaml:3: ");
}

static void a_bad_numa_node_is_not_also_taken_for_node_zero(void **state)
{
    (void)state;
    const char *text = "reservedMemory: [{limits: {memory: 1}}, {numaNode: '1', limits: {memory: 1}}]";
    berth_config *config;
    berth_error error = BERTH_ERROR_INIT;
    assert_int_equal(berth_config_parse("p", text, strlen(text), NULL, &config, &error), BERTH_BAD_INPUT);
    assert_string_equal(error.message,
                        "p:1: numaNode must be a whole number from 0 to 2147483647, without quotes");
}

static void option_values_may_be_unquoted_or_in_gos_spelling(void **state)
{
    (void)state;
    POLICY config = parse(STATIC_CPU "featureGates: {AllAlpha: true}\n"
                                     "cpuManagerPolicyOptions: {full-pcpus-only: yes, align-by-socket: T,\n"
                                     "  strict-cpu-reservation: 1, distribute-cpus-across-cores: 'False'}");
    assert_true(config->cpu_options.full_pcpus_only && config->cpu_options.align_by_socket);
    assert_true(config->cpu_options.strict_reservation);
    assert_false(config->cpu_options.distribute_across_cores);
}

static void policy_none_does_not_look_at_topology_options(void **state)
{
    (void)state;
    POLICY config = parse("topologyManagerPolicyOptions: {max-allowable-numa-nodes: 1, nonsense: x}");
    assert_int_equal(config->max_numa_nodes, 0);
}

static void a_plugin_has_any_name_and_gets_its_options_with_their_lines(void **state)
{
    (void)state;
    POLICY config = parse("topologyManagerPolicy: mine\ntopologyManagerPolicyPlugin: mine.so\n"
                          "topologyManagerPolicyOptions:\n  depth: 3\n");
    assert_string_equal(config->topology_policy, "mine");
    assert_string_equal(config->policy_plugin, "etc/mine.so");
    assert_int_equal(config->topology_option_count, 1);
    assert_string_equal(config->topology_options[0].value, "3");
    assert_int_equal(config->topology_options[0].line, 4);
    assert_int_equal(config->max_numa_nodes, 0);
}

static void berths_own_keys_are_read(void **state)
{
    (void)state;
    POLICY config = parse("searchStepBudget: 500\nskipUnusedClaims: true\n"
                          "pluginTimeouts: {allocate: 1m30s, connect: 0.3s, options: 1500us}\n"
                          "claimTopologyAttributes: {numaNode: cell, pcieRoot: []}");
    assert_int_equal(config->search_steps, 500);
    assert_true(config->skip_unused_claims);
    assert_int_equal(config->timeouts.allocate, 90000);
    assert_int_equal(config->timeouts.connect, 300);
    assert_int_equal(config->timeouts.options, 1);
    assert_int_equal(config->timeouts.prepare, 45000);
    assert_string_equal(config->claim_attributes.numa_node[0], "cell");
    assert_null(config->claim_attributes.numa_node[1]);
    assert_null(config->claim_attributes.pcie_root[0]);
    assert_non_null(config->claim_attributes.pci_address[0]);
}

static void every_wrapping_gives_the_same_policy(void **state)
{
    (void)state;
    static const char *const forms[] = {
        "topologyManagerPolicy: restricted",
        "{\"kubeletconfig\": {\"port\": 10250, \"topologyManagerPolicy\": \"restricted\"}}",
        "kind: ConfigMap\ndata:\n  kubelet: |\n    topologyManagerPolicy: restricted\n",
        "kind: InitConfiguration\n---\nkind: KubeletConfiguration\ntopologyManagerPolicy: restricted",
        "kind: List\nitems: [{kind: ConfigMap, data: {kubelet: 'topologyManagerPolicy: restricted'}}]",
        "kind: KubeletConfigList\nitems: [{spec: {kubeletConfig: {topologyManagerPolicy: restricted}}}]",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        POLICY config = parse(forms[i]);
        assert_string_equal(config->topology_policy, "restricted");
    }
}

static void nothing_else_passes_for_an_empty_policy(void **state)
{
    (void)state;
    assert_policy_refused("kind: Pod", "kind \"Pod\" is not a policy");
    assert_policy_refused("# nothing\n", "holds no KubeletConfiguration");
    assert_policy_refused("kind: ClusterConfiguration", "holds no KubeletConfiguration");
    assert_policy_refused("sockets: 2", "this is not a policy");
    assert_policy_refused("restricted", "a policy is a map");
    assert_policy_refused("kind: ConfigMap\ndata: {other: x}", "no data.kubelet");
    assert_policy_refused("kind: ConfigMap\ndata: {kubelet: 'kind: Pod'}",
                          "does not hold a KubeletConfiguration");
    assert_policy_refused("maxPods: 1\n---\nmaxPods: 2", "p.yaml:3: this is a second policy");
}

static void a_line_inside_a_config_map_is_that_of_the_file(void **state)
{
    (void)state;
    assert_policy_refused("kind: ConfigMap\ndata:\n  kubelet: |\n    port: 1\n    maxPods: x\n",
                          "p.yaml:5: ");
}

static void a_near_miss_of_a_key_gets_a_warning(void **state)
{
    (void)state;
    POLICY config = parse("port: 1\nreservedSystemCpus: 0");
    assert_contains(
        logged,
        "p.yaml:2: unknown key \"reservedSystemCpus\" is ignored; did you mean \"reservedSystemCPUs\"?");
    assert_int_equal(config->reserved_cpus.count, 0);
}

static void a_kubelet_config_gets_openshifts_reservations_where_it_has_none(void **state)
{
    (void)state;
    POLICY config = parse("kind: KubeletConfig\nspec: {kubeletConfig: {cpuManagerPolicy: static, "
                          "kubeReserved: {memory: 2Gi}}}");
    assert_int_equal(quantity_milli(config->system_reserved.cpu), 500);
    assert_int_equal(quantity_value(config->system_reserved.memory), 0);
    assert_int_equal(config->max_pods, 250);
    assert_contains(logged, "assuming OpenShift's 500m");
}

static void a_profile_is_best_effort_without_pinned_memory_unless_it_says_more(void **state)
{
    (void)state;
    POLICY config = parse(PROFILE);
    assert_string_equal(config->topology_policy, "best-effort");
    assert_true(config->static_cpu && !config->static_memory);
    assert_int_equal(config->reserved_cpus.count, 2);
}

static void a_single_numa_node_profile_pins_memory_and_takes_whole_cores(void **state)
{
    (void)state;
    POLICY config =
        parse(PROFILE "  numa: {topologyPolicy: single-numa-node}\n  workloadHints: {mixedCpus: true}");
    assert_true(config->static_memory && config->cpu_options.full_pcpus_only);
    assert_int_equal(config->reserved_memory[0].bytes, 1100 << 20);
    assert_int_equal(config->reserved_cpus.count, 3);
}

static void a_profiles_annotations_change_what_is_derived(void **state)
{
    (void)state;
    POLICY config =
        parse(PROFILE "  numa: {topologyPolicy: single-numa-node}\nmetadata:\n  annotations:\n"
                      "    kubeletconfig.experimental: '{\"systemReserved\": {\"memory\": \"1Gi\"},\n"
                      "      \"cpuManagerPolicyOptions\": {\"full-pcpus-only\": \"false\"}}'");
    assert_false(config->cpu_options.full_pcpus_only);
    assert_int_equal(config->reserved_memory[0].bytes, 1624 << 20);
    POLICY for_dra =
        parse(PROFILE "metadata: {annotations: {performance.openshift.io/dra-resource-management: 'true'}}");
    assert_false(for_dra->static_cpu);
    assert_string_equal(for_dra->topology_policy, "none");
}

static void a_profile_that_its_operator_would_refuse_is_refused(void **state)
{
    (void)state;
    assert_policy_refused("kind: PerformanceProfile\nspec: {cpu: {isolated: 1}}", "needs spec.cpu.reserved");
    assert_policy_refused("kind: PerformanceProfile\nspec: {cpu: {reserved: 0-2, isolated: 2-3}}",
                          "CPU 2 is in both");
    assert_policy_refused(PROFILE "  hugepages: {pages: [{size: 1Gi, count: 1}]}", "as in \"2M\" or \"1G\"");
    assert_policy_refused(PROFILE "  numa: {topologyPolicy: strict}",
                          "p.yaml:4: unknown topologyManagerPolicy");
}

static void amending_replaces_and_removes_keys_and_leaves_the_original(void **state)
{
    (void)state;
    berth_config *config =
        parse(PROFILE "  hugepages: {defaultHugepagesSize: 1G, pages: [{size: 1G, count: 4}]}");
    POLICY amended = NULL;
    assert_refused(berth_config_amend(config, "reservedSystemCPUs: null", &amended, &error),
                   "needs a reserved CPU");
    assert_refused(berth_config_amend(config, "maxpods: 3", &amended, &error), "did you mean \"maxPods\"?");
    assert_ok(berth_config_amend(config, "{\"topologyManagerScope\": \"pod\", \"maxPods\": null}", &amended,
                                 &error));
    assert_false(config->pod_scope);
    berth_config_free(config);
    assert_true(amended->pod_scope && amended->static_cpu);
    assert_int_equal(amended->max_pods, 110);
    assert_int_equal(amended->origin.pages[0].page_size, 1 << 30);
}

static void written_values_have_the_types_that_a_kubelet_wants(void **state)
{
    (void)state;
    POLICY config =
        parse(STATIC_CPU "port: 1\nmaxPods: 0x10\nevictionHard: {}\nkubeReserved: {cpu: 1, pid: ~}\n"
                         "cpuManagerPolicyOptions: {full-pcpus-only: yes}\nfeatureGates: {AllBeta: on}\n"
                         "reservedMemory: [{numaNode: 1, limits: {memory: 1Gi}}]");
    CLEANUP(freep) char *yaml = written(config, false);
    assert_string_equal(
        yaml, "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
              "featureGates:\n  AllBeta: true\nkubeReserved:\n  cpu: \"1\"\n"
              "reservedSystemCPUs: \"0\"\ncpuManagerPolicy: static\n"
              "cpuManagerPolicyOptions:\n  full-pcpus-only: \"true\"\nevictionHard: {}\n"
              "reservedMemory:\n  - numaNode: 1\n    limits:\n      memory: \"1Gi\"\nmaxPods: 16\n");
}

static void each_example_reads_back_as_it_was_written(void **state)
{
    (void)state;
    static const char *const paths[] = {"examples/policies/telco.yaml",
                                        "examples/policies/performance-profile.yaml",
                                        "examples/policies/kubeadm-configmap.yaml", "policies/aligned.yaml"};
    for (size_t i = 0; i < 2 * COUNT_OF(paths); i++) {
        POLICY config = NULL;
        assert_ok(berth_config_open(source_path(paths[i / 2]), NULL, &config, &error));
        CLEANUP(freep) char *text = written(config, i % 2);
        POLICY again = parse(text);
        CLEANUP(freep) char *before = written(config, true);
        CLEANUP(freep) char *after = written(again, true);
        assert_string_equal(before, after);
        assert_string_not_equal(again->topology_policy, "none");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_file_gives_the_kubelets_defaults),
        cmocka_unit_test(what_a_kubelet_refuses_is_refused_with_line_and_remedy),
        cmocka_unit_test(every_problem_is_reported_in_one_go),
        cmocka_unit_test(a_bad_numa_node_is_not_also_taken_for_node_zero),
        cmocka_unit_test(option_values_may_be_unquoted_or_in_gos_spelling),
        cmocka_unit_test(policy_none_does_not_look_at_topology_options),
        cmocka_unit_test(a_plugin_has_any_name_and_gets_its_options_with_their_lines),
        cmocka_unit_test(berths_own_keys_are_read),
        cmocka_unit_test(every_wrapping_gives_the_same_policy),
        cmocka_unit_test(nothing_else_passes_for_an_empty_policy),
        cmocka_unit_test(a_line_inside_a_config_map_is_that_of_the_file),
        cmocka_unit_test(a_near_miss_of_a_key_gets_a_warning),
        cmocka_unit_test(a_kubelet_config_gets_openshifts_reservations_where_it_has_none),
        cmocka_unit_test(a_profile_is_best_effort_without_pinned_memory_unless_it_says_more),
        cmocka_unit_test(a_single_numa_node_profile_pins_memory_and_takes_whole_cores),
        cmocka_unit_test(a_profiles_annotations_change_what_is_derived),
        cmocka_unit_test(a_profile_that_its_operator_would_refuse_is_refused),
        cmocka_unit_test(amending_replaces_and_removes_keys_and_leaves_the_original),
        cmocka_unit_test(written_values_have_the_types_that_a_kubelet_wants),
        cmocka_unit_test(each_example_reads_back_as_it_was_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
