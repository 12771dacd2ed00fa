/* Arithmetic, comparison, `in` and size(). */
#include "kube/dra/cel/functions.h"

enum {
    BELOW = 1,
    SAME = 2,
    ABOVE = 4
};

static double real_arithmetic(int operation, double a, double b)
{
    return operation == '+' ? a + b : operation == '-' ? a - b : operation == '*' ? a * b : a / b;
}

__extension__ typedef __int128 wide_int;

/* Of two ints or two uints. Gives whether the result overflows. */
static bool integers_overflow(int operation, const struct cel_value *left, const struct cel_value *right,
                              struct cel_value *result)
{
    bool is_signed = left->kind == CEL_INT;
    wide_int a = is_signed ? (wide_int)left->integer : left->natural,
             b = is_signed ? (wide_int)right->integer : right->natural;
    if (operation == '*')
        return is_signed ? __builtin_mul_overflow(left->integer, right->integer, &result->integer)
                         : __builtin_mul_overflow(left->natural, right->natural, &result->natural);
    wide_int exact = operation == '+' ? a + b : operation == '-' ? a - b : operation == '/' ? a / b : a % b;
    result->natural = (uint64_t)exact;
    return exact != (is_signed ? (wide_int)result->integer : result->natural) ||
           (operation == '%' && a == INT64_MIN && b == -1);
}

bool cel_arithmetic(struct cel_run *run, int operation, const struct cel_value *a, const struct cel_value *b,
                    struct cel_value *result)
{
    if (a->kind != b->kind || (a->kind != CEL_INT && a->kind != CEL_UINT && a->kind != CEL_DOUBLE)) {
        cel_set_no_overload(run, (char[]){(char)operation, '\0'}, (enum cel_kind[]){a->kind, b->kind}, 2);
        return false;
    }
    struct cel_value value = {.kind = a->kind};
    if (a->kind == CEL_DOUBLE)
        value.real = real_arithmetic(operation, a->real, b->real);
    else if ((operation == '/' || operation == '%') && b->natural == 0)
        return CEL_FAIL(run, "division by zero");
    else if (integers_overflow(operation, a, b, &value))
        return CEL_FAIL(run, "integer overflow");
    *result = value;
    return true;
}

static bool calculate(struct cel_call *call)
{
    return cel_arithmetic(call->run, call->variant, &call->arguments[0], &call->arguments[1], call->result);
}

static bool negate(struct cel_call *call)
{
    if (call->arguments[0].kind == CEL_DOUBLE)
        return CEL_RETURN(call, CEL_DOUBLE, .real = -call->arguments[0].real);
    return cel_arithmetic(call->run, '-', &CEL_VALUE(CEL_INT, .integer = 0), call->arguments, call->result);
}

static bool invert(struct cel_call *call)
{
    return CEL_RETURN(call, CEL_BOOL, .boolean = !call->arguments[0].boolean);
}

static bool concatenate_strings(struct cel_call *call)
{
    CLEANUP(text_free) struct text text = {0};
    return cel_put(call, &text, call->arguments[0].string) &&
           cel_put(call, &text, call->arguments[1].string) &&
           cel_return_text(call, call->arguments[0].kind, &text);
}

static bool concatenate_lists(struct cel_call *call)
{
    const struct cel_value *a = &call->arguments[0], *b = &call->arguments[1];
    struct cel_value *items = CEL_NEW(call->run, struct cel_value, a->count + b->count);
    for (size_t i = 0; items && i < a->count + b->count; i++)
        items[i] = i < a->count ? a->items[i] : b->items[i - a->count];
    return items && CEL_RETURN(call, CEL_LIST, .items = items, .count = a->count + b->count);
}

/* As in Kubernetes, == between different types is an error only if the left one is a quantity or a version.
 */
static bool equal(struct cel_call *call)
{
    const struct cel_value *a = &call->arguments[0], *b = &call->arguments[1];
    if (call->variant && (a->kind == CEL_QUANTITY || a->kind == CEL_VERSION) && b->kind != a->kind &&
        b->kind != CEL_NULL) {
        cel_set_no_overload(call->run, "==", (enum cel_kind[]){a->kind, b->kind}, 2);
        return false;
    }
    return CEL_RETURN(call, CEL_BOOL, .boolean = cel_equal(call->run, a, b) == call->variant);
}

static bool compare(struct cel_call *call)
{
    int order;
    return cel_order(call->run, &call->arguments[0], &call->arguments[1], &order) &&
           CEL_RETURN(call, CEL_BOOL, .boolean = (call->variant >> (order + 1) & 1) != 0);
}

static bool is_in(struct cel_call *call)
{
    const struct cel_value *item = &call->arguments[0], *whole = &call->arguments[1];
    return CEL_RETURN(call, CEL_BOOL,
                      .boolean = whole->kind == CEL_MAP ? cel_find(call->run, whole, item) != NULL
                                                        : cel_list_has(call->run, whole, item));
}

static bool size_of(struct cel_call *call)
{
    const struct cel_value *value = call->arguments;
    size_t size = value->kind == CEL_STRING  ? utf8_count(value->string)
                  : value->kind == CEL_BYTES ? value->string.length
                                             : value->count;
    return CEL_RETURN(call, CEL_INT, .integer = (int64_t)size);
}

/* clang-format off */
#define ON_INTEGERS(name, operation) \
    {name, "ii>i", calculate, operation}, {name, "uu>u", calculate, operation}
#define ON_NUMBERS(name, operation) ON_INTEGERS(name, operation), {name, "dd>d", calculate, operation}
#define WITH_NUMBERS(name, left, orders) \
    {name, left "i>b", compare, orders}, {name, left "u>b", compare, orders}, {name, left "d>b", compare, orders}
#define ORDERING(name, orders) \
    WITH_NUMBERS(name, "i", orders), WITH_NUMBERS(name, "u", orders), WITH_NUMBERS(name, "d", orders), \
    {name, "ss>b", compare, orders}, {name, "yy>b", compare, orders}, {name, "bb>b", compare, orders}
#define SIZES(name) \
    {name, "s>i", size_of}, {name, "y>i", size_of}, {name, "[*>i", size_of}, {name, "{**>i", size_of}
/* clang-format on */

const struct cel_overload cel_operators[] = {
    {"==", "AA>b", equal, true},
    {"!=", "AA>b", equal, false},
    ORDERING("<", BELOW),
    ORDERING("<=", BELOW | SAME),
    ORDERING(">", ABOVE),
    ORDERING(">=", ABOVE | SAME),
    {"in", "A[A>b", is_in},
    {"in", "A{AB>b", is_in},
    ON_NUMBERS("+", '+'),
    {"+", "ss>s", concatenate_strings},
    {"+", "yy>y", concatenate_strings},
    {"+", "[A[A>[A", concatenate_lists},
    ON_NUMBERS("-", '-'),
    ON_NUMBERS("*", '*'),
    ON_NUMBERS("/", '/'),
    ON_INTEGERS("%", '%'),
    {"-", "i>i", negate},
    {"-", "d>d", negate},
    {"!", "b>b", invert},
    SIZES("size"),
    SIZES(".size"),
    {NULL},
};
