/* A pod's amounts as NRI tells them: in cgroup settings, and only for containers that have been created. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "tools/agent/nri/plugin.h"

enum {
    SHARES_PER_CPU = 1024,
    FEWEST_SHARES = 2, /* also for no request */
    MOST_SHARES = 256 * SHARES_PER_CPU,
    DEFAULT_PERIOD = 100000,
    QUANTITY_SIZE = 32,
};

static int64_t value_of(const Nri__Int *number)
{
    return number ? number->value : 0;
}

static void update_cpus(struct amounts *amounts, const Nri__Cpu *cpu)
{
    int64_t shares = value_of(cpu->shares), quota = value_of(cpu->quota), period = value_of(cpu->period);
    if (quota > 0 && quota < INT64_MAX / 1000)
        amounts->milli_cpu_limit = quota * 1000 / (period > 0 ? period : DEFAULT_PERIOD);
    if (shares >= MOST_SHARES)
        amounts->milli_cpus = quota > 0 ? amounts->milli_cpu_limit : 0;
    else if (shares > FEWEST_SHARES)
        amounts->milli_cpus = (shares * 1000 + SHARES_PER_CPU / 2) / SHARES_PER_CPU;
}

void amounts_update(struct amounts *amounts, const Nri__Resources *resources)
{
    if (!resources)
        return;
    if (resources->cpu)
        update_cpus(amounts, resources->cpu);
    if (resources->memory && value_of(resources->memory->limit) > 0)
        amounts->memory = resources->memory->limit->value;
    for (size_t i = 0, count = 0; i < resources->n_hugepage_limits && count < MOST_PAGE_SIZES; i++) {
        const Nri__HugepageLimit *limit = resources->hugepage_limits[i];
        if (!limit->limit || limit->limit > INT64_MAX)
            continue;
        /* "2MB" is hugepages-2Mi. */
        snprintf(amounts->hugepages[count].resource, sizeof amounts->hugepages[count].resource,
                 "hugepages-%.*si", (int)MIN(strcspn(limit->page_size, "B"), 12), limit->page_size);
        amounts->hugepages[count++].bytes = (int64_t)limit->limit;
    }
}

static berth_status set_amount(berth_pod *built, const struct container *container, const char *resource,
                               int64_t amount, bool is_limit, berth_error *error)
{
    char quantity[QUANTITY_SIZE];
    snprintf(quantity, sizeof quantity, "%" PRId64 "%s", amount, strcmp(resource, "cpu") == 0 ? "m" : "");
    return amount ? berth->pod_set_resource(built, container->name, resource, quantity,
                                            is_limit ? quantity : NULL, error)
                  : BERTH_OK;
}

/* NRI tells the limit of memory alone. That is its request in a Guaranteed pod, and wherever it was pinned.
 */
static berth_status set_amounts(berth_pod *built, const struct container *container, bool guaranteed,
                                berth_error *error)
{
    const struct amounts *amounts = &container->amounts;
    TRY(set_amount(built, container, "cpu", amounts->milli_cpus, guaranteed, error));
    if (!guaranteed && !container->placed.mems)
        return BERTH_OK;
    return set_amount(built, container, "memory", amounts->memory, true, error);
}

/* The spec may be ahead of a resize, or behind it. What a container has is what the runtime says. */
static berth_status build_from_spec(const struct pod *pod, berth_pod **built, berth_error *error)
{
    bool guaranteed = berth->pod_describe(pod->spec.pod)->pinned;
    TRY(berth->pod_copy(pod->spec.pod, NULL, built, error));
    if (!pod_may_be_pinned(pod) || guaranteed != pod->guaranteed)
        return BERTH_OK;
    const struct container *container;
    LIST_FOREACH (container, &pod->containers, entry) {
        berth_status status =
            container->superseded ? BERTH_OK : set_amounts(*built, container, guaranteed, error);
        /* An ephemeral container is not among the spec's. */
        if (status != BERTH_NOT_FOUND)
            TRY(status);
    }
    return berth->pod_finish(*built, error);
}

static berth_status add_container(berth_pod *built, const struct container *container, berth_error *error)
{
    const struct amounts *amounts = &container->amounts;
    TRY(berth->pod_add_container(built, container->name, BERTH_ROLE_APP, error));
    TRY(set_amounts(built, container, container->pod->guaranteed, error));
    for (size_t i = 0; i < MOST_PAGE_SIZES && amounts->memory && container->pod->guaranteed; i++)
        TRY(set_amount(built, container, amounts->hugepages[i].resource, amounts->hugepages[i].bytes, true,
                       error));
    return BERTH_OK;
}

/* A container without amounts, as an ephemeral one is, would make the pod Burstable. */
static bool counts(const struct container *container)
{
    return !container->superseded && container->amounts.milli_cpus &&
           (container->amounts.memory || !container->pod->guaranteed);
}

/* NRI does not tell which are init containers. But if all together exceed the pod, the stopped ones were. */
static bool stopped_ones_are_init(const struct pod *pod)
{
    int64_t sum = 0;
    const struct container *container;
    LIST_FOREACH (container, &pod->containers, entry)
        sum += counts(container) ? MIN(container->amounts.milli_cpus, INT32_MAX) : 0;
    return pod->milli_cpus && sum > pod->milli_cpus;
}

static berth_status build_from_containers(const struct pod *pod, berth_pod **built, berth_error *error)
{
    bool running_only = stopped_ones_are_init(pod);
    const struct container *container;
    LIST_FOREACH (container, &pod->containers, entry) {
        if (!counts(container) || (running_only && !container->running))
            continue;
        if (!*built)
            TRY(berth->pod_new(pod->namespace_name, pod->name, pod->uid, built, error));
        TRY(add_container(*built, container, error));
    }
    for (size_t i = 0; *built && i < pod->annotation_count; i++)
        TRY(berth->pod_set_annotation(*built, pod->annotations[i].key, pod->annotations[i].value, error));
    return *built ? berth->pod_finish(*built, error) : BERTH_OK;
}

berth_status pod_build(const struct pod *pod, berth_pod **built, berth_error *error)
{
    CLEANUP(release_pod) berth_pod *made = NULL;
    TRY((pod->spec.pod ? build_from_spec : build_from_containers)(pod, &made, error));
    *built = STEAL(made);
    return BERTH_OK;
}
