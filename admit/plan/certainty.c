/* Which unknowns bear on a plan. When in doubt, one does. */
#include "admit/plan/plan.h"
#include "kube/pod_check.h"

enum {
    PLAN_LIST_COUNT = NODE_UNKNOWN_LISTS + 2
};

static const char claims[] = "claims";

static bool is_extended(const char *resource)
{
    return strchr(resource, '/');
}

/* Whether a manager, and not just the fit check, gives the pod this resource. */
static bool is_exclusive(const berth_plan *plan, const char *resource)
{
    if (resource == claims || is_extended(resource))
        return true;
    for (EACH_OF(wants, plan->wants, plan->pod->container_count)) {
        if (wants->cpus && strcmp(resource, "cpu") == 0)
            return true;
        for (EACH_OF(want, wants->memory.items, wants->memory.count))
            if (strcmp(want->name, resource) == 0)
                return true;
    }
    return false;
}

/* What is free after the request; negative when the node is short. */
static int64_t left_after(const berth_plan *plan, berth_amount request)
{
    const struct fit_entry *entry = fit_find(&plan->node->fit, request.resource);
    return (entry ? MAX(entry->allocatable - entry->requested, 0) : 0) - request.amount;
}

static bool may_change_fit(const berth_plan *plan, const berth_unknown *unknown, berth_amount request)
{
    if (plan->refusal.stage != NOT_REFUSED && plan->refusal.stage < REFUSED_BY_FIT)
        return false;
    if (unknown->margin && !fit_find(&plan->node->fit, request.resource) &&
        fit_ignores(plan->node, request.resource))
        return false;
    return is_within_margin(unknown, left_after(plan, request));
}

/* The kubelet's policies do not place claims, and its policy none does not place devices. */
static bool place_counts(const berth_plan *plan, berth_amount request)
{
    const berth_config *config = plan->node->config;
    if (request.resource == claims)
        return !config->kubelet_policy;
    if (is_extended(request.resource) && config->kubelet_policy &&
        strcmp(config->topology_policy, "none") == 0)
        return false;
    return plan->refusal.stage == NOT_REFUSED || left_after(plan, request) >= 0;
}

typedef bool request_test(const berth_plan *plan, const berth_unknown *unknown, berth_amount request);

static bool bears_on_verdict(const berth_plan *plan, const berth_unknown *unknown, berth_amount request)
{
    switch (unknown->kind) {
    case BERTH_UNKNOWN_AMOUNT:
        return is_exclusive(plan, request.resource) || may_change_fit(plan, unknown, request);
    case BERTH_UNKNOWN_MORE:
        return plan->refusal.stage != NOT_REFUSED &&
               (is_exclusive(plan, request.resource) || may_change_fit(plan, unknown, request));
    case BERTH_UNKNOWN_PLACE:
        return is_exclusive(plan, request.resource) && place_counts(plan, request);
    case BERTH_UNKNOWN_HELD:
        return is_exclusive(plan, request.resource);
    case BERTH_UNKNOWN_POLICY:
        return plan->refusal.stage == NOT_REFUSED &&
               (plan->pod->info.pinned || is_extended(request.resource));
    case BERTH_UNKNOWN_REQUESTED:
        return request.resource != claims && may_change_fit(plan, unknown, request);
    default:
        return true;
    }
}

static bool bears_on_alignment(const berth_plan *plan, const berth_unknown *unknown, berth_amount request)
{
    return unknown->kind == BERTH_UNKNOWN_PLACE && is_exclusive(plan, request.resource);
}

static bool touches(const berth_node *node, const berth_unknown *unknown, const char *resource)
{
    if (unknown_touches(unknown, resource))
        return true;
    return is_extended(resource) && !fit_find(&node->fit, resource) &&
           (unknown_touches(unknown, "other-devices") ||
            (fit_ignores(node, resource) && unknown_touches(unknown, "ignored-devices")));
}

static bool passes(const berth_plan *plan, const berth_unknown *unknown, request_test *test,
                   const char *resource, int64_t amount)
{
    return touches(plan->node, unknown, resource) &&
           test(plan, unknown, (berth_amount){.resource = resource, .amount = amount});
}

/* Whether the test holds for something that the pod wants and the unknown touches. */
static bool bears(const berth_plan *plan, const berth_unknown *unknown, request_test *test)
{
    const berth_pod_info *pod = &plan->pod->info;
    if (plan->pod->claim_count && passes(plan, unknown, test, claims, 0))
        return true;
    /* The scheduler allocates claims before the kubelet sees the pod. */
    if (plan->refusal.stage == REFUSED_BY_CLAIMS && plan->pod->claim_count)
        return false;
    for (EACH_OF(request, pod->requests, pod->request_count))
        if (passes(plan, unknown, test, (*request)->resource, (*request)->amount))
            return true;
    /* Even a request for no devices has a say in the hint. */
    for (EACH_OF(devices, plan->devices, plan->device_count))
        if (!pod_effective_request(plan->pod, devices->resource->name) &&
            passes(plan, unknown, test, devices->resource->name, 0))
            return true;
    return passes(plan, unknown, test, "pods", 1);
}

/* Whether the node cannot have as much, however the unknowns turn out. */
static bool exceeds_node(const berth_plan *plan, const berth_unknowns *lists, const berth_amount *request)
{
    const struct fit_entry *entry = fit_find(&plan->node->fit, request->resource);
    if (!entry && fit_ignores(plan->node, request->resource))
        return false;
    int64_t most = entry ? entry->allocatable : 0;
    for (EACH_OF(list, lists, PLAN_LIST_COUNT)) {
        for (EACH_OF(item, list->items, list->count)) {
            berth_unknown_kind kind = (*item)->kind;
            if (kind == BERTH_UNKNOWN_PLACE || kind == BERTH_UNKNOWN_HELD || kind == BERTH_UNKNOWN_POLICY ||
                kind == BERTH_UNKNOWN_REQUESTED || !touches(plan->node, *item, request->resource))
                continue;
            most = kind == BERTH_UNKNOWN_AMOUNT && (*item)->margin ? amount_add(most, (*item)->margin)
                                                                   : INT64_MAX;
        }
    }
    return request->amount > most;
}

/* One gap in the facts may be noted as several kinds, and is listed once. */
static void list_bearing(berth_plan *plan, berth_unknowns among, request_test *test, berth_unknowns *found)
{
    for (EACH_OF(item, among.items, among.count)) {
        bool listed = false;
        for (EACH_OF(earlier, found->items, found->count))
            listed |= strcmp((*earlier)->message, (*item)->message) == 0;
        if (!listed && bears(plan, *item, test))
            plan_had_memory(plan, unknowns_add(found, plan->arena, *item));
    }
}

void plan_add_unknown(berth_plan *plan, const berth_unknown *unknown)
{
    plan_had_memory(plan, unknowns_add(&plan->unknowns, plan->arena, unknown));
}

/* An inventory that lacks a resource says that the node lacks it. Without any, nothing does. */
static void note_missing_inventory(berth_plan *plan)
{
    const berth_node *node = plan->node;
    if (node->inventory || node->reject_unknown_resources)
        return;
    for (EACH_OF(request, plan->pod->info.requests, plan->pod->info.request_count)) {
        const char *name = (*request)->resource;
        if (is_extended(name) && !fit_find(&node->fit, name))
            plan_add_unknown(
                plan,
                &(berth_unknown){
                    .kind = BERTH_UNKNOWN_AMOUNT,
                    .resources = name,
                    .message = arena_printf(
                        plan->arena,
                        "nothing says how many %s the node has, or where, so that request is left out", name),
                    .remedy = "give an inventory with --devices; `berth topology --inventory` drafts one"});
    }
}

struct certainty plan_certainty(berth_plan *plan)
{
    struct certainty found = {0};
    if (node_enforces(plan->node))
        return found;
    plan_note_gates(plan);
    note_missing_inventory(plan);
    berth_unknowns lists[PLAN_LIST_COUNT] = {plan->pod->info.unknowns, plan->unknowns};
    size_t count = node_unknown_lists(plan->node, lists + 2) + lists[0].count + lists[1].count;
    if (!count && !plan->node->guesses.count)
        return found;
    bool admitted = plan->refusal.stage == NOT_REFUSED;
    for (EACH_OF(request, plan->pod->info.requests, plan->pod->info.request_count))
        if (!admitted && exceeds_node(plan, lists, *request))
            return found;
    for (EACH_OF(list, lists, PLAN_LIST_COUNT))
        list_bearing(plan, *list, bears_on_verdict, &found.verdict);
    if (!found.verdict.count)
        list_bearing(plan, plan->node->guesses, bears_on_verdict, &found.verdict);
    for (EACH_OF(list, lists, PLAN_LIST_COUNT))
        if (admitted && !found.verdict.count && plan->node->map.count > 1)
            list_bearing(plan, *list, bears_on_alignment, &found.alignment);
    return found;
}

static bool add_guess(berth_node *node, berth_unknown guess)
{
    for (EACH_OF(item, node->guesses.items, node->guesses.count)) {
        berth_unknown *earlier = (berth_unknown *)*item;
        if (earlier->kind == guess.kind && strcmp(earlier->resources, guess.resources) == 0) {
            earlier->margin = amount_add(earlier->margin, guess.margin);
            return true;
        }
    }
    return unknowns_add(&node->guesses, &node->arena, &guess);
}

berth_status plan_note_guess(berth_plan *plan, const berth_unknown *cause)
{
    static const char prefix[] = "the verdict on an earlier pod is a guess: ";
    berth_node *node = plan->node;
    const char *message = starts_with(cause->message, prefix)
                              ? cause->message
                              : arena_printf(plan->arena, "%s%s", prefix, cause->message);
#define GUESS(kind, resource, margin)                                                                        \
    add_guess(node, (berth_unknown){0, kind, resource, message, cause->remedy, margin})
    bool kept = GUESS(BERTH_UNKNOWN_REQUESTED, "pods", 1);
    if (plan->pod->claim_count)
        kept &= GUESS(BERTH_UNKNOWN_HELD, claims, 0);
    for (EACH_OF(request, plan->pod->info.requests, plan->pod->info.request_count)) {
        const char *name = (*request)->resource;
        if (!fit_find(&node->fit, name))
            continue;
        kept &= GUESS(BERTH_UNKNOWN_REQUESTED, name, (*request)->amount);
        if (is_exclusive(plan, name))
            kept &= GUESS(BERTH_UNKNOWN_HELD, name, 0);
    }
#undef GUESS
    plan_had_memory(plan, kept);
    return plan->status;
}
