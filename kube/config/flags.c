#include "kube/config/flags.h"

#include <string.h>

#include "kube/config/forms.h"
#include "kube/config/reading.h"

enum {
    LONGEST_NAME = 63
};

enum shape {
    WORD,
    NUMBER,
    PAIRS,
    THRESHOLDS,
    SWITCHES,
    RESERVATIONS,
};

static const struct flag {
    const char *name, *key;
    enum shape shape;
} flags[] = {
    {"topology-manager-policy", "topologyManagerPolicy", WORD},
    {"topology-manager-scope", "topologyManagerScope", WORD},
    {"topology-manager-policy-options", "topologyManagerPolicyOptions", PAIRS},
    {"cpu-manager-policy", "cpuManagerPolicy", WORD},
    {"cpu-manager-policy-options", "cpuManagerPolicyOptions", PAIRS},
    {"reserved-cpus", "reservedSystemCPUs", WORD},
    {"memory-manager-policy", "memoryManagerPolicy", WORD},
    {"reserved-memory", "reservedMemory", RESERVATIONS},
    {"kube-reserved", "kubeReserved", PAIRS},
    {"system-reserved", "systemReserved", PAIRS},
    {"kube-reserved-cgroup", "kubeReservedCgroup", WORD},
    {"system-reserved-cgroup", "systemReservedCgroup", WORD},
    {"eviction-hard", "evictionHard", THRESHOLDS},
    {"max-pods", "maxPods", NUMBER},
    {"pods-per-core", "podsPerCore", NUMBER},
    {"feature-gates", "featureGates", SWITCHES},
};

struct doc_node *flags_add_word(struct policy_draft *draft, const char *word, const struct doc_node *place)
{
    /* k3s and RKE2 pass a flag on as --kubelet-arg=name=value. */
    static const char passed_on[] = "--kubelet-arg";
    if (!policy_draft_has_room(draft, 1))
        return NULL;
    size_t length = strlen(passed_on);
    struct doc_node *words = &draft->flags;
    bool follows = words->count && strcmp(words->items[words->count - 1].text, passed_on) == 0;
    bool joined = starts_with(word, passed_on) && word[length] == '=';
    word += joined ? length + 1 : 0;
    const char *text =
        arena_printf(&draft->arena, "%s%s", (follows || joined) && *word != '-' ? "--" : "", word);
    struct doc_node *added =
        policy_draft_kept(draft, text ? ARENA_PUSH(&draft->arena, words->items, words->count) : NULL);
    if (added)
        *added = (struct doc_node){DOC_STRING, place->line, .text = text, .file = place->file};
    return added;
}

static berth_status add_named(struct policy_draft *draft, const char *name, const struct doc_node *value)
{
    for (size_t i = 0; value->kind == DOC_LIST && i < value->count; i++)
        TRY(add_named(draft, name, &value->items[i]));
    if (value->kind == DOC_MAP)
        return DOC_FAIL(draft->source, value, "the value of --%s must be one string", name);
    const char *word =
        arena_printf(&draft->arena, "--%s=%s", name + strspn(name, "-"), value->text ? value->text : "");
    if (value->kind != DOC_LIST && policy_draft_kept(draft, (char *)word))
        flags_add_word(draft, word, value);
    return BERTH_OK;
}

berth_status flags_add(struct policy_draft *draft, const struct doc_node *given)
{
    size_t count = given->text ? 1 : given->count;
    bool one_flag_each = draft->origin.form && draft->origin.form->flags_lack_dashes;
    for (EACH_OF(item, given->text ? given : given->items, count)) {
        const struct doc_node *name = doc_get(item, "name"), *value = doc_get(item, "value");
        if (given->kind == DOC_MAP) {
            TRY(add_named(draft, item->key, item));
        } else if (name && name->text && value) {
            TRY(add_named(draft, name->text, value));
        } else if (!item->text) {
            return DOC_FAIL(draft->source, item, "write a flag as one string, such as \"max-pods=250\"");
        } else if (*item->text == '-' && !one_flag_each) {
            flags_add_command_line(draft, item->text, item->line);
        } else {
            if (one_flag_each)
                flags_add_word(draft, "--kubelet-arg", item);
            flags_add_word(draft, item->text, item);
        }
    }
    return BERTH_OK;
}

/* A flag as it was given. */
struct given_flag {
    char name[LONGEST_NAME + 1]; /* empty for a word that is no flag */
    const char *value;           /* NULL without one */
    const struct doc_node *word;
};

static struct given_flag flag_at(const struct policy_draft *draft, size_t index)
{
    struct given_flag given = {.word = &draft->flags.items[index]};
    const char *text = given.word->text, *equals = strchr(text, '=');
    if (!starts_with(text, "--"))
        return given;
    /* The kubelet takes _ for - in a name. */
    for (size_t i = 0; i < LONGEST_NAME && !strchr("=", text[2 + i]); i++)
        given.name[i] = (char)(text[2 + i] == '_' ? '-' : text[2 + i]);
    if (equals)
        given.value = equals + 1;
    else if (index + 1 < draft->flags.count && !starts_with(given.word[1].text, "--"))
        given.value = given.word[1].text;
    return given;
}

const char *flags_last_value(const struct policy_draft *draft, const char *name)
{
    for (size_t i = draft->flags.count; i--;) {
        struct given_flag given = flag_at(draft, i);
        if (strcmp(given.name, name) == 0)
            return given.value && *given.value ? given.value : NULL;
    }
    return NULL;
}

/* Adds an item that has the place of `parent`. */
static struct doc_node *push(struct policy_draft *draft, struct doc_node *parent, enum doc_kind kind,
                             const char *key, const char *text)
{
    struct doc_node *item =
        parent && policy_draft_has_room(draft, 1)
            ? policy_draft_kept(draft, ARENA_PUSH(&draft->arena, parent->items, parent->count))
            : NULL;
    if (item)
        *item = (struct doc_node){kind, parent->line, key, text, .file = parent->file};
    return item;
}

static char *trimmed(char *text)
{
    text += strspn(text, " ");
    for (size_t length = strlen(text); length && text[length - 1] == ' ';)
        text[--length] = '\0';
    return text;
}

/* "a=1,b=2"; thresholds are written "a<1". False if it is malformed. */
static bool push_pairs(struct policy_draft *draft, struct doc_node *map, char *pairs, enum shape shape)
{
    for (char *value; (value = strsep(&pairs, ","));) {
        const char *key = trimmed(strsep(&value, shape == THRESHOLDS ? "<" : "="));
        if (!*key && !value)
            continue;
        const char *text = value ? trimmed(value) : NULL;
        bool on = false;
        if (!text || (shape == SWITCHES && !berth_parse_bool(text, strlen(text), &on)))
            return false;
        push(draft, map, shape == SWITCHES ? DOC_BOOL : DOC_STRING, key,
             shape != SWITCHES ? text
             : on              ? "true"
                               : "false");
    }
    return true;
}

/* "0:memory=1Gi,hugepages-1Gi=2Gi;1:memory=1Gi" */
static bool push_reservations(struct policy_draft *draft, struct doc_node *list, char *reservations)
{
    for (char *limits; (limits = strsep(&reservations, ";"));) {
        const char *numa_node = trimmed(strsep(&limits, ":"));
        if (!*numa_node && !limits)
            continue;
        struct doc_node *entry = push(draft, list, DOC_MAP, NULL, NULL);
        push(draft, entry, DOC_NUMBER, "numaNode", numa_node);
        if (!limits || !push_pairs(draft, push(draft, entry, DOC_MAP, "limits", NULL), limits, PAIRS))
            return false;
    }
    return true;
}

/* Repeated flags add up where they hold a map or a list. */
static void read_flag(struct policy_draft *draft, const struct flag *flag, const struct given_flag *given,
                      struct doc_node *setting)
{
    static const struct {
        enum doc_kind kind;
        const char *example;
    } shapes[] = {
        [WORD] = {DOC_STRING, "VALUE"},
        [NUMBER] = {DOC_NUMBER, "110"},
        [PAIRS] = {DOC_MAP, "name=value,name=value"},
        [THRESHOLDS] = {DOC_MAP, "memory.available<100Mi,nodefs.available<10%"},
        [SWITCHES] = {DOC_MAP, "Name=true,Other=false"},
        [RESERVATIONS] = {DOC_LIST, "0:memory=1Gi;1:memory=1Gi"},
    };
    *setting =
        (struct doc_node){shapes[flag->shape].kind, given->word->line,       flag->key,
                          .items = setting->items,  .count = setting->count, .file = given->word->file};
    char *value = policy_draft_kept(draft, arena_strdup(&draft->arena, given->value ? given->value : ""));
    bool sound = given->value;
    if (value && setting->kind == DOC_MAP)
        sound &= push_pairs(draft, setting, value, flag->shape);
    else if (value && setting->kind == DOC_LIST)
        sound &= push_reservations(draft, setting, value);
    else
        setting->text = value;
    if (!sound)
        doc_add_problem(draft->source, given->word, "--%s is \"%.100s\"; write it as --%s=%s", flag->name,
                        given->value ? given->value : "", flag->name, shapes[flag->shape].example);
}

static void set_from_flag(struct policy_draft *draft, const struct flag *flag, const struct doc_node *setting)
{
    const struct doc_node *old = doc_get(&draft->settings, flag->key);
    struct doc_node value = *setting;
    if (value.kind == DOC_MAP) {
        bool adds = flag->shape == SWITCHES && old && old->kind == DOC_MAP;
        value.items = adds ? old->items : NULL;
        value.count = adds ? old->count : 0;
        policy_draft_patch(draft, &value, setting);
    }
    policy_draft_put(draft, &draft->settings, value);
    draft->origin.keys_of_flags |= 1U << (flag - flags);
}

/* A word processor or a web page turns two hyphens into a dash. */
static void warn_of_wrong_dashes(const struct policy_draft *draft, const struct doc_node *word)
{
    const char *name = word->text + strspn(word->text, "-\u2013\u2014");
    if (name == word->text)
        return;
    for (EACH_OF(flag, flags, COUNT_OF(flags)))
        if (starts_with(name, flag->name) && strchr("=", name[strlen(flag->name)]))
            doc_warn(draft->source, word, "\"%.100s\" is ignored; write it with two hyphens, as --%s",
                     word->text, flag->name);
}

void flags_apply(struct policy_draft *draft)
{
    const char *names[COUNT_OF(flags) + 1] = {0};
    struct doc_node settings[COUNT_OF(flags)] = {0};
    const struct doc_node *ignores_eviction = NULL;
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        names[i] = flags[i].name;
    for (size_t i = 0; i < draft->flags.count; i++) {
        struct given_flag given = flag_at(draft, i);
        size_t which = 0;
        while (names[which] && strcmp(names[which], given.name) != 0)
            which++;
        bool on = true;
        if (names[which])
            read_flag(draft, &flags[which], &given, &settings[which]);
        else if (!*given.name)
            warn_of_wrong_dashes(draft, given.word);
        else if (near_miss(given.name, names))
            doc_warn(draft->source, given.word, "the kubelet has no flag --%s; did you mean --%s?",
                     given.name, near_miss(given.name, names));
        else if (strcmp(given.name, "experimental-allocatable-ignore-eviction") == 0)
            ignores_eviction = given.value && berth_parse_bool(given.value, strlen(given.value), &on) && !on
                                   ? NULL
                                   : given.word;
    }
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (settings[i].key)
            set_from_flag(draft, &flags[i], &settings[i]);
    if (ignores_eviction)
        policy_draft_set(draft, "evictionHard", DOC_MAP, NULL, ignores_eviction);
}

static void drop_dashes(const char *word, char joined[LONGEST_NAME + 1])
{
    size_t length = 0;
    for (; *word && length < LONGEST_NAME; word++)
        if (!strchr("-_", *word))
            joined[length++] = *word;
    joined[length] = '\0';
}

const char *flags_key_meant(const char *word)
{
    char given[LONGEST_NAME + 1], name[LONGEST_NAME + 1];
    drop_dashes(word, given);
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        drop_dashes(flags[i].name, name);
        if (strcasecmp(given, name) == 0)
            return flags[i].key;
    }
    return config_near_key(given);
}

static const struct flag *flag_of_key(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (strcmp(flags[i].key, key) == 0)
            return &flags[i];
    return NULL;
}

bool flags_have_set(const struct policy_origin *origin, const char *key)
{
    const struct flag *flag = flag_of_key(key);
    return flag && origin->keys_of_flags >> (flag - flags) & 1;
}

bool flags_spell(struct text *text, const struct doc_node *setting)
{
    const struct flag *flag = flag_of_key(setting->key);
    if (!flag || flag->shape == RESERVATIONS)
        return false;
    text_printf(text, "%s=%s", flag->name, setting->text ? setting->text : "");
    for (EACH_OF(item, setting->items, setting->count))
        text_printf(text, "%s%s%c%s", item == setting->items ? "" : ",", item->key,
                    flag->shape == THRESHOLDS ? '<' : '=', item->text ? item->text : "");
    return true;
}
