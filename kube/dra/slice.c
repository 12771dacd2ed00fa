/* Reads a ResourceSlice. */
#include "kube/dra/reader.h"

static berth_status read_nodes(struct dra_reader *reader, const struct doc_node *node,
                               struct dra_nodes *nodes)
{
    bool all = false;
    TRY(dra_read_string(reader, node, "nodeName", &nodes->name));
    TRY(dra_read_node_selector(reader, node, "nodeSelector", nodes));
    TRY(doc_bool(reader->source, node, "allNodes", &all));
    if (!!nodes->name + !!nodes->term_count + all > 1)
        return DOC_FAIL(reader->source, node, "only one of nodeName, nodeSelector and allNodes may be set");
    return BERTH_OK;
}

berth_status dra_read_binding_conditions(struct dra_reader *reader, const struct doc_node *node,
                                         struct dra_names *conditions, struct dra_names *failures)
{
    TRY(dra_read_names(reader, node, "bindingConditions", conditions));
    TRY(dra_read_names(reader, node, "bindingFailureConditions", failures));
    if (!conditions->count != !failures->count)
        return DOC_FAIL(reader->source, node, "bindingConditions and bindingFailureConditions go together");
    if (MAX(conditions->count, failures->count) > DRA_MAX_BINDING_CONDITIONS)
        return DOC_FAIL(reader->source, node, "a device has at most %d binding conditions of each kind",
                        DRA_MAX_BINDING_CONDITIONS);
    return BERTH_OK;
}

/* In 1.34 counters stand in their devices' slice, and the limits on their sets are wider. */
static bool has_counters_beside_devices(const struct doc_node *spec)
{
    const struct doc_node *devices = doc_get(spec, "devices");
    return doc_get(spec, "sharedCounters") && devices && devices->count;
}

/* Where this version has the device's fields. Those in the other version's place would be lost. */
static berth_status find_body(struct dra_reader *reader, const struct doc_node *node,
                              const struct doc_node **body)
{
    if (reader->version == DRA_V1) {
        *body = node;
        const struct doc_node *basic = doc_get(node, "basic");
        return basic
                   ? DOC_FAIL(reader->source, basic, "basic belongs to v1beta1; move its fields up one level")
                   : BERTH_OK;
    }
    if (doc_get(node, "attributes") || doc_get(node, "capacity"))
        return DOC_FAIL(reader->source, node,
                        "in v1beta1, a device's attributes and capacity go under basic");
    doc_warn_near_misses(reader->source, node, WORDS("name", "basic"));
    return doc_map(reader->source, node, "basic", body);
}

static berth_status read_device(struct dra_reader *reader, const struct doc_node *node, void *item)
{
    struct dra_device *device = item;
    const struct doc_node *body = NULL;
    reader->unsupported = &device->unsupported;
    TRY(dra_require_string(reader, node, "name", &device->name));
    TRY(find_body(reader, node, &body));
    doc_warn_near_misses(reader->source, body,
                         WORDS("attributes", "capacity", "taints", "nodeName", "nodeSelector", "allNodes",
                               "consumesCounters", "bindingConditions", "bindingFailureConditions",
                               "bindsToNode", "allowMultipleAllocations"));
    TRY(dra_read_device_fields(reader, body, device));
    TRY(DRA_READ_LIST(reader, body, "taints", DRA_MAX_TAINTS, dra_read_taint, device->taints.items,
                      device->taints.count));
    TRY(read_nodes(reader, body, &device->nodes));
    size_t most_sets =
        has_counters_beside_devices(node->parent->parent) ? DRA_MAX_COUNTERS : DRA_MAX_DRAWN_SETS;
    TRY(dra_forgive_saved(
        reader, dra_read_counter_sets(reader, body, "consumesCounters", most_sets, &device->consumes)));
    return dra_forgive_saved(reader, dra_read_binding_conditions(reader, body, &device->binding_conditions,
                                                                 &device->binding_failure_conditions));
}

static berth_status read_counters_and_scope(struct dra_reader *reader, const struct doc_node *spec,
                                            struct dra_slice *slice)
{
    size_t most_sets = has_counters_beside_devices(spec) ? DRA_MAX_COUNTERS : DRA_MAX_COUNTER_SETS;
    TRY(dra_read_counter_sets(reader, spec, "sharedCounters", most_sets, &slice->counter_sets));
    TRY(doc_bool(reader->source, spec, "perDeviceNodeSelection", &slice->per_device_nodes));
    const struct doc_node *all = doc_get(spec, "allNodes");
    if (slice->per_device_nodes &&
        (slice->nodes.name || slice->nodes.term_count || (all && doc_is_true(all))))
        return DOC_FAIL(reader->source, spec,
                        "perDeviceNodeSelection cannot go with nodeName, nodeSelector or allNodes");
    return BERTH_OK;
}

berth_status dra_read_slice(struct dra_reader *reader, const struct doc_node *document, berth_object *object)
{
    struct dra_slice *slice = &object->slice;
    const struct doc_node *spec, *pool;
    TRY(dra_require_map(reader, document, "spec", &spec));
    doc_warn_near_misses(reader->source, spec,
                         WORDS("driver", "pool", "nodeName", "nodeSelector", "allNodes",
                               "perDeviceNodeSelection", "sharedCounters", "devices"));
    TRY(dra_require_string(reader, spec, "driver", &slice->driver));
    TRY(dra_require_map(reader, spec, "pool", &pool));
    doc_warn_near_misses(reader->source, pool, WORDS("name", "generation", "resourceSliceCount"));
    TRY(dra_require_string(reader, pool, "name", &slice->pool));
    TRY(doc_integer(reader->source, pool, "generation", 0, INT64_MAX, &slice->generation));
    TRY(doc_integer(reader->source, pool, "resourceSliceCount", 1, INT64_MAX, &slice->pool_slice_count));
    TRY(read_nodes(reader, spec, &slice->nodes));
    reader->slice = slice;
    reader->unsupported = &slice->unsupported;
    TRY(dra_forgive_saved(reader, read_counters_and_scope(reader, spec, slice)));
    TRY(DRA_READ_LIST(reader, spec, "devices", DRA_MAX_SLICE_DEVICES, read_device, slice->devices,
                      slice->device_count));
    for (size_t i = 0; i < slice->device_count; i++) {
        slice->has_list |= slice->devices[i].has_list;
        slice->must_be_small |= slice->devices[i].taints.count || slice->devices[i].consumes.count;
    }
    return BERTH_OK;
}
