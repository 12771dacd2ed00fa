/* What eksctl, EC2 user data, GKE, k3s, RKE2 and Talos need beyond their rows in the table of forms. */
#include <string.h>

#include "kube/config/flags.h"
#include "kube/config/forms.h"
#include "kube/config/reading.h"

static const char *const node_group_keys[] = {"kubeletExtraConfig", "maxPodsPerNode",
                                              "overrideBootstrapCommand"};

static bool starts_with(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

berth_status eks_unwrap_user_data(struct policy_draft *draft, const char *text, const char **documents)
{
    *documents = NULL;
    const char *start = text + strspn(text, " \t\r\n");
    if (!starts_with(start, "MIME-Version:") && !starts_with(start, "Content-Type: multipart/"))
        return BERTH_OK;
    CLEANUP(text_free) struct text kept = {0};
    bool in_headers = true, is_node_config = false;
    for (size_t length; *text; text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        bool is_boundary = starts_with(text, "--") && length > strspn(text, "- \r");
        if (is_boundary) {
            text_puts(&kept, "---");
            in_headers = true;
            is_node_config = false;
        } else if (in_headers) {
            is_node_config |= starts_with(text, "Content-Type: application/node.eks.aws");
            in_headers = length > strspn(text, " \r");
        } else if (is_node_config) {
            text_append(&kept, text, length);
        }
        text_puts(&kept, "\n");
    }
    *documents = kept.failed ? NULL : arena_strdup(&draft->arena, text_string(&kept));
    return *documents ? BERTH_OK : FAIL_MEMORY(draft->source->error);
}

static const char *name_of(const struct doc_node *group)
{
    const struct doc_node *name = doc_get(group, "name");
    return name && name->text ? name->text : "";
}

static bool sets_the_kubelet(const struct doc_node *group)
{
    for (size_t i = 0; i < COUNT_OF(node_group_keys); i++)
        if (doc_get(group, node_group_keys[i]))
            return true;
    return false;
}

/* The one that is wanted; else the only one that sets up the kubelet; else any, since all are alike. */
static berth_status choose_node_group(struct policy_draft *draft, const struct doc_node *object,
                                      const struct doc_node **chosen)
{
    static const char *const lists[] = {"nodeGroups", "managedNodeGroups"};
    CLEANUP(text_free) struct text names = {0};
    size_t matches = 0;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const struct doc_node *groups = NULL;
        TRY(doc_list(draft->source, object, lists[i], &groups));
        for (size_t at = 0; groups && at < groups->count; at++) {
            const struct doc_node *group = &groups->items[at];
            bool match = draft->wanted ? strcmp(name_of(group), draft->wanted) == 0 : sets_the_kubelet(group);
            text_printf(&names, "%s%s", names.length ? ", " : "", name_of(group));
            matches += match;
            if (match || !*chosen)
                *chosen = group;
        }
    }
    if (!*chosen)
        return DOC_FAIL(draft->source, object, "this ClusterConfig has no nodeGroups or managedNodeGroups");
    if (matches > 1 || (draft->wanted && !matches))
        return DOC_FAIL(draft->source, object, "pick a node group, as FILE#NAME: %s", text_string(&names));
    log_printf(draft->source->log, BERTH_LOG_NOTE, "%s: taking the node group %s", draft->source->file,
               name_of(*chosen));
    return BERTH_OK;
}

static berth_status read_node_config(void *context, const struct doc_node *root)
{
    struct policy_draft *draft = context;
    const struct doc_node *settings = setting_at(root, "spec/kubelet/config"),
                          *flags = setting_at(root, "spec/kubelet/flags");
    if (settings)
        TRY(policy_draft_merge(draft, settings));
    return flags ? flags_add(draft, flags) : BERTH_OK;
}

/* The command is a NodeConfig on Amazon Linux 2023, and else a script that may pass flags to the kubelet. */
static berth_status read_bootstrap_command(struct policy_draft *draft, const struct doc_node *command)
{
    TRY(doc_expect(draft->source, command, DOC_STRING));
    if (!strstr(command->text, "kind: NodeConfig")) {
        flags_add_command_line(draft, command->text, command->line ? command->line + 1 : 0);
        return BERTH_OK;
    }
    CLEANUP(text_free) struct text padded = {0};
    const char *parts;
    TRY(eks_unwrap_user_data(draft, command->text, &parts));
    for (unsigned i = 0; i < command->line; i++)
        text_puts(&padded, "\n");
    text_puts(&padded, parts ? parts : command->text);
    draft->out_of_memory |= padded.failed;
    return doc_parse_each(draft->source, text_string(&padded), padded.length, read_node_config, draft);
}

berth_status form_read_eksctl(struct policy_draft *draft, const struct doc_node *object)
{
    const struct doc_node *group = NULL;
    TRY(choose_node_group(draft, object, &group));
    /* eksctl replaces a default map whole, but for the amounts of kubeReserved. */
    if (setting_at(group, "kubeletExtraConfig/evictionHard"))
        policy_draft_set(draft, "evictionHard", DOC_NULL, NULL, group);
    TRY(form_read_parts(draft, group));
    const struct doc_node *command = doc_get(group, "overrideBootstrapCommand");
    return command ? read_bootstrap_command(draft, command) : BERTH_OK;
}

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
    TRY(form_read_parts(draft, object));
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
    const struct doc_node *more = doc_get(object, "kubelet-arg+");
    if (doc_get(object, "kubelet-arg"))
        draft->flags = (struct doc_node){0};
    TRY(form_read_parts(draft, object));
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
    TRY(form_read_parts(draft, object));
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
