/* A run's pod in a workstation's state folder. */
#include <berth/container.h>

#include "tools/berth/admit_and_explain.h"
#include "tools/berth/live/affinity.h"
#include "tools/berth/live/run.h"
#include "tools/berth/steps.h"

#define FENCE "cpus-outside-this-process"

/* Runs with different affinities must agree on the machine, so it cannot be cut down to one's own. In its
 * place, a pod holds the CPUs that this process may not use, for the length of the admission. */
static berth_status fence_off_cpus(berth_node *node, berth_error *error)
{
    CLEANUP(berth_view_freep) const berth_view *view = NULL;
    CLEANUP(arena_free) struct arena arena = {0};
    berth_placement container = {sizeof container, "fence"};
    TRY(berth_node_view(node, &view, error));
    TRY(select_cpus(view->free_cpus, NOT_ALLOWED, &arena, &container.cpus, error));
    if (!view->static_cpu || !container.cpus.count)
        return BERTH_OK;
    const berth_decision fence = {sizeof fence,
                                  "berth",
                                  FENCE,
                                  FENCE,
                                  .admitted = true,
                                  .containers = &(const berth_placement *){&container},
                                  .container_count = 1};
    return berth_restore(node, &fence, BERTH_ADMIT_START, error);
}

static const char *first_app_container(const berth_decision *decision)
{
    size_t index = 0;
    while (index + 1 < decision->container_count && decision->containers[index]->role != BERTH_ROLE_APP)
        index++;
    return decision->containers[index]->name;
}

static berth_status admit(struct run *run, berth_error *error)
{
    const char *uid = run->info->uid;
    CLEANUP(visit_end) struct visit visit = NO_VISIT;
    CLEANUP(verdict_free)
    struct verdict verdict = {.machine = berth_machine_describe(run->workstation.setup.machine)};
    TRY(visit_begin(&visit, &run->workstation, uid, &run->supervisor.orders, error));
    TRY(steps_apply_objects(&(struct step_source){run->reader}, visit.node, error));
    TRY(fence_off_cpus(visit.node, error));
    TRY(admit_and_explain(visit.node, run->pod, ADMIT_FIXES, &verdict, error));
    TRY(berth_remove_pod(visit.node, FENCE, error));
    if (!verdict.decision->admitted) {
        say_line(&run->rejection, 0, BAD, "%s/%s was rejected: %s", run->info->namespace_name,
                 run->info->name, verdict.decision->reason);
        verdict_details(&run->rejection, &verdict);
        return BERTH_OK;
    }
    for (size_t i = 0; i < verdict.explanation->misalignment_count; i++)
        log_printf(&run->call->log, BERTH_LOG_WARNING, "not aligned: %s",
                   verdict.explanation->misalignments[i]->message);
    const char *container = run->container ? run->container : first_app_container(verdict.decision);
    TRY(berth_add_container(visit.node, uid, container, uid, &run->borrowed, error));
    run->runtime = *run->borrowed;
    return BERTH_OK;
}

/* Each visit starts by freeing the pods that have no lease, so a run's end need not wait for the folder. */
const struct pod_holder held_on_workstation = {admit, NULL};
