#include "bench/fleet/nodes.h"

#include <stdio.h>

#include "base/os.h"

static const char *const policies[] = {POLICY("single-numa-node"), POLICY("restricted"),
                                       POLICY("restricted") "topologyManagerScope: pod\n",
                                       POLICY("best-effort")};

double seconds_now(void)
{
    return (double)clock_now() / (1000 * MILLISECOND);
}

berth_node *open_empty(int index, bool unlike)
{
    CLEANUP(text_free) struct text machine = {0};
    CLEANUP(text_free) struct text policy = {0};
    CLEANUP(text_free) struct text inventory = {0};
    int numa_count = index % 3 ? 2 : 4;
    text_printf(
        &machine,
        "{kind: Machine, sockets: 2, numaNodesPerSocket: %d, coresPerNumaNode: %d, threadsPerCore: 2, "
        "memoryPerNumaNode: %dKi}",
        numa_count / 2, 64 / numa_count, (1 << 29) / numa_count - 4 * index);
    text_printf(&policy, "%s" STATIC_CPUS STATIC_MEMORY "maxPods: %d\n", policies[index % COUNT_OF(policies)],
                110 + (unlike ? index : 0));
    text_puts(&inventory, "{kind: DeviceInventory, resources: {" GPU ": [");
    for (int i = 0; i < 8; i++)
        text_printf(&inventory, "{id: GPU-%d-%d, numaNodes: [%d]},", index, i, i * numa_count / 8);
    text_puts(&inventory, "]}}");
    return open_node(machine.data, policy.data, inventory.data);
}

/* A third of the pods are pinned, some of those with a GPU. There are some thousands of different specs. */
static void put_pod(struct text *json, int node, int number, uint64_t *seed)
{
    text_printf(
        json,
        "{\"kind\":\"Pod\",\"metadata\":{\"name\":\"worker-7d9f8b6c5d-%d-%d\",\"namespace\":\"team\","
        "\"uid\":\"5f0c1a9e-77aa-4b1c-9d2e-%08d%04d\",\"labels\":{\"app\":\"worker\"}},\"status\":{"
        "\"phase\":\"Running\"},\"spec\":{\"nodeName\":\"node-%d\",\"containers\":[{\"name\":\"main\","
        "\"resources\":",
        node, number, node, number, node);
    uint32_t cpu = random_below(seed, 10), memory = random_below(seed, 40);
    if (number % 3)
        text_printf(json, "{\"requests\":{\"cpu\":\"%um\",\"memory\":\"%uMi\"}}", 50 + 25 * cpu,
                    64 + 8 * memory);
    else
        text_printf(json, "{\"limits\":{\"cpu\":\"%u\",\"memory\":\"%uGi\",\"" GPU "\":\"%u\"}}", 2 + cpu,
                    1 + memory, random_below(seed, 2));
    text_puts(json, "}]}}\n");
}

berth_node *fill_node(struct text *objects, int index, bool unlike)
{
    berth_node *node = open_empty(index, unlike);
    uint64_t seed = (uint64_t)index;
    for (int number = 0; number < PODS_PER_NODE;) {
        size_t start = objects->length;
        berth_pod *pod;
        const berth_decision *decision;
        put_pod(objects, index, number, &seed);
        assert_ok(berth_pod_parse("pod", objects->data + start, objects->length - start, NULL, &pod, &error));
        assert_ok(berth_admit(node, pod, BERTH_ADMIT_START, &decision, &error));
        number += decision->admitted;
        objects->length = decision->admitted ? objects->length : start;
        berth_decision_free(decision);
        berth_pod_free(pod);
    }
    CLEANUP(freep) char *report = NULL;
    char name[32];
    snprintf(name, sizeof name, "node-%d", index);
    assert_ok(berth_report_write(node, name, NULL, &report, &error));
    text_printf(objects, "%s\n", report);
    return node;
}

double time_dry_runs(berth_node *node, const berth_pod *pod)
{
    double start = seconds_now();
    for (int i = 0; i < MOST_NODES; i++) {
        const berth_decision *decision;
        assert_true(berth_admit(node, pod, BERTH_ADMIT_DRY_RUN, &decision, NULL) == BERTH_OK &&
                    decision->admitted);
        berth_decision_free(decision);
    }
    return seconds_now() - start;
}
