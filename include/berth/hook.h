/* For a host that dlopens the library: one symbol gives the whole API.
 *
 *     const berth_api *(*hook)(unsigned) = dlsym(library, "berth_hook");
 *     const berth_api *berth = hook(BERTH_ABI);
 *     berth->admit(node, pod, BERTH_ADMIT_START, &decision, &error);
 */
#ifndef BERTH_HOOK_H
#define BERTH_HOOK_H

#include <berth/container.h>
#include <berth/explain.h>
#include <berth/fleet.h>
#include <berth/given.h>
#include <berth/live.h>
#include <berth/node.h>
#include <berth/notes.h>
#include <berth/reader.h>
#include <berth/snapshot.h>
#include <berth/view.h>

#define BERTH_ABI 1

/* Every public function, without its prefix. The list grows only at its end. */
#define BERTH_FUNCTIONS(X)                                                                                   \
    X(version)                                                                                               \
    X(status_text)                                                                                           \
    X(format_ids)                                                                                            \
    X(text_free)                                                                                             \
    X(machine_open)                                                                                          \
    X(machine_parse)                                                                                         \
    X(machine_set_hugepages)                                                                                 \
    X(machine_read_links)                                                                                    \
    X(machine_keep_allowed)                                                                                  \
    X(machine_describe)                                                                                      \
    X(machine_free)                                                                                          \
    X(machine_export)                                                                                        \
    X(bind)                                                                                                  \
    X(config_open)                                                                                           \
    X(config_parse)                                                                                          \
    X(config_amend)                                                                                          \
    X(config_write)                                                                                          \
    X(config_check)                                                                                          \
    X(config_free)                                                                                           \
    X(inventory_open)                                                                                        \
    X(inventory_parse)                                                                                       \
    X(inventory_suggest)                                                                                     \
    X(inventory_free)                                                                                        \
    X(pod_new)                                                                                               \
    X(pod_add_container)                                                                                     \
    X(pod_set_resource)                                                                                      \
    X(pod_set_overhead)                                                                                      \
    X(pod_set_annotation)                                                                                    \
    X(pod_set_os)                                                                                            \
    X(pod_add_claim)                                                                                         \
    X(pod_use_claim)                                                                                         \
    X(pod_finish)                                                                                            \
    X(pod_copy)                                                                                              \
    X(pod_describe)                                                                                          \
    X(pod_free)                                                                                              \
    X(reader_new)                                                                                            \
    X(reader_set_progress)                                                                                   \
    X(reader_add_path)                                                                                       \
    X(reader_add_text)                                                                                       \
    X(reader_next)                                                                                           \
    X(reader_rewind)                                                                                         \
    X(reader_pod_count)                                                                                      \
    X(reader_free)                                                                                           \
    X(node_open)                                                                                             \
    X(node_fork)                                                                                             \
    X(node_close)                                                                                            \
    X(admit)                                                                                                 \
    X(restore)                                                                                               \
    X(remove_pod)                                                                                            \
    X(remove_pod_named)                                                                                      \
    X(node_apply)                                                                                            \
    X(node_retract)                                                                                          \
    X(decision_free)                                                                                         \
    X(add_container)                                                                                         \
    X(remove_container)                                                                                      \
    X(runtime_edit_oci)                                                                                      \
    X(runtime_free)                                                                                          \
    X(node_view)                                                                                             \
    X(view_free)                                                                                             \
    X(explain)                                                                                               \
    X(explanation_free)                                                                                      \
    X(find_fixes)                                                                                            \
    X(fixes_free)                                                                                            \
    X(snapshot_open)                                                                                         \
    X(snapshot_describe)                                                                                     \
    X(snapshot_find_pod)                                                                                     \
    X(snapshot_inventory)                                                                                    \
    X(snapshot_restore)                                                                                      \
    X(snapshot_free)                                                                                         \
    X(node_open_live)                                                                                        \
    X(node_listen)                                                                                           \
    X(node_interrupt)                                                                                        \
    X(keep_pods)                                                                                             \
    X(list_prepared)                                                                                         \
    X(prepared_free)                                                                                         \
    X(reader_resume)                                                                                         \
    X(reader_save)                                                                                           \
    X(config_read)                                                                                           \
    X(node_add_unknown)                                                                                      \
    X(config_kubelet_version)                                                                                \
    X(config_check_source)                                                                                   \
    X(reader_begin_folder)                                                                                   \
    X(reader_end_folder)                                                                                     \
    X(reader_set_each)                                                                                       \
    X(reader_unknowns)                                                                                       \
    X(find_notes)                                                                                            \
    X(notes_free)                                                                                            \
    X(report_write)                                                                                          \
    X(report_parse)                                                                                          \
    X(pod_parse)                                                                                             \
    X(object_parse)                                                                                          \
    X(object_free)                                                                                           \
    X(fleet_new)                                                                                             \
    X(fleet_free)                                                                                            \
    X(fleet_put)                                                                                             \
    X(fleet_delete)                                                                                          \
    X(fleet_relist_begin)                                                                                    \
    X(fleet_relist_end)                                                                                      \
    X(fleet_node_name)                                                                                       \
    X(fleet_find_node)                                                                                       \
    X(fleet_next_changed)                                                                                    \
    X(fleet_node_matches)                                                                                    \
    X(fleet_find_pod)                                                                                        \
    X(fleet_waiting_pods)                                                                                    \
    X(fleet_copy_pod)                                                                                        \
    X(fleet_assume)                                                                                          \
    X(fleet_forget)                                                                                          \
    X(fleet_ask)                                                                                             \
    X(fleet_ask_if)                                                                                          \
    X(fleet_open_node)                                                                                       \
    X(fleet_check_rules)                                                                                     \
    X(pod_unmodelled_rule)                                                                                   \
    X(node_machine)                                                                                          \
    X(node_config)                                                                                           \
    X(snapshot_parse)                                                                                        \
    X(snapshot_check_start)                                                                                  \
    X(snapshot_look_back)                                                                                    \
    X(hindsight_free)                                                                                        \
    X(admit_given)                                                                                           \
    X(node_set_inventory)                                                                                    \
    X(node_shared_cpus)                                                                                      \
    X(node_join)                                                                                             \
    X(resize)                                                                                                \
    X(reader_follow_resizes)                                                                                 \
    X(reader_take_volumes)                                                                                   \
    X(fleet_ask_each)

/* A library older than this header has a smaller `size`, and lacks the members beyond it. */
typedef struct berth_api {
    size_t size;
#define BERTH_API_MEMBER(name) __typeof__(berth_##name) *name;
    BERTH_FUNCTIONS(BERTH_API_MEMBER)
#undef BERTH_API_MEMBER
} berth_api;

/* Returns the table of functions, which is valid until dlclose; or NULL if this library does not support
 * `abi`. */
BERTH_API const berth_api *berth_hook(unsigned abi);

#endif
