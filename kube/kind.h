/* What the name of a Kubernetes kind may be. */
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool is_kind_name(const char *kind)
{
    return *kind && !kind[strspn(kind, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-")];
}
