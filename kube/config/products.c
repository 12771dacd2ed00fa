/* What GKE, k3s, RKE2 and Talos need beyond their rows in the table of forms. */
#include <string.h>

#include "kube/config/flags.h"
#include "kube/config/forms.h"
#include "kube/config/reading.h"

/* Both GKE and Talos take a count in quotes. */
static berth_status read_page_count(struct policy_draft *draft, const struct doc_node *count,
                                    int64_t page_size)
{
    if (!count)
        return BERTH_OK;
    struct page_request request = {page_size, .numa_node = -1, .line = count->line};
    struct doc_node number = *count;
    if (count->text && *count->text && !count->text[strspn(count->text, "0123456789")])
        number.kind = DOC_NUMBER;
    TRY(doc_as_integer(draft->source, &number, 0, INT32_MAX, &request.count));
    policy_draft_add_pages(draft, request);
    return BERTH_OK;
}

berth_status form_read_gke(struct policy_draft *draft, const struct doc_node *object)
{
    /* gcloud's own example spells a policy in this way. */
    static const char *const spellings[][2] = {{"BestEffort", "best-effort"},
                                               {"Restricted", "restricted"},
                                               {"SingleNumaNode", "single-numa-node"},
                                               {"None", "none"}};
    TRY(form_read_parts(draft, draft->origin.form, object));
    struct doc_node *policy = setting_of(&draft->settings, "topologyManagerPolicy");
    for (size_t i = 0; policy && policy->text && i < COUNT_OF(spellings); i++)
        if (strcasecmp(policy->text, spellings[i][0]) == 0)
            policy->text = spellings[i][1];
    const struct doc_node *pages = setting_at(object, "linuxConfig/hugepageConfig");
    TRY(read_page_count(draft, doc_get(pages, "hugepage_size2m"), 2 << 20));
    return read_page_count(draft, doc_get(pages, "hugepage_size1g"), 1 << 30);
}

/* A later file's kubelet-arg replaces the flags, and its kubelet-arg+ adds to them. */
berth_status form_read_k3s(struct policy_draft *draft, const struct doc_node *object)
{
    const struct doc_node *flags = doc_get(object, "kubelet-arg"), *more = doc_get(object, "kubelet-arg+");
    doc_warn_near_misses(draft->source, object, WORDS("kubelet-arg", "kubelet-arg+"));
    if (flags) {
        draft->flags = (struct doc_node){0};
        TRY(flags_add(draft, flags));
    }
    return more ? flags_add(draft, more) : BERTH_OK;
}

/* Talos reserves its own amounts unless extraConfig has systemReserved. */
static berth_status read_talos_parts(struct policy_draft *draft, const struct doc_node *object, bool controls)
{
    const char *const amounts[][2] = {
        {"cpu", "50m"}, {"memory", controls ? "512Mi" : "384Mi"}, {"ephemeral-storage", "256Mi"}};
    if (doc_get(setting_at(object, draft->origin.form->settings), "systemReserved") &&
        draft->reserves_by_default)
        policy_draft_set(draft, "systemReserved", DOC_NULL, NULL, object);
    TRY(form_read_parts(draft, draft->origin.form, object));
    const struct doc_node *given = doc_get(&draft->settings, "systemReserved");
    if (given && (given->kind != DOC_MAP || given->count))
        return BERTH_OK;
    draft->reserves_by_default = true;
    struct doc_node *reserved = policy_draft_set(draft, "systemReserved", DOC_MAP, NULL, object);
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        policy_draft_put(draft, reserved,
                         (struct doc_node){DOC_STRING, object->line, amounts[i][0], amounts[i][1]});
    return BERTH_OK;
}

berth_status form_read_talos(struct policy_draft *draft, const struct doc_node *object)
{
    const char *type = "worker";
    TRY(doc_expect(draft->source, doc_get(object, "machine"), DOC_MAP));
    TRY(doc_string(draft->source, doc_get(object, "machine"), "type", &type));
    TRY(read_page_count(draft, setting_at(object, "machine/sysctls/vm.nr_hugepages"), 2 << 20));
    return read_talos_parts(draft, object, strcmp(type, "controlplane") == 0 || strcmp(type, "init") == 0);
}

berth_status form_read_talos_kubelet(struct policy_draft *draft, const struct doc_node *object)
{
    return read_talos_parts(draft, object, false);
}
