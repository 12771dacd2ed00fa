/* Copied trees of /sys and /proc, and their export. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/folder.h"
#include "tests/topology/machine/machines.h"

#define CPUS "sys/devices/system/cpu/"
#define NODES "sys/devices/system/node/"

static char root[PATH_MAX];

/* The full path of a file of the tree, with its folders made; valid until the next call. */
PRINTF_LIKE(1, 2) static const char *at(const char *format, ...)
{
    static char path[2 * PATH_MAX];
    size_t start = (size_t)sprintf(path, "%s/", root);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path + start, PATH_MAX, format, arguments);
    va_end(arguments);
    for (char *slash = path + start; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    return path;
}

PRINTF_LIKE(2, 3) static void put(const char *path, const char *format, ...)
{
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fclose(file);
}

static void put_device(const char *bridges, const char *address, int node)
{
    char target[256];
    put(at("sys/devices/%s/%s/class", bridges, address), "0x030200\n");
    put(at("sys/devices/%s/%s/vendor", bridges, address), "0x10de\n");
    put(at("sys/devices/%s/%s/device", bridges, address), "0x2330\n");
    put(at("sys/devices/%s/%s/numa_node", bridges, address), "%d\n", node);
    snprintf(target, sizeof target, "../../../devices/%s/%s", bridges, address);
    assert_int_equal(symlink(target, at("sys/bus/pci/devices/%s", address)), 0);
}

static void put_node(int id, const char *cpumap, const char *distances)
{
    put(at(NODES "node%d/cpumap", id), "%s\n", cpumap);
    put(at(NODES "node%d/distance", id), "%s\n", distances);
    put(at(NODES "node%d/meminfo", id), "Node %d MemTotal:  1048576 kB\nNode %d MemFree: 1 kB\n", id, id);
    put(at(NODES "node%d/hugepages/hugepages-2048kB/nr_hugepages", id), "%d\n", id);
}

/* Two sockets of two cores with an L3 each. CPU 7 is offline, and node 4 has only memory. */
static int make_tree(void **state)
{
    (void)state;
    snprintf(root, sizeof root, "%s/berth-tree-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    assert_non_null(mkdtemp(root));
    put(at(CPUS "online"), "0-6\n");
    for (int cpu = 0; cpu < 7; cpu++) {
        put(at(CPUS "cpu%d/topology/physical_package_id", cpu), "%d\n", cpu % 4 / 2);
        put(at(CPUS "cpu%d/topology/thread_siblings_list", cpu), "%d,%d\n", cpu % 4, cpu % 4 + 4);
        put(at(CPUS "cpu%d/cache/index3/level", cpu), "3\n");
        put(at(CPUS "cpu%d/cache/index3/shared_cpu_map", cpu), "00000000,%08x\n", 0x11U << cpu % 4);
    }
    put_node(0, "33", "10 21 24");
    put_node(1, "cc", "21 10 14");
    put_node(4, "00", "24 14 10");
    put_device("pci0000:00", "0000:00:02.0", -1);
    put_device("pci0000:80/0000:80:01.0/0000:81:00.0/0000:82:00.0", "0000:83:00.0", 1);
    put_device("pci0000:80/0000:80:01.0/0000:81:00.0/0000:82:01.0", "0000:84:00.0", 1);
    put_device("pci0000:80/0000:80:01.0/0000:81:00.0/0000:82:02.0/0000:85:00.0/0000:86:00.0", "0000:87:00.0",
               1);
    put_device("pci0000:80/0000:80:02.0", "0000:88:00.0", 1);
    return 0;
}

static int remove_tree(void **state)
{
    (void)state;
    return remove_folder(root);
}

static void assert_export_is_the_same(void)
{
    CLEANUP(freep) char *xml = NULL;
    assert_ok(berth_machine_export(root, &xml, &error));
    assert_same_machine(machine_from(xml), machine_at(root));
}

static void a_tree_gives_cpus_memory_and_devices(void **state)
{
    (void)state;
    const berth_machine *machine = machine_at(root);
    assert_string_equal(cpus_of(machine),
                        "0:0:0:0:0 1:1:0:1:0 2:2:1:2:1 3:3:1:3:1 4:0:0:0:0 5:1:0:1:0 6:2:1:2:1 ");
    assert_string_equal(nodes_of(machine),
                        "0 memory=1073741824 hugepages-2Mi=0 distances=10,21,24 peers=0\n"
                        "1 memory=1071644672 hugepages-2Mi=2097152 distances=21,10,14 peers=1,4\n"
                        "4 memory=1065353216 hugepages-2Mi=8388608 distances=24,14,10 peers=1,4\n");
    assert_contains(devices_of(machine), "0000:00:02.0 pci0000:00 0302 10de:2330 nodes= distances=35555\n"
                                         "0000:83:00.0 pci0000:80 0302 10de:2330 nodes=1 distances=51123\n");
    assert_same_machine(machine_at(at("sys")), machine);
    assert_export_is_the_same();
}

static void a_memory_node_equally_far_from_all_stands_alone(void **state)
{
    (void)state;
    put_node(4, "00", "20 20 10");
    assert_contains(nodes_of(machine_at(root)), "distances=20,20,10 peers=4\n");
    assert_export_is_the_same();
}

static void a_node_whose_cpus_are_offline_takes_none_from_others(void **state)
{
    (void)state;
    put(at(CPUS "online"), "2-3\n");
    assert_string_equal(cpus_of(machine_at(root)), "2:2:1:0:1 3:3:1:1:1 ");
    assert_export_is_the_same();
}

static void a_kernel_without_numa_has_one_node(void **state)
{
    (void)state;
    assert_int_equal(remove_folder(at(NODES)), 0);
    put(at("proc/meminfo"), "MemTotal: 2097152 kB\n");
    put(at("sys/kernel/mm/hugepages/hugepages-1048576kB/nr_hugepages"), "1\n");
    assert_string_equal(nodes_of(machine_at(root)),
                        "0 memory=1073741824 hugepages-1Gi=1073741824 distances=10 peers=0\n");
    assert_export_is_the_same();
}

static void a_copy_without_each_nodes_meminfo_shares_out_the_machines(void **state)
{
    (void)state;
    for (int node = 0; node <= 4; node++)
        unlink(at(NODES "node%d/meminfo", node));
    assert_int_equal(remove_folder(at(NODES "node2")) | remove_folder(at(NODES "node3")), 0);
    assert_source_refused(root, "proc/meminfo: the copy is incomplete");
    put(at("proc/meminfo"),
        "MemTotal: 2097152 kB\nHugePages_Total: 3\nHugepagesize: 2048 kB\nHugetlb: 6144 kB\n");
    assert_contains(nodes_of(machine_at(root)), "0 memory=1069547520 hugepages-2Mi=4194304 ");
    assert_contains(nodes_of(machine_at(root)), "1 memory=1071644672 hugepages-2Mi=2097152 ");
    assert_int_equal(machine_at(root)->info.unknowns.count, 2);
    put(at("machineinfo.json"),
        "{\"topology\": [{\"memory\": 8388608, \"cores\": [{\"thread_ids\": [0]}]},"
        "{\"node_id\": 1, \"memory\": 8388608}, {\"node_id\": 4, \"memory\": 4096}]}");
    assert_contains(nodes_of(machine_at(root)), "4 memory=4096 ");
    assert_int_equal(machine_at(root)->info.unknowns.count, 1);
}

static void an_export_that_lacks_a_superchips_gpu_memory_says_so(void **state)
{
    (void)state;
    CLEANUP(freep) char *whole = NULL, *hidden = NULL;
    put(at("sys/bus/pci/devices/0000:83:00.0/device"), "0x2342\n");
    assert_ok(berth_machine_export(root, &whole, &error));
    assert_int_equal(machine_from(whole)->info.unknowns.count, 0);
    put(at(NODES "online"), "0\n");
    assert_ok(berth_machine_export(root, &hidden, &error));
    assert_contains(machine_from(hidden)->info.unknowns.items[0]->message, "hwloc before 2.11");
}

static void an_incomplete_or_damaged_copy_names_its_file(void **state)
{
    (void)state;
    assert_source_refused(at("sys/bus"), "is no tree of /sys and /proc");
    put(at(NODES "node1/distance"), "21 10\n");
    assert_source_refused(root, "node1/distance: expected 3 distances");
    put(at(NODES "node1/meminfo"), "\n");
    assert_source_refused(root, "node1/meminfo: the copy is incomplete");
    put(at(CPUS "online"), "0-7\n");
    assert_source_refused(root, "cpu7/topology lacks physical_package_id");
    put(at(CPUS "online"), "0-9000\n");
    assert_source_refused(root, "cpu/online: ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_tree_gives_cpus_memory_and_devices, make_tree, remove_tree),
        cmocka_unit_test_setup_teardown(a_memory_node_equally_far_from_all_stands_alone, make_tree,
                                        remove_tree),
        cmocka_unit_test_setup_teardown(a_node_whose_cpus_are_offline_takes_none_from_others, make_tree,
                                        remove_tree),
        cmocka_unit_test_setup_teardown(a_kernel_without_numa_has_one_node, make_tree, remove_tree),
        cmocka_unit_test_setup_teardown(a_copy_without_each_nodes_meminfo_shares_out_the_machines, make_tree,
                                        remove_tree),
        cmocka_unit_test_setup_teardown(an_export_that_lacks_a_superchips_gpu_memory_says_so, make_tree,
                                        remove_tree),
        cmocka_unit_test_setup_teardown(an_incomplete_or_damaged_copy_names_its_file, make_tree, remove_tree),
    };
    return cmocka_run_group_tests(tests, NULL, free_results);
}
