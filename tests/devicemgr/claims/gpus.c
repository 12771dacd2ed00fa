#include "tests/devicemgr/claims/gpus.h"

#define MIG(name, count, profile)                                                                            \
    WANT(name, "count: " count "," WHERE("device.attributes.d.profile == '" profile "'"))
#define MODEL(size) WANT("r" size, "capacity: {requests: {memory: " size "Gi}}")
#define EIGHT_MODELS                                                                                         \
    MODEL("41") MODEL("42") MODEL("43") MODEL("44") MODEL("45") MODEL("46") MODEL("47") MODEL("48")

enum {
    GPUS = 8
};

static const struct profile {
    const char *name;
    int mebibytes, multiprocessors, copy_engines, decoders, ofa_engines;
    int slices;      /* of memory, side by side */
    unsigned starts; /* a bit for each slice at which it may start */
} profiles[] = {
    {"whole", 81152, 132, 8, 7, 1, 8, 0x01},    {"1g.10gb", 9984, 16, 1, 1, 0, 1, 0x7f},
    {"1g.10gb+me", 9984, 16, 1, 1, 1, 1, 0x7f}, {"1g.20gb", 20096, 26, 1, 1, 0, 2, 0x55},
    {"2g.20gb", 20096, 32, 2, 2, 0, 2, 0x15},   {"3g.40gb", 40448, 60, 3, 3, 0, 4, 0x11},
    {"4g.40gb", 40448, 64, 4, 4, 0, 4, 0x01},   {"7g.80gb", 81152, 132, 8, 7, 1, 8, 0x01},
};

const struct gpu_case *gpu_cases(void)
{
    static const struct gpu_case cases[] = {
        {"one 1g.10gb", false, MIG("r", "1", "1g.10gb"), CLAIMS_MET, 1},
        {"8 3g.40gb, 8 4g.40gb and a 1g.10gb", false,
         MIG("a", "8", "3g.40gb") MIG("b", "8", "4g.40gb") MIG("c", "1", "1g.10gb"), CLAIMS_UNMET, 1000},
        {"8 3g.40gb and 8 4g.40gb", false, MIG("a", "8", "3g.40gb") MIG("b", "8", "4g.40gb"), CLAIMS_MET,
         2000},
        {"nine 1g.10gb+me", false, MIG("r", "9", "1g.10gb+me"), CLAIMS_UNMET, 200},
        {"one share", true, MODEL("41"), CLAIMS_MET, 1},
        {"nine shares of 41Gi to 49Gi", true, EIGHT_MODELS MODEL("49"), CLAIMS_UNMET, 200},
        {"two small shares before eight large", true, MODEL("38") MODEL("39") EIGHT_MODELS, CLAIMS_MET, 5000},
        {NULL},
    };
    return cases;
}

static void write_counters(struct text *yaml, const char *key, int gpu, const struct profile *profile,
                           int start)
{
    text_printf(yaml,
                "{%s: gpu-%d, counters: {memory: {value: %dMi}, multiprocessors: {value: %d}, copy-engines: "
                "{value: %d}, decoders: {value: %d}, ofa-engines: {value: %d},",
                key, gpu, profile->mebibytes, profile->multiprocessors, profile->copy_engines,
                profile->decoders, profile->ofa_engines);
    for (int slice = start; slice < start + profile->slices; slice++)
        text_printf(yaml, "memory-slice-%d: {value: 1},", slice);
    text_puts(yaml, "}},");
}

static void write_partitions(struct text *yaml, int gpu)
{
    for (const struct profile *profile = profiles; profile < profiles + COUNT_OF(profiles); profile++) {
        for (int start = 0; profile->starts >> start; start++) {
            if (!(profile->starts >> start & 1))
                continue;
            text_printf(yaml,
                        "{name: gpu-%d-%s-%d, attributes: {profile: {string: %s}, parent: {int: %d}, numa: "
                        "{int: %d}}, capacity: {memory: {value: %dMi}}, consumesCounters: [",
                        gpu, profile->name, start, profile->name, gpu, gpu / 4, profile->mebibytes);
            write_counters(yaml, "counterSet", gpu, profile, start);
            text_puts(yaml, "]},");
        }
    }
}

const char *gpus_play(struct stage *stage, const struct gpu_case *gpu_case)
{
    CLEANUP(text_free) struct text counters = {0}, devices = {0}, yaml = {0};
    for (int gpu = 0; gpu < GPUS; gpu++) {
        text_clear(&devices);
        if (gpu_case->shared)
            text_printf(&devices,
                        "{name: gpu-%d, allowMultipleAllocations: true, capacity: {memory: {value: 80Gi, "
                        "requestPolicy: {default: 80Gi, validRange: {min: 1Mi, max: 80Gi, step: 1Mi}}}}}",
                        gpu);
        else
            write_partitions(&devices, gpu);
        write_counters(&counters, "name", gpu, profiles, 0);
        text_printf(&yaml, SLICE("s%d", "%s"), gpu, text_string(&devices));
    }
    if (!gpu_case->shared)
        text_printf(&yaml, COUNTERS_SLICE("[%s]"), text_string(&counters));
    text_printf(&yaml,
                OBJECT("DeviceClass", "any", "spec: {" WHERE("device.driver == 'd'") "}")
                    TEMPLATE("t", "requests: [%s]") POD("x", FROM("t")),
                gpu_case->requests);
    stage->only_plans = true;
    return stage_play(stage, text_string(&yaml));
}
