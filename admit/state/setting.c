#include "admit/state/node_records.h"

#include <inttypes.h>
#include <string.h>

#include "admit/state/codec.h"
#include "base/id_list.h"

enum cpu_list {
    ON_NUMA,
    FIRST_OF_CORE,
    RESERVED,
};

static void put_cpus(const berth_node *node, struct text *text, enum cpu_list list, numa_index numa)
{
    CLEANUP(freep) uint32_t *ids = calloc(node->machine->cpu_count, sizeof *ids);
    size_t count = 0;
    text->failed |= !ids;
    for (size_t i = 0; ids && i < node->machine->cpu_count; i++) {
        const struct cpu *cpu = &node->machine->cpus[i];
        const bool listed[] = {[ON_NUMA] = cpu->numa == numa,
                               [FIRST_OF_CORE] = cpu->core == cpu->id,
                               [RESERVED] = bits_has(node->cpus.reserved, i)};
        if (listed[list])
            ids[count++] = cpu->id;
    }
    text_put_ids(text, (berth_id_list){ids, count});
}

static void put_numa_cpus(const berth_node *node, struct text *text)
{
    FOR_EACH_NUMA (numa, node->map.all) {
        text_printf(text, "%s%" PRIu32 ":", numa ? " " : "", node->machine->numa[numa].id);
        put_cpus(node, text, ON_NUMA, numa);
    }
}

static void put_cores(const berth_node *node, struct text *text)
{
    put_cpus(node, text, FIRST_OF_CORE, 0);
}

static void put_reserved_cpus(const berth_node *node, struct text *text)
{
    put_cpus(node, text, RESERVED, 0);
}

static void put_reserved_memory(const berth_node *node, struct text *text)
{
    const berth_config *config = node->config;
    FOR_EACH_NUMA (numa, config->static_memory ? node->map.all : 0) {
        uint32_t id = node->machine->numa[numa].id;
        int64_t bytes = 0;
        for (EACH_OF(entry, config->reserved_memory, config->reserved_memory_count))
            bytes = amount_add(bytes, entry->numa_node == id ? entry->bytes : 0);
        text_printf(text, "%s%" PRIu32 ":%" PRId64, numa ? " " : "", id, bytes);
    }
}

/* NULL when out of memory. */
static char *written(void (*put)(const berth_node *, struct text *), const berth_node *node,
                     struct arena *arena)
{
    CLEANUP(text_free) struct text text = {0};
    put(node, &text);
    return text.failed ? NULL : arena_strdup(arena, text_string(&text));
}

struct setting {
    struct fact {
        const char *name, *owner, *words;
        const char *value; /* NULL when out of memory */
    } facts[8];
};

/* Names and the form of values are part of the format. */
static struct setting setting_of(const berth_node *node, struct arena *arena)
{
    const berth_config *config = node->config;
    return (struct setting){{
        {"numaCpus", "machine", "the CPUs of each NUMA node", written(put_numa_cpus, node, arena)},
        {"cores", "machine", "the first CPU of each core", written(put_cores, node, arena)},
        {"cpuManagerPolicy", "policy", "cpuManagerPolicy", config->static_cpu ? "static" : "none"},
        {"reservedCpus", "policy", "the reserved CPUs", written(put_reserved_cpus, node, arena)},
        {"memoryManagerPolicy", "policy", "memoryManagerPolicy", config->static_memory ? "Static" : "None"},
        {"reservedMemory", "policy", "reservedMemory", written(put_reserved_memory, node, arena)},
        {"topologyManagerPolicy", "policy", "topologyManagerPolicy", config->topology_policy},
        {"topologyManagerScope", "policy", "topologyManagerScope", config->pod_scope ? "pod" : "container"},
    }};
}

void setting_save(const berth_node *node, struct delta *delta)
{
    const struct setting now = setting_of(node, &delta->arena);
    Saved__Setting saved = SAVED__SETTING__INIT;
    saved.facts = delta_messages(delta, &saved__fact__descriptor, COUNT_OF(now.facts));
    for (; saved.facts && saved.n_facts < COUNT_OF(now.facts); saved.n_facts++) {
        Saved__Fact *fact = saved.facts[saved.n_facts];
        fact->name = (char *)now.facts[saved.n_facts].name;
        fact->value = (char *)now.facts[saved.n_facts].value;
        delta->failed |= !fact->value;
    }
    delta_put(delta, KIND_SETTING, WHOLE_NODE, &saved);
}

berth_status setting_check(const berth_node *node, const struct journal *journal, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const Saved__Setting *saved;
    TRY(journal_get(journal, KIND_SETTING, WHOLE_NODE, &saved__setting__descriptor, &arena, &saved, error));
    const struct setting now = setting_of(node, &arena);
    for (size_t i = 0; saved && i < saved->n_facts; i++)
        for (const struct fact *fact = now.facts; fact < now.facts + COUNT_OF(now.facts); fact++) {
            if (!fact->value)
                return FAIL_MEMORY(error);
            if (strcmp(fact->name, saved->facts[i]->name) == 0 &&
                strcmp(fact->value, saved->facts[i]->value) != 0)
                return FAIL(
                    error, BERTH_CONFLICT,
                    "the %s has changed since its pods were admitted (%s: \"%.1000s\" then, \"%.1000s\" now)",
                    fact->owner, fact->words, saved->facts[i]->value, fact->value);
        }
    return BERTH_OK;
}
