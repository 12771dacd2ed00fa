/* The objects about volumes that a live node, or a fork of one, has been given. */
#pragma once

#include "kube/storage/object.h"

/* Takes "namespace/name". */
#define SECRET_IS_MISSING "the Secret %s is missing; give it to berth, which keeps it only until it stops"

/* A table of berth_object by key, with a reference to each. */

/* Takes the place of any object of that key. False when out of memory. */
bool storage_put(struct table *objects, const berth_object *object);
void storage_remove(struct table *objects, const char *key);
MUST_USE bool storage_copy(const struct table *objects, struct table *copy);
void storage_free(struct table *objects);
