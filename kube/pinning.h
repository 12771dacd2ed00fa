/* Which containers of a pod get CPUs and memory of their own: its QoS class, pod-level resources, and the
 * kubelet's version and gates. */
#pragma once

#include "kube/config/config.h"
#include "kube/pod.h"

enum pinning {
    PINS_NOTHING,
    PINS_ALL,
    PINS_STANDALONE, /* the containers that stand alone */
    PINS_POOLS,      /* the pod's own amounts, which its containers divide */
};

/* Sets filled_whole, in the pod's arena. False when out of memory. */
MUST_USE bool pod_fill_whole(struct berth_pod *pod);

/* By the spec alone. Needs filled_whole. */
bool spec_is_guaranteed(const struct berth_pod *pod);

/* Whether its own cpu and memory limits are above zero and equal its requests. */
bool container_stands_alone(const struct container *container);

/* Whether the managers take a pod-level pod as a whole, whatever its QoS class. */
bool managers_see_whole_pod(const berth_config *config, const struct berth_pod *pod);

enum pinning pod_pinning(const berth_config *config, const struct berth_pod *pod);

/* Whether a container that asks for whole CPUs gets them to itself, and has its memory pinned. */
static inline bool pins_container(enum pinning pinning, const struct container *container)
{
    return pinning == PINS_ALL || (pinning != PINS_NOTHING && container_stands_alone(container));
}

/* Whether the container has whole CPUs, and is pinned because the pod's annotation names it. */
bool is_pinned_by_annotation(const berth_config *config, const struct berth_pod *pod,
                             const struct container *container);
