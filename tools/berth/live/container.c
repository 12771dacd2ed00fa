/* berth add-container and berth remove-container: what a container runtime asks of an agent. */
#include <string.h>
#include <sys/stat.h>

#include "tools/berth/handles.h"
#include "tools/berth/live/client.h"
#include "tools/berth/live/commands.h"
#include "tools/common/columns.h"
#include "tools/common/files.h"
#include "tools/common/message_json.h"

static const struct option_spec option_id = {
    "id", "ID", "The runtime's id for the container. Default: NAMESPACE/NAME/CONTAINER."};
static const struct option_spec option_oci_config = {
    "oci-config", "FILE", "Write the settings into this config.json of an OCI bundle, in place."};

static void start_row(struct output *out, const char *label)
{
    say_text(out, BOLD, label);
    next_cell(out);
}

static void say_pairs(struct output *out, const char *label, const berth_key_value *const *pairs,
                      size_t count)
{
    for (size_t i = 0; i < count; i++) {
        start_row(out, label);
        say(out, PLAIN, "%s=%s", pairs[i]->key, pairs[i]->value);
        end_row(out);
    }
}

static void say_path(struct output *out, const char *label, const char *host, const char *inside,
                     const char *how)
{
    start_row(out, label);
    say(out, PLAIN, "%s at %s (%s)", host, inside, how);
    end_row(out);
}

static void say_runtime(struct output *out, const berth_runtime *runtime)
{
    struct columns columns = columns_begin(out);
    start_row(out, "cpus");
    say_ids(out, runtime->cpus, "any");
    say_text(out, FAINT, runtime->exclusive_cpus ? " (exclusive)" : " (shared)");
    end_row(out);
    start_row(out, "memory nodes");
    say_ids(out, runtime->memory_nodes, "any");
    end_row(out);
    say_pairs(out, "environment", runtime->environment, runtime->environment_count);
    for (size_t i = 0; i < runtime->mount_count; i++) {
        const berth_mount *mount = runtime->mounts[i];
        say_path(out, "mount", mount->host_path, mount->container_path, mount->read_only ? "ro" : "rw");
    }
    for (size_t i = 0; i < runtime->device_node_count; i++) {
        const berth_device_node *node = runtime->device_nodes[i];
        say_path(out, "device", node->host_path, node->container_path, node->permissions);
    }
    say_pairs(out, "annotation", runtime->annotations, runtime->annotation_count);
    for (size_t i = 0; i < runtime->cdi_device_count; i++) {
        start_row(out, "CDI device");
        say_text(out, PLAIN, runtime->cdi_devices[i]);
        end_row(out);
    }
    columns_align(out, &columns);
}

/* Editing with no settings shows a faulty file before the agent is asked. */
static berth_status read_bundle(const char *path, struct text *config, berth_error *error)
{
    if (strcmp(path, "-") == 0)
        return FAIL(error, BERTH_BAD_INPUT, "--oci-config is edited in place, so it must be a file");
    TRY(read_whole_file(path, config, error));
    if (strlen(text_string(config)) != config->length)
        return FAIL_AT(error, path, 0, "has a NUL byte; an OCI config.json is JSON in UTF-8");
    CLEANUP(berth_text_freep) char *edited = NULL;
    berth_status status =
        berth_runtime_edit_oci(&(berth_runtime){sizeof(berth_runtime)}, text_string(config), &edited, error);
    return error_wrap(error, status, "%s", path);
}

static berth_status write_bundle(const char *path, const struct text *config, const berth_runtime *runtime,
                                 berth_error *error)
{
    CLEANUP(berth_text_freep) char *edited = NULL;
    TRY(error_wrap(error, berth_runtime_edit_oci(runtime, text_string(config), &edited, error), "%s", path));
    CLEANUP(freep) char *target = realpath(path, NULL);
    return replace_file(target ? target : path, edited, strlen(edited), S_IRUSR | S_IWUSR, error);
}

static berth_status add_container(const struct arguments *arguments, struct client *client,
                                  const Berth__V1__Runtime **answer, berth_error *error)
{
    Berth__V1__Pod pod = pod_called(arguments->operands[0], false);
    Berth__V1__AddContainerRequest request = BERTH__V1__ADD_CONTAINER_REQUEST__INIT;
    request.pod = &pod;
    request.container = arguments->operands[1];
    request.container_id = (char *)option_value(arguments, &option_id);
    if (!request.container_id)
        request.container_id =
            arena_printf(&client->arena, "%s/%s/%s", pod.namespace_, pod.name, request.container);
    return request.container_id ? client_call(client, "AddContainer", &request, answer, error)
                                : FAIL_MEMORY(error);
}

static berth_status run_add_container(struct invocation *call, berth_error *error)
{
    const struct arguments *arguments = &call->arguments;
    const char *bundle = option_value(arguments, &option_oci_config);
    if (arguments->operand_count != 2)
        return FAIL(error, BERTH_BAD_INPUT, "give a pod and one of its containers, as in ml/train main");
    CLEANUP(text_free) struct text config = {0};
    if (bundle)
        TRY(read_bundle(bundle, &config, error));
    CLEANUP(client_free) struct client client = {option_value(arguments, &option_agent_dir)};
    const Berth__V1__Runtime *answer;
    berth_runtime runtime;
    TRY(add_container(arguments, &client, &answer, error));
    if (!runtime_from_message(answer, &client.arena, &runtime))
        return FAIL_MEMORY(error);
    if (output_format(arguments) == FORMAT_JSON)
        message_json(&call->out.text, answer, NULL);
    else
        say_runtime(&call->out, &runtime);
    return bundle ? write_bundle(bundle, &config, &runtime, error) : BERTH_OK;
}

const struct command add_container_command = {
    "add-container",
    "POD CONTAINER",
    "Get a container's settings from a running berth-agent, or write them into an OCI bundle",
    "POD is [NAMESPACE/]NAME. Call it before each start of the container: plugins that ask for it are told.",
    WORDS("berth add-container --root-dir /var/lib/berth ml/train main --oci-config bundle/config.json"),
    OPTIONS(&option_agent_dir, &option_id, &option_oci_config, &option_output),
    run_add_container,
};

static berth_status run_remove_container(struct invocation *call, berth_error *error)
{
    if (!call->arguments.operand_count)
        return FAIL(error, BERTH_BAD_INPUT, "give the id of a container");
    CLEANUP(client_free) struct client client = {option_value(&call->arguments, &option_agent_dir)};
    Berth__V1__RemoveContainerRequest request = BERTH__V1__REMOVE_CONTAINER_REQUEST__INIT;
    for (char **id = call->arguments.operands; *id; id++) {
        const Berth__V1__Empty *answer;
        request.container_id = *id;
        TRY(client_call(&client, "RemoveContainer", &request, &answer, error));
    }
    return BERTH_OK;
}

const struct command remove_container_command = {
    "remove-container",
    "ID...",
    "Tell a running berth-agent that a container has ended",
    "Its pod keeps what it holds, since the container may be started again.",
    WORDS("berth remove-container --root-dir /var/lib/berth ml/train/main"),
    OPTIONS(&option_agent_dir),
    run_remove_container,
};
