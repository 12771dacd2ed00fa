/* The plugin's state, and its answers to the runtime's events. Nothing here waits past `deadline`, or touches
 * the disk.
 *   records.c      the pods and containers that the runtime has told of
 *   events.c       what each event does to them
 *   synchronize.c  the same for the runtime's list, after either side has restarted
 *   placement.c    a pod's admission, and the Events about it
 *   told_pod.c     a pod's amounts, as NRI tells them
 *   devices.c      the devices that the kubelet gave it
 *   updates.c      the changes of cpusets that a reply carries
 *   foresee.c      pods without a sandbox, for the report */
#pragma once

#include <sys/queue.h>

#include "base/arena.h"
#include "base/table.h"
#include "rpc/nri.pb-c.h"
#include "tools/agent/nri/nri.h"
#include "tools/agent/nri/specs.h"

/* ARENA_PUSH, with the element's value. False when out of memory. */
#define APPEND(arena, array, count, value)                                                                   \
    (arena_make_room(arena, &(array), count, sizeof *(array)) && ((array)[(count)++] = (value), true))

enum {
    MOST_PAGE_SIZES = 4
};

/* What the runtime has told of a container; 0 where it has not. */
struct amounts {
    int64_t milli_cpus, milli_cpu_limit, memory;
    struct {
        char resource[32];
        int64_t bytes;
    } hugepages[MOST_PAGE_SIZES];
};

/* Lists such as "0-3,8", each to be freed; NULL for none. */
struct cpuset {
    char *cpus, *mems;
};

struct container {
    LIST_ENTRY(container) entry;
    struct pod *pod;
    char *id; /* NULL once it is removed, or if it is only known from the saved state */
    char *sandbox_id, *name;
    int64_t created_at;
    struct amounts amounts;
    bool running;          /* created, and not stopped yet */
    bool superseded;       /* a later container has its name */
    struct cpuset placed;  /* its own, now or last; a successor inherits it */
    struct cpuset applied; /* what the runtime has, as far as is known */
    bool has_quota;        /* it was told with one, and has had no settings since */
    bool strayed;          /* the runtime has shown that an update did not reach it */
};

struct pod {
    struct arena arena; /* holds the strings */
    const char *uid, *namespace_name, *name;
    char *sandbox_id; /* the current one */
    bool guaranteed, is_static;
    Nri__Pair *annotations; /* berth's */
    size_t annotation_count;
    int64_t milli_cpus; /* of the whole pod; 0 if not told */
    LIST_HEAD(, container) containers;
    int64_t last_event;

    struct spec spec; /* its `pod` is NULL until the API server has given it */
    struct arena device_arena;
    const berth_given_device **devices;
    size_t device_count;
    bool devices_known;

    const berth_decision *decision; /* NULL while it holds nothing */
    bool started;                   /* its init containers are over */
    bool released;                  /* it has ended; its containers' `placed` is only a wish */
    bool lends;                     /* its CPUs are in the pool until a container of it comes back */
    unsigned said;                  /* which of its Events have been recorded */
};

struct plugin {
    struct nri_settings settings;
    berth_node *node;
    struct specs specs;
    int64_t deadline; /* of the event at hand */

    struct table pods;       /* by uid */
    struct table containers; /* by id */
    size_t lender_count;
    uint32_t *cpu_ids; /* room for every CPU */
    struct text pool, all_numa_nodes;
    bool pool_is_stale;
    bool has_updates; /* some container's cpuset may differ from what it should be */
    bool has_strays;
    bool changed; /* what pods hold, since the owner last cleared this */
};

/* records.c. Those that return a record give NULL when out of memory. */

/* `plugin` has its settings, and is otherwise zero. Close it after a failure too. */
MUST_USE berth_status plugin_open(struct plugin *plugin, const berth_machine *machine,
                                  const berth_config *config, berth_error *error);
void plugin_close(struct plugin *plugin);

/* Finds or makes the record, and fills it in from the sandbox unless that is NULL. */
struct pod *pod_record(struct plugin *plugin, const char *uid, const Nri__Pod *sandbox);
const char *sandbox_uid(const Nri__Pod *sandbox);
bool pod_is_running(const struct pod *pod);
void pod_forget(struct plugin *plugin, struct pod *pod);

/* Takes the place of an earlier container of that name, unless it was created before that one. */
struct container *container_record(struct plugin *plugin, struct pod *pod, const Nri__Container *told);

/* Forgets its id. What is known of its name stays, for a successor. */
void container_remove(struct plugin *plugin, struct container *container);

/* Replaces a string to be freed; an empty one gives NULL. False when out of memory. */
bool set_string(char **string, const char *value);
bool is_same_string(const char *a, const char *b);

/* events.c */

/* The numbers of StateChange. */
enum nri_event {
    NRI_RUN_POD_SANDBOX = 1,
    NRI_STOP_POD_SANDBOX,
    NRI_REMOVE_POD_SANDBOX,
    NRI_CREATE_CONTAINER,
    NRI_POST_CREATE_CONTAINER,
    NRI_START_CONTAINER,
    NRI_POST_START_CONTAINER,
    NRI_UPDATE_CONTAINER,
    NRI_POST_UPDATE_CONTAINER,
    NRI_STOP_CONTAINER,
    NRI_REMOVE_CONTAINER,
};

/* For an event whose reply is empty. It cannot fail: what goes wrong is logged. */
void plugin_note_event(struct plugin *plugin, enum nri_event kind, const Nri__Event *event);

/* These fill an answer, from `arena`. BERTH_CONFLICT is for the runtime: the pod must wait for room. */
MUST_USE berth_status plugin_create_container(struct plugin *plugin, const Nri__Event *event,
                                              struct arena *arena, Nri__CreationAnswer *answer,
                                              berth_error *error);
MUST_USE berth_status plugin_update_container(struct plugin *plugin, const Nri__Event *event,
                                              struct arena *arena, Nri__Updates *answer, berth_error *error);
MUST_USE berth_status plugin_stop_container(struct plugin *plugin, const Nri__Event *event,
                                            struct arena *arena, Nri__Updates *answer, berth_error *error);

/* Releases the pods that have gone without an event, and takes up specs that have come late. */
void plugin_sweep(struct plugin *plugin);

/* synchronize.c */

/* `parts` is the whole list. */
MUST_USE berth_status plugin_synchronize(struct plugin *plugin, const Nri__Listing *const *parts,
                                         size_t count, berth_error *error);

/* placement.c */

/* Whether anything of the pod may be pinned, by what NRI tells. */
bool pod_may_be_pinned(const struct pod *pod);

/* Places the pod, or places it again around what its containers have. `flags` are BERTH_GIVEN_.
 * BERTH_CONFLICT says why it must wait; other failures are logged. After any but BERTH_NO_MEMORY it holds
 * what it held. */
berth_status pod_place(struct plugin *plugin, struct pod *pod, unsigned flags, berth_error *error);

/* The same, for a pod that cannot wait. False when out of memory. */
bool pod_place_now(struct plugin *plugin, struct pod *pod, unsigned flags);

/* Frees what it holds. Containers that still run go to the shared pool. */
void pod_release(struct plugin *plugin, struct pod *pod);

void pod_set_lends(struct plugin *plugin, struct pod *pod, bool lends);

/* NULL if the pod's decision has no container of that name. */
const berth_placement *pod_placement(const struct pod *pod, const char *name);

enum pod_notice {
    NOTICE_NOT_ALIGNED,
    NOTICE_WAITING,
    NOTICE_NO_SPEC,
    NOTICE_NO_DEVICES,
};

/* Logs it and records an Event, once for each pod and kind. */
PRINTF_LIKE(4, 5)
void pod_notify(struct plugin *plugin, struct pod *pod, enum pod_notice notice, const char *format, ...);

/* told_pod.c */

/* Takes the amounts that `resources`, which may be NULL, has. */
void amounts_update(struct amounts *amounts, const Nri__Resources *resources);

/* The pod to admit: its spec with the amounts that its containers really have or, without a spec, those
 * containers alone. Leaves `built` NULL when nothing is known yet. */
MUST_USE berth_status pod_build(const struct pod *pod, berth_pod **built, berth_error *error);

/* devices.c */

/* Whether the pod's devices are yet to be asked for. */
bool pod_lacks_devices(const struct pod *pod);

/* Asks PodResources for those of one pod or, with NULL, of all that lack them. */
MUST_USE berth_status devices_fetch(struct plugin *plugin, struct pod *pod, berth_error *error);

/* Without PodResources: takes the node's devices whose ids are in a container's environment. Returns whether
 * there are any. */
bool devices_guess(struct plugin *plugin, struct pod *pod, const Nri__Container *told);

/* foresee.c */

/* Admits to `node`, a copy of the plugin's, each pod of `kubelet` that it lacks. */
MUST_USE berth_status foresee_pods(struct specs *specs, berth_node *node, berth_node *kubelet,
                                   berth_error *error);

/* updates.c. What these give counts as applied. They return NULL or false when out of memory. */

Nri__Resources *container_settings(struct plugin *plugin, struct container *container, struct arena *arena);

/* Adds an update for the container, whether or not it needs one. */
MUST_USE bool updates_add(struct plugin *plugin, struct container *container, struct arena *arena,
                          Nri__Updates *updates);

/* Adds one for each running container that needs it; with `strays_only`, for those that have strayed. */
MUST_USE bool updates_add_needed(struct plugin *plugin, bool strays_only, struct arena *arena,
                                 Nri__Updates *updates);

/* Notes the cpuset that the runtime shows. */
void container_note_cpuset(struct plugin *plugin, struct container *container, const Nri__Container *told);
