/* A new list of devices for one resource, in the device manager and in the fit check. */
#include <string.h>

#include "admit/node/node.h"

berth_status node_update_devices(berth_node *node, const char *resource, const struct device *devices,
                                 size_t count, berth_error *error)
{
    struct fit_entry *known = fit_find(&node->fit, resource);
    struct fit_entry *entry = known ? known : fit_add(&node->fit, resource, 0, &node->arena);
    if (!entry)
        return FAIL_MEMORY(error);
    berth_status status = device_manager_update(&node->devices, resource, devices, count, error);
    if (status != BERTH_OK) {
        if (!known)
            fit_remove_last(&node->fit);
        return status;
    }
    entry->allocatable = (int64_t)device_manager_find(&node->devices, resource)->healthy_count;
    if (known)
        return BERTH_OK;
    /* Pods may have asked for the resource before the node had it. */
    for (const struct admitted_pod *admitted = node->first; admitted; admitted = admitted->next)
        for (size_t i = 0; i < admitted->decision.request_count; i++)
            if (strcmp(admitted->decision.requests[i]->resource, resource) == 0)
                fit_count(entry, admitted->decision.requests[i]->amount);
    return BERTH_OK;
}
