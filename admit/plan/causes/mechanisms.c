/* Each mechanism of a rejection: its public kind, who counts as a holder, and its sentence.
 * sentence.c fills in each {field}, and leaves out a [part] if one of its fields has nothing to say. */
#include "admit/plan/causes/mechanisms.h"

#define WHERE_IT_WENT                                                                                        \
    "of {capacity} in all[, the system reserves {reserved}][, its plugin reports {unhealthy} as unhealthy]"  \
    "[, other pods hold {held}][, this pod's earlier containers take {own}]"
#define IDLE                                                                                                 \
    "[; {idle} went to init containers of {idlers} and will stay held, since no later container reused "     \
    "that]"
#define BY_SOCKET "[; {by_socket}]"
#define GROUP_RULE "a NUMA node that holds pinned memory can be used again only in the same group"
#define OWN_GROUP "[; this pod's container {other} made one of the groups]"

const struct mechanism_facts mechanisms[MECHANISM_COUNT] = {
    [TOO_LITTLE_FREE] = {BERTH_CAUSE_SHORTAGE, HELD_PINNED, SAYS_TOO_LITTLE,
                         "wants {asked}, but the whole node has {only} free: " WHERE_IT_WENT IDLE
                         "[; {misnomer}]"},
    [TOO_LITTLE_EVER] = {BERTH_CAUSE_SHORTAGE, HELD_BY_NONE, SAYS_TOO_LITTLE,
                         "wants {asked}, but even when empty the whole node has {usable}"
                         "[: the system reserves {reserved} of its {capacity}][; {misnomer}]"},
    [TOO_FEW_HEALTHY] = {BERTH_CAUSE_UNHEALTHY, HELD_PINNED, SAYS_TOO_LITTLE,
                         "wants {asked}, but the node has {only} healthy and free: " WHERE_IT_WENT
                         "[; {misnomer}]"},
    [NONE_HEALTHY] = {BERTH_CAUSE_UNHEALTHY, HELD_BY_NONE, SAYS_TOO_LITTLE,
                      "names {resource} with a limit of 0, which the kubelet still refuses while none of "
                      "those devices is healthy; leave the resource out"},
    [PLUGIN_AWAY] = {BERTH_CAUSE_PLUGIN, HELD_BY_NONE, SAYS_TOO_LITTLE | BEYOND_POLICY,
                     "wants {asked}, but the device plugin for it is not connected, so no device counts as "
                     "healthy until it registers again"},
    [ODD_CPU_COUNT] = {BERTH_CAUSE_ODD_CPUS, HELD_BY_NONE, 0,
                       "wants {asked}, but full-pcpus-only gives whole cores, so the count must be a "
                       "multiple of a core's {figure} threads"},
    [HALF_RESERVED_CORES] = {BERTH_CAUSE_PARTIAL_CORES, HELD_PINNED, SAYS_TOO_LITTLE,
                             "wants {asked} and the node has {available} free, but full-pcpus-only counts "
                             "{only_figure}: the others share a core with a reserved CPU ({reserved_cpus}); "
                             "reserve whole cores instead"},
    [HALF_TAKEN_CORES] = {BERTH_CAUSE_PARTIAL_CORES, HELD_PINNED, SAYS_TOO_LITTLE,
                          "wants {asked} and the node has {available} free, but full-pcpus-only counts "
                          "{only_figure}: the others share a core with a CPU that is reserved or held"},
    [REUSE_NOT_COUNTED] = {BERTH_CAUSE_INIT_TIE, HELD_PINNED, SAYS_TOO_LITTLE,
                           "wants {asked} and has {available} within reach, but full-pcpus-only counts "
                           "{only_figure}: the kubelet's check leaves out the CPUs that it could reuse from "
                           "init container {other}"},

    [NO_GROUP_HOLDS_IT] =
        {BERTH_CAUSE_MEMORY_GROUP, HELD_PINNED, 0,
         "wants {asked}[, which takes {several},] and the node has {available} free, but " GROUP_RULE
         ", and no group has enough: {groups}" OWN_GROUP},
    [NO_NARROW_GROUP] = {BERTH_CAUSE_MEMORY_GROUP, HELD_PINNED, 0,
                         "wants {asked} on {width}, and that much is free, but " GROUP_RULE
                         ": {groups}; {rule}" OWN_GROUP},
    [HINT_CUTS_GROUPS] = {BERTH_CAUSE_MEMORY_GROUP, HELD_PINNED, 0,
                          "wants {asked} from a set that includes its hint, {where}, but " GROUP_RULE
                          ": {groups}" OWN_GROUP},
    [HINT_LACKS_MEMORY] = {BERTH_CAUSE_SPLIT, HELD_PINNED, 0,
                           "wants {asked}, but its hint[, {where},] has {only_figure} free[ beside this "
                           "pod's container {other}]; {elsewhere} "
                           "would do, but the memory manager does not widen a preferred hint beyond the "
                           "{width} that the request needs"},

    [WIDER_THAN_ONE] = {BERTH_CAUSE_WIDTHS, HELD_BY_NONE, 0,
                        "wants {asked}, which takes {width}, since the largest has {figure}; {rule}"},
    [UNEQUAL_WIDTHS] = {BERTH_CAUSE_WIDTHS, HELD_BY_NONE, 0,
                        "wants {asked}, which takes {width}, but {narrower}; {policy} needs the same number "
                        "for {both}"},
    [SPLIT_BY_PODS] = {BERTH_CAUSE_SPLIT, HELD_PINNED, 0,
                       "wants {asked} and the node has {available} free, but split up: at most {figure} on "
                       "any {width}[{whole_cores}]; {rule}" BY_SOCKET IDLE},
    [SPLIT_BY_RESERVATION] = {BERTH_CAUSE_SPLIT, HELD_BY_NONE, 0,
                              "wants {asked}, which counts as fitting on {width} because reserved CPUs are "
                              "counted too, but without those ({reserved_cpus}) any {width} can give at "
                              "most {figure}; {rule}"},
    [SPLIT_BY_HEALTH] = {BERTH_CAUSE_UNHEALTHY, HELD_PINNED, 0,
                         "wants {asked} on {width}, where it would fit if the plugin did not report "
                         "{unhealthy} as unhealthy; that leaves at most {figure} on any {width}, and {rule}"},
    [DEVICES_WITHOUT_NUMA] = {BERTH_CAUSE_SPLIT, HELD_PINNED, 0,
                              "wants {asked} and the node has {available} free, but {only_figure} with a "
                              "known NUMA node; once some of a resource's devices have one, {policy} does "
                              "not count those without"},
    [CLAIM_SPREAD] = {BERTH_CAUSE_SPLIT, HELD_PINNED, 0,
                      "wants {asked} on {width}, but [the claim is already allocated on {where}]"
                      "[at most {figure} that match are free on any {width}]; {rule}"},
    [APART] = {BERTH_CAUSE_DISJOINT, HELD_PINNED_THERE, 0,
               "{places}, but {no_set} has room for {both}[: {where} {lacking} free]; {policy} needs them "
               "together" BY_SOCKET IDLE},
    [APART_BY_GROUPS] = {BERTH_CAUSE_MEMORY_GROUP, HELD_PINNED, 0,
                         "{places}, and {policy} needs them together; {elsewhere} would do, but " GROUP_RULE
                         ": {groups}" OWN_GROUP BY_SOCKET},
    [NO_COMMON_SET] = {BERTH_CAUSE_DISJOINT, HELD_PINNED, 0,
                       "wants {shares}, but {no_set} that {policy} allows can give all of that"},
    [NOT_ALL_CONTAINERS] =
        {BERTH_CAUSE_DISJOINT, HELD_PINNED_THERE, 0,
         "each container fits alone[ ({solo_fits})], but {policy} cannot place them all at once"
         "[: {where} {lacking} free, and those that must go there want {asked}]"
         "[; {detail}, since " GROUP_RULE "]"},
    [TIED_BY_INIT] = {BERTH_CAUSE_INIT_TIE, HELD_PINNED_THERE, 0,
                      "wants {shares}, which {elsewhere} could give, but init container {other} tied it to "
                      "{where}[, which {lacking} for it]; the kubelet makes a container's hint cover the "
                      "{detail} that it can reuse"},
    [TIED_TOO_WIDE] = {BERTH_CAUSE_INIT_TIE, HELD_BY_NONE, 0,
                       "wants {shares}, which {elsewhere} could give, but its hint must cover the {detail} "
                       "that it can reuse from init container {other}, on {where}; {rule}"},
    [TAKEN_BY_EARLIER] = {BERTH_CAUSE_INIT_TIE, HELD_PINNED, 0,
                          "wants {shares}, which {elsewhere} could give until the pod's container {other} "
                          "was put there; {policy} places containers one by one, and does not go back"},
    [POLICY_SAYS] = {BERTH_CAUSE_POLICY, HELD_BY_NONE, 0, "{detail}"},
    [POLICY_IS_SILENT] = {BERTH_CAUSE_POLICY, HELD_BY_NONE, 0,
                          "policy {policy} finds no placement[ for {detail}], and gives no reason"},
    [OUT_OF_STEPS] = {BERTH_CAUSE_SEARCH_BUDGET, HELD_BY_NONE, 0,
                      "the search for NUMA nodes used up its {figure} steps, so a placement may exist that "
                      "it did not reach; searchStepBudget allows more"},

    [WRONG_OS_LABEL] = {BERTH_CAUSE_OS, HELD_BY_NONE, BEYOND_POLICY,
                        "its label kubernetes.io/os is \"{detail}\", but the node runs linux"},
    [WRONG_OS_NAME] = {BERTH_CAUSE_OS, HELD_BY_NONE, BEYOND_POLICY,
                       "its spec.os.name is \"{detail}\", but the node runs linux"},
    [TOO_MANY_PODS] =
        {BERTH_CAUSE_SHORTAGE, HELD_BY_NONE, SAYS_TOO_LITTLE,
         "the node is full: {detail} sets a limit of {capacity} on its pods[, and it has {held}]"},
    [OVER_WHAT_IS_LEFT] = {BERTH_CAUSE_SHORTAGE, HELD_AS_REQUEST, SAYS_TOO_LITTLE | BEYOND_POLICY,
                           "requests {asked}[, {figure} of it overhead], but the node has {only} left: "
                           "other pods request {held} of its {allocatable} allocatable"},
    [OVER_ALLOCATABLE] = {BERTH_CAUSE_SHORTAGE, HELD_BY_NONE, SAYS_TOO_LITTLE | BEYOND_POLICY,
                          "requests {asked}[, {figure} of it overhead], but even when empty the node has "
                          "{usable} allocatable[; the system reserves {reserved} of its {capacity}]"
                          "[; hugepages take {hugepages}]"},
    [OVER_BY_OVERHEAD] = {BERTH_CAUSE_OVERHEAD, HELD_AS_REQUEST, SAYS_TOO_LITTLE | BEYOND_POLICY,
                          "its containers would fit, but the pod's overhead of {figure}[ for runtime class "
                          "{other}] brings its request to {asked}, and the node has {only} left"},
    [NO_SUCH_RESOURCE] = {BERTH_CAUSE_UNKNOWN_RESOURCE, HELD_BY_NONE, SAYS_TOO_LITTLE | BEYOND_POLICY,
                          "wants {asked}, but the node has no such resource; {detail}"},

    [STARVED_POOL] =
        {BERTH_CAUSE_POD_LEVEL, HELD_BY_NONE, 0,
         "its pool of {asked} all goes to containers with amounts of their own, which leaves nothing for "
         "container {other}; raise {resource} in spec.resources, or give that container equal "
         "requests and limits"},
    [UNPINNED_HINT] =
        {BERTH_CAUSE_POD_LEVEL, HELD_BY_NONE, 0,
         "gets no pinned memory, but the Static memory manager still refuses its hint[ of {where}], which "
         "{detail}; give it cpu and memory limits that equal its requests, or use scope pod"},
    [POD_LEVEL_GATE_OFF] =
        {BERTH_CAUSE_POD_LEVEL, HELD_BY_NONE, BEYOND_POLICY,
         "has spec.resources, but this kubelet does not have the gate PodLevelResources on; give "
         "the amounts to its containers"},

    [RESIZE_WAITS_FOR_ROOM] =
        {BERTH_CAUSE_SHORTAGE, HELD_AS_REQUEST, OF_A_HELD_POD,
         "its resize waits: it would request {asked}, but the node has {only} left for it, "
         "since other pods request {held} of its {allocatable} allocatable"},
    [RESIZE_WAITS_FOR_CORES] =
        {BERTH_CAUSE_PARTIAL_CORES, HELD_PINNED, OF_A_HELD_POD,
         "its resize waits, though it needs no more CPUs: under full-pcpus-only the kubelet "
         "asks again for the {asked} that it has, and finds {only} free"},
    [RESIZE_WAITS_FOR_CPUS] =
        {BERTH_CAUSE_SHORTAGE, HELD_PINNED_THERE, OF_A_HELD_POD,
         "its resize from {figure} to {asked} waits: it stays on {where}, with {only} free"
         "[{whole_cores}]"},
    [RESIZE_WAITS] = {BERTH_CAUSE_RESIZE, HELD_BY_NONE, 0, "its resize waits: {detail}"},
    [RESIZE_BEYOND_NODE] =
        {BERTH_CAUSE_SHORTAGE, HELD_BY_NONE, 0,
         "cannot be resized: it would request {asked}, but even when empty the node has {usable} "
         "allocatable"},
    [RESIZE_BEYOND_NUMA_NODES] =
        {BERTH_CAUSE_RESIZE, HELD_BY_NONE, 0,
         "cannot be resized from {figure} to {asked}: it stays on {where}, with {usable} "
         "even when empty; recreate the pod with the new amount"},
    [RESIZE_OF_PINNED] =
        {BERTH_CAUSE_RESIZE, HELD_BY_NONE, 0,
         "cannot be resized from {figure} to {asked}: {detail}; recreate the pod with the new amount"},
    [RESIZE_UNSUPPORTED] = {BERTH_CAUSE_RESIZE, HELD_BY_NONE, 0,
                            "cannot be resized: {detail}; recreate the pod with the new amounts"},

    [NO_SUCH_CLAIM] = {BERTH_CAUSE_CLAIM_UNMET, HELD_BY_NONE, BEYOND_POLICY,
                       "claim {resource} names the ResourceClaim {other}, which the pod's namespace does not "
                       "have"},
    [NO_SUCH_TEMPLATE] = {BERTH_CAUSE_CLAIM_UNMET, HELD_BY_NONE, BEYOND_POLICY,
                          "claim {resource} names the ResourceClaimTemplate {other}, which the pod's "
                          "namespace does not have"},
    [NO_SUCH_CLASS] = {BERTH_CAUSE_CLAIM_UNMET, HELD_BY_NONE, BEYOND_POLICY,
                       "claim {resource} names the DeviceClass {other}, which does not exist"},
    [NO_DEVICES_OFFERED] = {BERTH_CAUSE_CLAIM_UNMET, HELD_BY_NONE, BEYOND_POLICY,
                            "claim {resource} wants {wanted} of class {other}, but no ResourceSlice offers "
                            "a device to this node"},
    [TOO_FEW_MATCH] = {BERTH_CAUSE_CLAIM_UNMET, HELD_BY_CLAIM, BEYOND_POLICY,
                       "claim {resource} wants {wanted} of class {other}, but of the node's {capacity} it "
                       "can have {only}[: {filter_steps}]"},
    [NOT_ALL_MATCHES_FREE] = {BERTH_CAUSE_CLAIM_UNMET, HELD_BY_CLAIM, BEYOND_POLICY,
                              "claim {resource} wants {wanted} of class {other}, so each that matches must "
                              "be available: {filter_steps}"},
    [REQUESTS_COMPETE] = {BERTH_CAUSE_CLAIM_UNMET, HELD_BY_CLAIM, BEYOND_POLICY,
                          "claim {resource} wants {wanted} of class {other} and could have {available} "
                          "alone, but not together with the pod's other requests, which need the same "
                          "devices or share a constraint with it[: {filter_steps}]"},
    [CLAIM_OUT_OF_REACH] = {BERTH_CAUSE_CLAIM_UNMET, HELD_BY_NONE, BEYOND_POLICY,
                            "claim {resource} cannot be used: {detail}"},
    [CLAIM_SEARCH_TOO_LONG] = {BERTH_CAUSE_SEARCH_BUDGET, HELD_BY_NONE, 0,
                               "the search for the devices of claim {resource} ran out of steps, so an "
                               "allocation may exist that it did not reach; searchStepBudget allows more"},
    [DRIVER_NOT_READY] = {BERTH_CAUSE_PLUGIN, HELD_BY_NONE, BEYOND_POLICY, "{detail}"},
    [VOLUME_NOT_READY] = {BERTH_CAUSE_VOLUME, HELD_BY_NONE, BEYOND_POLICY, "{detail}"},
    [CLAIM_AT_FAULT] = {BERTH_CAUSE_CLAIM_ERROR, HELD_BY_NONE, BEYOND_POLICY,
                        "claim {resource} is in error: {detail}"},
};
