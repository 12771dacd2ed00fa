/* berth-scheduler with 5,000 different nodes and 150,000 pods: its calls over HTTP, and its memory. */
#include <arpa/inet.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "bench/fleet/nodes.h"
#include "tests/tools/scheduler/stage.h"

enum {
    TURNS = 25,
    EVENTS = 1000000,
};

#define POD                                                                                                  \
    "{\"metadata\":{\"name\":\"asked\"},\"spec\":{\"containers\":[{\"name\":\"c0\",\"resources\":{"          \
    "\"limits\":{"                                                                                           \
    "\"cpu\":\"16\",\"memory\":\"%dMi\",\"" GPU "\":\"%d\"}}}]}}"

static double resident_mebibytes(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    assert_true(file && fgets(line, sizeof line, file) && fclose(file) == 0);
    return strtod(line + strcspn(line, " "), NULL) * (double)sysconf(_SC_PAGESIZE) / (1 << 20);
}

static void add_nodes(struct scheduler *scheduler, bool unlike)
{
    for (int index = 0; index < MOST_NODES; index++) {
        CLEANUP(text_free) struct text objects = {0};
        berth_node_close(fill_node(&objects, index, unlike));
        char *rest = objects.data;
        for (int line = 0; line <= PODS_PER_NODE; line++)
            stage_put(scheduler, line < PODS_PER_NODE ? WATCHED_PODS : WATCHED_REPORTS, "any", "any",
                      line < PODS_PER_NODE ? strsep(&rest, "\n") : rest);
    }
    stage_catch_up(scheduler);
}

static double time_call(const struct http_server *server, const struct text *request)
{
    long port = strtol(strrchr(http_server_url(server), ':') + 1, NULL, 10);
    struct sockaddr_in address = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}};
    static char answer[1 << 20];
    double start = seconds_now();
    CLEANUP(close_fd) int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_true(connect(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
                write_all(fd, request->data, request->length));
    assert_true(recv(fd, answer, sizeof answer, MSG_WAITALL) > MOST_NODES &&
                memcmp(answer, "HTTP/1.0 200", 12) == 0);
    return seconds_now() - start;
}

static void put_call(struct text *request, const char *path, int mebibytes, int gpus)
{
    CLEANUP(text_free) struct text body = {0};
    text_printf(&body, "{\"Pod\":" POD ",\"Nodes\":null,\"NodeNames\":[", mebibytes, gpus);
    for (int index = 0; index < MOST_NODES; index++)
        text_printf(&body, "%s\"node-%d\"", index ? "," : "", index);
    text_printf(request, "POST %s HTTP/1.0\r\nContent-Length: %zu\r\n\r\n%s]}", path, body.length + 2,
                body.data);
}

/* Unless it is a replica, each turn's pod has another size, so that no node has a verdict on it. */
static void measure_call(const struct http_server *server, const char *label, const char *path, int gpus,
                         bool is_replica)
{
    berth_node *warm = open_empty(1, false);
    berth_pod *pod = make_pod("asked", "cpu=16 memory=32Gi " GPU "=2");
    double best = 1e9, best_warm = 1e9;
    for (int turn = 0; turn < TURNS; turn++) {
        CLEANUP(text_free) struct text request = {0};
        put_call(&request, path, (32 << 10) - (is_replica ? 0 : turn), gpus);
        double taken = time_call(server, &request), taken_warm = time_dry_runs(warm, pod);
        best = MIN(best, taken);
        best_warm = MIN(best_warm, taken_warm);
    }
    printf("  %-28s %5.1f ms, %.2f times 5,000 warm dry runs\n", label, best * 1e3, best / best_warm);
    berth_pod_free(pod);
    berth_node_close(warm);
}

/* Each pod is made, bound, started and deleted. */
static void measure_events(struct scheduler *scheduler)
{
    static const char *const nodes[] = {"", "node-%d", "node-%d"}, *const phases[] = {"Pending", "Pending",
                                                                                      "Running"};
    printf("  MiB after each fifth of a million events:");
    for (int number = 1; number <= EVENTS / 4; number++) {
        char name[32], node[32], json[512];
        snprintf(name, sizeof name, "pod-%d", number);
        for (size_t step = 0; step < COUNT_OF(phases); step++) {
            snprintf(node, sizeof node, nodes[step], number / 100 % MOST_NODES);
            snprintf(json, sizeof json,
                     "{\"metadata\":{\"name\":\"%s\",\"uid\":\"%s\"},\"status\":{\"phase\":\"%s\"},\"spec\":{"
                     "\"nodeName\":\"%s\",\"containers\":[{\"name\":\"c0\",\"resources\":{\"requests\":{"
                     "\"memory\":"
                     "\"%d\"}}}]}}",
                     name, name, phases[step], node, number);
            stage_put(scheduler, WATCHED_PODS, name, name, json);
        }
        stage_put(scheduler, WATCHED_PODS, name, name, NULL);
        if (number % (EVENTS / 20) == 0)
            printf(" %.1f", resident_mebibytes());
    }
    putchar('\n');
}

int main(int count, char **words)
{
    bool unlike = count > 1 && strcmp(words[1], "unlike") == 0;
    struct scheduler *scheduler = stage_open();
    struct http_options options = verb_routes;
    struct http_server *server;
    options.address = "127.0.0.1:0";
    options.context = scheduler;
    assert_ok(http_server_open(&options, &server, &error));
    assert_ok(http_server_start(server, &error));
    add_nodes(scheduler, unlike);
    printf("%s (targets: a filter in 1.5 times, under 512 MiB, flat)\n",
           unlike ? "No two policies alike" : "Eight shapes of node, no two in the same state");
    measure_call(server, "filter", "/filter", 2, false);
    measure_call(server, "filter that passes no node", "/filter", 9, false);
    measure_call(server, "filter of a replica", "/filter", 2, true);
    measure_call(server, "prioritize after the filter", "/prioritize", 2, true);
    measure_events(scheduler);
    http_server_close(server);
    stage_close(scheduler);
    return 0;
}
