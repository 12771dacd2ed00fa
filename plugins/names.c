#include "plugins/names.h"

#include <string.h>

#include "kube/names.h"

#define QUOTA_PREFIX "requests."

static const char *resource_name_fault(const char *name)
{
    const char *fault = qualified_name_fault(name);
    if (fault)
        return fault;
    if (strstr(name, "kubernetes.io/"))
        return "the domain kubernetes.io is reserved";
    if (starts_with(name, QUOTA_PREFIX))
        return "the prefix " QUOTA_PREFIX " is reserved for quotas";
    if (strlen(QUOTA_PREFIX) + strcspn(name, "/") > LONGEST_DOMAIN)
        return "what stands before the slash is too long for a quota's name";
    return NULL;
}

berth_status plugin_check_resource_name(const char *name, berth_error *error)
{
    const char *fault = resource_name_fault(name);
    return fault ? FAIL(error, BERTH_BAD_INPUT, "\"%.320s\" is no resource name: %s", name, fault) : BERTH_OK;
}

berth_status plugin_check_driver_name(const char *name, berth_error *error)
{
    if (is_domain_name(name))
        return BERTH_OK;
    return FAIL(error, BERTH_BAD_INPUT,
                "\"%.320s\" is no driver name: it must be a domain, as gpu.example.com", name);
}
