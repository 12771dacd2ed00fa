/* Copying, changing and freeing a machine, and look-ups of its NUMA nodes. */
#include "topology/machine/machine.h"

#include <string.h>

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
    berth_machine_free(machine->original);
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

/* `next` starts as a shallow copy. If this fails, it has an arena to be freed. */
static berth_status change_copy(berth_machine *next,
                                berth_status (*change)(berth_machine *, const void *, berth_error *),
                                const void *context, berth_error *error)
{
    next->arena = (struct arena){0};
    TRY(copy_parts(next) ? change(next, context, error) : FAIL_MEMORY(error));
    return machine_publish(next) ? BERTH_OK : FAIL_MEMORY(error);
}

berth_status machine_change(berth_machine *machine,
                            berth_status (*change)(berth_machine *, const void *, berth_error *),
                            const void *context, berth_error *error)
{
    TRY(machine_check_unshared(machine, error));
    berth_machine next = *machine;
    berth_status status = change_copy(&next, change, context, error);
    arena_free(status == BERTH_OK ? &machine->arena : &next.arena);
    if (status == BERTH_OK)
        *machine = next;
    return status;
}

berth_status machine_derive(const berth_machine *machine,
                            berth_status (*change)(berth_machine *, const void *, berth_error *),
                            const void *context, berth_machine **derived, berth_error *error)
{
    CLEANUP(berth_machine_freep) berth_machine *next = malloc(sizeof *next);
    if (!next)
        return FAIL_MEMORY(error);
    /* Other threads may be changing the count of references, so that is not read. */
    memcpy(next, machine, offsetof(berth_machine, references));
    atomic_init(&next->references, 1);
    next->original = machine_retain(machine);
    TRY(change_copy(next, change, context, error));
    *derived = STEAL(next);
    return BERTH_OK;
}

bool machine_assume(berth_machine *machine, berth_unknown unknown)
{
    return unknowns_add(&machine->info.unknowns, &machine->arena, &unknown);
}

void machine_forget_unknowns(berth_machine *machine, const char *resources)
{
    berth_unknowns *list = &machine->info.unknowns;
    const berth_unknown **items = (const berth_unknown **)list->items;
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        if (!items[i]->resources || strcmp(items[i]->resources, resources) != 0)
            items[count++] = items[i];
    list->count = count;
}
