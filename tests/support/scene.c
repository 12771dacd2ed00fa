#include "tests/support/scene.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/id_list.h"

berth_status try_open_node(const char *machine_text, const char *policy, const char *inventory_text,
                           berth_node_options options, berth_node **node, berth_error *problem)
{
    berth_machine *machine;
    berth_config *config = NULL;
    berth_inventory *inventory = NULL;
    if (strstr(machine_text, "kind: Machine"))
        assert_ok(berth_machine_parse("machine", machine_text, strlen(machine_text), NULL, &machine, &error));
    else
        assert_ok(berth_machine_open(machine_text, NULL, &machine, &error));
    if (inventory_text)
        assert_ok(berth_inventory_parse("inventory", inventory_text, strlen(inventory_text), machine, NULL,
                                        &inventory, &error));
    berth_status status = berth_config_parse("policy", policy, strlen(policy), NULL, &config, problem);
    options.size = sizeof options;
    options.machine = machine;
    options.config = config;
    options.inventory = inventory;
    if (status == BERTH_OK)
        status = berth_node_open(&options, node, problem);
    berth_inventory_free(inventory);
    berth_config_free(config);
    berth_machine_free(machine);
    return status;
}

berth_node *open_node(const char *machine, const char *policy, const char *inventory)
{
    berth_node *node = NULL;
    assert_ok(try_open_node(machine, policy, inventory, (berth_node_options){0}, &node, &error));
    return node;
}

static void add_container(berth_pod *pod, const char *name, char *words)
{
    berth_role role = strstr(words, "init ")      ? BERTH_ROLE_INIT
                      : strstr(words, "sidecar ") ? BERTH_ROLE_SIDECAR
                                                  : BERTH_ROLE_APP;
    assert_ok(berth_pod_add_container(pod, name, role, &error));
    assert_ok(berth_pod_set_resource(pod, name, "memory", "1Gi", "1Gi", &error));
    for (char *word; (word = strsep(&words, " "));) {
        const char *resource = strsep(&word, "=");
        if (word)
            assert_ok(berth_pod_set_resource(pod, name, resource, word, word, &error));
    }
}

berth_pod *make_pod(const char *name, const char *containers)
{
    berth_pod *pod;
    assert_ok(berth_pod_new(NULL, name, name, &pod, &error));
    CLEANUP(freep) char *copy = strdup(containers);
    int index = 0;
    for (char *rest = copy, *words; (words = strsep(&rest, ";"));) {
        char container[16];
        snprintf(container, sizeof container, "c%d", index++);
        add_container(pod, container, words);
    }
    assert_ok(berth_pod_finish(pod, &error));
    return pod;
}

const berth_decision *admit_pod(berth_node *node, const char *name, const char *containers)
{
    berth_pod *pod = make_pod(name, containers);
    const berth_decision *decision;
    assert_ok(berth_admit(node, pod, BERTH_ADMIT_START, &decision, &error));
    berth_pod_free(pod);
    return decision;
}

static void put_field(struct text *text, const char *label, berth_id_list ids)
{
    if (!ids.count)
        return;
    text_puts(text, label);
    text_put_ids(text, ids);
}

const char *summarize(const berth_decision *decision)
{
    static char summary[8192];
    if (!decision->admitted)
        return decision->reason;
    CLEANUP(text_free) struct text text = {0};
    for (size_t i = 0; i < decision->container_count; i++) {
        const berth_placement *placement = decision->containers[i];
        text_puts(&text, i ? ";" : "");
        put_field(&text, placement->preferred ? " numa=" : " numa~", placement->numa_nodes);
        put_field(&text, " cpus=", placement->cpus);
        put_field(&text, " memory=", placement->memory_nodes);
        for (size_t grant = 0; grant < placement->device_count; grant++)
            for (size_t id = 0; id < placement->devices[grant]->id_count; id++)
                text_printf(&text, "%c%s", id ? ',' : ' ', placement->devices[grant]->ids[id]);
    }
    snprintf(summary, sizeof summary, "%s", text_string(&text));
    return summary + (summary[0] == ' ');
}

void assert_admission(berth_node *node, const char *name, const char *containers, const char *summary)
{
    const berth_decision *decision = admit_pod(node, name, containers);
    assert_string_equal(summarize(decision), summary);
    berth_decision_free(decision);
}

char *describe_state(berth_node *node)
{
    const berth_view *view;
    assert_ok(berth_node_view(node, &view, &error));
    struct text text = {0};
    put_field(&text, "free ", view->free_cpus);
    put_field(&text, " shared ", view->shared_cpus);
    for (size_t numa = 0; numa < view->machine->numa_count; numa++)
        put_field(&text, " group ", view->memory_groups[numa]);
    for (size_t i = 0; i < view->resource_count; i++) {
        const berth_resource_view *resource = view->resources[i];
        text_printf(&text, "\n%s %" PRId64, resource->name, resource->requested);
        for (size_t numa = 0; resource->numa_free && numa < view->machine->numa_count; numa++)
            text_printf(&text, " %" PRId64, resource->numa_free[numa]);
    }
    for (size_t i = 0; i < view->device_count; i++)
        if (view->devices[i]->held)
            text_printf(&text, "\nheld %s", view->devices[i]->id);
    for (size_t i = 0; i < view->pod_count; i++)
        text_printf(&text, "\npod %s", view->pods[i]->decision->name);
    berth_view_free(view);
    char *state;
    assert_ok(text_take(&text, &state, &error));
    return state;
}
