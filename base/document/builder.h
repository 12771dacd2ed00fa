/* Builds trees from a parser's events and hands them to a visitor. YAML and JSON share it. */
#pragma once

#include "base/document/document.h"

/* A list or map that is not closed yet. */
struct open_node {
    struct doc_node node;
    size_t first;    /* where its items start among the builder's pending nodes */
    const char *key; /* of the value that comes next */
    unsigned key_line;
    const char *anchor;
    bool streams;      /* its items go to the visitor */
    struct arena mark; /* what to rewind to after an item was taken */
};

struct builder {
    const struct doc_source *source;
    const struct doc_visitor *visitor;
    const char *start; /* of the whole input */
    const char *end;
    const char *counted; /* lines are counted up to here */
    unsigned counted_lines;
    const char *reported; /* progress is reported up to here */
    unsigned json_line;   /* where the document starts, if it is JSON */
    bool bad_syntax;      /* a syntax error: JSON's is then retried as YAML */
    size_t taken;         /* items of this document that the visitor has had */
    size_t to_skip;       /* items that it had before builder_start_over */

    struct arena arena;
    struct open_node *open; /* DOC_MAX_DEPTH of them */
    size_t depth;
    struct doc_node *pending; /* the items of all open nodes */
    size_t pending_count;
    size_t pending_capacity;
    struct table anchors;
    size_t alias_nodes; /* in this document */
    size_t alias_bytes; /* in the whole input, since readers keep copies of strings */
};

/* Whether the input may have a Secret, so that a syntax error must not quote what it stumbled on. */
static inline bool builder_may_hold_secret(const struct builder *builder)
{
    return memmem(builder->start, (size_t)(builder->end - builder->start), "Secret", strlen("Secret"));
}

/* YAML's <<. It is compared by address, since a quoted "<<" is an ordinary key. */
extern const char builder_merge_key[];

/* A copy that lives as long as the tree; NULs, which would cut it short, become U+FFFD. */
const char *builder_keep(struct builder *builder, const char *text, size_t length);

static inline bool builder_wants_key(const struct builder *builder)
{
    const struct open_node *top = builder->depth ? &builder->open[builder->depth - 1] : NULL;
    return top && top->node.kind == DOC_MAP && !top->key;
}

static inline void builder_key(struct builder *builder, const char *key, unsigned line)
{
    builder->open[builder->depth - 1].key = key;
    builder->open[builder->depth - 1].key_line = line;
}

/* Strings given to these must live as long as the tree. `anchor` may be NULL. */
MUST_USE berth_status builder_open(struct builder *builder, enum doc_kind kind, unsigned line,
                                   const char *anchor);
MUST_USE berth_status builder_close(struct builder *builder);
MUST_USE berth_status builder_scalar(struct builder *builder, enum doc_kind kind, const char *text,
                                     unsigned line);
MUST_USE berth_status builder_anchor(struct builder *builder, const char *anchor,
                                     const struct doc_node *node);
MUST_USE berth_status builder_alias(struct builder *builder, const char *anchor, unsigned line);

berth_status builder_refuse_depth(const struct builder *builder, unsigned line);

/* Drops the document so far, to read it again without visiting its items twice. */
void builder_start_over(struct builder *builder);

/* The line of a place in the input; cheap for places near the last one asked for. */
unsigned builder_line_at(struct builder *builder, const char *at);
void builder_progress(struct builder *builder, const char *at);
void builder_free(struct builder *builder);

/* Reads the YAML documents from `start` to `end`. */
MUST_USE berth_status yaml_read(struct builder *builder, const char *start, const char *end);

/* Reads one JSON object or array at `*at`, and on success moves past it. */
MUST_USE berth_status json_read(struct builder *builder, const char **at, const char *end);
