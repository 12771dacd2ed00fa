/* The kubeReserved that EKS and GKE work out from the size of a machine. */
#include <inttypes.h>

#include "kube/config/reading.h"

#define MEBIBYTE (INT64_C(1) << 20)
#define GIBIBYTE (INT64_C(1) << 30)

enum {
    NANOS_PER_UNIT = 1000000000,
    EKS_BASE_MEBIBYTES = 255,
    EKS_MEBIBYTES_PER_POD = 11,
    EKS_MOST_PODS = 737,
    EKS_FEWEST_PODS = 8,
};

/* A share of the part of an amount that lies below `end` and above the row before. */
struct tier {
    int64_t end;
    int64_t ten_thousandths;
};

static const struct tier milli_cpu_tiers[] = {{1000, 600}, {2000, 100}, {4000, 50}, {INT64_MAX, 25}};
static const struct tier gke_mebibyte_tiers[] = {
    {4 << 10, 2500}, {8 << 10, 2000}, {16 << 10, 1000}, {128 << 10, 600}, {INT64_MAX, 200}};

static int64_t share_of(int64_t amount, const struct tier *tier)
{
    int64_t share = 0;
    for (int64_t start = 0; start < amount; start = tier++->end)
        share += (MIN(amount, tier->end) - start) * tier->ten_thousandths / 10000;
    return share;
}

static struct quantity quantity_of(int64_t count, int64_t nanos_each)
{
    struct quantity quantity = {count};
    quantity.nanos *= nanos_each;
    return quantity;
}

static bool leaves_out(const berth_config *config, const char *resource)
{
    return !doc_get(doc_get(config->settings, "kubeReserved"), resource);
}

/* A kubelet starts only if reservedMemory adds up, so that tells what was reserved. 0 if it does not. */
static int64_t implied_memory(const berth_config *config)
{
    int64_t listed = 0;
    for (EACH_OF(entry, config->reserved_memory, config->reserved_memory_count))
        listed = amount_add(listed, entry->bytes);
    int64_t others = amount_add(quantity_value(config->system_reserved.memory), config->evict_memory.bytes);
    return config->static_memory && config->evict_memory.fraction == 0 ? MAX(listed - others, 0) : 0;
}

static int64_t default_memory(const berth_config *config, int64_t capacity)
{
    if (implied_memory(config))
        return implied_memory(config);
    if (config->default_reservations == RESERVE_AS_EKS)
        return (EKS_BASE_MEBIBYTES + EKS_MEBIBYTES_PER_POD * config->max_pods) * MEBIBYTE;
    return (capacity < GIBIBYTE ? 255 : share_of(capacity / MEBIBYTE, gke_mebibyte_tiers)) * MEBIBYTE;
}

struct reservation config_kube_reserved(const berth_config *config, size_t cpu_count, int64_t memory)
{
    struct reservation reserved = config->kube_reserved;
    if (config->default_reservations && leaves_out(config, "cpu"))
        reserved.cpu =
            quantity_of(share_of((int64_t)cpu_count * 1000, milli_cpu_tiers), NANOS_PER_UNIT / 1000);
    if (config->default_reservations && leaves_out(config, "memory"))
        reserved.memory = quantity_of(default_memory(config, memory), NANOS_PER_UNIT);
    return reserved;
}

static void assume(struct reading *reading, const char *resource, int64_t margin, const char *message)
{
    berth_unknown unknown = {
        0, BERTH_UNKNOWN_AMOUNT, resource, message, "give the node's /configz as the policy", margin};
    reading->out_of_memory |= !unknowns_add(&reading->config->unknowns, &reading->config->arena, &unknown);
}

void config_read_default_reservations(struct reading *reading, struct doc_node *value)
{
    static const char *const providers[] = {"eks", "gke", NULL};
    berth_config *config = reading->config;
    const char *name = setting_string(reading, value);
    config->default_reservations = name ? 1 + setting_choice(reading, value, value->key, name, providers) : 0;
    bool guesses_memory = leaves_out(config, "memory") && !implied_memory(config);
    if (config->default_reservations == RESERVE_AS_GKE && guesses_memory)
        assume(reading, "memory", GIBIBYTE,
               "GKE reserves memory by the machine type's size; berth applies its formula to the machine's "
               "memory, and takes it all from the first NUMA node");
    if (config->default_reservations != RESERVE_AS_EKS)
        return;
    if (!doc_get(config->settings, "maxPods"))
        assume(reading, "pods", config->max_pods - EKS_FEWEST_PODS,
               "EKS sets maxPods by the instance type; berth takes 110");
    if (guesses_memory)
        assume(
            reading, "memory",
            MEBIBYTE * EKS_MEBIBYTES_PER_POD * MAX(EKS_MOST_PODS - config->max_pods, config->max_pods),
            arena_printf(&config->arena,
                         "EKS reserves memory by the pods that the instance type allows; berth takes %" PRId64
                         " pods, which is %s",
                         config->max_pods, BYTES_TEXT(default_memory(config, 0))));
}
