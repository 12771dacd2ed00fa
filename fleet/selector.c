/* Label selectors as `kubectl -l` takes them: "a=b,c!=d,e in (f,g),!h". */
#include "base/labels.h"
#include "fleet/fleet.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./"

static bool accept(const char **at, const char *token)
{
    *at += strspn(*at, " \t");
    bool found = starts_with(*at, token);
    *at += found ? strlen(token) : 0;
    return found;
}

/* Moves past a value, and returns whether the label has it. */
static bool take_value(const char **at, const char *label)
{
    const char *value = *at + strspn(*at, " \t");
    size_t length = strspn(value, NAME_CHARACTERS);
    *at = value + length;
    return label && strlen(label) == length && strncmp(label, value, length) == 0;
}

/* Moves past one requirement, and clears `met` unless the labels meet it. False when it is malformed. */
static bool take_requirement(const char **at, const struct doc_node *labels, bool *met)
{
    bool negated = accept(at, "!");
    char key[320];
    size_t length = strspn(*at, NAME_CHARACTERS);
    if (!length || length >= sizeof key)
        return false;
    *(char *)mempcpy(key, *at, length) = '\0';
    *at += length;
    const char *label = label_value(labels, key);
    if (negated) {
        *met &= !label;
    } else if ((negated = accept(at, "!=")) || accept(at, "==") || accept(at, "=")) {
        *met &= take_value(at, label) != negated;
    } else if ((negated = accept(at, "notin")) || accept(at, "in")) {
        bool listed = false;
        if (!accept(at, "("))
            return false;
        do
            listed |= take_value(at, label);
        while (accept(at, ","));
        *met &= listed != negated;
        return accept(at, ")");
    } else {
        *met &= label != NULL;
    }
    return true;
}

berth_status berth_fleet_node_matches(berth_fleet *fleet, const char *name, const char *selector,
                                      bool *matches, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const struct doc_node *object;
    struct fleet_node *node;
    TRY(fleet_parse_node_object(fleet, name, &arena, &node, &object, error));
    const char *at = selector;
    bool met = true, valid = true;
    for (bool more = *at; more && valid; more = accept(&at, ","))
        valid = take_requirement(&at, doc_get(object, "labels"), &met);
    if (!valid || *at)
        return FAIL(error, BERTH_BAD_INPUT,
                    "\"%s\" is no label selector, such as pool=gpu or 'zone in (a,b)'", selector);
    *matches = met;
    return BERTH_OK;
}
