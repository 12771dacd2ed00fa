/* berth-agent's command line. */
#pragma once

#include "base/text.h"
#include "tools/common/shared_options.h"

extern const struct command agent_command;
extern const struct option_spec option_root_dir, option_metrics, option_ignore_unknown, option_library;
extern const struct option_spec option_accept_changes, option_version, option_manual;
extern const struct option_spec option_beside_kubelet, option_nri, option_host_root, option_kubeconfig;
extern const struct option_spec option_kubelet_dir, option_kubelet_config;

/* Refuses an option that the chosen mode has no use for. */
MUST_USE berth_status agent_check_mode(const struct arguments *arguments, berth_error *error);

/* The man page, in roff. */
void agent_manual(struct text *text);
