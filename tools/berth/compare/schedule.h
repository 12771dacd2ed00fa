/* A workload's pods, and seeded orders in which they come and go. */
#pragma once

#include "base/table.h"
#include "tools/berth/steps.h"

struct listed_pod {
    berth_pod *pod;
    int64_t claimed_devices; /* how many its claims take on an empty node */
};

/* What happens to one name, in the workload's order. A shuffle keeps that order within the name. */
struct history {
    const char *namespace_name;
    const char *name;
    size_t *pods; /* the index of a pod that arrives, or DEPARTURE */
    size_t count;
};

#define DEPARTURE SIZE_MAX

/* Zero is empty. */
struct pod_list {
    struct listed_pod *pods;
    size_t pod_count;
    struct history **histories;
    size_t history_count;
    struct table by_name;
    struct arena arena;
};

MUST_USE berth_status pod_list_read(struct pod_list *pod_list, struct step_source *workload,
                                    berth_error *error);
void pod_list_free(struct pod_list *pod_list);

struct event {
    const struct history *history;
    size_t pod_index; /* or DEPARTURE */
    bool counts;      /* false for an arrival that only makes churn */
};

struct schedule {
    struct event *events;
    size_t count;
};

/* A random order in which about `churn` percent of the pods come, leave and come again. It depends on the
 * arguments alone, so every policy gets the same order. */
MUST_USE berth_status schedule_shuffle(struct schedule *schedule, const struct pod_list *pod_list,
                                       uint64_t seed, unsigned churn, struct arena *arena,
                                       berth_error *error);
