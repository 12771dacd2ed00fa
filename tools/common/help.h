/* --help and man pages, from a command's table. */
#pragma once

#include "tools/common/options.h"
#include "tools/common/output.h"

/* Gives an output that would not wrap a width that suits prose. */
void help_set_width(struct output *out);

/* `program` goes before the command's name; NULL when the command is a program of its own. */
void help_for_command(struct output *out, const char *program, const struct command *command);

/* For a man page: one line of plain text, and all that help_for_command shows below the usage. */
void roff_line(struct text *text, const char *string);
void roff_command(struct text *text, const struct command *command);
