/* What a new policy would do to one node's running pods. */
#pragma once

#include "tools/berth/handles.h"
#include "tools/common/play.h"

/* Each is a bit of pod_impact.losses. */
enum loss {
    LOSS_CPUS,
    LOSS_MEMORY,
    LOSS_ALIGNMENT,
    LOSS_COUNT
};

struct pod_impact {
    struct verdict after;
    unsigned losses; /* of a pod that comes back */
};

/* Zero is empty. Free it after a failure too. */
struct impact {
    struct pod_impact *pods; /* in the order of admission */
    size_t pod_count;
    berth_unknowns unknowns; /* about pods that could not be tried at all */
    const berth_view *view;  /* the node as it was */
    size_t lost, losing;     /* pods that for certain do not come back, and that come back worse */
    size_t guessed;          /* pods whose verdict is not certain */
    struct arena arena;
};

/* Admits `pods`, in their order, to an empty copy of the node under `config`. The node stays as it is. A pod
 * that it holds and `pods` lacks becomes an unknown. Fails if a kubelet would refuse `config` on the node's
 * machine. */
MUST_USE berth_status impact_assess(berth_node *node, const berth_config *config,
                                    const berth_pod *const *pods, size_t pod_count, struct impact *impact,
                                    berth_error *error);
void impact_free(struct impact *impact);

enum exit_status impact_exit_status(const struct impact *impact, bool require_aligned);

/* The members of an object that the caller has opened. */
void impact_json(struct text *text, const struct impact *impact);

/* "1 could not come back, and 2 would lose pinning or alignment" */
void say_losses(struct output *out, size_t lost, size_t losing);

/* The pods that are affected, then a summary. */
void say_impact(struct output *out, const struct impact *impact);

/* cluster.c: all of the command, for the nodes of a cluster. */
struct invocation;
MUST_USE berth_status impact_on_cluster(struct invocation *call, const berth_config *config,
                                        bool require_aligned, berth_error *error);
