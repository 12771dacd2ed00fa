#include "base/labels.h"

#include "base/document/lookup.h"

static bool has_value(const struct doc_node *values, const char *value)
{
    for (EACH_CHILD(item, values))
        if (value && has_text(item, value))
            return true;
    return false;
}

bool is_ordered(const char *lesser, const char *greater)
{
    char *lesser_end, *greater_end;
    if (!lesser || !greater || !*lesser || !*greater)
        return false;
    bool ordered = strtoll(lesser, &lesser_end, 10) < strtoll(greater, &greater_end, 10);
    return ordered && !*lesser_end && !*greater_end;
}

const char *label_value(const struct doc_node *labels, const char *key)
{
    for (EACH_CHILD(label, labels))
        if (label->key && strcmp(label->key, key) == 0)
            return label->text ? label->text : "";
    return NULL;
}

bool meets_requirement(const struct doc_node *requirement, const char *value)
{
    const char *operation = text_at(requirement, "operator");
    const struct doc_node *values = doc_get(requirement, "values"), *bound = first_child(values);
    if (strcmp(operation, "In") == 0 || strcmp(operation, "NotIn") == 0)
        return has_value(values, value) == (*operation == 'I');
    if (strcmp(operation, "Exists") == 0 || strcmp(operation, "DoesNotExist") == 0)
        return (value != NULL) == (*operation == 'E');
    if (strcmp(operation, "Gt") == 0)
        return bound && is_ordered(bound->text, value);
    return strcmp(operation, "Lt") == 0 && bound && is_ordered(value, bound->text);
}

bool has_labels(const struct doc_node *labels, const struct doc_node *match_labels)
{
    for (EACH_CHILD(wanted, match_labels)) {
        const char *value = wanted->key ? label_value(labels, wanted->key) : NULL;
        if (!value || strcmp(value, wanted->text ? wanted->text : "") != 0)
            return false;
    }
    return true;
}

bool meets_label_selector(const struct doc_node *labels, const struct doc_node *selector)
{
    for (EACH_CHILD(requirement, doc_get(selector, "matchExpressions")))
        if (!meets_requirement(requirement, label_value(labels, text_at(requirement, "key"))))
            return false;
    return has_labels(labels, doc_get(selector, "matchLabels"));
}
