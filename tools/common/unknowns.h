/* Unknowns in JSON and for people. */
#pragma once

#include <berth/unknown.h>

#include "base/arena.h"
#include "tools/common/output.h"

/* Copies into the list of an answer that rests on many decisions those of one that say something new. False
 * when out of memory. */
MUST_USE bool unknowns_gather(berth_unknowns *list, struct arena *arena, berth_unknowns more);

/* A list under `key`; nothing for an empty one. */
void unknowns_json(struct text *text, const char *key, berth_unknowns unknowns);

/* The members "certain": false and "unknowns"; nothing for an empty list. */
void certainty_json(struct text *text, berth_unknowns unknowns);

/* The heading, then what is missing and how to supply it; nothing for an empty list. */
void say_unknowns(struct output *out, unsigned indent, const char *heading, berth_unknowns unknowns);
