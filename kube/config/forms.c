#include "kube/config/forms.h"

#include <stdio.h>
#include <string.h>

#include "base/document/lookup.h"
#include "kube/config/flags.h"
#include "kube/config/reading.h"

#define EKS_DEFAULTS                                                                                         \
    "{defaultReservations: eks, kubeReserved: {ephemeral-storage: 1Gi},"                                     \
    " evictionHard: {memory.available: 100Mi, nodefs.available: 10%, nodefs.inodesFree: 5%}}"

static berth_status read_config_map(struct policy_draft *draft, const struct doc_node *object)
{
    const struct doc_node *text = setting_at(object, "data/kubelet");
    if (!text)
        return DOC_FAIL(draft->source, object,
                        "this ConfigMap has no data.kubelet; kubeadm's is kubelet-config in kube-system");
    return policy_draft_merge_embedded(draft, text);
}

/* These are the settings in force, to which no default is added. */
static berth_status read_configz(struct policy_draft *draft, const struct doc_node *object)
{
    TRY(policy_draft_merge(draft, doc_get(object, "kubeletconfig")));
    if (!doc_get(&draft->settings, "evictionHard"))
        policy_draft_set(draft, "evictionHard", DOC_MAP, NULL, object);
    policy_draft_set(draft, "mergeDefaultEvictionSettings", DOC_NULL, NULL, object);
    return BERTH_OK;
}

static berth_status read_bare_map(struct policy_draft *draft, const struct doc_node *map)
{
    bool is_policy = !map->count || strstr(text_at(map, "apiVersion"), "kubelet.config.k8s.io/");
    for (size_t i = 0; i < map->count && !is_policy; i++)
        is_policy = config_is_key(map->items[i].key) || config_near_key(map->items[i].key);
    if (!is_policy)
        return DOC_FAIL(draft->source, map,
                        "this is not a policy: it has no kind, and no key such as topologyManagerPolicy");
    return policy_draft_merge(draft, map);
}

static const struct moved_key gke_keys[] = {
    {"cpuManagerPolicy", "kubeletConfig/cpuManagerPolicy"},
    {"topologyManagerPolicy", "kubeletConfig/topologyManager/policy"},
    {"topologyManagerScope", "kubeletConfig/topologyManager/scope"},
    {"memoryManagerPolicy", "kubeletConfig/memoryManager/policy"},
    {0},
};
static const struct moved_key eksctl_keys[] = {{"maxPods", "maxPodsPerNode"}, {0}};
static const struct moved_key karpenter_keys[] = {
    {"maxPods", "spec/kubelet/maxPods"}, {"podsPerCore", "spec/kubelet/podsPerCore"}, {0}};
static const struct moved_key profile_keys[] = {
    {"topologyManagerPolicy", "spec/numa/topologyPolicy"},
    {"reservedSystemCPUs", "spec/cpu/reserved"},
    {"cpuManagerPolicy"},
    {"memoryManagerPolicy"},
    {0},
};

const struct form command_line_form = {.flags = ""};

static const struct form user_data_form = {
    .settings = "spec/kubelet/config", .flags = "", .defaults = EKS_DEFAULTS};
static const struct form bootstrap_form = {.flags = "--kubelet-extra-args", .defaults = EKS_DEFAULTS};

/* The first that matches counts. */
static const struct form forms[] = {
    {"KubeletConfiguration", .settings = ""},
    {"ConfigMap", .settings = "data/kubelet", .read = read_config_map},
    /* Talos */
    {"KubeletConfig", "v1alpha1", .settings = "config", .flags = "extraArgs", .adds_up = true,
     .read = form_read_talos_kubelet},
    /* OpenShift */
    {"KubeletConfig", .settings = "spec/kubeletConfig", .read = form_read_kubelet_config},
    {"PerformanceProfile", .settings = "metadata/annotations/kubeletconfig.experimental",
     .moved = profile_keys, .read = form_read_profile},
    /* EKS */
    {"NodeConfig", .settings = "spec/kubelet/config", .flags = "spec/kubelet/flags", .defaults = EKS_DEFAULTS,
     .adds_up = true},
    {"ClusterConfig", "eksctl.io/v1alpha5", .settings = "kubeletExtraConfig", .moved = eksctl_keys,
     .defaults = EKS_DEFAULTS, .read = form_read_eksctl},
    {"EC2NodeClass", .settings = "spec/userData", .moved = karpenter_keys, .defaults = EKS_DEFAULTS,
     .read = form_read_karpenter},
    /* The answer of /configz */
    {"", .marks = {"kubeletconfig"}, .settings = "", .read = read_configz},
    /* GKE's node system configuration */
    {"", .marks = {"kubeletConfig", "linuxConfig"}, .settings = "kubeletConfig", .moved = gke_keys,
     .only_moved = true, .defaults = "{defaultReservations: gke}", .read = form_read_gke},
    /* k3s and RKE2 */
    {"", .marks = {"kubelet-arg", "kubelet-arg+", "node-label", "write-kubeconfig-mode"},
     .flags = "kubelet-arg", .flags_lack_dashes = true,
     .defaults = "{evictionHard: {imagefs.available: 5%, nodefs.available: 5%}}", .adds_up = true,
     .read = form_read_k3s},
    /* Talos' machine configuration */
    {"", .marks = {"machine"}, .settings = "machine/kubelet/extraConfig",
     .flags = "machine/kubelet/extraArgs", .adds_up = true, .read = form_read_talos},
    {"", .settings = "", .read = read_bare_map},
};

/* These stand beside the kubelet's document in a file for kubeadm. */
static const char *const kubeadm_kinds[] = {"ClusterConfiguration",
                                            "InitConfiguration",
                                            "JoinConfiguration",
                                            "KubeProxyConfiguration",
                                            "ResetConfiguration",
                                            "UpgradeConfiguration",
                                            NULL};

/* Refuses what is no map along a path, and warns of a slip in its keys, which would lose the setting. The
 * keys that it shares with the path `checked` have had their warning. */
static berth_status check_path(const struct doc_source *source, const struct doc_node *map, const char *path,
                               const char *checked)
{
    char key[LONGEST_KEY + 1];
    for (size_t start = 0, end; map && path && path[start]; start = end + (path[end] == '/')) {
        end = start + strcspn(path + start, "/");
        snprintf(key, sizeof key, "%.*s", (int)(end - start), path + start);
        TRY(doc_expect(source, map, DOC_MAP));
        if (!(checked && strncmp(path, checked, end) == 0) && !config_is_key(key))
            doc_warn_near_misses(source, map, WORDS(key));
        map = doc_get(map, key);
    }
    return BERTH_OK;
}

berth_status form_read_parts(struct policy_draft *draft, const struct form *form,
                             const struct doc_node *object)
{
    TRY(check_path(draft->source, object, form->settings, NULL));
    TRY(check_path(draft->source, object, form->flags, form->settings));
    const struct doc_node *settings = setting_at(object, form->settings),
                          *flags = setting_at(object, form->flags);
    if (settings)
        TRY(policy_draft_merge(draft, settings));
    for (const struct moved_key *moved = form->moved; moved && moved->key; moved++) {
        TRY(check_path(draft->source, object, moved->path,
                       moved == form->moved ? form->settings : moved[-1].path));
        const struct doc_node *value = setting_at(object, moved->path);
        if (value && !value->text)
            return DOC_FAIL(draft->source, value, "%s must be a single value", value->key);
        if (value)
            policy_draft_set(draft, moved->key, value->kind, value->text, value);
    }
    return flags ? flags_add(draft, flags) : BERTH_OK;
}

static bool has_form(const struct doc_node *object, const char *kind, const char *version,
                     const struct form *form)
{
    if (strcmp(form->kind, kind) != 0 || (form->api_version && strcmp(form->api_version, version) != 0))
        return false;
    for (size_t i = 0; i < COUNT_OF(form->marks) && form->marks[i]; i++)
        if (doc_get(object, form->marks[i]))
            return true;
    return !form->marks[0];
}

static berth_status set_defaults(struct policy_draft *draft, const struct form *form, unsigned line)
{
    const struct doc_node *defaults;
    if (!form->defaults)
        return BERTH_OK;
    TRY(doc_parse_one(draft->source, form->defaults, strlen(form->defaults), &draft->arena, &defaults));
    set_lines((struct doc_node *)defaults, line);
    policy_draft_patch(draft, &draft->settings, defaults);
    return BERTH_OK;
}

/* The objects of one file. */
struct file_reader {
    struct policy_draft *draft;
    const struct form *form; /* of the policy that was found */
    bool has_kubeadm_flags;
};

static berth_status read_form(struct file_reader *reader, const struct form *form,
                              const struct doc_node *object)
{
    struct policy_draft *draft = reader->draft;
    if (reader->form && !(form->adds_up && reader->form->adds_up))
        return DOC_FAIL(draft->source, object, "this is a second policy; a file may hold only one%s",
                        setting_at(object, "metadata/name") ? ", unless FILE#NAME picks one by its name"
                                                            : "");
    if (!reader->form)
        TRY(set_defaults(draft, form, object->line));
    if (!reader->form || setting_at(object, form->settings))
        reader->form = form;
    draft->origin.form = form;
    TRY(form->read ? form->read(draft, object) : form_read_parts(draft, form, object));
    draft->origin.form = reader->form;
    return BERTH_OK;
}

/* A file may have both an InitConfiguration and a JoinConfiguration; a node gets the flags of one. */
static berth_status read_kubeadm_object(struct file_reader *reader, const struct doc_node *object)
{
    const struct doc_node *flags = setting_at(object, "nodeRegistration/kubeletExtraArgs");
    if (!flags || reader->has_kubeadm_flags)
        return BERTH_OK;
    reader->has_kubeadm_flags = true;
    return flags_add(reader->draft, flags);
}

static berth_status read_object(struct file_reader *reader, const struct doc_node *object, const char *kind)
{
    const struct doc_source *source = reader->draft->source;
    if (object->kind != DOC_MAP)
        return DOC_FAIL(source, object,
                        "a policy is a map of keys, with a plain space after each colon; this is %s%.40s",
                        object->text ? "the text: " : "no map", object->text ? object->text : "");
    const char *version = "", *wanted = reader->draft->wanted;
    const struct doc_node *name = setting_at(object, "metadata/name"), *place = doc_get(object, "kind");
    TRY(doc_string(source, object, "kind", &kind));
    TRY(doc_string(source, object, "apiVersion", &version));
    if (wanted && strcmp(kind, "ClusterConfig") != 0 && !has_text(name, wanted))
        return BERTH_OK;
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (has_form(object, kind, version, &forms[i]))
            return read_form(reader, &forms[i], object);
    if (is_one_of(kind, kubeadm_kinds))
        return read_kubeadm_object(reader, object);
    /* Talos' other documents, which alone have an apiVersion without a group. */
    if (strcmp(version, "v1alpha1") == 0)
        return BERTH_OK;
    return DOC_FAIL(source, place ? place : object,
                    "kind \"%s\" is not a policy; give a KubeletConfiguration, kubeadm's ConfigMap, a "
                    "KubeletConfig, a PerformanceProfile, the kubelet's flags, or a node's file of EKS, GKE, "
                    "k3s, RKE2 or Talos",
                    kind);
}

static berth_status read_document(void *context, const struct doc_node *root)
{
    struct file_reader *reader = context;
    const struct doc_node *kind = doc_get(root, "kind"), *items = NULL;
    const char *list = kind && kind->text ? strstr(kind->text, "List") : NULL;
    if (!list || strcmp(list, "List") != 0)
        return read_object(reader, root, "");
    /* The API leaves the kind out of the items of a ConfigMapList and its like. */
    const char *item_kind = arena_strndup(&reader->draft->arena, kind->text, (size_t)(list - kind->text));
    if (!item_kind)
        return FAIL_MEMORY(reader->draft->source->error);
    TRY(doc_list(reader->draft->source, root, "items", &items));
    for (EACH_CHILD(item, items))
        TRY(read_object(reader, item, item_kind));
    return BERTH_OK;
}

berth_status policy_draft_read(struct policy_draft *draft, const char *text)
{
    const struct doc_source *source = draft->source;
    struct file_reader reader = {draft};
    if (is_eks_user_data(text)) {
        draft->origin.form = strstr(text, "NodeConfig") ? &user_data_form : &bootstrap_form;
        TRY(set_defaults(draft, draft->origin.form, 0));
        return eks_read_user_data(draft, text, 0);
    }
    TRY(doc_parse_each(source, text, strlen(text), read_document, &reader));
    if (reader.form || reader.has_kubeadm_flags)
        return BERTH_OK;
    if (draft->wanted)
        return FAIL_AT(source->error, source->file, 0, "holds no policy with the name \"%s\"", draft->wanted);
    return FAIL_AT(source->error, source->file, 0,
                   "holds no KubeletConfiguration or other policy; for the kubelet's defaults, write {}");
}
