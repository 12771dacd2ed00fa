/* matches(), find() and findAll(), on PCRE2. It allocates from the run, and pays a step for each item that
 * it tries, so the step limit bounds it and nothing needs freeing. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "kube/dra/cel/cel.h"
#include "kube/dra/cel/functions.h"

enum {
    MAX_PATTERN_LENGTH = CEL_MAX_LENGTH,
    HEAP_LIMIT_KIB = 4096,
    WORKSPACE_INTS = 2000
};

struct matcher {
    struct cel_run *run;
    const pcre2_code *code;
    pcre2_match_data *data;
    pcre2_match_context *context;
    struct cel_string subject;
    size_t position; /* at the last callout */
};

static void *allocate(size_t size, void *run)
{
    return cel_allocate(run, size, 1);
}

static void leave_to_arena(void *memory, void *run)
{
    (void)memory;
    (void)run;
}

static const pcre2_code *compile_rewritten(struct cel_run *run, const struct text *pattern)
{
    pcre2_general_context *general = pcre2_general_context_create(allocate, leave_to_arena, run);
    pcre2_compile_context *context = general ? pcre2_compile_context_create(general) : NULL;
    if (!context)
        return NULL;
    pcre2_set_newline(context, PCRE2_NEWLINE_LF);
    uint32_t options = PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_ALT_CIRCUMFLEX | PCRE2_NO_AUTO_CAPTURE |
                       PCRE2_NO_AUTO_POSSESS | PCRE2_DUPNAMES | PCRE2_AUTO_CALLOUT;
    int problem;
    size_t offset;
    const pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)text_string(pattern), pattern->length, options, &problem, &offset, context);
    if (!code) {
        PCRE2_UCHAR message[160];
        pcre2_get_error_message(problem, message, sizeof message);
        cel_set_problem(run, "bad pattern: %s", (const char *)message);
    }
    return code;
}

const struct cel_pattern *cel_compile_pattern(struct cel_run *run, struct cel_string source)
{
    CLEANUP(text_free) struct text rewritten = {0};
    const char *problem =
        source.length > MAX_PATTERN_LENGTH ? "longer than 10 KiB" : re2_to_pcre2(source, &rewritten);
    run->out_of_memory |= rewritten.failed;
    if (problem || rewritten.failed) {
        cel_set_problem(run, "bad pattern: %s", problem ? problem : "out of memory");
        return NULL;
    }
    return cel_spend(run, 4 * source.length) ? (const struct cel_pattern *)compile_rewritten(run, &rewritten)
                                             : NULL;
}

static int pay_for_item(pcre2_callout_block *block, void *context)
{
    struct matcher *matcher = context;
    size_t now = block->current_position, moved = MAX(now, matcher->position) - MIN(now, matcher->position);
    matcher->position = now;
    return cel_spend(matcher->run, 1 + moved / 8) ? 0 : PCRE2_ERROR_CALLOUT;
}

static bool open_matcher(struct cel_call *call, struct matcher *matcher)
{
    const struct cel_pattern *pattern =
        call->pattern ? call->pattern : cel_compile_pattern(call->run, call->arguments[1].string);
    pcre2_general_context *general =
        pattern ? pcre2_general_context_create(allocate, leave_to_arena, call->run) : NULL;
    if (!general)
        return false;
    *matcher = (struct matcher){call->run, (const pcre2_code *)pattern, pcre2_match_data_create(1, general),
                                pcre2_match_context_create(general), call->arguments[0].string};
    if (!matcher->data || !matcher->context)
        return false;
    pcre2_set_callout(matcher->context, pay_for_item, matcher);
    pcre2_set_match_limit(matcher->context, CEL_MAX_STEPS);
    pcre2_set_heap_limit(matcher->context, HEAP_LIMIT_KIB);
    return true;
}

static bool take_outcome(struct matcher *matcher, int outcome, bool *found)
{
    *found = outcome >= 0;
    return *found || outcome == PCRE2_ERROR_NOMATCH ||
           CEL_FAIL(matcher->run, "the pattern is too costly to match");
}

/* Follows all paths at once, as RE2 does, so that a pattern like (a+)+$ is answered too. */
static bool matches(struct cel_call *call)
{
    struct matcher matcher;
    if (!open_matcher(call, &matcher))
        return false;
    int workspace[WORKSPACE_INTS];
    int outcome =
        pcre2_dfa_match(matcher.code, (PCRE2_SPTR)matcher.subject.bytes, matcher.subject.length, 0,
                        PCRE2_DFA_SHORTEST, matcher.data, matcher.context, workspace, WORKSPACE_INTS);
    bool found;
    return take_outcome(&matcher, outcome, &found) && CEL_RETURN(call, CEL_BOOL, .boolean = found);
}

/* An empty match right after another one does not count. */
static bool collect_matches(struct cel_call *call, uint64_t limit, struct cel_value *list)
{
    struct matcher matcher;
    if (!open_matcher(call, &matcher))
        return false;
    struct cel_string subject = matcher.subject;
    *list = CEL_VALUE(CEL_LIST, .count = 0);
    for (size_t from = 0, last_end = SIZE_MAX; from <= subject.length && list->count < limit;) {
        /* Strings are valid UTF-8, and checking again for each match would be quadratic. */
        int outcome = pcre2_match(matcher.code, (PCRE2_SPTR)subject.bytes, subject.length, from,
                                  from ? PCRE2_NO_UTF_CHECK : 0, matcher.data, matcher.context);
        bool found;
        if (!take_outcome(&matcher, outcome, &found))
            return false;
        if (!found)
            break;
        const size_t *span = pcre2_get_ovector_pointer(matcher.data);
        struct cel_value match = CEL_VALUE(CEL_STRING, .string = string_between(subject, span[0], span[1]));
        if (span[1] != last_end && !cel_append(call->run, list, &match))
            return false;
        last_end = span[1];
        from = match.string.length ? last_end : utf8_next(subject, last_end);
    }
    return true;
}

static bool find_first(struct cel_call *call)
{
    struct cel_value list;
    return collect_matches(call, 1, &list) &&
           CEL_RETURN(call, CEL_STRING, .string = list.count ? list.items[0].string : string_of(""));
}

static bool find_all(struct cel_call *call)
{
    return collect_matches(call, call->count == 3 ? call->arguments[2].natural : UINT64_MAX, call->result);
}

const struct cel_overload cel_pattern_functions[] = {
    {"matches", "ss>b", matches, .takes_pattern = true},
    {".matches", "ss>b", matches, .takes_pattern = true},
    {".find", "ss>s", find_first, .takes_pattern = true},
    {".findAll", "ss>[s", find_all, .takes_pattern = true},
    {".findAll", "ssi>[s", find_all, .takes_pattern = true},
    {NULL},
};
