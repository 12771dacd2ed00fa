#include "tools/berth/picture/page.h"

#include <string.h>

#include "tools/berth/picture/drawing.h"
#include "tools/berth/picture/markup.h"
#include "tools/berth/summary.h"

enum {
    TABLE_WIDTH = 104,
    FEW_NODES = 4,
};

static const char page_css[] = {
#include "tools/berth/picture/page.css.h"
    0};

static const char page_js[] = {
#include "tools/berth/picture/page.js.h"
    0};

void page_begin(struct text *page, const char *title)
{
    text_printf(
        page,
        "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n"
        "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
        "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; "
        "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
        "<title>berth: %s</title>\n<style>\n%s%s</style></head>\n"
        "<body><svg class='definitions' aria-hidden='true'>%s</svg>\n<h1><span>berth</span> %s</h1>\n",
        title, drawing_css, page_css, drawing_patterns, title);
}

void page_end(struct text *page)
{
    text_printf(page, "<script>\n%s</script></body></html>\n", page_js);
}

static const char *outcome_of(const struct frame *frame)
{
    if (!frame->verdict.decision)
        return frame->removed ? "removed" : "start";
    if (verdict_unknowns(&frame->verdict).count)
        return "uncertain";
    if (frame_is_rejection(frame))
        return "rejected";
    return verdict_is_misaligned(&frame->verdict) ? "misaligned" : "admitted";
}

static const struct pod_label *new_pod_of(const struct frame *frame, const struct pod_labels *pod_labels)
{
    const berth_decision *decision = frame->verdict.decision;
    return decision && decision->admitted
               ? pod_labels_find(pod_labels, decision->namespace_name, decision->name)
               : NULL;
}

static void put_tag(struct text *page, const struct pod_label *pod_label)
{
    text_printf(page, "<span class='tag c%u' data-pod='%s'>%s</span>", pod_label->colour, pod_label->tag,
                pod_label->tag);
}

static void put_step_button(struct text *page, const struct frame *frame, const struct pod_labels *pod_labels)
{
    const berth_decision *decision = frame->verdict.decision;
    const struct pod_label *pod_label = new_pod_of(frame, pod_labels);
    text_printf(page, "<li><button><span class='number'>%zu</span>", frame->step);
    if (pod_label)
        put_tag(page, pod_label);
    else
        text_puts(page, "<span class='tag'></span>");
    text_puts(page, "<span class='pod'>");
    if (decision)
        put_escapedf(page, "%s/%s", decision->namespace_name, decision->name);
    else
        put_escaped(page, frame->removed ? frame->removed : "Start");
    const char *outcome = outcome_of(frame);
    text_printf(page, "</span><span class='%s' title='%s'></span></button></li>\n", outcome, outcome);
}

/* The pod that came, or those that hold what a rejected pod wants. */
static void put_highlight(struct text *page, const struct frame *frame, const struct pod_labels *pod_labels)
{
    const struct pod_label *pod_label = new_pod_of(frame, pod_labels);
    text_printf(page, " data-highlight='%s", pod_label ? pod_label->tag : "");
    const berth_explanation *explanation = frame->verdict.explanation;
    for (size_t cause = 0; explanation && cause < explanation->cause_count; cause++) {
        for (size_t i = 0; i < explanation->causes[cause]->holder_count; i++) {
            const berth_holder *holder = explanation->causes[cause]->holders[i];
            pod_label = pod_labels_find(pod_labels, holder->namespace_name, holder->name);
            text_printf(page, " %s", pod_label ? pod_label->tag : "");
        }
    }
    text_puts(page, "'");
}

static void put_placements(struct text *page, const berth_decision *decision)
{
    CLEANUP(output_free) struct output words = {.width = TABLE_WIDTH};
    struct columns columns = columns_begin(&words);
    verdict_headings(&words);
    berth_decision rows_only = *decision;
    rows_only.unknowns = rows_only.alignment_unknowns = (berth_unknowns){0};
    verdict_rows(&words, &(struct verdict){&rows_only});
    columns_align(&words, &columns);
    text_puts(page, "<pre>");
    put_words(page, &words);
    text_puts(page, "</pre>");
}

/* The sentences of the text output, a paragraph each. */
static void put_paragraphs(struct text *page, const struct output *words)
{
    page->failed |= output_failed(words);
    if (page->failed)
        return;
    for (const char *line = text_string(&words->text); *line; line += strcspn(line, "\n") + 1) {
        size_t indent = strspn(line, " ");
        bool is_cause = line[indent] == '-';
        text_printf(page, "<p class='%s'>",
                    is_cause              ? "cause"
                    : line[indent] == '?' ? "unknown"
                    : indent > 3          ? "fact"
                    : indent > 2          ? "fix"
                                          : "");
        line += indent + is_cause;
        put_escapedf(page, "%.*s", (int)strcspn(line, "\n"), line);
        text_puts(page, "</p>");
    }
}

void put_unknowns(struct text *page, const char *heading, berth_unknowns unknowns)
{
    if (!unknowns.count)
        return;
    CLEANUP(output_free) struct output words = {0};
    say_unknowns(&words, 2, heading, unknowns);
    text_puts(page, "<aside>");
    put_paragraphs(page, &words);
    text_puts(page, "</aside>\n");
}

static void put_running_pods(struct text *page, const berth_view *view, const struct pod_labels *pod_labels)
{
    if (!view->pod_count)
        return;
    text_puts(page, "<h4>Running at the start</h4><ul>");
    for (size_t i = 0; i < view->pod_count; i++) {
        const berth_decision *pod = view->pods[i]->decision;
        const struct pod_label *pod_label = pod_labels_find(pod_labels, pod->namespace_name, pod->name);
        text_puts(page, "<li>");
        put_tag(page, pod_label);
        text_puts(page, "<span class='pod'>");
        put_escaped(page, pod_label->name);
        text_puts(page, "</span></li>\n");
    }
    text_puts(page, "</ul>");
}

static void put_step_details(struct text *page, const struct frame *frame,
                             const struct pod_labels *pod_labels, bool shown)
{
    CLEANUP(output_free) struct output words = {0};
    text_printf(page, "<article data-step='%zu' data-outcome='%s'", frame->step, outcome_of(frame));
    put_highlight(page, frame, pod_labels);
    text_puts(page, shown ? "><h3>" : " hidden><h3>");
    say_frame_title(&words, frame);
    put_words(page, &words);
    text_puts(page, "</h3>");
    if (frame->verdict.decision && frame->verdict.decision->admitted)
        put_placements(page, frame->verdict.decision);
    if (frame->verdict.decision)
        verdict_details(&words, &frame->verdict);
    put_paragraphs(page, &words);
    text_puts(page, "</article>\n");
}

static void put_summary(struct text *page, const struct timeline *timeline)
{
    CLEANUP(output_free) struct output words = {0};
    const berth_view *view = timeline->frames[0].view;
    say_machine(&words, view->machine);
    say_text(&words, PLAIN, ". Policy ");
    say_policy(&words, view);
    say_text(&words, PLAIN, ".");
    if (timeline->step_count) {
        end_row(&words);
        say_tally(&words, &timeline->tally);
    }
    if (timeline->frame_count <= timeline->step_count)
        say(&words, PLAIN, " Of %zu steps, %zu are drawn; --step picks another.", timeline->step_count,
            timeline->frame_count - 1);
    text_puts(page, "<p class='summary'>");
    put_words(page, &words);
    text_puts(page, "</p>\n");
}

berth_status put_timeline(struct text *page, const struct timeline *timeline, berth_error *error)
{
    CLEANUP(pod_labels_free) struct pod_labels pod_labels = {0};
    TRY(pod_labels_assign(&pod_labels, timeline, error));
    put_summary(page, timeline);
    put_unknowns(page, "Cannot tell for some of the input:", timeline->unread);
    put_unknowns(page, "Some of this picture is assumed:", timeline->frames[0].view->unknowns);
    text_puts(page, "<div class='timeline'><nav aria-label='Steps'><div class='controls'>"
                    "<button class='back'>&#x2190; Back</button><button class='next'>Next &#x2192;</button>"
                    "<button class='next-rejection'>Next rejection</button></div><ol>\n");
    for (size_t i = 0; i < timeline->frame_count; i++)
        put_step_button(page, &timeline->frames[i], &pod_labels);
    text_puts(page, "</ol>");
    const berth_view *start = timeline->frames[0].view;
    put_running_pods(page, start, &pod_labels);
    text_printf(page, "</nav><div class='stage%s'>\n", start->machine->numa_count > FEW_NODES ? " tall" : "");
    TRY(draw_frames(page, timeline, &pod_labels, error));
    text_puts(page, "<div class='stories' aria-live='polite'>\n");
    size_t opening = timeline_opening_frame(timeline);
    for (size_t i = 0; i < timeline->frame_count; i++)
        put_step_details(page, &timeline->frames[i], &pod_labels, i == opening);
    text_puts(page, "</div></div></div>\n");
    return BERTH_OK;
}

berth_status put_timeline_alone(struct output *out, const struct timeline *timeline, enum format format,
                                berth_error *error)
{
    if (format == FORMAT_SVG) {
        CLEANUP(pod_labels_free) struct pod_labels pod_labels = {0};
        TRY(pod_labels_assign(&pod_labels, timeline, error));
        return draw_document(&out->text, timeline, &pod_labels, error);
    }
    page_begin(&out->text, timeline->step_count ? "Admissions" : "The node");
    TRY(put_timeline(&out->text, timeline, error));
    page_end(&out->text);
    return BERTH_OK;
}
