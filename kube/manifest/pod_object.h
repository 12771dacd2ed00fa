/* Reads the parts of a Pod or a pod template into an unfinished pod, which borrows the tree's strings. */
#pragma once

#include "base/document/lookup.h"
#include "kube/pod.h"

/* Sets the namespace, name, uid and place from any object. With generateName alone, the name is NULL. */
MUST_USE berth_status object_read_identity(const struct doc_source *source, const struct doc_node *object,
                                           berth_pod_info *info);

/* Reads and checks a pod's spec, with the labels and annotations of `metadata`, which may be NULL. Some
 * operators name the containers themselves: with `names_optional`, so does this. */
MUST_USE berth_status pod_read_spec(const struct doc_source *source, const struct doc_node *metadata,
                                    const struct doc_node *spec, bool names_optional, struct berth_pod *pod);

/* Reads spec.resourceClaims. */
MUST_USE berth_status pod_read_claims(const struct doc_source *source, const struct doc_node *spec,
                                      struct berth_pod *pod);

MUST_USE berth_status pod_read_scheduling(const struct doc_source *source, const struct doc_node *spec,
                                          struct berth_pod *pod);

/* Once the containers are read. */
MUST_USE berth_status pod_read_volumes(const struct doc_source *source, const struct doc_node *spec,
                                       struct berth_pod *pod);

/* Reads the amounts, the QoS class and the state of a resize from a pod's status, once its spec is read. */
MUST_USE berth_status pod_read_status_amounts(const struct doc_source *source, const struct doc_node *status,
                                              struct berth_pod *pod);

/* Reads all of a Pod object but its identity. */
MUST_USE berth_status pod_read_body(const struct doc_source *source, const struct doc_node *object,
                                    struct berth_pod *pod);

/* Reads the key "resources" of a container or a pod's spec: requests, limits and claims. */
MUST_USE berth_status resources_read(const struct doc_source *source, const struct doc_node *owner,
                                     struct container *container, struct arena *arena);

/* The same from the value of that key, which may be NULL. */
MUST_USE berth_status resources_read_requirements(const struct doc_source *source,
                                                  const struct doc_node *resources,
                                                  struct container *container, struct arena *arena);

/* Reads a map of amounts as requests, such as an overhead. */
MUST_USE berth_status resources_read_amounts(const struct doc_source *source, const struct doc_node *owner,
                                             const char *key, struct container *container,
                                             struct arena *arena);
