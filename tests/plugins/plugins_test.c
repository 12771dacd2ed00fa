/* The parts of the manager that need no plugin: names, and saved allocations. */
#include <string.h>

#include "plugins/device_plugin/calls.h"
#include "plugins/names.h"
#include "tests/support/check.h"

#define SIXTY "abcdefghijabcdefghijabcdefghijabcdefghijabcdefghijabcdefghij"

static void a_resource_name_has_a_domain_that_is_not_reserved(void **state)
{
    (void)state;
    static const char *const bad[][2] = {
        {"gpu", "needs a domain"},     {"kubernetes.io/gpu", "reserved"}, {"x.kubernetes.io/gpu", "reserved"},
        {"requests.a.b/c", "quotas"},  {"/gpu", "before the slash"},      {"a..b/gpu", "before the slash"},
        {"A.b/c", "before the slash"}, {"a-.b/gpu", "before the slash"},  {"a.b/", "after the slash"},
        {"a.b/c/d", "after the"},      {"a.b/c.", "after the slash"},     {"a.b/" SIXTY "abcd", "1 to 63"},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_refused(plugin_check_resource_name(bad[i][0], &error), bad[i][1]);
    assert_ok(plugin_check_resource_name("my-vendor.com/MIG-1g.5gb_x", &error));
    assert_ok(plugin_check_resource_name("rdma/" SIXTY "abc", &error));
}

static void a_driver_name_is_a_domain(void **state)
{
    (void)state;
    assert_ok(plugin_check_driver_name("GPU.example.com", &error));
    assert_refused(plugin_check_driver_name("example.com/gpu", &error), "must be a domain");
}

static void saved_bytes_unpack_with_their_environment_sorted(void **state)
{
    (void)state;
    static const char packed[] = "\012\006\012\001Z\022\0011"
                                 "\012\003\012\001A"
                                 "\052\005\012\003x=y";
    CLEANUP(arena_free) struct arena arena = {0};
    struct plugin_allocation allocation;
    assert_ok(plugin_allocation_unpack(packed, strlen(packed), &arena, &allocation, &error));
    assert_int_equal(allocation.env_count, 2);
    assert_string_equal(allocation.envs[0].key, "A");
    assert_string_equal(allocation.envs[0].value, "");
    assert_string_equal(allocation.envs[1].value, "1");
    assert_string_equal(allocation.cdi_devices.items[0], "x=y");

    assert_refused(plugin_allocation_unpack(packed, strlen(packed) - 1, &arena, &allocation, &error),
                   "cannot read a plugin's allocation");
    assert_ok(plugin_allocation_unpack(NULL, 0, &arena, &allocation, &error));
    assert_int_equal(allocation.env_count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_resource_name_has_a_domain_that_is_not_reserved),
        cmocka_unit_test(a_driver_name_is_a_domain),
        cmocka_unit_test(saved_bytes_unpack_with_their_environment_sorted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
