/* Fuzzes the reader of `nvidia-smi topo -m`. */
#include "tests/topology/machine/fuzz_machine.h"
#include "topology/machine/read/links.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    berth_error error = BERTH_ERROR_INIT;
    berth_machine *machine = fuzz_machine();
    if (machine_parse_links(machine, "fuzz", (const char *)data, size, &error) != BERTH_OK)
        return 0;
    for (size_t a = 0; a < machine->pci_count; a++)
        for (size_t b = 0; b < a; b++)
            if (pci_distance(&machine->pci[a], &machine->pci[b]) !=
                pci_distance(&machine->pci[b], &machine->pci[a]))
                abort();
    return 0;
}
