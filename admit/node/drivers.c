#include "admit/node/node.h"

bool drivers_add(struct drivers *drivers, struct driver_fact fact, struct arena *arena)
{
    const char **strings[] = {&fact.driver,  &fact.claim_uid, &fact.claim_name,
                              &fact.pod_uid, &fact.pod_claim, &fact.handle};
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        *strings[i] = arena_strdup(arena, *strings[i] ? *strings[i] : "");
        if (!*strings[i])
            return false;
    }
    struct driver_fact *added = ARENA_PUSH(arena, drivers->facts, drivers->count);
    if (added)
        *added = fact;
    return added;
}

bool node_drivers(const berth_node *node, struct arena *arena, struct drivers *drivers)
{
    *drivers = (struct drivers){.known = node->list_drivers || node->drivers.known};
    if (node->list_drivers)
        return node->list_drivers(node, arena, drivers);
    drivers->root = node->drivers.root;
    if (!arena_keep_string(arena, &drivers->root))
        return false;
    for (size_t i = 0; i < node->drivers.count; i++)
        if (!drivers_add(drivers, node->drivers.facts[i], arena))
            return false;
    return true;
}
