/* One self-contained HTML page, in which a reader steps through a timeline. */
#pragma once

#include "tools/berth/picture/timeline.h"

void page_begin(struct text *page, const char *title);
MUST_USE berth_status put_timeline(struct text *page, const struct timeline *timeline, berth_error *error);

/* Nothing for an empty list. */
void put_unknowns(struct text *page, const char *heading, berth_unknowns unknowns);
void page_end(struct text *page);

/* A whole page, or a whole SVG document. */
MUST_USE berth_status put_timeline_alone(struct output *out, const struct timeline *timeline,
                                         enum format format, berth_error *error);
