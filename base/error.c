#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/sized.h"
#include "base/text.h"

enum {
    MESSAGE_SIZE = sizeof(((berth_error *)0)->message)
};

static void append(berth_error *error, const char *format, va_list arguments)
{
    char raw[MESSAGE_SIZE];
    vsnprintf(raw, sizeof raw, format, arguments);
    size_t used = strlen(error->message);
    printable_copy(error->message + used, MESSAGE_SIZE - used, raw);
}

PRINTF_LIKE(2, 3) static void append_printf(berth_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(error, format, arguments);
    va_end(arguments);
}

static void append_verbatim(berth_error *error, const char *text)
{
    size_t used = strlen(error->message), length = strnlen(text, MESSAGE_SIZE - 1 - used);
    memcpy(error->message + used, text, length);
    error->message[used + length] = '\0';
}

void error_clear(berth_error *error)
{
    if (!error)
        return;
    error->status = BERTH_OK;
    error->message[0] = '\0';
}

void error_set(berth_error *error, berth_status status, const char *format, ...)
{
    if (!error)
        return;
    /* The arguments may point into the old message. */
    char raw[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    printable_copy(error->message, MESSAGE_SIZE, raw);
    error->status = status;
}

void error_set_errno(berth_error *error, const char *format, ...)
{
    if (!error)
        return;
    char buffer[128];
    const char *cause = strerror_r(errno, buffer, sizeof buffer);
    error_clear(error);
    va_list arguments;
    va_start(arguments, format);
    append(error, format, arguments);
    va_end(arguments);
    append_printf(error, ": %s", cause);
    error->status = BERTH_SYSTEM_ERROR;
}

void error_add_at(berth_error *error, const char *file, unsigned line, const char *format, ...)
{
    if (!error)
        return;
    if (error->message[0])
        append_verbatim(error, "\n");
    if (file && line)
        append_printf(error, "%s:%u: ", file, line);
    else if (file)
        append_printf(error, "%s: ", file);
    va_list arguments;
    va_start(arguments, format);
    append(error, format, arguments);
    va_end(arguments);
    error->status = BERTH_BAD_INPUT;
}

berth_status error_wrap(berth_error *error, berth_status status, const char *format, ...)
{
    if (!error || status == BERTH_OK)
        return status;
    berth_error inner = *error;
    error_clear(error);
    va_list arguments;
    va_start(arguments, format);
    append(error, format, arguments);
    va_end(arguments);
    append_verbatim(error, ": ");
    append_verbatim(error, inner.message);
    error->status = status;
    return status;
}

void log_printf(const berth_log *log, berth_log_level level, const char *format, ...)
{
    log = COPY_IN(berth_log, log);
    if (!log->write)
        return;
    berth_error line;
    error_clear(&line);
    va_list arguments;
    va_start(arguments, format);
    append(&line, format, arguments);
    va_end(arguments);
    log->write(log->context, level, line.message);
}
