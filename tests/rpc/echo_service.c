#include "tests/rpc/echo_service.h"

#include <stdatomic.h>
#include <string.h>

#include "base/os.h"

static enum rpc_code echo(void *context, struct rpc_exchange *exchange)
{
    (void)context;
    const V1beta1__PreferenceRequest *request = exchange->request;
    V1beta1__PreferenceResponse *response = exchange->response;
    response->containers =
        proto_new_repeated(exchange->arena, &v1beta1__device_ids__descriptor, request->n_containers);
    if (!response->containers)
        return rpc_fail_memory(&exchange->status);
    response->n_containers = request->n_containers;
    for (size_t i = 0; i < request->n_containers; i++) {
        response->containers[i]->ids = request->containers[i]->available;
        response->containers[i]->n_ids = request->containers[i]->n_available;
    }
    return RPC_OK;
}

static enum rpc_code wait_until_abandoned(atomic_int *waiting, struct rpc_exchange *exchange)
{
    if (waiting)
        ++*waiting;
    while (!rpc_exchange_abandoned(exchange))
        wakeup_wait(NULL, deadline_in(5));
    if (waiting)
        --*waiting;
    return RPC_OK;
}

static enum rpc_code answer_twice(struct rpc_exchange *exchange, char *text)
{
    V1beta1__AllocateResponse *response = exchange->response;
    V1beta1__Allocation **containers =
        proto_new_repeated(exchange->arena, &v1beta1__allocation__descriptor, 1);
    V1beta1__CdiDevice **names = proto_new_repeated(exchange->arena, &v1beta1__cdi_device__descriptor, 2);
    if (!containers || !names)
        return rpc_fail_memory(&exchange->status);
    names[0]->name = names[1]->name = text;
    containers[0]->cdi_devices = names;
    containers[0]->n_cdi_devices = 2;
    response->containers = containers;
    response->n_containers = 1;
    return RPC_OK;
}

static enum rpc_code obey(void *context, struct rpc_exchange *exchange)
{
    const V1beta1__AllocateRequest *request = exchange->request;
    size_t count = request->n_containers ? request->containers[0]->n_ids : 0;
    char **words = count ? request->containers[0]->ids : NULL;
    if (count == 1 && strcmp(words[0], "wait") == 0)
        return wait_until_abandoned(context, exchange);
    if (count == 2 && strcmp(words[0], "twice") == 0)
        return answer_twice(exchange, words[1]);
    return rpc_fail(&exchange->status, RPC_FAILED_PRECONDITION, "%s", count == 2 ? words[1] : "");
}

const struct rpc_route echo_routes[] = {
    {ECHO_SERVICE, "GetPreferredAllocation", echo},
    {ECHO_SERVICE, "Allocate", obey},
};
