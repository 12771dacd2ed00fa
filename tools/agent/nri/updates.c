/* The cpuset that each container should have, and the updates that bring it there. */
#include <string.h>

#include "base/id_list.h"
#include "base/proto.h"
#include "tools/agent/nri/plugin.h"

static void put_lent_cpus(const struct plugin *plugin, struct text *list)
{
    FOR_EACH_VALUE (const struct pod, pod, &plugin->pods) {
        for (size_t i = 0; pod->lends && i < pod->decision->container_count; i++) {
            const berth_placement *placement = pod->decision->containers[i];
            if (!placement->cpus.count || placement->role == BERTH_ROLE_INIT)
                continue;
            text_puts(list, list->length ? "," : "");
            text_put_ids(list, placement->cpus);
        }
    }
}

/* The library's shared pool, and the CPUs of pods that have probably ended: the reply to StopContainer is the
 * last of a pod's that can widen the pool. */
static bool refresh_pool(struct plugin *plugin, struct arena *arena)
{
    if (!plugin->pool_is_stale)
        return true;
    CLEANUP(text_free) struct text pool = {0};
    text_put_ids(&pool, berth->node_shared_cpus(plugin->node, plugin->cpu_ids));
    if (plugin->lender_count) {
        berth_id_list all;
        put_lent_cpus(plugin, &pool);
        if (id_list_parse(text_string(&pool), arena, &all, NULL) != BERTH_OK)
            return false;
        text_clear(&pool);
        text_put_ids(&pool, all);
    }
    if (pool.failed)
        return false;
    plugin->has_updates |= !is_same_string(pool.data, plugin->pool.data);
    plugin->pool_is_stale = false;
    text_free(&plugin->pool);
    plugin->pool = pool;
    pool = (struct text){0};
    return true;
}

static struct cpuset own_cpuset(const struct container *container)
{
    return container->pod->decision ? container->placed : (struct cpuset){0};
}

/* An empty list would change nothing, so memory is unpinned by naming every NUMA node. */
static struct cpuset wanted_cpuset(const struct plugin *plugin, const struct container *container)
{
    struct cpuset own = own_cpuset(container);
    return (struct cpuset){own.cpus ? own.cpus : plugin->pool.data,
                           own.mems || !container->applied.mems ? own.mems : plugin->all_numa_nodes.data};
}

static bool is_in_place(const struct plugin *plugin, const struct container *container)
{
    struct cpuset wanted = wanted_cpuset(plugin, container);
    return is_same_string(wanted.cpus, container->applied.cpus) &&
           is_same_string(wanted.mems, container->applied.mems) &&
           !(container->has_quota && own_cpuset(container).cpus);
}

Nri__Resources *container_settings(struct plugin *plugin, struct container *container, struct arena *arena)
{
    Nri__Resources *resources = proto_new(arena, &nri__resources__descriptor);
    Nri__Cpu *cpu = proto_new(arena, &nri__cpu__descriptor);
    if (!resources || !cpu || !refresh_pool(plugin, arena))
        return NULL;
    struct cpuset wanted = wanted_cpuset(plugin, container);
    resources->cpu = cpu;
    cpu->cpus = arena_strdup(arena, wanted.cpus ? wanted.cpus : "");
    cpu->mems = arena_strdup(arena, wanted.mems ? wanted.mems : "");
    /* A quota would throttle a container that keeps its own CPUs busy. */
    if (own_cpuset(container).cpus) {
        cpu->quota = proto_new(arena, &nri__int__descriptor);
        if (!cpu->quota)
            return NULL;
        cpu->quota->value = -1;
    }
    container->strayed = container->has_quota = false;
    return cpu->cpus && cpu->mems && set_string(&container->applied.cpus, cpu->cpus) &&
                   set_string(&container->applied.mems, cpu->mems)
               ? resources
               : NULL;
}

bool updates_add(struct plugin *plugin, struct container *container, struct arena *arena,
                 Nri__Updates *updates)
{
    Nri__Update *update = proto_new(arena, &nri__update__descriptor);
    if (!update || !(update->os = proto_new(arena, &nri__update_linux__descriptor)) ||
        !(update->container_id = arena_strdup(arena, container->id)) ||
        !(update->os->resources = container_settings(plugin, container, arena)) ||
        !APPEND(arena, updates->updates, updates->n_updates, update))
        return false;
    /* Or CRI-O would fail the event when this container has just exited. */
    update->ignore_failure = true;
    return true;
}

bool updates_add_needed(struct plugin *plugin, bool strays_only, struct arena *arena, Nri__Updates *updates)
{
    if (!refresh_pool(plugin, arena))
        return false;
    if (!plugin->has_updates)
        return true;
    FOR_EACH_VALUE (struct container, container, &plugin->containers)
        if (container->running && (container->strayed || !strays_only) && !is_in_place(plugin, container) &&
            !updates_add(plugin, container, arena, updates))
            return false;
    plugin->has_updates = strays_only;
    plugin->has_strays = false;
    return true;
}

void container_note_cpuset(struct plugin *plugin, struct container *container, const Nri__Container *told)
{
    const Nri__Cpu *cpu = told->os && told->os->resources ? told->os->resources->cpu : NULL;
    if (!cpu || (is_same_string(cpu->cpus, container->applied.cpus) &&
                 is_same_string(cpu->mems, container->applied.mems)))
        return;
    set_string(&container->applied.cpus, cpu->cpus);
    set_string(&container->applied.mems, cpu->mems);
    container->strayed = plugin->has_strays = plugin->has_updates = true;
}
