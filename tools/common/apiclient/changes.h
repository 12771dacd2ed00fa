/* Turns the pages of lists and the bytes of watches into changes of objects. It remembers the name, UID and
 * version of each object, and nothing else of it. */
#pragma once

#include "base/table.h"
#include "tools/common/apiclient/watch.h"

enum {
    VERSION_SIZE = 128,
    CONTINUATION_SIZE = 4096,
};

/* Only `watcher` needs to be set at first. */
struct changes {
    const struct api_watcher *watcher;
    char version[VERSION_SIZE];           /* where a watch resumes; "" when a list is due */
    char continuation[CONTINUATION_SIZE]; /* for a list's next page; "" after the last */
    unsigned listing;                     /* counts the lists */
    struct table known;                   /* by "namespace/name" */
    struct text line;                     /* the start of an event */
    struct text object;
};

void changes_begin_list(struct changes *changes);

/* After the last page, objects that the list did not have are deleted, and `version` is set. */
MUST_USE berth_status changes_take_page(struct changes *changes, const char *bytes, size_t length,
                                        berth_error *error);

/* Takes a watch's next bytes. After a failure a list is due; BERTH_CONFLICT says that the version expired. */
MUST_USE berth_status changes_take_events(struct changes *changes, const char *bytes, size_t length,
                                          berth_error *error);

void changes_free(struct changes *changes);
