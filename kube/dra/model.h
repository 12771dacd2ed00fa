/* The objects of resource.k8s.io as plain structs, the same for every API version.
 * An `unsupported` field is a clause about something in the object that berth cannot honour, or NULL. */
#pragma once

#include <stdatomic.h>

#include <berth/claims.h>

#include "kube/dra/capacity.h"
#include "kube/dra/cel/cel.h"

enum {
    DRA_MAX_REQUESTS = 32,
    DRA_MAX_CLAIM_DEVICES = 32,
    DRA_MAX_ALTERNATIVES = 8,
    DRA_MAX_SELECTORS = 32,
    DRA_MAX_CONSTRAINTS = 32,
    DRA_MAX_CONFIGS = 32,
    DRA_MAX_TAINTS = 16,
    DRA_MAX_SLICE_DEVICES = 128,
    DRA_MAX_SMALL_SLICE_DEVICES = 64, /* from 1.35, if one has taints, counters or a list */
    DRA_MAX_ATTRIBUTES = 32,          /* with capacities */
    DRA_MAX_ATTRIBUTE_VALUES = 48,
    DRA_MAX_COUNTER_SETS = 8,
    DRA_MAX_DRAWN_SETS = 2,
    DRA_MAX_COUNTERS = 32,
    DRA_MAX_VALID_VALUES = 10,
    DRA_MAX_BINDING_CONDITIONS = 4,
    DRA_MAX_USERS = 256,
};

enum dra_kind {
    DRA_CLASS,
    DRA_SLICE,
    DRA_CLAIM,
    DRA_TEMPLATE,
    DRA_TAINT_RULE,
    DRA_KIND_COUNT,
};

struct dra_names {
    const char **items;
    size_t count;
};

struct dra_selectors {
    const struct cel_program **items;
    size_t count;
};

struct dra_config {
    struct dra_names requests; /* none: all */
    const char *opaque;        /* as JSON */
};

struct dra_configs {
    struct dra_config *items;
    size_t count;
};

struct dra_class {
    struct dra_selectors selectors;
    struct dra_configs configs;
    const char *unsupported;
    const char *extended_resource; /* or NULL */
    int64_t created;               /* in seconds since 1970 */
};

/* A taint, or a toleration, in which an empty key or effect stands for any. */
struct dra_taint {
    const char *key;
    const char *value; /* NULL in a toleration of any value */
    const char *effect;
};

struct dra_taints {
    struct dra_taint *items;
    size_t count;
};

/* Adds its taint to the devices that agree with each field that is not NULL. */
struct dra_taint_rule {
    const char *driver, *pool, *device;
    const char *class_name; /* these two: only in 1.34 */
    struct dra_selectors selectors;
    struct dra_taint taint;
};

/* A requirement of a node selector. */
struct dra_node_rule {
    const char *label; /* NULL when it is about the node's name */
    bool negated;
    struct dra_names values;
};

struct dra_node_term {
    struct dra_node_rule *rules;
    size_t count;
};

/* The nodes that something is for: one by name, those that meet any term, or with neither, all. */
struct dra_nodes {
    const char *name;
    struct dra_node_term *terms;
    size_t term_count;
};

/* The counters that a slice has, or that a device draws on. */
struct dra_counter_set {
    const char *name;
    struct dra_quantities counters;
};

struct dra_counter_sets {
    struct dra_counter_set *items;
    size_t count;
};

struct dra_device {
    const char *name;
    struct cel_value fields;     /* what a selector sees as `device` */
    struct cel_value attributes; /* by domain, then by name */
    struct dra_taints taints;
    struct dra_nodes nodes;
    struct dra_capacity *capacities;
    size_t capacity_count;
    struct dra_counter_sets consumes;
    struct dra_names binding_conditions, binding_failure_conditions;
    bool shareable; /* allowMultipleAllocations */
    bool has_list;
    const char *unsupported;
};

struct dra_slice {
    const char *driver;
    const char *pool;
    int64_t generation;
    int64_t pool_slice_count; /* 0 when not given */
    struct dra_nodes nodes;
    bool per_device_nodes;
    bool has_list;      /* on any device */
    bool must_be_small; /* from 1.35: a device has taints or draws on counters */
    struct dra_device *devices;
    size_t device_count;
    struct dra_counter_sets counter_sets;
    const char *unsupported;
};

/* What a request asks for `exactly`, or one entry of its firstAvailable. */
struct dra_alternative {
    const char *name; /* "request", or "request/alternative" */
    const char *class_name;
    struct dra_selectors selectors;
    struct dra_taints tolerations;
    struct dra_quantities capacity;
    const char *needs; /* the tolerations and the capacity as text, which is equal where they are; or NULL */
    uint32_t count;    /* 0 for allocationMode All */
    uint32_t constraints; /* a bit for each of the claim's that applies */
    bool admin_access;
};

struct dra_request {
    const char *name;
    struct dra_alternative *alternatives;
    size_t alternative_count;
};

struct dra_constraint {
    const char *attribute;
    bool distinct; /* distinctAttribute; else matchAttribute */
};

/* A ResourceClaim, or the one that a template makes. */
struct dra_claim {
    struct dra_request *requests;
    size_t request_count;
    struct dra_constraint *constraints;
    size_t constraint_count;
    struct dra_configs configs;
    const char *unsupported;
    const berth_claim_allocation *allocation; /* status.allocation, without names and NUMA nodes; or NULL */
    struct dra_nodes allocated_for;
};

struct berth_object {
    struct arena arena;
    atomic_uint references;
    enum dra_kind kind;
    const char *name;
    const char *namespace_name;           /* of a claim or template */
    const char *key;                      /* "namespace/name", or the name */
    const char *uid;                      /* NULL when it has none */
    const char *json;                     /* all that was read of it, to be saved; NULL with `name_only` */
    bool name_only;                       /* from a DELETED event: what follows is empty */
    const struct storage_object *storage; /* NULL for a DRA object; else `kind` and what follows are empty */
    union {
        struct dra_class device_class;
        struct dra_slice slice;
        struct dra_claim claim;
        struct dra_taint_rule taint_rule;
    };
};

enum dra_node_match {
    DRA_OTHER_NODE,
    DRA_MAYBE_THIS_NODE, /* it depends on labels, which berth does not know */
    DRA_THIS_NODE,
};

/* Everything is for a node whose name is NULL. */
enum dra_node_match dra_match_node(const struct dra_nodes *nodes, const char *node_name);

bool dra_names_have(struct dra_names names, const char *name);

/* Whether "request" or "request/alternative" belongs to `request`. */
bool dra_is_of_request(const char *name, const char *request);

/* Whether a constraint or configuration for these requests applies to the alternative. */
bool dra_applies_to(struct dra_names requests, const struct dra_alternative *alternative);

bool dra_tolerates(const struct dra_alternative *alternative, struct dra_taints taints);

/* By "domain/name", or by "name" in `domain`; a NULL `domain` stands for any. NULL when there is none. */
const struct cel_value *dra_attribute(const struct dra_device *device, const char *name, const char *domain);

/* As constraints see it: one type and one value, and for versions one spelling. Lists go item by item. */
int dra_attribute_compare(const struct cel_value *a, const struct cel_value *b);

/* How many values an attribute has, and the first of them: a single value is a list of one. */
size_t dra_attribute_values(const struct cel_value *attribute, const struct cel_value **values);

static inline bool dra_is_same_device(const berth_claimed_device *a, const berth_claimed_device *b)
{
    return strcmp(a->device, b->device) == 0 && strcmp(a->pool, b->pool) == 0 &&
           strcmp(a->driver, b->driver) == 0;
}
