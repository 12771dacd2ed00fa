/* Any bytes as a cluster's objects, as a pod, and as a selector; then every question, on every node. */
#include <berth/berth.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char usual_pod[] = "{metadata: {name: p}, spec: {containers: [{name: c, resources: {limits: "
                                "{cpu: 2, memory: 1Gi, example.com/gpu: 1}}}]}}";

/* What the fleet could open, it can report and read again. */
static void open_and_report(berth_fleet *fleet, const char *name, const berth_pod *pod)
{
    berth_node *node, *again;
    const berth_decision *decision;
    char *report;
    if (berth_fleet_open_node(fleet, name, NULL, &node, NULL) != BERTH_OK)
        return;
    if (berth_report_write(node, name, NULL, &report, NULL) != BERTH_OK)
        abort();
    if (berth_report_parse(NULL, report, strlen(report), &again, NULL) == BERTH_OK)
        berth_node_close(again);
    if (berth_admit(node, pod, BERTH_ADMIT_START, &decision, NULL) == BERTH_OK)
        berth_decision_free(decision);
    berth_text_free(report);
    berth_node_close(node);
}

static void ask_node(berth_fleet *fleet, const char *name, const berth_pod *pod, const char *selector)
{
    const berth_verdict *verdict;
    const char *rule;
    bool matches;
    if (berth_fleet_ask(fleet, name, pod, BERTH_ASK_CAUSE | BERTH_ASK_SCORE, &verdict, NULL) != BERTH_OK ||
        verdict->admitted == (verdict->reason != NULL))
        abort();
    berth_fleet_check_rules(fleet, name, pod, &rule, NULL);
    berth_fleet_node_matches(fleet, name, selector, &matches, NULL);
    open_and_report(fleet, name, pod);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data, *name;
    char *selector = strndup(text, size);
    berth_fleet *fleet;
    berth_pod *pod;
    size_t waiting;
    if (!selector || berth_fleet_new(NULL, &fleet, NULL) != BERTH_OK)
        abort();
    berth_fleet_put(fleet, NULL, "input", text, size, NULL);
    const berth_fleet_pod *const *pods = berth_fleet_waiting_pods(fleet, &waiting);
    if ((!waiting || berth_fleet_copy_pod(fleet, pods[0]->uid, &pod, NULL) != BERTH_OK) &&
        berth_pod_parse(NULL, usual_pod, strlen(usual_pod), NULL, &pod, NULL) != BERTH_OK)
        abort();
    for (size_t i = 0; (name = berth_fleet_node_name(fleet, i)); i++)
        ask_node(fleet, name, pod, selector);
    if ((name = berth_fleet_node_name(fleet, 0)))
        berth_fleet_assume(fleet, pod, name, NULL);
    berth_fleet_relist_end(fleet, "Pod");
    berth_fleet_delete(fleet, NULL, "input", text, size, NULL);
    berth_pod_free(pod);
    berth_fleet_free(fleet);
    free(selector);
    return 0;
}
