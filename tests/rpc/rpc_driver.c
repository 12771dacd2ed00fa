/* Lets a test meet rpc/ from either side:
 *   rpc_driver serve SOCKET                    serves echo_service.h until the end of input
 *   rpc_driver call SOCKET TIMEOUT_MS BYTES    asks for a preference among one id of that length, and prints
 *                                              "OUTCOME CODE sent|unsent" and the message or the answer's
 * size */
#include <stdio.h>
#include <string.h>

#include "rpc/grpc/client.h"
#include "tests/rpc/echo_service.h"
#include "tests/support/outcome_name.h"

static int serve(const char *socket)
{
    berth_error error = BERTH_ERROR_INIT;
    CLEANUP(rpc_server_closep) struct rpc_server *server = NULL;
    berth_status status = rpc_server_open(&server, socket, echo_routes, COUNT_OF(echo_routes), NULL, &error);
    puts(status == BERTH_OK ? "ready" : error.message);
    fflush(stdout);
    getchar();
    return status != BERTH_OK;
}

static int call(const char *socket, unsigned timeout_ms, size_t length)
{
    CLEANUP(arena_free) struct arena arena = {0};
    V1beta1__Choice choice = V1BETA1__CHOICE__INIT;
    choice.available = (char *[]){memset(ARENA_NEW(&arena, char, length + 1), 'x', length)};
    choice.n_available = 1;
    V1beta1__PreferenceRequest request = V1BETA1__PREFERENCE_REQUEST__INIT;
    request.containers = (V1beta1__Choice *[]){&choice};
    request.n_containers = 1;

    const struct rpc_call rpc = {socket, ECHO_SERVICE, "GetPreferredAllocation", &request, timeout_ms};
    struct rpc_status status;
    V1beta1__PreferenceResponse *response;
    enum rpc_outcome outcome = rpc_unary(&rpc, &arena, &response, &status);
    if (outcome == RPC_DONE)
        rpc_fail(&status, RPC_OK, "%zu", v1beta1__preference_response__get_packed_size(response));
    printf("%s %s %s %s", rpc_outcome_name(outcome), rpc_code_name(status.code),
           status.sent ? "sent" : "unsent", status.message);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "serve") == 0)
        return serve(argv[2]);
    if (argc == 5 && strcmp(argv[1], "call") == 0)
        return call(argv[2], (unsigned)strtoul(argv[3], NULL, 10), strtoul(argv[4], NULL, 10));
    return 2;
}
