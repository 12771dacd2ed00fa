#include "rpc/grpc/status.h"

#include <stdarg.h>
#include <stdio.h>

const char *rpc_code_name(enum rpc_code code)
{
#define RPC_CODE_TEXT(name) #name,
    static const char *const names[] = {RPC_CODES(RPC_CODE_TEXT)};
#undef RPC_CODE_TEXT
    return names[(size_t)code < COUNT_OF(names) ? code : RPC_UNKNOWN];
}

enum rpc_code rpc_fail(struct rpc_status *status, enum rpc_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(status->message, sizeof status->message, format, arguments);
    va_end(arguments);
    return status->code = code;
}

enum rpc_code rpc_fail_memory(struct rpc_status *status)
{
    status->out_of_memory = true;
    return rpc_fail(status, RPC_RESOURCE_EXHAUSTED, "out of memory");
}
