/* One tree for YAML and JSON documents, with the limits on size, depth and aliases. */
#pragma once

#include <string.h>

#include <berth/common.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/table.h"

enum {
    DOC_MAX_MEBIBYTES = 256,
    DOC_MAX_BYTES = DOC_MAX_MEBIBYTES << 20,
    DOC_MAX_DEPTH = 128,
    DOC_MAX_ALIAS_NODES = 1000000,
    DOC_NUMBER_SIZE = 64,
};

/* Common in text pasted from a web page. YAML does not take it for white space. */
#define DOC_NO_BREAK_SPACE "\xc2\xa0"

enum doc_kind {
    DOC_NULL,
    DOC_BOOL,
    DOC_NUMBER,
    DOC_STRING,
    DOC_LIST,
    DOC_MAP,
};

/* Aliases and << merges are resolved, and of a repeated key the last counts. */
struct doc_node {
    enum doc_kind kind;
    unsigned line;           /* 0 in JSON, where messages give the field's path */
    const char *key;         /* within a map; else NULL */
    const char *text;        /* a scalar, as written; NULL for null, a list or a map */
    struct doc_node *parent; /* NULL at the root */
    struct doc_node *items;  /* of a list or map */
    size_t count;
    unsigned taken;     /* how many items of a list a doc_visitor took before these */
    unsigned json_line; /* at the root of a JSON document: where it starts */
    const char *file;   /* in a tree merged from several files; NULL: the source's */
};

/* Counts warnings by their cause, so that each is shown a few times only. Zero is an empty tally. */
struct doc_tally {
    struct table causes;
    struct arena arena;
    size_t hidden;
};

/* What messages about a document need. */
struct doc_source {
    const char *file;
    const berth_log *log;
    berth_error *error;
    struct doc_tally *tally; /* NULL: every warning is shown */
};

/* For input too long to hold as one tree. Only `document` is required. */
struct doc_visitor {
    berth_status (*document)(void *context, const struct doc_node *root);
    /* Is offered each item of a root list, or of the root's "items", while the rest is still unread: the
     * root has its earlier keys only. An item that is not taken stays in the tree, with all after it. */
    berth_status (*item)(void *context, const struct doc_node *item, bool *taken);
    void (*progress)(void *context, size_t done, size_t total);
    void *context;
};

bool doc_is_folder(const char *path);

/* Calls `visit` with each .yaml, .yml and .json file below a folder, in byte order. Fails if there is none.
 */
MUST_USE berth_status doc_walk_folder(const char *folder,
                                      berth_status (*visit)(void *context, const char *path), void *context,
                                      berth_error *error);

/* The same for each file whose name has the `ending`, hidden ones too. There may be none. */
MUST_USE berth_status doc_walk_files(const char *folder, const char *ending,
                                     berth_status (*visit)(void *context, const char *path), void *context,
                                     berth_error *error);

/* Reads a whole file ("-": standard input), within the size limit. Free the bytes with free(). */
MUST_USE berth_status doc_read_file(const char *path, char **bytes, size_t *length, berth_error *error);

/* Calls `visit` with each document that is not empty; see encoding.h. A tree lives for that call only. */
MUST_USE berth_status doc_parse_each(const struct doc_source *source, const char *bytes, size_t length,
                                     berth_status (*visit)(void *context, const struct doc_node *root),
                                     void *context);

MUST_USE berth_status doc_parse_stream(const struct doc_source *source, const char *bytes, size_t length,
                                       const struct doc_visitor *visitor);

/* Reads input that holds one document, into `arena`. The root is NULL when it holds none. */
MUST_USE berth_status doc_parse_one(const struct doc_source *source, const char *bytes, size_t length,
                                    struct arena *arena, const struct doc_node **root);

/* A deep copy, or NULL when out of memory. */
struct doc_node *doc_copy(const struct doc_node *node, struct arena *arena);

/* A map's value. NULL when the key is absent or null, or `map` is NULL or no map. */
const struct doc_node *doc_get(const struct doc_node *map, const char *key);

/* Each reads `key` of `map`, and fails with the place and cause when it has another type. An absent or
 * null key leaves the result as it was. doc_string takes any scalar. */
MUST_USE berth_status doc_map(const struct doc_source *source, const struct doc_node *map, const char *key,
                              const struct doc_node **value);
MUST_USE berth_status doc_list(const struct doc_source *source, const struct doc_node *map, const char *key,
                               const struct doc_node **value);
MUST_USE berth_status doc_string(const struct doc_source *source, const struct doc_node *map, const char *key,
                                 const char **value);
MUST_USE berth_status doc_bool(const struct doc_source *source, const struct doc_node *map, const char *key,
                               bool *value);
MUST_USE berth_status doc_integer(const struct doc_source *source, const struct doc_node *map,
                                  const char *key, int64_t lowest, int64_t highest, int64_t *value);

/* The same checks on a node itself, such as an item of a list. */
MUST_USE berth_status doc_expect(const struct doc_source *source, const struct doc_node *node,
                                 enum doc_kind kind);
MUST_USE berth_status doc_as_integer(const struct doc_source *source, const struct doc_node *node,
                                     int64_t lowest, int64_t highest, int64_t *value);

/* Whether a DOC_BOOL is true, in any of YAML's spellings. */
bool doc_is_true(const struct doc_node *node);

/* A scalar's text; but of a number, its decimal form: YAML reads 0x10, 020 and 1_6 as 16. */
const char *doc_scalar_text(const struct doc_node *node, char buffer[DOC_NUMBER_SIZE]);

/* Bad input at a node, as "file:line: cause" or, in JSON, "file: path: cause". */
#define DOC_FAIL(source, node, ...)                                                                          \
    (error_clear((source)->error), doc_add_problem(source, node, __VA_ARGS__), BERTH_BAD_INPUT)

/* The same as one more line of the error, for checks that report every problem. */
PRINTF_LIKE(3, 4)
void doc_add_problem(const struct doc_source *source, const struct doc_node *node, const char *format, ...);
PRINTF_LIKE(3, 4)
void doc_warn(const struct doc_source *source, const struct doc_node *node, const char *format, ...);

/* Logs how many warnings were held back, and empties the tally. */
void doc_tally_finish(struct doc_tally *tally, const berth_log *log);

/* Puts a node's place before an error that has the cause alone. Returns `status`. */
berth_status doc_wrap(const struct doc_source *source, const struct doc_node *node, berth_status status);

/* Warns of each key of `map` that is a near miss of one of `known`, which ends in NULL. */
void doc_warn_near_misses(const struct doc_source *source, const struct doc_node *map,
                          const char *const *known);

/* The one of `known` that differs from `word` only in letter case or by one typing error, or NULL. */
const char *near_miss(const char *word, const char *const *known);

struct text;

/* Appends a tree as one line of JSON. */
void doc_write_json(const struct doc_node *node, struct text *text);
