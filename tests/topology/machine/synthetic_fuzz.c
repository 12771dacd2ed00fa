/* Fuzzes the check that stands between a synthetic string and hwloc. */
#include <string.h>

#include "topology/machine/machine_builder.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    berth_error error = BERTH_ERROR_INIT;
    CLEANUP(freep) char *text = strndup((const char *)data, size);
    CLEANUP(machine_builder_freep) struct machine_builder *builder = NULL;
    CLEANUP(berth_machine_freep) berth_machine *machine = NULL;
    text[strcspn(text, "\n")] = '\0';
    if (!looks_synthetic(text) || machine_builder_new("fuzz", NULL, &builder, &error) != BERTH_OK)
        return 0;
    bool opened = machine_builder_read_synthetic(builder, text) == BERTH_OK &&
                  machine_builder_finish(builder, &machine) == BERTH_OK;
    if (!opened && !error.message[0])
        abort();
    return 0;
}
