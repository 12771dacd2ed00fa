/* What must hold behind a kubelet, under every pair of policies, after any sequence of admissions and
 * resizes. */
#include <stdio.h>
#include <string.h>

#include "tests/support/random_pod.h"

enum {
    NAMES = 6,
    MOST_DEVICES = 64,
};

static const char *const policies[] = {"none",    "best-effort", "restricted", "single-numa-node",
                                       "aligned", "aligned"};
static const char *const cpu_options[] = {"strict-cpu-reservation", "full-pcpus-only",
                                          "distribute-cpus-across-numa"};

struct trial {
    uint64_t seed;
    berth_node *node;
    bool waits, kubelet_refuses;
    size_t compared, resized;
};

static void open_trial(struct trial *trial)
{
    uint64_t *seed = &trial->seed;
    uint32_t kubelet = random_below(seed, 4);
    trial->waits = random_below(seed, 2);
    trial->kubelet_refuses = kubelet > 1;
    const char *own = policies[random_below(seed, COUNT_OF(policies))];
    const char *scope = random_below(seed, 3) ? "container" : "pod";
    const char *option = cpu_options[random_below(seed, COUNT_OF(cpu_options))];
    char policy[1024];
    snprintf(policy, sizeof policy,
             STATIC_CPUS STATIC_MEMORY "topologyManagerPolicy: %s\ntopologyManagerScope: %s\n"
                                       "cpuManagerPolicyOptions: {%s: 'true'}\nunalignedPods: %s\n"
                                       "kubeletTopologyManager: {policy: %s, scope: %s}\n",
             own, scope, option, trial->waits ? "wait" : "nearest", policies[kubelet],
             random_below(seed, 3) ? "container" : "pod");
    trial->node = open_small_node(seed, 2 + (int)random_below(seed, 3), policy);
}

static const berth_decision *admit_with_devices_of(berth_node *node, const berth_pod *pod,
                                                   const berth_decision *earlier, unsigned flags)
{
    berth_given_device devices[MOST_DEVICES];
    const berth_given_device *list[MOST_DEVICES];
    berth_given given = {sizeof given, list};
    for (size_t i = 0; i < earlier->container_count; i++) {
        const berth_placement *container = earlier->containers[i];
        for (size_t id = 0; container->device_count && id < container->devices[0]->id_count; id++) {
            devices[given.device_count] = (berth_given_device){sizeof *devices, container->name, GPU,
                                                               .id = container->devices[0]->ids[id]};
            list[given.device_count] = &devices[given.device_count];
            given.device_count++;
        }
    }
    const berth_decision *decision;
    assert_ok(berth_admit_given(node, pod, &given, flags, &decision, &error));
    return decision;
}

static void explain(berth_node *node, const berth_pod *pod, const berth_decision *decision)
{
    const berth_explanation *explanation;
    const berth_fixes *fixes;
    assert_ok(berth_explain(node, decision, &explanation, &error));
    assert_int_equal(explanation->cause_count > 0, !decision->admitted);
    berth_explanation_free(explanation);
    assert_ok(berth_find_fixes(node, pod, &fixes, &error));
    berth_fixes_free(fixes);
}

/* berth_admit_given leaves the fit check to the kubelet. */
static bool fits_any_resize(berth_node *node)
{
    const berth_view *view;
    assert_ok(berth_node_view(node, &view, &error));
    const berth_resource_view *const *cpu = view->resources;
    while (strcmp((*cpu)->name, "cpu") != 0)
        cpu++;
    bool fits = (*cpu)->requested + 3500 <= (*cpu)->allocatable;
    berth_view_free(view);
    return fits;
}

/* Placing it again changes nothing. With other amounts, each container's CPUs only grow or only shrink. */
static void resize(struct trial *trial, const char *name, const struct small_pod *small,
                   const berth_decision *held)
{
    int rounds = fits_any_resize(trial->node) ? 2 : 1;
    for (int change = 0; change < rounds; change++) {
        berth_pod *pod = make_pod(name, small->text);
        const char *cpus = (const char *[]){"1", "2", "4", "1500m"}[random_below(&trial->seed, 4)];
        const berth_placement *before = held->containers[held->container_count - 1];
        if (change)
            assert_ok(berth_pod_set_resource(pod, before->name, "cpu", cpus, cpus, &error));
        assert_ok(berth_pod_finish(pod, &error));
        const berth_decision *decision = admit_with_devices_of(trial->node, pod, held, BERTH_ADMIT_START);
        assert_true(decision->admitted || trial->waits);
        if (decision->admitted) {
            berth_id_list old = before->cpus, new = decision->containers[held->container_count - 1]->cpus;
            size_t common = 0;
            for (size_t i = 0; i < old.count; i++)
                for (size_t at = 0; at < new.count; at++)
                    common += old.ids[i] == new.ids[at];
            assert_true(common == MIN(old.count, new.count) && (change || new.count >= old.count));
            trial->resized += change;
        }
        berth_decision_free(decision);
        berth_pod_free(pod);
        assert_sound_state(trial->node);
    }
}

static void admit(struct trial *trial, const char *name)
{
    struct small_pod small;
    random_small_pod(&trial->seed, &small);
    berth_pod *pod = make_pod(name, small.text);
    const berth_decision *foretold;
    assert_ok(berth_admit(trial->node, pod, BERTH_ADMIT_DRY_RUN, &foretold, &error));
    if (!random_below(&trial->seed, 4))
        explain(trial->node, pod, foretold);
    if (foretold->admitted) {
        CLEANUP(freep) char *summary = strdup(summarize(foretold));
        const berth_decision *decision = admit_with_devices_of(trial->node, pod, foretold, 0);
        assert_string_equal(summarize(decision), summary);
        trial->compared++;
        assert_sound_state(trial->node);
        if (random_below(&trial->seed, 2))
            resize(trial, name, &small, decision);
        berth_decision_free(decision);
    } else if (!trial->waits && !trial->kubelet_refuses) {
        assert_string_not_equal(foretold->reason, "TopologyAffinityError");
    }
    berth_decision_free(foretold);
    berth_pod_free(pod);
}

static void the_prediction_is_what_the_given_devices_lead_to_and_the_node_stays_sound(void **state)
{
    (void)state;
    struct trial trial = {.seed = 17};
    for (int round = 0; round < 300; round++) {
        open_trial(&trial);
        CLEANUP(freep) char *empty = describe_state(trial.node);
        for (int step = 0; step < 20; step++) {
            char name[16];
            snprintf(name, sizeof name, "p%u", random_below(&trial.seed, NAMES));
            assert_ok(berth_remove_pod(trial.node, name, &error));
            admit(&trial, name);
        }
        assert_ok(berth_keep_pods(trial.node, NULL, 0, &error));
        CLEANUP(freep) char *after = describe_state(trial.node);
        assert_string_equal(after, empty);
        berth_node_close(trial.node);
    }
    assert_true(trial.compared > 500 && trial.resized > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_prediction_is_what_the_given_devices_lead_to_and_the_node_stays_sound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
