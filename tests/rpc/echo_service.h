/* A service for tests, in the device plugin's messages. */
#pragma once

#include "rpc/device_plugin.pb-c.h"
#include "rpc/grpc/server.h"

#define ECHO_SERVICE (&v1beta1__device_plugin__descriptor)

/* Allocate takes one container's ids, the first of which says what to do:
 *   "refuse" TEXT   fails with FAILED_PRECONDITION and the text
 *   "wait"          blocks until the call is abandoned
 *   "twice" TEXT    answers with the text as two CDI names
 * GetPreferredAllocation answers with the ids that are available.
 * The context is NULL, or an atomic_int that counts the calls that are waiting. */
extern const struct rpc_route echo_routes[2];
