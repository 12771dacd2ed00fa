/* The kind and the API group that an object names. */
#pragma once

#include "base/document/document.h"

bool is_kind_name(const char *kind);

/* For an object that is not read, since its `kind` is known only in another `group` than the one it names. */
void warn_if_group_misspelt(const struct doc_source *source, const struct doc_node *object, const char *kind,
                            const char *group);
