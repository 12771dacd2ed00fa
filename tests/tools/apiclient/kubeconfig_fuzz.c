/* A kubeconfig is refused, or names a server that can be asked. Nothing is sent. */
#include <string.h>

#include "tools/common/apiclient/connection.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(credentials_free) struct credentials credentials = {0};
    CLEANUP(connection_closep) struct connection *connection = NULL;
    berth_error error = BERTH_ERROR_INIT;
    berth_status status =
        credentials_parse(&credentials, "folder/kubeconfig", (const char *)data, size, &error);
    if (status == BERTH_OK && strncmp(credentials.server, "http", strlen("http")) != 0)
        abort();
    if (status == BERTH_OK)
        status = connection_open(&credentials, "fuzz", &connection, &error);
    if (status != BERTH_OK && !*error.message)
        abort();
    return 0;
}
