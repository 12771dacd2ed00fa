/* What a command prints. It is held back until output_commit, so that a failure prints nothing. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/rounded.h"
#include "base/text.h"

enum style {
    PLAIN,
    BOLD,
    FAINT,
    GOOD,
    BAD,
    NOTABLE,
};

/* Zero is an empty output without colour or wrapping. Append to `text` what needs no escaping. */
struct output {
    struct text text;
    bool colour;
    unsigned width; /* where lines are wrapped; 0 for nowhere */
    FILE *spill;    /* holds what comes before `text` */
    bool no_spill;  /* no temporary file takes more */
    size_t spilled; /* bytes */
    struct text scratch;
};

/* An empty output with the colour and width that suit a descriptor. */
struct output output_for(int descriptor);

/* Appends text in which users' names stay text: control characters are escaped, tabs and newlines too. */
PRINTF_LIKE(3, 4) void say(struct output *out, enum style style, const char *format, ...);
void say_text(struct output *out, enum style style, const char *string);
void say_ids(struct output *out, berth_id_list list, const char *when_empty);

/* Ends the line. If it is too long it is wrapped, with later lines indented. */
void end_line(struct output *out, unsigned indent);

/* A whole wrapped line, all of it indented. */
PRINTF_LIKE(4, 5)
void say_line(struct output *out, unsigned indent, enum style style, const char *format, ...);

/* How many cells of a terminal some output takes. */
unsigned shown_width(const char *bytes, size_t length);

/* Moves long output to a temporary file. Call it between lines or JSON values, outside of columns. */
void output_relieve(struct output *out);

/* Whether memory ran out while it was written, so that its text lacks a part. */
static inline bool output_failed(const struct output *out)
{
    return out->text.failed || out->scratch.failed;
}

/* Writes all that was held back, and empties the output. */
MUST_USE berth_status output_commit(struct output *out, int descriptor, berth_error *error);

void output_free(struct output *out);

/* Writes "label: message" to standard error, for each line of the message. */
void complain(enum style style, const char *label, const char *message);

static inline const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

/* "memory" and hugepages. */
bool is_memory(const char *resource);

/* "8" or "0.5" CPUs, "62.5Gi" of memory, "2" devices. */
struct rounded show_amount(const char *resource, int64_t amount);
