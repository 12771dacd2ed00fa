#include "topology/machine/read/gpu_matrix.h"

#include <stdio.h>
#include <string.h>

#include "base/id_list.h"

#define MATRIX_FAIL(...) FAIL_AT(source->error, source->file, number, __VA_ARGS__)

enum {
    MADE_UP_DOMAIN = 0xffff,
    CLASS_3D = 0x0302,
    CLASS_INFINIBAND = 0x0207,
    VENDOR_MELLANOX = 0x15b3,
    NO_DISTANCE = -1,
};

/* The heading is underlined even in a pipe, and a paste from a terminal may keep "[4m" without its ESC. */
void blank_out_decoration(char *line)
{
    for (char *at = line; *at; at++) {
        size_t length = *at == '[' ? 1 + strspn(at + 1, DIGITS ";") : 0;
        if (length && at[length] == 'm')
            memset(at, ' ', length + 1);
        else if (strncmp(at, DOC_NO_BREAK_SPACE, 2) == 0)
            memset(at, ' ', 2);
        else if (strchr("\t\r\x1b|", *at))
            *at = ' ';
    }
}

char *next_word(char **rest)
{
    char *word;
    do
        word = strsep(rest, " ");
    while (word && !*word);
    return word;
}

/* The n of a word such as "GPU3" or "NV12"; -1 for any other. */
static int number_after(const char *prefix, const char *word)
{
    size_t start = strlen(prefix);
    if (!word || strncmp(word, prefix, start) != 0)
        return -1;
    size_t digits = strspn(word + start, DIGITS);
    return digits && digits < 5 && !word[start + digits] ? (int)strtol(word + start, NULL, 10) : -1;
}

static berth_status read_heading(struct gpu_matrix *matrix, const struct doc_source *source, unsigned number,
                                 char *rest)
{
    for (size_t length; *(rest += strspn(rest, " ")) && strncmp(rest, "CPU ", 4) != 0; rest += length) {
        /* Names run together where a paste has lost its tabs. */
        size_t digits = strncmp(rest, "GPU", 3) == 0 ? strspn(rest + 3, DIGITS) : 0;
        length = digits ? 3 + digits : strcspn(rest, " ");
        char word[MATRIX_NAME_SIZE];
        snprintf(word, sizeof word, "%.*s", (int)MIN(length, sizeof word - 1), rest);
        if (strcmp(word, "X") == 0)
            return MATRIX_FAIL("the heading of the matrix (GPU0 GPU1 ...) is missing");
        if (matrix->column_count == MOST_MATRIX_COLUMNS)
            return MATRIX_FAIL("more GPUs and NICs than the limit of %d", MOST_MATRIX_COLUMNS);
        matrix->gpu_count +=
            matrix->gpu_count == matrix->column_count && number_after("GPU", word) == matrix->gpu_count;
        if (matrix->gpu_count > MOST_GPUS)
            return MATRIX_FAIL("more GPUs than the limit of %d", MOST_GPUS);
        memcpy(matrix->names[matrix->column_count++], word, strlen(word) + 1);
    }
    return BERTH_OK;
}

static int distance_named(const char *word)
{
    static const char *const names[] = {[PCI_SAME_SWITCH] = "PIX",
                                        [PCI_SAME_ROOT_PORT] = "PXB",
                                        [PCI_SAME_ROOT] = "PHB",
                                        [PCI_SAME_NUMA_NODE] = "NODE",
                                        [PCI_FAR] = "SYS"};
    for (int i = PCI_SAME_SWITCH; word && i <= PCI_FAR; i++)
        if (strcmp(word, names[i]) == 0)
            return i;
    if (word && strcmp(word, "SOC") == 0)
        return PCI_FAR;
    if (word && strcmp(word, "C2C") == 0)
        return PCI_SAME_NUMA_NODE;
    return number_after("NV", word) > 0 ? PCI_NVLINK : NO_DISTANCE;
}

/* "N/A" leaves the set empty. */
static berth_status read_affinity(const char *word, struct mask *set, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    berth_id_list list;
    berth_status status = id_list_parse(word ? word : "", &arena, &list, NULL);
    for (size_t i = 0; status == BERTH_OK && i < list.count && list.ids[i] < BERTH_MAX_CPUS; i++)
        bits_set(set->words, list.ids[i]);
    return status == BERTH_NO_MEMORY ? FAIL_MEMORY(error) : BERTH_OK;
}

static berth_status read_row(struct gpu_matrix *matrix, const struct doc_source *source, unsigned number,
                             char *rest)
{
    int row = matrix->rows++;
    for (int column = 0; column < matrix->column_count; column++) {
        const char *cell = next_word(&rest);
        int distance = distance_named(cell);
        if (column < matrix->gpu_count &&
            (column == row ? !cell || strcmp(cell, "X") != 0 : distance == NO_DISTANCE))
            return MATRIX_FAIL("GPU%d has \"%.20s\" under GPU%d, where `nvidia-smi topo -m` prints %s", row,
                               cell ? cell : "", column,
                               column == row ? "X" : "NV#, PIX, PXB, PHB, NODE or SYS");
        if (column < row && (distance == PCI_NVLINK) != (matrix->distances[column][row] == PCI_NVLINK))
            return MATRIX_FAIL("GPU%d and GPU%d disagree on whether NVLink joins them", column, row);
        matrix->distances[row][column] = (uint8_t)(distance == NO_DISTANCE ? PCI_FAR : distance);
    }
    TRY(read_affinity(next_word(&rest), &matrix->affinities[row].cpus, source->error));
    const char *numa_nodes = next_word(&rest);
    return read_affinity(numa_nodes, &matrix->affinities[row].numa_nodes, source->error);
}

berth_status gpu_matrix_read_line(struct gpu_matrix *matrix, const struct doc_source *source, unsigned number,
                                  char *line)
{
    line += strspn(line, " ");
    if (!matrix->gpu_count && strncmp(line, "GPU0", 4) == 0 && strchr(" G", line[4]))
        return read_heading(matrix, source, number, line);
    int gpu = number_after("GPU", next_word(&line));
    if (gpu < 0)
        return BERTH_OK;
    if (gpu != matrix->rows || gpu >= matrix->gpu_count)
        return MATRIX_FAIL("GPU%d is out of place: one matrix has a heading, then each GPU in order", gpu);
    return read_row(matrix, source, number, line);
}

uint64_t gpu_matrix_peers(const struct gpu_matrix *matrix, int gpu)
{
    uint64_t peers = 0;
    for (int other = 0; other < matrix->gpu_count; other++)
        peers |= (uint64_t)(matrix->distances[gpu][other] == PCI_NVLINK) << other;
    return peers;
}

/* Whether PCI brings a GPU and a column at least this near. NVLink hides that, but not a NIC near both. */
static bool is_within(const struct gpu_matrix *matrix, int gpu, int column, int limit)
{
    int distance = matrix->distances[gpu][column];
    for (int nic = matrix->gpu_count;
         distance == PCI_NVLINK && column < matrix->gpu_count && nic < matrix->column_count; nic++)
        if (matrix->distances[gpu][nic] <= limit && matrix->distances[column][nic] <= limit)
            return true;
    return distance != PCI_NVLINK && distance <= limit;
}

/* The first GPU that is at least this near to a column; else the column itself. */
static int leader_of(const struct gpu_matrix *matrix, int column, int limit)
{
    for (int gpu = 0; gpu < MIN(column, matrix->gpu_count); gpu++)
        if (is_within(matrix, gpu, column, limit))
            return gpu;
    return column;
}

static numa_set numa_of_gpu(const struct gpu_matrix *matrix, int gpu, const struct machine_builder *builder)
{
    numa_set named = 0, near = 0;
    for (numa_index node = 0; node < builder->machine->numa_count; node++) {
        named |= bits_has(matrix->affinities[gpu].numa_nodes.words, builder->machine->numa[node].id)
                     ? numa_only(node)
                     : 0;
        for (size_t word = 0; word < CPU_WORDS; word++)
            near |= builder->local_cpus[node][word] & matrix->affinities[gpu].cpus.words[word]
                        ? numa_only(node)
                        : 0;
    }
    return named ? named : near;
}

/* A NIC is where a GPU on its NUMA node is. With none, it is on the one node that has CPUs and no GPU. */
static numa_set numa_of_column(const struct gpu_matrix *matrix, int column,
                               const struct machine_builder *builder)
{
    int gpu = column < matrix->gpu_count ? column : leader_of(matrix, column, PCI_SAME_NUMA_NODE);
    if (gpu < matrix->gpu_count)
        return numa_of_gpu(matrix, gpu, builder);
    numa_set others = 0;
    for (numa_index node = 0; node < builder->machine->numa_count; node++)
        others |= bits_count(builder->local_cpus[node], CPU_WORDS) ? numa_only(node) : 0;
    for (gpu = 0; gpu < matrix->gpu_count; gpu++)
        others &= ~numa_of_gpu(matrix, gpu, builder);
    return numa_width(others) == 1 ? others : 0;
}

berth_status gpu_matrix_add_devices(const struct gpu_matrix *matrix, struct machine_builder *builder)
{
    static const int levels[] = {PCI_SAME_ROOT, PCI_SAME_ROOT_PORT, PCI_SAME_SWITCH};
    for (int column = 0; column < matrix->column_count; column++) {
        bool is_gpu = column < matrix->gpu_count;
        struct pci_device device = {.info = {.name = matrix->names[column],
                                             .class_id = is_gpu ? CLASS_3D : CLASS_INFINIBAND,
                                             .vendor_id = is_gpu ? PCI_VENDOR_NVIDIA : VENDOR_MELLANOX},
                                    .numa = numa_of_column(matrix, column, builder)};
        for (size_t level = 0; level < COUNT_OF(levels); level++)
            device.bridges[device.depth++] = (uint32_t)leader_of(matrix, column, levels[level]);
        device.bridges[device.depth++] = (uint32_t)column;
        TRY(machine_builder_add_pci(builder, &device, (struct pci_address){MADE_UP_DOMAIN, (uint8_t)column},
                                    (struct pci_address){MADE_UP_DOMAIN, (uint8_t)device.bridges[0]}));
        struct pci_device *added = &builder->machine->pci[builder->machine->pci_count - 1];
        added->link_index = is_gpu ? column : -1;
        added->nvlink_peers = is_gpu ? gpu_matrix_peers(matrix, column) : 0;
    }
    return BERTH_OK;
}
