/* Seeded GPU-training, telco and mixed workloads under each policy. Pods arrive one at a time and leave after
 * a random while. The scheduler's part is played too: a pod that does not pass the fit check is never sent.
 */
#include <stdio.h>
#include <string.h>

#include "bench/admit/rig.h"

enum {
    ARRIVALS = 20000,
    MAX_STAY = 64,
    MAX_SHAPES = 8,
    RESTRICTED = 2,
    ALIGNED = 4,
    SEEDS = 3
};

struct shape {
    uint32_t weight;
    const char *containers;
};

struct workload {
    const char *name;
    int numa_count;
    uint32_t longest_stay; /* in arrivals; set so that the node is nearly full */
    struct shape shapes[MAX_SHAPES];
};

/* A NUMA node has 16 CPUs, 64Gi, 2 GPUs and 4 NICs. */
static const struct workload workloads[] = {
    {"GPU training",
     4,
     10,
     {{35, "cpu=6 memory=24Gi " GPU "=1"},
      {25, "cpu=12 memory=48Gi " GPU "=2 " NIC "=1"},
      {10, "init cpu=1; cpu=6 memory=24Gi " GPU "=1"},
      {10, "cpu=24 memory=96Gi " GPU "=4 " NIC "=2"},
      {5, "cpu=8 memory=32Gi " GPU "=3"},
      {15, "cpu=4 memory=8Gi"}}},
    {"telco",
     2,
     10,
     {{30, "cpu=4 memory=8Gi " NIC "=1"},
      {25, "init cpu=1; sidecar cpu=500m; cpu=6 memory=16Gi " NIC "=2"},
      {15, "init cpu=2; cpu=10 memory=16Gi " NIC "=2"},
      {10, "cpu=2 memory=4Gi " NIC "=1; cpu=8 memory=16Gi " NIC "=1"},
      {20, "cpu=2 memory=2Gi"}}},
    {"mixed",
     8,
     40,
     {{25, "cpu=4 memory=16Gi " GPU "=1"},
      {10, "cpu=10 memory=32Gi " GPU "=2 " NIC "=1"},
      {20, "cpu=8 memory=16Gi"},
      {15, "init cpu=1; cpu=6 memory=8Gi " NIC "=2"},
      {5, "cpu=4 memory=80Gi"},
      {5, "cpu=20 memory=80Gi " GPU "=4"},
      {20, "cpu=500m memory=2Gi"}}},
};

struct tally {
    int sent, admitted, aligned;
    int64_t gpus_in_use; /* summed over the arrivals */
};

static const char *random_shape(uint64_t *seed, const struct workload *workload)
{
    const struct shape *shape = workload->shapes;
    for (uint32_t left = random_below(seed, 100); left >= shape->weight; shape++)
        left -= shape->weight;
    return shape->containers;
}

static bool passes_the_scheduler(berth_node *node, const berth_pod *pod, struct tally *tally)
{
    const berth_view *view;
    assert_ok(berth_node_view(node, &view, &error));
    const berth_pod_info *info = berth_pod_describe(pod);
    bool fits = true;
    for (size_t i = 0; i < view->resource_count; i++) {
        const berth_resource_view *resource = view->resources[i];
        tally->gpus_in_use += strcmp(resource->name, GPU) == 0 ? resource->requested : 0;
        for (size_t at = 0; at < info->request_count; at++)
            fits &= strcmp(info->requests[at]->resource, resource->name) != 0 ||
                    info->requests[at]->amount <= resource->allocatable - resource->requested;
    }
    berth_view_free(view);
    return fits;
}

static void send_pod(berth_node *node, const berth_pod *pod, struct tally *tally)
{
    const berth_decision *decision;
    const berth_explanation *explanation;
    assert_ok(berth_admit(node, pod, BERTH_ADMIT_START, &decision, &error));
    assert_ok(berth_explain(node, decision, &explanation, &error));
    tally->sent++;
    tally->admitted += decision->admitted;
    tally->aligned += decision->admitted && !explanation->misalignment_count;
    berth_explanation_free(explanation);
    berth_decision_free(decision);
}

/* With `withheld`, an arrival that it marks is not sent, and one without GPUs that is not admitted is marked.
 */
static struct tally play(const struct workload *workload, const char *policy, uint64_t seed, bool *withheld)
{
    static int leaves_at[ARRIVALS];
    berth_node *node = rig_open_node(workload->numa_count, 4, policy);
    struct tally tally = {0};
    char name[32];
    for (int now = 0; now < ARRIVALS; now++) {
        for (int earlier = MAX(0, now - MAX_STAY); earlier < now; earlier++) {
            if (leaves_at[earlier] != now)
                continue;
            snprintf(name, sizeof name, "pod-%d", earlier);
            assert_ok(berth_remove_pod(node, name, &error));
        }
        snprintf(name, sizeof name, "pod-%d", now);
        const char *shape = random_shape(&seed, workload);
        berth_pod *pod = make_pod(name, shape);
        leaves_at[now] = now + 1 + (int)random_below(&seed, workload->longest_stay);
        int admitted_before = tally.admitted;
        if (passes_the_scheduler(node, pod, &tally) && !(withheld && withheld[now]))
            send_pod(node, pod, &tally);
        if (withheld)
            withheld[now] = tally.admitted == admitted_before && !strstr(shape, GPU);
        berth_pod_free(pod);
    }
    berth_node_close(node);
    return tally;
}

static void compare_gpu_use(const struct workload *workload, bool same_neighbours)
{
    printf("%-13s", workload->name);
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        bool withheld[ARRIVALS] = {0};
        struct tally restricted = play(workload, rig_policies[RESTRICTED].keys, seed, withheld);
        struct tally aligned =
            play(workload, rig_policies[ALIGNED].keys, seed, same_neighbours ? withheld : NULL);
        printf(" %6.2f", (double)aligned.gpus_in_use / (double)restricted.gpus_in_use);
    }
    puts(same_neighbours ? "  sent only the pods without GPUs that restricted admits" : "");
}

int main(void)
{
    printf("Of %d arrivals (target: a third fewer rejections under aligned than under restricted, and all "
           "aligned)\n",
           ARRIVALS);
    printf("%-13s %-17s %9s %9s %9s %8s %16s\n", "workload", "policy", "admitted", "aligned", "rejected",
           "GPU use", "over restricted");
    for (const struct workload *workload = workloads; workload < workloads + COUNT_OF(workloads);
         workload++) {
        struct tally tallies[RIG_PLAIN_POLICIES];
        for (size_t i = 0; i < RIG_PLAIN_POLICIES; i++)
            tallies[i] = play(workload, rig_policies[i].keys, 1, NULL);
        for (size_t i = 0; i < RIG_PLAIN_POLICIES; i++) {
            const struct tally *tally = &tallies[i];
            int rejected = tally->sent - tally->admitted;
            printf("%-13s %-17s %9d %9d %9d %7.1f%% %16.2f\n", i ? "" : workload->name, rig_policies[i].label,
                   tally->admitted, tally->aligned, rejected,
                   100.0 * (double)tally->gpus_in_use / (2.0 * workload->numa_count * ARRIVALS),
                   (double)rejected / (tallies[RESTRICTED].sent - tallies[RESTRICTED].admitted));
        }
    }
    printf("\nGPU use under aligned over that under restricted, for %d seeds (target: 1 or more)\n", SEEDS);
    compare_gpu_use(&workloads[0], false);
    compare_gpu_use(&workloads[2], false);
    compare_gpu_use(&workloads[2], true);
    return 0;
}
