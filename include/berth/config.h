/* A node's policy: a KubeletConfiguration, with berth's own keys. */
#ifndef BERTH_CONFIG_H
#define BERTH_CONFIG_H

#include <berth/machine.h>

/* The kubelet's policies other than none refuse a machine with more, unless max-allowable-numa-nodes is set.
 */
#define BERTH_KUBELET_NUMA_LIMIT 8

/* Never changes; a node keeps its own reference. */
typedef struct berth_config berth_config;

/* Reads a policy from a file, from a folder of drop-ins, from standard input for "-", or from flags if `path`
 * starts with "--". FILE#NAME picks one of a file's objects or node groups. A NULL path gives the kubelet's
 * defaults. Fails with BERTH_SYSTEM_ERROR if the file cannot be read, and BERTH_BAD_INPUT if it is no valid
 * policy. */
BERTH_API berth_status berth_config_open(const char *path, const berth_log *log, berth_config **config,
                                         berth_error *error);

/* As berth_config_open, from text. Messages call it `name`. */
BERTH_API berth_status berth_config_parse(const char *name, const char *text, size_t length,
                                          const berth_log *log, berth_config **config, berth_error *error);

/* Where a policy comes from, and which kubelet it is for. */
typedef struct berth_config_source {
    size_t size;
    const char *path; /* as for berth_config_open; with `text`, what messages call it */
    const char *text; /* may be NULL */
    size_t length;
    const berth_log *log;
    /* Either may be NULL. Each is spelt "1.36", or as a Node has it. The first overrides the policy's key
     * kubeletVersion, and the second counts only without that key. With no version at all, it is 1.34. */
    const char *kubelet_version;
    const char *node_kubelet_version;
    /* A kubelet's arguments, ending in NULL; may be NULL. They are layered as the kubelet does: the file of
     * --config (or `path` or `text` in its place), the drop-ins of --config-dir, then the other flags. */
    const char *const *flags;
    /* The folder under which the files that flags name must be: "" for this machine's root. With NULL they
     * are looked for beside `path` and then as named, and one that is not found is an unknown. */
    const char *root;
    /* For a file from another machine, as in an archive: flags in it lead to no file, and a policy plugin is
     * refused. */
    bool confined;
} berth_config_source;

/* Reads a policy, and fails, as berth_config_open and berth_config_parse do. */
BERTH_API berth_status berth_config_read(const berth_config_source *source, berth_config **config,
                                         berth_error *error);

/* Returns the kubelet's version as it was given, or NULL if none was. The config owns it. */
BERTH_API const char *berth_config_kubelet_version(const berth_config *config);

/* A new policy, in which the top-level keys of `changes` (a YAML or JSON map) replace those of `config`. A
 * null value removes its key. Fails with BERTH_BAD_INPUT if the result is no valid policy. */
BERTH_API berth_status berth_config_amend(const berth_config *config, const char *changes,
                                          berth_config **amended, berth_error *error);

/* Sets `text` to the keys that bear on admission, as KubeletConfiguration YAML, or with `json` as one line of
 * JSON. Free it with berth_text_free. Fails only when out of memory. */
BERTH_API berth_status berth_config_write(const berth_config *config, bool json, char **text,
                                          berth_error *error);

/* Reads a policy file and checks it against a machine. Returns BERTH_OK if nothing is wrong, BERTH_BAD_INPUT
 * with one line for each problem, or BERTH_SYSTEM_ERROR if the file cannot be read. */
BERTH_API berth_status berth_config_check(const char *path, const berth_machine *machine,
                                          const berth_log *log, berth_error *error);

/* The same, for any source. */
BERTH_API berth_status berth_config_check_source(const berth_config_source *source,
                                                 const berth_machine *machine, berth_error *error);

/* Drops the caller's reference. Nodes that use the policy keep theirs. */
BERTH_API void berth_config_free(berth_config *config);

#endif
