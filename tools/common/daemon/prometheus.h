/* Pages of metrics in Prometheus' text format. Any thread may call. */
#pragma once

#include "base/arena.h"
#include "base/text.h"

#define PROMETHEUS_TEXT "text/plain; version=0.0.4; charset=utf-8"

/* A counter and a histogram of durations, with a series for each set of labels. Zero is empty. */
struct timings {
    struct series *series;
    size_t count;
    struct arena arena;
};

/* `labels` is what put_label wrote; it may be empty. */
void timings_observe(struct timings *timings, const struct text *labels, int64_t nanoseconds);
void timings_free(struct timings *timings);

/* Appends name="value", after a comma if a label comes before it. */
void put_label(struct text *text, const char *name, const char *value);

/* The lines that go before a metric's series. `type` is "counter" or "gauge". */
void put_family(struct text *page, const char *name, const char *type, const char *help);

/* Each writes a whole metric; a single one has no labels. */
void put_single(struct text *page, const char *name, const char *type, const char *help, uint64_t value);
void put_counter(struct text *page, const struct timings *timings, const char *name, const char *help);
void put_histogram(struct text *page, const struct timings *timings, const char *name, const char *help);
