/* The scheduler's rules that need only a pod and a Node: name, cordon, taints, selector and affinity. */
#include "base/labels.h"
#include "fleet/fleet.h"

/* A term without requirements matches no node. */
static bool meets_term(const struct doc_node *term, const struct doc_node *node_object, const char *node_name)
{
    const struct doc_node *labels = doc_get(node_object, "labels");
    size_t count = 0;
    for (EACH_CHILD(requirement, doc_get(term, "matchExpressions")), count++)
        if (node_object && !meets_requirement(requirement, label_value(labels, text_at(requirement, "key"))))
            return false;
    for (EACH_CHILD(requirement, doc_get(term, "matchFields")), count++)
        if (!meets_requirement(requirement, node_name))
            return false;
    return count;
}

static bool meets_affinity(const struct doc_node *required, const struct doc_node *node_object,
                           const char *node_name)
{
    for (EACH_CHILD(term, doc_get(required, "nodeSelectorTerms")))
        if (meets_term(term, node_object, node_name))
            return true;
    return !required;
}

static bool tolerates(const struct doc_node *tolerations, const char *key, const char *value,
                      const char *effect)
{
    for (EACH_CHILD(toleration, tolerations)) {
        const char *own_key = text_at(toleration, "key"), *own_effect = text_at(toleration, "effect");
        const char *own_value = text_at(toleration, "value"), *operation = text_at(toleration, "operator");
        if ((*own_effect && strcmp(own_effect, effect) != 0) || (*own_key && strcmp(own_key, key) != 0))
            continue;
        if (strcmp(operation, "Exists") == 0 ||
            (strcmp(operation, "Gt") == 0 && is_ordered(own_value, value)) ||
            (strcmp(operation, "Lt") == 0 && is_ordered(value, own_value)) ||
            ((!*operation || strcmp(operation, "Equal") == 0) && strcmp(own_value, value) == 0))
            return true;
    }
    return false;
}

/* A pod that names its node passes no scheduler, and the kubelet minds NoExecute alone. */
static bool tolerates_taints(const struct doc_node *tolerations, const struct doc_node *taints,
                             bool scheduled)
{
    for (EACH_CHILD(taint, taints)) {
        const char *effect = text_at(taint, "effect");
        bool keeps_off = strcmp(effect, "NoExecute") == 0 || (scheduled && strcmp(effect, "NoSchedule") == 0);
        if (keeps_off && !tolerates(tolerations, text_at(taint, "key"), text_at(taint, "value"), effect))
            return false;
    }
    return true;
}

static const char *first_broken_rule(const struct doc_node *rules, const struct doc_node *node_object,
                                     const struct fleet_node *node)
{
    const char *named = text_at(rules, "nodeName");
    const struct doc_node *tolerations = doc_get(rules, "tolerations");
    if (*named && strcmp(named, node->name) != 0)
        return "nodeName";
    if (!*named && node->info.cordoned &&
        !tolerates(tolerations, "node.kubernetes.io/unschedulable", "", "NoSchedule"))
        return "cordon";
    if (!tolerates_taints(tolerations, doc_get(node_object, "taints"), !*named))
        return "taint";
    if (node_object && !has_labels(doc_get(node_object, "labels"), doc_get(rules, "nodeSelector")))
        return "nodeSelector";
    return meets_affinity(doc_get(rules, "nodeAffinity"), node_object, node->name) ? NULL : "nodeAffinity";
}

static berth_status parse_rules(const berth_pod *pod, struct arena *arena, const struct doc_node **rules,
                                berth_error *error)
{
    const char *json = pod->scheduling ? pod->scheduling : "{}";
    return doc_parse_one(&(struct doc_source){pod->info.name, NULL, error}, json, strlen(json), arena, rules);
}

berth_status fleet_parse_node_object(const berth_fleet *fleet, const char *name, struct arena *arena,
                                     struct fleet_node **node, const struct doc_node **object,
                                     berth_error *error)
{
    TRY(fleet_find_node(fleet, name, node, error));
    /* A Node that is too large has made the node unknown already. */
    berth_status status = fleet_parse_source(*node, BERTH_SOURCE_NODE, arena, object, error);
    return status == BERTH_BAD_INPUT ? BERTH_OK : status;
}

berth_status berth_fleet_check_rules(berth_fleet *fleet, const char *node_name, const berth_pod *pod,
                                     const char **rule, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const struct doc_node *rules, *node_object;
    struct fleet_node *node;
    TRY(fleet_parse_node_object(fleet, node_name, &arena, &node, &node_object, error));
    TRY(parse_rules(pod, &arena, &rules, error));
    *rule = first_broken_rule(rules, node_object, node);
    return BERTH_OK;
}

const char *berth_pod_unmodelled_rule(const berth_pod *pod, size_t index)
{
    for (enum unmodelled_rule rule = 0; rule < UNMODELLED_RULE_COUNT; rule++)
        if (pod->unmodelled_rules >> rule & 1 && index-- == 0)
            return unmodelled_rule_names[rule];
    return NULL;
}
