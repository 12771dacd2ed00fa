/* What lscpu, numactl, nvidia-smi and cAdvisor say of a machine. Each leaves something out, and several may
 * say the same. outline_build fills the gaps, and notes them as unknowns. */
#pragma once

#include "topology/machine/machine_builder.h"
#include "topology/machine/read/gpu_matrix.h"

/* For any fact that nothing has given. */
#define NOT_GIVEN (-1)

struct outline_cpu {
    bool online, offline;
    int64_t numa_node, socket, core, cache; /* a core's number holds within its socket */
};

struct outline_numa {
    int64_t id, memory;
    int64_t distances[BERTH_MAX_NUMA_NODES]; /* in the order of the nodes' ids */
    int distance_count;
    struct {
        int64_t size, count;
    } pages[MAX_PAGE_SIZES];
    int page_size_count;
};

struct outline {
    struct machine_builder *builder;
    struct doc_source source;
    unsigned line; /* being read */
    struct outline_cpu cpus[BERTH_MAX_CPUS];
    struct outline_numa numa[BERTH_MAX_NUMA_NODES];
    int numa_count;
    /* Of the whole machine, as lscpu counts them. */
    struct {
        int64_t cpus, threads_per_core, sockets, numa_nodes, caches, memory;
    } total;
    bool adjacent_threads; /* the architecture numbers a core's threads one after the other */
    bool lists_all_cpus;   /* as a table that went through head or grep does not */
    bool lists_hugepages;
    struct gpu_matrix gpus;
};

#define OUTLINE_FAIL(outline, ...)                                                                           \
    FAIL_AT((outline)->source.error, (outline)->source.file, (outline)->line, __VA_ARGS__)

/* NULL when out of memory. Free it with free(). */
struct outline *outline_new(struct machine_builder *builder);

/* Finds or adds a NUMA node. */
MUST_USE berth_status outline_numa(struct outline *outline, int64_t id, struct outline_numa **node);

/* Notes that a CPU is online. Facts that are not NOT_GIVEN must agree with those from before. */
MUST_USE berth_status outline_add_cpu(struct outline *outline, int64_t id, struct outline_cpu facts);

/* The same for a CPU of which only the NUMA node may be known. */
MUST_USE berth_status outline_list_cpu(struct outline *outline, int64_t id, int64_t numa_node);

/* Sets a fact, unless it has another value already. `what` names it in the message. */
MUST_USE berth_status outline_agree(struct outline *outline, int64_t *fact, int64_t value, const char *what);

MUST_USE berth_status outline_assume(struct outline *outline, berth_unknown_kind kind, const char *resources,
                                     const char *message, const char *remedy);

/* outline_cpus.c: gives each online CPU a NUMA node, a socket and a core. */
MUST_USE berth_status outline_complete_cpus(struct outline *outline);

MUST_USE berth_status outline_build(struct outline *outline);

/* paste.c: `found` says whether the text has any output that is known. */
MUST_USE berth_status outline_read_paste(struct outline *outline, const char *text, bool *found);

/* cadvisor.c */
bool is_cadvisor_info(const struct doc_node *root);
MUST_USE berth_status outline_read_cadvisor(struct outline *outline, const struct doc_node *root);
