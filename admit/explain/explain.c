/* A decision in words. */
#include "admit/explain/explain.h"

#include "admit/resize/resize.h"

struct explanation {
    berth_explanation shown;
    struct arena arena;
    struct admitted_pod *admitted;
};

DEFINE_CLEANUP(const berth_explanation *, berth_explanation_free)

static const char *const kind_names[] = {
#define KIND_NAME(kind, name) [kind] = (name),
    BERTH_CAUSE_KINDS(KIND_NAME)
#undef KIND_NAME
};

static bool list_conflict(const struct berth_evidence *evidence, struct arena *arena,
                          berth_explained_cause *explained)
{
    size_t count = evidence ? evidence->share_count - evidence->spare_shares : 0;
    const berth_amount **conflict = arena_alloc(arena, count * sizeof *conflict);
    for (size_t i = 0; conflict && i < count; i++)
        conflict[i] = &evidence->shares[i]->amount;
    explained->conflict = conflict;
    explained->conflict_count = count;
    return conflict;
}

static const berth_explained_cause *explain_cause(berth_node *node, struct explanation *explanation,
                                                  const berth_cause *cause, struct text *text)
{
    struct arena *arena = &explanation->arena;
    struct cause_holders holders;
    berth_explained_cause *explained = ARENA_NEW(arena, berth_explained_cause, 1);
    if (!explained || !find_holders(node, cause, arena, &holders))
        return NULL;
    put_sentence(&(struct sentence){text, node, &explanation->admitted->decision, cause, &holders});
    *explained = (berth_explained_cause){sizeof *explained,      cause,        kind_names[cause->kind],
                                         keep_text(text, arena), holders.list, holders.count};
    return explained->message && list_conflict(cause->evidence, arena, explained) ? explained : NULL;
}

static berth_status explain_causes(berth_node *node, struct explanation *explanation, berth_error *error)
{
    const berth_decision *decision = &explanation->admitted->decision;
    const berth_explained_cause **causes =
        ARENA_NEW(&explanation->arena, const berth_explained_cause *, decision->cause_count);
    CLEANUP(text_free) struct text text = {0};
    if (!causes)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < decision->cause_count; i++)
        if (!(causes[i] = explain_cause(node, explanation, decision->causes[i], &text)))
            return FAIL_MEMORY(error);
    explanation->shown.causes = causes;
    explanation->shown.cause_count = decision->cause_count;
    return BERTH_OK;
}

berth_status explain_decision(berth_node *node, const berth_decision *decision,
                              const berth_explanation **explained, berth_error *error)
{
    struct explanation *explanation = malloc(sizeof *explanation);
    if (!explanation)
        return FAIL_MEMORY(error);
    *explanation = (struct explanation){{sizeof explanation->shown}};
    CLEANUP(berth_explanation_freep) const berth_explanation *shown = &explanation->shown;
    /* The node keeps no causes for a pending resize, since they change with the other pods. */
    const struct admitted_pod *held = resize_is_pending(decision) && !decision->cause_count
                                          ? table_get(&node->by_uid, decision->uid)
                                          : NULL;
    if (held)
        TRY(resize_describe(node, held, &decision, error));
    explanation->admitted = held ? (struct admitted_pod *)decision : admitted_pod_retain(decision);
    struct misalignments found = {0};
    if (decision->admitted)
        TRY(find_misalignments(node, decision, &explanation->arena, &found, error));
    if (decision->cause_count)
        TRY(explain_causes(node, explanation, error));
    explanation->shown.misalignments = found.list;
    explanation->shown.misalignment_count = found.count;
    *explained = STEAL(shown);
    return BERTH_OK;
}

void berth_explanation_free(const berth_explanation *shown)
{
    struct explanation *explanation = (struct explanation *)shown;
    if (!explanation)
        return;
    admitted_pod_release(explanation->admitted);
    arena_free(&explanation->arena);
    free(explanation);
}
