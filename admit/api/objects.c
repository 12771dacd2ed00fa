/* Telling a node of objects of DRA and about volumes, and of facts that are missing. */
#include <berth/berth.h>

#include "admit/live/entry.h"
#include "admit/node/storage.h"
#include "base/sized.h"
#include "base/unknowns.h"

berth_status berth_node_apply(berth_node *node, const berth_object *object, berth_error *error)
{
    if (object->storage && object->name_only)
        return FAIL(error, BERTH_BAD_INPUT, "%s comes from a DELETED event, and can only be retracted",
                    object->key);
    if (node->live)
        return live_apply(node, object, error);
    LOCK_NODE(node);
    if (object->storage)
        return storage_put(&node->storage, object) ? BERTH_OK : FAIL_MEMORY(error);
    bool awaited = claim_store_awaits(node->claims);
    TRY(claim_store_apply(node->claims, object, error));
    if (awaited && !claim_store_awaits(node->claims))
        unknowns_remove(&node->unknowns, BERTH_UNKNOWN_HELD, "claims");
    return BERTH_OK;
}

berth_status berth_node_retract(berth_node *node, const berth_object *object, berth_error *error)
{
    LOCK_NODE(node);
    if (node->live)
        TRY(save_retraction(node, object, error));
    if (object->storage)
        storage_remove(&node->storage, object->key);
    else
        claim_store_retract(node->claims, object);
    return BERTH_OK;
}

berth_status berth_node_add_unknown(berth_node *node, const berth_unknown *unknown, berth_error *error)
{
    if (!SIZE_IS_SET(berth_unknown, unknown) || !unknown->message || unknown->margin < 0)
        return FAIL(error, BERTH_BAD_INPUT, "an unknown needs its size, a message, and no negative margin");
    LOCK_NODE(node);
    return unknowns_add(&node->unknowns, &node->arena, COPY_IN(berth_unknown, unknown)) ? BERTH_OK
                                                                                        : FAIL_MEMORY(error);
}
