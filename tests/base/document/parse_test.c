/* Reading YAML and JSON, in all their forms, into trees. */
#include <string.h>

#include "base/document/document.h"
#include "base/text.h"
#include "tests/support/check.h"

/* Documents and streamed items as JSON, then warnings and any error, each followed by a space. */
static struct text seen;

static void keep_warning(void *context, berth_log_level level, const char *message)
{
    (void)level;
    text_printf(context, "(%s) ", message);
}

static void assert_parents(const struct doc_node *node)
{
    for (size_t i = 0; i < node->count; i++) {
        assert_ptr_equal(node->items[i].parent, node);
        assert_parents(&node->items[i]);
    }
}

static berth_status keep_document(void *context, const struct doc_node *root)
{
    assert_parents(root);
    doc_write_json(root, context);
    text_puts(context, " ");
    return BERTH_OK;
}

/* Takes all but strings. */
static berth_status keep_item(void *context, const struct doc_node *item, bool *taken)
{
    *taken = item->kind != DOC_STRING;
    text_puts(context, *taken ? "item " : "");
    return *taken ? keep_document(context, item) : BERTH_OK;
}

static const char *read_bytes(const char *bytes, size_t length, bool stream)
{
    berth_error error = BERTH_ERROR_INIT;
    const berth_log log = {sizeof log, keep_warning, &seen};
    const struct doc_visitor visitor = {keep_document, stream ? keep_item : NULL, NULL, &seen};
    text_clear(&seen);
    if (doc_parse_stream(&(struct doc_source){"f", &log, &error}, bytes, length, &visitor) != BERTH_OK)
        text_printf(&seen, "error %s ", error.message);
    return text_string(&seen);
}

static const char *parsed(const char *text)
{
    return read_bytes(text, strlen(text), false);
}

static const char *streamed(const char *text)
{
    return read_bytes(text, strlen(text), true);
}

static void every_way_to_write_two_documents_reads_the_same(void **state)
{
    (void)state;
    static const char *const forms[] = {
        "a: 1\n---\nb: 2",
        "# note\n---\n\n---\na: 1\n...\n--- # more\nb: 2\n---\n",
        "a: 1\r\n---\r\nb: 2\r\n",
        "{\"a\":1}{\"b\":2}",
        "{\n\t\"a\": 1\n}\n{\n\t\"b\": 2\n}\n",
        "---\n{\"a\":1}\n---\n{\"b\":2}\n",
        "%YAML 1.1\n--- {\"a\":1} # note\n---\nb: 2\n",
        "{a: 1}\n---\n{\"b\": 2,}",
        "{\"a\": 1 # note\n}\n---\n{'b': 2}",
        "\xef\xbb\xbf{\"a\":1}\n\xef\xbb\xbf---\nb: 2\n",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_string_equal(parsed(forms[i]), "{\"a\":1} {\"b\":2} ");
    assert_string_equal(parsed("# nothing\n---\nnull\n"), "");
}

static void utf16_is_read_in_either_byte_order(void **state)
{
    (void)state;
    static const char little[] = "\xff\xfe"
                                 "a\0:\0 \0\x3d\xd8\x00\xde\r\0\n\0";
    static const char big[] = "\xfe\xff\0a\0:\0 \xd8\x3d\xde\x00";
    assert_string_equal(read_bytes(little, sizeof little - 1, false), "{\"a\":\"😀\"} ");
    assert_string_equal(read_bytes(big, sizeof big - 1, false), "{\"a\":\"😀\"} ");
    assert_contains(read_bytes(big, sizeof big - 3, false), "f: not valid UTF-16");
    assert_contains(read_bytes(big, sizeof big - 2, false), "f: not valid UTF-16");
}

static void utf16_without_a_byte_order_mark_is_refused(void **state)
{
    (void)state;
    assert_contains(read_bytes("a\0:\0", 4, false),
                    "f:1: not UTF-8 text; save it as UTF-8 (UTF-16 needs a byte");
    assert_contains(read_bytes("\0{\0}", 4, false), "UTF-16 needs a byte order mark");
}

static void json_that_yaml_would_refuse_is_read(void **state)
{
    (void)state;
    assert_string_equal(parsed("x: 1\n---\n{\"a\":\"\\ud83d\\ude00\"}"), "{\"x\":1} {\"a\":\"😀\"} ");
}

static void json_numbers_keep_their_value(void **state)
{
    (void)state;
    assert_string_equal(parsed("[0.1, 9007199254740993, 0.30000000000000004, 100000000000000000000]"),
                        "[0.1,9007199254740993,0.30000000000000004,1e20] ");
}

static void scalars_have_the_types_of_yaml_1_1(void **state)
{
    (void)state;
    assert_string_equal(parsed("[yes, Off, n, ~, Null, 'yes', !!str 1, !!int '1', nO]"),
                        "[true,false,false,null,null,\"yes\",\"1\",1,\"nO\"] ");
    assert_string_equal(parsed("[0x10, 020, 0b11, 1_6, 09, +.5, 1., 129e6, 1e, 1.2.3, 2Gi]"),
                        "[16,16,3,16,9,0.5,1,129e6,\"1e\",\"1.2.3\",\"2Gi\"] ");
}

static void a_nul_does_not_cut_a_string_short(void **state)
{
    (void)state;
    assert_string_equal(parsed("a: \"1\\0Gi\"\n---\n[\"1\\u0000Gi\"]"),
                        "{\"a\":\"1\xef\xbf\xbdGi\"} [\"1\xef\xbf\xbdGi\"] ");
}

static void own_keys_beat_merged_ones_and_earlier_merges_beat_later(void **state)
{
    (void)state;
    assert_contains(parsed("- &a {p: 1, q: [1]}\n- &b {q: 2, r: 2}\n- {<<: [*a, *b], p: 3}"),
                    "{\"p\":3,\"q\":[1],\"r\":2}");
    assert_contains(parsed("- &a {p: 1}\n- p: 2\n  <<: *a"), "(f:2: \"p\" overrides the << below it");
    assert_string_equal(parsed("'<<': 1"), "{\"<<\":1} ");
}

static void a_duplicate_key_gets_a_warning_and_the_last_stands(void **state)
{
    (void)state;
    assert_string_equal(parsed("a: 1\nb: 2\na: 3"),
                        "(f:3: duplicate key \"a\": the last one counts) {\"a\":3,\"b\":2} ");
    assert_string_equal(parsed("{\"x\":{\"a\":1,\n\"a\":3}}"),
                        "(f:2: duplicate key \"a\": the last one counts) {\"x\":{\"a\":3}} ");
    assert_contains(parsed("kind: Pod\nkind: Pod"), "is a --- line missing");
    CLEANUP(text_free) struct text many = {0};
    for (int i = 0; i <= 100; i++)
        text_printf(&many, "k%d: %d\n", i % 100, i);
    assert_contains(parsed(text_string(&many)),
                    "(f:101: duplicate key \"k0\": the last one counts) {\"k0\":100,\"k1\":1,");
}

static void bad_input_gets_its_line_and_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{\"a\":1}\n---\na:\n\tb: 1", "f:4: not valid YAML"},
        {"a:\n\tb: 1", "not tabs"},
        {"a: 1\nb: {{ .Values.b }}", "f:2: a key must be a string; this looks like an unrendered template"},
        {"a: 1\n{{- if .Values.b }}\nb: 1", "unrendered template"},
        {"a:\n\xc2\xa0\xc2\xa0"
         "b: 1",
         "f:2: the line is indented with a no-break"},
        {"a: 1\nb: caf\xe9\n", "f:2: not UTF-8"},
        {"a: *b", "f:1: *b has no anchor"},
        {"a: &a [*a]", "*a has no anchor"},
        {"a: &a 1\n---\nb: *a", "f:3: *a has no anchor"},
        {"<<: 1", "<< merges a map"},
        {"{\"a\": {\n\"b\": 1\n\"c\": 2}}", "f:3: not valid JSON"},
        {"{\"a\": [1, 2", "cut short"},
        {"{\"a\": 1}\n}", "f:2: unexpected text after a JSON document"},
        {"\x1f\x8b\x08", "unpack it"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(parsed(cases[i][0]), cases[i][1]);
}

static void items_are_streamed_until_one_is_declined(void **state)
{
    (void)state;
    const char *expected = "item {\"a\":[1]} item 2 {\"items\":[\"s\",3],\"z\":[4]} ";
    assert_string_equal(streamed("items:\n- a: [1]\n- 2\n- s\n- 3\nz: [4]"), expected);
    assert_string_equal(streamed("{\"items\":[{\"a\":[1]},2,\"s\",3],\"z\":[4]}"), expected);
}

static void a_streamed_item_may_refer_to_an_earlier_one(void **state)
{
    (void)state;
    assert_string_equal(streamed("items:\n- [a]\n- [&x {k: v}]\n- [b, c, d]\n- [e]\n- *x"),
                        "item [\"a\"] item [{\"k\":\"v\"}] item [\"b\",\"c\",\"d\"] item [\"e\"] item "
                        "{\"k\":\"v\"} {\"items\":[]} ");
}

static void no_item_is_streamed_twice_when_json_turns_out_to_be_yaml(void **state)
{
    (void)state;
    assert_string_equal(streamed("{\"items\": [1, 2, {a: 3}]}"),
                        "item 1 item 2 item {\"a\":3} {\"items\":[]} ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_to_write_two_documents_reads_the_same),
        cmocka_unit_test(utf16_is_read_in_either_byte_order),
        cmocka_unit_test(utf16_without_a_byte_order_mark_is_refused),
        cmocka_unit_test(json_that_yaml_would_refuse_is_read),
        cmocka_unit_test(json_numbers_keep_their_value),
        cmocka_unit_test(scalars_have_the_types_of_yaml_1_1),
        cmocka_unit_test(a_nul_does_not_cut_a_string_short),
        cmocka_unit_test(own_keys_beat_merged_ones_and_earlier_merges_beat_later),
        cmocka_unit_test(a_duplicate_key_gets_a_warning_and_the_last_stands),
        cmocka_unit_test(bad_input_gets_its_line_and_cause),
        cmocka_unit_test(items_are_streamed_until_one_is_declined),
        cmocka_unit_test(a_streamed_item_may_refer_to_an_earlier_one),
        cmocka_unit_test(no_item_is_streamed_twice_when_json_turns_out_to_be_yaml),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
