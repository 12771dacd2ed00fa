/* Finds the output of lscpu, numactl -H and nvidia-smi topo -m in text from a terminal, a mail or an issue.
 * Lines that none of them prints, such as prompts, are passed over. */
#include <ctype.h>
#include <string.h>

#include "base/id_list.h"
#include "topology/machine/read/outline.h"

#define DIGITS "0123456789"

enum {
    MOST_COLUMNS = 32,
    MOST_DIGITS = 12,
    MOST_MEBIBYTES = 2,
};

enum column {
    COLUMN_CPU,
    COLUMN_NODE,
    COLUMN_SOCKET,
    COLUMN_CORE,
    COLUMN_L3,
    COLUMN_ONLINE,
    COLUMN_COUNT,
};

/* What the next line may go on with. */
enum section {
    ANYWHERE,
    CPU_TABLE,
    NUMA_CPUS,
    DISTANCES,
};

struct paste {
    struct outline *outline;
    enum section section;
    bool found;
    bool filtered;            /* a prompt has piped the output through head or the like */
    int places[COLUMN_COUNT]; /* in the table of CPUs; -1 for a column that it lacks */
    int64_t numa_lists;       /* how many NUMA nodes lscpu has listed the CPUs of */
    int64_t numa_node;        /* whose CPUs are being listed */
};

/* NOT_GIVEN for anything but a number that `end`, or the end of the text, follows. */
static int64_t number_before(const char *word, const char *end)
{
    size_t digits = word ? strspn(word, DIGITS) : 0;
    return digits && digits <= MOST_DIGITS && strchr(end, word[digits]) ? strtoll(word, NULL, 10) : NOT_GIVEN;
}

static int64_t number_of(const char *word)
{
    return number_before(word, "");
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static berth_status add_cpu(struct paste *paste, int64_t id, int64_t numa_node)
{
    paste->found = true;
    return outline_list_cpu(paste->outline, id, numa_node);
}

/* lscpu -e and lscpu -p */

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

static void read_table_heading(struct paste *paste, char *line)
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

static berth_status read_table_row(struct paste *paste, char *line)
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

/* lscpu */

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
    for (size_t i = 0; i < list.count; i++)
        TRY(add_cpu(paste, list.ids[i], numa_node));
    return BERTH_OK;
}

/* "L3: 256 MiB (8 instances)" */
static int64_t instances_in(const char *value)
{
    const char *bracket = strchr(value, '(');
    return bracket ? number_before(bracket + 1, " ") : NOT_GIVEN;
}

static berth_status read_labelled(struct paste *paste, const char *label, const char *value)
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

/* numactl -H */

static berth_status read_numa_cpus(struct paste *paste, char *ids)
{
    for (const char *word; (word = next_word(&ids));) {
        if (number_of(word) == NOT_GIVEN)
            return OUTLINE_FAIL(paste->outline,
                                "expected a CPU's number, found \"%.20s\"; give the whole list", word);
        TRY(add_cpu(paste, number_of(word), paste->numa_node));
    }
    paste->section = NUMA_CPUS;
    return BERTH_OK;
}

/* "node 0 cpus" or "node 0 size" */
static berth_status read_numa_line(struct paste *paste, const char *label, char *value)
{
    struct outline_numa *node;
    int64_t id = number_before(label + strlen("node "), " ");
    const char *what = strrchr(label, ' ') + 1;
    if (id == NOT_GIVEN || (strcmp(what, "cpus") != 0 && strcmp(what, "size") != 0))
        return BERTH_OK;
    TRY(outline_numa(paste->outline, id, &node));
    paste->numa_node = id;
    if (strcmp(what, "cpus") == 0) {
        paste->outline->lists_all_cpus |= !paste->filtered;
        return read_numa_cpus(paste, value);
    }
    int64_t mebibytes = node->memory == NOT_GIVEN ? NOT_GIVEN : node->memory >> 20;
    if (number_before(value, " ") == NOT_GIVEN || !strstr(value, " MB"))
        return OUTLINE_FAIL(paste->outline, "expected a size such as \"64000 MB\", found \"%.20s\"", value);
    TRY(outline_agree(paste->outline, &mebibytes, number_before(value, " "), "a NUMA node's size"));
    node->memory = mebibytes << 20;
    return BERTH_OK;
}

static berth_status read_distances(struct paste *paste, int64_t id, char *values)
{
    struct outline_numa *node;
    TRY(outline_numa(paste->outline, id, &node));
    node->distance_count = 0;
    for (const char *word; (word = next_word(&values));) {
        if (number_of(word) <= 0 || node->distance_count == BERTH_MAX_NUMA_NODES)
            return OUTLINE_FAIL(paste->outline, "expected one distance for each NUMA node, found \"%.20s\"",
                                word);
        node->distances[node->distance_count++] = number_of(word);
    }
    paste->section = DISTANCES;
    return BERTH_OK;
}

/* Lines */

static char *trim(char *text, const char *before)
{
    text += strspn(text, before);
    for (size_t length = strlen(text); length && strchr(" `", text[length - 1]);)
        text[--length] = '\0';
    return text;
}

/* Splits "label: value" in place. NULL without a colon. */
static char *split_value(char *line)
{
    static const char wide_colon[] = "\xef\xbc\x9a";
    char *colon = strstr(line, wide_colon) ? strstr(line, wide_colon) : strchr(line, ':');
    if (!colon)
        return NULL;
    char *value = colon + (*colon == ':' ? 1 : strlen(wide_colon));
    *colon = '\0';
    return trim(value, " ");
}

static berth_status read_line(struct paste *paste, char *line)
{
    struct outline *outline = paste->outline;
    struct gpu_matrix *gpus = &outline->gpus;
    enum section section = paste->section;
    if (!*line || !line[strspn(line, "-: ")])
        return BERTH_OK;
    if (section == CPU_TABLE && number_before(line, " ,") != NOT_GIVEN)
        return read_table_row(paste, line);
    if (section == CPU_TABLE && (starts_with(line, "...") || starts_with(line, "\xe2\x80\xa6"))) {
        paste->filtered = true;
        outline->lists_all_cpus = false;
        return BERTH_OK;
    }
    if (section == NUMA_CPUS && !line[strspn(line, DIGITS " ")])
        return read_numa_cpus(paste, line);
    paste->section = ANYWHERE;
    /* nvidia-smi prints other matrices too, which have no affinities. */
    if (gpus->gpu_count ? gpus->rows < gpus->gpu_count
                        : starts_with(line, "GPU0") && strstr(line, "CPU Affinity")) {
        paste->found = true;
        return gpu_matrix_read_line(gpus, &outline->source, outline->line, line);
    }
    if (starts_with(line, "CPU ") || starts_with(line, "# CPU,") || starts_with(line, "NODE ") ||
        starts_with(line, "CORE ") || starts_with(line, "SOCKET ")) {
        char *colon = strchr(line, ':');
        if (!colon || colon[1] == 'L') {
            read_table_heading(paste, line + strspn(line, "# "));
            return BERTH_OK;
        }
    }
    char *value = split_value(line);
    const char *label = trim(line, " ");
    if (strcmp(label, "node distances") == 0 ||
        (section == DISTANCES && !value && starts_with(label, "node ")))
        paste->section = DISTANCES;
    else if (value && section == DISTANCES && number_of(label) != NOT_GIVEN)
        return read_distances(paste, number_of(label), value);
    else if (value)
        return starts_with(label, "node ") ? read_numa_line(paste, label, value)
                                           : read_labelled(paste, label, value);
    return BERTH_OK;
}

berth_status outline_read_paste(struct outline *outline, const char *text, bool *found)
{
    struct paste paste = {outline};
    if (strlen(text) > MOST_MEBIBYTES << 20)
        return OUTLINE_FAIL(outline, "is larger than the limit of %d MiB for the output of commands",
                            MOST_MEBIBYTES);
    CLEANUP(freep) char *copy = strdup(text);
    if (!copy)
        return FAIL_MEMORY(outline->source.error);
    const char *line_end = strchr(copy, '\n') ? "\n" : "\r";
    for (char *rest = copy, *line; (line = strsep(&rest, line_end));) {
        outline->line++;
        if (strstr(line, "lscpu") || strstr(line, "numactl"))
            paste.filtered = strstr(line, "head") || strstr(line, "tail") || strstr(line, "grep");
        blank_out_decoration(line);
        line = trim(line, " >`");
        if (*line != '#' || starts_with(line, "# CPU,"))
            TRY(read_line(&paste, line));
    }
    *found = paste.found;
    outline->line = 0;
    if (outline->gpus.rows < outline->gpus.gpu_count)
        return OUTLINE_FAIL(outline, "the row of GPU%d is missing", outline->gpus.rows);
    return BERTH_OK;
}
