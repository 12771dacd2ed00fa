/* The forms in which berth topology prints a node. */
#pragma once

#include "tools/berth/totals.h"

void topology_json(struct text *text, const berth_view *view, const struct totals *totals);
void topology_text(struct output *out, const berth_view *view, const struct totals *totals);
