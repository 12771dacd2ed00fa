/* The BerthNode format: what is written opens as the same node. */
#include <dirent.h>
#include <stdio.h>

#include "base/document/document.h"
#include "tests/fleet/objects.h"

static berth_node *parse(const char *json)
{
    berth_node *node = NULL;
    assert_ok(berth_report_parse("report", json, strlen(json), &node, &error));
    return node;
}

static void assert_same_decision(berth_node *node, berth_node *copy, const char *name, const char *containers)
{
    const berth_decision *expected = admit_pod(node, name, containers);
    char *summary = strdup(summarize(expected));
    assert_admission(copy, name, containers, summary);
    free(summary);
    berth_decision_free(expected);
}

static void a_node_and_its_report_decide_alike(void **state)
{
    static const char *const policies[] = {"none", "best-effort", "restricted", "single-numa-node",
                                           "aligned"};
    (void)state;
    for (uint64_t round = 0; round < 100; round++) {
        uint64_t seed = round;
        char policy[256], name[32];
        snprintf(policy, sizeof policy, PINNING("%s"), policies[round % COUNT_OF(policies)]);
        berth_node *node = open_small_node(&seed, 2 + (int)(round % 3), policy);
        for (int step = 0; step < 12; step++) {
            char *json = report_of(node, "n");
            berth_node *copy = parse(json);
            char *again = report_of(copy, "n");
            assert_string_equal(json, again);
            struct small_pod pod;
            random_small_pod(&seed, &pod);
            snprintf(name, sizeof name, "p%d", step);
            assert_same_decision(node, copy, name, pod.text);
            snprintf(name, sizeof name, "p%u", random_below(&seed, 8));
            assert_ok(berth_remove_pod(node, name, &error));
            berth_node_close(copy);
            free(json);
            free(again);
        }
        berth_node_close(node);
    }
}

static void assert_same_machine(const berth_machine_info *a, const berth_machine_info *b)
{
    assert_int_equal(a->cpu_count, b->cpu_count);
    assert_int_equal(a->numa_count, b->numa_count);
    for (size_t i = 0; i < a->cpu_count; i++)
        assert_memory_equal(a->cpus[i], b->cpus[i], offsetof(berth_cpu_info, allowed));
    for (size_t i = 0; i < a->numa_count; i++) {
        const berth_numa_info *one = a->numa_nodes[i], *other = b->numa_nodes[i];
        assert_int_equal(one->id, other->id);
        assert_int_equal(one->sockets.count, other->sockets.count);
        assert_int_equal(one->memory_count, other->memory_count);
        for (size_t type = 0; type < one->memory_count; type++)
            assert_int_equal(one->memory[type]->amount, other->memory[type]->amount);
        assert_memory_equal(one->distances, other->distances, a->numa_count * sizeof *one->distances);
    }
}

/* berth does not read hwloc XML of version 3. */
static void check_machines_in(const char *given)
{
    char folder[1024], path[2048];
    snprintf(folder, sizeof folder, "%s", given);
    DIR *listing = opendir(folder);
    size_t count = 0;
    for (struct dirent *entry; (entry = readdir(listing));) {
        if (!strstr(entry->d_name, ".xml") || strstr(entry->d_name, ".v3."))
            continue;
        snprintf(path, sizeof path, "%s/%s", folder, entry->d_name);
        berth_node *node = open_node(path, "evictionHard: {memory.available: 0%}", NULL);
        char *json = report_of(node, "n");
        berth_node *copy = parse(json);
        assert_same_machine(berth_machine_describe(berth_node_machine(node)),
                            berth_machine_describe(berth_node_machine(copy)));
        free(json);
        berth_node_close(copy);
        berth_node_close(node);
        count++;
    }
    closedir(listing);
    assert_true(count > 5);
}

static void every_machine_comes_back_as_it_was(void **state)
{
    (void)state;
    check_machines_in(source_path("tests/conformance/machines"));
}

static void every_real_machine_comes_back_as_it_was(void **state)
{
    (void)state;
    check_machines_in(shared_path("real-machines"));
}

/* The file is never rewritten: agents of every release are read by later ones. */
static void a_report_of_format_1_still_opens(void **state)
{
    (void)state;
    char *json;
    size_t length;
    berth_node *node;
    const berth_view *view;
    assert_ok(doc_read_file(source_path("tests/fleet/samples/format-1.json"), &json, &length, &error));
    assert_ok(berth_report_parse("format-1.json", json, length, &node, &error));
    assert_ok(berth_node_view(node, &view, &error));
    assert_int_equal(view->pod_count, 3);
    assert_int_equal(view->unknowns.count, 1);
    assert_string_equal(view->topology_policy, "restricted");
    assert_int_equal(view->memory_groups[0].count, 1);
    berth_view_free(view);
    assert_admission(node, "two", "cpu=2 example.com/gpu=2", "TopologyAffinityError");
    assert_admission(node, "one", "cpu=2 example.com/gpu=1", "numa=0 cpus=4,20 memory=0 gpu-1");
    assert_admission(node, "disk", "cpu=100m ephemeral-storage=95Gi", "OutOfephemeral-storage");
    berth_node_close(node);
    free(json);
}

static void a_full_node_takes_under_32_kib(void **state)
{
    (void)state;
    berth_node *node = open_full_node();
    char *json = report_of(node, "n");
    assert_true(strlen(json) < 32 << 10);
    free(json);
    berth_node_close(node);
}

static void assert_refused_with(const char *json, const char *old, const char *new, const char *words)
{
    const char *at = strstr(json, old);
    struct text changed = {0};
    berth_node *node;
    assert_non_null(at);
    text_printf(&changed, "%.*s%s%s", (int)(at - json), json, new, at + strlen(old));
    assert_refused(berth_report_parse("report", changed.data, changed.length, &node, &error), words);
    text_free(&changed);
}

static void a_malformed_report_is_refused_with_its_cause(void **state)
{
    (void)state;
    berth_node *node = open_node(TWO_SOCKETS, PINNING("restricted"), FOUR_GPUS);
    berth_decision_free(admit_pod(node, "a", "cpu=2 example.com/gpu=1"));
    char *json = report_of(node, "n");
    assert_refused_with(json, "\"format\":1", "\"format\":2", "format 2");
    assert_refused_with(json, "\"kubelet\"", "\"magic\"", "mode \"magic\"");
    assert_refused_with(json, "\"cpus\":\"1,17\"", "\"cpus\":\"1,99\"", "CPU 99");
    assert_refused_with(json, "\"1,17\"", "\"0,17\"", "exactly one core");
    assert_refused_with(json, "[\"gpu-0\"]", "[\"gpu-9\"]", "gpu-9");
    assert_refused_with(json, "\"group\":\"0\"", "\"group\":\"1\"", "its own memory group");
    assert_refused_with(json, "\"topologyManagerPolicy\":\"restricted\"",
                        "\"topologyManagerPolicy\":\"mine\",\"topologyManagerPolicyPlugin\":\"/absent.so\"",
                        "only its node can load");
    free(json);
    berth_node_close(node);
}

static void single_objects_are_read_without_a_reader(void **state)
{
    static const char pod_text[] =
        "{\"metadata\":{\"name\":\"a\"},\"spec\":{\"containers\":[{\"name\":\"c\"}]}}";
    static const char class_text[] =
        "{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}}";
    (void)state;
    berth_pod *pod;
    berth_object *object;
    assert_ok(berth_pod_parse(NULL, pod_text, strlen(pod_text), NULL, &pod, &error));
    assert_string_equal(berth_pod_describe(pod)->name, "a");
    berth_pod_free(pod);
    assert_refused(berth_pod_parse(NULL, class_text, strlen(class_text), NULL, &pod, &error),
                   "expected a Pod");
    assert_refused(berth_object_parse(NULL, "", 0, NULL, &object, &error), "is empty");
    assert_ok(berth_object_parse(NULL, class_text, strlen(class_text), NULL, &object, &error));
    berth_object_free(object);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_and_its_report_decide_alike),
        cmocka_unit_test(every_machine_comes_back_as_it_was),
        cmocka_unit_test(every_real_machine_comes_back_as_it_was),
        cmocka_unit_test(a_report_of_format_1_still_opens),
        cmocka_unit_test(a_full_node_takes_under_32_kib),
        cmocka_unit_test(a_malformed_report_is_refused_with_its_cause),
        cmocka_unit_test(single_objects_are_read_without_a_reader),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
