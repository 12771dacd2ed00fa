/* The pods and containers that the runtime has told of. Pods go by UID and containers by name, since a
 * restart gives a sandbox or a container a new id. */
#include <inttypes.h>
#include <string.h>

#include "tools/agent/nri/plugin.h"

#define ANNOTATION_PREFIX "berth/"

bool set_string(char **string, const char *value)
{
    char *copy = value && *value ? strdup(value) : NULL;
    free(*string);
    *string = copy;
    return copy || !value || !*value;
}

bool is_same_string(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "") == 0;
}

berth_status plugin_open(struct plugin *plugin, const berth_machine *machine, const berth_config *config,
                         berth_error *error)
{
    const berth_machine_info *info = berth->machine_describe(machine);
    plugin->specs = (struct specs)SPECS_INIT;
    plugin->pool_is_stale = true;
    plugin->cpu_ids = calloc(info->cpu_count, sizeof *plugin->cpu_ids);
    for (size_t i = 0; i < info->numa_count; i++)
        text_printf(&plugin->all_numa_nodes, "%s%" PRIu32, i ? "," : "", info->numa_nodes[i]->id);
    if (!plugin->cpu_ids || plugin->all_numa_nodes.failed)
        return FAIL_MEMORY(error);
    const berth_node_options options = {.size = sizeof options,
                                        .machine = machine,
                                        .config = config,
                                        .node_name = plugin->settings.node_name};
    return berth->node_open(&options, &plugin->node, error);
}

void plugin_close(struct plugin *plugin)
{
    while (plugin->pods.count)
        pod_forget(plugin, plugin->pods.entries[0].value);
    table_free(&plugin->pods);
    table_free(&plugin->containers);
    specs_free(&plugin->specs);
    berth->node_close(plugin->node);
    text_free(&plugin->pool);
    text_free(&plugin->all_numa_nodes);
    free(plugin->cpu_ids);
}

const char *sandbox_uid(const Nri__Pod *sandbox)
{
    return *sandbox->uid ? sandbox->uid : sandbox->id;
}

static bool read_annotations(struct pod *pod, const Nri__Pod *sandbox)
{
    for (size_t i = 0; i < sandbox->n_annotations; i++) {
        const Nri__Pair *told = sandbox->annotations[i];
        pod->is_static |=
            strcmp(told->key, "kubernetes.io/config.source") == 0 && strcmp(told->value, "api") != 0;
        if (!starts_with(told->key, ANNOTATION_PREFIX))
            continue;
        Nri__Pair kept = {.key = arena_strdup(&pod->arena, told->key),
                          .value = arena_strdup(&pod->arena, told->value)};
        if (!kept.key || !kept.value || !APPEND(&pod->arena, pod->annotations, pod->annotation_count, kept))
            return false;
    }
    return true;
}

static bool read_sandbox(struct pod *pod, const Nri__Pod *sandbox)
{
    const char *cgroup = sandbox->os ? sandbox->os->cgroup_parent : "";
    struct amounts whole = {0};
    amounts_update(&whole, sandbox->os ? sandbox->os->pod_resources : NULL);
    pod->milli_cpus = whole.milli_cpus;
    pod->guaranteed = *cgroup && !strstr(cgroup, "burstable") && !strstr(cgroup, "besteffort");
    pod->namespace_name = arena_strdup(&pod->arena, *sandbox->namespace_ ? sandbox->namespace_ : "default");
    if (pod->namespace_name && read_annotations(pod, sandbox))
        pod->name = arena_strdup(&pod->arena, sandbox->name);
    return pod->name;
}

struct pod *pod_record(struct plugin *plugin, const char *uid, const Nri__Pod *sandbox)
{
    struct pod *pod = table_get(&plugin->pods, uid);
    if (!pod) {
        CLEANUP(arena_free) struct arena arena = {0};
        pod = ARENA_NEW(&arena, struct pod, 1);
        if (!pod || !(pod->uid = arena_strdup(&arena, uid)) || !table_put(&plugin->pods, pod->uid, pod))
            return NULL;
        pod->arena = arena;
        arena = (struct arena){0};
    }
    pod->last_event = clock_now();
    return !sandbox || pod->name || read_sandbox(pod, sandbox) ? pod : NULL;
}

bool pod_is_running(const struct pod *pod)
{
    const struct container *container;
    LIST_FOREACH (container, &pod->containers, entry)
        if (container->running)
            return true;
    return false;
}

static void forget_id(struct plugin *plugin, struct container *container)
{
    if (container->id) {
        table_remove(&plugin->containers, container->id);
        berth->remove_container(plugin->node, container->id, NULL);
    }
    free(STEAL(container->id));
    container->running = false;
}

static void container_free(struct plugin *plugin, struct container *container)
{
    forget_id(plugin, container);
    LIST_REMOVE(container, entry);
    free(container->sandbox_id);
    free(container->name);
    free(container->placed.cpus);
    free(container->placed.mems);
    free(container->applied.cpus);
    free(container->applied.mems);
    free(container);
}

void container_remove(struct plugin *plugin, struct container *container)
{
    (container->superseded ? container_free : forget_id)(plugin, container);
}

void pod_forget(struct plugin *plugin, struct pod *pod)
{
    pod_release(plugin, pod);
    for (struct container *container = LIST_FIRST(&pod->containers), *next; container; container = next) {
        next = LIST_NEXT(container, entry);
        container_free(plugin, container);
    }
    table_remove(&plugin->pods, pod->uid);
    berth->pod_free(pod->spec.pod);
    free(pod->sandbox_id);
    arena_free(&pod->device_arena);
    arena_free(&pod->arena);
}

static struct container *find_predecessor(const struct container *container)
{
    struct container *other = LIST_NEXT(container, entry);
    while (other && (other->superseded || !is_same_string(other->name, container->name)))
        other = LIST_NEXT(other, entry);
    return other;
}

/* The predecessor's stop may be still to come. Until then it runs in the shared pool. */
static void succeed(struct plugin *plugin, struct container *container, struct container *predecessor)
{
    plugin->has_updates |= predecessor->running;
    if (predecessor->running && container->created_at && container->created_at < predecessor->created_at) {
        container->superseded = true;
        return;
    }
    container->placed = predecessor->placed;
    predecessor->placed = (struct cpuset){0};
    predecessor->superseded = true;
    if (!predecessor->running)
        container_free(plugin, predecessor);
}

struct container *container_record(struct plugin *plugin, struct pod *pod, const Nri__Container *told)
{
    struct container *container = table_get(&plugin->containers, told->id);
    if (container)
        container_remove(plugin, container);
    container = calloc(1, sizeof *container);
    if (!container)
        return NULL;
    *container = (struct container){.pod = pod, .created_at = told->created_at, .running = *told->id};
    LIST_INSERT_HEAD(&pod->containers, container, entry);
    const Nri__Resources *resources = told->os ? told->os->resources : NULL;
    const Nri__Cpu *cpu = resources ? resources->cpu : NULL;
    amounts_update(&container->amounts, resources);
    container->has_quota = cpu && cpu->quota && cpu->quota->value > 0;
    if (!set_string(&container->id, told->id) || !set_string(&container->sandbox_id, told->pod_sandbox_id) ||
        !(container->name = strdup(told->name)) ||
        !set_string(&container->applied.cpus, cpu ? cpu->cpus : NULL) ||
        !set_string(&container->applied.mems, cpu ? cpu->mems : NULL) ||
        (container->id && !table_put(&plugin->containers, container->id, container))) {
        container_free(plugin, container);
        return NULL;
    }
    struct container *predecessor = find_predecessor(container);
    if (predecessor)
        succeed(plugin, container, predecessor);
    return container;
}
