/* Builds the catalog. A function that returns bool gives false when out of memory, unless it asks a question.
 */
#include "devicemgr/claims/catalog.h"

#include "devicemgr/claims/store.h"

DEFINE_CLEANUP(struct catalog *, catalog_free)

uint64_t *catalog_new_set(const struct catalog *catalog, struct arena *arena)
{
    return ARENA_NEW(arena, uint64_t, catalog->words);
}

static bool keeps_claims_away(const struct catalog *catalog, const struct dra_taint *taint)
{
    if (strcmp(taint->effect, "NoSchedule") == 0 || strcmp(taint->effect, "NoExecute") == 0)
        return true;
    /* 1.34 has no effect None, and takes any effect for one that blocks. */
    bool is_none = !catalog->behaviour->version_given && strcmp(taint->effect, "None") == 0;
    return !is_none && !catalog->behaviour->has[RULE_DRA_FROM_1_35];
}

static bool add_taint(struct catalog *catalog, struct catalog_device *entry, const struct dra_taint *taint)
{
    if (!keeps_claims_away(catalog, taint))
        return true;
    struct dra_taint *added = ARENA_PUSH(&catalog->arena, entry->taints.items, entry->taints.count);
    if (added)
        *added = *taint;
    return added;
}

static enum cel_verdict evaluate_each(struct catalog *catalog, struct dra_selectors selectors,
                                      const struct dra_device *device)
{
    enum cel_verdict verdict = CEL_TRUE;
    for (size_t i = 0; verdict == CEL_TRUE && i < selectors.count; i++)
        verdict = catalog_evaluate(catalog, selectors.items[i], device, NULL);
    return verdict;
}

static bool apply_rule(struct catalog *catalog, struct catalog_device *entry,
                       const struct catalog_rule *known)
{
    const struct dra_taint_rule *rule = known->rule;
    if ((rule->driver && strcmp(rule->driver, entry->pool->driver) != 0) ||
        (rule->pool && strcmp(rule->pool, entry->pool->name) != 0) ||
        (rule->device && strcmp(rule->device, entry->device->name) != 0) ||
        (rule->class_name && !known->device_class))
        return true;
    enum cel_verdict verdict = evaluate_each(catalog, rule->selectors, entry->device);
    if (verdict == CEL_TRUE && known->device_class)
        verdict = evaluate_each(catalog, known->device_class->selectors, entry->device);
    return verdict == CEL_TRUE ? add_taint(catalog, entry, &rule->taint) : verdict != CEL_OUT_OF_MEMORY;
}

static bool add_taints(struct catalog *catalog, const struct catalog_site *site, struct catalog_device *entry)
{
    const bool *has = catalog->behaviour->has;
    for (size_t i = 0; has[GATE_DRA_DEVICE_TAINTS] && i < entry->device->taints.count; i++) {
        if (!add_taint(catalog, entry, &entry->device->taints.items[i]))
            return false;
    }
    for (size_t i = 0;
         has[GATE_DRA_DEVICE_TAINTS] && has[GATE_DRA_DEVICE_TAINT_RULES] && i < site->rule_count; i++) {
        if (!apply_rule(catalog, entry, &site->rules[i]))
            return false;
    }
    return true;
}

static bool add_capacities(struct catalog *catalog, struct catalog_device *entry)
{
    const struct dra_device *device = entry->device;
    if (!catalog->behaviour->has[GATE_DRA_CONSUMABLE_CAPACITY])
        return true;
    entry->shareable = device->shareable;
    if (!(entry->capacities = ARENA_NEW(&catalog->arena, struct supply, device->capacity_count)))
        return false;
    for (const struct dra_capacity *capacity = device->capacities;
         entry->capacity_count < device->capacity_count; capacity++)
        entry->capacities[entry->capacity_count++] =
            (struct supply){capacity->value.name, capacity->value.nanos};
    return true;
}

static bool add_slice(struct catalog *catalog, const struct catalog_site *site, struct catalog_pool *pool,
                      const struct dra_slice *slice)
{
    if (slice->counter_sets.count && catalog->behaviour->has[RULE_DRA_FROM_1_35])
        return true;
    bool is_near = slice_is_near(site, slice);
    for (size_t i = 0; i < slice->device_count; i++) {
        const struct dra_device *device = &slice->devices[i];
        if (!is_near && !(pool->follows_1_35 && device->consumes.count))
            continue;
        enum dra_node_match of_slice = dra_match_node(&slice->nodes, site->node_name),
                            of_device = dra_match_node(&device->nodes, site->node_name);
        struct catalog_device *entry = &catalog->devices[catalog->count++];
        *entry = (struct catalog_device){device,
                                         slice,
                                         pool,
                                         .unsupported =
                                             slice->unsupported ? slice->unsupported : device->unsupported,
                                         .is_here = is_near && of_device != DRA_OTHER_NODE,
                                         .is_reached = is_near,
                                         .family = entry};
        if (MIN(of_slice, of_device) == DRA_MAYBE_THIS_NODE)
            entry->unsupported = "its nodeSelector depends on node labels, which berth does not know";
        if (!entry->is_here)
            continue;
        entry->numa = locate_device(site, device, &entry->is_misplaced);
        catalog->has_misplaced |= entry->is_misplaced;
        const char *node = slice->nodes.name ? slice->nodes.name : device->nodes.name;
        if (!site->node_name && node && !catalog->nodes[1] &&
            (!catalog->nodes[0] || strcmp(catalog->nodes[0], node) != 0))
            catalog->nodes[catalog->nodes[0] != NULL] = node;
        if (!add_taints(catalog, site, entry) || !add_capacities(catalog, entry))
            return false;
    }
    return true;
}

/* Those of near slices come first among devices of one name. */
static int compare_names(const void *left, const void *right)
{
    const struct catalog_device *a = *(struct catalog_device *const *)left,
                                *b = *(struct catalog_device *const *)right;
    int order = strcmp(a->device->name, b->device->name);
    return order ? order : b->is_reached - a->is_reached;
}

/* Sorts the pool's devices by name, and marks it invalid if a name repeats. */
static bool index_names(struct catalog *catalog, struct catalog_pool *pool)
{
    struct catalog_device **sorted = catalog->by_name + pool->first;
    for (size_t i = pool->first; i < pool->end; i++)
        catalog->by_name[i] = &catalog->devices[i];
    qsort(sorted, pool->end - pool->first, sizeof *sorted, compare_names);
    for (size_t i = 1; i < pool->end - pool->first; i++) {
        if (sorted[i]->is_reached && strcmp(sorted[i - 1]->device->name, sorted[i]->device->name) == 0)
            return (pool->invalid = arena_printf(&catalog->arena, "pool %s/%s lists device %s twice",
                                                 pool->driver, pool->name, sorted[i]->device->name));
    }
    return true;
}

static bool add_pool(struct catalog *catalog, const struct catalog_site *site, struct catalog_pool *pool)
{
    pool->first = catalog->count;
    for (size_t i = 0; i < pool->slice_count; i++) {
        if (!add_slice(catalog, site, pool, &pool->slices[i]->slice))
            return false;
    }
    bool has_near_device = false;
    for (size_t i = pool->first; i < catalog->count; i++)
        has_near_device |= catalog->devices[i].is_reached;
    pool->end = catalog->count = has_near_device ? catalog->count : pool->first;
    if (!index_names(catalog, pool) ||
        (catalog->behaviour->has[GATE_DRA_PARTITIONABLE_DEVICES] && !pool_link_counters(catalog, site, pool)))
        return false;
    if (!catalog->unready_pool)
        catalog->unready_pool = pool->incomplete ? pool->incomplete : pool->invalid;
    return true;
}

static void bar_device(const struct catalog *catalog, struct catalog_device *entry)
{
    const struct catalog_pool *pool = entry->pool;
    const bool *has = catalog->behaviour->has;
    if (pool->follows_1_35 && (pool->incomplete || pool->invalid)) {
        entry->barred = pool->incomplete ? pool->incomplete : pool->invalid;
        entry->is_reached = false;
    } else if (entry->device->binding_conditions.count &&
               !(has[GATE_DRA_BINDING_CONDITIONS] && has[GATE_DRA_CLAIM_DEVICE_STATUS])) {
        entry->barred = "the gate DRADeviceBindingConditions is off";
        entry->is_reached = false;
    } else if (entry->device->consumes.count && !has[GATE_DRA_PARTITIONABLE_DEVICES]) {
        entry->barred = "the gate DRAPartitionableDevices is off";
    } else {
        entry->barred = pool->invalid;
    }
}

static void enter_in_sets(struct catalog *catalog, size_t index)
{
    const struct catalog_device *entry = &catalog->devices[index];
    bool is_metered = entry->shareable || entry->device->consumes.count;
    bits_assign(catalog->reached, index, entry->is_reached);
    bits_assign(catalog->here, index, entry->is_here);
    bits_assign(catalog->barred, index, entry->barred);
    bits_assign(catalog->shareable, index, entry->shareable);
    bits_assign(catalog->metered, index, is_metered);
    bits_assign(catalog->special, index, is_metered || entry->taints.count);
    bits_assign(catalog->unsupported, index, entry->unsupported);
    bits_assign(catalog->invalid, index, entry->is_reached && entry->pool->invalid);
    bits_assign(catalog->unplaced, index, !entry->numa);
    FOR_EACH_NUMA (numa, entry->numa)
        bits_set(catalog->on_numa[numa], index);
    catalog->numa |= entry->numa;
    catalog->has_metered |= is_metered;
}

static bool fill_sets(struct catalog *catalog, int numa_count)
{
    catalog->words = bits_words(catalog->count);
    uint64_t **sets[] = {&catalog->reached,   &catalog->here,    &catalog->held,    &catalog->barred,
                         &catalog->shareable, &catalog->metered, &catalog->special, &catalog->unsupported,
                         &catalog->invalid,   &catalog->unplaced};
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        if (!(*sets[i] = catalog_new_set(catalog, &catalog->arena)))
            return false;
    }
    for (numa_index numa = 0; numa < numa_count; numa++) {
        if (!(catalog->on_numa[numa] = catalog_new_set(catalog, &catalog->arena)))
            return false;
    }
    for (size_t i = 0; i < catalog->count; i++) {
        bar_device(catalog, &catalog->devices[i]);
        enter_in_sets(catalog, i);
    }
    return true;
}

/* Pools with binding conditions go behind all others. */
static bool add_pools(struct catalog *catalog, const struct catalog_site *site)
{
    size_t most = 0;
    bool has_list = false;
    for (size_t i = 0; i < catalog->pool_count; i++) {
        for (size_t at = 0; at < catalog->pools[i].slice_count; at++) {
            most += catalog->pools[i].slices[at]->slice.device_count;
            has_list |= catalog->pools[i].slices[at]->slice.has_list;
        }
    }
    catalog->takes_lists =
        catalog->behaviour->has[GATE_DRA_LIST_ATTRIBUTES] && (catalog->behaviour->version_given || has_list);
    catalog->devices = ARENA_NEW(&catalog->arena, struct catalog_device, most);
    catalog->by_name = ARENA_NEW(&catalog->arena, struct catalog_device *, most);
    if (!catalog->devices || !catalog->by_name)
        return false;
    for (int late = 0; late < 2; late++) {
        for (size_t i = 0; i < catalog->pool_count; i++) {
            if (catalog->pools[i].has_binding_conditions == late &&
                !add_pool(catalog, site, &catalog->pools[i]))
                return false;
        }
    }
    return true;
}

struct catalog *catalog_new(const struct catalog_site *site, const struct table *slices)
{
    CLEANUP(catalog_freep) struct catalog *catalog = calloc(1, sizeof *catalog);
    const berth_object **listed =
        catalog ? ARENA_NEW(&catalog->arena, const berth_object *, slices->count) : NULL;
    if (!listed)
        return NULL;
    catalog->behaviour = &site->config->behaviour;
    size_t count = 0;
    FOR_EACH_VALUE (const struct known_object, known, slices)
        listed[count++] = known->object;
    bool built = catalog_gather_pools(catalog, site, listed, count) && add_pools(catalog, site) &&
                 fill_sets(catalog, site->machine->numa_count);
    return built ? STEAL(catalog) : NULL;
}

void catalog_free(struct catalog *catalog)
{
    if (!catalog)
        return;
    catalog_clear_cache(catalog);
    arena_free(&catalog->scratch);
    arena_free(&catalog->arena);
    free(catalog);
}

static int compare_with_pool(const void *key, const void *element)
{
    const berth_claimed_device *claimed = key;
    const struct catalog_pool *pool = element;
    int order = strcmp(claimed->driver, pool->driver);
    return order ? order : strcmp(claimed->pool, pool->name);
}

static int compare_with_name(const void *name, const void *element)
{
    return strcmp(name, (*(struct catalog_device *const *)element)->device->name);
}

size_t catalog_find(const struct catalog *catalog, const berth_claimed_device *claimed)
{
    const struct catalog_pool *pool = catalog->pools ? bsearch(claimed, catalog->pools, catalog->pool_count,
                                                               sizeof *pool, compare_with_pool)
                                                     : NULL;
    if (!pool)
        return NO_DEVICE;
    struct catalog_device *const *first = catalog->by_name + pool->first;
    struct catalog_device *const *found =
        bsearch(claimed->device, first, pool->end - pool->first, sizeof *found, compare_with_name);
    while (found && found > first && compare_with_name(claimed->device, found - 1) == 0)
        found--;
    return found ? (size_t)(*found - catalog->devices) : NO_DEVICE;
}
