/* The API server's checks on the fields of a pod that bear on admission. */
#pragma once

#include "base/error.h"
#include "kube/pod.h"
#include "kube/quantity.h"

/* Where a check failed; either may be NULL. */
struct pod_fault {
    const struct container *container; /* may be the pod's `whole` */
    const char *resource;
};

/* `what` is how the message calls it, such as "the pod's name". */
MUST_USE berth_status pod_check_name(const char *name, const char *what, berth_error *error);

/* The error has the cause, and names the container. */
MUST_USE berth_status pod_check(const struct berth_pod *pod, struct pod_fault *fault, berth_error *error);

static inline berth_status pod_check_finished(const struct berth_pod *pod, berth_error *error)
{
    return pod->finished
               ? BERTH_OK
               : FAIL(error, BERTH_BAD_INPUT, "the pod has changed since berth_pod_finish was last called");
}

/* Adds up one resource over containers, in their order. */
struct effective {
    int64_t lasting; /* sidecars and app containers so far */
    int64_t peak;
};

static inline void effective_add(struct effective *effective, berth_role role, int64_t amount)
{
    int64_t now = amount_add(effective->lasting, amount);
    effective->peak = MAX(effective->peak, now);
    if (role != BERTH_ROLE_INIT)
        effective->lasting = now;
}

/* The most that the containers request of a resource at one time. */
int64_t pod_effective_request(const struct berth_pod *pod, const char *resource);
