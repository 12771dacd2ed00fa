/* Decisions as saved messages, and back. Results borrow their strings, and must not be used if `delta` has
 * failed. */
#pragma once

#include <berth/decision.h>

#include "admit/state/journal.h"

#define KIND_SETTING "setting"
#define KIND_POD "pod"
#define KIND_PROGRESS "progress"
#define KIND_POOL "pool"
#define KIND_MEMORY "memory"
#define KIND_RESOURCE "resource"
#define KIND_OBJECT "object"
#define KIND_RELEASED "spent"
#define KIND_PREPARED "prepared"
#define KIND_STAGED "staged"
#define KIND_PUBLISHED "published"
/* The first release refuses an unknown kind, but passes over these. */
#define KIND_STORAGE KIND_SETTING "/storage"

/* The name of the key, for a kind that has only one. */
#define WHOLE_NODE "node"

/* The value of a repeated field, in the delta's arena; or NULL. */
void *delta_messages(struct delta *delta, const ProtobufCMessageDescriptor *type, size_t count);

/* Without the plugins' answers, and without the pool, which has a key of its own. */
Saved__Pod encode_pod(struct delta *delta, const berth_decision *decision);
Saved__Container encode_pool(struct delta *delta, const berth_placement *pool);
Saved__Claim encode_claim(struct delta *delta, const berth_claim_allocation *claim);

/* These check what the rest of the library takes for granted, and fail with BERTH_BAD_STATE. */
MUST_USE berth_status decode_pod(const Saved__Pod *pod, const char *uid, struct arena *arena,
                                 berth_decision *decision, berth_error *error);
MUST_USE berth_status decode_pool(const Saved__Container *saved, struct arena *arena, berth_placement *pool,
                                  berth_error *error);
MUST_USE berth_status decode_claim(const Saved__Claim *saved, struct arena *arena,
                                   berth_claim_allocation *claim, berth_error *error);

/* For a decision that the host filled: BERTH_BAD_INPUT unless it can be saved and read again. */
MUST_USE berth_status check_savable(const berth_decision *decision, berth_error *error);

/* sizes.c: a decision's `sizes` and `resize`, for encode_pod and decode_pod. */
Saved__Sizes *encode_sizes(struct delta *delta, const berth_decision *decision);
MUST_USE berth_status decode_sizes(const Saved__Sizes *saved, struct arena *arena, berth_decision *decision,
                                   berth_error *error);

/* volume.c. The first fails with BERTH_BAD_STATE; the second is false when out of memory. */
MUST_USE berth_status unpack_volume(const void *bytes, size_t size, struct arena *arena,
                                    const Saved__Volume **volume, berth_error *error);
MUST_USE bool describe_volume(const Saved__Volume *volume, struct arena *arena, berth_volume *described);

/* A decision's `volumes`, for encode_pod and decode_pod. */
void encode_volumes(struct delta *delta, const berth_decision *decision, Saved__Pod *pod);
MUST_USE berth_status decode_volumes(const Saved__Pod *pod, struct arena *arena, berth_decision *decision,
                                     berth_error *error);
