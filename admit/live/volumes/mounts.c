/* What a container gets of its pod's volumes. */
#include "admit/live/volumes/files.h"
#include "admit/live/volumes/volumes.h"

static berth_status add_use(const Saved__Volume *volume, size_t index, struct arena *arena,
                            struct runtime_sources *sources, berth_error *error)
{
    const Saved__Mount *use = volume->mounts[index];
    if (volume->block) {
        berth_device_node *device = ARENA_PUSH(arena, sources->block_devices, sources->block_device_count);
        if (!device)
            return FAIL_MEMORY(error);
        *device =
            (berth_device_node){sizeof *device, use->path, volume->target_path, use->read_only ? "r" : "rwm"};
        return BERTH_OK;
    }
    berth_mount *mount = ARENA_PUSH(arena, sources->mounts, sources->mount_count);
    if (!mount)
        return FAIL_MEMORY(error);
    *mount = (berth_mount){sizeof *mount, use->path, volume->target_path, use->read_only};
    return use->sub_path ? sub_path_bind(volume, index, arena, &mount->host_path, error) : BERTH_OK;
}

berth_status volumes_add_to_runtime(berth_node *node, const struct admitted_pod *admitted, size_t container,
                                    struct arena *arena, struct runtime_sources *sources, berth_error *error)
{
    if (!admitted->publish_count)
        return BERTH_OK;
    UNLOCK_NODE(node);
    for (size_t i = 0; i < admitted->publish_count; i++) {
        const Saved__Volume *volume = volume_of(admitted->publishes[i]);
        for (size_t at = 0; at < volume->n_mounts; at++)
            if (volume->mounts[at]->container == container)
                TRY(add_use(volume, at, arena, sources, error));
    }
    return BERTH_OK;
}
