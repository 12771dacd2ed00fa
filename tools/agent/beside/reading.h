/* Reads the kubelet's node from its host, again and again. For one thread. */
#pragma once

#include <sys/stat.h>

#include "tools/common/kubelet/state.h"
#include "tools/common/options.h"

/* What a kubelet takes in when it starts. */
struct start_inputs {
    berth_machine *machine;
    berth_config *config; /* NULL where none was found */
};

/* Close it after a failure too. */
struct reading {
    const struct arguments *arguments;
    const struct wakeup *stop;
    struct kubelet kubelet;
    struct kubelet_state state;
    struct start_inputs in_force; /* of the kubelet that runs */
    /* Of one that would start now. The machine is NULL when it has not been read since `in_force`. */
    struct start_inputs on_disk;
    berth_error config_problem; /* why `on_disk` has no config */
    struct stat socket;         /* of PodResources, which each kubelet makes anew */
    bool has_new_kubelet;       /* it has restarted, and `in_force` is still the earlier one's */
    char version[64];           /* that `in_force` was read for */
    int64_t next_survey;        /* of the processes and the hardware, whose changes no file event shows */
};

/* Fails if the machine cannot be read. The kubelet need not be there. */
MUST_USE berth_status reading_open(struct reading *reading, const struct arguments *arguments,
                                   const struct wakeup *stop, berth_error *error);

/* Reads all but the API server's part of `state`. `version` is the Node's, or "". */
MUST_USE berth_status reading_renew(struct reading *reading, const char *version, berth_error *error);

/* Opens the node that `state` shows, once the caller has filled in the rest. */
MUST_USE berth_status reading_open_node(struct reading *reading, const char *node_name, berth_node **node,
                                        berth_error *error);

/* In place of that, after a failure: a node without pods, of which nothing is certain. */
MUST_USE berth_status reading_open_unknown_node(const struct reading *reading, const char *problem,
                                                berth_node **node, berth_error *error);

/* BERTH_BAD_STATE, with the causes and the remedy, if a kubelet would not start now. */
MUST_USE berth_status reading_check_start(const struct reading *reading, berth_error *error);

void reading_close(struct reading *reading);
