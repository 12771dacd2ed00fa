#include "bench/admit/rig.h"

#include <stdio.h>

#define TOPOLOGY_OPTIONS(more) "topologyManagerPolicyOptions: {max-allowable-numa-nodes: '64'" more "}\n"
#define CLOSEST TOPOLOGY_OPTIONS(", prefer-closest-numa-nodes: 'true'")

const struct rig_policy rig_policies[] = {
    {"none", POLICY("none")},
    {"best-effort", POLICY("best-effort") TOPOLOGY_OPTIONS("")},
    {"restricted", POLICY("restricted") TOPOLOGY_OPTIONS("")},
    {"single-numa-node", POLICY("single-numa-node") TOPOLOGY_OPTIONS("")},
    {"aligned", POLICY("aligned")},
    {"best-effort, closest", POLICY("best-effort") CLOSEST},
    {"restricted, closest", POLICY("restricted") CLOSEST},
    {"none, distributed", POLICY("none") "cpuManagerPolicyOptions: {distribute-cpus-across-numa: 'true'}\n"},
    {"aligned, socket", POLICY("aligned") "topologyManagerPolicyOptions: {alignment: socket}\n"},
};
const size_t rig_policy_count = COUNT_OF(rig_policies);

static int compare_samples(const void *a, const void *b)
{
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

int64_t percentile(int64_t *samples, size_t count, int percent)
{
    qsort(samples, count, sizeof *samples, compare_samples);
    return samples[(count - 1) * (size_t)percent / 100];
}

static void put_machine(struct text *text, int count)
{
    int per_socket = count % 4 ? 1 + (count > 2) : MIN(4, count / 2);
    text_printf(text,
                "kind: Machine\nsockets: %d\nnumaNodesPerSocket: %d\ncoresPerNumaNode: %d\nthreadsPerCore: "
                "2\nmemoryPerNumaNode: %dGi\ndistances:\n",
                count / per_socket, per_socket, RIG_CPUS_PER_NUMA / 2, RIG_GIB_PER_NUMA);
    for (int a = 0; a < count; a++) {
        for (int b = 0; b < count; b++)
            text_printf(text, "%s%d", b ? ", " : "- [",
                        a == b                             ? 10
                        : a / per_socket == b / per_socket ? 12
                        : a / 16 == b / 16                 ? 22
                                                           : 32);
        text_puts(text, "]\n");
    }
}

static void put_devices(struct text *text, const char *resource, int numa_count, int per_numa)
{
    text_printf(text, "  %s:\n", resource);
    for (int i = 0; i < numa_count * per_numa; i++)
        text_printf(text, "  - {id: device-%05d, numaNodes: [%d]}\n", i, i / per_numa);
}

berth_node *rig_open_node(int numa_count, int nics, const char *policy_keys)
{
    CLEANUP(text_free) struct text machine = {0}, policy = {0}, inventory = {0};
    put_machine(&machine, numa_count);
    text_printf(&policy, STATIC_CPUS STATIC_MEMORY "maxPods: 10000\n%s", policy_keys);
    text_puts(&inventory, "kind: DeviceInventory\nresources:\n");
    put_devices(&inventory, GPU, numa_count, 2);
    put_devices(&inventory, NIC, numa_count, nics);
    return open_node(text_string(&machine), text_string(&policy), text_string(&inventory));
}

/* An amount that takes exactly `width` NUMA nodes of `size` each; within one, mostly well under half of it.
 */
static uint32_t amount_of_width(uint64_t *seed, uint32_t width, uint32_t size)
{
    return (width - 1) * size + 1 +
           random_below(seed, width == 1 && random_below(seed, 4) ? (size + 1) / 2 : size);
}

static berth_pod *random_pod(uint64_t *seed, size_t number)
{
    uint32_t kind = random_below(seed, 200), width = kind < 4 ? 3 + kind % 2 : kind < 29 ? 2 : 1;
    CLEANUP(text_free) struct text text = {0};
    text_printf(&text, "cpu=%u", amount_of_width(seed, width, RIG_CPUS_PER_NUMA));
    text_printf(&text, " memory=%uGi", amount_of_width(seed, width, RIG_GIB_PER_NUMA - 2));
    if (random_below(seed, 3))
        text_printf(&text, " " GPU "=%u", amount_of_width(seed, width, 2));
    if (random_below(seed, 3))
        text_printf(&text, " " NIC "=%u", amount_of_width(seed, random_below(seed, 4) ? width : 1, 4));
    char name[32];
    snprintf(name, sizeof name, "pod-%zu", number);
    return make_pod(name, text_string(&text));
}

static void remove_held(struct rig *rig, size_t at)
{
    size_t pod = rig->held[at];
    assert_ok(berth_remove_pod(rig->node, berth_pod_describe(rig->pods[pod])->uid, &error));
    rig->is_held[pod] = false;
    rig->held[at] = rig->held[--rig->held_count];
}

const berth_pod *rig_next_pod(struct rig *rig)
{
    for (size_t at = 0; rig->is_held[rig->next]; at++)
        if (rig->held[at] == rig->next)
            remove_held(rig, at);
    return rig->pods[rig->next];
}

struct rig_outcome rig_step(struct rig *rig)
{
    const berth_pod *pod = rig_next_pod(rig);
    const berth_decision *decision;
    int64_t start = clock_now();
    berth_status status = berth_admit(rig->node, pod, BERTH_ADMIT_START, &decision, NULL);
    int64_t nanoseconds = clock_now() - start;
    assert_int_equal(status, BERTH_OK);
    struct rig_outcome outcome = {nanoseconds, decision->admitted, decision->exhaustive};
    berth_decision_free(decision);
    if (outcome.admitted) {
        rig->is_held[rig->next] = true;
        rig->held[rig->held_count++] = rig->next;
    } else if (rig->held_count) {
        remove_held(rig, random_below(&rig->seed, (uint32_t)rig->held_count));
    }
    rig->next = (rig->next + 1) % RIG_PODS;
    return outcome;
}

struct rig *rig_open(int numa_count, const char *policy_keys)
{
    struct rig *rig = calloc(1, sizeof *rig);
    if (!rig)
        abort();
    rig->node = rig_open_node(numa_count, 4, policy_keys);
    rig->seed = 1;
    for (size_t i = 0; i < RIG_PODS; i++)
        rig->pods[i] = random_pod(&rig->seed, i);
    for (int step = 0; step < 1000; step++)
        rig_step(rig);
    return rig;
}

void rig_close(struct rig *rig)
{
    berth_node_close(rig->node);
    for (size_t i = 0; i < RIG_PODS; i++)
        berth_pod_free(rig->pods[i]);
    free(rig);
}
