/* matchAttribute and distinctAttribute: which devices a constraint still allows. */
#include "devicemgr/claims/claim_plan.h"

void constraint_reset(const struct claim_plan *plan, struct constraint *constraint)
{
    constraint->pick_count = 0;
    constraint->group = constraint->distinct || constraint->grouping->values ? NO_SINGLE_GROUP : 0;
    if (constraint->group)
        memcpy(constraint->members, constraint->grouping->present, plan->catalog->words * sizeof(uint64_t));
}

static void allow_group(struct constraint *constraint, uint32_t group, bool allowed)
{
    const struct grouping *grouping = constraint->grouping;
    for (uint32_t i = grouping->ends[group - 1]; i < grouping->ends[group]; i++)
        bits_assign(constraint->members, grouping->members[i], allowed);
}

void constraint_bind(const struct claim_plan *plan, struct constraint *constraint, uint32_t group)
{
    constraint->group = group;
    memset(constraint->members, 0, plan->catalog->words * sizeof(uint64_t));
    allow_group(constraint, group, true);
}

bool group_has_value(const struct grouping *grouping, uint32_t group, const struct cel_value *value)
{
    const struct cel_value *values;
    for (size_t left = dra_attribute_values(grouping->values[group], &values); left; left--) {
        if (dra_attribute_compare(values++, value) == 0)
            return true;
    }
    return false;
}

/* Of lists, matchAttribute wants one value that all have, and distinctAttribute none that two have. */
static bool allows_list(const struct constraint *constraint, uint32_t group)
{
    const struct cel_value *values;
    for (size_t left = dra_attribute_values(constraint->grouping->values[group], &values); left;
         left--, values++) {
        uint32_t having = 0;
        for (uint32_t i = 0; i < constraint->pick_count; i++)
            having += group_has_value(constraint->grouping, constraint->picked_groups[i], values);
        if (constraint->distinct ? having > 0 : having == constraint->pick_count)
            return !constraint->distinct;
    }
    return constraint->distinct;
}

/* After a pick of `group` came or went. */
static void update_members(const struct claim_plan *plan, struct constraint *constraint, uint32_t group,
                           bool came)
{
    if (constraint->grouping->values) {
        for (uint32_t other = 1; other <= constraint->grouping->group_count; other++)
            allow_group(constraint, other, allows_list(constraint, other));
    } else if (constraint->distinct) {
        allow_group(constraint, group, !came);
    } else if (came && constraint->pick_count == 1) {
        constraint_bind(plan, constraint, group);
    } else if (!constraint->pick_count) {
        constraint->group = 0;
    }
}

void constraint_add_pick(const struct claim_plan *plan, struct constraint *constraint, size_t device)
{
    uint32_t group = constraint->picked_groups[constraint->pick_count++] =
        constraint->grouping->group_of[device];
    update_members(plan, constraint, group, true);
}

void constraint_remove_pick(const struct claim_plan *plan, struct constraint *constraint)
{
    update_members(plan, constraint, constraint->picked_groups[--constraint->pick_count], false);
}

void count_groups(struct claim_plan *plan, const struct grouping *grouping, const uint64_t *devices)
{
    memset(plan->counts, 0, (grouping->group_count + 1) * sizeof *plan->counts);
    for (size_t word = 0; word < plan->catalog->words; word++) {
        for (uint64_t left = devices[word]; left; left &= left - 1)
            plan->counts[grouping->group_of[word * 64 + (size_t)__builtin_ctzll(left)]]++;
    }
}
