/* A pod's cpu and memory, which a resize may change: what it has, what it wants, and what its status says. */
#pragma once

#include "kube/pod.h"

/* "cpu" and "memory", by enum resource_kind. */
extern const char *const resizable_names[RESIZABLE_COUNT];

#define FOR_EACH_RESIZABLE(kind) for (size_t kind = 0; (kind) < RESIZABLE_COUNT; (kind)++)

enum {
    NO_AMOUNT = -1
};

/* 0 where a container does not name it; a request that spec.resources lacks is NO_AMOUNT. */
struct amounts {
    int64_t request[RESIZABLE_COUNT];
    int64_t limit[RESIZABLE_COUNT];
};

/* Of a container, or of spec.resources. */
struct part_sizes {
    berth_role role;
    struct amounts allocated;          /* at admission, or at the last accepted resize */
    struct amounts wanted;             /* in the last document */
    int64_t reported[RESIZABLE_COUNT]; /* the larger request in its status, or NO_AMOUNT */
};

/* One block without pointers. */
struct berth_sizes {
    uint64_t shape_digest; /* of all in the spec that a resize cannot change */
    int64_t overhead[RESIZABLE_COUNT];
    int32_t priority;
    bool guaranteed;
    bool pod_level;
    bool has_status;          /* some part has a reported amount */
    bool reported_infeasible; /* by the condition PodResizePending */
    uint32_t queue_place;     /* from 1; 0 when it is not queued */
    uint64_t since;           /* orders pods by when they got their present verdict; 0 without one */
    size_t container_count;
    struct part_sizes parts[]; /* the containers, then spec.resources */
};

static inline size_t sizes_length(size_t container_count)
{
    return sizeof(struct berth_sizes) + (container_count + 1) * sizeof(struct part_sizes);
}

/* With `missing` as the request of a resource that it does not name. */
struct amounts amounts_of(const struct container *container, int64_t missing);

/* Sets what a part has been allocated of a request. A limit that was equal to the request stays so. */
void part_set_allocated(struct part_sizes *part, size_t kind, int64_t request);

/* Those of a pod that has what its spec asks for. NULL when out of memory. */
struct berth_sizes *sizes_of_pod(const struct berth_pod *pod, struct arena *arena);

/* NULL when out of memory. */
struct berth_sizes *sizes_copy(const struct berth_sizes *sizes, struct arena *arena);

bool part_is_resized(const struct part_sizes *part);

/* Whether it wants other amounts than it has. */
bool sizes_are_pending(const struct berth_sizes *sizes);

/* Whether it wants no cpu and no memory at all. */
bool sizes_are_best_effort(const struct berth_sizes *sizes);

enum sum {
    SUM_ALLOCATED,
    SUM_WANTED,
    SUM_WITH_CONTAINER_STATUS, /* allocated, or what the status reports where that is more */
    SUM_WITH_ALL_STATUS,       /* for spec.resources too */
};

/* The pod's request, with its overhead. */
int64_t sizes_sum(const struct berth_sizes *sizes, size_t kind, enum sum sum);
