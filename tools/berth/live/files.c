#include "tools/berth/live/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/document/document.h"
#include "base/os.h"

berth_status read_whole_file(const char *path, struct text *content, berth_error *error)
{
    CLEANUP(freep) char *bytes = NULL;
    size_t length;
    TRY(doc_read_file(path, &bytes, &length, error));
    text_clear(content);
    text_append(content, bytes, length);
    return content->failed ? FAIL_MEMORY(error) : BERTH_OK;
}

static bool copy_owner_and_mode(int fd, const char *path)
{
    struct stat old;
    if (stat(path, &old) < 0)
        return true;
    return (fchown(fd, old.st_uid, old.st_gid) == 0 || errno == EPERM) &&
           fchmod(fd, old.st_mode & ACCESSPERMS) == 0;
}

berth_status replace_file(const char *path, const char *bytes, size_t length, mode_t mode, berth_error *error)
{
    CLEANUP(text_free) struct text draft = {0};
    text_printf(&draft, "%s.%d.new", path, getpid());
    if (draft.failed)
        return FAIL_MEMORY(error);
    CLEANUP(close_fd) int fd = open(draft.data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd >= 0 && copy_owner_and_mode(fd, path) && write_all(fd, bytes, length) && fsync(fd) == 0 &&
        rename(draft.data, path) == 0)
        return BERTH_OK;
    berth_status status = FAIL_ERRNO(error, "cannot write %s", path);
    if (fd >= 0)
        unlink(draft.data);
    return status;
}

bool may_exist(const char *path)
{
    return access(path, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR);
}
