#include "tools/common/daemon/prometheus.h"

#include <inttypes.h>
#include <string.h>

#include "base/os.h"

/* In seconds. */
static const double bounds[] = {0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60};

enum {
    MOST_SERIES = 4096, /* labels may be names that others choose */
    LONGEST_LABEL = 1024,
};

static pthread_mutex_t timings_lock = PTHREAD_MUTEX_INITIALIZER;

struct series {
    const char *labels;
    uint64_t count;
    double seconds;
    uint64_t within[COUNT_OF(bounds)];
};

/* Prometheus refuses a whole page for one bad byte, so a value is made printable first. */
void put_label(struct text *text, const char *name, const char *value)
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

static struct series *find_series(struct timings *timings, const char *labels)
{
    for (size_t i = 0; i < timings->count; i++)
        if (strcmp(timings->series[i].labels, labels) == 0)
            return &timings->series[i];
    const char *copy = timings->count < MOST_SERIES ? arena_strdup(&timings->arena, labels) : NULL;
    struct series *series = copy ? ARENA_PUSH(&timings->arena, timings->series, timings->count) : NULL;
    if (series)
        series->labels = copy;
    return series;
}

void timings_observe(struct timings *timings, const struct text *labels, int64_t nanoseconds)
{
    LOCK(&timings_lock);
    struct series *series = labels->failed ? NULL : find_series(timings, text_string(labels));
    if (!series)
        return;
    double seconds = (double)nanoseconds / 1e9;
    series->count++;
    series->seconds += seconds;
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        series->within[i] += seconds <= bounds[i];
}

void put_family(struct text *page, const char *name, const char *type, const char *help)
{
    text_printf(page, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void put_counter(struct text *page, const struct timings *timings, const char *name, const char *help)
{
    LOCK(&timings_lock);
    put_family(page, name, "counter", help);
    for (size_t i = 0; i < timings->count; i++)
        text_printf(page, "%s{%s} %" PRIu64 "\n", name, timings->series[i].labels, timings->series[i].count);
}

void put_histogram(struct text *page, const struct timings *timings, const char *name, const char *help)
{
    LOCK(&timings_lock);
    put_family(page, name, "histogram", help);
    for (size_t i = 0; i < timings->count; i++) {
        const struct series *series = &timings->series[i];
        const char *comma = *series->labels ? "," : "";
        for (size_t bound = 0; bound < COUNT_OF(bounds); bound++)
            text_printf(page, "%s_bucket{%s%sle=\"%g\"} %" PRIu64 "\n", name, series->labels, comma,
                        bounds[bound], series->within[bound]);
        text_printf(page, "%s_bucket{%s%sle=\"+Inf\"} %" PRIu64 "\n", name, series->labels, comma,
                    series->count);
        text_printf(page, "%s_sum{%s} %.9f\n", name, series->labels, series->seconds);
        text_printf(page, "%s_count{%s} %" PRIu64 "\n", name, series->labels, series->count);
    }
}

void put_single(struct text *page, const char *name, const char *type, const char *help, uint64_t value)
{
    put_family(page, name, type, help);
    text_printf(page, "%s %" PRIu64 "\n", name, value);
}

void timings_free(struct timings *timings)
{
    arena_free(&timings->arena);
}
