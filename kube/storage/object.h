/* The objects that lead from a pod's volume to a CSI driver's request, as plain structs. */
#pragma once

#include "kube/dra/reader.h"

enum storage_kind {
    STORAGE_VOLUME,
    STORAGE_CLAIM,
    STORAGE_DRIVER,
    STORAGE_ATTACHMENT,
    STORAGE_SECRET,
    STORAGE_KIND_COUNT,
};

enum access_mode {
    READ_WRITE_ONCE,
    READ_WRITE_ONCE_POD,
    READ_ONLY_MANY,
    READ_WRITE_MANY,
};

enum fs_group_policy {
    FS_GROUP_WITH_FS_TYPE,
    FS_GROUP_ALWAYS,
    FS_GROUP_NEVER,
};

/* In these structs an absent string is NULL, and a map is a list of keys and values in turn. */

struct persistent_volume {
    const char *driver; /* NULL for a volume of another type, of which only the claim is read */
    const char *handle, *fs_type;
    const char *stage_secret, *publish_secret; /* the keys of those objects */
    struct dra_names attributes, mount_options;
    enum access_mode first_mode;
    unsigned modes; /* a bit for each */
    bool block;
    const char *claim_namespace, *claim_name, *claim_uid;
};

struct volume_claim {
    const char *volume_name, *phase;
    const char *owner_uid; /* of its controller */
    bool deleted;
};

/* Zero has the defaults. */
struct csi_driver_spec {
    bool skips_attach, wants_pod_info, takes_inline, only_inline;
    enum fs_group_policy fs_group_policy;
    const char *unsupported; /* a key that berth cannot honour, and what it stands for */
};

struct volume_attachment {
    const char *driver, *node_name, *volume_name;
    bool attached;
    struct dra_names metadata;
};

struct secret {
    struct dra_names data;
    struct dra_names spellings; /* each value, and its base64 if it came so */
    const char *binary_key;     /* one whose value is no text, and so cannot be sent */
};

/* Part of a berth_object, whose key is "Kind/name" or "Kind/namespace/name". A Secret has no `json`. */
struct storage_object {
    enum storage_kind kind;
    union {
        struct persistent_volume volume;
        struct volume_claim claim;
        struct csi_driver_spec driver;
        struct volume_attachment attachment;
        struct secret secret;
    };
};

/* STORAGE_KIND_COUNT for any other name. */
enum storage_kind storage_kind_named(const char *name);
const char *storage_kind_name(enum storage_kind kind);

/* `namespace_name` counts only for a kind that has one. NULL when out of memory. */
const char *storage_key(struct arena *arena, enum storage_kind kind, const char *namespace_name,
                        const char *name);

/* A key without its kind. */
static inline const char *storage_key_name(const char *key)
{
    return strchr(key, '/') ? strchr(key, '/') + 1 : key;
}

/* With `name_only`, as for a DELETED event, only the metadata is looked at. Release it as a DRA object. */
MUST_USE berth_status storage_object_read(const struct doc_source *source, const struct doc_node *document,
                                          enum storage_kind kind, bool name_only, berth_object **object);

/* For the readers of objects and of a pod's volumes. */
MUST_USE berth_status storage_read_map(struct dra_reader *reader, const struct doc_node *owner,
                                       const char *key, struct dra_names *pairs);
MUST_USE berth_status storage_read_driver_name(struct dra_reader *reader, const struct doc_node *map,
                                               const char **name);

/* Adds a string that lies in the arena; NULL stands for a failed allocation. False when out of memory. */
MUST_USE bool storage_add_string(struct arena *arena, struct dra_names *list, const char *string);

/* secret.c. No message has any part of a value. */
MUST_USE berth_status storage_read_secret(struct dra_reader *reader, const struct doc_node *document,
                                          struct storage_object *object);
