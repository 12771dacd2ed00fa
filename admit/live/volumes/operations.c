/* The stages and publishes in the ledger, and their users. */
#include <fcntl.h>
#include <unistd.h>

#include "admit/live/volumes/volumes.h"
#include "base/os.h"
#include "plugins/csi_driver.h"

static void volume_operation_free(struct volume_operation *operation)
{
    arena_free(&operation->arena);
    free(operation);
}

DEFINE_CLEANUP(struct volume_operation *, volume_operation_free)

static void forget_operation(void *node, struct operation *operation)
{
    (void)node;
    volume_operation_free((struct volume_operation *)operation);
}

const struct operation_kind stage_kind = {KIND_STAGED, volume_perform, volume_undo, forget_operation};
const struct operation_kind publish_kind = {KIND_PUBLISHED, volume_perform, volume_undo, forget_operation};

/* The keys stand for what must not be had twice: a volume's stage, and a target path. */
static const char *make_key(const struct operation_kind *kind, const Saved__Volume *volume,
                            struct arena *arena)
{
    if (kind == &stage_kind)
        return arena_printf(arena, KIND_STAGED "/%s/%s", volume->driver, volume->handle);
    return arena_printf(arena, KIND_PUBLISHED "/%s/%s", volume->pod_uid,
                        volume->persistent_volume ? volume->persistent_volume : volume->name);
}

/* Finds the operation for a packed volume in the ledger, or adds it. */
static berth_status operation_for(struct ledger *ledger, const struct operation_kind *kind,
                                  ProtobufCBinaryData packed, struct operation **found, berth_error *error)
{
    CLEANUP(volume_operation_freep) struct volume_operation *made = calloc(1, sizeof *made);
    if (!made)
        return FAIL_MEMORY(error);
    TRY(unpack_volume(packed.data, packed.len, &made->arena, &made->volume, error));
    struct operation *operation = &made->operation;
    *operation = (struct operation){kind,
                                    made->volume->driver,
                                    made->volume->handle,
                                    make_key(kind, made->volume, &made->arena),
                                    {packed.len, arena_copy(&made->arena, packed.data, packed.len)}};
    if (!operation->key || !operation->args.data)
        return FAIL_MEMORY(error);
    if ((*found = table_get(&ledger->by_key, operation->key)))
        return BERTH_OK;
    if (kind == &publish_kind && made->volume->persistent_volume)
        TRY(operation_for(ledger, &stage_kind, packed, &operation->parent, error));
    if (!ledger_add(ledger, operation))
        return FAIL_MEMORY(error);
    *found = &STEAL(made)->operation;
    return BERTH_OK;
}

static bool has_args(const struct operation *operation, ProtobufCBinaryData packed)
{
    return operation->args.len == packed.len && memcmp(operation->args.data, packed.data, packed.len) == 0;
}

/* A pod that comes back unchanged takes over the publish that it left. Any other must be undone first. */
DROPS_LOCK static berth_status use_publish(berth_node *node, struct admitted_pod *admitted,
                                           const berth_volume *volume, struct blame *blame)
{
    struct ledger *ledger = &node->live->ledger;
    const ProtobufCBinaryData packed = {volume->notes_size, (uint8_t *)volume->notes};
    struct operation *publish;
    TRY(operation_for(ledger, &publish_kind, packed, &publish, &blame->error));
    if (admitted->reserved && !has_args(publish, packed)) {
        ledger_retry(ledger, publish, blame);
        ledger_await(ledger, blame, DEADLINE_NEVER);
        TRY(operation_for(ledger, &publish_kind, packed, &publish, &blame->error));
    }
    if (admitted->reserved && !has_args(publish, packed)) {
        error_set(&blame->error, BERTH_PLUGIN_ERROR,
                  "%s has yet to unpublish %s, which an earlier pod of this uid had", publish->plugin,
                  volume->host_path);
        return blame_csi_driver(blame, BERTH_PLUGIN_ERROR, publish->plugin);
    }
    ledger_use(ledger, publish);
    admitted->publishes[admitted->publish_count++] = publish;
    return BERTH_OK;
}

berth_status volumes_add_user(berth_node *node, struct admitted_pod *admitted, struct blame *blame)
{
    size_t count = admitted->decision.volume_count;
    if (count && !(admitted->publishes = calloc(count, sizeof(struct operation *))))
        return FAIL_MEMORY(&blame->error);
    for (size_t i = 0; i < count; i++)
        TRY(use_publish(node, admitted, admitted->decision.volumes[i], blame));
    return BERTH_OK;
}

void volumes_remove_user(berth_node *node, struct admitted_pod *admitted, const void *waiter)
{
    while (admitted->publish_count)
        ledger_release(&node->live->ledger, admitted->publishes[--admitted->publish_count], waiter);
    free(STEAL(admitted->publishes));
}

bool volumes_list_drivers(const berth_node *node, struct arena *arena, struct drivers *drivers)
{
    struct plugin_manager *manager = node->live->manager;
    struct csi_driver *registered = NULL;
    size_t count = 0;
    if (!manager)
        return true;
    bool enough = (drivers->root = arena_strdup(arena, plugin_manager_root(manager))) &&
                  csi_drivers_list(manager, arena, &registered, &count);
    for (size_t i = 0; enough && i < count; i++)
        enough = drivers_add(drivers,
                             (struct driver_fact){CSI_DRIVER_REGISTERED, registered[i].name,
                                                  .volume_limit = registered[i].volume_limit},
                             arena);
    for (const struct operation *left = node->live->ledger.first; enough && left; left = left->next) {
        if (!operation_needs_undo(left) || (left->kind != &stage_kind && !left->parent))
            continue;
        enough = drivers_add(drivers,
                             (struct driver_fact){VOLUME_AWAITS_UNDO, left->plugin, .handle = left->id,
                                                  .pod_uid = left->parent ? volume_of(left)->pod_uid : ""},
                             arena);
    }
    return enough;
}

static berth_status load_one(berth_node *node, const struct operation_kind *kind,
                             const struct journal_entry *entry, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const Saved__Operation *saved;
    struct operation *operation;
    TRY(saved_unpack(entry->value, entry->size, &saved__operation__descriptor, &arena, &saved, error));
    TRY(operation_for(&node->live->ledger, kind, saved->args, &operation, error));
    if (strcmp(operation->key, entry->key) != 0)
        return FAIL(error, BERTH_BAD_STATE, "it is about another volume");
    operation->begun = true;
    return BERTH_OK;
}

static void read_boot_id(struct live *live)
{
    CLEANUP(close_fd) int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, live->boot_id, sizeof live->boot_id);
    live->boot_id_length = (size_t)MAX(length, 0);
}

berth_status volumes_load(berth_node *node, berth_error *error)
{
    read_boot_id(node->live);
    const struct operation_kind *const kinds[] = {&stage_kind, &publish_kind};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        for (EACH_SAVED(entry, &node->live->journal, kinds[i]->name))
            TRY(error_wrap(error, load_one(node, kinds[i], entry, error), "%s", entry->key));
    return BERTH_OK;
}
