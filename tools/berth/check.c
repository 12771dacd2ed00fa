/* berth check: every problem of a policy on a machine, in one go. */
#include <string.h>
#include <sys/stat.h>

#include <berth/fleet.h>

#include "base/json_writer.h"
#include "base/table.h"
#include "tools/berth/commands.h"
#include "tools/berth/setup.h"
#include "tools/berth/summary.h"
#include "tools/common/unknowns.h"

struct lines {
    const char **items;
    size_t count;
};

struct findings {
    struct lines problems, warnings;
    struct table seen;
    struct arena arena;
    bool out_of_memory;
};

static void findings_free(struct findings *findings)
{
    table_free(&findings->seen);
    arena_free(&findings->arena);
}

/* Several checks can find the same problem, so each line is kept once. */
static void add_lines(struct findings *findings, struct lines *lines, const char *message)
{
    for (size_t length; *message; message += length + (message[length] == '\n')) {
        length = strcspn(message, "\n");
        char *line = arena_strndup(&findings->arena, message, length);
        if (line && table_get(&findings->seen, line))
            continue;
        bool noted = line && table_put(&findings->seen, line, line);
        const char **slot = noted ? ARENA_PUSH(&findings->arena, lines->items, lines->count) : NULL;
        if (slot)
            *slot = line;
        findings->out_of_memory |= !slot;
    }
}

static void note_warning(void *context, berth_log_level level, const char *message)
{
    struct findings *findings = context;
    if (level != BERTH_LOG_NOTE)
        add_lines(findings, &findings->warnings, message);
}

static bool passes(struct findings *findings, berth_status status, const berth_error *error)
{
    if (status != BERTH_OK)
        add_lines(findings, &findings->problems, error->message);
    return status == BERTH_OK;
}

static bool can_be_read_again(const char *path)
{
    struct stat file;
    return path && strcmp(path, "-") != 0 && stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

/* Opening a node fails on wrong reservations before the topology policy's options are checked. */
static void check_policy_options(struct findings *findings, const struct setup *setup)
{
    static const char without_reservations[] =
        "{cpuManagerPolicy: null, cpuManagerPolicyOptions: null, memoryManagerPolicy: null, reservedMemory: "
        "null, reservedSystemCPUs: null, kubeReserved: null, systemReserved: null, evictionHard: null}";
    berth_error error = BERTH_ERROR_INIT;
    CLEANUP(berth_config_freep) berth_config *bare = NULL;
    CLEANUP(berth_node_closep) berth_node *node = NULL;
    struct setup machine_only = {.machine = setup->machine};
    if (setup->config && berth_config_amend(setup->config, without_reservations, &bare, NULL) == BERTH_OK)
        passes(findings, setup_node(&machine_only, bare, NULL, &node, &error), &error);
}

/* Tries a small pinned pod, with a device if the node has one, for where a stock kubelet would break on it.
 */
static berth_status warn_of_kubelet(berth_node *node, const berth_view *view, const berth_log *log,
                                    berth_error *error)
{
    CLEANUP(berth_pod_freep) berth_pod *pod = NULL;
    TRY(berth_pod_new(NULL, "berth-check", NULL, &pod, error));
    TRY(berth_pod_add_container(pod, "main", BERTH_ROLE_APP, error));
    TRY(berth_pod_set_resource(pod, "main", "cpu", NULL, "2", error));
    TRY(berth_pod_set_resource(pod, "main", "memory", NULL, "100Mi", error));
    if (view->device_count && view->devices[0]->resource)
        TRY(berth_pod_set_resource(pod, "main", view->devices[0]->resource, NULL, "1", error));
    TRY(berth_pod_finish(pod, error));
    const berth_notes *notes;
    TRY(berth_find_notes(node, pod, BERTH_NOTES_KUBELET, &notes, error));
    for (size_t i = 0; i < notes->note_count; i++)
        if (notes->notes[i]->kind != BERTH_NOTE_KUBELET_EMPTIES_POOL)
            log_printf(log, BERTH_LOG_WARNING, "for a pod with 2 CPUs of its own: %s",
                       notes->notes[i]->message);
    berth_notes_free(notes);
    return BERTH_OK;
}

static void check_node(struct findings *findings, const struct setup *setup, const berth_log *log,
                       const berth_view **view)
{
    berth_error error = BERTH_ERROR_INIT;
    CLEANUP(berth_node_closep) berth_node *node = NULL;
    if (passes(findings, setup_node(setup, setup->config, log, &node, &error), &error))
        passes(findings, berth_node_view(node, view, &error), &error);
    else
        check_policy_options(findings, setup);
    if (!*view)
        return;
    passes(findings, warn_of_kubelet(node, *view, log, &error), &error);
    if (setup->snapshot)
        passes(findings,
               berth_snapshot_check_start(setup->snapshot, setup->machine, berth_node_config(node), &error),
               &error);
}

/* `view` is set when a node could be opened. */
static void check_all(struct findings *findings, struct setup *setup, const struct invocation *call,
                      const berth_view **view)
{
    berth_error error = BERTH_ERROR_INIT;
    passes(findings, setup_open_machine(setup, call, &error), &error);
    if (call->arguments.operand_count)
        setup->policy_path = call->arguments.operands[0];
    bool has_policy = passes(findings, setup_open_policy(setup, &call->log, &error), &error);
    if (!setup->machine)
        return;
    berth_config_source source = setup_config_source(setup, setup->policy_path, &call->log);
    if (!has_policy && can_be_read_again(setup->policy_path))
        passes(findings, berth_config_check_source(&source, setup->machine, &error), &error);
    struct setup usable = *setup;
    if (passes(findings, setup_open_devices(setup, call, &error), &error))
        usable.inventory = setup->inventory;
    else
        usable.snapshot = NULL; /* without the inventory, its pods could not be restored */
    if (has_policy)
        check_node(findings, &usable, &call->log, view);
}

static void put_findings(struct text *text, const struct findings *findings, const berth_view *view)
{
    json_open(text, NULL, '{');
    json_put_bool(text, "valid", !findings->problems.count);
    json_put_strings(text, "problems", findings->problems.items, findings->problems.count);
    json_put_strings(text, "warnings", findings->warnings.items, findings->warnings.count);
    if (view)
        unknowns_json(text, "unknowns", view->unknowns);
    json_finish(text);
}

static void say_findings(struct output *out, const struct findings *findings, const char *policy,
                         const berth_view *view)
{
    size_t problems = findings->problems.count, warnings = findings->warnings.count;
    for (size_t i = 0; i < problems; i++)
        complain(BAD, "error", findings->problems.items[i]);
    for (size_t i = 0; i < warnings; i++)
        complain(NOTABLE, "warning", findings->warnings.items[i]);
    if (problems)
        say(out, BAD, "%zu problem%s", problems, plural(problems));
    else
        say(out, GOOD, "%s is valid", policy);
    if (warnings)
        say(out, PLAIN, ", with %zu warning%s", warnings, plural(warnings));
    text_puts(&out->text, ".\n");
    if (problems || !view)
        return;
    say_text(out, FAINT, "  machine: ");
    say_machine(out, view->machine);
    end_line(out, 4);
    say_text(out, FAINT, "  policy:  ");
    say_policy(out, view);
    end_line(out, 4);
    say_unknowns(out, 2, "Not known, so a verdict on which this bears is a guess:", view->unknowns);
}

static berth_status run_check(struct invocation *call, berth_error *error)
{
    size_t policies = call->arguments.operand_count + option_given(&call->arguments, &option_policy);
    if (policies > 1 || (!policies && !option_given(&call->arguments, &option_snapshot)))
        return FAIL(error, BERTH_BAD_INPUT, "check takes one policy file, or a --snapshot that has one");
    CLEANUP(findings_free) struct findings findings = {0};
    CLEANUP(setup_free) struct setup setup = {0};
    CLEANUP(berth_view_freep) const berth_view *view = NULL;
    struct invocation listening = {call->arguments, .log = {sizeof(berth_log), note_warning, &findings}};
    check_all(&findings, &setup, &listening, &view);
    if (findings.out_of_memory)
        return FAIL_MEMORY(error);
    if (output_format(&call->arguments) == FORMAT_JSON)
        put_findings(&call->out.text, &findings, view);
    else
        say_findings(&call->out, &findings, setup.policy_path ? setup.policy_path : "The default policy",
                     view);
    call->exit_status = findings.problems.count ? EXIT_TROUBLE : EXIT_YES;
    return BERTH_OK;
}

const struct command check_command = {
    "check",
    "[POLICY]",
    "Check a policy against a machine, and list every problem",
    "No pods are needed. An inventory and a snapshot are checked too when given. The exit status is 2 when "
    "there is a problem.",
    WORDS("berth check -m machine.xml kubelet-config.yaml"),
    OPTIONS(&option_policy, &option_kubelet_version, MACHINE_OPTIONS, &option_devices, &option_snapshot,
            &option_output),
    run_check,
};
