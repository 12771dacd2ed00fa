/* Reading DRA objects: each version's shape, and what is refused. */
#include "base/text.h"
#include "tests/kube/dra/fixture.h"
#include "tests/support/check.h"

#define HEAD(version, kind) "apiVersion: resource.k8s.io/" version "\nkind: " kind "\nmetadata: {name: x}\n"
#define CLAIM(version, devices) HEAD(version, "ResourceClaim") "spec: {devices: {" devices "}}\n"
#define REQUEST(fields) CLAIM("v1", "requests: [{name: r, exactly: {deviceClassName: c, " fields "}}]")
#define SLICE(version, devices)                                                                              \
    HEAD(version, "ResourceSlice") "spec: {driver: d, pool: {name: p}, devices: [" devices "]}\n"

static berth_object *object_of(const char *text)
{
    berth_object *object = NULL;
    assert_ok(read_object(text, NULL, &object, &error));
    return object;
}

static void assert_bad(const char *text, const char *words)
{
    berth_object *object;
    assert_refused(read_object(text, NULL, &object, &error), words);
}

static void every_version_of_a_request_reads_the_same(void **state)
{
    (void)state;
    static const char *const texts[] = {
        REQUEST("count: 2, adminAccess: true"),
        CLAIM("v1beta2", "requests: [{name: r, exactly: {deviceClassName: c, count: 2, adminAccess: true}}]"),
        CLAIM("v1beta1", "requests: [{name: r, deviceClassName: c, count: 2, adminAccess: true}]"),
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        CLEANUP(dra_object_releasep) berth_object *object = object_of(texts[i]);
        const struct dra_alternative *wish = object->claim.requests[0].alternatives;
        assert_string_equal(object->key, "default/x");
        assert_string_equal(wish->class_name, "c");
        assert_int_equal(wish->count, 2);
        assert_true(wish->admin_access);
    }
}

static void an_attribute_without_a_domain_belongs_to_the_driver(void **state)
{
    (void)state;
    CLEANUP(dra_object_releasep)
    berth_object *object =
        object_of(SLICE("v1beta1", "{name: a, basic: {attributes: {n: {int: 1}, o/n: {int: 2}}}}"));
    assert_int_equal(dra_attribute(object->slice.devices, "d/n", NULL)->integer, 1);
    assert_int_equal(dra_attribute(object->slice.devices, "o/n", "d")->integer, 2);
    assert_null(dra_attribute(object->slice.devices, "n", "other"));
}

static void drivers_come_from_results_or_handles_or_the_claim(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {HEAD("v1", "ResourceClaim") "status: {allocation: {devices: {results: ["
                                     "{request: r, driver: a, pool: p, device: x},"
                                     "{request: r, driver: b, pool: p, device: x},"
                                     "{request: r, driver: a, pool: p, device: y}]}}}",
         "ab"},
        {HEAD("v1alpha2", "ResourceClaim") "status: {driverName: c, allocation: {resourceHandles: "
                                           "[{driverName: a}, {driverName: b, data: x}]}}",
         "ab"},
        {HEAD("v1alpha2", "ResourceClaim") "status: {driverName: c, allocation: {}}", "c"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(dra_object_releasep) berth_object *object = object_of(cases[i][0]);
        CLEANUP(text_free) struct text drivers = {0};
        for (size_t j = 0; j < object->claim.allocation->driver_count; j++)
            text_puts(&drivers, object->claim.allocation->drivers[j]);
        assert_string_equal(text_string(&drivers), cases[i][1]);
    }
}

static void bad_objects_are_refused_with_the_line_and_the_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {HEAD("v2", "DeviceClass"), "objects.yaml:1: apiVersion is \"resource.k8s.io/v2\""},
        {HEAD("v1alpha2", "ResourceSlice"), "but must be resource.k8s.io/v1beta1"},
        {"{kind: DeviceClass, metadata: {Name: x}}", "did you mean name?"},
        {REQUEST("selectors: [{cel: {expression: 'a b'}}]"), "objects.yaml:4: selector: column 3:"},
        {REQUEST("count: -1"), "count"},
        {REQUEST("count: 2, allocationMode: All"), "count cannot go with"},
        {REQUEST("tolerations: [{operator: exists}]"), "must be Equal or Exists"},
        {CLAIM("v1", "requests: [{name: r, deviceClassName: c}]"), "goes under exactly"},
        {CLAIM("v1beta1", "requests: [{name: r, exactly: {deviceClassName: c}}]"), "v1beta1 has no exactly"},
        {CLAIM("v1beta1", "requests: [{name: r, deviceClassName: c}, {name: r}]"), "used twice"},
        {CLAIM("v1", "requests: [{name: r, exactly: {}, firstAvailable: [{name: a, deviceClassName: c}]}]"),
         "cannot name a class itself"},
        {CLAIM("v1", "constraints: [{matchAttribute: a/b, requests: [r]}]"), "the claim has no request r"},
        {HEAD("v1", "ResourceClaimTemplate") "spec: {devices: {}}", "goes under spec.spec"},
        {HEAD("v1alpha2", "ResourceClaim") "status: {driverName: c, allocation: {resourceHandles: [{}]}}",
         "driverName is missing"},
        {SLICE("v1", "{name: a, basic: {}}"), "basic belongs to v1beta1"},
        {SLICE("v1beta1", "{name: a, attributes: {}}"), "go under basic"},
        {SLICE("v1", "{name: a, attributes: {n: 1}}"), "as in {int: 0}"},
        {SLICE("v1", "{name: a, attributes: {n: {int: 1, bool: true}}}"), "exactly one of"},
        {SLICE("v1", "{name: a, attributes: {n: {version: '1.2'}}}"), "not a semantic version"},
        {SLICE("v1", "{name: a, attributes: {n: {int: 1}, d/n: {int: 2}}}"), "twice"},
        {SLICE("v1", "{name: a, capacity: {memory: 1Gi}}"), "as in {value: 80Gi}"},
        {SLICE("v1", "{name: a, capacity: {memory: {value: 1GB}}}"), "objects.yaml:4:"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_bad(cases[i][0], cases[i][1]);
}

static void lists_are_taken_up_to_their_limits(void **state)
{
    (void)state;
    static const struct {
        const char *frame, *item;
        int limit;
    } lists[] = {
        {SLICE("v1", "%s"), "{name: d%d},", 128},
        {CLAIM("v1beta1", "requests: [%s]"), "{name: r%d, deviceClassName: c},", 32},
        {CLAIM("v1", "requests: [{name: r, firstAvailable: [%s]}]"), "{name: a%d, deviceClassName: c},", 8},
    };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        CLEANUP(arena_free) struct arena arena = {0};
        CLEANUP(text_free) struct text items = {0};
        for (int j = 0; j < lists[i].limit; j++)
            text_printf(&items, lists[i].item, j);
        dra_object_release(object_of(arena_printf(&arena, lists[i].frame, text_string(&items))));
        text_printf(&items, lists[i].item, lists[i].limit);
        assert_bad(arena_printf(&arena, lists[i].frame, text_string(&items)),
                   arena_printf(&arena, "the limit is %d", lists[i].limit));
    }
}

static void collect(void *context, berth_log_level level, const char *message)
{
    (void)level;
    text_puts(context, message);
}

static void slips_and_mistyped_selectors_get_warnings(void **state)
{
    (void)state;
    CLEANUP(text_free) struct text warnings = {0};
    CLEANUP(dra_object_releasep) berth_object *object = NULL;
    berth_log log = {sizeof log, collect, &warnings};
    assert_ok(read_object(REQUEST("Count: 2, selectors: [{cel: {expression: device.driver}}]"), &log, &object,
                          &error));
    assert_contains(text_string(&warnings), "did you mean \"count\"?");
    assert_contains(text_string(&warnings), "it fails on every device");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_version_of_a_request_reads_the_same),
        cmocka_unit_test(an_attribute_without_a_domain_belongs_to_the_driver),
        cmocka_unit_test(drivers_come_from_results_or_handles_or_the_claim),
        cmocka_unit_test(bad_objects_are_refused_with_the_line_and_the_cause),
        cmocka_unit_test(lists_are_taken_up_to_their_limits),
        cmocka_unit_test(slips_and_mistyped_selectors_get_warnings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
