/* Requests to a Kubernetes API server, for daemons. Any thread may call. No proxy is used but the
 * kubeconfig's own, and no redirection is followed. */
#pragma once

#include "base/os.h"
#include "base/text.h"

#define API_MERGE_PATCH "application/merge-patch+json"
#define API_APPLY_PATCH "application/apply-patch+yaml"
#define API_JSON_PATCH "application/json-patch+json"

enum {
    API_OK = 200,
    API_UNAUTHORIZED = 401,
    API_FORBIDDEN = 403,
    API_NOT_FOUND = 404,
    API_CONFLICT = 409,
    API_GONE = 410,
    API_TOO_MANY_REQUESTS = 429,
    API_SERVER_ERROR = 500,
    API_GATEWAY_TIMEOUT = 504,
};

struct api_client;

/* With a NULL `kubeconfig` it takes the pod's service account. `program` is the user agent, from which the
 * server names the manager of fields. Both it and `log` are borrowed. Call it before other threads start. It
 * sends nothing, so it succeeds while the server is away. */
MUST_USE berth_status api_client_open(const char *kubeconfig, const char *program, const berth_log *log,
                                      struct api_client **client, berth_error *error);

/* Makes running and later requests fail at once, and ends every watch. Takes NULL. */
void api_client_interrupt(struct api_client *client);

/* Waits until the deadline. False, at once, when the client is interrupted. */
bool api_client_sleep(struct api_client *client, int64_t deadline);

const berth_log *api_client_log(const struct api_client *client);

/* No request may be running, and no watch open. Takes NULL. */
void api_client_close(struct api_client *client);

struct api_request {
    const char *method;
    const char *path;         /* with its query; see api_put_escaped */
    const char *body;         /* may be NULL */
    const char *content_type; /* NULL: JSON */
    int64_t deadline;         /* 0: in 30 s */
    /* If set, gets a successful answer's bytes as they come, in place of the response. False ends it. */
    bool (*receive)(void *context, const char *bytes, size_t length);
    void *context;
};

/* Zero is empty. */
struct api_response {
    int code;       /* 0 when there was no answer */
    bool too_large; /* for the limit of 32 MiB */
    struct text body;
};

void api_response_free(struct api_response *response);

/* Sends a request, and again after each 429 whose Retry-After ends before the deadline. `response` may be
 * NULL. Fails, with the server's own message, as BERTH_NOT_FOUND for 404, BERTH_CONFLICT for 409,
 * BERTH_BAD_INPUT where it refuses the request itself, and BERTH_SYSTEM_ERROR where a later try may succeed.
 */
MUST_USE berth_status api_call(struct api_client *client, const struct api_request *request,
                               struct api_response *response, berth_error *error);

/* Appends a name or a query's value to a path. */
void api_put_escaped(struct text *path, const char *word);

/* Appends /api/v1/namespaces/NAMESPACE/pods/NAME. */
void api_put_pod_path(struct text *path, const char *namespace_name, const char *name);

/* The pause before the next try, in nanoseconds: it doubles from 0.1 s to 10 s with the number of failures
 * so far, and varies, so that the nodes of a cluster do not all come back at once. */
int64_t api_backoff(unsigned failures);
