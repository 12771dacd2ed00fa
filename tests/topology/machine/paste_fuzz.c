/* Fuzzes the output of lscpu, numactl and nvidia-smi, and cAdvisor's machine info. Whatever was guessed, the
 * machine must hold together. */
#include "topology/machine/machine.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(berth_machine_freep) berth_machine *machine = NULL;
    if (berth_machine_parse("fuzz", (const char *)data, size, NULL, &machine, NULL) != BERTH_OK)
        return 0;
    static const struct cpu *by_id[BERTH_MAX_CPUS];
    for (const struct cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++) {
        by_id[cpu->id] = cpu;
        if (cpu->core > cpu->id || by_id[cpu->core]->core != cpu->core ||
            by_id[cpu->core]->socket != cpu->socket)
            abort();
    }
    for (size_t a = 0; a < machine->pci_count; a++)
        for (size_t b = 0; b < a; b++)
            if (pci_distance(&machine->pci[a], &machine->pci[b]) !=
                pci_distance(&machine->pci[b], &machine->pci[a]))
                abort();
    return 0;
}
