/* Node allocatable, and how much of it the pods have requested. The check itself is plan/fit_check.c. */
#pragma once

#include <berth/common.h>

#include "kube/quantity.h"
#include "topology/allocatable/allocatable.h"

struct fit_entry {
    const char *name;
    int64_t allocatable;
    int64_t requested;
};

/* In the order in which the kubelet checks: "pods" first. */
struct fit {
    struct fit_entry *entries;
    size_t count;
    uint32_t *by_name; /* their indexes */
};

MUST_USE bool fit_init(struct fit *fit, const struct allocatable *allocatable, struct arena *arena);

/* Copies the name. NULL when out of memory. */
struct fit_entry *fit_add(struct fit *fit, const char *name, int64_t allocatable, struct arena *arena);

void fit_remove_last(struct fit *fit);

/* NULL when the node has no such resource. */
struct fit_entry *fit_find(const struct fit *fit, const char *name);

static inline bool fit_has_room(const struct fit_entry *entry, int64_t amount)
{
    return !amount ||
           (entry->requested <= entry->allocatable && amount <= entry->allocatable - entry->requested);
}

/* A restored pod was never checked, so the sum is held within bounds. */
static inline void fit_count(struct fit_entry *entry, int64_t amount)
{
    entry->requested = amount > 0 ? amount_add(entry->requested, amount) : MAX(0, entry->requested + amount);
}

/* Counts a pod in, or with `sign` -1, out. */
void fit_charge(struct fit *fit, const berth_amount *const *requests, size_t count, int sign);
