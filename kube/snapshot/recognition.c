/* PodResources has no uids and the checkpoints no names, so a pod is recognised by a mark: a container's name
 * with something that it holds. */
#include <inttypes.h>
#include <string.h>

#include "kube/snapshot/parts.h"

/* The more telling come first. */
enum mark {
    FIRST_CPU,
    FIRST_DEVICE,
    FIRST_BLOCK,
    MARK_COUNT
};

struct candidate {
    struct holder *holder;
    struct candidate *next;
};

/* "" when the container holds nothing of the kind; NULL when out of memory. */
static const char *mark_of(struct arena *arena, const struct holding *holding, enum mark mark)
{
    if (mark == FIRST_CPU && holding->cpus.count)
        return arena_printf(arena, "%s cpu %u", holding->container, holding->cpus.ids[0]);
    if (mark == FIRST_DEVICE && holding->device_count) {
        struct seen_device **first = holding->devices;
        for (size_t i = 1; i < holding->device_count; i++)
            first = compare_seen_devices(&holding->devices[i], first) < 0 ? &holding->devices[i] : first;
        return arena_printf(arena, "%s device %s", holding->container, (*first)->key);
    }
    for (size_t i = 0; mark == FIRST_BLOCK && i < holding->block_count; i++)
        if (strcmp(holding->blocks[i]->type, "memory") == 0)
            return arena_printf(arena, "%s memory %" PRId64 " %u", holding->container,
                                holding->blocks[i]->bytes, holding->blocks[i]->numa_nodes.ids[0]);
    return "";
}

static bool index_holder(struct arena *arena, struct holder *holder, struct table *by_mark)
{
    for (size_t i = 0; i < holder->holding_count; i++) {
        for (enum mark mark = 0; mark < MARK_COUNT; mark++) {
            const char *key = mark_of(arena, &holder->holdings[i], mark);
            if (key && !*key)
                continue;
            struct candidate *candidate = ARENA_NEW(arena, struct candidate, 1);
            if (!key || !candidate)
                return false;
            *candidate = (struct candidate){holder, table_get(by_mark, key)};
            if (!table_put(by_mark, key, candidate))
                return false;
        }
    }
    return true;
}

static bool recognise(struct arena *arena, struct holder *reported, enum mark mark,
                      const struct table *by_mark)
{
    for (size_t i = 0; i < reported->holding_count && !reported->checkpointed; i++) {
        const char *key = mark_of(arena, &reported->holdings[i], mark);
        if (!key)
            return false;
        const struct candidate *candidate = table_get(by_mark, key);
        while (candidate && candidate->holder->running)
            candidate = candidate->next;
        if (candidate) {
            reported->checkpointed = candidate->holder;
            candidate->holder->running = true;
        }
    }
    return true;
}

/* Mark by mark, so that no pod takes by its memory an entry that another can claim by its CPUs. */
bool recognise_reported_pods(berth_snapshot *snapshot)
{
    CLEANUP(table_free) struct table by_mark = {0};
    for (EACH_OF(holder, snapshot->checkpointed.all, snapshot->checkpointed.count))
        if (!(*holder)->listed && !index_holder(&snapshot->arena, *holder, &by_mark))
            return false;
    for (enum mark mark = 0; mark < MARK_COUNT; mark++)
        for (EACH_OF(holder, snapshot->reported.all, snapshot->reported.count))
            if (!(*holder)->listed && !recognise(&snapshot->arena, *holder, mark, &by_mark))
                return false;
    return true;
}
