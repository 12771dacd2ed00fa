/* berth capacity: fills the node with copies of a pod, and says what ran out and what is left. */
#include <string.h>

#include "base/json_writer.h"
#include "tools/berth/commands.h"
#include "tools/berth/progress.h"
#include "tools/berth/simulation.h"
#include "tools/berth/totals.h"
#include "tools/common/play.h"

enum {
    MAX_COPIES = 100000,
};

static const struct option_spec option_running = {
    "running", "FILE", "Manifests to play first: the pods that are on the node already.", .repeats = true};

struct filling {
    const berth_pod_info *pod;
    const berth_log *log;
    unsigned warned; /* a bit for each kind of note */
    size_t copies;
    size_t aligned;
    struct verdict last; /* a rejection, unless MAX_COPIES were admitted */
    const berth_view *view_before, *view_after;
    struct totals before, after;
    berth_unknowns unknowns; /* that bear on any copy */
    berth_unknowns alignment_unknowns;
    struct arena arena;
};

static void filling_free(struct filling *filling)
{
    verdict_free(&filling->last);
    totals_free(&filling->before);
    totals_free(&filling->after);
    berth_view_free(filling->view_before);
    berth_view_free(filling->view_after);
    arena_free(&filling->arena);
}

/* Each kind once, for the first copy that has it. */
static void warn_of_kubelet(struct filling *filling)
{
    const berth_notes *notes = filling->last.notes;
    for (size_t i = 0; i < notes->note_count; i++) {
        if (!(filling->warned >> notes->notes[i]->kind & 1))
            log_printf(filling->log, BERTH_LOG_WARNING, "%s/%s, copy %zu: %s", filling->pod->namespace_name,
                       filling->pod->name, filling->copies + 1, notes->notes[i]->message);
        filling->warned |= 1U << notes->notes[i]->kind;
    }
    filling->last.notes_said = filling->warned;
}

static berth_status admit_copy(berth_node *node, const berth_pod *pod, struct filling *filling,
                               berth_error *error)
{
    CLEANUP(berth_pod_freep) berth_pod *copy = NULL;
    TRY(copy_pod_with_suffix(pod, &copy, error, "-copy%zu", filling->copies + 1));
    verdict_free(&filling->last);
    filling->last = (struct verdict){.machine = filling->view_before->machine};
    TRY(admit_and_explain(node, copy, ADMIT_WARNINGS, &filling->last, error));
    warn_of_kubelet(filling);
    filling->last.kubelet_reason = NULL;
    filling->copies += filling->last.decision->admitted;
    filling->aligned += filling->last.decision->admitted && !verdict_is_misaligned(&filling->last);
    const berth_decision *decision = filling->last.decision;
    filling->last.unknowns_are_said = decision->unknowns.count;
    return unknowns_gather(&filling->unknowns, &filling->arena, decision->unknowns) &&
                   unknowns_gather(&filling->alignment_unknowns, &filling->arena,
                                   decision->alignment_unknowns)
               ? BERTH_OK
               : FAIL_MEMORY(error);
}

static berth_status fill(berth_node *start, const berth_pod *pod, struct filling *filling, berth_error *error)
{
    CLEANUP(berth_node_closep) berth_node *node = NULL;
    TRY(berth_node_fork(start, NULL, &node, error));
    TRY(berth_node_view(node, &filling->view_before, error));
    do {
        TRY(admit_copy(node, pod, filling, error));
        progress_show("admitting copies", filling->copies, MAX_COPIES);
    } while (filling->last.decision->admitted && filling->copies < MAX_COPIES);
    TRY(berth_node_view(node, &filling->view_after, error));
    TRY(totals_of(filling->view_before, &filling->before, error));
    return totals_of(filling->view_after, &filling->after, error);
}

/* How much of one resource the copies use. */
struct usage {
    const struct resource_total *left;
    int64_t each;
    int64_t before;
    int64_t stranded;
};

static bool is_first_to_name(const berth_decision *decision, size_t cause)
{
    const char *resource = decision->causes[cause]->resource;
    if (!resource || !*resource)
        return false;
    while (cause--)
        if (decision->causes[cause]->resource && strcmp(decision->causes[cause]->resource, resource) == 0)
            return false;
    return true;
}

static struct usage usage_of(const struct filling *filling, size_t index)
{
    const struct resource_total *left = &filling->after.items[index];
    const struct resource_total *before = &filling->before.items[index];
    struct usage usage = {left, .before = before->free};
    int64_t claimed = left->kind == TOTAL_CLAIMED ? left->held - before->held : before->free - left->free;
    if (left->kind >= TOTAL_CLAIMED)
        usage.each = filling->copies ? claimed / (int64_t)filling->copies : 0;
    else if (strcmp(left->name, "pods") == 0)
        usage.each = 1;
    else
        usage.each = amount_of(filling->pod->requests, filling->pod->request_count, left->name);
    usage.stranded = usage.each && left->kind != TOTAL_OTHER ? left->free : 0;
    return usage;
}

static void put_usage(struct text *text, struct usage usage, size_t numa_count)
{
    json_open(text, NULL, '{');
    json_put_string(text, "name", usage.left->name);
    json_put_bool(text, "claimed", usage.left->kind >= TOTAL_CLAIMED);
    json_put_integer(text, "perCopy", usage.each);
    json_put_integer(text, "freeBefore", usage.before);
    json_put_integer(text, "freeAfter", usage.left->free);
    json_put_integer(text, "stranded", usage.stranded);
    if (usage.left->numa_free)
        json_put_integers(text, "freeByNumaNode", usage.left->numa_free, numa_count);
    json_close(text, '}');
}

static void put_filling(struct text *text, const struct filling *filling)
{
    const berth_decision *last = filling->last.decision;
    json_line(text);
    json_open(text, NULL, '{');
    json_put_string(text, "namespace", filling->pod->namespace_name);
    json_put_string(text, "name", filling->pod->name);
    json_put_integer(text, "copies", (int64_t)filling->copies);
    json_put_integer(text, "alignedCopies", (int64_t)filling->aligned);
    certainty_json(text, filling->unknowns);
    unknowns_json(text, "alignmentUnknowns", filling->alignment_unknowns);
    json_put_string(text, "reason", last->reason);
    json_open(text, "runsOut", '[');
    for (size_t i = 0; i < last->cause_count; i++)
        if (is_first_to_name(last, i))
            json_put_string(text, NULL, last->causes[i]->resource);
    json_close(text, ']');
    causes_json(text, &filling->last);
    json_open(text, "resources", '[');
    for (size_t i = 0; i < filling->after.count; i++)
        put_usage(text, usage_of(filling, i), filling->view_after->machine->numa_count);
    json_close(text, ']');
    json_close(text, '}');
}

static void say_copies(struct output *out, const struct filling *filling)
{
    size_t copies = filling->copies;
    say(out, BOLD, "%s/%s: ", filling->pod->namespace_name, filling->pod->name);
    bool certain = !filling->unknowns.count;
    if (!certain)
        say_text(out, NOTABLE, "cannot tell; at a guess, ");
    if (copies)
        say(out, certain ? GOOD : NOTABLE, "%s%zu more %s",
            filling->last.decision->admitted ? "at least " : "", copies,
            copies == 1 ? "copy fits" : "copies fit");
    else
        say_text(out, certain ? BAD : NOTABLE, "no copy fits");
    if (filling->aligned < copies)
        say(out, NOTABLE, " (%zu not aligned)", copies - filling->aligned);
    say_text(out, PLAIN, ".");
    end_line(out, 2);
}

static void say_limit(struct output *out, const struct filling *filling)
{
    const berth_decision *last = filling->last.decision;
    size_t named = 0;
    for (size_t i = 0; i < last->cause_count; i++) {
        if (!is_first_to_name(last, i))
            continue;
        say_text(out, PLAIN, named++ ? ", " : "What runs out first: ");
        say(out, BOLD, "%s%s", last->causes[i]->kind == BERTH_CAUSE_CLAIM_UNMET ? "devices for claim " : "",
            last->causes[i]->resource);
    }
    say(out, PLAIN, "%sCopy %zu is rejected with ", named ? ". " : "", filling->copies + 1);
    say(out, BAD, "%s:", last->reason);
    end_line(out, 0);
    verdict_details(out, &filling->last);
}

static void say_usage(struct output *out, struct usage usage, const berth_machine_info *machine)
{
    const char *name = usage.left->name;
    say_total_name(out, usage.left);
    text_printf(&out->text, "\t%s\t%s\t", usage.each ? show_amount(name, usage.each).text : "-",
                show_amount(name, usage.before).text);
    say_text(out, usage.stranded ? NOTABLE : PLAIN, show_amount(name, usage.left->free).text);
    next_cell(out);
    if (usage.stranded && usage.left->numa_free && machine->numa_count > 1)
        say_by_numa_node(out, name, usage.left->numa_free, machine);
    end_row(out);
}

static void say_usages(struct output *out, const struct filling *filling)
{
    struct columns columns = columns_begin(out);
    columns.first_right = 1;
    columns.right_count = 3;
    say_headings(out, "RESOURCE\tA COPY\tFREE NOW\tLEFT\tLEFT TO PIN");
    end_row(out);
    for (size_t i = 0; i < filling->after.count; i++) {
        struct usage usage = usage_of(filling, i);
        if (usage.each || usage.before)
            say_usage(out, usage, filling->view_after->machine);
    }
    columns_align(out, &columns);
}

static void say_stranded(struct output *out, const struct filling *filling)
{
    size_t named = 0;
    say_text(out, BOLD, "Stranded:");
    for (size_t i = 0; i < filling->after.count; i++) {
        struct usage usage = usage_of(filling, i);
        if (usage.stranded)
            say(out, PLAIN, "%s %s %s", named++ ? "," : "",
                show_amount(usage.left->name, usage.stranded).text, usage.left->name);
    }
    say_text(out, PLAIN, named ? ". This is free, but no further copy can use it." : " nothing.");
    end_line(out, 2);
}

static void say_filling(struct output *out, const struct filling *filling)
{
    if (out->text.length)
        text_puts(&out->text, "\n\n");
    say_copies(out, filling);
    say_unknowns(out, 2, "All that follows rests on a guess:", filling->unknowns);
    say_unknowns(out, 2, "Cannot tell whether they are aligned:", filling->alignment_unknowns);
    end_row(out);
    say_usages(out, filling);
    if (filling->last.decision->admitted)
        return;
    end_row(out);
    say_limit(out, filling);
    end_row(out);
    say_stranded(out, filling);
}

static berth_status answer(struct invocation *call, berth_node *node, const berth_pod *pod,
                           berth_error *error)
{
    CLEANUP(filling_free) struct filling filling = {berth_pod_describe(pod), &call->log};
    TRY(fill(node, pod, &filling, error));
    if (output_format(&call->arguments) == FORMAT_JSON)
        put_filling(&call->out.text, &filling);
    else
        say_filling(&call->out, &filling);
    output_relieve(&call->out);
    if (filling.unknowns.count && call->exit_status != EXIT_NO)
        call->exit_status = EXIT_UNKNOWN;
    else if (!filling.unknowns.count && !filling.copies)
        call->exit_status = EXIT_NO;
    return BERTH_OK;
}

static berth_status answer_each(struct invocation *call, berth_node *node, struct step_source *steps,
                                berth_error *error)
{
    for (const berth_step *step;;) {
        TRY(steps_next(steps, &step, error));
        if (!step)
            return BERTH_OK;
        if (step->kind == BERTH_STEP_ADMIT)
            TRY(answer(call, node, step->pod, error));
    }
}

static berth_status play_running(struct invocation *call, berth_node *node, berth_error *error)
{
    CLEANUP(steps_free) struct step_source running = {.resizes = true};
    const char *path;
    for (size_t i = 0; (path = option_nth(&call->arguments, &option_running, i)); i++)
        TRY(steps_read(&running, path, &call->log, error));
    steps_warn_of_unread(&running, call);
    struct player player = {node};
    TRY(play_steps(&player, &running, NULL, error));
    if (player.tally.rejected > player.tally.guessed_rejected)
        log_printf(&call->log, BERTH_LOG_WARNING,
                   "the node rejects %zu of the pods of --running; `berth explain` says why",
                   player.tally.rejected - player.tally.guessed_rejected);
    return BERTH_OK;
}

static berth_status run_capacity(struct invocation *call, berth_error *error)
{
    CLEANUP(setup_free) struct setup setup = {0};
    CLEANUP(steps_free) struct step_source steps = {.each = true};
    CLEANUP(berth_node_closep) berth_node *node = NULL;
    TRY(open_simulation(call, &setup, &node, &steps, error));
    if (!steps_warn_of_unread(&steps, call) && !steps.pod_count)
        return FAIL(error, BERTH_BAD_INPUT, "there is no pod to make copies of");
    TRY(steps_apply_objects(&steps, node, error));
    TRY(play_running(call, node, error));
    if (output_format(&call->arguments) != FORMAT_JSON)
        return answer_each(call, node, &steps, error);
    json_open(&call->out.text, NULL, '{');
    json_open(&call->out.text, "pods", '[');
    TRY(answer_each(call, node, &steps, error));
    json_close(&call->out.text, ']');
    json_finish(&call->out.text);
    return BERTH_OK;
}

const struct command capacity_command = {
    "capacity",
    "[FILE...]",
    "Count how many more copies of a pod fit, and what runs out first",
    "Each pod in the files, or each workload's template, is answered by itself from the same start: an empty "
    "node, a snapshot, or the pods of --running. The exit status is 1 when no copy of some pod fits, and 3 "
    "when berth cannot tell.",
    WORDS("berth capacity -m machine.xml -p kubelet-config.yaml -d devices.yaml train.yaml",
          "berth capacity --snapshot node-7/ train.yaml"),
    OPTIONS(&option_policy, NODE_OPTIONS, &option_running, &option_pod, &option_output),
    run_capacity,
};
