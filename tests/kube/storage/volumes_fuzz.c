/* Plays any manifests, with their volumes, on a node like a live node's fork. What would be saved must be
 * readable again, and each volume must lie under the root. */
#include "admit/node/node.h"
#include "admit/state/codec.h"
#include "kube/dra/object.h"
#include "kube/storage/object.h"
#include "tests/support/scene.h"

enum {
    MOST_STEPS = 100
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_saved_form(const berth_object *object)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const struct doc_source source = {"saved"};
    const struct doc_node *root;
    berth_object *again;
    if (object->storage->kind == STORAGE_SECRET && object->json)
        abort();
    /* A node refuses an object whose JSON it cannot read again. */
    if (!object->json ||
        doc_parse_one(&source, object->json, strlen(object->json), &arena, &root) != BERTH_OK ||
        storage_object_read(&source, root, object->storage->kind, false, &again) != BERTH_OK)
        return;
    dra_object_release(again);
}

static void admit_and_check(berth_node *node, const berth_pod *pod)
{
    const berth_decision *decision;
    if (berth_admit(node, pod, 0, &decision, NULL) != BERTH_OK)
        return;
    for (size_t i = 0; i < decision->volume_count; i++)
        if (strncmp(decision->volumes[i]->host_path, "/root/p", 7) != 0 ||
            strstr(decision->volumes[i]->host_path, "/../"))
            abort();
    if (decision->admitted ? check_savable(decision, NULL) != BERTH_OK : !decision->cause_count)
        abort();
    berth_decision_free(decision);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static berth_node *empty;
    if (!empty)
        empty = open_node(TWO_SOCKETS, "{}", NULL);
    berth_reader *reader;
    berth_node *node;
    const berth_step *step;
    struct driver_fact driver = {CSI_DRIVER_REGISTERED, "disk.example.com", .volume_limit = 1};
    assert_ok(berth_node_fork(empty, NULL, &node, &error));
    node->drivers = (struct drivers){true, &driver, 1, "/root"};
    assert_ok(berth_reader_new(NULL, &reader, &error));
    berth_reader_take_volumes(reader);
    berth_reader_add_text(reader, "f", (const char *)data, size, NULL);
    for (int i = 0; i < MOST_STEPS && berth_reader_next(reader, &step, NULL) == BERTH_OK && step; i++) {
        if (step->object && step->object->storage)
            check_saved_form(step->object);
        if (step->kind == BERTH_STEP_APPLY)
            berth_node_apply(node, step->object, NULL);
        else if (step->kind == BERTH_STEP_RETRACT)
            berth_node_retract(node, step->object, NULL);
        else if (step->kind == BERTH_STEP_ADMIT)
            admit_and_check(node, step->pod);
    }
    berth_reader_free(reader);
    berth_node_close(node);
    return 0;
}
