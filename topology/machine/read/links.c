/* Reads which GPUs NVLink joins from the matrix that `nvidia-smi topo -m` prints. */
#include "topology/machine/read/links.h"

#include <string.h>

#include "base/document/encoding.h"
#include "topology/machine/change.h"
#include "topology/machine/read/gpu_matrix.h"

#define LINKS_FAIL(source, ...) FAIL_AT((source)->error, (source)->file, 0, __VA_ARGS__)

static berth_status read_matrix(struct gpu_matrix *matrix, const struct doc_source *source, char *text)
{
    const char *line_end = strchr(text, '\n') ? "\n" : "\r";
    unsigned number = 0;
    for (char *line; (line = strsep(&text, line_end));) {
        blank_out_decoration(line);
        TRY(gpu_matrix_read_line(matrix, source, ++number, line));
    }
    if (!matrix->gpu_count)
        return LINKS_FAIL(source, "holds no matrix of GPUs; save the output of `nvidia-smi topo -m`");
    if (matrix->rows < matrix->gpu_count)
        return LINKS_FAIL(source, "the row of GPU%d is missing", matrix->rows);
    return BERTH_OK;
}

/* nvidia-smi numbers GPUs in the order of their PCI addresses. */
static berth_status link_gpus(berth_machine *machine, const struct doc_source *source,
                              const struct gpu_matrix *matrix)
{
    int count = 0;
    for (size_t i = 0; i < machine->pci_count; i++)
        count += pci_is_nvidia_gpu(&machine->pci[i]);
    if (count != matrix->rows)
        return LINKS_FAIL(
            source,
            "lists %d GPUs, but the machine has %d of NVIDIA's; run nvidia-smi where it sees them all",
            matrix->rows, count);
    int row = 0;
    for (size_t i = 0; i < machine->pci_count; i++) {
        if (!pci_is_nvidia_gpu(&machine->pci[i]))
            continue;
        machine->pci[i].link_index = row;
        machine->pci[i].nvlink_peers = gpu_matrix_peers(matrix, row++);
    }
    return BERTH_OK;
}

berth_status machine_parse_links(berth_machine *machine, const char *name, const char *text, size_t length,
                                 berth_error *error)
{
    const struct doc_source source = {name, NULL, error};
    CLEANUP(freep) char *lines = NULL;
    CLEANUP(freep) struct gpu_matrix *matrix = calloc(1, sizeof *matrix);
    if (!matrix)
        return FAIL_MEMORY(error);
    TRY(machine_check_unshared(machine, error));
    TRY(encoding_to_utf8(&source, text, length, &lines));
    TRY(read_matrix(matrix, &source, lines));
    return link_gpus(machine, &source, matrix);
}

berth_status berth_machine_read_links(berth_machine *machine, const char *path, berth_error *error)
{
    CLEANUP(freep) char *text = NULL;
    size_t length;
    TRY(doc_read_file(path, &text, &length, error));
    return machine_parse_links(machine, path, text, length, error);
}
