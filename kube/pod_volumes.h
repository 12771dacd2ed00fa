/* The entries of a pod's spec.volumes that a CSI driver may serve, and that some container names. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

/* An entry of volumeMounts or volumeDevices. */
struct volume_use {
    size_t container;
    const char *path;     /* in the container */
    const char *sub_path; /* or NULL */
    bool read_only, device;
    const char *unsupported; /* the name of a key that berth cannot honour, or NULL */
};

struct pod_volume {
    const char *name;
    enum volume_source {
        VOLUME_CLAIM,
        VOLUME_EPHEMERAL,      /* the claim is "<pod>-<volume>" */
        VOLUME_CLAIM_TEMPLATE, /* of a StatefulSet: the claim is "<volume>-<pod>" */
        VOLUME_INLINE,
    } source;
    const char *claim_name;
    bool read_only;
    const char *driver, *fs_type, *secret_name; /* of an inline volume; the last two may be NULL */
    const char **attributes;                    /* keys and values in turn */
    size_t attribute_count;
    struct volume_use *uses;
    size_t use_count;
};

struct pod_volumes {
    bool wanted;     /* by the pod's reader; else the rest is zero */
    uint64_t digest; /* of all that follows; odd */
    struct pod_volume *items;
    size_t count;
    const char *service_account; /* NULL for the default */
    bool has_fs_group, only_on_root_mismatch;
    uint32_t fs_group;
};
