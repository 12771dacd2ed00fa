/* A timeline as SVG. A card is drawn again only in frames where it changed, and says in which it shows. */
#pragma once

#include "tools/berth/picture/pod_labels.h"

/* For a page, whose script shows one frame's cards at a time. */
MUST_USE berth_status draw_frames(struct text *svg, const struct timeline *timeline,
                                  const struct pod_labels *pod_labels, berth_error *error);

/* A document of its own for a timeline of one frame, with a caption and the pods' names. */
MUST_USE berth_status draw_document(struct text *svg, const struct timeline *timeline,
                                    const struct pod_labels *pod_labels, berth_error *error);

/* drawing.css, and the SVG definitions that it refers to. A page needs them once. */
extern const char drawing_css[], drawing_patterns[];
