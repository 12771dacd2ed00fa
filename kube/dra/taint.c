/* Reads taints, tolerations and DeviceTaintRules. */
#include "kube/dra/reader.h"

berth_status dra_read_taint(struct dra_reader *reader, const struct doc_node *node, void *item)
{
    struct dra_taint *taint = item;
    taint->value = "";
    TRY(dra_require_string(reader, node, "key", &taint->key));
    TRY(dra_read_string(reader, node, "value", &taint->value));
    return dra_require_string(reader, node, "effect", &taint->effect);
}

berth_status dra_read_toleration(struct dra_reader *reader, const struct doc_node *node, void *item)
{
    struct dra_taint *toleration = item;
    const char *operation = "Equal";
    *toleration = (struct dra_taint){"", "", ""};
    doc_warn_near_misses(reader->source, node, WORDS("key", "operator", "value", "effect"));
    TRY(dra_read_string(reader, node, "key", &toleration->key));
    TRY(dra_read_string(reader, node, "value", &toleration->value));
    TRY(dra_read_word(reader, node, "effect", WORDS("NoSchedule", "NoExecute", "None"), &toleration->effect));
    TRY(dra_read_word(reader, node, "operator", WORDS("Equal", "Exists"), &operation));
    if (strcmp(operation, "Exists") == 0)
        toleration->value = NULL;
    return BERTH_OK;
}

berth_status dra_read_taint_rule(struct dra_reader *reader, const struct doc_node *document,
                                 berth_object *object)
{
    struct dra_taint_rule *rule = &object->taint_rule;
    const struct doc_node *spec, *taint, *selector = NULL;
    const char *unsupported = NULL;
    TRY(dra_require_map(reader, document, "spec", &spec));
    doc_warn_near_misses(reader->source, spec, WORDS("deviceSelector", "taint"));
    TRY(dra_require_map(reader, spec, "taint", &taint));
    TRY(dra_read_taint(reader, taint, &rule->taint));
    TRY(doc_map(reader->source, spec, "deviceSelector", &selector));
    if (!selector)
        doc_warn(reader->source, spec,
                 "without a deviceSelector, the rule taints every device, as in the scheduler");
    doc_warn_near_misses(reader->source, selector,
                         WORDS("driver", "pool", "device", "deviceClassName", "selectors"));
    TRY(dra_read_string(reader, selector, "driver", &rule->driver));
    TRY(dra_read_string(reader, selector, "pool", &rule->pool));
    TRY(dra_read_string(reader, selector, "device", &rule->device));
    TRY(dra_read_string(reader, selector, "deviceClassName", &rule->class_name));
    struct dra_reader of_selectors = *reader;
    of_selectors.unsupported = &unsupported;
    TRY(dra_read_selectors(&of_selectors, selector, &rule->selectors));
    return unsupported ? DOC_FAIL(reader->source, selector, "%s", unsupported) : BERTH_OK;
}
