/* A scheduler that is fed by hand, and whose requests to the API server fail without being sent. */
#pragma once

#include "tests/fleet/objects.h"
#include "tools/scheduler/scheduler.h"

struct scheduler *stage_open(void);
void stage_close(struct scheduler *scheduler);

/* As the watch of that kind would. A NULL `json` deletes the object. */
void stage_put(struct scheduler *scheduler, enum watched_kind kind, const char *name, const char *uid,
               const char *json);

/* Ends the first list of each kind, and waits until the scheduler is ready. */
void stage_catch_up(struct scheduler *scheduler);

/* Calls a route of verb_routes. Returns the status code, and replaces `answer`. */
int stage_call(struct scheduler *scheduler, const char *path, const char *body, struct text *answer);
