/* PodDisruptionBudgets: which pods each covers, and how many of them may go. */
#include "base/labels.h"
#include "tools/common/daemon/log.h"
#include "tools/scheduler/scheduler.h"

struct budget {
    const char *uid, *namespace_name;
    const struct doc_node *selector;  /* NULL covers no pod */
    const struct doc_node *disrupted; /* by name: pods that `allowed` has counted already */
    int64_t allowed;
    struct arena arena;
};

static void budget_free(struct budget *budget)
{
    if (budget)
        arena_free(&budget->arena);
    free(budget);
}

DEFINE_CLEANUP(struct budget *, budget_free)

static berth_status read_budget(const struct api_object *object, struct budget *budget, berth_error *error)
{
    const struct doc_source source = {object->name, NULL, error};
    const struct doc_node *root;
    budget->uid = arena_strdup(&budget->arena, object->uid);
    budget->namespace_name = arena_strdup(&budget->arena, object->namespace_name);
    if (!budget->uid || !budget->namespace_name)
        return FAIL_MEMORY(error);
    TRY(doc_parse_one(&source, object->json, object->length, &budget->arena, &root));
    budget->selector = doc_get(doc_get(root, "spec"), "selector");
    budget->disrupted = doc_get(doc_get(root, "status"), "disruptedPods");
    return doc_integer(&source, doc_get(root, "status"), "disruptionsAllowed", 0, INT32_MAX,
                       &budget->allowed);
}

berth_status budgets_change(struct scheduler *scheduler, const struct api_object *object, berth_error *error)
{
    budget_free(table_remove(&scheduler->budgets, object->uid));
    if (object->deleted)
        return BERTH_OK;
    CLEANUP(budget_freep) struct budget *budget = calloc(1, sizeof *budget);
    if (!budget || !table_reserve(&scheduler->budgets, 1))
        return FAIL_MEMORY(error);
    TRY(read_budget(object, budget, error));
    table_put(&scheduler->budgets, budget->uid, budget);
    budget = NULL;
    return BERTH_OK;
}

void budgets_free(struct scheduler *scheduler)
{
    FOR_EACH_VALUE (struct budget, budget, &scheduler->budgets)
        budget_free(budget);
    table_free(&scheduler->budgets);
}

static bool covers(const struct budget *budget, const berth_fleet_pod *pod, const struct doc_node *labels)
{
    return budget->selector && strcmp(budget->namespace_name, pod->namespace_name) == 0 &&
           !doc_get(budget->disrupted, pod->name) && meets_label_selector(labels, budget->selector);
}

berth_status count_violations(const struct scheduler *scheduler, const berth_fleet_pod *const *pods,
                              size_t pod_count, size_t *count, berth_error *error)
{
    const struct doc_source source = {"a pod's labels", NULL, error};
    CLEANUP(arena_free) struct arena arena = {0};
    int64_t *used = ARENA_NEW(&arena, int64_t, scheduler->budgets.count);
    if (!used)
        return FAIL_MEMORY(error);
    *count = 0;
    for (size_t i = 0; scheduler->budgets.count && i < pod_count; i++) {
        const struct doc_node *labels;
        TRY(doc_parse_one(&source, pods[i]->labels, strlen(pods[i]->labels), &arena, &labels));
        bool violates = false;
        for (size_t at = 0; at < scheduler->budgets.count; at++) {
            const struct budget *budget = scheduler->budgets.entries[at].value;
            violates |= covers(budget, pods[i], labels) && ++used[at] > budget->allowed;
        }
        *count += violates;
    }
    return BERTH_OK;
}
