/* Whatever a snapshot lacks, a verdict that is called certain is that of the complete node. Prints the share
 * of verdicts that stay certain. BERTH_NODES sets how many nodes are tried. */
#include <stdio.h>

#include "kube/config/config.h"
#include "tests/admit/snapshot/generated_node.h"

enum {
    POD_COUNT = 4, /* admitted one after another, so that later ones depend on earlier ones */
    STATE_FILES =
        1 << FILE_CPUS | 1 << FILE_MEMORY | 1 << FILE_DEVICES | 1 << FILE_POD_RESOURCES | 1 << FILE_PODS
};

struct verdict {
    char summary[256];
    bool admitted, certain;
    bool wants_too_much; /* of something, for what the node has free */
    bool retryable, retryable_is_certain;
};

struct trial {
    uint64_t number;
    struct generated_node node;
    berth_pod *pods[POD_COUNT];
    struct verdict complete[POD_COUNT];
};

struct share {
    size_t verdicts, certain, other_reason, right_guesses;
};

static berth_status open_without(const struct generated_node *generated, unsigned dropped, berth_node **node,
                                 berth_error *error)
{
    berth_snapshot_file files[FILE_COUNT];
    const berth_snapshot_file *list[FILE_COUNT];
    size_t count = 0;
    for (enum node_file file = 0; file < FILE_COUNT; file++) {
        files[file] = (berth_snapshot_file){sizeof *files, node_file_names[file], generated->files[file].data,
                                            generated->files[file].length};
        if (!(dropped >> file & 1))
            list[count++] = &files[file];
    }
    berth_snapshot *snapshot;
    TRY(berth_snapshot_parse("node", list, count, NULL, &snapshot, error));
    berth_status status =
        berth_node_open(&(berth_node_options){sizeof(berth_node_options), .snapshot = snapshot}, node, error);
    berth_snapshot_free(snapshot);
    return status;
}

static bool wants_too_much(berth_node *node, const berth_pod_info *pod)
{
    const berth_view *view;
    bool lacks = false;
    assert_ok(berth_node_view(node, &view, &error));
    for (EACH_OF(resource, view->resources, view->resource_count))
        for (EACH_OF(request, pod->requests, pod->request_count))
            lacks |= strcmp((*request)->resource, (*resource)->name) == 0 &&
                     (*request)->amount > (*resource)->allocatable - (*resource)->requested;
    berth_view_free(view);
    return lacks;
}

static void play(berth_node *node, berth_pod *const *pods, struct verdict *verdicts)
{
    for (size_t i = 0; i < POD_COUNT; i++) {
        const berth_decision *decision;
        const berth_fixes *fixes = NULL;
        verdicts[i] = (struct verdict){.wants_too_much = wants_too_much(node, berth_pod_describe(pods[i]))};
        if (i == 0)
            assert_ok(berth_find_fixes(node, pods[i], &fixes, &error));
        assert_ok(berth_admit(node, pods[i], BERTH_ADMIT_START, &decision, &error));
        snprintf(verdicts[i].summary, sizeof verdicts[i].summary, "%s", summarize(decision));
        verdicts[i].admitted = decision->admitted;
        verdicts[i].certain = !decision->unknowns.count;
        verdicts[i].retryable = fixes && fixes->retryable;
        verdicts[i].retryable_is_certain = fixes && !fixes->unknowns.count && !decision->admitted;
        for (EACH_OF(unknown, decision->unknowns.items, decision->unknowns.count))
            assert_non_null((*unknown)->remedy);
        berth_fixes_free(fixes);
        berth_decision_free(decision);
    }
}

static void begin_trial(struct trial *trial)
{
    uint64_t seed = trial->number;
    generate_node(&seed, &trial->node);
    for (size_t i = 0; i < POD_COUNT; i++)
        trial->pods[i] = generate_pod(&seed, (char[]){'p', (char)('0' + i), 0});
    berth_node *node;
    assert_ok(open_without(&trial->node, 0, &node, &error));
    play(node, trial->pods, trial->complete);
    berth_node_close(node);
}

static void end_trial(struct trial *trial)
{
    for (size_t i = 0; i < POD_COUNT; i++)
        berth_pod_free(trial->pods[i]);
    generated_node_free(&trial->node);
}

static void fail_trial(const struct trial *trial, unsigned dropped, size_t pod, const char *got,
                       const char *wanted)
{
    for (enum node_file file = 0; file < FILE_COUNT; file++)
        fprintf(stderr, "%s%s: %s\n", dropped >> file & 1 ? "DROPPED " : "", node_file_names[file],
                trial->node.files[file].data);
    fail_msg("node %llu, pod %zu: %s, not %s", (unsigned long long)trial->number, pod, got, wanted);
}

static void try_without(const struct trial *trial, unsigned dropped, struct share *share)
{
    berth_node *node;
    berth_error error = BERTH_ERROR_INIT;
    struct verdict verdicts[POD_COUNT];
    if (open_without(&trial->node, dropped, &node, &error) != BERTH_OK)
        fail_trial(trial, dropped, 0, error.message, "a node");
    play(node, trial->pods, verdicts);
    berth_node_close(node);
    for (size_t i = 0; i < POD_COUNT; i++) {
        const struct verdict *got = &verdicts[i], *wanted = &trial->complete[i];
        bool same = strcmp(got->summary, wanted->summary) == 0;
        /* Which check is the first to refuse a pod that cannot fit may depend on what is unknown. */
        bool only_the_reason = !same && !got->admitted && !wanted->admitted && wanted->wants_too_much;
        if (got->certain && !same && !only_the_reason)
            fail_trial(trial, dropped, i, got->summary, wanted->summary);
        if (got->retryable_is_certain && wanted->retryable_is_certain && got->retryable != wanted->retryable)
            fail_trial(trial, dropped, i, "one retryable", "the other");
        share->verdicts++;
        share->certain += got->certain;
        share->other_reason += got->certain && only_the_reason;
        share->right_guesses += !got->certain && got->admitted == wanted->admitted;
    }
}

static uint64_t node_count(void)
{
    return getenv("BERTH_NODES") ? strtoull(getenv("BERTH_NODES"), NULL, 10) : 150;
}

static void a_complete_snapshot_is_certain_and_decides_as_its_node(void **state)
{
    (void)state;
    for (uint64_t number = 1; number <= node_count(); number++) {
        CLEANUP(end_trial) struct trial trial = {number};
        struct verdict truth[POD_COUNT];
        begin_trial(&trial);
        if (trial.node.truth)
            play(trial.node.truth, trial.pods, truth);
        for (size_t i = 0; i < POD_COUNT; i++) {
            if (!trial.complete[i].certain)
                fail_trial(&trial, 0, i, "a guess", "certain");
            if (trial.node.truth && strcmp(truth[i].summary, trial.complete[i].summary) != 0)
                fail_trial(&trial, 0, i, trial.complete[i].summary, truth[i].summary);
        }
    }
}

static void print_share(const char *name, struct share share)
{
    size_t guesses = share.verdicts - share.certain;
    printf(
        "without %-28s %5.1f%% of %zu stay certain (%zu with another reason); %zu of %zu guesses are right\n",
        name, 100.0 * (double)share.certain / (double)share.verdicts, share.verdicts, share.other_reason,
        share.right_guesses, guesses);
}

static void without_any_one_file_what_is_certain_is_right(void **state)
{
    (void)state;
    struct share shares[FILE_COUNT] = {0}, all = {0};
    for (uint64_t number = 1; number <= node_count(); number++) {
        CLEANUP(end_trial) struct trial trial = {number};
        berth_node *node;
        begin_trial(&trial);
        assert_refused(open_without(&trial.node, 1 << FILE_MACHINE, &node, &error), "has no machine.xml");
        for (enum node_file file = FILE_CONFIG; file < FILE_COUNT; file++)
            try_without(&trial, 1u << file, &shares[file]);
    }
    for (enum node_file file = FILE_CONFIG; file < FILE_COUNT; file++) {
        print_share(node_file_names[file], shares[file]);
        all = (struct share){all.verdicts + shares[file].verdicts, all.certain + shares[file].certain,
                             all.other_reason + shares[file].other_reason,
                             all.right_guesses + shares[file].right_guesses};
    }
    print_share("any one of these", all);
    /* To call everything a guess would pass the rest. */
    assert_true(all.certain * 2 > all.verdicts);
    assert_int_equal(shares[FILE_POD_RESOURCES].certain, shares[FILE_POD_RESOURCES].verdicts);
}

static void without_several_files_too(void **state)
{
    (void)state;
    struct share share = {0};
    for (uint64_t number = 1; number <= node_count() / 10; number++) {
        CLEANUP(end_trial) struct trial trial = {number};
        begin_trial(&trial);
        for (unsigned dropped = 0; dropped < 1 << FILE_COUNT; dropped += 1 << FILE_CONFIG)
            if ((dropped & STATE_FILES) != STATE_FILES)
                try_without(&trial, dropped, &share);
    }
    print_share("any set of files", share);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_complete_snapshot_is_certain_and_decides_as_its_node),
        cmocka_unit_test(without_any_one_file_what_is_certain_is_right),
        cmocka_unit_test(without_several_files_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
