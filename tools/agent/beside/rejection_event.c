/* The words of the Event on a pod that the kubelet has rejected. */
#include <inttypes.h>
#include <string.h>

#include "tools/agent/beside/replay.h"
#include "tools/common/daemon/log.h"
#include "tools/common/play.h"

enum {
    LONGEST_PART = 400 /* so that a long cause leaves room for the fix */
};

bool is_modelled(const struct node_pod *record, const char *reason)
{
    static const char *const starts[] = {"OutOf",
                                         "PodOS",
                                         "PodLevel",
                                         "TopologyAffinityError",
                                         "SMTAlignmentError",
                                         "UnexpectedAdmissionError"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(reason, starts[i]))
            return !strstr(record->json, "rpc error:");
    return false;
}

/* Pods with the same reason and requests share a rate limit, whoever made them. */
static uint64_t rate_limit_key(const berth_pod_info *pod)
{
    CLEANUP(text_free) struct text words = {0};
    text_puts(&words, pod->kubelet_reason);
    for (size_t i = 0; i < pod->request_count; i++)
        text_printf(&words, " %s=%" PRId64, pod->requests[i]->resource, pod->requests[i]->amount);
    return hash_bytes(text_string(&words), words.length);
}

static void put_sentence(struct text *text, const char *opening, const char *words)
{
    text_printf(text, "%s%s%.*s", text->length ? " " : "", opening, LONGEST_PART, words);
    if (strlen(words) > LONGEST_PART)
        text_puts(text, "...");
    else if (text->length && !strchr(".?", text->data[text->length - 1]))
        text_puts(text, ".");
}

/* Fixes come best first, but one that a stock kubelet cannot take is the last resort. */
static const berth_fix *best_fix(const berth_fixes *fixes)
{
    for (size_t i = 0; i < fixes->fix_count; i++)
        if (!fixes->fixes[i]->needs_berth)
            return fixes->fixes[i];
    return fixes->fix_count ? fixes->fixes[0] : NULL;
}

static void put_explanation(struct text *text, const struct node_pod *record, const struct verdict *verdict)
{
    const berth_decision *decision = verdict->decision;
    if (!is_modelled(record, verdict->kubelet_reason) && !verdict_matches_kubelet(verdict)) {
        text_printf(text, "This %s is not about free CPUs, memory or devices; see the kubelet's own message.",
                    verdict->kubelet_reason);
        return;
    }
    if (decision->admitted) {
        text_printf(text, "berth finds no cause for %s: %s.", verdict->kubelet_reason,
                    record->unwitnessed
                        ? "it did not see the node at that time, and the pod would fit now"
                        : "by the node's state the pod fits, so see the kubelet's own message");
    } else {
        const berth_fix *fix = best_fix(verdict->fixes);
        if (!verdict_matches_kubelet(verdict))
            text_printf(text, "berth would have said %s, not %s.", decision->reason, verdict->kubelet_reason);
        put_sentence(text, record->unwitnessed ? "As the node is now: " : "",
                     verdict->explanation->causes[0]->message);
        if (!verdict->fixes->retryable)
            put_sentence(text, "", "Waiting will not help on this node");
        put_sentence(text, fix ? "Fix: " : "",
                     fix ? fix->message : "No single change was found that would admit it");
    }
    if (decision->unknowns.count)
        put_sentence(text, "This is a guess: ", decision->unknowns.items[0]->message);
}

berth_status explain_rejection(struct replays *replays, const struct node_pod *record, const berth_pod *pod,
                               berth_node *state, berth_error *error)
{
    enum allowance allowance = rate_limit_take(&replays->limit, record->namespace_name,
                                               rate_limit_key(berth->pod_describe(pod)), clock_now());
    if (allowance == REFUSED) {
        replays->suppressed++;
        return BERTH_OK;
    }
    CLEANUP(verdict_free) struct verdict verdict = {0};
    CLEANUP(text_free) struct text message = {0};
    TRY(admit_and_explain(state, pod, ADMIT_DRY_RUN | ADMIT_FIXES, &verdict, error));
    put_explanation(&message, record, &verdict);
    if (allowance == LAST_ALLOWED)
        put_sentence(&message, "",
                     "So many pods are rejected that only some get this Event; `kubectl berth explain "
                     "pod/NAME` explains any");
    if (message.failed)
        return FAIL_MEMORY(error);
    log_event("the kubelet rejected %s/%s with %s: %s", record->namespace_name, record->name,
              verdict.kubelet_reason, message.data);
    events_warn(replays->events, (struct event_subject){record->namespace_name, record->name, record->uid},
                "AdmissionExplained", message.data);
    return BERTH_OK;
}
