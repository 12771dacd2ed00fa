/* Lets a test drive a manager: manager_driver ROOT TIMEOUT_MS reads commands, runs each on a thread of its
 * own, and writes their results and the manager's events, all as lines of JSON. The end of input closes the
 * manager. */
#include <jansson.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "plugins/dra_driver.h"
#include "tests/support/outcome_name.h"

enum {
    MAX_COMMANDS = 4096
};

struct command {
    pthread_t thread;
    struct plugin_manager *manager;
    json_t *fields;
    const char *name;
    struct arena arena;
    berth_error error;
    json_t *result;
};

static pthread_mutex_t serving_or_stopping = PTHREAD_MUTEX_INITIALIZER;

static void emit(json_t *line)
{
    flockfile(stdout);
    json_dumpf(line, stdout, JSON_COMPACT);
    puts("");
    fflush(stdout);
    funlockfile(stdout);
    json_decref(line);
}

static void on_log(void *context, berth_log_level level, const char *message)
{
    (void)context;
    emit(json_pack("{ss si ss}", "event", "log", "level", (int)level, "message", message));
}

static void on_listed(void *context, const char *resource, const struct plugin_device *devices, size_t count)
{
    (void)context;
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *nodes = json_array();
        for (size_t n = 0; n < devices[i].numa_nodes.count; n++)
            json_array_append_new(nodes, json_integer(devices[i].numa_nodes.ids[n]));
        json_array_append_new(list, json_pack("[sbo]", devices[i].id, devices[i].healthy, nodes));
    }
    emit(json_pack("{ss ss so}", "event", "listed", "name", resource, "devices", list));
}

static void on_lost(void *context, const char *resource)
{
    (void)context;
    emit(json_pack("{ss ss}", "event", "lost", "name", resource));
}

static void on_driver(void *context, const char *driver)
{
    (void)context;
    emit(json_pack("{ss ss}", "event", "driver", "name", driver));
}

static void on_call(void *context, const struct plugin_call_report *report)
{
    (void)context;
    emit(json_pack("{ss ss ss ss sI}", "event", "call", "name", report->plugin, "method", report->method,
                   "outcome", rpc_outcome_name(report->outcome), "nanoseconds",
                   (json_int_t)report->nanoseconds));
}

static struct plugin_strings strings_at(struct command *command, const char *key)
{
    const json_t *list = json_object_get(command->fields, key);
    const char **items = ARENA_NEW(&command->arena, const char *, json_array_size(list));
    for (size_t i = 0; i < json_array_size(list); i++)
        items[i] = json_string_value(json_array_get(list, i));
    return (struct plugin_strings){items, json_array_size(list)};
}

static json_t *strings_json(struct plugin_strings strings)
{
    json_t *list = json_array();
    for (size_t i = 0; i < strings.count; i++)
        json_array_append_new(list, json_string(strings.items[i]));
    return list;
}

static json_t *pairs_json(const berth_key_value *pairs, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_pack("[ss]", pairs[i].key, pairs[i].value));
    return list;
}

static berth_status do_serve(struct command *command)
{
    pthread_mutex_lock(&serving_or_stopping);
    berth_status status = plugin_manager_serve(command->manager, &command->error);
    pthread_mutex_unlock(&serving_or_stopping);
    return status;
}

static berth_status do_options(struct command *command)
{
    struct plugin_options options;
    if (device_plugin_options(command->manager, command->name, &options))
        command->result = json_pack("{sb sb}", "pre_start", options.pre_start_required, "prefer",
                                    options.offers_preference);
    return BERTH_OK;
}

static berth_status do_prefer(struct command *command)
{
    struct plugin_choice choice = {strings_at(command, "available"), strings_at(command, "must_include"),
                                   (size_t)json_integer_value(json_object_get(command->fields, "size"))};
    struct plugin_strings preferred;
    TRY(device_plugin_get_preferred_allocation(command->manager, command->name, &choice, &command->arena,
                                               &preferred, &command->error));
    command->result = strings_json(preferred);
    return BERTH_OK;
}

static berth_status do_allocate(struct command *command)
{
    struct plugin_allocation given;
    TRY(device_plugin_allocate(command->manager, command->name, strings_at(command, "ids"), &command->arena,
                               &given, &command->error));
    json_t *mounts = json_array(), *nodes = json_array();
    for (const berth_mount *m = given.mounts; m < given.mounts + given.mount_count; m++)
        json_array_append_new(mounts, json_pack("[ssb]", m->container_path, m->host_path, m->read_only));
    for (const berth_device_node *n = given.device_nodes; n < given.device_nodes + given.device_node_count;
         n++)
        json_array_append_new(nodes, json_pack("[sss]", n->container_path, n->host_path, n->permissions));
    command->result =
        json_pack("{so so so so so}", "envs", pairs_json(given.envs, given.env_count), "mounts", mounts,
                  "nodes", nodes, "annotations", pairs_json(given.annotations, given.annotation_count), "cdi",
                  strings_json(given.cdi_devices));
    return BERTH_OK;
}

static berth_status do_pre_start(struct command *command)
{
    return device_plugin_pre_start_container(command->manager, command->name, strings_at(command, "ids"),
                                             &command->error);
}

static berth_status do_has_driver(struct command *command)
{
    command->result = json_boolean(dra_driver_is_registered(command->manager, command->name));
    return BERTH_OK;
}

static json_t *result_json(const struct driver_result *result)
{
    json_t *devices = json_array();
    for (size_t i = 0; i < result->device_count; i++) {
        const struct driver_device *device = &result->devices[i];
        json_array_append_new(devices, json_pack("[osso]", strings_json(device->requests), device->pool,
                                                 device->name, strings_json(device->cdi_ids)));
    }
    return json_pack("{ss ss? so}", "outcome", rpc_outcome_name(result->outcome), "error", result->error,
                     "devices", devices);
}

static berth_status call_driver(struct command *command, __typeof__(dra_node_prepare_resources) *call)
{
    struct arena *arena = &command->arena;
    struct plugin_strings names = strings_at(command, "claims");
    struct driver_claim *claims = ARENA_NEW(arena, struct driver_claim, names.count);
    struct driver_result *results = ARENA_NEW(arena, struct driver_result, names.count);
    for (size_t i = 0; i < names.count; i++)
        claims[i] =
            (struct driver_claim){"team", names.items[i], arena_printf(arena, "uid-%s", names.items[i])};
    berth_status status =
        call(command->manager, command->name, claims, names.count, arena, results, &command->error);
    command->result = json_array();
    for (size_t i = 0; i < names.count; i++)
        json_array_append_new(command->result, result_json(&results[i]));
    return status;
}

static berth_status do_prepare(struct command *command)
{
    return call_driver(command, dra_node_prepare_resources);
}

static berth_status do_unprepare(struct command *command)
{
    return call_driver(command, dra_node_unprepare_resources);
}

static void emit_result(json_int_t id, berth_status status, const berth_error *error, json_t *result)
{
#define STATUS_NAME(name, text) #name,
    static const char *const names[] = {BERTH_STATUSES(STATUS_NAME)};
    emit(json_pack("{ss sI ss ss so?}", "event", "result", "id", id, "status",
                   names[status] + strlen("BERTH_"), "message", error->message, "value", result));
}

static void *run_command(void *argument)
{
    static const struct {
        const char *verb;
        berth_status (*run)(struct command *);
    } verbs[] = {
        {"serve", do_serve},         {"options", do_options},       {"prefer", do_prefer},
        {"allocate", do_allocate},   {"pre_start", do_pre_start},   {"prepare", do_prepare},
        {"unprepare", do_unprepare}, {"has_driver", do_has_driver},
    };
    struct command *command = argument;
    json_int_t id;
    const char *verb;
    if (json_unpack(command->fields, "{sI ss ss}", "id", &id, "verb", &verb, "name", &command->name) < 0)
        abort();
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        if (strcmp(verbs[i].verb, verb) == 0) {
            berth_status status = verbs[i].run(command);
            emit_result(id, status, &command->error, command->result);
        }
    }
    arena_free(&command->arena);
    json_decref(command->fields);
    return NULL;
}

static void obey(struct plugin_manager *manager)
{
    static struct command *commands[MAX_COMMANDS];
    size_t count = 0;
    for (json_t *fields;
         count < MAX_COMMANDS && (fields = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL));) {
        struct command *command = commands[count++] = malloc(sizeof *command);
        *command = (struct command){.manager = manager, .fields = fields};
        pthread_create(&command->thread, NULL, run_command, command);
    }
    pthread_mutex_lock(&serving_or_stopping);
    plugin_manager_stop(manager);
    pthread_mutex_unlock(&serving_or_stopping);
    for (size_t i = 0; i < count; i++) {
        pthread_join(commands[i]->thread, NULL);
        free(STEAL(commands[i]));
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    json_object_seed(1);
    unsigned ms = (unsigned)strtoul(argv[2], NULL, 10);
    const struct plugin_manager_settings settings = {
        .root = argv[1],
        .timeouts = {ms, ms, ms, ms, ms, ms, ms},
        .log = &(berth_log){sizeof(berth_log), on_log},
        .events = {NULL, on_listed, on_lost, on_driver, on_call},
    };
    berth_error error = BERTH_ERROR_INIT;
    CLEANUP(plugin_manager_closep) struct plugin_manager *manager = NULL;
    berth_status status = plugin_manager_open(&manager, &settings, &error);
    emit_result(0, status, &error, NULL);
    if (manager)
        obey(manager);
    return 0;
}
