/* The scheduler's rules for a claim, applied to every permutation of devices. */
#include "tests/devicemgr/claims/world.h"

#define EACH_PICK(pick, world)                                                                               \
    const struct pick *pick = (world)->picks;                                                                \
    (pick) < (world)->picks + (world)->pick_count;                                                           \
    (pick)++

static const struct option *option_of(const struct world *world, struct pick pick)
{
    return &world->requests[pick.request].options[pick.option];
}

static bool is_available(const struct world *world, struct pick next)
{
    const struct request *request = &world->requests[next.request];
    const struct device *device = &world->devices[next.device];
    for (EACH_PICK(pick, world)) {
        bool excludes =
            !device->shareable && (!request->admin || world->requests[pick->request].claim == request->claim);
        if (pick->device == next.device && (excludes || pick->request == next.request))
            return false;
    }
    return (request->admin || !device->held) &&
           (!world->filtered || !device->numa || device->numa & request->filter);
}

static int amount_of(const struct option *option, const struct device *device)
{
    return option->amount ? option->amount : device->capacity;
}

static bool has_capacity(const struct world *world, const struct option *option, int index, bool with_picks)
{
    const struct device *device = &world->devices[index];
    int used = device->capacity ? device->share : 0;
    for (EACH_PICK(pick, world))
        used += with_picks && pick->device == index && device->shareable
                    ? amount_of(option_of(world, *pick), device)
                    : 0;
    return used + amount_of(option, device) <= device->capacity;
}

static bool has_counters(const struct world *world, int next)
{
    int times[MAX_DEVICES] = {0};
    bool has_share[MAX_DEVICES] = {0};
    for (int i = 0; i < world->device_count; i++) {
        times[i] = world->devices[i].held || world->devices[i].share;
        has_share[i] = world->devices[i].shareable && world->devices[i].share;
    }
    for (EACH_PICK(pick, world)) {
        times[pick->device] += !has_share[pick->device];
        has_share[pick->device] = world->devices[pick->device].shareable;
    }
    if (!world->devices[next].draws || has_share[next])
        return true;
    times[next]++;
    for (int counter = 0; counter < COUNTERS; counter++) {
        int used = 0;
        for (int i = 0; i < world->device_count; i++)
            used += times[i] * world->devices[i].counters[counter];
        if (used > world->counters[counter])
            return false;
    }
    return true;
}

static bool keeps_constraints(const struct world *world, struct pick next)
{
    int claim = world->requests[next.request].claim;
    for (int i = 0; i < ATTRIBUTES; i++) {
        unsigned own = world->devices[next.device].values[i], common = own, others = 0;
        for (EACH_PICK(pick, world)) {
            if (world->requests[pick->request].claim == claim && option_of(world, *pick)->constrained[i]) {
                common &= world->devices[pick->device].values[i];
                others |= world->devices[pick->device].values[i];
            }
        }
        if (option_of(world, next)->constrained[i] &&
            (world->distinct[claim][i] ? !own || own & others : !common))
            return false;
    }
    return true;
}

static enum end try_request(struct world *world, int request);

/* `left` is how many more it needs, or for All, the set of them. */
static enum end try_devices(struct world *world, struct pick next, unsigned left)
{
    const struct option *option = option_of(world, next);
    if (!left)
        return try_request(world, next.request + 1);
    for (next.device = 0; next.device < world->device_count; next.device++) {
        unsigned bit = 1U << next.device;
        if ((!option->count && bit != (left & -left)) || !is_available(world, next))
            continue;
        if (option->failing & bit && !world->filtered)
            return INVALID;
        if (!(option->matching & bit) || !has_counters(world, next.device) ||
            (world->devices[next.device].tainted && !option->tolerates))
            continue;
        if (!keeps_constraints(world, next)) {
            if (!option->count && !world->filtered)
                return INVALID;
            continue;
        }
        if (!has_capacity(world, option, next.device, true))
            continue;
        world->picks[world->pick_count++] = next;
        enum end end = try_devices(world, next, option->count ? left - 1 : left & ~bit);
        if (end != UNMET)
            return end;
        world->pick_count--;
    }
    return UNMET;
}

static enum end try_request(struct world *world, int request)
{
    if (request == world->request_count)
        return MET;
    enum end end = UNMET;
    for (int i = 0; i < world->requests[request].option_count && end == UNMET; i++) {
        const struct option *option = &world->requests[request].options[i];
        unsigned all = 0;
        for (int device = 0; device < world->device_count; device++)
            all |= has_capacity(world, option, device, false) ? option->matching & 1U << device : 0;
        if (option->count || all)
            end =
                try_devices(world, (struct pick){request, i}, option->count ? (unsigned)option->count : all);
    }
    return end;
}

enum end allocate_plainly(struct world *world)
{
    world->pick_count = 0;
    for (const struct request *request = world->requests; request < world->requests + world->request_count;
         request++) {
        for (int i = 0; i < request->option_count; i++) {
            if (!request->options[i].count && request->options[i].failing)
                return INVALID;
        }
    }
    return try_request(world, 0);
}
