#include "tools/agent/beside/start_warning.h"

#include <string.h>

#include "tools/common/daemon/log.h"

enum {
    CONFIRM_MS = 2000,      /* someone may be half way through changing the files */
    REPEAT_MS = 30 * 60000, /* the API server keeps an Event for an hour */
};

static void warn(struct events *events, char *causes)
{
    CLEANUP(text_free) struct text message = {0};
    text_puts(&message, "The kubelet would not start again");
    for (const char *line, *joint = ": "; (line = strsep(&causes, "\n")); joint = "; ")
        text_printf(&message, "%s%s", joint, line);
    log_event("warning: %s", text_string(&message));
    events_warn(events, (struct event_subject){0}, "KubeletWouldNotStart", text_string(&message));
}

int64_t start_warning_update(struct start_warning *warning, const struct reading *reading,
                             struct events *events)
{
    berth_error error = BERTH_ERROR_INIT;
    if (reading_check_start(reading, &error) != BERTH_BAD_STATE) {
        if (atomic_exchange(&warning->stands, false))
            log_event("the kubelet would start again now");
        warning->due = 0;
        return DEADLINE_NEVER;
    }
    if (!warning->due)
        warning->due = deadline_in(CONFIRM_MS);
    if (clock_now() >= warning->due) {
        warn(events, error.message);
        warning->stands = true;
        warning->due = deadline_in(REPEAT_MS);
    }
    return warning->due;
}
