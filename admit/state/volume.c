/* A pod's volume is kept in one form, a packed Volume: in the journal, and as the notes of a berth_volume. */
#include "admit/state/codec.h"
#include "base/proto.h"
#include "kube/storage/object.h"

berth_status unpack_volume(const void *bytes, size_t size, struct arena *arena, const Saved__Volume **volume,
                           berth_error *error)
{
    TRY(saved_unpack(bytes, size, &saved__volume__descriptor, arena, volume, error));
    const Saved__Volume *read = *volume;
    if ((read->n_publish_context | read->n_stage_context | read->n_volume_context) % 2 ||
        read->access_mode > READ_WRITE_MANY || *read->target_path != '/' ||
        (read->persistent_volume && *read->staging_path != '/'))
        return FAIL(error, BERTH_BAD_STATE, "the volume %s is not whole", read->name);
    return BERTH_OK;
}

bool describe_volume(const Saved__Volume *volume, struct arena *arena, berth_volume *described)
{
    *described =
        (berth_volume){sizeof *described,         volume->name,        volume->driver, volume->handle,
                       volume->persistent_volume, volume->target_path, volume->block,  volume->read_only};
    described->notes = proto_pack(arena, volume, &described->notes_size);
    return described->notes;
}

void encode_volumes(struct delta *delta, const berth_decision *decision, Saved__Pod *pod)
{
    pod->volumes = delta_new(delta, decision->volume_count, sizeof *pod->volumes);
    for (; pod->volumes && pod->n_volumes < decision->volume_count; pod->n_volumes++) {
        const berth_volume *volume = decision->volumes[pod->n_volumes];
        pod->volumes[pod->n_volumes] = (ProtobufCBinaryData){volume->notes_size, (uint8_t *)volume->notes};
    }
}

berth_status decode_volumes(const Saved__Pod *pod, struct arena *arena, berth_decision *decision,
                            berth_error *error)
{
    const berth_volume **list = ARENA_NEW(arena, const berth_volume *, pod->n_volumes);
    berth_volume *described = ARENA_NEW(arena, berth_volume, pod->n_volumes);
    if (!list || !described)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < pod->n_volumes; i++) {
        const Saved__Volume *volume;
        TRY(unpack_volume(pod->volumes[i].data, pod->volumes[i].len, arena, &volume, error));
        if (!describe_volume(volume, arena, &described[i]))
            return FAIL_MEMORY(error);
        list[i] = &described[i];
    }
    decision->volumes = list;
    decision->volume_count = pod->n_volumes;
    return BERTH_OK;
}
