#include "tools/berth/picture/card.h"

#include "base/id_list.h"
#include "tools/berth/picture/markup.h"
#include "tools/berth/picture/pen.h"

enum {
    NAME_WIDTH = 66,
    NODE_BAR_COLUMNS = 3,
};

bool is_blamed(const struct frame *frame, size_t numa)
{
    const berth_decision *decision = frame->verdict.decision;
    for (size_t i = 0; decision && i < decision->cause_count; i++)
        if (id_list_has(decision->causes[i]->numa_nodes, frame->view->machine->numa_nodes[numa]->id))
            return true;
    return false;
}

static void draw_cpu(const struct pen *pen, size_t index, struct box box)
{
    const berth_view *view = pen->frame->view;
    const berth_cpu_info *cpu = view->machine->cpus[index];
    const struct pod_label *pod_label = pen->holdings->of_cpu[index];
    bool reserved = !pod_label && id_list_has(view->reserved_cpus, cpu->id);
    open_box(pen->svg, box, pod_label,
             reserved    ? "box cpu reserved"
             : pod_label ? "box cpu"
                         : "box cpu free");
    text_printf(pen->svg, "CPU %u%s", cpu->id, reserved ? ": reserved" : "");
    label_box(pen->svg, box, pod_label);
    if (!pod_label && !reserved)
        text_printf(pen->svg, "%u", cpu->id);
    text_puts(pen->svg, "</text></g>");
}

/* A core's threads, one below the other. Returns how many there are. */
static int draw_core(const struct pen *pen, size_t first_cpu, int x)
{
    const berth_machine_info *machine = pen->frame->view->machine;
    int threads = 0;
    for (size_t i = first_cpu; i < machine->cpu_count; i++)
        if (machine->cpus[i]->core == machine->cpus[first_cpu]->id)
            draw_cpu(pen, i, (struct box){x, pen->y + threads++ * CELL_HEIGHT, CELL_WIDTH - 3, CELL_HEIGHT});
    return threads;
}

static void draw_cores(struct pen *pen)
{
    const berth_machine_info *machine = pen->frame->view->machine;
    int column = 0, threads = 0;
    for (size_t i = 0; i < machine->cpu_count; i++) {
        const berth_cpu_info *cpu = machine->cpus[i];
        if (cpu->core != cpu->id || cpu->numa_node != (int32_t)numa_of(pen)->id)
            continue;
        if (column == (pen->width + 3) / CELL_WIDTH) {
            pen->y += threads * CELL_HEIGHT + 3;
            column = threads = 0;
        }
        int drawn = draw_core(pen, i, pen->x + column++ * CELL_WIDTH);
        threads = MAX(threads, drawn);
    }
    pen->y += threads * CELL_HEIGHT + SECTION_GAP;
}

static bool counts_devices(const struct resource_total *total)
{
    return total->kind == TOTAL_DEVICES || total->kind == TOTAL_CLAIMED;
}

static void draw_numa_totals(struct pen *pen, const struct resource_total *resource_total)
{
    const berth_view *view = pen->frame->view;
    const berth_numa_info *numa = numa_of(pen);
    bool pinned = resource_total->numa_free &&
                  (resource_total->kind == TOTAL_CPU ? view->static_cpu : view->static_memory);
    int64_t free = pinned ? resource_total->numa_free[pen->numa] : NOT_PINNED,
            total = pinned ? resource_total->numa_total[pen->numa] : 0;
    if (resource_total->kind == TOTAL_CPU && numa->cpus.count) {
        draw_label(pen, resource_total, free, pinned ? total : (int64_t)numa->cpus.count * 1000);
        draw_cores(pen);
    } else if (resource_total->kind == TOTAL_MEMORY) {
        total = pinned ? total : amount_of(numa->memory, numa->memory_count, resource_total->name);
        if (total || find_cause(pen, resource_total->name)) {
            draw_label(pen, resource_total, free, total);
            draw_bar(pen, resource_total->name, free, total);
        }
    } else if (counts_devices(resource_total)) {
        draw_devices(pen, resource_total);
    }
}

static void draw_memory_group(const struct pen *pen, berth_id_list group)
{
    char ids[BERTH_MAX_NUMA_NODES * 8];
    id_list_format(group, ids, sizeof ids);
    int room = (pen->width - NAME_WIDTH) / LETTER_WIDTH - (int)strlen("group ");
    bool has_room = room >= (int)(strlen("memory ") + strlen(ids));
    text_printf(pen->svg, "<text class='end quiet' x='%d' y='16'><title>memory group %s</title>%sgroup ",
                pen->x + pen->width, ids, has_room ? "memory " : "");
    put_shortened(pen->svg, ids, (size_t)room);
    text_puts(pen->svg, "</text>");
}

static struct pen start_card(struct text *svg, const struct holdings *holdings, int numa, int width)
{
    return (struct pen){
        svg, holdings->frame, holdings, numa, CARD_PADDING, LABEL_HEIGHT + 2, width - 2 * CARD_PADDING};
}

int draw_numa_card(struct text *svg, const struct holdings *holdings, size_t numa, int width)
{
    struct pen pen = start_card(svg, holdings, (int)numa, width);
    const berth_view *view = holdings->frame->view;
    text_printf(svg, "<text class='name' x='%d' y='16'>NUMA %u</text>", pen.x, numa_of(&pen)->id);
    if (view->memory_groups && view->memory_groups[numa].count > 1)
        draw_memory_group(&pen, view->memory_groups[numa]);
    for (size_t i = 0; i < holdings->frame->totals.count; i++)
        draw_numa_totals(&pen, &holdings->frame->totals.items[i]);
    return pen.y + CARD_PADDING - SECTION_GAP;
}

/* What the fit check counts, side by side. */
static void draw_requests(struct pen *pen)
{
    const struct totals *totals = &pen->frame->totals;
    int columns = NODE_BAR_COLUMNS, pitch = (pen->width + 2 * CARD_PADDING) / columns;
    int drawn = 0, top = pen->y;
    for (EACH_OF(resource_total, totals->items, totals->count)) {
        if (counts_devices(resource_total) ||
            (!resource_total->total && !find_cause(pen, resource_total->name)))
            continue;
        top = drawn % columns ? top : pen->y;
        struct pen part = *pen;
        part.x += drawn++ % columns * pitch;
        part.y = top;
        part.width = pitch - 2 * CARD_PADDING;
        draw_label(&part, resource_total, resource_total->free, resource_total->total);
        draw_bar(&part, resource_total->name, resource_total->free, resource_total->total);
        pen->y = part.y;
    }
}

int draw_node_card(struct text *svg, const struct holdings *holdings, int width)
{
    struct pen pen = start_card(svg, holdings, NO_NUMA, width);
    text_printf(svg, "<text class='name' x='%d' y='16'>Whole node</text>", pen.x);
    draw_requests(&pen);
    for (size_t i = 0; i < holdings->frame->totals.count; i++) {
        const struct resource_total *resource_total = &holdings->frame->totals.items[i];
        if (counts_devices(resource_total))
            draw_devices(&pen, resource_total);
    }
    return pen.y + CARD_PADDING - SECTION_GAP;
}
