/* Workloads that need another object to become pods: a TrainJob its runtime, a virtual machine its
 * instancetype. That object may come later in the input, so the workload is kept and read again. */
#include <string.h>

#include "kube/manifest/workload.h"

static berth_status keep_object(struct input *input, const struct manifest *manifest, const char *kind,
                                const char *name, const struct kept_object **result)
{
    struct arena *arena = &input->reader->arena;
    const char *namespace_name = strstr(kind, "Cluster") ? "" : input->reader->current.info.namespace_name;
    const struct kept_object kept = {doc_copy(manifest->node, arena), input->source.file,
                                     arena_strdup(arena, manifest->kind),
                                     entry_key(arena, kind, namespace_name, name)};
    *result = kept.node && kept.kind && kept.key ? arena_copy(arena, &kept, sizeof kept) : NULL;
    return *result ? BERTH_OK : FAIL_MEMORY(input->source.error);
}

berth_status read_referent_entry(struct input *input, const struct manifest *manifest)
{
    TRY(input_begin_pod(input, manifest));
    if (manifest->event == EVENT_DELETED)
        return BERTH_OK;
    struct entry *entry = entry_add(input->reader, ENTRY_REFERENT, manifest->event);
    return entry
               ? keep_object(input, manifest, manifest->kind, input->reader->current.info.name, &entry->kept)
               : FAIL_MEMORY(input->source.error);
}

berth_status workload_wait_for(struct workload *workload, const struct doc_node *reference, const char *kind)
{
    struct input *input = workload->input;
    const char *name = NULL;
    TRY(doc_string(&input->source, reference, "kind", &kind));
    TRY(doc_string(&input->source, reference, "name", &name));
    input->reader->has_references = true;
    if (!name)
        return workload_set_unread(workload, "does not name its instancetype or runtime",
                                   "give its pods too, or name it");
    /* KubeVirt takes the kind in any letter case. */
    if (strcasecmp(kind, "VirtualMachineInstancetype") == 0)
        kind = "VirtualMachineInstancetype";
    else if (strcasecmp(kind, "VirtualMachineClusterInstancetype") == 0)
        kind = "VirtualMachineClusterInstancetype";
    TRY(keep_object(input, workload->manifest, kind, name, &workload->kept));
    return workload_set_unread(
        workload,
        arena_printf(&workload->arena, "needs the %.64s %.253s, which is not in the input", kind, name),
        arena_printf(&workload->arena, "add the output of `kubectl get %.64s %.253s%s%s -o yaml`", kind, name,
                     strstr(kind, "Cluster") ? "" : " -n ",
                     strstr(kind, "Cluster") ? "" : input->reader->current.info.namespace_name));
}

static berth_status read_again(struct input *input, struct entry *entry, const struct kept_object *referent)
{
    struct entry_backup *backup = ARENA_PUSH(&input->arena, input->backups, input->backup_count);
    if (!backup)
        return FAIL_MEMORY(input->source.error);
    *backup = (struct entry_backup){entry, *entry};
    const struct manifest manifest = {entry->kept->node, entry->kept->kind, entry->event, referent, entry};
    input->source.file = entry->kept->file;
    return (strcmp(manifest.kind, "TrainJob") == 0 ? read_train_job : read_virtual_machine)(input, &manifest);
}

berth_status references_resolve(struct input *input)
{
    berth_reader *reader = input->reader;
    if (!reader->has_references)
        return BERTH_OK;
    /* As with definitions, each counts until it is replaced, and the first also for what is above it. */
    CLEANUP(table_free) struct table in_force = {0};
    for (struct entry *entry = reader->head.next; entry; entry = entry->next)
        if (entry->kind == ENTRY_REFERENT && !table_get(&in_force, entry->kept->key) &&
            !table_put(&in_force, entry->kept->key, entry))
            return FAIL_MEMORY(input->source.error);
    for (struct entry *entry = reader->head.next; entry; entry = entry->next) {
        if (!entry->kept)
            continue;
        const struct entry *referent = table_get(&in_force, entry->kept->key);
        if (entry->kind == ENTRY_REFERENT && !table_put(&in_force, entry->kept->key, entry))
            return FAIL_MEMORY(input->source.error);
        if (entry->kind == ENTRY_WORKLOAD && referent)
            TRY(read_again(input, entry, referent->kept));
    }
    return BERTH_OK;
}
