/* One connection to the API server, on libcurl, which keeps it open between requests. For one thread. */
#pragma once

#include "tools/common/apiclient/client.h"
#include "tools/common/apiclient/credentials.h"

struct connection;

/* `credentials` is borrowed. */
MUST_USE berth_status connection_open(const struct credentials *credentials, const char *program,
                                      struct connection **connection, berth_error *error);

/* Succeeds with any complete answer, whatever its code. Gives up when `stop` is raised. */
MUST_USE berth_status connection_send(struct connection *connection, const struct api_request *request,
                                      const struct wakeup *stop, struct api_response *response,
                                      berth_error *error);

/* The last answer's Retry-After in seconds, or 0. */
int64_t connection_retry_after(const struct connection *connection);

void connection_close(struct connection *connection);
DEFINE_CLEANUP(struct connection *, connection_close)
