/* berth manual: the man page, from the tables of commands. */
#include "tools/berth/commands.h"
#include "tools/common/help.h"

static void put_command(struct text *text, const struct command *command)
{
    text_printf(text, ".SS berth %s [OPTION...] ", command->name);
    roff_line(text, command->operands ? command->operands : "");
    roff_command(text, command);
}

static berth_status run_manual(struct invocation *call, berth_error *error)
{
    (void)error;
    struct text *text = &call->out.text;
    text_printf(text, ".TH BERTH 1 \"\" \"berth %s\" \"User Commands\"\n.nh\n.ad l\n", berth_version());
    text_printf(text, ".SH NAME\nberth \\- %s\n", program_summary);
    text_puts(text, ".SH SYNOPSIS\n"
                    ".B berth\n.IR COMMAND \" [\" OPTION \"...] [\" FILE ...]\n.br\n"
                    ".B berth\n.RI [ COMMAND ]\n.B \\-\\-help\n.br\n"
                    ".B berth \\-\\-version\n.br\n"
                    ".B kubectl berth\n.IR COMMAND \" [\" OPTION \"...] [\" FILE ...]\n"
                    ".SH COMMANDS\n");
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++)
        put_command(text, command);
    text_puts(
        text,
        ".SH EXIT STATUS\n"
        ".TP\n0\nEvery pod was admitted.\n"
        ".TP\n1\nSome pod was rejected.\n"
        ".TP\n2\nBad input or usage, or the output could not be written.\n"
        ".TP\n3\nA fact is missing, so some verdict is only a guess, and no pod was rejected for certain.\n"
        ".SH ENVIRONMENT\n"
        ".TP\n.B NO_COLOR\nTurns colour off on a terminal too.\n"
        ".TP\n.B COLUMNS\nThe width at which lines are wrapped.\n"
        ".TP\n.BR PATH \", \" KUBECONFIG\nCommands that read a cluster run kubectl, with its own "
        "configuration.\n"
        ".SH SEE ALSO\n.BR berth\\-agent (8),\n.BR berth\\-scheduler (8),\n.BR lstopo (1)\n");
    return BERTH_OK;
}

const struct command manual_command = {
    "manual",          NULL, "Print the man page", "It is written in roff.", WORDS("berth manual | man -l -"),
    .run = run_manual,
};
