/* Why an admitted container is not pinned, and where it has devices but no CPU. */
#include <string.h>

#include <berth/given.h>

#include "admit/explain/notes.h"
#include "base/claim_uses.h"
#include "kube/pinning.h"

/* The first of cpu and memory that keeps a container from being Guaranteed, or NULL. */
static const char *unguaranteed_resource(const struct container *container)
{
    static const char *const names[] = {"cpu", "memory"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct container_resource *resource = container_resource(container, names[i]);
        if (!resource || resource->limit <= 0 || resource->request != resource->limit)
            return names[i];
    }
    return NULL;
}

/* "the init container fetch has no cpu limit, which makes the pod Burstable; ..." */
static void put_qos_fault(struct text *text, const berth_pod *pod, const struct container *container,
                          const struct container *culprit)
{
    static const char *const roles[] = {[BERTH_ROLE_APP] = "container",
                                        [BERTH_ROLE_INIT] = "init container",
                                        [BERTH_ROLE_SIDECAR] = "sidecar"};
    const char *name = unguaranteed_resource(culprit);
    const struct container_resource *resource = container_resource(culprit, name);
    if (culprit == container)
        text_puts(text, "it");
    else
        text_printf(text, "the %s %s", roles[culprit->role], culprit->name);
    if (resource && resource->limit > 0)
        text_printf(text, " has a %s request of %s and a limit of %s", name,
                    spell_amount(resource->request, name).text, spell_amount(resource->limit, name).text);
    else
        text_printf(text, " has no %s limit", name);
    text_printf(
        text, ", which makes the pod %s; every container needs cpu and memory limits that equal its requests",
        sizes_are_best_effort(pod->sizes) ? "BestEffort" : "Burstable");
}

static void put_obstacle(struct note_search *search, const struct container *container,
                         const struct container *culprit)
{
    struct text *text = &search->message;
    const berth_pod *pod = search->pod;
    const berth_config *config = search->node->config;
    if (pod_pinning(config, pod) != PINS_NOTHING)
        text_puts(text, "in a pod with spec.resources, that takes cpu and memory limits of its own that "
                        "equal its requests");
    else if (managers_see_whole_pod(config, pod))
        text_puts(text, "the cpu and memory limits of the pod's spec.resources do not equal its requests");
    else if (pod->whole.resource_count || !culprit)
        text_puts(text, "the pod has spec.resources, and this kubelet pins no such pod; set resources on the "
                        "containers only");
    else
        put_qos_fault(text, pod, container, culprit);
}

static berth_status note_not_pinned(struct note_search *search, const struct container *container,
                                    const struct container *first_culprit)
{
    struct text *text = &search->message;
    const berth_pod *pod = search->pod;
    const berth_config *config = search->node->config;
    const struct container_resource *cpu = container_resource(container, "cpu");
    const struct container *culprit = unguaranteed_resource(container) ? container : first_culprit;
    bool may_pin = pins_container(pod_pinning(config, pod), container),
         is_fraction = config->static_cpu && cpu && cpu->request % 1000;
    if (may_pin && !is_fraction)
        return BERTH_OK;
    put_pod_prefix(text, pod->info.name, container->name);
    text_puts(text, config->static_cpu ? "has no CPUs of its own: " : "its memory is not pinned: ");
    if (!may_pin)
        put_obstacle(search, container, culprit);
    if (!may_pin && config->allows_pin_annotation && cpu && cpu->request && !is_fraction)
        text_puts(text, "; or name it in the annotation " BERTH_PIN_ANNOTATION);
    if (is_fraction)
        text_printf(text, "%sits cpu request of %s is not a whole number of CPUs", may_pin ? "" : "; also, ",
                    spell_amount(cpu->request, "cpu").text);
    return note_add(search, BERTH_NOTE_NOT_PINNED, container->name);
}

/* Devices of one resource or claim that lie where their container has no CPU. */
struct remote {
    const berth_placement *placement;
    numa_set with_cpus;
    numa_set numa;
    int64_t count;
};

static void count_if_remote(struct remote *remote, numa_set device)
{
    if (!device || device & remote->with_cpus)
        return;
    remote->numa |= device;
    remote->count++;
}

static berth_status note_remote(struct note_search *search, struct remote remote, const char *label,
                                const char *name)
{
    if (!remote.count)
        return BERTH_OK;
    struct text *text = &search->message;
    put_pod_prefix(text, search->pod->info.name, remote.placement->name);
    put_numa_nodes(text, search->node->machine, remote.numa);
    text_printf(text, " give%s it %lld %s%s and no CPU; %s on ", numa_width(remote.numa) > 1 ? "" : "s",
                (long long)remote.count, label, name,
                remote.placement->cpus.count ? "its CPUs are" : "the shared pool is");
    put_numa_nodes(text, search->node->machine, remote.with_cpus);
    return note_add(search, BERTH_NOTE_DEVICES_WITHOUT_CPUS, remote.placement->name);
}

static berth_status note_remote_devices(struct note_search *search, const berth_decision *decision,
                                        struct remote none)
{
    const berth_placement *placement = none.placement;
    for (EACH_OF(grant, placement->devices, placement->device_count)) {
        const struct device_resource *resource =
            device_manager_find(&search->node->devices, (*grant)->resource);
        struct remote remote = none;
        for (size_t i = 0; resource && i < (*grant)->id_count; i++) {
            size_t index = device_find(resource, (*grant)->ids[i]);
            count_if_remote(&remote, index == NO_BIT ? 0 : resource->devices[index].numa);
        }
        TRY(note_remote(search, remote, "", (*grant)->resource));
    }
    struct claim_uses uses;
    if (!claim_uses_of(&(berth_decision){.containers = &placement, .container_count = 1}, &search->arena,
                       &uses))
        return FAIL_MEMORY(search->error);
    for (EACH_OF(claim, decision->claims, decision->claim_count)) {
        struct remote remote = none;
        for (EACH_OF(device, (*claim)->devices, (*claim)->device_count))
            if (claim_uses_name(&uses, ANY_CONTAINER, (*claim)->name, (*device)->request))
                count_if_remote(&remote, node_numa_set(search->node, (*device)->numa_nodes));
        TRY(note_remote(search, remote, remote.count == 1 ? "device of the claim " : "devices of the claim ",
                        (*claim)->name));
    }
    return BERTH_OK;
}

berth_status note_placement(struct note_search *search, const berth_decision *decision)
{
    const berth_node *node = search->node;
    const berth_pod *pod = search->pod;
    uint32_t *ids = ARENA_NEW(&search->arena, uint32_t, node->machine->cpu_count);
    if (!ids)
        return FAIL_MEMORY(search->error);
    numa_set shared = numa_of_cpu_ids(node, node_list_shared_cpus(node, ids));
    const struct container *first_culprit = NULL;
    for (EACH_OF(container, pod->containers, pod->container_count))
        if (!first_culprit && unguaranteed_resource(container))
            first_culprit = container;
    for (EACH_OF(container, pod->containers, pod->container_count)) {
        /* A restored pod may list only the containers that hold something. */
        const berth_placement *placement = &(berth_placement){0};
        for (EACH_OF(placed, decision->containers, decision->container_count))
            placement = strcmp((*placed)->name, container->name) == 0 ? *placed : placement;
        if (node->config->static_cpu ? !placement->cpus.count
                                     : node->config->static_memory && !placement->memory_nodes.count)
            TRY(note_not_pinned(search, container, first_culprit));
        berth_id_list cpus = placement->cpus.count ? placement->cpus : placement->pod_shared_cpus;
        numa_set with_cpus = cpus.count ? numa_of_cpu_ids(node, cpus) : shared;
        if (with_cpus)
            TRY(note_remote_devices(search, decision, (struct remote){placement, with_cpus}));
    }
    return BERTH_OK;
}
