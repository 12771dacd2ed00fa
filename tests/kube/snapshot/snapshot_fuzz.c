/* Any bytes as each file of a snapshot, alone and beside another file; then restored. */
#include <string.h>

#include "kube/snapshot/snapshot.h"

#define EXAMPLE_UID "7c1e52a0-4b6d-4f0e-9a31-000000000002"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char machine_text[] = "kind: Machine\nsockets: 2\nnumaNodesPerSocket: 1\ncoresPerNumaNode: 16\n"
                                   "threadsPerCore: 2\nmemoryPerNumaNode: 256Gi\n"
                                   "hugepagesPerNumaNode: {1Gi: 8, 2Mi: 1024}";
static const char policy_text[] =
    "cpuManagerPolicy: static\nreservedSystemCPUs: 0\nmemoryManagerPolicy: Static\n"
    "kubeReserved: {memory: 924Mi}\nreservedMemory: [{limits: {memory: 1Gi}}]";

/* Companions that name one of the example's pods, so that the files have to be joined. */
static const char *const companions[SNAPSHOT_FILE_COUNT] = {
    [POD_RESOURCES] = "podResources: [{name: train, namespace: ml, containers: [{name: main, cpuIds: [1], "
                      "memory: [{memoryType: memory, size: 68719476736, topology: {nodes: [{}]}}]}]}]",
    [POD_LIST] = "metadata: {name: train, namespace: ml, uid: " EXAMPLE_UID "}\n"
                 "spec: {initContainers: [{name: fetch}], containers: [{name: main}]}",
};

/* With the policy and the devices that the snapshot implies. */
static void open_and_look_back(const berth_snapshot *snapshot, const berth_machine *machine)
{
    berth_node *node;
    if (berth_node_open(&(berth_node_options){sizeof(berth_node_options), machine, .snapshot = snapshot},
                        &node, NULL) != BERTH_OK)
        return;
    const berth_hindsight *hindsight = NULL;
    if (snapshot->info.rejected_count &&
        berth_snapshot_look_back(snapshot, node, snapshot->info.rejected[0]->pod, &hindsight, NULL) !=
            BERTH_OK)
        abort();
    berth_hindsight_free(hindsight);
    berth_node_close(node);
}

static void restore(const berth_snapshot *snapshot)
{
    static berth_machine *machine;
    static berth_config *config;
    if (!machine &&
        (berth_machine_parse("m", machine_text, strlen(machine_text), NULL, &machine, NULL) != BERTH_OK ||
         berth_config_parse("p", policy_text, strlen(policy_text), NULL, &config, NULL) != BERTH_OK))
        abort();
    open_and_look_back(snapshot, machine);
    berth_snapshot_check_start(snapshot, machine, config, NULL);
    CLEANUP(freep) char *devices = NULL;
    berth_inventory *inventory = NULL;
    if (berth_snapshot_inventory(snapshot, &devices, NULL) != BERTH_OK)
        abort();
    berth_inventory_parse("i", devices, strlen(devices), machine, NULL, &inventory, NULL);
    berth_node_options options = {sizeof options, machine, config, inventory};
    berth_node *node;
    berth_error error = BERTH_ERROR_INIT;
    if (berth_node_open(&options, &node, NULL) != BERTH_OK)
        abort();
    if (berth_snapshot_restore(snapshot, node, &error) != BERTH_OK && !error.message[0])
        abort();
    berth_node_close(node);
    berth_inventory_free(inventory);
}

/* False when the bytes are no such file. A companion that is the file itself stands for none. */
static bool try_as(enum snapshot_file file, enum snapshot_file companion, const uint8_t *data, size_t size)
{
    berth_snapshot *snapshot = snapshot_new("folder", NULL);
    bool read = snapshot_parse(snapshot, file, "file", (const char *)data, size, NULL) == BERTH_OK;
    const char *text = companion == file ? NULL : companions[companion];
    if (read && text &&
        snapshot_parse(snapshot, companion, "companion", text, strlen(text), NULL) != BERTH_OK)
        abort();
    if (read && snapshot_finish(snapshot, NULL) == BERTH_OK)
        restore(snapshot);
    berth_snapshot_free(snapshot);
    return read;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (enum snapshot_file file = 0; file < SNAPSHOT_FILE_COUNT; file++)
        if (try_as(file, file, data, size) && try_as(file, POD_RESOURCES, data, size))
            try_as(file, POD_LIST, data, size);
    return 0;
}
