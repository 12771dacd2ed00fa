#include "tools/berth/picture/layout.h"

#include <string.h>

#include "tools/berth/picture/card.h"
#include "tools/berth/summary.h"

enum {
    WIDEST = 1120,
    WIDEST_OF_MANY = 1600,
    MANY_NODES = 16,
    LEAST_COLUMNS = 9,
    LEAST_COLUMNS_OF_MANY = 7,
    LEAST_COLUMNS_OF_TWO = 16,
    GAP = 6,
    SOCKET_LABEL = 20,
};

int choose_card_width(const berth_machine_info *machine, numa_set shown)
{
    size_t cores = 1, nodes = (size_t)numa_width(shown);
    FOR_EACH_NUMA (i, shown) {
        size_t here = count_cores(machine, machine->numa_nodes[i]);
        cores = MAX(cores, here);
    }
    size_t most = nodes <= 2 ? 21 : 10, rows = (cores + most - 1) / most, columns = (cores + rows - 1) / rows;
    size_t least = nodes <= 2           ? LEAST_COLUMNS_OF_TWO
                   : nodes > MANY_NODES ? LEAST_COLUMNS_OF_MANY
                                        : LEAST_COLUMNS;
    return (int)MAX(columns, least) * CELL_WIDTH - 3 + 2 * CARD_PADDING;
}

static numa_set socket_mates(const berth_machine_info *machine, numa_index first)
{
    berth_id_list sockets = machine->numa_nodes[first]->sockets;
    numa_set mates = 0;
    for (size_t i = 0; i < machine->numa_count; i++) {
        berth_id_list other = machine->numa_nodes[i]->sockets;
        if (other.count == sockets.count &&
            (!other.count || memcmp(other.ids, sockets.ids, other.count * sizeof *other.ids) == 0))
            mates |= numa_only((numa_index)i);
    }
    return mates;
}

/* The cursor of a layout that flows like text. */
struct flow {
    int x, y, limit;
    int card_width, card_height;
};

static void place_socket(struct layout *layout, struct flow *flow, numa_set mates, berth_id_list sockets)
{
    int pitch = flow->card_width + GAP, count = numa_width(mates);
    int most = MAX((flow->limit - GAP) / pitch, 1), rows = MAX((count + most - 1) / most, 1);
    int columns = MAX((count + rows - 1) / rows, 1), width = columns * pitch + GAP;
    if (flow->x && flow->x + width > flow->limit) {
        flow->x = 0;
        flow->y = layout->height + GAP;
    }
    struct place place = {flow->x, flow->y, width, SOCKET_LABEL + rows * (flow->card_height + GAP)};
    layout->sockets[layout->socket_count++] = (struct socket_place){place, sockets};
    int placed = 0;
    FOR_EACH_NUMA (numa, mates) {
        layout->cards[numa] =
            (struct place){place.x + GAP + placed % columns * pitch,
                           place.y + SOCKET_LABEL + placed / columns * (flow->card_height + GAP),
                           flow->card_width, flow->card_height};
        placed++;
    }
    flow->x += width + GAP;
    layout->width = MAX(layout->width, place.x + place.width);
    layout->height = MAX(layout->height, place.y + place.height);
}

void lay_out(struct layout *layout, const berth_machine_info *machine, numa_set shown, int card_width,
             const int *heights)
{
    *layout = (struct layout){0};
    struct flow flow = {.limit = numa_width(shown) > MANY_NODES ? WIDEST_OF_MANY : WIDEST, card_width};
    int with_cpus = 0, without_cpus = 0;
    FOR_EACH_NUMA (i, shown) {
        int *height = machine->numa_nodes[i]->cpus.count ? &with_cpus : &without_cpus;
        *height = MAX(*height, heights[i]);
    }
    for (numa_set left = shown; left;) {
        numa_index first = numa_lowest(left);
        numa_set mates = socket_mates(machine, first) & shown;
        flow.card_height = machine->numa_nodes[first]->cpus.count ? with_cpus : without_cpus;
        place_socket(layout, &flow, mates, machine->numa_nodes[first]->sockets);
        left &= ~mates;
    }
}
