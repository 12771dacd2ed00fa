/* A pod, as far as admission cares. Build one here, or get one from a berth_reader. */
#ifndef BERTH_POD_H
#define BERTH_POD_H

#include <berth/unknown.h>

/* Once finished, a pod may be used by any number of threads and nodes. */
typedef struct berth_pod berth_pod;

typedef struct berth_pod_info {
    size_t size;
    const char *namespace_name;
    const char *name;
    const char *uid;
    const char *file; /* where it was read; NULL when built */
    unsigned line;
    const char *kubelet_reason;          /* status.reason, when the kubelet rejected this pod; else NULL */
    bool pinned;                         /* may get exclusive CPUs and pinned memory */
    const berth_amount *const *requests; /* what the fit check counts, by resource name, without zeros */
    size_t request_count;
    berth_unknowns unknowns; /* what berth had to assume to make the pod */
} berth_pod_info;

/* Makes a pod without containers. A NULL namespace is "default"; a NULL uid is derived from the namespace and
 * name. Fails with BERTH_BAD_INPUT for a name that is not valid. */
BERTH_API berth_status berth_pod_new(const char *namespace_name, const char *name, const char *uid,
                                     berth_pod **pod, berth_error *error);

/* Adds a container; init containers and sidecars go before the app containers. Fails with BERTH_BAD_INPUT for
 * a bad or repeated name, an unknown role, or more than BERTH_MAX_CONTAINERS. */
BERTH_API berth_status berth_pod_add_container(berth_pod *pod, const char *name, berth_role role,
                                               berth_error *error);

/* Sets or replaces a resource, with Kubernetes quantities ("500m", "2Gi"). Either may be NULL; with both NULL
 * the resource is removed. A NULL container means the pod's own spec.resources. Fails with BERTH_NOT_FOUND
 * for an unknown container, and BERTH_BAD_INPUT for a bad resource name or quantity. */
BERTH_API berth_status berth_pod_set_resource(berth_pod *pod, const char *container, const char *resource,
                                              const char *request, const char *limit, berth_error *error);

/* Sets or replaces one resource of spec.overhead. A NULL quantity removes it. Fails with BERTH_BAD_INPUT for
 * a bad resource name or quantity. */
BERTH_API berth_status berth_pod_set_overhead(berth_pod *pod, const char *resource, const char *quantity,
                                              berth_error *error);

/* Sets or replaces an annotation, which a policy may read. Fails with BERTH_BAD_INPUT for a NULL key or
 * value. */
BERTH_API berth_status berth_pod_set_annotation(berth_pod *pod, const char *key, const char *value,
                                                berth_error *error);

/* Sets the label kubernetes.io/os and spec.os.name. Either may be NULL. Fails only when out of memory. */
BERTH_API berth_status berth_pod_set_os(berth_pod *pod, const char *label, const char *name,
                                        berth_error *error);

/* Adds an entry to spec.resourceClaims. Exactly one of `claim_name` and `template_name` is not NULL. Fails
 * with BERTH_BAD_INPUT otherwise, or for a bad name. */
BERTH_API berth_status berth_pod_add_claim(berth_pod *pod, const char *name, const char *claim_name,
                                           const char *template_name, berth_error *error);

/* Adds an entry to a container's resources.claims. `request` is NULL for the whole claim. Fails with
 * BERTH_NOT_FOUND for an unknown container, and BERTH_BAD_INPUT for a bad name. */
BERTH_API berth_status berth_pod_use_claim(berth_pod *pod, const char *container, const char *claim,
                                           const char *request, berth_error *error);

/* Checks the pod as the API server would. Needed after the last setter and before any other use. Fails with
 * BERTH_BAD_INPUT if the API server would refuse it. */
BERTH_API berth_status berth_pod_finish(berth_pod *pod, berth_error *error);

/* Sets `copy` to a finished copy. With a `name` it is another pod, with a derived uid; with NULL it keeps its
 * name and uid. Fails as berth_pod_finish does, or for a bad name. */
BERTH_API berth_status berth_pod_copy(const berth_pod *pod, const char *name, berth_pod **copy,
                                      berth_error *error);

/* Returns the pod's description, which is valid until the pod is changed or freed. */
BERTH_API const berth_pod_info *berth_pod_describe(const berth_pod *pod);

/* Frees the pod. A node that admitted it does not need it. */
BERTH_API void berth_pod_free(berth_pod *pod);

#endif
