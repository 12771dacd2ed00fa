#include "tools/common/apiclient/client.h"

#include <curl/curl.h>
#include <unistd.h>

#include "base/document/document.h"
#include "tools/common/apiclient/connection.h"

enum {
    USUAL_TIMEOUT_MS = 30000,
    MOST_IDLE = 32,
    LONGEST_RETRY_SECONDS = 60,
    FIRST_BACKOFF_MS = 100,
    LONGEST_BACKOFF_MS = 10000,
    LONGEST_MESSAGE = 64 << 10,
};

struct api_client {
    struct credentials credentials;
    const char *program;
    const berth_log *log;
    struct wakeup stop;
    pthread_mutex_t lock; /* covers the idle connections */
    struct connection *idle[MOST_IDLE];
    size_t idle_count;
};

DEFINE_CLEANUP(struct api_client *, api_client_close)

/* A file that is missing now is a mistake in the setup, and is better said at the start than on each try. */
static berth_status check_files(const struct credentials *credentials, berth_error *error)
{
    const char *const files[] = {credentials->token.file, credentials->authority.file,
                                 credentials->certificate.file, credentials->key.file};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i] && access(files[i], R_OK) < 0)
            return FAIL_ERRNO(error, "cannot log in to %s: %s", credentials->server, files[i]);
    return BERTH_OK;
}

berth_status api_client_open(const char *kubeconfig, const char *program, const berth_log *log,
                             struct api_client **opened, berth_error *error)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return FAIL(error, BERTH_SYSTEM_ERROR, "libcurl cannot start");
    CLEANUP(api_client_closep) struct api_client *client = malloc(sizeof *client);
    if (!client) {
        curl_global_cleanup();
        return FAIL_MEMORY(error);
    }
    *client = (struct api_client){.program = program, .log = log, .lock = PTHREAD_MUTEX_INITIALIZER};
    TRY(wakeup_open(&client->stop, error));
    TRY(credentials_open(&client->credentials, kubeconfig, error));
    TRY(check_files(&client->credentials, error));
    TRY(connection_open(&client->credentials, program, &client->idle[0], error));
    client->idle_count = 1;
    if (client->credentials.insecure)
        log_printf(log, BERTH_LOG_WARNING, "%s has insecure-skip-tls-verify, so anyone can pose as %s",
                   kubeconfig, client->credentials.server);
    *opened = STEAL(client);
    return BERTH_OK;
}

void api_client_interrupt(struct api_client *client)
{
    if (client)
        wakeup_raise(&client->stop);
}

bool api_client_sleep(struct api_client *client, int64_t deadline)
{
    return !wakeup_wait(&client->stop, deadline);
}

const berth_log *api_client_log(const struct api_client *client)
{
    return client->log;
}

void api_client_close(struct api_client *client)
{
    if (!client)
        return;
    while (client->idle_count)
        connection_close(client->idle[--client->idle_count]);
    wakeup_close(&client->stop);
    credentials_free(&client->credentials);
    free(client);
    curl_global_cleanup();
}

void api_response_free(struct api_response *response)
{
    text_free(&response->body);
}

static struct connection *take_idle(struct api_client *client)
{
    LOCK(&client->lock);
    return client->idle_count ? client->idle[--client->idle_count] : NULL;
}

static void keep_idle(struct api_client *client, struct connection **connection)
{
    LOCK(&client->lock);
    if (client->idle_count < MOST_IDLE)
        client->idle[client->idle_count++] = STEAL(*connection);
}

static berth_status status_for(int code)
{
    if (code == API_NOT_FOUND)
        return BERTH_NOT_FOUND;
    if (code == API_CONFLICT)
        return BERTH_CONFLICT;
    bool may_pass = code >= API_SERVER_ERROR || code == API_UNAUTHORIZED || code == API_TOO_MANY_REQUESTS;
    return may_pass ? BERTH_SYSTEM_ERROR : BERTH_BAD_INPUT;
}

/* The body is a Status, or else a proxy's own words. */
static berth_status report_refusal(const struct api_response *response, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const struct doc_source source = {"the answer"};
    const struct doc_node *status = NULL, *message = NULL;
    const char *body = text_string(&response->body);
    if (doc_parse_one(&source, body, MIN(response->body.length, LONGEST_MESSAGE), &arena, &status) ==
        BERTH_OK)
        message = doc_get(status, "message");
    const char *words = message && message->text ? message->text : body;
    return FAIL(error, status_for(response->code), "the API server answers %d: %.*s", response->code,
                (int)strcspn(words, "\r\n"), words);
}

/* False when the deadline, or an interruption, comes first. */
static bool wait_as_asked(struct api_client *client, const struct connection *connection, int64_t deadline)
{
    int64_t seconds = MIN(MAX(connection_retry_after(connection), 1), LONGEST_RETRY_SECONDS);
    int64_t again = deadline_in((unsigned)seconds * 1000);
    return again < deadline && api_client_sleep(client, again);
}

berth_status api_call(struct api_client *client, const struct api_request *given,
                      struct api_response *response, berth_error *error)
{
    CLEANUP(api_response_free) struct api_response unwanted = {0};
    CLEANUP(connection_closep) struct connection *connection = take_idle(client);
    struct api_request request = *given;
    if (!request.deadline)
        request.deadline = deadline_in(USUAL_TIMEOUT_MS);
    if (!response)
        response = &unwanted;
    *response = (struct api_response){.body = response->body};
    if (!api_client_sleep(client, 0))
        return FAIL(error, BERTH_SYSTEM_ERROR, "%s is stopping", client->program);
    if (!connection)
        TRY(connection_open(&client->credentials, client->program, &connection, error));
    do {
        text_clear(&response->body);
        TRY(connection_send(connection, &request, &client->stop, response, error));
    } while (response->code == API_TOO_MANY_REQUESTS && wait_as_asked(client, connection, request.deadline));
    /* A renewed client certificate takes a new connection. */
    if (response->code != API_UNAUTHORIZED)
        keep_idle(client, &connection);
    return response->code / 100 == API_OK / 100 ? BERTH_OK : report_refusal(response, error);
}

void api_put_escaped(struct text *path, const char *word)
{
    char *escaped = curl_easy_escape(NULL, word, 0);
    path->failed |= !escaped;
    if (escaped)
        text_puts(path, escaped);
    curl_free(escaped);
}

void api_put_pod_path(struct text *path, const char *namespace_name, const char *name)
{
    text_puts(path, "/api/v1/namespaces/");
    api_put_escaped(path, namespace_name);
    text_puts(path, "/pods/");
    api_put_escaped(path, name);
}

int64_t api_backoff(unsigned failures)
{
    int64_t pause = FIRST_BACKOFF_MS * MILLISECOND;
    for (unsigned i = 1; i < failures && pause < LONGEST_BACKOFF_MS * MILLISECOND; i++)
        pause *= 2;
    pause = MIN(pause, LONGEST_BACKOFF_MS * MILLISECOND);
    int64_t now = clock_now();
    return pause - (int64_t)(hash_bytes(&now, sizeof now) % (uint64_t)(pause / 2));
}
