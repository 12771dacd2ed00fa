#include "tools/berth/cluster/must_gather.h"

#include <fnmatch.h>
#include <jansson.h>
#include <unistd.h>

#include "base/unknowns.h"
#include "tools/berth/progress.h"
#include "tools/common/files.h"

static const char remedy[] = "run berth-agent in the cluster, or `berth collect` on the node";

static const char *const sysinfo_files[] = {
    "machineinfo.json",
    "proc/meminfo",
    "sys/devices/system/node/*",
    "sys/devices/system/cpu/online",
    "sys/devices/system/cpu/*/online",
    "sys/devices/system/cpu/*/topology/physical_package_id",
    "sys/devices/system/cpu/*/topology/thread_siblings*",
    "sys/devices/system/cpu/*/cache/index?/level",
    "sys/devices/system/cpu/*/cache/index3/id",
    "sys/devices/system/cpu/*/cache/index3/shared_cpu_*",
    "sys/kernel/mm/hugepages/*",
    "sys/devices/pci*/numa_node",
    NULL,
};

berth_status gathered_read(struct gathered *node, const struct doc_node **document, berth_error *error,
                           const char *format, ...)
{
    CLEANUP(text_free) struct text relative = {0};
    CLEANUP(freep) char *bytes = NULL;
    size_t length;
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&relative, format, arguments);
    va_end(arguments);
    const char *path = arena_printf(&node->arena, "%s/%s", node->top, text_string(&relative));
    *document = NULL;
    if (!path || relative.failed)
        return FAIL_MEMORY(error);
    if (strstr(relative.data, "..") || access(path, F_OK) != 0)
        return BERTH_OK;
    TRY(doc_read_file(path, &bytes, &length, error));
    return doc_parse_one(&(struct doc_source){path, NULL, error}, bytes, length, &node->arena, document);
}

berth_status gathered_note(struct gathered *node, berth_unknown_kind kind, const char *resources,
                           const char *message, berth_error *error)
{
    berth_unknown unknown = {sizeof unknown, kind, resources, message, remedy};
    return unknowns_add(&node->unknowns, &node->arena, &unknown) ? BERTH_OK : FAIL_MEMORY(error);
}

/* Older archives lack each NUMA node's memory, which cAdvisor's file has. */
static berth_status open_gathered_machine(struct gathered *node, berth_machine **machine, berth_error *error)
{
    const char *folders[] = {node->sysinfo, node->folder};
    berth_status status =
        node->sysinfo ? berth_machine_open(node->sysinfo, NULL, machine, error) : BERTH_NOT_FOUND;
    for (size_t i = 0; status != BERTH_OK && status != BERTH_NO_MEMORY && i < COUNT_OF(folders); i++) {
        if (!folders[i] || !has_entry(folders[i], "machineinfo.json"))
            continue;
        const char *path = arena_printf(&node->arena, "%s/machineinfo.json", folders[i]);
        status = path ? berth_machine_open(path, NULL, machine, error) : FAIL_MEMORY(error);
    }
    return status;
}

static berth_status open_pod_resources(struct gathered *node, berth_snapshot **snapshot, berth_error *error)
{
    CLEANUP(text_free) struct text json = {0};
    TRY(gathered_read(node, &node->pod_resources, error, "nodes/%s/podresources.json", node->name));
    if (!node->pod_resources) {
        TRY(gathered_note(node, BERTH_UNKNOWN_HELD, "cpu,memory,hugepages,devices",
                          "the must-gather has no podresources.json, so what running pods hold is a guess",
                          error));
        return gathered_note(node, BERTH_UNKNOWN_REQUESTED, NULL,
                             "a must-gather has the pods of only some namespaces, so others do not count",
                             error);
    }
    doc_write_json(node->pod_resources, &json);
    berth_snapshot_file file = {sizeof file, "podresources.json", json.data, json.length};
    return json.failed ? FAIL_MEMORY(error)
                       : berth_snapshot_parse("the must-gather", &(const berth_snapshot_file *){&file}, 1,
                                              NULL, snapshot, error);
}

/* pods_info.json has only CPU, and is the one source for pods of the namespaces that were not gathered. */
static berth_status count_cpu_requests(const struct doc_node *listed, const berth_decision *held,
                                       berth_node *opened, berth_error *error)
{
    CLEANUP(berth_pod_freep) berth_pod *pod = NULL;
    TRY(berth_pod_new(held->namespace_name, held->name, held->uid, &pod, error));
    for (EACH_CHILD(container, doc_get(listed, "containers"))) {
        const char *name = text_at(container, "name");
        const char *cpu = text_at(doc_get(doc_get(container, "resources"), "requests"), "cpu");
        TRY(berth_pod_add_container(pod, name, BERTH_ROLE_APP, error));
        if (*cpu)
            TRY(berth_pod_set_resource(pod, name, "cpu", cpu, NULL, error));
    }
    TRY(berth_pod_finish(pod, error));
    berth_decision counted = *held;
    counted.requests = berth_pod_describe(pod)->requests;
    counted.request_count = berth_pod_describe(pod)->request_count;
    TRY(berth_remove_pod(opened, held->uid, error));
    return berth_restore(opened, &counted, BERTH_ADMIT_START, error);
}

static berth_status settle_pods(struct gathered *node, berth_node *opened, berth_error *error)
{
    CLEANUP(berth_view_freep) const berth_view *view = NULL;
    const struct doc_node *pods_info;
    TRY(berth_node_view(opened, &view, error));
    TRY(gathered_read(node, &pods_info, error, "nodes/%s/pods_info.json", node->name));
    for (size_t i = 0; i < view->pod_count; i++) {
        const berth_decision *held = view->pods[i]->decision;
        /* The pod that gathered the files is gone since. */
        if (starts_with(held->name, "perf-node-gather-daemonset-")) {
            TRY(berth_remove_pod(opened, held->uid, error));
            continue;
        }
        for (EACH_CHILD(listed, pods_info))
            if (!held->request_count && strcmp(text_at(listed, "name"), held->name) == 0 &&
                strcmp(text_at(listed, "namespace"), held->namespace_name) == 0)
                TRY(count_cpu_requests(listed, held, opened, error));
    }
    return BERTH_OK;
}

/* Sets `opened` to NULL for a node whose hardware was not gathered. */
static berth_status open_gathered(struct gathered *node, struct unpacked *sysinfo, berth_node **opened,
                                  berth_error *error)
{
    CLEANUP(berth_machine_freep) berth_machine *machine = NULL;
    CLEANUP(berth_config_freep) berth_config *config = NULL;
    CLEANUP(berth_snapshot_freep) berth_snapshot *snapshot = NULL;
    CLEANUP(berth_inventory_freep) berth_inventory *inventory = NULL;
    const char *archive = arena_printf(&node->arena, "%s/sysinfo.tgz", node->folder);
    if (!archive)
        return FAIL_MEMORY(error);
    if (access(archive, F_OK) == 0)
        TRY(unpack(archive, sysinfo_files, sysinfo, error));
    node->sysinfo = sysinfo->folder;
    berth_status status = open_gathered_machine(node, &machine, error);
    if (status != BERTH_OK)
        return status == BERTH_NOT_FOUND ? BERTH_OK : status;
    TRY(gathered_read(node, &node->node_object, error, "cluster-scoped-resources/core/nodes/%s.yaml",
                      node->name));
    TRY(open_pod_resources(node, &snapshot, error));
    TRY(gathered_policy(node, &config, error));
    if (!config && !snapshot)
        TRY(berth_config_open(NULL, NULL, &config, error));
    TRY(gathered_inventory(node, machine, &inventory, error));
    TRY(berth_node_open(
        &(berth_node_options){sizeof(berth_node_options), machine, config, inventory, .snapshot = snapshot},
        opened, error));
    for (size_t i = 0; i < node->unknowns.count; i++)
        TRY(berth_node_add_unknown(*opened, node->unknowns.items[i], error));
    return settle_pods(node, *opened, error);
}

/* The library's remedies are for a snapshot's folder, and so are replaced. */
static berth_status add_report(struct cluster *cluster, const char *name, berth_node *opened,
                               berth_error *error)
{
    CLEANUP(berth_text_freep) char *written = NULL;
    TRY(berth_report_write(opened, name, NULL, &written, error));
    json_auto_t *report = json_loads(written, 0, NULL);
    const json_t *unknowns = json_object_get(json_object_get(report, "status"), "unknowns");
    for (size_t i = 0; i < json_array_size(unknowns); i++)
        json_object_set_new(json_array_get(unknowns, i), "remedy", json_string(remedy));
    CLEANUP(freep) char *json = json_dumps(report, JSON_COMPACT);
    return json ? cluster_put_report(cluster, name, json, error) : FAIL_MEMORY(error);
}

static berth_status add_node(struct cluster *cluster, const char *top, const char *folder, berth_error *error)
{
    CLEANUP(berth_node_closep) berth_node *opened = NULL;
    CLEANUP(unpacked_free) struct unpacked sysinfo = {0};
    struct gathered node = {cluster, top, folder, strrchr(folder, '/') + 1};
    berth_error problem = BERTH_ERROR_INIT;
    berth_status status =
        error_with_archive(&problem, open_gathered(&node, &sysinfo, &opened, &problem), &sysinfo);
    arena_free(&node.arena);
    if (status != BERTH_OK)
        return cluster_add_report(cluster, node.name, NULL, &problem, error);
    return opened ? add_report(cluster, node.name, opened, error) : BERTH_OK;
}

struct object_walk {
    struct cluster *cluster;
    const char *top;
    berth_error *error;
};

/* A must-gather often has a file that its collector could not finish. */
static berth_status read_objects(void *context, const char *path)
{
    static const char *const wanted[] = {"/cluster-scoped-resources/core/nodes/*",
                                         "/namespaces/*/core/pods.yaml",
                                         "/namespaces/*/pods/*/*.yaml",
                                         "*/resource.k8s.io/*",
                                         "*/topology.node.k8s.io/*",
                                         "*/berth.internal/*"};
    const struct object_walk *walk = context;
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        if (fnmatch(wanted[i], path + strlen(walk->top), 0) != 0)
            continue;
        berth_status status = cluster_read_file(walk->cluster, path, walk->error);
        if (status == BERTH_BAD_INPUT)
            log_printf(&walk->cluster->call->log, BERTH_LOG_WARNING, "%s; the file is left out",
                       walk->error->message);
        return status == BERTH_BAD_INPUT ? BERTH_OK : status;
    }
    return BERTH_OK;
}

berth_status read_must_gather(struct cluster *cluster, const char *folder, berth_error *error)
{
    size_t length = strlen(folder), count;
    while (length > 1 && folder[length - 1] == '/')
        length--;
    const char *top = arena_strndup(&cluster->arena, folder, length), **paths;
    const char *nodes = arena_printf(&cluster->arena, "%.*s/nodes", (int)length, folder);
    if (!top || !nodes)
        return FAIL_MEMORY(error);
    TRY(list_folder(nodes, &cluster->arena, &paths, &count, error));
    for (size_t i = 0; i < count; i++) {
        progress_show("reading the must-gather", i, count);
        if (doc_is_folder(paths[i]))
            TRY(add_node(cluster, top, paths[i], error));
    }
    return doc_walk_files(top, ".yaml", read_objects, &(struct object_walk){cluster, top, error}, error);
}
