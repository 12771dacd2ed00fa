/* A CSI driver within the test's process, for the two volumes of volumes.yaml. */
#pragma once

#include <stdatomic.h>

#include "rpc/grpc/server.h"

struct own_csi_driver {
    struct rpc_server *server;
    atomic_int registrations;
    atomic_bool staged, published[2]; /* the persistent volume, then the inline one */
};

/* Serves the driver, unless it is served. Returns once it has registered with the node that now listens. */
void own_csi_driver_register(struct own_csi_driver *driver, const char *root);
