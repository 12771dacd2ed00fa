/* Counters and capacities: what holds and choices use of them, and whether a device has room for more. */
#include "devicemgr/claims/catalog.h"

static void count_draws(struct catalog_device *device, enum tier tier, int change)
{
    for (size_t i = 0; i < device->draw_count; i++) {
        struct supply *supply = device->draws[i].supply;
        device->pool->overdrawn -= supply->used[HELD] > supply->limit;
        supply->used[tier] += change * device->draws[i].amount;
        device->pool->overdrawn += supply->used[HELD] > supply->limit;
    }
}

static void count_share(struct catalog_device *device, const berth_claimed_device *share, enum tier tier,
                        int change)
{
    device->shares[tier] += (uint32_t)change;
    for (size_t i = 0; i < share->consumed_capacity_count; i++) {
        for (size_t at = 0; at < device->capacity_count; at++) {
            struct supply *supply = &device->capacities[at];
            if (strcmp(supply->name, share->consumed_capacity[i]->name) != 0)
                continue;
            /* A host may restore anything. What is no amount counts as all there is. */
            struct quantity amount;
            bool is_valid =
                quantity_parse(share->consumed_capacity[i]->quantity, &amount, NULL) == BERTH_OK &&
                amount.nanos >= 0;
            supply->used[tier] += change * (is_valid ? amount.nanos : supply->limit);
        }
    }
}

static bool is_share(const struct catalog *catalog, const berth_claimed_device *claimed)
{
    return claimed->share_id && catalog->behaviour->has[GATE_DRA_CONSUMABLE_CAPACITY];
}

/* The device that a result holds; an admin's holds none. */
static struct catalog_device *held_by(const struct catalog *catalog, const berth_claimed_device *claimed)
{
    size_t index = claimed->admin_access ? NO_DEVICE : catalog_find(catalog, claimed);
    return index == NO_DEVICE ? NULL : &catalog->devices[index];
}

void catalog_count_user(struct catalog *catalog, const berth_claim_allocation *allocation, enum tier tier,
                        int change)
{
    for (size_t i = 0; catalog && i < allocation->device_count; i++) {
        struct catalog_device *device = held_by(catalog, allocation->devices[i]);
        if (!device)
            continue;
        size_t index = (size_t)(device - catalog->devices);
        bool was_used = device->holders[tier] || device->shares[tier];
        if (is_share(catalog, allocation->devices[i])) {
            count_share(device, allocation->devices[i], tier, change);
            bits_set(catalog->special, index);
        } else {
            device->holders[tier] += (uint32_t)change;
        }
        if (was_used != (device->holders[tier] || device->shares[tier]))
            count_draws(device, tier, change);
        bits_assign(catalog->held, index, device->holders[HELD]);
        /* A first share that overdraws the counters lets further shares in, where none could be had. */
        catalog->releases += tier == HELD && (change < 0 || device->pool->overdrawn);
    }
}

bool catalog_has_room_for(struct catalog *catalog, const berth_claim_allocation *allocation)
{
    for (size_t i = 0; i < allocation->device_count; i++) {
        const struct catalog_device *device = held_by(catalog, allocation->devices[i]);
        if (device &&
            (device->holders[HELD] || (device->shares[HELD] && !is_share(catalog, allocation->devices[i]))))
            return false;
    }
    bool has_room = true;
    catalog_count_user(catalog, allocation, HELD, 1);
    for (size_t i = 0; i < allocation->device_count; i++) {
        const struct catalog_device *device = held_by(catalog, allocation->devices[i]);
        for (size_t at = 0; device && at < device->capacity_count; at++)
            has_room &= supply_left(&device->capacities[at], BY_HOLDS) >= 0;
        for (size_t at = 0; device && at < device->draw_count; at++)
            has_room &= supply_left(device->draws[at].supply, BY_HOLDS) >= 0;
    }
    catalog_count_user(catalog, allocation, HELD, -1);
    return has_room;
}

bool device_amounts(const struct catalog_device *device, const struct dra_alternative *spec,
                    struct dra_quantity *amounts)
{
    size_t named = 0;
    for (size_t i = 0; i < device->capacity_count; i++) {
        const struct dra_quantity *asked = dra_quantity_named(spec->capacity, device->capacities[i].name);
        named += asked != NULL;
        if (!dra_capacity_amount(&device->device->capacities[i], asked, &amounts[i]))
            return false;
        amounts[i].name = device->capacities[i].name;
    }
    return named == spec->capacity.count;
}

bool capacity_suffices(const struct catalog_device *device, const struct dra_quantity *amounts,
                       unsigned tiers)
{
    for (size_t i = 0; i < device->capacity_count; i++) {
        if (amounts[i].nanos > supply_left(&device->capacities[i], tiers))
            return false;
    }
    return true;
}

/* A shared device draws on its counters once, with its first share. */
static bool has_drawn(const struct catalog_device *device, unsigned tiers)
{
    return device->shareable &&
           ((tiers & BY_HOLDS && device->shares[HELD]) || (tiers & BY_CHOICES && device->shares[CHOSEN]));
}

bool counters_suffice(const struct catalog_device *device, unsigned tiers)
{
    if (!device->device->consumes.count || has_drawn(device, tiers))
        return true;
    for (size_t i = 0; i < device->draw_count; i++) {
        if (device->draws[i].amount > supply_left(device->draws[i].supply, tiers))
            return false;
    }
    return !(tiers & BY_HOLDS && device->pool->overdrawn);
}

void device_count_choice(struct catalog_device *device, const struct dra_quantity *amounts, unsigned tiers,
                         int change)
{
    device->shares[CHOSEN] -= device->shareable && change < 0;
    if (!has_drawn(device, tiers))
        count_draws(device, CHOSEN, change);
    device->shares[CHOSEN] += device->shareable && change > 0;
    for (size_t i = 0; device->shareable && i < device->capacity_count; i++)
        device->capacities[i].used[CHOSEN] += change * amounts[i].nanos;
}
