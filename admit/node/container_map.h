/* The map from a runtime's container ids to the containers of held pods. All need the node's lock held. */
#pragma once

#include "admit/node/node.h"

struct container_map_entry {
    struct admitted_pod *admitted;
    size_t container;
    char *id; /* from container_map_make_room until container_map_add */
};

/* Finds the container, and checks that no other has the id. */
MUST_USE berth_status container_map_find(const berth_node *node, const char *pod_uid, const char *container,
                                         const char *id, struct container_map_entry *mapping,
                                         berth_error *error);

/* False when no container has the id. */
bool container_map_by_id(const berth_node *node, const char *id, struct container_map_entry *mapping);

/* The part of adding an id that can fail. container_map_add must follow before the lock is dropped. */
MUST_USE berth_status container_map_make_room(berth_node *node, struct container_map_entry *mapping,
                                              const char *id, berth_error *error);
void container_map_add(berth_node *node, struct container_map_entry *mapping);
void container_map_remove(berth_node *node, const struct container_map_entry *mapping);
void container_map_remove_pod(berth_node *node, struct admitted_pod *admitted);
void container_map_entry_free(struct container_map_entry *mapping);
