/* A node without an agent: runs share a state folder, which each opens for a moment. */
#pragma once

#include "base/os.h"
#include "tools/berth/setup.h"

extern const struct option_spec option_through_agent, option_state_dir;
extern const struct option_spec option_workstation_policy, option_workstation_devices;

/* They choose between an agent and the workstation, and describe the latter. */
#define HOST_OPTIONS                                                                                         \
    &option_through_agent, &option_state_dir, &option_workstation_policy, &option_workstation_devices,       \
        MACHINE_OPTIONS

/* The agent's folder, or NULL for the workstation. Refuses options that would have no effect. */
MUST_USE berth_status choose_agent(const struct arguments *arguments, const char **root, berth_error *error);

/* Zero is empty. Free it after a failure too. */
struct workstation {
    const char *folder;
    const berth_log *log;
    struct setup setup;
};

MUST_USE berth_status workstation_open(struct workstation *workstation, const struct invocation *call,
                                       berth_error *error);
void workstation_free(struct workstation *workstation);

/* The workstation's node, opened under a lock that keeps other runs out. Close it after a failure too. */
struct shared_node {
    berth_node *node;
    int lock_folder; /* ROOT/runs, on which the lock is taken */
    int state;
};

#define NO_SHARED_NODE                                                                                       \
    {                                                                                                        \
        NULL, -1, -1                                                                                         \
    }

/* Waits for the lock, unless `stop` is raised. Removes the pods of dead runs, and that of `own_uid`. Both may
 * be NULL. */
MUST_USE berth_status shared_node_open(struct shared_node *shared, const struct workstation *workstation,
                                       const char *own_uid, const struct wakeup *stop, berth_error *error);
void shared_node_close(struct shared_node *shared);
