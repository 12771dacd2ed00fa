/* Writing the files that a test needs. */
#pragma once

#include <stddef.h>

/* These make the folders above `path`, which must have a slash. A new file has the mode 0700. */
void make_folders_above(const char *path);
void put_bytes(const char *path, const char *bytes, size_t length);
void put_file(const char *path, const char *text);
