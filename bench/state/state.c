/* What a saved admission costs on a full node and on a nearly empty one, with the state on tmpfs. */
#include <stdio.h>

#include "base/os.h"
#include "tests/admit/state/live_scene.h"

#define MACHINE                                                                                              \
    "{kind: Machine, sockets: 2, coresPerNumaNode: 64, threadsPerCore: 2, memoryPerNumaNode: 256Gi}"

enum {
    TURNS = 15,
    /* Enough for several compactions, which the mean includes. */
    ADMISSIONS = 2000,
};

static const double TARGET = 2;

struct subject {
    int pod_count;
    void *root;
    berth_node *node;
    double best; /* the lowest mean of any turn, in nanoseconds */
};

static void fill(struct subject *subject)
{
    assert_int_equal(make_root(&subject->root), 0);
    const struct live_scene scene = {MACHINE, PINNING "maxPods: 250"};
    assert_ok(try_open_live(subject->root, scene, &subject->node, &error));
    for (int i = 0; i < subject->pod_count; i++) {
        char name[16];
        snprintf(name, sizeof name, "pod-%d", i);
        const berth_decision *decision = admit_pod(subject->node, name, "cpu=2");
        assert_true(decision->admitted);
        berth_decision_free(decision);
    }
}

static void take_turn(struct subject *subject, const berth_pod *pod)
{
    int64_t spent = 0;
    berth_error problem = BERTH_ERROR_INIT;
    for (int i = 0; i < ADMISSIONS; i++) {
        const berth_decision *decision;
        int64_t start = clock_now();
        berth_status status = berth_admit(subject->node, pod, BERTH_ADMIT_START, &decision, &problem);
        spent += clock_now() - start;
        assert_true(status == BERTH_OK && decision->admitted);
        berth_decision_free(decision);
        assert_ok(berth_remove_pod(subject->node, "timed", &error));
    }
    double mean = (double)spent / ADMISSIONS;
    subject->best = subject->best > 0 ? MIN(subject->best, mean) : mean;
}

int main(void)
{
    struct subject subjects[] = {{10}, {110}};
    berth_pod *pod = make_pod("timed", "cpu=4 memory=8Gi example.com/gpu=1");
    for (size_t i = 0; i < COUNT_OF(subjects); i++)
        fill(&subjects[i]);
    for (size_t turn = 0; turn < TURNS * COUNT_OF(subjects); turn++)
        take_turn(&subjects[turn % COUNT_OF(subjects)], pod);
    for (size_t i = 0; i < COUNT_OF(subjects); i++) {
        printf("a saved admission with %3d pods on the node: %.1f us\n", subjects[i].pod_count,
               subjects[i].best / 1000);
        berth_node_close(subjects[i].node);
        remove_root(&subjects[i].root);
    }
    berth_pod_free(pod);
    printf("110 pods over 10: %.2f (target: %.0f or less)\n", subjects[1].best / subjects[0].best, TARGET);
    return 0;
}
