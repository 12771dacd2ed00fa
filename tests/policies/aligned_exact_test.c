/* `aligned` against trying every set, every group and every share, on small machines. */
#include <stdio.h>
#include <string.h>

#include "base/id_list.h"
#include "base/numa_set.h"
#include "tests/support/random_pod.h"

enum {
    MAX_NUMA = 4,
    MAX_GPUS = 8
};

#define GIB (INT64_C(1) << 30)

struct state {
    int64_t cpus[MAX_NUMA], memory[MAX_NUMA];
    numa_set groups[MAX_NUMA];
    unsigned gpus; /* the free ones */
};

struct brute {
    numa_set all;
    struct state empty, now;
    numa_set gpu_numa[MAX_GPUS];
    const struct small_pod *pod;
    numa_set pod_set; /* with scope pod */
};

static numa_set set_of(berth_id_list ids)
{
    numa_set set = 0;
    for (size_t i = 0; i < ids.count; i++)
        set |= numa_only((int)ids.ids[i]);
    return set;
}

static void read_state(const berth_view *view, struct brute *brute)
{
    *brute = (struct brute){.all = numa_below((int)view->machine->numa_count)};
    FOR_EACH_NUMA (numa, brute->all) {
        brute->empty.cpus[numa] = SMALL_CPUS_PER_NUMA;
        brute->now.cpus[numa] = view->resources[1]->numa_free[numa] / 1000;
        brute->empty.memory[numa] = view->resources[2]->numa_allocatable[numa];
        brute->now.memory[numa] = view->resources[2]->numa_free[numa];
        brute->now.groups[numa] = set_of(view->memory_groups[numa]);
    }
    for (size_t i = 0; i < view->device_count; i++) {
        brute->gpu_numa[i] = set_of(view->devices[i]->numa_nodes);
        brute->empty.gpus |= 1U << i;
        brute->now.gpus |= view->devices[i]->healthy && !view->devices[i]->held ? 1U << i : 0;
    }
}

static unsigned gpus_on(const struct brute *brute, unsigned gpus, numa_set set)
{
    FOR_EACH_NUMA (gpu, gpus)
        gpus &= brute->gpu_numa[gpu] & set ? gpus : ~(1U << gpu);
    return gpus;
}

static int allowed_width(const struct brute *brute, struct small_container wants)
{
    int cpus = numa_width(brute->all), memory = cpus, gpus = cpus;
    for (numa_set set = 1; set <= brute->all; set++) {
        cpus = numa_sum(brute->empty.cpus, set) >= wants.cpus ? MIN(cpus, numa_width(set)) : cpus;
        memory =
            numa_sum(brute->empty.memory, set) >= wants.gib * GIB ? MIN(memory, numa_width(set)) : memory;
        gpus = numa_width(gpus_on(brute, brute->empty.gpus, set)) >= wants.gpus ? MIN(gpus, numa_width(set))
                                                                                : gpus;
    }
    return MAX(cpus, MAX(memory, gpus));
}

static bool place_from(const struct brute *brute, int index, struct state state);

static bool share_cpus(const struct brute *brute, int index, struct state state, numa_set set, int rest)
{
    if (!rest)
        return place_from(brute, index + 1, state);
    FOR_EACH_NUMA (numa, set) {
        struct state after = state;
        if (after.cpus[numa]-- > 0 && share_cpus(brute, index, after, set & ~numa_below(numa), rest - 1))
            return true;
    }
    return false;
}

static bool share_gpus(const struct brute *brute, int index, struct state state, numa_set set)
{
    const struct small_container *wants = &brute->pod->containers[index];
    unsigned usable = gpus_on(brute, state.gpus, set);
    for (unsigned gpus = 0; gpus <= usable; gpus++) {
        struct state after = state;
        after.gpus &= ~gpus;
        if (!(gpus & ~usable) && numa_width(gpus) == wants->gpus &&
            share_cpus(brute, index, after, set, wants->cpus))
            return true;
    }
    return false;
}

static bool place_on(const struct brute *brute, int index, struct state state, numa_set set)
{
    const struct small_container *wants = &brute->pod->containers[index];
    for (numa_set group = set; group; group = (group - 1) & set) {
        struct state after = state;
        bool allowed = numa_sum(state.memory, group) >= wants->gib * GIB;
        after.memory[numa_lowest(group)] -= wants->gib * GIB;
        FOR_EACH_NUMA (numa, group) {
            allowed &= !state.groups[numa] || state.groups[numa] == group;
            after.groups[numa] = group;
        }
        if (allowed && wants->role == BERTH_ROLE_INIT)
            return numa_sum(state.cpus, set) >= wants->cpus &&
                   numa_width(gpus_on(brute, state.gpus, set)) >= wants->gpus &&
                   place_from(brute, index + 1, state);
        if (allowed && share_gpus(brute, index, after, set))
            return true;
    }
    return false;
}

static bool place_from(const struct brute *brute, int index, struct state state)
{
    if (index == brute->pod->count)
        return true;
    if (brute->pod_set)
        return place_on(brute, index, state, brute->pod_set);
    int width = allowed_width(brute, brute->pod->containers[index]);
    for (numa_set set = 1; set <= brute->all; set++)
        if (numa_width(set) <= width && place_on(brute, index, state, set))
            return true;
    return false;
}

static struct small_container effective(const struct small_pod *pod)
{
    struct small_container peak = {0}, running = {0};
    for (const struct small_container *one = pod->containers; one < pod->containers + pod->count; one++) {
        struct small_container together = {0, running.cpus + one->cpus, running.gib + one->gib,
                                           running.gpus + one->gpus};
        peak = (struct small_container){0, MAX(peak.cpus, together.cpus), MAX(peak.gib, together.gib),
                                        MAX(peak.gpus, together.gpus)};
        running = one->role == BERTH_ROLE_INIT ? running : together;
    }
    return peak;
}

static bool has_placement(struct brute *brute, bool pod_scope)
{
    if (!pod_scope)
        return place_from(brute, 0, brute->now);
    int width = allowed_width(brute, effective(brute->pod));
    for (brute->pod_set = 1; brute->pod_set <= brute->all; brute->pod_set++)
        if (numa_width(brute->pod_set) <= width && place_from(brute, 0, brute->now))
            return true;
    return false;
}

static void assert_aligned(const struct brute *brute, const berth_view *view, const berth_decision *decision)
{
    for (size_t index = 0; index < decision->container_count; index++) {
        const berth_placement *placement = decision->containers[index];
        const struct small_container *wants = &brute->pod->containers[index];
        numa_set set = set_of(placement->numa_nodes);
        assert_in_range(numa_width(set), 1,
                        allowed_width(brute, view->pod_scope ? effective(brute->pod) : *wants));
        assert_true(placement->memory_nodes.count && !(set_of(placement->memory_nodes) & ~set));
        assert_int_equal(placement->cpus.count, wants->cpus);
        for (size_t i = 0; i < placement->cpus.count; i++)
            assert_true(numa_has(set, view->machine->cpus[placement->cpus.ids[i]]->numa_node));
        int inside = 0;
        for (size_t gpu = 0; wants->gpus && gpu < view->device_count; gpu++)
            for (size_t i = 0; i < placement->devices[0]->id_count; i++)
                inside += strcmp(placement->devices[0]->ids[i], view->devices[gpu]->id) == 0 &&
                          brute->gpu_numa[gpu] & set;
        assert_int_equal(inside, wants->gpus);
    }
}

static bool admit_and_compare(uint64_t *seed, berth_node *node, const char *name)
{
    const berth_view *view;
    struct brute brute;
    struct small_pod pod;
    assert_ok(berth_node_view(node, &view, &error));
    read_state(view, &brute);
    random_small_pod(seed, &pod);
    brute.pod = &pod;
    const berth_decision *decision = admit_pod(node, name, pod.text);
    /* The fit check comes after the placement. */
    bool placed = decision->admitted || strncmp(decision->reason, "OutOf", 5) == 0;
    if (placed != has_placement(&brute, view->pod_scope) ||
        (!placed && strcmp(decision->reason, "TopologyAffinityError") != 0))
        fail_msg("%s: %s, on\n%s", pod.text, summarize(decision), describe_state(node));
    assert_true(decision->exhaustive);
    assert_aligned(&brute, view, decision);
    assert_sound_state(node);
    berth_decision_free(decision);
    berth_view_free(view);
    return placed;
}

static void a_pod_is_admitted_exactly_when_an_aligned_placement_exists(void **state)
{
    (void)state;
    uint64_t seed = 7;
    int placed = 0, tried = 0;
    for (int round = 0; round < 600; round++) {
        const char *policy = round % 3 ? POLICY("aligned") STATIC_CPUS STATIC_MEMORY
                                       : POLICY("aligned") STATIC_CPUS STATIC_MEMORY
                                 "topologyManagerScope: pod";
        berth_node *node = open_small_node(&seed, 2 + (int)random_below(&seed, MAX_NUMA - 1), policy);
        for (int step = 0; step < 25; step++, tried++) {
            char name[16];
            snprintf(name, sizeof name, "p%u", random_below(&seed, 3));
            assert_ok(berth_remove_pod(node, name, &error));
            placed += admit_and_compare(&seed, node, name);
        }
        berth_node_close(node);
    }
    assert_in_range(placed, tried / 5, tried * 4 / 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pod_is_admitted_exactly_when_an_aligned_placement_exists)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
