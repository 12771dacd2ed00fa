/* berth-agent: opens a live node, or follows a kubelet, until a signal comes. */
#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/os.h"
#include "rpc/socket.h"
#include "tools/agent/agent.h"
#include "tools/agent/beside/beside.h"
#include "tools/agent/command.h"
#include "tools/agent/log.h"
#include "tools/common/daemon/http_server.h"
#include "tools/common/daemon/signals.h"
#include "tools/common/help.h"

/* daemon_close frees whatever part of it has been opened. */
struct daemon {
    struct arguments arguments;
    const char *root;
    struct agent agent;
    berth_inventory *inventory;
    struct http_server *http;
    struct rpc_server *api, *pod_resources;
    struct beside *beside;
};

static berth_status read_inputs(struct daemon *daemon, berth_error *error)
{
    const struct arguments *arguments = &daemon->arguments;
    struct agent *agent = &daemon->agent;
    const char *devices = option_value(arguments, &option_devices);
    TRY(open_machine(arguments, option_value(arguments, &option_machine), &daemon_log, &agent->machine,
                     error));
    berth_config_source policy = {sizeof policy, option_value(arguments, &option_policy), .log = &daemon_log,
                                  .kubelet_version = option_value(arguments, &option_kubelet_version)};
    TRY(berth->config_read(&policy, &agent->config, error));
    return devices ? berth->inventory_open(devices, agent->machine, &daemon_log, &daemon->inventory, error)
                   : BERTH_OK;
}

static berth_status path_in_root(struct daemon *daemon, const char *name, const char **path,
                                 berth_error *error)
{
    *path = arena_printf(&daemon->arguments.arena, "%s/%s", daemon->root, name);
    return *path ? BERTH_OK : FAIL_MEMORY(error);
}

/* A kubelet takes no lock that berth would see. */
static berth_status refuse_other_managers(struct daemon *daemon, berth_error *error)
{
    static const char *const sockets[] = {PLUGINS_FOLDER "/" MANAGER_SOCKET, POD_RESOURCES_SOCKET,
                                          AGENT_SOCKET};
    for (size_t i = 0; i < COUNT_OF(sockets); i++) {
        const char *path;
        bool listening;
        TRY(path_in_root(daemon, sockets[i], &path, error));
        TRY(rpc_socket_probe(path, &listening, error));
        if (listening)
            return FAIL(error, BERTH_CONFLICT,
                        "another manager is listening on %s; stop it, or choose another --root-dir", path);
    }
    return BERTH_OK;
}

static berth_status open_node(struct daemon *daemon, berth_error *error)
{
    struct agent *agent = &daemon->agent;
    berth_node_options options = {
        .size = sizeof options,
        .machine = agent->machine,
        .config = agent->config,
        .inventory = daemon->inventory,
        .log = &daemon_log,
        .node_name = option_value(&daemon->arguments, &option_node_name),
        .reject_unknown_resources = !option_given(&daemon->arguments, &option_ignore_unknown),
        .resized = log_resized,
    };
    berth_live_options live = {sizeof live, daemon->root, .context = &agent->metrics,
                               .plugin_called = metrics_count_call,
                               .accept_changes = option_given(&daemon->arguments, &option_accept_changes)};
    return berth->node_open_live(&options, &live, &agent->node, error);
}

/* The plugins' socket comes last, since it is the sign that the agent is ready. */
static berth_status open_sockets(struct daemon *daemon, berth_error *error)
{
    const char *path;
    TRY(path_in_root(daemon, "state/documents.json", &daemon->agent.history_path, error));
    TRY(path_in_root(daemon, AGENT_SOCKET, &path, error));
    TRY(api_open(&daemon->agent, path, &daemon->api, error));
    TRY(path_in_root(daemon, POD_RESOURCES_FOLDER, &path, error));
    TRY(ensure_folder(path, S_IRWXU, error));
    TRY(path_in_root(daemon, POD_RESOURCES_SOCKET, &path, error));
    TRY(pod_resources_open(&daemon->agent, path, &daemon->pod_resources, error));
    if (daemon->http) {
        TRY(http_server_start(daemon->http, error));
        log_event("metrics are at %s/metrics", http_server_url(daemon->http));
    }
    return berth->node_listen(daemon->agent.node, error);
}

static void send_metrics(void *context, struct http_exchange *exchange)
{
    struct agent *agent = context;
    CLEANUP(release_view) const berth_view *view = NULL;
    exchange->answer.failed = berth->node_view(agent->node, &view, NULL) != BERTH_OK;
    metrics_put_timings(&agent->metrics, &exchange->answer);
    if (view)
        metrics_put_view(&exchange->answer, view);
}

static void notify_systemd(const char *state)
{
    const char *path = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {AF_UNIX};
    size_t length = path ? strlen(path) : 0;
    if (!length || length >= sizeof address.sun_path)
        return;
    memcpy(address.sun_path, path, length);
    if (*path == '@')
        address.sun_path[0] = '\0';
    CLEANUP(close_fd) int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || sendto(fd, state, strlen(state), 0, (struct sockaddr *)&address,
                         offsetof(struct sockaddr_un, sun_path) + length) < 0)
        log_printf(&daemon_log, BERTH_LOG_WARNING, "cannot notify systemd on %s: %s", path, strerror(errno));
}

static void daemon_close(struct daemon *daemon)
{
    struct agent *agent = &daemon->agent;
    beside_close(daemon->beside);
    rpc_server_stop(daemon->api);
    rpc_server_stop(daemon->pod_resources);
    if (agent->node)
        berth->node_interrupt(agent->node);
    rpc_server_close(daemon->api);
    rpc_server_close(daemon->pod_resources);
    http_server_close(daemon->http);
    if (agent->machine) {
        berth->node_close(agent->node);
        berth->inventory_free(daemon->inventory);
        berth->config_free(agent->config);
        berth->machine_free(agent->machine);
    }
    transfers_free(&agent->transfers);
    metrics_free(&agent->metrics);
    arguments_free(&daemon->arguments);
    log_close();
}

/* glibc would give each thread a heap of its own, and after one large call stop returning large blocks. */
static void keep_memory_low(void)
{
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
}

/* The stop signals are blocked once nothing is left that may wait for input. */
static berth_status open_live(struct daemon *daemon, berth_error *error)
{
    static const struct http_route route = {"/metrics", PROMETHEUS_TEXT, send_metrics};
    const char *metrics = option_value(&daemon->arguments, &option_metrics);
    daemon->root = option_value(&daemon->arguments, &option_root_dir);
    TRY(read_inputs(daemon, error));
    TRY(refuse_other_managers(daemon, error));
    if (metrics)
        TRY(error_wrap(error,
                       http_server_open(&(struct http_options){metrics, .routes = &route, 1, &daemon->agent},
                                        &daemon->http, error),
                       "--metrics"));
    block_stop_signals();
    TRY(open_node(daemon, error));
    TRY(open_sockets(daemon, error));
    log_event("berth-agent %s is ready in %s", berth->version(), daemon->root);
    return BERTH_OK;
}

static berth_status serve(struct daemon *daemon, berth_error *error)
{
    keep_memory_low();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    TRY(log_open(error));
    TRY(library_load(option_value(&daemon->arguments, &option_library), error));
    if (option_given(&daemon->arguments, &option_beside_kubelet)) {
        block_stop_signals();
        TRY(beside_open(&daemon->arguments, &daemon->beside, error));
    } else {
        TRY(open_live(daemon, error));
    }
    notify_systemd("READY=1");
    wait_for_stop_signal();
    return BERTH_OK;
}

/* False when the arguments ask for the agent itself. */
static bool say_information(const struct arguments *arguments, struct output *out)
{
    if (option_given(arguments, &option_help))
        help_for_command(out, NULL, &agent_command);
    else if (option_given(arguments, &option_version))
        say_line(out, 0, PLAIN, "berth-agent %s", BERTH_BUILD_VERSION);
    else if (option_given(arguments, &option_manual))
        agent_manual(&out->text);
    else
        return false;
    return true;
}

static berth_status run(char **words, berth_error *error)
{
    CLEANUP(daemon_close)
    struct daemon daemon = {
        .agent = {.transfers.lock = PTHREAD_MUTEX_INITIALIZER, .history_lock = PTHREAD_MUTEX_INITIALIZER}};
    CLEANUP(output_free) struct output out = output_for(STDOUT_FILENO);
    berth_status parsed = arguments_parse(&agent_command, words, &daemon.arguments, error);
    if (say_information(&daemon.arguments, &out))
        return output_commit(&out, STDOUT_FILENO, error);
    if (parsed == BERTH_OK)
        parsed = agent_check_mode(&daemon.arguments, error);
    if (parsed != BERTH_OK)
        return FAIL(error, parsed, "%s (see `berth-agent --help`)", error->message);
    return serve(&daemon, error);
}

int main(int count, char **words)
{
    berth_error error = BERTH_ERROR_INIT;
    if (run(words + MIN(count, 1), &error) == BERTH_OK)
        return EXIT_YES;
    /* The message may have to wait for a reader, and SIGTERM must still end the process. */
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    complain(BAD, "berth-agent", error.message);
    return EXIT_TROUBLE;
}
