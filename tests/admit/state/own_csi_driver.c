#include "tests/admit/state/own_csi_driver.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "rpc/csi.pb-c.h"
#include "rpc/plugin_registration.pb-c.h"
#include "tests/support/check.h"

static enum rpc_code get_info(void *driver, struct rpc_exchange *exchange)
{
    (void)driver;
    static char *versions[] = {"1.0.0"};
    Pluginregistration__Info *info = exchange->response;
    *info = (Pluginregistration__Info){info->base, "CSIPlugin", "own.example.com", "", 1, versions};
    return RPC_OK;
}

static enum rpc_code note_registration(void *driver, struct rpc_exchange *exchange)
{
    (void)exchange;
    ((struct own_csi_driver *)driver)->registrations++;
    return RPC_OK;
}

static enum rpc_code node_get_info(void *driver, struct rpc_exchange *exchange)
{
    (void)driver;
    ((Csi__V1__Info *)exchange->response)->max_volumes_per_node = 1;
    return RPC_OK;
}

static enum rpc_code get_capabilities(void *driver, struct rpc_exchange *exchange)
{
    (void)driver;
    static Csi__V1__Rpc stages = {PROTOBUF_C_MESSAGE_INIT(&csi__v1__rpc__descriptor), 1};
    static Csi__V1__Capability one = {PROTOBUF_C_MESSAGE_INIT(&csi__v1__capability__descriptor), &stages};
    static Csi__V1__Capability *list[] = {&one};
    Csi__V1__Capabilities *answer = exchange->response;
    *answer = (Csi__V1__Capabilities){answer->base, 1, list};
    return RPC_OK;
}

static enum rpc_code stage_or_unstage(void *driver, struct rpc_exchange *exchange)
{
    const ProtobufCMessage *request = exchange->request;
    ((struct own_csi_driver *)driver)->staged = request->descriptor == &csi__v1__stage__descriptor;
    return RPC_OK;
}

static enum rpc_code publish_or_unpublish(void *driver, struct rpc_exchange *exchange)
{
    bool publishes =
        ((const ProtobufCMessage *)exchange->request)->descriptor == &csi__v1__publish__descriptor;
    const char *id = publishes ? ((const Csi__V1__Publish *)exchange->request)->volume_id
                               : ((const Csi__V1__Unpublish *)exchange->request)->volume_id;
    ((struct own_csi_driver *)driver)->published[strcmp(id, "h") != 0] = publishes;
    return RPC_OK;
}

void own_csi_driver_register(struct own_csi_driver *driver, const char *root)
{
    static const struct rpc_route routes[] = {
        {&pluginregistration__registration__descriptor, "GetInfo", get_info},
        {&pluginregistration__registration__descriptor, "NotifyRegistrationStatus", note_registration},
        {&csi__v1__node__descriptor, "NodeGetInfo", node_get_info},
        {&csi__v1__node__descriptor, "NodeGetCapabilities", get_capabilities},
        {&csi__v1__node__descriptor, "NodeStageVolume", stage_or_unstage},
        {&csi__v1__node__descriptor, "NodeUnstageVolume", stage_or_unstage},
        {&csi__v1__node__descriptor, "NodePublishVolume", publish_or_unpublish},
        {&csi__v1__node__descriptor, "NodeUnpublishVolume", publish_or_unpublish},
    };
    char socket[PATH_MAX];
    snprintf(socket, sizeof socket, "%s/plugins_registry/own.sock", root);
    if (!driver->server)
        assert_ok(rpc_server_open(&driver->server, socket, routes, COUNT_OF(routes), driver, &error));
    for (int waited = 0; !driver->registrations && waited < 30000; waited++)
        usleep(1000);
    assert_true(atomic_exchange(&driver->registrations, 0));
}
