/* quantity() and semver(), with their methods. */
#include "kube/dra/cel/functions.h"

enum {
    TO_MAKE = 0,
    TO_TEST = 1
};

static bool parse_quantity(struct cel_call *call)
{
    struct cel_string text = call->arguments[0].string;
    const char *terminated = cel_terminated(call->run, text);
    if (!terminated)
        return false;
    struct quantity quantity;
    bool valid = strlen(terminated) == text.length && quantity_parse(terminated, &quantity, NULL) == BERTH_OK;
    if (call->variant == TO_TEST)
        return CEL_RETURN(call, CEL_BOOL, .boolean = valid);
    return valid ? CEL_RETURN(call, CEL_QUANTITY, .quantity = quantity)
                 : CEL_FAIL(call->run, "\"%.*s\" is not a quantity such as 40Gi or 500m", SHOWN(text));
}

static bool parse_version(struct cel_call *call)
{
    struct cel_string text = call->arguments[0].string;
    struct semver *version = CEL_NEW(call->run, struct semver, 1);
    if (!version)
        return false;
    bool valid = semver_parse(text, call->count == 2 && call->arguments[1].boolean, version);
    if (call->variant == TO_TEST)
        return CEL_RETURN(call, CEL_BOOL, .boolean = valid);
    return valid ? CEL_RETURN(call, CEL_VERSION, .version = version)
                 : CEL_FAIL(call->run, "\"%.*s\" is not a semantic version such as 1.2.0", SHOWN(text));
}

/* The variant is the order to test for, or 0 for the order itself. */
static bool compare_to(struct cel_call *call)
{
    const struct cel_value *a = &call->arguments[0], *b = &call->arguments[1];
    int order = a->kind == CEL_VERSION
                    ? semver_compare(a->version, b->version)
                    : (a->quantity.nanos > b->quantity.nanos) - (a->quantity.nanos < b->quantity.nanos);
    if (call->variant)
        return CEL_RETURN(call, CEL_BOOL, .boolean = order == call->variant);
    return CEL_RETURN(call, CEL_INT, .integer = order);
}

static bool sign(struct cel_call *call)
{
    struct quantity quantity = call->arguments[0].quantity;
    return CEL_RETURN(call, CEL_INT, .integer = (quantity.nanos > 0) - (quantity.nanos < 0));
}

static bool to_integer(struct cel_call *call)
{
    struct quantity quantity = call->arguments[0].quantity,
                    whole = {(int64_t)(quantity.nanos / QUANTITY_ONE)};
    bool exact = whole.nanos * QUANTITY_ONE == quantity.nanos;
    if (call->variant == TO_TEST)
        return CEL_RETURN(call, CEL_BOOL, .boolean = exact);
    return exact ? CEL_RETURN(call, CEL_INT, .integer = (int64_t)whole.nanos)
                 : CEL_FAIL(call->run, "the quantity is not a whole number that fits an int");
}

static bool approximate(struct cel_call *call)
{
    long double nanos = (long double)call->arguments[0].quantity.nanos;
    return CEL_RETURN(call, CEL_DOUBLE, .real = (double)(nanos / QUANTITY_ONE));
}

/* The variant is the second argument's sign. */
static bool add(struct cel_call *call)
{
    const struct cel_value *other = &call->arguments[1];
    __extension__ __int128 term = other->kind == CEL_INT ? (__int128)other->integer * QUANTITY_ONE
                                                         : other->quantity.nanos,
                           total = call->arguments[0].quantity.nanos;
    if (call->variant > 0 ? __builtin_add_overflow(total, term, &total)
                          : __builtin_sub_overflow(total, term, &total))
        return CEL_FAIL(call->run, "quantity overflow");
    return CEL_RETURN(call, CEL_QUANTITY, .quantity = {total});
}

static bool version_number(struct cel_call *call)
{
    return CEL_RETURN(call, CEL_INT, .natural = call->arguments[0].version->numbers[call->variant]);
}

const struct cel_overload cel_measure_functions[] = {
    {"quantity", "s>q", parse_quantity, TO_MAKE},
    {"isQuantity", "s>b", parse_quantity, TO_TEST},
    {"semver", "s>v", parse_version, TO_MAKE},
    {"semver", "sb>v", parse_version, TO_MAKE},
    {"isSemver", "s>b", parse_version, TO_TEST},
    {"isSemver", "sb>b", parse_version, TO_TEST},
    {".compareTo", "qq>i", compare_to, 0},
    {".compareTo", "vv>i", compare_to, 0},
    {".isLessThan", "qq>b", compare_to, -1},
    {".isLessThan", "vv>b", compare_to, -1},
    {".isGreaterThan", "qq>b", compare_to, 1},
    {".isGreaterThan", "vv>b", compare_to, 1},
    {"sign", "q>i", sign},
    {".isInteger", "q>b", to_integer, TO_TEST},
    {".asInteger", "q>i", to_integer, TO_MAKE},
    {".asApproximateFloat", "q>d", approximate},
    {".add", "qq>q", add, 1},
    {".add", "qi>q", add, 1},
    {".sub", "qq>q", add, -1},
    {".sub", "qi>q", add, -1},
    {".major", "v>i", version_number, 0},
    {".minor", "v>i", version_number, 1},
    {".patch", "v>i", version_number, 2},
    {NULL},
};
