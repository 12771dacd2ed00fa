#include "tests/admit/snapshot/generated_node.h"

#include <stdio.h>

#include "base/json_writer.h"
#include "kube/config/config.h"

enum {
    MOST_PODS = 7,
    RESERVED_MEMORY = 100 << 20
};

const char *const node_file_names[FILE_COUNT] = {"machine.yaml",
                                                 "kubelet-config.yaml",
                                                 "cpu_manager_state",
                                                 "memory_manager_state",
                                                 "kubelet_internal_checkpoint",
                                                 "podresources.json",
                                                 "allocatable.json",
                                                 "pods.json"};

/* Without its closing brace. Its uid is its name. */
static void put_pod(uint64_t *seed, const char *name, struct text *json)
{
    struct small_pod pod;
    random_small_pod(seed, &pod);
    bool burstable = !random_below(seed, 3);
    text_printf(json,
                "{\"kind\": \"Pod\", \"metadata\": {\"name\": \"%s\", \"uid\": \"%s\"}, \"spec\": "
                "{\"initContainers\": [",
                name, name);
    for (int i = 0; i < pod.count; i++) {
        const struct small_container *container = &pod.containers[i];
        if (container->role == BERTH_ROLE_APP && (!i || container[-1].role != BERTH_ROLE_APP))
            text_puts(json, "], \"containers\": [");
        json_open(json, NULL, '{');
        text_printf(
            json,
            "\"name\": \"c%d\", %s\"resources\": {%s\"limits\": {\"cpu\": \"%dm\", \"memory\": \"%dGi\"", i,
            container->role == BERTH_ROLE_SIDECAR ? "\"restartPolicy\": \"Always\", " : "",
            burstable ? "\"requests\": {\"cpu\": \"400m\"}, " : "",
            container->cpus ? container->cpus * 1000 : 500, container->gib);
        if (container->gpus)
            json_put_integer(json, GPU, container->gpus);
        text_puts(json, "}}}");
    }
    text_puts(json, "]}");
}

static berth_pod *parse_pod(const struct text *unclosed)
{
    CLEANUP(text_free) struct text json = {0};
    text_printf(&json, "%s}", unclosed->data);
    berth_pod *pod;
    assert_ok(berth_pod_parse("pod", json.data, json.length, NULL, &pod, &error));
    return pod;
}

berth_pod *generate_pod(uint64_t *seed, const char *name)
{
    CLEANUP(text_free) struct text json = {0};
    put_pod(seed, name, &json);
    return parse_pod(&json);
}

static berth_node *open_empty_node(uint64_t *seed, struct text *files)
{
    static const char *const policies[] = {"none", "best-effort", "restricted", "single-numa-node"};
    uint32_t numa_count = 2 + random_below(seed, 3);
    text_printf(
        &files[FILE_MACHINE],
        "{kind: Machine, sockets: %u, coresPerNumaNode: 3, threadsPerCore: 2, memoryPerNumaNode: %dGi}",
        numa_count, SMALL_GIB_PER_NUMA);
    text_printf(&files[FILE_CONFIG], "topologyManagerPolicy: %s\n",
                policies[random_below(seed, COUNT_OF(policies))]);
    text_puts(&files[FILE_CONFIG], random_below(seed, 2) ? "topologyManagerScope: pod\n" : "");
    text_puts(&files[FILE_CONFIG], random_below(seed, 5) ? STATIC_CPUS : "");
    text_puts(&files[FILE_CONFIG], random_below(seed, 2) ? STATIC_MEMORY : "");
    CLEANUP(text_free) struct text inventory = {0};
    text_puts(&inventory, "{kind: DeviceInventory, resources: {" GPU ": [");
    for (uint32_t gpu = 0, count = 2 + random_below(seed, 6); gpu < count; gpu++)
        text_printf(&inventory, "{id: gpu-%u, numaNodes: [%u]}, ", gpu, random_below(seed, numa_count));
    text_puts(&inventory, "]}}");
    return open_node(files[FILE_MACHINE].data, files[FILE_CONFIG].data, inventory.data);
}

static const berth_resource_view *memory_of(const berth_view *view)
{
    const berth_resource_view *const *resource = view->resources;
    while (strcmp((*resource)->name, "memory") != 0)
        resource++;
    return *resource;
}

static uint32_t numa_node_of(const berth_view *view, const char *gpu)
{
    const berth_device_view *const *device = view->devices;
    while (strcmp((*device)->id, gpu) != 0)
        device++;
    return (*device)->numa_nodes.ids[0];
}

static void put_cpu_entry(struct text *json, const berth_placement *container)
{
    if (container->cpus.count)
        json_put_id_ranges(json, container->name, container->cpus);
}

/* The kubelet drops an init container's block when the pod starts. */
static void put_memory_entry(struct text *json, const berth_placement *container)
{
    if (!container->block_count || container->role == BERTH_ROLE_INIT)
        return;
    json_open(json, container->name, '[');
    text_printf(json, "{\"type\": \"memory\", \"size\": %lld", (long long)container->blocks[0]->bytes);
    json_put_ids(json, "numaAffinity", container->blocks[0]->numa_nodes);
    text_puts(json, "}]");
}

static void put_entries(struct text *json, const berth_view *view,
                        void (*put)(struct text *, const berth_placement *))
{
    json_open(json, "entries", '{');
    for (EACH_OF(pod, view->pods, view->pod_count)) {
        json_open(json, (*pod)->decision->uid, '{');
        for (EACH_OF(container, (*pod)->decision->containers, (*pod)->decision->container_count))
            put(json, *container);
        json_close(json, '}');
    }
    text_puts(json, "}}");
}

static void put_cpu_state(struct text *json, const berth_view *view)
{
    text_printf(json, "{\"policyName\": \"%s\"", view->static_cpu ? "static" : "none");
    json_put_id_ranges(json, "defaultCpuSet", view->static_cpu ? view->shared_cpus : (berth_id_list){0});
    put_entries(json, view, put_cpu_entry);
}

static void put_memory_state(struct text *json, const berth_view *view)
{
    text_printf(json, "{\"policyName\": \"%s\", \"machineState\": {",
                view->static_memory ? "Static" : "None");
    for (size_t numa = 0; view->static_memory && numa < view->machine->numa_count; numa++) {
        text_printf(json, "%s\"%zu\": {\"memoryMap\": {\"memory\": {\"systemReserved\": %d", numa ? ", " : "",
                    numa, numa ? 0 : RESERVED_MEMORY);
        json_put_integer(json, "allocatable", memory_of(view)->numa_allocatable[numa]);
        json_put_integer(json, "free", memory_of(view)->numa_free[numa]);
        text_puts(json, "}}");
        json_put_ids(json, "cells", view->memory_groups[numa]);
        json_close(json, '}');
    }
    json_close(json, '}');
    put_entries(json, view, put_memory_entry);
}

/* `sick` has a bit for each device that turned unhealthy. */
static void put_device_state(struct text *json, const berth_view *view, uint32_t sick)
{
    text_puts(json, "{\"Data\": {\"PodDeviceEntries\": [");
    for (EACH_OF(pod, view->pods, view->pod_count)) {
        for (EACH_OF(container, (*pod)->decision->containers, (*pod)->decision->container_count)) {
            for (size_t i = 0; (*container)->device_count && i < (*container)->devices[0]->id_count; i++) {
                const char *id = (*container)->devices[0]->ids[i];
                json_open(json, NULL, '{');
                text_printf(json,
                            "\"PodUID\": \"%s\", \"ContainerName\": \"%s\", \"ResourceName\": \"" GPU
                            "\", \"DeviceIDs\": {\"%u\": [\"%s\"]}}",
                            (*pod)->decision->uid, (*container)->name, numa_node_of(view, id), id);
            }
        }
    }
    text_puts(json, "], \"RegisteredDevices\": {\"" GPU "\": [");
    for (size_t i = 0; i < view->device_count; i++)
        if (!(sick >> i & 1))
            json_put_string(json, NULL, view->devices[i]->id);
    text_puts(json, "]}}}");
}

static void put_device(struct text *json, const berth_view *view, const char *id)
{
    json_open(json, NULL, '{');
    text_printf(json,
                "\"resourceName\": \"" GPU
                "\", \"deviceIds\": [\"%s\"], \"topology\": {\"nodes\": [{\"ID\": %u}]}}",
                id, numa_node_of(view, id));
}

static void put_allocatable(struct text *json, const berth_view *view, uint32_t sick)
{
    text_puts(json, "{\"devices\": [");
    for (size_t i = 0; i < view->device_count; i++)
        if (!(sick >> i & 1))
            put_device(json, view, view->devices[i]->id);
    text_puts(json, "]}");
}

static void put_reported_container(struct text *json, const berth_view *view,
                                   const berth_placement *container)
{
    json_open(json, NULL, '{');
    json_put_string(json, "name", container->name);
    json_put_ids(json, "cpuIds", container->cpus);
    json_open(json, "devices", '[');
    for (size_t i = 0; container->device_count && i < container->devices[0]->id_count; i++)
        put_device(json, view, container->devices[0]->ids[i]);
    text_puts(json, "], \"memory\": [");
    for (EACH_OF(block, container->blocks, container->block_count)) {
        text_printf(json, "{\"memoryType\": \"memory\", \"size\": %lld, \"topology\": {\"nodes\": [",
                    (long long)(*block)->bytes);
        for (size_t i = 0; i < (*block)->numa_nodes.count; i++)
            text_printf(json, "%s{\"ID\": %u}", i ? ", " : "", (*block)->numa_nodes.ids[i]);
        text_puts(json, "]}}");
    }
    text_puts(json, "]}");
}

static void put_pod_resources(struct text *json, const berth_view *view)
{
    text_puts(json, "{\"podResources\": [");
    for (EACH_OF(pod, view->pods, view->pod_count)) {
        json_open(json, NULL, '{');
        text_printf(json, "\"name\": \"%s\", \"namespace\": \"default\", \"containers\": [",
                    (*pod)->decision->name);
        for (EACH_OF(container, (*pod)->decision->containers, (*pod)->decision->container_count))
            if ((*container)->role != BERTH_ROLE_INIT)
                put_reported_container(json, view, *container);
        text_puts(json, "]}");
    }
    text_puts(json, "]}");
}

enum fate {
    KEEPS_RUNNING,
    ENDS_AT_ONCE,
    FINISHES_LAST, /* and stays in the list */
    IS_DELETED_LAST,
    FATE_COUNT
};

/* Returns whether the pod is to leave after the checkpoints are written. */
static bool play_pod(uint64_t *seed, berth_node *node, const char *name, struct text *list)
{
    CLEANUP(text_free) struct text json = {0};
    put_pod(seed, name, &json);
    berth_pod *pod = parse_pod(&json);
    const berth_decision *decision;
    assert_ok(berth_admit(node, pod, BERTH_ADMIT_START, &decision, &error));
    enum fate fate = !decision->admitted     ? ENDS_AT_ONCE
                     : random_below(seed, 2) ? KEEPS_RUNNING
                                             : random_below(seed, FATE_COUNT);
    berth_decision_free(decision);
    berth_pod_free(pod);
    if (fate == ENDS_AT_ONCE)
        assert_ok(berth_remove_pod(node, name, &error));
    if (fate == KEEPS_RUNNING || fate == FINISHES_LAST) {
        json_key(list, NULL);
        text_printf(list, "%s, \"status\": {\"phase\": \"%s\"}}", json.data,
                    fate == KEEPS_RUNNING ? "Running" : "Succeeded");
    }
    return fate >= FINISHES_LAST;
}

void generate_node(uint64_t *seed, struct generated_node *generated)
{
    struct text *files = generated->files;
    berth_node *node = open_empty_node(seed, files);
    char names[MOST_PODS][8];
    bool leaves[MOST_PODS] = {0};
    text_puts(&files[FILE_PODS], "{\"items\": [");
    for (uint32_t i = 0, count = random_below(seed, MOST_PODS + 1); i < count; i++) {
        snprintf(names[i], sizeof names[i], "old-%c", 'a' + i);
        leaves[i] = play_pod(seed, node, names[i], &files[FILE_PODS]);
    }
    text_puts(&files[FILE_PODS], "]}");
    uint32_t sick = random_below(seed, 4)   ? 0
                    : random_below(seed, 4) ? 1u << random_below(seed, 4)
                                            : UINT32_MAX;
    const berth_view *view;
    assert_ok(berth_node_view(node, &view, &error));
    put_cpu_state(&files[FILE_CPUS], view);
    put_memory_state(&files[FILE_MEMORY], view);
    put_device_state(&files[FILE_DEVICES], view, sick);
    berth_view_free(view);
    for (size_t i = 0; i < MOST_PODS; i++)
        if (leaves[i])
            assert_ok(berth_remove_pod(node, names[i], &error));
    assert_ok(berth_node_view(node, &view, &error));
    put_pod_resources(&files[FILE_POD_RESOURCES], view);
    put_allocatable(&files[FILE_ALLOCATABLE], view, sick);
    berth_view_free(view);
    if (sick)
        berth_node_close(STEAL(node));
    generated->truth = node;
}

void generated_node_free(struct generated_node *node)
{
    for (enum node_file file = 0; file < FILE_COUNT; file++)
        text_free(&node->files[file]);
    berth_node_close(node->truth);
}
