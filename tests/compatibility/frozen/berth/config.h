/* A node's policy: a KubeletConfiguration, with berth's own keys. */
#ifndef BERTH_CONFIG_H
#define BERTH_CONFIG_H

#include <berth/machine.h>

/* Never changes; a node keeps its own reference. */
typedef struct berth_config berth_config;

/* Reads a file, or "-" for standard input. NULL gives the kubelet's defaults. */
BERTH_API berth_status berth_config_open(const char *path, const berth_log *log, berth_config **config,
                                         berth_error *error);

/* Reads text, which messages call `name`. */
BERTH_API berth_status berth_config_parse(const char *name, const char *text, size_t length,
                                          const berth_log *log, berth_config **config, berth_error *error);

/* A new policy, in which the top-level keys of `changes` (a YAML or JSON map) replace those of `config`.
 * A null value removes its key. */
BERTH_API berth_status berth_config_amend(const berth_config *config, const char *changes,
                                          berth_config **amended, berth_error *error);

/* The keys that bear on admission, as KubeletConfiguration YAML, or as one line of JSON with `json`.
 * Free it with berth_text_free. */
BERTH_API berth_status berth_config_write(const berth_config *config, bool json, char **text,
                                          berth_error *error);

/* Reads a policy file and checks it against a machine. The error lists every problem found. */
BERTH_API berth_status berth_config_check(const char *path, const berth_machine *machine,
                                          const berth_log *log, berth_error *error);

BERTH_API void berth_config_free(berth_config *config);

#endif
