#include "kube/kind.h"

#include <stdio.h>
#include <string.h>

#include "base/document/lookup.h"

enum {
    GROUP_SIZE = 256
};

bool is_kind_name(const char *kind)
{
    return *kind && !kind[strspn(kind, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-")];
}

void warn_if_group_misspelt(const struct doc_source *source, const struct doc_node *object, const char *kind,
                            const char *group)
{
    const char *version = text_at(object, "apiVersion");
    char given[GROUP_SIZE];
    snprintf(given, sizeof given, "%.*s", (int)strcspn(version, "/"), version);
    if (*group && near_miss(given, WORDS(group)))
        doc_warn(source, doc_get(object, "apiVersion"),
                 "a %s of the group \"%s\" is not one that berth knows; did you mean \"%s\"?", kind, given,
                 group);
}
