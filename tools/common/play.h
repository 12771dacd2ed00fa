/* Plays a reader's steps on a node: the same code for the command line and the agent. */
#pragma once

#include "tools/common/library.h"
#include "tools/common/report.h"

enum {
    ADMIT_DRY_RUN = 1 << 0,
    ADMIT_FIXES = 1 << 1,
    ADMIT_TIMED = 1 << 2,
    ADMIT_NO_CAUSES = 1 << 3,    /* do not explain a rejection */
    ADMIT_NO_START = 1 << 4,     /* leave AddContainer to the caller */
    ADMIT_MUST_ALIGN = 1 << 5,   /* as --require-aligned */
    ADMIT_WARNINGS = 1 << 6,     /* note where a stock kubelet breaks; ADMIT_FIXES notes all else */
    ADMIT_EVERY_UPDATE = 1 << 7, /* a MODIFIED event gets a verdict even if the pod has never been resized */
};

/* Fills an empty verdict, except `machine` and `alike`. Free it after a failure too. */
MUST_USE berth_status admit_and_explain(berth_node *node, const berth_pod *pod, unsigned flags,
                                        struct verdict *verdict, berth_error *error);
void verdict_free(struct verdict *verdict);

/* Only `node` is required. */
struct player {
    berth_node *node;
    const berth_machine_info *machine;
    unsigned flags;
    size_t alike;                   /* for the next verdict */
    const berth_snapshot *snapshot; /* when the pods are its own, and are dry runs */
    struct tally tally;
    struct report *report;

    /* Called before the report gets the verdict or the removal. */
    berth_status (*decided)(struct player *player, struct verdict *verdict, berth_error *error);
    berth_status (*removed)(struct player *player, const berth_step *step, berth_error *error);
    void *context;
};

MUST_USE berth_status play_step(struct player *player, const berth_step *step, berth_error *error);
