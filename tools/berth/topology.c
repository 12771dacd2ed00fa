/* berth topology: the machine as berth sees it, or a first inventory of its devices. */
#include "tools/berth/topology.h"

#include <string.h>

#include "base/document/document.h"
#include "tools/berth/commands.h"
#include "tools/berth/picture/page.h"
#include "tools/berth/setup.h"

static const struct option_spec option_inventory = {
    "inventory", NULL, "Print a device inventory of the machine's GPUs and NICs, to start from."};

static berth_status put_as_json(struct text *text, const char *yaml, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const struct doc_node *root;
    TRY(doc_parse_one(&(struct doc_source){"the inventory", NULL, error}, yaml, strlen(yaml), &arena, &root));
    doc_write_json(root, text);
    text_puts(text, "\n");
    return BERTH_OK;
}

static berth_status print_inventory(struct invocation *call, const berth_machine *machine, berth_error *error)
{
    enum format format = output_format(&call->arguments);
    if (is_picture(format))
        return FAIL(error, BERTH_BAD_INPUT, "--inventory prints YAML, or JSON with -o json");
    CLEANUP(berth_text_freep) char *yaml = NULL;
    TRY(berth_inventory_suggest(machine, &yaml, error));
    if (format == FORMAT_JSON)
        return put_as_json(&call->out.text, yaml, error);
    text_puts(&call->out.text, yaml);
    return BERTH_OK;
}

static berth_status run_topology(struct invocation *call, berth_error *error)
{
    CLEANUP(setup_free) struct setup setup = {0};
    CLEANUP(berth_node_closep) berth_node *node = NULL;
    TRY(setup_open(&setup, call, error));
    if (option_given(&call->arguments, &option_inventory))
        return print_inventory(call, setup.machine, error);
    TRY(setup_node(&setup, setup.config, &call->log, &node, error));
    enum format format = output_format(&call->arguments);
    CLEANUP(timeline_free) struct timeline timeline = timeline_for(format);
    TRY(timeline_end(&timeline, node, error));
    if (is_picture(format))
        return put_timeline_alone(&call->out, &timeline, format, error);
    if (format == FORMAT_JSON)
        topology_json(&call->out.text, timeline.frames->view, &timeline.frames->totals);
    else
        topology_text(&call->out, timeline.frames->view, &timeline.frames->totals);
    return BERTH_OK;
}

const struct command topology_command = {
    "topology",
    NULL,
    "Show a machine as berth sees it",
    "It lists the NUMA nodes, CPUs, memory, distances and devices. What is allocatable depends on the "
    "policy.",
    WORDS("berth topology", "berth topology -m machine.xml --inventory > devices.yaml"),
    OPTIONS(MACHINE_OPTIONS, &option_policy, &option_kubelet_version, &option_devices, &option_snapshot,
            &option_node, CLUSTER_OPTIONS, &option_inventory, &option_output_or_picture),
    run_topology,
};
