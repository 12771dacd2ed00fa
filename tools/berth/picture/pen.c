#include "tools/berth/picture/pen.h"

#include "tools/berth/picture/markup.h"

const berth_numa_info *numa_of(const struct pen *pen)
{
    return pen->frame->view->machine->numa_nodes[pen->numa];
}

void open_box(struct text *svg, struct box box, const struct pod_label *pod_label, const char *classes)
{
    if (pod_label)
        text_printf(svg, "<g class='%s c%u' data-pod='%s'>", classes, pod_label->colour, pod_label->tag);
    else
        text_printf(svg, "<g class='%s'>", classes);
    int radius = strstr(classes, "claimed") ? CELL_HEIGHT / 2 : strstr(classes, "device") ? 3 : 0;
    text_printf(svg, "<rect x='%.5g' y='%.5g' width='%.5g' height='%.5g' rx='%d'/><title>", box.x, box.y,
                box.width, box.height, radius);
}

void label_box(struct text *svg, struct box box, const struct pod_label *pod_label)
{
    if (pod_label)
        put_escapedf(svg, ": %s", pod_label->name);
    text_printf(svg, "</title><text x='%.5g' y='%.5g'>", box.x + box.width / 2, box.y + box.height / 2 + 3.5);
    if (pod_label && box.width >= (double)(strlen(pod_label->tag) * (LETTER_WIDTH + 2) + 2))
        text_puts(svg, pod_label->tag);
}

void draw_swatch(struct text *svg, const struct pod_label *pod_label, int x, int y)
{
    struct box box = {x, y, CELL_WIDTH - 2, CELL_HEIGHT};
    open_box(svg, box, pod_label, "box");
    text_puts(svg, pod_label->tag);
    label_box(svg, box, pod_label);
    text_puts(svg, "</text></g>");
}

const berth_cause *find_cause(const struct pen *pen, const char *resource)
{
    const berth_decision *decision = pen->frame->verdict.decision;
    for (size_t i = 0; decision && i < decision->cause_count; i++) {
        const berth_cause *cause = decision->causes[i];
        bool here = pen->numa == NO_NUMA ? !cause->numa_free || cause->available < cause->asked
                                         : cause->numa_free != NULL;
        if (here && cause->asked && cause->resource && strcmp(cause->resource, resource) == 0)
            return cause;
    }
    return NULL;
}

/* The right half of a label. */
struct state {
    const char *look;
    char words[96];
};

static struct state state_of_want(const struct pen *pen, const berth_cause *cause)
{
    int64_t free = pen->numa == NO_NUMA ? cause->available : cause->numa_free[pen->numa];
    struct state state = {free < cause->asked ? "short" : "enough"};
    snprintf(state.words, sizeof state.words, "%s %s, wants %s", free && free < cause->asked ? "only" : "has",
             show_amount(cause->resource, free).text, show_amount(cause->resource, cause->asked).text);
    return state;
}

/* The total is left out when it does not fit beside the name. */
static struct state state_of_supply(const struct pen *pen, const char *name, int64_t free, int64_t total)
{
    struct state state = {"quiet"};
    struct rounded left = show_amount(name, free), all = show_amount(name, total);
    int length = free == NOT_PINNED
                     ? snprintf(state.words, sizeof state.words, "%s, not pinned", all.text)
                     : snprintf(state.words, sizeof state.words, "%s of %s free", left.text, all.text);
    if (length + (int)strlen(name) >= pen->width / LETTER_WIDTH)
        snprintf(state.words, sizeof state.words, "%s%s", free == NOT_PINNED ? all.text : left.text,
                 free == NOT_PINNED ? "" : " free");
    return state;
}

void draw_label(struct pen *pen, const struct resource_total *resource_total, int64_t free, int64_t total)
{
    const char *name = resource_total->name;
    const berth_cause *cause = find_cause(pen, name);
    struct state state = cause ? state_of_want(pen, cause) : state_of_supply(pen, name, free, total);
    if (cause)
        text_printf(pen->svg, "<rect class='%s' x='%d' y='%d' width='%d' height='%d' rx='3'/>", state.look,
                    pen->x - 4, pen->y + 1, pen->width + 8, LABEL_HEIGHT - 4);
    int baseline = pen->y + LABEL_HEIGHT - 7;
    int room = pen->width / LETTER_WIDTH - (int)strlen(state.words) - (cause ? 3 : 1);
    text_printf(pen->svg, "<text x='%d' y='%d'><title>", pen->x, baseline);
    put_escapedf(pen->svg, "%s%s", name, resource_total->kind == TOTAL_CLAIMED ? " (claims)" : "");
    text_puts(pen->svg, "</title>");
    put_shortened(pen->svg, name, (size_t)MAX(room, 4));
    text_printf(pen->svg, "</text><text class='end %s' x='%d' y='%d'>%s</text>", state.look,
                pen->x + pen->width, baseline, state.words);
    pen->y += LABEL_HEIGHT;
}
