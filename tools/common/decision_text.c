/* A verdict for people: a row for each container, then sentences. */
#include <string.h>

#include "base/claim_uses.h"
#include "tools/common/columns.h"
#include "tools/common/verdict.h"

enum {
    INDENT = 2,
    BULLET_INDENT = 4,
    CELLS_BEFORE_DEVICES = 5,
};

void verdict_headings(struct output *out)
{
    say_headings(out, "POD\tCONTAINER\tNUMA\tCPUS\tMEMORY\tDEVICES");
    end_row(out);
}

/* The first entry in the column of devices shares its container's row, and each other starts one. */
static void start_entry(struct output *out, size_t *entries)
{
    if ((*entries)++ == 0)
        return;
    end_row(out);
    for (int i = 0; i < CELLS_BEFORE_DEVICES; i++)
        next_cell(out);
}

static void say_grant(struct output *out, const berth_device_grant *grant)
{
    say(out, FAINT, "%s:", grant->resource);
    for (size_t i = 0; i < grant->id_count; i++)
        say(out, PLAIN, " %s", grant->ids[i]);
}

static void say_placement(struct output *out, const berth_placement *container)
{
    next_cell(out);
    say_text(out, *container->name ? PLAIN : FAINT, *container->name ? container->name : "(pool)");
    if (container->role != BERTH_ROLE_APP)
        say_text(out, FAINT, container->role == BERTH_ROLE_INIT ? " (init)" : " (sidecar)");
    next_cell(out);
    say_ids(out, container->numa_nodes, "any");
    next_cell(out);
    if (container->pod_shared_cpus.count)
        say_text(out, FAINT, "shares ");
    say_ids(out, container->cpus.count ? container->cpus : container->pod_shared_cpus, "shared");
    next_cell(out);
    if (container->memory_nodes.count)
        say(out, PLAIN, "node%s ", plural(container->memory_nodes.count));
    say_ids(out, container->memory_nodes, "any");
    next_cell(out);
}

/* What no container names is shown with the last. */
static bool is_shown_with(const berth_decision *decision, const struct claim_uses *uses, size_t index,
                          const char *claim, const char *request)
{
    return claim_uses_name(uses, index, claim, request) ||
           (index + 1 == decision->container_count && !claim_uses_name(uses, ANY_CONTAINER, claim, request));
}

static void say_claim_name(struct output *out, const berth_claim_allocation *claim, const char *request)
{
    for (size_t i = 0; i < claim->mapping_count; i++) {
        if (strcmp(claim->mappings[i]->request, request) == 0) {
            say(out, FAINT, "%s by claim:", claim->mappings[i]->resource);
            return;
        }
    }
    say(out, FAINT, "claim %s:", claim->name);
}

static void say_share(struct output *out, const berth_claimed_device *device)
{
    if (!device->share_id)
        return;
    say_text(out, FAINT, device->consumed_capacity_count ? " (" : " (shared");
    for (size_t i = 0; i < device->consumed_capacity_count; i++)
        say(out, FAINT, "%s%s %s", i ? ", " : "", device->consumed_capacity[i]->quantity,
            device->consumed_capacity[i]->name);
    say_text(out, FAINT, ")");
}

static void say_claim(struct output *out, const berth_decision *decision, const struct claim_uses *uses,
                      size_t index, const berth_claim_allocation *claim, size_t *entries)
{
    const berth_claimed_device *previous = NULL;
    for (size_t i = 0; i < claim->device_count; i++) {
        const berth_claimed_device *device = claim->devices[i];
        if (!is_shown_with(decision, uses, index, claim->name, device->request))
            continue;
        /* Each request of the claim for extended resources may be for another one. */
        if (previous && claim->mapping_count && strcmp(previous->request, device->request) != 0)
            previous = NULL;
        if (!previous) {
            start_entry(out, entries);
            say_claim_name(out, claim, device->request);
        }
        if (previous && strcmp(device->driver, previous->driver) == 0)
            say(out, PLAIN, " %s", device->device);
        else
            say(out, PLAIN, "%s %s/%s", previous ? "," : "", device->driver, device->device);
        say_share(out, device);
        previous = device;
    }
}

static void say_container(struct output *out, const berth_decision *decision, size_t index)
{
    const berth_placement *container = decision->containers[index];
    size_t entries = 0;
    say_placement(out, container);
    for (size_t i = 0; i < container->device_count; i++) {
        start_entry(out, &entries);
        say_grant(out, container->devices[i]);
    }
    CLEANUP(arena_free) struct arena arena = {0};
    struct claim_uses uses;
    out->text.failed |= !claim_uses_of(decision, &arena, &uses);
    for (size_t i = 0; i < decision->claim_count; i++)
        say_claim(out, decision, &uses, index, decision->claims[i], &entries);
    if (!entries)
        say_text(out, FAINT, "-");
    end_row(out);
}

void say_rejection(struct output *out, const struct verdict *verdict)
{
    const berth_decision *decision = verdict->decision;
    bool certain = !decision->unknowns.count;
    say(out, certain ? BAD : NOTABLE, "%s/%s", decision->namespace_name, decision->name);
    next_cell(out);
    say(out, certain ? BAD : NOTABLE, "%s: %s", certain ? "rejected" : "cannot tell; perhaps rejected",
        decision->reason);
}

void verdict_rows(struct output *out, const struct verdict *verdict)
{
    const berth_decision *decision = verdict->decision;
    if (decision->admitted)
        say(out, verdict_unknowns(verdict).count ? NOTABLE : GOOD, "%s/%s", decision->namespace_name,
            decision->name);
    else
        say_rejection(out, verdict);
    if (decision->pool) {
        say_placement(out, decision->pool);
        say_text(out, FAINT, "-");
        end_row(out);
    }
    for (size_t i = 0; i < decision->container_count; i++)
        say_container(out, decision, i);
    if (!decision->container_count)
        end_row(out);
    verdict_details(out, verdict);
}

/* Neighbours that have the same amount are named together, which keeps 64 NUMA nodes short. */
void say_by_numa_node(struct output *out, const char *resource, const int64_t *amounts,
                      const berth_machine_info *machine)
{
    const berth_numa_info *const *numa = machine->numa_nodes;
    for (size_t first = 0, last; first < machine->numa_count; first = last + 1) {
        for (last = first; last + 1 < machine->numa_count; last++)
            if (amounts[last + 1] != amounts[first] || numa[last + 1]->id != numa[last]->id + 1)
                break;
        say(out, PLAIN, "%s%s on %s %u", first ? ", " : "", show_amount(resource, amounts[first]).text,
            last > first ? "each of nodes" : "node", numa[first]->id);
        if (last > first)
            say(out, PLAIN, "-%u", numa[last]->id);
    }
}

static void say_free(struct output *out, const berth_cause *cause, const berth_machine_info *machine)
{
    say(out, FAINT, "    free %s: ", cause->resource);
    say_by_numa_node(out, cause->resource, cause->numa_free, machine);
    end_line(out, BULLET_INDENT + INDENT);
}

static void say_holders(struct output *out, const berth_explained_cause *explained)
{
    const char *resource = explained->cause->resource ? explained->cause->resource : "";
    size_t shown = MIN(explained->holder_count, MAX_HOLDERS), more = explained->holder_count - shown;
    say_text(out, FAINT, "    held by:");
    for (size_t i = 0; i < shown; i++) {
        const berth_holder *holder = explained->holders[i];
        say(out, PLAIN, "%s %s/%s (%s", i ? "," : "", holder->namespace_name, holder->name,
            show_amount(resource, holder->amount).text);
        if (holder->numa_nodes.count) {
            text_puts(&out->text, holder->numa_nodes.count > 1 ? " on nodes " : " on node ");
            say_ids(out, holder->numa_nodes, "");
        }
        say_text(out, PLAIN, ")");
    }
    if (more)
        say(out, PLAIN, " and %zu more pod%s", more, plural(more));
    end_line(out, BULLET_INDENT + INDENT);
}

static void say_cause(struct output *out, const berth_explained_cause *explained,
                      const berth_machine_info *machine)
{
    const berth_cause *cause = explained->cause;
    say(out, PLAIN, "  - %s", explained->message);
    end_line(out, BULLET_INDENT);
    if (cause->resource && cause->numa_free && machine && machine->numa_count == cause->numa_count)
        say_free(out, cause, machine);
    if (explained->holder_count)
        say_holders(out, explained);
}

static void say_retryable(struct output *out, const berth_fixes *fixes)
{
    if (fixes->unknowns.count)
        say_line(
            out, INDENT, PLAIN, "Whether retrying can help is not certain: at a guess, the pod would %s.",
            fixes->retryable ? "fit this node if it were empty" : "not fit this node even if it were empty");
    else if (fixes->retryable)
        say_line(out, INDENT, PLAIN, "Retrying can help: the pod would fit this node if it were empty.");
    else
        say_line(out, INDENT, PLAIN,
                 "Retrying cannot help: the pod would not fit this node even if it were empty.");
}

static void say_fixes(struct output *out, const struct verdict *verdict)
{
    const berth_fixes *fixes = verdict->fixes;
    berth_unknowns doubts = fixes->unknowns;
    size_t guesses = 0;
    for (size_t i = 0; i < fixes->fix_count; i++)
        if (fixes->fixes[i]->unknowns.count && !guesses++)
            doubts = fixes->fixes[i]->unknowns;
    say_retryable(out, fixes);
    if (!fixes->fix_count)
        say_line(out, INDENT, PLAIN, "No single change of a request or of the policy was found to admit it.");
    else
        say_line(out, INDENT, BOLD, "%s %s it admitted:", fixes->fix_count > 1 ? "Any one of these" : "This",
                 guesses == fixes->fix_count ? "may get" : "gets");
    for (size_t i = 0; i < fixes->fix_count; i++) {
        const berth_fix *fix = fixes->fixes[i];
        say(out, fix->unknowns.count ? NOTABLE : GOOD, "  %2zu.", i + 1);
        say(out, PLAIN, " %s%s", fix->unknowns.count && guesses < fixes->fix_count ? "(a guess) " : "",
            fix->message);
        end_line(out, BULLET_INDENT + INDENT);
    }
    if (!verdict->decision->unknowns.count)
        say_unknowns(out, INDENT, "The rejection is certain, but this advice rests on a guess:", doubts);
}

static void say_doubts(struct output *out, const struct verdict *verdict)
{
    const berth_decision *decision = verdict->decision;
    if (verdict->unknowns_are_said) {
        say_line(out, INDENT, NOTABLE, "Cannot tell%s, as above.",
                 decision->unknowns.count ? "" : " whether it is aligned");
        return;
    }
    say_unknowns(out, INDENT,
                 decision->admitted ? "Cannot tell; that it is admitted, and where, is a best guess:"
                                    : "A fact is missing:",
                 decision->unknowns);
    say_unknowns(out, INDENT, "Cannot tell whether it is aligned:", decision->alignment_unknowns);
    if (decision->unknowns.count && !decision->admitted)
        say_line(out, INDENT, NOTABLE, "The best guess:");
}

static bool is_beyond_berth(const char *reason)
{
    return is_one_of(reason, WORDS("NodeAffinity", "NodeName", "NodePorts", "TaintToleration",
                                   "SysctlForbidden", "AppArmor", "InvalidNodeInfo"));
}

static void say_kubelet_verdict(struct output *out, const struct verdict *verdict)
{
    bool same = verdict_matches_kubelet(verdict);
    bool certain = !verdict->decision->unknowns.count;
    if (certain)
        say(out, same ? GOOD : NOTABLE, "  %s verdict:", same ? "Same" : "Different");
    else
        say_text(out, NOTABLE, "  What is known:");
    say_text(out, PLAIN, " the kubelet rejected this pod");
    if (verdict->alike > 1)
        say(out, PLAIN, " and %zu like it", verdict->alike - 1);
    say(out, PLAIN, " with %s.", verdict->kubelet_reason);
    if (is_beyond_berth(verdict->kubelet_reason))
        say_text(out, PLAIN, " berth does not check that; see the pod's status.message.");
    else if (verdict->hindsight && verdict->hindsight->message)
        say(out, PLAIN, " It %s fit now, but %s.", certain ? "would" : "may", verdict->hindsight->message);
    else if (certain && !same)
        say_text(out, PLAIN,
                 " The node may have held other pods then, or had another policy or other devices.");
    end_line(out, INDENT);
}

static void say_notes(struct output *out, const struct verdict *verdict)
{
    for (size_t i = 0; verdict->notes && i < verdict->notes->note_count; i++) {
        const berth_note *note = verdict->notes->notes[i];
        if (verdict->notes_said >> note->kind & 1)
            continue;
        say_text(out, note->warning ? NOTABLE : FAINT, note->warning ? "  ! warning: " : "  note: ");
        say_text(out, PLAIN, note->message);
        end_line(out, BULLET_INDENT);
    }
}

static void say_volume(struct output *out, const berth_volume *volume)
{
    say_line(out, INDENT, PLAIN, "volume %s: %s from %s%s%s", volume->name,
             volume->persistent_volume ? volume->persistent_volume : "inline", volume->driver,
             volume->block ? ", block" : "", volume->read_only ? ", read-only" : "");
}

void verdict_details(struct output *out, const struct verdict *verdict)
{
    const berth_explanation *explanation = verdict->explanation;
    for (size_t i = 0; i < verdict->decision->volume_count; i++)
        say_volume(out, verdict->decision->volumes[i]);
    say_doubts(out, verdict);
    if (!verdict->is_resize && verdict->decision->resize > BERTH_RESIZE_ACCEPTED)
        say_line(out, INDENT, NOTABLE, "Its resize is %s.", resize_word(verdict->decision->resize));
    for (size_t i = 0; explanation && i < explanation->cause_count; i++)
        say_cause(out, explanation->causes[i], verdict->machine);
    for (size_t i = 0; explanation && i < explanation->misalignment_count; i++) {
        say_text(out, NOTABLE, "  ! not aligned: ");
        say_text(out, PLAIN, explanation->misalignments[i]->message);
        end_line(out, BULLET_INDENT);
    }
    say_notes(out, verdict);
    if (!verdict->decision->exhaustive)
        say_line(out, INDENT, NOTABLE, "The search ran out of steps, so a better placement may exist.");
    if (verdict->fixes && !verdict->decision->admitted)
        say_fixes(out, verdict);
    if (verdict->kubelet_reason)
        say_kubelet_verdict(out, verdict);
    if (verdict->nanoseconds)
        say_line(out, INDENT, FAINT, "decided in %.1f microseconds", (double)verdict->nanoseconds / 1e3);
}
