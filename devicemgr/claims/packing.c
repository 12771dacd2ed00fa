/* Whether counters and capacities can serve the remaining requests, without regard to constraints.
 *
 * Families of devices, such as the partitions of one GPU, have no supply in common. So this fills one family
 * after another with as much as it takes, and all that it must remember of the earlier ones is how much each
 * request still needs. Bounds on what the later families can give cut most of that short. */
#include "devicemgr/claims/claim_plan.h"

enum {
    MAX_KINDS = 32,     /* further ones are left out */
    MAX_FAMILIES = 256, /* bounds the stack */
    MEMORY_BITS = 12,
};

/* Requests that want the same of the same devices. */
struct kind {
    const struct dra_alternative *spec;
    const uint64_t *reach;
    uint32_t need;
    uint32_t requests;
    double size;    /* the parts of supplies that one device takes, added up */
    uint64_t place; /* of `need` in the number that stands for all needs */
};

/* A device that a kind may take. */
struct offer {
    struct kind *kind;
    struct catalog_device *device;
    struct dra_quantity *amounts;
    uint32_t left; /* how many more times */
};

/* How many devices the families from one on can give at most. */
struct bound {
    uint32_t alone;       /* to a kind */
    uint32_t with_larger; /* to it and the kinds before it */
};

struct family {
    struct offer *offers; /* by kind */
    size_t count;
    struct bound *bounds; /* by kind */
};

struct packing {
    struct claim_plan *plan;
    struct arena *arena;
    unsigned tiers;
    struct kind kinds[MAX_KINDS]; /* largest first */
    size_t kind_count;
    struct family *families;
    size_t family_count;
    uint64_t needs;
    uint64_t *dead_ends; /* some of those met, each as its needs and its family */
};

/* What an offer takes each time: a share's amounts, or another device's draws. */
static size_t count_uses(const struct offer *offer)
{
    return offer->device->shareable ? offer->device->capacity_count : offer->device->draw_count;
}

static struct draw use_of(const struct offer *offer, size_t index)
{
    const struct catalog_device *device = offer->device;
    return device->shareable ? (struct draw){&device->capacities[index], offer->amounts[index].nanos}
                             : device->draws[index];
}

static double size_of(struct catalog_device *device, const struct dra_alternative *spec)
{
    struct dra_quantity amounts[DRA_MAX_ATTRIBUTES];
    struct offer offer = {.device = device, .amounts = amounts};
    double size = 0;
    for (size_t left = device_amounts(device, spec, amounts) ? count_uses(&offer) : 0; left--;)
        size += (double)use_of(&offer, left).amount / (double)(use_of(&offer, left).supply->limit + 1);
    return size;
}

static bool is_of_kind(const struct packing *packing, const struct kind *kind,
                       const struct dra_alternative *spec, const uint64_t *reach)
{
    const char *a = kind->spec->needs, *b = spec->needs;
    return (a && b ? strcmp(a, b) == 0 : a == b) &&
           memcmp(kind->reach, reach, packing->plan->catalog->words * sizeof *reach) == 0;
}

/* Leaves the request's metered devices in its `choices`. Its other devices count as granted. */
static void add_request(struct packing *packing, struct planned_request *request)
{
    const struct catalog *catalog = packing->plan->catalog;
    const struct subrequest *subrequest = only_subrequest(request);
    if (!subrequest || subrequest->spec->admin_access)
        return;
    memcpy(request->choices, request->reach, catalog->words * sizeof *request->choices);
    bits_intersect(request->choices, catalog->metered, catalog->words);
    size_t metered = bits_count(request->choices, catalog->words),
           plain = bits_count(request->reach, catalog->words) - metered;
    if (plain >= request->need || !metered)
        return;
    struct kind *kind = packing->kinds, *end = kind + packing->kind_count;
    while (kind < end && !is_of_kind(packing, kind, subrequest->spec, request->choices))
        kind++;
    if (kind == packing->kinds + MAX_KINDS)
        return;
    if (kind == end) {
        struct catalog_device *first = &catalog->devices[bits_next(request->choices, catalog->words, 0)];
        packing->kinds[packing->kind_count++] =
            (struct kind){subrequest->spec, request->choices, .size = size_of(first, subrequest->spec)};
    }
    kind->need += request->need - (uint32_t)plain;
    kind->requests++;
}

static int compare_sizes(const void *left, const void *right)
{
    const struct kind *a = left, *b = right;
    return a->size != b->size ? (a->size < b->size) - (a->size > b->size)
                              : (a->reach > b->reach) - (a->reach < b->reach);
}

/* Leaves out the smallest kinds if that number would not fit in 64 bits beside a family's. */
static void number_needs(struct packing *packing)
{
    uint64_t place = MAX_FAMILIES;
    for (size_t i = 0; i < packing->kind_count; i++) {
        struct kind *kind = &packing->kinds[i];
        kind->place = place;
        if (__builtin_mul_overflow(place, kind->need + 1, &place))
            packing->kind_count = i;
        else
            packing->needs += kind->place * kind->need;
    }
}

/* A supply that all the offers use gives no more of them than its least amount goes into what is left. */
static uint32_t most_of(const struct packing *packing, const struct offer *offers, size_t count,
                        uint32_t most)
{
    for (size_t use = 0; count && use < count_uses(offers); use++) {
        struct draw least = use_of(offers, use);
        for (const struct offer *offer = offers + 1; least.amount && offer < offers + count; offer++) {
            size_t at = count_uses(offer);
            while (at && use_of(offer, at - 1).supply != least.supply)
                at--;
            least.amount = at ? MIN(least.amount, use_of(offer, at - 1).amount) : 0;
        }
        dra_nanos left = MAX(supply_left(least.supply, packing->tiers), 0);
        if (least.amount * most > left)
            most = (uint32_t)(left / least.amount);
    }
    return most;
}

/* Lists a family's offers, and bounds what it can give by itself. False when out of memory.
 */
static bool add_family(struct packing *packing, struct catalog_device *first_device)
{
    struct family *family = ARENA_PUSH(packing->arena, packing->families, packing->family_count);
    if (!family || !(family->bounds = ARENA_NEW(packing->arena, struct bound, packing->kind_count)))
        return false;
    for (size_t i = 0; i < packing->kind_count; i++) {
        struct kind *kind = &packing->kinds[i];
        size_t first = family->count;
        uint32_t offered = 0;
        for (struct catalog_device *device = first_device; device; device = device->next_in_family) {
            if (!bits_has(kind->reach, (size_t)(device - packing->plan->catalog->devices)))
                continue;
            struct offer *offer = ARENA_PUSH(packing->arena, family->offers, family->count);
            struct dra_quantity *amounts =
                device->shareable ? ARENA_NEW(packing->arena, struct dra_quantity, device->capacity_count)
                                  : NULL;
            if (!offer || (device->shareable && !amounts))
                return false;
            *offer =
                (struct offer){kind, device, amounts,
                               amounts ? kind->requests * device_amounts(device, kind->spec, amounts) : 1};
            offered += offer->left;
        }
        uint32_t alone = offered ? most_of(packing, family->offers + first, family->count - first,
                                           MIN(offered, kind->need))
                                 : 0;
        uint32_t together = alone + (i ? family->bounds[i - 1].with_larger : 0);
        family->bounds[i] = (struct bound){
            alone, alone && first ? most_of(packing, family->offers, family->count, together) : together};
    }
    packing->plan->packing_steps -= (int64_t)family->count;
    return true;
}

/* False if there are too many, or when out of memory. */
static bool list_families(struct packing *packing)
{
    struct claim_plan *plan = packing->plan;
    const struct catalog *catalog = plan->catalog;
    uint64_t *firsts = memset(plan->spare, 0, catalog->words * sizeof *plan->spare);
    for (size_t i = 0; i < packing->kind_count; i++) {
        FOR_EACH_BIT (device, packing->kinds[i].reach, catalog->words)
            bits_set(firsts, (size_t)(catalog->devices[device].family - catalog->devices));
    }
    if (bits_count(firsts, catalog->words) > MAX_FAMILIES)
        return false;
    FOR_EACH_BIT (device, firsts, catalog->words) {
        if ((plan->out_of_memory |= !add_family(packing, &catalog->devices[device])))
            return false;
    }
    for (size_t at = packing->family_count - 1; at > 0; at--) {
        for (size_t i = 0; i < packing->kind_count; i++) {
            packing->families[at - 1].bounds[i].alone += packing->families[at].bounds[i].alone;
            packing->families[at - 1].bounds[i].with_larger += packing->families[at].bounds[i].with_larger;
        }
    }
    return true;
}

/* plan->matched has the exclusive devices that are packed. */
static bool can_take(const struct packing *packing, const struct offer *offer)
{
    const struct catalog_device *device = offer->device;
    return offer->kind->need && offer->left &&
           (device->shareable
                ? capacity_suffices(device, offer->amounts, packing->tiers)
                : !bits_has(packing->plan->matched, (size_t)(device - packing->plan->catalog->devices))) &&
           counters_suffice(device, packing->tiers);
}

static void count_offer(struct packing *packing, struct offer *offer, int change)
{
    offer->left -= (uint32_t)change;
    offer->kind->need -= (uint32_t)change;
    packing->needs -= (uint64_t)change * offer->kind->place;
    bits_assign(packing->plan->matched, (size_t)(offer->device - packing->plan->catalog->devices),
                change > 0);
    device_count_choice(offer->device, offer->amounts, packing->tiers, change);
}

static bool pack_from(struct packing *packing, size_t index);

/* Takes further offers from `first` on. It goes on to the next family only when this one takes no more. */
static bool fill(struct packing *packing, size_t index, size_t first)
{
    const struct family *family = &packing->families[index];
    packing->plan->packing_steps -= 1 + (int64_t)family->count / 4;
    if (!packing->needs || packing->plan->packing_steps < 0)
        return true;
    bool is_full = true;
    for (size_t i = first; i < family->count; i++) {
        if (!can_take(packing, &family->offers[i]))
            continue;
        is_full = false;
        count_offer(packing, &family->offers[i], 1);
        bool packed = fill(packing, index, i);
        count_offer(packing, &family->offers[i], -1);
        if (packed)
            return true;
    }
    for (size_t i = 0; is_full && i < first; i++)
        is_full = !can_take(packing, &family->offers[i]);
    return is_full && pack_from(packing, index + 1);
}

static bool pack_from(struct packing *packing, size_t index)
{
    if (index == packing->family_count)
        return false;
    const struct bound *bounds = packing->families[index].bounds;
    uint32_t need_so_far = 0;
    for (size_t i = 0; i < packing->kind_count; i++) {
        need_so_far += packing->kinds[i].need;
        if (packing->kinds[i].need > bounds[i].alone || need_so_far > bounds[i].with_larger)
            return false;
    }
    uint64_t state = packing->needs + index,
             slot = state * UINT64_C(0x9e3779b97f4a7c15) >> (64 - MEMORY_BITS);
    if (packing->dead_ends && packing->dead_ends[slot] == state)
        return false;
    if (fill(packing, index, 0))
        return true;
    if (!packing->dead_ends && !(packing->dead_ends = ARENA_NEW(packing->arena, uint64_t, 1U << MEMORY_BITS)))
        return packing->plan->out_of_memory = true;
    packing->dead_ends[slot] = state;
    return false;
}

bool can_pack(struct claim_plan *plan, struct planned_request *const *requests, size_t count)
{
    if (!plan->catalog->has_metered || plan->packing_steps <= 0)
        return true;
    struct packing packing = {plan, &plan->catalog->scratch, tiers_of(plan)};
    for (size_t i = 0; i < count; i++)
        add_request(&packing, requests[i]);
    if (!packing.kind_count || (packing.kind_count == 1 && packing.kinds->need == 1))
        return true;
    qsort(packing.kinds, packing.kind_count, sizeof *packing.kinds, compare_sizes);
    number_needs(&packing);
    arena_reset(packing.arena);
    memset(plan->matched, 0, plan->catalog->words * sizeof *plan->matched);
    int64_t steps = plan->packing_steps;
    bool may_fit = !list_families(&packing) || pack_from(&packing, 0);
    plan->steps -= steps - plan->packing_steps;
    return may_fit;
}
