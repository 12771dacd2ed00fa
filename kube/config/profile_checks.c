/* What the Node Tuning Operator refuses in a PerformanceProfile, as far as it needs no cluster to tell. */
#include <inttypes.h>
#include <string.h>

#include "base/document/lookup.h"
#include "base/id_list.h"
#include "kube/config/forms.h"
#include "kube/config/reading.h"

#define REFUSE(draft, node, ...)                                                                             \
    doc_add_problem((draft)->source, node, "OpenShift refuses this: " __VA_ARGS__)

berth_status profile_cpus(struct policy_draft *draft, const struct doc_node *cpu, const char *key,
                          berth_id_list *list)
{
    const char *text = "";
    TRY(doc_string(draft->source, cpu, key, &text));
    berth_error cause;
    berth_status status = id_list_parse(text, &draft->arena, list, &cause);
    if (status == BERTH_BAD_INPUT)
        return DOC_FAIL(draft->source, doc_get(cpu, key), "cpu.%s: %s", key, cause.message);
    return status == BERTH_OK ? BERTH_OK : FAIL_MEMORY(draft->source->error);
}

static berth_status check_cpus(struct policy_draft *draft, const struct doc_node *spec)
{
    static const char *const keys[] = {"isolated", "reserved", "shared", "offlined", "ovsDpdk", NULL};
    berth_id_list lists[COUNT_OF(keys)];
    const struct doc_node *cpu = NULL;
    TRY(doc_map(draft->source, spec, "cpu", &cpu));
    if (cpu)
        doc_warn_near_misses(draft->source, cpu, keys);
    for (size_t i = 0; keys[i]; i++) {
        TRY(profile_cpus(draft, cpu, keys[i], &lists[i]));
        for (size_t earlier = 0; earlier < i; earlier++) {
            const uint32_t *id = id_list_first_common(lists[earlier], lists[i]);
            if (id)
                REFUSE(draft, doc_get(cpu, keys[i]), "CPU %u is in both cpu.%s and cpu.%s", *id, keys[i],
                       keys[earlier]);
        }
    }
    if (!lists[1].count)
        return DOC_FAIL(draft->source, cpu ? cpu : spec, "a PerformanceProfile needs spec.cpu.reserved");
    if (!lists[0].count)
        REFUSE(draft, cpu, "a PerformanceProfile needs spec.cpu.isolated; list the CPUs that are for pods");
    const struct doc_node *mixed = setting_at(spec, "workloadHints/mixedCpus");
    if (mixed && doc_is_true(mixed) && !lists[2].count)
        REFUSE(draft, mixed, "workloadHints.mixedCpus needs cpu.shared");
    return BERTH_OK;
}

/* Those of x86 and of Arm, in the kernel's spelling. 0 after noting a problem. */
static int64_t page_size_of(struct policy_draft *draft, const struct doc_node *place, const char *text)
{
    static const struct {
        const char *name;
        int shift;
    } sizes[] = {{"64k", 16}, {"2M", 21}, {"32M", 25}, {"512M", 29}, {"1G", 30}, {"16G", 34}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (strcmp(sizes[i].name, text) == 0)
            return INT64_C(1) << sizes[i].shift;
    REFUSE(draft, place, "hugepage size \"%.40s\" is not valid here; write it as in \"2M\" or \"1G\"", text);
    return 0;
}

static berth_status read_page(struct policy_draft *draft, const struct doc_node *page, struct table *seen)
{
    static const char *const fields[] = {"size", "count", "node", NULL};
    const struct doc_source *source = draft->source;
    const char *size = "";
    struct page_request request = {.numa_node = -1, .line = page->line};
    TRY(doc_expect(source, page, DOC_MAP));
    doc_warn_near_misses(source, page, fields);
    TRY(doc_string(source, page, "size", &size));
    TRY(doc_integer(source, page, "count", 0, INT32_MAX, &request.count));
    TRY(doc_integer(source, page, "node", 0, INT32_MAX, &request.numa_node));
    request.page_size = page_size_of(draft, page, size);
    char *key = arena_printf(&draft->arena, "%s %" PRId64, size, request.numa_node);
    if (key && table_get(seen, key))
        REFUSE(draft, page,
               "an earlier entry of hugepages.pages has the same size and node; add up their counts");
    else if (request.page_size)
        policy_draft_add_pages(draft, request);
    return key && table_put(seen, key, key) ? BERTH_OK : FAIL_MEMORY(source->error);
}

static berth_status read_hugepages(struct policy_draft *draft, const struct doc_node *spec)
{
    static const char *const fields[] = {"defaultHugepagesSize", "pages", NULL};
    CLEANUP(table_free) struct table seen = {0};
    const struct doc_node *hugepages = NULL, *pages = NULL;
    const char *default_size = NULL;
    TRY(doc_map(draft->source, spec, "hugepages", &hugepages));
    if (!hugepages)
        return BERTH_OK;
    draft->origin.lists_all_pages = true;
    doc_warn_near_misses(draft->source, hugepages, fields);
    TRY(doc_string(draft->source, hugepages, "defaultHugepagesSize", &default_size));
    TRY(doc_list(draft->source, hugepages, "pages", &pages));
    if (default_size)
        page_size_of(draft, doc_get(hugepages, "defaultHugepagesSize"), default_size);
    else if (pages && pages->count)
        REFUSE(draft, hugepages, "hugepages.pages needs hugepages.defaultHugepagesSize");
    for (EACH_CHILD(page, pages))
        TRY(read_page(draft, page, &seen));
    return BERTH_OK;
}

static bool is_set_to(const struct doc_node *spec, const char *path, bool value)
{
    const struct doc_node *node = setting_at(spec, path);
    return node && node->kind == DOC_BOOL && doc_is_true(node) == value;
}

/* These bear on no admission, but a profile that is refused never reaches a node. */
static void check_other_fields(struct policy_draft *draft, const struct doc_node *spec)
{
    static const char *const selectors[] = {"nodeSelector", "machineConfigLabel",
                                            "machineConfigPoolSelector"};
    for (size_t i = 0; i < COUNT_OF(selectors); i++) {
        const struct doc_node *selector = doc_get(spec, selectors[i]);
        if (selector && selector->count > 1)
            REFUSE(draft, selector, "%s may have only one label", selectors[i]);
    }
    const struct doc_node *hints = doc_get(spec, "workloadHints"), *tuning = doc_get(spec, "hardwareTuning"),
                          *kernel_page = doc_get(spec, "kernelPageSize"),
                          *devices = setting_at(spec, "net/devices");
    if (is_set_to(spec, "realTimeKernel/enabled", true) && is_set_to(hints, "realTime", false))
        REFUSE(draft, hints, "realTimeKernel is enabled, but workloadHints.realTime is false");
    if (is_set_to(hints, "highPowerConsumption", true) && is_set_to(hints, "perPodPowerManagement", true))
        REFUSE(draft, hints, "highPowerConsumption and perPodPowerManagement exclude each other");
    if (tuning && !(doc_get(tuning, "isolatedCpuFreq") && doc_get(tuning, "reservedCpuFreq")))
        REFUSE(draft, tuning, "hardwareTuning needs both isolatedCpuFreq and reservedCpuFreq");
    if (kernel_page && !has_text(kernel_page, "4k") && !has_text(kernel_page, "64k"))
        REFUSE(draft, kernel_page, "kernelPageSize must be 4k or 64k");
    for (EACH_CHILD(device, devices))
        if (doc_get(device, "deviceID") && !doc_get(device, "vendorID"))
            REFUSE(draft, device, "a deviceID needs its vendorID");
}

berth_status profile_check(struct policy_draft *draft, const struct doc_node *spec)
{
    TRY(check_cpus(draft, spec));
    TRY(read_hugepages(draft, spec));
    const struct doc_node *policy = setting_at(spec, "numa/topologyPolicy");
    /* Any other word is refused under topologyManagerPolicy, with the likely spelling. */
    if (has_text(policy, "aligned"))
        REFUSE(draft, policy, "numa.topologyPolicy takes only the kubelet's four policies");
    check_other_fields(draft, spec);
    return BERTH_OK;
}
