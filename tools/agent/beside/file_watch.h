/* Tells when the kubelet's checkpoints, its configuration beside them, or its socket may have changed. */
#pragma once

#include "base/os.h"
#include "tools/common/kubelet/kubelet.h"

struct file_watch {
    int fd;
};

MUST_USE berth_status file_watch_open(struct file_watch *watch, berth_error *error);

/* Follows the kubelet's folders, and forgets what has happened so far. Call it before each reading, since
 * they come and go. False when its own folder cannot be followed. */
bool file_watch_renew(const struct file_watch *watch, const struct kubelet *kubelet);

/* Returns when a file has changed, `wakeup` is raised, or the deadline has come. */
void file_watch_wait(const struct file_watch *watch, const struct wakeup *wakeup, int64_t deadline);

void file_watch_close(struct file_watch *watch);
