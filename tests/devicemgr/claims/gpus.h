/* Eight GPUs, in partitions or in shares, and claims on them that take a plain search seconds or for ever. */
#pragma once

#include "tests/devicemgr/claims/stage.h"

struct gpu_case {
    const char *name; /* NULL ends the table */
    bool shared;      /* by memory; else each GPU has every MIG profile at every placement */
    const char *requests;
    enum claim_outcome outcome;
    int64_t most_steps; /* 1 marks the easy claim that the cases after it are compared with */
};

const struct gpu_case *gpu_cases(void);

/* Applies the objects and plans the pod. Returns what stage_play does. */
const char *gpus_play(struct stage *stage, const struct gpu_case *gpu_case);
