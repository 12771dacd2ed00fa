/* berth collect, and reading an archive, with each allocation and each write failing in turn. */
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "tests/admit/state/root_folder.h"
#include "tests/support/files.h"
#include "tests/support/sweep.h"
#include "tools/berth/commands.h"
#include "tools/berth/live/commands.h"
#include "tools/common/files.h"
#include "tools/common/library.h"

#define KUBELET "host/var/lib/kubelet/"
#define MACHINE "{kind: Machine, sockets: 2, coresPerNumaNode: 1, memoryPerNumaNode: 4Gi}"
#define CPU_STATE "{\"policyName\": \"none\", \"defaultCpuSet\": \"\", \"checksum\": 1}"

/* The test's folder becomes the current one, with kubectl in bin/, and scratch/ for all that berth writes. */
static void enter(const char *root)
{
    assert_int_equal(chdir(root), 0);
    assert_ok(ensure_folder("scratch", S_IRWXU, &error));
    setenv("TMPDIR", "scratch", true);
    setenv("PATH", "bin:/usr/bin:/bin", true);
    put_file("bin/kubectl", "#!/bin/sh\necho '{\"items\": []}'\n");
}

static void pack(const char *arguments)
{
    char command[256];
    snprintf(command, sizeof command, "tar --remove-files -czf %s", arguments);
    assert_int_equal(system(command), 0); /* NOLINT(cert-env33-c) */
}

/* Moves the names and contents of all in scratch/ to the end of `result`. */
static void take_written(struct text *result)
{
    glob_t found;
    if (glob("scratch/{*,*/*,*/*/*}", GLOB_BRACE | GLOB_MARK, NULL, &found) != 0)
        return;
    for (size_t i = found.gl_pathc; i--;) {
        CLEANUP(text_free) struct text content = {0};
        const char *path = found.gl_pathv[i];
        if (path[strlen(path) - 1] != '/')
            assert_ok(read_whole_file(path, &content, &error));
        text_printf(result, "\n%s: %s", path, text_string(&content));
        assert_int_equal(remove(path), 0);
    }
    globfree(&found);
}

struct attempt {
    berth_error error;
    bool was_reached;
    struct text result; /* what the user gets: the output, and the files that are left */
};

static struct attempt attempt(const struct command *command, const char *const *words, void (*inject)(size_t),
                              size_t number)
{
    struct invocation call = {.log = {sizeof(berth_log)}};
    struct attempt made = {BERTH_ERROR_INIT};
    assert_ok(arguments_parse(command, (char **)words, &call.arguments, &error));
    inject(number);
    berth_status status = command->run(&call, &made.error);
    made.was_reached = stop_failing();
    if (status == BERTH_OK && output_failed(&call.out))
        status = FAIL_MEMORY(&made.error);
    made.error.status = status;
    if (status == BERTH_OK)
        text_puts(&made.result, text_string(&call.out.text));
    take_written(&made.result);
    arguments_free(&call.arguments);
    output_free(&call.out);
    return made;
}

/* A run must give what a sound one gives, which has `expected` in it; or name the cause and leave nothing. */
static void sweep(const struct command *command, const char *const *words, const char *expected,
                  void (*inject)(size_t), const char *cause)
{
    struct attempt sound = attempt(command, words, inject, SIZE_MAX / 2);
    assert_string_equal(sound.error.status == BERTH_OK ? "" : sound.error.message, "");
    assert_contains(text_string(&sound.result), expected);
    size_t failures = 0;
    for (size_t number = 1, was_reached = true; was_reached; number++) {
        struct attempt made = attempt(command, words, inject, number);
        const char *result = text_string(&made.result);
        bool failed = made.error.status != BERTH_OK;
        bool spoils_one_node = inject == fail_write && strstr(result, cause);
        if (failed ? *result || !strstr(made.error.message, cause)
                   : !spoils_one_node && strcmp(result, sound.result.data) != 0)
            fail_msg("at call %zu: %s\n%.1500s", number, made.error.message, result);
        failures += failed;
        was_reached = made.was_reached;
        text_free(&made.result);
    }
    assert_true(failures > 1);
    text_free(&sound.result);
}

static void sweep_both(const struct command *command, const char *const *words, const char *expected)
{
    sweep(command, words, expected, fail_write, "Input/output error");
    sweep(command, words, expected, fail_allocation, "memory");
}

static void a_snapshot_is_collected_whole_or_not_at_all(void **root)
{
    enter(*root);
    put_file("./machine.yaml", MACHINE);
    put_file(KUBELET "config.yaml", "{kind: KubeletConfiguration, maxPods: 9}");
    put_file(KUBELET "cpu_manager_state", CPU_STATE);
    put_file(KUBELET "device-plugins/kubelet_internal_checkpoint", "{}");
    sweep_both(&collect_command,
               WORDS("--host-root", "host", "-m", "machine.yaml", "--node-name", "n", "scratch/out"),
               "maxPods: 9");
    put_file("host/proc/7/cmdline", "/usr/bin/kubelet");
    sweep_both(&collect_command, WORDS("--host-root", "host", "-m", "machine.yaml", "scratch/out"),
               "policyName");
}

static void a_cluster_is_saved_whole_or_not_at_all(void **root)
{
    enter(*root);
    sweep_both(&collect_command, WORDS("--cluster", "scratch/out"), "hasAllPods");
}

static void a_snapshot_in_an_archive_is_read_whole_or_not_at_all(void **root)
{
    enter(*root);
    put_file("n/machine.yaml", MACHINE);
    put_file("n/cpu_manager_state", CPU_STATE);
    put_file("n/node.json", "{kind: Node, apiVersion: v1, metadata: {name: n}, spec: {unschedulable: true}}");
    pack("a.tgz n");
    sweep_both(&fleet_command, WORDS("--cluster", "a.tgz"), "cordoned");
    put_file("./pod.yaml",
             "{kind: Pod, apiVersion: v1, metadata: {name: p}, spec: {containers: [{name: c}]}}");
    sweep_both(&fleet_command, WORDS("--cluster", "a.tgz", "pod.yaml"), "none of 1 node admits it");
}

static void a_must_gather_in_an_archive_is_read_whole_or_not_at_all(void **root)
{
    enter(*root);
    put_file(
        "top/cluster-scoped-resources/core/nodes/w.yaml",
        "{apiVersion: v1, kind: Node, status: {allocatable: {a.io/vf: '3'}},\n"
        " metadata: {name: w, annotations: {machineconfiguration.openshift.io/currentConfig: rendered}}}");
    put_file("top/cluster-scoped-resources/machineconfiguration.openshift.io/machineconfigs/rendered.yaml",
             "spec: {config: {storage: {files: [{path: /etc/kubernetes/kubelet.conf,\n"
             "  contents: {source: 'data:,topologyManagerPolicy:%20restricted'}}]}}}");
    put_file(
        "top/namespaces/openshift-sriov-network-operator/sriovnetwork.openshift.io/sriovnetworknodestates/"
        "w.yaml",
        "spec: {interfaces: [{pciAddress: '81:00.0', vfGroups: [{resourceName: vf, vfRange: 0-1}]}]}\n"
        "status: {interfaces: [{pciAddress: '81:00.0', Vfs: [{vfID: 1, pciAddress: b}]}]}");
    put_file("top/nodes/w/podresources.json", "{\"pod_resources\": []}");
    put_file("sys/devices/pci0/81:00.0/numa_node", "0\n");
    put_file("./machineinfo.json",
             "{\"num_cores\": 1, \"topology\": [{\"node_id\": 0, \"memory\": 4294967296,\n"
             " \"cores\": [{\"core_id\": 0, \"socket_id\": 0, \"thread_ids\": [0]}]}]}");
    pack("top/nodes/w/sysinfo.tgz sys machineinfo.json");
    pack("a.tgz top");
    sweep_both(&fleet_command, WORDS("--cluster", "a.tgz", "-o", "json"), "\"policy\":\"restricted\"");
}

int main(void)
{
    berth = berth_hook(BERTH_ABI);
    const struct CMUnitTest tests[] = {
        ROOT_TEST(a_snapshot_is_collected_whole_or_not_at_all),
        ROOT_TEST(a_cluster_is_saved_whole_or_not_at_all),
        ROOT_TEST(a_snapshot_in_an_archive_is_read_whole_or_not_at_all),
        ROOT_TEST(a_must_gather_in_an_archive_is_read_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
