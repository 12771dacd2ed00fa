#include "kube/dra/model.h"

bool dra_names_have(struct dra_names names, const char *name)
{
    for (size_t i = 0; i < names.count; i++) {
        if (strcmp(names.items[i], name) == 0)
            return true;
    }
    return false;
}

static enum dra_node_match match_term(const struct dra_node_term *term, const char *node_name)
{
    enum dra_node_match match = term->count ? DRA_THIS_NODE : DRA_OTHER_NODE;
    for (size_t i = 0; i < term->count; i++) {
        const struct dra_node_rule *rule = &term->rules[i];
        if (rule->label)
            match = MIN(match, DRA_MAYBE_THIS_NODE);
        else if (dra_names_have(rule->values, node_name) == rule->negated)
            return DRA_OTHER_NODE;
    }
    return match;
}

enum dra_node_match dra_match_node(const struct dra_nodes *nodes, const char *node_name)
{
    if (!node_name)
        return DRA_THIS_NODE;
    if (nodes->name)
        return strcmp(nodes->name, node_name) == 0 ? DRA_THIS_NODE : DRA_OTHER_NODE;
    enum dra_node_match best = nodes->term_count ? DRA_OTHER_NODE : DRA_THIS_NODE;
    for (size_t i = 0; i < nodes->term_count; i++) {
        enum dra_node_match match = match_term(&nodes->terms[i], node_name);
        best = MAX(best, match);
    }
    return best;
}

bool dra_is_of_request(const char *name, const char *request)
{
    size_t length = strlen(request);
    return strncmp(name, request, length) == 0 && (name[length] == '\0' || name[length] == '/');
}

bool dra_applies_to(struct dra_names requests, const struct dra_alternative *alternative)
{
    for (size_t i = 0; i < requests.count; i++) {
        if (dra_is_of_request(alternative->name, requests.items[i]))
            return true;
    }
    return requests.count == 0;
}

static bool is_tolerated(const struct dra_taint *taint, struct dra_taints tolerations)
{
    for (size_t i = 0; i < tolerations.count; i++) {
        const struct dra_taint *toleration = &tolerations.items[i];
        if ((!*toleration->key || strcmp(toleration->key, taint->key) == 0) &&
            (!toleration->value || strcmp(toleration->value, taint->value) == 0) &&
            (!*toleration->effect || strcmp(toleration->effect, taint->effect) == 0))
            return true;
    }
    return false;
}

bool dra_tolerates(const struct dra_alternative *alternative, struct dra_taints taints)
{
    for (size_t i = 0; i < taints.count; i++) {
        if (!is_tolerated(&taints.items[i], alternative->tolerations))
            return false;
    }
    return true;
}

static const struct cel_value *entry_of(const struct cel_value *map, struct cel_string key)
{
    for (size_t i = 0; map && i < map->count; i++) {
        if (string_equal(map->items[2 * i].string, key))
            return &map->items[2 * i + 1];
    }
    return NULL;
}

const struct cel_value *dra_attribute(const struct dra_device *device, const char *name, const char *domain)
{
    const struct cel_value *domains = &device->attributes, *value = NULL;
    const char *slash = strchr(name, '/');
    if (slash)
        return entry_of(entry_of(domains, (struct cel_string){name, (size_t)(slash - name)}),
                        string_of(slash + 1));
    if (domain)
        return entry_of(entry_of(domains, string_of(domain)), string_of(name));
    for (size_t i = 0; !value && i < domains->count; i++)
        value = entry_of(&domains->items[2 * i + 1], string_of(name));
    return value;
}

int dra_attribute_compare(const struct cel_value *a, const struct cel_value *b)
{
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    switch (a->kind) {
    case CEL_INT:
        return (a->integer > b->integer) - (a->integer < b->integer);
    case CEL_BOOL:
        return a->boolean - b->boolean;
    case CEL_STRING:
        return string_compare(a->string, b->string);
    case CEL_LIST:
        for (size_t i = 0; i < MIN(a->count, b->count); i++) {
            int order = dra_attribute_compare(&a->items[i], &b->items[i]);
            if (order)
                return order;
        }
        return (a->count > b->count) - (a->count < b->count);
    default:
        return string_compare(a->version->text, b->version->text);
    }
}

size_t dra_attribute_values(const struct cel_value *attribute, const struct cel_value **values)
{
    *values = attribute->kind == CEL_LIST ? attribute->items : attribute;
    return attribute->kind == CEL_LIST ? attribute->count : 1;
}
