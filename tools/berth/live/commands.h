/* The commands that work on a running node. */
#pragma once

#include "tools/berth/invocation.h"

extern const struct command collect_command, run_pod_command, admit_command, remove_command, status_command;
extern const struct command add_container_command, remove_container_command;

/* With this option, explain hands over to live_explain. */
extern const struct option_spec option_explain_root_dir;

MUST_USE berth_status live_explain(struct invocation *call, berth_error *error);
