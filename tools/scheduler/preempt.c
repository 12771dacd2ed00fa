/* Preempt: the scheduler chooses victims by a node's totals. This keeps them where the kubelet then admits
 * the pod, amends them where others would make room, and drops the other nodes. */
#include "base/document/document.h"
#include "base/json_writer.h"
#include "tools/scheduler/scheduler.h"

/* The scheduler waits five seconds by default. After this, nodes are only kept or dropped. */
enum {
    AMENDING_MS = 2000
};

struct victims {
    struct scheduler *scheduler;
    struct request *request;
    const berth_fleet_node *node;
    const berth_fleet_pod **pods; /* with room for all of the node's */
    const char **uids;            /* likewise */
    size_t count;
    berth_error *error;
};

static berth_status make_room(const struct victims *victims, bool *do_make_room)
{
    const berth_verdict *verdict;
    for (size_t i = 0; i < victims->count; i++)
        victims->uids[i] = victims->pods[i]->uid;
    berth_what_if what_if = {sizeof what_if, victims->uids, victims->count, .without_terminating = true};
    TRY(berth_fleet_ask_if(victims->scheduler->fleet, victims->node->name, victims->request->pod, &what_if, 0,
                           &verdict, victims->error));
    *do_make_room = passes(victims->scheduler, verdict);
    return BERTH_OK;
}

static bool is_victim(const struct victims *victims, const berth_fleet_pod *pod)
{
    for (size_t i = 0; i < victims->count; i++)
        if (victims->pods[i] == pod)
            return true;
    return false;
}

/* As the scheduler: the lowest priority first, and of those the youngest. */
static int compare_importance(const void *left, const void *right)
{
    const berth_fleet_pod *a = *(const berth_fleet_pod *const *)left,
                          *b = *(const berth_fleet_pod *const *)right;
    if (a->priority != b->priority)
        return a->priority < b->priority ? -1 : 1;
    return a->created != b->created ? (a->created > b->created ? -1 : 1) : strcmp(a->uid, b->uid);
}

static berth_status violations_of(const struct victims *victims, size_t *count)
{
    return count_violations(victims->scheduler, victims->pods, victims->count, count, victims->error);
}

/* Adds pods of lower priority, where their budgets allow it, until there is room. */
static berth_status add_victims(struct victims *victims, bool *do_make_room)
{
    size_t count = victims->node->pod_count, violations, with_one_more;
    const berth_fleet_pod **others =
        arena_copy(&victims->request->arena, victims->node->pods, count * sizeof *others);
    if (!others)
        return FAIL_MEMORY(victims->error);
    qsort(others, count, sizeof *others, compare_importance);
    TRY(violations_of(victims, &violations));
    for (size_t i = 0; !*do_make_room && i < count && others[i]->priority < victims->request->priority; i++) {
        if (others[i]->state != BERTH_POD_BOUND || others[i]->terminating || is_victim(victims, others[i]))
            continue;
        victims->pods[victims->count++] = others[i];
        TRY(violations_of(victims, &with_one_more));
        if (with_one_more > violations)
            victims->count--;
        else
            TRY(make_room(victims, do_make_room));
    }
    return BERTH_OK;
}

/* Spares those from `first` on that need not go, the most important first. One always stays a victim. */
static berth_status spare_victims(struct victims *victims, size_t first)
{
    qsort(victims->pods + first, victims->count - first, sizeof *victims->pods, compare_importance);
    for (size_t i = victims->count; i-- > first && victims->count > 1;) {
        const berth_fleet_pod *spared = victims->pods[i];
        bool others_make_room;
        victims->pods[i] = victims->pods[--victims->count];
        TRY(make_room(victims, &others_make_room));
        if (!others_make_room)
            victims->pods[victims->count++] = spared;
    }
    return BERTH_OK;
}

/* If so, the scheduler may have chosen a victim for something that berth does not see. */
static bool has_other_needs(const struct request *request)
{
    return berth_pod_unmodelled_rule(request->pod, 0) ||
           span_member(span_member(span_member(request->body, "Pod"), "spec"), "resourceClaims").start;
}

static berth_status amend(struct victims *victims, bool *do_make_room)
{
    size_t proposed = victims->count;
    TRY(add_victims(victims, do_make_room));
    return *do_make_room ? spare_victims(victims, has_other_needs(victims->request) ? proposed : 0)
                         : BERTH_OK;
}

/* The scheduler sends UIDs, or whole pods. */
static const char *uid_of(const struct doc_node *victim)
{
    const struct doc_node *uid = doc_get(victim, "UID");
    uid = uid ? uid : doc_get(doc_get(victim, "metadata"), "uid");
    return uid && uid->text ? uid->text : "";
}

static void put_victim(struct text *answer, const char *uid)
{
    json_open(answer, NULL, '{');
    json_put_string(answer, "UID", uid);
    json_close(answer, '}');
}

static void open_victims(struct text *answer, const char *node, int64_t violations)
{
    json_open(answer, node, '{');
    json_put_integer(answer, "NumPDBViolations", violations);
    json_open(answer, "Pods", '[');
}

static berth_status keep_as_proposed(const struct doc_source *source, const struct doc_node *proposed,
                                     struct text *answer)
{
    int64_t violations = 0;
    TRY(doc_integer(source, proposed, "NumPDBViolations", 0, INT64_MAX, &violations));
    const struct doc_node *pods = doc_get(proposed, "Pods");
    open_victims(answer, proposed->key, violations);
    for (size_t i = 0; pods && i < pods->count; i++)
        put_victim(answer, uid_of(&pods->items[i]));
    text_puts(answer, "]}");
    return BERTH_OK;
}

static berth_status put_amended(struct victims *victims, struct text *answer)
{
    size_t violations;
    TRY(violations_of(victims, &violations));
    /* The scheduler takes the first for the most important. */
    qsort(victims->pods, victims->count, sizeof *victims->pods, compare_importance);
    open_victims(answer, victims->node->name, (int64_t)violations);
    for (size_t i = victims->count; i--;)
        put_victim(answer, victims->pods[i]->uid);
    text_puts(answer, "]}");
    return BERTH_OK;
}

static berth_status list_proposed(struct victims *victims, const struct doc_node *pods)
{
    victims->pods = ARENA_NEW(&victims->request->arena, const berth_fleet_pod *, victims->node->pod_count);
    victims->uids = ARENA_NEW(&victims->request->arena, const char *, victims->node->pod_count);
    if (!victims->pods || !victims->uids)
        return FAIL_MEMORY(victims->error);
    for (size_t i = 0; pods && i < pods->count; i++) {
        const berth_fleet_pod *pod = berth_fleet_find_pod(victims->scheduler->fleet, uid_of(&pods->items[i]));
        if (pod && strcmp(pod->node_name, victims->node->name) == 0 && !is_victim(victims, pod))
            victims->pods[victims->count++] = pod;
    }
    return BERTH_OK;
}

static berth_status check_node(struct victims victims, const struct doc_node *proposed, bool may_amend,
                               struct text *answer)
{
    struct scheduler *scheduler = victims.scheduler;
    const struct doc_source source = {"the call", NULL, victims.error};
    LOCK(&scheduler->lock);
    if (!scheduler->has_caught_up)
        return FAIL(victims.error, BERTH_BAD_STATE, "it has not yet caught up with the API server");
    berth_status status = victims.request->pod ? berth_fleet_find_node(scheduler->fleet, proposed->key,
                                                                       &victims.node, victims.error)
                                               : BERTH_NOT_FOUND;
    if (status == BERTH_NOT_FOUND)
        return scheduler->refuses_uncertain ? BERTH_OK : keep_as_proposed(&source, proposed, answer);
    TRY(status);
    bool do_make_room;
    TRY(list_proposed(&victims, doc_get(proposed, "Pods")));
    TRY(make_room(&victims, &do_make_room));
    if (do_make_room)
        return keep_as_proposed(&source, proposed, answer);
    if (may_amend)
        TRY(amend(&victims, &do_make_room));
    return do_make_room ? put_amended(&victims, answer) : BERTH_OK;
}

berth_status verb_preempt(struct scheduler *scheduler, struct http_exchange *exchange, berth_error *error)
{
    CLEANUP(request_free) struct request request = {0};
    const struct doc_source source = {"the call", NULL, error};
    int64_t amend_until = deadline_in(AMENDING_MS);
    const struct doc_node *root, *nodes = NULL;
    TRY(request_read(exchange, &request, error));
    TRY(doc_parse_one(&source, exchange->body, exchange->length, &request.arena, &root));
    TRY(doc_map(&source, root, "NodeNameToVictims", &nodes));
    TRY(doc_map(&source, root, "NodeNameToMetaVictims", &nodes));
    json_open(&exchange->answer, NULL, '{');
    json_open(&exchange->answer, "NodeNameToMetaVictims", '{');
    for (size_t i = 0; nodes && i < nodes->count; i++)
        TRY(check_node((struct victims){scheduler, &request, .error = error}, &nodes->items[i],
                       clock_now() < amend_until, &exchange->answer));
    json_close(&exchange->answer, '}');
    json_finish(&exchange->answer);
    return BERTH_OK;
}
