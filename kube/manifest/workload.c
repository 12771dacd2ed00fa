/* Turns a workload's templates into groups of pods, and finds the template of Kubernetes' own kinds. */
#include "kube/manifest/workload.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "kube/manifest/pod_object.h"

enum {
    LONGEST_LABEL = 63
};

void workload_free(struct workload *workload)
{
    arena_free(&workload->arena);
}

berth_status workload_add_template(struct workload *workload, struct pod_template template)
{
    struct pod_template *added = ARENA_PUSH(&workload->arena, workload->templates, workload->template_count);
    if (!added)
        return FAIL_MEMORY(workload->input->source.error);
    *added = template;
    return BERTH_OK;
}

static int64_t pod_count_of(const struct workload *workload)
{
    int64_t count = 0;
    for (size_t i = 0; i < workload->template_count; i++)
        count += workload->templates[i].count;
    return count;
}

berth_status workload_read_parallelism(const struct doc_source *source, const struct doc_node *map,
                                       int64_t *count)
{
    int64_t completions = INT32_MAX;
    TRY(doc_integer(source, map, "parallelism", 0, INT32_MAX, count));
    TRY(doc_integer(source, map, "completions", 0, INT32_MAX, &completions));
    *count = MIN(*count, completions);
    return BERTH_OK;
}

static void put_label(struct text *text, const char *word)
{
    for (size_t i = 0; word[i] && i < LONGEST_LABEL; i++) {
        char letter = word[i] >= 'A' && word[i] <= 'Z' ? (char)(word[i] - 'A' + 'a') : word[i];
        bool allowed = (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9');
        text_append(text, allowed ? &letter : "-", 1);
    }
}

/* A StatefulSet's pods have their real names; others have the kind in theirs, where a cluster puts a hash. */
static char *make_name_prefix(const struct workload *workload, const berth_pod_info *info, const char *role)
{
    CLEANUP(text_free) struct text name_prefix = {0}, kind = {0};
    text_printf(&name_prefix, "%s/%s", info->namespace_name, info->name);
    text_puts(&kind, "-");
    put_label(&kind, workload->manifest->kind);
    bool named_so =
        name_prefix.length > kind.length &&
        strcmp(text_string(&name_prefix) + name_prefix.length - kind.length, text_string(&kind)) == 0;
    if (!named_so && strcmp(workload->manifest->kind, "StatefulSet") != 0)
        text_puts(&name_prefix, text_string(&kind));
    if (role) {
        text_puts(&name_prefix, "-");
        put_label(&name_prefix, role);
    }
    char *kept =
        name_prefix.failed || kind.failed
            ? NULL
            : arena_alloc(&workload->input->reader->arena, name_prefix.length + NAME_PREFIX_SUFFIX_SIZE);
    return kept ? memcpy(kept, name_prefix.data, name_prefix.length + 1) : NULL;
}

static berth_status read_template(const struct workload *workload, const struct doc_node *spec,
                                  struct text *json)
{
    static const char *const keys[] = {"labels", "annotations", NULL};
    const struct doc_source *source = &workload->input->source;
    const struct doc_node *whole = strcmp(spec->key, "spec") == 0 ? spec->parent : spec, *metadata = NULL;
    TRY(doc_map(source, whole, "metadata", &metadata));
    doc_warn_near_misses(source, metadata, keys);
    doc_write_json(whole, json);
    return pod_read_spec(source, metadata, spec, workload->is_custom, &workload->input->reader->current);
}

static berth_status read_group(const struct workload *workload, const struct pod_template *template,
                               struct pod_group *group)
{
    struct input *input = workload->input;
    struct berth_pod *pod = &input->reader->current;
    CLEANUP(text_free) struct text identity = {0};
    *pod = (struct berth_pod){.info = pod->info, .arena = pod->arena, .volumes.wanted = pod->volumes.wanted};
    pod->info.uid = NULL;
    TRY(template->build ? template->build(workload, template, pod)
                        : read_template(workload, template->spec, &identity));
    if (template->build)
        text_printf(&identity, "%" PRIx64, pod_digest_spec(pod));
    char digest[UID_SIZE];
    derive_uid("", "", text_string(&identity), digest);
    group->digest = arena_strdup(&input->reader->arena, digest);
    if (identity.failed || !group->digest)
        return FAIL_MEMORY(input->source.error);
    return input_keep_pod(input, group);
}

static bool has_finished(const struct doc_node *object)
{
    const struct doc_node *status = doc_get(object, "status");
    for (EACH_CHILD(condition, doc_get(status, "conditions")))
        if (field_is(condition, "status", "True") &&
            is_one_of(text_at(condition, "type"), WORDS("Complete", "Completed", "Succeeded", "Failed")))
            return true;
    return field_is(object, "kind", "VirtualMachineInstance") && has_terminal_phase(status);
}

static void note_workload(const struct workload *workload, const struct entry *entry)
{
    struct input *input = workload->input;
    const berth_pod_info *info = &input->reader->current.info;
    const char *file = input->source.file, *kind = workload->manifest->kind;
    int64_t pod_count = pod_count_of(workload);
    if (entry->event != EVENT_NONE || !workload->template_count)
        return;
    if (entry->ended)
        input_note(input, "%s: skipped %s %s, which has finished", file, kind, info->name);
    else if (workload->is_custom)
        input_note(
            input,
            "%s: %s is not a kind that berth knows; by its shape, %s has %zu pod template%s for %d pod%s",
            file, kind, info->name, workload->template_count, workload->template_count == 1 ? "" : "s",
            (int)pod_count, pod_count == 1 ? "" : "s");
    else if (!pod_count && !entry->owner && !input->reader->one_pod_each)
        input_note(input, "%s: %s %s is scaled to no pods", file, kind, info->name);
}

berth_status workload_add_entry(const struct workload *workload)
{
    struct input *input = workload->input;
    if (pod_count_of(workload) > MAX_WORKLOAD_PODS)
        return DOC_FAIL(&input->source, workload->manifest->node,
                        "this %.64s has more than the limit of %d pods from one workload",
                        workload->manifest->kind, MAX_WORKLOAD_PODS);
    berth_reader *reader = input->reader;
    const berth_pod_info *info = &reader->current.info;
    struct entry *entry = workload->manifest->entry;
    if (!entry)
        entry = entry_add(reader, ENTRY_WORKLOAD, workload->manifest->event);
    if (!entry ||
        !(entry->key =
              entry_key(&reader->arena, workload->manifest->kind, info->namespace_name, info->name)) ||
        !(entry->groups = ARENA_NEW(&reader->arena, struct pod_group, workload->template_count)))
        return FAIL_MEMORY(input->source.error);
    TRY(entry_read_metadata(input, workload->manifest, entry));
    entry->ended |= has_finished(workload->manifest->node);
    entry->group_count = 0;
    entry->kept = workload->kept;
    entry->unread = NULL;
    if (workload->unread.message &&
        !(entry->unread = arena_copy(&reader->arena, &workload->unread, sizeof workload->unread)))
        return FAIL_MEMORY(input->source.error);
    for (size_t i = 0; i < workload->template_count; i++) {
        const struct pod_template *template = &workload->templates[i];
        struct pod_group *group = &entry->groups[entry->group_count++];
        group->first = (uint32_t)workload->first;
        group->count = (uint32_t) template->count;
        group->name_prefix = make_name_prefix(workload, info, template->role);
        if (!group->name_prefix)
            return FAIL_MEMORY(input->source.error);
        if (!entry->ended)
            TRY(read_group(workload, template, group));
    }
    note_workload(workload, entry);
    return BERTH_OK;
}

/* Moves from a map to the spec of its template under `key`; NULL when there is none. */
static berth_status enter_template(const struct doc_source *source, const char *key,
                                   const struct doc_node **map)
{
    static const char *const template_keys[] = {"metadata", "spec", NULL};
    const char *const keys[] = {key, "replicas", "parallelism", "completions", "ordinals", NULL};
    const struct doc_node *template = NULL;
    doc_warn_near_misses(source, *map, keys);
    TRY(doc_map(source, *map, key, &template));
    doc_warn_near_misses(source, template, template_keys);
    *map = NULL;
    return doc_map(source, template, "spec", map);
}

berth_status read_workload_entry(struct input *input, const struct manifest *manifest)
{
    const struct doc_source *source = &input->source;
    CLEANUP(workload_free) struct workload workload = {input, manifest};
    bool is_cron = strcmp(manifest->kind, "CronJob") == 0;
    struct pod_template template = {.count = 1};
    TRY(input_begin_pod(input, manifest));
    TRY(doc_map(source, manifest->node, "spec", &template.spec));
    if (is_cron)
        TRY(enter_template(source, "jobTemplate", &template.spec));
    if (is_cron || strcmp(manifest->kind, "Job") == 0)
        TRY(workload_read_parallelism(source, template.spec, &template.count));
    else if (strcmp(manifest->kind, "DaemonSet") != 0)
        TRY(doc_integer(source, template.spec, "replicas", 0, INT32_MAX, &template.count));
    TRY(doc_integer(source, doc_get(template.spec, "ordinals"), "start", 0, INT32_MAX, &workload.first));
    TRY(enter_template(source, "template", &template.spec));
    if (!template.spec && manifest->event != EVENT_DELETED)
        return DOC_FAIL(source, manifest->node, "this %s has no spec.%stemplate.spec", manifest->kind,
                        is_cron ? "jobTemplate.spec." : "");
    TRY(workload_add_template(&workload, template));
    return workload_add_entry(&workload);
}
