/* A container's settings without plugins, and how they are written into an OCI config.json. */
#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/common.h"
#include "tests/admit/state/live_scene.h"

#define CONFIG(members) "{\"ociVersion\": \"1.2.0\", \"process\": {\"cwd\": \"/\"}" members "}"
#define ONE(type, ...) (const type *const[]){&(type){sizeof(type), __VA_ARGS__}}, 1

static char *edit(const berth_runtime *runtime, const char *config)
{
    char *edited = NULL;
    assert_ok(berth_runtime_edit_oci(runtime, config, &edited, &error));
    return edited;
}

static void assert_json_equal(const char *text, const char *expected)
{
    CLEANUP(json_decrefp) json_t *given = json_loads(text, 0, NULL);
    CLEANUP(json_decrefp) json_t *wanted = json_loads(expected, 0, NULL);
    if (!json_equal(given, wanted))
        fail_msg("%s is not %s", text, expected);
}

static void every_setting_replaces_the_one_of_its_name_and_a_second_edit_changes_nothing(void **state)
{
    (void)state;
    const berth_runtime runtime = {sizeof runtime,
                                   {(uint32_t[]){2, 3, 4, 9}, 4},
                                   true,
                                   {(uint32_t[]){1}, 1},
                                   ONE(berth_key_value, "GPU", "a=b"),
                                   ONE(berth_mount, "/lib", "/opt/lib", true),
                                   ONE(berth_device_node, "/dev/gpu", "/dev/null", "rw"),
                                   ONE(berth_key_value, "note", "new"),
                                   (const char *[]){"a.com/gpu=0", "a.com/gpu=1"},
                                   2};
    struct stat null;
    char expected[2048];
    assert_int_equal(stat("/dev/null", &null), 0);
    snprintf(
        expected, sizeof expected,
        "{\"ociVersion\": \"1.2.0\", \"process\": {\"env\": [\"GPUS=x\", \"GPU=a=b\"]},"
        "\"mounts\": [{\"destination\": \"/proc\"}, {\"destination\": \"/lib\", \"type\": \"bind\","
        "  \"source\": \"/opt/lib\", \"options\": [\"rbind\", \"rprivate\", \"ro\"]}],"
        "\"annotations\": {\"note\": \"new\", \"cdi.k8s.io/berth\": \"a.com/gpu=0,a.com/gpu=1\"},"
        "\"linux\": {\"devices\": [{\"path\": \"/dev/gpu\", \"type\": \"c\", \"major\": 1, \"minor\": 3,"
        "  \"fileMode\": 438, \"uid\": %u, \"gid\": %u}],"
        "\"resources\": {\"cpu\": {\"shares\": 2, \"cpus\": \"2-4,9\", \"mems\": \"1\"},"
        "  \"devices\": [{\"allow\": false}, {\"allow\": true, \"type\": \"c\", \"major\": 1, \"minor\": 3,"
        "  \"access\": \"rw\"}]}}}",
        null.st_uid, null.st_gid);
    CLEANUP(freep)
    char *once = edit(
        &runtime, "{\"ociVersion\": \"1.2.0\", \"process\": {\"env\": [\"GPU=all\", \"GPUS=x\"]},"
                  "\"mounts\": [{\"destination\": \"/lib\"}, {\"destination\": \"/proc\"}], \"annotations\": "
                  "{\"note\": \"old\"},"
                  "\"linux\": {\"devices\": null, \"resources\": {\"cpu\": {\"shares\": 2, \"cpus\": \"0\"},"
                  "  \"devices\": [{\"allow\": false}]}}}");
    assert_json_equal(once, expected);
    CLEANUP(freep) char *twice = edit(&runtime, once);
    assert_string_equal(twice, once);
}

static void a_mount_goes_after_those_above_it_and_before_those_below_it(void **state)
{
    (void)state;
    static const char *const paths[] = {"/usr", "/opt", "/opt/a/b", "/usr/lib/", "data", "/run/x"};
    berth_mount mounts[COUNT_OF(paths)];
    const berth_mount *list[COUNT_OF(paths)];
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        mounts[i] = (berth_mount){sizeof *mounts, paths[i], "/host"};
        list[i] = &mounts[i];
    }
    const berth_runtime runtime = {sizeof runtime, .mounts = list, .mount_count = COUNT_OF(list)};
    static const char bundle[] =
        CONFIG(", \"mounts\": [{\"destination\": \"/database\"}, {\"destination\": \"/usr/lib\"},"
               "{\"destination\": \"//usr/./lib/gpu\"}, {\"destination\": \"/data/set\"},"
               "{\"destination\": \"/run/x/hidden\"}, {\"destination\": \"/run\"}]");
    CLEANUP(freep) char *once = edit(&runtime, bundle);
    CLEANUP(json_decrefp) json_t *config = json_loads(once, 0, NULL);
    static const char *const expected[] = {"/database", "/usr",      "/usr/lib/",     "//usr/./lib/gpu",
                                           "/data",     "/data/set", "/run/x/hidden", "/run",
                                           "/opt",      "/opt/a/b",  "/run/x"};
    const json_t *given = json_object_get(config, "mounts");
    assert_int_equal(json_array_size(given), COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_string_equal(json_string_value(json_object_get(json_array_get(given, i), "destination")),
                            expected[i]);
    CLEANUP(freep) char *twice = edit(&runtime, once);
    assert_string_equal(twice, once);
}

static void numbers_beyond_63_bits_come_through_as_they_were(void **state)
{
    (void)state;
    CLEANUP(freep)
    char *edited =
        edit(&(berth_runtime){sizeof(berth_runtime)},
             "\xef\xbb\xbf" CONFIG(
                 ", \"hard\": 18446744073709551615, \"text\": \"\\\" 18446744073709551615 \\\\u0000\","
                 "\"limit\": -9223372036854775808"));
    assert_contains(edited, "\"hard\": 18446744073709551615,");
    assert_contains(edited, "\"text\": \"\\\" 18446744073709551615 \\\\u0000\",");
    assert_contains(edited, "\"limit\": -9223372036854775808\n");
}

static void a_folder_stands_for_the_devices_in_it(void **root)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/pipe", (char *)*root);
    assert_int_equal(mkfifo(path, 0600), 0);
    snprintf(path, sizeof path, "%s/link", (char *)*root);
    assert_int_equal(symlink("/dev/null", path), 0);
    const berth_runtime runtime = {sizeof runtime,
                                   .device_nodes = ONE(berth_device_node, "/dev/fabric", *root, "")};
    CLEANUP(freep) char *edited = edit(&runtime, CONFIG(""));
    assert_contains(edited, "\"path\": \"/dev/fabric/pipe\",\n        \"type\": \"p\"");
    assert_null(strstr(edited, "link"));
    assert_null(strstr(edited, "allow"));
}

static void what_a_runtime_could_not_use_is_refused_with_its_cause(void **state)
{
    (void)state;
    const struct {
        berth_runtime runtime;
        const char *config, *words;
    } cases[] = {
        {{0}, "{\n\"ociVersion\": }", "config.json:2: not valid JSON"},
        {{0}, "[]", "no ociVersion"},
        {{0}, CONFIG(", \"a\": \"\\u0000\""), "NUL"},
        {{.cpus = {(uint32_t[]){1}, 1}}, CONFIG(", \"linux\": []"), "linux must be an object"},
        {{.environment = ONE(berth_key_value, "A", "1")}, "{\"ociVersion\": \"1\"}", "no process"},
        {{.environment = ONE(berth_key_value, "A=B", "1")}, CONFIG(""), "cannot be the name"},
        {{.environment = ONE(berth_key_value, "A", "\xff")}, CONFIG(""), "not UTF-8"},
        {{.mounts = ONE(berth_mount, "/lib", "")}, CONFIG(""), "lacks a path"},
        {{.device_nodes = ONE(berth_device_node, "", "/dev/null", "rwx")}, CONFIG(""), "some of r, w and m"},
        {{.device_nodes = ONE(berth_device_node, "", "/dev/null/x", "")},
         CONFIG(""),
         "cannot look at the device"},
        {{.device_nodes = ONE(berth_device_node, "", source_path("meson.build"), "")},
         CONFIG(""),
         "no device node"},
    };
    char *edited;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(berth_runtime_edit_oci(&cases[i].runtime, cases[i].config, &edited, &error),
                       cases[i].words);
}

static void an_inventory_gives_its_environment_on_a_fork_that_outlives_its_node(void **state)
{
    (void)state;
    berth_node *fork,
        *node = open_node(
            TWO_SOCKETS, STATIC_CPUS,
            "{kind: DeviceInventory, resources: {example.com/gpu: {idsEnv: [GPUS], env: {ORDER: a=b}, "
            "devices: [{id: x, envValue: '0'}, {id: y, envValue: '1'}]}}}");
    const berth_runtime *runtime;
    assert_admission(node, "a", "cpu=500m example.com/gpu=2", "x,y");
    assert_ok(berth_node_fork(node, NULL, &fork, &error));
    berth_node_close(node);
    assert_ok(berth_add_container(fork, "a", "c0", "id", &runtime, &error));
    berth_node_close(fork);
    CLEANUP(freep) char *edited = edit(runtime, CONFIG(""));
    assert_json_equal(edited,
                      "{\"ociVersion\": \"1.2.0\", \"process\": {\"cwd\": \"/\", \"env\": [\"GPUS=0,1\", "
                      "\"ORDER=a=b\"]}, \"linux\": {\"resources\": {\"cpu\": {\"cpus\": \"0-31\"}}}}");
    berth_runtime_free(runtime);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_setting_replaces_the_one_of_its_name_and_a_second_edit_changes_nothing),
        cmocka_unit_test(a_mount_goes_after_those_above_it_and_before_those_below_it),
        cmocka_unit_test(numbers_beyond_63_bits_come_through_as_they_were),
        ROOT_TEST(a_folder_stands_for_the_devices_in_it),
        cmocka_unit_test(what_a_runtime_could_not_use_is_refused_with_its_cause),
        cmocka_unit_test(an_inventory_gives_its_environment_on_a_fork_that_outlives_its_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
