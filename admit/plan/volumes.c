/* Checks all of a pod's volumes against the node, and gathers every reason why it cannot have them. */
#include "admit/plan/volumes.h"

#include <inttypes.h>
#include <string.h>

#include "base/proto.h"
#include "base/text.h"

static void add_fault(berth_plan *plan, struct volume_fault fault)
{
    if (plan_had_memory(plan, fault.detail))
        plan_append(plan, &plan->volumes->faults, &plan->volumes->fault_count, &fault, sizeof fault);
}

void plan_volume_fault(berth_plan *plan, const char *volume, const char *format, ...)
{
    CLEANUP(text_free) struct text detail = {0};
    va_list arguments;
    va_start(arguments, format);
    text_printf(&detail, "volume %s: ", volume);
    text_vprintf(&detail, format, arguments);
    va_end(arguments);
    add_fault(plan,
              (struct volume_fault){volume, detail.failed ? NULL : arena_strdup(plan->arena, detail.data)});
}

const struct driver_fact *plan_find_csi_driver(const berth_plan *plan, const char *name)
{
    for (EACH_OF(fact, plan->volumes->drivers.facts, plan->volumes->drivers.count))
        if (fact->kind == CSI_DRIVER_REGISTERED && (!name || strcmp(fact->driver, name) == 0))
            return fact;
    return NULL;
}

static void add_mounts(berth_plan *plan, const struct pod_volume *wanted, Saved__Volume *volume)
{
    for (EACH_OF(use, wanted->uses, wanted->use_count)) {
        const char *container = plan->pod->containers[use->container].name;
        if (use->device != volume->block)
            plan_volume_fault(plan, wanted->name,
                              "its volumeMode is %s, so container %s must list it under %s",
                              volume->block ? "Block" : "Filesystem", container,
                              volume->block ? "volumeDevices" : "volumeMounts");
        if (use->unsupported)
            plan_volume_fault(plan, wanted->name, "container %s mounts it with %s, which berth does not do",
                              container, use->unsupported);
        Saved__Mount mount = SAVED__MOUNT__INIT;
        mount.container = (uint32_t)use->container;
        mount.path = (char *)use->path;
        mount.sub_path = (char *)use->sub_path;
        mount.read_only = use->read_only || wanted->read_only;
        plan_append(plan, &volume->mounts, &volume->n_mounts, &mount, sizeof mount);
    }
}

static bool is_volume(const Saved__Volume *volume, const char *driver, const char *handle)
{
    return strcmp(volume->handle, handle) == 0 && strcmp(volume->driver, driver) == 0;
}

/* A volume is published once for a pod, however often the pod names it. */
static Saved__Volume *add_once(berth_plan *plan, Saved__Volume *volume)
{
    struct plan_volumes *volumes = plan->volumes;
    for (EACH_OF(earlier, volumes->items, volumes->count)) {
        if (is_volume(*earlier, volume->driver, volume->handle)) {
            (*earlier)->read_only &= volume->read_only;
            return *earlier;
        }
        if (strcmp((*earlier)->sub_paths_folder, volume->sub_paths_folder) == 0)
            plan_volume_fault(plan, volume->name,
                              "it would share a folder with volume %s; give the inline volume another name "
                              "than the PersistentVolume has",
                              (*earlier)->name);
    }
    Saved__Volume **place = ARENA_PUSH(plan->arena, volumes->items, volumes->count);
    return plan_had_memory(plan, place) ? *place = volume : volume;
}

/* A persistent volume that a pod has, or that is not yet unpublished or unstaged. */
struct volume_user {
    const char *driver, *handle;
    const char *pod_uid;       /* "" when the volume is only staged */
    const berth_decision *pod; /* NULL when it is gone */
};

struct volume_users {
    const struct volume_user **items;
    size_t count;
};

static void add_user(berth_plan *plan, struct volume_users *users, struct volume_user user)
{
    plan_append(plan, &users->items, &users->count, &user, sizeof user);
}

static struct volume_users list_users(berth_plan *plan)
{
    struct volume_users users = {0};
    for (const struct admitted_pod *held = plan->node->first; held; held = held->next)
        for (EACH_OF(volume, held->decision.volumes, held->decision.volume_count))
            if ((*volume)->persistent_volume)
                add_user(plan, &users,
                         (struct volume_user){(*volume)->driver, (*volume)->handle, held->decision.uid,
                                              &held->decision});
    for (EACH_OF(fact, plan->volumes->drivers.facts, plan->volumes->drivers.count))
        if (fact->kind == VOLUME_AWAITS_UNDO)
            add_user(plan, &users, (struct volume_user){fact->driver, fact->handle, fact->pod_uid});
    return users;
}

static void check_one_pod(berth_plan *plan, const Saved__Volume *volume, struct volume_users users)
{
    for (EACH_OF(each, users.items, users.count)) {
        const struct volume_user *user = *each;
        if (!is_volume(volume, user->driver, user->handle) || !*user->pod_uid ||
            strcmp(user->pod_uid, volume->pod_uid) == 0)
            continue;
        if (user->pod)
            plan_volume_fault(plan, volume->name,
                              "the PersistentVolume %s is ReadWriteOncePod, and in use by %s/%s",
                              volume->persistent_volume, user->pod->namespace_name, user->pod->name);
        else
            plan_volume_fault(plan, volume->name,
                              "the PersistentVolume %s is ReadWriteOncePod, and in use until %s has "
                              "unpublished it for an earlier pod",
                              volume->persistent_volume, volume->driver);
        return;
    }
}

static void check_limit(berth_plan *plan, const struct driver_fact *driver, struct volume_users users)
{
    CLEANUP(table_free) struct table handles = {0};
    for (EACH_OF(user, users.items, users.count))
        if (strcmp((*user)->driver, driver->driver) == 0)
            plan_had_memory(plan, table_put(&handles, (*user)->handle, plan));
    int64_t used = (int64_t)handles.count, asked = 0;
    for (EACH_OF(volume, plan->volumes->items, plan->volumes->count))
        asked += (*volume)->persistent_volume && strcmp((*volume)->driver, driver->driver) == 0 &&
                 !table_get(&handles, (*volume)->handle);
    if (!asked || used + asked <= driver->volume_limit)
        return;
    const char *detail = arena_printf(plan->arena,
                                      "wants %" PRId64 " more of the volumes of %s, but the node's volume "
                                      "limit for that driver is %" PRId64 ", with %" PRId64 " in use",
                                      asked, driver->driver, driver->volume_limit, used);
    add_fault(plan,
              (struct volume_fault){driver->driver, detail, asked, MAX(driver->volume_limit - used, 0)});
}

static void check_against_other_pods(berth_plan *plan)
{
    const struct plan_volumes *volumes = plan->volumes;
    struct volume_users users = list_users(plan);
    for (EACH_OF(volume, volumes->items, volumes->count))
        if ((*volume)->one_pod)
            check_one_pod(plan, *volume, users);
    for (EACH_OF(fact, volumes->drivers.facts, volumes->drivers.count))
        if (fact->volume_limit && fact == plan_find_csi_driver(plan, fact->driver))
            check_limit(plan, fact, users);
}

void plan_check_volumes(berth_plan *plan)
{
    const struct pod_volumes *wanted = &plan->pod->volumes;
    struct plan_volumes *volumes = plan->volumes = PLAN_NEW(plan, struct plan_volumes, 1);
    if (!volumes || !plan_had_memory(plan, node_drivers(plan->node, plan->arena, &volumes->drivers)) ||
        !volumes->drivers.root)
        return;
    for (EACH_OF(entry, wanted->items, wanted->count)) {
        Saved__Volume *volume = plan_resolve_volume(plan, entry);
        if (volume && plan->status == BERTH_OK)
            add_mounts(plan, entry, add_once(plan, volume));
    }
    if (volumes->count)
        check_against_other_pods(plan);
    if (volumes->fault_count && plan->refusal.stage == NOT_REFUSED)
        plan->refusal = (struct refusal){REFUSED_BY_VOLUMES, "FailedMount", BERTH_WHOLE_POD};
}

void plan_list_volumes(berth_plan *plan, berth_decision *draft)
{
    berth_volume *described = PLAN_NEW(plan, berth_volume, plan->volumes->count);
    for (size_t i = 0; described && i < plan->volumes->count; i++)
        plan_had_memory(plan, describe_volume(plan->volumes->items[i], plan->arena, &described[i]));
    draft->volumes = PLAN_POINTERS(plan, described, plan->volumes->count);
    draft->volume_count = plan->volumes->count;
}
