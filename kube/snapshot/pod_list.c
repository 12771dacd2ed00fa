/* The pods that kubectl listed: which are this node's, and which of them the kubelet rejected. */
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "kube/pod.h"
#include "kube/snapshot/parts.h"

static const char *latest_finish(const struct doc_node *containers, const char *latest)
{
    for (EACH_CHILD(container, containers)) {
        const char *time = text_at(doc_get(doc_get(container, "state"), "terminated"), "finishedAt");
        latest = strcmp(time, latest) > 0 ? time : latest;
    }
    return latest;
}

static bool read_past(struct arena *arena, const struct doc_node *object, struct listed_pod *listed)
{
    static const char capacity[] = "capacity: ";
    const struct doc_node *status = doc_get(object, "status");
    const char *started = text_at(status, "startTime"),
               *counted = strstr(text_at(status, "message"), capacity);
    listed->started = *started ? started : text_at(doc_get(object, "metadata"), "creationTimestamp");
    listed->finished = latest_finish(doc_get(status, "containerStatuses"),
                                     latest_finish(doc_get(status, "initContainerStatuses"), ""));
    listed->counted = counted ? strtoll(counted + strlen(capacity), NULL, 10) : -1;
    return arena_keep_string(arena, &listed->started) && arena_keep_string(arena, &listed->finished);
}

static berth_status read_listed_pod(struct file_reading *reading, const struct doc_node *object)
{
    const struct doc_source *source = &reading->source;
    berth_snapshot *snapshot = reading->snapshot;
    const char *kind = "Pod", *phase = "", *node_name = "";
    TRY(doc_expect(source, object, DOC_MAP));
    TRY(doc_string(source, object, "kind", &kind));
    if (strcmp(kind, "Pod") != 0)
        return DOC_FAIL(source, object, "a pod list cannot hold a %s; write it with kubectl get pods", kind);
    TRY(doc_string(source, doc_get(object, "status"), "phase", &phase));
    TRY(doc_string(source, doc_get(object, "spec"), "nodeName", &node_name));
    struct listed_pod *listed = ARENA_PUSH(reading->arena, snapshot->listed, snapshot->listed_count);
    if (!listed)
        return FAIL_MEMORY(source->error);
    TRY(pod_read(source, object, &listed->pod));
    /* The API server has only the mirror of a static pod, under another uid. */
    const char *uid = listed->pod->info.uid;
    TRY(doc_string(source, doc_get(doc_get(object, "metadata"), "annotations"), "kubernetes.io/config.mirror",
                   &uid));
    listed->state_uid = arena_strdup(reading->arena, uid);
    listed->node_name = arena_strdup(reading->arena, node_name);
    listed->full_name =
        arena_printf(reading->arena, "%s/%s", listed->pod->info.namespace_name, listed->pod->info.name);
    bool finished = has_terminal_phase(doc_get(object, "status"));
    listed->active = !finished && (*node_name || strcmp(phase, "Pending") != 0);
    for (EACH_OF(request, listed->pod->info.requests, listed->pod->info.request_count))
        snapshot->names_management_resource |= strcmp((*request)->resource, MANAGEMENT_RESOURCE) == 0;
    return read_past(reading->arena, object, listed) && listed->state_uid && listed->node_name &&
                   listed->full_name
               ? BERTH_OK
               : FAIL_MEMORY(source->error);
}

berth_status snapshot_read_pod_list(struct file_reading *reading, const struct doc_node *root)
{
    const char *kind = doc_get(root, "items") ? "List" : "Pod";
    const struct doc_node *items = root->kind == DOC_LIST ? root : NULL;
    TRY(doc_string(&reading->source, root, "kind", &kind));
    if (root->kind == DOC_MAP && root->count && !doc_get(root, "kind") && !doc_get(root, "items") &&
        !doc_get(root, "metadata"))
        return DOC_FAIL(&reading->source, root,
                        "expected the output of `kubectl get pods -o json`, but found \"%.60s\"",
                        root->items[0].key);
    if (!items && strcmp(kind, "List") != 0 && strcmp(kind, "PodList") != 0)
        return read_listed_pod(reading, root);
    TRY(doc_list(&reading->source, root, "items", &items));
    for (EACH_CHILD(item, items))
        TRY(read_listed_pod(reading, item));
    return BERTH_OK;
}

berth_status snapshot_read_node(struct file_reading *reading, const struct doc_node *root)
{
    berth_snapshot *snapshot = reading->snapshot;
    const struct doc_node *status = doc_get(root, "status");
    if (strcmp(text_at(root, "kind"), "Node") != 0)
        return DOC_FAIL(&reading->source, root, "expected the output of `kubectl get node NAME -o json`");
    TRY(doc_string(&reading->source, doc_get(root, "metadata"), "name", &snapshot->info.node_name));
    TRY(doc_string(&reading->source, doc_get(status, "nodeInfo"), "kubeletVersion",
                   &snapshot->info.kubelet_version));
    snapshot->names_management_resource |=
        doc_get(doc_get(status, "allocatable"), MANAGEMENT_RESOURCE) != NULL;
    bool kept = arena_keep_string(reading->arena, &snapshot->info.node_name);
    return kept && arena_keep_string(reading->arena, &snapshot->info.kubelet_version)
               ? BERTH_OK
               : FAIL_MEMORY(reading->source.error);
}

static bool kubelet_knows(const berth_snapshot *snapshot, const struct listed_pod *listed)
{
    return table_get(&snapshot->checkpointed.by_key, listed->state_uid) ||
           table_get(&snapshot->reported.by_key, listed->full_name);
}

/* A list of the whole cluster's pods serves too, when the kubelet's files show which node is meant. */
berth_status snapshot_choose_node(berth_snapshot *snapshot, berth_error *error)
{
    const char *first = NULL, *other = NULL, *known = snapshot->info.node_name;
    bool has_known = !known;
    for (EACH_OF(listed, snapshot->listed, snapshot->listed_count)) {
        if (!*listed->node_name)
            continue;
        if (!first)
            first = listed->node_name;
        else if (strcmp(first, listed->node_name) != 0)
            other = listed->node_name;
        has_known = has_known || strcmp(known, listed->node_name) == 0;
        if (!known && listed->active && kubelet_knows(snapshot, listed))
            known = listed->node_name;
    }
    if (first && !has_known)
        return FAIL_AT(error, snapshot->paths[POD_LIST], 0,
                       "has no pod of %s, but of %s; is it this node's list?", known, first);
    if (other && !known)
        return FAIL_AT(
            error, snapshot->paths[POD_LIST], 0,
            "has pods of several nodes (%s, %s); list them with --field-selector spec.nodeName=NODE", first,
            other);
    const char *chosen = snapshot->info.node_name = known ? known : first;
    if (other)
        log_printf(&snapshot->log, BERTH_LOG_NOTE, "%s: has pods of several nodes; using those of %s",
                   snapshot->paths[POD_LIST], chosen);
    for (EACH_OF(listed, snapshot->listed, snapshot->listed_count))
        listed->elsewhere = chosen && *listed->node_name && strcmp(listed->node_name, chosen) != 0;
    return BERTH_OK;
}

static int older_first(const void *a, const void *b)
{
    const struct listed_pod *left = *(struct listed_pod *const *)a, *right = *(struct listed_pod *const *)b;
    int order = strcmp(left->started, right->started);
    return order ? order : (left > right) - (left < right);
}

berth_status list_running_pods(berth_snapshot *snapshot, berth_error *error)
{
    size_t most = snapshot->info.running_count, count = 0;
    const struct listed_pod **sorted = ARENA_NEW(&snapshot->arena, const struct listed_pod *, most);
    const berth_pod **pods = ARENA_NEW(&snapshot->arena, const berth_pod *, most);
    if (!sorted || !pods)
        return FAIL_MEMORY(error);
    for (EACH_OF(running, snapshot->running, most))
        if (running->listed)
            sorted[count++] = running->listed;
    qsort(sorted, count, sizeof *sorted, older_first);
    for (size_t i = 0; i < count; i++)
        pods[i] = sorted[i]->pod;
    snapshot->info.running_pods = pods;
    snapshot->info.running_pod_count = count;
    return BERTH_OK;
}

static void put_field(struct text *text, const char *string)
{
    text_put_json_string(text, string ? string : "");
}

/* All that bears on admission, so that replicas give the same text. */
static void put_shape(struct text *text, const berth_pod *pod)
{
    put_field(text, pod->info.kubelet_reason);
    put_field(text, pod->os_label);
    put_field(text, pod->os_name);
    put_field(text, pod->claim_count ? pod->info.namespace_name : NULL);
    text_printf(text, "%" PRIu64, pod->spec_digest);
    for (size_t i = 0; i < pod->annotation_count; i++) {
        if (!strstr(pod->annotations[i].key, "berth"))
            continue;
        put_field(text, pod->annotations[i].key);
        put_field(text, pod->annotations[i].value);
    }
}

berth_status group_rejected_pods(berth_snapshot *snapshot, berth_error *error)
{
    CLEANUP(table_free) struct table by_shape = {0};
    CLEANUP(text_free) struct text shape = {0};
    const berth_rejected_pod **groups = NULL;
    for (size_t i = 0; i < snapshot->listed_count; i++) {
        const berth_pod *pod = snapshot->listed[i].pod;
        if (!pod->info.kubelet_reason || snapshot->listed[i].elsewhere)
            continue;
        text_clear(&shape);
        put_shape(&shape, pod);
        if (shape.failed)
            return FAIL_MEMORY(error);
        berth_rejected_pod *group = table_get(&by_shape, text_string(&shape));
        if (group) {
            group->count++;
            continue;
        }
        group = arena_copy(&snapshot->arena, &(berth_rejected_pod){sizeof *group, pod, 1}, sizeof *group);
        const char *key = arena_strdup(&snapshot->arena, text_string(&shape));
        const berth_rejected_pod **slot = ARENA_PUSH(&snapshot->arena, groups, snapshot->info.rejected_count);
        if (!group || !key || !slot || !table_put(&by_shape, key, group))
            return FAIL_MEMORY(error);
        *slot = group;
    }
    snapshot->info.rejected = groups;
    return BERTH_OK;
}

berth_status berth_snapshot_find_pod(const berth_snapshot *snapshot, const char *name, const berth_pod **pod,
                                     berth_error *error)
{
    const berth_pod *found = NULL;
    if (!snapshot->paths[POD_LIST])
        return FAIL(error, BERTH_NOT_FOUND, "%s: has no pods.json in which to find %s", snapshot->folder,
                    name);
    for (size_t i = 0; i < snapshot->listed_count; i++) {
        const berth_pod *next = snapshot->listed[i].pod;
        if (strcmp(next->info.name, name) != 0 && strcmp(snapshot->listed[i].full_name, name) != 0)
            continue;
        if (found && strcmp(found->info.namespace_name, next->info.namespace_name) != 0)
            return FAIL_AT(error, snapshot->paths[POD_LIST], 0,
                           "has both %s/%s and %s/%s; name the namespace too", found->info.namespace_name,
                           name, next->info.namespace_name, name);
        found = next;
    }
    if (!found)
        return FAIL(error, BERTH_NOT_FOUND, "%s: has no pod %s", snapshot->paths[POD_LIST], name);
    *pod = found;
    return BERTH_OK;
}
