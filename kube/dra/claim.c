/* Reads the spec of a ResourceClaim, or the one in a template. */
#include "base/text.h"
#include "kube/dra/reader.h"

static berth_status read_amount(struct dra_reader *reader, const struct doc_node *node,
                                struct dra_alternative *alternative)
{
    const char *mode = "ExactCount";
    int64_t count = 0;
    TRY(dra_read_string(reader, node, "allocationMode", &mode));
    TRY(doc_integer(reader->source, node, "count", 0, INT64_MAX, &count));
    if (strcmp(mode, "All") == 0)
        return count ? DOC_FAIL(reader->source, doc_get(node, "count"),
                                "count cannot go with allocationMode All")
                     : BERTH_OK;
    alternative->count = (uint32_t)MIN(MAX(count, 1), INT32_MAX);
    if (strcmp(mode, "ExactCount") == 0)
        return BERTH_OK;
    return dra_unsupported(reader,
                           "request %s has the unknown allocationMode %s; berth knows ExactCount and All",
                           alternative->name, mode);
}

static berth_status read_needs(struct dra_reader *reader, const struct doc_node *node,
                               struct dra_alternative *alternative)
{
    const struct doc_node *capacity = NULL, *tolerations = doc_get(node, "tolerations");
    TRY(DRA_READ_LIST(reader, node, "tolerations", DRA_MAX_TAINTS, dra_read_toleration,
                      alternative->tolerations.items, alternative->tolerations.count));
    TRY(doc_map(reader->source, node, "capacity", &capacity));
    bool has_values = capacity && strcmp(dra_other_key(capacity, ""), "none") != 0;
    if (has_values && !doc_get(capacity, "requests"))
        TRY(dra_forgive_saved(reader,
                              DOC_FAIL(reader->source, capacity, "amounts go under capacity.requests")));
    TRY(dra_forgive_saved(reader,
                          dra_read_quantities(reader, capacity, "requests", false, &alternative->capacity)));
    if (!tolerations && !capacity)
        return BERTH_OK;
    CLEANUP(text_free) struct text needs = {0};
    if (tolerations)
        doc_write_json(tolerations, &needs);
    if (capacity)
        doc_write_json(capacity, &needs);
    alternative->needs = needs.failed ? NULL : arena_strdup(reader->arena, text_string(&needs));
    return alternative->needs ? BERTH_OK : FAIL_MEMORY(reader->source->error);
}

static berth_status read_request_fields(struct dra_reader *reader, const struct doc_node *node,
                                        struct dra_alternative *alternative)
{
    doc_warn_near_misses(reader->source, node,
                         WORDS("name", "deviceClassName", "selectors", "allocationMode", "count",
                               "adminAccess", "tolerations", "capacity"));
    TRY(dra_require_string(reader, node, "deviceClassName", &alternative->class_name));
    TRY(dra_read_selectors(reader, node, &alternative->selectors));
    TRY(read_amount(reader, node, alternative));
    TRY(doc_bool(reader->source, node, "adminAccess", &alternative->admin_access));
    return read_needs(reader, node, alternative);
}

/* Of an item of a list, which must differ from those before it. */
static berth_status read_name(struct dra_reader *reader, const struct doc_node *node, const char **name)
{
    TRY(dra_require_string(reader, node, "name", name));
    if (strchr(*name, '/'))
        return DOC_FAIL(reader->source, node, "the name %s cannot have a slash", *name);
    for (const struct doc_node *earlier = node->parent->items; earlier < node; earlier++) {
        if (strcmp(doc_get(earlier, "name")->text, *name) == 0)
            return DOC_FAIL(reader->source, node, "the name %s is used twice", *name);
    }
    return BERTH_OK;
}

static berth_status read_alternative(struct dra_reader *reader, const struct doc_node *node, void *item)
{
    struct dra_alternative *alternative = item;
    const char *name;
    TRY(read_name(reader, node, &name));
    if (!(alternative->name = arena_printf(reader->arena, "%s/%s", reader->request, name)))
        return FAIL_MEMORY(reader->source->error);
    TRY(read_request_fields(reader, node, alternative));
    return alternative->admin_access
               ? DOC_FAIL(reader->source, node, "adminAccess cannot go with firstAvailable")
               : BERTH_OK;
}

/* Where this version has the fields of a plain request; `exact` stays NULL for another kind. */
static berth_status find_exact(struct dra_reader *reader, const struct doc_node *node,
                               const struct doc_node **exact)
{
    TRY(doc_map(reader->source, node, "exactly", exact));
    const struct doc_node *inline_field = NULL;
    for (const char *const *key =
             WORDS("deviceClassName", "selectors", "allocationMode", "count", "adminAccess");
         *key && !inline_field; key++)
        inline_field = doc_get(node, *key);
    if (reader->version == DRA_V1)
        return inline_field ? DOC_FAIL(reader->source, inline_field,
                                       "%s goes under exactly; only v1beta1 has it here", inline_field->key)
                            : BERTH_OK;
    if (*exact)
        return DOC_FAIL(reader->source, *exact, "v1beta1 has no exactly; move its fields up one level");
    const struct doc_node *class_name = doc_get(node, "deviceClassName");
    if (doc_get(node, "firstAvailable") ? class_name && class_name->text && *class_name->text
                                        : inline_field != NULL)
        *exact = node;
    return BERTH_OK;
}

static berth_status read_request(struct dra_reader *reader, const struct doc_node *node, void *item)
{
    struct dra_request *request = item;
    const struct doc_node *exact = NULL;
    doc_warn_near_misses(reader->source, node, WORDS("name", "exactly", "firstAvailable"));
    TRY(read_name(reader, node, &request->name));
    reader->request = request->name;
    TRY(find_exact(reader, node, &exact));
    TRY(DRA_READ_LIST(reader, node, "firstAvailable", DRA_MAX_ALTERNATIVES, read_alternative,
                      request->alternatives, request->alternative_count));
    if (request->alternative_count)
        return exact ? DOC_FAIL(reader->source, node,
                                "a request with firstAvailable cannot name a class itself")
                     : BERTH_OK;
    if (!exact)
        return dra_unsupported(
            reader, "request %s is of an unknown kind (%s); berth knows exactly and firstAvailable",
            request->name, dra_other_key(node, "name"));
    if (!(request->alternatives = ARENA_NEW(reader->arena, struct dra_alternative, 1)))
        return FAIL_MEMORY(reader->source->error);
    request->alternative_count = 1;
    request->alternatives->name = request->name;
    return read_request_fields(reader, exact, request->alternatives);
}

static bool has_request(const struct dra_claim *claim, const char *name)
{
    for (size_t i = 0; i < claim->request_count; i++) {
        const struct dra_request *request = &claim->requests[i];
        bool found = strcmp(request->name, name) == 0;
        for (size_t j = 0; j < request->alternative_count; j++)
            found |= strcmp(request->alternatives[j].name, name) == 0;
        if (found)
            return true;
    }
    return false;
}

static berth_status check_references(struct dra_reader *reader, const struct doc_node *node,
                                     const struct dra_claim *claim, struct dra_names requests)
{
    for (size_t i = 0; i < requests.count; i++) {
        if (!has_request(claim, requests.items[i]))
            return DOC_FAIL(reader->source, &doc_get(node, "requests")->items[i],
                            "the claim has no request %s", requests.items[i]);
    }
    return BERTH_OK;
}

static berth_status read_constraint(struct dra_reader *reader, const struct doc_node *node, void *item)
{
    struct dra_constraint *constraint = item;
    struct dra_claim *claim = reader->claim;
    struct dra_names requests = {0};
    doc_warn_near_misses(reader->source, node, WORDS("requests", "matchAttribute", "distinctAttribute"));
    TRY(dra_read_names(reader, node, "requests", &requests));
    TRY(check_references(reader, node, claim, requests));
    for (size_t i = 0; i < claim->request_count; i++) {
        for (size_t j = 0; j < claim->requests[i].alternative_count; j++) {
            if (dra_applies_to(requests, &claim->requests[i].alternatives[j]))
                claim->requests[i].alternatives[j].constraints |= UINT32_C(1) << (node - node->parent->items);
        }
    }
    constraint->distinct = doc_get(node, "distinctAttribute");
    if (constraint->distinct && doc_get(node, "matchAttribute"))
        return dra_unsupported(reader, "a constraint has both matchAttribute and distinctAttribute");
    TRY(dra_read_string(reader, node, constraint->distinct ? "distinctAttribute" : "matchAttribute",
                        &constraint->attribute));
    if (constraint->attribute)
        return BERTH_OK;
    return dra_unsupported(
        reader, "a constraint is of an unknown kind (%s); berth knows matchAttribute and distinctAttribute",
        dra_other_key(node, "requests"));
}

berth_status dra_read_claim_spec(struct dra_reader *reader, const struct doc_node *spec,
                                 struct dra_claim *claim)
{
    if (reader->version == DRA_V1ALPHA2)
        return dra_unsupported(reader, "a v1alpha2 claim must arrive allocated");
    const struct doc_node *devices = NULL;
    if (doc_get(spec, "requests"))
        return DOC_FAIL(reader->source, doc_get(spec, "requests"), "requests goes under devices");
    doc_warn_near_misses(reader->source, spec, WORDS("devices"));
    TRY(doc_map(reader->source, spec, "devices", &devices));
    doc_warn_near_misses(reader->source, devices, WORDS("requests", "constraints", "config"));
    TRY(DRA_READ_LIST(reader, devices, "requests", DRA_MAX_REQUESTS, read_request, claim->requests,
                      claim->request_count));
    reader->claim = claim;
    TRY(DRA_READ_LIST(reader, devices, "constraints", DRA_MAX_CONSTRAINTS, read_constraint,
                      claim->constraints, claim->constraint_count));
    TRY(dra_read_configs(reader, devices, &claim->configs));
    for (size_t i = 0; i < claim->configs.count; i++)
        TRY(check_references(reader, &doc_get(devices, "config")->items[i], claim,
                             claim->configs.items[i].requests));
    return BERTH_OK;
}
