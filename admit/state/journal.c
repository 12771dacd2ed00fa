#include "admit/state/journal.h"

#include <string.h>

#include "base/proto.h"

enum {
    ENTRY_OVERHEAD = 16,
    /* The file is compacted at twice its content plus this, which keeps the mean cost of a change fixed. */
    COMPACTION_SLACK = 64 << 10,
};

void *delta_new(struct delta *delta, size_t count, size_t size)
{
    void *memory = arena_zeroed(&delta->arena, count, size);
    delta->failed |= !memory;
    return memory;
}

Saved__Change *delta_put(struct delta *delta, const char *kind, const char *name, const void *message)
{
    if (delta->failed)
        return NULL;
    Saved__Change *change = proto_new(&delta->arena, &saved__change__descriptor);
    Saved__Change **place = change ? ARENA_PUSH(&delta->arena, delta->changes, delta->count) : NULL;
    if (place) {
        *place = change;
        change->key = arena_printf(&delta->arena, "%s/%s", kind, name);
        change->has_value = message != NULL;
        change->value.data = message ? proto_pack(&delta->arena, message, &change->value.len) : NULL;
    }
    delta->failed = !place || !change->key || (message && !change->value.data);
    return delta->failed ? NULL : change;
}

Saved__Change *delta_delete(struct delta *delta, const char *kind, const char *name)
{
    return delta_put(delta, kind, name, NULL);
}

void delta_free(struct delta *delta)
{
    arena_free(&delta->arena);
}

berth_status saved_unpack(const void *bytes, size_t size, const ProtobufCMessageDescriptor *type,
                          struct arena *arena, void *message, berth_error *error)
{
    berth_status status = proto_unpack(arena, type, bytes, size, message, error);
    return status == BERTH_BAD_INPUT ? FAIL(error, BERTH_BAD_STATE, "%s", error ? error->message : "")
                                     : status;
}

berth_status journal_get(const struct journal *journal, const char *kind, const char *name,
                         const ProtobufCMessageDescriptor *type, struct arena *arena, void *message,
                         berth_error *error)
{
    const char *key = arena_printf(arena, "%s/%s", kind, name);
    if (!key)
        return FAIL_MEMORY(error);
    const struct journal_entry *entry = table_get(&journal->by_key, key);
    memcpy(message, &(void *){NULL}, sizeof(void *));
    return entry ? saved_unpack(entry->value, entry->size, type, arena, message, error) : BERTH_OK;
}

bool journal_is_of_kind(const struct journal_entry *entry, const char *kind)
{
    size_t length = strlen(kind);
    return strncmp(entry->key, kind, length) == 0 && entry->key[length] == '/';
}

const struct journal_entry *journal_next(const struct journal_entry *entry, const char *kind)
{
    while (entry && !journal_is_of_kind(entry, kind))
        entry = entry->next;
    return entry;
}

const char *journal_name(const struct journal_entry *entry)
{
    return strchr(entry->key, '/') + 1;
}

static size_t saved_size(const struct journal_entry *entry)
{
    return entry ? ENTRY_OVERHEAD + strlen(entry->key) + entry->size : 0;
}

static struct journal_entry *entry_new(const Saved__Change *change)
{
    size_t key_size = strlen(change->key) + 1;
    struct journal_entry *entry = malloc(sizeof *entry + key_size + change->value.len);
    if (!entry)
        return NULL;
    *entry = (struct journal_entry){.value = (uint8_t *)entry->key + key_size, .size = change->value.len};
    memcpy(entry->key, change->key, key_size);
    if (entry->size)
        memcpy(entry->key + key_size, change->value.data, entry->size);
    return entry;
}

/* Puts `entry`, or nothing, in the place of the key's entry. The table has room. */
static void replace(struct journal *journal, const char *key, struct journal_entry *entry)
{
    struct journal_entry *old = table_remove(&journal->by_key, key);
    struct journal_entry *previous = old ? old->previous : journal->last, *next = old ? old->next : NULL;
    *(previous ? &previous->next : &journal->first) = entry ? entry : next;
    *(next ? &next->previous : &journal->last) = entry ? entry : previous;
    if (entry) {
        entry->previous = previous;
        entry->next = next;
        table_put(&journal->by_key, entry->key, entry);
    }
    journal->content += saved_size(entry) - saved_size(old);
    free(old);
}

static void free_entries(struct journal_entry **first)
{
    for (struct journal_entry *entry = *first, *next; entry; entry = next) {
        next = entry->next;
        free(entry);
    }
}

/* Allocates all that apply() needs, so that it cannot fail: an entry for each change that has a value. */
static berth_status stage(struct journal *journal, const Saved__Delta *delta, struct journal_entry **staged,
                          berth_error *error)
{
    for (size_t i = 0; i < delta->n_changes; i++) {
        if (!delta->changes[i]->has_value)
            continue;
        *staged = entry_new(delta->changes[i]);
        if (!*staged)
            return FAIL_MEMORY(error);
        staged = &(*staged)->next;
    }
    return table_reserve(&journal->by_key, delta->n_changes) ? BERTH_OK : FAIL_MEMORY(error);
}

static void apply(struct journal *journal, const Saved__Delta *delta, struct journal_entry **staged)
{
    for (size_t i = 0; i < delta->n_changes; i++) {
        struct journal_entry *entry = delta->changes[i]->has_value ? *staged : NULL;
        if (entry)
            *staged = entry->next;
        replace(journal, delta->changes[i]->key, entry);
    }
}

static berth_status replay(void *journal, const void *payload, size_t size, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(free_entries) struct journal_entry *staged = NULL;
    const Saved__Delta *delta;
    TRY(saved_unpack(payload, size, &saved__delta__descriptor, &arena, &delta, error));
    TRY(stage(journal, delta, &staged, error));
    apply(journal, delta, &staged);
    return BERTH_OK;
}

berth_status journal_open(struct journal *journal, const char *root, const berth_log *log, berth_error *error)
{
    *journal = (struct journal){.log = log};
    return state_file_open(&journal->file, root, error);
}

berth_status journal_load(struct journal *journal, berth_error *error)
{
    return state_file_read(&journal->file, journal->log, replay, journal, error);
}

static void add_frame(struct text *frames, const Saved__Delta *delta, struct arena *arena)
{
    size_t size;
    const void *payload = proto_pack(arena, delta, &size);
    if (payload)
        frame_append(frames, payload, size);
    frames->failed |= !payload;
}

static berth_status compact(struct journal *journal, berth_error *error)
{
    CLEANUP(text_free) struct text frames = {0};
    CLEANUP(arena_free) struct arena arena = {0};
    for (struct journal_entry *entry = journal->first; entry; entry = entry->next) {
        Saved__Change change = {PROTOBUF_C_MESSAGE_INIT(&saved__change__descriptor),
                                entry->key,
                                true,
                                {entry->size, (uint8_t *)entry->value}};
        Saved__Delta delta = {PROTOBUF_C_MESSAGE_INIT(&saved__delta__descriptor), 1,
                              (Saved__Change *[]){&change}};
        add_frame(&frames, &delta, &arena);
        arena_reset(&arena);
    }
    return state_file_replace(&journal->file, &frames, error);
}

static void compact_if_due(struct journal *journal)
{
    if (journal->file.length < MAX(2 * journal->content + COMPACTION_SLACK, journal->compact_at))
        return;
    berth_error error = BERTH_ERROR_INIT;
    bool failed = compact(journal, &error) != BERTH_OK;
    journal->compact_at = failed ? journal->file.length + journal->content + COMPACTION_SLACK : 0;
    if (failed)
        log_printf(journal->log, BERTH_LOG_WARNING, "the state is saved, but not compacted: %s",
                   error.message);
}

/* Writing the file anew is the safer repair, but a full disk has no room for the copy. */
static berth_status make_sound(struct journal *journal, berth_error *error)
{
    if (!journal->file.unsound)
        return BERTH_OK;
    berth_status status = compact(journal, error);
    if (status == BERTH_OK || !state_file_trim(&journal->file))
        return status;
    error_clear(error);
    return BERTH_OK;
}

static bool changes_nothing(const struct journal *journal, const Saved__Change *change)
{
    const struct journal_entry *entry = table_get(&journal->by_key, change->key);
    if (!entry || !change->has_value)
        return !entry && !change->has_value;
    return entry->size == change->value.len && memcmp(entry->value, change->value.data, entry->size) == 0;
}

berth_status journal_commit(struct journal *journal, struct delta *delta, berth_error *error)
{
    Saved__Delta effective = SAVED__DELTA__INIT;
    effective.changes = delta_new(delta, delta->count, sizeof(Saved__Change *));
    if (delta->failed)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < delta->count; i++)
        if (!changes_nothing(journal, delta->changes[i]))
            effective.changes[effective.n_changes++] = delta->changes[i];
    TRY(make_sound(journal, error));
    if (!effective.n_changes)
        return BERTH_OK;

    CLEANUP(free_entries) struct journal_entry *staged = NULL;
    CLEANUP(text_free) struct text frame = {0};
    TRY(stage(journal, &effective, &staged, error));
    add_frame(&frame, &effective, &delta->arena);
    berth_status status = state_file_append(&journal->file, &frame, error);
    if (status == BERTH_OK) {
        apply(journal, &effective, &staged);
        compact_if_due(journal);
    } else if (journal->file.unsound) {
        /* The refused change may be in the file. If this fails too, the next commit tries again. */
        compact(journal, NULL);
    }
    return status;
}

void journal_close(struct journal *journal)
{
    state_file_close(&journal->file);
    free_entries(&journal->first);
    table_free(&journal->by_key);
}
