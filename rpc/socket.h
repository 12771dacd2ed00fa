/* Unix sockets at paths of any length. Descriptors are non-blocking and close-on-exec. */
#pragma once

#include <sys/stat.h>

#include "base/os.h"

/* Whether a server is there. Fails when that cannot be told, as with another user's socket. */
MUST_USE berth_status rpc_socket_probe(const char *path, bool *listening, berth_error *error);

/* A connected descriptor, or -1 with errno set; EAGAIN means that the server's backlog is full. */
int rpc_socket_connect(const char *path);

struct rpc_listener {
    int fd; /* -1 when closed */
    char *path;
    struct stat file;
};

/* Makes a socket for its owner only, in place of a dead one. BERTH_CONFLICT if a server is there. */
MUST_USE berth_status rpc_listener_open(struct rpc_listener *listener, const char *path, berth_error *error);

/* Removes the file too, unless it has become another's. */
void rpc_listener_close(struct rpc_listener *listener);
