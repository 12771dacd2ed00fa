/* Reads which GPUs NVLink joins from the matrix that `nvidia-smi topo -m` prints. */
#include "topology/machine/read/links.h"

#include <string.h>

#include "base/document/encoding.h"
#include "topology/machine/change.h"
#include "topology/machine/pci.h"

#define DIGITS "0123456789"

enum {
    MOST_GPUS = 64
};

struct matrix {
    const struct doc_source *source;
    unsigned line;
    int columns; /* of GPUs; 0 before the heading */
    int rows;
    uint64_t peers[MOST_GPUS];
};

#define MATRIX_FAIL(matrix, ...)                                                                             \
    FAIL_AT((matrix)->source->error, (matrix)->source->file, (matrix)->line, __VA_ARGS__)

/* The heading is underlined even in a pipe, and a paste from a terminal may keep "[4m" without its ESC. */
static void blank_out_escapes(char *line)
{
    for (char *at = line; (at = strchr(at, '[')); at++) {
        size_t length = 1 + strspn(at + 1, DIGITS ";");
        if (at[length] == 'm')
            memset(at, ' ', length + 1);
    }
}

static const char *next_word(char **rest)
{
    const char *word;
    do
        word = strsep(rest, " \t\r\x1b|\xc2\xa0");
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

static berth_status read_heading(struct matrix *matrix, char *rest)
{
    const char *word;
    for (matrix->columns = 1; number_after("GPU", word = next_word(&rest)) == matrix->columns;)
        if (++matrix->columns > MOST_GPUS)
            return MATRIX_FAIL(matrix, "more GPUs than the limit of %d", MOST_GPUS);
    if (word && strcmp(word, "X") == 0)
        return MATRIX_FAIL(matrix, "the heading of the matrix (GPU0 GPU1 ...) is missing");
    return BERTH_OK;
}

static bool is_pci_path(const char *word)
{
    static const char *const paths[] = {"PIX", "PXB", "PHB", "NODE", "SYS", "SOC"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (strcmp(word, paths[i]) == 0)
            return true;
    return false;
}

static berth_status read_row(struct matrix *matrix, int row, char *rest)
{
    if (row != matrix->rows || row >= matrix->columns)
        return MATRIX_FAIL(matrix, "GPU%d is out of place: one matrix has a heading, then each GPU in order",
                           row);
    for (int column = 0; column < matrix->columns; column++) {
        const char *cell = next_word(&rest);
        bool linked = number_after("NV", cell) > 0;
        if (!cell || (column == row ? strcmp(cell, "X") != 0 : !linked && !is_pci_path(cell)))
            return MATRIX_FAIL(
                matrix, "GPU%d has \"%.20s\" under GPU%d, where `nvidia-smi topo -m` prints %s", row,
                cell ? cell : "", column, column == row ? "X" : "NV#, PIX, PXB, PHB, NODE or SYS");
        if (column < row && linked != (matrix->peers[column] >> row & 1))
            return MATRIX_FAIL(matrix, "GPU%d and GPU%d disagree on whether NVLink joins them", column, row);
        matrix->peers[row] |= (uint64_t)linked << column;
    }
    matrix->rows++;
    return BERTH_OK;
}

static berth_status read_matrix(struct matrix *matrix, char *text)
{
    const char *line_end = strchr(text, '\n') ? "\n" : "\r";
    for (char *line; (line = strsep(&text, line_end));) {
        matrix->line++;
        blank_out_escapes(line);
        int gpu = number_after("GPU", next_word(&line));
        if (gpu >= 0)
            TRY(gpu == 0 && !matrix->columns ? read_heading(matrix, line) : read_row(matrix, gpu, line));
    }
    matrix->line = 0;
    if (!matrix->columns)
        return MATRIX_FAIL(matrix, "holds no matrix of GPUs; save the output of `nvidia-smi topo -m`");
    if (matrix->rows < matrix->columns)
        return MATRIX_FAIL(matrix, "the row of GPU%d is missing", matrix->rows);
    return BERTH_OK;
}

/* nvidia-smi numbers GPUs in the order of their PCI addresses. */
static berth_status link_gpus(berth_machine *machine, const struct matrix *matrix)
{
    int count = 0;
    for (size_t i = 0; i < machine->pci_count; i++)
        count += pci_is_nvidia_gpu(&machine->pci[i]);
    if (count != matrix->rows)
        return MATRIX_FAIL(
            matrix,
            "lists %d GPUs, but the machine has %d of NVIDIA's; run nvidia-smi where it sees them all",
            matrix->rows, count);
    for (size_t i = 0, row = 0; i < machine->pci_count; i++) {
        if (!pci_is_nvidia_gpu(&machine->pci[i]))
            continue;
        machine->pci[i].link_index = (int)row;
        machine->pci[i].nvlink_peers = matrix->peers[row++];
    }
    return BERTH_OK;
}

berth_status machine_parse_links(berth_machine *machine, const char *name, const char *text, size_t length,
                                 berth_error *error)
{
    const struct doc_source source = {name, NULL, error};
    CLEANUP(freep) char *lines = NULL;
    TRY(machine_check_unshared(machine, error));
    TRY(encoding_to_utf8(&source, text, length, &lines));
    struct matrix matrix = {.source = &source};
    TRY(read_matrix(&matrix, lines));
    return link_gpus(machine, &matrix);
}

berth_status berth_machine_read_links(berth_machine *machine, const char *path, berth_error *error)
{
    CLEANUP(freep) char *text = NULL;
    size_t length;
    TRY(doc_read_file(path, &text, &length, error));
    return machine_parse_links(machine, path, text, length, error);
}
