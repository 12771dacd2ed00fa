/* The causes of a claim that cannot be allocated. */
#include "admit/plan/causes/diagnosis.h"

/* "claim/request", or the claim alone; or the extended resource that the request is for. */
static const char *name_request(berth_plan *plan, const char *claim, const char *request)
{
    const struct extended_claim *extended = &plan->pod->extended_claim;
    if (claim && strcmp(claim, BERTH_EXTENDED_RESOURCE_CLAIM) == 0) {
        for (EACH_OF(mapping, extended->mappings, extended->mapping_count))
            if (!request || strcmp(mapping->request, request) == 0)
                return mapping->resource;
    }
    if (!claim || !request)
        return claim ? claim : plan->pod->claims[0].name;
    const char *name = arena_printf(plan->arena, "%s/%s", claim, request);
    return plan_had_memory(plan, name) ? name : claim;
}

static void note_users(berth_plan *plan, const struct claim_filter_step *step,
                       struct berth_evidence *evidence)
{
    for (EACH_OF(device, step->occupants, step->occupant_count))
        for (EACH_OF(uid, device->pod_uids, device->pod_count))
            plan_append(plan, &evidence->users, &evidence->user_count,
                        &(struct claim_user){*uid, device->numa}, sizeof(struct claim_user));
}

static int compare_users(const void *a, const void *b)
{
    return strcmp((*(const struct claim_user *const *)a)->pod_uid,
                  (*(const struct claim_user *const *)b)->pod_uid);
}

static void note_filter_steps(berth_plan *plan, const struct claim_shortage *shortage,
                              struct berth_evidence *evidence)
{
    for (EACH_OF(step, shortage->filter_steps, shortage->filter_step_count)) {
        bool binds_others = step->kind >= CLAIM_FILTER_CONSTRAINT && evidence->mechanism == REQUESTS_COMPETE;
        if (!step->device_count && !binds_others)
            continue;
        struct filter_step_digest digest = {step->kind, step->text, step->device_count};
        for (size_t at = 0; at < MIN(step->device_count, COUNT_OF(digest.first_names)); at++)
            digest.first_names[at] = step->devices[at].name;
        plan_append(plan, &evidence->filter_steps, &evidence->filter_step_count, &digest, sizeof digest);
        note_users(plan, step, evidence);
    }
    if (evidence->user_count && plan->status == BERTH_OK)
        qsort((void *)evidence->users, evidence->user_count, sizeof *evidence->users, compare_users);
}

static bool has_unavailable_match(const struct claim_shortage *shortage)
{
    for (size_t i = 0; i < shortage->filter_step_count; i++)
        if (shortage->filter_steps[i].kind > CLAIM_FILTER_SELECTOR && shortage->filter_steps[i].device_count)
            return true;
    return false;
}

static enum mechanism name_shortage(const struct claim_shortage *shortage)
{
    if (!shortage->offered)
        return NO_DEVICES_OFFERED;
    if (!shortage->wanted && has_unavailable_match(shortage))
        return NOT_ALL_MATCHES_FREE;
    return shortage->left < MAX(shortage->wanted, 1) ? TOO_FEW_MATCH : REQUESTS_COMPETE;
}

static void note_shortage(struct diagnosis *diagnosis, const char *claim,
                          const struct claim_shortage *shortage)
{
    struct finding *finding =
        note_finding(diagnosis, name_shortage(shortage), BERTH_WHOLE_POD,
                     name_request(diagnosis->plan, claim, shortage->request), shortage->wanted);
    finding->cause.available = (int64_t)shortage->left;
    finding->evidence.unit = UNIT_CLAIMED_DEVICES;
    finding->evidence.other = shortage->class_name;
    finding->evidence.availability.capacity = (int64_t)shortage->offered;
    note_filter_steps(diagnosis->plan, shortage, &finding->evidence);
}

void check_claims(struct diagnosis *diagnosis)
{
    static const enum mechanism by_problem[] = {
        [CLAIM_MISSING_CLAIM] = NO_SUCH_CLAIM,    [CLAIM_MISSING_TEMPLATE] = NO_SUCH_TEMPLATE,
        [CLAIM_MISSING_CLASS] = NO_SUCH_CLASS,    [CLAIM_TOO_FEW_DEVICES] = TOO_FEW_MATCH,
        [CLAIM_UNAVAILABLE] = CLAIM_OUT_OF_REACH, [CLAIM_OUT_OF_STEPS] = CLAIM_SEARCH_TOO_LONG,
        [CLAIM_INVALID] = CLAIM_AT_FAULT};
    berth_plan *plan = diagnosis->plan;
    struct claim_failure failure;
    struct claim_shortage *shortages;
    size_t count;
    if (!plan_note(plan, claim_plan_failure(plan->claims.plan, &failure, plan->error)) ||
        !plan_note(plan, claim_plan_shortages(plan->claims.plan, &shortages, &count, plan->error)))
        return;
    for (size_t i = 0; i < count; i++)
        note_shortage(diagnosis, failure.claim, &shortages[i]);
    if (count)
        return;
    struct finding *finding =
        note_finding(diagnosis, by_problem[failure.problem], BERTH_WHOLE_POD,
                     name_request(plan, failure.claim, failure.request), failure.wanted);
    finding->cause.detail = failure.detail;
    finding->evidence.other = failure.subject;
}
