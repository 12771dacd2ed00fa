/* Unpacks the wanted files of an archive into a temporary folder. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Zero is empty. Freeing it, after a failure too, removes the folder and leaves it empty. */
struct unpacked {
    char *folder;
    const char *archive; /* borrowed */
};

bool is_archive_name(const char *path);

/* Takes the regular files whose paths match one of `patterns`, which ends in NULL; "*" matches "/" too, and
 * case is ignored. No link is made, and a path that would lead out of the folder fails. */
MUST_USE berth_status unpack(const char *path, const char *const *patterns, struct unpacked *unpacked,
                             berth_error *error);
void unpacked_free(struct unpacked *unpacked);

/* The folder is soon gone, so what the user reads must have the archive's path in its place. These make that
 * change in a string that they append, in JSON that they append, and in the message of a failed `status`. */
void put_with_archive(struct text *out, const struct unpacked *unpacked, const char *string);
void put_json_with_archive(struct text *out, const struct unpacked *unpacked, const char *json);
berth_status error_with_archive(berth_error *error, berth_status status, const struct unpacked *unpacked);
