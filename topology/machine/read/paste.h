/* What the readers of pasted commands share. */
#pragma once

#include <string.h>

#include "topology/machine/read/outline.h"

enum column {
    COLUMN_CPU,
    COLUMN_NODE,
    COLUMN_SOCKET,
    COLUMN_CORE,
    COLUMN_L3,
    COLUMN_ONLINE,
    COLUMN_COUNT,
};

/* What the next line may go on with. */
enum section {
    ANYWHERE,
    CPU_TABLE,
    NUMA_CPUS,
    DISTANCES,
};

struct paste {
    struct outline *outline;
    enum section section;
    bool found;
    bool filtered;            /* a prompt has piped the output through head or the like */
    int places[COLUMN_COUNT]; /* in the table of CPUs; -1 for a column that it lacks */
    int64_t numa_lists;       /* how many NUMA nodes lscpu has listed the CPUs of */
    int64_t numa_node;        /* whose CPUs are being listed */
};

/* NOT_GIVEN for anything but a number that one of `end`, or the end of the text, follows. */
static inline int64_t number_before(const char *word, const char *end)
{
    enum {
        MOST_DIGITS = 12
    };
    size_t digits = word ? strspn(word, DIGITS) : 0;
    return digits && digits <= MOST_DIGITS && strchr(end, word[digits]) ? strtoll(word, NULL, 10) : NOT_GIVEN;
}

static inline int64_t number_of(const char *word)
{
    return number_before(word, "");
}

/* lscpu.c: the table of lscpu -e or -p. A line that is no heading after all starts none. */
void lscpu_read_heading(struct paste *paste, char *line);
MUST_USE berth_status lscpu_read_row(struct paste *paste, char *line);

/* A line of plain lscpu, or one like it: numactl's count of nodes, or the total of /proc/meminfo. */
MUST_USE berth_status lscpu_read_labelled(struct paste *paste, const char *label, const char *value);
