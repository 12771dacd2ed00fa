/* The DRA objects that a node knows. */
#include "devicemgr/claims/store.h"

#include "kube/dra/object.h"

DEFINE_CLEANUP(struct claim_store *, claim_store_free)

berth_status claim_store_new(const berth_machine *machine, const berth_config *config, const char *node_name,
                             struct claim_store **store, berth_error *error)
{
    CLEANUP(freep) struct claim_store *made = calloc(1, sizeof *made);
    if (!made || (node_name && !(made->node_name = strdup(node_name))))
        return FAIL_MEMORY(error);
    made->machine = machine_retain(machine);
    made->config = config_retain(config);
    *store = STEAL(made);
    return BERTH_OK;
}

void claim_store_free(struct claim_store *store)
{
    if (!store)
        return;
    catalog_free(store->catalog);
    for (int kind = 0; kind < DRA_KIND_COUNT; kind++) {
        FOR_EACH_VALUE (struct known_object, known, &store->objects[kind]) {
            dra_object_release(known->object);
            free(known);
        }
        table_free(&store->objects[kind]);
    }
    FOR_EACH_VALUE (struct claim_hold, hold, &store->holds)
        hold_free(hold);
    table_free(&store->holds);
    table_free_values(&store->awaited);
    berth_config_free(store->config);
    berth_machine_free(store->machine);
    free(store->node_name);
    free(store);
}

berth_status claim_store_fork(const struct claim_store *store, const berth_config *config,
                              struct claim_store **fork, berth_error *error)
{
    CLEANUP(claim_store_freep) struct claim_store *made = NULL;
    TRY(claim_store_new(store->machine, config ? config : store->config, store->node_name, &made, error));
    for (int kind = 0; kind < DRA_KIND_COUNT; kind++) {
        FOR_EACH_VALUE (const struct known_object, known, &store->objects[kind])
            TRY(claim_store_apply(made, known->object, error));
    }
    FOR_EACH_VALUE (const struct known_object, known, &store->objects[DRA_CLAIM]) {
        if (!known->holds_devices || table_get(&store->holds, known->uid) ||
            table_get(&store->holds, known->derived_uid))
            store_set_holding(made, table_get(&made->objects[DRA_CLAIM], known->object->key), false);
    }
    FOR_EACH_VALUE (const char, key, &store->awaited) {
        if (!claim_store_await(made, key))
            return FAIL_MEMORY(error);
    }
    *fork = STEAL(made);
    return BERTH_OK;
}

const struct known_object *store_find(const struct claim_store *store, enum dra_kind kind, const char *key)
{
    return table_get(&store->objects[kind], key);
}

/* Those of other nodes' slices count only towards their pools' completeness and counters. */
static size_t count_own_devices(const struct claim_store *store, const berth_object *object)
{
    bool is_own =
        object->kind == DRA_SLICE && dra_match_node(&object->slice.nodes, store->node_name) != DRA_OTHER_NODE;
    return is_own ? object->slice.device_count : 0;
}

static void note_change(struct claim_store *store, enum dra_kind kind)
{
    /* A taint rule may select devices by their class. */
    bool bears_on_rules = kind == DRA_CLASS && store->objects[DRA_TAINT_RULE].count;
    if (kind == DRA_SLICE || kind == DRA_TAINT_RULE || bears_on_rules)
        catalog_free(STEAL(store->catalog));
}

void claim_store_retract(struct claim_store *store, const berth_object *object)
{
    struct known_object *known = table_remove(&store->objects[object->kind], object->key);
    if (!known)
        return;
    store->device_count -= count_own_devices(store, known->object);
    note_change(store, object->kind);
    if (object->kind == DRA_CLAIM)
        store_forget_claim(store, known);
    dra_object_release(known->object);
    free(known);
}

static berth_status check_slice(const struct claim_store *store, const berth_object *object,
                                berth_error *error)
{
    const struct known_object *old = table_get(&store->objects[DRA_SLICE], object->key);
    size_t others = store->device_count - (old ? count_own_devices(store, old->object) : 0);
    if (others + count_own_devices(store, object) > BERTH_MAX_DEVICES)
        return FAIL(error, BERTH_BAD_INPUT, "ResourceSlice %s takes the node past the limit of %d devices",
                    object->name, BERTH_MAX_DEVICES);
    const struct dra_slice *slice = &object->slice;
    if (store->config->behaviour.has[RULE_DRA_FROM_1_35] && (slice->must_be_small || slice->has_list) &&
        slice->device_count > DRA_MAX_SMALL_SLICE_DEVICES)
        return FAIL(error, BERTH_BAD_INPUT,
                    "ResourceSlice %s has %zu devices; with taints, counters or lists, the limit is %d",
                    object->name, slice->device_count, DRA_MAX_SMALL_SLICE_DEVICES);
    return BERTH_OK;
}

static void enter_claim(struct claim_store *store, struct known_object *known)
{
    const berth_object *object = known->object;
    derive_uid("ResourceClaim", object->namespace_name, object->name, known->derived_uid);
    known->uid = object->uid ? object->uid : known->derived_uid;
    store_set_holding(store, known, object->claim.allocation);
    if (object->claim.allocation)
        free(table_remove(&store->awaited, object->key));
}

bool claim_store_await(struct claim_store *store, const char *key)
{
    const struct known_object *known = store_find(store, DRA_CLAIM, key);
    if ((known && known->object->claim.allocation) || table_get(&store->awaited, key))
        return true;
    char *copy = table_reserve(&store->awaited, 1) ? strdup(key) : NULL;
    return copy && table_put(&store->awaited, copy, copy);
}

bool claim_store_awaits(const struct claim_store *store)
{
    return store->awaited.count;
}

berth_status claim_store_apply(struct claim_store *store, const berth_object *object, berth_error *error)
{
    if (object->name_only)
        return FAIL(error, BERTH_BAD_INPUT, "%s comes from a DELETED event, and can only be retracted",
                    object->key);
    if (object->kind == DRA_SLICE)
        TRY(check_slice(store, object, error));
    CLEANUP(freep) struct known_object *known = calloc(1, sizeof *known);
    if (!known || !table_reserve(&store->objects[object->kind], 1))
        return FAIL_MEMORY(error);
    known->object = dra_object_retain(object);
    claim_store_retract(store, object);
    if (object->kind == DRA_CLAIM)
        enter_claim(store, known);
    store->device_count += count_own_devices(store, object);
    note_change(store, object->kind);
    if (store->catalog)
        catalog_trim_cache(store->catalog);
    table_put(&store->objects[object->kind], object->key, STEAL(known));
    return BERTH_OK;
}

static struct catalog *new_catalog(const struct claim_store *store)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct catalog_rule *rules = NULL;
    size_t count = 0;
    FOR_EACH_VALUE (const struct known_object, known, &store->objects[DRA_TAINT_RULE]) {
        const struct dra_taint_rule *rule = &known->object->taint_rule;
        const struct known_object *named =
            rule->class_name ? store_find(store, DRA_CLASS, rule->class_name) : NULL;
        struct catalog_rule *added = ARENA_PUSH(&arena, rules, count);
        if (!added)
            return NULL;
        *added = (struct catalog_rule){rule, named ? &named->object->device_class : NULL};
    }
    return catalog_new(&(struct catalog_site){store->machine, store->config, store->node_name, rules, count},
                       &store->objects[DRA_SLICE]);
}

struct catalog *store_catalog(struct claim_store *store)
{
    if (store->catalog)
        return store->catalog;
    store->catalog = new_catalog(store);
    FOR_EACH_VALUE (const struct known_object, known, &store->objects[DRA_CLAIM]) {
        if (known->is_counted)
            catalog_count_user(store->catalog, known->object->claim.allocation, HELD, 1);
    }
    FOR_EACH_VALUE (const struct claim_hold, hold, &store->holds) {
        if (hold->is_counted)
            catalog_count_user(store->catalog, hold->allocation, HELD, 1);
    }
    return store->catalog;
}
