/* Asks many nodes about one pod. A scheduler asks twice about each pod, and about replicas one after another,
 * while few nodes change in between. So each node keeps its verdicts on the latest specs. */
#include "fleet/fleet.h"
#include "kube/pod_check.h"

static void question_free(struct question *question)
{
    text_free(&question->spec_key);
    table_free_values(&question->resources);
}

void fleet_free_questions(berth_fleet *fleet)
{
    for (size_t i = 0; i < KEPT_QUESTIONS; i++)
        question_free(&fleet->questions[i]);
}

/* A new question takes the place of the one that was asked longest ago. NULL when out of memory. */
static struct question *find_question(berth_fleet *fleet, const berth_pod *pod)
{
    CLEANUP(text_free) struct text key = {0};
    put_spec_key(&key, pod);
    if (key.failed)
        return NULL;
    struct question *oldest = fleet->questions;
    for (EACH_OF(question, fleet->questions, KEPT_QUESTIONS)) {
        if (strcmp(text_string(&question->spec_key), key.data) == 0)
            return question;
        oldest = question->last_asked < oldest->last_asked ? question : oldest;
    }
    question_free(oldest);
    *oldest = (struct question){key, .first_asked = ++fleet->clock};
    key = (struct text){0};
    return oldest;
}

/* A verdict's own copy lasts only until the next verdict. */
static bool keep_resource(struct question *question, const char **resource)
{
    char *kept = table_get(&question->resources, *resource);
    if (!kept) {
        if (!table_reserve(&question->resources, 1) || !(kept = strdup(*resource)))
            return false;
        table_put(&question->resources, kept, kept);
    }
    *resource = kept;
    return true;
}

static berth_status ask_node(berth_fleet *fleet, struct question *question, struct fleet_node *node,
                             const berth_pod *pod, const berth_verdict **verdict, berth_error *error)
{
    struct kept_verdict *kept = &node->verdicts[question - fleet->questions];
    TRY(fleet_refresh(fleet, node, error));
    if (kept->given_at < question->first_asked || kept->given_at < node->refreshed_at) {
        TRY(fleet_ask_node(fleet, node, pod, BERTH_ASK_CAUSE | BERTH_ASK_SCORE, verdict, error));
        kept->verdict = **verdict;
        if (!keep_resource(question, &kept->verdict.resource))
            return FAIL_MEMORY(error);
        kept->given_at = fleet->clock;
    }
    *verdict = &kept->verdict;
    return BERTH_OK;
}

berth_status berth_fleet_ask_each(berth_fleet *fleet, const char *const *node_names, size_t count,
                                  const berth_pod *pod, const berth_verdict **verdicts, berth_error *error)
{
    TRY(pod_check_finished(pod, error));
    struct question *question = find_question(fleet, pod);
    if (!question)
        return FAIL_MEMORY(error);
    question->last_asked = ++fleet->clock;
    for (size_t i = 0; i < count; i++) {
        struct fleet_node *node = table_get(&fleet->nodes, node_names[i]);
        verdicts[i] = &verdict_of_unknown_node;
        if (node)
            TRY(ask_node(fleet, question, node, pod, &verdicts[i], error));
    }
    return BERTH_OK;
}
