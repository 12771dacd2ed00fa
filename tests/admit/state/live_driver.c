/* A live node for pytest: JSON commands on standard input, each run on a thread of its own, and JSON events
 * on standard output. Arguments: root directory, machine YAML, policy YAML, inventory YAML. */
#include <berth/hook.h>

#include <jansson.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

enum {
    MOST_COMMANDS = 4096
};

static berth_node *node;

static void emit(json_t *event)
{
    flockfile(stdout);
    json_dumpf(event, stdout, JSON_COMPACT);
    putchar('\n');
    fflush(stdout);
    funlockfile(stdout);
    json_decref(event);
}

static json_t *ids_json(berth_id_list list)
{
    char text[1024];
    berth_format_ids(list, text, sizeof text);
    return json_string(text);
}

static json_t *list_json(const void *items, size_t count, json_t *(*convert)(const void *))
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, convert(((const void *const *)items)[i]));
    return list;
}

static json_t *string_json(const void *string)
{
    return json_string(string);
}

static json_t *grant_json(const void *item)
{
    const berth_device_grant *grant = item;
    return list_json(grant->ids, grant->id_count, string_json);
}

static json_t *placement_json(const void *item)
{
    const berth_placement *placement = item;
    return json_pack("{so so}", "cpus", ids_json(placement->cpus), "devices",
                     list_json(placement->devices, placement->device_count, grant_json));
}

static json_t *claimed_json(const void *item)
{
    return json_string(((const berth_claimed_device *)item)->device);
}

static json_t *claim_json(const void *item)
{
    const berth_claim_allocation *claim = item;
    return list_json(claim->devices, claim->device_count, claimed_json);
}

static json_t *decision_json(const berth_decision *decision)
{
    const berth_cause *cause = decision->cause_count ? decision->causes[0] : &(berth_cause){0};
    return json_pack("{ss ss? so so sb ss? ss?}", "name", decision->name, "reason", decision->reason,
                     "containers", list_json(decision->containers, decision->container_count, placement_json),
                     "claims", list_json(decision->claims, decision->claim_count, claim_json),
                     "blames_plugin", cause->kind == BERTH_CAUSE_PLUGIN, "resource", cause->resource,
                     "detail", cause->detail);
}

static json_t *pair_json(const void *item)
{
    const berth_key_value *pair = item;
    return json_pack("[ss]", pair->key, pair->value);
}

static json_t *mount_json(const void *item)
{
    const berth_mount *mount = item;
    return json_pack("[ssb]", mount->container_path, mount->host_path, mount->read_only);
}

static json_t *device_node_json(const void *item)
{
    const berth_device_node *device = item;
    return json_pack("[sss]", device->container_path, device->host_path, device->permissions);
}

static json_t *device_json(const void *item)
{
    const berth_device_view *device = item;
    return json_pack("{ss ss? so sb sb}", "id", device->id, "pci", device->pci_address, "numa",
                     ids_json(device->numa_nodes), "healthy", device->healthy, "held", device->held);
}

static json_t *pod_json(const void *item)
{
    return decision_json(((const berth_held_pod *)item)->decision);
}

static json_t *prepared_json(const void *item)
{
    const berth_prepared_device *device = item;
    return json_pack("[sssso]", device->claim, device->driver, device->pool, device->device,
                     list_json(device->cdi_devices, device->cdi_device_count, string_json));
}

static const char *field(json_t *command, const char *key)
{
    return json_string_value(json_object_get(command, key));
}

static berth_status take_step(const berth_step *step, unsigned flags, json_t **result, berth_error *error)
{
    if (step->kind == BERTH_STEP_APPLY)
        return berth_node_apply(node, step->object, error);
    if (step->kind == BERTH_STEP_RETRACT)
        return berth_node_retract(node, step->object, error);
    if (step->kind == BERTH_STEP_REMOVE)
        return berth_remove_pod_named(node, step->namespace_name, step->name, error);
    const berth_decision *decision;
    TRY(berth_admit(node, step->pod, flags, &decision, error));
    json_decref(*result);
    *result = decision_json(decision);
    berth_decision_free(decision);
    return BERTH_OK;
}

DEFINE_CLEANUP(berth_reader *, berth_reader_free)
DEFINE_CLEANUP(const berth_runtime *, berth_runtime_free)

/* The result is the last pod's decision. */
static berth_status play(json_t *command, json_t **result, berth_error *error)
{
    CLEANUP(berth_reader_freep) berth_reader *reader = NULL;
    const char *text = field(command, "text");
    TRY(berth_reader_new(NULL, &reader, error));
    berth_reader_take_volumes(reader);
    TRY(berth_reader_add_text(reader, "input", text, strlen(text), error));
    for (const berth_step *step;;) {
        TRY(berth_reader_next(reader, &step, error));
        if (!step)
            return BERTH_OK;
        TRY(take_step(step, (unsigned)json_integer_value(json_object_get(command, "flags")), result, error));
    }
}

static berth_status add_container(json_t *command, json_t **result, berth_error *error)
{
    CLEANUP(berth_runtime_freep) const berth_runtime *runtime = NULL;
    CLEANUP(freep) char *edited = NULL;
    TRY(berth_add_container(node, field(command, "uid"), field(command, "container"),
                            field(command, "container_id"), &runtime, error));
    if (field(command, "config"))
        TRY(berth_runtime_edit_oci(runtime, field(command, "config"), &edited, error));
    *result =
        json_pack("{so so so so so so so ss?}", "cpus", ids_json(runtime->cpus), "mems",
                  ids_json(runtime->memory_nodes), "env",
                  list_json(runtime->environment, runtime->environment_count, pair_json), "mounts",
                  list_json(runtime->mounts, runtime->mount_count, mount_json), "devices",
                  list_json(runtime->device_nodes, runtime->device_node_count, device_node_json),
                  "annotations", list_json(runtime->annotations, runtime->annotation_count, pair_json), "cdi",
                  list_json(runtime->cdi_devices, runtime->cdi_device_count, string_json), "config", edited);
    return BERTH_OK;
}

static berth_status show_view(json_t *command, json_t **result, berth_error *error)
{
    (void)command;
    const berth_view *view;
    TRY(berth_node_view(node, &view, error));
    json_t *free_memory = json_array();
    for (size_t i = 0; i < view->resource_count; i++)
        for (size_t numa = 0;
             strcmp(view->resources[i]->name, "memory") == 0 && numa < view->machine->numa_count; numa++)
            json_array_append_new(free_memory, json_integer(view->resources[i]->numa_free[numa]));
    *result = json_pack("{so so so so so}", "free_cpus", ids_json(view->free_cpus), "free_memory",
                        free_memory, "devices", list_json(view->devices, view->device_count, device_json),
                        "pods", list_json(view->pods, view->pod_count, pod_json), "reserved",
                        list_json(view->reserved_pods, view->reserved_pod_count, pod_json));
    berth_view_free(view);
    return BERTH_OK;
}

static berth_status show_prepared(json_t *command, json_t **result, berth_error *error)
{
    const berth_prepared *prepared;
    TRY(berth_list_prepared(node, field(command, "uid"), &prepared, error));
    *result = list_json(prepared->devices, prepared->device_count, prepared_json);
    berth_prepared_free(prepared);
    return BERTH_OK;
}

static berth_status carry_out(json_t *command, json_t **result, berth_error *error)
{
    static const struct {
        const char *name;
        berth_status (*run)(json_t *command, json_t **result, berth_error *error);
    } verbs[] = {{"play", play}, {"add", add_container}, {"view", show_view}, {"prepared", show_prepared}};
    const char *verb = field(command, "verb");
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        if (strcmp(verb, verbs[i].name) == 0)
            return verbs[i].run(command, result, error);
    if (strcmp(verb, "remove") == 0)
        return berth_remove_pod(node, field(command, "uid"), error);
    if (strcmp(verb, "keep_none") == 0)
        return berth_keep_pods(node, NULL, 0, error);
    berth_node_interrupt(node);
    return BERTH_OK;
}

static void emit_result(json_t *id, berth_status status, const berth_error *error, json_t *value)
{
    emit(json_pack("{ss sO? ss ss so?}", "event", "result", "id", id, "status", berth_status_text(status),
                   "message", status == BERTH_OK ? "" : error->message, "value", value));
}

static void *run_command(void *command)
{
    berth_error error = BERTH_ERROR_INIT;
    json_t *result = NULL;
    berth_status status = carry_out(command, &result, &error);
    emit_result(json_object_get(command, "id"), status, &error, result);
    json_decref(command);
    return NULL;
}

static void write_log(void *context, berth_log_level level, const char *message)
{
    (void)context, (void)level;
    emit(json_pack("{ss ss}", "event", "log", "message", message));
}

static void pool_changed(void *context, berth_id_list cpus)
{
    (void)context;
    emit(json_pack("{ss so}", "event", "pool", "cpus", ids_json(cpus)));
}

static void plugin_called(void *context, const char *plugin, const char *method, berth_call_outcome outcome,
                          int64_t nanoseconds)
{
    (void)context, (void)nanoseconds;
    emit(json_pack("{ss ss ss sb}", "event", "call", "plugin", plugin, "method", method, "uncertain",
                   outcome == BERTH_CALL_UNCERTAIN));
}

DEFINE_CLEANUP(berth_machine *, berth_machine_free)
DEFINE_CLEANUP(berth_config *, berth_config_free)
DEFINE_CLEANUP(berth_inventory *, berth_inventory_free)

static berth_status start(char **arguments, berth_error *error)
{
    CLEANUP(berth_machine_freep) berth_machine *machine = NULL;
    CLEANUP(berth_config_freep) berth_config *config = NULL;
    CLEANUP(berth_inventory_freep) berth_inventory *inventory = NULL;
    TRY(berth_machine_parse("machine", arguments[2], strlen(arguments[2]), NULL, &machine, error));
    TRY(berth_config_parse("policy", arguments[3], strlen(arguments[3]), NULL, &config, error));
    if (*arguments[4])
        TRY(berth_inventory_parse("inventory", arguments[4], strlen(arguments[4]), machine, NULL, &inventory,
                                  error));
    const berth_log log = {sizeof log, write_log};
    const berth_node_options options = {sizeof options, machine, config, inventory, &log};
    const berth_live_options live = {sizeof live, arguments[1], .shared_pool_changed = pool_changed,
                                     .plugin_called = plugin_called};
    TRY(berth_node_open_live(&options, &live, &node, error));
    return berth_node_listen(node, error);
}

int main(int count, char **arguments)
{
    static pthread_t threads[MOST_COMMANDS];
    size_t started = 0;
    berth_error error = BERTH_ERROR_INIT;
    berth_status status = count == 5 ? start(arguments, &error) : BERTH_BAD_INPUT;
    emit_result(NULL, status, &error, NULL);
    for (json_t *command; status == BERTH_OK && started < MOST_COMMANDS &&
                          (command = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL));)
        started += pthread_create(&threads[started], NULL, run_command, command) == 0;
    berth_node_interrupt(node);
    while (started)
        pthread_join(threads[--started], NULL);
    berth_node_close(node);
    return 0;
}
