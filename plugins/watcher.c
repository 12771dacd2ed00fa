/* Every inotify event starts a whole scan, so renames and a queue overflow need no cases of their own. */
#include "plugins/watcher.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "plugins/call.h"
#include "plugins/registration.h"

enum {
    DEEPEST_FOLDER = 16,
    FIRST_RETRY_MS = 100,
    LONGEST_RETRY_MS = 60000,
    ARRIVALS = IN_CREATE | IN_MOVED_TO | IN_ONLYDIR,
    CHANGES = ARRIVALS | IN_DELETE | IN_MOVED_FROM | IN_MOVE_SELF,
};

struct found_socket {
    const char *path;
    ino_t inode;
    int64_t made; /* tells a socket from an earlier one whose inode it got */
    bool started;
};

struct scan {
    struct arena arena;
    struct found_socket *sockets;
    size_t count;
};

struct watcher {
    struct plugin_manager *manager;
    pthread_t thread;
    int inotify;
    struct scan known;
};

static void scan_free(struct scan *scan)
{
    arena_free(&scan->arena);
}

static berth_status note_socket(struct scan *scan, const char *path, const struct stat *file,
                                berth_error *error)
{
    struct found_socket *found = ARENA_PUSH(&scan->arena, scan->sockets, scan->count);
    if (!found)
        return FAIL_MEMORY(error);
    int64_t made = (int64_t)((uint64_t)file->st_mtim.tv_sec * 1000 * MILLISECOND + file->st_mtim.tv_nsec);
    *found = (struct found_socket){path, file->st_ino, made};
    return BERTH_OK;
}

/* A folder that has just gone, or that is another user's, must not keep the others from being seen. */
static berth_status skip_folder(const struct watcher *watcher, const char *path, berth_error *error)
{
    if (errno == EACCES)
        log_printf(&watcher->manager->log, BERTH_LOG_WARNING, "no permission to look for plugins in %s",
                   path);
    else if (errno != ENOENT && errno != ENOTDIR)
        return FAIL_ERRNO(error, "cannot watch %s", path);
    return BERTH_OK;
}

static berth_status scan_folder(const struct watcher *watcher, struct scan *scan, const char *path,
                                unsigned depth, berth_error *error)
{
    /* Watched before it is read, so that nothing falls between the two. */
    if (inotify_add_watch(watcher->inotify, path, CHANGES) < 0)
        return skip_folder(watcher, path, error);
    CLEANUP(closedirp) DIR *folder = opendir(path);
    if (!folder)
        return skip_folder(watcher, path, error);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] == '.')
            continue;
        const char *child = arena_printf(&scan->arena, "%s/%s", path, entry->d_name);
        if (!child)
            return FAIL_MEMORY(error);
        struct stat file;
        if (lstat(child, &file) == 0 && S_ISDIR(file.st_mode) && depth < DEEPEST_FOLDER)
            TRY(scan_folder(watcher, scan, child, depth + 1, error));
        else if (stat(child, &file) == 0 && S_ISSOCK(file.st_mode))
            TRY(note_socket(scan, child, &file, error));
    }
    return BERTH_OK;
}

/* The oldest first, so that the newest of a driver's sockets registers last. */
static int compare_sockets(const void *left, const void *right)
{
    const struct found_socket *a = left, *b = right;
    if (a->made != b->made)
        return a->made < b->made ? -1 : 1;
    return a->inode != b->inode ? (a->inode < b->inode ? -1 : 1) : strcmp(a->path, b->path);
}

static void dismiss_vanished(const struct watcher *watcher, struct scan *scan)
{
    for (size_t i = 0; i < watcher->known.count; i++) {
        const struct found_socket *before = &watcher->known.sockets[i];
        struct found_socket *still =
            scan->count ? bsearch(before, scan->sockets, scan->count, sizeof *before, compare_sockets) : NULL;
        if (still)
            still->started = before->started;
        else
            plugins_dismiss(watcher->manager, before->path);
    }
}

static berth_status rescan(struct watcher *watcher, berth_error *error)
{
    struct plugin_manager *manager = watcher->manager;
    CLEANUP(scan_free) struct scan scan = {0};
    TRY(scan_folder(watcher, &scan, manager->registry_folder, 0, error));
    if (scan.count)
        qsort(scan.sockets, scan.count, sizeof *scan.sockets, compare_sockets);
    dismiss_vanished(watcher, &scan);
    scan_free(&watcher->known);
    watcher->known = scan;
    scan = (struct scan){0};

    for (size_t i = 0; i < watcher->known.count; i++) {
        struct found_socket *found = &watcher->known.sockets[i];
        if (!found->started)
            TRY(plugins_start(manager, found->path, UNKNOWN_PLUGIN, registration_attempt, error));
        found->started = true;
    }
    return BERTH_OK;
}

/* Returns when to scan again without an event. `pause` is the last one after a failure, or 0. */
static int64_t rescan_or_retry_later(struct watcher *watcher, unsigned *pause)
{
    berth_error error = BERTH_ERROR_INIT;
    bool failed = rescan(watcher, &error) != BERTH_OK;
    if (failed && !wakeup_wait(&watcher->manager->stop, 0))
        log_printf(&watcher->manager->log, BERTH_LOG_ERROR, "plugins may go unnoticed: %s", error.message);
    *pause = failed ? MIN(MAX(2 * *pause, FIRST_RETRY_MS), LONGEST_RETRY_MS) : 0;
    return deadline_in(*pause);
}

static void *watch(void *argument)
{
    struct watcher *watcher = argument;
    struct plugin_manager *manager = watcher->manager;
    struct pollfd watched[] = {
        {manager->stop.fd, POLLIN}, {manager->plugin_finished.fd, POLLIN}, {watcher->inotify, POLLIN}};
    unsigned pause = 0;
    for (int64_t due = 0; !watched[0].revents; poll(watched, COUNT_OF(watched), poll_timeout(due))) {
        wakeup_lower(&manager->plugin_finished);
        plugins_reap(manager, false);
        char events[4096];
        if (read(watcher->inotify, events, sizeof events) > 0 || clock_now() >= due)
            due = rescan_or_retry_later(watcher, &pause);
    }
    return NULL;
}

static void watcher_free(struct watcher *watcher)
{
    close_fd(&watcher->inotify);
    scan_free(&watcher->known);
    free(watcher);
}
DEFINE_CLEANUP(struct watcher *, watcher_free)

berth_status watcher_start(struct plugin_manager *manager, berth_error *error)
{
    CLEANUP(watcher_freep) struct watcher *watcher = malloc(sizeof *watcher);
    if (!watcher)
        return FAIL_MEMORY(error);
    *watcher = (struct watcher){.manager = manager, .inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
    /* The root is watched for the registry being made anew. */
    if (watcher->inotify < 0 || inotify_add_watch(watcher->inotify, manager->root, ARRIVALS) < 0)
        return FAIL_ERRNO(error, "cannot watch %s with inotify", manager->root);
    TRY(thread_start(&watcher->thread, "berth-registry", watch, watcher, error));
    manager->watcher = STEAL(watcher);
    return BERTH_OK;
}

void watcher_close(struct watcher *watcher)
{
    if (!watcher)
        return;
    pthread_join(watcher->thread, NULL);
    watcher_free(watcher);
}
