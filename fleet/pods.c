/* The fleet's pods, and which node each is on. */
#include "fleet/fleet.h"

/* A record with copies of the strings of `info`. */
static struct fleet_pod *new_pod(berth_fleet_pod info)
{
    const char **strings[] = {&info.namespace_name, &info.name, &info.uid, &info.labels};
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        size += strlen(*strings[i]) + 1;
    struct fleet_pod *pod = calloc(1, sizeof *pod + size);
    if (!pod)
        return NULL;
    char *next = pod->strings;
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        size = strlen(*strings[i]) + 1;
        *strings[i] = memcpy(next, *strings[i], size);
        next += size;
    }
    pod->info = info;
    return pod;
}

static bool make_room_for_pod(struct fleet_node *node)
{
    if (node->info.pod_count < node->pod_capacity)
        return true;
    size_t capacity = MAX(2 * node->pod_capacity, 8);
    struct fleet_pod **pods = reallocarray(node->pods, capacity, sizeof *pods);
    if (!pods)
        return false;
    node->pods = pods;
    node->info.pods = (const berth_fleet_pod *const *)pods;
    node->pod_capacity = capacity;
    return true;
}

/* Returns the node that listed it. */
static struct fleet_node *unlist_and_free(berth_fleet *fleet, struct fleet_pod *pod)
{
    struct fleet_node *node = pod->node;
    node->pods[pod->position] = node->pods[--node->info.pod_count];
    node->pods[pod->position]->position = pod->position;
    release_spec(fleet, pod->spec);
    free(pod);
    return node;
}

void fleet_remove_pod(berth_fleet *fleet, struct fleet_pod *pod)
{
    table_remove(&fleet->pods, pod->info.uid);
    bool stale = pod_is_on_node(&pod->info) || !fleet->pods_listed;
    fleet_node_changed(fleet, unlist_and_free(fleet, pod), stale);
}

static bool bears_on_verdicts(const struct fleet_pod *old, const struct fleet_pod *pod)
{
    if (!old || old->node != pod->node)
        return true;
    return pod_is_on_node(&old->info) != pod_is_on_node(&pod->info) || old->spec != pod->spec ||
           (old->info.started != pod->info.started && !old->info.reported);
}

/* Adds a pod, or replaces the one of its UID. `spec` may be NULL. */
static berth_status store_pod(berth_fleet *fleet, berth_fleet_pod info, const berth_pod *spec, bool exists,
                              berth_error *error)
{
    struct fleet_pod *old = table_get(&fleet->pods, info.uid);
    CLEANUP(freep) struct fleet_pod *pod = new_pod(info);
    struct fleet_node *node = pod ? fleet_add_node(fleet, info.node_name) : NULL;
    if (!node || !make_room_for_pod(node) || !table_reserve(&fleet->pods, 1))
        return FAIL_MEMORY(error);
    if (spec)
        TRY(share_spec(fleet, spec, node != fleet->waiting, &pod->spec, error));
    bool stays = old && old->node == node;
    pod->node = node;
    pod->info.node_name = node->name;
    pod->info.reported = stays && old->info.reported;
    pod->exists = exists;
    pod->put_at = ++fleet->clock;
    pod->bound_at = stays ? old->bound_at : fleet->clock;
    pod->position = node->info.pod_count++;
    node->pods[pod->position] = pod;
    bool stale = bears_on_verdicts(old, pod);
    bool differs =
        !stays || stale || old->info.state != info.state || old->info.terminating != info.terminating;
    table_put(&fleet->pods, pod->info.uid, pod);
    pod = NULL;
    struct fleet_node *left = old ? unlist_and_free(fleet, old) : node;
    if (left != node)
        fleet_node_changed(fleet, left, true);
    if (differs)
        fleet_node_changed(fleet, node, stale);
    return BERTH_OK;
}

static bool is_in_report(const struct fleet_node *node, const char *uid)
{
    const char *report = node ? node->objects[BERTH_SOURCE_REPORT].json : NULL;
    return report && strstr(report, uid);
}

void fleet_drop_deleted_pods(berth_fleet *fleet, struct fleet_node *node)
{
    for (size_t i = node->info.pod_count; i--;) {
        struct fleet_pod *pod = node->pods[i];
        if (!pod->exists && pod->info.state == BERTH_POD_ENDED && !is_in_report(node, pod->info.uid))
            fleet_remove_pod(fleet, pod);
    }
}

/* Without a full list of pods, only a record tells a pod that is gone from one that was never seen. */
static berth_status delete_pod(berth_fleet *fleet, berth_fleet_pod info, berth_error *error)
{
    struct fleet_pod *pod = table_get(&fleet->pods, info.uid);
    info = pod ? pod->info : info;
    info.state = BERTH_POD_ENDED;
    if (!fleet->pods_listed && is_in_report(table_get(&fleet->nodes, info.node_name), info.uid))
        return store_pod(fleet, info, NULL, false, error);
    if (pod)
        fleet_remove_pod(fleet, pod);
    return BERTH_OK;
}

static berth_pod_state state_of(const struct doc_node *object, const berth_pod *spec)
{
    if (spec && spec->info.kubelet_reason)
        return BERTH_POD_REJECTED;
    if (has_terminal_phase(doc_get(object, "status")))
        return BERTH_POD_ENDED;
    return *text_at(doc_get(object, "spec"), "nodeName") ? BERTH_POD_BOUND : BERTH_POD_WAITING;
}

static berth_fleet_pod describe_pod(const struct doc_node *object, char derived_uid[UID_SIZE])
{
    const struct doc_node *metadata = doc_get(object, "metadata"), *status = doc_get(object, "status");
    const char *namespace_name = text_at(metadata, "namespace");
    long priority = strtol(text_at(doc_get(object, "spec"), "priority"), NULL, 10);
    berth_fleet_pod info = {
        .size = sizeof info,
        .namespace_name = *namespace_name ? namespace_name : "default",
        .name = text_at(metadata, "name"),
        .uid = text_at(metadata, "uid"),
        .node_name = text_at(doc_get(object, "spec"), "nodeName"),
        .labels = "{}",
        .priority = (int32_t)MIN(MAX(priority, INT32_MIN), INT32_MAX),
        .created = time_at(metadata, "creationTimestamp"),
        .terminating = doc_get(metadata, "deletionTimestamp"),
        .started = doc_get(status, "startTime") || strcmp(text_at(status, "phase"), "Running") == 0,
    };
    if (!*info.uid) {
        derive_uid("Pod", info.namespace_name, info.name, derived_uid);
        info.uid = derived_uid;
    }
    return info;
}

berth_status fleet_put_pod(berth_fleet *fleet, const struct doc_node *object, bool deleted,
                           berth_error *error)
{
    char derived_uid[UID_SIZE];
    berth_fleet_pod info = describe_pod(object, derived_uid);
    if (deleted)
        return delete_pod(fleet, info, error);
    CLEANUP(text_free) struct text labels = {0};
    const struct doc_node *label_map = doc_get(doc_get(object, "metadata"), "labels");
    if (label_map && label_map->kind == DOC_MAP) {
        doc_write_json(label_map, &labels);
        info.labels = text_string(&labels);
    }
    CLEANUP(berth_pod_freep) berth_pod *spec = NULL;
    berth_error problem;
    problem.size = sizeof problem;
    berth_status status = pod_read(&(struct doc_source){"its spec", NULL, &problem}, object, &spec);
    if (status == BERTH_NO_MEMORY || labels.failed)
        return FAIL_MEMORY(error);
    info.state = state_of(object, spec);
    const struct fleet_pod *old = table_get(&fleet->pods, info.uid);
    if (status != BERTH_OK && info.state != BERTH_POD_ENDED && !old)
        log_printf(&fleet->log, BERTH_LOG_WARNING, "cannot read pod %s/%s: %s", info.namespace_name,
                   info.name, problem.message);
    /* A watch event that is older than the pod's binding does not unbind the pod. */
    if (info.state == BERTH_POD_WAITING && old && old->info.state == BERTH_POD_ASSUMED) {
        info.state = BERTH_POD_ASSUMED;
        info.node_name = old->info.node_name;
    }
    return store_pod(fleet, info, info.state == BERTH_POD_ENDED ? NULL : spec, true, error);
}

berth_status berth_fleet_assume(berth_fleet *fleet, const berth_pod *pod, const char *node_name,
                                berth_error *error)
{
    const struct fleet_pod *known = table_get(&fleet->pods, pod->info.uid);
    if (!pod->finished || !*node_name)
        return FAIL(error, BERTH_BAD_INPUT, "only a finished pod can be assumed, and only on a node");
    if (known && known->info.state != BERTH_POD_WAITING) {
        if (pod_is_on_node(&known->info) && strcmp(known->info.node_name, node_name) == 0)
            return BERTH_OK;
        return FAIL(error, BERTH_CONFLICT, "%s/%s has ended, or has another node already",
                    pod->info.namespace_name, pod->info.name);
    }
    berth_fleet_pod info = {sizeof info, pod->info.namespace_name, pod->info.name, pod->info.uid,
                            .labels = "{}"};
    info = known ? known->info : info;
    info.state = BERTH_POD_ASSUMED;
    info.node_name = node_name;
    return store_pod(fleet, info, pod, known, error);
}

berth_status berth_fleet_forget(berth_fleet *fleet, const char *uid, berth_error *error)
{
    struct fleet_pod *pod = table_get(&fleet->pods, uid);
    if (!pod || pod->info.state != BERTH_POD_ASSUMED)
        return BERTH_OK;
    if (!pod->exists) {
        fleet_remove_pod(fleet, pod);
        return BERTH_OK;
    }
    berth_fleet_pod info = pod->info;
    info.state = BERTH_POD_WAITING;
    info.node_name = "";
    return store_pod(fleet, info, pod->spec ? pod->spec->pod : NULL, true, error);
}

const berth_fleet_pod *berth_fleet_find_pod(const berth_fleet *fleet, const char *uid)
{
    const struct fleet_pod *pod = table_get(&fleet->pods, uid);
    return pod ? &pod->info : NULL;
}

const berth_fleet_pod *const *berth_fleet_waiting_pods(const berth_fleet *fleet, size_t *count)
{
    *count = fleet->waiting->info.pod_count;
    return fleet->waiting->info.pods;
}

berth_status berth_fleet_copy_pod(const berth_fleet *fleet, const char *uid, berth_pod **copy,
                                  berth_error *error)
{
    const struct fleet_pod *pod = table_get(&fleet->pods, uid);
    if (!pod || !pod->spec)
        return FAIL(error, BERTH_NOT_FOUND, "the pod of uid %s is unknown, has ended or could not be read",
                    uid);
    berth_pod borrowing = fleet_pod_spec(pod);
    return berth_pod_copy(&borrowing, NULL, copy, error);
}
