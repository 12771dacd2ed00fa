/* Hard claims against an easy claim on the same node: the time to plan and to allocate or refuse.
 * Warm is with the selectors' verdicts cached; cold is the first claim after the slice has arrived.
 * Fails when a claim for 16 of 128 devices takes over 100 times as long as the easy one, or a claim for
 * partitions or shares over 1,000 times. */
#include <math.h>
#include <stdio.h>

#include "base/os.h"
#include "devicemgr/claims/claims.h"
#include "tests/devicemgr/claims/crowd.h"
#include "tests/devicemgr/claims/gpus.h"

enum {
    ROUNDS = 301,
    CASES_WITH_A_TARGET = 4,
    TARGET_RATIO = 100,
    TARGET_RATIO_OF_GPUS = 1000
};

static double microseconds(void)
{
    return (double)clock_now() / 1e3;
}

static double time_plan(struct claim_store *store, const berth_pod *pod, struct arena *arena)
{
    struct claim_plan *plan = NULL;
    struct claim_verdict verdict = {0};
    struct claim_allocations allocations;
    struct claim_failure failure;
    berth_error error = BERTH_ERROR_INIT;
    arena_reset(arena);
    double start = microseconds();
    if (claim_plan_begin(store, pod, arena, &plan, &error) ||
        claim_plan_allocate(plan, NULL, &verdict, &error) ||
        (verdict.outcome == CLAIMS_MET ? claim_plan_results(plan, &allocations, &error)
                                       : claim_plan_failure(plan, &failure, &error)))
        fail_msg("%s", error.message);
    return microseconds() - start;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_time(const struct stage *stage, bool cold)
{
    CLEANUP(arena_free) struct arena arena = {0};
    double times[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        struct claim_store *fresh = NULL;
        if (cold)
            assert_ok(claim_store_fork(stage->store, NULL, &fresh, &error));
        times[i] = time_plan(cold ? fresh : stage->store, stage->pods[0].pod, &arena);
        claim_store_free(fresh);
    }
    qsort(times, ROUNDS, sizeof *times, compare_times);
    return times[ROUNDS / 2];
}

struct times {
    double warm, cold;
};

/* Prints a row, and returns the greater of its ratios. An `easy` of zeros becomes this case's times. */
static double measure(const char *name, const struct stage *stage, struct times *easy)
{
    struct times times = {median_time(stage, false), median_time(stage, true)};
    if (easy->warm == 0)
        *easy = times;
    const char *met = stage->verdict.outcome == CLAIMS_MET ? "yes"
                      : stage->verdict.exhaustive          ? "no"
                                                           : "unknown";
    printf("%-36s %7s %7d %10.1f %8.1f %10.1f %8.1f\n", name, met, (int)stage->verdict.steps, times.warm,
           times.warm / easy->warm, times.cold, times.cold / easy->cold);
    return stage->verdict.exhaustive ? MAX(times.warm / easy->warm, times.cold / easy->cold) : INFINITY;
}

int main(void)
{
    struct times easy = {0};
    bool missed = false;
    printf("%-36s %7s %7s %10s %8s %10s %8s\n", "claim", "met", "steps", "warm us", "x easy", "cold us",
           "x easy");
    for (int i = 0; crowd_cases()[i].name; i++) {
        CLEANUP(stage_close) struct stage stage = stage_open(NULL);
        crowd_play(&stage, &crowd_cases()[i]);
        missed |= measure(crowd_cases()[i].name, &stage, &easy) > TARGET_RATIO && i <= CASES_WITH_A_TARGET;
    }
    for (const struct gpu_case *gpu_case = gpu_cases(); gpu_case->name; gpu_case++) {
        CLEANUP(stage_close) struct stage stage = stage_open(NULL);
        gpus_play(&stage, gpu_case);
        if (gpu_case->most_steps == 1)
            easy = (struct times){0};
        missed |= measure(gpu_case->name, &stage, &easy) > TARGET_RATIO_OF_GPUS;
    }
    return missed;
}
