/* What the readers of machine YAML share with each other and with inventories. */
#pragma once

#include "base/document/document.h"
#include "topology/machine/machine_builder.h"

/* A misspelt key would describe other hardware, so any key but `known`, which ends in NULL, is refused. */
MUST_USE berth_status yaml_check_keys(const struct doc_source *source, const struct doc_node *map,
                                      const char *const *known);

/* Reads a PCI class, vendor or device id, and how many digits it has. */
MUST_USE berth_status yaml_pci_id(const struct doc_source *source, const struct doc_node *node, uint32_t *id,
                                  int *digits);
MUST_USE berth_status yaml_pci_address(const struct doc_source *source, const struct doc_node *node,
                                       struct pci_address *address);

/* Reads the id of one of the machine's NUMA nodes. */
MUST_USE berth_status yaml_numa_node(const struct doc_source *source, const struct doc_node *node,
                                     const berth_machine *machine, numa_index *index);

MUST_USE berth_status yaml_read_pci(struct machine_builder *builder, const struct doc_source *source,
                                    const struct doc_node *devices);
