/* Waiting for the unprepare of a claim that an earlier pod of the same uid had. */
#include <string.h>

#include "admit/live/claims.h"
#include "base/os.h"
#include "kube/pod.h"

static bool blocks_pod(const struct operation *operation, const berth_pod *pod)
{
    const struct preparation *preparation = preparation_of(operation);
    if (!operation_needs_undo(operation) || strcmp(preparation->first_user->decision.uid, pod->info.uid) != 0)
        return false;
    for (size_t i = 0; i < pod->claim_count; i++)
        if (pod->claims[i].template_name && strcmp(pod->claims[i].name, preparation->claim->name) == 0)
            return true;
    return strcmp(preparation->claim->name, BERTH_EXTENDED_RESOURCE_CLAIM) == 0;
}

static bool may_have_claim(const berth_pod *pod)
{
    for (EACH_OF(request, pod->info.requests, pod->info.request_count))
        if (strchr((*request)->resource, '/'))
            return true;
    return pod->claim_count;
}

/* One whose undo is under way, if there is one; else any. */
static struct operation *find_blocking(const struct ledger *ledger, const berth_pod *pod)
{
    struct operation *found = NULL;
    if (!may_have_claim(pod))
        return NULL;
    for (EACH_OPERATION(operation, ledger, &preparation_kind))
        if (blocks_pod(operation, pod) && (!found || operation->busy || operation->waiter))
            found = operation;
    return found;
}

berth_status claims_await_unprepare(berth_node *node, const berth_pod *pod, bool *waited, struct blame *blame)
{
    struct ledger *ledger = &node->live->ledger;
    struct operation *operation = find_blocking(ledger, pod);
    *waited = operation != NULL;
    for (; operation && (operation->busy || operation->waiter); operation = find_blocking(ledger, pod))
        pthread_cond_wait(&ledger->call_ended, &node->lock);
    if (!operation)
        return BERTH_OK;
    for (EACH_OPERATION(earlier, ledger, &preparation_kind))
        if (blocks_pod(earlier, pod))
            ledger_retry(ledger, earlier, blame);
    ledger_await(ledger, blame, DEADLINE_NEVER);
    operation = find_blocking(ledger, pod);
    if (!operation)
        return BERTH_OK;
    error_set(&blame->error, BERTH_PLUGIN_ERROR, NOT_YET_UNPREPARED, operation->plugin,
              pod->info.namespace_name, preparation_of(operation)->claim->claim_name);
    return blame_driver(blame, BERTH_PLUGIN_ERROR, operation->plugin);
}
