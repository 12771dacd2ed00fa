/* How many pods `aligned` rejects although they have an aligned placement. Usage: [SEED [PODS]] */
#include <stdio.h>
#include <time.h>

#include "tests/support/planted.h"

int main(int argc, char **argv)
{
    static const struct {
        const char *label, *target;
        int divisor;
    } rows[] = {[PLANT_LOOSE] = {"up to 4 containers", "none", 1},
                [PLANT_EXACT] = {"up to 16, exact fit", "under 1%", 5},
                [PLANT_EXACT_MIXED] = {"the same, some wide", "under 1%", 5}};
    uint64_t seed = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;
    int count = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 10000;
    printf("%-20s %6s %9s %9s %15s %11s\n", "", "pods", "rejected", "target", "not exhaustive", "ms for one");
    for (enum planting planting = 0; planting < COUNT_OF(rows); planting++) {
        clock_t start = clock();
        struct planted_tally tally =
            try_planted_pods(seed, planting, count / rows[planting].divisor, argc > 1);
        printf("%-20s %6d %9d %9s %15d %11.2f\n", rows[planting].label, tally.pods, tally.rejected,
               rows[planting].target, tally.not_exhaustive,
               1e3 * (double)(clock() - start) / CLOCKS_PER_SEC / tally.pods);
    }
    return 0;
}
