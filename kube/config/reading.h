/* Turning a policy's keys into a berth_config. A fault is noted, and reading goes on. */
#pragma once

#include "kube/config/config.h"

struct reading {
    struct doc_source source; /* its error gathers the problems */
    berth_config *config;
    size_t problem_count;
    bool out_of_memory;
};

/* Fills `config` from the keys of `map` that bear on admission. Fails only for lack of memory. */
MUST_USE berth_status config_read_keys(const struct doc_source *source, const struct doc_node *map,
                                       berth_config *config);

bool config_is_key(const char *name);

/* The key that `name` is one slip away from, or NULL. */
const char *config_near_key(const char *name);

#define PROBLEM(reading, node, ...)                                                                          \
    ((reading)->problem_count++, doc_add_problem(&(reading)->source, node, __VA_ARGS__))

/* Each of these gives false, NULL or -1 for a value that is NULL or null, and after noting a problem.
 * They leave the value in the type that a kubelet wants, for berth_config_write. */
bool setting_collection(struct reading *reading, const struct doc_node *value, enum doc_kind kind);
const char *setting_string(struct reading *reading, struct doc_node *value);
bool setting_bool(struct reading *reading, struct doc_node *value, bool *result);
bool setting_integer(struct reading *reading, struct doc_node *value, int64_t lowest, int64_t highest,
                     int64_t *result);
bool setting_quantity(struct reading *reading, struct doc_node *value, struct quantity *result);

/* The position of `word` in `choices`, which end in NULL. Else notes that it is no known `what`. */
int setting_choice(struct reading *reading, const struct doc_node *place, const char *what, const char *word,
                   const char *const *choices);

/* doc_get, for a tree that may be changed. */
struct doc_node *setting_of(struct doc_node *map, const char *key);

/* The value at a path such as "spec/kubelet/config", or NULL. `path` may be NULL. */
const struct doc_node *setting_at(const struct doc_node *map, const char *path);

/* Passes `pointer` through, and remembers that memory ran out if it is NULL. */
void *reading_kept(struct reading *reading, void *pointer);

/* The readers of single keys. `value` is NULL where the key is absent. */
typedef void key_reader(struct reading *reading, struct doc_node *value);

/* gates.c */
key_reader config_read_kubelet_version, config_read_feature_gates;

/* options.c */
key_reader config_read_cpu_options, config_read_topology_options;

/* reservations.c */
key_reader config_read_kube_reserved, config_read_system_reserved, config_read_reserved_cpus,
    config_read_reserved_cgroup, config_read_eviction_merge, config_read_eviction,
    config_read_reserved_memory;

/* default_reservations.c */
key_reader config_read_default_reservations;

/* own_keys.c */
key_reader config_read_policy_plugin, config_read_search_steps, config_read_timeouts,
    config_read_skip_unused_claims, config_read_claim_attributes, config_read_ephemeral_storage;
