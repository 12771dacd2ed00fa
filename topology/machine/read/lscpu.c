/* Reads lines of lscpu: its summary, and the table of -e and -p. */
#include <ctype.h>

#include "base/id_list.h"
#include "topology/machine/read/paste.h"

enum {
    MOST_COLUMNS = 32
};

/* The caches share a column, joined by colons; -p has commas, and leaves a field empty. */
static size_t split_fields(char *line, const char *fields[MOST_COLUMNS])
{
    size_t count = 0;
    bool has_commas = line[strcspn(line, " ,")] == ',';
    for (char *word; (word = has_commas ? strsep(&line, ",") : next_word(&line));)
        for (char *field; count < MOST_COLUMNS && (field = strsep(&word, ":"));)
            fields[count++] = strsep(&field, " ");
    return count;
}

void lscpu_read_heading(struct paste *paste, char *line)
{
    static const char *const names[] = {"CPU", "NODE", "SOCKET", "CORE", "L3", "ONLINE"};
    const char *fields[MOST_COLUMNS];
    size_t count = split_fields(line, fields);
    int known = 0;
    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        paste->places[column] = -1;
        for (size_t i = 0; i < count; i++)
            if (strcasecmp(fields[i], names[column]) == 0)
                paste->places[column] = (int)i;
        known += paste->places[column] >= 0;
    }
    paste->section = paste->places[COLUMN_CPU] >= 0 && known > 1 ? CPU_TABLE : ANYWHERE;
}

berth_status lscpu_read_row(struct paste *paste, char *line)
{
    const char *fields[MOST_COLUMNS];
    int64_t values[COLUMN_COUNT];
    size_t count = split_fields(line, fields);
    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        size_t place = (size_t)paste->places[column];
        values[column] = place < count ? number_of(fields[place]) : NOT_GIVEN;
        if (paste->places[column] >= 0 && place >= count && column < COLUMN_L3)
            return OUTLINE_FAIL(paste->outline, "this row of `lscpu -e` lacks a column; was it cut?");
    }
    int64_t id = values[COLUMN_CPU];
    if (id == NOT_GIVEN || values[COLUMN_SOCKET] >= UINT32_MAX || values[COLUMN_L3] >= UINT32_MAX ||
        values[COLUMN_CORE] >= UINT32_MAX)
        return OUTLINE_FAIL(paste->outline, "this is no row of `lscpu -e`");
    /* The word under ONLINE is translated, but an offline CPU has no core either. */
    size_t online = (size_t)paste->places[COLUMN_ONLINE];
    bool offline =
        (online < count && (strcasecmp(fields[online], "no") == 0 || strcmp(fields[online], "N") == 0)) ||
        (paste->places[COLUMN_CORE] >= 0 && values[COLUMN_CORE] == NOT_GIVEN);
    if (offline && id < BERTH_MAX_CPUS) {
        paste->outline->cpus[id].offline = true;
        return BERTH_OK;
    }
    paste->found = true;
    paste->outline->lists_all_cpus |= !paste->filtered;
    return outline_add_cpu(paste->outline, id,
                           (struct outline_cpu){true, false, values[COLUMN_NODE], values[COLUMN_SOCKET],
                                                values[COLUMN_CORE], values[COLUMN_L3]});
}

static berth_status read_cpu_list(struct paste *paste, const char *text, int64_t numa_node)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct outline_numa *node;
    berth_id_list list;
    berth_error cause;
    if (numa_node != NOT_GIVEN)
        TRY(outline_numa(paste->outline, numa_node, &node));
    paste->numa_lists += numa_node != NOT_GIVEN;
    paste->outline->lists_all_cpus |= paste->numa_lists == paste->outline->total.numa_nodes;
    berth_status status = id_list_parse(text, &arena, &list, &cause);
    if (status != BERTH_OK)
        return status == BERTH_NO_MEMORY ? FAIL_MEMORY(paste->outline->source.error)
                                         : OUTLINE_FAIL(paste->outline, "%s", cause.message);
    paste->found |= list.count > 0;
    for (size_t i = 0; i < list.count; i++)
        TRY(outline_list_cpu(paste->outline, list.ids[i], numa_node));
    return BERTH_OK;
}

/* "L3: 256 MiB (8 instances)" */
static int64_t instances_in(const char *value)
{
    const char *bracket = strchr(value, '(');
    return bracket ? number_before(bracket + 1, " ") : NOT_GIVEN;
}

berth_status lscpu_read_labelled(struct paste *paste, const char *label, const char *value)
{
    struct outline *outline = paste->outline;
    const struct {
        const char *label;
        int64_t *fact, value;
    } counts[] = {
        {"CPU(s)", &outline->total.cpus, number_of(value)},
        {"Socket(s)", &outline->total.sockets, number_of(value)},
        {"NUMA node(s)", &outline->total.numa_nodes, number_of(value)},
        {"available", &outline->total.numa_nodes,
         strstr(value, " nodes") ? number_before(value, " ") : NOT_GIVEN},
        {"L3", &outline->total.caches, instances_in(value)},
        {"L3 cache", &outline->total.caches, instances_in(value)},
    };
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        if (strcmp(label, counts[i].label) != 0)
            continue;
        paste->found |= counts[i].fact == &outline->total.cpus && counts[i].value > 0;
        /* numactl leaves out of its count the nodes that have neither CPUs nor memory. */
        if (counts[i].fact == &outline->total.numa_nodes)
            *counts[i].fact = MAX(*counts[i].fact, MIN(counts[i].value, BERTH_MAX_CPUS));
        else
            TRY(outline_agree(outline, counts[i].fact, MIN(counts[i].value, BERTH_MAX_CPUS + 1), label));
    }
    /* A processor with two kinds of core has this line twice. */
    if (strcmp(label, "Thread(s) per core") == 0)
        outline->total.threads_per_core = MAX(outline->total.threads_per_core, number_of(value));
    if (strcmp(label, "Architecture") == 0)
        outline->adjacent_threads = starts_with(value, "ppc") || starts_with(value, "s390");
    if (strcmp(label, "MemTotal") == 0 && number_before(value, " ") > 0)
        outline->total.memory = number_before(value, " ") << 10;
    if (strcmp(label, "On-line CPU(s) list") == 0) {
        outline->lists_all_cpus = true;
        return read_cpu_list(paste, value, NOT_GIVEN);
    }
    /* "NUMA node0 CPU(s)", in any language. */
    const char *digits = strpbrk(label, DIGITS);
    if (strstr(label, "NUMA") && digits &&
        (isdigit((unsigned char)*value) || (!*value && strstr(label, "CPU"))) &&
        (strstr(label, "CPU") || strstr(label, "(s)")) && number_before(digits, " ") != NOT_GIVEN)
        return read_cpu_list(paste, value, number_before(digits, " "));
    return BERTH_OK;
}
