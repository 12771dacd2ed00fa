#include "tools/common/kubelet/state.h"

#include <string.h>

#include "rpc/grpc/client.h"
#include "rpc/pod_resources.pb-c.h"
#include "tools/common/files.h"
#include "tools/common/message_json.h"

enum {
    CALL_TIMEOUT_MS = 15000,
    MOST_ROUNDS = 3,
};

const char *const state_file_names[STATE_FILE_COUNT] = {
    [STATE_CPUS] = "cpu_manager_state",
    [STATE_MEMORY] = "memory_manager_state",
    [STATE_DEVICES] = DEVICE_CHECKPOINT,
    [STATE_CLAIMS] = "dra_manager_state",
    [STATE_ALLOCATED] = "allocated_pods_state",
    [STATE_POD_RESOURCES] = "podresources.json",
    [STATE_ALLOCATABLE] = "allocatable.json",
    [STATE_PODS] = "pods.json",
    [STATE_NODE] = "node.json",
};

static berth_status read_checkpoints(const struct kubelet *kubelet, struct kubelet_state *state,
                                     berth_error *error)
{
    state->settled = true;
    for (enum state_file file = 0; file < CHECKPOINT_COUNT; file++) {
        CLEANUP(text_free) struct text path = {0}, before = state->files[file];
        state->files[file] = (struct text){0};
        text_printf(&path, "%s/%s", file == STATE_DEVICES ? kubelet->devices_root : kubelet->folder,
                    state_file_names[file]);
        if (path.failed)
            return FAIL_MEMORY(error);
        if (may_exist(path.data))
            TRY(read_whole_file(path.data, &state->files[file], error));
        state->settled &= strcmp(text_string(&before), text_string(&state->files[file])) == 0;
    }
    return BERTH_OK;
}

static bool ask_pod_resources(const struct kubelet *kubelet, const char *method, struct text *json,
                              struct rpc_status *status)
{
    /* Those of the kubelet's own api.proto, which grpcurl prints. */
    static const struct json_name names[] = {{"pods", "podResources"},
                                             {"id", "ID"},
                                             {"claims", "dynamicResources"},
                                             {"resources", "claimResources"},
                                             {0}};
    const struct rpc_call call = {kubelet->pod_resources_socket, &v1__pod_resources_lister__descriptor,
                                  method, .timeout_ms = CALL_TIMEOUT_MS, .stop = kubelet->stop};
    CLEANUP(arena_free) struct arena arena = {0};
    const void *answer;
    if (rpc_unary(&call, &arena, &answer, status) != RPC_DONE)
        return false;
    message_json(json, answer, names);
    return true;
}

/* A pod that starts meanwhile would be in one file and not in another. */
berth_status kubelet_state_read(const struct kubelet *kubelet, struct kubelet_state *state,
                                pod_lister *list_pods, void *context, berth_error *error)
{
    struct text *held = &state->files[STATE_POD_RESOURCES], *allocatable = &state->files[STATE_ALLOCATABLE];
    TRY(read_checkpoints(kubelet, state, error));
    state->settled = false;
    for (int round = 0; !state->settled && round < MOST_ROUNDS; round++) {
        text_free(held);
        text_free(allocatable);
        state->answered = ask_pod_resources(kubelet, "List", held, &state->failure) &&
                          ask_pod_resources(kubelet, "GetAllocatableResources", allocatable, &state->failure);
        if (list_pods)
            TRY(list_pods(context, &state->files[STATE_PODS], error));
        TRY(read_checkpoints(kubelet, state, error));
    }
    size_t bytes = 0;
    for (enum state_file file = 0; file < STATE_FILE_COUNT; file++) {
        if (state->files[file].failed)
            return FAIL_MEMORY(error);
        bytes += file <= STATE_POD_RESOURCES ? state->files[file].length : 0;
    }
    return bytes ? BERTH_OK
                 : FAIL(error, BERTH_NOT_FOUND,
                        "%s has no kubelet's checkpoint, and PodResources gave no answer (%s); see "
                        "--root-dir and --host-root",
                        kubelet->folder, state->failure.message);
}

berth_status kubelet_state_snapshot(const struct kubelet_state *state, const char *name, const berth_log *log,
                                    berth_snapshot **snapshot, berth_error *error)
{
    berth_snapshot_file files[STATE_FILE_COUNT];
    const berth_snapshot_file *list[STATE_FILE_COUNT];
    for (enum state_file file = 0; file < STATE_FILE_COUNT; file++) {
        files[file] = (berth_snapshot_file){sizeof *files, state_file_names[file], state->files[file].data,
                                            state->files[file].length};
        list[file] = &files[file];
    }
    return berth->snapshot_parse(name, list, STATE_FILE_COUNT, log, snapshot, error);
}

void kubelet_state_free(struct kubelet_state *state)
{
    for (enum state_file file = 0; file < STATE_FILE_COUNT; file++)
        text_free(&state->files[file]);
}
