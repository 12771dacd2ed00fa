#include "plugins/device_plugin/calls.h"

#include "plugins/call.h"
#include "rpc/device_plugin.pb-c.h"

bool device_plugin_options(struct plugin_manager *manager, const char *resource,
                           struct plugin_options *options)
{
    LOCK(&manager->lock);
    const struct plugin *plugin = plugins_find(manager, PLUGIN_DEVICE_PLUGIN, resource, NULL);
    if (plugin)
        *options = plugin->identity.options;
    return plugin;
}

static berth_status fail_without_plugin(const char *resource, const char *method, berth_error *error)
{
    return FAIL(error, BERTH_NOT_FOUND, "%s: cannot call %s: no plugin is registered for it", resource,
                method);
}

/* Fills in where the call goes, and makes it. It goes on even if another plugin takes over meanwhile. */
static berth_status call_plugin(struct plugin_manager *manager, struct plugin_call *call, berth_error *error)
{
    CLEANUP(plugin_manager_leave) struct plugin_manager *entered = plugin_manager_enter(manager);
    pthread_mutex_lock(&entered->lock);
    const struct plugin *plugin = plugins_find(entered, PLUGIN_DEVICE_PLUGIN, call->plugin, NULL);
    call->rpc.socket = plugin ? arena_strdup(call->arena, plugin->identity.endpoint) : NULL;
    pthread_mutex_unlock(&entered->lock);
    if (!call->rpc.socket)
        return plugin ? FAIL_MEMORY(error) : fail_without_plugin(call->plugin, call->rpc.method, error);
    call->rpc.service = &v1beta1__device_plugin__descriptor;
    call->rpc.stop = &entered->stop;
    return plugin_call_make(entered, call) ? BERTH_OK : plugin_call_failure(call, error);
}

static V1beta1__DeviceIds device_ids(struct plugin_strings ids)
{
    V1beta1__DeviceIds message = V1BETA1__DEVICE_IDS__INIT;
    message.ids = (char **)ids.items;
    message.n_ids = ids.count;
    return message;
}

berth_status device_plugin_get_preferred_allocation(struct plugin_manager *manager, const char *resource,
                                                    const struct plugin_choice *choice, struct arena *arena,
                                                    struct plugin_strings *preferred, berth_error *error)
{
    V1beta1__Choice container = V1BETA1__CHOICE__INIT;
    container.available = (char **)choice->available.items;
    container.n_available = choice->available.count;
    container.must_include = (char **)choice->must_include.items;
    container.n_must_include = choice->must_include.count;
    container.size = (int32_t)MIN(choice->size, INT32_MAX);
    V1beta1__PreferenceRequest request = V1BETA1__PREFERENCE_REQUEST__INIT;
    request.containers = (V1beta1__Choice *[]){&container};
    request.n_containers = 1;
    struct plugin_call call = {
        resource,
        {.method = "GetPreferredAllocation",
         .request = &request,
         .timeout_ms = manager->timeouts.preferred_allocation},
        arena,
    };
    TRY(call_plugin(manager, &call, error));

    /* The kubelet takes an answer for no container as no preference, and plugins give it. */
    const V1beta1__PreferenceResponse *response = call.response;
    const V1beta1__DeviceIds *first = response->n_containers ? response->containers[0] : NULL;
    *preferred = first ? (struct plugin_strings){(const char *const *)first->ids, first->n_ids}
                       : (struct plugin_strings){0};
    return BERTH_OK;
}

berth_status device_plugin_allocate(struct plugin_manager *manager, const char *resource,
                                    struct plugin_strings ids, struct arena *arena,
                                    struct plugin_allocation *allocation, berth_error *error)
{
    V1beta1__DeviceIds container = device_ids(ids);
    V1beta1__AllocateRequest request = V1BETA1__ALLOCATE_REQUEST__INIT;
    request.containers = (V1beta1__DeviceIds *[]){&container};
    request.n_containers = 1;
    struct plugin_call call = {
        resource,
        {.method = "Allocate", .request = &request, .timeout_ms = manager->timeouts.allocate},
        arena,
    };
    TRY(call_plugin(manager, &call, error));

    /* Like the kubelet, it reads the first container's answer and no other. */
    const V1beta1__AllocateResponse *response = call.response;
    if (!response->n_containers)
        return FAIL(error, BERTH_PLUGIN_ERROR, "%s: Allocate answered for no container", resource);
    size_t size;
    const void *packed = proto_pack(arena, response->containers[0], &size);
    if (!packed)
        return FAIL_MEMORY(error);
    /* By way of the saved form, so that a restart gives the container just the same. */
    return error_wrap(error, plugin_allocation_unpack(packed, size, arena, allocation, error), "%s",
                      resource);
}

berth_status device_plugin_pre_start_container(struct plugin_manager *manager, const char *resource,
                                               struct plugin_strings ids, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    V1beta1__DeviceIds request = device_ids(ids);
    struct plugin_call call = {
        resource,
        {.method = "PreStartContainer", .request = &request, .timeout_ms = manager->timeouts.pre_start},
        &arena,
    };
    struct plugin_options options;
    if (!device_plugin_options(manager, resource, &options))
        return fail_without_plugin(resource, call.rpc.method, error);
    return options.pre_start_required ? call_plugin(manager, &call, error) : BERTH_OK;
}
