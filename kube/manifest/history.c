/* Works out what each record changes, given the earlier ones about the same object. */
#include <stdio.h>
#include <string.h>

#include "kube/manifest/reader.h"

bool workload_has_listed_pods(const berth_reader *reader, const struct manifest_record *record)
{
    return record->kind == RECORD_WORKLOAD && table_get(&reader->owners, record->key);
}

/* A stem that is another workload's, or another template's of this one, gets a suffix. */
static void claim_name_prefixes(berth_reader *reader, struct manifest_record *record)
{
    for (uint32_t i = 0; i < record->group_count; i++) {
        char *name_prefix = record->groups[i].name_prefix, *end = name_prefix + strlen(name_prefix);
        uint64_t suffix = hash_bytes(record->key, strlen(record->key)) + i;
        for (const struct manifest_record *holder;
             (holder = table_get(&reader->name_prefixes, name_prefix)) &&
             (holder == record || strcmp(holder->key, record->key) != 0);
             suffix++)
            snprintf(end, NAME_PREFIX_SUFFIX_SIZE, "-%05x", (unsigned)(suffix & 0xfffff));
        table_put(&reader->name_prefixes, name_prefix, record);
    }
}

static void hand_on(const struct manifest_record *earlier, struct manifest_record *record)
{
    for (uint32_t i = 0; i < MIN(earlier->group_count, record->group_count); i++) {
        struct pod_group *old = &earlier->groups[i], *group = &record->groups[i];
        if (old->version == group->version && old->first == group->first &&
            strcmp(old->name_prefix, group->name_prefix) == 0)
            old->handed_on = group->inherited = MIN(old->count, group->count);
    }
}

static void follow_up_pod(struct input *input, const struct manifest_record *earlier,
                          struct manifest_record *record)
{
    struct pod_group *group = record->groups;
    if (!group->inherited)
        return;
    if (record->event == EVENT_NONE) {
        /* Every Pod document gets a decision. */
        group->inherited = 0;
        input->source.file = group->pod->info.file;
        doc_warn(
            &input->source, &(struct doc_node){.line = group->pod->info.line},
            "pod %s is given again, without a deletion between; if it was admitted, it keeps what it has",
            record->key);
        return;
    }
    /* In a watch, the kubelet's verdict comes after the pod. Records share the pod that was admitted. */
    if (group->pod->info.kubelet_reason)
        earlier->groups->pod->info.kubelet_reason = group->pod->info.kubelet_reason;
    group->pod = earlier->groups->pod;
}

static const char *given_uid(const struct manifest_record *record)
{
    return record->kind == RECORD_POD && record->groups->pod ? record->groups->pod->info.uid : NULL;
}

/* A pod that was copied and renamed is another pod: the API server would give it a UID of its own. */
static void claim_uid(struct input *input, struct manifest_record *record)
{
    berth_pod_info *info = &record->groups->pod->info;
    const struct manifest_record *holder = table_get(&input->reader->uids, info->uid);
    if (!holder) {
        table_put(&input->reader->uids, info->uid, record);
    } else if (strcmp(holder->key, record->key) != 0) {
        input->source.file = info->file;
        doc_warn(&input->source, &(struct doc_node){.line = info->line},
                 "pod %s has the UID of %s, and gets a new one", record->key, holder->key);
        info->uid = NULL;
    }
}

static void link_record(struct input *input, struct manifest_record *record)
{
    berth_reader *reader = input->reader;
    const struct manifest_record *earlier = table_get(&reader->latest, record->key);
    table_put(&reader->latest, record->key, record);
    if (record->owner)
        table_put(&reader->owners, record->owner, record);
    if (record->kind == RECORD_WORKLOAD)
        claim_name_prefixes(reader, record);
    if (given_uid(record))
        claim_uid(input, record);
    if (record->kind == RECORD_DEFINITION)
        return;
    if (earlier && earlier->kind == record->kind && !earlier->ended) {
        record->replaces = earlier;
        if (!record->ended)
            hand_on(earlier, record);
        if (record->kind == RECORD_POD)
            follow_up_pod(input, earlier, record);
    } else if (record->ended && record->event != EVENT_NONE) {
        /* The node may hold its pods from a snapshot, or from another input. */
        record->replaces = record;
    }
}

static void note_stand_downs(struct input *input, const struct manifest_record *settled)
{
    for (const struct manifest_record *record = settled->next; record; record = record->next)
        if (record->event == EVENT_NONE && workload_has_listed_pods(input->reader, record))
            input_note(input, "%s adds no pods, since what it made is in the input too", record->key);
}

berth_status history_extend(struct input *input, struct manifest_record *settled)
{
    berth_reader *reader = input->reader;
    size_t keys = 0, owners = 0, name_prefixes = 0, uids = 0;
    for (const struct manifest_record *record = settled->next; record; record = record->next) {
        keys += record->key != NULL;
        owners += record->owner != NULL;
        uids += given_uid(record) != NULL;
        name_prefixes += record->kind == RECORD_WORKLOAD ? record->group_count : 0;
    }
    if (!table_reserve(&reader->latest, keys) || !table_reserve(&reader->owners, owners) ||
        !table_reserve(&reader->name_prefixes, name_prefixes) || !table_reserve(&reader->uids, uids))
        return FAIL_MEMORY(input->source.error);
    for (struct manifest_record *record = settled->next; record; record = record->next)
        if (record->key)
            link_record(input, record);
    note_stand_downs(input, settled);
    return BERTH_OK;
}
