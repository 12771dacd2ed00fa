/* The state file: a header, then checksummed frames. A lock on its folder keeps other processes out. */
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/text.h"

enum {
    STATE_VERSION = 1,
    STATE_HEADER_SIZE = 24,
    FRAME_HEADER_SIZE = 8,
    STATE_MAX_BYTES = 1 << 30,
};

struct state_file {
    char *path;
    int folder; /* holds the lock */
    int fd;     /* -1 until there is a file */
    size_t length;
    mode_t mode;
    bool unsound; /* the disk may not hold just the first `length` bytes, so appending is not safe */
    bool torn;    /* it is unsound only because a crash interrupted the last append */
};

typedef berth_status frame_visitor(void *context, const void *payload, size_t size, berth_error *error);

/* Makes and locks ROOT/state. Close the file after a failure too. */
MUST_USE berth_status state_file_open(struct state_file *file, const char *root, berth_error *error);

/* Visits each frame in order, and writes nothing. A frame that was never acknowledged may be cut short; any
 * other fault is BERTH_BAD_STATE. */
MUST_USE berth_status state_file_read(struct state_file *file, const berth_log *log, frame_visitor *visit,
                                      void *context, berth_error *error);

void frame_append(struct text *frames, const void *payload, size_t size);

/* Both return once the frames are on the disk. After a failure the file says what it said before. */
MUST_USE berth_status state_file_append(struct state_file *file, const struct text *frames,
                                        berth_error *error);
MUST_USE berth_status state_file_replace(struct state_file *file, const struct text *frames,
                                         berth_error *error);

/* Makes a torn file sound without needing room on the disk, by cutting off its incomplete frame. False if it
 * is not torn, or that fails. */
bool state_file_trim(struct state_file *file);

void state_file_close(struct state_file *file);
