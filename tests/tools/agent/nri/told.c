#include "tests/tools/agent/nri/told.h"

berth_node *open_four_cpu_node(void)
{
    return open_node(
        "{kind: Machine, sockets: 1, coresPerNumaNode: 2, threadsPerCore: 2, memoryPerNumaNode: 8Gi}",
        POLICY("aligned") STATIC_CPUS STATIC_MEMORY "kubeletTopologyManager: {}", NULL);
}

void ignore_event(void *context, const struct nri_event_on_pod *event)
{
    (void)context;
    (void)event;
}

Nri__Event *add_pod(struct specs *specs, struct arena *arena, char *name, int milli_cpus)
{
    const char *json = arena_printf(
        arena,
        "{\"metadata\": {\"name\": \"%s\", \"uid\": \"%s\"}, \"spec\": {\"containers\": [{\"name\": "
        "\"main\", \"resources\": {\"limits\": {\"cpu\": \"%dm\", \"memory\": \"1Gi\"}}}]}}",
        name, name, milli_cpus);
    assert_ok(specs_note(specs, &(struct api_object){"default", name, name, json, strlen(json)}, &error));
    Nri__Event *event = proto_new(arena, &nri__event__descriptor);
    Nri__Pod *pod = event->pod = proto_new(arena, &nri__pod__descriptor);
    Nri__Container *container = event->container = proto_new(arena, &nri__container__descriptor);
    pod->id = pod->name = pod->uid = container->id = container->pod_sandbox_id = name;
    pod->os = proto_new(arena, &nri__pod_linux__descriptor);
    pod->os->cgroup_parent = "/kubepods/pod";
    container->name = "main";
    container->state = NRI__CONTAINER__STATE__RUNNING;
    container->os = proto_new(arena, &nri__container_linux__descriptor);
    event->resources = container->os->resources = proto_new(arena, &nri__resources__descriptor);
    Nri__Cpu *cpu = event->resources->cpu = proto_new(arena, &nri__cpu__descriptor);
    cpu->shares = proto_new(arena, &nri__int__descriptor);
    cpu->shares->value = milli_cpus * 1024 / 1000;
    return event;
}

void put_call(struct text *frames, const char *method, const void *payload, struct arena *arena)
{
    Ttrpc__Request request = TTRPC__REQUEST__INIT;
    request.service = "nri.pkg.api.v1alpha1.Plugin";
    request.method = (char *)method;
    assert_ok(ttrpc_put(frames, &(struct ttrpc_message){MUX_PLUGIN, 1, &request}, payload, arena, &error));
}
