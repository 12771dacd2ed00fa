#include "tools/common/report.h"

#include <string.h>

#include "base/json_writer.h"
#include "base/table.h"

enum {
    ALIGNED_BYTES = 1 << 18 /* a longer table is lined up piece by piece */
};

void tally_add(struct tally *tally, const struct verdict *verdict)
{
    if (verdict->is_resize) {
        tally->resizes += verdict->decision->resize != BERTH_RESIZE_NONE;
        tally->guessed_resizes +=
            verdict->decision->resize != BERTH_RESIZE_NONE && verdict->decision->unknowns.count;
        return;
    }
    tally->admitted += verdict->decision->admitted;
    tally->rejected += !verdict->decision->admitted;
    if (verdict_unknowns(verdict).count)
        ++*(verdict->decision->admitted ? &tally->guessed_admitted : &tally->guessed_rejected);
    else if (!verdict->decision->alignment_unknowns.count)
        tally->misaligned += verdict_is_misaligned(verdict);
}

enum exit_status tally_exit_status(const struct tally *tally, bool require_aligned)
{
    if (tally->rejected > tally->guessed_rejected || (require_aligned && tally->misaligned))
        return EXIT_NO;
    return tally->guessed_admitted || tally->guessed_rejected || tally->guessed_resizes || tally->unread
               ? EXIT_UNKNOWN
               : EXIT_YES;
}

void say_tally(struct output *out, const struct tally *tally)
{
    size_t admitted = tally->admitted - tally->guessed_admitted,
           rejected = tally->rejected - tally->guessed_rejected;
    size_t guessed = tally->guessed_admitted + tally->guessed_rejected + tally->guessed_resizes;
    say(out, BOLD, "%zu pod%s admitted", admitted, plural(admitted));
    if (tally->misaligned)
        say(out, NOTABLE, " (%zu not aligned)", tally->misaligned);
    say_text(out, PLAIN, ", ");
    say(out, rejected ? BAD : BOLD, "%zu rejected", rejected);
    if (tally->resizes)
        say(out, PLAIN, "; %zu verdict%s on resizes", tally->resizes, plural(tally->resizes));
    if (guessed)
        say(out, NOTABLE, "; cannot tell for %zu", guessed);
    if (tally->guessed_admitted && tally->guessed_rejected)
        say(out, NOTABLE, " (at a guess, %zu pod%s admitted and %zu rejected)", tally->guessed_admitted,
            plural(tally->guessed_admitted), tally->guessed_rejected);
    if (tally->unread)
        say_text(out, NOTABLE, "; some of the input is not judged");
    say_text(out, PLAIN, ".");
}

struct report report_begin(struct output *out, enum format format)
{
    if (format == FORMAT_JSON) {
        json_open(&out->text, NULL, '{');
        json_open(&out->text, "decisions", '[');
    }
    return (struct report){out, format, .columns = columns_begin(out)};
}

static void bound_table(struct report *report)
{
    if (report->out->text.length - report->columns.start > ALIGNED_BYTES)
        columns_align(report->out, &report->columns);
}

/* Blank lines set a rejection and its causes apart from the rows around it. */
static void start_rows(struct report *report, bool apart)
{
    bound_table(report);
    bool first = !report->tally.admitted && !report->tally.rejected;
    if (report->gap_due || (apart && !first))
        end_row(report->out);
    report->gap_due = apart;
}

static uint64_t add_hash(uint64_t sum, const char *string)
{
    return sum * 31 + hash_bytes(string, strlen(string));
}

/* 0 for none. */
static uint64_t hash_unknowns(const berth_decision *decision)
{
    berth_unknowns unknowns = decision->unknowns.count ? decision->unknowns : decision->alignment_unknowns;
    uint64_t sum = decision->unknowns.count;
    for (size_t i = 0; i < unknowns.count; i++)
        sum = add_hash(sum, unknowns.items[i]->message);
    return sum;
}

/* A hash of a rejection's text without the pod's name; 0 for a verdict that is never shortened. */
static uint64_t fingerprint(const struct verdict *verdict)
{
    const berth_decision *decision = verdict->decision;
    const berth_explanation *explanation = verdict->explanation;
    if (decision->admitted || !explanation || !decision->exhaustive || verdict->kubelet_reason ||
        verdict->nanoseconds)
        return 0;
    uint64_t sum =
        add_hash(hash_unknowns(decision) + (verdict->fixes && verdict->fixes->retryable), decision->reason);
    size_t name = strlen(decision->name);
    for (size_t i = 0; i < explanation->cause_count; i++) {
        const char *message = explanation->causes[i]->message;
        sum = add_hash(sum, message + (strncmp(message, decision->name, name) == 0 ? name : 0));
    }
    for (size_t i = 0; verdict->fixes && i < verdict->fixes->fix_count; i++)
        sum = add_hash(sum, verdict->fixes->fixes[i]->message);
    return sum;
}

/* Prints one line for a rejection that repeats the one before, as those of replicas do. False for any other.
 */
static bool add_repeat(struct report *report, const struct verdict *verdict)
{
    uint64_t previous = report->last_rejection;
    report->last_rejection = fingerprint(verdict);
    if (!previous || previous != report->last_rejection)
        return false;
    bound_table(report);
    say_rejection(report->out, verdict);
    say_text(report->out, FAINT, ", for the same causes");
    end_row(report->out);
    return true;
}

/* The kinds that nearly every later pod would repeat. */
static unsigned notes_on_node(const berth_notes *notes)
{
    unsigned kinds = 0;
    for (size_t i = 0; notes && i < notes->note_count; i++)
        kinds |= 1U << notes->notes[i]->kind;
    return kinds & (1U << BERTH_NOTE_KUBELET_STALLS | 1U << BERTH_NOTE_KUBELET_GIVES_TAKEN_CPUS);
}

/* Only exclusive CPUs can have changed. */
static void say_resize(struct output *out, const berth_decision *decision)
{
    bool accepted = decision->resize == BERTH_RESIZE_ACCEPTED;
    say(out, accepted ? GOOD : NOTABLE, "%s/%s", decision->namespace_name, decision->name);
    next_cell(out);
    say(out, accepted ? GOOD : NOTABLE, "resize: %s", resize_word(decision->resize));
    for (size_t i = 0; accepted && i < decision->container_count; i++) {
        const berth_placement *container = decision->containers[i];
        if (!container->cpus.count || container->role == BERTH_ROLE_INIT)
            continue;
        say(out, PLAIN, "; %s has CPUs ", container->name);
        say_ids(out, container->cpus, "");
    }
    end_row(out);
}

void report_add(struct report *report, const struct verdict *verdict)
{
    if (report->format == FORMAT_JSON) {
        json_line(&report->out->text);
        verdict_json(&report->out->text, NULL, verdict);
        output_relieve(report->out);
    } else if (!(verdict->is_resize && verdict->decision->resize == BERTH_RESIZE_NONE) &&
               !add_repeat(report, verdict)) {
        start_rows(report, !verdict->decision->admitted || verdict->decision->cause_count);
        if (verdict->decision->admitted && !verdict->is_resize && !report->tally.admitted)
            verdict_headings(report->out);
        struct verdict shown = *verdict;
        uint64_t unknowns = hash_unknowns(verdict->decision);
        shown.unknowns_are_said = unknowns && unknowns == report->last_unknowns;
        report->last_unknowns = unknowns ? unknowns : report->last_unknowns;
        shown.notes_said = report->notes_said;
        report->notes_said |= notes_on_node(verdict->notes);
        if (verdict->is_resize)
            say_resize(report->out, verdict->decision);
        (verdict->is_resize ? verdict_details : verdict_rows)(report->out, &shown);
    }
    tally_add(&report->tally, verdict);
}

void report_removal(struct report *report, const char *namespace_name, const char *name)
{
    if (report->format == FORMAT_JSON)
        return;
    report->last_rejection = 0;
    start_rows(report, false);
    say(report->out, FAINT, "%s/%s", namespace_name, name);
    next_cell(report->out);
    say_text(report->out, FAINT, "removed");
    end_row(report->out);
}

void report_late_resize(struct report *report, const berth_decision *decision)
{
    report->last_rejection = 0;
    start_rows(report, false);
    say_resize(report->out, decision);
    report->tally.resizes++;
}

void report_end(struct report *report)
{
    struct output *out = report->out;
    if (report->format == FORMAT_JSON) {
        text_puts(&out->text, "\n]");
        unknowns_json(&out->text, "unknowns", report->unread);
        json_finish(&out->text);
        return;
    }
    columns_align(out, &report->columns);
    if (out->text.length)
        end_row(out);
    report->tally.unread = report->unread.count;
    say_unknowns(out, 0, "Cannot tell for some of the input:", report->unread);
    say_tally(out, &report->tally);
    end_line(out, 0);
}
