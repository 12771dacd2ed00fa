/* Counters, shares, pools and taint rules: what the cases with Kubernetes' answers do not reach. */
#include <string.h>

#include "kube/dra/object.h"
#include "tests/devicemgr/claims/gpus.h"

#define ASK(devices) TEMPLATE("t", devices) POD("x", FROM("t"))
#define ASK_FOR(fields) ASK("requests: [" WANT("r", fields) "]")
#define SHAREABLE(name) "{name: " name ", allowMultipleAllocations: true, capacity: {room: {value: 10}}},"
#define ROOM(amount) "capacity: {requests: {room: " amount "}},"
#define DRAWING(name, amount)                                                                                \
    "{name: " name ", consumesCounters: [{counterSet: s, counters: {c: {value: " amount "}}}]},"
#define TWO_COUNTED "[{name: s, counters: {c: {value: 2}}}]"
#define PARTS                                                                                                \
    COUNTERS_SLICE(TWO_COUNTED) SLICE("s", DRAWING("half", "1") DRAWING("whole", "2") DRAWING("other", "1"))
#define ARRIVED(name, result)                                                                                \
    OBJECT("ResourceClaim", name,                                                                            \
           "spec: {devices: {requests: [" WANT(                                                              \
               "r", ROOM("4")) "]}}, status: {allocation: {devices: {results: [{request: r, driver: d, "     \
                               "pool: p, " result "}]}}}")
#define SHARE_OF_FOUR "device: a, shareID: x, consumedCapacity: {room: 4}"
#define RULE(selector)                                                                                       \
    "---\n{apiVersion: resource.k8s.io/v1alpha3, kind: DeviceTaintRule, metadata: {name: rule}, spec: "      \
    "{taint: {key: k, effect: NoSchedule}, " selector "}}\n"
#define VERSION(minor) "kubeletVersion: '1." minor "'\n"
#define NO_VERSION "maxPods: 110"

static void assert_stories(const char *const (*cases)[3], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        CLEANUP(stage_close) struct stage stage = stage_open_under("here", cases[i][0]);
        assert_contains(stage_play(&stage, cases[i][1]), cases[i][2]);
    }
}

static void hard_claims_for_gpus_take_few_steps(void **state)
{
    (void)state;
    for (const struct gpu_case *hard = gpu_cases(); hard->name; hard++) {
        CLEANUP(stage_close) struct stage stage = stage_open(NULL);
        gpus_play(&stage, hard);
        if (stage.verdict.outcome != hard->outcome || !stage.verdict.exhaustive ||
            stage.verdict.steps > hard->most_steps)
            fail_msg("%s: outcome %d after %d steps", hard->name, stage.verdict.outcome,
                     (int)stage.verdict.steps);
    }
}

static void a_shortage_names_the_supply_that_lacks(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {NO_VERSION, PARTS ASK_FOR("") POD("y", FROM("t")) POD("z", FROM("t")),
         "r=half; r=other; unmet t/r (r wants 1, 0 left, held: half other, counters: whole)"},
        {NO_VERSION, SLICE("s", SHAREABLE("a") "{name: b}") ASK_FOR(ROOM("6")) POD("y", FROM("t")),
         "r=a; unmet t/r (r wants 1, 0 left, amount: b, capacity: a)"},
        {NO_VERSION, SLICE("s", DRAWING("a", "1")) ASK_FOR(""), "0 left, barred: a)"},
        {NO_VERSION,
         SLICE("s", "{name: a, attributes: {k: {int: 1}}}, {name: b, attributes: {k: {int: 1}}}")
             ASK("requests: [" WANT("r", "count: 2") "], constraints: [{distinctAttribute: d/k}]"),
         "1 left, distinct: b)"},
        {NO_VERSION,
         SLICE("s", "{name: a, attributes: {k: {ints: [1, 2]}}}, {name: b, attributes: {k: {int: 2}}}, "
                    "{name: c, attributes: {k: {int: 3}}}")
             ASK("requests: [" WANT("r", "count: 3") "], constraints: [{matchAttribute: d/k}]"),
         "2 left, constraint: c)"},
    };
    assert_stories(cases, COUNT_OF(cases));
}

static void each_version_has_its_own_rules(void **state)
{
    (void)state;
#define BESIDE_COUNTERS                                                                                      \
    OBJECT("ResourceSlice", "s",                                                                             \
           "spec: {driver: d, pool: {name: p}, sharedCounters: " TWO_COUNTED                                 \
           ", devices: [" DRAWING("a", "2") DRAWING("b", "1") "]}")                                          \
    ASK_FOR("") POD("y", FROM("t"))
#define ODD_TAINT SLICE("s", "{name: a, taints: [{key: k, effect: Odd}]}, {name: b}") ASK_FOR("")
#define LIST SLICE("s", "{name: a, attributes: {k: {bools: [true]}}}")
    static const char *const cases[][3] = {
        {NO_VERSION, BESIDE_COUNTERS, "r=a; unmet"},
        {VERSION("34") "featureGates: {DRAPartitionableDevices: true}", BESIDE_COUNTERS, "r=a; unmet"},
        {VERSION("36"), BESIDE_COUNTERS, "unmet t/r (r wants 1, 0 left); unmet"},
        {NO_VERSION, ODD_TAINT, "r=b"},
        {VERSION("36"), ODD_TAINT, "r=a"},
        {VERSION("34"), SLICE("s", SHAREABLE("a")) ASK_FOR(ROOM("1")), "invalid t/r: it asks for capacity"},
        {VERSION("34"), ASK("requests: [" WANT("r", "") "], constraints: [{distinctAttribute: d/k}]"),
         "invalid t/r: it has a distinctAttribute"},
        {VERSION("33"), ASK_FOR("adminAccess: true"), "the gate DRAAdminAccess is off"},
        {NO_VERSION, LIST ASK_FOR(WHERE("device.attributes.d.k[0]")), "r=a"},
        {VERSION("36"), LIST ASK_FOR(WHERE("true")), "DRAListTypeAttributes is off"},
    };
    assert_stories(cases, COUNT_OF(cases));
}

static void a_selector_must_be_known_to_give_a_bool_or_an_attribute(void **state)
{
    (void)state;
#define FLAGGED(expression)                                                                                  \
    SLICE("s", "{name: a, attributes: {flag: {bool: true}}}") ASK_FOR(WHERE(expression))
    static const char *const cases[][3] = {
        {NO_VERSION, FLAGGED("device.attributes.d.flag"), "r=a"},
        {NO_VERSION, FLAGGED("cel.bind(d, device.attributes.d, d.?flag.orValue(false) ? d['flag'] : false)"),
         "r=a"},
        {NO_VERSION, FLAGGED("dyn(true)"), "column 1: the result is not known to be a bool"},
        {VERSION("36"), FLAGGED("dyn(device.attributes).d.flag"), "not known to be a bool"},
        {VERSION("36"), FLAGGED("true || device.attributes.d.flag.all(x, x)"), "a list only with the gate"},
        {VERSION("36") "featureGates: {DRAListTypeAttributes: true}", FLAGGED("dyn(true)"), "r=a"},
    };
    assert_stories(cases, COUNT_OF(cases));
}

static void a_claim_that_arrives_with_a_share_counts_once(void **state)
{
    STAGE(NULL);
    assert_string_equal(stage_play(&stage, SLICE("s", SHAREABLE("a")) ARRIVED("c", SHARE_OF_FOUR) POD(
                                               "one", NAMED("c")) POD("two", NAMED("c")) ASK_FOR(ROOM("6"))),
                        "r=a; r=a; r=a");
    assert_contains(
        stage_play(&stage, "{type: DELETED, object: {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, "
                           "metadata: {name: c}}}\n" TEMPLATE("small", "requests: [" WANT("r", ROOM("1")) "]")
                               POD("y", FROM("small"))),
        "unmet");
    assert_string_equal(stage_play(&stage, REMOVE("one") REMOVE("two") POD("z", FROM("small"))), "r=a");
}

static void a_later_user_gets_the_same_share_only_if_there_is_still_room(void **state)
{
    STAGE(NULL);
    stage_play(&stage,
               SLICE("s", SHAREABLE("a") SHAREABLE("b")) ARRIVED("c", SHARE_OF_FOUR) POD("one", NAMED("c"))
                   REMOVE("one") TEMPLATE("t", "requests: [" WANT("r", ROOM("7")) "]"));
    assert_string_equal(stage_play(&stage, POD("two", NAMED("c") FROM("t")) REMOVE("two")), "r=a | r=b");
    assert_string_equal(stage_play(&stage, POD("three", FROM("t")) POD("four", NAMED("c"))), "r=a; r=b");
}

static void a_rule_taints_by_name_or_as_in_1_34_by_class(void **state)
{
    (void)state;
#define TWO_KINDS SLICE("s", "{name: a, attributes: {old: {bool: true}}}, {name: b}")
#define OLD OBJECT("DeviceClass", "old", "spec: {" WHERE("device.attributes.d.old") "}")
    static const char *const cases[][3] = {
        {NO_VERSION, TWO_KINDS RULE("deviceSelector: {device: a}") ASK_FOR(""), "r=b"},
        {NO_VERSION, TWO_KINDS RULE("") ASK_FOR(""), "taint: a b"},
        {NO_VERSION,
         TWO_KINDS RULE("deviceSelector: {deviceClassName: old}") ASK_FOR("") REMOVE("x")
             OLD POD("y", FROM("t")),
         "r=a; r=b"},
    };
    assert_stories(cases, COUNT_OF(cases));
}

static void a_taint_rule_that_comes_after_an_allocation_counts_for_the_next(void **state)
{
    STAGE("here");
    stage_play(&stage, TEMPLATE("t", "requests: [" WANT("r", "") "]"));
    assert_string_equal(
        stage_play(&stage, SLICE("s", "{name: a}, {name: b}") POD("x", FROM("t")) REMOVE("x")), "r=a");
    stage_play(&stage, RULE("deviceSelector: {device: a}"));
    assert_string_equal(stage_play(&stage, POD("y", FROM("t"))), "r=b");
}

static void what_the_api_server_refuses_is_bad_input_unless_it_was_saved(void **state)
{
    STAGE(NULL);
#define POLICY(policy)                                                                                       \
    SLICE("s",                                                                                               \
          "{name: a, allowMultipleAllocations: true, capacity: {room: {value: 9, requestPolicy: {" policy    \
          "}}}}")
    static const char *const cases[][2] = {
        {POLICY("validValues: [1, 2]"), "need a default"},
        {POLICY("default: 3, validValues: [1, 4]"), "the default is not among"},
        {POLICY("default: 2, validValues: [2, 1]"), "must ascend"},
        {POLICY("default: 2, validRange: {max: 4}"), "needs a min"},
        {POLICY("default: 2, validRange: {min: 2, step: 0}"), "above zero"},
        {SLICE("s", "{name: a, capacity: {room: {value: 9, requestPolicy: {default: 1}}}}"),
         "needs allowMultipleAllocations"},
        {SLICE("s", DRAWING("a", "-1")), "-1 is negative"},
        {SLICE("s", "{name: a, consumesCounters: [{}]}"), "counterSet is missing"},
        {SLICE("s", "{name: a, bindingConditions: [Ready]}"), "go together"},
        {COUNTERS_SLICE("[{name: s, counters: {c: 2}}]"), "c must have a value"},
        {CLAIM("c", "requests: [" WANT("r", "capacity: {room: 1}") "]"), "under capacity.requests"},
        {CLAIM("c", "requests: [" WANT("r", ROOM("4GB")) "]"), "write 4Gi"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_refused(stage_try_play(&stage, cases[i][0], strlen(cases[i][0]), &error), cases[i][1]);
        const struct doc_source source = {"saved"};
        const struct doc_node *root;
        berth_object *object;
        assert_ok(doc_parse_one(&source, cases[i][0], strlen(cases[i][0]), &stage.arena, &root));
        assert_ok(dra_object_read_saved(&source, root, &object));
        dra_object_release(object);
    }
}

static void an_amount_is_spelled_as_kubernetes_does(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"1.5Gi", "1536Mi"}, {"2000", "2k"},   {"0.5", "500m"},
                                           {"0Gi", "0"},        {"0.5Ki", "512"}, {"1.0001Ki", "1024102400u"},
                                           {"'20e2'", "2e3"},   {"1500", "1500"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(stage_close) struct stage stage = stage_open(NULL);
        stage_play(&stage,
                   arena_printf(
                       &stage.arena,
                       SLICE("s", "{name: a, allowMultipleAllocations: true, capacity: {room: {value: 1Ti}}}")
                           ASK_FOR(ROOM("%s")),
                       cases[i][0]));
        assert_string_equal(stage.pods[0].allocations.items[0]->devices[0]->consumed_capacity[0]->quantity,
                            cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hard_claims_for_gpus_take_few_steps),
        cmocka_unit_test(a_shortage_names_the_supply_that_lacks),
        cmocka_unit_test(each_version_has_its_own_rules),
        cmocka_unit_test(a_selector_must_be_known_to_give_a_bool_or_an_attribute),
        cmocka_unit_test(a_claim_that_arrives_with_a_share_counts_once),
        cmocka_unit_test(a_later_user_gets_the_same_share_only_if_there_is_still_room),
        cmocka_unit_test(a_rule_taints_by_name_or_as_in_1_34_by_class),
        cmocka_unit_test(a_taint_rule_that_comes_after_an_allocation_counts_for_the_next),
        cmocka_unit_test(what_the_api_server_refuses_is_bad_input_unless_it_was_saved),
        cmocka_unit_test(an_amount_is_spelled_as_kubernetes_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
