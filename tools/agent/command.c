#include "tools/agent/command.h"

#include "tools/agent/protocol.h"
#include "tools/common/help.h"

const struct option_spec option_root_dir = {"root-dir", "DIR",
                                            "The folder for every socket and all state. It is made if "
                                            "absent. Required, except beside a kubelet without --nri."};

const struct option_spec option_beside_kubelet = {
    "beside-kubelet", NULL,
    "Admit nothing, and change nothing on the node: report what its kubelet has given out as a BerthNode, "
    "and explain the kubelet's rejections in Events. It needs --node-name."};

const struct option_spec option_nri = {"nri", "SOCKET",
                                       "Beside a kubelet whose CPU and memory managers are off: pin "
                                       "containers as a plugin of the container runtime, "
                                       "usually at /var/run/nri/nri.sock. It needs --policy and --root-dir."};

const struct option_spec option_host_root = {
    "host-root", "DIR", "Beside a kubelet: where the node's root is mounted. Default: /."};

const struct option_spec option_kubeconfig = {"kubeconfig", "FILE",
                                              "Beside a kubelet: a kubeconfig with a token or a client "
                                              "certificate. Default: the pod's service account."};

const struct option_spec option_kubelet_dir = {
    "kubelet-dir", "DIR",
    "Beside a kubelet: its folder, as seen from here. Default: that of the running kubelet, or else "
    "/var/lib/kubelet under the host's root."};

const struct option_spec option_kubelet_config = {
    "kubelet-config", "FILE", "Beside a kubelet: its configuration. Default: its file, drop-ins and flags."};

const struct option_spec option_metrics = {
    "metrics", "ADDRESS:PORT",
    "Serve Prometheus metrics at /metrics on this loopback address, as in 127.0.0.1:9477. Beside a kubelet "
    "it may be any address, or :PORT for all, and has /readyz too. Default: none."};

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

#define BESIDE_OPTIONS                                                                                       \
    &option_nri, &option_host_root, &option_kubeconfig, &option_kubelet_dir, &option_kubelet_config

const struct command agent_command = {
    "berth-agent",
    NULL,
    "Admit pods on this node, with real device plugins, DRA and CSI drivers; or report on its kubelet",
    "It stays in the foreground, logs to standard error, and ends on SIGTERM or SIGINT. Pods survive a "
    "restart. "
    "`berth admit`, `berth remove`, `berth status` and `berth run` talk to it.",
    WORDS("berth-agent --root-dir /var/lib/berth --policy policy.yaml --metrics 127.0.0.1:9477",
          "berth-agent --beside-kubelet --host-root /host --node-name gpu-07"),
    OPTIONS(&option_root_dir, &option_policy, &option_kubelet_version, MACHINE_OPTIONS, &option_devices,
            &option_node_name, &option_metrics, &option_ignore_unknown, &option_accept_changes,
            &option_beside_kubelet, BESIDE_OPTIONS, &option_library, &option_version, &option_manual),
};

static const struct option_spec *first_given(const struct arguments *arguments,
                                             const struct option_spec *const *specs)
{
    while (*specs && !option_given(arguments, *specs))
        specs++;
    return *specs;
}

berth_status agent_check_mode(const struct arguments *arguments, berth_error *error)
{
    const struct option_spec *stray;
    if (option_given(arguments, &option_beside_kubelet)) {
        bool pins = option_given(arguments, &option_nri);
        if (pins && !(option_given(arguments, &option_root_dir) && option_given(arguments, &option_policy)))
            return FAIL(error, BERTH_BAD_INPUT,
                        "--nri needs --policy FILE, by which it pins, and --root-dir DIR for its state");
        stray = pins ? NULL : first_given(arguments, OPTIONS(&option_root_dir, &option_policy));
        if (!stray)
            stray = first_given(arguments, OPTIONS(&option_devices, &option_kubelet_version,
                                                   &option_ignore_unknown, &option_accept_changes));
        return stray ? FAIL(error, BERTH_BAD_INPUT,
                            "--%s does not go with --beside-kubelet, which reads the kubelet's own folder, "
                            "configuration and devices",
                            stray->name)
                     : BERTH_OK;
    }
    if ((stray = first_given(arguments, OPTIONS(BESIDE_OPTIONS))))
        return FAIL(error, BERTH_BAD_INPUT, "--%s needs --beside-kubelet", stray->name);
    return option_given(arguments, &option_root_dir)
               ? BERTH_OK
               : FAIL(error, BERTH_BAD_INPUT, "--root-dir DIR is required");
}

void agent_manual(struct text *text)
{
    static const char *const files[][2] = {
        {"DIR/" AGENT_SOCKET, "The agent's own gRPC API."},
        {"DIR/" PLUGINS_FOLDER "/" MANAGER_SOCKET, "Where device plugins register."},
        {"DIR/" REGISTRY_FOLDER "/", "Where DRA and CSI drivers and device plugins put their sockets."},
        {"DIR/" POD_RESOURCES_SOCKET, "The PodResources API."},
        {"DIR/state/", "The saved pods."},
        {"DIR/pinned.json", "With --nri: what each container is pinned to."},
    };
    text_puts(text,
              ".TH BERTH-AGENT 8 \"\" \"berth " BERTH_BUILD_VERSION "\" \"System Administration\"\n"
              ".nh\n.ad l\n.SH NAME\nberth-agent \\- admit pods on a live node\n"
              ".SH SYNOPSIS\n.B berth\\-agent \\-\\-root\\-dir\n.IR DIR \" [\" OPTION ...]\n"
              ".br\n.B berth\\-agent \\-\\-beside\\-kubelet \\-\\-node\\-name\n.IR NAME \" [\" OPTION ...]\n"
              ".br\n.B berth\\-agent \\-\\-beside\\-kubelet \\-\\-node\\-name\n.I NAME\n"
              ".B \\-\\-nri\n.I SOCKET\n.B \\-\\-policy\n.I FILE\n"
              ".B \\-\\-root\\-dir\n.IR DIR \" [\" OPTION ...]\n"
              ".SH DESCRIPTION\n");
    roff_command(text, &agent_command);
    text_puts(text, ".SH FILES\n");
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        text_puts(text, ".TP\n");
        roff_line(text, files[i][0]);
        roff_line(text, files[i][1]);
    }
    text_puts(text, ".SH EXIT STATUS\n0 after SIGTERM or SIGINT; 2 when it cannot start.\n"
                    ".SH SEE ALSO\n.BR berth (1),\n.BR berth\\-scheduler (8)\n");
}
