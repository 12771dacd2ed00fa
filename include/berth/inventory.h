/* A device inventory: what device plugins would advertise. */
#ifndef BERTH_INVENTORY_H
#define BERTH_INVENTORY_H

#include <berth/machine.h>

/* Belongs to the machine that it was read for. Never changes; a node keeps its own reference. */
typedef struct berth_inventory berth_inventory;

/* Reads a DeviceInventory, or a PodResources GetAllocatableResources answer in JSON. Fails with
 * BERTH_SYSTEM_ERROR if the file cannot be read, and BERTH_BAD_INPUT if it is not valid or contradicts the
 * machine. */
BERTH_API berth_status berth_inventory_open(const char *path, const berth_machine *machine,
                                            const berth_log *log, berth_inventory **inventory,
                                            berth_error *error);

/* As berth_inventory_open, from text. Messages call it `name`. */
BERTH_API berth_status berth_inventory_parse(const char *name, const char *text, size_t length,
                                             const berth_machine *machine, const berth_log *log,
                                             berth_inventory **inventory, berth_error *error);

/* Sets `text` to the YAML of an inventory of the machine's GPUs and NICs. Free it with berth_text_free. Fails
 * only when out of memory. */
BERTH_API berth_status berth_inventory_suggest(const berth_machine *machine, char **text, berth_error *error);

/* Drops the caller's reference. Nodes that use the inventory keep theirs. */
BERTH_API void berth_inventory_free(berth_inventory *inventory);

#endif
