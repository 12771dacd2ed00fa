/* From tokens to a tree, by recursive descent. Each function gives NULL once the run has a problem. */
#include "kube/dra/cel/tree.h"

struct parser {
    struct cel_run *run;
    const char *source;
    struct cel_token token;
    unsigned depth;
};

/* The binary operators, loosest first. */
static const struct level {
    enum cel_form form;
    const char *symbols[8];
} levels[] = {
    {FORM_OR, {"||"}},
    {FORM_AND, {"&&"}},
    {FORM_CALL, {"==", "!=", "<", "<=", ">", ">=", "in"}},
    {FORM_CALL, {"+", "-"}},
    {FORM_CALL, {"*", "/", "%"}},
};

static struct cel_node *parse_expression(struct parser *parser);

static bool advance(struct parser *parser)
{
    return cel_next_token(parser->run, parser->source, &parser->token);
}

static bool sees(const struct parser *parser, const char *symbol)
{
    return parser->token.kind == TOKEN_SYMBOL && string_equal(parser->token.text, string_of(symbol));
}

static bool fail_expecting(struct parser *parser, const char *what)
{
    if (parser->token.kind == TOKEN_END)
        return CEL_FAIL(parser->run, "expected %s, but the expression ends", what);
    return CEL_FAIL(parser->run, "expected %s, found '%.*s'", what, SHOWN(parser->token.text));
}

static bool expect(struct parser *parser, char symbol)
{
    if (sees(parser, (char[]){symbol, '\0'}))
        return advance(parser);
    return fail_expecting(parser, (char[]){'\'', symbol, '\'', '\0'});
}

static bool take_question_mark(struct parser *parser, bool *taken)
{
    *taken = sees(parser, "?");
    return !*taken || advance(parser);
}

static bool within_depth(struct parser *parser, unsigned depth)
{
    return depth <= CEL_MAX_DEPTH || CEL_FAIL(parser->run, "nested deeper than %d levels", CEL_MAX_DEPTH);
}

/* A node at the current token. */
static struct cel_node *new_node(struct parser *parser, enum cel_form form, const char *name)
{
    struct cel_node *node = CEL_NEW(parser->run, struct cel_node, 1);
    if (node)
        *node = (struct cel_node){.form = form, .at = parser->run->at, .name = name};
    return node;
}

static bool add(struct parser *parser, struct cel_node *node, struct cel_node *operand)
{
    if (!node || !operand)
        return false;
    struct cel_node **slot = ARENA_PUSH(parser->run->arena, node->operands, node->count);
    if (!slot) {
        parser->run->out_of_memory = true;
        return false;
    }
    *slot = operand;
    node->height = MAX(node->height, operand->height + 1);
    return within_depth(parser, node->height);
}

static bool parse_item(struct parser *parser, struct cel_node *whole)
{
    bool optional = false;
    if (whole->form != FORM_CALL && !take_question_mark(parser, &optional))
        return false;
    if (whole->form == FORM_MAP && !(add(parser, whole, parse_expression(parser)) && expect(parser, ':')))
        return false;
    struct cel_node *item = parse_expression(parser);
    if (item)
        item->is_optional_item = optional;
    return add(parser, whole, item);
}

/* From an opening bracket to its closing one. Literals may end in a comma; arguments may not. */
static struct cel_node *parse_items(struct parser *parser, struct cel_node *whole, const char *closing)
{
    if (!whole || !advance(parser))
        return NULL;
    for (bool more = !sees(parser, closing); more;) {
        if (!parse_item(parser, whole))
            return NULL;
        if (!sees(parser, ","))
            break;
        if (!advance(parser))
            return NULL;
        more = whole->form == FORM_CALL || !sees(parser, closing);
    }
    return expect(parser, *closing) ? whole : NULL;
}

static struct cel_node *parse_literal(struct parser *parser, bool negated)
{
    struct cel_node *node = new_node(parser, FORM_LITERAL, NULL);
    if (!node)
        return NULL;
    node->value = parser->token.value;
    if (node->value.kind == CEL_INT && negated) {
        node->value.natural = -node->value.natural;
    } else if (node->value.kind == CEL_INT && node->value.integer < 0) {
        cel_set_problem(parser->run, "the number is out of range");
        return NULL;
    }
    return advance(parser) ? node : NULL;
}

static struct cel_node *parse_name(struct parser *parser)
{
    struct cel_node *node = new_node(parser, FORM_VARIABLE, cel_terminated(parser->run, parser->token.text));
    if (!node || !node->name || !advance(parser))
        return NULL;
    if (!sees(parser, "("))
        return node;
    node->form = FORM_CALL;
    return parse_items(parser, node, ")");
}

static struct cel_node *parse_primary(struct parser *parser)
{
    if (parser->token.kind == TOKEN_LITERAL)
        return parse_literal(parser, false);
    if (sees(parser, "["))
        return parse_items(parser, new_node(parser, FORM_LIST, NULL), "]");
    if (sees(parser, "{"))
        return parse_items(parser, new_node(parser, FORM_MAP, NULL), "}");
    if (sees(parser, "(")) {
        struct cel_node *inner = advance(parser) ? parse_expression(parser) : NULL;
        return inner && expect(parser, ')') ? inner : NULL;
    }
    if (sees(parser, ".") && !advance(parser))
        return NULL;
    if (parser->token.kind == TOKEN_NAME)
        return parse_name(parser);
    fail_expecting(parser, "a value");
    return NULL;
}

static struct cel_node *parse_method(struct parser *parser, struct cel_node *call, struct cel_string name)
{
    char *dotted = CEL_NEW(parser->run, char, name.length + 2);
    if (!dotted)
        return NULL;
    dotted[0] = '.';
    memcpy(dotted + 1, name.bytes, name.length);
    call->form = FORM_CALL;
    call->name = dotted;
    return parse_items(parser, call, ")");
}

static struct cel_node *parse_member(struct parser *parser, struct cel_node *whole)
{
    bool optional;
    if (!advance(parser) || !take_question_mark(parser, &optional))
        return NULL;
    if (parser->token.kind != TOKEN_NAME) {
        fail_expecting(parser, "a field's name");
        return NULL;
    }
    struct cel_node *node = new_node(parser, FORM_FIELD, NULL), *field = new_node(parser, FORM_LITERAL, NULL);
    struct cel_string name = parser->token.text;
    if (!field || !add(parser, node, whole) || !advance(parser))
        return NULL;
    if (!optional && sees(parser, "("))
        return parse_method(parser, node, name);
    node->looks_optionally = optional;
    field->value = CEL_VALUE(CEL_STRING, .string = name);
    return add(parser, node, field) ? node : NULL;
}

static struct cel_node *parse_index(struct parser *parser, struct cel_node *whole)
{
    struct cel_node *node = new_node(parser, FORM_INDEX, NULL);
    bool parsed = add(parser, node, whole) && advance(parser) &&
                  take_question_mark(parser, &node->looks_optionally) &&
                  add(parser, node, parse_expression(parser)) && expect(parser, ']');
    return parsed ? node : NULL;
}

static struct cel_node *parse_suffixes(struct parser *parser, struct cel_node *node)
{
    while (node && (sees(parser, ".") || sees(parser, "[")))
        node = sees(parser, ".") ? parse_member(parser, node) : parse_index(parser, node);
    return node;
}

static struct cel_node *parse_unary(struct parser *parser)
{
    bool minus = sees(parser, "-");
    if (!minus && !sees(parser, "!"))
        return parse_suffixes(parser, parse_primary(parser));
    struct cel_node *node = new_node(parser, FORM_CALL, minus ? "-" : "!");
    if (!node || !advance(parser))
        return NULL;
    if (minus && parser->token.kind == TOKEN_LITERAL && parser->token.value.kind == CEL_INT)
        return parse_suffixes(parser, parse_literal(parser, true));
    bool parsed = within_depth(parser, ++parser->depth) && add(parser, node, parse_unary(parser));
    parser->depth--;
    return parsed ? node : NULL;
}

static const char *operator_at(const struct parser *parser, const struct level *level)
{
    const char *const *symbol = level->symbols;
    while (*symbol && !sees(parser, *symbol))
        symbol++;
    return *symbol;
}

static struct cel_node *parse_binary(struct parser *parser, const struct level *level)
{
    if (level == levels + COUNT_OF(levels))
        return parse_unary(parser);
    struct cel_node *left = parse_binary(parser, level + 1);
    for (const char *symbol; left && (symbol = operator_at(parser, level));) {
        /* A run of && or || is one node, so that its length does not count as depth. */
        if (level->form == FORM_CALL || left->form != level->form) {
            struct cel_node *node = new_node(parser, level->form, symbol);
            if (!add(parser, node, left))
                return NULL;
            left = node;
        }
        if (!advance(parser) || !add(parser, left, parse_binary(parser, level + 1)))
            return NULL;
    }
    return left;
}

static struct cel_node *parse_choice(struct parser *parser)
{
    struct cel_node *condition = parse_binary(parser, levels);
    if (!condition || !sees(parser, "?"))
        return condition;
    struct cel_node *node = new_node(parser, FORM_CHOICE, NULL);
    bool parsed = add(parser, node, condition) && advance(parser) &&
                  add(parser, node, parse_binary(parser, levels)) && expect(parser, ':') &&
                  add(parser, node, parse_expression(parser));
    return parsed ? node : NULL;
}

static struct cel_node *parse_expression(struct parser *parser)
{
    struct cel_node *node = within_depth(parser, ++parser->depth) ? parse_choice(parser) : NULL;
    parser->depth--;
    return node;
}

struct cel_node *cel_parse(struct cel_run *run, const char *source)
{
    struct parser parser = {.run = run, .source = source, .token.text = {source, 0}};
    struct cel_node *root = advance(&parser) ? parse_expression(&parser) : NULL;
    return root && (parser.token.kind == TOKEN_END || fail_expecting(&parser, "an operator")) ? root : NULL;
}
