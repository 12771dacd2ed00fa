#include "tools/berth/picture/card.h"

#include <string.h>

#include "base/id_list.h"
#include "base/numa_set.h"
#include "tools/berth/picture/markup.h"

enum {
    LABEL_HEIGHT = 19,
    BAR_HEIGHT = 15,
    SECTION_GAP = 4,
    NAMED_DEVICES = 12, /* more are drawn small, without their ids */
    MAX_DEVICES = 256,
    NAMED_DEVICE_CELLS = 3,
    NAME_WIDTH = 66,
    NODE_BAR_COLUMNS = 3,
    NOT_PINNED = -1, /* in place of what is free */
};

/* The card that is being drawn, and the position of its next section. */
struct pen {
    struct text *svg;
    const struct frame *frame;
    const struct holdings *holdings;
    numa_index numa; /* NO_NUMA for the whole node */
    int x, y, width;
};

struct box {
    double x, y, width, height;
};

static const berth_numa_info *numa_of(const struct pen *pen)
{
    return pen->frame->view->machine->numa_nodes[pen->numa];
}

/* Leaves the title open. */
static void open_box(struct text *svg, struct box box, const struct pod_label *pod_label, const char *classes)
{
    if (pod_label)
        text_printf(svg, "<g class='%s c%u' data-pod='%s'>", classes, pod_label->colour, pod_label->tag);
    else
        text_printf(svg, "<g class='%s'>", classes);
    int radius = strstr(classes, "claimed") ? CELL_HEIGHT / 2 : strstr(classes, "device") ? 3 : 0;
    text_printf(svg, "<rect x='%.5g' y='%.5g' width='%.5g' height='%.5g' rx='%d'/><title>", box.x, box.y,
                box.width, box.height, radius);
}

/* Closes the title, and leaves the label open. */
static void label_box(struct text *svg, struct box box, const struct pod_label *pod_label)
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

static const berth_cause *find_cause(const struct pen *pen, const char *resource)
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

bool is_blamed(const struct frame *frame, size_t numa)
{
    const berth_decision *decision = frame->verdict.decision;
    for (size_t i = 0; decision && i < decision->cause_count; i++)
        if (id_list_has(decision->causes[i]->numa_nodes, frame->view->machine->numa_nodes[numa]->id))
            return true;
    return false;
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

/* A resource's name and what is free; where it blocks a pod, also what the pod wants. */
static void draw_label(struct pen *pen, const struct resource_total *resource_total, int64_t free,
                       int64_t total)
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

/* On a NUMA node, an even part of each block that is charged to it; on the whole node, the request. */
/* Of a total named "DRIVER CAPACITY". */
static double share_of_capacity(const berth_decision *decision, const char *name)
{
    size_t driver_length = strcspn(name, " ");
    double share = 0;
    for (size_t claim = 0; claim < decision->claim_count; claim++) {
        for (size_t i = 0; i < decision->claims[claim]->device_count; i++) {
            const berth_claimed_device *device = decision->claims[claim]->devices[i];
            bool counts = !device->admin_access && strncmp(device->driver, name, driver_length) == 0 &&
                          !device->driver[driver_length];
            for (size_t at = 0; counts && at < device->consumed_capacity_count; at++)
                if (strcmp(device->consumed_capacity[at]->name, name + driver_length + 1) == 0)
                    share += device->consumed_capacity[at]->value;
        }
    }
    return share;
}

static double share_of(const struct pen *pen, const berth_held_pod *pod, const char *resource)
{
    const berth_decision *decision = pod->decision;
    if (pen->numa == NO_NUMA && strcmp(resource, "pods") == 0)
        return 1;
    if (strchr(resource, ' '))
        return share_of_capacity(decision, resource);
    if (pen->numa == NO_NUMA)
        return (double)amount_of(decision->requests, decision->request_count, resource);
    double share = 0;
    for (size_t i = 0; i < decision->container_count + (decision->pool != NULL); i++) {
        const berth_placement *container =
            i < decision->container_count ? decision->containers[i] : decision->pool;
        bool gave_back = container->role == BERTH_ROLE_INIT && i < pod->finished_before;
        for (size_t b = 0; !gave_back && b < container->block_count; b++) {
            const berth_memory_block *block = container->blocks[b];
            if (strcmp(block->type, resource) == 0 && id_list_has(block->numa_nodes, numa_of(pen)->id))
                share += (double)block->bytes / (double)block->numa_nodes.count;
        }
    }
    return share;
}

/* The length of the used part is exact; each pod's part of it is in proportion to share_of. */
static void draw_bar(struct pen *pen, const char *resource, int64_t free, int64_t total)
{
    const berth_view *view = pen->frame->view;
    text_printf(pen->svg, "<rect class='bar' x='%d' y='%d' width='%d' height='%d'/>", pen->x, pen->y,
                pen->width, BAR_HEIGHT);
    double all_shares = 0, used = free == NOT_PINNED || !total ? 0 : (double)(total - free) / (double)total;
    for (size_t i = 0; i < view->pod_count; i++)
        all_shares += share_of(pen, view->pods[i], resource);
    struct box box = {pen->x, pen->y, 0, BAR_HEIGHT};
    for (size_t i = 0; used > 0 && i < view->pod_count; i++) {
        double share = share_of(pen, view->pods[i], resource);
        if (share <= 0)
            continue;
        box.width = pen->width * used * share / all_shares;
        open_box(pen->svg, box, pen->holdings->of_pod[i], "box share");
        put_escaped(pen->svg, resource);
        label_box(pen->svg, box, pen->holdings->of_pod[i]);
        text_puts(pen->svg, "</text></g>");
        box.x += box.width;
    }
    pen->y += BAR_HEIGHT + SECTION_GAP;
}

static bool is_here(const struct pen *pen, const berth_device_view *device,
                    const struct resource_total *resource_total)
{
    bool placed_here =
        pen->numa == NO_NUMA ? !device->numa_nodes.count : id_list_has(device->numa_nodes, numa_of(pen)->id);
    return placed_here && strcmp(device_total_name(device), resource_total->name) == 0;
}

/* For a DRA device's title. */
static void put_supplies(struct text *svg, const berth_device_view *device)
{
    if (device->share_count)
        text_printf(svg, ", %zu share%s", device->share_count, plural(device->share_count));
    for (size_t i = 0; i < device->capacity_count; i++) {
        const berth_capacity_view *capacity = device->capacities[i];
        const char *unit = strcasestr(capacity->name, "memory") ? "memory" : "";
        put_escapedf(svg, ", %s of %s %s free", show_amount(unit, capacity->free).text,
                     show_amount(unit, capacity->total).text, capacity->name);
    }
    if (device->exhausted && !device->share_count)
        text_puts(svg, ", its counters are used up");
}

static void draw_device(const struct pen *pen, size_t index, struct box box)
{
    const berth_device_view *device = pen->frame->view->devices[index];
    const struct pod_label *pod_label = pen->holdings->of_device[index];
    const char *state = !device->healthy                                           ? " unhealthy"
                        : pod_label                                                ? ""
                        : device->held || device->exhausted || device->share_count ? " reserved"
                                                                                   : " free";
    char classes[64];
    snprintf(classes, sizeof classes, "box %s%s", device->driver ? "claimed" : "device", state);
    open_box(pen->svg, box, pod_label, classes);
    put_escapedf(pen->svg, "%s %s%s", device_total_name(device), device->id,
                 device->healthy ? "" : ", unhealthy");
    put_supplies(pen->svg, device);
    label_box(pen->svg, box, pod_label);
    if (!device->healthy)
        text_puts(pen->svg, "&#xd7;");
    else if (device->share_count > 1)
        text_puts(pen->svg, "+");
    if (box.width > CELL_WIDTH) {
        size_t marks =
            (pod_label ? strlen(pod_label->tag) + 1 : 0) + (!device->healthy || device->share_count > 1);
        text_puts(pen->svg, "<tspan> ");
        put_shortened(pen->svg, device->id, (size_t)box.width / LETTER_WIDTH - marks);
        text_puts(pen->svg, "</tspan>");
    }
    text_puts(pen->svg, "</text></g>");
}

static void draw_devices(struct pen *pen, const struct resource_total *resource_total)
{
    const berth_view *view = pen->frame->view;
    int count = 0, free = 0;
    for (size_t i = 0; i < view->device_count; i++) {
        bool here = is_here(pen, view->devices[i], resource_total);
        count += here;
        free += here && view->devices[i]->healthy && !view->devices[i]->held && !view->devices[i]->exhausted;
    }
    if (count || find_cause(pen, resource_total->name))
        draw_label(pen, resource_total, count ? free : resource_total->free,
                   count ? count : resource_total->total);
    int pitch = CELL_WIDTH * (count > NAMED_DEVICES ? 1 : NAMED_DEVICE_CELLS), drawn = 0;
    int columns = (pen->width + 3) / pitch, row_height = CELL_HEIGHT + 3;
    for (size_t i = 0; i < view->device_count && drawn < MAX_DEVICES; i++) {
        if (!is_here(pen, view->devices[i], resource_total))
            continue;
        int x = pen->x + drawn % columns * pitch, y = pen->y + drawn / columns * row_height;
        draw_device(pen, i, (struct box){x, y, pitch - 3, CELL_HEIGHT});
        drawn++;
    }
    pen->y += (drawn + columns - 1) / columns * row_height;
    if (drawn < count) {
        text_printf(pen->svg, "<text class='quiet' x='%d' y='%d'>and %d more</text>", pen->x, pen->y + 10,
                    count - drawn);
        pen->y += LABEL_HEIGHT;
    }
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
    } else if (resource_total->kind == TOTAL_DEVICES || resource_total->kind == TOTAL_CLAIMED) {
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
    for (const struct resource_total *resource_total = totals->items;
         resource_total != totals->items + totals->count; resource_total++) {
        bool is_device = resource_total->kind == TOTAL_DEVICES || resource_total->kind == TOTAL_CLAIMED;
        if (is_device || (!resource_total->total && !find_cause(pen, resource_total->name)))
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
        if (resource_total->kind == TOTAL_DEVICES || resource_total->kind == TOTAL_CLAIMED)
            draw_devices(&pen, resource_total);
    }
    return pen.y + CARD_PADDING - SECTION_GAP;
}
