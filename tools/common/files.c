#include "tools/common/files.h"

#include <errno.h>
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
