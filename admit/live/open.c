/* Opening a live node, letting plugins in, and closing it. */
#include <limits.h>
#include <string.h>

#include "admit/live/claims.h"
#include "admit/live/volumes/volumes.h"

static void driver_registered(void *context, const char *driver)
{
    berth_node *node = context;
    LOCK_NODE(node);
    ledger_retry_now(&node->live->ledger, driver);
}

static void call_finished(void *context, const struct plugin_call_report *report)
{
    static const berth_call_outcome outcomes[] = {[RPC_DONE] = BERTH_CALL_DONE,
                                                  [RPC_REFUSED] = BERTH_CALL_REFUSED,
                                                  [RPC_UNCERTAIN] = BERTH_CALL_UNCERTAIN};
    const berth_live_options *options = &((const berth_node *)context)->live->options;
    if (options->plugin_called)
        options->plugin_called(options->context, report->plugin, report->method, outcomes[report->outcome],
                               report->nanoseconds);
}

static bool list_drivers(const berth_node *node, struct arena *arena, struct drivers *drivers)
{
    return claims_list_drivers(node, arena, drivers) && volumes_list_drivers(node, arena, drivers);
}

static unsigned milliseconds(int64_t configured)
{
    return (unsigned)MIN(configured, UINT_MAX);
}

static berth_status open_plugin_manager(berth_node *node, const char *root, berth_error *error)
{
    __auto_type timeouts = &node->config->timeouts;
    const struct plugin_manager_settings settings = {
        .root = root,
        .timeouts = {milliseconds(timeouts->connect), milliseconds(timeouts->options),
                     milliseconds(timeouts->preferred_allocation), milliseconds(timeouts->allocate),
                     milliseconds(timeouts->pre_start), milliseconds(timeouts->prepare),
                     milliseconds(timeouts->unprepare), milliseconds(timeouts->volume)},
        .log = &node->log,
        .events = {node, devices_listed, devices_lost, driver_registered, call_finished},
    };
    return plugin_manager_open(&node->live->manager, &settings, error);
}

berth_status live_open(berth_node *node, const berth_live_options *options, berth_error *error)
{
    struct live *live = node->live = malloc(sizeof *live);
    if (!live)
        return FAIL_MEMORY(error);
    *live = (struct live){.options = *options,
                          .pod_calls_ended = PTHREAD_COND_INITIALIZER,
                          .journal.file = {.folder = -1, .fd = -1},
                          .plugin_manager_lock = PTHREAD_MUTEX_INITIALIZER,
                          .may_listen = true,
                          .pool_lock = PTHREAD_MUTEX_INITIALIZER};
    live->options.root_dir = NULL;
    ledger_init(&live->ledger, node, &node->lock, &live->journal);
    /* First, so that nothing is made in a folder where a kubelet listens. */
    if (!options->without_plugins)
        TRY(open_plugin_manager(node, options->root_dir, error));
    TRY(journal_open(&live->journal, options->root_dir, &node->log, error));
    LOCK_NODE(node);
    node->list_drivers = list_drivers;
    node->save_resize = save_resize;
    TRY(live_load(node, error));
    return shared_pool_open(node, error);
}

berth_status live_listen(berth_node *node, berth_error *error)
{
    struct live *live = node->live;
    if (!live->manager)
        return FAIL(error, BERTH_BAD_INPUT, "a node that was opened without plugins cannot listen");
    LOCK(&live->plugin_manager_lock);
    berth_status status =
        live->may_listen ? plugin_manager_serve(live->manager, error)
                         : FAIL(error, BERTH_CONFLICT, "a node can listen once, and not after an interrupt");
    live->may_listen = false;
    return status;
}

static void stop_undoing(berth_node *node)
{
    LOCK_NODE(node);
    ledger_stop(&node->live->ledger);
}

void live_interrupt(berth_node *node)
{
    struct live *live = node->live;
    stop_undoing(node);
    LOCK(&live->plugin_manager_lock);
    live->may_listen = false;
    plugin_manager_stop(live->manager);
}

void live_close(berth_node *node)
{
    struct live *live = node->live;
    live_interrupt(node);
    ledger_close(&live->ledger);
    plugin_manager_close(live->manager);
    for (struct admitted_pod *admitted = node->first; admitted; admitted = admitted->next) {
        free(STEAL(admitted->operations));
        free(STEAL(admitted->publishes));
    }
    journal_close(&live->journal);
    table_free(&live->plugin_resources);
    pthread_cond_destroy(&live->pod_calls_ended);
    pthread_mutex_destroy(&live->plugin_manager_lock);
    pthread_mutex_destroy(&live->pool_lock);
    free(STEAL(node->live));
}
