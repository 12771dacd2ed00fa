#include "tools/agent/metrics.h"

#include <inttypes.h>
#include <string.h>

#include "base/os.h"
#include "base/table.h"

/* In seconds. */
static const double bounds[] = {0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60};

enum {
    MOST_SERIES = 4096, /* plugins choose their own names */
    LONGEST_LABEL = 1024,
};

struct series {
    const char *labels;
    uint64_t count;
    double seconds;
    uint64_t within[COUNT_OF(bounds)];
};

/* Prometheus refuses a whole page for one bad byte, so a value is made printable first. */
static void put_label(struct text *text, const char *name, const char *value)
{
    char printable[LONGEST_LABEL];
    printable_copy(printable, sizeof printable, value);
    text_printf(text, "%s%s=\"", text->length && text->data[text->length - 1] == '"' ? "," : "", name);
    for (const char *letter = printable; *letter; letter++) {
        if (*letter == '"' || *letter == '\\')
            text_puts(text, "\\");
        text_append(text, letter, 1);
    }
    text_puts(text, "\"");
}

static struct series *find_series(struct timings *timings, const char *labels, struct arena *arena)
{
    for (size_t i = 0; i < timings->count; i++)
        if (strcmp(timings->series[i].labels, labels) == 0)
            return &timings->series[i];
    const char *copy = timings->count < MOST_SERIES ? arena_strdup(arena, labels) : NULL;
    struct series *series = copy ? ARENA_PUSH(arena, timings->series, timings->count) : NULL;
    if (series)
        series->labels = copy;
    return series;
}

static void observe(struct metrics *metrics, struct timings *timings, const struct text *labels,
                    int64_t nanoseconds)
{
    LOCK(&metrics->lock);
    struct series *series =
        labels->failed ? NULL : find_series(timings, text_string(labels), &metrics->arena);
    if (!series)
        return;
    double seconds = (double)nanoseconds / 1e9;
    series->count++;
    series->seconds += seconds;
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        series->within[i] += seconds <= bounds[i];
}

void metrics_count_admission(struct metrics *metrics, const berth_decision *decision, int64_t nanoseconds)
{
    CLEANUP(text_free) struct text labels = {0};
    put_label(&labels, "result", decision->admitted ? "admitted" : "rejected");
    put_label(&labels, "reason", decision->admitted ? "" : decision->reason);
    observe(metrics, &metrics->admissions, &labels, nanoseconds);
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
    observe(metrics, &metrics->plugin_calls, &labels, nanoseconds);
}

static void put_family(struct text *page, const char *name, const char *type, const char *help)
{
    text_printf(page, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void put_counter(struct text *page, const struct timings *timings, const char *name, const char *help)
{
    put_family(page, name, "counter", help);
    for (size_t i = 0; i < timings->count; i++)
        text_printf(page, "%s{%s} %" PRIu64 "\n", name, timings->series[i].labels, timings->series[i].count);
}

static void put_histogram(struct text *page, const struct timings *timings, const char *name,
                          const char *help)
{
    put_family(page, name, "histogram", help);
    for (size_t i = 0; i < timings->count; i++) {
        const struct series *series = &timings->series[i];
        for (size_t bound = 0; bound < COUNT_OF(bounds); bound++)
            text_printf(page, "%s_bucket{%s,le=\"%g\"} %" PRIu64 "\n", name, series->labels, bounds[bound],
                        series->within[bound]);
        text_printf(page, "%s_bucket{%s,le=\"+Inf\"} %" PRIu64 "\n", name, series->labels, series->count);
        text_printf(page, "%s_sum{%s} %.9f\n", name, series->labels, series->seconds);
        text_printf(page, "%s_count{%s} %" PRIu64 "\n", name, series->labels, series->count);
    }
}

static void put_timings(struct metrics *metrics, struct text *page)
{
    LOCK(&metrics->lock);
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
    put_family(page, "berth_pods", "gauge", "Pods on the node.");
    text_printf(page, "berth_pods %zu\n", view->pod_count);
    put_family(page, "berth_claims", "gauge", "Resource claims that pods use.");
    text_printf(page, "berth_claims %zu\n", claims.count);
}

void metrics_write(struct metrics *metrics, const berth_view *view, struct text *page)
{
    put_timings(metrics, page);
    put_pods_and_claims(page, view);
    put_resources(page, view, true);
    put_resources(page, view, false);
    put_devices(page, view, false);
    put_devices(page, view, true);
}

void metrics_free(struct metrics *metrics)
{
    arena_free(&metrics->arena);
}
