/* Lists of CPU or NUMA node ids in Linux's form: "0-3,8". */
#pragma once

#include <berth/common.h>

#include "base/arena.h"
#include "base/text.h"

/* The result ascends, without repeats. The error has the cause alone: wrap it with the place. */
MUST_USE berth_status id_list_parse(const char *string, struct arena *arena, berth_id_list *list,
                                    berth_error *error);

/* Returns the full length, as snprintf does. */
size_t id_list_format(berth_id_list list, char *buffer, size_t capacity);

void text_put_ids(struct text *text, berth_id_list list);

bool id_list_has(berth_id_list list, uint32_t id);

/* The lowest id that both have, or NULL. */
const uint32_t *id_list_first_common(berth_id_list a, berth_id_list b);
