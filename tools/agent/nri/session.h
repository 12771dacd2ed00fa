/* One connection to the runtime: registration, and the answer to each message. It does no I/O itself. */
#pragma once

#include "rpc/ttrpc/message.h"
#include "tools/agent/nri/plugin.h"

/* Set `plugin` and `pins`; the rest starts as zero. */
struct session {
    struct plugin *plugin;
    bool pins;
    struct multiplexer received;
    struct text outgoing;

    int64_t request_timeout_ms;
    bool takes_unsolicited; /* the runtime cannot be deadlocked by them */
    bool synchronized;
    struct arena listing_arena; /* holds the parts of Synchronize so far */
    const Nri__Listing **parts;
    size_t part_count;

    uint32_t last_stream;
    struct arena unsolicited_arena;
    const Nri__Updates *unsolicited; /* awaits its response; else NULL */
    bool overtaken;                  /* a reply has had updates since */
};

/* After a failure of any of these, hang up. */

/* Queues RegisterPlugin. */
MUST_USE berth_status session_begin(struct session *session, berth_error *error);

/* Handles the next whole message that was received, and queues what is to be sent. BERTH_NOT_FOUND when there
 * is none. */
MUST_USE berth_status session_step(struct session *session, berth_error *error);

void session_free(struct session *session);
