/* A pod's sizes and the state of its resize as a saved message, and back. */
#include <string.h>

#include "admit/state/codec.h"
#include "kube/pod_sizes.h"

enum {
    AMOUNT_COUNT = sizeof(struct amounts) / sizeof(int64_t)
};

Saved__Sizes *encode_sizes(struct delta *delta, const berth_decision *decision)
{
    struct berth_sizes *sizes = (struct berth_sizes *)decision->sizes;
    Saved__Sizes *saved = delta_new(delta, 1, sizeof *saved);
    Saved__PartSizes **parts =
        delta_messages(delta, &saved__part_sizes__descriptor, sizes->container_count + 1);
    if (!saved || !parts)
        return NULL;
    for (size_t i = 0; i <= sizes->container_count; i++) {
        struct part_sizes *part = &sizes->parts[i];
        *parts[i] = (Saved__PartSizes){parts[i]->base,
                                       AMOUNT_COUNT,
                                       (int64_t *)&part->allocated,
                                       part_is_resized(part) ? AMOUNT_COUNT : 0,
                                       (int64_t *)&part->wanted,
                                       part->reported[0] == NO_AMOUNT ? 0 : RESIZABLE_COUNT,
                                       part->reported};
    }
    *saved = (Saved__Sizes){PROTOBUF_C_MESSAGE_INIT(&saved__sizes__descriptor),
                            sizes->shape_digest,
                            sizes->container_count + 1,
                            parts,
                            RESIZABLE_COUNT,
                            sizes->overhead,
                            sizes->priority,
                            sizes->guaranteed,
                            sizes->pod_level,
                            sizes->reported_infeasible,
                            decision->resize,
                            sizes->queue_place,
                            sizes->since};
    return saved;
}

/* Copies `wanted` amounts. False if there are not as many, or one is below `lowest`. */
static bool read_amounts(void *to, size_t wanted, const int64_t *amounts, size_t count, int64_t lowest)
{
    bool valid = count == wanted;
    for (size_t i = 0; valid && i < count; i++)
        valid = amounts[i] >= lowest;
    if (valid)
        memcpy(to, amounts, count * sizeof *amounts);
    return valid;
}

static bool read_part(const Saved__PartSizes *saved, int64_t lowest, struct part_sizes *part)
{
    bool valid = read_amounts(&part->allocated, AMOUNT_COUNT, saved->allocated, saved->n_allocated, lowest);
    part->wanted = part->allocated;
    FOR_EACH_RESIZABLE (kind)
        part->reported[kind] = NO_AMOUNT;
    return valid &&
           (!saved->n_wanted ||
            read_amounts(&part->wanted, AMOUNT_COUNT, saved->wanted, saved->n_wanted, lowest)) &&
           (!saved->n_reported ||
            read_amounts(part->reported, RESIZABLE_COUNT, saved->reported, saved->n_reported, 0));
}

berth_status decode_sizes(const Saved__Sizes *saved, struct arena *arena, berth_decision *decision,
                          berth_error *error)
{
    size_t count = decision->container_count;
    struct berth_sizes *sizes = arena_zeroed(arena, 1, sizes_length(count));
    if (!sizes)
        return FAIL_MEMORY(error);
    *sizes = (struct berth_sizes){.shape_digest = saved->shape_digest,
                                  .priority = saved->priority,
                                  .guaranteed = saved->guaranteed,
                                  .pod_level = saved->pod_level,
                                  .reported_infeasible = saved->reported_infeasible,
                                  .queue_place = saved->queue_place,
                                  .since = saved->since,
                                  .container_count = count};
    bool valid = saved->n_parts == count + 1 && saved->resize <= BERTH_RESIZE_INFEASIBLE &&
                 read_amounts(sizes->overhead, RESIZABLE_COUNT, saved->overhead, saved->n_overhead, 0);
    for (size_t i = 0; valid && i <= count; i++) {
        sizes->parts[i].role = i < count ? decision->containers[i]->role : BERTH_ROLE_APP;
        sizes->has_status |= saved->parts[i]->n_reported > 0;
        valid = read_part(saved->parts[i], i < count ? 0 : NO_AMOUNT, &sizes->parts[i]);
    }
    if (!valid)
        return FAIL(error, BERTH_BAD_STATE, "a pod's amounts do not match its containers");
    decision->sizes = sizes;
    decision->resize = (berth_resize_state)saved->resize;
    return BERTH_OK;
}
