#include "tools/agent/command.h"

#include "tools/agent/protocol.h"
#include "tools/common/help.h"

const struct option_spec option_root_dir = {
    "root-dir", "DIR", "The folder for every socket and all state. It is made if absent.", .required = true};

const struct option_spec option_metrics = {
    "metrics", "ADDRESS:PORT",
    "Serve Prometheus metrics at /metrics on this loopback address, as in 127.0.0.1:9477. Default: none."};

const struct option_spec option_ignore_unknown = {
    "ignore-unknown-resources", NULL,
    "Admit a pod that wants a device resource which the node has never had, as the kubelet does. By default "
    "it is rejected, since no scheduler has filtered it."};

const struct option_spec option_accept_changes = {
    "accept-changes", NULL,
    "Start even if the machine or the policy has changed since the pods were saved, provided that what they "
    "hold still exists."};

const struct option_spec option_library = {
    "library", "FILE", "The libberth to load. Default: the one that came with this program."};

const struct option_spec option_version = {"version", NULL, "Show the release.", .letter = 'V'};
const struct option_spec option_manual = {"manual", NULL, "Print the man page."};

const struct command agent_command = {
    "berth-agent",
    NULL,
    "Admit pods on this node, with real device plugins and DRA drivers",
    "It stays in the foreground, logs to standard error, and ends on SIGTERM or SIGINT. Pods survive a "
    "restart. "
    "`berth admit`, `berth remove`, `berth status` and `berth run` talk to it.",
    WORDS("berth-agent --root-dir /var/lib/berth --policy policy.yaml --metrics 127.0.0.1:9477"),
    OPTIONS(&option_root_dir, &option_policy, MACHINE_OPTIONS, &option_devices, &option_node_name,
            &option_metrics, &option_ignore_unknown, &option_accept_changes, &option_library, &option_version,
            &option_manual),
};

void agent_manual(struct text *text)
{
    static const char *const files[][2] = {
        {"DIR/" AGENT_SOCKET, "The agent's own gRPC API."},
        {"DIR/" PLUGINS_FOLDER "/kubelet.sock", "Where device plugins register."},
        {"DIR/plugins_registry/", "Where DRA drivers and device plugins put their sockets."},
        {"DIR/" POD_RESOURCES_SOCKET, "The PodResources API."},
        {"DIR/state/", "The saved pods."},
    };
    text_puts(text, ".TH BERTH-AGENT 8 \"\" \"berth " BERTH_BUILD_VERSION "\" \"System Administration\"\n"
                    ".nh\n.ad l\n.SH NAME\nberth-agent \\- admit pods on a live node\n"
                    ".SH SYNOPSIS\n.B berth\\-agent \\-\\-root\\-dir\n.IR DIR \" [\" OPTION ...]\n"
                    ".SH DESCRIPTION\n");
    roff_command(text, &agent_command);
    text_puts(text, ".SH FILES\n");
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        text_puts(text, ".TP\n");
        roff_line(text, files[i][0]);
        roff_line(text, files[i][1]);
    }
    text_puts(text, ".SH EXIT STATUS\n0 after SIGTERM or SIGINT; 2 when it cannot start.\n"
                    ".SH SEE ALSO\n.BR berth (1)\n");
}
