/* Tells the forms of a machine apart, and hands each to its reader. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/document/document.h"
#include "topology/machine/machine_builder.h"

/* Looks past byte order marks, white space and the zero bytes of UTF-16. */
static bool is_xml(const char *text, size_t length)
{
    static const char skipped[] = "\xef\xbb\xbf\xfe\xff \t\r\n";
    size_t at = 0;
    while (at < length && memchr(skipped, text[at], sizeof skipped))
        at++;
    return at < length && text[at] == '<';
}

/* What to do about text that people take for a machine, or NULL. */
static const char *advice_for_text(const char *text, size_t length)
{
    static const char *const advice[][2] = {
        {"\n<?xml", "remove the lines before <?xml, which ssh or kubectl may have printed"},
        {"Architecture:", "this looks like the output of lscpu; export the machine with `lstopo --of xml`"},
        {"node 0 cpus:", "this looks like the output of numactl; export the machine with `lstopo --of xml`"},
    };
    for (size_t i = 0; i < COUNT_OF(advice); i++)
        if (memmem(text, length, advice[i][0], strlen(advice[i][0])))
            return advice[i][1];
    return NULL;
}

static berth_status read_text(struct machine_builder *builder, const char *text, size_t length)
{
    if (is_xml(text, length))
        return machine_builder_read_xml(builder, text, length);
    berth_status status = machine_builder_read_yaml(builder, text, length);
    bool mistaken = status == BERTH_BAD_INPUT && length && !memmem(text, length, "kind:", strlen("kind:"));
    const char *advice = mistaken ? advice_for_text(text, length) : NULL;
    return advice ? FAIL_AT(builder->error, builder->source, 1, "%s", advice) : status;
}

static berth_status read_file(struct machine_builder *builder, const char *source)
{
    CLEANUP(freep) char *text = NULL;
    size_t length;
    TRY(doc_read_file(source, &text, &length, builder->error));
    return read_text(builder, text, length);
}

static berth_status read_source(struct machine_builder *builder, const char *source)
{
    struct stat file;
    if (strcmp(source, "-") == 0)
        return read_file(builder, source);
    if (stat(source, &file) == 0)
        return S_ISDIR(file.st_mode) ? machine_builder_read_tree(builder, source)
                                     : read_file(builder, source);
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
