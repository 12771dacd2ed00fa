#include "tools/berth/live/destination.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/files.h"

/* Under sudo, what is written belongs to the user, who will want to read it and add to it. */
static berth_status hand_over(const char *path, berth_error *error)
{
    const char *user = getenv("SUDO_UID"), *group = getenv("SUDO_GID");
    if (geteuid() != 0 || !user || !group ||
        lchown(path, (uid_t)strtoul(user, NULL, 10), (gid_t)strtoul(group, NULL, 10)) == 0)
        return BERTH_OK;
    /* Not every file system has owners. */
    return errno == EPERM || errno == EINVAL ? BERTH_OK : FAIL_ERRNO(error, "%s", path);
}

static berth_status note_made(struct destination *destination, const char *path, berth_error *error)
{
    const char **slot = ARENA_PUSH(&destination->arena, destination->made, destination->made_count);
    return slot && (*slot = path) ? BERTH_OK : FAIL_MEMORY(error);
}

static berth_status make_folder(struct destination *destination, const char *path, berth_error *error)
{
    bool is_new = !may_exist(path);
    if (is_new)
        TRY(note_made(destination, path, error));
    TRY(ensure_folder(path, ACCESSPERMS, error));
    return is_new ? hand_over(path, error) : BERTH_OK;
}

berth_status destination_write(struct destination *destination, const char *name, const char *bytes,
                               size_t length, mode_t mode, berth_error *error)
{
    const char *path = arena_printf(&destination->arena, "%s/%s", destination->folder, name);
    const char *parent =
        path ? arena_strndup(&destination->arena, path, (size_t)(strrchr(path, '/') - path)) : NULL;
    if (!parent)
        return FAIL_MEMORY(error);
    TRY(make_folder(destination, destination->folder, error));
    TRY(make_folder(destination, parent, error));
    if (!may_exist(path))
        TRY(note_made(destination, path, error));
    TRY(replace_file(path, bytes, length, mode, error));
    say_text(destination->out, PLAIN, path);
    text_puts(&destination->out->text, "\n");
    return destination->out->text.failed ? FAIL_MEMORY(error) : hand_over(path, error);
}

void destination_free(struct destination *destination)
{
    if (!destination->complete)
        for (size_t i = destination->made_count; i--;)
            remove(destination->made[i]);
    arena_free(&destination->arena);
}
