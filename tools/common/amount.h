/* Amounts of a resource, rounded for people. */
#pragma once

#include <stdbool.h>

#include "base/rounded.h"

/* "memory" and hugepages. */
bool is_memory(const char *resource);

/* "8" or "0.5" CPUs, "62.5Gi" of memory, "2" devices. */
struct rounded show_amount(const char *resource, int64_t amount);
