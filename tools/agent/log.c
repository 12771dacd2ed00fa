#include "tools/agent/log.h"

#include "base/id_list.h"

enum {
    MOST_IDS = 16
};

static void put_ids(struct text *text, const char *key, berth_id_list list)
{
    if (!list.count)
        return;
    text_printf(text, " %s=", key);
    text_put_ids(text, list);
}

static void put_container(struct text *text, const berth_placement *container)
{
    text_printf(text, "; %s", *container->name ? container->name : "its pool");
    put_ids(text, "numa", container->numa_nodes);
    put_ids(text, "cpus", container->cpus);
    put_ids(text, "shares", container->pod_shared_cpus);
    put_ids(text, "memory", container->memory_nodes);
    for (size_t i = 0; i < container->device_count; i++) {
        const berth_device_grant *grant = container->devices[i];
        text_printf(text, " %s=", grant->resource);
        for (size_t id = 0; id < MIN(grant->id_count, MOST_IDS); id++)
            text_printf(text, "%s%s", id ? "," : "", grant->ids[id]);
        if (grant->id_count > MOST_IDS)
            text_printf(text, ",+%zu", grant->id_count - MOST_IDS);
    }
}

static void put_claim(struct text *text, const berth_claim_allocation *claim)
{
    text_printf(text, "; claim %s", claim->name);
    for (size_t i = 0; i < claim->device_count; i++)
        text_printf(text, " %s/%s/%s", claim->devices[i]->driver, claim->devices[i]->pool,
                    claim->devices[i]->device);
}

void log_resized(void *context, const berth_decision *decision)
{
    (void)context;
    CLEANUP(text_free) struct text details = {0};
    for (size_t i = 0; i < decision->container_count; i++)
        put_container(&details, decision->containers[i]);
    log_event("resized %s/%s uid=%s%s", decision->namespace_name, decision->name, decision->uid,
              text_string(&details));
}

void log_decision(const struct verdict *verdict, bool dry_run, int64_t nanoseconds)
{
    const berth_decision *decision = verdict->decision;
    CLEANUP(text_free) struct text details = {0};
    /* An accepted resize comes to log_resized. */
    if (verdict->is_resize && !decision->cause_count)
        return;
    if (verdict->is_resize || !decision->admitted)
        text_printf(&details, " reason=%s",
                    verdict->is_resize ? resize_word(decision->resize) : decision->reason);
    if (decision->pool)
        put_container(&details, decision->pool);
    for (size_t i = 0; i < decision->container_count; i++)
        put_container(&details, decision->containers[i]);
    for (size_t i = 0; i < decision->claim_count; i++)
        put_claim(&details, decision->claims[i]);
    for (size_t i = 0; verdict->explanation && i < verdict->explanation->cause_count; i++)
        text_printf(&details, "; %s", verdict->explanation->causes[i]->message);
    log_event("%s%s %s/%s uid=%s took=%.2fms%s", dry_run ? "dry run: " : "",
              verdict->is_resize   ? "did not resize"
              : decision->admitted ? "admitted"
                                   : "rejected",
              decision->namespace_name, decision->name, decision->uid, (double)nanoseconds / 1e6,
              text_string(&details));
}
