#include "plugins/registry.h"

#include <string.h>

static void plugin_free(struct plugin *plugin)
{
    wakeup_close(&plugin->stop);
    arena_free(&plugin->arena);
    free(plugin);
}
DEFINE_CLEANUP(struct plugin *, plugin_free)

static void dismiss(struct plugin *plugin)
{
    plugin->dismissed = true;
    wakeup_raise(&plugin->stop);
}

static void *run_plugin(void *argument)
{
    struct plugin *plugin = argument;
    struct plugin_manager *manager = plugin->manager;
    plugin->run(plugin);
    pthread_mutex_lock(&manager->lock);
    plugin->live = false;
    plugin->finished = true;
    pthread_mutex_unlock(&manager->lock);
    wakeup_raise(&manager->plugin_finished);
    return NULL;
}

static berth_status enlist(struct plugin_manager *manager, struct plugin *plugin, berth_error *error)
{
    if (manager->stopping)
        return FAIL(error, BERTH_CONFLICT, "the manager is stopping");
    TRY(thread_start(&plugin->thread, "berth-plugin", run_plugin, plugin, error));
    for (struct plugin *older = LIST_FIRST(&manager->plugins); older; older = LIST_NEXT(older, entry))
        if (!older->live && strcmp(older->label, plugin->label) == 0 &&
            strcmp(older->socket, plugin->socket) == 0)
            dismiss(older);
    LIST_INSERT_HEAD(&manager->plugins, plugin, entry);
    return BERTH_OK;
}

berth_status plugins_start(struct plugin_manager *manager, const char *socket, const char *name,
                           void (*run)(struct plugin *), berth_error *error)
{
    CLEANUP(plugin_freep) struct plugin *plugin = malloc(sizeof *plugin);
    if (!plugin)
        return FAIL_MEMORY(error);
    *plugin = (struct plugin){.manager = manager, .run = run};
    TRY(wakeup_open(&plugin->stop, error));
    plugin->socket = arena_strdup(&plugin->arena, socket);
    plugin->label = arena_strdup(&plugin->arena, name);
    if (!plugin->socket || !plugin->label)
        return FAIL_MEMORY(error);
    plugin->identity = (struct plugin_identity){.name = plugin->label, .endpoint = plugin->socket};

    pthread_mutex_lock(&manager->lock);
    berth_status status = enlist(manager, plugin, error);
    pthread_mutex_unlock(&manager->lock);
    if (status == BERTH_OK)
        plugin = NULL;
    return status;
}

void plugins_dismiss(struct plugin_manager *manager, const char *socket)
{
    pthread_mutex_lock(&manager->lock);
    manager->stopping |= !socket;
    for (struct plugin *plugin = LIST_FIRST(&manager->plugins); plugin; plugin = LIST_NEXT(plugin, entry))
        if (!socket || strcmp(plugin->socket, socket) == 0)
            dismiss(plugin);
    pthread_mutex_unlock(&manager->lock);
}

static struct plugin *take_to_reap(struct plugin_manager *manager, bool any)
{
    pthread_mutex_lock(&manager->lock);
    struct plugin *plugin = LIST_FIRST(&manager->plugins);
    while (plugin && !any && !plugin->finished)
        plugin = LIST_NEXT(plugin, entry);
    if (plugin)
        LIST_REMOVE(plugin, entry);
    pthread_mutex_unlock(&manager->lock);
    return plugin;
}

void plugins_reap(struct plugin_manager *manager, bool all)
{
    for (struct plugin *plugin; (plugin = take_to_reap(manager, all));) {
        pthread_join(plugin->thread, NULL);
        plugin_free(plugin);
    }
}

static bool is_live_as(const struct plugin *plugin, enum plugin_kind kind, const char *name)
{
    return plugin->live && plugin->identity.kind == kind && strcmp(plugin->identity.name, name) == 0;
}

/* A resource has one plugin: the last to register, among those that have listed their devices. */
static bool displace_older_plugin(struct plugin *plugin)
{
    bool passed = false;
    for (struct plugin *other = LIST_FIRST(&plugin->manager->plugins); other;
         other = LIST_NEXT(other, entry)) {
        if (other == plugin) {
            passed = true;
        } else if (is_live_as(other, PLUGIN_DEVICE_PLUGIN, plugin->identity.name)) {
            if (!passed)
                return false;
            other->live = false;
            dismiss(other);
        }
    }
    return true;
}

bool plugin_go_live(struct plugin *plugin)
{
    pthread_mutex_lock(&plugin->manager->lock);
    bool placed =
        !plugin->dismissed && (plugin->identity.kind == PLUGIN_DRIVER || displace_older_plugin(plugin));
    plugin->live |= placed;
    pthread_mutex_unlock(&plugin->manager->lock);
    return placed;
}

bool plugin_retire(struct plugin *plugin)
{
    pthread_mutex_lock(&plugin->manager->lock);
    bool missed = plugin->live && !plugin->manager->stopping;
    plugin->live = false;
    pthread_mutex_unlock(&plugin->manager->lock);
    return missed;
}

struct plugin *plugins_find(struct plugin_manager *manager, enum plugin_kind kind, const char *name,
                            const struct plugin *after)
{
    struct plugin *plugin = after ? LIST_NEXT(after, entry) : LIST_FIRST(&manager->plugins);
    while (plugin && (plugin->dismissed || !is_live_as(plugin, kind, name)))
        plugin = LIST_NEXT(plugin, entry);
    return plugin;
}

struct plugin_manager *plugin_manager_enter(struct plugin_manager *manager)
{
    pthread_mutex_lock(&manager->lock);
    manager->callers++;
    pthread_mutex_unlock(&manager->lock);
    return manager;
}

void plugin_manager_leave(struct plugin_manager **visit)
{
    struct plugin_manager *manager = *visit;
    pthread_mutex_lock(&manager->lock);
    if (--manager->callers == 0)
        pthread_cond_broadcast(&manager->callers_left);
    pthread_mutex_unlock(&manager->lock);
}
