#include "tools/berth/setup.h"

#include <string.h>

#include "base/json_writer.h"
#include "rpc/kubelet_layout.h"

const struct option_spec option_snapshot = {
    "snapshot", "DIR",
    "Start from a kubelet's state. The folder's machine, policy and devices are used unless options give "
    "others.",
    .letter = 's'};

const struct option_spec option_strict_resources = {
    "strict-resources", NULL,
    "Reject a pod that wants a device resource which the node lacks. The kubelet leaves that to the "
    "scheduler, so by default berth only warns."};

static const berth_snapshot_info *snapshot_info(const struct setup *setup)
{
    static const berth_snapshot_info nothing;
    return setup->snapshot ? berth_snapshot_describe(setup->snapshot) : &nothing;
}

static const char *option_or(const struct invocation *call, const struct option_spec *spec,
                             const char *fallback)
{
    const char *value = option_value(&call->arguments, spec);
    return value ? value : fallback;
}

static bool is_own_kubelet(const char *folder)
{
    CLEANUP(freep) char *given = realpath(folder, NULL);
    CLEANUP(freep) char *own = realpath(KUBELET_ROOT, NULL);
    return given && own && strcmp(given, own) == 0;
}

berth_status setup_open_machine(struct setup *setup, const struct invocation *call, berth_error *error)
{
    const char *folder = option_value(&call->arguments, &option_snapshot);
    setup->policy_path = option_value(&call->arguments, &option_policy);
    setup->given_version = option_value(&call->arguments, &option_kubelet_version);
    TRY(open_cluster_start(call, &setup->start, error));
    if (setup->start) {
        setup->machine = (berth_machine *)berth_node_machine(setup->start);
        return BERTH_OK;
    }
    if (folder)
        TRY(berth_snapshot_open(folder, &call->log, &setup->snapshot, error));
    const berth_snapshot_info *found = snapshot_info(setup);
    if (!setup->policy_path)
        setup->policy_path = found->config_path;
    setup->node_name = option_or(call, &option_node_name, found->node_name);
    setup->strict_resources = option_given(&call->arguments, &option_strict_resources);
    const char *source = option_or(call, &option_machine, found->machine_path);
    if (folder && !source && !is_own_kubelet(folder))
        return FAIL_AT(error, folder, 0,
                       "has no machine.xml or machine.yaml; run `lstopo --disallowed --of xml > "
                       "%s/machine.xml` on the node, "
                       "or give --machine (-m / is this machine)",
                       folder);
    return open_machine(&call->arguments, source, &call->log, &setup->machine, error);
}

berth_config_source setup_config_source(const struct setup *setup, const char *path, const berth_log *log)
{
    const char *own = setup->start ? berth_config_kubelet_version(berth_node_config(setup->start))
                                   : snapshot_info(setup)->kubelet_version;
    return (berth_config_source){sizeof(berth_config_source), path, .log = log,
                                 .kubelet_version = setup->given_version, .node_kubelet_version = own};
}

const char *setup_kubelet_version(const struct setup *setup)
{
    if (setup->config)
        return berth_config_kubelet_version(setup->config);
    return setup->given_version ? setup->given_version : snapshot_info(setup)->kubelet_version;
}

berth_status copy_config(const berth_config *config, const char *version, berth_config **copy,
                         berth_error *error)
{
    CLEANUP(text_free) struct text changes = {0};
    json_open(&changes, NULL, '{');
    if (version)
        json_put_string(&changes, "kubeletVersion", version);
    json_finish(&changes);
    return changes.failed ? FAIL_MEMORY(error) : berth_config_amend(config, changes.data, copy, error);
}

berth_status setup_open_policy(struct setup *setup, const berth_log *log, berth_error *error)
{
    if (setup->snapshot && !setup->policy_path)
        return BERTH_OK;
    if (setup->start && !setup->policy_path)
        return copy_config(berth_node_config(setup->start), setup->given_version, &setup->config, error);
    berth_config_source source = setup_config_source(setup, setup->policy_path, log);
    return berth_config_read(&source, &setup->config, error);
}

berth_status setup_open_devices(struct setup *setup, const struct invocation *call, berth_error *error)
{
    const char *path = option_or(call, &option_devices, snapshot_info(setup)->inventory_path);
    return path ? berth_inventory_open(path, setup->machine, &call->log, &setup->inventory, error) : BERTH_OK;
}

berth_status setup_open(struct setup *setup, const struct invocation *call, berth_error *error)
{
    TRY(setup_open_machine(setup, call, error));
    TRY(setup_open_policy(setup, &call->log, error));
    return setup_open_devices(setup, call, error);
}

berth_status setup_node(const struct setup *setup, const berth_config *config, const berth_log *log,
                        berth_node **node, berth_error *error)
{
    if (setup->start)
        return berth_node_fork(setup->start, config, node, error);
    berth_node_options options = {
        .size = sizeof options,
        .machine = setup->machine,
        .config = config,
        .inventory = setup->inventory,
        .log = log,
        .node_name = setup->node_name,
        .reject_unknown_resources = setup->strict_resources,
        .snapshot = setup->snapshot,
        .kubelet_version = setup->given_version,
    };
    return berth_node_open(&options, node, error);
}

void setup_free(struct setup *setup)
{
    berth_inventory_free(setup->inventory);
    berth_config_free(setup->config);
    berth_machine_free(setup->start ? NULL : setup->machine);
    berth_node_close(setup->start);
    berth_snapshot_free(setup->snapshot);
}
