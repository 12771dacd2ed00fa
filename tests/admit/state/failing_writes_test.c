/* Each write fails in turn in a resize, and in a file that is replaced whole, as the agent's history and its
 * pinned containers are. test_state_faults.py does the same for the rest of a live node's life. */
#include <stdio.h>
#include <string.h>

#include "base/document/document.h"
#include "base/os.h"
#include "tests/admit/state/live_scene.h"
#include "tests/support/sweep.h"

static berth_node *open_aligned(const char *root)
{
    berth_node *node;
    assert_ok(
        try_open_live(root, (struct live_scene){.policy = POLICY("aligned") STATIC_CPUS}, &node, &error));
    return node;
}

static void resize_and_restart(const char *root, void (*start_failing)(size_t))
{
    berth_node *node = open_aligned(root);
    berth_pod *larger = make_pod("a", "cpu=4");
    size_t refused = 0;
    for (size_t at = 1, was_reached = true; was_reached; at++) {
        const berth_decision *decision = NULL;
        berth_decision_free(admit_pod(node, "a", "cpu=2"));
        start_failing(at);
        refused += berth_resize(node, larger, &decision, NULL) != BERTH_OK;
        was_reached = stop_failing();
        berth_decision_free(decision);
        assert_ok(berth_resize(node, larger, &decision, &error));
        assert_int_equal(decision->containers[0]->cpus.count, 4);
        berth_decision_free(decision);
        CLEANUP(freep) char *before = describe_state(node);
        berth_node_close(node);
        node = open_aligned(root);
        CLEANUP(freep) char *after = describe_state(node);
        assert_string_equal(after, before);
        assert_ok(berth_remove_pod(node, "a", &error));
    }
    assert_true(refused > 1);
    berth_pod_free(larger);
    berth_node_close(node);
}

static void a_resize_that_failed_can_be_repeated_and_then_survives_a_restart(void **root)
{
    resize_and_restart(*root, fail_write);
    resize_and_restart(*root, fail_allocation);
}

static size_t count_files(const char *folder)
{
    CLEANUP(closedirp) DIR *entries = opendir(folder);
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(entries));)
        count += entry->d_name[0] != '.';
    return count;
}

static void a_file_stays_as_it_was_until_it_is_renamed_and_then_its_folder_is_synced(void **root)
{
    char path[256];
    snprintf(path, sizeof path, "%s/file", (const char *)*root);
    assert_ok(replace_file(path, "old", 3, 0600, &error));
    enum {
        WRITE = 1,
        SYNC_FILE,
        RENAME,
        SYNC_FOLDER
    };
    size_t files = count_files(*root), at = WRITE;
    for (bool was_reached = true; was_reached; at++) {
        fail_write(at);
        berth_status status = replace_file(path, "new", 3, 0600, NULL);
        was_reached = stop_failing();
        CLEANUP(freep) char *bytes = NULL;
        assert_ok(doc_read_file(path, &bytes, &(size_t){0}, &error));
        assert_int_equal(status, was_reached ? BERTH_SYSTEM_ERROR : BERTH_OK);
        assert_string_equal(bytes, at <= RENAME ? "old" : "new");
        assert_int_equal(count_files(*root), files);
    }
    assert_int_equal(at - 2, SYNC_FOLDER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ROOT_TEST(a_resize_that_failed_can_be_repeated_and_then_survives_a_restart),
        ROOT_TEST(a_file_stays_as_it_was_until_it_is_renamed_and_then_its_folder_is_synced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
