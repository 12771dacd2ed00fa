/* From an entry of spec.volumes, through its claim and the other objects, to the driver's requests. */
#include <nettle/base16.h>
#include <nettle/sha2.h>

#include "admit/node/storage.h"
#include "admit/plan/volumes.h"
#include "base/proto.h"

#define CSI_FOLDER "plugins/kubernetes.io/csi"
#define POD_INFO "csi.storage.k8s.io/"

/* A string in the plan's arena; "" once the plan has failed for lack of memory. */
static char *checked(berth_plan *plan, const char *string)
{
    return plan_had_memory(plan, string) ? (char *)string : "";
}

#define PLAN_PRINTF(plan, ...) checked(plan, arena_printf((plan)->arena, __VA_ARGS__))

/* SHA-256 of the strings joined, in hex. */
static const char *hash(berth_plan *plan, const char *const *strings)
{
    struct sha256_ctx state;
    uint8_t digest[SHA256_DIGEST_SIZE];
    char hex[BASE16_ENCODE_LENGTH(sizeof digest)];
    sha256_init(&state);
    for (; *strings; strings++)
        sha256_update(&state, strlen(*strings), (const uint8_t *)*strings);
    sha256_digest(&state, sizeof digest, digest);
    base16_encode_update(hex, sizeof digest, digest);
    return checked(plan, arena_strndup(plan->arena, hex, sizeof hex));
}

static const berth_object *find(berth_plan *plan, enum storage_kind kind, const char *name)
{
    return table_get(&plan->node->storage,
                     checked(plan, storage_key(plan->arena, kind, plan->pod->info.namespace_name, name)));
}

static bool same(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "") == 0;
}

/* The claim */

static const char *name_claim(berth_plan *plan, const struct pod_volume *wanted)
{
    const char *pod = plan->pod->info.name;
    if (wanted->source == VOLUME_CLAIM)
        return wanted->claim_name;
    return wanted->source == VOLUME_EPHEMERAL ? PLAN_PRINTF(plan, "%s-%s", pod, wanted->name)
                                              : PLAN_PRINTF(plan, "%s-%s", wanted->name, pod);
}

/* Objects that were written by hand may have names and no uids. */
static bool points_back(const struct persistent_volume *volume, const berth_object *claim)
{
    return same(volume->claim_uid, claim->uid) &&
           (volume->claim_name ? same(volume->claim_name, claim->name) : claim->uid != NULL) &&
           (!volume->claim_namespace || same(volume->claim_namespace, claim->namespace_name));
}

/* What keeps the pod from using a claim, or NULL. `volume` is the one that the claim names, if known. */
static const char *claim_fault(berth_plan *plan, const struct pod_volume *wanted, const berth_object *object,
                               const berth_object *volume)
{
    const struct volume_claim *claim = &object->storage->claim;
    if (!same(claim->phase, "Bound") || !claim->volume_name)
        return "is unbound: it needs status.phase Bound and a spec.volumeName; berth does not provision or "
               "bind";
    if (claim->deleted)
        return "is being deleted";
    if (wanted->source == VOLUME_EPHEMERAL && !same(claim->owner_uid, plan->pod->info.uid))
        return "was not made for this pod: its ownerReferences need the pod's uid, as the controller";
    if (!volume)
        return PLAN_PRINTF(plan, "is bound to the PersistentVolume %s, which is missing; give it to berth",
                           claim->volume_name);
    if (!points_back(&volume->storage->volume, object))
        return PLAN_PRINTF(plan,
                           "is not bound to the PersistentVolume %s, whose claimRef needs its name and uid",
                           volume->name);
    return NULL;
}

/* NULL also for a volume of another type. */
static const berth_object *find_persistent_volume(berth_plan *plan, const struct pod_volume *wanted)
{
    const char *namespace_name = plan->pod->info.namespace_name, *name = name_claim(plan, wanted);
    const berth_object *claim = find(plan, STORAGE_CLAIM, name);
    if (!claim) {
        /* On a node without drivers, something else sees to the volumes. */
        if (plan_find_csi_driver(plan, NULL))
            plan_volume_fault(plan, wanted->name,
                              "the PersistentVolumeClaim %s/%s is missing; give it to berth before the pod",
                              namespace_name, name);
        return NULL;
    }
    const char *volume_name = claim->storage->claim.volume_name;
    const berth_object *volume = volume_name ? find(plan, STORAGE_VOLUME, volume_name) : NULL;
    if (volume && !volume->storage->volume.driver)
        return NULL;
    const char *fault = claim_fault(plan, wanted, claim, volume);
    if (fault)
        plan_volume_fault(plan, wanted->name, "the PersistentVolumeClaim %s/%s %s", namespace_name, name,
                          fault);
    return fault ? NULL : volume;
}

/* The attachment */

/* By the name that Kubernetes gives it, or by its spec. Any is for a node without a name. */
static bool attaches(berth_plan *plan, const berth_object *object, const Saved__Volume *volume)
{
    const struct volume_attachment *attachment = &object->storage->attachment;
    const char *node = plan->node->node_name ? plan->node->node_name : attachment->node_name;
    if (attachment->volume_name && same(attachment->volume_name, volume->persistent_volume))
        return same(attachment->driver, volume->driver) && same(attachment->node_name, node);
    return node && strncmp(object->name, "csi-", 4) == 0 &&
           same(object->name + 4, hash(plan, WORDS(volume->handle, volume->driver, node)));
}

static void add_attachment(berth_plan *plan, Saved__Volume *volume)
{
    const berth_object *found = NULL;
    size_t count = 0;
    FOR_EACH_VALUE (berth_object, object, &plan->node->storage) {
        if (object->storage->kind == STORAGE_ATTACHMENT && attaches(plan, object, volume)) {
            found = object;
            count++;
        }
    }
    if (!found) {
        plan_volume_fault(plan, volume->name,
                          "the PersistentVolume %s has no VolumeAttachment for this node; berth does not "
                          "attach, so give it one, or a CSIDriver %s with attachRequired: false",
                          volume->persistent_volume, volume->driver);
    } else if (count > 1 && !plan->node->node_name) {
        plan_volume_fault(plan, volume->name,
                          "the PersistentVolume %s has %zu VolumeAttachments; give the node its name "
                          "(--node-name)",
                          volume->persistent_volume, count);
    } else if (!found->storage->attachment.attached) {
        plan_volume_fault(plan, volume->name, "the VolumeAttachment %s is not attached yet", found->name);
    } else {
        volume->publish_context = (char **)found->storage->attachment.metadata.items;
        volume->n_publish_context = found->storage->attachment.metadata.count;
    }
}

/* The requests */

static char *name_pod_folder(berth_plan *plan, const char *kind, const char *name)
{
    return PLAN_PRINTF(plan, "%s/pods/%s/%s/%s", plan->volumes->drivers.root, plan->pod->info.uid, kind,
                       name);
}

static void name_paths(berth_plan *plan, Saved__Volume *volume)
{
    const char *root = plan->volumes->drivers.root;
    const char *name = volume->persistent_volume ? volume->persistent_volume : volume->name;
    if (same(name, ".") || same(name, "..") || same(volume->pod_uid, ".") || same(volume->pod_uid, ".."))
        plan_volume_fault(plan, volume->name,
                          "its name and the pod's uid become folders, so cannot be . or ..");
    volume->sub_paths_folder = name_pod_folder(plan, "volume-subpaths", name);
    if (volume->block) {
        volume->staging_path = PLAN_PRINTF(plan, "%s/" CSI_FOLDER "/volumeDevices/staging/%s", root, name);
        volume->target_path =
            PLAN_PRINTF(plan, "%s/" CSI_FOLDER "/volumeDevices/publish/%s/%s", root, name, volume->pod_uid);
        return;
    }
    volume->staging_path = volume->persistent_volume
                               ? PLAN_PRINTF(plan, "%s/" CSI_FOLDER "/%s/%s/globalmount", root,
                                             volume->driver, hash(plan, WORDS(volume->handle)))
                               : "";
    volume->target_path =
        PLAN_PRINTF(plan, "%s/mount", name_pod_folder(plan, "volumes/kubernetes.io~csi", name));
}

static void take_inline(berth_plan *plan, const struct pod_volume *wanted, Saved__Volume *volume)
{
    const berth_pod_info *pod = &plan->pod->info;
    volume->driver = (char *)wanted->driver;
    volume->handle = PLAN_PRINTF(plan, "csi-%s", hash(plan, WORDS(pod->uid, wanted->name)));
    volume->fs_type = wanted->fs_type ? (char *)wanted->fs_type : "";
    volume->stage_context = (char **)wanted->attributes;
    volume->n_stage_context = wanted->attribute_count;
    if (wanted->secret_name)
        volume->publish_secret =
            checked(plan, storage_key(plan->arena, STORAGE_SECRET, pod->namespace_name, wanted->secret_name));
}

static void take_persistent(const berth_object *object, Saved__Volume *volume)
{
    const struct persistent_volume *given = &object->storage->volume;
    volume->persistent_volume = (char *)object->name;
    volume->driver = (char *)given->driver;
    volume->handle = (char *)given->handle;
    volume->block = given->block;
    volume->access_mode = given->first_mode;
    volume->one_pod = given->modes == 1U << READ_WRITE_ONCE_POD;
    volume->fs_type = given->fs_type ? (char *)given->fs_type : "";
    volume->mount_flags = (char **)given->mount_options.items;
    volume->n_mount_flags = given->mount_options.count;
    volume->stage_context = (char **)given->attributes.items;
    volume->n_stage_context = given->attributes.count;
    volume->stage_secret = (char *)given->stage_secret;
    volume->publish_secret = (char *)given->publish_secret;
}

static void add_volume_context(berth_plan *plan, Saved__Volume *volume, bool with_pod_info)
{
    const berth_pod *pod = plan->pod;
    const char *const info[][2] = {
        {POD_INFO "pod.name", pod->info.name},
        {POD_INFO "pod.namespace", pod->info.namespace_name},
        {POD_INFO "pod.uid", pod->info.uid},
        {POD_INFO "serviceAccount.name",
         pod->volumes.service_account ? pod->volumes.service_account : "default"},
        {POD_INFO "ephemeral", volume->persistent_volume ? "false" : "true"},
    };
    size_t info_count = with_pod_info ? COUNT_OF(info) : 0;
    char **pairs = volume->volume_context = PLAN_NEW(plan, char *, volume->n_stage_context + 2 * info_count);
    if (!pairs)
        return;
    memcpy(pairs, info, info_count * sizeof *info);
    volume->n_volume_context = 2 * info_count;
    for (size_t i = 0; i < volume->n_stage_context; i += 2) {
        bool overridden = false;
        for (size_t at = 0; at < info_count; at++)
            overridden |= same(info[at][0], volume->stage_context[i]);
        if (overridden)
            continue;
        pairs[volume->n_volume_context++] = volume->stage_context[i];
        pairs[volume->n_volume_context++] = volume->stage_context[i + 1];
    }
}

static void add_fs_group(const struct pod_volumes *pod, enum fs_group_policy policy, unsigned modes,
                         Saved__Volume *volume)
{
    bool has_one_writer = modes & (1U << READ_WRITE_ONCE | 1U << READ_WRITE_ONCE_POD);
    volume->has_fs_group = pod->has_fs_group && !volume->block;
    volume->fs_group = pod->fs_group;
    volume->applies_fs_group =
        policy == FS_GROUP_ALWAYS || (policy == FS_GROUP_WITH_FS_TYPE && *volume->fs_type && has_one_writer);
    volume->only_on_root_mismatch = pod->only_on_root_mismatch;
}

static void check_secret(berth_plan *plan, const Saved__Volume *volume, const char *key)
{
    const berth_object *secret = key ? table_get(&plan->node->storage, key) : NULL;
    if (key && !secret)
        plan_volume_fault(plan, volume->name, SECRET_IS_MISSING, storage_key_name(key));
    else if (secret && secret->storage->secret.binary_key)
        plan_volume_fault(plan, volume->name, "%s in the Secret %s/%s is not UTF-8 text, which CSI requires",
                          secret->storage->secret.binary_key, secret->namespace_name, secret->name);
}

static void check_driver(berth_plan *plan, const Saved__Volume *volume, const struct csi_driver_spec *spec)
{
    if (plan->volumes->drivers.known && !plan_find_csi_driver(plan, volume->driver))
        plan_volume_fault(plan, volume->name, "the CSI driver %s is not registered", volume->driver);
    if (volume->persistent_volume ? spec->only_inline : !spec->takes_inline)
        plan_volume_fault(plan, volume->name, "it needs a CSIDriver %s that lists %s in volumeLifecycleModes",
                          volume->driver, volume->persistent_volume ? "Persistent" : "Ephemeral");
    if (spec->unsupported)
        plan_volume_fault(plan, volume->name, "the CSIDriver %s has %s, which berth does not do",
                          volume->driver, spec->unsupported);
}

Saved__Volume *plan_resolve_volume(berth_plan *plan, const struct pod_volume *wanted)
{
    static const struct csi_driver_spec defaults = {0};
    const berth_object *persistent = NULL;
    if (wanted->source != VOLUME_INLINE && !(persistent = find_persistent_volume(plan, wanted)))
        return NULL;
    Saved__Volume *volume = proto_new(plan->arena, &saved__volume__descriptor);
    if (!plan_had_memory(plan, volume))
        return NULL;
    volume->name = (char *)wanted->name;
    volume->pod_uid = (char *)plan->pod->info.uid;
    volume->read_only = wanted->read_only;
    if (persistent)
        take_persistent(persistent, volume);
    else
        take_inline(plan, wanted, volume);
    const berth_object *driver = find(plan, STORAGE_DRIVER, volume->driver);
    const struct csi_driver_spec *spec = driver ? &driver->storage->driver : &defaults;
    check_driver(plan, volume, spec);
    if (persistent && !spec->skips_attach)
        add_attachment(plan, volume);
    check_secret(plan, volume, volume->stage_secret);
    if (!same(volume->stage_secret, volume->publish_secret))
        check_secret(plan, volume, volume->publish_secret);
    name_paths(plan, volume);
    add_volume_context(plan, volume, spec->wants_pod_info);
    add_fs_group(&plan->pod->volumes, spec->fs_group_policy,
                 persistent ? persistent->storage->volume.modes : 1U << READ_WRITE_ONCE, volume);
    return volume;
}
