#include "kube/manifest/kubevirt.h"

#include <inttypes.h>
#include <string.h>

#include "kube/manifest/pod_object.h"
#include "kube/resource.h"

static berth_status read_memory(const struct doc_source *source, const struct doc_node *owner,
                                struct guest *guest)
{
    const struct doc_node *memory = NULL, *hugepages = NULL;
    const char *amount = NULL;
    TRY(doc_map(source, owner, "memory", &memory));
    TRY(doc_map(source, memory, "hugepages", &hugepages));
    TRY(doc_string(source, hugepages, "pageSize", &guest->page_size));
    TRY(doc_integer(source, memory, "overcommitPercent", 0, 100, &guest->overcommit_percent));
    TRY(doc_string(source, memory, "guest", &amount));
    doc_warn_near_misses(source, memory, WORDS("guest", "hugepages"));
    if (hugepages && !guest->page_size)
        return DOC_FAIL(source, hugepages, "hugepages needs a pageSize, such as 1Gi");
    if (!amount && !container_resource(&guest->written, "memory"))
        amount = guest->page_size; /* as KubeVirt's default */
    if (!amount)
        return BERTH_OK;
    struct container_resource resource = {"memory", RESOURCE_MEMORY};
    TRY(doc_wrap(source, doc_get(memory, "guest") ? doc_get(memory, "guest") : memory,
                 resource_set_request(&resource, amount, source->error)));
    guest->memory = resource.request;
    return BERTH_OK;
}

static berth_status read_topology(const struct doc_source *source, const struct doc_node *cpu,
                                  struct guest *guest)
{
    static const char *const keys[] = {
        "cores", "sockets", "threads", "dedicatedCpuPlacement", "isolateEmulatorThread", NULL};
    doc_warn_near_misses(source, cpu, keys);
    for (size_t i = 0; i < 3; i++) {
        int64_t count = 0;
        TRY(doc_integer(source, cpu, keys[i], 0, MAX_VCPUS, &count));
        guest->vcpus = count ? MAX(guest->vcpus, 1) * count : guest->vcpus;
    }
    if (guest->vcpus > MAX_VCPUS)
        return DOC_FAIL(source, cpu, "more than the limit of %d virtual CPUs", MAX_VCPUS);
    TRY(doc_bool(source, cpu, "dedicatedCpuPlacement", &guest->dedicated));
    return doc_bool(source, cpu, "isolateEmulatorThread", &guest->isolates_emulator);
}

static berth_status read_domain(const struct doc_source *source, struct guest *guest, struct arena *arena)
{
    static const char *const keys[] = {"cpu", "memory", "devices", "resources", NULL};
    const struct doc_node *domain = NULL, *cpu = NULL, *resources = NULL;
    TRY(doc_map(source, guest->spec, "domain", &domain));
    doc_warn_near_misses(source, domain, keys);
    TRY(doc_map(source, domain, "cpu", &cpu));
    TRY(read_topology(source, cpu, guest));
    TRY(doc_integer(source, doc_get(domain, "ioThreads"), "supplementalPoolThreadCount", 0, MAX_VCPUS,
                    &guest->io_threads));
    TRY(doc_map(source, domain, "resources", &resources));
    TRY(resources_read_requirements(source, resources, &guest->written, arena));
    TRY(read_memory(source, domain, guest));
    TRY(doc_bool(source, resources, "overcommitGuestOverhead", &guest->overcommits_overhead));
    TRY(doc_map(source, domain, "devices", &guest->devices));
    doc_warn_near_misses(source, guest->devices, WORDS("gpus", "hostDevices"));
    TRY(doc_list(source, guest->devices, "gpus", &guest->gpus));
    return doc_list(source, guest->devices, "hostDevices", &guest->host_devices);
}

static berth_status read_instancetype(const struct doc_source *source, const struct doc_node *spec,
                                      struct guest *guest)
{
    const struct doc_node *cpu = NULL;
    TRY(doc_map(source, spec, "cpu", &cpu));
    TRY(doc_integer(source, cpu, "guest", 1, MAX_VCPUS, &guest->vcpus));
    TRY(doc_bool(source, cpu, "dedicatedCPUPlacement", &guest->dedicated));
    TRY(doc_bool(source, cpu, "isolateEmulatorThread", &guest->isolates_emulator));
    TRY(read_memory(source, spec, guest));
    TRY(doc_list(source, spec, "gpus", &guest->gpus));
    return doc_list(source, spec, "hostDevices", &guest->host_devices);
}

static berth_status build_launcher(const struct workload *workload, const struct pod_template *template,
                                   struct berth_pod *pod)
{
    const struct doc_source *source = &workload->input->source;
    const struct kept_object *instancetype = workload->manifest->referent;
    struct guest guest = {doc_get(template->spec->parent, "metadata"), template->spec};
    TRY(read_domain(source, &guest, &pod->arena));
    if (instancetype)
        TRY(read_instancetype(
            &(struct doc_source){instancetype->file, source->log, source->error, source->tally},
            doc_get(instancetype->node, "spec"), &guest));
    int64_t overhead;
    TRY(launcher_pod_build(source, &guest, pod, &overhead));
    if (workload->manifest->event == EVENT_NONE)
        input_note(workload->input,
                   "%s: %s %s stands for its launcher pod, whose memory overhead of %" PRId64
                   "Mi is an estimate",
                   source->file, workload->manifest->kind, pod->info.name, overhead >> 20);
    return BERTH_OK;
}

berth_status read_virtual_machine(struct input *input, const struct manifest *manifest)
{
    const struct doc_source *source = &input->source;
    CLEANUP(workload_free) struct workload workload = {input, manifest};
    struct pod_template template = {.count = 1, .build = build_launcher};
    const struct doc_node *spec = NULL;
    TRY(input_begin_pod(input, manifest));
    TRY(doc_map(source, manifest->node, "spec", &spec));
    TRY(doc_integer(source, spec, "replicas", 0, INT32_MAX, &template.count));
    /* A pool has a template of machines, and a machine one of instances. */
    if (doc_get(spec, "virtualMachineTemplate"))
        spec = doc_get(doc_get(spec, "virtualMachineTemplate"), "spec");
    template.spec = spec;
    if (strcmp(manifest->kind, "VirtualMachineInstance") != 0)
        template.spec = doc_get(doc_get(spec, "template"), "spec");
    if (manifest->event == EVENT_DELETED)
        template.spec = NULL;
    else if (!template.spec)
        return DOC_FAIL(source, manifest->node, "this %s has no spec of an instance, with a domain",
                        manifest->kind);
    const struct doc_node *instancetype = doc_get(spec, "instancetype");
    if (instancetype && template.spec && !manifest->referent)
        TRY(workload_wait_for(&workload, instancetype, "VirtualMachineClusterInstancetype"));
    else
        TRY(workload_add_template(&workload, template));
    return workload_add_entry(&workload);
}
