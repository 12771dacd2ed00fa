/* Reading a public struct that a host or a plugin filled. It may have been built on older or newer headers,
 * so its `size` says how much of it is there. */
#pragma once

#include <string.h>

#include <berth/hook.h>

#include "base/common.h"

/* Each struct that is handed in, and its last field when it was first released. A row never changes. */
#define SIZED_STRUCTS(X)                                                                                     \
    X(berth_config_source, root)                                                                             \
    X(berth_log, context)                                                                                    \
    X(berth_node_options, hint_provider_count)                                                               \
    X(berth_live_options, accept_changes)                                                                    \
    X(berth_hint_provider, context)                                                                          \
    X(berth_policy, place)                                                                                   \
    X(berth_query, context)                                                                                  \
    X(berth_allocation, device_choice_count)                                                                 \
    X(berth_device_choice, anywhere)                                                                         \
    X(berth_refusal, message)                                                                                \
    X(berth_decision, cause_count)                                                                           \
    X(berth_placement, claim_use_count)                                                                      \
    X(berth_memory_block, numa_nodes)                                                                        \
    X(berth_device_grant, id_count)                                                                          \
    X(berth_claim_use, request)                                                                              \
    X(berth_claim_allocation, config)                                                                        \
    X(berth_consumed_capacity, quantity)                                                                     \
    X(berth_request_mapping, request)                                                                        \
    X(berth_claimed_device, numa_nodes)                                                                      \
    X(berth_amount, amount)                                                                                  \
    X(berth_cause, evidence)                                                                                 \
    X(berth_given, place_count)                                                                              \
    X(berth_given_device, numa_nodes)                                                                        \
    X(berth_given_place, memory_nodes)                                                                       \
    X(berth_runtime, cdi_device_count)                                                                       \
    X(berth_key_value, value)                                                                                \
    X(berth_mount, read_only)                                                                                \
    X(berth_what_if, log)                                                                                    \
    X(berth_device_node, permissions)                                                                        \
    X(berth_snapshot_file, length)                                                                           \
    X(berth_volume, notes_size)                                                                              \
    X(berth_unknown, margin)

#define FIRST_SIZE(type, last) FIRST_SIZE_##type = offsetof(type, last) + sizeof(((type *)0)->last),
enum {
    SIZED_STRUCTS(FIRST_SIZE)
};

/* Whether `size` covers the fields of the struct's first release. */
#define SIZE_IS_SET(type, given) ((given)->size >= FIRST_SIZE_##type)

/* A const pointer to the struct at this library's size: `given` itself if it has that size, else a copy that
 * lasts to the end of the enclosing block. Fields that `given` lacks are zero, as are all for NULL. A `size`
 * of 0 is taken for the first release, which did not always ask for one. Evaluates `given` twice. */
#define COPY_IN(type, given)                                                                                 \
    ((const type *)(sized_has(given, sizeof(type))                                                           \
                        ? (const void *)(given)                                                              \
                        : sized_copy(&(type){0}, sizeof(type), given, FIRST_SIZE_##type)))

static inline bool sized_has(const void *given, size_t size)
{
    return given && *(const size_t *)given == size;
}

static inline const void *sized_copy(void *zeroed, size_t full_size, const void *given, size_t first_size)
{
    if (given)
        memcpy(zeroed, given, sized_has(given, 0) ? first_size : MIN(*(const size_t *)given, full_size));
    *(size_t *)zeroed = full_size;
    return zeroed;
}
