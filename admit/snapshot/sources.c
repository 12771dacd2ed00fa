/* The machine, policy and devices of a snapshot's node: from its files, or else assumed, with an unknown. */
#include "admit/snapshot/restore.h"
#include "base/id_list.h"
#include "base/json_writer.h"

static berth_status open_machine(struct node_sources *sources, berth_error *error)
{
    const berth_snapshot *snapshot = sources->options.snapshot;
    const struct file_content *file = &snapshot->descriptions[MACHINE_FILE];
    if (!file->path)
        return FAIL_AT(
            error, snapshot->folder, 0,
            "has no machine.xml or machine.yaml; write one with `lstopo --disallowed --of xml` on the node");
    return file->text ? berth_machine_parse(file->path, file->text, file->length, &snapshot->log,
                                            &sources->machine, error)
                      : berth_machine_open(file->path, &snapshot->log, &sources->machine, error);
}

/* What containers hold, by any file. */
struct pinning {
    uint64_t cpus[BERTH_MAX_CPUS / 64]; /* by position on the machine */
    bool has_cpus, has_memory;
};

static void find_pinning(const struct holders *holders, const berth_machine *machine, struct pinning *pinning)
{
    for (EACH_OF(holder, holders->all, holders->count)) {
        for (EACH_OF(holding, (*holder)->holdings, (*holder)->holding_count)) {
            pinning->has_cpus |= holding->cpus.count > 0;
            pinning->has_memory |= holding->block_count > 0;
            for (size_t cpu = 0; holding->cpus.count && cpu < machine->cpu_count; cpu++)
                if (id_list_has(holding->cpus, machine->cpus[cpu].id))
                    bits_set(pinning->cpus, cpu);
        }
    }
}

/* Those that the checkpoint has neither shared nor given out, or else the first that nobody holds. */
static void put_reserved_cpus(struct text *policy, const berth_snapshot *snapshot,
                              const berth_machine *machine, const struct pinning *pinning)
{
    uint32_t ids[BERTH_MAX_CPUS], first = 0;
    size_t count = 0, unheld = 0;
    for (size_t cpu = 0; cpu < machine->cpu_count; cpu++) {
        uint32_t id = machine->cpus[cpu].id;
        if (bits_has(pinning->cpus, cpu) || machine->cpus[cpu].numa == NO_NUMA)
            continue;
        first = unheld++ ? first : id;
        if (snapshot->cpu_policy && !id_list_has(snapshot->shared_cpus, id))
            ids[count++] = id;
    }
    json_put_id_ranges(policy, "reservedSystemCPUs",
                       count ? (berth_id_list){ids, count} : (berth_id_list){&first, 1});
    if (count)
        json_put_raw(policy, "cpuManagerPolicyOptions", "{\"strict-cpu-reservation\": \"true\"}");
}

static void put_memory_limit(struct text *policy, const char *key, int64_t bytes)
{
    json_open(policy, key, '{');
    json_put_string(policy, "memory", BYTES_TEXT(bytes));
    json_close(policy, '}');
}

static int64_t put_reservation(struct text *policy, uint32_t numa_node, int64_t bytes)
{
    json_open(policy, NULL, '{');
    json_put_integer(policy, "numaNode", numa_node);
    put_memory_limit(policy, "limits", bytes);
    json_close(policy, '}');
    return bytes;
}

/* As the checkpoint has it; else a token amount, since Static needs one. */
static void put_reserved_memory(struct text *policy, const berth_snapshot *snapshot,
                                const berth_machine *machine)
{
    int64_t sum = 0;
    json_open(policy, "reservedMemory", '[');
    for (EACH_OF(state, snapshot->numa, snapshot->numa_count))
        for (EACH_OF(account, state->accounts, state->account_count))
            if (account->reserved && strcmp(account->type, "memory") == 0)
                sum = amount_add(sum, put_reservation(policy, state->id, account->reserved));
    for (numa_index numa = 0; !sum && numa < machine->numa_count; numa++)
        if (machine->numa[numa].memory)
            sum = put_reservation(policy, machine->numa[numa].id, 1);
    json_close(policy, ']');
    put_memory_limit(policy, "kubeReserved", sum);
    json_put_raw(policy, "evictionHard", "{\"memory.available\": \"0%\"}");
}

/* The kubelet's defaults, with as much pinning as the state shows. */
static void put_assumed_policy(struct text *policy, const berth_snapshot *snapshot,
                               const berth_machine *machine)
{
    struct pinning pinning = {0};
    find_pinning(&snapshot->checkpointed, machine, &pinning);
    find_pinning(&snapshot->reported, machine, &pinning);
    json_open(policy, NULL, '{');
    if (snapshot->cpu_policy ? strcmp(snapshot->cpu_policy, "static") == 0 : pinning.has_cpus) {
        json_put_string(policy, "cpuManagerPolicy", "static");
        put_reserved_cpus(policy, snapshot, machine, &pinning);
    }
    if (snapshot->memory_policy ? strcmp(snapshot->memory_policy, "Static") == 0 : pinning.has_memory) {
        json_put_string(policy, "memoryManagerPolicy", "Static");
        put_reserved_memory(policy, snapshot, machine);
    }
    if (snapshot_has_pools(snapshot)) {
        json_open(policy, "featureGates", '{');
        json_put_bool(policy, feature_name(GATE_POD_LEVEL_MANAGERS), true);
        json_close(policy, '}');
    }
    json_finish(policy);
}

static berth_status open_config(struct node_sources *sources, berth_error *error)
{
    const berth_snapshot *snapshot = sources->options.snapshot;
    struct file_content file = snapshot->descriptions[CONFIG_FILE];
    CLEANUP(text_free) struct text assumed = {0};
    if (!file.path) {
        put_assumed_policy(&assumed, snapshot, sources->options.machine);
        file = (struct file_content){"the assumed policy", assumed.data, assumed.length};
    }
    if (assumed.failed)
        return FAIL_MEMORY(error);
    berth_config_source source = {sizeof source,
                                  file.path,
                                  file.text,
                                  file.length,
                                  &snapshot->log,
                                  sources->options.kubelet_version,
                                  .node_kubelet_version = snapshot->info.kubelet_version,
                                  .confined = true};
    TRY(berth_config_read(&source, &sources->config, error));
    if (!assumed.length)
        return BERTH_OK;
    struct arena *arena = &sources->config->arena;
    berth_unknown unknown = {
        .kind = BERTH_UNKNOWN_ANYTHING,
        .message = arena_printf(arena,
                                "%s has no kubelet's configuration, so the defaults are assumed, with the "
                                "managers that its state shows",
                                snapshot->folder),
        .remedy = arena_printf(
            arena,
            "run `kubectl get --raw /api/v1/nodes/%s/proxy/configz > %s/configz.json`, or give --policy",
            snapshot_node_name(snapshot), snapshot->folder)};
    bool kept = unknown.remedy && unknowns_add(&sources->config->unknowns, arena, &unknown);
    return kept ? BERTH_OK : FAIL_MEMORY(error);
}

static bool note_assumed_devices(const berth_snapshot *snapshot, berth_inventory *inventory)
{
    static const char remedy[] =
        "run `berth collect` on the node, which saves allocatable.json, or give an inventory with --devices";
    struct arena *arena = &inventory->arena;
    if (!snapshot->paths[DEVICE_STATE])
        return unknowns_add(
            &inventory->unknowns, arena,
            &(berth_unknown){
                0, BERTH_UNKNOWN_AMOUNT, "devices",
                arena_printf(arena,
                             "%s does not list the node's devices; only those that are seen in use count",
                             snapshot->folder),
                remedy});
    bool kept = true;
    for (size_t first = 0, end; inventory->machine->numa_count > 1 && first < snapshot->device_count;
         first = end) {
        const char *resource = snapshot->devices[first]->resource;
        size_t unplaced = 0;
        end = snapshot_end_of_resource(snapshot, first);
        for (size_t i = first; i < end; i++)
            unplaced += !snapshot->devices[i]->given;
        if (unplaced)
            kept &= unknowns_add(&inventory->unknowns, arena,
                                 &(berth_unknown){0, BERTH_UNKNOWN_PLACE, resource,
                                                  arena_printf(arena,
                                                               "nothing in %s says on which NUMA nodes the "
                                                               "%zu free %s lie; an even spread is assumed",
                                                               snapshot->folder, unplaced, resource),
                                                  remedy});
    }
    return kept;
}

static berth_status open_inventory(struct node_sources *sources, berth_error *error)
{
    const berth_snapshot *snapshot = sources->options.snapshot;
    const berth_machine *machine = sources->options.machine;
    const struct file_content *file = &snapshot->descriptions[INVENTORY_FILE];
    if (file->text)
        return berth_inventory_parse(file->path, file->text, file->length, machine, &snapshot->log,
                                     &sources->inventory, error);
    if (file->path)
        return berth_inventory_open(file->path, machine, &snapshot->log, &sources->inventory, error);
    CLEANUP(text_free) struct text assumed = {0};
    snapshot_put_inventory(snapshot, &machine->info, &assumed);
    if (assumed.failed)
        return FAIL_MEMORY(error);
    TRY(berth_inventory_parse("the snapshot's devices", assumed.data, assumed.length, machine, &snapshot->log,
                              &sources->inventory, error));
    return note_assumed_devices(snapshot, sources->inventory) ? BERTH_OK : FAIL_MEMORY(error);
}

berth_status node_sources_complete(struct node_sources *sources, berth_error *error)
{
    berth_node_options *options = &sources->options;
    if (!options->machine) {
        TRY(open_machine(sources, error));
        options->machine = sources->machine;
    }
    if (!options->config) {
        TRY(open_config(sources, error));
        options->config = sources->config;
    }
    if (!options->inventory) {
        TRY(open_inventory(sources, error));
        options->inventory = sources->inventory;
    }
    if (!options->node_name)
        options->node_name = options->snapshot->info.node_name;
    return BERTH_OK;
}

void node_sources_free(struct node_sources *sources)
{
    berth_inventory_free(sources->inventory);
    berth_config_free(sources->config);
    berth_machine_free(sources->machine);
}
