#include "base/claim_uses.h"

#include <string.h>

static int compare_uses(const void *a, const void *b)
{
    return strcmp(((const struct container_use *)a)->use->claim,
                  ((const struct container_use *)b)->use->claim);
}

bool claim_uses_of(const berth_decision *decision, struct arena *arena, struct claim_uses *uses)
{
    *uses = (struct claim_uses){0};
    for (size_t container = 0; container < decision->container_count; container++) {
        for (size_t i = 0; i < decision->containers[container]->claim_use_count; i++) {
            struct container_use *item = ARENA_PUSH(arena, uses->items, uses->count);
            if (!item)
                return false;
            *item = (struct container_use){decision->containers[container]->claim_uses[i], container};
        }
    }
    if (uses->count)
        qsort(uses->items, uses->count, sizeof *uses->items, compare_uses);
    return true;
}

bool claim_uses_name(const struct claim_uses *uses, size_t container, const char *claim, const char *request)
{
    size_t at = 0;
    for (size_t end = uses->count; at < end;) {
        size_t middle = (at + end) / 2;
        if (strcmp(uses->items[middle].use->claim, claim) < 0)
            at = middle + 1;
        else
            end = middle;
    }
    for (; at < uses->count && strcmp(uses->items[at].use->claim, claim) == 0; at++) {
        const char *named = uses->items[at].use->request;
        size_t length = named ? strlen(named) : 0;
        if ((container == ANY_CONTAINER || container == uses->items[at].container) &&
            (!named ||
             (strncmp(request, named, length) == 0 && (!request[length] || request[length] == '/'))))
            return true;
    }
    return false;
}
