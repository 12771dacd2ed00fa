#include "admit/state/file.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/os.h"

#define FILE_NAME "journal"
#define NEW_FILE_NAME "journal.new"
#define MAGIC "berthst\n"

/* The umask decides whether a group may share the node. */
enum {
    FOLDER_MODE = 0770,
    FILE_MODE = 0660,
};

/* Numbers are little-endian. */
struct header {
    char magic[sizeof MAGIC - 1];
    uint32_t version;
    uint32_t reserved;
    uint32_t synced; /* so many bytes reached the disk: a fault within them is damage, not a torn write */
    uint32_t checksum;
};

struct frame_header {
    uint32_t size;
    uint32_t checksum; /* of the size and the payload */
};

_Static_assert(sizeof(struct header) == STATE_HEADER_SIZE && sizeof(struct frame_header) == FRAME_HEADER_SIZE,
               "the format has no padding");

static uint32_t header_checksum(const struct header *header)
{
    return htole32((uint32_t)crc32_z(0, (const Bytef *)header, offsetof(struct header, checksum)));
}

static uint32_t frame_checksum(const struct frame_header *header, const void *payload)
{
    uLong of_size = crc32_z(0, (const Bytef *)&header->size, sizeof header->size);
    return htole32((uint32_t)crc32_z(of_size, payload, le32toh(header->size)));
}

void frame_append(struct text *frames, const void *payload, size_t size)
{
    struct frame_header header = {.size = htole32((uint32_t)size)};
    header.checksum = frame_checksum(&header, payload);
    text_append(frames, &header, sizeof header);
    text_append(frames, payload, size);
}

berth_status state_file_open(struct state_file *file, const char *root, berth_error *error)
{
    *file = (struct state_file){.folder = -1, .fd = -1, .unsound = true};
    CLEANUP(text_free) struct text path = {0};
    text_printf(&path, "%s/state/" FILE_NAME, root);
    file->path = path.failed ? NULL : strdup(path.data);
    if (!file->path)
        return FAIL_MEMORY(error);
    *strrchr(path.data, '/') = '\0';
    TRY(ensure_folder(path.data, FOLDER_MODE, error));
    TRY(lock_folder(path.data, &file->folder, error));
    file->fd = openat(file->folder, FILE_NAME, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    return file->fd >= 0 || errno == ENOENT ? BERTH_OK : FAIL_ERRNO(error, "cannot open %s", file->path);
}

void state_file_close(struct state_file *file)
{
    close_fd(&file->fd);
    close_fd(&file->folder);
    free(STEAL(file->path));
}

static berth_status read_all(struct state_file *file, char **bytes, size_t *size, berth_error *error)
{
    struct stat status;
    if (fstat(file->fd, &status) < 0)
        return FAIL_ERRNO(error, "cannot read it");
    if (!S_ISREG(status.st_mode) || status.st_size > STATE_MAX_BYTES)
        return FAIL(error, BERTH_BAD_STATE, "it is no regular file of at most 1 GiB");
    file->mode = status.st_mode & ACCESSPERMS;
    *bytes = malloc((size_t)status.st_size + 1);
    if (!*bytes)
        return FAIL_MEMORY(error);
    for (ssize_t got = 1; got && *size < (size_t)status.st_size;) {
        got =
            TEMP_FAILURE_RETRY(pread(file->fd, *bytes + *size, (size_t)status.st_size - *size, (off_t)*size));
        if (got < 0)
            return FAIL_ERRNO(error, "cannot read it");
        *size += (size_t)got;
    }
    return BERTH_OK;
}

static berth_status read_header(const char *bytes, size_t size, size_t *synced, berth_error *error)
{
    struct header header;
    if (size < sizeof header)
        return FAIL(error, BERTH_BAD_STATE, "it is damaged: it ends within its header, after %zu bytes",
                    size);
    memcpy(&header, bytes, sizeof header);
    if (memcmp(header.magic, MAGIC, sizeof header.magic) != 0)
        return FAIL(error, BERTH_BAD_STATE, "it is damaged, or no state file of berth's");
    if (header.checksum != header_checksum(&header))
        return FAIL(error, BERTH_BAD_STATE, "it is damaged: the checksum of its header is wrong");
    if (le32toh(header.version) != STATE_VERSION)
        return FAIL(error, BERTH_BAD_STATE, "it has format version %u, and this berth reads only version %d",
                    le32toh(header.version), STATE_VERSION);
    *synced = le32toh(header.synced);
    if (size < *synced)
        return FAIL(error, BERTH_BAD_STATE, "it is damaged: it has %zu bytes of the %zu that were saved",
                    size, *synced);
    return BERTH_OK;
}

/* The size of the payload of a whole frame at the start of `bytes`, or 0. */
static size_t check_frame(const char *bytes, size_t size)
{
    struct frame_header header;
    if (size < sizeof header)
        return 0;
    memcpy(&header, bytes, sizeof header);
    bool whole = le32toh(header.size) <= size - sizeof header &&
                 header.checksum == frame_checksum(&header, bytes + sizeof header);
    return whole ? le32toh(header.size) : 0;
}

berth_status state_file_read(struct state_file *file, const berth_log *log, frame_visitor *visit,
                             void *context, berth_error *error)
{
    if (file->fd < 0)
        return BERTH_OK;
    CLEANUP(freep) char *bytes = NULL;
    size_t size = 0, synced, at = STATE_HEADER_SIZE;
    TRY(read_all(file, &bytes, &size, error));
    TRY(read_header(bytes, size, &synced, error));
    for (size_t payload; (payload = check_frame(bytes + at, size - at)); at += FRAME_HEADER_SIZE + payload)
        TRY(visit(context, bytes + at + FRAME_HEADER_SIZE, payload, error));
    if (at < synced)
        return FAIL(error, BERTH_BAD_STATE, "it is damaged: the checksum of the record at byte %zu is wrong",
                    at);
    if (at < size)
        log_printf(log, BERTH_LOG_NOTE,
                   "%s: dropped the last %zu bytes, a change that was never acknowledged", file->path,
                   size - at);
    file->length = at;
    /* Frames past `synced` may not have reached the disk yet. */
    file->unsound = file->torn = size != synced;
    return BERTH_OK;
}

static bool write_at(int fd, const void *bytes, size_t size, size_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t wrote =
            TEMP_FAILURE_RETRY(pwrite(fd, (const char *)bytes + done, size - done, (off_t)(offset + done)));
        if (wrote < 0)
            return false;
        done += (size_t)wrote;
    }
    return true;
}

static bool write_header(int fd, size_t synced)
{
    struct header header = {.version = htole32(STATE_VERSION), .synced = htole32((uint32_t)synced)};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    header.checksum = header_checksum(&header);
    return write_at(fd, &header, sizeof header, 0);
}

static berth_status check_size(const struct state_file *file, size_t start, const struct text *frames,
                               berth_error *error)
{
    if (frames->failed)
        return FAIL_MEMORY(error);
    if (start + frames->length > STATE_MAX_BYTES)
        return FAIL(error, BERTH_SYSTEM_ERROR, "cannot save to %s: it would pass 1 GiB", file->path);
    return BERTH_OK;
}

berth_status state_file_append(struct state_file *file, const struct text *frames, berth_error *error)
{
    TRY(check_size(file, file->length, frames, error));
    bool written = write_at(file->fd, frames->data, frames->length, file->length);
    if (!written || fdatasync(file->fd) < 0) {
        error_set_errno(error, "cannot save to %s", file->path);
        /* After a failed sync the kernel may have dropped any page that it had yet to write. */
        file->unsound = ftruncate(file->fd, (off_t)file->length) < 0 || written;
        return BERTH_SYSTEM_ERROR;
    }
    file->length += frames->length;
    /* The header needs no sync of its own: a reader also takes whole frames past `synced`. */
    file->unsound = !write_header(file->fd, file->length);
    return BERTH_OK;
}

bool state_file_trim(struct state_file *file)
{
    if (!file->torn || ftruncate(file->fd, (off_t)file->length) < 0 || fdatasync(file->fd) < 0)
        return false;
    file->unsound = file->torn = false;
    return true;
}

static bool fill_new_file(const struct state_file *file, int fd, const struct text *frames)
{
    return (!file->mode || fchmod(fd, file->mode) == 0) &&
           write_header(fd, STATE_HEADER_SIZE + frames->length) &&
           write_at(fd, frames->data, frames->length, STATE_HEADER_SIZE) && fsync(fd) == 0;
}

berth_status state_file_replace(struct state_file *file, const struct text *frames, berth_error *error)
{
    TRY(check_size(file, STATE_HEADER_SIZE, frames, error));
    unlinkat(file->folder, NEW_FILE_NAME, 0);
    int fd = openat(file->folder, NEW_FILE_NAME, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
    if (fd < 0 || !fill_new_file(file, fd, frames) ||
        renameat(file->folder, NEW_FILE_NAME, file->folder, FILE_NAME) < 0) {
        error_set_errno(error, "cannot save to %s", file->path);
        close_fd(&fd);
        unlinkat(file->folder, NEW_FILE_NAME, 0);
        return BERTH_SYSTEM_ERROR;
    }
    close_fd(&file->fd);
    file->fd = fd;
    file->torn = false;
    file->length = STATE_HEADER_SIZE + frames->length;
    file->unsound = fsync(file->folder) < 0;
    return file->unsound ? FAIL_ERRNO(error, "cannot save to %s", file->path) : BERTH_OK;
}
