/* Reads files, and folders of them. */
#include <string.h>

#include "kube/manifest/reader.h"

static berth_status read_file(void *context, const char *path)
{
    struct input *input = context;
    CLEANUP(freep) char *bytes = NULL;
    size_t length;
    TRY(doc_read_file(path, &bytes, &length, input->source.error));
    return input_read_text(input, strcmp(path, "-") == 0 ? "standard input" : path, bytes, length);
}

berth_status input_read_path(struct input *input, const char *path)
{
    input->in_folder = doc_is_folder(path);
    TRY(input->in_folder ? doc_walk_folder(path, read_file, input, input->source.error)
                         : read_file(input, path));
    if (!input->documents)
        log_printf(input->source.log, BERTH_LOG_WARNING,
                   "%s: holds no document; did the command that wrote it fail?",
                   input->in_folder ? path : input->source.file);
    return BERTH_OK;
}
