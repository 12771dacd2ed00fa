/* The keys that keep CPUs, memory and storage from pods. */
#include <inttypes.h>
#include <locale.h>
#include <string.h>

#include "base/id_list.h"
#include "base/table.h"
#include "kube/config/reading.h"

static const struct threshold default_memory_threshold = {.bytes = 100 << 20};
static const struct threshold default_storage_threshold = {.fraction = 0.1F};

static void read_reservation(struct reading *reading, struct doc_node *value, struct reservation *reservation)
{
    static const char *const resources[] = {"cpu", "memory", "ephemeral-storage", "pid", NULL};
    struct quantity pids;
    struct quantity *const amounts[] = {&reservation->cpu, &reservation->memory,
                                        &reservation->ephemeral_storage, &pids};
    if (!setting_collection(reading, value, DOC_MAP))
        return;
    for (EACH_OF(item, value->items, value->count)) {
        if (starts_with(item->key, "hugepages-")) {
            PROBLEM(reading, item, "%s cannot hold %s: the kubelet reserves no hugepages", value->key,
                    item->key);
            continue;
        }
        int which = setting_choice(reading, item, "resource to reserve", item->key, resources);
        if (which >= 0)
            setting_quantity(reading, item, amounts[which]);
    }
}

void config_read_kube_reserved(struct reading *reading, struct doc_node *value)
{
    read_reservation(reading, value, &reading->config->kube_reserved);
}

void config_read_system_reserved(struct reading *reading, struct doc_node *value)
{
    read_reservation(reading, value, &reading->config->system_reserved);
}

void config_read_reserved_cpus(struct reading *reading, struct doc_node *value)
{
    if (value && value->kind == DOC_LIST) {
        PROBLEM(reading, value, "reservedSystemCPUs must be one string, as in \"0-3,8\", not a list");
        return;
    }
    const char *text = setting_string(reading, value);
    if (!text)
        return;
    berth_error cause;
    berth_status status =
        id_list_parse(text, &reading->config->arena, &reading->config->reserved_cpus, &cause);
    reading->out_of_memory |= status == BERTH_NO_MEMORY;
    if (status != BERTH_OK)
        PROBLEM(reading, value, "reservedSystemCPUs: %s", cause.message);
}

void config_read_reserved_cgroup(struct reading *reading, struct doc_node *value)
{
    const char *cgroup = setting_string(reading, value);
    if (cgroup && *cgroup && reading->config->reserved_cpus.count)
        PROBLEM(reading, value, "the kubelet refuses %s together with reservedSystemCPUs; set it to \"\"",
                value->key);
}

/* The host's locale may have a decimal comma. */
static float parse_float(struct reading *reading, const char *text, char **end)
{
    locale_t plain = reading_kept(reading, newlocale(LC_ALL_MASK, "C", (locale_t)0));
    if (!plain)
        return 0;
    float value = strtof_l(text, end, plain);
    freelocale(plain);
    return value;
}

static void read_percentage(struct reading *reading, const struct doc_node *item, struct threshold *threshold)
{
    /* The kubelet takes exactly these two spellings for "no threshold". */
    if (strcmp(item->text, "0%") == 0 || strcmp(item->text, "100%") == 0)
        return;
    char *end = NULL;
    float fraction = parse_float(reading, item->text, &end) / 100;
    bool is_number = end && end != item->text && *item->text != ' ' && !end[strspn(end, "%")];
    if (is_number && fraction >= 0 && fraction <= 1)
        threshold->fraction = fraction;
    else
        PROBLEM(reading, item,
                "evictionHard.%s is \"%s\"; write a percentage from 0%% to 100%%, as in \"5%%\"", item->key,
                item->text);
}

static struct threshold read_threshold(struct reading *reading, struct doc_node *item)
{
    struct threshold threshold = {0};
    struct quantity quantity;
    const char *text = setting_string(reading, item);
    if (text && *text && text[strlen(text) - 1] == '%') {
        read_percentage(reading, item, &threshold);
    } else if (text && setting_quantity(reading, item, &quantity)) {
        threshold.bytes = quantity_value(quantity);
        if (!threshold.bytes)
            PROBLEM(reading, item, "evictionHard.%s must be above zero; write \"0%%\" for no threshold",
                    item->key);
    }
    return threshold;
}

void config_read_eviction_merge(struct reading *reading, struct doc_node *value)
{
    berth_config *config = reading->config;
    bool merge = false;
    setting_bool(reading, value, &merge);
    if (merge || !doc_get(config->settings, "evictionHard")) {
        config->evict_memory = default_memory_threshold;
        config->evict_storage = default_storage_threshold;
    }
}

void config_read_eviction(struct reading *reading, struct doc_node *value)
{
    static const char *const signals[] = {
        "memory.available",
        "nodefs.available",
        "nodefs.inodesFree",
        "imagefs.available",
        "imagefs.inodesFree",
        "containerfs.available",
        "containerfs.inodesFree",
        "pid.available",
        "allocatableMemory.available",
        NULL,
    };
    struct threshold *const kept[] = {&reading->config->evict_memory, &reading->config->evict_storage};
    if (!setting_collection(reading, value, DOC_MAP))
        return;
    for (EACH_OF(item, value->items, value->count)) {
        int which = setting_choice(reading, item, "signal of evictionHard", item->key, signals);
        if (which < 0 || item->kind == DOC_NULL)
            continue;
        struct threshold threshold = read_threshold(reading, item);
        if ((size_t)which < COUNT_OF(kept))
            *kept[which] = threshold;
    }
}

static void read_memory_limit(struct reading *reading, struct table *seen, int64_t numa_node,
                              struct doc_node *limit)
{
    berth_config *config = reading->config;
    struct quantity quantity;
    if (strcmp(limit->key, "memory") != 0 && !starts_with(limit->key, "hugepages-")) {
        PROBLEM(reading, limit, "reservedMemory cannot hold \"%s\"; write \"memory\"", limit->key);
        return;
    }
    if (!setting_quantity(reading, limit, &quantity))
        return;
    if (quantity.nanos == 0)
        PROBLEM(reading, limit, "reservedMemory has zero %s on NUMA node %" PRId64 "; leave the entry out",
                limit->key, numa_node);
    char *key = arena_printf(&config->arena, "%" PRId64 " %s", numa_node, limit->key);
    if (key && table_get(seen, key))
        PROBLEM(reading, limit, "reservedMemory has %s on NUMA node %" PRId64 " twice; keep one entry",
                limit->key, numa_node);
    reading->out_of_memory |= !key || !table_put(seen, key, limit);
    struct reserved_memory *entry = reading_kept(
        reading, ARENA_PUSH(&config->arena, config->reserved_memory, config->reserved_memory_count));
    if (entry)
        *entry = (struct reserved_memory){numa_node, limit->key, quantity_value(quantity), limit};
}

static void read_memory_entry(struct reading *reading, struct table *seen, struct doc_node *entry)
{
    static const char *const fields[] = {"numaNode", "limits", NULL};
    if (!setting_collection(reading, entry, DOC_MAP))
        return;
    doc_warn_near_misses(&reading->source, entry, fields);
    int64_t numa_node = 0;
    struct doc_node *id = setting_of(entry, "numaNode");
    if (id && !setting_integer(reading, id, 0, INT32_MAX, &numa_node))
        return;
    struct doc_node *limits = setting_of(entry, "limits");
    if (!limits)
        doc_warn(&reading->source, entry,
                 "this entry of reservedMemory has no limits, so it reserves nothing");
    if (!limits || !setting_collection(reading, limits, DOC_MAP))
        return;
    for (size_t i = 0; i < limits->count; i++)
        read_memory_limit(reading, seen, numa_node, &limits->items[i]);
}

void config_read_reserved_memory(struct reading *reading, struct doc_node *value)
{
    CLEANUP(table_free) struct table seen = {0};
    if (!setting_collection(reading, value, DOC_LIST))
        return;
    for (size_t i = 0; i < value->count; i++)
        read_memory_entry(reading, &seen, &value->items[i]);
}
