/* Under `restricted`: a whole admission, its search for the hint alone, and the enumerating merge, for the
 * same pod on the same node. It wants CPUs, memory and a GPU. */
#include <stdio.h>

#include "admit/plan/plan.h"
#include "bench/admit/rig.h"
#include "tests/support/enumerate.h"

enum {
    RESTRICTED = 2,
    PODS = 15,
    REPEATS = 20
};

#define MOST_COMBINATIONS 1e8

static int64_t time_admission(berth_node *node, const berth_pod *pod)
{
    int64_t least = INT64_MAX;
    for (int i = 0; i < REPEATS; i++) {
        const berth_decision *decision;
        int64_t start = clock_now();
        assert_int_equal(berth_admit(node, pod, BERTH_ADMIT_START, &decision, NULL), BERTH_OK);
        int64_t took = clock_now() - start;
        least = MIN(least, took);
        assert_ok(berth_remove_pod(node, decision->uid, &error));
        berth_decision_free(decision);
    }
    return least;
}

/* Times both merges on the same demands. The enumeration's time is 0 when it has too many combinations. */
static void time_merges(berth_node *node, const berth_pod *pod, int64_t *searched, int64_t *enumerated)
{
    const struct merge_rules rules = {.preferred_only = true};
    berth_plan plan;
    struct demands demands = {0};
    berth_hint found = {0}, expected;
    assert_true(plan_begin(&plan, node, pod, NULL) && plan_demands(&plan, 0, false, &demands));
    int64_t start = clock_now();
    for (int i = 0; i < REPEATS; i++)
        found = merge_demands(&plan.searcher, demands.items, demands.count, rules);
    *searched = (clock_now() - start) / REPEATS;
    start = clock_now();
    bool finished =
        enumerate_merge(&node->map, demands.items, demands.count, rules, MOST_COMBINATIONS, &expected);
    *enumerated = finished ? clock_now() - start : 0;
    assert_true(!finished ||
                (found.preferred == expected.preferred && (!found.preferred || found.numa == expected.numa)));
}

static void measure(int numa_count, bool full)
{
    struct rig *rig = rig_open(numa_count, rig_policies[RESTRICTED].keys);
    berth_node *empty = rig_open_node(numa_count, 4, rig_policies[RESTRICTED].keys),
               *node = full ? rig->node : empty;
    berth_pod *pod = make_pod("probe", "cpu=4 memory=8Gi " GPU "=1");
    int64_t admitted[PODS], searched[PODS], enumerated[PODS];
    for (int i = 0; i < PODS; i++) {
        for (int step = 0; step < 20; step++)
            rig_step(rig);
        admitted[i] = time_admission(node, pod);
        time_merges(node, pod, &searched[i], &enumerated[i]);
    }
    double search = (double)percentile(searched, PODS, 50),
           enumeration = (double)percentile(enumerated, PODS, 50);
    printf("%10d %-6s %10.1f %8.2f", numa_count, full ? "full" : "empty",
           (double)percentile(admitted, PODS, 50) / 1000, search / 1000);
    if (enumerated[0])
        printf(" %12.1f %16.0f\n", enumeration / 1000, enumeration / search);
    else
        printf(" %12s\n", "too many");
    berth_pod_free(pod);
    berth_node_close(empty);
    rig_close(rig);
}

int main(void)
{
    static const int sizes[] = {2, 4, 8, 16, 34, 64};
    printf("Median microseconds under restricted (target at 8 NUMA nodes: a ratio of 1000)\n");
    printf("%10s %-6s %10s %8s %12s %16s\n", "NUMA nodes", "node", "admission", "search", "enumeration",
           "over the search");
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        measure(sizes[i], false);
        measure(sizes[i], true);
    }
    return 0;
}
