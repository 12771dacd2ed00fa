/* The life of a berth_config: opened, amended, shared and freed. */
#include "kube/config/config.h"

#include <string.h>

#include "base/sized.h"
#include "kube/config/draft.h"
#include "kube/config/reading.h"

berth_config *config_retain(const berth_config *config)
{
    berth_config *shared = (berth_config *)config;
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

void berth_config_free(berth_config *config)
{
    if (!config || atomic_fetch_sub(&config->references, 1) != 1)
        return;
    arena_free(&config->arena);
    free(config);
}

berth_status problems_hand_over(const berth_error *problems, berth_error *error)
{
    if (error && problems->status != BERTH_OK) {
        error->status = problems->status;
        memcpy(error->message, problems->message, strlen(problems->message) + 1);
    }
    return problems->status;
}

static bool keep_origin(struct policy_origin *origin, struct arena *arena)
{
    berth_id_list *offlined = &origin->offlined_cpus;
    if (origin->page_count &&
        !(origin->pages = arena_copy(arena, origin->pages, origin->page_count * sizeof *origin->pages)))
        return false;
    if (offlined->count &&
        !(offlined->ids = arena_copy(arena, offlined->ids, offlined->count * sizeof *offlined->ids)))
        return false;
    return arena_keep_string(arena, &origin->file) && unknowns_keep(&origin->unknowns, arena);
}

static berth_status build(const struct policy_draft *draft, berth_config **result)
{
    berth_error *error = draft->source->error;
    CLEANUP(berth_config_freep) berth_config *config = calloc(1, sizeof *config);
    if (!config)
        return FAIL_MEMORY(error);
    atomic_init(&config->references, 1);
    if (draft->value_count > MOST_DRAFT_VALUES)
        return FAIL_AT(error, draft->origin.file, 0,
                       "its layers and flags hold more values than the limit of %d", MOST_DRAFT_VALUES);
    config->origin = draft->origin;
    if (draft->out_of_memory || !keep_origin(&config->origin, &config->arena) ||
        !unknowns_add_all(&config->unknowns, &config->arena, config->origin.unknowns))
        return FAIL_MEMORY(error);
    config->file = config->origin.file;
    TRY(config_read_keys(draft->source, &draft->settings, config));
    *result = STEAL(config);
    return BERTH_OK;
}

/* The version becomes a key, so that it is kept when the policy is amended or written. */
static void put_version(struct policy_draft *draft, const berth_config_source *from)
{
    const char *version = from->kubelet_version;
    if (!version && !doc_get(&draft->settings, "kubeletVersion"))
        version = from->node_kubelet_version;
    if (version)
        policy_draft_put(draft, &draft->settings,
                         (struct doc_node){.kind = DOC_STRING, .key = "kubeletVersion", .text = version});
}

berth_status config_open_faulty(const berth_config_source *from, berth_config **config, berth_error *problems)
{
    from = COPY_IN(berth_config_source, from);
    struct doc_source source = {NULL, from->log, problems};
    CLEANUP(policy_draft_free) struct policy_draft draft = {0};
    TRY(policy_draft_layer(&draft, &source, from));
    put_version(&draft, from);
    TRY(build(&draft, config));
    /* What is missing may be the cause of a problem, and a refused policy has no other way to say so. */
    for (size_t i = 0; problems->status != BERTH_OK && i < draft.origin.unknowns.count; i++)
        log_printf(from->log, BERTH_LOG_WARNING, "%s", draft.origin.unknowns.items[i]->message);
    return BERTH_OK;
}

berth_status berth_config_read(const berth_config_source *source, berth_config **config, berth_error *error)
{
    berth_error problems = BERTH_ERROR_INIT;
    CLEANUP(berth_config_freep) berth_config *read = NULL;
    if (config_open_faulty(source, &read, &problems) != BERTH_OK || problems.status != BERTH_OK)
        return problems_hand_over(&problems, error);
    if (read->policy_plugin && COPY_IN(berth_config_source, source)->confined)
        return FAIL_AT(error, read->file, read->topology_policy_line,
                       "the policy is a plugin's, and no code is loaded on the word of a node's files");
    *config = STEAL(read);
    return problems_hand_over(&problems, error);
}

berth_status berth_config_open(const char *path, const berth_log *log, berth_config **config,
                               berth_error *error)
{
    return berth_config_read(&(berth_config_source){sizeof(berth_config_source), path, .log = log}, config,
                             error);
}

berth_status berth_config_parse(const char *name, const char *text, size_t length, const berth_log *log,
                                berth_config **config, berth_error *error)
{
    berth_config_source source = {sizeof source, name, text ? text : "", length, log};
    return berth_config_read(&source, config, error);
}

const char *berth_config_kubelet_version(const berth_config *config)
{
    return config->kubelet_version;
}

static berth_status apply_changes(struct policy_draft *draft, const char *changes)
{
    struct doc_source source = {"changes to the policy", NULL, draft->source->error};
    const struct doc_node *root;
    TRY(doc_parse_one(&source, changes, strlen(changes), &draft->arena, &root));
    if (!root)
        return BERTH_OK;
    TRY(doc_expect(&source, root, DOC_MAP));
    for (EACH_OF(item, root->items, root->count)) {
        /* There is no log to warn in, and the change would silently do nothing. */
        const char *meant = config_near_key(item->key);
        if (meant)
            return DOC_FAIL(&source, item, "unknown key \"%s\"; did you mean \"%s\"?", item->key, meant);
        set_lines(item, 0); /* its lines are not those of the policy's file */
        if (config_is_key(item->key))
            policy_draft_put(draft, &draft->settings, *item);
    }
    return BERTH_OK;
}

berth_status berth_config_amend(const berth_config *config, const char *changes, berth_config **amended,
                                berth_error *error)
{
    berth_error problems = BERTH_ERROR_INIT;
    struct doc_source source = {config->file, NULL, &problems};
    CLEANUP(policy_draft_free)
    struct policy_draft draft = {&source, .settings = *config->settings, .origin = config->origin};
    CLEANUP(berth_config_freep) berth_config *read = NULL;
    if (apply_changes(&draft, changes) == BERTH_OK && build(&draft, &read) == BERTH_OK &&
        problems.status == BERTH_OK)
        *amended = STEAL(read);
    return problems_hand_over(&problems, error);
}
