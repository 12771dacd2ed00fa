/* Makes and frees a fleet, and unwraps the lists and watch events that add or remove its objects. */
#include "fleet/fleet.h"

#include "base/sized.h"
#include "kube/dra/object.h"
#include "kube/kind.h"

static const struct kind {
    const char *name;
    const char *group;
    berth_source source; /* for those that describe a node */
} kinds[] = {
    {"Pod", ""},
    {"Node", "", BERTH_SOURCE_NODE},
    {"NodeResourceTopology", "topology.node.k8s.io", BERTH_SOURCE_TOPOLOGY},
    {"BerthNode", "berth.internal", BERTH_SOURCE_REPORT},
    {"DeviceClass", "resource.k8s.io"},
    {"ResourceSlice", "resource.k8s.io"},
    {"ResourceClaim", "resource.k8s.io"},
    {"ResourceClaimTemplate", "resource.k8s.io"},
    {"DeviceTaintRule", "resource.k8s.io"},
};

static const struct kind *const pod_kind = &kinds[0];

_Static_assert(COUNT_OF(kinds) <= MOST_KINDS, "a kind has no place for its relist");

berth_status berth_fleet_new(const berth_log *log, berth_fleet **made, berth_error *error)
{
    CLEANUP(freep) berth_fleet *fleet = calloc(1, sizeof *fleet);
    if (!fleet || !(fleet->waiting = calloc(1, sizeof *fleet->waiting + 1)))
        return FAIL_MEMORY(error);
    fleet->log = *COPY_IN(berth_log, log);
    *made = STEAL(fleet);
    return BERTH_OK;
}

/* The last entry takes a removed one's place, so a walk that removes goes from the end. */
#define EACH_FROM_END(index, table)                                                                          \
    size_t index = (table).count;                                                                            \
    (index)--;

void berth_fleet_free(berth_fleet *fleet)
{
    if (!fleet)
        return;
    for (EACH_FROM_END(i, fleet->pods))
        fleet_remove_pod(fleet, fleet->pods.entries[i].value);
    for (EACH_FROM_END(i, fleet->dra_entries))
        fleet_remove_dra(fleet, fleet->dra_entries.entries[i].value);
    FOR_EACH_VALUE (struct fleet_node, node, &fleet->nodes)
        fleet_node_free(fleet, node);
    fleet_node_free(fleet, fleet->waiting);
    struct table *tables[] = {&fleet->nodes,  &fleet->changed,     &fleet->pods,       &fleet->specs,
                              &fleet->shapes, &fleet->dra_entries, &fleet->dra_for_all};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        table_free(tables[i]);
    fleet_free_questions(fleet);
    arena_free(&fleet->plan_arena);
    arena_free(&fleet->search_arena);
    arena_free(&fleet->policy_arena);
    free(fleet);
}

/* "PodList" is of the kind Pod too. */
static const struct kind *find_kind(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(kinds); i++) {
        size_t length = strlen(kinds[i].name);
        if (strncmp(name, kinds[i].name, length) == 0 &&
            (!name[length] || strcmp(name + length, "List") == 0))
            return &kinds[i];
    }
    return NULL;
}

struct input {
    berth_fleet *fleet;
    struct doc_source source;
    const char *kind;
    bool deleting;
};

static const struct doc_node *list_of(const struct doc_node *item)
{
    return item->parent && item->parent->kind == DOC_LIST ? item->parent->parent : NULL;
}

/* Its own, else its list's, else the caller's; "" when none says. */
static const char *kind_of(const struct input *input, const struct doc_node *object)
{
    const char *own = text_at(object, "kind"), *of_list = text_at(list_of(object), "kind");
    if (*own)
        return own;
    if (*of_list && strcmp(of_list, "List") != 0)
        return of_list;
    return input->kind ? input->kind : "";
}

/* Operators reuse names such as Node in groups of their own. */
static bool is_of_group(const struct doc_node *object, const char *group)
{
    const char *version = text_at(object, "apiVersion"), *slash = strchr(version, '/');
    return !slash || (strlen(group) == (size_t)(slash - version) && starts_with(version, group));
}

static void warn_if_kind_misspelt(const struct input *input, const struct doc_node *object)
{
    const char *candidates[COUNT_OF(kinds) + 1] = {0}, **candidate = candidates;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (is_of_group(object, kinds[i].group))
            *candidate++ = kinds[i].name;
    const struct doc_node *own = doc_get(object, "kind"), *place = own ? own : object;
    const char *kind = kind_of(input, object), *meant = near_miss(kind, candidates);
    if (meant)
        doc_warn(&input->source, place, "unknown kind \"%s\" is left out; did you mean \"%s\"?", kind, meant);
    else if (!is_kind_name(kind) && doc_get(doc_get(object, "metadata"), "name"))
        doc_warn(&input->source, place, "an object is left out: it needs a kind of ASCII letters and digits");
}

static berth_status read_object(struct input *input, const struct doc_node *object, bool deleted)
{
    berth_fleet *fleet = input->fleet;
    const struct kind *kind = find_kind(kind_of(input, object));
    const char *name = text_at(doc_get(object, "metadata"), "name");
    if (!kind) {
        warn_if_kind_misspelt(input, object);
        return BERTH_OK;
    }
    if (!is_of_group(object, kind->group)) {
        warn_if_group_misspelt(&input->source, object, kind->name, kind->group);
        return BERTH_OK;
    }
    if (!*name) {
        doc_warn(&input->source, object, "a %s without metadata.name is left out", kind->name);
        return BERTH_OK;
    }
    fleet->clock++;
    if (kind == pod_kind)
        return fleet_put_pod(fleet, object, deleted, input->source.error);
    if (!kind->source)
        return dra_is_kind(kind->name) ? fleet_put_dra(fleet, kind->name, &input->source, object, deleted)
                                       : BERTH_OK;
    if (!deleted)
        return fleet_put_source(fleet, kind->source, name, object, input->source.error);
    struct fleet_node *node = table_get(&fleet->nodes, name);
    if (node)
        fleet_delete_source(fleet, kind->source, node);
    return BERTH_OK;
}

static berth_status read_document(void *context, const struct doc_node *document)
{
    struct input *input = context;
    const struct doc_node *items = document->kind == DOC_LIST ? document : doc_get(document, "items");
    const char *type = text_at(document, "type");
    if (document->text)
        return DOC_FAIL(&input->source, document, "expected a Kubernetes object, but found \"%.60s\"",
                        document->text);
    if (*type && doc_get(document, "object") && !doc_get(document, "metadata")) {
        bool deleted = strcmp(type, "DELETED") == 0;
        if (!deleted && strcmp(type, "ADDED") != 0 && strcmp(type, "MODIFIED") != 0)
            return BERTH_OK;
        return read_object(input, doc_get(document, "object"), deleted || input->deleting);
    }
    bool has_name = doc_get(doc_get(document, "metadata"), "name");
    if (has_name || (!items && !strstr(text_at(document, "kind"), "List")))
        return read_object(input, document, input->deleting);
    for (EACH_CHILD(item, items))
        TRY(read_document(input, item));
    return BERTH_OK;
}

/* An item is read as soon as it is parsed, unless it needs the list's kind, which may come later. */
static berth_status read_item(void *context, const struct doc_node *item, bool *taken)
{
    *taken = *kind_of(context, item);
    return *taken ? read_document(context, item) : BERTH_OK;
}

static berth_status read_text(struct input *input, const char *text, size_t length)
{
    if (!input->source.file)
        input->source.file = "the cluster";
    return doc_parse_stream(&input->source, text, length,
                            &(struct doc_visitor){read_document, read_item, .context = input});
}

berth_status berth_fleet_put(berth_fleet *fleet, const char *kind, const char *name, const char *text,
                             size_t length, berth_error *error)
{
    return read_text(&(struct input){fleet, {name, &fleet->log, error}, kind, false}, text, length);
}

berth_status berth_fleet_delete(berth_fleet *fleet, const char *kind, const char *name, const char *text,
                                size_t length, berth_error *error)
{
    return read_text(&(struct input){fleet, {name, &fleet->log, error}, kind, true}, text, length);
}

void berth_fleet_relist_begin(berth_fleet *fleet, const char *kind_name)
{
    const struct kind *kind = find_kind(kind_name);
    if (kind)
        fleet->relist_began_at[kind - kinds] = ++fleet->clock;
}

static void drop_unlisted_pods(berth_fleet *fleet, uint64_t began_at)
{
    if (!fleet->pods_listed) {
        for (EACH_FROM_END(i, fleet->nodes))
            fleet_node_changed(fleet, fleet->nodes.entries[i].value, true);
    }
    fleet->pods_listed = true;
    for (EACH_FROM_END(i, fleet->pods)) {
        struct fleet_pod *pod = fleet->pods.entries[i].value;
        if (pod->put_at < began_at)
            fleet_remove_pod(fleet, pod);
    }
}

void berth_fleet_relist_end(berth_fleet *fleet, const char *kind_name)
{
    const struct kind *kind = find_kind(kind_name);
    if (!kind)
        return;
    uint64_t began_at = fleet->relist_began_at[kind - kinds];
    if (kind == pod_kind) {
        drop_unlisted_pods(fleet, began_at);
    } else if (kind->source) {
        for (EACH_FROM_END(i, fleet->nodes)) {
            struct fleet_node *node = fleet->nodes.entries[i].value;
            if (node->objects[kind->source].put_at < began_at)
                fleet_delete_source(fleet, kind->source, node);
        }
    } else {
        for (EACH_FROM_END(i, fleet->dra_entries)) {
            struct dra_entry *entry = fleet->dra_entries.entries[i].value;
            if (entry->kind == kind->name && entry->put_at < began_at)
                fleet_remove_dra(fleet, entry);
        }
    }
}
