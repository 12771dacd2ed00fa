/* A small node and a pod's claims as plain numbers, and an allocator for them that prunes nothing. */
#pragma once

#include "base/numa_set.h"

enum {
    MAX_DEVICES = 7,
    MAX_REQUESTS = 4,
    MAX_OPTIONS = 3,
    ATTRIBUTES = 2,
    COUNTERS = 3,
};

enum end {
    UNMET,
    MET,
    INVALID
};

struct device {
    unsigned values[ATTRIBUTES]; /* as bits; several are a list */
    unsigned numa;               /* as bits; 0 when unknown */
    bool held;
    bool tainted;
    bool shareable;
    int capacity; /* 0 for none */
    int share;    /* of it that another claim has; 0 for no share */
    bool draws;
    int counters[COUNTERS];
};

struct option {
    unsigned matching, failing; /* sets of devices */
    int count;                  /* 0 for All */
    int amount;                 /* of the capacity; 0 when it does not name it */
    bool tolerates;
    bool constrained[ATTRIBUTES];
};

struct request {
    int claim;
    bool admin;
    struct option options[MAX_OPTIONS];
    int option_count;
    numa_set filter;
};

struct pick {
    int request, option, device;
};

struct world {
    struct device devices[MAX_DEVICES];
    int device_count;
    int counters[COUNTERS];
    struct request requests[MAX_REQUESTS];
    int request_count;
    bool distinct[MAX_REQUESTS][ATTRIBUTES]; /* by claim; else the constraint is a matchAttribute */
    bool filtered;
    struct pick picks[MAX_REQUESTS * MAX_DEVICES];
    int pick_count;
};

/* Leaves the answer in `picks`. */
enum end allocate_plainly(struct world *world);
