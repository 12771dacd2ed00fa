/* Each allocation that a live node makes on the caller's thread fails in turn. */
#include <string.h>

#include "tests/admit/state/own_csi_driver.h"
#include "tests/admit/state/own_driver.h"
#include "tests/support/sweep.h"

struct stage {
    berth_node *node;
    berth_pod *pod;
    berth_reader *objects;
    struct own_driver driver;
};

static berth_status apply(struct stage *stage, berth_error *error)
{
    return apply_objects(stage->node, stage->objects, error);
}

static berth_status admit(struct stage *stage, berth_error *error)
{
    const berth_decision *decision;
    TRY(berth_admit(stage->node, stage->pod, BERTH_ADMIT_START, &decision, error));
    assert_true(decision->admitted);
    berth_decision_free(decision);
    return BERTH_OK;
}

static berth_status add_container(struct stage *stage, berth_error *error)
{
    const berth_runtime *runtime;
    TRY(berth_add_container(stage->node, "a", "c0", "id", &runtime, error));
    berth_runtime_free(runtime);
    return BERTH_OK;
}

static berth_status remove_container(struct stage *stage, berth_error *error)
{
    return berth_remove_container(stage->node, "id", error);
}

static berth_status remove_all(struct stage *stage, berth_error *error)
{
    return berth_keep_pods(stage->node, (const char *[]){"other"}, 1, error);
}

static void starve(struct stage *stage, berth_status (*step)(struct stage *, berth_error *))
{
    CLEANUP(freep) char *before = describe_state(stage->node);
    for (size_t at = 1;; at++) {
        berth_error error = BERTH_ERROR_INIT;
        fail_allocation(at);
        berth_status status = step(stage, &error);
        stop_failing();
        if (status == BERTH_OK) {
            assert_true(at > 1);
            return;
        }
        assert_int_equal(status, BERTH_NO_MEMORY);
        CLEANUP(freep) char *after = describe_state(stage->node);
        assert_string_equal(after, before);
    }
}

static void a_change_without_memory_fails_cleanly_and_leaves_nothing_prepared(void **root)
{
    struct stage stage = {.pod = make_claiming_pod("a", 0), .objects = own_driver_objects()};
    assert_ok(try_open_live(*root, (struct live_scene){.with_plugins = true}, &stage.node, &error));
    assert_ok(berth_node_listen(stage.node, &error));
    own_driver_start(&stage.driver, *root);
    berth_status (*const steps[])(struct stage *, berth_error *) = {apply, admit, add_container,
                                                                    remove_container, remove_all};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        starve(&stage, steps[i]);
    assert_int_equal(own_driver_count_prepared(&stage.driver), 0);
    berth_node_close(stage.node);
    rpc_server_close(stage.driver.server);
    berth_reader_free(stage.objects);
    berth_pod_free(stage.pod);
}

static berth_status read_volumes(struct stage *stage, berth_error *error)
{
    const berth_step *step;
    berth_reader_free(STEAL(stage->objects));
    TRY(berth_reader_new(NULL, &stage->objects, error));
    berth_reader_take_volumes(stage->objects);
    TRY(berth_reader_add_path(stage->objects, source_path("tests/admit/state/volumes.yaml"), error));
    do
        TRY(berth_reader_next(stage->objects, &step, error));
    while (!step->pod);
    return berth_pod_copy(step->pod, NULL, &stage->pod, error);
}

static berth_status admit_on_a_fork(struct stage *stage, berth_error *error)
{
    struct stage forked = {.pod = stage->pod};
    TRY(berth_node_fork(stage->node, NULL, &forked.node, error));
    berth_status status = admit(&forked, error);
    berth_node_close(forked.node);
    return status;
}

/* Returns the state that it opened with. */
static char *reopen_without_memory(const char *root)
{
    CLEANUP(free_scene) const berth_node_options options = read_scene((struct live_scene){0});
    const berth_live_options live = {sizeof live, root, .without_plugins = true};
    berth_node *node = NULL;
    for (size_t at = 1; !node; at++) {
        fail_allocation(at);
        berth_status status = berth_node_open_live(&options, &live, &node, NULL);
        stop_failing();
        assert_int_equal(status, node ? BERTH_OK : BERTH_NO_MEMORY);
    }
    char *state = describe_state(node);
    berth_node_close(node);
    return state;
}

static void open_with_csi_driver(struct stage *stage, struct own_csi_driver *driver, const char *root)
{
    assert_ok(try_open_live(root, (struct live_scene){.with_plugins = true}, &stage->node, &error));
    assert_ok(berth_node_listen(stage->node, &error));
    own_csi_driver_register(driver, root);
}

static void a_pod_with_volumes_fails_cleanly_without_memory_and_leaves_none_staged(void **root)
{
    struct stage stage = {0};
    struct own_csi_driver driver = {0};
    open_with_csi_driver(&stage, &driver, *root);
    berth_status (*const steps[])(struct stage *, berth_error *) = {read_volumes, apply, admit_on_a_fork,
                                                                    admit};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        starve(&stage, steps[i]);
    assert_true(driver.staged && driver.published[0] && driver.published[1]);
    CLEANUP(freep) char *state = describe_state(stage.node);
    berth_node_close(stage.node);
    CLEANUP(freep) char *reopened = reopen_without_memory(*root);
    assert_string_equal(reopened, state);
    open_with_csi_driver(&stage, &driver, *root);
    assert_ok(apply(&stage, &error));
    starve(&stage, add_container);
    starve(&stage, remove_all);
    assert_false(driver.staged || driver.published[0] || driver.published[1]);
    berth_node_close(stage.node);
    rpc_server_close(driver.server);
    berth_reader_free(stage.objects);
    berth_pod_free(stage.pod);
}

static void opening_without_memory_fails_cleanly_and_keeps_the_file(void **root)
{
    CLEANUP(free_scene) const berth_node_options options = read_scene((struct live_scene){0});
    const berth_live_options live = {sizeof live, *root};
    size_t size, size_after;
    copy_version_1(*root);
    CLEANUP(freep) char *before = read_journal(*root, &size);
    berth_node *node = open_live(*root);
    CLEANUP(freep) char *state = describe_state(node);
    for (size_t at = 1, left = 0; !left; at++) {
        berth_node_close(STEAL(node));
        fail_allocation(at);
        berth_status status = berth_node_open_live(&options, &live, &node, NULL);
        left = !stop_failing();
        assert_int_equal(status, node || left ? BERTH_OK : BERTH_NO_MEMORY);
        CLEANUP(freep) char *opened = node ? describe_state(node) : NULL;
        if (opened)
            assert_string_equal(opened, state);
    }
    berth_node_close(node);
    CLEANUP(freep) char *after = read_journal(*root, &size_after);
    assert_int_equal(size_after, size);
    assert_memory_equal(after, before, size);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ROOT_TEST(a_change_without_memory_fails_cleanly_and_leaves_nothing_prepared),
        ROOT_TEST(a_pod_with_volumes_fails_cleanly_without_memory_and_leaves_none_staged),
        ROOT_TEST(opening_without_memory_fails_cleanly_and_keeps_the_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
