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
