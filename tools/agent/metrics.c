#include "tools/agent/metrics.h"

#include <inttypes.h>
#include <string.h>

#include "base/table.h"

void metrics_count_admission(struct metrics *metrics, const berth_decision *decision, int64_t nanoseconds)
{
    CLEANUP(text_free) struct text labels = {0};
    put_label(&labels, "result", decision->admitted ? "admitted" : "rejected");
    put_label(&labels, "reason", decision->admitted ? "" : decision->reason);
    timings_observe(&metrics->admissions, &labels, nanoseconds);
}

void metrics_count_call(void *context, const char *plugin, const char *method, berth_call_outcome outcome,
                        int64_t nanoseconds)
{
    static const char *const outcomes[] = {
        [BERTH_CALL_DONE] = "done", [BERTH_CALL_REFUSED] = "refused", [BERTH_CALL_UNCERTAIN] = "uncertain"};
    struct metrics *metrics = context;
    CLEANUP(text_free) struct text labels = {0};
    put_label(&labels, "plugin", plugin);
    put_label(&labels, "method", method);
    put_label(&labels, "outcome", (size_t)outcome < COUNT_OF(outcomes) ? outcomes[outcome] : "other");
    timings_observe(&metrics->plugin_calls, &labels, nanoseconds);
}

void metrics_put_timings(struct metrics *metrics, struct text *page)
{
    put_counter(page, &metrics->admissions, "berth_admissions_total", "Decisions, without dry runs.");
    put_histogram(page, &metrics->admissions, "berth_admission_duration_seconds",
                  "Time for a decision, with calls to plugins and saving.");
    put_counter(page, &metrics->plugin_calls, "berth_plugin_calls_total",
                "Calls to device plugins and DRA drivers.");
    put_histogram(page, &metrics->plugin_calls, "berth_plugin_call_duration_seconds",
                  "Time for such a call.");
}

/* `numa` is NULL for the whole node. */
static void put_amount(struct text *page, const char *name, const char *resource, const berth_numa_info *numa,
                       int64_t amount)
{
    text_printf(page, "%s{", name);
    put_label(page, "resource", resource);
    if (numa)
        text_printf(page, ",numa_node=\"%" PRIu32 "\"", numa->id);
    if (strcmp(resource, "cpu") == 0)
        text_printf(page, "} %.3f\n", (double)amount / 1000);
    else
        text_printf(page, "} %" PRId64 "\n", amount);
}

static void put_resources(struct text *page, const berth_view *view, bool allocatable)
{
    const char *whole = allocatable ? "berth_allocatable" : "berth_requested";
    const char *by_numa = allocatable ? "berth_numa_allocatable" : "berth_numa_free";
    put_family(page, whole, "gauge",
               allocatable ? "What pods may request, in CPUs, bytes or devices."
                           : "What pods have requested.");
    for (size_t i = 0; i < view->resource_count; i++)
        put_amount(page, whole, view->resources[i]->name, NULL,
                   allocatable ? view->resources[i]->allocatable : view->resources[i]->requested);
    put_family(page, by_numa, "gauge",
               allocatable ? "What can be pinned on a NUMA node." : "What is still free on a NUMA node.");
    for (size_t i = 0; i < view->resource_count; i++) {
        const berth_resource_view *resource = view->resources[i];
        const int64_t *amounts = allocatable ? resource->numa_allocatable : resource->numa_free;
        for (size_t numa = 0; amounts && numa < view->machine->numa_count; numa++)
            put_amount(page, by_numa, resource->name, view->machine->numa_nodes[numa], amounts[numa]);
    }
}

enum device_state {
    FREE,
    HELD,
    UNHEALTHY,
    DEVICE_STATES
};

struct device_counts {
    const char *owner;
    size_t in_state[DEVICE_STATES];
};

static void put_device_counts(struct text *page, const char *name, const char *label,
                              const struct device_counts *counts)
{
    static const char *const states[] = {[FREE] = "free", [HELD] = "held", [UNHEALTHY] = "unhealthy"};
    for (size_t state = 0; counts->owner && state < DEVICE_STATES; state++) {
        text_printf(page, "%s{", name);
        put_label(page, label, counts->owner);
        text_printf(page, ",state=\"%s\"} %zu\n", states[state], counts->in_state[state]);
    }
}

/* The view lists the devices of one resource, or of one driver, together. */
static void put_devices(struct text *page, const berth_view *view, bool of_drivers)
{
    const char *name = of_drivers ? "berth_claim_devices" : "berth_devices";
    const char *label = of_drivers ? "driver" : "resource";
    put_family(page, name, "gauge", of_drivers ? "Devices of DRA drivers." : "Devices of device plugins.");
    struct device_counts counts = {0};
    for (size_t i = 0; i < view->device_count; i++) {
        const berth_device_view *device = view->devices[i];
        const char *owner = of_drivers ? device->driver : device->resource;
        if (!owner)
            continue;
        if (!counts.owner || strcmp(counts.owner, owner) != 0) {
            put_device_counts(page, name, label, &counts);
            counts = (struct device_counts){owner};
        }
        counts.in_state[!device->healthy ? UNHEALTHY : device->held ? HELD : FREE]++;
    }
    put_device_counts(page, name, label, &counts);
}

static void put_pods_and_claims(struct text *page, const berth_view *view)
{
    CLEANUP(table_free) struct table claims = {0};
    for (size_t i = 0; i < view->pod_count; i++) {
        const berth_decision *pod = view->pods[i]->decision;
        for (size_t claim = 0; claim < pod->claim_count; claim++)
            page->failed |= !table_put(&claims, pod->claims[claim]->claim_uid, (void *)pod);
    }
    put_single(page, "berth_pods", "gauge", "Pods on the node.", view->pod_count);
    put_single(page, "berth_claims", "gauge", "Resource claims that pods use.", claims.count);
}

void metrics_put_view(struct text *page, const berth_view *view)
{
    put_pods_and_claims(page, view);
    put_resources(page, view, true);
    put_resources(page, view, false);
    put_devices(page, view, false);
    put_devices(page, view, true);
}

void metrics_free(struct metrics *metrics)
{
    timings_free(&metrics->admissions);
    timings_free(&metrics->plugin_calls);
}
