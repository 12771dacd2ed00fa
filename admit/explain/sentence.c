/* Fills in the sentences of mechanisms.c. Each field returns whether it had something to say. */
#include "admit/explain/explain.h"

#include <string.h>

enum {
    MOST_GROUPS = 3,
    MOST_SOLO_FITS = 4,
    LONGEST_SELECTOR = 120
};

static bool say(const struct sentence *sentence, const char *words)
{
    if (words)
        text_puts(sentence->text, words);
    return words;
}

static bool say_amount(const struct sentence *sentence, int64_t amount)
{
    put_amount(sentence->text, sentence->cause->evidence->unit, amount);
    return amount > 0;
}

static bool say_only(const struct sentence *sentence, int64_t amount)
{
    return say(sentence, amount > 0 ? "only " : "none") && (amount <= 0 || say_amount(sentence, amount));
}

static bool say_nodes(const struct sentence *sentence, numa_set set)
{
    put_numa_nodes(sentence->text, sentence->node->machine, set);
    return set;
}

static bool say_counted(const struct sentence *sentence, int64_t count, const char *noun)
{
    put_counted(sentence->text, count, noun);
    return true;
}

/* "its 8 CPUs fit". */
static void say_share_fits(const struct sentence *sentence, const struct share *share)
{
    bool one =
        share->unit == UNIT_BYTES || share->amount.amount == (share->unit == UNIT_MILLI_CPUS ? 1000 : 1);
    say(sentence, "its ");
    put_request(sentence->text, share->unit, share->amount.amount, share->amount.resource);
    say(sentence, one ? " fits" : " fit");
}

/* Behind a kubelet, its policy's rules are about devices, and it refuses before berth's policy has a say. */
static bool say_policy(const struct sentence *sentence)
{
    const berth_config *config = sentence->node->config;
    const char *kubelets = config->kubelet_topology_manager.policy;
    enum width_rule rule = sentence->cause->evidence->rule;
    bool by_kubelet =
        kubelets && !config->kubelet_policy && (rule == RULE_OWN_WIDTH || rule == RULE_ONE_NODE);
    return say(sentence, by_kubelet ? kubelets : config->topology_policy);
}

static bool field_rule(const struct sentence *sentence)
{
    static const char *const rules[] = {
        [RULE_NONE] = " allows no more",
        [RULE_OWN_WIDTH] = " allows no more NUMA nodes than the request would take on an empty machine",
        [RULE_ONE_NODE] = " allows only one",
        [RULE_COMMON_WIDTH] = " allows no more NUMA nodes than the widest request needs"};
    return say_policy(sentence) && say(sentence, rules[sentence->cause->evidence->rule]);
}

static bool field_misnomer(const struct sentence *sentence)
{
    const berth_decision *decision = sentence->decision;
    for (size_t i = 0; i < decision->cause_count; i++)
        if (!decision->causes[i]->evidence ||
            !(mechanisms[decision->causes[i]->evidence->mechanism].traits & SAYS_TOO_LITTLE))
            return false;
    bool misleads = strcmp(decision->reason, "TopologyAffinityError") == 0 ||
                    strcmp(decision->reason, "SMTAlignmentError") == 0;
    return misleads && sentence->cause == decision->causes[0] &&
           say(sentence, "despite the reason word, alignment is not the problem");
}

static bool field_reserved_cpus(const struct sentence *sentence)
{
    const berth_node *node = sentence->node;
    CLEANUP(arena_free) struct arena arena = {0};
    berth_id_list ids = node_cpu_ids(node, node->cpus.reserved, &arena);
    sentence->text->failed |= !ids.ids;
    say(sentence, ids.count == 1 ? "CPU " : "CPUs ");
    put_short_ids(sentence->text, ids);
    return true;
}

static bool field_shares(const struct sentence *sentence)
{
    const struct berth_evidence *evidence = sentence->cause->evidence;
    for (size_t i = 0; i < evidence->share_count; i++) {
        put_separator(sentence->text, i, evidence->share_count);
        const struct share *share = evidence->shares[i];
        put_request(sentence->text, share->unit, share->amount.amount, share->amount.resource);
    }
    return evidence->share_count;
}

static bool field_narrower(const struct sentence *sentence)
{
    const struct berth_evidence *evidence = sentence->cause->evidence;
    size_t said = 0;
    for (size_t i = 0; i < evidence->share_count; i++) {
        if (evidence->shares[i]->width == sentence->cause->width)
            continue;
        put_separator(sentence->text, said++, evidence->share_count - 1);
        say_share_fits(sentence, evidence->shares[i]);
        text_printf(sentence->text, " in %d", evidence->shares[i]->width);
    }
    return true;
}

static void say_where_it_fits(const struct sentence *sentence, numa_set where, int width)
{
    say(sentence, width == 1 && numa_width(where) > 1 ? " on any of " : " on ");
    say_nodes(sentence, where);
}

static bool field_places(const struct sentence *sentence)
{
    const struct berth_evidence *evidence = sentence->cause->evidence;
    for (size_t i = 0; i < evidence->share_count; i++) {
        put_separator(sentence->text, i, evidence->share_count);
        say_share_fits(sentence, evidence->shares[i]);
        if (evidence->shares[i]->where)
            say_where_it_fits(sentence, evidence->shares[i]->where, sentence->cause->width);
        else
            say(sentence, " alone");
    }
    return true;
}

static bool field_solo_fits(const struct sentence *sentence)
{
    const struct berth_evidence *evidence = sentence->cause->evidence;
    for (size_t i = 0; i < MIN(evidence->solo_fit_count, MOST_SOLO_FITS); i++) {
        say(sentence, i ? "; " : "");
        say(sentence, evidence->solo_fits[i]->container);
        say_where_it_fits(sentence, evidence->solo_fits[i]->where, evidence->solo_fits[i]->width);
    }
    say(sentence, evidence->solo_fit_count > MOST_SOLO_FITS ? "; and so on" : "");
    return evidence->solo_fit_count;
}

/* "has only 3 CPUs", of the cause's NUMA nodes. */
static bool field_lacking(const struct sentence *sentence)
{
    const struct berth_evidence *evidence = sentence->cause->evidence;
    bool several = sentence->cause->numa_nodes.count > 1, each = several && sentence->cause->width == 1;
    if (evidence->figure == NO_FIGURE)
        return false;
    say(sentence, !several ? "has " : each && evidence->figure ? "each have " : "have ");
    say(sentence, !evidence->figure ? "" : each ? "at most " : "only ");
    put_supply(sentence->text, evidence->unit, evidence->figure, sentence->cause->resource);
    return true;
}

static bool field_idlers(const struct sentence *sentence)
{
    const struct cause_holders *holders = sentence->holders;
    if (!say(sentence, holders->first_idler))
        return false;
    if (holders->idler_count > 1) {
        say(sentence, " and ");
        put_counted(sentence->text, (int64_t)holders->idler_count - 1, "other pod");
    }
    return true;
}

static void say_free_in(const struct sentence *sentence, numa_set set)
{
    const berth_cause *cause = sentence->cause;
    say(sentence, " with ");
    say_amount(sentence,
               cause->numa_free ? numa_sum(cause->numa_free, set & numa_below((int)cause->numa_count)) : 0);
    say(sentence, " free");
}

static bool field_groups(const struct sentence *sentence)
{
    const struct berth_evidence *evidence = sentence->cause->evidence;
    numa_set ungrouped = sentence->node->map.all;
    for (size_t i = 0; i < evidence->group_count; i++) {
        numa_set group = evidence->groups[i];
        ungrouped &= ~group;
        if (i >= MOST_GROUPS)
            continue;
        say(sentence, i ? ", " : "");
        say_nodes(sentence, group);
        say(sentence, numa_width(group) == 1 ? " is a group of its own" : " are a group");
        say_free_in(sentence, group);
    }
    if (evidence->group_count > MOST_GROUPS) {
        say(sentence, ", and so on for ");
        put_counted(sentence->text, (int64_t)(evidence->group_count - MOST_GROUPS), "more group");
    }
    if (ungrouped) {
        say(sentence, ", which leaves ");
        say_nodes(sentence, ungrouped);
        say_free_in(sentence, ungrouped);
    }
    return evidence->group_count;
}

/* On one line, and cut where no UTF-8 character is broken. */
static void say_quoted(const struct sentence *sentence, const char *source)
{
    static const char blanks[] = " \t\r\n";
    size_t room = LONGEST_SELECTOR;
    say(sentence, "`");
    for (source += strspn(source, blanks); *source && room;) {
        size_t word = strcspn(source, blanks), length = MIN(word, room);
        while (length < word && (source[length] & 0xc0) == 0x80)
            length++;
        text_append(sentence->text, source, length);
        source += length + strspn(source + length, blanks);
        room -= MIN(room, length + 1);
        say(sentence, *source && length == word ? " " : "");
    }
    say(sentence, *source ? "...`" : "`");
}

static void say_filter_step(const struct sentence *sentence, const struct filter_step_digest *filter_step)
{
    static const struct {
        const char *rule, *verb;
    } words[] = {[CLAIM_FILTER_CLASS_SELECTOR] = {"the class's selector ", " rules out "},
                 [CLAIM_FILTER_SELECTOR] = {"its selector ", " rules out "},
                 [CLAIM_FILTER_TAINT] = {"taints that it does not tolerate", " rule out "},
                 [CLAIM_FILTER_BARRED] = {"", ", which rules out "},
                 [CLAIM_FILTER_AMOUNT] = {"the capacity that it asks for", " is not to be had from "},
                 [CLAIM_FILTER_HELD] = {"other claims", " hold "},
                 [CLAIM_FILTER_CAPACITY] = {"other claims' shares", " leave too little of "},
                 [CLAIM_FILTER_COUNTERS] = {"the shared counters", " have too little left for "},
                 [CLAIM_FILTER_DISTINCT] = {"distinctAttribute ", " rules out "},
                 [CLAIM_FILTER_NUMA_FILTER] = {"alignment", " rules out "},
                 [CLAIM_FILTER_CONSTRAINT] = {"matchAttribute ", " rules out "}};
    say(sentence, words[filter_step->kind].rule);
    if (filter_step->kind == CLAIM_FILTER_BARRED)
        say(sentence, filter_step->text);
    else if (filter_step->text)
        say_quoted(sentence, filter_step->text);
    if (!filter_step->device_count) {
        say(sentence, " binds it");
        return;
    }
    say(sentence, words[filter_step->kind].verb);
    _Static_assert(COUNT_OF(filter_step->first_names) == MOST_NAMED, "put_names reads so many");
    put_names(sentence->text, filter_step->first_names, filter_step->device_count);
}

static bool field_filter_steps(const struct sentence *sentence)
{
    const struct berth_evidence *evidence = sentence->cause->evidence;
    for (size_t i = 0; i < evidence->filter_step_count; i++) {
        say(sentence, i ? "; " : "");
        say_filter_step(sentence, evidence->filter_steps[i]);
    }
    return evidence->filter_step_count;
}

static int64_t usable(const struct availability *availability)
{
    return availability->capacity - availability->reserved - availability->hugepages;
}

/* Fields that are one expression of the sentence `s`, its cause `c` and that cause's evidence `e`. */
#define SHORT_FIELDS(X)                                                                                      \
    X(asked, (put_request(s->text, e->unit, c->asked, c->resource), true))                                   \
    X(wanted, c->asked ? say_counted(s, c->asked, "device") : say(s, "all matching devices"))                \
    X(width, c->width > 1 ? say_counted(s, c->width, "NUMA node") : say(s, "one NUMA node"))                 \
    X(no_set, c->width > 1 ? say(s, "no set of ") && field_width(s) : say(s, "no NUMA node"))                \
    X(only, say_only(s, c->available))                                                                       \
    X(available, say_amount(s, c->available) || true)                                                        \
    X(capacity, say_amount(s, e->availability.capacity))                                                     \
    X(reserved, say_amount(s, e->availability.reserved))                                                     \
    X(held, say_amount(s, e->availability.held))                                                             \
    X(own, say_amount(s, e->availability.own))                                                               \
    X(unhealthy, say_amount(s, e->availability.unhealthy))                                                   \
    X(hugepages, say_amount(s, e->availability.hugepages))                                                   \
    X(allocatable, say_amount(s, usable(&e->availability)))                                                  \
    X(usable, say_only(s, usable(&e->availability)))                                                         \
    X(idle, s->holders->idle && (put_supply(s->text, e->unit, s->holders->idle, c->resource), true))         \
    X(by_socket,                                                                                             \
      e->by_socket &&say(s, "whole sockets, which alignment: socket allows, cannot hold it either"))         \
    X(figure, say_amount(s, e->figure) || e->figure == 0)                                                    \
    X(only_figure, say_only(s, e->figure))                                                                   \
    X(resource, say(s, c->resource))                                                                         \
    X(detail, say(s, c->detail))                                                                             \
    X(other, say(s, e->other))                                                                               \
    X(policy, say_policy(s))                                                                                 \
    X(where, say_nodes(s, node_numa_set(s->node, c->numa_nodes)))                                            \
    X(elsewhere, say_nodes(s, e->elsewhere))                                                                 \
    X(several, c->width > 1 && field_width(s))                                                               \
    X(both, say(s, e->share_count == 2 ? "both" : "all of them"))                                            \
    X(whole_cores, e->whole_cores &&say(s, ", counting whole cores only"))

#define DEFINE_FIELD(name, expression)                                                                       \
    static bool field_##name(const struct sentence *s)                                                       \
    {                                                                                                        \
        __attribute__((unused)) const berth_cause *c = s->cause;                                             \
        __attribute__((unused)) const struct berth_evidence *e = c->evidence;                                \
        return expression;                                                                                   \
    }
SHORT_FIELDS(DEFINE_FIELD)

#define FIELD(name)                                                                                          \
    {                                                                                                        \
#name, field_##name                                                                                  \
    }
#define SHORT_FIELD(name, expression) FIELD(name),

static const struct field {
    const char *name;
    bool (*say)(const struct sentence *sentence);
} fields[] = {FIELD(misnomer),     SHORT_FIELDS(SHORT_FIELD) FIELD(rule),

              FIELD(shares),       FIELD(places),
              FIELD(solo_fits),    FIELD(narrower),
              FIELD(groups),       FIELD(lacking),
              FIELD(idlers),       FIELD(filter_steps),
              FIELD(reserved_cpus)};

static bool say_field(const struct sentence *sentence, const char *name, size_t length)
{
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++)
        if (strncmp(field->name, name, length) == 0 && !field->name[length])
            return field->say(sentence);
    text_append(sentence->text, name - 1, length + 2);
    return true;
}

static void fill_in(const struct sentence *sentence, const char *pattern)
{
    struct text *text = sentence->text;
    size_t part_start = 0;
    bool in_part = false;
    for (const char *at = pattern; *at; at++) {
        size_t plain = strcspn(at, "{[]");
        text_append(text, at, plain);
        at += plain;
        if (!*at)
            return;
        if (*at != '{') {
            in_part = *at == '[';
            part_start = text->length;
            continue;
        }
        const char *name = at + 1;
        at = strchr(name, '}');
        if (say_field(sentence, name, (size_t)(at - name)) || !in_part || text->failed)
            continue;
        text->data[text->length = part_start] = '\0';
        at = strchr(at, ']');
        in_part = false;
    }
}

void put_sentence(const struct sentence *sentence)
{
    const berth_cause *cause = sentence->cause;
    if (cause->evidence && cause->evidence->summed)
        text_printf(sentence->text, "%s (all containers together): ", sentence->decision->name);
    else
        put_pod_prefix(sentence->text, sentence->decision->name, cause->container);
    if (cause->evidence)
        fill_in(sentence, mechanisms[cause->evidence->mechanism].sentence);
    else
        say(sentence, cause->detail ? cause->detail : sentence->decision->reason);
}
