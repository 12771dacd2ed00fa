/* berth collect: gathers a node's state into a folder for --snapshot. It only reads on the node. */
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/os.h"
#include "tools/berth/cluster/cluster.h"
#include "tools/berth/live/client.h"
#include "tools/berth/live/commands.h"
#include "tools/berth/live/destination.h"
#include "tools/common/files.h"
#include "tools/common/kubelet/state.h"

static const struct option_spec option_kubelet_dir = {
    "root-dir", "DIR",
    "The folder of the kubelet, or of a berth-agent, as seen from here. Default: that of the running "
    "kubelet, or else /var/lib/kubelet under the host's root."};
static const struct option_spec option_host_root = {
    "host-root", "DIR", "Where the node's root is mounted: /host under `kubectl debug`. Default: /."};
static const struct option_spec option_machine_xml = {
    "machine", "FILE", "hwloc XML to take in place of reading the hardware.", .letter = 'm'};
static const struct option_spec option_kubelet_config = {
    "policy", "FILE", "The kubelet's configuration, best from /configz. Default: its file and its flags.",
    .letter = 'p'};
static const struct option_spec option_save_cluster = {
    "cluster", "DIR", "Save a whole cluster there, through kubectl, for the --cluster of other commands."};
static const struct option_spec option_pods = {
    "pods", "FILE", "The node's pods from `kubectl get pods`; - for standard input."};
static const struct option_spec option_ask_kubectl = {"node-name", "NAME",
                                                      "Ask kubectl for this node's pods and version."};
static const struct option_spec option_version_to_record = {
    "kubelet-version", "VERSION",
    "The kubelet's version, as `kubectl get nodes` shows it. Without it or --node-name, berth will decide as "
    "1.34."};

#define MACHINE_NAME "machine.xml"
#define CONFIG_NAME "kubelet-config.yaml"

struct collection {
    struct invocation *call;
    const char *folder;
    struct kubelet kubelet;
    struct kubelet_state state;
    struct text machine, config;
};

static void collection_free(struct collection *collection)
{
    text_free(&collection->machine);
    text_free(&collection->config);
    kubelet_state_free(&collection->state);
    kubelet_free(&collection->kubelet);
}

static berth_status list_pods(void *arguments, struct text *pods, berth_error *error)
{
    CLEANUP(text_free) struct text selector = {0};
    text_printf(&selector, "--field-selector=spec.nodeName=%s", option_value(arguments, &option_ask_kubectl));
    const char *const *words = WORDS("get", "pods", "--all-namespaces", "--output=json", selector.data);
    return selector.failed
               ? FAIL_MEMORY(error)
               : error_wrap(error, run_kubectl(arguments, words, pods, error),
                            "kubectl could not list the pods (--pods takes a list from elsewhere)");
}

static berth_status gather_state(struct collection *collection, berth_error *error)
{
    const berth_log *log = &collection->call->log;
    struct kubelet_state *state = &collection->state;
    struct arguments *arguments = &collection->call->arguments;
    const char *node_name = option_value(arguments, &option_ask_kubectl);
    TRY(kubelet_state_read(&collection->kubelet, state, node_name ? list_pods : NULL, arguments, error));
    const char *const *words = WORDS("get", "node", "--output=json", "--", node_name);
    if (node_name && run_kubectl(arguments, words, &state->files[STATE_NODE], NULL) != BERTH_OK)
        log_printf(log, BERTH_LOG_WARNING,
                   "kubectl could not get the node; --kubelet-version gives its version");
    if (!state->answered)
        log_printf(log, BERTH_LOG_WARNING,
                   "PodResources gave no answer, so free devices have no NUMA nodes: %s",
                   state->failure.message);
    if (!state->settled)
        log_printf(log, BERTH_LOG_WARNING,
                   "pods kept starting or ending, so the files may contradict each other");
    return BERTH_OK;
}

static berth_status gather_machine(struct collection *collection, berth_error *error)
{
    const struct invocation *call = collection->call;
    const char *given = option_value(&call->arguments, &option_machine_xml);
    struct text *xml = &collection->machine;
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
    const char *version = option_value(&call->arguments, &option_version_to_record);
    CLEANUP(client_free) struct client agent = {collection->kubelet.folder};
    const Berth__V1__Policy *policy;
    berth_status asked = !given && has_entry(agent.root, AGENT_SOCKET)
                             ? client_call(&agent, "GetPolicy", NULL, &policy, error)
                             : BERTH_NOT_FOUND;
    if (asked == BERTH_OK)
        text_puts(&collection->config, policy->yaml);
    if (asked == BERTH_OK || asked == BERTH_NO_MEMORY)
        return asked;
    CLEANUP(berth_config_freep) berth_config *config = NULL;
    CLEANUP(berth_text_freep) char *yaml = NULL;
    berth_config_source source = {sizeof source, given, .log = &call->log, .kubelet_version = version};
    TRY(given ? berth_config_read(&source, &config, error)
              : error_wrap(error, kubelet_config(&collection->kubelet, version, &call->log, &config, error),
                           "cannot work out the kubelet's configuration (--policy gives it)"));
    if (!config) {
        log_printf(&call->log, BERTH_LOG_WARNING,
                   "found no kubelet's configuration; add it with `kubectl get --raw "
                   "/api/v1/nodes/NODE/proxy/configz > %s/configz.json`",
                   collection->folder);
        return BERTH_OK;
    }
    TRY(berth_config_write(config, false, &yaml, error));
    text_puts(&collection->config, yaml);
    return BERTH_OK;
}

static bool is_within(const char *path, const char *folder)
{
    CLEANUP(freep) char *inner = realpath(path, NULL), *outer = NULL;
    char above[PATH_MAX];
    snprintf(above, sizeof above, "%s", path);
    /* A path that does not exist yet lies where its nearest existing parent does. */
    for (char *parent = above; !inner && strchr(parent, '/') && parent[1];) {
        parent = dirname(parent);
        inner = realpath(parent, NULL);
    }
    if (!inner)
        inner = realpath(".", NULL);
    outer = realpath(folder, NULL);
    size_t length = outer ? strlen(outer) : 0;
    return inner && outer && strncmp(inner, outer, length) == 0 && (!inner[length] || inner[length] == '/');
}

static berth_status check_absent(struct collection *collection, const char *name, berth_error *error)
{
    if (has_entry(collection->folder, name))
        return FAIL(error, BERTH_CONFLICT, "%s has a %s already; collect into a new folder",
                    collection->folder, name);
    return BERTH_OK;
}

/* What comes from the API server may be there already, unless it is to be written. */
static berth_status check_destination(struct collection *collection, enum state_file end, berth_error *error)
{
    if (is_within(collection->folder, collection->kubelet.folder))
        return FAIL(error, BERTH_BAD_INPUT, "%s is within the kubelet's own folder; collect into another",
                    collection->folder);
    for (enum state_file file = 0; file < end; file++)
        TRY(check_absent(collection, state_file_names[file], error));
    TRY(check_absent(collection, MACHINE_NAME, error));
    return check_absent(collection, CONFIG_NAME, error);
}

static berth_status write_file(struct destination *destination, const char *name, const struct text *content,
                               mode_t mode, berth_error *error)
{
    if (content->failed)
        return FAIL_MEMORY(error);
    return content->length ? destination_write(destination, name, content->data, content->length, mode, error)
                           : BERTH_OK;
}

static berth_status write_files(struct collection *collection, berth_error *error)
{
    const struct text *files = collection->state.files;
    CLEANUP(destination_free) struct destination destination = {collection->folder, &collection->call->out};
    TRY(write_file(&destination, MACHINE_NAME, &collection->machine, DEFFILEMODE, error));
    TRY(write_file(&destination, CONFIG_NAME, &collection->config, DEFFILEMODE, error));
    for (enum state_file file = 0; file < STATE_FILE_COUNT; file++) {
        /* These can have the containers' environment. */
        bool private = file == STATE_PODS || file == STATE_DEVICES || file == STATE_ALLOCATED;
        TRY(write_file(&destination, state_file_names[file], &files[file],
                       private ? S_IRUSR | S_IWUSR : DEFFILEMODE, error));
    }
    destination.complete = true;
    if (!has_entry(collection->folder, state_file_names[STATE_PODS]))
        log_printf(&collection->call->log, BERTH_LOG_WARNING,
                   "without a pod list, berth cannot tell what fits or which pods were rejected; add it with "
                   "`kubectl get pods -A -o json "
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
    const char *cluster_folder = option_value(arguments, &option_save_cluster);
    if (cluster_folder && (arguments->operand_count || host_root || pods || asks_kubectl))
        return FAIL(error, BERTH_BAD_INPUT,
                    "--cluster names the one folder to write, and reads no node's files");
    if (cluster_folder)
        return save_cluster(call, cluster_folder, error);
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
    TRY(check_destination(&collection,
                          asks_kubectl ? STATE_FILE_COUNT
                          : pods       ? STATE_NODE
                                       : STATE_PODS,
                          error));
    if (pods)
        TRY(read_whole_file(pods, &collection.state.files[STATE_PODS], error));
    if (pods && !collection.state.files[STATE_PODS].length)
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
    "the PodResources API, and changes nothing there.",
    WORDS("sudo berth collect --pods pods.json node-7",
          "berth collect --host-root /host --node-name gpu-07 /tmp/node-7",
          "kubectl berth collect --cluster saved/"),
    OPTIONS(&option_kubelet_dir, &option_host_root, &option_machine_xml, &option_kubelet_config, &option_pods,
            &option_ask_kubectl, &option_version_to_record, &option_save_cluster, &option_context,
            &option_kubeconfig),
    run_collect,
};
