#include "tools/common/shared_options.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

const struct option_spec option_machine = {
    "machine", "FILE",
    "hwloc XML, machine YAML, the output of lscpu, numactl and nvidia-smi, cAdvisor's machine info, a copied "
    "tree of /sys and /proc, or an hwloc synthetic string. Default: this machine.",
    .letter = 'm'};

const struct option_spec option_hugepages = {
    "hugepages", "[NODE:]SIZE=COUNT",
    "Give each NUMA node, or one, COUNT hugepages, as in 1Gi=16 or 0:2Mi=512.", .repeats = true};

const struct option_spec option_links = {"links", "FILE",
                                         "The output of `nvidia-smi topo -m`: which GPUs NVLink joins."};

const struct option_spec option_policy = {
    "policy", "FILE",
    "A KubeletConfiguration, just the keys that matter, the kubelet's flags, or a node's file of OpenShift, "
    "EKS, GKE, k3s, RKE2 or Talos. Default: the kubelet's defaults.",
    .letter = 'p'};

const struct option_spec option_kubelet_version = {
    "kubelet-version", "VERSION",
    "Decide as this kubelet, from 1.30 to 1.36; a Node's spelling will do. Default: the policy's "
    "kubeletVersion, then the node's own, then 1.34."};

const struct option_spec option_devices = {
    "devices", "FILE", "A device inventory: what device plugins would advertise.", .letter = 'd'};

const struct option_spec option_node_name = {"node-name", "NAME",
                                             "Use only the ResourceSlices of this node. Default: all."};

const struct option_spec option_output = {"output", "FORMAT", "What to print.", WORDS("text", "json"), 'o'};

const struct option_spec option_output_or_picture = {
    "output", "FORMAT",
    "What to print: html is a page that draws the node step by step, and svg draws one state.",
    WORDS("text", "json", "html", "svg"), 'o'};

const struct option_spec option_timings = {"timings", NULL, "Show how long each admission took."};

const struct option_spec option_require_aligned = {"require-aligned", NULL,
                                                   "Exit with 1 also when an admitted pod is not aligned."};

enum format output_format(const struct arguments *arguments)
{
    return option_choice(arguments, option_given(arguments, &option_output) ? &option_output
                                                                            : &option_output_or_picture);
}

/* Digits up to `end`, or -1. */
static int64_t read_count(const char *digits, char end)
{
    char *stop;
    errno = 0;
    long long count = strtoll(digits, &stop, 10);
    return isdigit((unsigned char)*digits) && *stop == end && !errno ? count : -1;
}

static berth_status set_hugepages(berth_machine *machine, const char *value, berth_error *error)
{
    const char *colon = strchr(value, ':'), *size = colon ? colon + 1 : value;
    char page_size[32] = "";
    size_t length = strcspn(size, "=");
    int64_t numa_node = colon ? read_count(value, ':') : 0;
    int64_t count = size[length] ? read_count(size + length + 1, '\0') : -1;
    if (numa_node < 0 || numa_node > INT32_MAX || count < 0 || !length || length >= sizeof page_size)
        return FAIL(error, BERTH_BAD_INPUT, "--hugepages is \"%s\"; write %s, as in 1Gi=16 or 0:2Mi=512",
                    value, option_hugepages.value);
    memcpy(page_size, size, length);
    berth_status status =
        berth->machine_set_hugepages(machine, colon ? (int32_t)numa_node : -1, page_size, count, error);
    return error_wrap(error, status, "--hugepages %s", value);
}

berth_status open_machine(const struct arguments *arguments, const char *source, const berth_log *log,
                          berth_machine **machine, berth_error *error)
{
    const char *links = option_value(arguments, &option_links), *value;
    TRY(berth->machine_open(source, log, machine, error));
    for (size_t i = 0; (value = option_nth(arguments, &option_hugepages, i)); i++)
        TRY(set_hugepages(*machine, value, error));
    return links ? berth->machine_read_links(*machine, links, error) : BERTH_OK;
}
