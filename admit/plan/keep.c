/* Leaving containers where they are: after a restart of the host, and through a resize. */
#include "admit/plan/given.h"
#include "base/sized.h"

size_t plan_find_container(const berth_plan *plan, const char *name)
{
    for (size_t i = 0; name && i < plan->pod->container_count; i++)
        if (strcmp(plan->pod->containers[i].name, name) == 0)
            return i;
    return BERTH_WHOLE_POD;
}

static void note_earlier(berth_plan *plan, const char *name, struct earlier_place place)
{
    size_t container = plan_find_container(plan, name);
    if (container == BERTH_WHOLE_POD)
        return;
    const struct wants *wants = &plan->wants[container];
    if (!wants->cpus || (!place.held && place.cpus.count != (size_t)wants->cpus))
        place.cpus.count = 0;
    /* Without CPUs of its own, a container on every NUMA node was never pinned. */
    bool everywhere =
        plan->node->map.count > 1 && node_numa_set(plan->node, place.memory_nodes) == plan->node->map.all;
    if (!wants->memory.count || (!place.held && !place.cpus.count && (wants->cpus || everywhere)))
        place.memory_nodes.count = 0;
    if (!place.cpus.count && !place.memory_nodes.count)
        return;
    struct given *given = plan->given;
    if (!given->earlier)
        given->earlier = PLAN_NEW(plan, struct earlier_place, plan->pod->container_count);
    if (given->earlier)
        given->earlier[container] = place;
}

void plan_find_earlier_places(berth_plan *plan, const berth_given *given, const struct admitted_pod *held)
{
    for (size_t i = 0; i < given->place_count; i++) {
        const berth_given_place *place = COPY_IN(berth_given_place, given->places[i]);
        note_earlier(plan, place->container, (struct earlier_place){place->cpus, place->memory_nodes});
    }
    for (size_t i = 0; held && i < held->decision.container_count; i++) {
        const berth_placement *placement = held->decision.containers[i];
        note_earlier(plan, placement->name,
                     (struct earlier_place){placement->cpus, placement->memory_nodes, placement});
    }
}

static bool find_available(const berth_plan *plan, berth_id_list ids, cpu_bits *found)
{
    for (size_t i = 0; i < ids.count; i++) {
        size_t cpu = cpu_find(&plan->node->cpus, ids.ids[i]);
        if (cpu == NO_BIT || !(bits_has(plan->cpus.free, cpu) || bits_has(plan->cpus.reusable, cpu)))
            return false;
        bits_set(found, cpu);
    }
    return true;
}

/* The CPU manager picks among the earlier CPUs, so that whole cores stay together. */
static void shrink(berth_plan *plan, size_t container, cpu_bits *earlier, cpu_bits *taken)
{
    const struct cpu_manager *manager = &plan->node->cpus;
    struct cpu_state only;
    if (!plan_had_memory(plan, cpu_state_copy(manager, &only, plan->arena)))
        return;
    memset(only.free_on, 0, only.size);
    FOR_EACH_BIT (cpu, earlier, manager->layout.words)
        cpu_set_free(manager, &only, cpu, true);
    struct cpu_request request = {plan->wants[container].cpus, given_numa(plan->given, container)};
    plan_had_memory(plan,
                    cpu_allocate(manager, &only, request, plan->searcher.scratch, taken) != CPUS_NO_MEMORY);
}

void plan_keep_cpus(berth_plan *plan, size_t container, cpu_bits *taken)
{
    const struct cpu_manager *manager = &plan->node->cpus;
    size_t words = manager->layout.words;
    cpu_bits *earlier = plan->given->earlier ? PLAN_NEW(plan, cpu_bits, words) : NULL;
    if (!earlier || !find_available(plan, plan->given->earlier[container].cpus, earlier))
        return;
    if (bits_count(earlier, words) > (size_t)plan->wants[container].cpus)
        shrink(plan, container, earlier, taken);
    else
        bits_add(taken, earlier, words);
    FOR_EACH_BIT (cpu, taken, words)
        cpu_set_free(manager, &plan->cpus, cpu, false);
}

numa_set plan_kept_memory_nodes(const berth_plan *plan, const struct memory_plan *memory, size_t container)
{
    const struct earlier_place *earlier = plan->given->earlier;
    numa_set set = earlier ? node_numa_set(plan->node, earlier[container].memory_nodes) : 0;
    return set && memory_is_allowed(&memory->state, set) &&
                   memory_holds(memory, plan->wants[container].memory, set)
               ? set
               : 0;
}
