/* berth run: admits a pod, runs a command where the pod was placed, and releases the pod. */
#include "tools/berth/live/run.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/id_list.h"
#include "base/os.h"
#include "tools/berth/live/affinity.h"
#include "tools/berth/live/commands.h"
#include "tools/berth/live/lease.h"

enum {
    LONGEST_STEM = 200,
    MOST_NAMESAKES = 1000,
};

static const struct option_spec option_container = {
    "container", "NAME",
    "The container whose place the command takes. Default: the first that is no init container.",
    .letter = 'c'};

static void run_free(struct run *run)
{
    berth_runtime_free(run->borrowed);
    output_free(&run->rejection);
    workstation_free(&run->workstation);
    client_free(&run->client);
    wakeup_close(&run->supervisor.orders);
    close_fd(&run->lease);
    close_fd(&run->leases);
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

/* The pid makes the name this run's own, and leads from `berth status` to the process. Another pid namespace
 * may have the same one. */
static berth_status name_pod(struct run *run, const char *folder, berth_error *error)
{
    TRY(open_shared_folder(folder, LEASE_FOLDER, &run->leases, error));
    CLEANUP(berth_pod_freep) berth_pod *written = STEAL(run->pod);
    berth_status status = BERTH_CONFLICT;
    for (unsigned namesakes = 0; status == BERTH_CONFLICT && namesakes < MOST_NAMESAKES; namesakes++) {
        char name[LONGEST_STEM + sizeof "-2147483647-4294967295"];
        snprintf(name, sizeof name, namesakes ? "%.*s-%d-%u" : "%.*s-%d", LONGEST_STEM,
                 berth_pod_describe(written)->name, getpid(), namesakes);
        berth_pod_free(STEAL(run->pod));
        TRY(berth_pod_copy(written, name, &run->pod, error));
        run->info = berth_pod_describe(run->pod);
        status = lease_take(run->leases, run->info->uid, &run->lease, error);
    }
    return error_wrap(error, status, "%s", folder);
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

static berth_status prepare_process(const void *context, berth_error *error)
{
    const struct run *run = context;
    const berth_runtime *runtime = &run->runtime;
    CLEANUP(arena_free) struct arena arena = {0};
    berth_id_list cpus = runtime->cpus;
    if (!runtime->exclusive_cpus)
        TRY(select_cpus(runtime->cpus, ALLOWED, &arena, &cpus, error));
    if (runtime->cpus.count && !cpus.count)
        return FAIL(error, BERTH_CONFLICT,
                    "none of the CPUs that this process may use is in the shared pool");
    TRY(berth_bind(cpus, runtime->memory_nodes, error));
    for (size_t i = 0; i < runtime->environment_count; i++)
        TRY(set_variable(runtime->environment[i]->key, runtime->environment[i]->value, error));
    const char *pod = arena_printf(&arena, "%s/%s", run->info->namespace_name, run->info->name);
    TRY(pod ? set_variable("BERTH_POD", pod, error) : FAIL_MEMORY(error));
    TRY(set_ids_variable("BERTH_CPUS", cpus, error));
    return set_ids_variable("BERTH_MEMORY_NODES", runtime->memory_nodes, error);
}

/* The lease stays when that fails, so that a later run tries again. */
static void release(struct run *run, const struct pod_holder *holder)
{
    berth_error error = BERTH_ERROR_INIT;
    if (!holder->release || holder->release(run, &error) == BERTH_OK)
        unlinkat(run->leases, run->info->uid, 0);
    else if (run->runtime.size)
        log_printf(&run->call->log, BERTH_LOG_WARNING,
                   "the next run will release %s, since this one cannot: %s", run->info->name, error.message);
}

static berth_status admit_and_run(struct run *run, const struct pod_holder *holder, int *ending,
                                  berth_error *error)
{
    const struct arguments *arguments = &run->call->arguments;
    berth_status status = holder->admit(run, error);
    if ((*ending = supervisor_interruption(&run->supervisor)))
        return BERTH_OK;
    TRY(status);
    if (run->runtime.size)
        return supervisor_run(&run->supervisor, arguments->operands + arguments->operands_before_dashes,
                              prepare_process, run, ending, error);
    *ending = W_EXITCODE(EXIT_NO, 0);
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
                      .leases = -1,
                      .lease = -1,
                      .supervisor.orders.fd = -1,
                      .rejection = output_for(STDERR_FILENO)};
    TRY(choose_agent(arguments, &run.client.root, error));
    const struct pod_holder *holder = run.client.root ? &held_by_agent : &held_on_workstation;
    TRY(read_pod(&run, error));
    const Berth__V1__Policy *sign_of_life;
    TRY(run.client.root ? client_call(&run.client, "GetPolicy", NULL, &sign_of_life, error)
                        : workstation_open(&run.workstation, call, error));
    TRY(name_pod(&run, run.client.root ? run.client.root : run.workstation.folder, error));
    TRY(supervisor_fork(&run.supervisor, error));

    int ending = run.supervisor.pid ? supervisor_wait(&run.supervisor) : 0;
    berth_status status = run.supervisor.pid ? BERTH_OK : admit_and_run(&run, holder, &ending, error);
    /* The supervisor releases the pod, unless it was killed itself. */
    if (!run.supervisor.pid || faccessat(run.leases, run.info->uid, F_OK, 0) == 0)
        release(&run, holder);
    call->exit_status = pass_on_ending(ending);
    return status;
}

const struct command run_pod_command = {
    "run",
    "POD.yaml -- COMMAND [ARGUMENT...]",
    "Run a command on the CPUs, memory and devices that a pod is given",
    "Runs on one machine never get the same exclusive CPUs or devices, with or without an agent. Signals "
    "reach the "
    "command, and its exit status is berth's. When it ends, so does all that it started, and the pod is "
    "released.",
    WORDS("berth run train.yaml -- python3 train.py",
          "berth run --root-dir /var/lib/berth train.yaml -- ./train"),
    OPTIONS(&option_container, HOST_OPTIONS),
    run_run,
};
