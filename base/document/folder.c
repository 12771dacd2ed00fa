/* Finds the documents in a folder. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/document/document.h"
#include "base/os.h"

struct walk {
    berth_status (*visit)(void *context, const char *path);
    void *context;
    berth_error *error;
    const char *ending; /* NULL: any document's */
    struct arena arena;
    size_t file_count;
};

static bool has_ending(const struct walk *walk, const char *path)
{
    const char *dot = strrchr(path, '.');
    if (dot && walk->ending)
        return strcmp(dot, walk->ending) == 0;
    return dot &&
           (strcasecmp(dot, ".yaml") == 0 || strcasecmp(dot, ".yml") == 0 || strcasecmp(dot, ".json") == 0);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Links to folders are not followed, since they may form a loop; nor is a pipe opened, which may block. */
static berth_status walk_folder(struct walk *walk, const char *folder)
{
    const char **paths = NULL;
    size_t count = 0;
    CLEANUP(closedirp) DIR *stream = opendir(folder);
    if (!stream)
        return FAIL_ERRNO(walk->error, "%s", folder);
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    for (const struct dirent *entry; errno = 0, (entry = readdir(stream));) {
        if (entry->d_name[0] == '.' && !(walk->ending && has_ending(walk, entry->d_name)))
            continue;
        const char **path = ARENA_PUSH(&walk->arena, paths, count);
        if (!path || !(*path = arena_printf(&walk->arena, "%s%s%s", folder, separator, entry->d_name)))
            return FAIL_MEMORY(walk->error);
    }
    if (errno)
        return FAIL_ERRNO(walk->error, "%s", folder);
    if (count)
        qsort(paths, count, sizeof *paths, compare_paths);
    for (size_t i = 0; i < count; i++) {
        const char *path = paths[i];
        struct stat file;
        if (lstat(path, &file) == 0 && S_ISDIR(file.st_mode)) {
            TRY(walk_folder(walk, path));
        } else if (has_ending(walk, path) && (stat(path, &file) != 0 || S_ISREG(file.st_mode))) {
            TRY(walk->visit(walk->context, path));
            walk->file_count++;
        }
    }
    return BERTH_OK;
}

berth_status doc_walk_folder(const char *folder, berth_status (*visit)(void *context, const char *path),
                             void *context, berth_error *error)
{
    struct walk walk = {visit, context, error};
    berth_status status = walk_folder(&walk, folder);
    arena_free(&walk.arena);
    return status != BERTH_OK || walk.file_count
               ? status
               : FAIL_AT(error, folder, 0, "the folder has no .yaml, .yml or .json file");
}

berth_status doc_walk_files(const char *folder, const char *ending,
                            berth_status (*visit)(void *context, const char *path), void *context,
                            berth_error *error)
{
    struct walk walk = {visit, context, error, ending};
    berth_status status = walk_folder(&walk, folder);
    arena_free(&walk.arena);
    return status;
}

bool doc_is_folder(const char *path)
{
    struct stat file;
    return strcmp(path, "-") != 0 && stat(path, &file) == 0 && S_ISDIR(file.st_mode);
}
