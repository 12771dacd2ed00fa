/* A fleet from 500 to 5,000 nodes of 30 pods: what `berth fleet` takes, and a verdict on every node.
 *
 *     bench_fleet BERTH FOLDER */
#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/document/document.h"
#include "base/os.h"
#include "bench/fleet/nodes.h"

enum {
    NODES_PER_FILE = 50,
    TURNS = 25,
};

static void write_nodes(const char *folder, int first, int end, bool unlike)
{
    assert_ok(ensure_folder(folder, 0700, &error));
    for (int index = first; index < end; index += NODES_PER_FILE) {
        CLEANUP(text_free) struct text objects = {0};
        CLEANUP(text_free) struct text path = {0};
        for (int i = index; i < index + NODES_PER_FILE; i++)
            berth_node_close(fill_node(&objects, i, unlike));
        text_printf(&path, "%s/%04d.json", folder, index);
        FILE *file = fopen(path.data, "we");
        assert_true(file && fwrite(objects.data, objects.length, 1, file) == 1 && fclose(file) == 0);
    }
}

static struct rusage run_fleet(const char *berth, const char *folder)
{
    pid_t child = fork();
    if (child == 0) {
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
        execl(berth, berth, "fleet", "-o", "json", "--cluster", folder, NULL);
        _exit(127);
    }
    struct rusage usage;
    int ending;
    assert_true(wait4(child, &ending, 0, &usage) == child && ending == 0);
    return usage;
}

static void measure_command(const char *berth, const char *folder, bool unlike)
{
    static const int counts[] = {500, 1500, MOST_NODES};
    double first_seconds = 0, first_mebibytes = 0;
    printf("  %6s %10s %10s %22s\n", "nodes", "CPU s", "peak MiB", "a node, over at 500");
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        write_nodes(folder, i ? counts[i - 1] : 0, counts[i], unlike);
        struct rusage usage = run_fleet(berth, folder);
        double seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                         (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
        double mebibytes = (double)usage.ru_maxrss / 1024, scale = (double)counts[i] / counts[0];
        if (!i) {
            first_seconds = seconds;
            first_mebibytes = mebibytes;
        }
        printf("  %6d %10.2f %10.0f %11.2f %10.2f\n", counts[i], seconds, mebibytes,
               seconds / first_seconds / scale, mebibytes / first_mebibytes / scale);
    }
}

static berth_status put_file(void *fleet, const char *path)
{
    CLEANUP(freep) char *text = NULL;
    size_t length;
    TRY(doc_read_file(path, &text, &length, NULL));
    return berth_fleet_put(fleet, NULL, path, text, length, NULL);
}

static double time_verdicts(berth_fleet *fleet, const berth_pod *pod, unsigned flags, int *admitting)
{
    static char names[MOST_NODES][16];
    for (int i = 0; i < MOST_NODES; i++)
        snprintf(names[i], sizeof names[i], "node-%d", i);
    double start = seconds_now();
    *admitting = 0;
    for (int i = 0; i < MOST_NODES; i++) {
        const berth_verdict *verdict;
        assert_int_equal(berth_fleet_ask(fleet, names[i], pod, flags, &verdict, NULL), BERTH_OK);
        *admitting += verdict->admitted;
    }
    return seconds_now() - start;
}

static void measure_verdicts(const char *folder)
{
    static const unsigned flags[] = {0, BERTH_ASK_CAUSE, BERTH_ASK_SCORE};
    static const char *const labels[] = {"alone", "with causes", "with scores"};
    berth_fleet *fleet;
    berth_node *warm = open_empty(1, false);
    berth_pod *pod = make_pod("asked", "cpu=16 memory=32Gi " GPU "=2");
    int admitting;
    assert_ok(berth_fleet_new(NULL, &fleet, &error));
    assert_ok(doc_walk_folder(folder, put_file, fleet, &error));
    printf("  working a changed node out: %.0f us\n",
           time_verdicts(fleet, pod, 0, &admitting) * 1e6 / MOST_NODES);
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        double best = 1e9, best_warm = 1e9;
        for (int turn = 0; turn < TURNS; turn++) {
            double taken = time_verdicts(fleet, pod, flags[i], &admitting),
                   taken_warm = time_dry_runs(warm, pod);
            best = MIN(best, taken);
            best_warm = MIN(best_warm, taken_warm);
        }
        printf("  5,000 verdicts %-12s %5.1f ms, %.2f times as many warm dry runs (%d nodes admit)\n",
               labels[i], best * 1e3, best / best_warm, admitting);
    }
    berth_pod_free(pod);
    berth_node_close(warm);
    berth_fleet_free(fleet);
    malloc_trim(0);
}

static void measure_report(void)
{
    berth_node *node = open_full_node();
    CLEANUP(freep) char *report = report_of(node, "node");
    printf("A report of 110 pinned pods and 64 devices: %.1f KiB (target: under 32)\n",
           (double)strlen(report) / 1024);
    berth_node_close(node);
}

int main(int count, char **words)
{
    if (count != 3)
        return 2;
    measure_report();
    for (int unlike = 0; unlike < 2; unlike++) {
        CLEANUP(text_free) struct text folder = {0};
        text_printf(&folder, "%s/fleet-%d", words[2], unlike);
        printf("%s (targets: linear, under 512 MiB)\n",
               unlike ? "No two policies alike" : "Eight shapes of node");
        measure_command(words[1], folder.data, unlike);
        measure_verdicts(folder.data);
    }
    return 0;
}
