/* A run's pod on a berth-agent. */
#include "tools/berth/live/run.h"
#include "tools/berth/live/run_lock.h"

static berth_status remove_unless_alive(void *client, const char *uid, bool alive, berth_error *error)
{
    Berth__V1__Pod pod = pod_called((char *)uid, true), *pods[] = {&pod};
    Berth__V1__RemovePodsRequest request = BERTH__V1__REMOVE_PODS_REQUEST__INIT;
    request.pods = pods;
    request.n_pods = 1;
    const Berth__V1__RemovedPods *removed;
    return alive ? BERTH_OK : client_call(client, "RemovePods", &request, &removed, error);
}

static berth_status add_container(struct run *run, const char *container, berth_error *error)
{
    Berth__V1__Pod pod = pod_called((char *)run->info->uid, true);
    Berth__V1__AddContainerRequest request = BERTH__V1__ADD_CONTAINER_REQUEST__INIT;
    request.pod = &pod;
    request.container = (char *)container;
    request.container_id = pod.uid;
    const Berth__V1__Runtime *answer;
    TRY(client_call(&run->client, "AddContainer", &request, &answer, error));
    return runtime_from_message(answer, &run->client.arena, &run->runtime) ? BERTH_OK : FAIL_MEMORY(error);
}

static berth_status admit(struct run *run, berth_error *error)
{
    TRY(run_locks_sweep(run->lock_folder, remove_unless_alive, &run->client, error));
    Berth__V1__Display display = display_like(&run->rejection, FORMAT_TEXT);
    Berth__V1__AdmitRequest request = BERTH__V1__ADMIT_REQUEST__INIT;
    request.documents = run->manifests.documents;
    request.n_documents = run->manifests.count;
    request.display = &display;
    request.rename = (char *)run->info->name;
    request.fixes = true;
    const Berth__V1__Report *report;
    /* Reading the manifest here has given its warnings. */
    TRY(client_report(&run->client, "Admit", &request, NULL, &report, error));
    if (report->n_decisions && report->decisions[0]->n_app_containers)
        return add_container(run, run->container ? run->container : report->decisions[0]->app_containers[0],
                             error);
    text_puts(&run->rejection.text, report->output);
    return BERTH_OK;
}

static berth_status release(struct run *run, berth_error *error)
{
    return remove_unless_alive(&run->client, run->info->uid, false, error);
}

const struct pod_holder held_by_agent = {admit, release};
