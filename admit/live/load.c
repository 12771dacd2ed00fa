/* Putting the saved state back on a node that has just been opened. */
#include <string.h>

#include "admit/live/claims.h"
#include "admit/live/volumes/volumes.h"
#include "admit/resize/resize.h"
#include "admit/state/node_records.h"

static berth_status check_kinds(const struct journal *journal, berth_error *error)
{
    static const char *const kinds[] = {KIND_SETTING,  KIND_POD,    KIND_PROGRESS, KIND_MEMORY,
                                        KIND_RESOURCE, KIND_OBJECT, KIND_RELEASED, KIND_PREPARED,
                                        KIND_POOL,     KIND_STAGED, KIND_PUBLISHED};
    for (const struct journal_entry *entry = journal->first; entry; entry = entry->next) {
        bool known = false;
        for (size_t i = 0; i < COUNT_OF(kinds); i++)
            known |= journal_is_of_kind(entry, kinds[i]);
        if (!known)
            return FAIL(error, BERTH_BAD_STATE, "it has the record %s, which only a later berth knows",
                        entry->key);
    }
    return BERTH_OK;
}

static berth_status load_ids(berth_node *node, struct admitted_pod *admitted, const Saved__Progress *progress,
                             berth_error *error)
{
    for (size_t i = 0; i < progress->n_ids; i++) {
        CLEANUP(container_map_entry_free)
        struct container_map_entry mapping = {admitted, progress->ids[i]->container};
        if (mapping.container >= admitted->decision.container_count)
            return FAIL(error, BERTH_BAD_STATE, "id %s belongs to no container", progress->ids[i]->id);
        TRY(container_map_make_room(node, &mapping, progress->ids[i]->id, error));
        container_map_add(node, &mapping);
    }
    return BERTH_OK;
}

static berth_status load_pod(berth_node *node, const char *uid, berth_error *error)
{
    const struct journal *journal = &node->live->journal;
    CLEANUP(arena_free) struct arena arena = {0};
    const Saved__Pod *pod;
    const Saved__Progress *progress;
    const Saved__Container *saved_pool;
    berth_decision decision;
    berth_placement pool;
    TRY(journal_get(journal, KIND_POD, uid, &saved__pod__descriptor, &arena, &pod, error));
    TRY(journal_get(journal, KIND_PROGRESS, uid, &saved__progress__descriptor, &arena, &progress, error));
    if (!progress)
        return FAIL(error, BERTH_BAD_STATE, "the pod with uid %s has no record of its progress", uid);
    TRY(decode_pod(pod, uid, &arena, &decision, error));
    TRY(journal_get(journal, KIND_POOL, uid, &saved__container__descriptor, &arena, &saved_pool, error));
    if (saved_pool) {
        TRY(decode_pool(saved_pool, &arena, &pool, error));
        decision.pool = &pool;
    }
    TRY(devices_load_held(node, &decision, (struct answers){pod->answers, pod->n_answers}, error));
    TRY(node_restore(node, &decision, (struct progress){progress->finished_before, progress->started},
                     pod->spec_digest, error));
    struct admitted_pod *admitted = node->last;
    admitted->skips_unused_claims = pod->skips_unused_claims;
    admitted->volumes_digest = pod->volumes_digest;
    TRY(claims_add_user(node, admitted, error));
    struct blame blame = {.error = BERTH_ERROR_INIT};
    TRY(blame_report(&blame, volumes_add_user(node, admitted, &blame), error));
    return load_ids(node, admitted, progress, error);
}

static berth_status load_all(berth_node *node, berth_error *error)
{
    struct journal *journal = &node->live->journal;
    TRY(journal_load(journal, error));
    TRY(check_kinds(journal, error));
    if (journal_next(journal->first, KIND_POD) && !node->live->options.accept_changes)
        TRY(setting_check(node, journal, error));
    TRY(objects_load(node, error));
    TRY(devices_load(node, error));
    TRY(claims_load(node, error));
    TRY(volumes_load(node, error));
    for (EACH_SAVED(entry, journal, KIND_POD))
        TRY(load_pod(node, journal_name(entry), error));
    /* Again, to withdraw the devices that were listed only for their holders. */
    TRY(devices_load(node, error));
    TRY(claims_hold_unused(node, error));
    return memory_load(node, journal, error);
}

static berth_status explain_failure(const char *path, berth_status status, berth_error *problem,
                                    berth_error *error)
{
    if (status == BERTH_NO_MEMORY)
        return FAIL_MEMORY(error);
    if (status == BERTH_SYSTEM_ERROR)
        return FAIL(error, status, "%s: %s", path, problem->message);
    return FAIL(error, BERTH_BAD_STATE,
                "%s: %.3000s. The file is left as it is: %s, or stop its pods and move it away", path,
                problem->message,
                status == BERTH_CONFLICT ? "go back to the earlier machine, policy and devices"
                                         : "put back a good copy");
}

berth_status live_load(berth_node *node, berth_error *error)
{
    struct journal *journal = &node->live->journal;
    berth_error problem = BERTH_ERROR_INIT;
    berth_status status = load_all(node, &problem);
    if (status != BERTH_OK)
        return explain_failure(journal->file.path, status, &problem, error);
    CLEANUP(delta_free) struct delta delta = {0};
    setting_save(node, &delta);
    TRY(journal_commit(journal, &delta, error));
    /* The last run may have ended between a removal and its pass. */
    return node->resizes_wait ? resize_pass(node, error) : BERTH_OK;
}
