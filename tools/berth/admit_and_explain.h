/* Admits one pod and gathers its verdict. */
#pragma once

#include "tools/berth/handles.h"
#include "tools/common/verdict.h"

enum {
    ADMIT_DRY_RUN = 1 << 0,
    ADMIT_FIXES = 1 << 1,
    ADMIT_TIMED = 1 << 2,
    ADMIT_NO_CAUSES = 1 << 3, /* a rejection needs no words */
};

/* Fills an empty verdict, but for `machine` and `alike`. Free it after a failure too. */
MUST_USE berth_status admit_and_explain(berth_node *node, const berth_pod *pod, unsigned flags,
                                        struct verdict *verdict, berth_error *error);
void verdict_free(struct verdict *verdict);
