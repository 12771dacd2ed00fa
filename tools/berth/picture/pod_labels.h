/* The pods of a picture: the letters and colour of each, and what each holds in a frame. */
#pragma once

#include "base/table.h"
#include "tools/berth/picture/timeline.h"

struct pod_label {
    const char *name; /* "namespace/name" */
    char tag[8];      /* "A" to "Z", "AA", ...: tells pods apart without colour */
    unsigned colour;
};

/* Zero is empty. */
struct pod_labels {
    struct table by_name;
    struct arena arena;
};

/* Names the pods of all frames, in the order in which they came. */
MUST_USE berth_status pod_labels_assign(struct pod_labels *pod_labels, const struct timeline *timeline,
                                        berth_error *error);

/* NULL for a pod that is in no frame. */
const struct pod_label *pod_labels_find(const struct pod_labels *pod_labels, const char *namespace_name,
                                        const char *name);
void pod_labels_free(struct pod_labels *pod_labels);

/* Who holds each CPU and device of one view. Zero is empty. */
struct holdings {
    const struct frame *frame;
    struct table devices;               /* from a held device's key to its place in `of_device` */
    const struct pod_label **of_cpu;    /* by position in the machine's list */
    const struct pod_label **of_device; /* by position in the view's */
    const struct pod_label **of_pod;
    struct arena arena;
};

MUST_USE berth_status holdings_of(const struct frame *frame, const struct pod_labels *pod_labels,
                                  struct holdings *holdings, berth_error *error);
void holdings_free(struct holdings *holdings);
