#include "tools/berth/cluster/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/os.h"

enum {
    BLOCK_BYTES = 1 << 16,
    MOST_DEPTH = 64,
    MOST_FILES = 1000000,
    MOST_GIBIBYTES = 4,
    OPEN_FOLDERS = 16,
};

DEFINE_CLEANUP(struct archive *, archive_read_free)
DEFINE_CLEANUP(gzFile, gzclose)
DEFINE_CLEANUP(locale_t, freelocale)
DEFINE_CLEANUP(locale_t, uselocale)

static const char *cause_of(struct archive *archive)
{
    const char *cause = archive_error_string(archive);
    return cause ? cause : "it is cut short";
}

static bool matches_any(const char *path, const char *const *patterns)
{
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, path, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

bool is_archive_name(const char *path)
{
    return matches_any(basename(path), WORDS("*.tar", "*.tar.*", "*.tgz", "*.txz", "*.zip"));
}

static bool leads_out(const char *name)
{
    return matches_any(name, WORDS("/*", "..", "../*", "*/../*", "*/.."));
}

static bool is_too_deep(const char *name)
{
    size_t depth = 0;
    for (; *name; name++)
        depth += *name == '/';
    return depth > MOST_DEPTH;
}

/* Nothing is synced to disk, as ensure_folder would: the folder is gone within seconds. */
static int create_file(char *path, size_t folder_length)
{
    int flags = O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC,
        file = open(path, flags, S_IRUSR | S_IWUSR);
    if (file >= 0 || errno != ENOENT)
        return file;
    for (char *slash = path + folder_length; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    return open(path, flags, S_IRUSR | S_IWUSR);
}

static berth_status unpack_file(struct archive *archive, const char *folder, const char *name,
                                int64_t *bytes_left, berth_error *error)
{
    CLEANUP(text_free) struct text path = {0};
    text_printf(&path, "%s/%s", folder, name);
    if (path.failed)
        return FAIL_MEMORY(error);
    CLEANUP(close_fd) int file = create_file(path.data, strlen(folder));
    if (file < 0)
        return FAIL_ERRNO(error, "cannot unpack %s", name);
    char block[BLOCK_BYTES];
    for (la_ssize_t got; (got = archive_read_data(archive, block, sizeof block));) {
        if (got < 0)
            return FAIL(error, BERTH_BAD_INPUT, "%s is damaged or cannot be read: %s", name,
                        cause_of(archive));
        if ((*bytes_left -= got) < 0)
            return FAIL(error, BERTH_BAD_INPUT, "unpacks to more than the limit of %d GiB", MOST_GIBIBYTES);
        if (!write_all(file, block, (size_t)got))
            return FAIL_ERRNO(error, "cannot unpack %s", name);
    }
    return BERTH_OK;
}

static berth_status unpack_entries(struct archive *archive, const char *const *patterns, const char *folder,
                                   berth_error *error)
{
    int64_t bytes_left = (int64_t)MOST_GIBIBYTES << 30;
    for (size_t count = 0; count < MOST_FILES; count++) {
        struct archive_entry *entry;
        int outcome = archive_read_next_header(archive, &entry);
        if (outcome == ARCHIVE_EOF)
            return BERTH_OK;
        if (outcome != ARCHIVE_OK && outcome != ARCHIVE_WARN)
            return FAIL(error, BERTH_BAD_INPUT, "the archive is damaged: %s", cause_of(archive));
        if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry))
            continue;
        const char *name = archive_entry_pathname(entry);
        if (!name)
            return FAIL(error, BERTH_BAD_INPUT, "a file's name cannot be read: %s", cause_of(archive));
        if (leads_out(name))
            return FAIL(error, BERTH_BAD_INPUT, "the path %.200s leads out of the archive", name);
        name += starts_with(name, "./") ? 2 : 0;
        if (is_too_deep(name))
            return FAIL(error, BERTH_BAD_INPUT, "the path %.200s is deeper than the limit of %d folders",
                        name, MOST_DEPTH);
        if (matches_any(name, patterns))
            TRY(unpack_file(archive, folder, name, &bytes_left, error));
    }
    return FAIL(error, BERTH_BAD_INPUT, "has more than the limit of %d files", MOST_FILES);
}

/* libarchive does not check the CRC of gzip, so zlib reads the file again. A pipe cannot be read again. */
static berth_status check_gzip(int file, berth_error *error)
{
    if (lseek(file, 0, SEEK_SET) < 0)
        return BERTH_OK;
    CLEANUP(close_fd) int copy = fcntl(file, F_DUPFD_CLOEXEC, 0);
    CLEANUP(gzclosep) gzFile stream = gzdopen(copy, "r");
    if (!stream)
        return FAIL_ERRNO(error, "cannot check the archive");
    copy = -1; /* NOLINT(clang-analyzer-deadcode.DeadStores): for the cleanup; the stream closes it */
    char block[BLOCK_BYTES];
    while (gzread(stream, block, sizeof block) > 0)
        continue;
    int outcome;
    gzerror(stream, &outcome);
    if (outcome == Z_MEM_ERROR)
        return FAIL_MEMORY(error);
    return outcome == Z_OK ? BERTH_OK
                           : FAIL(error, BERTH_BAD_INPUT, "the archive is damaged: it fails gzip's check");
}

berth_status unpack(const char *path, const char *const *patterns, struct unpacked *unpacked,
                    berth_error *error)
{
    /* libarchive converts names to the locale's encoding, and in the C locale drops those beyond ASCII. */
    CLEANUP(freelocalep) locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    __attribute__((unused)) CLEANUP(uselocalep) locale_t before = uselocale(utf8);
    CLEANUP(close_fd) int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return FAIL_ERRNO(error, "%s", path);
    CLEANUP(archive_read_freep) struct archive *archive = archive_read_new();
    CLEANUP(freep) char *folder = NULL;
    const char *temporary = getenv("TMPDIR");
    struct text pattern = {0};
    text_printf(&pattern, "%s/berth-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    TRY(text_take(&pattern, &folder, error));
    if (!archive)
        return FAIL_MEMORY(error);
    /* Only those that distributions build in: for any other libarchive would run a program. */
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip(archive);
    if (archive_read_open_fd(archive, file, BLOCK_BYTES) != ARCHIVE_OK)
        return FAIL_AT(error, path, 0, "is no tar or zip archive, or is damaged");
    if (!mkdtemp(folder))
        return FAIL_ERRNO(error, "cannot make %s to unpack %s", folder, path);
    *unpacked = (struct unpacked){STEAL(folder), path};
    berth_status status = unpack_entries(archive, patterns, unpacked->folder, error);
    if (status == BERTH_OK && archive_filter_code(archive, 0) == ARCHIVE_FILTER_GZIP)
        status = check_gzip(file, error);
    return error_wrap(error, status, "%s", path);
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk)
{
    (void)file;
    (void)kind;
    (void)walk;
    return remove(path);
}

void unpacked_free(struct unpacked *unpacked)
{
    if (unpacked->folder)
        nftw(unpacked->folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    free(STEAL(unpacked->folder));
}

void put_with_archive(struct text *out, const struct unpacked *unpacked, const char *string)
{
    for (const char *found; unpacked->folder && (found = strstr(string, unpacked->folder));) {
        text_append(out, string, (size_t)(found - string));
        text_puts(out, unpacked->archive);
        string = found + strlen(unpacked->folder);
    }
    text_puts(out, string);
}

/* The inside of a JSON string, kept in `quoted`; NULL when out of memory. */
static char *escape_for_json(struct text *quoted, const char *string)
{
    text_put_json_string(quoted, string);
    if (quoted->failed)
        return NULL;
    quoted->data[quoted->length - 1] = '\0';
    return quoted->data + 1;
}

void put_json_with_archive(struct text *out, const struct unpacked *unpacked, const char *json)
{
    CLEANUP(text_free) struct text folder = {0};
    CLEANUP(text_free) struct text archive = {0};
    struct unpacked escaped = {0};
    if (unpacked->folder)
        escaped = (struct unpacked){escape_for_json(&folder, unpacked->folder),
                                    escape_for_json(&archive, unpacked->archive)};
    if (folder.failed || archive.failed)
        out->failed = true;
    else
        put_with_archive(out, &escaped, json);
}

berth_status error_with_archive(berth_error *error, berth_status status, const struct unpacked *unpacked)
{
    if (status == BERTH_OK)
        return status;
    CLEANUP(text_free) struct text message = {0};
    CLEANUP(text_free) struct text archive = {0};
    text_put_printable(&archive, unpacked->folder ? unpacked->archive : "");
    put_with_archive(&message, &(struct unpacked){unpacked->folder, text_string(&archive)}, error->message);
    if (message.failed || archive.failed)
        return FAIL_MEMORY(error);
    snprintf(error->message, sizeof error->message, "%s", text_string(&message));
    return status;
}
