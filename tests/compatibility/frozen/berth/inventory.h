/* A device inventory: what device plugins would advertise. */
#ifndef BERTH_INVENTORY_H
#define BERTH_INVENTORY_H

#include <berth/machine.h>

/* Belongs to the machine that it was read for. Never changes; a node keeps its own reference. */
typedef struct berth_inventory berth_inventory;

/* Reads a DeviceInventory, or a PodResources GetAllocatableResources answer in JSON. */
BERTH_API berth_status berth_inventory_open(const char *path, const berth_machine *machine,
                                            const berth_log *log, berth_inventory **inventory,
                                            berth_error *error);

/* The same from text, which messages call `name`. */
BERTH_API berth_status berth_inventory_parse(const char *name, const char *text, size_t length,
                                             const berth_machine *machine, const berth_log *log,
                                             berth_inventory **inventory, berth_error *error);

/* YAML for an inventory of the machine's GPUs and NICs. Free it with berth_text_free. */
BERTH_API berth_status berth_inventory_suggest(const berth_machine *machine, char **text, berth_error *error);

BERTH_API void berth_inventory_free(berth_inventory *inventory);

#endif
