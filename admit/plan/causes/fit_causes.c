/* The causes that the last checks of an admission have, or would have had: the OS, and the fit. */
#include <string.h>

#include "admit/plan/causes/diagnosis.h"

void check_operating_system(struct diagnosis *diagnosis)
{
    const berth_pod *pod = diagnosis->plan->pod;
    if (is_other_os(pod->os_label))
        note_finding(diagnosis, WRONG_OS_LABEL, BERTH_WHOLE_POD, "os", 0)->cause.detail = pod->os_label;
    if (is_other_os(pod->os_name))
        note_finding(diagnosis, WRONG_OS_NAME, BERTH_WHOLE_POD, "os", 0)->cause.detail = pod->os_name;
}

enum unit unit_of_resource(const char *name)
{
    if (strchr(name, '/'))
        return UNIT_DEVICES;
    return strcmp(name, "cpu") == 0 ? UNIT_MILLI_CPUS : UNIT_BYTES;
}

static void check_pod_count(struct diagnosis *diagnosis)
{
    const berth_node *node = diagnosis->plan->node;
    const struct fit_entry *pods = &node->fit.entries[0];
    if (fit_has_room(pods, 1))
        return;
    struct finding *finding = note_finding(diagnosis, TOO_MANY_PODS, BERTH_WHOLE_POD, pods->name, 1);
    finding->cause.detail = pods->allocatable < node->config->max_pods ? "podsPerCore" : "maxPods";
    finding->evidence.availability =
        (struct availability){.capacity = pods->allocatable, .held = pods->requested};
}

static struct availability availability_of(const berth_node *node, const struct fit_entry *entry)
{
    struct availability availability = {.capacity = entry->allocatable, .held = entry->requested};
    if (strcmp(entry->name, "cpu") == 0) {
        availability.capacity = 1000 * (int64_t)node->machine->cpu_count;
    } else if (strcmp(entry->name, "memory") == 0) {
        availability.capacity = 0;
        FOR_EACH_NUMA (numa, node->map.all)
            availability.capacity += node->machine->numa[numa].memory;
        for (int type = 1; type < node->allocatable.memory_type_count; type++)
            availability.hugepages += node->allocatable.memory[type].fit;
    }
    availability.reserved = MAX(0, availability.capacity - availability.hugepages - entry->allocatable);
    return availability;
}

static void note_excess(struct diagnosis *diagnosis, const struct fit_entry *entry, int64_t asked)
{
    const berth_plan *plan = diagnosis->plan;
    const struct container_resource *overhead = container_resource(&plan->pod->overhead, entry->name);
    const struct device_resource *devices = device_manager_find(&plan->node->devices, entry->name);
    struct availability availability = availability_of(plan->node, entry);
    enum mechanism mechanism = asked > entry->allocatable ? OVER_ALLOCATABLE : OVER_WHAT_IS_LEFT;
    if (overhead && fit_has_room(entry, asked - overhead->request))
        mechanism = OVER_BY_OVERHEAD;
    if (devices) {
        /* Node allocatable counts only the healthy ones. */
        int64_t unhealthy =
            (int64_t)(devices->count - bits_count(devices->withdrawn, devices->words)) - entry->allocatable;
        if (unhealthy > 0 && asked <= entry->allocatable + unhealthy - entry->requested) {
            mechanism = devices->plugin_away ? PLUGIN_AWAY : TOO_FEW_HEALTHY;
            availability.capacity += availability.unhealthy = unhealthy;
        }
    }
    struct finding *finding = note_finding(diagnosis, mechanism, BERTH_WHOLE_POD, entry->name, asked);
    finding->cause.available = MAX(0, entry->allocatable - entry->requested);
    finding->evidence.unit = unit_of_resource(entry->name);
    finding->evidence.availability = availability;
    finding->evidence.figure = overhead && overhead->request ? overhead->request : NO_FIGURE;
    finding->evidence.other = plan->pod->runtime_class;
}

static void check_request(struct diagnosis *diagnosis, const berth_amount *request)
{
    const struct fit_entry *entry = fit_find(&diagnosis->plan->node->fit, request->resource);
    if (entry && !fit_has_room(entry, request->amount))
        note_excess(diagnosis, entry, request->amount);
    if (entry || fit_ignores(diagnosis->plan->node, request->resource))
        return;
    struct finding *finding =
        note_finding(diagnosis, NO_SUCH_RESOURCE, BERTH_WHOLE_POD, request->resource, request->amount);
    finding->evidence.unit = unit_of_resource(request->resource);
    finding->cause.detail = strchr(request->resource, '/')
                                ? "check its spelling, and that its device plugin has registered"
                                : "the machine has no hugepages of that size";
}

void check_requests(struct diagnosis *diagnosis)
{
    const berth_plan *plan = diagnosis->plan;
    const berth_pod_info *pod = &plan->pod->info;
    const char *named = plan->refusal.stage == REFUSED_BY_FIT ? plan->refusal.resource : "";
    check_pod_count(diagnosis);
    /* The resource of the reason word comes first. */
    for (int first = 1; first >= 0; first--)
        for (size_t i = 0; i < pod->request_count; i++)
            if ((strcmp(pod->requests[i]->resource, named) == 0) == first)
                check_request(diagnosis, pod->requests[i]);
}
