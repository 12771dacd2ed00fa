/* One line on standard error that shows how far a long run is. Only a terminal gets it. */
#pragma once

#include <stddef.h>

/* Cheap enough to call for every pod. */
void progress_show(const char *activity, size_t done, size_t total);
void progress_clear(void);
