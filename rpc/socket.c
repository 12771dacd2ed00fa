#include "rpc/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* A path that is too long for sun_path goes through a descriptor in /proc. */
struct address {
    struct sockaddr_un name;
    int anchor;
};

static void address_close(struct address *address)
{
    close_fd(&address->anchor);
}

/* `anchored` is the length of the part of `path` that exists already. */
static bool address_set(struct address *address, const char *path, size_t anchored)
{
    char *name = address->name.sun_path;
    size_t room = sizeof address->name.sun_path;
    address->name.sun_family = AF_UNIX;
    if (!*path) {
        errno = ENOENT; /* and not a name in the abstract namespace */
        return false;
    }
    if ((size_t)snprintf(name, room, "%s", path) < room)
        return true;

    char existing[PATH_MAX];
    if (anchored && anchored < sizeof existing) {
        *(char *)mempcpy(existing, path, anchored) = '\0';
        address->anchor = open(existing, O_PATH | O_CLOEXEC);
        if (address->anchor < 0)
            return false;
        if ((size_t)snprintf(name, room, "/proc/self/fd/%d%s", address->anchor, path + anchored) < room)
            return true;
    }
    errno = ENAMETOOLONG;
    return false;
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

int rpc_socket_connect(const char *path)
{
    CLEANUP(address_close) struct address address = {.anchor = -1};
    if (!address_set(&address, path, strlen(path)))
        return -1;
    int fd = new_socket();
    if (fd >= 0 && connect(fd, (struct sockaddr *)&address.name, sizeof address.name) < 0)
        close_fd(&fd);
    return fd;
}

berth_status rpc_socket_probe(const char *path, bool *listening, berth_error *error)
{
    CLEANUP(close_fd) int fd = rpc_socket_connect(path);
    if (fd >= 0 || errno == EAGAIN)
        *listening = true;
    else if (errno == ECONNREFUSED || errno == ENOENT || errno == ENOTDIR)
        *listening = false;
    else
        return FAIL_ERRNO(error, "cannot tell whether a server listens on %s", path);
    return BERTH_OK;
}

static berth_status remove_dead_socket(const char *path, berth_error *error)
{
    struct stat file;
    if (lstat(path, &file) < 0)
        return BERTH_OK;
    if (!S_ISSOCK(file.st_mode))
        return FAIL(error, BERTH_CONFLICT, "cannot listen on %s: it exists and is not a socket", path);
    bool listening;
    TRY(rpc_socket_probe(path, &listening, error));
    if (listening)
        return FAIL(error, BERTH_CONFLICT, "another server is listening on %s", path);
    return unlink(path) < 0 && errno != ENOENT ? FAIL_ERRNO(error, "cannot remove %s", path) : BERTH_OK;
}

static bool bind_and_listen(struct rpc_listener *listener)
{
    const char *path = listener->path, *slash = strrchr(path, '/');
    CLEANUP(address_close) struct address address = {.anchor = -1};
    if (!address_set(&address, path, slash ? (size_t)(slash - path) : 0))
        return false;
    listener->fd = new_socket();
    /* Nobody can connect before listen(), so the mode needs no change to the process's umask. */
    return listener->fd >= 0 &&
           bind(listener->fd, (struct sockaddr *)&address.name, sizeof address.name) == 0 &&
           lstat(path, &listener->file) == 0 && chmod(path, S_IRUSR | S_IWUSR) == 0 &&
           listen(listener->fd, SOMAXCONN) == 0;
}

berth_status rpc_listener_open(struct rpc_listener *listener, const char *path, berth_error *error)
{
    *listener = (struct rpc_listener){.fd = -1};
    TRY(remove_dead_socket(path, error));
    listener->path = strdup(path);
    if (!listener->path)
        return FAIL_MEMORY(error);
    if (bind_and_listen(listener))
        return BERTH_OK;
    berth_status status = FAIL_ERRNO(error, "cannot listen on %s", path);
    rpc_listener_close(listener);
    return status;
}

void rpc_listener_close(struct rpc_listener *listener)
{
    struct stat file;
    if (listener->path && lstat(listener->path, &file) == 0 && file.st_dev == listener->file.st_dev &&
        file.st_ino == listener->file.st_ino)
        unlink(listener->path);
    close_fd(&listener->fd);
    free(STEAL(listener->path));
}
