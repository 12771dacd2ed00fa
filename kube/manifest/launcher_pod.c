/* The virt-launcher pod of a virtual machine. */
#include <string.h>

#include "base/text.h"
#include "kube/manifest/kubevirt.h"
#include "kube/manifest/pod_object.h"
#include "kube/pod_check.h"
#include "kube/resource.h"

#define MIB (INT64_C(1) << 20)
#define MEGA INT64_C(1000000)

enum {
    CPU = 1000,
    VCPUS_PER_CPU = 10, /* the default cpuAllocationRatio */
    NO_LIMIT = -1,
};

struct launcher {
    const struct doc_source *source;
    const struct guest *guest;
    struct berth_pod *pod;
    struct container *container; /* the last one added */
    bool guaranteed;
};

static int64_t request_of(const struct guest *guest, const char *name)
{
    const struct container_resource *resource = container_resource(&guest->written, name);
    return resource ? resource->request : 0;
}

static int64_t limit_of(const struct guest *guest, const char *name)
{
    const struct container_resource *resource = container_resource(&guest->written, name);
    return resource && resource->has_limit ? resource->limit : NO_LIMIT;
}

/* KubeVirt's own estimate, with the figures of its recent releases. */
static int64_t memory_overhead(const struct launcher *launcher, int64_t memory)
{
    const struct guest *guest = launcher->guest;
    const struct doc_node *graphics = doc_get(guest->devices, "autoattachGraphicsDevice");
    int64_t cpu = MAX(limit_of(guest, "cpu"), request_of(guest, "cpu"));
    int64_t vcpus = guest->vcpus ? guest->vcpus : MIN(MAX(1, cpu / CPU + (cpu % CPU != 0)), MAX_VCPUS);
    int64_t probes = (doc_get(doc_get(guest->spec, "livenessProbe"), "exec") != NULL) +
                     (doc_get(doc_get(guest->spec, "readinessProbe"), "exec") != NULL);
    bool passes_devices = count_with_key(guest->gpus, "name") ||
                          count_with_key(guest->host_devices, "name") ||
                          count_with_key(doc_get(guest->devices, "interfaces"), "sriov");
    const struct {
        bool applies;
        int64_t mebibytes;
    } parts[] = {
        {true, 228}, /* the launcher's processes, and one thread for I/O */
        {true, 8 * vcpus},
        {!graphics || doc_is_true(graphics), 32},
        {field_is(guest->spec, "architecture", "arm64"), 128},
        {passes_devices, 1024},
        {probes > 0, 100 + 10 * probes},
        {doc_get(doc_get(doc_get(guest->spec, "domain"), "launchSecurity"), "sev") != NULL, 256},
        {doc_get(guest->devices, "tpm") != NULL, 53},
        {launcher->guaranteed, 100},
    };
    int64_t bytes = memory / 512; /* page tables */
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        bytes += parts[i].applies ? parts[i].mebibytes * MIB : 0;
    return bytes;
}

static berth_status put(const struct launcher *launcher, const char *name, int64_t request, int64_t limit)
{
    struct container_resource resource;
    TRY(doc_wrap(launcher->source, launcher->guest->spec,
                 resource_init(&resource, name, launcher->source->error)));
    resource.request = request;
    resource.has_request = true;
    resource.has_limit = limit != NO_LIMIT;
    resource.limit = MAX(limit, 0);
    return container_put_resource(launcher->container, &resource, &launcher->pod->arena)
               ? BERTH_OK
               : FAIL_MEMORY(launcher->source->error);
}

static berth_status put_cpus(const struct launcher *launcher)
{
    const struct guest *guest = launcher->guest;
    int64_t written = request_of(guest, "cpu"), limit = limit_of(guest, "cpu");
    if (!guest->dedicated) {
        int64_t share = (MAX(guest->vcpus, 1) + guest->io_threads) * CPU / VCPUS_PER_CPU;
        return put(launcher, "cpu", written ? written : share, limit);
    }
    int64_t count = (guest->vcpus ? guest->vcpus : MAX(written / CPU, 1)) + guest->io_threads;
    bool pairs = doc_get(doc_get(guest->metadata, "annotations"),
                         "alpha.kubevirt.io/EmulatorThreadCompleteToEvenParity");
    if (guest->isolates_emulator)
        count += pairs && count % 2 == 0 ? 2 : 1;
    count = MIN(count, INT64_MAX / CPU);
    return put(launcher, "cpu", count * CPU, count * CPU);
}

/* Sets `overhead` to the part that is estimated. */
static berth_status put_memory(const struct launcher *launcher, int64_t *overhead)
{
    const struct guest *guest = launcher->guest;
    int64_t request = request_of(guest, "memory"), limit = limit_of(guest, "memory");
    if (!request)
        request = guest->memory - guest->memory / 100 * guest->overcommit_percent;
    if (!request && guest->overcommit_percent < 100)
        return DOC_FAIL(
            launcher->source, guest->spec,
            "the virtual machine has no memory; set domain.memory.guest or domain.resources.requests.memory");
    *overhead = memory_overhead(launcher, request);
    if (guest->page_size) {
        int64_t pages = guest->memory ? MIN(guest->memory, request) : request;
        const char *name = arena_printf(&launcher->pod->arena, "hugepages-%s", guest->page_size);
        TRY(name ? put(launcher, name, pages, pages) : FAIL_MEMORY(launcher->source->error));
        request -= pages;
        limit = limit == NO_LIMIT ? NO_LIMIT : MAX(limit - pages, 0);
    }
    request = amount_add(request, guest->overcommits_overhead && !guest->page_size ? 0 : *overhead);
    limit = limit == NO_LIMIT ? NO_LIMIT : amount_add(limit, *overhead);
    return put(launcher, "memory", request, guest->dedicated ? request : limit);
}

/* Each entry names a device plugin's resource, or a request of a claim. */
static berth_status put_devices(const struct launcher *launcher, const struct doc_node *list)
{
    const struct doc_source *source = launcher->source;
    struct container *compute = launcher->container;
    for (size_t i = 0; list && i < list->count; i++) {
        const char *name = NULL;
        berth_claim_use use = {sizeof use};
        TRY(doc_string(source, &list->items[i], "deviceName", &name));
        TRY(doc_string(source, &list->items[i], "claimName", &use.claim));
        TRY(doc_string(source, &list->items[i], "requestName", &use.request));
        if (use.claim) {
            berth_claim_use *slot =
                ARENA_PUSH(&launcher->pod->arena, compute->claim_uses, compute->claim_use_count);
            if (!slot)
                return FAIL_MEMORY(source->error);
            *slot = use;
            continue;
        }
        if (!name || !strchr(name, '/'))
            return DOC_FAIL(source, &list->items[i],
                            "a device needs a deviceName such as nvidia.com/GA102GL_A10, or a claimName");
        const struct container_resource *earlier = container_resource(compute, name);
        int64_t count = amount_add(earlier ? earlier->request : 0, 1);
        TRY(put(launcher, name, count, count));
    }
    return BERTH_OK;
}

/* The same annotation as a pod has, so that the networks' definitions add their devices. */
static berth_status put_networks(const struct launcher *launcher)
{
    const struct doc_node *networks = NULL;
    struct berth_pod *pod = launcher->pod;
    CLEANUP(text_free) struct text names = {0};
    TRY(doc_list(launcher->source, launcher->guest->spec, "networks", &networks));
    for (size_t i = 0; networks && i < networks->count; i++) {
        const char *name = "";
        TRY(doc_string(launcher->source, doc_get(&networks->items[i], "multus"), "networkName", &name));
        text_printf(&names, "%s%s", *name && names.length ? "," : "", name);
    }
    if (!names.length && !names.failed)
        return BERTH_OK;
    const char *value = names.failed ? NULL : arena_strdup(&pod->arena, names.data);
    struct annotation *annotation =
        value ? ARENA_PUSH(&pod->arena, pod->annotations, pod->annotation_count) : NULL;
    if (!annotation)
        return FAIL_MEMORY(launcher->source->error);
    *annotation = (struct annotation){NETWORKS_ANNOTATION, value};
    return BERTH_OK;
}

static berth_status add_container(struct launcher *launcher, const char *name)
{
    struct berth_pod *pod = launcher->pod;
    if (pod->container_count == BERTH_MAX_CONTAINERS)
        return DOC_FAIL(launcher->source, launcher->guest->spec,
                        "more than the limit of %d containers in a pod", BERTH_MAX_CONTAINERS);
    launcher->container = name ? ARENA_PUSH(&pod->arena, pod->containers, pod->container_count) : NULL;
    if (!launcher->container)
        return FAIL_MEMORY(launcher->source->error);
    *launcher->container = (struct container){name, BERTH_ROLE_APP};
    return doc_wrap(launcher->source, launcher->guest->spec,
                    pod_check_name(name, "a container's name", launcher->source->error));
}

struct small_amounts {
    int64_t cpu, cpu_limit, memory, memory_limit;
};

static berth_status add_small_container(struct launcher *launcher, const char *name,
                                        struct small_amounts amounts)
{
    TRY(add_container(launcher, name));
    TRY(put(launcher, "cpu", launcher->guaranteed ? amounts.cpu_limit : amounts.cpu, amounts.cpu_limit));
    return put(launcher, "memory", launcher->guaranteed ? amounts.memory_limit : amounts.memory,
               amounts.memory_limit);
}

static berth_status add_container_disks(struct launcher *launcher)
{
    const struct doc_node *volumes = NULL;
    TRY(doc_list(launcher->source, launcher->guest->spec, "volumes", &volumes));
    for (size_t i = 0; volumes && i < volumes->count; i++) {
        const char *name = "";
        TRY(doc_string(launcher->source, &volumes->items[i], "name", &name));
        if (doc_get(&volumes->items[i], "containerDisk"))
            TRY(add_small_container(launcher, arena_printf(&launcher->pod->arena, "volume%s", name),
                                    (struct small_amounts){1, 10, MEGA, 40 * MEGA}));
    }
    return BERTH_OK;
}

static berth_status add_console_log(struct launcher *launcher)
{
    bool logs_console = false;
    TRY(doc_bool(launcher->source, launcher->guest->devices, "logSerialConsole", &logs_console));
    if (!logs_console)
        return BERTH_OK;
    TRY(add_small_container(launcher, "guest-console-log",
                            (struct small_amounts){5, 15, 35 * MEGA, 60 * MEGA}));
    launcher->container->role = BERTH_ROLE_SIDECAR;
    return BERTH_OK;
}

static bool is_guaranteed(const struct guest *guest, const char *name)
{
    return request_of(guest, name) == limit_of(guest, name);
}

berth_status launcher_pod_build(const struct doc_source *source, const struct guest *guest,
                                struct berth_pod *pod, int64_t *overhead)
{
    struct launcher launcher = {
        source, guest, pod,
        .guaranteed = guest->dedicated || (is_guaranteed(guest, "cpu") && is_guaranteed(guest, "memory"))};
    TRY(add_console_log(&launcher));
    TRY(add_container(&launcher, "compute"));
    for (size_t i = 0; i < guest->written.resource_count; i++)
        if (!container_put_resource(launcher.container, &guest->written.resources[i], &pod->arena))
            return FAIL_MEMORY(source->error);
    TRY(put_cpus(&launcher));
    TRY(put_memory(&launcher, overhead));
    TRY(put_devices(&launcher, guest->gpus));
    TRY(put_devices(&launcher, guest->host_devices));
    TRY(put_networks(&launcher));
    TRY(pod_read_claims(source, guest->spec, pod));
    TRY(add_container_disks(&launcher));
    return doc_wrap(source, guest->spec, pod_check(pod, &(struct pod_fault){0}, source->error));
}
