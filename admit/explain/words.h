/* Amounts and sets of NUMA nodes as a message has them. */
#pragma once

#include "admit/plan/causes/mechanisms.h"
#include "base/text.h"
#include "topology/machine/machine.h"

/* "8", "1.5", "62.9Gi": rounded down, so that what is shown as free is there. */
void put_amount(struct text *text, enum unit unit, int64_t amount);

/* "8 CPUs", "70Gi of memory", "6 example.com/gpu": rounded up. */
void put_request(struct text *text, enum unit unit, int64_t amount, const char *resource);

/* The same, rounded down, or "no CPUs". */
void put_supply(struct text *text, enum unit unit, int64_t amount, const char *resource);

/* "1 device", "3 devices". */
void put_counted(struct text *text, int64_t count, const char *noun);

/* "0-3,8", cut short after a few ranges. */
void put_short_ids(struct text *text, berth_id_list list);

/* "NUMA node 0", "NUMA nodes 0-1". */
void put_numa_nodes(struct text *text, const berth_machine *machine, numa_set set);

/* What goes before item `index` of `count` in a list: nothing, ", " or " and ". */
void put_separator(struct text *text, size_t index, size_t count);

enum {
    MOST_NAMED = 4
};

/* "a, b and c", or "a, b, c and 5 more". It reads no more than MOST_NAMED of the names. */
void put_names(struct text *text, const char *const *names, size_t count);

/* "pod/container: ", or "pod: " without a container. */
void put_pod_prefix(struct text *text, const char *pod, const char *container);

/* Moves the text into an arena, and leaves it empty. NULL when out of memory, now or earlier. */
const char *keep_text(struct text *text, struct arena *arena);
