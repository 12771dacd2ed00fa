/* A kubelet's checkpoints and PodResources answers, read at one moment. Nothing on the node changes. */
#pragma once

#include "base/text.h"
#include "rpc/grpc/status.h"
#include "tools/common/kubelet/kubelet.h"

enum state_file {
    STATE_CPUS,
    STATE_MEMORY,
    STATE_DEVICES,
    STATE_CLAIMS,
    STATE_ALLOCATED,
    CHECKPOINT_COUNT,
    STATE_POD_RESOURCES = CHECKPOINT_COUNT,
    STATE_ALLOCATABLE,
    STATE_PODS, /* this and the next come from the API server, so the caller fills them */
    STATE_NODE,
    STATE_FILE_COUNT,
};

/* As a snapshot has them. */
extern const char *const state_file_names[STATE_FILE_COUNT];

/* Zero is empty. It can be read into again. */
struct kubelet_state {
    struct text files[STATE_FILE_COUNT]; /* empty for those that the node does not have */
    bool settled;                        /* the checkpoints stayed the same while the rest was read */
    bool answered;                       /* by PodResources; else `failure` says why not */
    struct rpc_status failure;
};

/* Fills STATE_PODS, at the moment of the rest. */
typedef berth_status pod_lister(void *context, struct text *pods, berth_error *error);

/* Reads again, a few times at most, until it is settled. `list_pods` may be NULL. Fails with BERTH_NOT_FOUND
 * if there is neither a checkpoint nor an answer. */
MUST_USE berth_status kubelet_state_read(const struct kubelet *kubelet, struct kubelet_state *state,
                                         pod_lister *list_pods, void *context, berth_error *error);

/* For berth_node_options, beside a machine and kubelet_config's result. Messages call it `name`. */
MUST_USE berth_status kubelet_state_snapshot(const struct kubelet_state *state, const char *name,
                                             const berth_log *log, berth_snapshot **snapshot,
                                             berth_error *error);

void kubelet_state_free(struct kubelet_state *state);
