/* The specs that like pods share, as the replicas of a workload do. */
#include <inttypes.h>

#include "fleet/fleet.h"

/* Other annotations, such as a pod's addresses, would keep replicas from sharing a spec. */
static bool may_bear_on_admission(const char *annotation)
{
    return strstr(annotation, "berth") || strstr(annotation, "workload.openshift.io");
}

void put_spec_key(struct text *key, const berth_pod *pod)
{
    const char *parts[] = {pod->os_label, pod->os_name, pod->runtime_class, pod->scheduling,
                           pod->info.kubelet_reason};
    text_printf(key, "%" PRIx64 " %x %d", pod->spec_digest, pod->unmodelled_rules, pod->guaranteed);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        text_put_json_string(key, parts[i] ? parts[i] : "");
    for (EACH_OF(annotation, pod->annotations, pod->annotation_count)) {
        if (may_bear_on_admission(annotation->key)) {
            text_put_json_string(key, annotation->key);
            text_put_json_string(key, annotation->value);
        }
    }
    for (EACH_OF(claim, pod->claims, pod->claim_count))
        text_put_json_string(key, claim->generated_name ? claim->generated_name : "");
    for (size_t i = 0; i < pod->info.request_count; i++)
        text_printf(key, " %" PRId64, pod->info.requests[i]->amount);
}

berth_status share_spec(berth_fleet *fleet, const berth_pod *pod, bool bound, struct shared_spec **shared,
                        berth_error *error)
{
    berth_pod plain = *pod;
    plain.info.file = NULL;
    plain.info.line = 0;
    plain.scheduling = bound ? NULL : pod->scheduling;
    CLEANUP(text_free) struct text key = {0};
    put_spec_key(&key, &plain);
    if (key.failed)
        return FAIL_MEMORY(error);
    if (!(*shared = table_get(&fleet->specs, key.data))) {
        CLEANUP(freep) struct shared_spec *spec = calloc(1, sizeof *spec + key.length + 1);
        if (!spec || !table_reserve(&fleet->specs, 1))
            return FAIL_MEMORY(error);
        memcpy(spec->key, key.data, key.length + 1);
        TRY(berth_pod_copy(&plain, NULL, &spec->pod, error));
        table_put(&fleet->specs, spec->key, spec);
        *shared = STEAL(spec);
    }
    (*shared)->users++;
    return BERTH_OK;
}

void release_spec(berth_fleet *fleet, struct shared_spec *spec)
{
    if (!spec || --spec->users)
        return;
    table_remove(&fleet->specs, spec->key);
    berth_pod_free(spec->pod);
    free(spec);
}

berth_pod fleet_pod_spec(const struct fleet_pod *pod)
{
    berth_pod borrowing = *pod->spec->pod;
    borrowing.info.namespace_name = pod->info.namespace_name;
    borrowing.info.name = pod->info.name;
    borrowing.info.uid = pod->info.uid;
    return borrowing;
}
