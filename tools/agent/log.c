#include "tools/agent/log.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/id_list.h"
#include "base/os.h"

enum {
    LONGEST_LINE = 4000, /* under PIPE_BUF, so that a line is queued whole or not at all */
    QUEUE_BYTES = 1 << 20,
    MOST_IDS = 16,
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

const berth_log agent_log = {sizeof agent_log, write_line};

static void put_ids(struct text *text, const char *key, berth_id_list list)
{
    if (!list.count)
        return;
    text_printf(text, " %s=", key);
    text_put_ids(text, list);
}

static void put_container(struct text *text, const berth_placement *container)
{
    text_printf(text, "; %s", container->name);
    put_ids(text, "numa", container->numa_nodes);
    put_ids(text, "cpus", container->cpus);
    put_ids(text, "memory", container->memory_nodes);
    for (size_t i = 0; i < container->device_count; i++) {
        const berth_device_grant *grant = container->devices[i];
        text_printf(text, " %s=", grant->resource);
        for (size_t id = 0; id < MIN(grant->id_count, MOST_IDS); id++)
            text_printf(text, "%s%s", id ? "," : "", grant->ids[id]);
        if (grant->id_count > MOST_IDS)
            text_printf(text, ",+%zu", grant->id_count - MOST_IDS);
    }
}

static void put_claim(struct text *text, const berth_claim_allocation *claim)
{
    text_printf(text, "; claim %s", claim->name);
    for (size_t i = 0; i < claim->device_count; i++)
        text_printf(text, " %s/%s/%s", claim->devices[i]->driver, claim->devices[i]->pool,
                    claim->devices[i]->device);
}

void log_decision(const struct verdict *verdict, bool dry_run, int64_t nanoseconds)
{
    const berth_decision *decision = verdict->decision;
    CLEANUP(text_free) struct text details = {0};
    if (!decision->admitted)
        text_printf(&details, " reason=%s", decision->reason);
    for (size_t i = 0; i < decision->container_count; i++)
        put_container(&details, decision->containers[i]);
    for (size_t i = 0; i < decision->claim_count; i++)
        put_claim(&details, decision->claims[i]);
    for (size_t i = 0; verdict->explanation && i < verdict->explanation->cause_count; i++)
        text_printf(&details, "; %s", verdict->explanation->causes[i]->message);
    log_event("%s%s %s/%s uid=%s took=%.2fms%s", dry_run ? "dry run: " : "",
              decision->admitted ? "admitted" : "rejected", decision->namespace_name, decision->name,
              decision->uid, (double)nanoseconds / 1e6, text_string(&details));
}
