/* Writes JSON straight into a text, so that a long report needs no tree. A comma goes before each member or
 * item unless the text is empty or ends in an opening bracket or a newline. A NULL key makes an item of a
 * list. The names say "put" because jansson has json_string and json_integer. */
#pragma once

#include "base/text.h"

/* Starts a member or item whose value the caller appends. */
void json_key(struct text *text, const char *key);

/* `bracket` is '{' or '[', and then '}' or ']'. */
void json_open(struct text *text, const char *key, char bracket);
void json_close(struct text *text, char bracket);

/* Starts the next member or item on a line of its own. */
void json_line(struct text *text);

/* Closes the outermost object, and ends the line. */
void json_finish(struct text *text);

/* A NULL value gives null. */
void json_put_string(struct text *text, const char *key, const char *value);
void json_put_strings(struct text *text, const char *key, const char *const *values, size_t count);
void json_put_integer(struct text *text, const char *key, int64_t value);
void json_put_integers(struct text *text, const char *key, const int64_t *values, size_t count);
void json_put_bool(struct text *text, const char *key, bool value);

/* `value` is JSON already. */
void json_put_raw(struct text *text, const char *key, const char *value);

/* As [0,1], and as "0-1". */
void json_put_ids(struct text *text, const char *key, berth_id_list list);
void json_put_id_ranges(struct text *text, const char *key, berth_id_list list);

/* An object with an amount for each resource. */
void json_put_amounts(struct text *text, const char *key, const berth_amount *const *amounts, size_t count);

/* "namespace/name" */
void json_put_pod_name(struct text *text, const char *key, const char *namespace_name, const char *name);

struct doc_node;

/* Copies the members of `map` that have these keys, as far as it has them. `keys` ends in NULL. */
void json_put_members(struct text *text, const struct doc_node *map, const char *const *keys);
