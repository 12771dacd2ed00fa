/* A card's bar: how much of a resource is in use, and each pod's part. */
#include "base/id_list.h"
#include "tools/berth/picture/markup.h"
#include "tools/berth/picture/pen.h"

enum {
    BAR_HEIGHT = 15
};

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

/* On a NUMA node, an even part of each block that is charged to it; on the whole node, the request. */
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
void draw_bar(struct pen *pen, const char *resource, int64_t free, int64_t total)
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
