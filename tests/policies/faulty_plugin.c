/* A policy plugin that makes the mistake which its option `fault` names, or refuses in that way. */
#include <stdlib.h>
#include <string.h>

#include <berth/policy.h>

static void *open_policy(const berth_policy_setup *setup)
{
    (void)setup;
    return calloc(1, sizeof(const char *));
}

static berth_status set_option(void *state, const berth_policy_option *option, const char **expected)
{
    (void)expected;
    *(const char **)state = option->value;
    return strcmp(option->key, "fault") == 0 ? BERTH_OK : BERTH_NOT_FOUND;
}

static bool is(const void *state, const char *fault)
{
    return strcmp(*(const char *const *)state, fault) == 0;
}

static bool place(void *state, const berth_plan_pod *pod, berth_plan *plan, const berth_planner *planner)
{
    uint64_t flags = is(state, "narrowest") ? BERTH_REFUSAL_NARROWEST
                     : is(state, "sockets") ? BERTH_REFUSAL_TRIED_SOCKETS
                                            : 0;
    if (flags || is(state, "one-wide"))
        return planner->refuse(plan,
                               &(berth_refusal){.size = sizeof(berth_refusal), .width = 1, .flags = flags});
    static const int64_t quota[] = {1, 1};
    const size_t far_device = is(state, "unknown-device") ? 99 : 1;
    const berth_device_choice choice = {sizeof choice, "example.com/gpu", &far_device, 1},
                              *choices[] = {&choice};
    berth_allocation allocation = {
        .size = is(state, "no-size") ? 0 : sizeof allocation, .hint = {1, true}, .confined = true};
    allocation.container = is(state, "unknown-container") ? pod->container_count : 0;
    allocation.hint.numa = is(state, "unknown-numa") ? 4 : !is(state, "no-numa");
    allocation.parts = is(state, "half") ? BERTH_ALLOCATE_CPUS : 0;
    allocation.cpu_quota = is(state, "quota") ? quota : NULL;
    allocation.memory_nodes = is(state, "memory") ? 2 : 0;
    allocation.device_choices = choices;
    allocation.device_choice_count = is(state, "device") || is(state, "unknown-device");
    planner->allocate(plan, &allocation);
    if (is(state, "twice"))
        planner->allocate(plan, &allocation);
    return !is(state, "silent");
}

const berth_policy *berth_policy_plugin(unsigned abi)
{
    static const berth_policy policy = {sizeof policy, "faulty", false, open_policy, set_option, free, place};
    return abi == BERTH_POLICY_ABI + ABI_OFFSET ? &policy : NULL;
}
