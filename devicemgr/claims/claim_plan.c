/* Begins a plan: finds the pod's claims, templates and classes, and sets aside all that a search needs.
 * A function that returns bool gives false when out of memory. */
#include "devicemgr/claims/claim_plan.h"

enum {
    NAME_SUFFIX_LENGTH = 5,
    MAX_NAME_STEM = 57
};

static void obstruct(struct claim_plan *plan, struct fault fault)
{
    if (!plan->obstacle.entry)
        plan->obstacle = fault;
}

static bool find_object(struct claim_plan *plan, enum dra_kind kind, const char *name,
                        const struct known_object **known)
{
    const char *namespace_name = plan->pod->info.namespace_name;
    char *key = arena_alloc(plan->arena, strlen(namespace_name) + strlen(name) + 2);
    if (!key)
        return false;
    stpcpy(stpcpy(stpcpy(key, namespace_name), "/"), name);
    *known = store_find(plan->store, kind, key);
    return true;
}

static void share_hold(struct claim_plan *plan, struct planned_claim *claim, const struct claim_hold *hold)
{
    claim->allocation = hold->allocation;
    if (strcmp(hold->allocation->claim_name, claim->name) != 0 ||
        strcmp(hold->namespace_name, plan->pod->info.namespace_name) != 0)
        obstruct(plan,
                 (struct fault){CLAIM_INVALID, claim->entry, .detail = "another claim has the same UID"});
    else if (hold->user_count >= DRA_MAX_USERS && !hold_has_user(hold, plan->pod->info.uid))
        obstruct(plan,
                 (struct fault){CLAIM_UNAVAILABLE, claim->entry, .detail = "it has 256 users, the limit"});
}

/* A claim that arrived allocated and has lost its last user gets the same devices again, if they are free. */
static void use_claim(struct claim_plan *plan, struct planned_claim *claim, const struct known_object *known)
{
    const struct dra_claim *spec = &known->object->claim;
    claim->name = known->object->name;
    claim->uid = known->uid;
    if (table_get(&plan->store->holds, claim->uid))
        return; /* other pods use the claim, and this one shares their devices */
    bool is_own = known == table_get(&plan->store->objects[DRA_CLAIM], known->object->key);
    if (spec->allocation && dra_match_node(&spec->allocated_for, plan->store->node_name) == DRA_OTHER_NODE)
        obstruct(plan, (struct fault){CLAIM_UNAVAILABLE, claim->entry,
                                      .detail = "it is allocated for another node"});
    else if (spec->allocation &&
             ((known->is_counted && is_own) || catalog_has_room_for(plan->catalog, spec->allocation)))
        claim->allocation = spec->allocation;
    else if (spec->allocation && !spec->request_count)
        obstruct(plan, (struct fault){CLAIM_UNAVAILABLE, claim->entry,
                                      .detail = "another claim has its devices now"});
    else
        claim->spec = spec;
    claim->reclaims = claim->allocation && !(known->is_counted && is_own);
}

/* As Kubernetes names it, but with a suffix that is the same for the same pod. */
static const char *generate_name(struct claim_plan *plan, const struct planned_claim *claim)
{
    const char *pod_name = plan->pod->info.name;
    const char *entry = claim_is_extended(claim) ? "extended-resources" : claim->entry;
    char *name = arena_alloc(plan->arena, strlen(pod_name) + strlen(entry) + NAME_SUFFIX_LENGTH + 3);
    if (!name)
        return NULL;
    char *end = stpcpy(stpcpy(stpcpy(name, pod_name), "-"), entry);
    end = name + utf8_offset((struct cel_string){name, (size_t)(end - name)}, MAX_NAME_STEM);
    *end++ = '-';
    *(char *)mempcpy(end, claim->uid, NAME_SUFFIX_LENGTH) = '\0';
    return name;
}

static bool use_template(struct claim_plan *plan, struct planned_claim *claim, const struct pod_claim *entry)
{
    const struct known_object *template;
    char *uid = arena_alloc(plan->arena, UID_SIZE);
    if (!uid || !find_object(plan, DRA_TEMPLATE, entry->template_name, &template))
        return false;
    if (!template && !claim_is_extended(claim)) {
        obstruct(plan, (struct fault){CLAIM_MISSING_TEMPLATE, entry->name, entry->template_name});
        return true;
    }
    derive_uid("ResourceClaimTemplate", plan->pod->info.uid, entry->name, uid);
    claim->uid = uid;
    claim->spec = claim_is_extended(claim) ? plan->pod->extended_claim.spec : &template->object->claim;
    claim->name = entry->generated_name ? entry->generated_name : generate_name(plan, claim);
    return claim->name != NULL;
}

static struct planned_request *add_request(struct claim_plan *plan, struct planned_claim *claim,
                                           const char *name, size_t length)
{
    struct planned_request *request = ARENA_PUSH(plan->arena, plan->requests, plan->request_count);
    char *full_name = arena_alloc(plan->arena, strlen(claim->entry) + length + 2);
    if (!request || !full_name)
        return NULL;
    char *own_name = stpcpy(stpcpy(full_name, claim->entry), "/");
    *(char *)mempcpy(own_name, name, length) = '\0';
    request->claim = claim;
    request->name = own_name;
    request->full_name = full_name;
    const struct extended_claim *extended = &plan->pod->extended_claim;
    for (size_t i = 0; claim_is_extended(claim) && i < extended->mapping_count; i++) {
        if (strcmp(extended->mappings[i].request, own_name) == 0)
            request->full_name = extended->mappings[i].resource;
    }
    claim->request_count++;
    return request;
}

static bool add_allocated_requests(struct claim_plan *plan, struct planned_claim *claim)
{
    for (size_t i = 0; i < claim->allocation->device_count; i++) {
        const berth_claimed_device *device = claim->allocation->devices[i];
        size_t index = catalog_find(plan->catalog, device), request = claim->first_request;
        if (index != NO_DEVICE && !device->admin_access && !device->share_id)
            bits_set(plan->owned, index);
        while (request < plan->request_count &&
               !dra_is_of_request(device->request, plan->requests[request].name))
            request++;
        if (request == plan->request_count &&
            !add_request(plan, claim, device->request, strcspn(device->request, "/")))
            return false;
    }
    return true;
}

static bool add_subrequests(struct claim_plan *plan, struct planned_request *request,
                            const struct dra_request *request_spec)
{
    if (!(request->subrequests = ARENA_NEW(plan->arena, struct subrequest, request_spec->alternative_count)))
        return false;
    for (size_t i = 0; i < request_spec->alternative_count; i++) {
        const struct dra_alternative *spec = &request_spec->alternatives[i];
        const struct known_object *known = store_find(plan->store, DRA_CLASS, spec->class_name);
        if (!known) {
            obstruct(plan, (struct fault){CLAIM_MISSING_CLASS, request->claim->entry, spec->class_name,
                                          .request_name = request_spec->name});
            return true;
        }
        request->subrequests[request->subrequest_count++] =
            (struct subrequest){spec, &known->object->device_class};
    }
    return true;
}

static bool add_requests(struct claim_plan *plan, struct planned_claim *claim)
{
    const struct claim_hold *hold = claim->uid ? table_get(&plan->store->holds, claim->uid) : NULL;
    if (hold)
        share_hold(plan, claim, hold);
    claim->first_request = plan->request_count;
    if (claim->allocation) {
        claim->spec = NULL;
        return add_allocated_requests(plan, claim);
    }
    for (size_t i = 0; claim->spec && i < claim->spec->request_count; i++) {
        const struct dra_request *spec = &claim->spec->requests[i];
        struct planned_request *request = add_request(plan, claim, spec->name, strlen(spec->name));
        if (!request || !add_subrequests(plan, request, spec))
            return false;
    }
    return true;
}

static bool add_claims(struct claim_plan *plan)
{
    CLEANUP(table_free) struct table named = {0};
    for (size_t i = 0; i < plan->pod->claim_count; i++) {
        const struct pod_claim *entry = &plan->pod->claims[i];
        const char *name = entry->claim_name ? entry->claim_name : entry->generated_name;
        const struct known_object *known = NULL;
        if (name && !find_object(plan, DRA_CLAIM, name, &known))
            return false;
        if (known && (plan->entries[i] = table_get(&named, name)))
            continue;
        struct planned_claim *claim = plan->entries[i] = ARENA_NEW(plan->arena, struct planned_claim, 1);
        if (!claim || (known && !table_put(&named, name, claim)))
            return false;
        claim->entry = entry->name;
        if (known)
            use_claim(plan, claim, known);
        else if (entry->claim_name)
            obstruct(plan, (struct fault){CLAIM_MISSING_CLAIM, entry->name, entry->claim_name});
        else if (!use_template(plan, claim, entry))
            return false;
        if (!add_requests(plan, claim))
            return false;
    }
    return true;
}

/* Not zeroed. */
static uint64_t *new_sets(struct claim_plan *plan, size_t count)
{
    return arena_alloc(plan->arena, count * plan->catalog->words * sizeof(uint64_t));
}

static bool allocate_claim_sets(struct claim_plan *plan, struct planned_claim *claim)
{
    claim->constraints = ARENA_NEW(plan->arena, struct constraint, claim->spec->constraint_count);
    if (!claim->constraints || !(claim->taken = new_sets(plan, 1)))
        return false;
    for (size_t i = 0; i < claim->spec->constraint_count; i++) {
        struct constraint *constraint = &claim->constraints[i];
        constraint->grouping =
            catalog_grouping(plan->catalog, claim->spec->constraints[i].attribute, plan->arena);
        constraint->distinct = claim->spec->constraints[i].distinct;
        constraint->members = new_sets(plan, 1);
        constraint->untried = new_sets(plan, 1);
        if (!constraint->grouping || !constraint->members || !constraint->untried)
            return false;
    }
    return true;
}

static bool allocate_sets(struct claim_plan *plan)
{
    for (size_t i = 0; i < plan->request_count; i++) {
        struct planned_request *request = &plan->requests[i];
        if (request->subrequest_count &&
            (!(request->candidates = new_sets(plan, most_devices(request))) ||
             !(request->reach = new_sets(plan, 1)) || !(request->choices = new_sets(plan, 1)) ||
             (!request->claim->taken && !allocate_claim_sets(plan, request->claim))))
            return false;
    }
    plan->taken = new_sets(plan, 1);
    plan->spare = new_sets(plan, 1);
    plan->matched = new_sets(plan, 1);
    plan->owners = arena_alloc(plan->arena, plan->catalog->count * sizeof *plan->owners);
    plan->counts = arena_alloc(plan->arena, (plan->catalog->count + 1) * sizeof *plan->counts);
    plan->part = ARENA_NEW(plan->arena, struct planned_request *, plan->request_count);
    plan->by_component = ARENA_NEW(plan->arena, struct planned_request *, plan->request_count);
    return plan->by_component && plan->taken && plan->spare && plan->matched && plan->owners &&
           plan->counts && plan->part;
}

void claim_plan_count_allocations(struct claim_plan *plan, int change)
{
    for (size_t i = 0; plan->catalog->has_metered && i < plan->pod->claim_count; i++) {
        const struct planned_claim *claim = plan->entries[i];
        bool is_first_use = claim->entry == plan->pod->claims[i].name;
        if (is_first_use && claim->allocation && (plan->ignores_holds || claim->reclaims))
            catalog_count_user(plan->catalog, claim->allocation, plan->ignores_holds ? CHOSEN : HELD, change);
    }
}

berth_status claim_plan_begin(struct claim_store *store, const berth_pod *pod, struct arena *arena,
                              struct claim_plan **plan, berth_error *error)
{
    if (!pod->claim_count) {
        *plan = NULL;
        return BERTH_OK;
    }
    struct catalog *catalog = store_catalog(store);
    struct claim_plan *made = ARENA_NEW(arena, struct claim_plan, 1);
    if (!catalog || !made)
        return FAIL_MEMORY(error);
    *made = (struct claim_plan){store,
                                catalog,
                                pod,
                                arena,
                                ARENA_NEW(arena, struct planned_claim *, pod->claim_count),
                                .owned = catalog_new_set(catalog, arena)};
    if (!made->entries || !made->owned || !add_claims(made) || !claim_plan_validate(made) ||
        (!made->obstacle.entry && !allocate_sets(made)))
        return FAIL_MEMORY(error);
    *plan = made;
    return BERTH_OK;
}

size_t claim_plan_request_count(const struct claim_plan *plan)
{
    return plan->request_count;
}

bool claim_plan_mark_uses(struct claim_plan *plan, uint64_t *used)
{
    CLEANUP(table_free) struct table entries = {0};
    for (size_t i = 0; i < plan->pod->claim_count; i++) {
        if (!table_put(&entries, plan->pod->claims[i].name, plan->entries[i]))
            return false;
    }
    for (EACH_OF(container, plan->pod->containers, plan->pod->container_count)) {
        for (EACH_OF(use, container->claim_uses, container->claim_use_count)) {
            const struct planned_claim *claim = table_get(&entries, use->claim);
            for (size_t i = 0; claim && i < claim->request_count; i++) {
                if (!use->request ||
                    dra_is_of_request(use->request, plan->requests[claim->first_request + i].name))
                    bits_set(used, claim->first_request + i);
            }
        }
        used += bits_words(plan->request_count);
    }
    return true;
}

const char *claim_plan_request_name(const struct claim_plan *plan, size_t request)
{
    return plan->requests[request].full_name;
}
