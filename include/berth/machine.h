/* The hardware: CPUs, NUMA nodes, distances and the PCI tree. */
#ifndef BERTH_MACHINE_H
#define BERTH_MACHINE_H

#include <berth/unknown.h>

/* A node or an inventory keeps its own reference. While one does, the functions that change the machine fail
 * with BERTH_CONFLICT, and any number of threads may use it. */
typedef struct berth_machine berth_machine;

typedef struct berth_cpu_info {
    size_t size;
    uint32_t id;
    uint32_t core; /* the lowest CPU id of its core */
    uint32_t socket;
    uint32_t cache;
    int32_t numa_node; /* -1 when no NUMA node covers it */
    bool allowed;      /* by the cgroup in which the machine was read */
} berth_cpu_info;

typedef struct berth_numa_info {
    size_t size;
    uint32_t id;
    berth_id_list cpus;
    berth_id_list sockets;
    const berth_amount *const *memory; /* "memory" without the hugepages, then each hugepages-<size> */
    size_t memory_count;
    const uint32_t *distances; /* to each NUMA node, in the order of berth_machine_info.numa_nodes */
} berth_numa_info;

typedef struct berth_pci_info {
    size_t size;
    const char *address; /* "0000:3b:00.0" */
    const char *root;    /* "pci0000:3a" */
    const char *name;    /* may be empty */
    uint32_t class_id;
    uint32_t vendor_id;
    uint32_t device_id;
    berth_id_list numa_nodes;
} berth_pci_info;

/* Each list ascends by id or address. */
typedef struct berth_machine_info {
    size_t size;
    const char *source;
    const berth_cpu_info *const *cpus;
    size_t cpu_count;
    const berth_numa_info *const *numa_nodes;
    size_t numa_count;
    const berth_pci_info *const *pci_devices;
    size_t pci_count;
    berth_unknowns unknowns; /* what its source leaves out */
} berth_machine_info;

/* Reads a machine. `source` is the path of a file as berth_machine_parse takes it, or of a copied tree of
 * /sys and /proc; or an hwloc synthetic string; or NULL for this machine. Fails with BERTH_NOT_FOUND if there
 * is no such file, BERTH_SYSTEM_ERROR if it cannot be read, and BERTH_BAD_INPUT if it is not valid or passes
 * a BERTH_MAX_ limit. */
BERTH_API berth_status berth_machine_open(const char *source, const berth_log *log, berth_machine **machine,
                                          berth_error *error);

/* Reads hwloc XML, machine YAML, cAdvisor's machine info, or the output of lscpu, `numactl -H` and
 * `nvidia-smi topo -m`, from text which messages call `name`. What the text leaves out is among the machine's
 * unknowns. Fails with BERTH_BAD_INPUT if it is none of these, or is not valid. */
BERTH_API berth_status berth_machine_parse(const char *name, const char *text, size_t length,
                                           const berth_log *log, berth_machine **machine, berth_error *error);

/* Gives a NUMA node (or with -1, each one) `count` hugepages of a size ("1Gi"), out of its memory. Fails with
 * BERTH_BAD_INPUT for an unknown NUMA node, a bad size, or more pages than its memory holds. */
BERTH_API berth_status berth_machine_set_hugepages(berth_machine *machine, int32_t numa_node,
                                                   const char *page_size, int64_t count, berth_error *error);

/* Reads which GPUs NVLink joins from a file with the output of `nvidia-smi topo -m`. Fails with
 * BERTH_SYSTEM_ERROR if the file cannot be read, and BERTH_BAD_INPUT if it has no such matrix or does not
 * match the machine's GPUs. */
BERTH_API berth_status berth_machine_read_links(berth_machine *machine, const char *path, berth_error *error);

/* Drops the CPUs and NUMA nodes that the calling thread may not use: those outside the cgroup in which the
 * machine was read, outside the thread's affinity, or outside its allowed memory nodes. Fails with
 * BERTH_SYSTEM_ERROR if the affinity cannot be read, and BERTH_BAD_INPUT if no CPU would be left. */
BERTH_API berth_status berth_machine_keep_allowed(berth_machine *machine, berth_error *error);

/* Returns the machine's description, which is valid until the machine is changed or freed. */
BERTH_API const berth_machine_info *berth_machine_describe(const berth_machine *machine);

/* Drops the caller's reference. Nodes and inventories that use the machine keep theirs. */
BERTH_API void berth_machine_free(berth_machine *machine);

/* Sets `xml` to this machine as hwloc XML of version 2, with disallowed CPUs and the PCI tree; free it with
 * berth_text_free. `root` is NULL, or the folder where a host's root is mounted ("/host" under `kubectl
 * debug`). Fails as berth_machine_open does. */
BERTH_API berth_status berth_machine_export(const char *root, char **xml, berth_error *error);

/* Binds the calling thread, and what it starts later, to CPUs and to the memory of NUMA nodes. An empty list
 * leaves that binding as it is. Fails, with the CPU affinity as it was, unless the thread may use every CPU
 * and NUMA node listed. */
BERTH_API berth_status berth_bind(berth_id_list cpus, berth_id_list memory_nodes, berth_error *error);

#endif
