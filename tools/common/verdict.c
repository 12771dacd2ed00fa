#include "tools/common/verdict.h"

berth_unknowns verdict_unknowns(const struct verdict *verdict)
{
    const berth_decision *decision = verdict->decision;
    return verdict->must_be_aligned && !decision->unknowns.count ? decision->alignment_unknowns
                                                                 : decision->unknowns;
}

const char *resize_word(berth_resize_state state)
{
#define WORD(state, word) [state] = (word),
    static const char *const words[] = {BERTH_RESIZE_STATES(WORD)};
#undef WORD
    return words[state];
}

bool verdict_is_misaligned(const struct verdict *verdict)
{
    return verdict->explanation && verdict->explanation->misalignment_count;
}

bool verdict_matches_kubelet(const struct verdict *verdict)
{
    return !verdict->decision->admitted && strcmp(verdict->decision->reason, verdict->kubelet_reason) == 0;
}
