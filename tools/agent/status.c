#include "tools/agent/status.h"

#include "base/json_writer.h"
#include "tools/common/columns.h"
#include "tools/common/verdict.h"

enum {
    MOST_UNHEALTHY = 8
};

static void put_resource(struct text *text, const berth_resource_view *resource, size_t numa_count)
{
    json_line(text);
    json_open(text, NULL, '{');
    json_put_string(text, "name", resource->name);
    json_put_integer(text, "allocatable", resource->allocatable);
    json_put_integer(text, "requested", resource->requested);
    if (resource->numa_free) {
        json_put_integers(text, "allocatableByNumaNode", resource->numa_allocatable, numa_count);
        json_put_integers(text, "freeByNumaNode", resource->numa_free, numa_count);
    }
    json_close(text, '}');
}

static void put_device(struct text *text, const berth_device_view *device)
{
    json_line(text);
    json_open(text, NULL, '{');
    if (device->resource) {
        json_put_string(text, "resource", device->resource);
    } else {
        json_put_string(text, "driver", device->driver);
        json_put_string(text, "pool", device->pool);
    }
    json_put_string(text, "id", device->id);
    json_put_ids(text, "numaNodes", device->numa_nodes);
    json_put_bool(text, "healthy", device->healthy);
    json_put_bool(text, "held", device->held);
    json_close(text, '}');
}

static void put_pod(struct text *text, const berth_held_pod *pod)
{
    json_line(text);
    json_open(text, NULL, '{');
    json_put_string(text, "uid", pod->decision->uid);
    json_put_bool(text, "started", pod->started);
    verdict_json(text, "decision", &(struct verdict){pod->decision});
    json_close(text, '}');
}

static void put_status(struct text *text, const berth_view *view)
{
    json_open(text, NULL, '{');
    json_put_string(text, "topologyManagerPolicy", view->topology_policy);
    json_put_string(text, "topologyManagerScope", view->pod_scope ? "pod" : "container");
    json_open(text, "numaNodes", '[');
    for (size_t i = 0; i < view->machine->numa_count; i++)
        json_put_integer(text, NULL, view->machine->numa_nodes[i]->id);
    json_close(text, ']');
    json_put_id_ranges(text, "reservedCpus", view->reserved_cpus);
    json_put_id_ranges(text, "freeCpus", view->free_cpus);
    json_put_id_ranges(text, "sharedCpus", view->shared_cpus);
    json_open(text, "resources", '[');
    for (size_t i = 0; i < view->resource_count; i++)
        put_resource(text, view->resources[i], view->machine->numa_count);
    json_close(text, ']');
    json_open(text, "devices", '[');
    for (size_t i = 0; i < view->device_count; i++)
        put_device(text, view->devices[i]);
    json_close(text, ']');
    json_open(text, "pods", '[');
    for (size_t i = 0; i < view->pod_count; i++)
        put_pod(text, view->pods[i]);
    json_close(text, ']');
    json_open(text, "reservedPods", '[');
    for (size_t i = 0; i < view->reserved_pod_count; i++)
        put_pod(text, view->reserved_pods[i]);
    json_close(text, ']');
    json_finish(text);
}

static void say_policy(struct output *out, const berth_view *view)
{
    say_text(out, BOLD, "Policy:");
    say(out, PLAIN, " %s, for each %s; CPUs %s, memory %s", view->topology_policy,
        view->pod_scope ? "pod" : "container", view->static_cpu ? "pinned" : "not pinned",
        view->static_memory ? "pinned" : "not pinned");
    end_line(out, 2);
    if (!view->static_cpu)
        return;
    say_text(out, BOLD, "CPUs:");
    say_text(out, PLAIN, " free ");
    say_ids(out, view->free_cpus, "none");
    say_text(out, PLAIN, "; reserved ");
    say_ids(out, view->reserved_cpus, "none");
    end_line(out, 2);
}

static void say_resources(struct output *out, const berth_view *view)
{
    struct columns columns = columns_begin(out);
    say_headings(out, "RESOURCE\tALLOCATABLE\tREQUESTED\tFREE BY NUMA NODE");
    end_row(out);
    for (size_t i = 0; i < view->resource_count; i++) {
        const berth_resource_view *resource = view->resources[i];
        say_text(out, PLAIN, resource->name);
        next_cell(out);
        say_text(out, PLAIN, show_amount(resource->name, resource->allocatable).text);
        next_cell(out);
        say_text(out, PLAIN, show_amount(resource->name, resource->requested).text);
        next_cell(out);
        if (resource->numa_free)
            say_by_numa_node(out, resource->name, resource->numa_free, view->machine);
        else
            say_text(out, FAINT, "-");
        end_row(out);
    }
    columns_align(out, &columns);
}

static void say_devices(struct output *out, const berth_view *view)
{
    size_t unhealthy = 0, claimable = 0, claimed = 0;
    for (size_t i = 0; i < view->device_count; i++) {
        const berth_device_view *device = view->devices[i];
        claimable += device->driver != NULL;
        claimed += device->driver && device->held;
        if (device->healthy || unhealthy++ >= MOST_UNHEALTHY)
            continue;
        say_text(out, BAD, unhealthy == 1 ? "Unhealthy:" : ",");
        say(out, PLAIN, " %s %s", device->resource ? device->resource : device->driver, device->id);
    }
    if (unhealthy > MOST_UNHEALTHY)
        say(out, PLAIN, " and %zu more", unhealthy - MOST_UNHEALTHY);
    if (unhealthy)
        end_line(out, 2);
    if (claimable)
        say_line(out, 0, PLAIN, "Claims hold %zu of %zu DRA device%s.", claimed, claimable,
                 plural(claimable));
}

static void say_pods(struct output *out, const berth_view *view)
{
    if (!view->pod_count) {
        say_line(out, 0, PLAIN, "No pods.");
        return;
    }
    struct columns columns = columns_begin(out);
    verdict_headings(out);
    for (size_t i = 0; i < view->pod_count; i++)
        verdict_rows(out, &(struct verdict){view->pods[i]->decision});
    columns_align(out, &columns);
}

void status_write(struct output *out, const berth_view *view, enum format format)
{
    if (format == FORMAT_JSON) {
        put_status(&out->text, view);
        return;
    }
    say_policy(out, view);
    end_row(out);
    say_resources(out, view);
    say_devices(out, view);
    end_row(out);
    say_pods(out, view);
    for (size_t i = 0; i < view->reserved_pod_count; i++) {
        const berth_decision *pod = view->reserved_pods[i]->decision;
        say_line(out, 0, PLAIN, "Being admitted: %s/%s", pod->namespace_name, pod->name);
    }
}
