#include "tools/common/kubelet/kubelet.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>

#include "tools/common/files.h"

/* Returns `allocated`, and sets `out_of_memory` if it is NULL. */
static void *note_if_failed(struct kubelet *kubelet, void *allocated)
{
    kubelet->out_of_memory |= !allocated;
    return allocated;
}

/* A path of the host as seen from here, or NULL when out of memory. */
static const char *kubelet_path(struct kubelet *kubelet, const char *path)
{
    return note_if_failed(
        kubelet, arena_printf(&kubelet->arena, "%s%s%s", kubelet->host_root, *path == '/' ? "" : "/", path));
}

/* Of the last --root-dir=DIR or --root-dir DIR. */
static const char *root_dir_of(char **words)
{
    static const char flag[] = "--root-dir";
    const char *folder = "";
    for (; *words; words++) {
        const char *rest = starts_with(*words, flag) ? *words + strlen(flag) : "-";
        if (*rest == '=')
            folder = rest + 1;
        else if (!*rest && words[1])
            folder = *++words;
    }
    return *folder ? folder : KUBELET_ROOT;
}

/* NULL for another program, or one that has gone. */
static char **read_kubelet_words(struct kubelet *kubelet, const char *path)
{
    CLEANUP(text_free) struct text line = {0};
    berth_status status = read_whole_file(path, &line, NULL);
    kubelet->out_of_memory |= status == BERTH_NO_MEMORY;
    if (status != BERTH_OK || strcmp(basename(text_string(&line)), "kubelet") != 0)
        return NULL;
    char *copy = note_if_failed(kubelet, arena_copy(&kubelet->arena, line.data, line.length + 1));
    char **words = note_if_failed(kubelet, ARENA_NEW(&kubelet->arena, char *, line.length + 1));
    if (!copy || !words)
        return NULL;
    for (size_t at = 0, count = 0; at < line.length; at += strlen(copy + at) + 1)
        words[count++] = copy + at;
    return words;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* A kubelet inside a container, as under kind, is not this node's. */
static bool is_on_host(struct kubelet *kubelet, const char *command_line)
{
    int length = (int)(strlen(command_line) - strlen("cmdline"));
    const char *root =
        note_if_failed(kubelet, arena_printf(&kubelet->arena, "%.*sroot", length, command_line));
    struct stat unused;
    return !root || stat(root, &unused) < 0 || is_same_file(root, kubelet_path(kubelet, "/"));
}

static void consider_process(struct kubelet *kubelet, const char *command_line)
{
    char **words = read_kubelet_words(kubelet, command_line);
    if (!words)
        return;
    const char *folder = kubelet_path(kubelet, root_dir_of(words));
    if (is_on_host(kubelet, command_line) && (!kubelet->folder || is_same_file(kubelet->folder, folder))) {
        kubelet->words = words;
        kubelet->folder = folder;
    }
}

static bool has_file(struct kubelet *kubelet, const char *folder, const char *name)
{
    const char *path =
        folder ? note_if_failed(kubelet, arena_printf(&kubelet->arena, "%s/%s", folder, name)) : NULL;
    return path && may_exist(path);
}

/* A kubelet keeps its device plugins in the usual folder, whatever its --root-dir. An agent's folder has no
 * cpu_manager_state, and must not be mixed with a kubelet's. */
static const char *find_devices_root(struct kubelet *kubelet)
{
    const char *usual = kubelet_path(kubelet, KUBELET_ROOT);
    if (kubelet->words)
        return has_file(kubelet, usual, PLUGINS_FOLDER) ||
                       !has_file(kubelet, kubelet->folder, DEVICE_CHECKPOINT)
                   ? usual
                   : kubelet->folder;
    bool lacks_it = has_file(kubelet, kubelet->folder, "cpu_manager_state") &&
                    !has_file(kubelet, kubelet->folder, DEVICE_CHECKPOINT);
    return lacks_it ? usual : kubelet->folder;
}

berth_status kubelet_find(struct kubelet *kubelet, berth_error *error)
{
    CLEANUP(text_free) struct text pattern = {0};
    put_glob_literal(&pattern, kubelet->host_root);
    text_puts(&pattern, "/proc/[0-9]*/cmdline");
    glob_t found;
    if (!pattern.failed && glob(pattern.data, 0, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc && !kubelet->words; i++)
            consider_process(kubelet, found.gl_pathv[i]);
        globfree(&found);
    }
    if (!kubelet->folder)
        kubelet->folder = kubelet_path(kubelet, KUBELET_ROOT);
    if (!kubelet->folder || pattern.failed)
        return FAIL_MEMORY(error);
    kubelet->devices_root = find_devices_root(kubelet);
    kubelet->pod_resources_socket =
        arena_printf(&kubelet->arena, "%s/" POD_RESOURCES_SOCKET, kubelet->folder);
    return !kubelet->out_of_memory && kubelet->pod_resources_socket ? BERTH_OK : FAIL_MEMORY(error);
}

/* For a kubelet whose process is not in sight, or that is a part of another, as under k3s. */
static const char *find_config_file(struct kubelet *kubelet)
{
    /* Of EKS, GKE and k3s. */
    static const char *const usual[] = {
        "/etc/kubernetes/kubelet/config.json", "/etc/kubernetes/kubelet/kubelet-config.json",
        "/home/kubernetes/kubelet-config.yaml", "/etc/rancher/k3s/config.yaml"};
    const char *path =
        note_if_failed(kubelet, arena_printf(&kubelet->arena, "%s/config.yaml", kubelet->folder));
    bool usual_folder = is_same_file(kubelet->folder, kubelet_path(kubelet, KUBELET_ROOT));
    for (size_t i = 0; usual_folder && i < COUNT_OF(usual) && path && !may_exist(path); i++)
        path = kubelet_path(kubelet, usual[i]);
    return path && may_exist(path) ? path : NULL;
}

berth_status kubelet_config(struct kubelet *kubelet, const char *version, const berth_log *log,
                            berth_config **config, berth_error *error)
{
    kubelet->out_of_memory = false;
    berth_config_source source = {.size = sizeof source,
                                  .log = log,
                                  .node_kubelet_version = version,
                                  .flags = (const char *const *)kubelet->words,
                                  .root = kubelet->host_root};
    if (!kubelet->words) {
        source.path = find_config_file(kubelet);
        if (kubelet->out_of_memory)
            return FAIL_MEMORY(error);
        if (!source.path)
            return BERTH_OK;
        log_printf(log, BERTH_LOG_NOTE, "no kubelet's process is in sight, so %s is taken without its flags",
                   source.path);
    }
    return berth->config_read(&source, config, error);
}

void kubelet_free(struct kubelet *kubelet)
{
    arena_free(&kubelet->arena);
}
