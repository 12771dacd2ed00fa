/* Any bytes as a kubelet's arguments, and as a policy in any form for which a fix is then worded. */
#include <string.h>

#include "base/text.h"
#include "kube/config/config.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_and_word(const berth_config_source *source)
{
    berth_config *config;
    if (berth_config_read(source, &config, NULL) != BERTH_OK)
        return;
    CLEANUP(text_free) struct text message = {0};
    config_say_where(config, "{\"topologyManagerPolicy\": \"none\", \"featureGates\": {\"A\": true}}",
                     &message);
    if (message.failed)
        abort();
    berth_config_free(config);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(freep) char *text = strndup((const char *)data, size);
    CLEANUP(freep) const char **words = calloc(size + 2, sizeof *words);
    if (!text || !words)
        return 0;
    read_and_word(&(berth_config_source){sizeof(berth_config_source), .text = text, .length = strlen(text)});
    char *rest = text;
    for (size_t count = 0; rest;)
        words[count++] = strsep(&rest, " \"\n");
    /* With a text and no root, no file is read. */
    read_and_word(
        &(berth_config_source){sizeof(berth_config_source), .text = "{}", .length = 2, .flags = words});
    return 0;
}
