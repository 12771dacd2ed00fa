/* Copying, changing and freeing a machine, and look-ups of its NUMA nodes. */
#include "topology/machine/machine.h"

#include "topology/machine/change.h"

berth_machine *machine_retain(const berth_machine *machine)
{
    berth_machine *shared = (berth_machine *)machine;
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

void berth_machine_free(berth_machine *machine)
{
    if (!machine || atomic_fetch_sub(&machine->references, 1) != 1)
        return;
    arena_free(&machine->arena);
    free(machine);
}

const berth_machine_info *berth_machine_describe(const berth_machine *machine)
{
    return &machine->info;
}

numa_index machine_find_numa(const berth_machine *machine, int64_t id)
{
    for (numa_index index = 0; index < machine->numa_count; index++)
        if (machine->numa[index].id == id)
            return index;
    return NO_NUMA;
}

berth_id_list machine_numa_ids(const berth_machine *machine, numa_set set, uint32_t *ids)
{
    size_t count = 0;
    FOR_EACH_NUMA (index, set)
        ids[count++] = machine->numa[index].id;
    return (berth_id_list){ids, count};
}

berth_status machine_check_unshared(const berth_machine *machine, berth_error *error)
{
    if (atomic_load(&machine->references) > 1)
        return FAIL(error, BERTH_CONFLICT, "the machine cannot change while a node or an inventory uses it");
    return BERTH_OK;
}

/* Moves all but what machine_publish builds into the machine's own arena. */
static bool copy_parts(berth_machine *machine)
{
    struct arena *arena = &machine->arena;
    machine->cpus = arena_copy(arena, machine->cpus, machine->cpu_count * sizeof *machine->cpus);
    machine->numa = arena_copy(arena, machine->numa, machine->numa_count * sizeof *machine->numa);
    if (machine->pci_count &&
        !(machine->pci = arena_copy(arena, machine->pci, machine->pci_count * sizeof *machine->pci)))
        return false;
    for (size_t i = 0; i < machine->pci_count; i++) {
        berth_pci_info *info = &machine->pci[i].info;
        if (!arena_keep_string(arena, &info->address) || !arena_keep_string(arena, &info->root) ||
            !arena_keep_string(arena, &info->name))
            return false;
    }
    return machine->cpus && machine->numa && arena_keep_string(arena, &machine->info.source) &&
           unknowns_keep(&machine->info.unknowns, arena);
}

berth_status machine_change(berth_machine *machine,
                            berth_status (*change)(berth_machine *, const void *, berth_error *),
                            const void *context, berth_error *error)
{
    TRY(machine_check_unshared(machine, error));
    berth_machine next = *machine;
    next.arena = (struct arena){0};
    berth_status status = copy_parts(&next) ? change(&next, context, error) : FAIL_MEMORY(error);
    if (status == BERTH_OK && !machine_publish(&next))
        status = FAIL_MEMORY(error);
    arena_free(status == BERTH_OK ? &machine->arena : &next.arena);
    if (status == BERTH_OK)
        *machine = next;
    return status;
}
