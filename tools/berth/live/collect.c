/* berth collect: gathers a node's state into a folder for --snapshot. It only reads on the node. */
#include <errno.h>
#include <libgen.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os.h"
#include "rpc/grpc/client.h"
#include "rpc/pod_resources.pb-c.h"
#include "tools/berth/handles.h"
#include "tools/berth/live/client.h"
#include "tools/berth/live/commands.h"
#include "tools/berth/live/files.h"
#include "tools/berth/live/kubelet.h"
#include "tools/berth/live/message_json.h"

static const struct option_spec option_kubelet_dir = {
    "root-dir", "DIR",
    "The folder of the kubelet, or of a berth-agent, as seen from here. Default: that of the running "
    "kubelet, or "
    "else /var/lib/kubelet under the host's root."};
static const struct option_spec option_host_root = {
    "host-root", "DIR", "Where the node's root is mounted: /host under `kubectl debug`. Default: /."};
static const struct option_spec option_machine_xml = {
    "machine", "FILE", "hwloc XML to take in place of reading the hardware.", .letter = 'm'};
static const struct option_spec option_kubelet_config = {
    "policy", "FILE", "The kubelet's configuration, best from /configz. Default: its file and its flags.",
    .letter = 'p'};
static const struct option_spec option_pods = {
    "pods", "FILE", "The node's pods from `kubectl get pods`; - for standard input."};
static const struct option_spec option_ask_kubectl = {"node-name", "NAME",
                                                      "Ask kubectl for the pods of this node."};

enum {
    CALL_TIMEOUT_MS = 15000,
    MOST_ROUNDS = 3,
};

enum file {
    CPU_STATE,
    MEMORY_STATE,
    DEVICE_STATE,
    CHECKPOINT_COUNT,
    POD_RESOURCES = CHECKPOINT_COUNT,
    ALLOCATABLE,
    MACHINE,
    CONFIG,
    PODS,
    FILE_COUNT,
};

static const char *const file_names[FILE_COUNT] = {
    [CPU_STATE] = "cpu_manager_state",
    [MEMORY_STATE] = "memory_manager_state",
    [DEVICE_STATE] = (PLUGINS_FOLDER "/kubelet_internal_checkpoint"),
    [POD_RESOURCES] = "podresources.json",
    [ALLOCATABLE] = "allocatable.json",
    [MACHINE] = "machine.xml",
    [CONFIG] = "kubelet-config.yaml",
    [PODS] = "pods.json",
};

struct collection {
    struct invocation *call;
    const char *folder;
    struct kubelet kubelet;
    struct text files[FILE_COUNT]; /* empty for those that the node does not have */
};

static void collection_free(struct collection *collection)
{
    for (size_t i = 0; i < FILE_COUNT; i++)
        text_free(&collection->files[i]);
    kubelet_free(&collection->kubelet);
}

/* When memory runs out it returns "", so that using the path fails. */
static const char *path_in(struct collection *collection, const char *folder, const char *name)
{
    const char *path = arena_printf(&collection->kubelet.arena, "%s/%s", folder, name);
    return path ? path : "";
}

static berth_status read_checkpoints(struct collection *collection, bool *changed, berth_error *error)
{
    *changed = false;
    for (enum file file = 0; file < CHECKPOINT_COUNT; file++) {
        const char *path = path_in(collection, collection->kubelet.folder, file_names[file]);
        CLEANUP(text_free) struct text before = collection->files[file];
        collection->files[file] = (struct text){0};
        if (may_exist(path))
            TRY(read_whole_file(path, &collection->files[file], error));
        *changed |= strcmp(text_string(&before), text_string(&collection->files[file])) != 0;
    }
    return BERTH_OK;
}

static bool ask_pod_resources(struct collection *collection, const char *method, enum file file,
                              struct rpc_status *status)
{
    /* Those of the kubelet's own api.proto, which grpcurl prints. */
    static const struct json_name names[] = {{"pods", "podResources"},
                                             {"id", "ID"},
                                             {"claims", "dynamicResources"},
                                             {"resources", "claimResources"},
                                             {0}};
    const struct rpc_call call = {path_in(collection, collection->kubelet.folder, POD_RESOURCES_SOCKET),
                                  &v1__pod_resources_lister__descriptor, method,
                                  .timeout_ms = CALL_TIMEOUT_MS};
    CLEANUP(arena_free) struct arena arena = {0};
    const void *answer;
    text_clear(&collection->files[file]);
    if (rpc_unary(&call, &arena, &answer, status) != RPC_DONE)
        return false;
    message_json(&collection->files[file], answer, names);
    return true;
}

static berth_status ask_kubectl(const char *node_name, struct text *pods, berth_error *error)
{
    CLEANUP(text_free) struct text selector = {0};
    text_printf(&selector, "--field-selector=spec.nodeName=%s", node_name);
    char *words[] = {"kubectl", "get", "pods", "--all-namespaces", "--output=json", selector.data, NULL};
    CLEANUP(close_fd) int answer = memfd_create("pods", MFD_CLOEXEC);
    posix_spawn_file_actions_t actions;
    if (selector.failed || answer < 0 || posix_spawn_file_actions_init(&actions) != 0)
        return FAIL_MEMORY(error);
    pid_t kubectl = 0;
    int ending, failure = posix_spawn_file_actions_adddup2(&actions, answer, STDOUT_FILENO);
    if (!failure)
        failure = posix_spawnp(&kubectl, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    if ((errno = failure) || waitpid(kubectl, &ending, 0) < 0)
        return FAIL_ERRNO(error, "--node-name needs kubectl");
    if (ending)
        return FAIL(error, BERTH_SYSTEM_ERROR,
                    "kubectl could not list the pods; --pods takes a list from elsewhere");
    char path[sizeof "/proc/self/fd/2147483647"];
    snprintf(path, sizeof path, "/proc/self/fd/%d", answer);
    return read_whole_file(path, pods, error);
}

/* A pod that starts meanwhile would be in one file and not in another, so it reads again until the
 * checkpoints stay the same. */
static berth_status gather_state(struct collection *collection, berth_error *error)
{
    const berth_log *log = &collection->call->log;
    const char *node_name = option_value(&collection->call->arguments, &option_ask_kubectl);
    struct rpc_status status = {0};
    bool changed, answered = false;
    TRY(read_checkpoints(collection, &changed, error));
    changed = true;
    for (int round = 0; changed && round < MOST_ROUNDS; round++) {
        answered = ask_pod_resources(collection, "List", POD_RESOURCES, &status) &&
                   ask_pod_resources(collection, "GetAllocatableResources", ALLOCATABLE, &status);
        if (node_name)
            TRY(ask_kubectl(node_name, &collection->files[PODS], error));
        TRY(read_checkpoints(collection, &changed, error));
    }
    size_t bytes = 0;
    for (enum file file = 0; file <= POD_RESOURCES; file++)
        bytes += collection->files[file].length;
    if (!bytes)
        return FAIL(
            error, BERTH_NOT_FOUND,
            "%s has no kubelet's checkpoint, and PodResources gave no answer (%s); see --root-dir and "
            "--host-root",
            collection->kubelet.folder, status.message);
    if (!answered)
        log_printf(log, BERTH_LOG_WARNING,
                   "PodResources gave no answer, so free devices have no NUMA nodes: %s", status.message);
    if (changed)
        log_printf(log, BERTH_LOG_WARNING,
                   "pods kept starting or ending, so the files may contradict each other");
    return BERTH_OK;
}

static berth_status gather_machine(struct collection *collection, berth_error *error)
{
    const struct invocation *call = collection->call;
    const char *given = option_value(&call->arguments, &option_machine_xml);
    struct text *xml = &collection->files[MACHINE];
    if (given) {
        berth_machine *machine;
        TRY(read_whole_file(given, xml, error));
        TRY(berth_machine_parse(given, text_string(xml), xml->length, &call->log, &machine, error));
        berth_machine_free(machine);
        return BERTH_OK;
    }
    CLEANUP(berth_text_freep) char *exported = NULL;
    TRY(berth_machine_export(option_value(&call->arguments, &option_host_root), &exported, error));
    text_puts(xml, exported);
    return BERTH_OK;
}

/* Only the keys that bear on admission are kept: a configuration can hold credentials. */
static berth_status gather_config(struct collection *collection, berth_error *error)
{
    const struct invocation *call = collection->call;
    const char *given = option_value(&call->arguments, &option_kubelet_config);
    CLEANUP(client_free) struct client agent = {collection->kubelet.folder};
    const Berth__V1__Policy *policy;
    if (!given && may_exist(path_in(collection, agent.root, AGENT_SOCKET)) &&
        client_call(&agent, "GetPolicy", NULL, &policy, error) == BERTH_OK) {
        text_puts(&collection->files[CONFIG], policy->yaml);
        return BERTH_OK;
    }
    CLEANUP(berth_config_freep) berth_config *config = NULL;
    CLEANUP(berth_text_freep) char *yaml = NULL;
    TRY(given ? berth_config_open(given, &call->log, &config, error)
              : error_wrap(error, kubelet_config(&collection->kubelet, &call->log, &config, error),
                           "cannot work out the kubelet's configuration (--policy gives it)"));
    if (!config) {
        log_printf(&call->log, BERTH_LOG_WARNING,
                   "found no kubelet's configuration; add it with `kubectl get --raw "
                   "/api/v1/nodes/NODE/proxy/configz > %s/configz.json`",
                   collection->folder);
        return BERTH_OK;
    }
    TRY(berth_config_write(config, false, &yaml, error));
    text_puts(&collection->files[CONFIG], yaml);
    return BERTH_OK;
}

static bool is_within(const char *path, const char *folder)
{
    CLEANUP(freep) char *inner = realpath(path, NULL), *outer = NULL;
    CLEANUP(freep) char *above = strdup(path);
    /* A path that does not exist yet lies where its nearest existing parent does. */
    for (char *parent = above; !inner && parent && strchr(parent, '/') && parent[1];) {
        parent = dirname(parent);
        inner = realpath(parent, NULL);
    }
    if (!inner)
        inner = realpath(".", NULL);
    outer = realpath(folder, NULL);
    size_t length = outer ? strlen(outer) : 0;
    return inner && outer && strncmp(inner, outer, length) == 0 && (!inner[length] || inner[length] == '/');
}

/* A pod list may be there already, unless another is to be written. */
static berth_status check_destination(struct collection *collection, bool writes_pods, berth_error *error)
{
    if (is_within(collection->folder, collection->kubelet.folder))
        return FAIL(error, BERTH_BAD_INPUT, "%s is within the kubelet's own folder; collect into another",
                    collection->folder);
    for (enum file file = 0; file < FILE_COUNT; file++)
        if ((file != PODS || writes_pods) &&
            access(path_in(collection, collection->folder, file_names[file]), F_OK) == 0)
            return FAIL(error, BERTH_CONFLICT, "%s has a %s already; collect into a new folder",
                        collection->folder, file_names[file]);
    return BERTH_OK;
}

static berth_status write_files(struct collection *collection, berth_error *error)
{
    TRY(ensure_folder(collection->folder, ACCESSPERMS, error));
    if (collection->files[DEVICE_STATE].length)
        TRY(ensure_folder(path_in(collection, collection->folder, PLUGINS_FOLDER), ACCESSPERMS, error));
    for (enum file file = 0; file < FILE_COUNT; file++) {
        const struct text *content = &collection->files[file];
        const char *path = path_in(collection, collection->folder, file_names[file]);
        if (content->failed)
            return FAIL_MEMORY(error);
        if (!content->length)
            continue;
        /* These two have the containers' environment. */
        mode_t mode = file == PODS || file == DEVICE_STATE ? S_IRUSR | S_IWUSR : DEFFILEMODE;
        TRY(replace_file(path, content->data, content->length, mode, error));
        say_text(&collection->call->out, PLAIN, path);
        text_puts(&collection->call->out.text, "\n");
    }
    if (!may_exist(path_in(collection, collection->folder, file_names[PODS])))
        log_printf(&collection->call->log, BERTH_LOG_NOTE,
                   "for the pods' requests and the rejected pods, add `kubectl get pods -A -o json "
                   "--field-selector spec.nodeName=NODE > %s/pods.json`",
                   collection->folder);
    return BERTH_OK;
}

static berth_status run_collect(struct invocation *call, berth_error *error)
{
    const struct arguments *arguments = &call->arguments;
    const char *host_root = option_value(arguments, &option_host_root),
               *pods = option_value(arguments, &option_pods);
    bool asks_kubectl = option_given(arguments, &option_ask_kubectl);
    if (arguments->operand_count != 1)
        return FAIL(error, BERTH_BAD_INPUT, "give the one folder to write: berth collect DIR");
    if (pods && asks_kubectl)
        return FAIL(error, BERTH_BAD_INPUT, "--pods and --node-name each give the pod list; choose one");
    CLEANUP(collection_free)
    struct collection collection = {
        call,
        arguments->operands[0],
        {host_root ? host_root : "", option_value(arguments, &option_kubelet_dir)}};
    TRY(kubelet_find(&collection.kubelet, error));
    TRY(check_destination(&collection, pods || asks_kubectl, error));
    if (pods)
        TRY(read_whole_file(pods, &collection.files[PODS], error));
    if (pods && !collection.files[PODS].length)
        return FAIL_AT(error, pods, 0, "is empty; did the command that wrote it fail?");
    TRY(gather_state(&collection, error));
    TRY(gather_machine(&collection, error));
    TRY(gather_config(&collection, error));
    return write_files(&collection, error);
}

const struct command collect_command = {
    "collect",
    "DIR",
    "Gather a node's state into a folder for --snapshot",
    "Run it on the node, as root. It reads the hardware, the kubelet's configuration and checkpoints, and "
    "the "
    "PodResources API, and changes nothing there.",
    WORDS("sudo berth collect node-7", "berth collect --host-root /host --pods pods.json /tmp/node-7"),
    OPTIONS(&option_kubelet_dir, &option_host_root, &option_machine_xml, &option_kubelet_config, &option_pods,
            &option_ask_kubectl),
    run_collect,
};
