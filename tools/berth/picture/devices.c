/* A card's devices, a box for each. */
#include "base/id_list.h"
#include "tools/berth/picture/markup.h"
#include "tools/berth/picture/pen.h"

enum {
    NAMED_DEVICES = 12, /* more are drawn small, without their ids */
    MAX_DEVICES = 256,
    NAMED_DEVICE_CELLS = 3,
};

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

void draw_devices(struct pen *pen, const struct resource_total *resource_total)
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
