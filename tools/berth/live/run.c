/* berth run: admits a pod, runs a command where the pod was placed, and releases the pod. */
#include "tools/berth/live/run.h"

#include <ctype.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/id_list.h"
#include "base/os.h"
#include "tools/berth/live/commands.h"
#include "tools/berth/live/run_lock.h"
#include "tools/berth/steps.h"

enum {
    MOST_NAME_TRIES = 1000,
};

static const struct option_spec option_container = {
    "container", "NAME",
    "The container whose place the command takes. Default: the first that is no init container.",
    .letter = 'c'};

static void run_free(struct run *run)
{
    berth_runtime_free(run->owned_runtime);
    output_free(&run->rejection);
    workstation_free(&run->workstation);
    client_free(&run->client);
    wakeup_close(&run->supervisor.signals);
    close_fd(&run->lock);
    close_fd(&run->lock_folder);
    berth_pod_free(run->pod);
    berth_reader_free(run->reader);
    manifests_free(&run->manifests);
}

static berth_status read_pod(struct run *run, berth_error *error)
{
    const struct arguments *arguments = &run->call->arguments;
    for (size_t i = 0; i < arguments->operands_before_dashes; i++)
        TRY(manifests_add(&run->manifests, arguments->operands[i], &run->call->log, error));
    TRY(berth_reader_new(&run->call->log, &run->reader, error));
    if (run->client.root)
        berth_reader_take_volumes(run->reader);
    for (size_t i = 0; i < run->manifests.count; i++) {
        const Berth__V1__Document *file = run->manifests.documents[i];
        TRY(berth_reader_add_text(run->reader, file->name, (const char *)file->data.data, file->data.len,
                                  error));
    }
    if (berth_reader_pod_count(run->reader) != 1)
        return FAIL_AT(error, arguments->operands[0], 0, "holds %zu pods, but a run takes one",
                       berth_reader_pod_count(run->reader));
    for (const berth_step *step;;) {
        TRY(berth_reader_next(run->reader, &step, error));
        if (!step)
            return BERTH_OK;
        if (step->kind == BERTH_STEP_REMOVE || step->kind == BERTH_STEP_RETRACT)
            return FAIL_AT(error, arguments->operands[0], 0, "holds a deletion, which a run does not take");
        if (step->kind == BERTH_STEP_ADMIT)
            TRY(berth_pod_copy(step->pod, NULL, &run->pod, error));
    }
}

/* Appends the pid, which makes the name unique and shows in `berth status` whose pod it is. If a run in
 * another pid namespace has that name, a counter follows. */
static berth_status name_pod(struct run *run, const char *folder, berth_error *error)
{
    TRY(open_shared_folder(folder, RUN_LOCK_FOLDER, &run->lock_folder, error));
    CLEANUP(berth_pod_freep) berth_pod *written = STEAL(run->pod);
    berth_status status = BERTH_CONFLICT;
    for (unsigned tries = 0; status == BERTH_CONFLICT && tries < MOST_NAME_TRIES; tries++) {
        berth_pod_free(STEAL(run->pod));
        TRY(copy_pod_with_suffix(written, &run->pod, error, tries ? "-%d-%u" : "-%d", getpid(), tries));
        run->info = berth_pod_describe(run->pod);
        status = run_lock_take(run->lock_folder, run->info->uid, &run->lock, error);
    }
    return error_wrap(error, status, "%s", folder);
}

berth_status select_cpus(berth_id_list cpus, bool usable, struct arena *arena, berth_id_list *selected,
                         berth_error *error)
{
    cpu_set_t allowed[BERTH_MAX_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof allowed, allowed) < 0)
        return FAIL_ERRNO(error, "cannot read this process's CPU affinity");
    uint32_t *ids = ARENA_NEW(arena, uint32_t, cpus.count);
    if (!ids)
        return FAIL_MEMORY(error);
    *selected = (berth_id_list){ids};
    for (size_t i = 0; i < cpus.count; i++)
        if ((bool)CPU_ISSET_S(cpus.ids[i], sizeof allowed, allowed) == usable)
            ids[selected->count++] = cpus.ids[i];
    return BERTH_OK;
}

static berth_status set_variable(const char *name, const char *value, berth_error *error)
{
    return setenv(name, value, true) == 0 ? BERTH_OK
                                          : FAIL_ERRNO(error, "cannot set the variable \"%s\"", name);
}

static berth_status set_ids_variable(const char *name, berth_id_list list, berth_error *error)
{
    CLEANUP(text_free) struct text text = {0};
    text_put_ids(&text, list);
    return text.failed ? FAIL_MEMORY(error) : set_variable(name, text_string(&text), error);
}

/* The command is in no container, so it is told where its mounts and devices are: that for /data/db is in
 * BERTH_MOUNT_DATA_DB. */
static berth_status set_path_variable(const char *kind, const char *inside, const char *host_path,
                                      berth_error *error)
{
    CLEANUP(text_free) struct text name = {0};
    text_printf(&name, "BERTH_%s_", kind);
    for (const char *at = inside + strspn(inside, "/"); at[strspn(at, "/")]; at++)
        text_printf(&name, "%c", isascii(*at) && isalnum(*at) ? toupper(*at) : '_');
    return name.failed ? FAIL_MEMORY(error) : set_variable(name.data, host_path, error);
}

static berth_status set_path_variables(const berth_runtime *runtime, berth_error *error)
{
    for (size_t i = 0; i < runtime->mount_count; i++)
        TRY(set_path_variable("MOUNT", runtime->mounts[i]->container_path, runtime->mounts[i]->host_path,
                              error));
    for (size_t i = 0; i < runtime->device_node_count; i++)
        TRY(set_path_variable("DEVICE", runtime->device_nodes[i]->container_path,
                              runtime->device_nodes[i]->host_path, error));
    return BERTH_OK;
}

static berth_status prepare_process(const void *context, berth_error *error)
{
    const struct run *run = context;
    const berth_runtime *runtime = &run->runtime;
    CLEANUP(arena_free) struct arena arena = {0};
    berth_id_list cpus = runtime->cpus;
    if (!runtime->exclusive_cpus)
        TRY(select_cpus(runtime->cpus, true, &arena, &cpus, error));
    if (runtime->cpus.count && !cpus.count)
        return FAIL(error, BERTH_CONFLICT,
                    "none of the CPUs that this process may use is in the shared pool");
    /* The command's processes inherit the lock, and so keep the pod even if all of berth's are killed. */
    if (fcntl(run->lock, F_SETFD, 0) < 0)
        return FAIL_ERRNO(error, "cannot pass the run's lock to the command");
    TRY(berth_bind(cpus, runtime->memory_nodes, error));
    for (size_t i = 0; i < runtime->environment_count; i++)
        TRY(set_variable(runtime->environment[i]->key, runtime->environment[i]->value, error));
    TRY(set_path_variables(runtime, error));
    const char *pod = arena_printf(&arena, "%s/%s", run->info->namespace_name, run->info->name);
    TRY(pod ? set_variable("BERTH_POD", pod, error) : FAIL_MEMORY(error));
    TRY(set_ids_variable("BERTH_CPUS", cpus, error));
    return set_ids_variable("BERTH_MEMORY_NODES", runtime->memory_nodes, error);
}

/* The lock file stays if releasing fails, so that a later run tries again. */
static void release(struct run *run, const struct pod_holder *holder)
{
    berth_error error = BERTH_ERROR_INIT;
    if (!holder->release || holder->release(run, &error) == BERTH_OK)
        unlinkat(run->lock_folder, run->info->uid, 0);
    else if (run->runtime.size)
        log_printf(&run->call->log, BERTH_LOG_WARNING,
                   "the next run will release %s, since this one cannot: %s", run->info->name, error.message);
}

static berth_status admit_and_run(struct run *run, const struct pod_holder *holder, int *wait_status,
                                  berth_error *error)
{
    const struct arguments *arguments = &run->call->arguments;
    berth_status status = holder->admit(run, error);
    if ((*wait_status = supervisor_interruption(&run->supervisor)))
        return BERTH_OK;
    TRY(status);
    if (run->runtime.size)
        return supervisor_run(&run->supervisor, arguments->operands + arguments->operands_before_dashes,
                              prepare_process, run, wait_status, error);
    *wait_status = W_EXITCODE(EXIT_NO, 0);
    return output_commit(&run->rejection, STDERR_FILENO, error);
}

static berth_status run_run(struct invocation *call, berth_error *error)
{
    const struct arguments *arguments = &call->arguments;
    if (!arguments->operands_before_dashes || arguments->operands_before_dashes == arguments->operand_count)
        return FAIL(error, BERTH_BAD_INPUT, "give a pod and a command: berth run POD.yaml -- COMMAND");
    CLEANUP(run_free)
    struct run run = {call,
                      .container = option_value(arguments, &option_container),
                      .lock_folder = -1,
                      .lock = -1,
                      .supervisor.signals.fd = -1,
                      .rejection = output_for(STDERR_FILENO)};
    TRY(choose_agent(arguments, &run.client.root, error));
    const struct pod_holder *holder = run.client.root ? &held_by_agent : &held_on_workstation;
    TRY(read_pod(&run, error));
    const Berth__V1__Policy *unused; /* the call only shows that an agent is there */
    TRY(run.client.root ? client_call(&run.client, "GetPolicy", NULL, &unused, error)
                        : workstation_open(&run.workstation, call, error));
    TRY(name_pod(&run, run.client.root ? run.client.root : run.workstation.folder, error));
    TRY(supervisor_fork(&run.supervisor, error));

    int wait_status = 0;
    berth_status status = BERTH_OK;
    if (!run.supervisor.pid) {
        status = admit_and_run(&run, holder, &wait_status, error);
        release(&run, holder);
    } else if (supervisor_wait(&run.supervisor, &wait_status) &&
               faccessat(run.lock_folder, run.info->uid, F_OK, 0) == 0) {
        /* The supervisor was killed, or failed to release the pod. A signal may end this second try. */
        sigprocmask(SIG_SETMASK, &run.supervisor.user_mask, NULL);
        release(&run, holder);
    }
    call->exit_status = exit_like(wait_status);
    return status;
}

const struct command run_pod_command = {
    "run",
    "POD.yaml -- COMMAND [ARGUMENT...]",
    "Run a command on the CPUs, memory and devices that a pod is given",
    "Runs on one machine never get the same exclusive CPUs or devices, with or without an agent. Signals "
    "reach the command, and its exit status is berth's. When it ends, so does all that it started, and the "
    "pod is released.",
    WORDS("berth run train.yaml -- python3 train.py",
          "berth run --root-dir /var/lib/berth train.yaml -- ./train"),
    OPTIONS(&option_container, HOST_OPTIONS),
    run_run,
};
