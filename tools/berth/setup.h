/* The node that the options describe: its machine, policy, devices and snapshot. */
#pragma once

#include "tools/berth/cluster/cluster.h"

extern const struct option_spec option_snapshot, option_strict_resources;

/* The options that setup_open reads, except --policy. */
#define NODE_OPTIONS                                                                                         \
    &option_kubelet_version, MACHINE_OPTIONS, &option_devices, &option_snapshot, &option_node_name,          \
        &option_strict_resources, &option_node, CLUSTER_OPTIONS

/* Zero is empty. Free it after a failure too. */
struct setup {
    berth_snapshot *snapshot; /* may be NULL */
    berth_node *start;        /* a node of a cluster, which then owns the machine; may be NULL */
    berth_machine *machine;
    berth_config *config;       /* NULL for a snapshot that has none: its node then assumes one */
    berth_inventory *inventory; /* may be NULL */
    const char *policy_path;    /* NULL for the kubelet's defaults */
    const char *given_version;  /* by --kubelet-version, or NULL */
    const char *node_name;
    bool strict_resources;
};

/* The three steps below, in order. */
MUST_USE berth_status setup_open(struct setup *setup, const struct invocation *call, berth_error *error);

/* Also opens the snapshot, and finds the path of the policy. */
MUST_USE berth_status setup_open_machine(struct setup *setup, const struct invocation *call,
                                         berth_error *error);
MUST_USE berth_status setup_open_policy(struct setup *setup, const berth_log *log, berth_error *error);
MUST_USE berth_status setup_open_devices(struct setup *setup, const struct invocation *call,
                                         berth_error *error);

/* Where a policy for this node comes from: `path`, with the kubelet's version that the options or the node
 * give. */
berth_config_source setup_config_source(const struct setup *setup, const char *path, const berth_log *log);

/* The version that the node is decided as, or NULL if nothing gives one. */
const char *setup_kubelet_version(const struct setup *setup);

/* Opens a node under `config`, with the snapshot's pods on it. `log` may be NULL. */
MUST_USE berth_status setup_node(const struct setup *setup, const berth_config *config, const berth_log *log,
                                 berth_node **node, berth_error *error);

void setup_free(struct setup *setup);

/* With a `version`, the copy decides as that kubelet. */
MUST_USE berth_status copy_config(const berth_config *config, const char *version, berth_config **copy,
                                  berth_error *error);
