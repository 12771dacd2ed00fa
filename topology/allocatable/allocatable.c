#include "topology/allocatable/allocatable.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/id_list.h"

enum {
    ID_TEXT_SIZE = 128
};

struct check {
    const berth_machine *machine;
    const berth_config *config;
    struct doc_source source; /* every problem is added to its error */
    struct allocatable *result;
    int64_t memory; /* the machine's */
    struct reservation kube_reserved;
};

/* The first of two keys that the policy has, or else the policy as a whole. */
static const struct doc_node *place_of(const struct check *check, const char *key, const char *other_key)
{
    const struct doc_node *settings = check->config->settings;
    const struct doc_node *place = doc_get(settings, key);
    if (!place && other_key)
        place = doc_get(settings, other_key);
    return place ? place : settings;
}

static struct quantity sum_of(struct quantity a, struct quantity b)
{
    struct quantity sum;
    __extension__ __int128 nanos;
    sum.nanos = __builtin_add_overflow(a.nanos, b.nanos, &nanos) ? MAX(a.nanos, b.nanos) : nanos;
    return sum;
}

/* The kubelet's own arithmetic: a 32-bit fraction, multiplied as a double. */
static int64_t threshold_bytes(struct threshold threshold, int64_t capacity)
{
    double share = (double)capacity * (double)threshold.fraction;
    return threshold.bytes ? threshold.bytes : share >= (double)INT64_MAX ? INT64_MAX : (int64_t)share;
}

static int64_t left_after(struct check *check, const char *resource, int64_t capacity, int64_t reserved)
{
    if (reserved > capacity)
        doc_add_problem(&check->source, place_of(check, "kubeReserved", "systemReserved"),
                        "%s reserve %s of %s, but the machine has %s",
                        strcmp(resource, "cpu") == 0 ? "kubeReserved and systemReserved"
                                                     : "kubeReserved, systemReserved and evictionHard",
                        spell_amount(reserved, resource).text, resource,
                        spell_amount(capacity, resource).text);
    return MAX(capacity - reserved, 0);
}

static void check_reserved_cpus(struct check *check)
{
    const berth_machine *machine = check->machine;
    berth_id_list reserved = check->config->reserved_cpus;
    size_t at = 0, missing = 0;
    uint32_t first_missing = 0;
    for (size_t i = 0; i < reserved.count; i++) {
        while (at < machine->cpu_count && machine->cpus[at].id < reserved.ids[i])
            at++;
        if ((at == machine->cpu_count || machine->cpus[at].id != reserved.ids[i]) && missing++ == 0)
            first_missing = reserved.ids[i];
    }
    if (missing)
        doc_add_problem(&check->source, place_of(check, "reservedSystemCPUs", NULL),
                        "reservedSystemCPUs names CPU %u%s, which the machine lacks; it has %zu CPUs, the "
                        "highest being %u",
                        first_missing, missing > 1 ? " and more" : "", machine->cpu_count,
                        machine->cpus[machine->cpu_count - 1].id);
}

static void compute_cpus(struct check *check)
{
    const berth_config *config = check->config;
    int64_t capacity = (int64_t)check->machine->cpu_count * 1000;
    if (config->reserved_cpus.count) {
        check_reserved_cpus(check);
        check->result->milli_cpus = capacity - (int64_t)config->reserved_cpus.count * 1000;
    } else {
        int64_t reserved = quantity_milli(sum_of(check->kube_reserved.cpu, config->system_reserved.cpu));
        check->result->milli_cpus = left_after(check, "cpu", capacity, reserved);
    }
    check->result->reserved_cpu_count = (size_t)((capacity - check->result->milli_cpus + 999) / 1000);
}

static void check_socket_alignment(struct check *check)
{
    const berth_machine *machine = check->machine;
    if (!check->config->cpu_options.align_by_socket)
        return;
    uint32_t sockets[BERTH_MAX_NUMA_NODES + 1];
    size_t socket_count = 0, numa_count = 0;
    for (numa_index numa = 0; numa < machine->numa_count; numa++)
        numa_count += machine->info.numa_nodes[numa]->cpus.count > 0;
    for (size_t cpu = 0; cpu < machine->cpu_count && socket_count <= numa_count; cpu++) {
        size_t at = 0;
        while (at < socket_count && sockets[at] != machine->cpus[cpu].socket)
            at++;
        if (at == socket_count)
            sockets[socket_count++] = machine->cpus[cpu].socket;
    }
    if (socket_count > numa_count)
        doc_add_problem(&check->source,
                        doc_get(place_of(check, "cpuManagerPolicyOptions", NULL), "align-by-socket"),
                        "option align-by-socket does not go with this machine, which has more sockets than "
                        "NUMA nodes (%zu)",
                        numa_count);
}

static void check_numa_limit(struct check *check)
{
    int64_t limit = check->config->max_numa_nodes;
    int count = check->machine->numa_count;
    if (!limit || count <= limit)
        return;
    CLEANUP(text_free) struct text where = {0};
    char number[QUANTITY_TEXT_SIZE];
    snprintf(number, sizeof number, "%d", count);
    struct doc_node remedy = {DOC_STRING, .key = "max-allowable-numa-nodes", .text = number};
    doc_add_problem(&check->source, place_of(check, "topologyManagerPolicy", NULL),
                    "the machine has %d NUMA nodes, but topologyManagerPolicy %s allows %" PRId64
                    "; set max-allowable-numa-nodes: \"%d\" in topologyManagerPolicyOptions, "
                    "though a stock kubelet can stall on so many%s",
                    count, check->config->topology_policy, limit, count,
                    config_where_to_set(check->config, "topologyManagerPolicyOptions", remedy, &where));
}

static void refuse_missing_numa(struct check *check, const struct reserved_memory *entry)
{
    uint32_t ids[BERTH_MAX_NUMA_NODES];
    char known[ID_TEXT_SIZE];
    id_list_format(machine_numa_ids(check->machine, numa_below(check->machine->numa_count), ids), known,
                   sizeof known);
    doc_add_problem(&check->source, entry->place->parent->parent,
                    "reservedMemory names NUMA node %" PRId64 ", which the machine lacks; it has %s",
                    entry->numa_node, known);
}

static void reserve_on_numa(struct check *check, const struct reserved_memory *entry)
{
    numa_index numa = machine_find_numa(check->machine, entry->numa_node);
    if (numa == NO_NUMA) {
        refuse_missing_numa(check, entry);
        return;
    }
    int64_t *left = &check->result->memory[0].per_numa[numa];
    if (entry->bytes > *left)
        doc_add_problem(&check->source, entry->place,
                        "reservedMemory takes %s of NUMA node %" PRId64 ", which has %s beside its hugepages",
                        BYTES_TEXT(entry->bytes), entry->numa_node, BYTES_TEXT(*left));
    *left = MAX(*left - entry->bytes, 0);
}

static void check_memory_sum(struct check *check, int64_t listed, int64_t reserved, int64_t eviction)
{
    const berth_config *config = check->config;
    const struct doc_node *place = place_of(check, "reservedMemory", "memoryManagerPolicy");
    if (listed != reserved)
        doc_add_problem(&check->source, place,
                        "reservedMemory adds up to %s, but must be %s: kubeReserved %s + systemReserved %s + "
                        "evictionHard %s",
                        BYTES_TEXT(listed), BYTES_TEXT(reserved),
                        BYTES_TEXT(quantity_value(check->kube_reserved.memory)),
                        BYTES_TEXT(quantity_value(config->system_reserved.memory)), BYTES_TEXT(eviction));
    else if (listed == 0)
        doc_add_problem(&check->source, place,
                        "memoryManagerPolicy Static needs reserved memory; set memory in kubeReserved or "
                        "systemReserved, and the same amount in reservedMemory");
}

/* Takes reservedMemory from the NUMA nodes, and returns its sum. */
static int64_t apply_reserved_memory(struct check *check)
{
    int64_t listed = 0;
    for (EACH_OF(entry, check->config->reserved_memory, check->config->reserved_memory_count)) {
        if (strcmp(entry->type, "memory") != 0) {
            doc_add_problem(
                &check->source, entry->place,
                "reservedMemory cannot hold %s: it must equal kubeReserved + systemReserved, which "
                "hold no hugepages",
                entry->type);
            continue;
        }
        reserve_on_numa(check, entry);
        listed = amount_add(listed, entry->bytes);
    }
    return listed;
}

static void compute_memory(struct check *check)
{
    const berth_config *config = check->config;
    int64_t capacity = check->memory;
    memory_types_fill(check->machine, config, check->result, check->source.error);
    int64_t eviction = threshold_bytes(config->evict_memory, capacity);
    int64_t reserved = amount_add(
        quantity_value(sum_of(check->kube_reserved.memory, config->system_reserved.memory)), eviction);
    int64_t in_pages = capacity - check->result->memory[0].fit;
    int64_t left = left_after(check, "memory", capacity, reserved);
    check->result->memory[0].fit = MAX(left - in_pages, 0);
    if (!config->static_memory)
        return;
    /* GKE writes reservedMemory itself. */
    if (config->default_reservations == RESERVE_AS_GKE && !config->reserved_memory_count) {
        int64_t *first = &check->result->memory[0].per_numa[0];
        *first = MAX(*first - reserved, 0);
        return;
    }
    int64_t listed = apply_reserved_memory(check);
    if (!config->reservations_faulty)
        check_memory_sum(check, listed, reserved, eviction);
}

static void compute_storage(struct check *check)
{
    const berth_config *config = check->config;
    int64_t capacity = check->result->ephemeral_storage = config->ephemeral_storage;
    if (capacity < 0)
        return;
    int64_t reserved = quantity_value(
        sum_of(check->kube_reserved.ephemeral_storage, config->system_reserved.ephemeral_storage));
    reserved = amount_add(reserved, threshold_bytes(config->evict_storage, capacity));
    check->result->ephemeral_storage = left_after(check, "ephemeral-storage", capacity, reserved);
}

/* Adds to `problems`. */
static void compute(const berth_machine *machine, const berth_config *config, const berth_log *log,
                    struct allocatable *result, berth_error *problems)
{
    struct check check = {machine, config, {config->file, log, problems}, result};
    *result = (struct allocatable){0};
    for (numa_index numa = 0; numa < machine->numa_count; numa++)
        check.memory = amount_add(check.memory, machine->numa[numa].memory);
    check.kube_reserved = config_kube_reserved(config, machine->cpu_count, check.memory);
    check_numa_limit(&check);
    check_socket_alignment(&check);
    int64_t pods_by_cpus = config->pods_per_core * (int64_t)machine->cpu_count;
    result->pods = pods_by_cpus ? MIN(config->max_pods, pods_by_cpus) : config->max_pods;
    compute_cpus(&check);
    compute_memory(&check);
    compute_storage(&check);
}

berth_status allocatable_compute(const berth_machine *machine, const berth_config *config,
                                 const berth_log *log, struct allocatable *allocatable, berth_error *error)
{
    berth_error problems = BERTH_ERROR_INIT;
    compute(machine, config, log, allocatable, &problems);
    return problems_hand_over(&problems, error);
}

berth_status berth_config_check_source(const berth_config_source *source, const berth_machine *machine,
                                       berth_error *error)
{
    berth_error problems = BERTH_ERROR_INIT;
    berth_config *config;
    if (config_open_faulty(source, &config, &problems) == BERTH_OK) {
        struct allocatable allocatable;
        CLEANUP(berth_machine_freep) berth_machine *in_force = NULL;
        if (machine_under_policy(machine, config, &in_force, &problems) == BERTH_OK)
            compute(in_force, config, source->log, &allocatable, &problems);
        berth_config_free(config);
    }
    return problems_hand_over(&problems, error);
}

berth_status berth_config_check(const char *path, const berth_machine *machine, const berth_log *log,
                                berth_error *error)
{
    return berth_config_check_source(&(berth_config_source){sizeof(berth_config_source), path, .log = log},
                                     machine, error);
}
