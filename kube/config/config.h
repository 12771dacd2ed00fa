/* A node's policy as plain structs. Whatever needs no machine has been checked. */
#pragma once

#include <stdatomic.h>

#include <berth/config.h>

#include "base/document/document.h"
#include "base/text.h"
#include "base/unknowns.h"
#include "kube/behaviour.h"
#include "kube/quantity.h"

struct cpu_options {
    bool full_pcpus_only;
    bool strict_reservation;
    bool align_by_uncore_cache;
    bool distribute_across_numa;
    bool distribute_across_cores;
    bool align_by_socket;
};

struct policy_option {
    const char *key;
    const char *value;
    unsigned line;
};

/* kubeReserved or systemReserved. */
struct reservation {
    struct quantity cpu, memory, ephemeral_storage;
};

/* A hard eviction threshold: at most one of the two is above zero. */
struct threshold {
    int64_t bytes;
    float fraction;
};

/* One limit of one entry of reservedMemory. */
struct reserved_memory {
    int64_t numa_node;
    const char *type;
    int64_t bytes;
    const struct doc_node *place;
};

/* Hugepages that a file such as a PerformanceProfile has the node set up. */
struct page_request {
    int64_t page_size;
    int64_t count;
    int64_t numa_node; /* -1: spread over all */
    unsigned line;
};

/* What the files that were given say beside the keys. It is kept when the policy is amended. */
struct policy_origin {
    const char *file;
    const struct form *form; /* may be NULL */
    uint32_t keys_of_flags;  /* see flags_have_set */
    struct page_request *pages;
    size_t page_count;
    bool lists_all_pages;    /* the node is not expected to have pages of other sizes */
    bool implies_full_pcpus; /* that option is on unless it is set to "false" */
    berth_id_list offlined_cpus;
    berth_unknowns unknowns;
};

/* Whose formula gives the amounts that kubeReserved leaves out. */
enum default_reservations {
    RESERVE_NOTHING,
    RESERVE_AS_EKS,
    RESERVE_AS_GKE,
};

/* What the merge of hints goes by. */
struct topology_manager {
    const char *policy;
    bool pod_scope;
    bool prefer_closest;
};

struct berth_config {
    struct arena arena;
    atomic_uint references;
    const char *file;
    struct policy_origin origin;

    const char *kubelet_version; /* as given, or NULL */
    struct gate_settings gate_settings;
    struct kubelet_behaviour behaviour;

    const char *topology_policy; /* one of the kubelet's four, "aligned", or a plugin's name */
    unsigned topology_policy_line;
    const char *policy_plugin; /* topologyManagerPolicyPlugin, resolved against the file's folder; or NULL */
    bool kubelet_policy;       /* the kubelet has it too */
    bool pod_scope;
    /* As written. Those of the kubelet's policies are checked here; other policies check their own. */
    struct policy_option *topology_options;
    size_t topology_option_count;
    bool prefer_closest;
    int64_t search_steps; /* searchStepBudget; 0 for the default */

    /* Behind a kubelet that chooses the devices; `policy` is NULL elsewhere. */
    struct topology_manager kubelet_topology_manager;
    bool unaligned_pods_wait;
    bool allows_pin_annotation;

    bool static_cpu;
    struct cpu_options cpu_options;
    berth_id_list reserved_cpus; /* reservedSystemCPUs; empty when unset */

    bool static_memory;

    /* pluginTimeouts, in milliseconds. */
    struct {
        int64_t connect, options, preferred_allocation, allocate, pre_start, prepare, unprepare, volume;
    } timeouts;
    bool skip_unused_claims;
    /* claimTopologyAttributes: where a claimed device's NUMA node is read. Each list ends in NULL; a name
     * without a domain matches in any domain. */
    struct {
        const char *const *numa_node, *const *pci_address, *const *pcie_root;
    } claim_attributes;

    /* What node allocatable is worked out from. */
    int64_t max_pods;
    int64_t pods_per_core;
    int64_t max_numa_nodes;    /* 0: no limit */
    int64_t ephemeral_storage; /* ephemeralStorageCapacity; -1 when unknown */
    struct reservation kube_reserved, system_reserved;
    struct threshold evict_memory, evict_storage;
    struct reserved_memory *reserved_memory;
    size_t reserved_memory_count;
    enum default_reservations default_reservations;
    bool reservations_faulty; /* one was refused, so their sums mean nothing */

    struct doc_node *settings; /* the keys that bear on admission, each value in its proper type */
    berth_unknowns unknowns;   /* what its source leaves out */
};

DEFINE_CLEANUP(berth_config *, berth_config_free)

berth_config *config_retain(const berth_config *config);

static inline struct topology_manager config_topology_manager(const berth_config *config)
{
    return (struct topology_manager){config->topology_policy, config->pod_scope, config->prefer_closest};
}

/* Reads a policy file as far as it can, so that a check can go on to the machine. With BERTH_OK, `problems`
 * may still hold faults in single keys; such a config must not reach a node. `problems` is not NULL. */
MUST_USE berth_status config_open_faulty(const berth_config_source *from, berth_config **config,
                                         berth_error *problems);

/* Copies `problems`, if there are any, to the caller's `error`. Returns their status. */
berth_status problems_hand_over(const berth_error *problems, berth_error *error);

/* kubeReserved, with what defaultReservations adds on a machine of this size. */
struct reservation config_kube_reserved(const berth_config *config, size_t cpu_count, int64_t memory);

/* Appends to a fix's message how to write `changes`, a JSON map of keys, in the files that the policy came
 * from. False if those have no way to. */
bool config_say_where(const berth_config *config, const char *changes, struct text *message);

/* The same for the remedy of a problem: setting `value.key`, at the top or within `map`. Returns `text`'s
 * string. */
const char *config_where_to_set(const berth_config *config, const char *map, struct doc_node value,
                                struct text *text);
