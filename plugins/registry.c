#include "plugins/registry.h"

#include <string.h>
#include <unistd.h>

enum {
    FIRST_PAUSE_MS = 50,
    LONGEST_PAUSE_MS = 10000,
};

static void plugin_free(struct plugin *plugin)
{
    wakeup_close(&plugin->stop);
    free(plugin->socket);
    free(plugin->label);
    free(plugin);
}
DEFINE_CLEANUP(struct plugin *, plugin_free)

static void dismiss(struct plugin *plugin)
{
    plugin->dismissed = true;
    wakeup_raise(&plugin->stop);
}

/* A missing socket gets one attempt, since that waits for the socket to appear. */
static bool make_attempt(struct plugin *plugin)
{
    bool had_socket = access(plugin->socket, F_OK) == 0;
    plugin->identity = (struct plugin_identity){.name = plugin->label, .endpoint = plugin->socket};
    bool again = plugin->attempt(plugin) && (had_socket || access(plugin->socket, F_OK) == 0);
    arena_free(&plugin->arena);
    return again;
}

static void set_flag(struct plugin *plugin, bool *flag)
{
    LOCK(&plugin->manager->lock);
    *flag = true;
}

static void *run_plugin(void *argument)
{
    struct plugin *plugin = argument;
    for (unsigned pause = FIRST_PAUSE_MS;; pause = MIN(2 * pause, LONGEST_PAUSE_MS)) {
        int64_t start = clock_now();
        if (!make_attempt(plugin))
            break;
        if (clock_now() - start > LONGEST_PAUSE_MS * MILLISECOND)
            pause = FIRST_PAUSE_MS;
        set_flag(plugin, &plugin->retrying);
        if (wakeup_wait(&plugin->stop, deadline_in(pause)))
            break;
    }
    set_flag(plugin, &plugin->finished);
    wakeup_raise(&plugin->manager->plugin_finished);
    return NULL;
}

/* A live plugin stays until its successor has listed its devices. But one that was redialled under another
 * name may have reached the socket's new owner. */
static bool is_superseded(const struct plugin *older, const struct plugin *newer)
{
    if (strcmp(older->socket, newer->socket) != 0)
        return false;
    return strcmp(older->label, newer->label) == 0 ? !older->live : older->retrying;
}

berth_status plugins_start(struct plugin_manager *manager, const char *socket, const char *label,
                           plugin_attempt *attempt, berth_error *error)
{
    CLEANUP(plugin_freep) struct plugin *plugin = malloc(sizeof *plugin);
    if (!plugin)
        return FAIL_MEMORY(error);
    *plugin = (struct plugin){.manager = manager, .attempt = attempt};
    TRY(wakeup_open(&plugin->stop, error));
    plugin->socket = strdup(socket);
    plugin->label = strdup(label);
    if (!plugin->socket || !plugin->label)
        return FAIL_MEMORY(error);

    LOCK(&manager->lock);
    if (manager->stopping)
        return FAIL(error, BERTH_CONFLICT, "the manager is stopping");
    TRY(thread_start(&plugin->thread, "berth-plugin", run_plugin, plugin, error));
    for (struct plugin *older = LIST_FIRST(&manager->plugins); older; older = LIST_NEXT(older, entry))
        if (is_superseded(older, plugin))
            dismiss(older);
    LIST_INSERT_HEAD(&manager->plugins, plugin, entry);
    plugin = NULL;
    return BERTH_OK;
}

void plugins_dismiss(struct plugin_manager *manager, const char *socket)
{
    LOCK(&manager->lock);
    manager->stopping |= !socket;
    for (struct plugin *plugin = LIST_FIRST(&manager->plugins); plugin; plugin = LIST_NEXT(plugin, entry))
        if (!socket || strcmp(plugin->socket, socket) == 0)
            dismiss(plugin);
}

static struct plugin *take_to_reap(struct plugin_manager *manager, bool any)
{
    LOCK(&manager->lock);
    struct plugin *plugin = LIST_FIRST(&manager->plugins);
    while (plugin && !any && !plugin->finished)
        plugin = LIST_NEXT(plugin, entry);
    if (plugin)
        LIST_REMOVE(plugin, entry);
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
static void dismiss_rivals(struct plugin *plugin)
{
    const char *resource = plugin->identity.name;
    struct plugin *other = LIST_FIRST(&plugin->manager->plugins);
    for (; other != plugin; other = LIST_NEXT(other, entry))
        if (is_live_as(other, PLUGIN_DEVICE_PLUGIN, resource))
            dismiss(plugin);
    for (other = LIST_NEXT(plugin, entry); other && !plugin->dismissed; other = LIST_NEXT(other, entry)) {
        if (is_live_as(other, PLUGIN_DEVICE_PLUGIN, resource) ||
            (other->retrying && strcmp(other->label, resource) == 0)) {
            other->live = false;
            dismiss(other);
        }
    }
}

bool plugin_go_live(struct plugin *plugin)
{
    LOCK(&plugin->manager->lock);
    if (!plugin->dismissed && plugin->identity.kind == PLUGIN_DEVICE_PLUGIN)
        dismiss_rivals(plugin);
    plugin->live |= !plugin->dismissed;
    plugin->logged_failure = RPC_OK;
    return !plugin->dismissed;
}

bool plugin_retire(struct plugin *plugin)
{
    LOCK(&plugin->manager->lock);
    bool missed = plugin->live && !plugin->manager->stopping;
    plugin->live = false;
    plugin->retrying = true;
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
    LOCK(&manager->lock);
    manager->callers++;
    return manager;
}

void plugin_manager_leave(struct plugin_manager **entered)
{
    struct plugin_manager *manager = *entered;
    LOCK(&manager->lock);
    if (--manager->callers == 0)
        pthread_cond_broadcast(&manager->callers_left);
}
