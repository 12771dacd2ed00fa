/* Growing strings, and their escapes. */
#include "base/text.h"

#include <string.h>

#include "tests/support/check.h"

static void a_text_grows_and_is_handed_over(void **state)
{
    (void)state;
    struct text text = {0};
    assert_string_equal(text_string(&text), "");
    text_puts(&text, "a");
    text_printf(&text, "%500d", 7);
    CLEANUP(freep) char *taken = NULL;
    assert_ok(text_take(&text, &taken, &error));
    assert_true(taken && strlen(taken) == 501 && taken[500] == '7');
    assert_null(text.data);
}

static void integers_are_written_to_both_ends_of_their_range(void **state)
{
    (void)state;
    CLEANUP(text_free) struct text text = {0};
    static const int64_t values[] = {0, -1, 10, INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        text_put_integer(&text, values[i]);
        text_putc(&text, ' ');
    }
    assert_string_equal(text.data, "0 -1 10 9223372036854775807 -9223372036854775808 ");
}

static void a_json_string_escapes_quotes_controls_and_bad_bytes(void **state)
{
    (void)state;
    CLEANUP(text_free) struct text text = {0};
    text_put_json_string(&text, "é\"\\\n\xff");
    assert_string_equal(text_string(&text), "\"é\\\"\\\\\\u000a\\ufffd\"");
}

static void a_printable_copy_escapes_controls_and_never_splits_a_character(void **state)
{
    (void)state;
    char buffer[8];
    printable_copy(buffer, sizeof buffer, "\x1b[é");
    assert_string_equal(buffer, "\\x1b[é");
    printable_copy(buffer, 4, "éé");
    assert_string_equal(buffer, "é");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_text_grows_and_is_handed_over),
        cmocka_unit_test(integers_are_written_to_both_ends_of_their_range),
        cmocka_unit_test(a_json_string_escapes_quotes_controls_and_bad_bytes),
        cmocka_unit_test(a_printable_copy_escapes_controls_and_never_splits_a_character),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
