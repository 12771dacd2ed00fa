/* What the NRI plugin's answer to CreateContainer costs, from the request's bytes to the reply's, with 25 and
 * with 250 containers on the node. */
#include <stdio.h>
#include <string.h>

#include "tests/support/scene.h"
#include "tools/agent/nri/session.h"

#define MACHINE                                                                                              \
    "{kind: Machine, sockets: 2, coresPerNumaNode: 96, threadsPerCore: 2, memoryPerNumaNode: 512Gi}"
#define PINNING POLICY("aligned") STATIC_CPUS STATIC_MEMORY "kubeletTopologyManager: {}"

enum {
    TURNS = 15,
    CREATIONS = 400,
};

static const double TARGET = 3;

/* Whole CPUs are pinned; half a CPU is shared. */
static const struct scenario {
    const char *name;
    int others_milli_cpus, milli_cpus;
} scenarios[] = {
    {"a shared container among shared ones", 500, 500},
    {"a pinned container among pinned ones", 1000, 4000},
    {"a pinned container among shared ones", 500, 4000},
};

struct subject {
    int container_count;
    struct plugin plugin;
    struct session session;
    size_t updates; /* in the last reply to a creation */
    double best;    /* the lowest mean of any turn, in nanoseconds */
};

static void refuse_event(void *context, const struct nri_event_on_pod *event)
{
    (void)context;
    fail_msg("%s", event->message);
}

static size_t count_updates(const struct text *frames, struct arena *arena)
{
    CLEANUP(mux_free) struct multiplexer mux = {0};
    struct ttrpc_message reply;
    const Nri__CreationAnswer *answer;
    assert_true(mux_receive(&mux, frames->data, frames->length));
    assert_ok(ttrpc_take(&mux, arena, &reply, &error));
    assert_ok(proto_unpack(arena, &nri__creation_answer__descriptor, reply.response->payload.data,
                           reply.response->payload.len, &answer, &error));
    assert_true(*answer->adjustment->os->resources->cpu->cpus);
    return answer->n_updates;
}

/* Returns how long the plugin took. The pod, its sandbox and its container all go by `name`. */
static int64_t send_event(struct subject *subject, const char *method, char *name, int milli_cpus)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(text_free) struct text frames = {0};
    Nri__Event *event = proto_new(&arena, &nri__event__descriptor);
    Nri__Pod *pod = event->pod = proto_new(&arena, &nri__pod__descriptor);
    Nri__Container *container = event->container = proto_new(&arena, &nri__container__descriptor);
    pod->id = pod->name = pod->uid = container->id = container->pod_sandbox_id = name;
    pod->os = proto_new(&arena, &nri__pod_linux__descriptor);
    pod->os->cgroup_parent = "/kubepods/pod";
    container->name = "main";
    container->os = proto_new(&arena, &nri__container_linux__descriptor);
    container->os->resources = proto_new(&arena, &nri__resources__descriptor);
    Nri__Cpu *cpu = container->os->resources->cpu = proto_new(&arena, &nri__cpu__descriptor);
    cpu->shares = proto_new(&arena, &nri__int__descriptor);
    cpu->shares->value = milli_cpus * 1024 / 1000;
    Ttrpc__Request request = TTRPC__REQUEST__INIT;
    request.service = "nri.pkg.api.v1alpha1.Plugin";
    request.method = (char *)method;
    assert_ok(ttrpc_put(&frames, &(struct ttrpc_message){MUX_PLUGIN, 1, &request}, event, &arena, &error));

    struct session *session = &subject->session;
    berth_error problem = BERTH_ERROR_INIT;
    text_free(&session->outgoing);
    int64_t start = clock_now();
    bool answered = mux_receive(&session->received, frames.data, frames.length) &&
                    session_step(session, &problem) == BERTH_OK;
    int64_t spent = clock_now() - start;
    assert_true(answered);
    if (strcmp(method, "CreateContainer") == 0)
        subject->updates = count_updates(&session->outgoing, &arena);
    return spent;
}

static void add_spec(struct subject *subject, const char *name, int milli_cpus)
{
    char json[512];
    int length =
        snprintf(json, sizeof json,
                 "{\"metadata\": {\"name\": \"%s\", \"uid\": \"%s\"}, \"spec\": {\"containers\": [{\"name\": "
                 "\"main\", \"resources\": {\"limits\": {\"cpu\": \"%dm\", \"memory\": \"1Gi\"}}}]}}",
                 name, name, milli_cpus);
    const struct api_object pod = {"default", name, name, json, (size_t)length};
    assert_ok(specs_note(&subject->plugin.specs, &pod, &error));
}

static void fill(struct subject *subject, const struct scenario *scenario)
{
    berth_node *like = open_node(MACHINE, PINNING, NULL);
    subject->plugin.settings.record_event = refuse_event;
    assert_ok(plugin_open(&subject->plugin, berth_node_machine(like), berth_node_config(like), &error));
    berth_node_close(like);
    subject->session = (struct session){&subject->plugin, .pins = true};
    for (int i = 0; i < subject->container_count; i++) {
        char name[16];
        snprintf(name, sizeof name, "pod-%d", i);
        add_spec(subject, name, scenario->others_milli_cpus);
        send_event(subject, "RunPodSandbox", name, 0);
        send_event(subject, "CreateContainer", name, scenario->others_milli_cpus);
    }
    add_spec(subject, "timed", scenario->milli_cpus);
}

static void take_turn(struct subject *subject, const struct scenario *scenario)
{
    int64_t spent = 0;
    for (int i = 0; i < CREATIONS; i++) {
        send_event(subject, "RunPodSandbox", "timed", 0);
        spent += send_event(subject, "CreateContainer", "timed", scenario->milli_cpus);
        send_event(subject, "RemovePodSandbox", "timed", 0);
        /* Its reply widens the pool again. */
        send_event(subject, "StopContainer", "timed", 0);
    }
    double mean = (double)spent / CREATIONS;
    subject->best = subject->best > 0 ? MIN(subject->best, mean) : mean;
}

static void measure(const struct scenario *scenario)
{
    struct subject subjects[] = {{25}, {250}}, *few = &subjects[0], *many = &subjects[1];
    fill(few, scenario);
    fill(many, scenario);
    for (size_t turn = 0; turn < TURNS * COUNT_OF(subjects); turn++)
        take_turn(&subjects[turn % COUNT_OF(subjects)], scenario);
    printf("%s: %.1f us with 25, %.1f us with 250; ", scenario->name, few->best / 1000, many->best / 1000);
    if (many->updates)
        printf("%zu and %zu updates, %.2f us for each\n", few->updates, many->updates,
               (many->best - few->best) / 1000 / (double)(many->updates - few->updates));
    else
        printf("ratio %.2f (target: %.0f or less)\n", many->best / few->best, TARGET);
    for (size_t i = 0; i < COUNT_OF(subjects); i++) {
        session_free(&subjects[i].session);
        plugin_close(&subjects[i].plugin);
    }
}

int main(void)
{
    berth = berth_hook(BERTH_ABI);
    /* The plugin logs each pod that it places. */
    if (!freopen("/dev/null", "w", stderr))
        return 1;
    for (size_t i = 0; i < COUNT_OF(scenarios); i++)
        measure(&scenarios[i]);
    return 0;
}
