/* Works out what each entry changes, given the earlier ones about the same object. */
#include <stdio.h>
#include <string.h>

#include "kube/manifest/reader.h"

bool workload_has_listed_pods(const berth_reader *reader, const struct entry *entry)
{
    return entry->kind == ENTRY_WORKLOAD && table_get(&reader->owners, entry->key);
}

/* Whether another workload that still exists, or another template of this one, has the prefix. */
static bool is_prefix_taken(const berth_reader *reader, const struct entry *entry, const char *name_prefix)
{
    const struct entry *holder = table_get(&reader->name_prefixes, name_prefix);
    if (!holder || holder == entry)
        return holder;
    const struct entry *latest = table_get(&reader->latest, holder->key);
    return latest != entry && !latest->ended;
}

static void make_prefixes_unique(berth_reader *reader, struct entry *entry)
{
    for (uint32_t i = 0; i < entry->group_count; i++) {
        char *name_prefix = entry->groups[i].name_prefix, *end = name_prefix + strlen(name_prefix);
        uint64_t suffix = hash_bytes(entry->key, strlen(entry->key)) + i;
        while (is_prefix_taken(reader, entry, name_prefix))
            snprintf(end, NAME_PREFIX_SUFFIX_SIZE, "-%05x", (unsigned)(suffix++ & 0xfffff));
        table_put(&reader->name_prefixes, name_prefix, entry);
    }
}

/* False if either is unknown. */
static bool differ(const char *a, const char *b)
{
    return a && b && strcmp(a, b) != 0;
}

/* Whether the entry is about an object that `current` has replaced under the same name. */
static bool is_late(const struct entry *entry, const struct entry *current)
{
    if (!differ(entry->uid, current->uid))
        return false;
    if (entry->ended)
        return true;
    /* The API server writes times in UTC, so they sort as text. */
    if (differ(entry->created, current->created))
        return strcmp(entry->created, current->created) < 0;
    return entry->event == EVENT_MODIFIED;
}

static void keep_unchanged_pods(const struct entry *earlier, struct entry *entry)
{
    for (uint32_t i = 0; i < MIN(earlier->group_count, entry->group_count); i++) {
        struct pod_group *old = &earlier->groups[i], *group = &entry->groups[i];
        if (!differ(old->digest, group->digest) && old->first == group->first &&
            strcmp(old->name_prefix, group->name_prefix) == 0)
            old->kept = group->inherited = MIN(old->count, group->count);
    }
}

static void warn_of_pod(struct input *input, const struct entry *entry, const char *what)
{
    const berth_pod_info *info = &entry->groups->pod->info;
    input->source.file = info->file;
    doc_warn(&input->source, &(struct doc_node){.line = info->line}, "pod %s %s", entry->key, what);
}

static void keep_same_pod(struct input *input, const struct entry *earlier, struct entry *entry)
{
    struct pod_group *old = earlier->groups, *group = entry->groups;
    old->kept = group->inherited = 1;
    if (entry->event == EVENT_NONE) {
        if (!earlier->resumed)
            warn_of_pod(
                input, entry,
                "is given again, without a deletion between; if it was admitted, it keeps what it has");
        return;
    }
    bool differs = differ(old->digest, group->digest);
    bool follows = input->reader->follows_resizes && !input->reader->one_pod_each;
    if (old->pod && pod_digest_shape(old->pod) != pod_digest_shape(group->pod))
        warn_of_pod(
            input, entry,
            "has changed more than cpu and memory, which is not followed; delete it and add it again");
    else if (follows && (differs || entry->event == EVENT_MODIFIED))
        entry->update = group->pod;
    else if (differs)
        warn_of_pod(input, entry,
                    "has changed its resources, which is not followed; delete it and add it again");
    if (!old->pod)
        return;
    /* In a watch, the kubelet's verdict comes after the pod. Entries share the pod that was admitted. */
    if (group->pod->info.kubelet_reason)
        old->pod->info.kubelet_reason = group->pod->info.kubelet_reason;
    group->pod = old->pod;
}

/* A pod that was copied and renamed is another pod: the API server would give it a UID of its own. A node
 * that outlives its readers cannot tell a copy from a mistake, and refuses it. */
static void separate_renamed_copy(struct input *input, struct entry *entry)
{
    berth_reader *reader = input->reader;
    const char *holder = table_get(&reader->uids, entry->uid);
    if (!holder && !entry->ended)
        table_put(&reader->uids, entry->uid, entry->groups->name_prefix);
    if (!holder || strcmp(holder, entry->key) == 0)
        return;
    const struct entry *earlier = table_get(&reader->latest, entry->key);
    if (!entry->ended || (earlier && !earlier->uid))
        entry->uid = NULL;
    if (entry->ended)
        return;
    berth_pod_info *info = &entry->groups->pod->info;
    input->source.file = info->file;
    doc_warn(&input->source, &(struct doc_node){.line = info->line},
             "pod %s has the UID of %s, and gets a new one", entry->key, holder);
    info->uid = NULL;
}

static void link_pods(struct input *input, struct entry *entry)
{
    berth_reader *reader = input->reader;
    if (entry->kind == ENTRY_POD && entry->uid && !reader->resumed)
        separate_renamed_copy(input, entry);
    const struct entry *earlier = table_get(&reader->latest, entry->key);
    if (earlier && (earlier->ended || earlier->kind != entry->kind))
        earlier = NULL;
    if (earlier && is_late(entry, earlier)) {
        input_note(input, "ignored %s with the UID %s, since that name now belongs to the UID %s", entry->key,
                   entry->uid, earlier->uid);
        *entry = (struct entry){.next = entry->next, .kind = ENTRY_POD};
        return;
    }
    table_put(&reader->latest, entry->key, entry);
    if (entry->owner)
        table_put(&reader->owners, entry->owner, entry);
    if (entry->was_listed)
        table_put(&reader->owners, entry->key, entry);
    if (entry->kind == ENTRY_WORKLOAD)
        make_prefixes_unique(reader, entry);
    /* With no earlier entry, the node may still hold the pods, as from a snapshot. */
    entry->replaces = !earlier && entry->ended && entry->event != EVENT_NONE ? entry : earlier;
    if (!earlier || entry->ended || differ(earlier->uid, entry->uid))
        return;
    if (entry->kind == ENTRY_WORKLOAD)
        keep_unchanged_pods(earlier, entry);
    else if (!earlier->uid == !entry->uid)
        keep_same_pod(input, earlier, entry);
}

/* `unknowns` has room. An object counts once, however often it is given. */
static void list_unknowns(berth_reader *reader)
{
    reader->unknown_count = 0;
    for (const struct entry *entry = reader->head.next; entry; entry = entry->next)
        if (entry->unread && !entry->ended && !workload_has_listed_pods(reader, entry) &&
            !(entry->replaces && entry->replaces->unread))
            reader->unknowns[reader->unknown_count++] = entry->unread;
}

berth_status history_extend(struct input *input, struct entry *settled)
{
    berth_reader *reader = input->reader;
    size_t keys = 0, definitions = 0, owners = 0, name_prefixes = 0;
    size_t unread = input->backup_count; /* a workload that was read again may have become so */
    for (const struct entry *entry = settled->next; entry; entry = entry->next) {
        keys++;
        unread += entry->unread != NULL;
        definitions += entry->kind == ENTRY_DEFINITION;
        owners += (entry->owner != NULL) + entry->was_listed;
        name_prefixes += entry->kind == ENTRY_WORKLOAD ? entry->group_count : 0;
    }
    const berth_unknown **unknowns =
        reallocarray(reader->unknowns, reader->unread_count + unread + 1, sizeof *unknowns);
    reader->unknowns = unknowns ? unknowns : reader->unknowns;
    if (!unknowns || !table_reserve(&reader->uids, keys) || !table_reserve(&reader->latest, keys) ||
        !table_reserve(&reader->definitions, definitions) || !table_reserve(&reader->owners, owners) ||
        !table_reserve(&reader->name_prefixes, name_prefixes))
        return FAIL_MEMORY(input->source.error);
    for (struct entry *entry = settled->next; entry; entry = entry->next) {
        if (entry->kind == ENTRY_POD || entry->kind == ENTRY_WORKLOAD)
            link_pods(input, entry);
        else if (entry->kind == ENTRY_DEFINITION && !table_get(&reader->definitions, entry->key))
            table_put(&reader->definitions, entry->key, entry);
    }
    for (const struct entry *entry = settled->next; entry; entry = entry->next)
        if (entry->event == EVENT_NONE && workload_has_listed_pods(reader, entry))
            input_note(input, "%s adds no pods, since what it made is in the input too", entry->key);
    reader->unread_count += unread;
    if (reader->unread_count)
        list_unknowns(reader);
    return BERTH_OK;
}
