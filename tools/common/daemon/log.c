#include "tools/common/daemon/log.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"

enum {
    LONGEST_LINE = 4000, /* under PIPE_BUF, so that a line is queued whole or not at all */
    QUEUE_BYTES = 1 << 20,
};

static _Thread_local const berth_log *copied_to;

static int queue[2] = {-1, -1}; /* a pipe, whose writing end does not block */
static pthread_t writer;
static atomic_size_t dropped_lines;

static void *write_queue(void *unused)
{
    char bytes[LONGEST_LINE];
    ssize_t got;
    while ((got = read(queue[0], bytes, sizeof bytes)) > 0)
        if (!write_all(STDERR_FILENO, bytes, (size_t)got))
            break; /* the reader is gone */
    return unused;
}

berth_status log_open(berth_error *error)
{
    /* A closed standard stream would lend its number to the journal or a socket, and the log would go there.
     */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return FAIL_ERRNO(error, "cannot open /dev/null");
    struct stat file;
    if (fstat(STDERR_FILENO, &file) < 0 || S_ISREG(file.st_mode))
        return BERTH_OK; /* there is no reader to wait for */
    if (pipe2(queue, O_CLOEXEC) < 0 || fcntl(queue[1], F_SETFL, O_NONBLOCK) < 0)
        return FAIL_ERRNO(error, "cannot open the log");
    fcntl(queue[1], F_SETPIPE_SZ, QUEUE_BYTES);
    berth_status status = thread_start(&writer, "berth-log", write_queue, NULL, error);
    if (status != BERTH_OK)
        close_fd(&queue[1]);
    return status;
}

void log_close(void)
{
    if (queue[1] < 0)
        return;
    close_fd(&queue[1]);
    struct timespec deadline;
    timespec_get(&deadline, TIME_UTC);
    deadline.tv_sec++;
    pthread_timedjoin_np(writer, NULL, &deadline);
}

void log_copy_to(const berth_log *copy)
{
    copied_to = copy;
}

void log_event(const char *format, ...)
{
    CLEANUP(text_free) struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    char line[LONGEST_LINE], bytes[PIPE_BUF];
    printable_copy(line, sizeof line, text.failed ? "out of memory" : text_string(&text));
    size_t dropped = atomic_exchange(&dropped_lines, 0);
    int length = dropped ? snprintf(bytes, sizeof bytes, "warning: the log had no room for %zu lines\n%s\n",
                                    dropped, line)
                         : snprintf(bytes, sizeof bytes, "%s\n", line);
    if (write(queue[1] < 0 ? STDERR_FILENO : queue[1], bytes, (size_t)length) < 0)
        dropped_lines += dropped + 1;
}

static void write_line(void *context, berth_log_level level, const char *message)
{
    (void)context;
    log_event("%s: %s",
              level == BERTH_LOG_NOTE      ? "note"
              : level == BERTH_LOG_WARNING ? "warning"
                                           : "error",
              message);
    if (copied_to)
        copied_to->write(copied_to->context, level, message);
}

const berth_log daemon_log = {sizeof daemon_log, write_line};
