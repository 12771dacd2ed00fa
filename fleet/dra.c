/* The fleet's DRA objects. Each is kept once, and opened nodes share it by counting references. */
#include <stdio.h>

#include "fleet/fleet.h"
#include "kube/dra/model.h"
#include "kube/dra/object.h"

static struct table *list_for(berth_fleet *fleet, const struct dra_entry *entry)
{
    return entry->node ? &entry->node->dra_entries : &fleet->dra_for_all;
}

void fleet_remove_dra(berth_fleet *fleet, struct dra_entry *entry)
{
    table_remove(&fleet->dra_entries, entry->key);
    table_remove(list_for(fleet, entry), entry->key);
    if (entry->node)
        fleet_node_changed(fleet, entry->node, false);
    dra_object_release(entry->object);
    free(entry);
}

static berth_status add_entry(berth_fleet *fleet, const char *kind, const char *key, berth_object **object,
                              berth_error *error)
{
    const char *node_name = dra_object_node(*object);
    CLEANUP(freep) struct dra_entry *entry = calloc(1, sizeof *entry + strlen(key) + 1);
    if (!entry || (node_name && *node_name && !(entry->node = fleet_add_node(fleet, node_name))) ||
        !table_reserve(&fleet->dra_entries, 1) || !table_reserve(list_for(fleet, entry), 1))
        return FAIL_MEMORY(error);
    memcpy(entry->key, key, strlen(key) + 1);
    entry->object = STEAL(*object);
    entry->kind = kind;
    entry->put_at = fleet->clock;
    table_put(&fleet->dra_entries, entry->key, entry);
    table_put(list_for(fleet, entry), entry->key, entry);
    if (entry->node)
        fleet_node_changed(fleet, entry->node, false);
    entry = NULL;
    return BERTH_OK;
}

static void put_key(struct text *key, const char *kind, const char *namespace_name, const char *name)
{
    text_printf(key, "%s/%s/%s", kind, *namespace_name ? namespace_name : "default", name);
}

berth_status fleet_put_dra(berth_fleet *fleet, const char *kind, const struct doc_source *source,
                           const struct doc_node *document, bool deleted)
{
    const struct doc_node *metadata = doc_get(document, "metadata");
    CLEANUP(text_free) struct text key = {0};
    CLEANUP(dra_object_releasep) berth_object *object = NULL;
    put_key(&key, kind, text_at(metadata, "namespace"), text_at(metadata, "name"));
    /* An item that a watch took out of its list names no type. */
    struct doc_node type[] = {{DOC_STRING, .key = "kind", .text = kind},
                              {DOC_STRING, .key = "apiVersion", .text = "resource.k8s.io/v1"}};
    struct doc_node list = {DOC_MAP, .items = type, .count = COUNT_OF(type)};
    struct doc_node items = {DOC_LIST, .key = "items", .parent = &list}, item = *document;
    item.parent = &items;
    bool has_type =
        doc_get(document, "kind") || (document->parent && doc_get(document->parent->parent, "kind"));
    berth_error problem = BERTH_ERROR_INIT;
    const struct doc_source quiet = {source->file, NULL, &problem};
    berth_status status =
        deleted ? BERTH_OK : dra_object_read(&quiet, has_type ? document : &item, false, &object);
    if (status == BERTH_NO_MEMORY || key.failed)
        return FAIL_MEMORY(source->error);
    if (status != BERTH_OK)
        log_printf(&fleet->log, BERTH_LOG_WARNING, "%s %s is left out: %s", kind, text_at(metadata, "name"),
                   problem.message);
    struct dra_entry *old = table_get(&fleet->dra_entries, key.data);
    if (old)
        fleet_remove_dra(fleet, old);
    return object ? add_entry(fleet, kind, key.data, &object, source->error) : BERTH_OK;
}

berth_status fleet_apply_dra(const berth_fleet *fleet, const struct fleet_node *from, berth_node *node,
                             berth_error *error)
{
    FOR_EACH_VALUE (const struct dra_entry, entry, &fleet->dra_for_all)
        TRY(claim_store_apply(node->claims, entry->object, error));
    FOR_EACH_VALUE (const struct dra_entry, entry, &from->dra_entries)
        TRY(claim_store_apply(node->claims, entry->object, error));
    return BERTH_OK;
}

bool fleet_add_claims(const berth_fleet *fleet, const berth_pod *pod, berth_decision *decision,
                      struct arena *arena)
{
    berth_claim_allocation *allocations = ARENA_NEW(arena, berth_claim_allocation, pod->claim_count);
    const berth_claim_allocation **list = ARENA_NEW(arena, const berth_claim_allocation *, pod->claim_count);
    CLEANUP(text_free) struct text key = {0};
    if (!allocations || !list)
        return false;
    decision->claims = list;
    for (EACH_OF(claim, pod->claims, pod->claim_count)) {
        const char *name = claim->claim_name ? claim->claim_name : claim->generated_name;
        text_clear(&key);
        put_key(&key, "ResourceClaim", decision->namespace_name, name ? name : "");
        const struct dra_entry *entry = table_get(&fleet->dra_entries, text_string(&key));
        if (!entry || !entry->object->claim.allocation || !entry->object->uid)
            continue;
        berth_claim_allocation *allocation = &allocations[decision->claim_count];
        *allocation = *entry->object->claim.allocation;
        allocation->name = claim->name;
        allocation->claim_name = name;
        allocation->claim_uid = entry->object->uid;
        list[decision->claim_count++] = allocation;
    }
    return !key.failed;
}
