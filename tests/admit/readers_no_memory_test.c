/* Each allocation fails in turn while configurations, pasted machines and workloads are read. */
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "tests/support/sweep.h"

static void sweep_config(berth_config_source source)
{
    berth_config *config;
    char *expected, *written;
    source.size = sizeof source;
    assert_ok(berth_config_read(&source, &config, &error));
    assert_ok(berth_config_write(config, false, &expected, &error));
    berth_config_free(config);
    SWEEP(NULL, berth_config_read(&source, &config, &error));
    SWEEP(NULL, berth_config_write(config, false, &written, &error));
    assert_string_equal(written, expected);
    berth_text_free(expected);
    berth_text_free(written);
    berth_config_free(config);
}

static void flags_and_the_files_of_products(void **state)
{
    (void)state;
    static const char *const names[] = {"eks-user-data.txt", "eksctl.yaml",       "gke.yaml",
                                        "k3s.yaml",          "kubeadm-flags.env", "kubeadm.yaml",
                                        "profile.yaml",      "systemd.conf",      "talos.yaml"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char path[128];
        snprintf(path, sizeof path, "tests/kube/config/forms/%s", names[i]);
        sweep_config((berth_config_source){.path = source_path(path)});
    }
    sweep_config((berth_config_source){
        .kubelet_version = "1.36",
        .flags = (const char *[]){"--config=/no/such/file", "--cpu-manager-policy", "static",
                                  "--reserved-cpus=0-1", "--reserved-memory=0:memory=1Gi",
                                  "--eviction-hard=memory.available<1Gi",
                                  "--feature-gates=PodLevelResources=true", NULL}});
}

static void pasted_machines(void **state)
{
    (void)state;
    static const char *const names[] = {"cadvisor.json", "lscpu-e.txt", "lscpu.txt", "numactl.txt",
                                        "nvidia-smi.txt"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char path[128];
        berth_machine *machine;
        snprintf(path, sizeof path, "tests/topology/machine/pastes/%s", names[i]);
        SWEEP(NULL, berth_machine_open(source_path(path), NULL, &machine, &error));
        berth_machine_free(machine);
    }
}

DEFINE_CLEANUP(berth_reader *, berth_reader_free)

/* As an agent does for one call. Sets `saved` to the history. */
static berth_status play(const char *path, const char *history, const berth_view *view, char **saved,
                         berth_error *error)
{
    CLEANUP(berth_reader_freep) berth_reader *reader = NULL;
    TRY(berth_reader_new(NULL, &reader, error));
    TRY(berth_reader_resume(reader, history, view, error));
    TRY(berth_reader_add_path(reader, source_path(path), error));
    const berth_step *step;
    do
        TRY(berth_reader_next(reader, &step, error));
    while (step);
    return berth_reader_save(reader, history, view, saved, error);
}

static void the_workloads_of_operators(void **state)
{
    (void)state;
    static const char *const paths[] = {"examples/workloads/train-job.yaml",
                                        "examples/workloads/virtual-machine.yaml",
                                        "tests/kube/manifest/seeds/operators.yaml"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        char *saved;
        SWEEP(NULL, play(paths[i], NULL, NULL, &saved, &error));
        berth_text_free(saved);
    }
}

static void resuming_and_saving_a_history(void **state)
{
    (void)state;
    const char *path = "examples/pods/inference-deployment.yaml";
    berth_node *node = open_node(TWO_SOCKETS, "{}", NULL);
    berth_reader *reader;
    const berth_view *view;
    char *history = NULL, *expected = NULL, *saved = NULL;
    static const char manifests[] =
        "{kind: Deployment, metadata: {name: web}, spec: {replicas: 2, template: {spec: {containers: [{name: "
        "c}]}}}}\n---\n"
        "{kind: Pod, metadata: {generateName: job-}, spec: {containers: [{name: c}]}}";
    assert_ok(berth_reader_new(NULL, &reader, &error));
    assert_ok(berth_reader_resume(reader, NULL, NULL, &error));
    assert_ok(berth_reader_add_text(reader, "manifests", manifests, strlen(manifests), &error));
    for (const berth_step *step; berth_reader_next(reader, &step, NULL) == BERTH_OK && step;) {
        const berth_decision *decision;
        assert_ok(berth_admit(node, step->pod, 0, &decision, &error));
        berth_decision_free(decision);
    }
    assert_ok(berth_node_view(node, &view, &error));
    SWEEP(NULL, berth_reader_save(reader, NULL, view, &history, &error));
    assert_contains(history, "web");
    assert_ok(play(path, history, view, &expected, &error));
    SWEEP(NULL, play(path, history, view, &saved, &error));
    assert_string_equal(saved, expected);
    berth_text_free(saved);
    berth_text_free(expected);
    berth_text_free(history);
    berth_view_free(view);
    berth_reader_free(reader);
    berth_node_close(node);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_and_the_files_of_products),
        cmocka_unit_test(pasted_machines),
        cmocka_unit_test(the_workloads_of_operators),
        cmocka_unit_test(resuming_and_saving_a_history),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
