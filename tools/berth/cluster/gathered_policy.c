/* The policy of a must-gather's node: its PerformanceProfile, its rendered MachineConfig, or its pool's
 * KubeletConfig. */
#include <ctype.h>

#include "base/labels.h"
#include "tools/berth/cluster/must_gather.h"

/* Included last, or its MIN and MAX would clash with those of base/common.h. */
#include <resolv.h>

#define MACHINE_CONFIGURATION "cluster-scoped-resources/machineconfiguration.openshift.io"

static const struct doc_node *metadata_of(const struct doc_node *object, const char *key)
{
    return doc_get(doc_get(object, "metadata"), key);
}

static bool is_selected(const struct doc_node *object, const struct doc_node *wanted)
{
    return wanted && wanted->count && has_labels(metadata_of(object, "labels"), wanted);
}

/* Sets `found` to the first object of a folder whose selector under spec picks `labelled`; else to NULL. */
static berth_status find_selecting(struct gathered *node, const char *folder, const char *selector_key,
                                   const struct doc_node *labelled, const struct doc_node **found,
                                   berth_error *error)
{
    const char *path = arena_printf(&node->arena, "%s/%s", node->top, folder), **paths;
    size_t count;
    if (!path)
        return FAIL_MEMORY(error);
    TRY(list_folder(path, &node->arena, &paths, &count, error));
    for (size_t i = 0; i < count; i++) {
        TRY(gathered_read(node, found, error, "%s%s", folder, strrchr(paths[i], '/')));
        const struct doc_node *selector = doc_get(doc_get(*found, "spec"), selector_key);
        if (is_selected(labelled,
                        doc_get(selector, "matchLabels") ? doc_get(selector, "matchLabels") : selector))
            return BERTH_OK;
    }
    *found = NULL;
    return BERTH_OK;
}

/* Decodes a data: URL, which is in base64 or percent-encoded, into zeroes of its size. False for any other.
 */
static bool decode_data_url(const char *url, char *text)
{
    const char *comma = strchr(url, ','), *base64 = strstr(url, ";base64,");
    if (!comma)
        return false;
    if (base64 && base64 < comma)
        return b64_pton(comma + 1, (unsigned char *)text, strlen(comma)) >= 0;
    for (const char *at = comma + 1; *at; at++) {
        bool escaped = *at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
        *text++ = escaped ? (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at;
        at += escaped ? 2 : 0;
    }
    return true;
}

/* Sets `text` to that of a file of a MachineConfig, or to NULL. */
static berth_status file_of(const struct doc_node *machine_config, const char *path, struct arena *arena,
                            const char **text, berth_error *error)
{
    const struct doc_node *storage = doc_get(doc_get(doc_get(machine_config, "spec"), "config"), "storage");
    const struct doc_node *file = first_child(doc_get(storage, "files"));
    while (file && !field_is(file, "path", path))
        file = next_sibling(file);
    const char *url = text_at(doc_get(file, "contents"), "source");
    char *room = arena_zeroed(arena, strlen(url) + 1, 1);
    if (!room)
        return FAIL_MEMORY(error);
    *text = decode_data_url(url, room) ? room : NULL;
    return BERTH_OK;
}

/* Appends "resource=value," for a line NAME=value. */
static void put_reservation(struct text *flag, const char *environment, const char *name,
                            const char *resource)
{
    const char *line = strstr(environment, name);
    if (line)
        text_printf(flag, "%s=%.*s,", resource, (int)strcspn(line + strlen(name), "\r\n"),
                    line + strlen(name));
}

static berth_status read_policy(struct gathered *node, const char *name, const char *text, const char *flag,
                                berth_config **config, berth_error *error)
{
    const char *version =
        text_at(doc_get(doc_get(node->node_object, "status"), "nodeInfo"), "kubeletVersion");
    berth_config_source source = {sizeof source,
                                  name,
                                  text,
                                  strlen(text),
                                  .node_kubelet_version = *version ? version : NULL,
                                  .flags = flag ? WORDS(flag) : NULL,
                                  .confined = true};
    return berth_config_read(&source, config, error);
}

static berth_status read_object(struct gathered *node, const struct doc_node *object, berth_config **config,
                                berth_error *error)
{
    CLEANUP(text_free) struct text json = {0};
    doc_write_json(object, &json);
    return json.failed ? FAIL_MEMORY(error)
                       : read_policy(node, text_at(object, "kind"), json.data, NULL, config, error);
}

/* kubelet.conf lacks the reservations, which a script on the node makes from another file. */
static berth_status read_rendered(struct gathered *node, const char *rendered, berth_config **config,
                                  berth_error *error)
{
    const struct doc_node *machine_config;
    TRY(gathered_read(node, &machine_config, error, MACHINE_CONFIGURATION "/machineconfigs/%s.yaml",
                      rendered));
    const char *text, *sizing;
    TRY(file_of(machine_config, "/etc/kubernetes/kubelet.conf", &node->arena, &text, error));
    TRY(file_of(machine_config, "/etc/node-sizing-enabled.env", &node->arena, &sizing, error));
    if (!text)
        return BERTH_OK;
    CLEANUP(text_free) struct text flag = {0};
    text_puts(&flag, "--system-reserved=");
    put_reservation(&flag, sizing ? sizing : "", "SYSTEM_RESERVED_CPU=", "cpu");
    put_reservation(&flag, sizing ? sizing : "", "SYSTEM_RESERVED_MEMORY=", "memory");
    if (flag.failed)
        return FAIL_MEMORY(error);
    bool reserves = flag.data[flag.length - 1] == ',';
    flag.data[flag.length - 1] = '\0';
    if (!sizing || strstr(sizing, "NODE_SIZING_ENABLED=true"))
        TRY(gathered_note(node, BERTH_UNKNOWN_POLICY, "cpu,memory",
                          "the node sizes its own reservations, which the must-gather does not have", error));
    return read_policy(node, rendered, text, reserves ? flag.data : NULL, config, error);
}

/* A rendered MachineConfig is called rendered-POOL-HASH. */
static berth_status read_pools_policy(struct gathered *node, const char *rendered, berth_config **config,
                                      berth_error *error)
{
    const char *pool_name = strchr(rendered, '-'), *hash = strrchr(rendered, '-');
    const struct doc_node *pool, *kubelet_config;
    if (pool_name == hash)
        return BERTH_OK;
    TRY(gathered_read(node, &pool, error, MACHINE_CONFIGURATION "/machineconfigpools/%.*s.yaml",
                      (int)(hash - pool_name - 1), pool_name + 1));
    TRY(find_selecting(node, MACHINE_CONFIGURATION "/kubeletconfigs", "machineConfigPoolSelector", pool,
                       &kubelet_config, error));
    return kubelet_config ? read_object(node, kubelet_config, config, error) : BERTH_OK;
}

berth_status gathered_policy(struct gathered *node, berth_config **config, berth_error *error)
{
    const char *rendered = text_at(metadata_of(node->node_object, "annotations"),
                                   "machineconfiguration.openshift.io/currentConfig");
    const struct doc_node *profile;
    TRY(find_selecting(node, "cluster-scoped-resources/performance.openshift.io/performanceprofiles",
                       "nodeSelector", node->node_object, &profile, error));
    if (profile)
        return read_object(node, profile, config, error);
    TRY(read_rendered(node, rendered, config, error));
    if (!*config)
        TRY(read_pools_policy(node, rendered, config, error));
    if (*config)
        return BERTH_OK;
    return gathered_note(
        node, BERTH_UNKNOWN_POLICY, "cpu,memory,hugepages,devices",
        "the must-gather has no PerformanceProfile, MachineConfig or KubeletConfig for the node, so "
        "its kubelet's policies are a guess",
        error);
}
