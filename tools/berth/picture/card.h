/* A card is the box that shows one NUMA node, or what belongs to the node as a whole, in one frame. */
#pragma once

#include "tools/berth/picture/pod_labels.h"

/* In pixels. */
enum {
    CELL_WIDTH = 24,
    CELL_HEIGHT = 17,
    CARD_PADDING = 8,
    LETTER_WIDTH = 6, /* about, in a label */
};

/* Each draws from (0, 0), without a border, and returns the height that it took. */
int draw_numa_card(struct text *svg, const struct holdings *holdings, size_t numa, int width);
int draw_node_card(struct text *svg, const struct holdings *holdings, int width);

/* A box with a pod's colour and letters. */
void draw_swatch(struct text *svg, const struct pod_label *pod_label, int x, int y);

/* Whether a frame's rejection is about this NUMA node in particular. */
bool is_blamed(const struct frame *frame, size_t numa);
