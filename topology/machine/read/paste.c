/* Finds the output of lscpu, numactl -H and nvidia-smi topo -m in text from a terminal, a mail or an issue.
 * Lines that none of them prints, such as prompts, are passed over. */
#include "topology/machine/read/paste.h"

enum {
    MOST_MEBIBYTES = 2
};

static berth_status read_numa_cpus(struct paste *paste, char *ids)
{
    for (const char *word; (word = next_word(&ids));) {
        if (number_of(word) == NOT_GIVEN)
            return OUTLINE_FAIL(paste->outline,
                                "expected a CPU's number, found \"%.20s\"; give the whole list", word);
        paste->found = true;
        TRY(outline_list_cpu(paste->outline, number_of(word), paste->numa_node));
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
        return lscpu_read_row(paste, line);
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
            lscpu_read_heading(paste, line + strspn(line, "# "));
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
                                           : lscpu_read_labelled(paste, label, value);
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
