#include "tools/common/files.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/document/document.h"

berth_status read_whole_file(const char *path, struct text *content, berth_error *error)
{
    CLEANUP(freep) char *bytes = NULL;
    size_t length;
    TRY(doc_read_file(path, &bytes, &length, error));
    text_clear(content);
    text_append(content, bytes, length);
    return content->failed ? FAIL_MEMORY(error) : BERTH_OK;
}

bool may_exist(const char *path)
{
    return access(path, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

bool has_entry(const char *folder, const char *name)
{
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path && access(path, F_OK) == 0;
}

void put_glob_literal(struct text *pattern, const char *path)
{
    for (; *path; path++)
        text_printf(pattern, strchr("*?[\\", *path) ? "\\%c" : "%c", *path);
}
