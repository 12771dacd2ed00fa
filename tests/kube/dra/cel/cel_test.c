/* The selector language, on the sample device. */
#include <stdio.h>

#include "base/text.h"
#include "tests/kube/dra/fixture.h"
#include "tests/support/check.h"

struct example {
    const char *source;
    const char *words;
};

/* "true", "false", or "refused: ", "mistyped: " or "failed: " with the message. Valid until the next call. */
static const char *outcome_of(const char *source)
{
    static char outcome[sizeof(berth_error) + 16];
    CLEANUP(dra_object_releasep) berth_object *slice = sample_slice();
    CLEANUP(arena_free) struct arena arena = {0};
    const struct cel_program *program;
    berth_error error = BERTH_ERROR_INIT;
    const char *how = "refused", *why = error.message;
    if (cel_compile(source, &arena, &program, &error) == BERTH_OK) {
        enum cel_verdict verdict = cel_select(program, &slice->slice.devices[0].fields, &arena, &why);
        if (verdict != CEL_FAILED)
            return verdict == CEL_TRUE ? "true" : "false";
        how = program->type_error ? "mistyped" : "failed";
    }
    snprintf(outcome, sizeof outcome, "%s: %s", how, why);
    return outcome;
}

static void assert_outcome(const char *source, const char *how, const char *words)
{
    const char *outcome = outcome_of(source);
    if (strncmp(outcome, how, strlen(how)) != 0 || !strstr(outcome, words))
        fail_msg("%.300s\n  gave %s\n  not %s with %s", source, outcome, how, words);
}

static void assert_outcomes(const char *how, const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_outcome(examples[i].source, how, examples[i].words);
}

static void each_true_expression_is_true_and_its_negation_false(void **state)
{
    (void)state;
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(freep) char *bytes = NULL;
    size_t length, count = 0;
    assert_ok(doc_read_file(source_path("tests/kube/dra/cel/true.cel"), &bytes, &length, &error));
    char *rest = arena_strndup(&arena, bytes, length);
    for (const char *line; (line = strsep(&rest, "\n")) && *line; count++) {
        assert_outcome(line, "true", "");
        assert_outcome(arena_printf(&arena, "!(%s\n)", line), "false", "");
    }
    assert_true(count > 50);
}

static void syntax_errors_and_unknown_names_are_refused_at_their_column(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"device.driver = 'a'", "column 15: unexpected '='; did you mean '=='?"},
        {"'é' == 'é' &&", "column 14: expected a value, but the expression ends"},
        {"true &&\n  (false", "line 2, column 9: expected ')'"},
        {"true true", "column 6: expected an operator, found 'true'"},
        {"'abc", "column 1: the string has no closing quote"},
        {"'a'.matches('\\d')", "column 14: no such escape"},
        {"'\\ud800' == ''", "no such escape"},
        {"9223372036854775808 > 0", "out of range"},
        {"1e999 > 0.0", "out of range"},
        {"device.capacity.gpu.memory > 40Gi", "write quantity(\"40Gi\")"},
        {"size([1],) == 1", "expected a value"},
        {"devic.driver == ''", "unknown name devic; did you mean device?"},
        {"device.name == ''", "column 8: device has no field name"},
        {"device.driver.startswith('g')", "no method startswith(); did you mean .startsWith()?"},
        {"1 == '' && url('a').getHost() == ''", "no method getHost()"},
        {"timestamp('2020-01-01T00:00:00Z') != null", "no function timestamp()"},
        {"[1].all(x)", "all() has the wrong number of arguments"},
        {"[1].all(1, true)", "expected a name"},
        {"[1].all(x, true) && x", "unknown name x"},
        {"has(device.attributes['a'])", "has() takes a field"},
        {"'a'.matches('(')", "column 13: bad pattern"},
        {"'a'.matches(r'(a)\\1')", "no backreferences"},
        {"'a'.matches('a(?=b)')", "no lookaround"},
        {"'a'.matches('(?<!b)a')", "no lookaround"},
        {"'a'.matches('a++')", "cannot repeat a repetition"},
        {"'a'.matches('(*LIMIT_MATCH=1)a')", "nothing to repeat"},
        {"'a'.matches('a{1001}')", "at most 1000"},
        {"'a'.matches(r'a\\Z')", "no such escape"},
        {"'\xff' == ''", "UTF-8"},
    };
    assert_outcomes("refused", examples, COUNT_OF(examples));
}

static void what_the_type_checker_refuses_fails_even_where_it_is_not_evaluated(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"true || device.driver == 1", "column 23: '==' does not take (string, int)"},
        {"quantity('1').sign() == 1", "write sign(quantity)"},
        {"1 == 1.0", "(int, double)"},
        {"1 + 1u == 2", "(int, uint)"},
        {"device.capacity.gpu.memory > quantity('1Gi')", "use compareTo()"},
        {"device.capacity.gpu.memory == '80Gi'", "(quantity, string)"},
        {"device.driver", "expected bool, found string"},
        {"1 && true", "expected bool, found int"},
        {"[1, 'a'].size() == 2", "the same type"},
        {"(true ? 1 : 'a') == 1", "the same type"},
        {"'a' in [1]", "'in' does not take"},
        {"device.driver.length == 3", "string has no fields"},
        {"device.attributes[0].a", "map cannot be indexed by int"},
        {"device.driver.all(c, true)", "cannot range over string"},
        {"[1].exists(i, i.startsWith('a'))", "(int, string)"},
        {"optional.of(1).orValue('a') == 1", "the same type"},
    };
    assert_outcomes("mistyped", examples, COUNT_OF(examples));
}

static void errors_of_evaluation_name_their_column_and_cause(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"device.attributes.gpu.spare", "column 23: no such key: spare"},
        {"device.attributes.gpu.spare || (1 / 0 == 0 && false)", "no such key: spare"},
        {"cel.bind(x, device.attributes.gpu.spare, x)", "no such key: spare"},
        {"device.attributes.gpu.index", "expected bool, found int"},
        {"device.attributes.gpu.model > 3", "'>' does not take (string, int)"},
        {"device.attributes.gpu.firmware == '1.10.0'", "(semver, string)"},
        {"device.attributes.gpu.index.all(x, true)", "cannot range over int"},
        {"1 / 0 == 0", "column 3: division by zero"},
        {"1u % 0u == 0u", "division by zero"},
        {"9223372036854775807 + 1 > 0", "overflow"},
        {"-9223372036854775808 / -1 > 0", "overflow"},
        {"-(-9223372036854775808) > 0", "overflow"},
        {"0u - 1u > 0u", "overflow"},
        {"int(1e19) > 0", "out of range"},
        {"uint(-1) > 0u", "out of range"},
        {"int('1.5') > 0", "is no int"},
        {"double('0x10') > 0.0", "is not a number"},
        {"double('-nan') > 0.0", "is not a number"},
        {"double('nan(1)') > 0.0", "is not a number"},
        {"double('1__0') > 0.0", "is not a number"},
        {"double('1_e1') > 0.0", "is not a number"},
        {"double('1_') > 0.0", "is not a number"},
        {"string(b'\\xff') == ''", "not UTF-8"},
        {"[1][1] == 1", "index out of range: 1"},
        {"'abc'.substring(4) == ''", "index out of range: 4"},
        {"[0, 1].exists_one(i, 1 / i == 1)", "division by zero"},
        {"[].min() == 1", "empty list"},
        {"optional.none().value()", "no value"},
        {"sign(quantity('40 GB')) == 1", "not a quantity"},
        {"quantity('1.5').asInteger() == 1", "not a whole number"},
        {"semver('1.2').major() == 1", "not a semantic version"},
        {"'a'.matches(device.driver + '(')", "bad pattern"},
        {"'%f'.format([1.0]) == ''", "format() has only"},
    };
    assert_outcomes("failed", examples, COUNT_OF(examples));
}

static void assert_nested(const char *before, const char *core, const char *after, int depth, const char *how,
                          const char *words)
{
    CLEANUP(text_free) struct text source = {0};
    for (int i = 0; i <= 2 * depth; i++)
        text_puts(&source, i < depth ? before : i == depth ? core : after);
    assert_outcome(text_string(&source), how, words);
}

static void the_step_limit_bounds_time_and_memory_and_is_not_absorbed(void **state)
{
    (void)state;
    assert_nested("[0,1,2,3,4,5,6,7,8,9].all(x,", "true", ") || true", 12, "failed", "step limit");
    assert_outcome("lists.range(1000000000000).size() > 0", "failed", "step limit");
    assert_outcome("cel.bind(s, lists.range(2000).map(i, 'aaaa').join(), s.replace('', s) != '')", "failed",
                   "step limit");
    assert_outcome("lists.range(2000).map(i, 'aaaa').join().find('(a*)*[bc]') == ''", "failed", "");
}

static void depth_and_length_have_limits_but_a_long_list_of_alternatives_is_not_deep(void **state)
{
    (void)state;
    assert_nested("(", "true", ")", 200, "true", "");
    assert_nested("(", "true", ")", 3000, "refused", "nested deeper than 250");
    assert_nested("!", "true", "", 3000, "refused", "nested deeper than 250");
    assert_nested("1+", "1>0", "", 3000, "refused", "nested deeper than 250");
    assert_nested("false||", "true", "", 1400, "true", "");
    assert_nested("false||", "true", "", 1500, "refused", "the limit is 10 KiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_true_expression_is_true_and_its_negation_false),
        cmocka_unit_test(syntax_errors_and_unknown_names_are_refused_at_their_column),
        cmocka_unit_test(what_the_type_checker_refuses_fails_even_where_it_is_not_evaluated),
        cmocka_unit_test(errors_of_evaluation_name_their_column_and_cause),
        cmocka_unit_test(the_step_limit_bounds_time_and_memory_and_is_not_absorbed),
        cmocka_unit_test(depth_and_length_have_limits_but_a_long_list_of_alternatives_is_not_deep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
