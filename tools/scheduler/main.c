/* berth-scheduler: its options, its start and its end. */
#include <signal.h>
#include <unistd.h>

#include "tools/common/daemon/log.h"
#include "tools/common/daemon/signals.h"
#include "tools/common/help.h"
#include "tools/scheduler/scheduler.h"

#define PROGRAM "berth-scheduler"

enum {
    DEFAULT_BIND_WAIT = 3,
    DEFAULT_REPORT_WAIT = 15,
    LONGEST_WAIT = 600,
};

static const struct option_spec option_listen = {"listen", "ADDRESS:PORT",
                                                 "Serve the verbs and /readyz here, as in 127.0.0.1:9478. It "
                                                 "must be a loopback address, since whoever can "
                                                 "call bind can bind any pod.",
                                                 .required = true};
static const struct option_spec option_kubeconfig = {
    "kubeconfig", "FILE",
    "A kubeconfig with a token or a client certificate. Default: the pod's service account."};
static const struct option_spec option_metrics = {
    "metrics", "ADDRESS:PORT",
    "Serve /metrics, /readyz and /livez here; :PORT is every address. Default: none."};
static const struct option_spec option_uncertain = {
    "uncertain", "CHOICE", "What becomes of a node that has no report, or for which berth cannot tell.",
    WORDS("pass", "refuse")};
static const struct option_spec option_bind_wait = {
    "bind-wait", "SECONDS",
    "How long one bind waits for the report of a node's earlier pods before it fails. Keep it below the "
    "extender's httpTimeout. Default: 3."};
static const struct option_spec option_report_wait = {
    "report-wait", "SECONDS",
    "How long a node's report may lack a pod before its agent counts as quiet, and binds go on without it. "
    "Default: 15."};
static const struct option_spec option_version = {"version", NULL, "Show the release.", .letter = 'V'};
static const struct option_spec option_manual = {"manual", NULL, "Print the man page."};

static const struct command command = {
    PROGRAM,
    NULL,
    "Keep a stock kube-scheduler from sending pods to nodes that would reject them",
    "It is a scheduler extender, with the verbs filter, prioritize, preempt and bind. It knows each node "
    "from the "
    "BerthNode that `berth-agent --beside-kubelet` writes, and keeps no state of its own. It stays in the "
    "foreground, logs to standard error, and ends on SIGTERM or SIGINT.",
    WORDS(PROGRAM " --listen 127.0.0.1:9478 --metrics :9479"),
    OPTIONS(&option_listen, &option_kubeconfig, &option_metrics, &option_uncertain, &option_bind_wait,
            &option_report_wait, &option_version, &option_manual),
};

static void put_manual(struct text *text)
{
    text_printf(text,
                ".TH BERTH-SCHEDULER 8 \"\" \"berth %s\" \"System Administration\"\n.nh\n.ad l\n"
                ".SH NAME\nberth-scheduler \\- a scheduler extender that knows the kubelet's answer\n"
                ".SH SYNOPSIS\n.B berth\\-scheduler \\-\\-listen\n.IR ADDRESS:PORT \" [\" OPTION ...]\n"
                ".SH DESCRIPTION\n",
                berth_version());
    roff_command(text, &command);
    text_puts(text, ".SH EXIT STATUS\n0 after SIGTERM or SIGINT; 2 when it cannot start.\n"
                    ".SH SEE ALSO\n.BR berth (1),\n.BR berth\\-agent (8)\n");
}

struct daemon {
    struct scheduler scheduler;
    struct http_server *verbs, *probes;
};

static void daemon_close(struct daemon *daemon)
{
    scheduler_stop(&daemon->scheduler);
    http_server_close(daemon->verbs);
    http_server_close(daemon->probes);
    scheduler_close(&daemon->scheduler);
    log_close();
}

static berth_status read_options(const struct arguments *arguments, struct scheduler *scheduler,
                                 berth_error *error)
{
    int64_t bind_wait = DEFAULT_BIND_WAIT, report_wait = DEFAULT_REPORT_WAIT;
    TRY(option_integer(arguments, &option_bind_wait, 1, LONGEST_WAIT, &bind_wait, error));
    TRY(option_integer(arguments, &option_report_wait, 0, LONGEST_WAIT, &report_wait, error));
    scheduler->bind_wait = bind_wait * 1000 * MILLISECOND;
    scheduler->report_wait = report_wait * 1000 * MILLISECOND;
    scheduler->refuses_uncertain = option_choice(arguments, &option_uncertain);
    return BERTH_OK;
}

static berth_status open_server(const struct arguments *arguments, const struct option_spec *option,
                                struct http_options routes, struct scheduler *scheduler,
                                struct http_server **server, berth_error *error)
{
    routes.address = option_value(arguments, option);
    routes.context = scheduler;
    if (!routes.address)
        return BERTH_OK;
    TRY(error_wrap(error, http_server_open(&routes, server, error), "--%s", option->name));
    TRY(http_server_start(*server, error));
    log_event("--%s is %s", option->name, http_server_url(*server));
    return BERTH_OK;
}

static berth_status serve(const struct arguments *arguments, berth_error *error)
{
    CLEANUP(daemon_close) struct daemon daemon = {0};
    struct scheduler *scheduler = &daemon.scheduler;
    TRY(read_options(arguments, scheduler, error));
    TRY(api_client_open(option_value(arguments, &option_kubeconfig), PROGRAM, &daemon_log, &scheduler->client,
                        error));
    signal(SIGPIPE, SIG_IGN);
    TRY(log_open(error));
    TRY(scheduler_open(scheduler, error));
    TRY(open_server(arguments, &option_listen, verb_routes, scheduler, &daemon.verbs, error));
    TRY(open_server(arguments, &option_metrics, probe_routes, scheduler, &daemon.probes, error));
    TRY(scheduler_follow(scheduler, error));
    wait_for_stop_signal();
    return BERTH_OK;
}

static berth_status run(char **words, berth_error *error)
{
    CLEANUP(arguments_free) struct arguments arguments = {0};
    CLEANUP(output_free) struct output out = output_for(STDOUT_FILENO);
    berth_status parsed = arguments_parse(&command, words, &arguments, error);
    if (option_given(&arguments, &option_help))
        help_for_command(&out, NULL, &command);
    else if (option_given(&arguments, &option_version))
        say_line(&out, 0, PLAIN, PROGRAM " %s", berth_version());
    else if (option_given(&arguments, &option_manual))
        put_manual(&out.text);
    else if (parsed != BERTH_OK)
        return FAIL(error, parsed, "%s (see `" PROGRAM " --help`)", error->message);
    else
        return serve(&arguments, error);
    return output_commit(&out, STDOUT_FILENO, error);
}

int main(int count, char **words)
{
    berth_error error = BERTH_ERROR_INIT;
    if (run(words + MIN(count, 1), &error) == BERTH_OK)
        return EXIT_YES;
    complain(BAD, PROGRAM, error.message);
    return EXIT_TROUBLE;
}
