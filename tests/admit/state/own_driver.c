#include "tests/admit/state/own_driver.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "rpc/dra.pb-c.h"
#include "rpc/plugin_registration.pb-c.h"

#define DRIVER "own.example.com"
#define MESSAGE(name) K8s__Io__Kubelet__Pkg__Apis__Dra__V1__##name
#define DESCRIPTOR(name) (&k8s__io__kubelet__pkg__apis__dra__v1__##name##__descriptor)

static enum rpc_code get_info(void *driver, struct rpc_exchange *exchange)
{
    (void)driver;
    static char *versions[] = {"v1.DRAPlugin"};
    Pluginregistration__Info *info = exchange->response;
    *info = (Pluginregistration__Info){info->base, "DRAPlugin", DRIVER, "", COUNT_OF(versions), versions};
    return RPC_OK;
}

static enum rpc_code note_registration(void *driver, struct rpc_exchange *exchange)
{
    (void)exchange;
    ((struct own_driver *)driver)->registrations++;
    return RPC_OK;
}

static void operation_on(struct own_driver *driver, const MESSAGE(Claim) * claim, bool prepared)
{
    int index = claim->name[0] - '0';
    if (atomic_exchange(&driver->in_call[index], true))
        driver->overlapped = true;
    usleep(200);
    driver->prepared[index] = prepared;
    driver->in_call[index] = false;
}

static enum rpc_code prepare(void *driver, struct rpc_exchange *exchange)
{
    const MESSAGE(Claims) *request = exchange->request;
    MESSAGE(Prepared) *answer = exchange->response;
    answer->claims =
        proto_new_repeated(exchange->arena, DESCRIPTOR(prepared__claims_entry), request->n_claims);
    for (; answer->claims && answer->n_claims < request->n_claims; answer->n_claims++) {
        operation_on(driver, request->claims[answer->n_claims], true);
        answer->claims[answer->n_claims]->key = request->claims[answer->n_claims]->uid;
    }
    return RPC_OK;
}

static enum rpc_code unprepare(void *driver, struct rpc_exchange *exchange)
{
    const MESSAGE(Claims) *request = exchange->request;
    MESSAGE(Unprepared) *answer = exchange->response;
    answer->claims =
        proto_new_repeated(exchange->arena, DESCRIPTOR(unprepared__claims_entry), request->n_claims);
    for (size_t i = 0; answer->claims && i < request->n_claims; i++) {
        answer->claims[answer->n_claims++]->key = request->claims[i]->uid;
        operation_on(driver, request->claims[i], false);
    }
    return RPC_OK;
}

void own_driver_start(struct own_driver *driver, const char *root)
{
    static const struct rpc_route routes[] = {
        {&pluginregistration__registration__descriptor, "GetInfo", get_info},
        {&pluginregistration__registration__descriptor, "NotifyRegistrationStatus", note_registration},
        {DESCRIPTOR(draplugin), "NodePrepareResources", prepare},
        {DESCRIPTOR(draplugin), "NodeUnprepareResources", unprepare},
    };
    char socket[PATH_MAX];
    snprintf(socket, sizeof socket, "%s/plugins_registry/own.sock", root);
    assert_ok(rpc_server_open(&driver->server, socket, routes, COUNT_OF(routes), driver, &error));
    for (int waited = 0; !driver->registrations && waited < 30000; waited++)
        usleep(1000);
    assert_true(driver->registrations);
}

int own_driver_count_prepared(struct own_driver *driver)
{
    int count = 0;
    for (int i = 0; i < OWN_CLAIMS; i++)
        count += driver->prepared[i];
    return count;
}

static berth_reader *read_text(const struct text *text)
{
    berth_reader *reader;
    assert_ok(berth_reader_new(NULL, &reader, &error));
    assert_ok(berth_reader_add_text(reader, "input", text->data, text->length, &error));
    return reader;
}

#define OBJECT(kind) "---\napiVersion: resource.k8s.io/v1\nkind: " kind "\n"

berth_reader *own_driver_objects(void)
{
    CLEANUP(text_free) struct text text = {0};
    text_puts(&text, OBJECT("DeviceClass") "metadata: {name: own}\n");
    for (int i = 0; i < OWN_CLAIMS; i++) {
        text_printf(&text,
                    OBJECT("ResourceSlice") "metadata: {name: s%d}\nspec: {driver: " DRIVER
                                            ", allNodes: true, pool: {name: p%d, resourceSliceCount: 1}, "
                                            "devices: [{name: d}]}\n",
                    i, i);
        text_printf(&text,
                    OBJECT("ResourceClaim") "metadata: {name: '%d'}\n"
                                            "spec: {devices: {requests: [{name: r, exactly: "
                                            "{deviceClassName: own}}]}}\n",
                    i);
    }
    return read_text(&text);
}

berth_status apply_objects(berth_node *node, berth_reader *objects, berth_error *error)
{
    berth_reader_rewind(objects);
    for (const berth_step *step;;) {
        TRY(berth_reader_next(objects, &step, error));
        if (!step)
            return BERTH_OK;
        if (step->object)
            TRY(berth_node_apply(node, step->object, error));
    }
}

berth_pod *make_claiming_pod(const char *name, int claim)
{
    CLEANUP(text_free) struct text text = {0};
    text_printf(&text,
                "apiVersion: v1\nkind: Pod\nmetadata: {name: %s, uid: %s}\nspec:\n"
                "  resourceClaims: [{name: own, resourceClaimName: '%d'}]\n"
                "  containers: [{name: c0, resources: {limits: {cpu: 1, memory: 1Gi, example.com/gpu: 1}, "
                "claims: [{name: own}]}}]\n",
                name, name, claim);
    berth_reader *reader = read_text(&text);
    const berth_step *step;
    berth_pod *pod;
    assert_ok(berth_reader_next(reader, &step, &error));
    assert_ok(berth_pod_copy(step->pod, NULL, &pod, &error));
    berth_reader_free(reader);
    return pod;
}
