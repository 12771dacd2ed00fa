/* gRPC's prefixes and header values. */
#include <string.h>

#include "rpc/device_plugin.pb-c.h"
#include "rpc/grpc/framing.h"
#include "tests/support/check.h"

static void a_status_text_survives_encoding_or_is_cut_between_characters(void **state)
{
    (void)state;
    static const char *const characters[] = {" ", "a", "%", "\n", "\xc3\xa9", "\xf0\x9f\x9a\xa2", "41"};
    uint64_t seed = 7;
    for (int round = 0; round < 5000; round++) {
        CLEANUP(text_free) struct text text = {0};
        for (uint32_t count = random_below(&seed, 12); count; count--)
            text_puts(&text, characters[random_below(&seed, COUNT_OF(characters))]);
        char encoded[200], decoded[200];
        size_t capacity = round % 2 ? sizeof encoded : 1 + random_below(&seed, 40);
        rpc_percent_encode(encoded, capacity, text_string(&text));
        rpc_percent_decode(decoded, sizeof decoded, encoded);

        size_t length = strlen(encoded), kept = strlen(decoded);
        assert_true(length < capacity && encoded[0] != ' ' && (!length || encoded[length - 1] != ' '));
        for (size_t i = 0; i < length; i++)
            assert_in_range(encoded[i], ' ', '~');
        assert_memory_equal(decoded, text_string(&text), kept);
        assert_int_not_equal(text_string(&text)[kept] & 0xc0, 0x80);
        assert_true(kept == text.length || capacity < sizeof encoded);
    }
}

static void a_timeout_has_at_most_eight_digits_and_is_rounded_up(void **state)
{
    (void)state;
    static const struct {
        int64_t nanoseconds;
        const char *text;
    } cases[] = {
        {-5, "1n"},
        {99999999, "99999999n"},
        {100000001, "100001u"},
        {INT64_C(3600000000000), "3600000m"},
        {INT64_MAX, "2562048H"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[RPC_TIMEOUT_SIZE];
        rpc_timeout_format(text, cases[i].nanoseconds);
        assert_string_equal(text, cases[i].text);
    }
}

static void a_timeout_is_digits_and_a_unit(void **state)
{
    (void)state;
    static const char *const malformed[] = {"", "S", "5", "5s", "-5S", "5SS", " 5S", "123456789n"};
    int64_t nanoseconds;
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        assert_false(rpc_timeout_parse(malformed[i], &nanoseconds));
    assert_true(rpc_timeout_parse("2M", &nanoseconds));
    assert_int_equal(nanoseconds, INT64_C(120000000000));
    assert_true(rpc_timeout_parse("99999999H", &nanoseconds));
    assert_in_range(nanoseconds, INT64_MAX / 4, INT64_MAX / 2);
}

static void codes_have_the_protocols_numbers(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"0", "OK"},     {"12", "UNIMPLEMENTED"}, {"16", "UNAUTHENTICATED"},
        {"", "UNKNOWN"}, {"-0", "UNKNOWN"},       {"4294967296", "UNKNOWN"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(rpc_code_name(rpc_code_parse(cases[i][0])), cases[i][1]);
}

static void an_announced_size_takes_no_memory(void **state)
{
    (void)state;
    CLEANUP(rpc_incoming_clear) struct rpc_incoming incoming = {0};
    struct rpc_status status;
    const uint8_t *bytes = (const uint8_t[]){0, 1, 0, 0, 0, 'x'};
    size_t length = 6;
    assert_int_equal(rpc_incoming_take(&incoming, &bytes, &length, &status), RPC_OK);
    assert_false(rpc_incoming_complete(&incoming));
    assert_in_range(incoming.body.capacity, 1, 4096);
}

static void a_small_message_cannot_unpack_into_a_huge_one(void **state)
{
    (void)state;
    CLEANUP(text_free) struct text device = {0};
    for (int i = 0; i < 20000; i++)
        text_append(&device, "\032\002\012", 4); /* one more topology with a node, to be merged */
    CLEANUP(arena_free) struct arena arena = {0};
    V1beta1__Device *unpacked;
    berth_error error = BERTH_ERROR_INIT;
    assert_int_equal(
        proto_unpack(&arena, &v1beta1__device__descriptor, device.data, device.length, &unpacked, &error),
        BERTH_BAD_INPUT);
    assert_contains(error.message, "takes too much memory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_status_text_survives_encoding_or_is_cut_between_characters),
        cmocka_unit_test(a_timeout_has_at_most_eight_digits_and_is_rounded_up),
        cmocka_unit_test(a_timeout_is_digits_and_a_unit),
        cmocka_unit_test(codes_have_the_protocols_numbers),
        cmocka_unit_test(an_announced_size_takes_no_memory),
        cmocka_unit_test(a_small_message_cannot_unpack_into_a_huge_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
