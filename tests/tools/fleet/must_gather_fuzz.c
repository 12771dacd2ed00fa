/* Any document as a must-gather's files, each under the name of its folder: a node's policy and devices. */
#include <stdlib.h>

#include "tools/berth/cluster/must_gather.h"

/* The three functions that touch files have stand-ins here. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct doc_node *files_by_folder;

berth_status gathered_read(struct gathered *node, const struct doc_node **document, berth_error *error,
                           const char *format, ...)
{
    CLEANUP(text_free) struct text path = {0};
    (void)node, (void)error;
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&path, format, arguments);
    va_end(arguments);
    *document = NULL;
    for (EACH_CHILD(file, files_by_folder))
        if (file->key && strstr(text_string(&path), file->key))
            *document = file;
    return BERTH_OK;
}

berth_status gathered_note(struct gathered *node, berth_unknown_kind kind, const char *resources,
                           const char *message, berth_error *error)
{
    (void)node, (void)kind, (void)resources, (void)message, (void)error;
    return BERTH_OK;
}

berth_status list_folder(const char *folder, struct arena *arena, const char ***paths, size_t *count,
                         berth_error *error)
{
    (void)folder, (void)arena, (void)error;
    static const char *only[] = {"/only.yaml"};
    *paths = only;
    *count = 1;
    return BERTH_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char shape[] = "{kind: Machine, sockets: 2, coresPerNumaNode: 4, memoryPerNumaNode: 16Gi}";
    static berth_machine *machine;
    struct gathered node = {.top = "top", .name = "node"};
    berth_config *config = NULL;
    berth_inventory *inventory = NULL;
    if (!machine && berth_machine_parse("machine", shape, strlen(shape), NULL, &machine, NULL) != BERTH_OK)
        abort();
    if (doc_parse_one(&(struct doc_source){"input"}, (const char *)data, size, &node.arena,
                      &files_by_folder) == BERTH_OK) {
        node.node_object = doc_get(files_by_folder, "Node");
        node.pod_resources = doc_get(files_by_folder, "PodResources");
        if (gathered_policy(&node, &config, NULL) == BERTH_OK)
            berth_config_free(config);
        if (gathered_inventory(&node, machine, &inventory, NULL) == BERTH_OK)
            berth_inventory_free(inventory);
    }
    arena_free(&node.arena);
    return 0;
}
