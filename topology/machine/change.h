/* What the readers and setters of a machine share. */
#pragma once

#include "base/error.h"
#include "topology/machine/machine.h"

/* Fails once a node or an inventory holds the machine. */
MUST_USE berth_status machine_check_unshared(const berth_machine *machine, berth_error *error);

/* Applies `change` to a copy of the machine, and keeps the result only if all goes well. */
MUST_USE berth_status machine_change(berth_machine *machine,
                                     berth_status (*change)(berth_machine *, const void *, berth_error *),
                                     const void *context, berth_error *error);

/* The same, but the copy becomes a machine of its own. `change` must keep the NUMA nodes and PCI devices. */
MUST_USE berth_status machine_derive(const berth_machine *machine,
                                     berth_status (*change)(berth_machine *, const void *, berth_error *),
                                     const void *context, berth_machine **derived, berth_error *error);

/* Notes a fact that the machine's source leaves out. False when out of memory. */
MUST_USE bool machine_assume(berth_machine *machine, berth_unknown unknown);

/* Drops the unknowns that touch exactly these resources. A step of machine_change, as are the next two. */
void machine_forget_unknowns(berth_machine *machine, const char *resources);

void machine_drop_cpus(berth_machine *machine, berth_id_list dropped);

/* Drops each CPU and NUMA node that is not `allowed`. */
MUST_USE berth_status machine_drop_disallowed(berth_machine *machine, berth_error *error);

/* Builds `info` from the rest. False when out of memory. */
MUST_USE bool machine_publish(berth_machine *machine);

/* Sets the number of a NUMA node's hugepages of one size. The error has the cause alone. */
MUST_USE berth_status machine_put_pages(berth_machine *machine, numa_index index, int64_t size, int64_t count,
                                        berth_error *error);

/* Takes "1Gi" or "hugepages-1Gi". The error has the cause alone. */
MUST_USE berth_status page_size_parse(const char *text, int64_t *size, berth_error *error);

int64_t numa_hugepage_bytes(const berth_machine *machine, const struct numa_node *node);
