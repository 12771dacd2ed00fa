/* berth: finds the command, runs it, and prints its output or its error. */
#include <string.h>
#include <unistd.h>

#include "tools/berth/commands.h"
#include "tools/berth/live/commands.h"
#include "tools/berth/progress.h"
#include "tools/common/columns.h"
#include "tools/common/help.h"
#include "tools/common/library.h"

const char program_summary[] =
    "decide as the kubelet does whether pods fit a node, what they get, and why not";

static const struct command *const commands[] = {
    &simulate_command,   &explain_command,       &capacity_command,
    &compare_command,    &impact_command,        &fleet_command,
    &topology_command,   &check_command,         &collect_command,
    &run_pod_command,    &admit_command,         &remove_command,
    &status_command,     &add_container_command, &remove_container_command,
    &completion_command, &manual_command,
};

const struct command *command_at(size_t index)
{
    return index < COUNT_OF(commands) ? commands[index] : NULL;
}

static void write_log(void *context, berth_log_level level, const char *message)
{
    (void)context;
    progress_clear();
    if (level == BERTH_LOG_NOTE)
        complain(FAINT, "note", message);
    else
        complain(NOTABLE, "warning", message);
}

static void say_overview(struct output *out)
{
    help_set_width(out);
    say_line(out, 0, PLAIN, "berth: %s.", program_summary);
    end_row(out);
    say_text(out, BOLD, "Usage:");
    text_puts(&out->text, " berth COMMAND [OPTION...] [FILE...]\n       berth --version\n\n");
    say_line(out, 0, BOLD, "Commands:");
    struct columns columns = columns_begin(out);
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++)
        text_printf(&out->text, "  %s\t%s\n", command->name, command->summary);
    columns_align(out, &columns);
    end_row(out);
    say_line(out, 0, BOLD, "Example:");
    text_printf(&out->text, "  %s\n\n", explain_command.examples[0]);
    say_line(out, 0, PLAIN,
             "`berth COMMAND --help` has a command's options. The exit status is 0 when every pod was "
             "admitted, 1 when some were rejected, 2 for bad input or usage, and 3 when berth cannot tell.");
}

static berth_status find_command(const char *name, const struct command **found, berth_error *error)
{
    const struct command *command, *similar = NULL;
    for (size_t i = 0; (command = command_at(i)); i++) {
        if (strcmp(command->name, name) == 0) {
            *found = command;
            return BERTH_OK;
        }
        if (!similar && resembles(name + strspn(name, "-"), command->name))
            similar = command;
    }
    if (similar)
        return FAIL(error, BERTH_BAD_INPUT, "unknown command \"%s\"; did you mean %s?", name, similar->name);
    return FAIL(error, BERTH_BAD_INPUT, "%s \"%s\"; `berth --help` lists the commands",
                name[0] == '-' ? "a command must come before" : "unknown command", name);
}

static berth_status run_command(struct invocation *call, char **words, bool help, berth_error *error)
{
    const struct command *command;
    TRY(find_command(words[0], &command, error));
    if (!help && arguments_parse(command, words + 1, &call->arguments, error) != BERTH_OK)
        return FAIL(error, BERTH_BAD_INPUT, "%s (see `berth %s --help`)", error->message, command->name);
    if (!help && !option_given(&call->arguments, &option_help))
        return command->run(call, error);
    help_for_command(&call->out, "berth", command);
    return BERTH_OK;
}

static berth_status dispatch(struct invocation *call, char **words, berth_error *error)
{
    if (is_one_of(words[0], WORDS("--version", "-V", "version"))) {
        say_line(&call->out, 0, PLAIN, "berth %s", berth_version());
        return BERTH_OK;
    }
    bool help = is_one_of(words[0], WORDS("--help", "-h", "help"));
    if (!help || words[1])
        return run_command(call, words + help, help, error);
    say_overview(&call->out);
    return BERTH_OK;
}

static void invocation_free(struct invocation *call)
{
    arguments_free(&call->arguments);
    output_free(&call->out);
}

int main(int count, char **words)
{
    berth = berth_hook(BERTH_ABI);
    bool completes = count > 0 && strcmp(basename(words[0]), "kubectl_complete-berth") == 0;
    int descriptor = count > 1 || completes ? STDOUT_FILENO : STDERR_FILENO;
    CLEANUP(invocation_free)
    struct invocation call = {.out = output_for(descriptor), .log = {sizeof(berth_log), write_log}};
    berth_error error = BERTH_ERROR_INIT;
    berth_status status = BERTH_OK;
    if (completes) {
        complete_for_kubectl(&call.out.text, words + 1, count - 1);
    } else if (count > 1) {
        status = dispatch(&call, words + 1, &error);
    } else {
        say_overview(&call.out);
        call.exit_status = EXIT_TROUBLE;
    }
    progress_clear();
    if (status == BERTH_OK && output_commit(&call.out, descriptor, &error) == BERTH_OK)
        return call.exit_status;
    complain(BAD, "berth", error.message);
    return EXIT_TROUBLE;
}
