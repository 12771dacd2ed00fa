#include "tools/berth/picture/drawing.h"

#include <string.h>

#include "base/id_list.h"
#include "tools/berth/picture/card.h"
#include "tools/berth/picture/layout.h"
#include "tools/berth/picture/markup.h"
#include "tools/berth/summary.h"

enum {
    NARROWEST = 820,
    MARGIN = 12,
    GAP = 8,
    LINE_HEIGHT = 17,
    CAPTION_LETTER_WIDTH = 7,
    KEY_WIDTH = 130,
    LEGEND_WIDTH = 270,
    NODE_CARD = BERTH_MAX_NUMA_NODES,
};

/* A card's SVG, which stays the same in the frames from `first` to `last`. */
struct version {
    const char *svg;
    size_t first, last;
    bool blamed;
};

struct card {
    struct version *versions;
    size_t count;
};

struct drawing {
    const struct timeline *timeline;
    const struct pod_labels *pod_labels;
    struct arena *arena;
    const berth_machine_info *machine;
    numa_set shown; /* the NUMA nodes that have a card; the empty ones share a line */
    struct card cards[NODE_CARD + 1];
    int heights[NODE_CARD + 1];
    int card_width, width;
    struct layout layout;
};

static berth_status render_card(struct drawing *drawing, size_t which, const struct holdings *holdings,
                                berth_error *error)
{
    CLEANUP(text_free) struct text svg = {0};
    int height = which == NODE_CARD ? draw_node_card(&svg, holdings, drawing->width)
                                    : draw_numa_card(&svg, holdings, which, drawing->card_width);
    drawing->heights[which] = MAX(drawing->heights[which], height);
    size_t frame = (size_t)(holdings->frame - drawing->timeline->frames);
    bool blamed = which != NODE_CARD && is_blamed(holdings->frame, which);
    struct card *card = &drawing->cards[which];
    struct version *version = card->count ? &card->versions[card->count - 1] : NULL;
    if (version && version->blamed == blamed && strcmp(version->svg, text_string(&svg)) == 0) {
        version->last = frame;
        return BERTH_OK;
    }
    const char *kept = svg.failed ? NULL : arena_strdup(drawing->arena, text_string(&svg));
    version = kept ? ARENA_PUSH(drawing->arena, card->versions, card->count) : NULL;
    if (!version)
        return FAIL_MEMORY(error);
    *version = (struct version){kept, frame, frame, blamed};
    return BERTH_OK;
}

/* The cards from `first` up to `end`, in every frame. */
static berth_status render_cards(struct drawing *drawing, size_t first, size_t end, berth_error *error)
{
    for (size_t i = 0; i < drawing->timeline->frame_count; i++) {
        CLEANUP(holdings_free) struct holdings holdings = {0};
        TRY(holdings_of(&drawing->timeline->frames[i], drawing->pod_labels, &holdings, error));
        for (size_t which = first; which < end; which++)
            TRY(render_card(drawing, which, &holdings, error));
    }
    return BERTH_OK;
}

/* The NUMA nodes that have CPUs, memory or, in any frame, a device. */
static numa_set find_shown(const struct timeline *timeline, const berth_machine_info *machine)
{
    numa_set shown = 0;
    for (numa_index index = 0; index < (int)machine->numa_count; index++) {
        const berth_numa_info *numa = machine->numa_nodes[index];
        bool used = numa->cpus.count;
        for (size_t i = 0; i < numa->memory_count; i++)
            used |= numa->memory[i]->amount > 0;
        for (size_t frame = 0; !used && frame < timeline->frame_count; frame++) {
            const berth_view *view = timeline->frames[frame].view;
            for (size_t i = 0; i < view->device_count; i++)
                used |= id_list_has(view->devices[i]->numa_nodes, numa->id);
        }
        shown |= used ? numa_only(index) : 0;
    }
    return shown;
}

/* The whole node's card is as wide as the layout, which depends on the heights of the others. */
static berth_status render(struct drawing *drawing, berth_error *error)
{
    drawing->machine = drawing->timeline->frames[0].view->machine;
    drawing->shown = find_shown(drawing->timeline, drawing->machine);
    drawing->card_width = choose_card_width(drawing->machine, drawing->shown);
    TRY(render_cards(drawing, 0, drawing->machine->numa_count, error));
    lay_out(&drawing->layout, drawing->machine, drawing->shown, drawing->card_width, drawing->heights);
    drawing->width = MAX(drawing->layout.width, NARROWEST);
    return render_cards(drawing, NODE_CARD, NODE_CARD + 1, error);
}

static void put_card(struct text *svg, const struct drawing *drawing, size_t which, struct place place)
{
    const struct card *card = &drawing->cards[which];
    size_t opening = timeline_opening_frame(drawing->timeline);
    for (const struct version *version = card->versions; version != card->versions + card->count; version++) {
        bool shown = version->first <= opening && opening <= version->last;
        text_printf(svg,
                    "<g class='card%s%s' data-first='%zu' data-last='%zu' transform='translate(%d %d)'>"
                    "<rect class='outline' width='%d' height='%d' rx='5'/>%s</g>\n",
                    version->blamed ? " blamed" : "", shown ? "" : " away", version->first, version->last,
                    place.x, place.y, place.width, place.height, version->svg);
    }
}

static void put_socket(struct text *svg, const struct socket_place *socket)
{
    struct place place = socket->place;
    text_printf(svg,
                "<rect class='socket' x='%d' y='%d' width='%d' height='%d' rx='8'/>"
                "<text class='quiet' x='%d' y='%d'>",
                place.x, place.y, place.width, place.height, place.x + GAP, place.y + 14);
    if (socket->sockets.count)
        text_printf(svg, "Socket%s ", plural(socket->sockets.count));
    else
        text_puts(svg, "Without CPUs");
    text_put_ids(svg, socket->sockets);
    text_puts(svg, "</text>\n");
}

static void put_key(struct text *svg, int y)
{
    static const struct {
        const char *classes, *mark, *meaning;
        int radius;
    } keys[] = {
        {"free", "7", "free CPU", 0},
        {"reserved", "", "reserved", 0},
        {"c0", "A", "held by pod A", 0},
        {"device free", "", "plugin's device", 3},
        {"claimed free", "", "device to claim", CELL_HEIGHT / 2},
        {"device unhealthy", "&#xd7;", "unhealthy", 3},
    };
    for (int i = 0; i < (int)COUNT_OF(keys); i++)
        text_printf(
            svg,
            "<g class='key' transform='translate(%d %d)'><g class='box %s'><rect width='22' height='%d' "
            "rx='%d'/><text x='11' y='12'>%s</text></g><text class='quiet' x='28' y='12'>%s</text></g>\n",
            i * KEY_WIDTH, y, keys[i].classes, CELL_HEIGHT, keys[i].radius, keys[i].mark, keys[i].meaning);
}

/* Returns where the line ends. */
static int put_empty_nodes(struct text *svg, const struct drawing *drawing, int y)
{
    uint32_t ids[BERTH_MAX_NUMA_NODES];
    size_t count = 0;
    FOR_EACH_NUMA (index, numa_below((int)drawing->machine->numa_count) & ~drawing->shown)
        ids[count++] = drawing->machine->numa_nodes[index]->id;
    if (!count)
        return y;
    text_printf(svg,
                "<g class='empty-nodes'><rect class='socket' y='%d' width='%d' height='%d' rx='8'/>"
                "<text class='quiet' x='%d' y='%d'>%zu empty NUMA node%s, without CPUs, memory or devices: ",
                y + GAP, drawing->width, LINE_HEIGHT + GAP, GAP, y + GAP + LINE_HEIGHT, count, plural(count));
    text_put_ids(svg, (berth_id_list){ids, count});
    text_puts(svg, "</text></g>\n");
    return y + 2 * GAP + LINE_HEIGHT;
}

/* Returns the height. */
static int put_node(struct text *svg, const struct drawing *drawing)
{
    const struct layout *layout = &drawing->layout;
    for (size_t i = 0; i < layout->socket_count; i++)
        put_socket(svg, &layout->sockets[i]);
    FOR_EACH_NUMA (i, drawing->shown)
        put_card(svg, drawing, (size_t)i, layout->cards[i]);
    struct place whole = {0, put_empty_nodes(svg, drawing, layout->height) + GAP, drawing->width,
                          drawing->heights[NODE_CARD]};
    put_card(svg, drawing, NODE_CARD, whole);
    put_key(svg, whole.y + whole.height + GAP);
    return whole.y + whole.height + GAP + CELL_HEIGHT;
}

/* `width` and `height` are the body's. */
static void put_svg(struct text *svg, const struct text *body, int width, int height, int margin)
{
    width += 2 * margin;
    height += 2 * margin;
    text_printf(svg,
                "<svg xmlns='http://www.w3.org/2000/svg' class='drawing' width='%d' height='%d' "
                "viewBox='%d %d %d %d'>\n<rect x='%d' y='%d' width='%d' height='%d' fill='#fff'/>\n",
                width, height, -margin, -margin, width, height, -margin, -margin, width, height);
    text_puts(svg, text_string(body));
    text_puts(svg, "</svg>\n");
    svg->failed |= body->failed;
}

berth_status draw_frames(struct text *svg, const struct timeline *timeline,
                         const struct pod_labels *pod_labels, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct drawing drawing = {timeline, pod_labels, &arena};
    CLEANUP(text_free) struct text body = {0};
    TRY(render(&drawing, error));
    int height = put_node(&body, &drawing);
    put_svg(svg, &body, drawing.width, height, 2);
    return BERTH_OK;
}

/* Returns the height. */
static int put_caption(struct text *svg, const struct frame *frame, int width)
{
    CLEANUP(output_free) struct output words = {.width = (unsigned)width / CAPTION_LETTER_WIDTH};
    text_puts(svg, "<text class='title' y='14'>");
    say_frame_title(&words, frame);
    put_words(svg, &words);
    text_puts(svg, "</text><text class='quiet' y='32'>");
    say_machine(&words, frame->view->machine);
    say_text(&words, PLAIN, "; policy ");
    say_policy(&words, frame->view);
    put_words(svg, &words);
    text_puts(svg, "</text>\n");
    if (frame->verdict.decision)
        verdict_details(&words, &frame->verdict);
    if (!frame->verdict.decision || !frame->verdict.decision->unknowns.count)
        say_unknowns(&words, 2, "Some of this picture is assumed:", frame->view->unknowns);
    svg->failed |= output_failed(&words);
    int y = 36;
    if (svg->failed)
        return y + MARGIN;
    for (const char *line = text_string(&words.text); *line; line += strcspn(line, "\n") + 1) {
        y += LINE_HEIGHT;
        text_printf(svg, "<text class='caption' x='%zu' y='%d'>", (strspn(line, " ") - 2) * 5, y);
        put_escapedf(svg, "%.*s", (int)strcspn(line, "\n"), line);
        text_puts(svg, "</text>\n");
    }
    return y + MARGIN;
}

/* Returns where it ends. */
static int put_legend(struct text *svg, const struct drawing *drawing, int y)
{
    const berth_view *view = drawing->timeline->frames[0].view;
    int columns = drawing->width / LEGEND_WIDTH, end = y;
    for (int i = 0; i < (int)view->pod_count; i++) {
        const berth_decision *pod = view->pods[i]->decision;
        const struct pod_label *pod_label =
            pod_labels_find(drawing->pod_labels, pod->namespace_name, pod->name);
        int x = i % columns * LEGEND_WIDTH, top = y + GAP + i / columns * (CELL_HEIGHT + 3);
        draw_swatch(svg, pod_label, x, top);
        text_printf(svg, "<text x='%d' y='%d'>", x + CELL_WIDTH + 4, top + 12);
        put_shortened(svg, pod_label->name, (LEGEND_WIDTH - 2 * CELL_WIDTH) / LETTER_WIDTH);
        text_puts(svg, "</text>\n");
        end = top + CELL_HEIGHT;
    }
    return end;
}

berth_status draw_document(struct text *svg, const struct timeline *timeline,
                           const struct pod_labels *pod_labels, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct drawing drawing = {timeline, pod_labels, &arena};
    CLEANUP(text_free) struct text body = {0};
    TRY(render(&drawing, error));
    text_printf(&body, "<style>\n%s</style>\n%s\n", drawing_css, drawing_patterns);
    int top = put_caption(&body, &timeline->frames[0], drawing.width);
    text_printf(&body, "<g transform='translate(0 %d)'>\n", top);
    int height = put_legend(&body, &drawing, put_node(&body, &drawing));
    text_puts(&body, "</g>\n");
    put_svg(svg, &body, drawing.width, top + height, MARGIN);
    return BERTH_OK;
}

const char drawing_css[] = {
#include "tools/berth/picture/drawing.css.h"
    0};

const char drawing_patterns[] = "<defs><pattern id='hatch' width='5' height='5' "
                                "patternUnits='userSpaceOnUse' patternTransform='rotate(45)'>"
                                "<rect width='5' height='5' fill='#eceef1'/><rect width='1.5' height='5' "
                                "fill='#79818c'/></pattern></defs>";
