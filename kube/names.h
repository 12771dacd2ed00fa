/* The spelling of Kubernetes' names. */
#pragma once

#include <stdbool.h>

enum {
    LONGEST_DOMAIN = 253
};

/* What is wrong with a name such as "example.com/gpu", or NULL. */
const char *qualified_name_fault(const char *name);

/* Whether a name is a domain, in any letter case. */
bool is_domain_name(const char *name);

/* What OpenShift's workload partitioning puts in place of a platform pod's CPU request. */
#define MANAGEMENT_RESOURCE "management.workload.openshift.io/cores"
