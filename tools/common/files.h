/* Finding files, and reading them whole. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/os.h"
#include "base/text.h"

/* Replaces `content` with a file's; "-" is standard input. */
MUST_USE berth_status read_whole_file(const char *path, struct text *content, berth_error *error);

/* False only when it is known to be absent, so that a file out of reach gets its own error. */
bool may_exist(const char *path);

/* Whether `folder`/`name` is there and within reach. */
bool has_entry(const char *folder, const char *name);

/* Appends a path to a pattern for glob(), so that it matches only itself. */
void put_glob_literal(struct text *pattern, const char *path);
