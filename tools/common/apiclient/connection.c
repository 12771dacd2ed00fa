#include "tools/common/apiclient/connection.h"

#include <curl/curl.h>
#include <limits.h>

#include "base/document/document.h"

enum {
    CONNECT_TIMEOUT_MS = 10000,
    KEEPALIVE_IDLE_SECONDS = 30,
    KEEPALIVE_INTERVAL_SECONDS = 5,
    MOST_MEBIBYTES = 32,
    FIRST_REDIRECTION = 300,
};

struct connection {
    const struct credentials *credentials;
    CURLM *multi; /* holds the open socket */
    CURL *easy;
    char *server; /* the URL that the certificate is checked against */
    struct curl_slist *connect_to;
    char problem[CURL_ERROR_SIZE];
    const struct api_request *request;
    struct api_response *response;
};

DEFINE_CLEANUP(struct curl_slist *, curl_slist_free_all)
DEFINE_CLEANUP(CURLU *, curl_url_cleanup)
DEFINE_CLEANUP(char *, curl_free)

/* An option that this libcurl lacks must not be passed over: it may be the one that checks the server. */
#define SET(option, value)                                                                                   \
    TRY(check_option(curl_easy_setopt(connection->easy, option, value), #option, error))

static berth_status check_option(CURLcode code, const char *option, berth_error *error)
{
    return code == CURLE_OK
               ? BERTH_OK
               : FAIL(error, BERTH_SYSTEM_ERROR, "libcurl refuses %s: %s", option, curl_easy_strerror(code));
}

static berth_status append_line(struct curl_slist **list, const char *start, const char *rest,
                                berth_error *error)
{
    CLEANUP(text_free) struct text line = {0};
    text_printf(&line, "%s%s", start, rest);
    struct curl_slist *longer = line.failed ? NULL : curl_slist_append(*list, line.data);
    if (!longer)
        return FAIL_MEMORY(error);
    *list = longer;
    return BERTH_OK;
}

/* libcurl checks the certificate against the URL's host. So tls-server-name goes into the URL, and the
 * connection is diverted to the real host. */
static berth_status set_server(struct connection *connection, berth_error *error)
{
    const struct credentials *credentials = connection->credentials;
    if (!credentials->server_name)
        return BERTH_OK;
    CLEANUP(curl_url_cleanupp) CURLU *url = curl_url();
    CLEANUP(curl_freep) char *host = NULL;
    if (!url || curl_url_set(url, CURLUPART_URL, credentials->server, 0) ||
        curl_url_get(url, CURLUPART_HOST, &host, 0) ||
        curl_url_set(url, CURLUPART_HOST, credentials->server_name, 0) ||
        curl_url_get(url, CURLUPART_URL, &connection->server, 0))
        return FAIL(error, BERTH_BAD_INPUT, "the server %s and the tls-server-name %s do not make a URL",
                    credentials->server, credentials->server_name);
    char *last = strchr(connection->server, '\0') - 1;
    if (*last == '/')
        *last = '\0';
    CLEANUP(text_free) struct text target = {0};
    text_printf(&target, "%s:", host);
    TRY(target.failed ? FAIL_MEMORY(error) : append_line(&connection->connect_to, "::", target.data, error));
    SET(CURLOPT_CONNECT_TO, connection->connect_to);
    return BERTH_OK;
}

static berth_status set_pem(struct connection *connection, const struct credential *pem,
                            CURLoption file_option, CURLoption blob_option, berth_error *error)
{
    if (pem->text)
        SET(blob_option, (&(struct curl_blob){(void *)pem->text, strlen(pem->text), CURL_BLOB_COPY}));
    else if (pem->file)
        SET(file_option, pem->file);
    return BERTH_OK;
}

static berth_status set_tls(struct connection *connection, berth_error *error)
{
    const struct credentials *credentials = connection->credentials;
    if (credentials->authority.text || credentials->authority.file) {
        /* Without this, libcurl would trust the system's authorities as well as the cluster's. */
        SET(CURLOPT_CAINFO, NULL);
        SET(CURLOPT_CAPATH, NULL);
    }
    SET(CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    SET(CURLOPT_SSL_VERIFYPEER, credentials->insecure ? 0L : 1L);
    SET(CURLOPT_SSL_VERIFYHOST, credentials->insecure ? 0L : 2L);
    TRY(set_pem(connection, &credentials->authority, CURLOPT_CAINFO, CURLOPT_CAINFO_BLOB, error));
    TRY(set_pem(connection, &credentials->certificate, CURLOPT_SSLCERT, CURLOPT_SSLCERT_BLOB, error));
    return set_pem(connection, &credentials->key, CURLOPT_SSLKEY, CURLOPT_SSLKEY_BLOB, error);
}

static int response_code(const struct connection *connection)
{
    long code = 0;
    curl_easy_getinfo(connection->easy, CURLINFO_RESPONSE_CODE, &code);
    return (int)code;
}

static size_t take_bytes(char *bytes, size_t one, size_t length, void *context)
{
    (void)one;
    const struct connection *connection = context;
    const struct api_request *request = connection->request;
    struct api_response *response = connection->response;
    if (request->receive && response_code(connection) < FIRST_REDIRECTION)
        return request->receive(request->context, bytes, length) ? length : 0;
    response->too_large = response->body.length + length > (size_t)MOST_MEBIBYTES << 20;
    if (!response->too_large)
        text_append(&response->body, bytes, length);
    return response->too_large || response->body.failed ? 0 : length;
}

berth_status connection_open(const struct credentials *credentials, const char *program,
                             struct connection **opened, berth_error *error)
{
    CLEANUP(connection_closep) struct connection *connection = calloc(1, sizeof *connection);
    if (!connection || !(connection->multi = curl_multi_init()) || !(connection->easy = curl_easy_init()))
        return FAIL_MEMORY(error);
    connection->credentials = credentials;
    SET(CURLOPT_ERRORBUFFER, connection->problem);
    SET(CURLOPT_WRITEFUNCTION, take_bytes);
    SET(CURLOPT_WRITEDATA, connection);
    SET(CURLOPT_USERAGENT, program);
    /* libcurl must not resolve a name such as "..", which would lead to another object. */
    SET(CURLOPT_PATH_AS_IS, 1L);
    SET(CURLOPT_NOSIGNAL, 1L);
    SET(CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    /* Empty strings, unlike NULL, override https_proxy and no_proxy of the environment. */
    SET(CURLOPT_PROXY, credentials->proxy);
    SET(CURLOPT_NOPROXY, "");
    SET(CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    /* A quiet watch cannot otherwise tell that the server's machine has gone. */
    SET(CURLOPT_TCP_KEEPALIVE, 1L);
    SET(CURLOPT_TCP_KEEPIDLE, (long)KEEPALIVE_IDLE_SECONDS);
    SET(CURLOPT_TCP_KEEPINTVL, (long)KEEPALIVE_INTERVAL_SECONDS);
    TRY(set_server(connection, error));
    TRY(set_tls(connection, error));
    *opened = STEAL(connection);
    return BERTH_OK;
}

/* A token's file is replaced while a pod runs, so it is read for each request. Plain HTTP gets no token. */
static berth_status add_token(const struct credentials *credentials, struct curl_slist **headers,
                              berth_error *error)
{
    const struct credential *source = &credentials->token;
    if ((!source->file && !source->text) || !starts_with(credentials->server, "https:"))
        return BERTH_OK;
    CLEANUP(freep) char *bytes = NULL;
    if (source->file)
        TRY(error_wrap(error, doc_read_file(source->file, &bytes, &(size_t){0}, error), "the token"));
    else if (!(bytes = strdup(source->text)))
        return FAIL_MEMORY(error);
    char *rest;
    const char *token = strtok_r(bytes, " \t\r\n", &rest);
    if (!token || strtok_r(NULL, " \t\r\n", &rest))
        return FAIL(error, BERTH_SYSTEM_ERROR, "the token in %s is empty, or more than one word",
                    source->file ? source->file : "the kubeconfig");
    return append_line(headers, "Authorization: Bearer ", token, error);
}

static berth_status set_request(struct connection *connection, struct curl_slist **headers,
                                berth_error *error)
{
    const struct api_request *request = connection->request;
    CLEANUP(text_free) struct text url = {0};
    text_puts(&url, connection->server ? connection->server : connection->credentials->server);
    text_puts(&url, request->path);
    if (url.failed)
        return FAIL_MEMORY(error);
    SET(CURLOPT_URL, url.data);
    TRY(add_token(connection->credentials, headers, error));
    TRY(append_line(headers, "Accept: ", "application/json", error));
    TRY(append_line(headers, "Expect:", "", error)); /* saves a round trip before a large body */
    if (request->body) {
        TRY(append_line(headers, "Content-Type: ",
                        request->content_type ? request->content_type : "application/json", error));
        SET(CURLOPT_POSTFIELDS, request->body);
    } else {
        SET(CURLOPT_HTTPGET, 1L);
    }
    SET(CURLOPT_HTTPHEADER, *headers);
    SET(CURLOPT_CUSTOMREQUEST, request->method);
    int left = poll_timeout(request->deadline);
    SET(CURLOPT_TIMEOUT_MS, left < 0 ? 0L : (long)MAX(left, 1)); /* 0 is no limit */
    return BERTH_OK;
}

static CURLcode transfer(CURLM *multi, const struct wakeup *stop)
{
    struct curl_waitfd stopping = {stop->fd, CURL_WAIT_POLLIN};
    int running;
    while (curl_multi_perform(multi, &running) == CURLM_OK) {
        if (!running) {
            const CURLMsg *done = curl_multi_info_read(multi, &running);
            return done ? done->data.result : CURLE_OUT_OF_MEMORY;
        }
        if (curl_multi_poll(multi, &stopping, 1, INT_MAX, NULL) != CURLM_OK)
            break;
        if (stopping.revents)
            return CURLE_ABORTED_BY_CALLBACK;
    }
    return CURLE_OUT_OF_MEMORY;
}

berth_status connection_send(struct connection *connection, const struct api_request *request,
                             const struct wakeup *stop, struct api_response *response, berth_error *error)
{
    CLEANUP(curl_slist_free_allp) struct curl_slist *headers = NULL;
    connection->request = request;
    connection->response = response;
    connection->problem[0] = '\0';
    TRY(set_request(connection, &headers, error));
    if (curl_multi_add_handle(connection->multi, connection->easy) != CURLM_OK)
        return FAIL_MEMORY(error);
    CURLcode result = transfer(connection->multi, stop);
    response->code = response_code(connection);
    curl_multi_remove_handle(connection->multi, connection->easy);
    if (response->too_large)
        return FAIL(error, BERTH_SYSTEM_ERROR, "the API server's answer passes the limit of %d MiB",
                    MOST_MEBIBYTES);
    if (result == CURLE_OUT_OF_MEMORY || response->body.failed)
        return FAIL_MEMORY(error);
    return result == CURLE_OK ? BERTH_OK
                              : FAIL(error, BERTH_SYSTEM_ERROR, "%s: %s", connection->credentials->server,
                                     *connection->problem ? connection->problem : curl_easy_strerror(result));
}

int64_t connection_retry_after(const struct connection *connection)
{
    curl_off_t seconds = 0;
    curl_easy_getinfo(connection->easy, CURLINFO_RETRY_AFTER, &seconds);
    return seconds;
}

void connection_close(struct connection *connection)
{
    curl_easy_cleanup(connection->easy);
    curl_multi_cleanup(connection->multi);
    curl_slist_free_all(connection->connect_to);
    curl_free(connection->server);
    free(connection);
}
