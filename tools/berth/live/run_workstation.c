/* A run's pod in a workstation's state folder. */
#include <berth/container.h>

#include "tools/berth/live/run.h"
#include "tools/berth/steps.h"
#include "tools/common/play.h"

#define PLACEHOLDER "cpus-outside-this-process"

/* All runs must describe the same machine, whatever their CPU affinity. So, during the admission, a
 * placeholder pod holds the CPUs that this process may not use. */
static berth_status hold_forbidden_cpus(berth_node *node, berth_error *error)
{
    CLEANUP(berth_view_freep) const berth_view *view = NULL;
    CLEANUP(arena_free) struct arena arena = {0};
    berth_placement container = {sizeof container, "fence"};
    TRY(berth_node_view(node, &view, error));
    TRY(select_cpus(view->free_cpus, false, &arena, &container.cpus, error));
    if (!view->static_cpu || !container.cpus.count)
        return BERTH_OK;
    const berth_decision placeholder = {
        sizeof placeholder,  "berth",          PLACEHOLDER,
        PLACEHOLDER,         .admitted = true, .containers = &(const berth_placement *){&container},
        .container_count = 1};
    return berth_restore(node, &placeholder, BERTH_ADMIT_START, error);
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
    CLEANUP(shared_node_close) struct shared_node shared = NO_SHARED_NODE;
    CLEANUP(verdict_free)
    struct verdict verdict = {.machine = berth_machine_describe(run->workstation.setup.machine)};
    TRY(shared_node_open(&shared, &run->workstation, uid, &run->supervisor.signals, error));
    TRY(steps_apply_objects(&(struct step_source){run->reader}, shared.node, error));
    TRY(hold_forbidden_cpus(shared.node, error));
    TRY(admit_and_explain(shared.node, run->pod, ADMIT_FIXES, &verdict, error));
    TRY(berth_remove_pod(shared.node, PLACEHOLDER, error));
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
    TRY(berth_add_container(shared.node, uid, container, uid, &run->owned_runtime, error));
    run->runtime = *run->owned_runtime;
    return BERTH_OK;
}

/* Nothing to release: shared_node_open removes every pod whose run has ended. */
const struct pod_holder held_on_workstation = {admit, NULL};
