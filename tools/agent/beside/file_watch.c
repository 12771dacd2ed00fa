#include "tools/agent/beside/file_watch.h"

#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

/* The kubelet renames a checkpoint into place. Reading one causes none of these. */
#define CHANGES (IN_MOVED_TO | IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_DELETE_SELF | IN_MOVE_SELF)

berth_status file_watch_open(struct file_watch *watch, berth_error *error)
{
    watch->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    return watch->fd < 0
               ? FAIL_ERRNO(error, "cannot follow the kubelet's files (see fs.inotify.max_user_instances)")
               : BERTH_OK;
}

static bool follow(const struct file_watch *watch, const char *folder, const char *below)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, below);
    return inotify_add_watch(watch->fd, path, CHANGES) >= 0;
}

bool file_watch_renew(const struct file_watch *watch, const struct kubelet *kubelet)
{
    char events[sizeof(struct inotify_event) + PATH_MAX];
    while (read(watch->fd, events, sizeof events) > 0)
        ;
    bool followed = follow(watch, kubelet->folder, "");
    follow(watch, kubelet->devices_root, PLUGINS_FOLDER);
    follow(watch, kubelet->folder, POD_RESOURCES_FOLDER);
    return followed;
}

void file_watch_wait(const struct file_watch *watch, const struct wakeup *wakeup, int64_t deadline)
{
    struct pollfd sources[] = {{watch->fd, POLLIN}, {wakeup->fd, POLLIN}};
    poll(sources, COUNT_OF(sources), poll_timeout(deadline));
}

void file_watch_close(struct file_watch *watch)
{
    close_fd(&watch->fd);
}
