/* While a preemptor's victims end, the scheduler keeps the node's totals for it, but not a NUMA node. So the
 * filter refuses that node to a pod which would take the room that they leave. */
#include <string.h>

#include "tools/scheduler/scheduler.h"

struct nominee {
    char uid[NAME_SIZE], node[NAME_SIZE];
};

berth_status nominees_change(struct scheduler *scheduler, const char *uid, struct json_span status,
                             berth_error *error)
{
    struct nominee nominee = {0};
    free(table_remove(&scheduler->nominees, uid));
    if (!span_copy_string(status, "nominatedNodeName", nominee.node, NAME_SIZE) || !*nominee.node)
        return BERTH_OK;
    struct nominee *kept = table_reserve(&scheduler->nominees, 1) ? malloc(sizeof *kept) : NULL;
    if (!kept)
        return FAIL_MEMORY(error);
    *kept = nominee;
    strncat(kept->uid, uid, NAME_SIZE - 1);
    table_put(&scheduler->nominees, kept->uid, kept);
    return BERTH_OK;
}

/* As the scheduler, which counts nominated pods of the same priority too. */
static bool goes_first(const struct scheduler *scheduler, const struct nominee *nominee,
                       const struct request *request)
{
    const berth_fleet_pod *pod = berth_fleet_find_pod(scheduler->fleet, nominee->uid);
    return pod && pod->state == BERTH_POD_WAITING && pod->priority >= request->priority &&
           strcmp(pod->uid, berth_pod_describe(request->pod)->uid) != 0;
}

static berth_status takes_its_room(struct scheduler *scheduler, const struct nominee *nominee,
                                   const berth_pod *pod, bool *takes, berth_error *error)
{
    CLEANUP(berth_pod_freep) berth_pod *waiting = NULL;
    berth_status status = berth_fleet_copy_pod(scheduler->fleet, nominee->uid, &waiting, error);
    *takes = false;
    if (status != BERTH_OK)
        return status == BERTH_NOT_FOUND ? BERTH_OK : status;
    const berth_verdict *verdict;
    berth_what_if what_if = {sizeof what_if, .without_terminating = true, .with = pod};
    TRY(berth_fleet_ask_if(scheduler->fleet, nominee->node, waiting, &what_if, 0, &verdict, error));
    if (verdict->admitted || !verdict->certain)
        return BERTH_OK;
    what_if.with = NULL;
    TRY(berth_fleet_ask_if(scheduler->fleet, nominee->node, waiting, &what_if, 0, &verdict, error));
    *takes = verdict->admitted;
    return BERTH_OK;
}

berth_status nominees_keep_room(struct scheduler *scheduler, struct request *request, berth_error *error)
{
    static const berth_verdict refusal = {sizeof refusal, .certain = true,
                                          .reason = "the room is kept for a nominated pod", .resource = ""};
    FOR_EACH_VALUE (const struct nominee, nominee, &scheduler->nominees) {
        if (!request->pod || !goes_first(scheduler, nominee, request))
            continue;
        for (size_t i = 0; i < request->node_count; i++) {
            bool takes = false;
            if (request->verdicts[i]->width && strcmp(request->node_names[i], nominee->node) == 0)
                TRY(takes_its_room(scheduler, nominee, request->pod, &takes, error));
            if (takes)
                request->verdicts[i] = &refusal;
        }
    }
    return BERTH_OK;
}
