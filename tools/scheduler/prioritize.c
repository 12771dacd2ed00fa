/* Prioritize: nodes where the pod is aligned, then where it is narrow, then where it strands the least. */
#include "base/json_writer.h"
#include "tools/scheduler/scheduler.h"

/* Each outweighs all that follow it, and they add up to the scheduler's highest score, 10. */
enum {
    FOR_ALIGNED = 5,
    FOR_NARROWEST = 3,
    FOR_LEAST_STRANDED = 2, /* one less for each further device; one less, too, where it is not aligned */
};

/* The least that nodes strand, by whether the pod is aligned there and by its width. */
struct best {
    bool exists[2][BERTH_MAX_NUMA_NODES + 1];
    int64_t stranded[2][BERTH_MAX_NUMA_NODES + 1];
};

static bool is_ranked(const berth_verdict *verdict)
{
    return verdict->certain && verdict->admitted;
}

static void note_best(struct best *best, const berth_verdict *verdict)
{
    bool *exists = &best->exists[verdict->aligned][verdict->width];
    int64_t *stranded = &best->stranded[verdict->aligned][verdict->width];
    *stranded = *exists ? MIN(*stranded, verdict->stranded) : verdict->stranded;
    *exists = true;
}

static int64_t score_of(const struct best *best, const berth_verdict *verdict)
{
    /* A guess ranks below the best that is known not to be aligned. */
    if (!is_ranked(verdict))
        return verdict->admitted;
    int narrowest = 0;
    while (!best->exists[verdict->aligned][narrowest])
        narrowest++;
    int64_t more_stranded = verdict->stranded - best->stranded[verdict->aligned][verdict->width];
    return (verdict->aligned ? FOR_ALIGNED : 0) + (verdict->width == narrowest ? FOR_NARROWEST : 0) +
           MAX(0, FOR_LEAST_STRANDED - !verdict->aligned - more_stranded);
}

berth_status verb_prioritize(struct scheduler *scheduler, struct http_exchange *exchange, berth_error *error)
{
    CLEANUP(request_free) struct request request = {0};
    struct best best = {0};
    TRY(request_read(exchange, &request, error));
    LOCK(&scheduler->lock);
    TRY(request_ask(scheduler, &request, error));
    for (size_t i = 0; i < request.node_count; i++)
        if (is_ranked(request.verdicts[i]))
            note_best(&best, request.verdicts[i]);
    struct text *answer = &exchange->answer;
    json_open(answer, NULL, '[');
    for (size_t i = 0; i < request.node_count; i++) {
        json_open(answer, NULL, '{');
        json_put_string(answer, "Host", request.node_names[i]);
        json_put_integer(answer, "Score", score_of(&best, request.verdicts[i]));
        json_close(answer, '}');
    }
    json_close(answer, ']');
    return BERTH_OK;
}
