#include "tests/support/planted.h"

#include <stdio.h>
#include <string.h>

#include "base/numa_set.h"

enum {
    CPU,
    MEMORY,
    GPUS,
    NICS,
    KINDS,
    MAX_CONTAINERS = 16,
    PODS_PER_NODE = 25
};

static const struct {
    const char *name, *suffix;
    int64_t unit;
    int per_numa;
} kinds[KINDS] = {{"cpu", "", 1000, 32},
                  {"memory", "Gi", INT64_C(1) << 30, 64},
                  {GPU, "", 1, 4},
                  {"example.com/nic", "", 1, 8}};

struct site {
    uint64_t *seed;
    int numa_count;
    int free[KINDS][BERTH_MAX_NUMA_NODES];
    numa_set groups[BERTH_MAX_NUMA_NODES];
    int amounts[MAX_CONTAINERS][KINDS];
    bool is_init[MAX_CONTAINERS];
    int count;
    unsigned exact_kinds; /* a bit for each that the containers use up */
};

static int between(const struct site *site, int least, int most)
{
    return least + (int)random_below(site->seed, (uint32_t)(most - least + 1));
}

static int any_of(const struct site *site, numa_set set)
{
    for (int skipped = between(site, 0, numa_width(set) - 1); skipped; skipped--)
        set &= set - 1;
    return numa_lowest(set);
}

static int free_in(const struct site *site, int kind, numa_set set)
{
    int sum = 0;
    FOR_EACH_NUMA (numa, set)
        sum += site->free[kind][numa];
    return sum;
}

static void read_site(berth_node *node, struct site *site)
{
    const berth_view *view;
    assert_ok(berth_node_view(node, &view, &error));
    site->numa_count = (int)view->machine->numa_count;
    for (int numa = 0; numa < site->numa_count; numa++) {
        for (size_t i = 0; i < view->resource_count; i++)
            for (int kind = 0; kind < KINDS; kind++)
                if (strcmp(view->resources[i]->name, kinds[kind].name) == 0)
                    site->free[kind][numa] = (int)(view->resources[i]->numa_free[numa] / kinds[kind].unit);
        for (size_t i = 0; i < view->memory_groups[numa].count; i++)
            site->groups[numa] |= numa_only((int)view->memory_groups[numa].ids[i]);
    }
    berth_view_free(view);
}

/* Up to `width` NUMA nodes of `among`, so little used that fewer could not hold what they have of `kind`. */
static numa_set pick_set(const struct site *site, numa_set among, int kind, int width)
{
    numa_set set = 0;
    for (int used = 0; among && numa_width(set) < width;) {
        int numa = any_of(site, among), more = kinds[kind].per_numa - site->free[kind][numa];
        among &= ~numa_only(numa);
        if (used + more >= kinds[kind].per_numa || (kind == MEMORY && site->groups[numa]))
            continue;
        set |= numa_only(numa);
        used += more;
    }
    return set;
}

/* A standing group within the set, or some of its untouched NUMA nodes. Empty if this try finds none. */
static numa_set pick_part(const struct site *site, numa_set set, bool whole)
{
    numa_set part = site->groups[any_of(site, set)];
    if (!part)
        FOR_EACH_NUMA (numa, set)
            part |= !site->groups[numa] && (whole || between(site, 0, 2)) ? numa_only(numa) : 0;
    return part & ~set || !free_in(site, MEMORY, part) ? 0 : part;
}

static void take(struct site *site, int kind, numa_set set, int amount)
{
    site->amounts[site->count][kind] = amount;
    while (amount && !site->is_init[site->count]) {
        int numa = any_of(site, set), drawn = between(site, 0, site->free[kind][numa]);
        int part = MIN(amount, drawn);
        site->free[kind][numa] -= part;
        amount -= part;
    }
}

/* Adds a container within `set` that has at least `least` of the kind `widest`. `share` is how many are to
 * use up the set, this one included; or 0. */
static bool add_container(struct site *site, numa_set set, int widest, int least, int share)
{
    numa_set part = set ? pick_part(site, set, widest == MEMORY || share == 1) : 0;
    if (!part || !free_in(site, CPU, set) || free_in(site, widest, widest == MEMORY ? part : set) < least)
        return false;
    for (int kind = 0; kind < KINDS; kind++) {
        numa_set from = kind == MEMORY ? part : set;
        int all = free_in(site, kind, from), low = MAX(kind <= MEMORY, kind == widest ? least : 0);
        int high = share ? MAX(low, MIN(all - (kind <= MEMORY) * (share - 1), 2 * all / share)) : all;
        take(site, kind, from,
             share == 1 && site->exact_kinds >> kind & 1 ? all : between(site, low, MAX(low, high)));
    }
    FOR_EACH_NUMA (numa, site->is_init[site->count] ? 0 : part)
        site->groups[numa] = part;
    site->count++;
    return true;
}

static int least_for_width(int kind, numa_set set)
{
    return (numa_width(set) - 1) * kinds[kind].per_numa + 1;
}

static void plant_loosely(struct site *site)
{
    int wanted = between(site, 2, 4), widest = site->numa_count >> between(site, 0, 3);
    for (int tries = 0; site->count < wanted && tries < 20; tries++) {
        int kind = between(site, 0, KINDS - 1);
        numa_set set = pick_set(site, numa_below(site->numa_count), kind, between(site, 1, widest));
        site->is_init[site->count] = !site->count && !between(site, 0, 3);
        add_container(site, set, kind, least_for_width(kind, set), 0);
    }
}

/* Each container takes a share of the set, and the last all that is left. */
static void fill(struct site *site, numa_set set, int count)
{
    for (; count; count--)
        for (int tries = 0; tries < 5 && !add_container(site, set, CPU, 0, count);)
            tries++;
}

static void plant_in_one_set(struct site *site, bool exactly)
{
    int kind = between(site, 0, KINDS - 1), count = between(site, 2, exactly ? MAX_CONTAINERS : 4), sum = 0;
    numa_set set = pick_set(site, numa_below(site->numa_count), kind, between(site, 1, site->numa_count));
    fill(site, set, count - 1 + exactly);
    for (int i = 0; i < site->count; i++)
        sum += site->amounts[i][kind];
    int lacking = least_for_width(kind, set) - sum;
    if (exactly ? lacking > 0 : !add_container(site, set, kind, lacking, 0))
        site->count = 0;
}

static void plant_exactly(struct site *site, bool with_wide)
{
    int most = between(site, 2, 5);
    for (numa_set unused = numa_below(site->numa_count); unused && site->count < MAX_CONTAINERS;) {
        int count = between(site, most - 1, most);
        count = MIN(count, MAX_CONTAINERS - site->count);
        numa_set set =
            with_wide && between(site, 0, 1) ? pick_set(site, unused, MEMORY, between(site, 2, 4)) : 0;
        int least = least_for_width(MEMORY, set);
        if (numa_width(set) < 2 || !add_container(site, set, MEMORY, least, 1)) {
            set = numa_only(any_of(site, unused));
            fill(site, set, count);
        }
        unused &= ~set;
    }
}

/* NULL if there is no room for two containers. */
static berth_pod *plant(berth_node *node, uint64_t *seed, enum planting planting, bool pod_scope,
                        struct text *text)
{
    struct site site = {seed};
    read_site(node, &site);
    site.exact_kinds = (unsigned)between(&site, 1, (1 << KINDS) - 1) | 1 << CPU;
    if (pod_scope)
        plant_in_one_set(&site, planting != PLANT_LOOSE);
    else if (planting == PLANT_LOOSE)
        plant_loosely(&site);
    else
        plant_exactly(&site, planting == PLANT_EXACT_MIXED);
    bool is_listed[MAX_CONTAINERS] = {0};
    for (int listed = 0; listed < site.count; listed++) {
        int i = site.is_init[listed] ? listed : between(&site, 0, site.count - 1);
        while (is_listed[i])
            i = (i + 1) % site.count;
        is_listed[i] = true;
        text_printf(text, "%s%s", listed ? ";" : "", site.is_init[i] ? "init" : "");
        for (int kind = 0; kind < KINDS; kind++)
            if (site.amounts[i][kind])
                text_printf(text, " %s=%d%s", kinds[kind].name, site.amounts[i][kind], kinds[kind].suffix);
    }
    return site.count > 1 ? make_pod("planted", text_string(text)) : NULL;
}

static berth_node *open_large_node(int numa_count, bool pod_scope)
{
    CLEANUP(text_free) struct text machine = {0}, policy = {0}, inventory = {0};
    text_printf(
        &machine,
        "{kind: Machine, sockets: %d, numaNodesPerSocket: 4, coresPerNumaNode: 16, threadsPerCore: 2, "
        "memoryPerNumaNode: 64Gi, distances: {sameSocket: 12, otherSocket: 32}}",
        numa_count / 4);
    text_printf(&policy,
                POLICY("aligned") STATIC_CPUS STATIC_MEMORY "maxPods: 1000\ntopologyManagerScope: %s",
                pod_scope ? "pod" : "container");
    text_puts(&inventory, "kind: DeviceInventory\nresources:\n");
    for (int kind = GPUS; kind < KINDS; kind++) {
        text_printf(&inventory, "  %s:\n", kinds[kind].name);
        for (int i = 0; i < numa_count * kinds[kind].per_numa; i++)
            text_printf(&inventory, "  - {id: d%03d, numaNodes: [%d]}\n", i, i / kinds[kind].per_numa);
    }
    return open_node(text_string(&machine), text_string(&policy), text_string(&inventory));
}

/* Fills the node with pods of one to three NUMA nodes, and then removes some or most of them. */
static void make_busy(berth_node *node, uint64_t *seed, int numa_count)
{
    char name[16], text[128];
    uint32_t percent_kept = 10 + random_below(seed, 50);
    for (int i = 0; i < 3 * numa_count; i++) {
        uint32_t scale = random_below(seed, 10) ? 1 : 6;
        uint32_t cpus = 1 + random_below(seed, 14 * scale), gib = 1 + random_below(seed, 28 * scale);
        snprintf(name, sizeof name, "p%d", i);
        snprintf(text, sizeof text, "cpu=%u memory=%uGi %s=%u", cpus, gib, kinds[GPUS + i % 2].name,
                 random_below(seed, 3));
        berth_decision_free(admit_pod(node, name, text));
    }
    for (int i = 0; i < 3 * numa_count; i++) {
        snprintf(name, sizeof name, "p%d", i);
        if (random_below(seed, 100) >= percent_kept)
            assert_ok(berth_remove_pod(node, name, &error));
    }
}

struct planted_tally try_planted_pods(uint64_t seed, enum planting planting, int count, bool verbose)
{
    static const int numa_counts[] = {8, 16, 24, 32, 64};
    struct planted_tally tally = {0};
    for (size_t round = 0; tally.pods < count; round++) {
        int numa_count = numa_counts[round % COUNT_OF(numa_counts)];
        bool pod_scope = round % 3 == 2, is_busy = round % 2;
        berth_node *node = open_large_node(numa_count, pod_scope);
        if (is_busy)
            make_busy(node, &seed, numa_count);
        for (int i = 0; i < PODS_PER_NODE && tally.pods < count; i++) {
            CLEANUP(text_free) struct text text = {0};
            berth_pod *pod = plant(node, &seed, planting, pod_scope, &text);
            if (!pod)
                continue;
            const berth_decision *decision;
            assert_ok(berth_admit(node, pod, BERTH_ADMIT_DRY_RUN, &decision, &error));
            tally.pods++;
            tally.rejected += !decision->admitted;
            tally.not_exhaustive += !decision->exhaustive;
            if (verbose && !decision->admitted)
                printf("%s%s on %d %s NUMA nodes, scope %s:%s\n", decision->reason,
                       decision->exhaustive ? "" : " (out of steps)", numa_count, is_busy ? "busy" : "empty",
                       pod_scope ? "pod" : "container", text_string(&text));
            berth_decision_free(decision);
            berth_pod_free(pod);
        }
        berth_node_close(node);
    }
    return tally;
}
