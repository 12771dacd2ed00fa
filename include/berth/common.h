/* What every part of the API shares: statuses, errors, the log and lists of ids.
 *
 * Conventions, unless a function says otherwise:
 * - A call that can fail returns a berth_status and fills `error`, which may be NULL. A failed call
 *   changes nothing and leaves its results unset. Besides the failures that it lists, any such call may
 *   fail with BERTH_NO_MEMORY, and one that changes a live node with BERTH_SYSTEM_ERROR if it cannot save.
 * - Arguments are only borrowed for the call. A result is the caller's, until the matching _free.
 *   Every _free and _close takes NULL.
 * - A struct that starts with `size` may grow at its end. Set `size` to sizeof in those you fill or copy,
 *   and zero the rest. The library reads `size` bytes, and takes later fields as zero. Lists of such
 *   structs are arrays of pointers, so that growth moves nothing.
 * - Enumerations may gain values.
 * - Amounts of "cpu" are in thousandths of a CPU, memory is in bytes, and devices are counted. */
#ifndef BERTH_COMMON_H
#define BERTH_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
#define BERTH_API extern "C" __attribute__((visibility("default")))
#else
#define BERTH_API __attribute__((visibility("default")))
#endif

#define BERTH_MAX_NUMA_NODES 64
#define BERTH_MAX_CPUS 8192
#define BERTH_MAX_DEVICES 65536
#define BERTH_MAX_CONTAINERS 1024

#define BERTH_STATUSES(X)                                                                                    \
    X(BERTH_OK, "success")                                                                                   \
    X(BERTH_NO_MEMORY, "out of memory")                                                                      \
    X(BERTH_BAD_INPUT, "bad input")                                                                          \
    X(BERTH_NOT_FOUND, "not found")                                                                          \
    X(BERTH_CONFLICT, "conflict with what the node holds")                                                   \
    X(BERTH_SYSTEM_ERROR, "a system call failed")                                                            \
    X(BERTH_PLUGIN_ERROR, "a plugin failed")                                                                 \
    X(BERTH_BAD_STATE, "the saved state cannot be used")

typedef enum berth_status {
#define BERTH_STATUS_NAME(name, text) name,
    BERTH_STATUSES(BERTH_STATUS_NAME)
#undef BERTH_STATUS_NAME
} berth_status;

/* The caller owns the storage, so that running out of memory can be reported too. It never grows. */
typedef struct berth_error {
    size_t size;
    berth_status status;
    /* One line for each problem; for input, "file:line: cause". Control characters are escaped. */
    char message[4096];
} berth_error;

/* clang-format off */
#define BERTH_ERROR_INIT {sizeof(berth_error), BERTH_OK, {0}}
/* clang-format on */

typedef enum berth_log_level {
    BERTH_LOG_NOTE,
    BERTH_LOG_WARNING,
    BERTH_LOG_ERROR,
} berth_log_level;

/* Where notes and warnings go: the library never prints. A NULL log drops them. `write` gets one line
 * with control characters escaped; it may run on any thread, and must not call back into berth. */
typedef struct berth_log {
    size_t size;
    void (*write)(void *context, berth_log_level level, const char *message);
    void *context;
} berth_log;

/* CPUs or NUMA nodes by the operating system's ids, ascending. This pair never grows. */
typedef struct berth_id_list {
    const uint32_t *ids;
    size_t count;
} berth_id_list;

typedef struct berth_amount {
    size_t size;
    const char *resource;
    int64_t amount;
} berth_amount;

typedef enum berth_role {
    BERTH_ROLE_APP,
    BERTH_ROLE_INIT,    /* later containers may reuse what it got */
    BERTH_ROLE_SIDECAR, /* an init container with restartPolicy Always: keeps what it gets */
} berth_role;

/* Returns the library's release as a constant string, such as "1.2.3". */
BERTH_API const char *berth_version(void);

/* Returns a constant description of a status, such as "out of memory". */
BERTH_API const char *berth_status_text(berth_status status);

/* Writes ids in Linux list form ("2-5,34"). Returns the full length, as snprintf does. */
BERTH_API size_t berth_format_ids(berth_id_list list, char *buffer, size_t capacity);

/* Reads a boolean as Kubernetes' options have it (Go's strconv.ParseBool). False if the text is none. */
static inline bool berth_parse_bool(const char *text, size_t length, bool *value)
{
    static const char *const words[] = {"0",     "1",    "f",     "t",    "F",     "T",
                                        "false", "true", "False", "True", "FALSE", "TRUE"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (strlen(words[i]) == length && memcmp(words[i], text, length) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}

/* Frees a string that the library returned as `char *`. */
BERTH_API void berth_text_free(char *text);

#endif
