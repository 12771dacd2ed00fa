/* One workload under several policies: the candidates, how each did, and the forms of the result. */
#pragma once

#include "tools/berth/compare/schedule.h"

enum measure {
    ADMITTED,
    ALIGNED,
    STRANDED_DEVICES,
    STRANDED_CPUS, /* in thousandths */
    MEASURE_COUNT
};

enum fate {
    FATE_REJECTED,
    FATE_MISALIGNED,
    FATE_ALIGNED,
};

/* One measure over all runs. */
struct spread {
    int64_t as_given; /* in the workload's own order */
    int64_t least, most, sum;
};

enum {
    NOTE_KIND_COUNT = BERTH_NOTE_KUBELET_EMPTIES_POOL + 1
};

struct candidate {
    const char *name;
    const char *family; /* variants of one family with equal results are shown as one; NULL for a file */
    berth_config *config;
    bool needs_berth;
    bool is_given;                         /* the user's own policy, among variants of it */
    const char *warnings[NOTE_KIND_COUNT]; /* by kind: the first place where a stock kubelet would break */
    struct spread spreads[MEASURE_COUNT];
    unsigned char *fates; /* of each pod, in the workload's own order */
    uint64_t fingerprint; /* of the fates and measures of all runs */
    const struct candidate *same_as;
    size_t rank; /* from 1; 0 when it is the same as another */
};

struct comparison {
    struct setup setup;
    struct step_source workload;
    struct pod_list pod_list;
    int64_t shuffles, seed, churn;
    enum measure rank_by;
    struct candidate *candidates;
    size_t candidate_count;
    struct candidate **ranked; /* the best first, without those that are the same as another */
    size_t ranked_count;
    const struct candidate *best_stock; /* NULL when every candidate needs berth */
    char *best_stock_yaml;
    berth_unknowns unknowns; /* that bear on any verdict, or on whether a pod is aligned */
    struct arena arena;
};

/* candidates.c */
MUST_USE berth_status add_policy_file(struct comparison *comparison, const char *path, const berth_log *log,
                                      berth_error *error);

/* The setup's policy, or without one a policy that pins CPUs and memory, and every sensible variant. */
MUST_USE berth_status add_variants(struct comparison *comparison, const berth_log *log, berth_error *error);

/* trial.c: does every run under every candidate. */
MUST_USE berth_status run_trials(struct comparison *comparison, const berth_log *log, berth_error *error);

/* ranking.c */
MUST_USE berth_status rank_candidates(struct comparison *comparison, berth_error *error);
/* Whether a stock kubelet would stall or hang on the workload. */
bool stops_kubelet(const struct candidate *candidate);
bool fates_differ(const struct comparison *comparison, size_t pod_index);
size_t count_runs(const struct comparison *comparison);

/* The mean, and a figure of a spread, in pods, devices or CPUs. */
double mean_of(const struct comparison *comparison, const struct candidate *candidate, enum measure measure);
double in_units(enum measure measure, int64_t figure);

extern const char *const fate_names[];

/* results_*.c */
void results_json(struct text *text, const struct comparison *comparison);
void results_text(struct output *out, const struct comparison *comparison);
MUST_USE berth_status results_html(struct output *out, struct comparison *comparison, berth_error *error);
MUST_USE berth_status results_svg(struct output *out, struct comparison *comparison, berth_error *error);

/* Sentences that the text and the page share. */
void say_method(struct output *out, const struct comparison *comparison);
void say_spread(struct output *out, const struct comparison *comparison, const struct candidate *candidate,
                enum measure measure);
extern const char measures_explained[], needs_berth_explained[], ranking_is_a_guess[];
