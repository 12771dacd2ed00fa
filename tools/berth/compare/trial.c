/* Simulates the workload under a policy, in its own order and in shuffled ones, and measures each run. */
#include "tools/berth/compare/comparison.h"
#include "tools/berth/progress.h"
#include "tools/berth/totals.h"
#include "tools/common/play.h"

struct run {
    const struct pod_list *pod_list;
    berth_node *node;
    unsigned char *fates;
    const char **warnings; /* the candidate's; NULL in a shuffled run */
    struct arena *arena;
    berth_unknowns *unknowns;
};

static berth_status arrive(const struct run *run, size_t pod_index, bool counts, berth_error *error)
{
    CLEANUP(verdict_free) struct verdict verdict = {0};
    TRY(admit_and_explain(run->node, run->pod_list->pods[pod_index].pod,
                          ADMIT_NO_CAUSES | (run->warnings ? ADMIT_WARNINGS : 0), &verdict, error));
    for (size_t i = 0; run->warnings && i < verdict.notes->note_count; i++) {
        const berth_note *note = verdict.notes->notes[i];
        if (!run->warnings[note->kind] && !(run->warnings[note->kind] = arena_printf(
                                                run->arena, "%s/%s: %s", verdict.decision->namespace_name,
                                                verdict.decision->name, note->message)))
            return FAIL_MEMORY(error);
    }
    if (!unknowns_gather(run->unknowns, run->arena, verdict.decision->unknowns) ||
        !unknowns_gather(run->unknowns, run->arena, verdict.decision->alignment_unknowns))
        return FAIL_MEMORY(error);
    if (counts && !verdict.decision->admitted)
        run->fates[pod_index] = FATE_REJECTED;
    else if (counts)
        run->fates[pod_index] = verdict_is_misaligned(&verdict) ? FATE_MISALIGNED : FATE_ALIGNED;
    return BERTH_OK;
}

static berth_status run_as_given(const struct run *run, struct step_source *workload, berth_error *error)
{
    steps_rewind(workload);
    for (const berth_step *step;;) {
        TRY(steps_next(workload, &step, error));
        if (!step)
            return BERTH_OK;
        TRY(step->kind == BERTH_STEP_ADMIT ? arrive(run, workload->pods_taken - 1, true, error)
                                           : play_step(&(struct player){run->node}, step, error));
    }
}

static berth_status run_shuffled(const struct run *run, struct comparison *comparison, size_t number,
                                 berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct schedule schedule = {0};
    uint64_t seed = (uint64_t)comparison->seed << 32 | number;
    TRY(schedule_shuffle(&schedule, run->pod_list, seed, (unsigned)comparison->churn, &arena, error));
    TRY(steps_apply_objects(&comparison->workload, run->node, error));
    for (const struct event *event = schedule.events; event != schedule.events + schedule.count; event++) {
        const struct history *history = event->history;
        if (event->pod_index == DEPARTURE)
            TRY(berth_remove_pod_named(run->node, history->namespace_name, history->name, error));
        else
            TRY(arrive(run, event->pod_index, event->counts, error));
    }
    return BERTH_OK;
}

/* As much of `free` as the rejected pods asked for. A NULL resource stands for claimed devices. */
static int64_t stranded(const struct run *run, const char *resource, int64_t free)
{
    int64_t left = free;
    for (size_t i = 0; left && i < run->pod_list->pod_count; i++) {
        if (run->fates[i] != FATE_REJECTED)
            continue;
        const struct listed_pod *listed = &run->pod_list->pods[i];
        const berth_pod_info *pod = berth_pod_describe(listed->pod);
        int64_t asked =
            resource ? amount_of(pod->requests, pod->request_count, resource) : listed->claimed_devices;
        left -= MIN(asked, left);
    }
    return free - left;
}

static berth_status measure_run(const struct run *run, int64_t figures[MEASURE_COUNT], berth_error *error)
{
    for (size_t i = 0; i < run->pod_list->pod_count; i++) {
        figures[ADMITTED] += run->fates[i] != FATE_REJECTED;
        figures[ALIGNED] += run->fates[i] == FATE_ALIGNED;
    }
    CLEANUP(berth_view_freep) const berth_view *view = NULL;
    CLEANUP(totals_free) struct totals totals = {0};
    TRY(berth_node_view(run->node, &view, error));
    TRY(totals_of(view, &totals, error));
    int64_t unclaimed = 0;
    for (const struct resource_total *resource_total = totals.items;
         resource_total != totals.items + totals.count; resource_total++) {
        if (resource_total->kind == TOTAL_CPU || resource_total->kind == TOTAL_DEVICES)
            figures[resource_total->kind == TOTAL_CPU ? STRANDED_CPUS : STRANDED_DEVICES] +=
                stranded(run, resource_total->name, resource_total->free);
        unclaimed += resource_total->kind == TOTAL_CLAIMED ? resource_total->free : 0;
    }
    figures[STRANDED_DEVICES] += stranded(run, NULL, unclaimed);
    return BERTH_OK;
}

static void record(struct candidate *candidate, const struct run *run, const int64_t figures[MEASURE_COUNT],
                   bool first)
{
    for (size_t i = 0; i < MEASURE_COUNT; i++) {
        struct spread *spread = &candidate->spreads[i];
        if (first)
            *spread = (struct spread){figures[i], figures[i], figures[i]};
        spread->least = MIN(spread->least, figures[i]);
        spread->most = MAX(spread->most, figures[i]);
        spread->sum += figures[i];
    }
    uint64_t parts[] = {candidate->fingerprint, hash_bytes(run->fates, run->pod_list->pod_count),
                        hash_bytes(figures, MEASURE_COUNT * sizeof *figures)};
    candidate->fingerprint = hash_bytes(parts, sizeof parts);
}

/* Run 0 is the workload's own order. */
static berth_status do_run(struct comparison *comparison, struct candidate *candidate, size_t number,
                           unsigned char *fates, berth_error *error)
{
    CLEANUP(berth_node_closep) berth_node *node = NULL;
    TRY(setup_node(&comparison->setup, candidate->config, NULL, &node, error));
    struct run run = {
        &comparison->pod_list, node, fates, number ? NULL : candidate->warnings, &comparison->arena,
        &comparison->unknowns};
    TRY(number ? run_shuffled(&run, comparison, number, error)
               : run_as_given(&run, &comparison->workload, error));
    int64_t figures[MEASURE_COUNT] = {0};
    TRY(measure_run(&run, figures, error));
    record(candidate, &run, figures, number == 0);
    return BERTH_OK;
}

/* A rejection does not say what the pod's claims would have taken, so an empty node without alignment is
 * asked. That node also gives the warnings about the pods, once. */
static berth_status count_claimed_devices(struct comparison *comparison, const berth_log *log,
                                          berth_error *error)
{
    struct setup empty = comparison->setup;
    empty.snapshot = NULL;
    empty.start = NULL;
    CLEANUP(berth_config_freep) berth_config *defaults = NULL;
    CLEANUP(berth_node_closep) berth_node *node = NULL;
    TRY(berth_config_open(NULL, NULL, &defaults, error));
    /* Without its snapshot it may lack the devices, and would warn of that. */
    bool lacks_devices = (comparison->setup.snapshot || comparison->setup.start) && !empty.inventory;
    TRY(setup_node(&empty, defaults, lacks_devices ? NULL : log, &node, error));
    TRY(steps_apply_objects(&comparison->workload, node, error));
    for (size_t i = 0; i < comparison->pod_list.pod_count; i++) {
        struct listed_pod *listed = &comparison->pod_list.pods[i];
        CLEANUP(berth_decision_freep) const berth_decision *decision = NULL;
        TRY(berth_admit(node, listed->pod, BERTH_ADMIT_START, &decision, error));
        for (size_t claim = 0; claim < decision->claim_count; claim++)
            listed->claimed_devices += (int64_t)decision->claims[claim]->device_count;
        TRY(berth_remove_pod(node, decision->uid, error));
    }
    return BERTH_OK;
}

berth_status run_trials(struct comparison *comparison, const berth_log *log, berth_error *error)
{
    TRY(count_claimed_devices(comparison, log, error));
    size_t pods = comparison->pod_list.pod_count, runs = count_runs(comparison);
    unsigned char *passing_fates = ARENA_NEW(&comparison->arena, unsigned char, pods);
    for (size_t i = 0; i < comparison->candidate_count; i++) {
        struct candidate *candidate = &comparison->candidates[i];
        candidate->fates = ARENA_NEW(&comparison->arena, unsigned char, pods);
        if (!candidate->fates || !passing_fates)
            return FAIL_MEMORY(error);
        for (size_t number = 0; number < runs; number++) {
            TRY(do_run(comparison, candidate, number, number ? passing_fates : candidate->fates, error));
            progress_show("comparing policies", i * runs + number, comparison->candidate_count * runs);
        }
    }
    return BERTH_OK;
}
