/* A cluster from files: objects, snapshots and must-gathers, wherever they lie below a folder. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/document/document.h"
#include "base/json_writer.h"
#include "base/os.h"
#include "tools/berth/cluster/must_gather.h"
#include "tools/common/files.h"

berth_status cluster_read_file(struct cluster *cluster, const char *path, berth_error *error)
{
    CLEANUP(freep) char *bytes = NULL;
    CLEANUP(text_free) struct text name = {0};
    size_t length;
    TRY(error_with_archive(error, doc_read_file(path, &bytes, &length, error), &cluster->unpacked));
    put_with_archive(&name, &cluster->unpacked, strcmp(path, "-") == 0 ? "standard input" : path);
    return name.failed ? FAIL_MEMORY(error)
                       : berth_fleet_put(cluster->fleet, NULL, name.data, bytes, length, error);
}

berth_status cluster_put_report(struct cluster *cluster, const char *name, const char *json,
                                berth_error *error)
{
    CLEANUP(text_free) struct text report = {0};
    put_json_with_archive(&report, &cluster->unpacked, json);
    return report.failed ? FAIL_MEMORY(error)
                         : berth_fleet_put(cluster->fleet, NULL, name, report.data, report.length, error);
}

static void put_failed_report(struct text *json, const char *name, const char *cause)
{
    json_open(json, NULL, '{');
    json_put_string(json, "kind", "BerthNode");
    json_open(json, "metadata", '{');
    json_put_string(json, "name", name);
    json_close(json, '}');
    json_open(json, "status", '{');
    json_put_string(json, "error", cause);
    json_close(json, '}');
    json_close(json, '}');
}

berth_status cluster_add_report(struct cluster *cluster, const char *name, berth_node *node,
                                const berth_error *problem, berth_error *error)
{
    CLEANUP(berth_text_freep) char *report = NULL;
    CLEANUP(text_free) struct text failed = {0};
    if (node)
        TRY(berth_report_write(node, name, NULL, &report, error));
    else
        put_failed_report(&failed, name, problem->message);
    if (failed.failed || (!node && problem->status == BERTH_NO_MEMORY))
        return FAIL_MEMORY(error);
    return cluster_put_report(cluster, name, node ? report : failed.data, error);
}

/* The first of `names` that the folder has, or NULL. */
static const char *find_entry(const char *folder, const char *const *names)
{
    while (*names && !has_entry(folder, *names))
        names++;
    return *names;
}

static bool is_snapshot(const char *folder)
{
    return find_entry(folder, WORDS("machine.xml", "machine.yaml", "cpu_manager_state", "podresources.json"));
}

/* Reads the first of `names` that the folder has. */
static berth_status read_entry(struct cluster *cluster, const char *folder, const char *const *names,
                               berth_error *error)
{
    const char *name = find_entry(folder, names);
    if (!name)
        return BERTH_OK;
    const char *path = arena_printf(&cluster->arena, "%s/%s", folder, name);
    return path ? cluster_read_file(cluster, path, error) : FAIL_MEMORY(error);
}

/* A snapshot's node has the name that its files give it, or else that of its folder, which may be an archive.
 */
static berth_status read_snapshot(struct cluster *cluster, const char *folder, berth_error *error)
{
    CLEANUP(berth_snapshot_freep) berth_snapshot *snapshot = NULL;
    CLEANUP(berth_node_closep) berth_node *node = NULL;
    CLEANUP(freep)
    char *whole = realpath(folder == cluster->unpacked.folder ? cluster->unpacked.archive : folder, NULL);
    berth_error problem = BERTH_ERROR_INIT;
    const char *name = NULL;
    if (berth_snapshot_open(folder, NULL, &snapshot, &problem) == BERTH_OK) {
        name = berth_snapshot_describe(snapshot)->node_name;
        berth_node_open(&(berth_node_options){sizeof(berth_node_options), .snapshot = snapshot}, &node,
                        &problem);
    }
    bool is_own_name = name && *name && !table_get(&cluster->reported, name);
    char *kept = arena_strdup(&cluster->arena, is_own_name ? name : basename(whole ? whole : folder));
    if (!kept || !table_put(&cluster->reported, kept, kept))
        return FAIL_MEMORY(error);
    TRY(cluster_add_report(cluster, kept, node, &problem, error));
    if (!node || !is_own_name)
        return BERTH_OK;
    TRY(read_entry(cluster, folder, WORDS("pods.json", "pods.yaml"), error));
    return read_entry(cluster, folder, WORDS("node.json", "node.yaml"), error);
}

static bool is_document(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot &&
           (strcasecmp(dot, ".yaml") == 0 || strcasecmp(dot, ".yml") == 0 || strcasecmp(dot, ".json") == 0);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

berth_status list_folder(const char *folder, struct arena *arena, const char ***paths, size_t *count,
                         berth_error *error)
{
    struct dirent **entries;
    int found = scandir(folder, &entries, is_visible, alphasort);
    *count = 0;
    if (found < 0)
        return errno == ENOENT ? BERTH_OK : FAIL_ERRNO(error, "%s", folder);
    bool kept = (*paths = ARENA_NEW(arena, const char *, (size_t)found));
    for (int i = 0; i < found; i++) {
        kept = kept && ((*paths)[(*count)++] = arena_printf(arena, "%s/%s", folder, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return kept ? BERTH_OK : FAIL_MEMORY(error);
}

/* A link to a folder is followed only to a snapshot, since links may form a loop. */
static berth_status read_folder(struct cluster *cluster, const char *folder, berth_error *error)
{
    if (is_snapshot(folder))
        return read_snapshot(cluster, folder, error);
    if (find_entry(folder, WORDS("cluster-scoped-resources", "namespaces")))
        return read_must_gather(cluster, folder, error);
    const char **paths;
    size_t count;
    TRY(list_folder(folder, &cluster->arena, &paths, &count, error));
    for (size_t i = 0; i < count; i++) {
        struct stat file;
        if (lstat(paths[i], &file) == 0 && (S_ISDIR(file.st_mode) || is_snapshot(paths[i])))
            TRY(read_folder(cluster, paths[i], error));
        else if (is_document(paths[i]) && (stat(paths[i], &file) != 0 || S_ISREG(file.st_mode)))
            TRY(cluster_read_file(cluster, paths[i], error));
    }
    if (has_entry(folder, SAVED_CLUSTER_MARK))
        berth_fleet_relist_end(cluster->fleet, "Pod");
    return BERTH_OK;
}

berth_status cluster_read_path(struct cluster *cluster, const char *path, berth_error *error)
{
    if (doc_is_folder(path))
        return read_folder(cluster, path, error);
    if (!is_archive_name(path))
        return cluster_read_file(cluster, path, error);
    /* Logs make up most of a must-gather. */
    const char *const *wanted =
        WORDS("*.yaml", "*.yml", "*.json", "*.xml", "*sysinfo.tgz", "*_state", "*_checkpoint");
    berth_status status = unpack(path, wanted, &cluster->unpacked, error);
    if (status == BERTH_OK)
        status = read_folder(cluster, cluster->unpacked.folder, error);
    status = error_with_archive(error, status, &cluster->unpacked);
    unpacked_free(&cluster->unpacked);
    return status;
}
