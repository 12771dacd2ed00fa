/* An impact in JSON and for people. */
#include "base/json_writer.h"
#include "tools/berth/impact/impact.h"
#include "tools/common/unknowns.h"

static const struct {
    const char *name, *words;
} losses[LOSS_COUNT] = {
    [LOSS_CPUS] = {"exclusiveCpus", "its exclusive CPUs"},
    [LOSS_MEMORY] = {"pinnedMemory", "its pinned memory"},
    [LOSS_ALIGNMENT] = {"alignment", "its alignment"},
};

void impact_json(struct text *text, const struct impact *impact)
{
    json_open(text, "pods", '[');
    for (const struct pod_impact *pod = impact->pods; pod != impact->pods + impact->pod_count; pod++) {
        const berth_decision *decision = pod->after.decision;
        json_line(text);
        json_open(text, NULL, '{');
        json_put_pod_name(text, "pod", decision->namespace_name, decision->name);
        json_put_bool(text, "comesBack", decision->admitted);
        json_open(text, "loses", '[');
        for (enum loss loss = 0; loss < LOSS_COUNT; loss++)
            if (pod->losses >> loss & 1)
                json_put_string(text, NULL, losses[loss].name);
        json_close(text, ']');
        verdict_json(text, "decision", &pod->after);
        json_close(text, '}');
    }
    json_close(text, ']');
    unknowns_json(text, "unknowns", impact->unknowns);
}

static void say_fate(struct output *out, const struct pod_impact *pod)
{
    const berth_decision *decision = pod->after.decision;
    const char *perhaps = decision->unknowns.count ? "perhaps " : "";
    if (!decision->admitted) {
        say(out, BAD, "%s/%s %scould not come back: %s", decision->namespace_name, decision->name, perhaps,
            decision->reason);
        return;
    }
    say(out, NOTABLE, "%s/%s %scomes back", decision->namespace_name, decision->name, perhaps);
    const char *joint = ", but loses";
    for (enum loss loss = 0; loss < LOSS_COUNT; loss++) {
        if (!(pod->losses >> loss & 1))
            continue;
        say(out, NOTABLE, "%s %s", joint, losses[loss].words);
        joint = " and";
    }
}

/* The kinds of its warnings, as bits. */
static unsigned warnings_of(const berth_notes *notes)
{
    unsigned kinds = 0;
    for (size_t i = 0; i < notes->note_count; i++)
        kinds |= (unsigned)notes->notes[i]->warning << notes->notes[i]->kind;
    return kinds;
}

void say_losses(struct output *out, size_t lost, size_t losing)
{
    say(out, lost ? BAD : BOLD, "%zu could not come back", lost);
    say(out, losing ? NOTABLE : BOLD, ", and %zu would lose pinning or alignment", losing);
}

void say_impact(struct output *out, const struct impact *impact)
{
    unsigned said = 1U << BERTH_NOTE_NOT_PINNED;
    bool doubted = false;
    for (const struct pod_impact *pod = impact->pods; pod != impact->pods + impact->pod_count; pod++) {
        struct verdict shown = pod->after;
        unsigned warnings = warnings_of(shown.notes) & ~said;
        bool is_first_guess = shown.decision->unknowns.count && !doubted;
        if (shown.decision->admitted && !pod->losses && !warnings && !is_first_guess)
            continue;
        shown.notes_said = said;
        said |= warnings;
        doubted |= is_first_guess;
        say_fate(out, pod);
        end_line(out, 2);
        verdict_details(out, &shown);
        end_row(out);
    }
    say_unknowns(out, 0, "Cannot tell for all of the node's pods:", impact->unknowns);
    say(out, BOLD, "Of %zu running pod%s, ", impact->pod_count, plural(impact->pod_count));
    say_losses(out, impact->lost, impact->losing);
    if (impact->guessed)
        say(out, NOTABLE, "; cannot tell for %zu", impact->guessed);
    say_text(out, BOLD, ".");
    end_line(out, 0);
}
