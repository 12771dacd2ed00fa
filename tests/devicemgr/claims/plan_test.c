/* Plans: outcomes and their explanations, configuration, NUMA filters, and how much searching they take. */
#include <string.h>

#include "tests/devicemgr/claims/crowd.h"

/* a and b are on NUMA node 0, c and e on 1; only b is on a switch of its own. */
#define DEVICE(name, numa, on)                                                                               \
    "{name: " name ", attributes: {numa: {int: " numa "}, switch: {string: " on "}}},"
#define FOUR                                                                                                 \
    SLICE("s", DEVICE("a", "0", "s0") DEVICE("b", "0", "s1") DEVICE("c", "1", "s0") DEVICE("e", "1", "s0"))
#define ASK(devices) TEMPLATE("t", devices) POD("x", FROM("t"))
#define ASK_FOR(fields) ASK("requests: [" WANT("r", fields) "]")
#define OPTION(name, fields) "{name: " name ", deviceClassName: any, " fields "},"
#define FIRST_OF(options) "{name: r, firstAvailable: [" options "]},"
#define OPAQUE(value) "opaque: {driver: d, parameters: {v: " value "}}"
#define ON_NODE(numa) WHERE("device.attributes.d.numa == " numa)

static void assert_stories(const char *const (*cases)[2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        CLEANUP(stage_close) struct stage stage = stage_open(NULL);
        assert_contains(stage_play(&stage, cases[i][0]), cases[i][1]);
    }
}

static void what_is_missing_cannot_be_met_even_beside_an_error(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {POD("x", NAMED("c")), "unmet c: no c"},
        {POD("x", FROM("t")), "unmet t: no t"},
        {FOUR ASK("requests: [" WANT("q", "count: 33")
                      FIRST_OF(OPTION("o", "") "{name: p, deviceClassName: k}") "]"),
         "unmet t/r: no k"},
    };
    assert_stories(cases, COUNT_OF(cases));
}

static void what_berth_cannot_honour_is_an_error_and_never_skipped(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {FOUR ASK_FOR("allocationMode: Most"), "invalid t: request r has the unknown allocationMode Most"},
        {FOUR ASK_FOR("selectors: [{lua: {}}]"), "invalid t: a selector is of an unknown kind (lua)"},
        {FOUR ASK_FOR("count: 33"), "invalid t: it asks for more than 32 devices"},
        {FOUR ASK("requests: [{name: r, roughly: {}}]"),
         "invalid t: request r is of an unknown kind (roughly)"},
        {FOUR ASK("constraints: [{oddAttribute: d/numa}]"), "invalid t: a constraint is of an unknown kind"},
        {FOUR OBJECT("DeviceClass", "any", "spec: {selectors: [{}]}") ASK_FOR(""),
         "invalid t/r: a selector is"},
        {FOUR SLICE("t", "{name: c}") ASK_FOR(""), "invalid t/r: pool d/p lists device c twice"},
        {FOUR ASK(
             "requests: [" WANT("r", "allocationMode: All") "], constraints: [{matchAttribute: d/numa}]"),
         "invalid t/r: on device d/p/c, the request wants all devices"},
        {FOUR ASK_FOR(WHERE("1 / device.attributes.d.numa == 1")),
         "invalid t/r: on device d/p/a, the selector `1 / device.attributes.d.numa == 1` fails at column 3: "
         "division"},
    };
    assert_stories(cases, COUNT_OF(cases));
}

static void a_tainted_device_needs_a_toleration(void **state)
{
    (void)state;
#define TAINTED                                                                                              \
    SLICE("s", "{name: a, taints: [{key: k, value: v, effect: NoSchedule}, {key: n, effect: None}]}")
    static const char *const cases[][2] = {
        {TAINTED ASK_FOR(""), "unmet t/r (r wants 1, 0 left, taint: a)"},
        {TAINTED ASK_FOR("tolerations: [{key: k, value: other}]"), "unmet"},
        {TAINTED ASK_FOR("tolerations: [{operator: Exists, effect: NoExecute}]"), "unmet"},
        {TAINTED ASK_FOR("tolerations: [{key: k, value: v}]"), "r=a"},
        {TAINTED ASK_FOR("tolerations: [{operator: Exists}]"), "r=a"},
    };
    assert_stories(cases, COUNT_OF(cases));
}

static void a_shortage_says_which_rule_ruled_out_which_devices(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {FOUR CLAIM("c", "requests: [" WANT("r", "") "]") POD("first", NAMED("c"))
             ASK("requests: [" WANT("r", "count: 3") "], constraints: [{matchAttribute: d/switch}]"),
         "unmet t/r (r wants 3, 2 left, held: a, constraint: b)"},
        {FOUR ASK("requests: [" WANT("q", "")
                      FIRST_OF(OPTION("o", "count: 5") OPTION("p", ON_NODE("2"))) "]"),
         "unmet t/r (r/o wants 5, 4 left) (r/p wants 1, 0 left, selector: a b c e)"},
        {FOUR ASK("requests: [" WANT("q", "count: 2," ON_NODE("0")) WANT("r", ON_NODE("0"))
                      WANT("s", "") "]"),
         "unmet t/r (r wants 1, 2 left, selector: c e)"},
    };
    assert_stories(cases, COUNT_OF(cases));
}

static void configuration_is_the_classes_and_then_what_applies_of_the_claims(void **state)
{
    STAGE(NULL);
    stage_play(&stage, FOUR OBJECT("DeviceClass", "any", "spec: {config: [{" OPAQUE("1") "}]}")
                           ASK("requests: [" FIRST_OF(OPTION("o", "count: 5") OPTION(
                               "p", "")) "], config: ["
                                         "{requests: [r/o], " OPAQUE("2") "}, {requests: [r], " OPAQUE(
                                             "3") "}, {" OPAQUE("4") "}]"));
    assert_string_equal(stage.pods[0].allocations.items[0]->config,
                        "[{\"source\":\"FromClass\",\"requests\":[\"r/"
                        "p\"],\"opaque\":{\"driver\":\"d\",\"parameters\":{\"v\":1}}},"
                        "{\"source\":\"FromClaim\",\"requests\":[\"r\"],\"opaque\":{\"driver\":\"d\","
                        "\"parameters\":{\"v\":3}}},"
                        "{\"source\":\"FromClaim\",\"opaque\":{\"driver\":\"d\",\"parameters\":{\"v\":4}}}]");
}

static void a_filter_moves_a_request_and_may_keep_its_alternative(void **state)
{
    STAGE(NULL);
    stage.only_plans = true;
    assert_string_equal(
        stage_play(&stage, FOUR ASK("requests: [" FIRST_OF(OPTION("o", ON_NODE("0")) OPTION("p", "")) "]")),
        "r/o=a");
    numa_set second = numa_only(1);
    assert_string_equal(stage_retry(&stage, &(struct claim_limits){&second}), "r/p=c");
    assert_int_equal(claim_plan_request_numa(stage.plan, 0), second);
    assert_string_equal(stage_retry(&stage, &(struct claim_limits){&second, true}),
                        "unmet t/r (r/o wants 1, 0 left, selector: c e, filter: a b)");
}

static void a_container_uses_a_whole_claim_or_one_request(void **state)
{
    STAGE(NULL);
    stage_play(
        &stage,
        FOUR TEMPLATE(
            "t",
            "requests: [" WANT("r", "") WANT(
                "rr", "") "]") "---\n{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {resourceClaims: "
                               "[" FROM("t") "], containers: ["
                                             "{name: a, resources: {claims: [{name: t, request: rr}]}}, "
                                             "{name: b}, {name: c, resources: {claims: [{name: t}]}}]}}");
    uint64_t used[3] = {0};
    assert_true(claim_plan_mark_uses(stage.plan, used));
    assert_memory_equal(used, ((uint64_t[]){2, 0, 3}), sizeof used);
}

static int min_width(struct stage *stage, const bool *requests)
{
    int width = -1;
    stage_retry(stage, NULL);
    assert_ok(claim_plan_min_width(stage->plan, requests, &width, &error));
    return width;
}

static void an_allocated_claim_requires_the_nodes_of_its_devices(void **state)
{
    STAGE(NULL);
    stage_play(&stage, FOUR CLAIM("c", "requests: [" WANT("r", ON_NODE("1")) "]") POD("first", NAMED("c")));
    stage.only_plans = true;
    stage_play(&stage, POD("x", NAMED("c")));
    struct claim_demand demand;
    assert_ok(claim_plan_demand(stage.plan, 0, false, &demand, &error));
    assert_int_equal(demand.required, numa_only(1));
    assert_int_equal(min_width(&stage, (bool[]){true}), 1);
    assert_contains(stage_retry(&stage, &(struct claim_limits){(numa_set[]){numa_only(0)}}),
                    "on other NUMA nodes");
    assert_string_equal(stage_retry(&stage, &(struct claim_limits){(numa_set[]){numa_only(1)}}), "r=c");
}

static void the_minimum_width_is_that_of_an_empty_node(void **state)
{
    STAGE(NULL);
    stage_play(&stage, FOUR CLAIM("c", "requests: [" WANT("r", "") "]") POD("first", NAMED("c")));
    stage.only_plans = true;
    assert_string_equal(stage_play(&stage, ASK("requests: [" WANT("q", "count: 2") WANT("r", "") "]")),
                        "q=b q=c r=e");
    struct claim_demand demand;
    assert_ok(claim_plan_demand(stage.plan, 0, false, &demand, &error));
    assert_memory_equal(demand.free, ((uint32_t[]){1, 2}), 2 * sizeof(uint32_t));
    assert_int_equal(demand.needed, 2);
    assert_int_equal(min_width(&stage, (bool[]){true, false}), 1);
    assert_int_equal(min_width(&stage, (bool[]){true, true}), 2);
    assert_int_equal(min_width(&stage, (bool[]){false, false}), 0);
}

static void hard_claims_take_few_steps(void **state)
{
    (void)state;
    for (const struct crowd_case *hard = crowd_cases(); hard->name; hard++) {
        CLEANUP(stage_close) struct stage stage = stage_open(NULL);
        crowd_play(&stage, hard);
        if (stage.verdict.outcome != hard->outcome || stage.verdict.steps > hard->most_steps)
            fail_msg("%s: outcome %d after %d steps", hard->name, stage.verdict.outcome,
                     (int)stage.verdict.steps);
    }
}

static void an_alternative_that_would_take_a_claim_past_32_devices_is_passed_over(void **state)
{
    STAGE(NULL);
    const char *devices =
        "requests: [" FIRST_OF(OPTION("o", "count: 17") OPTION("p", "count: 16")) WANT("s", "count: 16") "]";
    crowd_play(&stage, &(struct crowd_case){.devices = devices, .copies = 1});
    assert_contains(text_string(&stage.story), "r/p=d15 s=d16");
}

static void a_search_that_runs_out_of_steps_says_so(void **state)
{
    STAGE(NULL);
    stage.steps = 2;
    assert_string_equal(stage_play(&stage, FOUR ASK_FOR("count: 4")), "unmet t/r");
    assert_false(stage.verdict.exhaustive);
    assert_string_equal(stage_retry(&stage, NULL), "r=a r=b r=c r=e");
    assert_true(stage.verdict.exhaustive);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_missing_cannot_be_met_even_beside_an_error),
        cmocka_unit_test(what_berth_cannot_honour_is_an_error_and_never_skipped),
        cmocka_unit_test(a_tainted_device_needs_a_toleration),
        cmocka_unit_test(a_shortage_says_which_rule_ruled_out_which_devices),
        cmocka_unit_test(configuration_is_the_classes_and_then_what_applies_of_the_claims),
        cmocka_unit_test(a_filter_moves_a_request_and_may_keep_its_alternative),
        cmocka_unit_test(a_container_uses_a_whole_claim_or_one_request),
        cmocka_unit_test(an_allocated_claim_requires_the_nodes_of_its_devices),
        cmocka_unit_test(the_minimum_width_is_that_of_an_empty_node),
        cmocka_unit_test(hard_claims_take_few_steps),
        cmocka_unit_test(an_alternative_that_would_take_a_claim_past_32_devices_is_passed_over),
        cmocka_unit_test(a_search_that_runs_out_of_steps_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
