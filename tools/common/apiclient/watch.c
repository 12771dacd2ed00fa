#include "tools/common/apiclient/watch.h"

#include <string.h>

#include "tools/common/apiclient/changes.h"

enum {
    PAGE_OBJECTS = 250,
    LIST_TIMEOUT_MS = 70000, /* the server's own limit is a minute */
    WATCH_SECONDS = 300,     /* and up to as many more, so that the nodes' watches do not end together */
    SPARE_SECONDS = 30,
    SHORTEST_WATCH_MS = 1000,
    ABSENT_PAUSE_MS = 60000,
};

struct api_watch {
    struct api_client *client;
    struct changes changes;
    pthread_t thread;
    bool caught_up;
    bool complained; /* of the present trouble */
    unsigned failures;
    berth_status taken; /* by changes_take_events, which says why in `problem` */
    berth_error problem;
};

static void set_caught_up(struct api_watch *watch, bool caught_up)
{
    const struct api_watcher *watcher = watch->changes.watcher;
    if (watch->caught_up != caught_up && watcher->caught_up)
        watcher->caught_up(watcher->context, caught_up);
    watch->caught_up = caught_up;
}

/* Ends in ? or &. */
static void start_path(const struct api_watcher *watcher, struct text *path)
{
    text_printf(path, "/%s/%s/%s?", strchr(watcher->api_version, '/') ? "apis" : "api", watcher->api_version,
                watcher->resource);
    if (!watcher->field_selector)
        return;
    text_puts(path, "fieldSelector=");
    api_put_escaped(path, watcher->field_selector);
    text_puts(path, "&");
}

static berth_status fetch_page(struct api_watch *watch, unsigned limit, struct api_response *page,
                               berth_error *error)
{
    CLEANUP(text_free) struct text path = {0};
    start_path(watch->changes.watcher, &path);
    text_printf(&path, "limit=%u&continue=", limit);
    api_put_escaped(&path, watch->changes.continuation);
    const struct api_request request = {"GET", path.data, .deadline = deadline_in(LIST_TIMEOUT_MS)};
    return path.failed ? FAIL_MEMORY(error) : api_call(watch->client, &request, page, error);
}

static berth_status list_objects(struct api_watch *watch, struct api_response *page, berth_error *error)
{
    unsigned limit = PAGE_OBJECTS;
    changes_begin_list(&watch->changes);
    while (!*watch->changes.version) {
        berth_status status = fetch_page(watch, limit, page, error);
        if (page->too_large && limit > 1) {
            limit /= 2;
            continue;
        }
        TRY(status);
        TRY(changes_take_page(&watch->changes, text_string(&page->body), page->body.length, error));
    }
    text_free(&page->body);
    set_caught_up(watch, true);
    return BERTH_OK;
}

static void note_success(struct api_watch *watch)
{
    if (watch->complained)
        log_printf(api_client_log(watch->client), BERTH_LOG_NOTE, "following %s again",
                   watch->changes.watcher->resource);
    watch->complained = false;
}

static bool take_events(void *context, const char *bytes, size_t length)
{
    struct api_watch *watch = context;
    watch->taken = changes_take_events(&watch->changes, bytes, length, &watch->problem);
    return watch->taken == BERTH_OK;
}

static berth_status watch_objects(struct api_watch *watch, struct api_response *response, berth_error *error)
{
    CLEANUP(text_free) struct text path = {0};
    unsigned seconds = WATCH_SECONDS + (unsigned)(clock_now() / 1000 % WATCH_SECONDS);
    start_path(watch->changes.watcher, &path);
    text_printf(&path, "watch=true&allowWatchBookmarks=true&timeoutSeconds=%u&resourceVersion=", seconds);
    api_put_escaped(&path, watch->changes.version);
    const struct api_request request = {"GET", path.data,
                                        .deadline = deadline_in((seconds + SPARE_SECONDS) * 1000),
                                        .receive = take_events, .context = watch};
    text_free(&watch->changes.line);
    watch->taken = BERTH_OK;
    berth_status status =
        path.failed ? FAIL_MEMORY(error) : api_call(watch->client, &request, response, error);
    return watch->taken == BERTH_OK ? status : FAIL(error, watch->taken, "%s", watch->problem.message);
}

/* Returns when the server ends the watch, as it does every few minutes, or at a failure. */
static berth_status follow(struct api_watch *watch, struct api_response *response, berth_error *error)
{
    if (!*watch->changes.version) {
        TRY(list_objects(watch, response, error));
        note_success(watch);
    }
    int64_t soon = deadline_in(SHORTEST_WATCH_MS);
    berth_status status = watch_objects(watch, response, error);
    if (response->code == API_OK && clock_now() > soon)
        watch->failures = 0;
    return status;
}

static bool is_absent(struct api_watch *watch, int code)
{
    static const char no_objects[] = "{\"metadata\":{\"resourceVersion\":\"0\"},\"items\":[]}";
    if (!watch->changes.watcher->optional || (code != API_NOT_FOUND && code != API_FORBIDDEN))
        return false;
    changes_begin_list(&watch->changes);
    return changes_take_page(&watch->changes, no_objects, strlen(no_objects), &watch->problem) == BERTH_OK;
}

/* Returns the pause before the next try. Each failure is followed by a list: only that shows when the watch
 * has caught up, and that the server has not come back with an older store. */
static int64_t note_failure(struct api_watch *watch, int code, const berth_error *error)
{
    bool absent = is_absent(watch, code), expired = error->status == BERTH_CONFLICT || code == API_GONE;
    watch->changes.version[0] = '\0';
    set_caught_up(watch, absent);
    if (!expired && !watch->complained)
        log_printf(api_client_log(watch->client), absent ? BERTH_LOG_NOTE : BERTH_LOG_WARNING,
                   "cannot follow %s, and will keep trying: %s", watch->changes.watcher->resource,
                   error->message);
    watch->complained |= !expired;
    return absent ? ABSENT_PAUSE_MS * MILLISECOND : api_backoff(++watch->failures);
}

static void *keep_following(void *context)
{
    struct api_watch *watch = context;
    for (int64_t pause = 0; api_client_sleep(watch->client, clock_now() + pause);) {
        CLEANUP(api_response_free) struct api_response response = {0};
        berth_error error = BERTH_ERROR_INIT;
        if (follow(watch, &response, &error) == BERTH_OK)
            pause = api_backoff(++watch->failures);
        else if (api_client_sleep(watch->client, 0))
            pause = note_failure(watch, response.code, &error);
    }
    return NULL;
}

berth_status api_watch_open(struct api_client *client, const struct api_watcher *watcher,
                            struct api_watch **opened, berth_error *error)
{
    CLEANUP(freep) struct api_watch *watch = calloc(1, sizeof *watch);
    if (!watch)
        return FAIL_MEMORY(error);
    watch->client = client;
    watch->changes.watcher = watcher;
    watch->problem = (berth_error)BERTH_ERROR_INIT;
    TRY(thread_start(&watch->thread, "berth-watch", keep_following, watch, error));
    *opened = STEAL(watch);
    return BERTH_OK;
}

void api_watch_close(struct api_watch *watch)
{
    if (!watch)
        return;
    api_client_interrupt(watch->client);
    pthread_join(watch->thread, NULL);
    changes_free(&watch->changes);
    free(watch);
}
