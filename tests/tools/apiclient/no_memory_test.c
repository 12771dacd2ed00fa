/* Each allocation fails in turn in the API client, and in the daemons' HTTP server. libcurl and libevent
 * allocate and send by themselves, out of a sweep's reach. */
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/support/api_server.h"
#include "tests/support/files.h"
#include "tests/support/sweep.h"
#include "tools/common/apiclient/watch.h"
#include "tools/common/daemon/http_server.h"

enum {
    PATIENCE_MS = 60000,
    LONGEST_BODY = 1 << 20,
};

#define OBJECT(name, uid, version)                                                                           \
    "{\"metadata\":{\"name\":\"" name "\",\"uid\":\"" uid "\",\"resourceVersion\":\"" version "\"}}"
#define PAGE(version, next, items)                                                                           \
    "200 {\"metadata\":{\"resourceVersion\":\"" version "\",\"continue\":\"" next "\"},\"items\":[" items "]}"
#define EVENT(type, ...) "{\"type\":\"" type "\",\"object\":" OBJECT(__VA_ARGS__) "}\n"
#define PATCH(path) ((struct api_request){"PATCH", path, "{}", API_MERGE_PATCH})

static atomic_bool has_changed, has_reached_the_end;

/* Objects a, b and c at version 3. Then a is edited, b deleted and c replaced, which gives version 7. */
static const char *answer_about_objects(const char *request)
{
    if (strstr(request, "&resourceVersion=7 ")) {
        has_reached_the_end = true;
        return "200 ";
    }
    if (strstr(request, "&resourceVersion=3 ")) {
        has_changed = true;
        return "200 " EVENT("MODIFIED", "a", "1", "4") EVENT("DELETED", "b", "2", "5")
            EVENT("DELETED", "c", "3", "6") EVENT("ADDED", "c", "4", "7");
    }
    if (strstr(request, "&continue=more "))
        return has_changed ? PAGE("7", "", OBJECT("c", "4", "7")) : PAGE("3", "", OBJECT("c", "3", "3"));
    return has_changed ? PAGE("7", "more", OBJECT("a", "1", "4"))
                       : PAGE("3", "more", OBJECT("a", "1", "1") "," OBJECT("b", "2", "2"));
}

static const char *answer(const char *request)
{
    if (starts_with(request, "GET /api/v1/things?fieldSelector=a%3Db&"))
        return answer_about_objects(request);
    if (starts_with(request, "PATCH /api/v1/x ") && strstr(request, API_MERGE_PATCH) && strstr(request, "{}"))
        return "200 patched";
    return "404 {\"message\": \"no such thing\"}";
}

static struct api_server server = {answer};

/* With a new client each time, so that opening it is swept too. */
static berth_status call(const char *kubeconfig, struct api_request request, struct api_response *response,
                         berth_error *error)
{
    struct api_client *client;
    api_response_free(response);
    TRY(api_client_open(kubeconfig, "test", NULL, &client, error));
    berth_status status = api_call(client, &request, response, error);
    api_client_close(client);
    return status;
}

static void in_a_call(void **state)
{
    (void)state;
    CLEANUP(api_response_free) struct api_response response = {0};
    SWEEP(NULL, call(server.kubeconfig, PATCH("/api/v1/x"), &response, &error));
    assert_string_equal(response.body.data, "patched");
    assert_true(count_failed_allocations() > 5);
}

/* Each failure is for want of memory, or is the one that is due. */
static void sweep_failing_call(const char *kubeconfig, berth_status due, const char *words)
{
    CLEANUP(api_response_free) struct api_response response = {0};
    for (size_t at = 1, was_reached = true; was_reached; at++) {
        berth_error error = BERTH_ERROR_INIT;
        fail_allocation(at);
        berth_status status = call(kubeconfig, PATCH("/api/v1/absent"), &response, &error);
        was_reached = stop_failing();
        if (was_reached && status == BERTH_NO_MEMORY)
            continue;
        assert_contains(error.message, words);
        assert_int_equal(status, due);
    }
}

static void in_a_call_that_is_refused(void **state)
{
    (void)state;
    sweep_failing_call(server.kubeconfig, BERTH_NOT_FOUND, "no such thing");
}

/* The server hangs up on TLS, but by then all the credentials have been read. */
static void in_each_kind_of_credential(void **state)
{
    (void)state;
    static const char *const users[] = {"token: a, client-certificate-data: YQ==, client-key: token",
                                        "tokenFile: token"};
    char folder[] = "/tmp/berth-test-XXXXXX", token[64], kubeconfig[64], text[512];
    snprintf(token, sizeof token, "%s/token", mkdtemp(folder));
    snprintf(kubeconfig, sizeof kubeconfig, "%s/kubeconfig", folder);
    put_file(token, "secret\n");
    for (size_t i = 0; i < COUNT_OF(users); i++) {
        snprintf(text, sizeof text,
                 "{current-context: a, contexts: [{name: a, context: {cluster: a, user: a}}], users: [{name: "
                 "a, user: {%s}}], clusters: [{name: a, cluster: {server: 'https://127.0.0.1:%u', "
                 "tls-server-name: 127.0.0.1, certificate-authority-data: YQ==}}]}",
                 users[i], server.port);
        put_file(kubeconfig, text);
        sweep_failing_call(kubeconfig, BERTH_SYSTEM_ERROR, "https://127.0.0.1:");
    }
    assert_true(unlink(token) == 0 && unlink(kubeconfig) == 0 && rmdir(folder) == 0);
}

struct copies {
    char *json[3]; /* of a, b and c */
    bool is_caught_up;
};

static berth_status keep_copy(void *context, const struct api_object *object, berth_error *error)
{
    char **kept = &((struct copies *)context)->json[*object->name - 'a'];
    char *copy = object->deleted ? NULL : strdup(object->json);
    if (!copy && !object->deleted)
        return FAIL_MEMORY(error);
    free(*kept);
    *kept = copy;
    return BERTH_OK;
}

static void note_caught_up(void *context, bool caught_up)
{
    ((struct copies *)context)->is_caught_up = caught_up;
}

/* Returns whether the watch's allocation number `at` was reached. */
static bool follow_to_the_end(size_t at)
{
    struct copies copies = {0};
    const struct api_watcher watcher = {"v1",  "Thing",   "things",       "a=b",
                                        false, keep_copy, note_caught_up, &copies};
    struct api_client *client;
    struct api_watch *watch;
    struct api_server own = {answer}; /* so that no request of the last run is still to be answered */
    has_changed = has_reached_the_end = false;
    api_server_start(&own);
    assert_ok(api_client_open(own.kubeconfig, "test", NULL, &client, &error));
    fail_allocation_of_other_threads(at);
    assert_ok(api_watch_open(client, &watcher, &watch, &error));
    for (int64_t deadline = deadline_in(PATIENCE_MS); !has_reached_the_end && clock_now() < deadline;)
        usleep(1000);
    bool was_reached = stop_failing();
    api_watch_close(watch);
    api_client_close(client);
    api_server_stop(&own);
    assert_true(has_reached_the_end);
    assert_true(copies.is_caught_up || was_reached);
    assert_contains(copies.json[0], "\"uid\":\"1\",\"resourceVersion\":\"4\"");
    assert_null(copies.json[1]);
    assert_contains(copies.json[2], "\"uid\":\"4\",\"resourceVersion\":\"7\"");
    free(copies.json[0]);
    free(copies.json[2]);
    return was_reached;
}

static void a_list_and_a_watch_still_end_with_what_the_server_has(void **state)
{
    (void)state;
    size_t at = 1;
    while (follow_to_the_end(at))
        at++;
    assert_true(at > 20);
}

static void echo(void *context, struct http_exchange *exchange)
{
    (void)context;
    text_puts(&exchange->answer, exchange->body);
}

static void the_http_server_answers_in_full_or_with_an_error(void **state)
{
    (void)state;
    static const struct http_route routes[] = {{"/quick", "text/plain", echo, .post = true},
                                               {"/slow", "text/plain", echo, .post = true, .blocks = true}};
    const struct http_options options = {"127.0.0.1:0", false, LONGEST_BODY, routes, COUNT_OF(routes)};
    CLEANUP(api_response_free) struct api_response response = {0};
    struct http_server *http;
    static char body[LONGEST_BODY + 1];
    memset(body, 'a', LONGEST_BODY);
    char kubeconfig[] = "/tmp/berth-test-XXXXXX";
    SWEEP(NULL, http_server_open(&options, &http, &error));
    SWEEP(NULL, http_server_start(http, &error));
    CLEANUP(close_fd) int file = mkstemp(kubeconfig);
    dprintf(file, KUBECONFIG_FORMAT, http_server_url(http));
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        for (size_t at = 1, was_reached = true; was_reached; at++) {
            fail_allocation_of_other_threads(at);
            berth_status status =
                call(kubeconfig, (struct api_request){"POST", routes[i].path, body}, &response, NULL);
            was_reached = stop_failing();
            assert_int_equal(status, was_reached ? BERTH_SYSTEM_ERROR : BERTH_OK);
            assert_int_equal(response.code / 100, was_reached ? 5 : 2);
        }
        assert_int_equal(response.body.length, LONGEST_BODY);
    }
    http_server_close(http);
    unlink(kubeconfig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(in_a_call),
        cmocka_unit_test(in_a_call_that_is_refused),
        cmocka_unit_test(in_each_kind_of_credential),
        cmocka_unit_test(a_list_and_a_watch_still_end_with_what_the_server_has),
        cmocka_unit_test(the_http_server_answers_in_full_or_with_an_error),
    };
    api_server_start(&server);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    api_server_stop(&server);
    return failures;
}
