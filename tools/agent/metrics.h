/* What the agent counts, and the page in Prometheus' text format. Any thread may call. */
#pragma once

#include <berth/live.h>
#include <berth/view.h>

#include "tools/common/daemon/prometheus.h"

struct metrics {
    struct timings admissions, plugin_calls;
};

void metrics_count_admission(struct metrics *metrics, const berth_decision *decision, int64_t nanoseconds);

/* For berth_live_options.plugin_called, with the metrics as its context. */
void metrics_count_call(void *context, const char *plugin, const char *method, berth_call_outcome outcome,
                        int64_t nanoseconds);

void metrics_put_timings(struct metrics *metrics, struct text *page);
void metrics_put_view(struct text *page, const berth_view *view);

void metrics_free(struct metrics *metrics);
