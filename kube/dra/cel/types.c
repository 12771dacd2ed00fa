#include "kube/dra/cel/types.h"

#define CEL_KIND_TYPE(kind, letter, name) {kind, CEL_DYN, &types[CEL_DYN]},
static const struct cel_type types[CEL_DYN + 1] = {CEL_KINDS(CEL_KIND_TYPE)};

const struct cel_type cel_attribute_type = {CEL_DYN, CEL_DYN, &types[CEL_DYN]};

const struct cel_type *cel_plain_type(enum cel_kind kind)
{
    return &types[kind];
}

const struct cel_type *cel_container_type(struct cel_run *run, enum cel_kind kind, enum cel_kind key,
                                          const struct cel_type *element)
{
    struct cel_type *type = CEL_NEW(run, struct cel_type, 1);
    if (!type)
        return cel_plain_type(CEL_DYN);
    *type = (struct cel_type){kind, key, element};
    return type;
}

static bool is_nullable(enum cel_kind kind)
{
    return kind == CEL_OPTIONAL || kind == CEL_QUANTITY || kind == CEL_VERSION || kind == CEL_DEVICE;
}

const struct cel_type *cel_join(const struct cel_type *a, const struct cel_type *b)
{
    if (a->kind == CEL_DYN || (b->kind == CEL_NULL && is_nullable(a->kind)))
        return a;
    if (b->kind == CEL_DYN || (a->kind == CEL_NULL && is_nullable(b->kind)))
        return b;
    if (a->kind != b->kind || (a->key != b->key && a->key != CEL_DYN && b->key != CEL_DYN))
        return NULL;
    const struct cel_type *element = cel_join(a->element, b->element);
    if (!element)
        return NULL;
    return element == a->element ? a : b;
}

enum cel_kind cel_kind_of_letter(char letter)
{
#define CEL_KIND_LETTER(kind, letter, name) letter,
    static const char letters[] = {CEL_KINDS(CEL_KIND_LETTER)};
    const char *found = memchr(letters, letter, sizeof letters);
    return found ? (enum cel_kind)(found - letters) : CEL_DYN;
}

bool cel_fits(const char **signature, const struct cel_type *type, struct cel_bindings *bindings)
{
    char letter = *(*signature)++;
    if (is_char_of(letter, "AB")) {
        const struct cel_type **bound = &bindings->types[letter - 'A'];
        *bound = *bound ? cel_join(*bound, type) : type;
        return *bound != NULL;
    }
    enum cel_kind kind = cel_kind_of_letter(letter);
    if (kind != CEL_DYN && type->kind != CEL_DYN && type->kind != kind)
        return false;
    if (kind == CEL_MAP && !cel_fits(signature, cel_plain_type(type->key), bindings))
        return false;
    return !is_char_of(letter, "[{?") || cel_fits(signature, type->element, bindings);
}

const struct cel_type *cel_result_type(struct cel_run *run, const char *result,
                                       const struct cel_bindings *bindings)
{
    enum cel_kind kind = cel_kind_of_letter(*result);
    if (is_char_of(*result, "AB") && bindings->types[*result - 'A'])
        return bindings->types[*result - 'A'];
    if (kind == CEL_LIST || kind == CEL_OPTIONAL)
        return cel_container_type(run, kind, CEL_DYN, cel_result_type(run, result + 1, bindings));
    return cel_plain_type(kind);
}
