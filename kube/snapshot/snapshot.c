/* Opens a snapshot: finds the folder's files, and has each read. */
#include "kube/snapshot/snapshot.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sized.h"
#include "kube/snapshot/parts.h"

DEFINE_CLEANUP(berth_snapshot *, berth_snapshot_free)

enum {
    MOST_NAMES = 3
};

static const struct {
    const char *names[MOST_NAMES]; /* the first that is there is read */
    file_reader *read;
} files[SNAPSHOT_FILE_COUNT] = {
    [CPU_STATE] = {{"cpu_manager_state"}, snapshot_read_cpu_state},
    [MEMORY_STATE] = {{"memory_manager_state"}, snapshot_read_memory_state},
    [DEVICE_STATE] = {{"device-plugins/kubelet_internal_checkpoint", "kubelet_internal_checkpoint"},
                      snapshot_read_device_state},
    [POD_RESOURCES] = {{"podresources.json"}, snapshot_read_pod_resources},
    [POD_LIST] = {{"pods.json", "pods.yaml"}, snapshot_read_pod_list},
    [CLAIM_STATE] = {{"dra_manager_state"}, snapshot_read_claim_state},
    [NODE_OBJECT] = {{"node.json", "node.yaml"}, snapshot_read_node},
    [ALLOCATED_STATE] = {{"allocated_pods_state"}, snapshot_read_allocated_state},
};

static const char *const description_names[DESCRIPTION_COUNT][MOST_NAMES] = {
    [MACHINE_FILE] = {"machine.xml", "machine.yaml"},
    [CONFIG_FILE] = {"kubelet-config.yaml", "configz.json", "config.yaml"},
    [INVENTORY_FILE] = {"allocatable.json"},
};

/* Files in memory, or with NULL those of the snapshot's folder. */
struct given_files {
    const berth_snapshot_file *const *items;
    size_t count;
};

berth_snapshot *snapshot_new(const char *folder, const berth_log *log)
{
    CLEANUP(berth_snapshot_freep) berth_snapshot *snapshot = calloc(1, sizeof *snapshot);
    if (!snapshot)
        return NULL;
    snapshot->info.size = sizeof snapshot->info;
    snapshot->log = *COPY_IN(berth_log, log);
    size_t length = strlen(folder);
    while (length > 1 && folder[length - 1] == '/')
        length--;
    snapshot->folder = arena_strndup(&snapshot->arena, folder, length);
    return snapshot->folder ? STEAL(snapshot) : NULL;
}

void berth_snapshot_free(berth_snapshot *snapshot)
{
    if (!snapshot)
        return;
    for (size_t i = 0; i < snapshot->listed_count; i++)
        berth_pod_free(snapshot->listed[i].pod);
    table_free(&snapshot->device_by_key);
    table_free(&snapshot->claims);
    table_free(&snapshot->claim_users);
    table_free(&snapshot->allocated);
    table_free(&snapshot->checkpointed.by_key);
    table_free(&snapshot->reported.by_key);
    arena_free(&snapshot->arena);
    free(snapshot);
}

const berth_snapshot_info *berth_snapshot_describe(const berth_snapshot *snapshot)
{
    return &snapshot->info;
}

const char *snapshot_origin(const berth_snapshot *snapshot, enum snapshot_file checkpoint)
{
    const char *path =
        snapshot->paths[checkpoint] ? snapshot->paths[checkpoint] : snapshot->paths[POD_RESOURCES];
    return path ? path : snapshot->folder;
}

static berth_status read_document(void *context, const struct doc_node *root)
{
    struct file_reading *reading = context;
    const char **path = &reading->snapshot->paths[reading->file];
    if (*path && reading->file != POD_LIST)
        return DOC_FAIL(&reading->source, root, "a second document follows; the file must hold one");
    *path = reading->source.file;
    return files[reading->file].read(reading, root);
}

berth_status snapshot_parse(berth_snapshot *snapshot, enum snapshot_file file, const char *path,
                            const char *bytes, size_t length, berth_error *error)
{
    struct doc_tally tally = {0};
    struct file_reading reading = {{path, &snapshot->log, error, &tally}, snapshot, &snapshot->arena, file};
    berth_status status = doc_parse_each(&reading.source, bytes, length, read_document, &reading);
    doc_tally_finish(&tally, &snapshot->log);
    if (status == BERTH_OK && !snapshot->paths[file])
        log_printf(&snapshot->log, BERTH_LOG_WARNING, "%s: is empty, and counts as absent", path);
    return status;
}

berth_status snapshot_finish(berth_snapshot *snapshot, berth_error *error)
{
    bool any = false;
    for (size_t file = 0; file <= POD_LIST; file++)
        any |= snapshot->paths[file] != NULL;
    if (!any)
        return FAIL_AT(
            error, snapshot->folder, 0,
            "is not a kubelet's state: it has none of pods.json, cpu_manager_state, "
            "memory_manager_state, device-plugins/kubelet_internal_checkpoint and podresources.json");
    if (snapshot->device_count)
        qsort(snapshot->devices, snapshot->device_count, sizeof *snapshot->devices, compare_seen_devices);
    TRY(snapshot_choose_node(snapshot, error));
    TRY(group_rejected_pods(snapshot, error));
    TRY(find_running_pods(snapshot, error));
    if (!snapshot_attach_claims(snapshot))
        return FAIL_MEMORY(error);
    /* Only a kubelet that has the gate writes pools. */
    if (!snapshot->info.kubelet_version && snapshot_has_pools(snapshot) &&
        !(snapshot->info.kubelet_version =
              arena_printf(&snapshot->arena, "1.%d", feature_since(GATE_POD_LEVEL_MANAGERS))))
        return FAIL_MEMORY(error);
    snapshot->info.machine_path = snapshot->descriptions[MACHINE_FILE].path;
    snapshot->info.config_path = snapshot->descriptions[CONFIG_FILE].path;
    snapshot->info.inventory_path = snapshot->descriptions[INVENTORY_FILE].path;
    snapshot->info.pod_list_path = snapshot->paths[POD_LIST];
    return list_running_pods(snapshot, error);
}

static struct file_content find_given(const struct given_files *given, const char *name, const char *path)
{
    for (EACH_OF(item, given->items, given->count)) {
        const berth_snapshot_file *file = COPY_IN(berth_snapshot_file, *item);
        if (file->length && strcmp(file->name, name) == 0)
            return (struct file_content){path, file->text, file->length};
    }
    return (struct file_content){0};
}

/* `found` is zero, and stays so when there is none of the names. A file out of reach is not absent. */
static berth_status find_file(berth_snapshot *snapshot, const struct given_files *given,
                              const char *const names[MOST_NAMES], struct file_content *found,
                              berth_error *error)
{
    for (size_t i = 0; i < MOST_NAMES && names[i] && !found->path; i++) {
        const char *path = arena_printf(&snapshot->arena, "%s/%s", snapshot->folder, names[i]);
        if (!path)
            return FAIL_MEMORY(error);
        if (given)
            *found = find_given(given, names[i], path);
        else if (access(path, F_OK) == 0)
            found->path = path;
        else if (errno != ENOENT)
            return FAIL_ERRNO(error, "%s", path);
    }
    return BERTH_OK;
}

static berth_status read_file(berth_snapshot *snapshot, const struct given_files *given,
                              enum snapshot_file file, berth_error *error)
{
    struct file_content found = {0};
    TRY(find_file(snapshot, given, files[file].names, &found, error));
    if (!found.path)
        return BERTH_OK;
    CLEANUP(freep) char *bytes = NULL;
    if (!given)
        TRY(doc_read_file(found.path, &bytes, &found.length, error));
    return snapshot_parse(snapshot, file, found.path, given ? found.text : bytes, found.length, error);
}

/* `berth collect` records the version in the configuration, and it holds under any other policy too. A fault
 * in that file is reported when a node is opened with it. */
static berth_status read_recorded_version(berth_snapshot *snapshot, berth_error *error)
{
    struct file_content file = snapshot->descriptions[CONFIG_FILE];
    CLEANUP(freep) char *bytes = NULL;
    CLEANUP(arena_free) struct arena tree = {0};
    const struct doc_node *root = NULL;
    berth_status status =
        file.path && !file.text ? doc_read_file(file.path, &bytes, &file.length, NULL) : BERTH_OK;
    if (file.path && status == BERTH_OK)
        status = doc_parse_one(&(struct doc_source){file.path}, bytes ? bytes : file.text, file.length, &tree,
                               &root);
    const struct doc_node *version = status == BERTH_OK ? doc_get(root, "kubeletVersion") : NULL;
    if (version && version->text &&
        !(snapshot->info.kubelet_version = arena_strdup(&snapshot->arena, version->text)))
        status = BERTH_NO_MEMORY;
    return status == BERTH_NO_MEMORY ? FAIL_MEMORY(error) : BERTH_OK;
}

static berth_status read_files(const char *folder, const struct given_files *given, const berth_log *log,
                               berth_snapshot **snapshot, berth_error *error)
{
    CLEANUP(berth_snapshot_freep) berth_snapshot *opened = snapshot_new(folder, log);
    if (!opened)
        return FAIL_MEMORY(error);
    for (enum description which = 0; which < DESCRIPTION_COUNT; which++) {
        struct file_content *found = &opened->descriptions[which];
        TRY(find_file(opened, given, description_names[which], found, error));
        if (found->text && !(found->text = arena_copy(&opened->arena, found->text, found->length)))
            return FAIL_MEMORY(error);
    }
    for (enum snapshot_file file = 0; file < SNAPSHOT_FILE_COUNT; file++)
        TRY(read_file(opened, given, file, error));
    TRY(read_recorded_version(opened, error));
    TRY(snapshot_finish(opened, error));
    *snapshot = STEAL(opened);
    return BERTH_OK;
}

berth_status berth_snapshot_open(const char *folder, const berth_log *log, berth_snapshot **snapshot,
                                 berth_error *error)
{
    struct stat status;
    if (stat(folder, &status) != 0)
        return FAIL_ERRNO(error, "%s", folder);
    if (!S_ISDIR(status.st_mode))
        return FAIL_AT(error, folder, 0,
                       "is a file; a snapshot is a folder, so unpack it or name its folder");
    return read_files(folder, NULL, log, snapshot, error);
}

berth_status berth_snapshot_parse(const char *name, const berth_snapshot_file *const *given, size_t count,
                                  const berth_log *log, berth_snapshot **snapshot, berth_error *error)
{
    return read_files(name ? name : "snapshot", &(struct given_files){given, count}, log, snapshot, error);
}
