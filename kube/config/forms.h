/* The forms in which a kubelet's settings come, and where each keeps them. */
#pragma once

#include "kube/config/draft.h"

/* A key of the kubelet's that a form has in another place, or with NULL does not let its users set. */
struct moved_key {
    const char *key, *path;
};

/* Paths are those of setting_at. */
struct form {
    const char *kind;        /* "" for a form that has none */
    const char *api_version; /* NULL: any */
    const char *marks[4];    /* without a kind: top-level keys, one of which it has */
    const char *settings;    /* the path of its KubeletConfiguration keys */
    const char *flags;       /* the path of its flags */
    bool flags_lack_dashes;
    const struct moved_key *moved; /* ends in a NULL key */
    bool only_moved;               /* it has no other keys */
    const char *defaults;          /* what the product sets below them, as YAML */
    bool adds_up;                  /* several documents are merged */
    /* NULL: form_read_parts. */
    berth_status (*read)(struct policy_draft *draft, const struct doc_node *object);
};

/* Reads a file of any form. */
MUST_USE berth_status policy_draft_read(struct policy_draft *draft, const char *text);

/* Takes the settings and flags from where the form has them. */
MUST_USE berth_status form_read_parts(struct policy_draft *draft, const struct form *form,
                                      const struct doc_node *object);

extern const struct form command_line_form;

typedef berth_status form_reader(struct policy_draft *draft, const struct doc_node *object);

/* products.c */
form_reader form_read_gke, form_read_k3s, form_read_talos, form_read_talos_kubelet;

/* eks.c */
form_reader form_read_eksctl, form_read_karpenter;
bool is_eks_user_data(const char *text);

/* Reads NodeConfig documents, a script that calls bootstrap.sh, or MIME parts of both kinds. */
MUST_USE berth_status eks_read_user_data(struct policy_draft *draft, const char *text, unsigned lines_before);

/* openshift.c */
form_reader form_read_kubelet_config, form_read_profile;

/* profile_checks.c: notes as problems what the Node Tuning Operator refuses, and takes the hugepages. */
MUST_USE berth_status profile_check(struct policy_draft *draft, const struct doc_node *spec);

/* Reads a list of spec.cpu, which may be absent. */
MUST_USE berth_status profile_cpus(struct policy_draft *draft, const struct doc_node *cpu, const char *key,
                                   berth_id_list *list);
