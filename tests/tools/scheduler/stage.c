#include "tests/tools/scheduler/stage.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static struct api_client *open_interrupted_client(void)
{
    static const char kubeconfig[] =
        "{current-context: a, contexts: [{name: a, context: {cluster: a, user: a}}], "
        "clusters: [{name: a, cluster: {server: 'https://127.0.0.1:1'}}], "
        "users: [{name: a, user: {token: a}}]}";
    CLEANUP(close_fd) int fd = memfd_create("kubeconfig", MFD_CLOEXEC);
    char path[32];
    struct api_client *client;
    assert_true(write_all(fd, kubeconfig, strlen(kubeconfig)));
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    assert_ok(api_client_open(path, "test", NULL, &client, &error));
    api_client_interrupt(client);
    return client;
}

struct scheduler *stage_open(void)
{
    struct scheduler *scheduler = calloc(1, sizeof *scheduler);
    if (!scheduler)
        abort();
    scheduler->client = open_interrupted_client();
    assert_ok(scheduler_open(scheduler, &error));
    return scheduler;
}

void stage_close(struct scheduler *scheduler)
{
    scheduler_close(scheduler);
    free(scheduler);
}

void stage_put(struct scheduler *scheduler, enum watched_kind kind, const char *name, const char *uid,
               const char *json)
{
    const struct api_watcher *watcher = &scheduler->watched[kind].watcher;
    struct api_object object = {
        kind == WATCHED_REPORTS ? "" : "default", name, uid, json, json ? strlen(json) : 0, !json};
    assert_ok(watcher->changed(watcher->context, &object, &error));
}

void stage_catch_up(struct scheduler *scheduler)
{
    CLEANUP(text_free) struct text answer = {0};
    for (size_t i = 0; i < WATCHED_COUNT; i++)
        scheduler->watched[i].watcher.caught_up(&scheduler->watched[i], true);
    while (stage_call(scheduler, "/readyz", "", &answer) != API_OK)
        usleep(1000);
}

int stage_call(struct scheduler *scheduler, const char *path, const char *body, struct text *answer)
{
    const struct http_route *route = verb_routes.routes;
    while (strcmp(route->path, path) != 0)
        route++;
    text_clear(answer);
    struct http_exchange exchange = {body, strlen(body), API_OK, *answer};
    route->handle(scheduler, &exchange);
    *answer = exchange.answer;
    return exchange.code;
}
