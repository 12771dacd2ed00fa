/* The matrix that `nvidia-smi topo -m` prints. */
#pragma once

#include "base/document/document.h"
#include "topology/machine/mask.h"

#define DIGITS "0123456789"

enum {
    MOST_GPUS = 64,
    MOST_MATRIX_COLUMNS = 192, /* of GPUs, then NICs */
    MATRIX_NAME_SIZE = 24,
};

/* Zero is a matrix of which nothing is read. */
struct gpu_matrix {
    int gpu_count, column_count; /* 0 before the heading */
    int rows;
    char names[MOST_MATRIX_COLUMNS][MATRIX_NAME_SIZE];
    uint8_t distances[MOST_GPUS][MOST_MATRIX_COLUMNS]; /* each an enum pci_distance */
    struct {
        struct mask cpus, numa_nodes; /* empty where it has none */
    } affinities[MOST_GPUS];
};

/* Turns a terminal's escape codes, no-break spaces and the bars of a Markdown table into spaces. */
void blank_out_decoration(char *line);

/* Takes the next word of a line apart in place; NULL at the end. */
char *next_word(char **rest);

/* Reads the heading or a GPU's row, and passes over any other line. */
MUST_USE berth_status gpu_matrix_read_line(struct gpu_matrix *matrix, const struct doc_source *source,
                                           unsigned number, char *line);

/* By row, the GPUs that NVLink joins to one. */
uint64_t gpu_matrix_peers(const struct gpu_matrix *matrix, int gpu);

/* Adds the GPUs and NICs as PCI devices, with made-up addresses and bridges. */
MUST_USE berth_status gpu_matrix_add_devices(const struct gpu_matrix *matrix,
                                             struct machine_builder *builder);
