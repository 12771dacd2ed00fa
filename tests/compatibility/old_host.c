/* A host on the frozen headers. It hands in every struct that a host can, and prints what comes of it.
 *
 *     old-host LIBRARY PLUGIN ROOT_DIR
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>

#include <berth/hook.h>

#include "guarded.h"

#define GPU "example.com/gpu"
#define IDS(...) ((berth_id_list){(const uint32_t[]){__VA_ARGS__}, 1})

enum {
    EXIT_PAST_THE_END = 3
};

static const char MACHINE[] = "{kind: Machine, sockets: 2, numaNodesPerSocket: 1, coresPerNumaNode: 4,"
                              " threadsPerCore: 1, memoryPerNumaNode: 16Gi}";
static const char DEVICES[] = "{kind: DeviceInventory, resources: {" GPU ": [{id: gpu0, numaNodes: [0]},"
                              " {id: gpu1, numaNodes: [1]}, {id: gpu2, numaNodes: [1]}]}}";
static const char POLICY[] =
    "{topologyManagerPolicy: old, topologyManagerPolicyPlugin: '%s',"
    " cpuManagerPolicy: static, reservedSystemCPUs: '0', memoryManagerPolicy: Static,"
    " reservedMemory: [{numaNode: 0, limits: {memory: 100Mi}}]}";

static const berth_api *berth;
static berth_error *error;

static void must(berth_status status)
{
    if (status == BERTH_OK)
        return;
    fprintf(stderr, "%s\n", error->message);
    exit(EXIT_FAILURE);
}

static void on_fault(int signal_number)
{
    (void)signal_number;
    _exit(EXIT_PAST_THE_END);
}

static void write_log(void *context, berth_log_level level, const char *message)
{
    (void)level;
    printf("%s: %s\n", (const char *)context, message);
}

static int64_t no_demand(void *context, const berth_pod *pod, const char *container, int64_t *available,
                         int64_t *total)
{
    (void)pod;
    (void)container;
    available[0] = total[0] = 1;
    *(bool *)context = true;
    return 0;
}

static berth_node *open_node(const char *plugin, const char *root_dir, bool *provider_was_asked)
{
    const berth_log *log = GUARDED(berth_log, .write = write_log, .context = "log");
    char policy[8192];
    snprintf(policy, sizeof policy, POLICY, plugin);
    berth_machine *machine;
    berth_config *config;
    berth_inventory *inventory;
    berth_reader *reader;
    berth_node *node;
    must(berth->machine_parse("machine", MACHINE, strlen(MACHINE), log, &machine, error));
    must(berth->config_parse("policy", policy, strlen(policy), log, &config, error));
    must(berth->inventory_parse("devices", DEVICES, strlen(DEVICES), machine, log, &inventory, error));
    must(berth->reader_new(log, &reader, error));
    const berth_node_options *options =
        GUARDED(berth_node_options, .machine = machine, .config = config, .inventory = inventory, .log = log,
                .hint_providers = GUARDED_LIST(berth_hint_provider, .resource = "example.com/lane",
                                               .demand = no_demand, .context = provider_was_asked),
                .hint_provider_count = 1);
    must(berth->node_open_live(
        options, GUARDED(berth_live_options, .root_dir = root_dir, .without_plugins = true), &node, error));
    berth->reader_free(reader);
    berth->inventory_free(inventory);
    berth->config_free(config);
    berth->machine_free(machine);
    return node;
}

static void print_placement(const berth_decision *decision)
{
    const berth_placement *placement = decision->containers[0];
    printf("%s: CPU %u, %s, %lld bytes\n", decision->name, placement->cpus.ids[0],
           placement->devices[0]->ids[0], (long long)placement->blocks[0]->bytes);
}

static void admit(berth_node *node, const char *name, const char *also_wants)
{
    berth_pod *pod;
    const berth_decision *decision;
    must(berth->pod_new(NULL, name, NULL, &pod, error));
    must(berth->pod_add_container(pod, "main", BERTH_ROLE_APP, error));
    must(berth->pod_set_resource(pod, "main", "cpu", NULL, "1", error));
    must(berth->pod_set_resource(pod, "main", "memory", NULL, "1Mi", error));
    must(berth->pod_set_resource(pod, "main", GPU, NULL, "1", error));
    if (also_wants)
        must(berth->pod_set_resource(pod, "main", also_wants, NULL, "1", error));
    must(berth->pod_finish(pod, error));
    must(berth->admit(node, pod, BERTH_ADMIT_START, &decision, error));
    if (decision->admitted)
        print_placement(decision);
    else
        printf("%s: %s, %s\n", name, decision->reason, decision->causes[0]->detail);
    berth->decision_free(decision);
    berth->pod_free(pod);
}

static void restore(berth_node *node)
{
    const berth_placement *const *containers = GUARDED_LIST(
        berth_placement, .name = "main", .cpus = IDS(2), .memory_nodes = IDS(0),
        .blocks = GUARDED_LIST(berth_memory_block, .type = "memory", .bytes = 4096, .numa_nodes = IDS(0)),
        .block_count = 1,
        .devices =
            GUARDED_LIST(berth_device_grant, .resource = GPU, .ids = (const char *[]){"gpu0"}, .id_count = 1),
        .device_count = 1, .claim_uses = GUARDED_LIST(berth_claim_use, .claim = "nic"), .claim_use_count = 1);
    const berth_claim_allocation *const *claims =
        GUARDED_LIST(berth_claim_allocation, .name = "nic", .claim_name = "nic", .claim_uid = "claim-1",
                     .devices = GUARDED_LIST(berth_claimed_device, .request = "port",
                                             .driver = "nic.example.com", .pool = "pool", .device = "port-0"),
                     .device_count = 1);
    must(berth->restore(
        node,
        GUARDED(berth_decision, .namespace_name = "default", .name = "restored", .uid = "pod-1",
                .admitted = true, .containers = containers, .container_count = 1, .claims = claims,
                .claim_count = 1, .requests = GUARDED_LIST(berth_amount, .resource = "cpu", .amount = 1000),
                .request_count = 1, .causes = GUARDED_LIST(berth_cause, .kind = BERTH_CAUSE_POLICY),
                .cause_count = 1),
        BERTH_ADMIT_START, error));
    const berth_view *view;
    must(berth->node_view(node, &view, error));
    const berth_decision *held = view->pods[view->pod_count - 1]->decision;
    print_placement(held);
    printf("claimed: %s\n", held->claims[0]->devices[0]->device);
    berth->view_free(view);
}

static void edit_oci(void)
{
    const berth_runtime *runtime = GUARDED(
        berth_runtime, .cpus = IDS(2),
        .environment = GUARDED_LIST(berth_key_value, .key = "GPUS", .value = "gpu0"), .environment_count = 1,
        .mounts = GUARDED_LIST(berth_mount, .container_path = "/tools", .host_path = "/opt/tools"),
        .mount_count = 1,
        .device_nodes = GUARDED_LIST(berth_device_node, .container_path = "/dev/gpu",
                                     .host_path = "/dev/null", .permissions = "rw"),
        .device_node_count = 1, .annotations = GUARDED_LIST(berth_key_value, .key = "note", .value = "kept"),
        .annotation_count = 1);
    char *edited;
    must(berth->runtime_edit_oci(runtime, "{\"ociVersion\": \"1.0.2\", \"process\": {}}", &edited, error));
    printf("config.json: %s", edited);
    berth->text_free(edited);
}

/* The one struct that the library writes into a caller's memory. */
static void fill_error(void)
{
    static char long_name[2 * sizeof error->message];
    memset(long_name, 'x', sizeof long_name - 1);
    berth_config *config;
    berth_status status = berth->config_parse(long_name, "[", 1, NULL, &config, error);
    printf("error: %s\n", berth->status_text(status == error->status ? status : BERTH_OK));
}

int main(int argc, char **argv)
{
    void *library = argc == 4 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!library)
        return EXIT_FAILURE;
    signal(SIGSEGV, on_fault);
    berth = ((__typeof__(berth_hook) *)dlsym(library, "berth_hook"))(BERTH_ABI);
    error = GUARDED(berth_error, .status = BERTH_OK);
    bool provider_was_asked = false;
    berth_node *node = open_node(argv[2], argv[3], &provider_was_asked), *fork;
    admit(node, "first", "example.com/unknown");
    admit(node, "second", NULL);
    admit(node, "third", NULL);
    printf("provider: %s\n", provider_was_asked ? "asked" : "not asked");
    must(berth->node_fork(node, NULL, &fork, error));
    restore(fork);
    berth->node_close(fork);
    berth->node_close(node);
    fill_error();
    edit_oci();
    return EXIT_SUCCESS;
}
