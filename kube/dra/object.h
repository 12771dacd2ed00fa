/* The objects of resource.k8s.io, as the manifest reader sees them. */
#pragma once

#include <berth/claims.h>

#include "base/document/document.h"

bool dra_is_kind(const char *kind);

/* Of an enum dra_kind. */
const char *dra_kind_name(int kind);

/* With `name_only`, as for a DELETED event, the spec is not looked at. */
MUST_USE berth_status dra_object_read(const struct doc_source *source, const struct doc_node *document,
                                      bool name_only, berth_object **object);

/* Reads an object's `json` again, as an earlier release may have saved it. */
MUST_USE berth_status dra_object_read_saved(const struct doc_source *source, const struct doc_node *document,
                                            berth_object **object);

/* The one node that a slice or an allocated claim is for; NULL if there is no such node, or several. */
const char *dra_object_node(const berth_object *object);

/* Objects never change, and are shared by counting references. */
berth_object *dra_object_retain(const berth_object *object);
void dra_object_release(berth_object *object);
DEFINE_CLEANUP(berth_object *, dra_object_release)
