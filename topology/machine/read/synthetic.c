/* Reads an hwloc synthetic string. hwloc builds whatever it is told to, so the size is checked first. */
#include <string.h>

#include "topology/machine/hwloc_topology.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define UNTYPED HWLOC_OBJ_TYPE_MAX
#define EXAMPLE "\"package:2 numa:1(memory=64GiB) core:8 pu:2\""

enum {
    MOST_LEVELS = 16,
    MOST_SIBLINGS = 1024, /* hwloc compares each new object with all its siblings */
};

struct scanner {
    struct machine_builder *builder;
    const char *at;
    unsigned long width; /* how many objects the last level has in all */
    unsigned long numa_count;
    int levels_of[HWLOC_OBJ_TYPE_MAX + 1]; /* by type */
    hwloc_obj_type_t last_type;
    bool has_brackets;
    unsigned long numa_total; /* 0 until a first pass has counted them */
};

bool looks_synthetic(const char *text)
{
    if (strpbrk(text, "/."))
        return false;
    text += strspn(text, " ");
    size_t name = strspn(text, LETTERS DIGITS);
    if (*text == '[' || *text == '(')
        return strchr(text, ':') != NULL;
    if (name && name == strspn(text, DIGITS))
        return text[name] == ' ' && !text[strspn(text, DIGITS " ")];
    return name && text[name] == ':' && strspn(text + name + 1, DIGITS) > 0;
}

static berth_status refuse(const struct scanner *scanner, const char *cause)
{
    return FAIL(scanner->builder->error, BERTH_BAD_INPUT,
                "bad synthetic machine at \"%.30s\": %s; a good one is " EXAMPLE, scanner->at, cause);
}

/* A number without a leading zero, which hwloc would read as octal. Anything else gives ULONG_MAX. */
static unsigned long take_number(const char **at)
{
    size_t digits = strspn(*at, DIGITS);
    unsigned long number = digits == 1 || (digits && **at != '0') ? strtoul(*at, NULL, 10) : ULONG_MAX;
    *at += digits;
    return number;
}

static bool is_id_list(const char *at, const char *end, unsigned long count)
{
    uint64_t seen[CPU_WORDS] = {0};
    for (; at < end; at++) {
        unsigned long id = take_number(&at);
        if (id >= BERTH_MAX_CPUS || bits_has(seen, id) || (at < end && *at != ','))
            return false;
        bits_set(seen, id);
    }
    return bits_count(seen, CPU_WORDS) == count;
}

/* Loops of step*count, which together must number each of `width` objects once. */
static bool is_interleaving(const char *at, const char *end, unsigned long width)
{
    unsigned long steps[MOST_LEVELS], counts[MOST_LEVELS], reach = ULONG_MAX;
    size_t loops = 0;
    for (; at < end && loops < MOST_LEVELS; at++, loops++) {
        steps[loops] = take_number(&at);
        if (*at++ != '*')
            return false;
        counts[loops] = take_number(&at);
        if (steps[loops] > width || counts[loops] < 2 || counts[loops] > width || (at < end && *at != ':'))
            return false;
        reach = MIN(reach, steps[loops]);
    }
    for (size_t chained = 0; chained < loops; chained++) {
        size_t next = 0;
        while (next < loops && steps[next] != reach)
            next++;
        if (next == loops)
            return false;
        reach *= counts[next];
    }
    return at >= end && reach == width;
}

static bool are_good_indexes(const char *at, const char *end, unsigned long width, bool is_last_level)
{
    if (!strspn(at, DIGITS))
        return is_last_level && at < end && at + strspn(at, LETTERS DIGITS ":") == end;
    return memchr(at, '*', (size_t)(end - at)) ? is_interleaving(at, end, width) : is_id_list(at, end, width);
}

/* `count` objects share the attributes; with 0, their indexes are not checked. */
static berth_status scan_attributes(struct scanner *scanner, unsigned long count)
{
    if (*scanner->at != '(')
        return BERTH_OK;
    const char *end = scanner->at + 1 + strspn(scanner->at + 1, LETTERS DIGITS "=:,* ");
    if (*end != ')')
        return refuse(scanner, "the attributes are not closed by )");
    bool is_last_level = !end[1 + strspn(end + 1, " ")] && !strchr(end, ']');
    for (const char *at = scanner->at; (at = memmem(at, (size_t)(end - at), "indexes=", 8));) {
        at += strlen("indexes=");
        if (count && !are_good_indexes(at, at + strcspn(at, " )"), count, is_last_level))
            return refuse(scanner, "the indexes must number each object once");
    }
    scanner->at = end + 1;
    return BERTH_OK;
}

static berth_status scan_type(struct scanner *scanner, hwloc_obj_type_t *type)
{
    char name[16] = {0};
    size_t length = strspn(scanner->at, LETTERS DIGITS);
    memcpy(name, scanner->at, MIN(length, sizeof name - 1));
    if (length >= sizeof name || hwloc_type_sscanf(name, type, NULL, 0) != 0 ||
        !(hwloc_obj_type_is_normal(*type) || *type == HWLOC_OBJ_NUMANODE))
        return refuse(scanner, "the types are package, die, numa, group, l3, l2, l1, core and pu");
    scanner->at += length;
    return BERTH_OK;
}

static berth_status count_numa_nodes(struct scanner *scanner)
{
    scanner->numa_count += scanner->width;
    if (scanner->numa_count > BERTH_MAX_NUMA_NODES)
        return FAIL(scanner->builder->error, BERTH_BAD_INPUT,
                    "the synthetic machine has more NUMA nodes than the limit of %d", BERTH_MAX_NUMA_NODES);
    return BERTH_OK;
}

static berth_status scan_attached_memory(struct scanner *scanner)
{
    hwloc_obj_type_t type;
    scanner->at++;
    scanner->has_brackets = true;
    TRY(scan_type(scanner, &type));
    TRY(count_numa_nodes(scanner));
    /* One list of indexes numbers the nodes of all brackets. */
    TRY(scan_attributes(scanner, scanner->numa_total));
    if (type != HWLOC_OBJ_NUMANODE || *scanner->at != ']')
        return refuse(scanner, "brackets hold one NUMA node");
    scanner->at++;
    return BERTH_OK;
}

static berth_status scan_level(struct scanner *scanner)
{
    hwloc_obj_type_t type = UNTYPED;
    if (!strspn(scanner->at, DIGITS)) {
        TRY(scan_type(scanner, &type));
        if (*scanner->at != ':')
            return refuse(scanner, "a colon and a count must follow the type");
        scanner->at++;
    }
    if (!strspn(scanner->at, "123456789"))
        return refuse(scanner, "expected a count above 0");
    unsigned long count = take_number(&scanner->at);
    if (count > BERTH_MAX_CPUS / scanner->width)
        return FAIL(scanner->builder->error, BERTH_BAD_INPUT,
                    "the synthetic machine has more CPUs than the limit of %d", BERTH_MAX_CPUS);
    if (count > MOST_SIBLINGS)
        return FAIL(scanner->builder->error, BERTH_BAD_INPUT,
                    "the synthetic machine has a count past the limit of %d; machine YAML has no such limit",
                    MOST_SIBLINGS);
    scanner->width *= count;
    scanner->levels_of[type]++;
    scanner->last_type = type;
    if (type == HWLOC_OBJ_NUMANODE)
        TRY(count_numa_nodes(scanner));
    return scan_attributes(scanner, scanner->width);
}

/* hwloc refuses the same, but then leaks the nodes in brackets. */
static bool has_sound_levels(struct scanner *scanner)
{
    int *levels_of = scanner->levels_of, typed = 0;
    if (scanner->last_type == UNTYPED) {
        levels_of[UNTYPED]--;
        levels_of[HWLOC_OBJ_PU]++;
    } else if (scanner->last_type != HWLOC_OBJ_PU) {
        return false;
    }
    for (int type = 0; type < UNTYPED; type++) {
        if (levels_of[type] > 1 && type != HWLOC_OBJ_GROUP)
            return false;
        typed += levels_of[type];
    }
    return !(levels_of[UNTYPED] && typed > 1) && !levels_of[HWLOC_OBJ_MACHINE] &&
           !(levels_of[HWLOC_OBJ_NUMANODE] && scanner->has_brackets);
}

static berth_status scan(struct scanner *scanner)
{
    TRY(scan_attributes(scanner, 1));
    for (int levels = 0; *(scanner->at += strspn(scanner->at, " ")); levels++) {
        if (levels == MOST_LEVELS)
            return refuse(scanner, "more levels than the limit of 16");
        TRY(*scanner->at == '[' ? scan_attached_memory(scanner) : scan_level(scanner));
    }
    return BERTH_OK;
}

berth_status machine_builder_read_synthetic(struct machine_builder *builder, const char *description)
{
    struct scanner scanner = {.builder = builder, .at = description, .width = 1};
    CLEANUP(hwloc_topology_destroyp) hwloc_topology_t topology = NULL;
    TRY(scan(&scanner));
    scanner =
        (struct scanner){.builder = builder, .at = description, .width = 1, .numa_total = scanner.numa_count};
    TRY(scan(&scanner));
    TRY(topology_new(&topology, builder->error));
    scanner.at = description;
    if (!has_sound_levels(&scanner) || hwloc_topology_set_synthetic(topology, description) != 0 ||
        hwloc_topology_load(topology) != 0)
        return refuse(&scanner, "each type comes once, from the outermost to pu");
    return machine_builder_read_topology(builder, topology);
}
