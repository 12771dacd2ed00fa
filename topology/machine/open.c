/* Tells the forms of a machine apart, and hands each to its reader. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/document/encoding.h"
#include "topology/machine/read/outline.h"

static berth_status read_document(struct outline *outline, const char *text)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const struct doc_node *root;
    TRY(doc_parse_one(&outline->source, text, strlen(text), &arena, &root));
    if (doc_get(root, "lscpu") || (doc_get(root, "cpus") && doc_get(root, "cpus")->kind == DOC_LIST))
        return BUILDER_FAIL(outline->builder,
                            "this is lscpu's JSON; give the output of `lscpu -e`, without -J");
    if (!is_cadvisor_info(root))
        return machine_builder_read_yaml(outline->builder, root);
    TRY(outline_read_cadvisor(outline, root));
    return outline_build(outline);
}

static berth_status read_text(struct machine_builder *builder, const char *bytes, size_t length)
{
    CLEANUP(freep) char *text = NULL;
    TRY(encoding_to_utf8(&(struct doc_source){builder->source, NULL, builder->error}, bytes, length, &text));
    /* cAdvisor's JSON may come with a prompt or a Markdown fence. */
    char *start = strstr(text, "\"num_cores\"") ? strchr(text, '{') : NULL, *end = strrchr(text, '}');
    if (start && end && start < end) {
        for (char *at = text; at < start; at++)
            *at = *at == '\n' ? '\n' : ' ';
        end[1] = '\0';
    }
    char first = text[strspn(text, " \t\r\n")];
    if (first == '<')
        return machine_builder_read_xml(builder, text);
    CLEANUP(freep) struct outline *outline = outline_new(builder);
    if (!outline)
        return FAIL_MEMORY(builder->error);
    bool is_document = first == '{' || strstr(text, "coresPerNumaNode"), pasted = false;
    if (!is_document)
        TRY(outline_read_paste(outline, text, &pasted));
    if (pasted)
        return outline_build(outline);
    berth_status status = read_document(outline, text);
    if (status == BERTH_BAD_INPUT && !is_document && !strstr(text, "kind"))
        error_add_at(builder->error, builder->source, 0,
                     "a machine is the output of `lstopo --of xml` with nothing before it, of `lscpu -e` and "
                     "`numactl -H`, or YAML with `kind: Machine`");
    return status;
}

static berth_status read_source(struct machine_builder *builder, const char *source)
{
    if (doc_is_folder(source))
        return machine_builder_read_tree(builder, source);
    if (strcmp(source, "-") == 0 || access(source, F_OK) == 0) {
        CLEANUP(freep) char *text = NULL;
        size_t length;
        TRY(doc_read_file(source, &text, &length, builder->error));
        return read_text(builder, text, length);
    }
    if (looks_synthetic(source))
        return machine_builder_read_synthetic(builder, source);
    if (errno == ENOENT)
        return FAIL(builder->error, BERTH_NOT_FOUND, "%s: no such file or folder", *source ? source : "\"\"");
    return FAIL_ERRNO(builder->error, "%s", source);
}

berth_status berth_machine_open(const char *source, const berth_log *log, berth_machine **machine,
                                berth_error *error)
{
    CLEANUP(machine_builder_freep) struct machine_builder *builder = NULL;
    TRY(machine_builder_new(source ? source : "this machine", log, &builder, error));
    TRY(source ? read_source(builder, source) : machine_builder_read_this_machine(builder));
    return machine_builder_finish(builder, machine);
}

berth_status berth_machine_parse(const char *name, const char *text, size_t length, const berth_log *log,
                                 berth_machine **machine, berth_error *error)
{
    CLEANUP(machine_builder_freep) struct machine_builder *builder = NULL;
    TRY(machine_builder_new(name ? name : "machine", log, &builder, error));
    TRY(read_text(builder, text, length));
    return machine_builder_finish(builder, machine);
}
