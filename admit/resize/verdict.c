/* The verdict on a pod's resize, and its causes. */
#include <string.h>

#include "admit/plan/causes/mechanisms.h"
#include "admit/resize/trial.h"
#include "base/unknowns.h"

struct resize_cause *trial_refuse(struct trial *trial, berth_resize_state verdict, enum mechanism mechanism,
                                  size_t part, const char *resource, int64_t asked)
{
    const berth_decision *decision = &trial->held->decision;
    struct resize_cause *made = ARENA_NEW(trial->arena, struct resize_cause, 1);
    const berth_cause **slot = made ? ARENA_PUSH(trial->arena, trial->causes, trial->cause_count) : NULL;
    if (slot)
        *slot = &made->cause;
    else
        made = &trial->spare;
    trial->out_of_memory |= !slot;
    trial->verdict = verdict;
    made->cause =
        (berth_cause){.size = sizeof made->cause,
                      .kind = mechanisms[mechanism].kind,
                      .container = part < decision->container_count ? decision->containers[part]->name : NULL,
                      .resource = resource,
                      .asked = asked,
                      .evidence = &made->evidence};
    made->evidence = (struct berth_evidence){mechanism, unit_of_resource(resource), .figure = NO_FIGURE,
                                             .other = decision->uid};
    return made;
}

void trial_refuse_change(struct trial *trial, size_t part, size_t kind, const char *why)
{
    const struct part_sizes *sizes = &trial->sizes->parts[part];
    struct resize_cause *made = trial_refuse(trial, BERTH_RESIZE_INFEASIBLE, RESIZE_OF_PINNED, part,
                                             resizable_names[kind], sizes->wanted.request[kind]);
    made->evidence.figure = sizes->allocated.request[kind];
    made->cause.detail = why;
}

static void refuse_unsupported(struct trial *trial, size_t part, const char *what)
{
    const char *why =
        arena_printf(trial->arena, "kubelet 1.%d %s", trial->node->config->behaviour.minor, what);
    trial->out_of_memory |= !why;
    trial_refuse(trial, BERTH_RESIZE_INFEASIBLE, RESIZE_UNSUPPORTED, part, "resize", 0)->cause.detail = why;
}

/* Whether a static manager keeps the pod's requests of this kind from changing. */
static bool is_fixed(const struct trial *trial, size_t kind)
{
    const berth_config *config = trial->node->config;
    const bool *has = config->behaviour.has;
    bool is_static = kind == RESOURCE_CPU ? config->static_cpu : config->static_memory;
    bool lifted = has[kind == RESOURCE_CPU ? GATE_RESIZE_EXCLUSIVE_CPUS : GATE_RESIZE_EXCLUSIVE_MEMORY];
    return trial->sizes->guaranteed && is_static &&
           (!lifted || node_enforces(trial->node) || !config->kubelet_policy);
}

static void check_support(struct trial *trial)
{
    const struct berth_sizes *sizes = trial->sizes;
    const bool *has = trial->node->config->behaviour.has;
    size_t whole = sizes->container_count;
    if (!has[GATE_RESIZE])
        refuse_unsupported(trial, whole, "has the gate InPlacePodVerticalScaling off");
    else if (sizes->pod_level && !has[GATE_RESIZE_POD_LEVEL])
        refuse_unsupported(trial, whole,
                           "resizes no pod with spec.resources, since it does not have the gate "
                           "InPlacePodLevelResourcesVerticalScaling on");
    else if (has[RULE_PINNED_POD_NEVER_RESIZES] && !trial->node->policy.table.resizes_cpus &&
             (is_fixed(trial, RESOURCE_CPU) || is_fixed(trial, RESOURCE_MEMORY)))
        refuse_unsupported(trial, whole, "resizes no Guaranteed pod under a static CPU or memory manager");
    for (size_t i = 0; !trial->cause_count && i < whole; i++)
        if (sizes->parts[i].role == BERTH_ROLE_INIT && part_is_resized(&sizes->parts[i]) &&
            !has[GATE_RESIZE_INIT_CONTAINERS])
            refuse_unsupported(trial, i,
                               "resizes no init container, since it does not have the gate "
                               "InPlacePodVerticalScalingInitContainers on");
}

static bool request_changes(const struct part_sizes *part, size_t kind)
{
    return part->wanted.request[kind] != part->allocated.request[kind];
}

static void check_pinned(struct trial *trial)
{
    static const char *const why[] = {[RESOURCE_CPU] = "the pod is Guaranteed, and under cpuManagerPolicy "
                                                       "static no cpu request of such a pod changes in place",
                                      [RESOURCE_MEMORY] =
                                          "the pod is Guaranteed, and under memoryManagerPolicy Static no "
                                          "memory request of such a pod changes in place"};
    const struct berth_sizes *sizes = trial->sizes;
    const berth_placement *pool = trial->held->decision.pool;
    FOR_EACH_RESIZABLE (kind) {
        for (size_t i = 0; is_fixed(trial, kind) && i < sizes->container_count; i++) {
            if (!request_changes(&sizes->parts[i], kind))
                continue;
            if (kind == RESOURCE_CPU && trial->node->policy.table.resizes_cpus)
                check_new_cpu_count(trial, i);
            else
                trial_refuse_change(trial, i, kind, why[kind]);
        }
        /* The kubelet lets this through, and leaves the pool as it is. */
        bool has_pool = pool && (kind == RESOURCE_CPU ? pool->cpus.count : pool->block_count);
        if (has_pool && !trial->node->config->kubelet_policy &&
            request_changes(&sizes->parts[sizes->container_count], kind))
            trial_refuse_change(trial, sizes->container_count, kind, "a pod's pool keeps its size");
    }
}

static void note_excess(struct trial *trial, const struct fit_entry *others, int64_t asked)
{
    bool never = asked > others->allocatable;
    bool waits = !never || trial->node->config->behaviour.has[RULE_OVERSIZED_RESIZE_WAITS] ||
                 (strcmp(others->name, "cpu") != 0 && strcmp(others->name, "memory") != 0);
    berth_resize_state verdict =
        waits && trial->verdict != BERTH_RESIZE_INFEASIBLE ? BERTH_RESIZE_DEFERRED : BERTH_RESIZE_INFEASIBLE;
    struct resize_cause *made =
        trial_refuse(trial, verdict, never ? RESIZE_BEYOND_NODE : RESIZE_WAITS_FOR_ROOM, BERTH_WHOLE_POD,
                     others->name, asked);
    made->cause.available = MAX(0, others->allocatable - others->requested);
    made->evidence.availability =
        (struct availability){.capacity = others->allocatable, .held = others->requested};
}

/* The new spec against the other pods, as they count. */
static void check_fit(struct trial *trial)
{
    const berth_decision *held = &trial->held->decision;
    berth_decision wanted = *held;
    struct fit others = trial->node->fit;
    others.entries = arena_copy(trial->arena, others.entries, others.count * sizeof *others.entries);
    if (!others.entries || !sum_into_requests(&wanted, SUM_WANTED, trial->arena)) {
        trial->out_of_memory = true;
        return;
    }
    fit_charge(&others, held->requests, held->request_count, -1);
    for (EACH_OF(request, wanted.requests, wanted.request_count)) {
        const struct fit_entry *entry = fit_find(&others, (*request)->resource);
        if (entry && !fit_has_room(entry, (*request)->amount))
            note_excess(trial, entry, (*request)->amount);
    }
    if (!trial->cause_count && !fit_has_room(&others.entries[0], 1))
        trial_refuse(trial, BERTH_RESIZE_DEFERRED, RESIZE_WAITS, BERTH_WHOLE_POD, "pods", 1)->cause.detail =
            "the node holds more pods than it allows";
}

/* Faults of the kubelet, whose managers see the pod as if it were new. */
static void check_managers_again(struct trial *trial)
{
    const berth_decision *held = &trial->held->decision;
    const struct cpu_manager *cpus = &trial->node->cpus;
    size_t free = cpu_count_on_unreserved_cores(cpus, &cpus->state);
    bool shares = false;
    for (size_t i = 0; i < held->container_count; i++) {
        size_t count = held->containers[i]->cpus.count;
        shares |= held->containers[i]->pod_shared_cpus.count > 0;
        if (cpus->options.full_pcpus_only && count > free)
            trial_refuse(trial, BERTH_RESIZE_DEFERRED, RESIZE_WAITS_FOR_CORES, i, "cpu",
                         1000 * (int64_t)count)
                ->cause.available = 1000 * (int64_t)free;
    }
    if (shares)
        trial_refuse(trial, BERTH_RESIZE_DEFERRED, RESIZE_WAITS, BERTH_WHOLE_POD, "cpu", 0)->cause.detail =
            "the kubelet fails to admit a pod again if a container shares its CPU pool; recreate the pod "
            "with the new amounts";
}

berth_status resize_try(berth_node *node, const struct admitted_pod *held, struct arena *arena,
                        struct trial *trial, berth_error *error)
{
    *trial = (struct trial){
        node, held, held->decision.sizes, arena, BERTH_RESIZE_ACCEPTED, held->decision.containers};
    if (!sizes_are_pending(trial->sizes))
        return BERTH_OK;
    if (!is_behind_kubelet(node))
        check_support(trial);
    if (!is_behind_kubelet(node) && !trial->cause_count)
        check_pinned(trial);
    if (!trial->cause_count)
        check_fit(trial);
    if (trial->verdict != BERTH_RESIZE_INFEASIBLE && node->policy.table.resizes_cpus)
        find_new_cpus(trial);
    else if (trial->verdict != BERTH_RESIZE_INFEASIBLE && node->config->kubelet_policy &&
             !is_behind_kubelet(node))
        check_managers_again(trial);
    return trial->out_of_memory ? FAIL_MEMORY(error) : BERTH_OK;
}

/* A verdict that rests on the fit check is only as certain as the node's amounts, and the other pods'. */
static bool bears_on_fit(const berth_node *node, const berth_unknown *unknown, const berth_decision *held)
{
    if (unknown->kind == BERTH_UNKNOWN_PLACE || unknown->kind == BERTH_UNKNOWN_HELD)
        return node->policy.table.resizes_cpus && unknown_touches(unknown, "cpu");
    FOR_EACH_RESIZABLE (kind) {
        const struct fit_entry *entry = fit_find(&node->fit, resizable_names[kind]);
        int64_t more =
            sizes_sum(held->sizes, kind, SUM_WANTED) - sizes_sum(held->sizes, kind, node_counted_sum(node));
        int64_t left = MAX(0, entry->allocatable - entry->requested) - more;
        if (unknown_touches(unknown, entry->name) && is_within_margin(unknown, left))
            return true;
    }
    return false;
}

static bool note_lifted_gate(const struct trial *trial, size_t kind, berth_unknowns *unknowns)
{
    const berth_config *config = trial->node->config;
    if (!trial->sizes->guaranteed || !(kind == RESOURCE_CPU ? config->static_cpu : config->static_memory) ||
        is_fixed(trial, kind))
        return true;
    const char *message = arena_printf(
        trial->arena,
        "the gate %s is on, which berth does not follow; the pod is taken to keep what is pinned",
        feature_name(kind == RESOURCE_CPU ? GATE_RESIZE_EXCLUSIVE_CPUS : GATE_RESIZE_EXCLUSIVE_MEMORY));
    return unknowns_add(unknowns, trial->arena, &(berth_unknown){.message = message});
}

static bool list_unknowns(const struct trial *trial, berth_unknowns *unknowns)
{
    const berth_decision *held = &trial->held->decision;
    berth_unknowns lists[NODE_UNKNOWN_LISTS + 1] = {trial->node->guesses};
    node_unknown_lists(trial->node, lists + 1);
    bool by_rule = trial->cause_count && trial->causes[0]->kind == BERTH_CAUSE_RESIZE;
    bool kept = true;
    for (EACH_OF(list, lists, COUNT_OF(lists)))
        for (EACH_OF(item, list->items, list->count))
            if ((!by_rule || (*item)->kind == BERTH_UNKNOWN_ANYTHING) &&
                bears_on_fit(trial->node, *item, held))
                kept &= unknowns_add(unknowns, trial->arena, *item);
    return kept && note_lifted_gate(trial, RESOURCE_CPU, unknowns) &&
           note_lifted_gate(trial, RESOURCE_MEMORY, unknowns);
}

berth_status resize_describe(berth_node *node, const struct admitted_pod *held,
                             const berth_decision **decision, berth_error *error)
{
    if (held->decision.resize == BERTH_RESIZE_NONE || !held->decision.sizes) {
        *decision = &admitted_pod_retain(&held->decision)->decision;
        return BERTH_OK;
    }
    CLEANUP(arena_free) struct arena arena = {0};
    struct trial trial;
    TRY(resize_try(node, held, &arena, &trial, error));
    berth_decision draft = held->decision;
    if (resize_is_pending(&draft) && !trial.cause_count)
        trial_refuse(&trial, draft.resize, RESIZE_WAITS, BERTH_WHOLE_POD, "resize", 0)->cause.detail =
            "there is room now, and it is tried again when a pod next ends, shrinks or asks for a resize";
    draft.causes = trial.causes;
    draft.cause_count = trial.cause_count;
    draft.unknowns = (berth_unknowns){0};
    bool kept = !trial.out_of_memory && (node_enforces(node) || list_unknowns(&trial, &draft.unknowns));
    struct admitted_pod *described = kept ? admitted_pod_new(&draft) : NULL;
    if (!described)
        return FAIL_MEMORY(error);
    *decision = &described->decision;
    return BERTH_OK;
}
