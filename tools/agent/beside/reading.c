#include "tools/agent/beside/reading.h"

#include <stdio.h>
#include <string.h>

#include "tools/agent/command.h"
#include "tools/common/daemon/log.h"

enum {
    SURVEY_MS = 60000
};

DEFINE_RELEASE(snapshot, berth_snapshot *, snapshot_free)
DEFINE_RELEASE(machine, berth_machine *, machine_free)

static berth_status read_machine(struct reading *reading, berth_error *error)
{
    const char *given = option_value(reading->arguments, &option_machine);
    CLEANUP(release_machine) berth_machine *machine = NULL;
    CLEANUP(release_text) char *xml = NULL;
    if (given) {
        TRY(open_machine(reading->arguments, given, NULL, &machine, error));
    } else {
        TRY(berth->machine_export(option_value(reading->arguments, &option_host_root), &xml, error));
        TRY(berth->machine_parse("the host's machine", xml, strlen(xml), NULL, &machine, error));
    }
    berth->machine_free(reading->on_disk.machine);
    reading->on_disk.machine = STEAL(machine);
    return BERTH_OK;
}

/* While no kubelet runs, the last one's command line is the best guess at the next one's. */
static berth_status survey(struct reading *reading, berth_error *error)
{
    const char *root = option_value(reading->arguments, &option_host_root);
    CLEANUP(kubelet_free)
    struct kubelet found = {root ? root : "", option_value(reading->arguments, &option_kubelet_dir),
                            .stop = reading->stop};
    reading->next_survey = deadline_in(SURVEY_MS);
    TRY(kubelet_find(&found, error));
    if (found.words || !reading->kubelet.words) {
        struct kubelet earlier = reading->kubelet;
        reading->kubelet = found;
        found = earlier;
    }
    return read_machine(reading, error);
}

static void read_config(struct reading *reading, const char *version, const berth_log *log)
{
    const berth_config_source given = {sizeof given, option_value(reading->arguments, &option_kubelet_config),
                                       .log = log, .node_kubelet_version = *version ? version : NULL};
    berth_config **config = &reading->on_disk.config;
    berth_error *problem = &reading->config_problem;
    berth->config_free(STEAL(*config));
    error_clear(problem);
    berth_status status =
        given.path ? berth->config_read(&given, config, problem)
                   : kubelet_config(&reading->kubelet, given.node_kubelet_version, log, config, problem);
    error_wrap(problem, status, "the kubelet's configuration");
}

static void adopt_inputs(struct reading *reading, const char *version)
{
    if (reading->on_disk.machine) {
        berth->machine_free(reading->in_force.machine);
        reading->in_force.machine = STEAL(reading->on_disk.machine);
    }
    read_config(reading, version, &daemon_log);
    berth->config_free(reading->in_force.config);
    reading->in_force.config = STEAL(reading->on_disk.config);
    read_config(reading, version, NULL);
    if (version != reading->version)
        snprintf(reading->version, sizeof reading->version, "%s", version);
}

static bool has_restarted(struct reading *reading)
{
    struct stat before = reading->socket, *now = &reading->socket;
    if (stat(reading->kubelet.pod_resources_socket, now) < 0) {
        *now = before;
        return false;
    }
    return now->st_ino != before.st_ino || now->st_mtim.tv_sec != before.st_mtim.tv_sec ||
           now->st_mtim.tv_nsec != before.st_mtim.tv_nsec;
}

berth_status reading_open(struct reading *reading, const struct arguments *arguments,
                          const struct wakeup *stop, berth_error *error)
{
    *reading = (struct reading){arguments, stop, .config_problem = BERTH_ERROR_INIT};
    TRY(survey(reading, error));
    has_restarted(reading);
    adopt_inputs(reading, "");
    return option_given(arguments, &option_kubelet_config) && !reading->in_force.config
               ? FAIL(error, reading->config_problem.status, "%s", reading->config_problem.message)
               : BERTH_OK;
}

berth_status reading_renew(struct reading *reading, const char *version, berth_error *error)
{
    reading->has_new_kubelet |= has_restarted(reading);
    if (reading->has_new_kubelet || clock_now() >= reading->next_survey)
        TRY(survey(reading, error));
    bool restarted = reading->has_new_kubelet;
    reading->has_new_kubelet = false;
    if (restarted)
        log_event("the kubelet has started");
    if (restarted || (*version && strncmp(version, reading->version, sizeof reading->version - 1) != 0))
        adopt_inputs(reading, version);
    else
        read_config(reading, reading->version, NULL);
    return kubelet_state_read(&reading->kubelet, &reading->state, NULL, NULL, error);
}

static struct start_inputs next_inputs(const struct reading *reading)
{
    return (struct start_inputs){reading->on_disk.machine ? reading->on_disk.machine
                                                          : reading->in_force.machine,
                                 reading->on_disk.config};
}

berth_status reading_open_node(struct reading *reading, const char *node_name, berth_node **node,
                               berth_error *error)
{
    CLEANUP(release_snapshot) berth_snapshot *snapshot = NULL;
    if (!reading->in_force.config && reading->on_disk.config)
        adopt_inputs(reading, reading->version);
    if (!reading->in_force.config && reading->config_problem.status != BERTH_OK)
        return FAIL(error, reading->config_problem.status, "%s", reading->config_problem.message);
    TRY(kubelet_state_snapshot(&reading->state, reading->kubelet.folder, NULL, &snapshot, error));
    berth_node_options options = {sizeof options, reading->in_force.machine, reading->in_force.config,
                                  .node_name = node_name, .snapshot = snapshot};
    berth_status status = berth->node_open(&options, node, error);
    if (status != BERTH_BAD_INPUT || !reading->on_disk.config)
        return status;
    /* Checkpoints that fit only the files as they are now come from a kubelet that has started unnoticed. */
    options.machine = next_inputs(reading).machine;
    options.config = reading->on_disk.config;
    if (berth->node_open(&options, node, NULL) != BERTH_OK)
        return status;
    adopt_inputs(reading, reading->version);
    return BERTH_OK;
}

berth_status reading_open_unknown_node(const struct reading *reading, const char *problem,
                                       berth_node **opened, berth_error *error)
{
    const berth_unknown unknown = {sizeof unknown, BERTH_UNKNOWN_ANYTHING, .message = problem,
                                   .remedy = "see the log of the node's berth-agent"};
    berth_node_options options = {sizeof options, reading->in_force.machine, reading->in_force.config};
    CLEANUP(release_config) berth_config *defaults = NULL;
    CLEANUP(release_node) berth_node *node = NULL;
    if (!options.config || berth->node_open(&options, &node, NULL) != BERTH_OK) {
        TRY(berth->config_open(NULL, NULL, &defaults, error));
        options.config = defaults;
        TRY(berth->node_open(&options, &node, error));
    }
    TRY(berth->node_add_unknown(node, &unknown, error));
    *opened = STEAL(node);
    return BERTH_OK;
}

/* The kubelet does without a device checkpoint that it cannot read, but not without these two. */
static berth_status open_vital_checkpoints(const struct reading *reading, berth_snapshot **snapshot,
                                           berth_error *error)
{
    struct kubelet_state vital = {0};
    for (enum state_file file = STATE_CPUS; file <= STATE_MEMORY; file++) {
        CLEANUP(text_free) struct text path = {0};
        text_printf(&path, "%s/%s", reading->kubelet.folder, state_file_names[file]);
        struct stat found;
        if (!path.failed && stat(path.data, &found) == 0 && !found.st_size)
            return FAIL_AT(error, path.data, 0, "is empty");
        vital.files[file] = reading->state.files[file];
    }
    if (!vital.files[STATE_CPUS].length && !vital.files[STATE_MEMORY].length)
        return FAIL(error, BERTH_NOT_FOUND, "there are no checkpoints");
    return kubelet_state_snapshot(&vital, reading->kubelet.folder, NULL, snapshot, error);
}

berth_status reading_check_start(const struct reading *reading, berth_error *error)
{
    struct start_inputs next = next_inputs(reading);
    CLEANUP(release_snapshot) berth_snapshot *snapshot = NULL;
    berth_status status = open_vital_checkpoints(reading, &snapshot, error);
    if (status == BERTH_BAD_INPUT)
        return FAIL(error, BERTH_BAD_STATE, "%s; drain the node and delete that file", error->message);
    TRY(status);
    return next.config ? berth->snapshot_check_start(snapshot, next.machine, next.config, error) : BERTH_OK;
}

static void free_inputs(struct start_inputs *inputs)
{
    berth->config_free(inputs->config);
    berth->machine_free(inputs->machine);
}

void reading_close(struct reading *reading)
{
    free_inputs(&reading->in_force);
    free_inputs(&reading->on_disk);
    kubelet_state_free(&reading->state);
    kubelet_free(&reading->kubelet);
}
