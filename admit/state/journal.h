/* Durable keys and values. A commit appends only what changes, and now and then the file is written anew.
 * A key is "kind/name", and a value is a message of state.proto. Nothing here locks. */
#pragma once

#include "admit/state/file.h"
#include "admit/state/state.pb-c.h"
#include "base/table.h"

/* The head of a for loop over the entries of one kind. */
#define EACH_SAVED(entry, journal, kind)                                                                     \
    const struct journal_entry *entry = journal_next((journal)->first, kind);                                \
    (entry);                                                                                                 \
    (entry) = journal_next((entry)->next, kind)

struct journal_entry {
    struct journal_entry *previous, *next; /* in the order in which the keys first came */
    const uint8_t *value;
    size_t size;
    char key[];
};

struct journal {
    struct state_file file;
    const berth_log *log;
    struct table by_key;
    struct journal_entry *first, *last;
    size_t content;    /* about how long the file would be if written anew */
    size_t compact_at; /* after a compaction has failed, the length at which to try again */
};

/* Changes that are saved together. Zero is empty. It notes a failed allocation, and the commit reports it. */
struct delta {
    struct arena arena;
    Saved__Change **changes;
    size_t count;
    bool failed;
};

/* Zeroed, in the delta's arena; or NULL. */
void *delta_new(struct delta *delta, size_t count, size_t size);

/* Both return the change, or NULL. A NULL message deletes it. */
Saved__Change *delta_put(struct delta *delta, const char *kind, const char *name, const void *message);
Saved__Change *delta_delete(struct delta *delta, const char *kind, const char *name);
void delta_free(struct delta *delta);

/* Locks the folder. Close the journal after a failure too. Borrows the log. */
MUST_USE berth_status journal_open(struct journal *journal, const char *root, const berth_log *log,
                                   berth_error *error);
MUST_USE berth_status journal_load(struct journal *journal, berth_error *error);
void journal_close(struct journal *journal);

/* Returns once the changes are on the disk; after a failure none of them is made. A delta must not give one
 * key two different values: each change is compared only with what is saved. */
MUST_USE berth_status journal_commit(struct journal *journal, struct delta *delta, berth_error *error);

bool journal_is_of_kind(const struct journal_entry *entry, const char *kind);

/* The first entry of this kind, from `entry` on. */
const struct journal_entry *journal_next(const struct journal_entry *entry, const char *kind);

/* The key without its kind. */
const char *journal_name(const struct journal_entry *entry);

/* Unpacks into `arena`; `message` is the address of a pointer to a message of that type. */
MUST_USE berth_status saved_unpack(const void *bytes, size_t size, const ProtobufCMessageDescriptor *type,
                                   struct arena *arena, void *message, berth_error *error);

/* The same for a key's value. The message is NULL when there is no such key. */
MUST_USE berth_status journal_get(const struct journal *journal, const char *kind, const char *name,
                                  const ProtobufCMessageDescriptor *type, struct arena *arena, void *message,
                                  berth_error *error);
