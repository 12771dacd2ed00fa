/* Reads a file or a pipe into memory, within the size limit. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/document/document.h"
#include "base/os.h"

enum {
    FIRST_CAPACITY = 16 << 10
};

static berth_status refuse_size(const char *name, berth_error *error)
{
    return FAIL_AT(error, name, 0, "larger than the limit of %d MiB for a file", DOC_MAX_MEBIBYTES);
}

/* `capacity` leaves room to see the end of the file, and for a final NUL. */
static berth_status read_to_end(int descriptor, const char *name, size_t capacity, char **bytes,
                                size_t *length, berth_error *error)
{
    CLEANUP(freep) char *data = malloc(capacity);
    if (!data)
        return FAIL_MEMORY(error);
    size_t used = 0;
    for (ssize_t got; (got = read(descriptor, data + used, capacity - used)) != 0;) {
        if (got < 0 && errno != EINTR)
            return FAIL_ERRNO(error, "%s", name);
        used += (size_t)MAX(got, 0);
        if (used > DOC_MAX_BYTES)
            return refuse_size(name, error);
        if (used < capacity)
            continue;
        capacity = MIN(capacity * 2, (size_t)DOC_MAX_BYTES + 1);
        char *larger = realloc(data, capacity);
        if (!larger)
            return FAIL_MEMORY(error);
        data = larger;
    }
    data[used] = '\0';
    *bytes = STEAL(data);
    *length = used;
    return BERTH_OK;
}

static berth_status read_descriptor(int descriptor, const char *name, char **bytes, size_t *length,
                                    berth_error *error)
{
    struct stat file;
    if (fstat(descriptor, &file) != 0)
        return FAIL_ERRNO(error, "%s", name);
    if (S_ISDIR(file.st_mode))
        return FAIL_AT(error, name, 0, "is a folder, where a file is needed");
    if (file.st_size > DOC_MAX_BYTES)
        return refuse_size(name, error);
    return read_to_end(descriptor, name, MAX((size_t)file.st_size + 1, FIRST_CAPACITY), bytes, length, error);
}

berth_status doc_read_file(const char *path, char **bytes, size_t *length, berth_error *error)
{
    if (strcmp(path, "-") == 0)
        return read_descriptor(STDIN_FILENO, "standard input", bytes, length, error);
    CLEANUP(close_fd) int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        return FAIL_ERRNO(error, "%s", path);
    return read_descriptor(descriptor, path, bytes, length, error);
}
