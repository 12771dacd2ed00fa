#include "tests/fleet/objects.h"

#include <stdio.h>

char *report_of(berth_node *node, const char *name)
{
    char *json = NULL;
    assert_ok(berth_report_write(node, name, NULL, &json, &error));
    return json;
}

void put_text(berth_fleet *fleet, const char *text)
{
    assert_ok(berth_fleet_put(fleet, NULL, "objects", text, strlen(text), &error));
}

void put_report(berth_fleet *fleet, berth_node *node, const char *name)
{
    char *json = report_of(node, name);
    put_text(fleet, json);
    free(json);
}

const char *pod_object(const char *name, const char *limits, const char *metadata, const char *spec,
                       const char *status)
{
    static char text[2048];
    snprintf(text, sizeof text,
             "kind: Pod\nmetadata: {name: %s, uid: uid-%s, %s}\n"
             "spec: {containers: [{name: c0, resources: {limits: {memory: 1Gi, %s}}}], %s}\nstatus: {%s}\n",
             name, name, metadata, limits, spec, status);
    return text;
}

berth_node *open_full_node(void)
{
    struct text inventory = {0};
    text_puts(&inventory, "{kind: DeviceInventory, resources: {example.com/gpu: [");
    for (int i = 0; i < 64; i++)
        text_printf(&inventory, "{id: GPU-5f0c1a9e-77aa-4b1c-9d2e-0123456789%02d, numaNodes: [%d]},", i,
                    i / 32);
    text_puts(&inventory, "]}}");
    berth_node *node = open_node(
        "{kind: Machine, sockets: 2, coresPerNumaNode: 64, threadsPerCore: 2, memoryPerNumaNode: 512Gi}",
        PINNING("single-numa-node"), inventory.data);
    for (int i = 0; i < 110; i++) {
        char name[64];
        berth_pod *pod, *like = make_pod("like", i < 64 ? "cpu=2 memory=4Gi example.com/gpu=1" : "cpu=2");
        const berth_decision *decision;
        snprintf(name, sizeof name, "inference-server-llama-7d9f8b6c5d-x%04d", i);
        assert_ok(berth_pod_copy(like, name, &pod, &error));
        assert_ok(berth_admit(node, pod, BERTH_ADMIT_START, &decision, &error));
        assert_true(decision->admitted);
        berth_decision_free(decision);
        berth_pod_free(pod);
        berth_pod_free(like);
    }
    text_free(&inventory);
    return node;
}
