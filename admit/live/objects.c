/* Objects on a live node: each, other than a Secret, is saved as JSON, and read again at a restart. */
#include <string.h>

#include "admit/live/live.h"
#include "admit/node/storage.h"
#include "base/document/lookup.h"
#include "kube/dra/model.h"
#include "kube/dra/object.h"

/* Notes in the delta if it returns NULL. */
static const char *saved_name(enum dra_kind kind, const char *key, struct delta *delta)
{
    const char *name = key ? arena_printf(&delta->arena, "%s/%s", dra_kind_name(kind), key) : NULL;
    delta->failed |= !name;
    return name;
}

static berth_status read_object(const char *name, const char *json, berth_object **object, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const struct doc_source source = {name, NULL, error};
    const struct doc_node *root;
    TRY(doc_parse_one(&source, json, strlen(json), &arena, &root));
    if (!root)
        return FAIL_AT(error, name, 0, "is empty");
    enum storage_kind kind = storage_kind_named(text_at(root, "kind"));
    return kind == STORAGE_KIND_COUNT ? dra_object_read_saved(&source, root, object)
                                      : storage_object_read(&source, root, kind, false, object);
}

/* A NULL `saved` deletes the object. A NULL `released` deletes the record that a claim was used and
 * released, so a claim that is applied again holds its devices again. */
static berth_status save_object(berth_node *node, const berth_object *object, const Saved__Object *saved,
                                const Saved__ReleasedClaim *released, berth_error *error)
{
    CLEANUP(delta_free) struct delta delta = {0};
    delta_put(&delta, KIND_OBJECT, saved_name(object->kind, object->key, &delta), saved);
    if (object->kind == DRA_CLAIM)
        delta_put(&delta, KIND_RELEASED, object->key, released);
    return journal_commit(&node->live->journal, &delta, error);
}

static berth_status save_and_apply(berth_node *node, const berth_object *object, berth_error *error)
{
    const struct journal *journal = &node->live->journal;
    CLEANUP(delta_free) struct delta scratch = {0};
    const char *name = saved_name(object->kind, object->key, &scratch);
    if (!name)
        return FAIL_MEMORY(error);
    const Saved__Object *earlier;
    const Saved__ReleasedClaim *released;
    TRY(journal_get(journal, KIND_OBJECT, name, &saved__object__descriptor, &scratch.arena, &earlier, error));
    TRY(journal_get(journal, KIND_RELEASED, object->key, &saved__released_claim__descriptor, &scratch.arena,
                    &released, error));
    Saved__Object saved = SAVED__OBJECT__INIT;
    saved.json = (char *)object->json;
    TRY(save_object(node, object, &saved, NULL, error));
    berth_status status = claim_store_apply(node->claims, object, error);
    berth_error problem = BERTH_ERROR_INIT;
    if (status != BERTH_OK && save_object(node, object, earlier, released, &problem) != BERTH_OK)
        log_printf(&node->log, BERTH_LOG_ERROR, "%s was refused, but stays saved: %s", name, problem.message);
    return status;
}

/* A NULL `json` deletes the object. */
static berth_status save_storage_object(berth_node *node, const berth_object *object, const char *json,
                                        berth_error *error)
{
    if (object->storage->kind == STORAGE_SECRET)
        return BERTH_OK;
    CLEANUP(delta_free) struct delta delta = {0};
    Saved__Object saved = SAVED__OBJECT__INIT;
    saved.json = (char *)json;
    delta_put(&delta, KIND_STORAGE, object->key, json ? &saved : NULL);
    return journal_commit(&node->live->journal, &delta, error);
}

static berth_status save_and_put(berth_node *node, const berth_object *object, berth_error *error)
{
    if (!table_reserve(&node->storage, 1))
        return FAIL_MEMORY(error);
    TRY(save_storage_object(node, object, object->json, error));
    return storage_put(&node->storage, object) ? BERTH_OK : FAIL_MEMORY(error);
}

berth_status live_apply(berth_node *node, const berth_object *object, berth_error *error)
{
    /* What cannot be read again must not be saved. */
    CLEANUP(dra_object_releasep) berth_object *again = NULL;
    if (object->json)
        TRY(read_object(object->key, object->json, &again, error));
    LOCK_NODE(node);
    if (object->storage)
        return save_and_put(node, again ? again : object, error);
    return again ? save_and_apply(node, again, error) : claim_store_apply(node->claims, object, error);
}

berth_status save_retraction(berth_node *node, const berth_object *object, berth_error *error)
{
    return object->storage ? save_storage_object(node, object, NULL, error)
                           : save_object(node, object, NULL, NULL, error);
}

void objects_save_released(const berth_node *node, const berth_decision *pod, struct delta *delta)
{
    for (size_t i = 0; i < pod->claim_count; i++) {
        const berth_claim_allocation *claim = pod->claims[i];
        const char *key = arena_printf(&delta->arena, "%s/%s", pod->namespace_name, claim->claim_name);
        const char *name = saved_name(DRA_CLAIM, key, delta);
        const Saved__Object *object = NULL;
        delta->failed =
            delta->failed || journal_get(&node->live->journal, KIND_OBJECT, name, &saved__object__descriptor,
                                         &delta->arena, &object, NULL) != BERTH_OK;
        Saved__ReleasedClaim released = SAVED__RELEASED_CLAIM__INIT;
        released.namespace_name = (char *)pod->namespace_name;
        released.name = (char *)claim->claim_name;
        released.uid = (char *)claim->claim_uid;
        if (object)
            delta_put(delta, KIND_RELEASED, key, &released);
    }
}

static berth_status load_object(berth_node *node, const struct journal_entry *entry, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(dra_object_releasep) berth_object *object = NULL;
    const Saved__Object *saved;
    TRY(saved_unpack(entry->value, entry->size, &saved__object__descriptor, &arena, &saved, error));
    TRY(read_object(entry->key, saved->json, &object, error));
    if (object->storage)
        return storage_put(&node->storage, object) ? BERTH_OK : FAIL_MEMORY(error);
    return claim_store_apply(node->claims, object, error);
}

/* A claim that arrived allocated holds its devices until its last user has gone. Holding and releasing
 * it puts the store back in that state. */
static berth_status load_released(berth_node *node, const struct journal_entry *entry, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const Saved__ReleasedClaim *released;
    TRY(saved_unpack(entry->value, entry->size, &saved__released_claim__descriptor, &arena, &released,
                     error));
    const berth_claim_allocation claim = {sizeof claim, released->name, released->name, released->uid};
    const struct claim_allocations claims = {(const berth_claim_allocation *[]){&claim}, 1};
    TRY(claim_store_hold(node->claims, "", released->namespace_name, claims, error));
    claim_store_release(node->claims, "", released->namespace_name, claims);
    return BERTH_OK;
}

berth_status objects_load(berth_node *node, berth_error *error)
{
    for (EACH_SAVED(entry, &node->live->journal, KIND_STORAGE))
        TRY(load_object(node, entry, error));
    for (EACH_SAVED(entry, &node->live->journal, KIND_OBJECT))
        TRY(load_object(node, entry, error));
    for (EACH_SAVED(entry, &node->live->journal, KIND_RELEASED))
        TRY(load_released(node, entry, error));
    return BERTH_OK;
}
