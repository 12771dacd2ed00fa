/* A DRA driver within the test's process, for tests under sanitizers, and pods that use its claims. */
#pragma once

#include <stdatomic.h>

#include "rpc/grpc/server.h"
#include "tests/admit/state/live_scene.h"

enum {
    OWN_CLAIMS = 4
};

struct own_driver {
    struct rpc_server *server;
    atomic_int registrations;
    atomic_bool prepared[OWN_CLAIMS], in_call[OWN_CLAIMS];
    atomic_bool overlapped; /* two calls for one claim ran at once */
};

/* The node is to listen already. Returns once the driver has registered. */
void own_driver_start(struct own_driver *driver, const char *root);

int own_driver_count_prepared(struct own_driver *driver);

/* The driver's class and devices, and its claims, which are called 0, 1 and so on. */
berth_reader *own_driver_objects(void);
berth_status apply_objects(berth_node *node, berth_reader *objects, berth_error *error);

/* Its uid is its name; its container, c0, has a CPU, a GPU and that claim. */
berth_pod *make_claiming_pod(const char *name, int claim);
