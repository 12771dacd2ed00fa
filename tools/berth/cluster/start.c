/* One node of a cluster, for the commands that answer for one node. */
#include <string.h>
#include <sys/stat.h>

#include "base/document/encoding.h"
#include "tools/berth/cluster/cluster.h"
#include "tools/berth/setup.h"

/* Whether --machine names a file with a cluster's description of a node, rather than of its hardware. */
static bool holds_node_objects(const char *path)
{
    CLEANUP(freep) char *bytes = NULL;
    CLEANUP(freep) char *text = NULL;
    struct stat file;
    size_t length;
    if (!path || stat(path, &file) != 0 || !S_ISREG(file.st_mode) ||
        doc_read_file(path, &bytes, &length, NULL) != BERTH_OK ||
        encoding_to_utf8(&(struct doc_source){path}, bytes, length, &text) != BERTH_OK)
        return false;
    return strstr(text, "topology.node.k8s.io/v1") || strstr(text, "berth.internal/v1") ||
           (strstr(text, "kubeletVersion") && strstr(text, "allocatable"));
}

berth_status open_cluster_start(const struct invocation *call, berth_node **node, berth_error *error)
{
    const struct arguments *arguments = &call->arguments;
    const char *name = option_value(arguments, &option_node),
               *path = option_value(arguments, &option_machine);
    bool from_machine = holds_node_objects(path);
    if (!name && !from_machine && !option_given(arguments, &option_cluster))
        return BERTH_OK;
    const struct option_spec *const *others =
        OPTIONS(&option_snapshot, &option_devices, &option_hugepages, &option_links,
                from_machine ? &option_cluster : &option_machine);
    for (; *others; others++)
        if (option_given(arguments, *others))
            return FAIL(
                error, BERTH_BAD_INPUT,
                "a node of a cluster has its own machine, devices and pods, so --%s does not go with it",
                (*others)->name);
    CLEANUP(cluster_free) struct cluster cluster = {call};
    name = name ? name : option_value(arguments, &option_node_name);
    TRY(from_machine ? cluster_open_path(&cluster, path, error) : cluster_open(&cluster, name, error));
    if (!name && cluster.node_count != 1)
        return FAIL(error, BERTH_BAD_INPUT,
                    "there are %zu nodes; --node picks one, and `berth fleet` asks them all",
                    cluster.node_count);
    return cluster_open_node(&cluster, name ? name : cluster.names[0], node, error);
}
