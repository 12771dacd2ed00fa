/* The keys that berth has and the kubelet has not. */
#include <ctype.h>
#include <string.h>

#include "kube/config/reading.h"

enum {
    SECOND = 1000,
    LONGEST_TIMEOUT = 24 * 3600 * SECOND
};

void config_read_policy_plugin(struct reading *reading, struct doc_node *value)
{
    berth_config *config = reading->config;
    const char *path = setting_string(reading, value);
    if (!path || !*path)
        return;
    /* The result always has a slash, or dlopen would search the system's folders. */
    const char *slash = strrchr(config->file, '/');
    const char *folder = slash ? config->file : "./";
    int length = *path == '/' ? 0 : slash ? (int)(slash + 1 - folder) : 2;
    config->policy_plugin =
        reading_kept(reading, arena_printf(&config->arena, "%.*s%s", length, folder, path));
}

void config_read_search_steps(struct reading *reading, struct doc_node *value)
{
    setting_integer(reading, value, 1, INT64_MAX, &reading->config->search_steps);
}

void config_read_skip_unused_claims(struct reading *reading, struct doc_node *value)
{
    setting_bool(reading, value, &reading->config->skip_unused_claims);
}

void config_read_ephemeral_storage(struct reading *reading, struct doc_node *value)
{
    struct quantity size;
    reading->config->ephemeral_storage = setting_quantity(reading, value, &size) ? quantity_value(size) : -1;
}

static bool take_decimal(const char **at, double *number)
{
    bool any = false;
    *number = 0;
    for (; isdigit((unsigned char)**at); ++*at, any = true)
        *number = *number * 10 + (**at - '0');
    if (**at != '.')
        return any;
    double scale = 1;
    for (++*at; isdigit((unsigned char)**at); ++*at, any = true)
        *number += (**at - '0') * (scale /= 10);
    return any;
}

/* The unit in milliseconds, or 0. */
static double take_unit(const char **at)
{
    static const struct {
        const char *name;
        double milliseconds;
    } units[] = {{"ns", 1e-6}, {"us", 1e-3}, {"µs", 1e-3}, {"ms", 1}, {"s", 1e3}, {"m", 6e4}, {"h", 36e5}};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        size_t length = strlen(units[i].name);
        if (strncmp(*at, units[i].name, length) == 0) {
            *at += length;
            return units[i].milliseconds;
        }
    }
    return 0;
}

/* Go's form ("1m30s") in milliseconds; 0 for anything else. */
static double parse_duration(const char *text)
{
    double total = 0, number;
    while (*text) {
        double unit = take_decimal(&text, &number) ? take_unit(&text) : 0;
        if (unit == 0)
            return 0;
        total += number * unit;
    }
    return total;
}

void config_read_timeouts(struct reading *reading, struct doc_node *value)
{
    berth_config *config = reading->config;
    const struct {
        const char *name;
        int64_t *timeout;
        int64_t seconds;
    } calls[] = {
        {"connect", &config->timeouts.connect, 10},
        {"options", &config->timeouts.options, 10},
        {"preferredAllocation", &config->timeouts.preferred_allocation, 10},
        {"allocate", &config->timeouts.allocate, 30},
        {"preStart", &config->timeouts.pre_start, 30},
        {"prepare", &config->timeouts.prepare, 45},
        {"unprepare", &config->timeouts.unprepare, 45},
        {"volume", &config->timeouts.volume, 120},
    };
    const char *names[COUNT_OF(calls) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        names[i] = calls[i].name;
        *calls[i].timeout = calls[i].seconds * SECOND;
    }
    if (!setting_collection(reading, value, DOC_MAP))
        return;
    for (EACH_OF(item, value->items, value->count)) {
        int which = setting_choice(reading, item, "key of pluginTimeouts", item->key, names);
        const char *text = which < 0 ? NULL : setting_string(reading, item);
        double milliseconds = text ? parse_duration(text) : 0;
        if (milliseconds >= 1 && milliseconds <= LONGEST_TIMEOUT)
            *calls[which].timeout = (int64_t)(milliseconds * 1000 + 1) / 1000;
        else if (text)
            PROBLEM(
                reading, item,
                "pluginTimeouts.%s is \"%s\"; write a duration from 1ms to 24h with its unit, as in \"30s\"",
                item->key, text);
    }
}

/* A list of names, or one name. */
static void read_names(struct reading *reading, struct doc_node *value, const char *const **result)
{
    if (!value->text && !setting_collection(reading, value, DOC_LIST))
        return;
    struct doc_node *items = value->text ? value : value->items;
    size_t count = value->text ? 1 : value->count, kept = 0;
    const char **names = reading_kept(reading, ARENA_NEW(&reading->config->arena, const char *, count + 1));
    if (!names)
        return;
    for (size_t i = 0; i < count; i++)
        if (setting_string(reading, &items[i]))
            names[kept++] = items[i].text;
    *result = names;
}

void config_read_claim_attributes(struct reading *reading, struct doc_node *value)
{
    static const char *const numa_node[] = {"numaNode",   "numa",      "numaNodeID",
                                            "numaNodeId", "numa_node", NULL};
    static const char *const pci_address[] = {"pciBusID", "pciAddress", "pciAddr", "pcieBusID", NULL};
    static const char *const pcie_root[] = {"resource.kubernetes.io/pcieRoot", "pcieRoot", NULL};
    static const char *const names[] = {"numaNode", "pciAddress", "pcieRoot", NULL};
    berth_config *config = reading->config;
    const char *const **const lists[] = {&config->claim_attributes.numa_node,
                                         &config->claim_attributes.pci_address,
                                         &config->claim_attributes.pcie_root};
    config->claim_attributes.numa_node = numa_node;
    config->claim_attributes.pci_address = pci_address;
    config->claim_attributes.pcie_root = pcie_root;
    if (!setting_collection(reading, value, DOC_MAP))
        return;
    for (EACH_OF(item, value->items, value->count)) {
        int which = setting_choice(reading, item, "key of claimTopologyAttributes", item->key, names);
        if (which >= 0)
            read_names(reading, item, lists[which]);
    }
}
