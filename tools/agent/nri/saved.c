#include "tools/agent/nri/saved.h"

#include "base/document/document.h"
#include "base/json_writer.h"
#include "tools/common/files.h"

enum {
    FORMAT = 1
};

static void put_container(struct text *json, const struct container *container)
{
    json_line(json);
    json_open(json, NULL, '{');
    json_put_string(json, "podUID", container->pod->uid);
    json_put_string(json, "name", container->name);
    json_put_integer(json, "milliCPUs", container->amounts.milli_cpus);
    json_put_integer(json, "memory", container->amounts.memory);
    json_put_string(json, "cpus", container->placed.cpus);
    json_put_string(json, "mems", container->placed.mems);
    json_close(json, '}');
}

void saved_write(const struct plugin *plugin, struct text *json)
{
    json_open(json, NULL, '{');
    json_put_integer(json, "format", FORMAT);
    json_open(json, "containers", '[');
    FOR_EACH_VALUE (const struct pod, pod, &plugin->pods) {
        const struct container *container;
        LIST_FOREACH (container, &pod->containers, entry)
            if (pod->decision && (container->placed.cpus || container->placed.mems))
                put_container(json, container);
    }
    json_close(json, ']');
    json_finish(json);
}

static berth_status read_container(struct plugin *plugin, const struct doc_source *source,
                                   const struct doc_node *item)
{
    const char *uid = NULL, *name = NULL, *cpus = NULL, *mems = NULL;
    struct amounts amounts = {0};
    TRY(doc_string(source, item, "podUID", &uid));
    TRY(doc_string(source, item, "name", &name));
    TRY(doc_string(source, item, "cpus", &cpus));
    TRY(doc_string(source, item, "mems", &mems));
    TRY(doc_integer(source, item, "milliCPUs", 0, INT64_MAX, &amounts.milli_cpus));
    TRY(doc_integer(source, item, "memory", 0, INT64_MAX, &amounts.memory));
    if (!uid || !name)
        return DOC_FAIL(source, item, "a container needs its podUID and name");
    Nri__Container told = NRI__CONTAINER__INIT;
    told.name = (char *)name;
    struct pod *pod = pod_record(plugin, uid, NULL);
    struct container *container = pod ? container_record(plugin, pod, &told) : NULL;
    if (!container || !set_string(&container->placed.cpus, cpus) ||
        !set_string(&container->placed.mems, mems))
        return FAIL_MEMORY(source->error);
    container->amounts = amounts;
    return BERTH_OK;
}

berth_status saved_read(struct plugin *plugin, const char *path, berth_error *error)
{
    if (!may_exist(path))
        return BERTH_OK;
    const struct doc_source source = {path, .error = error};
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(freep) char *bytes = NULL;
    size_t length;
    const struct doc_node *root, *containers = NULL;
    int64_t format = 0;
    TRY(doc_read_file(path, &bytes, &length, error));
    TRY(doc_parse_one(&source, bytes, length, &arena, &root));
    TRY(doc_integer(&source, root, "format", 0, INT32_MAX, &format));
    if (format != FORMAT)
        return FAIL_AT(error, path, 0, "it is not in format %d", FORMAT);
    TRY(doc_list(&source, root, "containers", &containers));
    for (size_t i = 0; containers && i < containers->count; i++)
        TRY(read_container(plugin, &source, &containers->items[i]));
    return BERTH_OK;
}
