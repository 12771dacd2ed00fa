#include "admit/node/policy.h"

#include <dlfcn.h>
#include <string.h>

#include "base/error.h"
#include "base/sized.h"
#include "policies/built_in.h"

#define FAIL_POLICY(error, config, ...)                                                                      \
    FAIL_AT(error, (config)->file, (config)->topology_policy_line, __VA_ARGS__)

static const berth_policy *const built_in[] = {&policy_none, &policy_best_effort, &policy_restricted,
                                               &policy_single_numa_node, &policy_aligned};

const berth_policy *policy_built_in(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        if (strcmp(built_in[i]->name, name) == 0)
            return built_in[i];
    return NULL;
}

static berth_status find_in_plugin(struct loaded_policy *policy, const berth_config *config,
                                   const berth_policy **table, berth_error *error)
{
    const char *path = config->policy_plugin;
    policy->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!policy->library)
        return FAIL_POLICY(error, config, "topologyManagerPolicyPlugin cannot be loaded: %s", dlerror());
    const berth_policy *(*entry)(unsigned);
    void *symbol = dlsym(policy->library, "berth_policy_plugin");
    if (!symbol)
        return FAIL_POLICY(error, config, "%s is no policy plugin: it does not define berth_policy_plugin",
                           path);
    memcpy(&entry, &symbol, sizeof entry);
    *table = entry(BERTH_POLICY_ABI);
    if (!*table)
        return FAIL_POLICY(error, config,
                           "%s does not speak policy ABI %d; build it against this berth's headers", path,
                           BERTH_POLICY_ABI);
    if (!SIZE_IS_SET(berth_policy, *table) || !(*table)->name || !(*table)->place)
        return FAIL_POLICY(error, config, "%s gives a berth_policy without its size, name or place function",
                           path);
    if (strcmp((*table)->name, config->topology_policy) != 0)
        return FAIL_POLICY(error, config,
                           "topologyManagerPolicy is \"%s\", but the policy in %s is called \"%s\"",
                           config->topology_policy, path, (*table)->name);
    return BERTH_OK;
}

static berth_status set_options(const struct loaded_policy *policy, const berth_config *config,
                                berth_error *error)
{
    berth_status status = BERTH_OK;
    error_clear(error);
    for (size_t i = 0; i < config->topology_option_count; i++) {
        const struct policy_option *written = &config->topology_options[i];
        berth_policy_option option = {sizeof option, written->key, written->value};
        const char *expected = NULL;
        berth_status verdict = policy->table.set_option
                                   ? policy->table.set_option(policy->state, &option, &expected)
                                   : BERTH_NOT_FOUND;
        if (verdict == BERTH_NO_MEMORY)
            return FAIL_MEMORY(error);
        const char *takes = expected ? "; it takes " : "";
        if (verdict == BERTH_NOT_FOUND)
            error_add_at(error, config->file, written->line,
                         "topologyManagerPolicyOptions: policy %s has no option \"%s\"%s%s",
                         policy->table.name, option.key, takes, expected ? expected : "");
        else if (verdict != BERTH_OK)
            error_add_at(error, config->file, written->line,
                         "topologyManagerPolicyOptions: %s cannot be \"%s\"%s%s", option.key, option.value,
                         takes, expected ? expected : "");
        status = verdict == BERTH_OK ? status : BERTH_BAD_INPUT;
    }
    return status;
}

berth_status policy_load(struct loaded_policy *policy, const berth_config *config,
                         const berth_machine *machine, const struct numa_map *map, berth_error *error)
{
    const berth_policy *table = policy_built_in(config->topology_policy);
    if (config->policy_plugin)
        TRY(find_in_plugin(policy, config, &table, error));
    if (!table)
        return FAIL_POLICY(error, config, "there is no topologyManagerPolicy \"%s\"",
                           config->topology_policy);
    policy->table = *COPY_IN(berth_policy, table);
    policy->setup =
        (berth_policy_setup){sizeof policy->setup, berth_machine_describe(machine), map->socket_peers};
    policy->state = policy->table.open ? policy->table.open(&policy->setup) : NULL;
    if (policy->table.open && !policy->state)
        return FAIL_MEMORY(error);
    return set_options(policy, config, error);
}

void policy_unload(struct loaded_policy *policy)
{
    if (policy->state && policy->table.close)
        policy->table.close(policy->state);
    if (policy->library)
        dlclose(policy->library);
    arena_free(&policy->scratch);
}
