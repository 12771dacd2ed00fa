/* The folder that berth collect writes: it gets all of the files, or none. */
#pragma once

#include "base/arena.h"
#include "tools/common/output.h"

/* Set the first two. Unless `complete` is set, freeing it removes the files and folders that it made, since a
 * part of them would be read as the whole. */
struct destination {
    const char *folder;
    struct output *out; /* lists the files */
    bool complete;
    const char **made;
    size_t made_count;
    struct arena arena;
};

/* `name` may start with one folder, which is made too. */
MUST_USE berth_status destination_write(struct destination *destination, const char *name, const char *bytes,
                                        size_t length, mode_t mode, berth_error *error);
void destination_free(struct destination *destination);
