/* Where each socket and NUMA node goes in a drawing. */
#pragma once

#include <berth/machine.h>

#include "base/numa_set.h"

struct place {
    int x, y, width, height;
};

struct socket_place {
    struct place place;
    berth_id_list sockets; /* several where a NUMA node spans them; none for memory without CPUs */
};

struct layout {
    struct place cards[BERTH_MAX_NUMA_NODES];
    struct socket_place sockets[BERTH_MAX_NUMA_NODES];
    size_t socket_count;
    int width, height;
};

/* A width for the cards at which their cores make full rows. */
int choose_card_width(const berth_machine_info *machine, numa_set shown);

/* Only the `shown` NUMA nodes get a card. `heights` has what each needs. Those with CPUs are made equally
 * high, as are the rest. */
void lay_out(struct layout *layout, const berth_machine_info *machine, numa_set shown, int card_width,
             const int *heights);
