/* The commands of berth. Each is defined beside its code, and listed in main.c. */
#pragma once

#include "tools/berth/invocation.h"

extern const struct command simulate_command, explain_command, capacity_command, compare_command;
extern const struct command impact_command, fleet_command, topology_command, check_command,
    completion_command, manual_command;

extern const char program_summary[];

/* kubectl's completion of a plugin. The last of `words` is the one being typed. */
void complete_for_kubectl(struct text *text, char **words, size_t count);

/* The commands in the order of help; NULL past the last. */
const struct command *command_at(size_t index);
