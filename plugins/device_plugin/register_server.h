/* Serves Register to device plugins, on device-plugins/kubelet.sock. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "plugins/registry.h"

/* v1beta1.Registration */
extern const ProtobufCServiceDescriptor plugin_registration_service;

/* Removes the folder's sockets, and opens the manager's server there. */
MUST_USE berth_status register_server_start(struct plugin_manager *manager, berth_error *error);
