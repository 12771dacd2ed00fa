#include "topology/machine/read/sysfs.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/document/document.h"
#include "base/id_list.h"
#include "base/os.h"

enum {
    LARGEST_FILE = 64 << 10
};

static bool means_absent(int code)
{
    return code == ENOENT || code == ENOTDIR;
}

static berth_status read_if_there(struct sysfs *sysfs, struct sysfs_file *file)
{
    berth_error *error = sysfs->builder->error;
    struct stat status;
    if (stat(file->path, &status) != 0)
        return means_absent(errno) ? BERTH_OK : FAIL_ERRNO(error, "%s", file->path);
    if (!S_ISREG(status.st_mode) || status.st_size > LARGEST_FILE)
        return FAIL_AT(error, file->path, 0, "is not the small file that Linux has here");
    CLEANUP(freep) char *bytes = NULL;
    size_t length;
    TRY(doc_read_file(file->path, &bytes, &length, error));
    /* Copies of /sys made with tar are padded with zero bytes. */
    length = strnlen(bytes, length);
    while (length && isspace((unsigned char)bytes[length - 1]))
        length--;
    file->text = arena_strndup(&sysfs->arena, bytes, length);
    return file->text ? BERTH_OK : FAIL_MEMORY(error);
}

berth_status sysfs_read(struct sysfs *sysfs, struct sysfs_file *file, const char *format, ...)
{
    char relative[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(relative, sizeof relative, format, arguments);
    va_end(arguments);
    *file = (struct sysfs_file){.path = arena_printf(&sysfs->arena, "%s/%s", sysfs->root, relative)};
    return file->path ? read_if_there(sysfs, file) : FAIL_MEMORY(sysfs->builder->error);
}

berth_status sysfs_number(const struct sysfs *sysfs, const struct sysfs_file *file, int base, int64_t *number)
{
    if (!file->text)
        return BERTH_OK;
    char *end;
    *number = strtoll(file->text, &end, base);
    if (end == file->text || *end || *number < -1 || *number >= UINT32_MAX)
        return FAIL_AT(sysfs->builder->error, file->path, 0, "expected a number, found \"%.40s\"",
                       file->text);
    return BERTH_OK;
}

berth_status sysfs_list(struct sysfs *sysfs, const struct sysfs_file *file, struct mask *set)
{
    berth_error *error = sysfs->builder->error;
    if (!file->text)
        return BERTH_OK;
    CLEANUP(arena_free) struct arena arena = {0};
    berth_id_list list;
    TRY(error_wrap(error, id_list_parse(file->text, &arena, &list, error), "%s", file->path));
    *set = (struct mask){0};
    for (size_t i = 0; i < list.count; i++) {
        if (list.ids[i] >= BERTH_MAX_CPUS)
            return FAIL_AT(error, file->path, 0, "past the limit of %d CPUs", BERTH_MAX_CPUS);
        bits_set(set->words, list.ids[i]);
    }
    return BERTH_OK;
}

berth_status sysfs_set(struct sysfs *sysfs, const char *folder, const char *mask_name, const char *list_name,
                       struct mask *set)
{
    struct sysfs_file file;
    *set = (struct mask){0};
    TRY(sysfs_read(sysfs, &file, "%s/%s", folder, mask_name));
    if (!file.text) {
        TRY(sysfs_read(sysfs, &file, "%s/%s", folder, list_name));
        return sysfs_list(sysfs, &file, set);
    }
    if (mask_parse(file.text, set) != MASK_OK)
        return FAIL_AT(sysfs->builder->error, file.path, 0,
                       "expected a mask of up to %d CPUs, found \"%.40s\"", BERTH_MAX_CPUS, file.text);
    return BERTH_OK;
}

berth_status sysfs_names(struct sysfs *sysfs, const char *folder, const char *pattern, const char ***names,
                         size_t *count)
{
    berth_error *error = sysfs->builder->error;
    const char *path = arena_printf(&sysfs->arena, "%s/%s", sysfs->root, folder);
    if (!path)
        return FAIL_MEMORY(error);
    *names = NULL;
    *count = 0;
    CLEANUP(closedirp) DIR *entries = opendir(path);
    if (!entries)
        return means_absent(errno) ? BERTH_OK : FAIL_ERRNO(error, "%s", path);
    for (const struct dirent *entry; (errno = 0, entry = readdir(entries));) {
        if (fnmatch(pattern, entry->d_name, 0) != 0)
            continue;
        const char **name = ARENA_PUSH(&sysfs->arena, *names, *count);
        if (!name || !(*name = arena_strdup(&sysfs->arena, entry->d_name)))
            return FAIL_MEMORY(error);
    }
    return errno ? FAIL_ERRNO(error, "%s", path) : BERTH_OK;
}
