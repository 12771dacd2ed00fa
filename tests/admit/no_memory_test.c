/* Each of berth's own allocations fails in turn, in every call of a node's life: the call must say so, and
 * leave the node as it was. Leaks are for the sanitized build to find. */
#include <stdio.h>
#include <string.h>

#include "base/common.h"
#include "tests/support/folder.h"
#include "tests/support/scene.h"

/* The allocation that is to fail, counted down; 0 for none. */
static size_t countdown;
static size_t failures;

static bool must_fail(void)
{
    return countdown && !--countdown;
}

/* The linker sends only berth's own calls here. */
#define FAILING(name, parameters, arguments)                                                                 \
    void *__real_##name parameters;                                                                          \
    void *__wrap_##name parameters;                                                                          \
    void *__wrap_##name parameters                                                                           \
    {                                                                                                        \
        return must_fail() ? NULL : __real_##name arguments;                                                 \
    }

FAILING(malloc, (size_t size), (size))
FAILING(calloc, (size_t count, size_t size), (count, size))
FAILING(realloc, (void *memory, size_t size), (memory, size))
FAILING(strdup, (const char *string), (string))

static bool failed_cleanly(berth_status status, const berth_error *error, berth_node *node,
                           const char *before, const char *call)
{
    bool was_hit = !countdown;
    countdown = 0;
    if (status == BERTH_OK && !was_hit)
        return false;
    if (status == BERTH_OK)
        fail_msg("%s passed over a failed allocation", call);
    if (!was_hit || status != BERTH_NO_MEMORY || !strstr(error->message, "memory"))
        fail_msg("%s: %s: %s", call, berth_status_text(status), error->message);
    CLEANUP(freep) char *after = node ? describe_state(node) : NULL;
    if (node)
        assert_string_equal(before, after);
    failures++;
    return true;
}

/* Makes `call` again and again, with a later allocation failing each time, until it succeeds. */
#define SWEEP(node, call)                                                                                    \
    do {                                                                                                     \
        berth_node *watched = (node);                                                                        \
        CLEANUP(freep) char *before = watched ? describe_state(watched) : NULL;                              \
        berth_error error = BERTH_ERROR_INIT;                                                                \
        size_t attempt = 0;                                                                                  \
        do                                                                                                   \
            countdown = ++attempt;                                                                           \
        while (failed_cleanly(call, &error, watched, before, #call));                                        \
    } while (0)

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
    failures = 0;
    read_setting(&setting, policy, changes, manifests);
    berth_node_options options = options_for(&setting);
    SWEEP(NULL, berth_node_open(&options, &node, &error));
    play(node, setting.reader, fix_searches);
    berth_node_close(node);
    free_setting(&setting);
    assert_true(failures > 1000);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(under_the_kubelets_policies),
        cmocka_unit_test(under_aligned),
        cmocka_unit_test(with_claims),
        cmocka_unit_test(on_a_node_that_saves_its_state),
        cmocka_unit_test(restoring_a_snapshot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
