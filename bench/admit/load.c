/* An admission on a node with many pods or many devices, over one on a node with a tenth of them. */
#include <stdio.h>

#include "bench/admit/rig.h"

enum {
    SAMPLES = 20000
};

static berth_node *loaded_node(const char *policy, int pods, int devices)
{
    berth_node *node = rig_open_node(2, devices / 2, policy);
    for (int i = 0; i < pods; i++) {
        char name[32];
        snprintf(name, sizeof name, "resident-%d", i);
        const berth_decision *decision =
            admit_pod(node, name, devices > pods ? "cpu=10m memory=1Mi " NIC "=4" : "cpu=10m memory=1Mi");
        assert_true(decision->admitted);
        berth_decision_free(decision);
    }
    return node;
}

static int64_t time_admission(berth_node *node, const berth_pod *pod)
{
    const berth_decision *decision;
    int64_t start = clock_now();
    berth_status status = berth_admit(node, pod, BERTH_ADMIT_START, &decision, NULL);
    int64_t took = clock_now() - start;
    assert_true(status == BERTH_OK && decision->admitted);
    assert_ok(berth_remove_pod(node, decision->uid, &error));
    berth_decision_free(decision);
    return took;
}

static double ratio(berth_node *heavy, berth_node *light)
{
    static int64_t heavy_times[SAMPLES], light_times[SAMPLES];
    berth_pod *pod = make_pod("probe", "cpu=4 memory=8Gi " GPU "=1 " NIC "=2");
    for (int i = 0; i < SAMPLES; i++) {
        heavy_times[i] = time_admission(heavy, pod);
        light_times[i] = time_admission(light, pod);
    }
    berth_pod_free(pod);
    berth_node_close(heavy);
    berth_node_close(light);
    return (double)percentile(heavy_times, SAMPLES, 50) / (double)percentile(light_times, SAMPLES, 50);
}

int main(void)
{
    printf("Median time of an admission, as a ratio (target: 2 or less)\n%-18s %18s %26s\n", "",
           "1,000 pods over 100", "10,000 devices over 1,000");
    for (size_t i = 0; i < RIG_PLAIN_POLICIES; i++) {
        const char *keys = rig_policies[i].keys;
        printf("%-18s %19.2f", rig_policies[i].label,
               ratio(loaded_node(keys, 1000, 8), loaded_node(keys, 100, 8)));
        printf(" %26.2f\n", ratio(loaded_node(keys, 100, 10000), loaded_node(keys, 100, 1000)));
    }
    return 0;
}
