#include "tools/common/help.h"

#include "tools/common/columns.h"

enum {
    PROSE_WIDTH = 100
};

void help_set_width(struct output *out)
{
    out->width = out->width ? MIN(out->width, PROSE_WIDTH) : PROSE_WIDTH;
}

/* An option's help, with its choices and whether it repeats or is required. */
static void option_describe(struct text *text, const struct option_spec *spec)
{
    text_puts(text, spec->help);
    for (const char *const *choice = spec->choices; choice && *choice; choice++) {
        if (choice == spec->choices)
            text_printf(text, " One of %s (the default)", *choice);
        else
            text_printf(text, ", %s", *choice);
        text_puts(text, choice[1] ? "" : ".");
    }
    text_puts(text, spec->repeats ? " May be repeated." : "");
    text_puts(text, spec->required ? " Required." : "");
}

static void say_option(struct output *out, const struct option_spec *spec)
{
    if (spec->letter)
        say(out, PLAIN, "  -%c, --%s", spec->letter, spec->name);
    else
        say(out, PLAIN, "      --%s", spec->name);
    if (spec->value)
        say(out, FAINT, " %s", spec->value);
    next_cell(out);
    option_describe(&out->text, spec);
    end_row(out);
}

static void say_heading(struct output *out, const char *heading)
{
    end_row(out);
    say_line(out, 0, BOLD, "%s:", heading);
}

void help_for_command(struct output *out, const char *program, const struct command *command)
{
    help_set_width(out);
    say_text(out, BOLD, "Usage: ");
    if (program)
        say(out, PLAIN, "%s ", program);
    say(out, PLAIN, "%s [OPTION...]", command->name);
    if (command->operands)
        say(out, PLAIN, " %s", command->operands);
    text_puts(&out->text, "\n\n");
    say_line(out, 0, PLAIN, "%s. %s", command->summary, command->description ? command->description : "");

    say_heading(out, "Options");
    struct columns columns = columns_begin(out);
    for (const struct option_spec *const *spec = command->options; spec && *spec; spec++)
        say_option(out, *spec);
    say_option(out, &option_help);
    columns_align(out, &columns);

    if (command->examples)
        say_heading(out, command->examples[1] ? "Examples" : "Example");
    for (const char *const *example = command->examples; example && *example; example++)
        text_printf(&out->text, "  %s\n", *example);
}

static void put_roff(struct text *text, const char *string)
{
    for (text_puts(text, "\\&"); *string; string++) {
        switch (*string) {
        case '\\':
            text_puts(text, "\\e");
            break;
        case '-':
            text_puts(text, "\\-");
            break;
        case '`':
            text_puts(text, "\\(ga");
            break;
        default:
            text_append(text, string, 1);
        }
    }
}

void roff_line(struct text *text, const char *string)
{
    put_roff(text, string);
    text_puts(text, "\n");
}

static void put_option(struct text *text, const struct option_spec *spec)
{
    text_puts(text, ".TP\n");
    if (spec->letter)
        text_printf(text, "\\fB\\-%c\\fR, ", spec->letter);
    text_puts(text, "\\fB\\-\\-");
    put_roff(text, spec->name);
    text_printf(text, "\\fR \\fI%s\\fR\n", spec->value ? spec->value : "");
    CLEANUP(text_free) struct text help = {0};
    option_describe(&help, spec);
    text->failed |= help.failed;
    roff_line(text, text_string(&help));
}

void roff_command(struct text *text, const struct command *command)
{
    put_roff(text, command->summary);
    text_puts(text, ".\n");
    if (command->description)
        roff_line(text, command->description);
    for (const struct option_spec *const *spec = command->options; spec && *spec; spec++)
        put_option(text, *spec);
    for (const char *const *example = command->examples; example && *example; example++) {
        text_puts(text, ".PP\n.EX\n");
        roff_line(text, *example);
        text_puts(text, ".EE\n");
    }
}
