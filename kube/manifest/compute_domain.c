/* NVIDIA's ComputeDomain, as the ResourceClaimTemplate that its controller makes for the workload's pods. */
#include "base/json_writer.h"
#include "kube/manifest/reader.h"

static void put_template(struct text *json, const char *namespace_name, const char *name)
{
    text_puts(json, "{\"apiVersion\": \"resource.k8s.io/v1\", \"kind\": \"ResourceClaimTemplate\", "
                    "\"spec\": {\"spec\": {\"devices\": {\"requests\": [{\"name\": \"channel\", \"exactly\": "
                    "{\"deviceClassName\": \"compute-domain-default-channel.nvidia.com\"}}]}}}");
    json_open(json, "metadata", '{');
    json_put_string(json, "namespace", namespace_name);
    json_put_string(json, "name", name);
    json_close(json, '}');
    json_close(json, '}');
}

berth_status read_compute_domain(struct input *input, const struct manifest *manifest)
{
    const struct doc_source *source = &input->source;
    const struct doc_node *channel = doc_get(doc_get(manifest->node, "spec"), "channel");
    const char *name = "";
    TRY(input_begin_pod(input, manifest));
    TRY(doc_string(source, doc_get(channel, "resourceClaimTemplate"), "name", &name));
    if (!*name && manifest->event == EVENT_DELETED)
        return BERTH_OK;
    if (!*name)
        return DOC_FAIL(source, manifest->node,
                        "this ComputeDomain has no spec.channel.resourceClaimTemplate.name");
    struct berth_pod *domain = &input->reader->current;
    CLEANUP(text_free) struct text json = {0};
    struct manifest template = {NULL, "ResourceClaimTemplate", manifest->event};
    put_template(&json, domain->info.namespace_name, name);
    if (json.failed)
        return FAIL_MEMORY(source->error);
    TRY(doc_parse_one(source, json.data, json.length, &domain->arena, &template.node));
    return read_dra_object_entry(input, &template);
}
