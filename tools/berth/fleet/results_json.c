/* A survey as JSON. docs/output.md describes the fields. */
#include "base/json_writer.h"
#include "tools/berth/fleet/survey.h"
#include "tools/common/unknowns.h"

static void put_resources(struct text *json, const struct node_summary *node)
{
    json_open(json, "resources", '[');
    for (size_t i = 0; i < node->total_count; i++) {
        const struct resource_total *total = &node->totals[i];
        json_open(json, NULL, '{');
        json_put_string(json, "name", total->name);
        json_put_integer(json, "allocatable", total->total);
        json_put_integer(json, "requested", total->total - total->free);
        json_put_integer(json, "free", total->free);
        if (total->numa_free) {
            json_put_integers(json, "allocatableByNumaNode", total->numa_total, node->numa_nodes.count);
            json_put_integers(json, "freeByNumaNode", total->numa_free, node->numa_nodes.count);
        }
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void put_known_node(struct text *json, const struct node_summary *node)
{
    json_put_string(json, "mode", node->info->mode);
    if (node->info->source != BERTH_SOURCE_NODE) {
        json_put_string(json, "policy", node->policy);
        json_put_string(json, "scope", node->pod_scope ? "pod" : "container");
        json_put_ids(json, "numaNodes", node->numa_nodes);
    }
    if (node->version)
        json_put_string(json, "kubeletVersion", node->version);
    json_put_integer(json, "pods", (int64_t)node->pod_count);
    json_put_integer(json, "unreportedPods", (int64_t)node->info->unreported_count);
    json_put_amounts(json, "stranded", node->info->stranded, node->info->stranded_count);
    json_open(json, "misaligned", '[');
    for (size_t i = 0; i < node->misaligned_count; i++) {
        json_open(json, NULL, '{');
        json_put_string(json, "pod", node->misaligned[i].name);
        json_put_string(json, "message", node->misaligned[i].message);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void nodes_json(struct output *out, const struct survey *survey)
{
    struct text *json = &out->text;
    json_open(json, "nodes", '[');
    for (size_t i = 0; i < survey->node_count; i++) {
        const struct node_summary *node = &survey->nodes[i];
        json_line(json);
        json_open(json, NULL, '{');
        json_put_string(json, "name", node->name);
        json_put_string(json, "source", source_name(node->info->source));
        json_put_integer(json, "group", (int64_t)node->group->number);
        json_put_bool(json, "cordoned", node->info->cordoned);
        if (node->policy)
            put_known_node(json, node);
        put_resources(json, node);
        unknowns_json(json, "unknowns", node->unknowns);
        json_close(json, '}');
        output_relieve(out);
    }
    json_close(json, ']');
}

static void put_answer(struct text *json, const char *node_name, const struct node_answer *answer)
{
    const struct {
        const char *key, *value;
    } words[] = {{"reason", answer->reason},
                 {"rule", answer->rule},
                 {"cause", answer->cause},
                 {"resource", answer->resource},
                 {"message", answer->message}};
    json_line(json);
    json_open(json, NULL, '{');
    json_put_string(json, "name", node_name);
    json_put_bool(json, "admitted", answer->admitted);
    json_put_integer(json, "copies", (int64_t)answer->copies);
    if (answer->admitted)
        json_put_bool(json, "aligned", answer->aligned);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (words[i].value)
            json_put_string(json, words[i].key, words[i].value);
    certainty_json(json, answer->unknowns);
    unknowns_json(json, "copyUnknowns", answer->copy_unknowns);
    json_close(json, '}');
}

void workloads_json(struct output *out, const struct survey *survey)
{
    struct text *json = &out->text;
    json_line(json);
    json_open(json, "pods", '[');
    for (size_t w = 0; w < survey->workload_count; w++) {
        const struct workload *workload = &survey->workloads[w];
        const berth_pod_info *pod = berth_pod_describe(workload->pod);
        const char *rule;
        json_line(json);
        json_open(json, NULL, '{');
        json_put_string(json, "namespace", pod->namespace_name);
        json_put_string(json, "name", pod->name);
        json_put_integer(json, "copies", (int64_t)workload->copies);
        json_open(json, "unmodelledRules", '[');
        for (size_t i = 0; (rule = berth_pod_unmodelled_rule(workload->pod, i)); i++)
            json_put_string(json, NULL, rule);
        json_close(json, ']');
        json_open(json, "nodes", '[');
        for (size_t i = 0; i < survey->node_count; i++) {
            put_answer(json, survey->nodes[i].name, &workload->answers[i]);
            output_relieve(out);
        }
        json_close(json, ']');
        json_close(json, '}');
    }
    json_close(json, ']');
}
