/* What the sections of a card are drawn with. Each draw_ function moves the pen below what it drew. */
#pragma once

#include "base/numa_set.h"
#include "tools/berth/picture/card.h"

enum {
    LABEL_HEIGHT = 19,
    SECTION_GAP = 4,
    NOT_PINNED = -1, /* in place of what is free */
};

/* The card that is being drawn, and the position of its next section. */
struct pen {
    struct text *svg;
    const struct frame *frame;
    const struct holdings *holdings;
    numa_index numa; /* NO_NUMA for the whole node */
    int x, y, width;
};

struct box {
    double x, y, width, height;
};

const berth_numa_info *numa_of(const struct pen *pen);

/* The first leaves the box's title open. The second closes that, and leaves its label open. */
void open_box(struct text *svg, struct box box, const struct pod_label *pod_label, const char *classes);
void label_box(struct text *svg, struct box box, const struct pod_label *pod_label);

/* The cause of the frame's rejection that this card shows for a resource, or NULL. */
const berth_cause *find_cause(const struct pen *pen, const char *resource);

/* A resource's name and what is free; where it blocks a pod, also what the pod wants. */
void draw_label(struct pen *pen, const struct resource_total *resource_total, int64_t free, int64_t total);

/* bar.c and devices.c */
void draw_bar(struct pen *pen, const char *resource, int64_t free, int64_t total);
void draw_devices(struct pen *pen, const struct resource_total *resource_total);
