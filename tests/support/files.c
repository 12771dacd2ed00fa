#include "tests/support/files.h"

#include <sys/stat.h>

#include "base/os.h"
#include "tests/support/check.h"

void make_folders_above(const char *path)
{
    CLEANUP(freep) char *folder = strndup(path, (size_t)(strrchr(path, '/') - path));
    assert_ok(ensure_folder(folder, S_IRWXU, &error));
}

void put_bytes(const char *path, const char *bytes, size_t length)
{
    make_folders_above(path);
    assert_ok(replace_file(path, bytes, length, S_IRWXU, &error));
}

void put_file(const char *path, const char *text)
{
    put_bytes(path, text, strlen(text));
}
