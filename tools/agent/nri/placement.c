/* A pod's admission around its devices and what its containers have, and the Events about it. */
#include <stdio.h>
#include <string.h>

#include "base/id_list.h"
#include "tools/agent/nri/plugin.h"
#include "tools/common/daemon/log.h"

DEFINE_RELEASE(explanation, const berth_explanation *, explanation_free)

static const char *const reasons[] = {
    [NOTICE_NOT_ALIGNED] = "NotAligned",
    [NOTICE_WAITING] = "WaitingForAlignment",
    [NOTICE_NO_SPEC] = "PinnedWithoutSpec",
    [NOTICE_NO_DEVICES] = "PinnedWithoutDevices",
};

void pod_notify(struct plugin *plugin, struct pod *pod, enum pod_notice notice, const char *format, ...)
{
    if (pod->said >> notice & 1 || !pod_may_be_pinned(pod))
        return;
    pod->said |= 1U << notice;
    CLEANUP(text_free) struct text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);
    log_printf(&daemon_log, BERTH_LOG_WARNING, "%s/%s: %s: %s", pod->namespace_name, pod->name,
               reasons[notice], text_string(&message));
    const struct nri_event_on_pod event = {pod->namespace_name, pod->name, pod->uid, reasons[notice],
                                           text_string(&message)};
    /* A static pod's UID is not that of its mirror pod. */
    if (!pod->is_static)
        plugin->settings.record_event(plugin->settings.context, &event);
}

bool pod_may_be_pinned(const struct pod *pod)
{
    for (size_t i = 0; i < pod->annotation_count; i++)
        if (strcmp(pod->annotations[i].key, BERTH_PIN_ANNOTATION) == 0)
            return true;
    return pod->guaranteed;
}

const berth_placement *pod_placement(const struct pod *pod, const char *name)
{
    for (size_t i = 0; pod->decision && i < pod->decision->container_count; i++)
        if (strcmp(pod->decision->containers[i]->name, name) == 0)
            return pod->decision->containers[i];
    return NULL;
}

void pod_set_lends(struct plugin *plugin, struct pod *pod, bool lends)
{
    plugin->lender_count += (size_t)lends - (size_t)pod->lends;
    plugin->pool_is_stale |= lends != pod->lends;
    pod->lends = lends;
}

static void note_change(struct plugin *plugin)
{
    plugin->pool_is_stale = true;
    plugin->changed = true;
}

void pod_release(struct plugin *plugin, struct pod *pod)
{
    pod_set_lends(plugin, pod, false);
    pod->released = true;
    if (!pod->decision)
        return;
    berth->remove_pod(plugin->node, pod->uid, NULL);
    berth->decision_free(STEAL(pod->decision));
    plugin->has_updates |= pod_is_running(pod);
    note_change(plugin);
}

/* A list that is not valid is no place to keep, and leaves `ids` empty. False when out of memory. */
static bool parse_ids(const char *list, struct arena *arena, berth_id_list *ids)
{
    return !list || id_list_parse(list, arena, ids, NULL) != BERTH_NO_MEMORY;
}

/* Where each container was last placed. With `as_running`, where those that run really are. */
static bool list_places(const struct pod *pod, bool as_running, struct arena *arena, berth_given *given)
{
    const berth_given_place **places = NULL;
    const struct container *container;
    LIST_FOREACH (container, &pod->containers, entry) {
        struct cpuset cpuset = as_running ? container->applied : container->placed;
        if (container->superseded || (as_running && !container->running) || (!cpuset.cpus && !cpuset.mems))
            continue;
        berth_given_place place = {sizeof place, container->name};
        const berth_given_place **slot = ARENA_PUSH(arena, places, given->place_count);
        if (!slot || !parse_ids(cpuset.cpus, arena, &place.cpus) ||
            !parse_ids(cpuset.mems, arena, &place.memory_nodes) ||
            !(*slot = arena_copy(arena, &place, sizeof place)))
            return false;
    }
    given->places = places;
    return true;
}

static bool set_ids(struct plugin *plugin, struct container *container, char **list, berth_id_list ids)
{
    CLEANUP(text_free) struct text text = {0};
    text_put_ids(&text, ids);
    if (!text.failed && is_same_string(*list, text_string(&text)))
        return true;
    plugin->has_updates |= container->running && container->applied.cpus;
    return !text.failed && set_string(list, text_string(&text));
}

static const berth_placement *placement_of(const struct container *container)
{
    return container->superseded ? NULL : pod_placement(container->pod, container->name);
}

/* AddContainer for those of the current sandbox, which also frees what init containers had. */
static void add_containers(struct plugin *plugin, struct pod *pod)
{
    const struct container *container;
    LIST_FOREACH (container, &pod->containers, entry) {
        const berth_placement *placement = placement_of(container);
        if (!placement || !container->running || !is_same_string(container->sandbox_id, pod->sandbox_id))
            continue;
        berth->add_container(plugin->node, pod->uid, container->name, container->id, NULL, NULL);
        pod->started |= placement->role == BERTH_ROLE_APP;
    }
}

/* For Synchronize, where the app containers may all be down. */
static bool is_past_init_containers(const struct pod *pod)
{
    bool had_app = false;
    const struct container *container;
    LIST_FOREACH (container, &pod->containers, entry) {
        const berth_placement *placement = placement_of(container);
        if (placement && placement->role == BERTH_ROLE_INIT && container->running)
            return false;
        had_app |= placement && placement->role == BERTH_ROLE_APP;
    }
    return had_app;
}

static bool note_places(struct plugin *plugin, struct pod *pod)
{
    static const berth_placement nowhere;
    struct container *container;
    LIST_FOREACH (container, &pod->containers, entry) {
        const berth_placement *placement = placement_of(container);
        if (!placement || (placement->role == BERTH_ROLE_INIT && pod->started))
            placement = &nowhere;
        if (!set_ids(plugin, container, &container->placed.cpus, placement->cpus) ||
            !set_ids(plugin, container, &container->placed.mems, placement->memory_nodes))
            return false;
    }
    return true;
}

static void put_places(struct text *text, const berth_decision *decision)
{
    for (size_t i = 0; i < decision->container_count; i++) {
        const berth_placement *placement = decision->containers[i];
        text_printf(text, "%s%s: %s", i ? "; " : "", placement->name,
                    placement->cpus.count ? "CPUs " : "shared CPUs");
        text_put_ids(text, placement->cpus);
        text_puts(text, placement->memory_nodes.count ? ", memory nodes " : "");
        text_put_ids(text, placement->memory_nodes);
    }
}

/* The cause of a rejection, or how an admitted pod is not aligned; else nothing. */
static void put_explanation(const struct plugin *plugin, const berth_decision *decision, struct text *text)
{
    CLEANUP(release_explanation) const berth_explanation *explanation = NULL;
    if (berth->explain(plugin->node, decision, &explanation, NULL) != BERTH_OK)
        return;
    if (explanation->cause_count)
        text_puts(text, explanation->causes[0]->message);
    else if (explanation->misalignment_count)
        text_puts(text, explanation->misalignments[0]->message);
}

/* Asks for an aligned place first, since the cause of that refusal is what the Event should tell. */
static berth_status admit(struct plugin *plugin, struct pod *pod, const berth_pod *built,
                          const berth_given *given, unsigned flags, const berth_decision **admitted,
                          berth_error *error)
{
    CLEANUP(release_decision) const berth_decision *decision = NULL;
    CLEANUP(text_free) struct text cause = {0};
    TRY(berth->admit_given(plugin->node, built, given, flags | BERTH_GIVEN_WAIT, &decision, error));
    bool aligned = decision->admitted;
    if (!(flags & BERTH_GIVEN_KEEP_ONLY) && pod_may_be_pinned(pod))
        put_explanation(plugin, decision, &cause);
    if (!aligned) {
        berth->decision_free(STEAL(decision));
        TRY(berth->admit_given(plugin->node, built, given, flags, &decision, error));
    }
    if (!decision->admitted) {
        pod_notify(plugin, pod, NOTICE_WAITING, "It waits for an aligned place. %s", text_string(&cause));
        return FAIL(error, BERTH_CONFLICT, "berth waits for an aligned place: %s", text_string(&cause));
    }
    CLEANUP(text_free) struct text places = {0};
    put_places(&places, decision);
    if (!aligned || cause.length)
        pod_notify(plugin, pod, NOTICE_NOT_ALIGNED,
                   aligned ? "It is not aligned (%s). %s"
                           : "It has the nearest placement (%s), as none is aligned. %s",
                   text_string(&places), text_string(&cause));
    else if (!pod->decision && pod_may_be_pinned(pod) && !(flags & BERTH_GIVEN_KEEP_ONLY))
        log_event("placed %s/%s (%s)", pod->namespace_name, pod->name, text_string(&places));
    *admitted = STEAL(decision);
    return BERTH_OK;
}

static berth_status try_to_place(struct plugin *plugin, struct pod *pod, unsigned flags, berth_error *error)
{
    CLEANUP(release_pod) berth_pod *built = NULL;
    CLEANUP(arena_free) struct arena arena = {0};
    TRY(pod_build(pod, &built, error));
    if (!built)
        return BERTH_OK;
    /* The first of Synchronize's passes, in which the pod holds nothing yet, goes by what the runtime has. */
    bool keep_only = flags & BERTH_GIVEN_KEEP_ONLY;
    berth_given given = {sizeof given, pod->devices, pod->device_count};
    if (!list_places(pod, keep_only && !pod->decision, &arena, &given))
        return FAIL_MEMORY(error);
    const berth_decision *decision;
    TRY(admit(plugin, pod, built, &given, flags | (pod->started ? BERTH_ADMIT_START : 0), &decision, error));
    berth->decision_free(pod->decision);
    pod->decision = decision;
    pod->released = false;
    add_containers(plugin, pod);
    note_change(plugin);
    if (keep_only)
        pod->started |= is_past_init_containers(pod);
    return keep_only || note_places(plugin, pod) ? BERTH_OK : FAIL_MEMORY(error);
}

berth_status pod_place(struct plugin *plugin, struct pod *pod, unsigned flags, berth_error *error)
{
    berth_status status = try_to_place(plugin, pod, flags, error);
    bool waits = status == BERTH_CONFLICT && !(flags & BERTH_GIVEN_NEAREST);
    if (status != BERTH_OK && !waits)
        log_printf(&daemon_log, BERTH_LOG_ERROR, "%s/%s cannot be placed: %s", pod->namespace_name, pod->name,
                   error->message);
    return status;
}

bool pod_place_now(struct plugin *plugin, struct pod *pod, unsigned flags)
{
    berth_error error = BERTH_ERROR_INIT;
    return pod_place(plugin, pod, flags | BERTH_GIVEN_NEAREST, &error) != BERTH_NO_MEMORY;
}
