/* The search against a plain allocator that tries every permutation, on seeded random nodes and pods. */
#include <string.h>

#include "tests/devicemgr/claims/stage.h"
#include "tests/devicemgr/claims/world.h"

enum {
    ROUNDS = 2000
};

static unsigned random_devices(uint64_t *seed, const struct world *world)
{
    return random_below(seed, 1U << world->device_count);
}

static struct option random_option(uint64_t *seed, const struct world *world)
{
    struct option option = {.count = random_below(seed, 12) ? 1 + (int)random_below(seed, 5) / 2 : 0};
    option.matching = random_devices(seed, world);
    if (option.count)
        option.matching |= random_devices(seed, world);
    if (!random_below(seed, 8))
        option.failing = 1U << random_below(seed, (uint32_t)world->device_count);
    option.matching &= ~option.failing;
    for (int i = 0; i < ATTRIBUTES; i++)
        option.constrained[i] = !random_below(seed, 3 + 3 * (uint32_t)i);
    return option;
}

static struct world random_world(uint64_t *seed)
{
    struct world world = {.device_count = 4 + (int)random_below(seed, MAX_DEVICES - 3)};
    for (struct device *device = world.devices; device < world.devices + world.device_count; device++) {
        for (int i = 0; i < ATTRIBUTES; i++)
            device->values[i] = random_below(seed, 12) ? 1U << random_below(seed, 2) : 0;
        device->numa = random_below(seed, 3);
        device->held = !random_below(seed, 8);
    }
    world.request_count = 1 + (int)random_below(seed, MAX_REQUESTS);
    for (int i = 0; i < world.request_count; i++) {
        struct request *request = &world.requests[i];
        request->claim = i ? request[-1].claim + !random_below(seed, 3) : 0;
        request->option_count = random_below(seed, 2) ? 1 : 1 + (int)random_below(seed, MAX_OPTIONS);
        request->admin = request->option_count == 1 && !random_below(seed, 8);
        request->filter = 1 + random_below(seed, 3);
        for (int j = 0; j < request->option_count; j++)
            request->options[j] = random_option(seed, &world);
    }
    return world;
}

static void add_supplies(uint64_t *seed, struct world *world)
{
    bool has_counters = random_below(seed, 3), has_shares = !has_counters || random_below(seed, 2);
    for (int i = 0; i < COUNTERS; i++)
        world->counters[i] = 1 + (int)random_below(seed, 5);
    for (struct device *device = world->devices; device < world->devices + world->device_count; device++) {
        device->tainted = !random_below(seed, 12);
        device->shareable = has_shares && random_below(seed, 3);
        device->capacity = has_shares && random_below(seed, 8) ? 3 + (int)random_below(seed, 3) : 0;
        device->share = has_shares && !random_below(seed, 5) ? 1 + (int)random_below(seed, 2) : 0;
        device->draws = has_counters && random_below(seed, 6);
        for (int i = 0; device->draws && i < COUNTERS; i++)
            device->counters[i] = random_below(seed, 5) < 2 ? 1 + !random_below(seed, 3) : 0;
    }
    for (struct request *request = world->requests; request < world->requests + world->request_count;
         request++) {
        for (struct option *option = request->options; option < request->options + request->option_count;
             option++) {
            option->amount = has_shares && random_below(seed, 4) ? 1 + (int)random_below(seed, 3) : 0;
            option->tolerates = random_below(seed, 2);
        }
        /* Requests that are alike are packed as one. */
        if (request > world->requests && !random_below(seed, 4))
            request->options[0] = request[-1].options[0];
    }
}

static void add_distinct_and_lists(uint64_t *seed, struct world *world)
{
    bool has_lists = random_below(seed, 2);
    for (int i = 0; i < ATTRIBUTES; i++) {
        for (int claim = 0; claim < MAX_REQUESTS; claim++)
            world->distinct[claim][i] = random_below(seed, 2);
        for (struct device *device = world->devices; device < world->devices + world->device_count;
             device++) {
            if (device->values[i])
                device->values[i] = 1U << random_below(seed, 4);
            if (has_lists && !random_below(seed, 2))
                device->values[i] |= 1U << random_below(seed, 4);
        }
    }
}

static void write_name(struct text *text, const struct world *world, int request, int option)
{
    text_printf(text, world->requests[request].option_count > 1 ? "r%d/o%d" : "r%d", request, option);
}

static void write_attribute(struct text *yaml, int attribute, unsigned values)
{
    bool is_list = values & (values - 1);
    text_printf(yaml, "a%d: {%s", attribute, is_list ? "ints: [" : "int: ");
    for (; values; values &= values - 1)
        text_printf(yaml, "%d,", __builtin_ctz(values));
    text_puts(yaml, is_list ? "]}," : "},");
}

static void write_counters(struct text *yaml, const char *key, const int *counters)
{
    text_printf(
        yaml,
        "[{%s: s, counters: {c0: {value: %d}, c1: {value: %d}}}, {%s: t, counters: {c2: {value: %d}}}],", key,
        counters[0], counters[1], key, counters[2]);
}

static void write_device(struct text *yaml, const struct device *device, int index)
{
    text_printf(yaml, "{name: d%d, attributes: {i: {int: %d}, numa: {int: %d},", index, index,
                (int)device->numa - 1);
    for (int i = 0; i < ATTRIBUTES; i++) {
        if (device->values[i])
            write_attribute(yaml, i, device->values[i]);
    }
    text_printf(yaml, "}, %s%s", device->shareable ? "allowMultipleAllocations: true," : "",
                device->tainted ? "taints: [{key: k, effect: NoSchedule}]," : "");
    if (device->capacity)
        text_printf(yaml, "capacity: {room: {value: %d}},", device->capacity);
    if (device->draws) {
        text_puts(yaml, "consumesCounters: ");
        write_counters(yaml, "counterSet", device->counters);
    }
    text_puts(yaml, "},");
}

static void write_devices(struct text *yaml, const struct world *world)
{
    CLEANUP(text_free) struct text devices = {0}, counters = {0}, held = {0};
    for (int i = 0; i < world->device_count; i++) {
        const struct device *device = &world->devices[i];
        write_device(&devices, device, i);
        if (device->held)
            text_printf(&held, "{request: r, driver: d, pool: p, device: d%d},", i);
        if (device->share)
            text_printf(
                &held,
                "{request: r, driver: d, pool: p, device: d%d, shareID: x, consumedCapacity: {room: %d}},", i,
                device->share);
    }
    text_printf(yaml,
                SLICE("s", "%s")
                    OBJECT("ResourceClaim", "other", "status: {allocation: {devices: {results: [%s]}}}"),
                text_string(&devices), text_string(&held));
    write_counters(&counters, "name", world->counters);
    if (world->counters[0])
        text_printf(yaml, COUNTERS_SLICE("%s"), text_string(&counters));
}

static void write_option(struct text *yaml, const struct world *world, const struct option *option)
{
    text_printf(yaml, option->count ? "count: %d," : "allocationMode: All,", option->count);
    if (option->amount)
        text_printf(yaml, "capacity: {requests: {room: %d}},", option->amount);
    text_puts(yaml, option->tolerates ? "tolerations: [{key: k}]," : "");
    text_puts(yaml, "deviceClassName: any, selectors: [{cel: {expression: '1 / [");
    for (int i = 0; i < world->device_count; i++)
        text_puts(yaml, option->failing >> i & 1 ? "0," : option->matching >> i & 1 ? "1," : "2,");
    text_puts(yaml, "][device.attributes.d.i] == 1'}}]");
}

static void write_request(struct text *yaml, const struct world *world, int index, struct text *constrained)
{
    const struct request *request = &world->requests[index];
    bool plain = request->option_count == 1;
    text_printf(yaml, "{name: r%d, %s", index, plain ? "exactly: " : "firstAvailable: [");
    for (int i = 0; i < request->option_count; i++) {
        text_printf(yaml, "{name: o%d, adminAccess: %s,", i, request->admin ? "true" : "false");
        write_option(yaml, world, &request->options[i]);
        text_puts(yaml, "},");
        for (int j = 0; j < ATTRIBUTES; j++) {
            if (!request->options[i].constrained[j])
                continue;
            write_name(&constrained[j], world, index, i);
            text_puts(&constrained[j], ",");
        }
    }
    text_puts(yaml, plain ? "}," : "]},");
}

static void write_claim(struct text *yaml, const struct world *world, int claim)
{
    CLEANUP(text_free) struct text requests = {0}, constraints = {0};
    struct text constrained[ATTRIBUTES] = {0};
    for (int i = 0; i < world->request_count; i++) {
        if (world->requests[i].claim == claim)
            write_request(&requests, world, i, constrained);
    }
    for (int i = 0; i < ATTRIBUTES; i++) {
        if (constrained[i].length)
            text_printf(&constraints, "{%sAttribute: d/a%d, requests: [%s]},",
                        world->distinct[claim][i] ? "distinct" : "match", i, text_string(&constrained[i]));
        text_free(&constrained[i]);
    }
    text_printf(yaml, CLAIM("c%d", "requests: [%s], constraints: [%s]"), claim, text_string(&requests),
                text_string(&constraints));
}

static void write_world(struct text *yaml, const struct world *world)
{
    CLEANUP(text_free) struct text entries = {0};
    write_devices(yaml, world);
    for (int claim = 0; claim <= world->requests[world->request_count - 1].claim; claim++) {
        write_claim(yaml, world, claim);
        text_printf(&entries, NAMED("c%d"), claim, claim);
    }
    text_printf(yaml, POD("pod", "%s"), text_string(&entries));
}

static enum end assert_same_answer(struct world *world, const char *story, const struct text *yaml)
{
    CLEANUP(text_free) struct text expected = {0};
    enum end end = allocate_plainly(world);
    text_puts(&expected, end == MET ? "" : end == UNMET ? "unmet" : "invalid");
    for (const struct pick *pick = world->picks; end == MET && pick < world->picks + world->pick_count;
         pick++) {
        if (pick > world->picks)
            text_puts(&expected,
                      world->requests[pick->request].claim == world->requests[pick[-1].request].claim
                          ? " "
                          : " | ");
        write_name(&expected, world, pick->request, pick->option);
        text_printf(&expected, "=d%d", pick->device);
    }
    if (strncmp(story, text_string(&expected), expected.length + (end == MET)) != 0)
        fail_msg("%s\ngave %s\nnot %s%s", text_string(yaml), story, text_string(&expected),
                 world->filtered ? ", filtered" : "");
    return end;
}

static void assert_demands_allow(struct stage *stage, const struct world *world)
{
    for (int i = 0; i < world->request_count; i++) {
        struct claim_demand demand;
        assert_ok(claim_plan_demand(stage->plan, (size_t)i, false, &demand, &error));
        uint32_t supply = demand.anywhere;
        FOR_EACH_NUMA (numa, world->requests[i].filter)
            supply += demand.free[numa];
        assert_true(supply >= demand.needed);
        assert_int_equal(demand.required & ~world->requests[i].filter, 0);
    }
}

/* Each world is tried with and without filters. */
static void assert_worlds(uint64_t seed, bool with_supplies, bool with_distinct_and_lists)
{
    int ends[INVALID + 1] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        CLEANUP(stage_close) struct stage stage = stage_open(NULL);
        CLEANUP(text_free) struct text yaml = {0};
        struct world world = random_world(&seed);
        if (with_supplies)
            add_supplies(&seed, &world);
        if (with_distinct_and_lists)
            add_distinct_and_lists(&seed, &world);
        write_world(&yaml, &world);
        stage.only_plans = true;
        enum end end = assert_same_answer(&world, stage_play(&stage, text_string(&yaml)), &yaml);
        ends[end]++;
        numa_set filters[MAX_REQUESTS];
        for (int i = 0; i < world.request_count; i++)
            filters[i] = world.requests[i].filter;
        world.filtered = true;
        if (assert_same_answer(&world, stage_retry(&stage, &(struct claim_limits){filters}), &yaml) == MET &&
            end == MET)
            assert_demands_allow(&stage, &world);
    }
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        assert_true(ends[i] > ROUNDS / 20);
}

static void the_search_ends_as_the_plain_one_does(void **state)
{
    (void)state;
    assert_worlds(8, false, false);
}

static void so_it_does_with_counters_shares_and_taints(void **state)
{
    (void)state;
    assert_worlds(9, true, false);
}

static void so_it_does_with_distinct_attributes_and_lists_too(void **state)
{
    (void)state;
    assert_worlds(10, true, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_search_ends_as_the_plain_one_does),
        cmocka_unit_test(so_it_does_with_counters_shares_and_taints),
        cmocka_unit_test(so_it_does_with_distinct_attributes_and_lists_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
