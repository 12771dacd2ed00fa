/* A million admissions under each policy, with removals: the state stay sound and the heap stays flat. */
#include <malloc.h>
#include <stdio.h>

#include "bench/admit/rig.h"

enum {
    STEPS = 1000000,
    CHECK_EVERY = 1000,
    ALLOWED_GROWTH = 64 << 10
};

static size_t heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

int main(void)
{
    bool flat = true;
    printf("%-18s %10s %10s %s\n", "", "admitted", "rejected",
           "largest heap in the first tenth, and in the last");
    for (size_t i = 0; i < RIG_PLAIN_POLICIES; i++) {
        struct rig *rig = rig_open(8, rig_policies[i].keys);
        size_t admitted = 0, heap[10] = {0};
        for (size_t step = 0; step < STEPS; step++) {
            admitted += rig_step(rig).admitted;
            if (step % CHECK_EVERY)
                continue;
            assert_sound_state(rig->node);
            heap[step * 10 / STEPS] = MAX(heap[step * 10 / STEPS], heap_in_use());
        }
        printf("%-18s %10zu %10zu %zu KiB, %zu KiB\n", rig_policies[i].label, admitted, STEPS - admitted,
               heap[0] >> 10, heap[9] >> 10);
        flat &= heap[9] < heap[0] + ALLOWED_GROWTH;
        rig_close(rig);
    }
    return !flat;
}
