#include "tools/agent/nri/pinning.h"

#include <stdatomic.h>
#include <string.h>

#include "base/document/lookup.h"
#include "base/json_writer.h"
#include "tools/agent/command.h"
#include "tools/agent/nri/nri.h"
#include "tools/common/daemon/log.h"
#include "tools/common/daemon/prometheus.h"
#include "tools/common/files.h"

struct pinning {
    struct arena arena;
    struct nri *nri;
    struct events *events;
    const struct wakeup *changed;
    struct api_watcher slice_watcher;
    struct api_watch *slice_watch;
    atomic_bool pins;

    /* Of the thread that reads the kubelet. */
    bool decided;
    uint64_t inventory_hash;
};

static void record_event(void *context, const struct nri_event_on_pod *event)
{
    const struct pinning *pinning = context;
    events_warn(pinning->events, (struct event_subject){event->namespace_name, event->name, event->uid},
                event->reason, event->message);
}

static void note_change(void *context)
{
    const struct pinning *pinning = context;
    wakeup_raise(pinning->changed);
}

/* The slices tell on which NUMA node a claimed device is, which PodResources does not. */
static berth_status note_slice(void *context, const struct api_object *slice, berth_error *error)
{
    const struct pinning *pinning = context;
    CLEANUP(text_free) struct text json = {0};
    if (slice->deleted) {
        text_puts(&json, "{\"type\":\"DELETED\",\"object\":{\"apiVersion\":\"resource.k8s.io/v1\","
                         "\"kind\":\"ResourceSlice\",\"metadata\":{");
        json_put_string(&json, "name", slice->name);
        text_puts(&json, "}}}");
    } else {
        text_append(&json, slice->json, slice->length);
    }
    CLEANUP(release_reader) berth_reader *reader = NULL;
    const berth_step *step = NULL;
    TRY(json.failed ? FAIL_MEMORY(error) : berth->reader_new(NULL, &reader, error));
    berth_status status = berth->reader_add_text(reader, slice->name, json.data, json.length, error);
    if (status == BERTH_OK)
        status = berth->reader_next(reader, &step, error);
    if (status == BERTH_OK && step && step->object)
        status = (slice->deleted ? berth->node_retract : berth->node_apply)(nri_node(pinning->nri),
                                                                            step->object, error);
    if (status != BERTH_BAD_INPUT)
        return status;
    log_event("warning: the places of a ResourceSlice's devices are not known: %s", error->message);
    return BERTH_OK;
}

/* Sets `on` if the JSON has `key` at its top, with a value other than none. */
static berth_status note_if_on(const char *json, const char *key, bool *on, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const struct doc_node *root = NULL;
    if (doc_parse_one(&(struct doc_source){0}, json, strlen(json), &arena, &root) == BERTH_NO_MEMORY)
        return FAIL_MEMORY(error);
    const char *value = text_at(root, key);
    *on |= *value && strcasecmp(value, "none") != 0;
    return BERTH_OK;
}

struct managers {
    bool cpus, memory;
};

static berth_status note_config(const berth_config *config, struct managers *on, berth_error *error)
{
    CLEANUP(release_text) char *json = NULL;
    TRY(berth->config_write(config, true, &json, error));
    TRY(note_if_on(json, "cpuManagerPolicy", &on->cpus, error));
    return note_if_on(json, "memoryManagerPolicy", &on->memory, error);
}

static berth_status note_checkpoint(const struct reading *reading, enum state_file file, bool *on,
                                    berth_error *error)
{
    CLEANUP(text_free) struct text path = {0}, json = {0};
    text_printf(&path, "%s/%s", reading->kubelet.folder, state_file_names[file]);
    if (path.failed || read_whole_file(path.data, &json, NULL) == BERTH_NO_MEMORY)
        return FAIL_MEMORY(error);
    return note_if_on(text_string(&json), "policyName", on, error);
}

static void warn_of_refusal(struct pinning *pinning, struct managers on)
{
    CLEANUP(text_free) struct text message = {0};
    text_printf(
        &message,
        "berth refuses to pin while the kubelet's %s on, as both would set the same cpusets. Drain the "
        "node, set cpuManagerPolicy: none and memoryManagerPolicy: None, delete cpu_manager_state and "
        "memory_manager_state, and restart the kubelet.",
        !on.memory ? "CPU manager is"
        : !on.cpus ? "memory manager is"
                   : "CPU and memory managers are");
    log_event("warning: %s", text_string(&message));
    events_warn(pinning->events, (struct event_subject){0}, "PinningRefused", text_string(&message));
}

/* The kubelet's checkpoints tell too, where its configuration was not found or has been edited since. After a
 * failure the last decision stands. */
static berth_status decide(struct pinning *pinning, const struct reading *reading, berth_error *error)
{
    struct managers on = {0};
    if (reading->in_force.config)
        TRY(note_config(reading->in_force.config, &on, error));
    TRY(note_checkpoint(reading, STATE_CPUS, &on.cpus, error));
    TRY(note_checkpoint(reading, STATE_MEMORY, &on.memory, error));
    bool pins = !on.cpus && !on.memory;
    if (pinning->decided && pinning->pins == pins)
        return BERTH_OK;
    pinning->decided = true;
    pinning->pins = pins;
    nri_set_pinning(pinning->nri, pins);
    if (pins)
        log_event("the kubelet's CPU and memory managers are off, so berth pins containers");
    else
        warn_of_refusal(pinning, on);
    return BERTH_OK;
}

void pinning_follow_kubelet(struct pinning *pinning, const struct reading *reading)
{
    if (!pinning)
        return;
    const struct text *devices = &reading->state.files[STATE_ALLOCATABLE];
    uint64_t hash = hash_bytes(text_string(devices), devices->length);
    berth_error error = BERTH_ERROR_INIT;
    if (devices->length && hash != pinning->inventory_hash) {
        pinning->inventory_hash = hash;
        if (nri_set_devices(pinning->nri, devices->data, devices->length, &error) != BERTH_OK)
            log_event("warning: pods are placed without regard to the devices that stay free: %s",
                      error.message);
    }
    if (decide(pinning, reading, &error) != BERTH_OK)
        log_event("warning: cannot tell whether the kubelet pins: %s", error.message);
}

static berth_status read_policy(const char *path, berth_config **config, berth_error *error)
{
    CLEANUP(release_config) berth_config *given = NULL;
    struct managers on = {0};
    TRY(berth->config_open(path, &daemon_log, &given, error));
    TRY(note_config(given, &on, error));
    if (!on.cpus && !on.memory)
        return FAIL_AT(
            error, path, 0,
            "this policy pins nothing; for --nri it needs cpuManagerPolicy: static, memoryManagerPolicy: "
            "Static, or both. It is berth's policy, and not the kubelet's");
    /* With this key at any value, the kubelet chooses the devices. The report has its real value. */
    return berth->config_amend(given, "{kubeletTopologyManager: {}}", config, error);
}

berth_status pinning_open(const struct reading *reading, struct api_client *client, struct events *events,
                          const struct wakeup *changed, struct pinning **opened, berth_error *error)
{
    const struct arguments *arguments = reading->arguments;
    struct pinning *pinning = *opened = calloc(1, sizeof *pinning);
    if (!pinning)
        return FAIL_MEMORY(error);
    pinning->events = events;
    pinning->changed = changed;
    CLEANUP(release_config) berth_config *config = NULL;
    TRY(read_policy(option_value(arguments, &option_policy), &config, error));
    const struct nri_settings settings = {
        .socket = option_value(arguments, &option_nri),
        .root_dir = option_value(arguments, &option_root_dir),
        .pod_resources_socket = arena_strdup(&pinning->arena, reading->kubelet.pod_resources_socket),
        .node_name = option_value(arguments, &option_node_name),
        .record_event = record_event,
        .changed = note_change,
        .context = pinning,
    };
    const char *selector = arena_printf(&pinning->arena, "spec.nodeName=%s", settings.node_name);
    if (!selector || !settings.pod_resources_socket)
        return FAIL_MEMORY(error);
    TRY(nri_open(&settings, reading->in_force.machine, config, &pinning->nri, error));
    /* Decides now whether to pin, since the first reading may wait long for PodResources. */
    TRY(decide(pinning, reading, error));
    pinning->slice_watcher =
        (struct api_watcher){"resource.k8s.io/v1", "ResourceSlice", "resourceslices",  selector,
                             .optional = true,     note_slice,      .context = pinning};
    return api_watch_open(client, &pinning->slice_watcher, &pinning->slice_watch, error);
}

berth_status pinning_note_pod(struct pinning *pinning, const struct api_object *pod, berth_error *error)
{
    return pinning ? nri_note_pod(pinning->nri, pod, error) : BERTH_OK;
}

void pinning_note_caught_up(struct pinning *pinning, bool caught_up)
{
    if (pinning)
        nri_note_caught_up(pinning->nri, caught_up);
}

berth_status pinning_join(struct pinning *pinning, berth_node *kubelet, berth_node **joined,
                          berth_error *error)
{
    if (!pinning || !pinning->pins)
        return BERTH_OK;
    static const berth_unknown disconnected = {
        sizeof disconnected, BERTH_UNKNOWN_HELD, "cpu,memory,hugepages",
        "the agent is not connected to the container runtime, so new containers are not pinned",
        "see the log of the node's berth-agent, and whether the runtime has NRI enabled"};
    CLEANUP(release_node) berth_node *placed = NULL;
    CLEANUP(release_node) berth_node *whole = NULL;
    bool connected = nri_is_synchronized(pinning->nri);
    TRY(nri_foresee(pinning->nri, kubelet, &placed, error));
    TRY(berth->node_join(kubelet, placed, &whole, error));
    if (!connected)
        TRY(berth->node_add_unknown(whole, &disconnected, error));
    *joined = STEAL(whole);
    return BERTH_OK;
}

void pinning_put_metrics(struct pinning *pinning, struct text *page)
{
    if (pinning)
        put_single(page, "berth_nri_pinning", "gauge",
                   "1 while the agent pins containers through the runtime.",
                   pinning->pins && nri_is_synchronized(pinning->nri));
}

void pinning_close(struct pinning *pinning)
{
    if (!pinning)
        return;
    api_watch_close(pinning->slice_watch);
    nri_close(pinning->nri);
    arena_free(&pinning->arena);
    free(pinning);
}
