/* Unpacks the wanted files of an archive into a temporary folder. */
#pragma once

#include "base/error.h"

/* Zero is empty. Freeing it, after a failure too, removes the folder. */
struct unpacked {
    char *folder;
};

bool is_archive_name(const char *path);

/* Takes the regular files whose paths match one of `patterns`, which ends in NULL; "*" matches "/" too, and
 * case is ignored. No link is made, and a path that would lead out of the folder fails. */
MUST_USE berth_status unpack(const char *path, const char *const *patterns, struct unpacked *unpacked,
                             berth_error *error);
void unpacked_free(struct unpacked *unpacked);
