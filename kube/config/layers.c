/* The configuration in force: a file, then its drop-ins, then flags, as the kubelet layers them. */
#include <string.h>
#include <sys/stat.h>

#include "base/document/encoding.h"
#include "kube/config/flags.h"
#include "kube/config/forms.h"
#include "kube/config/reading.h"

/* A pipe or a device is not opened on the word of a file. */
static bool exists(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && (S_ISREG(file.st_mode) || S_ISDIR(file.st_mode));
}

static berth_status read_text(const struct doc_source *source, char **text)
{
    CLEANUP(freep) char *bytes = NULL;
    size_t length;
    TRY(doc_read_file(strcmp(source->file, "standard input") == 0 ? "-" : source->file, &bytes, &length,
                      source->error));
    return encoding_to_utf8(source, bytes, length, text);
}

/* Merges a file that a flag leads to. */
static berth_status merge_file(void *context, const char *path)
{
    struct policy_draft *draft = context;
    const struct doc_source *outer = draft->source;
    const struct form *form = draft->origin.form;
    struct doc_source source = {arena_strdup(&draft->arena, path), outer->log, outer->error};
    CLEANUP(freep) char *text = NULL;
    if (!source.file)
        return FAIL_MEMORY(outer->error);
    TRY(read_text(&source, &text));
    draft->source = &source;
    berth_status status = policy_draft_read(draft, text);
    draft->source = outer;
    draft->origin.form = form;
    return status;
}

/* The kubelet adds its default thresholds as it loads --config, so a drop-in adds to them and a flag replaces
 * them. Without that file there are none. */
static void settle_eviction(struct policy_draft *draft)
{
    static const char *const defaults[][2] = {{"memory.available", "100Mi"},
                                              {"nodefs.available", "10%"},
                                              {"nodefs.inodesFree", "5%"},
                                              {"imagefs.available", "15%"},
                                              {"imagefs.inodesFree", "5%"}};
    const struct doc_node *given = doc_get(&draft->settings, "evictionHard"),
                          *merges = doc_get(&draft->settings, "mergeDefaultEvictionSettings");
    if (!draft->has_file || (given && (given->kind != DOC_MAP || !merges || !doc_is_true(merges))))
        return;
    struct doc_node thresholds = {DOC_MAP, given ? given->line : 0, "evictionHard"};
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        policy_draft_put(draft, &thresholds,
                         (struct doc_node){DOC_STRING, 0, defaults[i][0], defaults[i][1]});
    if (given)
        policy_draft_patch(draft, &thresholds, given);
    policy_draft_put(draft, &draft->settings, thresholds);
}

/* Where the file or folder that a flag names is now; NULL if it is not to be found. A node's files are often
 * copied together, so one of the same name beside the flags comes first. */
static const char *locate(struct policy_draft *draft, const berth_config_source *from, const char *named)
{
    if (from->root)
        return policy_draft_kept(
            draft, arena_printf(&draft->arena, "%s%s%s", from->root, *named == '/' ? "" : "/", named));
    if (from->text || from->confined)
        return NULL;
    const char *file = draft->origin.file, *slash = strrchr(file, '/');
    const char *beside =
        policy_draft_kept(draft, arena_printf(&draft->arena, "%.*s%s", slash ? (int)(slash + 1 - file) : 0,
                                              file, *named == '/' ? basename(named) : named));
    if (beside && *beside && strcmp(beside, file) != 0 && exists(beside))
        return beside;
    return *named == '/' && exists(named) ? named : NULL;
}

static berth_status follow(struct policy_draft *draft, const berth_config_source *from, const char *flag,
                           const char *named)
{
    const char *path = locate(draft, from, named);
    if (!path) {
        policy_draft_assume(
            draft,
            (berth_unknown){.kind = BERTH_UNKNOWN_ANYTHING,
                            .message = arena_printf(
                                &draft->arena,
                                "the kubelet's --%s is %s, which is not here, so it is taken to be empty",
                                flag, named),
                            .remedy = "copy it beside the flags, or give the node's /configz as the policy"});
        return BERTH_OK;
    }
    if (!from->root)
        log_printf(draft->source->log, BERTH_LOG_NOTE, "%s: taking %s for --%s", draft->origin.file, path,
                   flag);
    return strcmp(flag, "config") == 0
               ? merge_file(draft, path)
               : doc_walk_files(path, ".conf", merge_file, draft, draft->source->error);
}

/* A word such as $KUBELET_EXTRA_ARGS stands for more flags, unless the text itself sets that variable. */
static void note_variables(struct policy_draft *draft, const char *text)
{
    enum {
        MOST_VARIABLES = 16
    };
    int seen = 0;
    for (EACH_OF(word, draft->flags.items, draft->flags.count)) {
        if (*word->text != '$' || ++seen > MOST_VARIABLES)
            continue;
        const char *name = word->text + strspn(word->text, "${");
        const char *assignment =
            policy_draft_kept(draft, arena_printf(&draft->arena, "%.*s=", (int)strcspn(name, "}"), name));
        if (*name && !(assignment && strstr(text, assignment)))
            policy_draft_assume(
                draft,
                (berth_unknown){
                    .kind = BERTH_UNKNOWN_ANYTHING,
                    .message = arena_printf(
                        &draft->arena, "the kubelet's flags have %s, which is taken to be empty", word->text),
                    .remedy = "give the running kubelet's flags, from `ps -o args= -C kubelet`"});
    }
}

/* kubeadm's unit, not its file of flags, has the --config. */
static berth_status read_command_line(struct policy_draft *draft, const berth_config_source *from,
                                      const char *text)
{
    draft->origin.form = &command_line_form;
    flags_add_command_line(draft, text, text == from->path ? 0 : 1);
    note_variables(draft, text);
    if (!strstr(text, "KUBELET_") || flags_last_value(draft, "config"))
        return BERTH_OK;
    draft->has_file = true;
    if (strstr(text, "KUBELET_KUBEADM_ARGS=") && !from->root && locate(draft, from, "config.yaml"))
        return follow(draft, from, "config", "config.yaml");
    log_printf(draft->source->log, BERTH_LOG_NOTE,
               "%s: these flags are taken over the kubelet's defaults; to layer them over its file, add "
               "--config=FILE",
               draft->origin.file);
    return BERTH_OK;
}

/* Reads what was given as the policy. */
static berth_status read_first(struct policy_draft *draft, const berth_config_source *from)
{
    CLEANUP(freep) char *text = NULL;
    if (from->text)
        TRY(encoding_to_utf8(draft->source, from->text, from->length, &text));
    else if (starts_with(from->path, "--"))
        return read_command_line(draft, from, from->path);
    else if (doc_is_folder(from->path))
        flags_add_word(draft, "--config-dir=.", &draft->settings);
    else
        TRY(read_text(draft->source, &text));
    /* Lines that end in a carriage return alone. */
    for (char *at = text && !strchr(text, '\n') ? text : NULL; at && (at = strchr(at, '\r'));)
        *at = '\n';
    if (text && is_command_line(text) && !is_eks_user_data(text))
        return read_command_line(draft, from, text);
    draft->has_file = true;
    return text ? policy_draft_read(draft, text) : BERTH_OK;
}

/* What messages call the policy. Takes the NAME off FILE#NAME. */
static const char *name_policy(struct policy_draft *draft, const berth_config_source *from)
{
    const char *path = from->path, *mark = path ? strrchr(path, '#') : NULL;
    if (!path)
        return from->text ? "policy" : from->flags ? "the kubelet's flags" : "the default policy";
    if (from->text)
        return path;
    if (starts_with(path, "--"))
        return "the flags";
    if (doc_is_folder(path))
        return arena_printf(&draft->arena, "%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/");
    if (mark && !exists(path)) {
        draft->wanted = mark + 1;
        path = arena_strndup(&draft->arena, path, (size_t)(mark - path));
    }
    return path && strcmp(path, "-") == 0 ? "standard input" : path;
}

berth_status policy_draft_layer(struct policy_draft *draft, struct doc_source *source,
                                const berth_config_source *from)
{
    draft->source = source;
    draft->settings.kind = DOC_MAP;
    if (!(source->file = draft->origin.file = name_policy(draft, from)))
        return FAIL_MEMORY(source->error);
    bool has_policy = from->path || from->text;
    if (has_policy)
        TRY(read_first(draft, from));
    const char *file = flags_last_value(draft, "config");
    for (size_t i = 0; from->flags && from->flags[i]; i++)
        flags_add_word(draft, from->flags[i],
                       &(struct doc_node){.file = has_policy ? "the kubelet's flags" : NULL});
    if (!draft->flags.count && (has_policy || !from->flags))
        return BERTH_OK;
    if (!has_policy) {
        draft->origin.form = &command_line_form;
        file = flags_last_value(draft, "config");
    }
    const char *folder = flags_last_value(draft, "config-dir");
    draft->wanted = NULL;
    draft->has_file |= file != NULL;
    if (file)
        TRY(follow(draft, from, "config", file));
    settle_eviction(draft);
    if (folder)
        TRY(follow(draft, from, "config-dir", folder));
    flags_apply(draft);
    if (!doc_get(&draft->settings, "evictionHard"))
        policy_draft_set(draft, "evictionHard", DOC_MAP, NULL, &draft->settings);
    policy_draft_set(draft, "mergeDefaultEvictionSettings", DOC_NULL, NULL, &draft->settings);
    return BERTH_OK;
}
