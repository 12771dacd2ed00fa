/* EKS keeps a kubelet's settings in EC2 user data, which eksctl and Karpenter wrap. */
#include <string.h>

#include "base/document/lookup.h"
#include "kube/config/flags.h"
#include "kube/config/forms.h"
#include "kube/config/reading.h"

#define BOTTLEROCKET "Bottlerocket's settings are not read; give the node's /configz"

static bool starts_with_any_case(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

/* Whether a line is the MIME header `name`, with a value that starts with `value`. */
static bool is_header(const char *line, const char *name, const char *value)
{
    if (!starts_with_any_case(line, name))
        return false;
    line += strlen(name);
    return starts_with_any_case(line + strspn(line, " \t"), value);
}

static bool is_mime(const char *text)
{
    text += strspn(text, " \t\r\n");
    return starts_with_any_case(text, "MIME-Version:") || is_header(text, "Content-Type:", "multipart/");
}

bool is_eks_user_data(const char *text)
{
    return is_mime(text) ||
           (strstr(text, "/etc/eks/bootstrap.sh") && (starts_with(text, "#!") || is_command_line(text)));
}

static void assume_no_change(struct policy_draft *draft, const char *message)
{
    policy_draft_assume(draft, (berth_unknown){.kind = BERTH_UNKNOWN_ANYTHING,
                                               .message = message,
                                               .remedy = "give the node's /configz as the policy"});
}

/* Appends the MIME parts of one type, as documents. Other lines become empty, so that each keeps its number.
 */
static void put_parts(struct policy_draft *draft, struct text *kept, const char *text, const char *type)
{
    const char *boundary = strstr(text, "\n--");
    bool in_headers = true, is_wanted = false;
    for (size_t length; *text; text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        if (boundary && strncmp(text, boundary + 1, strcspn(boundary + 1, " \r\n")) == 0) {
            text_puts(kept, "---");
            in_headers = true;
            is_wanted = false;
        } else if (in_headers) {
            is_wanted |= is_header(text, "Content-Type:", type);
            if (is_header(text, "Content-Transfer-Encoding:", "base64"))
                assume_no_change(
                    draft, "a part of the user data is in base64, and is taken not to set up the kubelet");
            in_headers = length > strspn(text, " \r");
        } else if (is_wanted) {
            text_append(kept, text, length);
        }
        text_puts(kept, "\n");
    }
}

static berth_status read_node_config(void *context, const struct doc_node *root)
{
    static const struct form node_config = {.settings = "spec/kubelet/config", .flags = "spec/kubelet/flags"};
    return root->kind == DOC_MAP ? form_read_parts(context, &node_config, root) : BERTH_OK;
}

static void read_script(struct policy_draft *draft, const char *script)
{
    if (strstr(script, "bootstrap.sh"))
        flags_add_command_line(draft, script, 1);
    if (strstr(script, "/etc/kubernetes/kubelet/"))
        assume_no_change(draft,
                         "a script in the user data may change the kubelet's file, and is taken not to");
}

berth_status eks_read_user_data(struct policy_draft *draft, const char *text, unsigned lines_before)
{
    CLEANUP(text_free) struct text documents = {0}, script = {0};
    for (unsigned i = 0; i < lines_before; i++) {
        text_puts(&documents, "\n");
        text_puts(&script, "\n");
    }
    if (is_mime(text)) {
        put_parts(draft, &documents, text, "application/node.eks.aws");
        put_parts(draft, &script, text, "text/x-shellscript");
    } else {
        text_puts(strstr(text, "NodeConfig") && !starts_with_any_case(text, "#!") ? &documents : &script,
                  text);
    }
    draft->out_of_memory |= documents.failed || script.failed;
    read_script(draft, text_string(&script));
    return doc_parse_each(draft->source, text_string(&documents), documents.length, read_node_config, draft);
}

static berth_status read_user_data_field(struct policy_draft *draft, const struct doc_node *field)
{
    if (!field)
        return BERTH_OK;
    TRY(doc_expect(draft->source, field, DOC_STRING));
    return eks_read_user_data(draft, field->text, field->line);
}

/* Karpenter puts its own settings after the user's. */
berth_status form_read_karpenter(struct policy_draft *draft, const struct doc_node *object)
{
    const struct doc_node *spec = doc_get(object, "spec");
    if (field_is(spec, "amiFamily", "Bottlerocket") || strstr(text_at(spec, "userData"), "[settings."))
        return DOC_FAIL(draft->source, object, BOTTLEROCKET);
    doc_warn_near_misses(draft->source, spec, WORDS("userData"));
    TRY(read_user_data_field(draft, doc_get(spec, "userData")));
    return form_read_parts(draft, &(struct form){.settings = "spec/kubelet"}, object);
}

static bool sets_the_kubelet(const struct doc_node *group)
{
    return doc_get(group, "kubeletExtraConfig") || doc_get(group, "bottlerocket") ||
           doc_get(group, "maxPodsPerNode") || doc_get(group, "overrideBootstrapCommand");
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
        for (EACH_CHILD(group, groups)) {
            bool match = draft->wanted ? field_is(group, "name", draft->wanted) : sets_the_kubelet(group);
            text_printf(&names, "%s%s", names.length ? ", " : "", text_at(group, "name"));
            matches += match;
            if (match || !*chosen)
                *chosen = group;
        }
    }
    if (names.failed)
        return FAIL_MEMORY(draft->source->error);
    if (!*chosen)
        return DOC_FAIL(draft->source, object, "this ClusterConfig has no nodeGroups or managedNodeGroups");
    if (matches > 1 || (draft->wanted && !matches))
        return DOC_FAIL(draft->source, object, "pick a node group, as FILE#NAME: %s", text_string(&names));
    log_printf(draft->source->log, BERTH_LOG_NOTE, "%s: taking the node group %s", draft->source->file,
               text_at(*chosen, "name"));
    return BERTH_OK;
}

berth_status form_read_eksctl(struct policy_draft *draft, const struct doc_node *object)
{
    const struct doc_node *group = NULL;
    TRY(choose_node_group(draft, object, &group));
    /* eksctl replaces a default map whole, but for the amounts of kubeReserved. */
    if (setting_at(group, "kubeletExtraConfig/evictionHard"))
        policy_draft_set(draft, "evictionHard", DOC_NULL, NULL, group);
    TRY(form_read_parts(draft, draft->origin.form, group));
    if (doc_get(group, "bottlerocket"))
        return DOC_FAIL(draft->source, group, BOTTLEROCKET);
    return read_user_data_field(draft, doc_get(group, "overrideBootstrapCommand"));
}
