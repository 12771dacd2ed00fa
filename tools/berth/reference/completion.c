/* berth completion: scripts for bash, zsh and fish, and answers for kubectl, from the tables of commands. */
#include <stdio.h>
#include <string.h>

#include "tools/berth/commands.h"

static bool takes(const struct option_spec *spec, const char *value)
{
    return spec->value && strcmp(spec->value, value) == 0;
}

static void put_choices(struct text *text, const struct option_spec *spec)
{
    for (const char *const *choice = spec->choices; *choice; choice++)
        text_printf(text, "%s%s", choice == spec->choices ? "" : " ", *choice);
}

/* The first sentence, without the characters that a shell's quoting or zsh's specs would act on. */
static void put_hint(struct text *text, const char *help)
{
    for (; *help && !(help[0] == '.' && (!help[1] || help[1] == ' ')); help++)
        if (!strchr("'`\\[]", *help))
            text_append(text, help, 1);
}

static void put_bash_value(struct text *text, const struct option_spec *spec)
{
    text_printf(text, "        --%s", spec->name);
    if (spec->letter)
        text_printf(text, " | -%c", spec->letter);
    if (spec->choices) {
        text_puts(text, ") words='");
        put_choices(text, spec);
        text_puts(text, "' ;;\n");
    } else {
        text_puts(text, takes(spec, "FILE") || takes(spec, "DIR") ? ") ;;\n" : ") compopt +o default ;;\n");
    }
}

static void put_bash_command(struct text *text, const struct command *command)
{
    text_printf(text, "    %s)\n        case $previous in\n", command->name);
    for (const struct option_spec *const *spec = command->options; spec && *spec; spec++)
        if ((*spec)->value)
            put_bash_value(text, *spec);
    text_puts(text, "        *) [[ $current == -* ]] && words='--help");
    for (const struct option_spec *const *spec = command->options; spec && *spec; spec++)
        text_printf(text, " --%s", (*spec)->name);
    text_puts(text, "' ;;\n        esac\n        ;;\n");
}

static void put_bash(struct text *text)
{
    const struct command *command;
    text_puts(text,
              "# shellcheck shell=bash\n_berth() {\n"
              "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words=\n"
              "    [[ $current == = ]] && current=\n"
              "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
              "    case ${COMP_WORDS[1]} in\n");
    for (size_t i = 0; (command = command_at(i)); i++)
        put_bash_command(text, command);
    text_puts(text, "    esac\n    ((COMP_CWORD == 1)) && words='--help --version");
    for (size_t i = 0; (command = command_at(i)); i++)
        text_printf(text, " %s", command->name);
    text_puts(text, "'\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
                    "}\ncomplete -o default -F _berth berth\n");
}

static void put_zsh_option(struct text *text, const struct option_spec *spec, const char *form)
{
    text_printf(text, " \\\n        '%s%s[", spec->repeats ? "*" : "", form);
    put_hint(text, spec->help);
    text_puts(text, "]");
    if (spec->choices) {
        text_printf(text, ":%s:(", spec->name);
        put_choices(text, spec);
        text_puts(text, ")");
    } else if (spec->value) {
        text_printf(text, ":%s:%s", spec->name,
                    takes(spec, "FILE")  ? "_files"
                    : takes(spec, "DIR") ? "_files -/"
                                         : " ");
    }
    text_puts(text, "'");
}

static void put_zsh_command(struct text *text, const struct command *command)
{
    text_printf(text, "%s)\n    _arguments --help", command->name);
    for (const struct option_spec *const *spec = command->options; spec && *spec; spec++) {
        char form[64];
        snprintf(form, sizeof form, "--%s%s", (*spec)->name, (*spec)->value ? "=" : "");
        put_zsh_option(text, *spec, form);
        snprintf(form, sizeof form, "-%c%s", (*spec)->letter, (*spec)->value ? "+" : "");
        if ((*spec)->letter)
            put_zsh_option(text, *spec, form);
    }
    text_printf(text, "%s\n    ;;\n", command->operands ? " '*:file:_files'" : "");
}

static void put_zsh(struct text *text)
{
    const struct command *command;
    text_puts(text, "#compdef berth\nlocal -a known=(\n");
    for (size_t i = 0; (command = command_at(i)); i++) {
        text_printf(text, "    '%s:", command->name);
        put_hint(text, command->summary);
        text_puts(text, "'\n");
    }
    text_puts(text, ")\nif ((CURRENT == 2)); then\n    _describe command known\n    return\nfi\n"
                    "shift words\n((CURRENT--))\ncase $words[1] in\n");
    for (size_t i = 0; (command = command_at(i)); i++)
        put_zsh_command(text, command);
    text_puts(text, "esac\n");
}

static void put_fish_option(struct text *text, const struct command *command, const struct option_spec *spec)
{
    text_printf(text, "complete -c berth -n '__fish_seen_subcommand_from %s' -l %s", command->name,
                spec->name);
    if (spec->letter)
        text_printf(text, " -s %c", spec->letter);
    if (spec->value)
        text_puts(text, takes(spec, "FILE") || takes(spec, "DIR") ? " -r" : " -x");
    if (spec->choices) {
        text_puts(text, " -a '");
        put_choices(text, spec);
        text_puts(text, "'");
    }
    text_puts(text, " -d '");
    put_hint(text, spec->help);
    text_puts(text, "'\n");
}

static void put_fish(struct text *text)
{
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++) {
        text_printf(text, "complete -c berth -n __fish_use_subcommand -f -a %s -d '", command->name);
        put_hint(text, command->summary);
        text_puts(text, "'\n");
        for (const struct option_spec *const *spec = command->options; spec && *spec; spec++)
            put_fish_option(text, command, *spec);
        put_fish_option(text, command, &option_help);
    }
}

static void offer(struct text *text, const char *typed, const char *dashes, const char *name,
                  const char *help)
{
    char word[64];
    snprintf(word, sizeof word, "%s%s", dashes, name);
    if (!starts_with(word, typed))
        return;
    text_printf(text, "%s%s", word, *help ? "\t" : "");
    put_hint(text, help);
    text_puts(text, "\n");
}

static bool is_spelt(const struct option_spec *spec, const char *word)
{
    return word[0] == '-' && (word[1] == '-' ? strcmp(word + 2, spec->name) == 0
                                             : word[1] && word[1] == spec->letter && !word[2]);
}

/* Returns whether the name of a file may stand here. */
static bool offer_arguments(struct text *text, const struct command *command, const char *previous,
                            const char *typed)
{
    const struct option_spec *const *spec;
    for (spec = command->options; spec && *spec; spec++) {
        if (!(*spec)->value || !is_spelt(*spec, previous))
            continue;
        for (const char *const *choice = (*spec)->choices; choice && *choice; choice++)
            offer(text, typed, "", *choice, "");
        return takes(*spec, "FILE") || takes(*spec, "DIR");
    }
    for (spec = command->options; *typed == '-' && spec && *spec; spec++)
        offer(text, typed, "--", (*spec)->name, (*spec)->help);
    return *typed != '-';
}

void complete_for_kubectl(struct text *text, char **words, size_t count)
{
    bool files = false;
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++) {
        if (count <= 1)
            offer(text, count ? words[0] : "", "", command->name, command->summary);
        else if (strcmp(command->name, words[0]) == 0)
            files = offer_arguments(text, command, words[count - 2], words[count - 1]);
    }
    /* Cobra's ShellCompDirectiveDefault and ShellCompDirectiveNoFileComp. */
    text_puts(text, files ? ":0\n" : ":4\n");
}

static berth_status run_completion(struct invocation *call, berth_error *error)
{
    static const struct {
        const char *name;
        void (*put)(struct text *text);
    } shells[] = {{"bash", put_bash}, {"zsh", put_zsh}, {"fish", put_fish}};
    for (size_t i = 0; call->arguments.operand_count == 1 && i < COUNT_OF(shells); i++) {
        if (strcmp(call->arguments.operands[0], shells[i].name) == 0) {
            shells[i].put(&call->out.text);
            return BERTH_OK;
        }
    }
    return FAIL(error, BERTH_BAD_INPUT, "completion takes the name of a shell: bash, zsh or fish");
}

const struct command completion_command = {
    "completion",
    "bash|zsh|fish",
    "Print a script that completes berth's commands and options in a shell",
    NULL,
    WORDS("source <(berth completion bash)", "berth completion zsh > \"${fpath[1]}/_berth\"",
          "berth completion fish > ~/.config/fish/completions/berth.fish"),
    .run = run_completion,
};
