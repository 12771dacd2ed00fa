/* Lists of unknowns. A list lies in its owner's arena, and only these functions may add to it. */
#pragma once

#include <berth/unknown.h>

#include "base/arena.h"

/* Adds a deep copy, unless the list has an equal one; `size` need not be set. False when out of memory,
 * which a NULL message stands for too, so that it may come straight from arena_printf. */
MUST_USE bool unknowns_add(berth_unknowns *list, struct arena *arena, const berth_unknown *unknown);
MUST_USE bool unknowns_add_all(berth_unknowns *list, struct arena *arena, berth_unknowns more);

/* Takes out those of this kind and with just these resources. */
void unknowns_remove(berth_unknowns *list, berth_unknown_kind kind, const char *resources);

/* Replaces a list with a copy in the arena. False when out of memory. */
MUST_USE bool unknowns_keep(berth_unknowns *list, struct arena *arena);

/* Whether it touches a resource, or "claims". */
bool unknown_touches(const berth_unknown *unknown, const char *resource);

/* "anything" for a kind that this release does not know, as that is how such a kind counts. */
const char *unknown_kind_name(berth_unknown_kind kind);
berth_unknown_kind unknown_kind_named(const char *name);
