#include "tools/berth/live/kubelet.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>

#include "base/json_writer.h"
#include "tools/berth/handles.h"
#include "tools/berth/live/files.h"

#define USUAL_FOLDER "/var/lib/kubelet"

const char *kubelet_path(struct kubelet *kubelet, const char *path)
{
    return arena_printf(&kubelet->arena, "%s%s%s", kubelet->host_root, *path == '/' ? "" : "/", path);
}

/* The value of the next --name=value or --name value, moving past it; NULL when there is none. */
static char *next_value(char ***words, const char *name)
{
    size_t length = strlen(name);
    while (*words && **words) {
        char *word = *(*words)++;
        if (strncmp(word, "--", 2) != 0 || strncmp(word + 2, name, length) != 0)
            continue;
        if (word[2 + length] == '=')
            return word + 3 + length;
        if (!word[2 + length] && **words)
            return *(*words)++;
    }
    return NULL;
}

static const char *last_value(char **words, const char *name)
{
    const char *last = NULL;
    for (const char *value; (value = next_value(&words, name));)
        last = value;
    return last && *last ? last : NULL;
}

/* NULL for another program, or one that has gone. */
static char **read_kubelet_words(struct kubelet *kubelet, const char *path)
{
    CLEANUP(text_free) struct text line = {0};
    if (read_whole_file(path, &line, NULL) != BERTH_OK ||
        strcmp(basename(text_string(&line)), "kubelet") != 0)
        return NULL;
    char *copy = arena_copy(&kubelet->arena, line.data, line.length + 1);
    char **words = ARENA_NEW(&kubelet->arena, char *, line.length + 1);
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
    const char *root = arena_printf(&kubelet->arena, "%.*sroot", length, command_line);
    struct stat unused;
    return !root || stat(root, &unused) < 0 || is_same_file(root, kubelet_path(kubelet, "/"));
}

static void consider_process(struct kubelet *kubelet, const char *command_line)
{
    char **words = read_kubelet_words(kubelet, command_line);
    if (!words)
        return;
    const char *given = last_value(words, "root-dir"),
               *folder = kubelet_path(kubelet, given ? given : USUAL_FOLDER);
    if (is_on_host(kubelet, command_line) && (!kubelet->folder || is_same_file(kubelet->folder, folder))) {
        kubelet->words = words;
        kubelet->folder = folder;
    }
}

berth_status kubelet_find(struct kubelet *kubelet, berth_error *error)
{
    CLEANUP(text_free) struct text pattern = {0};
    for (const char *letter = kubelet->host_root; *letter; letter++)
        text_printf(&pattern, strchr("*?[\\", *letter) ? "\\%c" : "%c", *letter);
    text_puts(&pattern, "/proc/[0-9]*/cmdline");
    glob_t found;
    if (!pattern.failed && glob(pattern.data, 0, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc && !kubelet->words; i++)
            consider_process(kubelet, found.gl_pathv[i]);
        globfree(&found);
    }
    if (!kubelet->folder)
        kubelet->folder = kubelet_path(kubelet, USUAL_FOLDER);
    return kubelet->folder && !pattern.failed ? BERTH_OK : FAIL_MEMORY(error);
}

/* Appends the members that "a=1,b=2" stands for. Thresholds are written "a<1". */
static void put_pairs(struct text *json, char *pairs, bool are_switches)
{
    for (char *value; (value = strsep(&pairs, ","));) {
        const char *key = strsep(&value, "=<");
        key += strspn(key, " ");
        if (value && are_switches)
            json_put_bool(json, key, *value && strchr("1tT", *value));
        else if (value)
            json_put_string(json, key, value);
    }
}

/* "0:memory=1Gi,hugepages-1Gi=2Gi;1:memory=1Gi" */
static void put_reservations(struct text *json, char *reservations)
{
    for (char *limits; (limits = strsep(&reservations, ";"));) {
        json_open(json, NULL, '{');
        json_put_integer(json, "numaNode", strtol(strsep(&limits, ":"), NULL, 10));
        json_open(json, "limits", '{');
        put_pairs(json, limits, false);
        json_close(json, '}');
        json_close(json, '}');
    }
}

enum shape {
    WORD,
    NUMBER,
    PAIRS,
    SWITCHES,
    RESERVATIONS,
};

static const struct flag {
    const char *name, *key;
    enum shape shape;
} flags[] = {
    {"topology-manager-policy", "topologyManagerPolicy", WORD},
    {"topology-manager-scope", "topologyManagerScope", WORD},
    {"topology-manager-policy-options", "topologyManagerPolicyOptions", PAIRS},
    {"cpu-manager-policy", "cpuManagerPolicy", WORD},
    {"cpu-manager-policy-options", "cpuManagerPolicyOptions", PAIRS},
    {"reserved-cpus", "reservedSystemCPUs", WORD},
    {"memory-manager-policy", "memoryManagerPolicy", WORD},
    {"reserved-memory", "reservedMemory", RESERVATIONS},
    {"kube-reserved", "kubeReserved", PAIRS},
    {"system-reserved", "systemReserved", PAIRS},
    {"eviction-hard", "evictionHard", PAIRS},
    {"max-pods", "maxPods", NUMBER},
    {"pods-per-core", "podsPerCore", NUMBER},
    {"feature-gates", "featureGates", SWITCHES},
};

/* Repeated flags add up where they hold a map or a list. Takes their values apart in place. */
static void put_flag(struct text *json, char **words, const struct flag *flag)
{
    const char *last = last_value(words, flag->name);
    if (last && flag->shape == WORD)
        json_put_string(json, flag->key, last);
    if (last && flag->shape == NUMBER)
        json_put_integer(json, flag->key, strtol(last, NULL, 10));
    if (!last || flag->shape == WORD || flag->shape == NUMBER)
        return;
    json_open(json, flag->key, flag->shape == RESERVATIONS ? '[' : '{');
    for (char *value; (value = next_value(&words, flag->name));)
        if (flag->shape == RESERVATIONS)
            put_reservations(json, value);
        else
            put_pairs(json, value, flag->shape == SWITCHES);
    json_close(json, flag->shape == RESERVATIONS ? ']' : '}');
}

static const char *find_config_file(struct kubelet *kubelet)
{
    /* Of EKS and GKE. */
    static const char *const usual[] = {"/etc/kubernetes/kubelet/config.json",
                                        "/etc/kubernetes/kubelet/kubelet-config.json",
                                        "/home/kubernetes/kubelet-config.yaml"};
    if (kubelet->words) {
        const char *named = last_value(kubelet->words, "config");
        return named ? kubelet_path(kubelet, named) : NULL;
    }
    const char *path = arena_printf(&kubelet->arena, "%s/config.yaml", kubelet->folder);
    bool usual_folder = is_same_file(kubelet->folder, kubelet_path(kubelet, USUAL_FOLDER));
    for (size_t i = 0; usual_folder && i < COUNT_OF(usual) && path && !may_exist(path); i++)
        path = kubelet_path(kubelet, usual[i]);
    return path && may_exist(path) ? path : NULL;
}

berth_status kubelet_config(struct kubelet *kubelet, const berth_log *log, berth_config **config,
                            berth_error *error)
{
    const char *path = find_config_file(kubelet), *drop_ins = last_value(kubelet->words, "config-dir");
    if (!kubelet->words) {
        if (path)
            log_printf(log, BERTH_LOG_NOTE,
                       "no kubelet's process is in sight, so %s is taken without its flags", path);
        return path ? berth_config_open(path, log, config, error) : BERTH_OK;
    }
    if (drop_ins)
        log_printf(log, BERTH_LOG_WARNING,
                   "the drop-in files of %s are not applied; give the kubelet's /configz as --policy",
                   drop_ins);
    CLEANUP(berth_config_freep) berth_config *written = NULL;
    TRY(berth_config_open(path, log, &written, error));
    CLEANUP(text_free) struct text changes = {0};
    json_open(&changes, NULL, '{');
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        put_flag(&changes, kubelet->words, &flags[i]);
    json_close(&changes, '}');
    if (changes.failed)
        return FAIL_MEMORY(error);
    return error_wrap(error, berth_config_amend(written, changes.data, config, error), "the kubelet's flags");
}

void kubelet_free(struct kubelet *kubelet)
{
    arena_free(&kubelet->arena);
}
