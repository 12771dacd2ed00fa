/* NVLink between a machine's GPUs. */
#pragma once

#include "topology/machine/machine.h"

/* berth_machine_read_links from text, which messages call `name`. */
MUST_USE berth_status machine_parse_links(berth_machine *machine, const char *name, const char *text,
                                          size_t length, berth_error *error);
