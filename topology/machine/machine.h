/* The machine as the kubelet sees it, as plain structs. */
#pragma once

#include <stdatomic.h>

#include <berth/machine.h>

#include "base/arena.h"
#include "base/numa_set.h"
#include "base/unknowns.h"

enum {
    MAX_PAGE_SIZES = 7,
    MAX_PCI_DEPTH = 12
};

struct cpu {
    uint32_t id;
    uint32_t core; /* the lowest CPU id of its core */
    uint32_t socket;
    uint32_t cache;  /* the L3's id, or the socket's: the kubelet lets the two collide */
    numa_index numa; /* NO_NUMA when no NUMA node covers it */
    bool allowed;
};

struct numa_node {
    uint32_t id;
    int64_t memory;                /* hugepages included */
    int64_t pages[MAX_PAGE_SIZES]; /* how many of each of the machine's page_sizes */
    /* The NUMA nodes on the same socket or sockets, itself included. These sets partition the machine. One
     * without CPUs goes with the socket that it is local to, or stands alone. */
    numa_set socket_peers;
    uint32_t distances[BERTH_MAX_NUMA_NODES]; /* by numa_index */
    bool allowed;
};

struct pci_device {
    berth_pci_info info;
    numa_set numa;
    uint32_t bridges[MAX_PCI_DEPTH]; /* numbers for the bridges above it, the host bridge first */
    int depth;
    int link_index;        /* its row in `nvidia-smi topo -m`, or -1 */
    uint64_t nvlink_peers; /* by link_index */
};

/* How far apart two PCI devices are, nearest first. */
enum pci_distance {
    PCI_NVLINK,
    PCI_SAME_SWITCH,
    PCI_SAME_ROOT_PORT, /* through more than one switch */
    PCI_SAME_ROOT,
    PCI_SAME_NUMA_NODE,
    PCI_FAR,
};

struct berth_machine {
    berth_machine_info info;
    struct arena arena;
    struct cpu *cpus; /* by id */
    size_t cpu_count;
    struct numa_node *numa; /* by id */
    int numa_count;
    int64_t page_sizes[MAX_PAGE_SIZES]; /* of hugepages, ascending */
    int page_size_count;
    struct pci_device *pci; /* by address */
    size_t pci_count;
    bool lacks_distances, lacks_caches; /* its source has none, and they are made up */
    berth_machine *original;            /* a reference, in one that machine_derive made */
    atomic_uint references;             /* must be last */
};

DEFINE_CLEANUP(berth_machine *, berth_machine_free)

berth_machine *machine_retain(const berth_machine *machine);

/* The machine that this one was derived from, or else itself. */
static inline const berth_machine *machine_as_read(const berth_machine *machine)
{
    return machine->original ? machine->original : machine;
}

/* NO_NUMA when the machine has no NUMA node of that id. */
numa_index machine_find_numa(const berth_machine *machine, int64_t id);

/* The ids of a set, written to `ids`, which has room for numa_width(set). */
berth_id_list machine_numa_ids(const berth_machine *machine, numa_set set, uint32_t *ids);

/* Takes "0000:3b:00.0" or "3b:00.0", in either case. NULL when there is none. */
const struct pci_device *machine_find_pci(const berth_machine *machine, const char *address);

/* The NUMA nodes of a root complex ("pci0000:3a"); empty when unknown. */
numa_set machine_pci_root_numa(const berth_machine *machine, const char *root);

enum pci_distance pci_distance(const struct pci_device *a, const struct pci_device *b);
