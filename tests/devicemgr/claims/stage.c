#include "tests/devicemgr/claims/stage.h"

#include <berth/reader.h>
#include <string.h>

#include "base/error.h"

DEFINE_CLEANUP(berth_config *, berth_config_free)
DEFINE_CLEANUP(berth_reader *, berth_reader_free)

struct stage stage_open_under(const char *node_name, const char *policy)
{
    static berth_machine *machine;
    if (!machine)
        assert_ok(
            berth_machine_open(source_path("examples/machines/gpu-server.yaml"), NULL, &machine, &error));
    CLEANUP(berth_config_freep) berth_config *config = NULL;
    assert_ok(berth_config_parse("policy", policy, strlen(policy), NULL, &config, &error));
    struct stage stage = {0};
    assert_ok(claim_store_new(machine, config, node_name, &stage.store, &error));
    stage_play(&stage, OBJECT("DeviceClass", "any", "spec: {}"));
    return stage;
}

struct stage stage_open(const char *node_name)
{
    return stage_open_under(node_name, "topologyManagerPolicy: none");
}

void stage_close(struct stage *stage)
{
    for (size_t i = 0; i < stage->pod_count; i++)
        berth_pod_free(stage->pods[i].pod);
    claim_store_free(stage->store);
    arena_free(&stage->arena);
    text_free(&stage->story);
}

static void tell_allocations(struct text *story, struct claim_allocations allocations)
{
    for (size_t i = 0; i < allocations.count; i++) {
        text_puts(story, i ? " | " : "");
        for (size_t j = 0; j < allocations.items[i]->device_count; j++) {
            const berth_claimed_device *device = allocations.items[i]->devices[j];
            text_printf(story, "%s%s=%s", j ? " " : "", device->request, device->device);
        }
    }
}

static void tell_shortage(struct text *story, const struct claim_shortage *shortage)
{
    static const char *const kinds[] = {"class",    "selector", "barred", "taint",      "amount",  "held",
                                        "capacity", "counters", "filter", "constraint", "distinct"};
    text_printf(story, " (%s wants %u, %zu left", shortage->request, shortage->wanted, shortage->left);
    for (size_t i = 0; i < shortage->filter_step_count; i++) {
        text_printf(story, ", %s:", kinds[shortage->filter_steps[i].kind]);
        for (size_t j = 0; j < shortage->filter_steps[i].device_count; j++)
            text_printf(story, " %s", shortage->filter_steps[i].devices[j].name);
    }
    text_puts(story, ")");
}

static berth_status tell_failure(struct stage *stage, berth_error *error)
{
    struct claim_failure failure;
    struct claim_shortage *shortages;
    size_t count;
    TRY(claim_plan_failure(stage->plan, &failure, error));
    TRY(claim_plan_shortages(stage->plan, &shortages, &count, error));
    text_printf(&stage->story, "%s %s", stage->verdict.outcome == CLAIMS_UNMET ? "unmet" : "invalid",
                failure.claim);
    if (failure.request)
        text_printf(&stage->story, "/%s", failure.request);
    if (failure.problem <= CLAIM_MISSING_CLASS)
        text_printf(&stage->story, ": no %s", failure.subject);
    if (failure.detail)
        text_printf(&stage->story, ": %s", failure.detail);
    for (size_t i = 0; i < count; i++)
        tell_shortage(&stage->story, &shortages[i]);
    return BERTH_OK;
}

static berth_status allocate(struct stage *stage, const struct claim_limits *limits,
                             struct claim_allocations *allocations, berth_error *error)
{
    TRY(claim_plan_allocate(stage->plan, limits, &stage->verdict, error));
    if (stage->verdict.outcome != CLAIMS_MET)
        return tell_failure(stage, error);
    TRY(claim_plan_results(stage->plan, allocations, error));
    tell_allocations(&stage->story, *allocations);
    return BERTH_OK;
}

static berth_status admit(struct stage *stage, const berth_pod *pod, berth_error *error)
{
    struct staged_pod *staged = ARENA_PUSH(&stage->arena, stage->pods, stage->pod_count);
    TRY(staged ? berth_pod_copy(pod, NULL, &staged->pod, error) : FAIL_MEMORY(error));
    TRY(claim_plan_begin(stage->store, staged->pod, &stage->arena, &stage->plan, error));
    if (!stage->plan)
        return BERTH_OK;
    text_puts(&stage->story, stage->story.length ? "; " : "");
    TRY(allocate(stage, &(struct claim_limits){.steps = stage->steps}, &staged->allocations, error));
    const berth_pod_info *info = berth_pod_describe(pod);
    return stage->only_plans
               ? BERTH_OK
               : claim_store_hold(stage->store, info->uid, info->namespace_name, staged->allocations, error);
}

static void remove_pod(struct stage *stage, const char *name)
{
    for (size_t i = 0; i < stage->pod_count; i++) {
        const berth_pod_info *info = berth_pod_describe(stage->pods[i].pod);
        if (strcmp(info->name, name) != 0)
            continue;
        claim_store_release(stage->store, info->uid, info->namespace_name, stage->pods[i].allocations);
        stage->pods[i].allocations.count = 0;
    }
}

berth_status stage_try_play(struct stage *stage, const char *manifests, size_t length, berth_error *error)
{
    CLEANUP(berth_reader_freep) berth_reader *reader = NULL;
    text_clear(&stage->story);
    TRY(berth_reader_new(NULL, &reader, error));
    TRY(berth_reader_add_text(reader, "manifests", manifests, length, error));
    for (;;) {
        const berth_step *step;
        TRY(berth_reader_next(reader, &step, error));
        if (!step)
            return BERTH_OK;
        if (step->kind == BERTH_STEP_ADMIT)
            TRY(admit(stage, step->pod, error));
        else if (step->kind == BERTH_STEP_APPLY)
            TRY(claim_store_apply(stage->store, step->object, error));
        else if (step->kind == BERTH_STEP_RETRACT)
            claim_store_retract(stage->store, step->object);
        else
            remove_pod(stage, step->name);
    }
}

const char *stage_play(struct stage *stage, const char *manifests)
{
    assert_ok(stage_try_play(stage, manifests, strlen(manifests), &error));
    return text_string(&stage->story);
}

const char *stage_retry(struct stage *stage, const struct claim_limits *limits)
{
    struct claim_allocations allocations;
    text_clear(&stage->story);
    assert_ok(allocate(stage, limits, &allocations, &error));
    return text_string(&stage->story);
}

const char *stage_devices(struct stage *stage, struct claim_store *store)
{
    struct claim_device_view *devices = NULL;
    size_t count = 0;
    assert_ok(claim_store_list_devices(store, &stage->arena, &devices, &count, &error));
    text_clear(&stage->story);
    for (const struct claim_device_view *device = devices; device < devices + count; device++) {
        text_printf(&stage->story, "%s%s:%u", device > devices ? " " : "", device->name,
                    (unsigned)device->numa);
        if (device->claim_name)
            text_printf(&stage->story, "=%s*%zu", device->claim_name, device->pod_count);
    }
    return text_string(&stage->story);
}
