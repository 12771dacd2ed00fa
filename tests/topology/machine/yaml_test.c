/* The short machine YAML, hugepages, the PCI tree and NVLink. */
#include <string.h>

#include "tests/topology/machine/machines.h"
#include "topology/machine/read/links.h"

#define TWO_NODES "sockets: 2\ncoresPerNumaNode: 2\nmemoryPerNumaNode: 4Gi\n"
#define GPU_SERVER "examples/machines/gpu-server.yaml"
#define LINKS "examples/machines/gpu-server.links.txt"

static void cpus_are_numbered_as_linux_does(void **state)
{
    (void)state;
    assert_string_equal(cpus_of(machine_from(TWO_NODES "threadsPerCore: 2\ncoresPerCache: 1")),
                        "0:0:0:0:0 1:1:0:1:0 2:2:1:2:1 3:3:1:3:1 4:0:0:0:0 5:1:0:1:0 6:2:1:2:1 7:3:1:3:1 ");
}

static void the_socket_stands_for_an_l3_as_large_as_the_numa_node(void **state)
{
    (void)state;
    assert_string_equal(
        cpus_of(machine_from(
            "{numaNodesPerSocket: 2, coresPerNumaNode: 2, coresPerCache: 2, memoryPerNumaNode: 1Gi}")),
        "0:0:0:0:0 1:1:0:0:0 2:2:0:0:1 3:3:0:0:1 ");
}

static void distances_follow_sockets_or_a_matrix(void **state)
{
    (void)state;
    assert_contains(nodes_of(machine_from(
                        TWO_NODES "numaNodesPerSocket: 2\ndistances: {sameSocket: 12, otherSocket: 32}")),
                    "2 memory=4294967296 distances=32,32,10,12 peers=2-3\n");
    assert_contains(nodes_of(machine_from(TWO_NODES "distances: [[10, 21], [23, 11]]")),
                    "distances=23,11 peers=1");
    assert_contains(nodes_of(machine_from(TWO_NODES)), "distances=10,20");
}

static void memory_and_hugepages_may_differ_by_node(void **state)
{
    (void)state;
    assert_string_equal(
        nodes_of(machine_from("{sockets: 2, coresPerNumaNode: 1, memoryPerNumaNode: [2Gi, 1Gi], "
                              "hugepagesPerNumaNode: [{1Gi: 1}, {hugepages-2Mi: 256}]}")),
        "0 memory=1073741824 hugepages-2Mi=0 hugepages-1Gi=1073741824 distances=10,20 peers=0\n"
        "1 memory=536870912 hugepages-2Mi=536870912 hugepages-1Gi=0 distances=20,10 peers=1\n");
}

static void mistakes_are_named_with_their_line(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "is empty"},
        {"kind: Pod", "m:1: the kind is Pod"},
        {TWO_NODES "threadPerCore: 2",
         "m:4: unknown key \"threadPerCore\"; did you mean \"threadsPerCore\"?"},
        {TWO_NODES "gpus: 2", "the keys here are kind, sockets"},
        {"memoryPerNumaNode: 1Gi", "coresPerNumaNode is missing"},
        {"coresPerNumaNode: 1", "memoryPerNumaNode is missing"},
        {"coresPerNumaNode: 1\nmemoryPerNumaNode: 64", "m:2: memoryPerNumaNode is 64, under 1Mi"},
        {"coresPerNumaNode: 1\nmemoryPerNumaNode: 64GB", "64Gi"},
        {"coresPerNumaNode: 1\nmemoryPerNumaNode: [1Gi, 1Gi]", "lists 2 values for 1 NUMA nodes"},
        {TWO_NODES "coresPerCache: 3", "must divide the 2 cores"},
        {TWO_NODES "hugepagesPerNumaNode: {1Gi: 5}",
         "m:4: NUMA node 0 has memory for 4 hugepages of 1Gi, not for 5"},
        {TWO_NODES "hugepagesPerNumaNode: {1G: 1}", "1G is no page size"},
        {TWO_NODES "distances: [[10, 20], [20]]", "needs 2 rows of 2 numbers"},
        {TWO_NODES "pciDevices: [{address: '3b:00'}]", "is no PCI address"},
        {TWO_NODES "pciDevices: [{address: '3b:00.0', vendor: nvidia}]", "four hexadecimal digits"},
        {TWO_NODES "pciDevices: [{address: '3b:00.0', numaNode: 2}]", "no NUMA node 2, only 0-1"},
        {TWO_NODES "pciDevices: [{address: '3b:00.0'}, {address: '0:3B:0.0'}]",
         "have the address 0000:3b:00.0"},
        {TWO_NODES "pciDevices: [{address: '1:0.0', numaNode: 0, switch: a}, {address: '2:0.0', numaNode: 1, "
                   "switch: a}]",
         "puts switch a on another NUMA node"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_machine_refused(cases[i][0], cases[i][1]);
}

static void hugepages_come_out_of_memory_and_replace_earlier_ones(void **state)
{
    (void)state;
    berth_machine *machine = machine_from(TWO_NODES "hugepagesPerNumaNode: {1Gi: 3}");
    assert_ok(berth_machine_set_hugepages(machine, -1, "1Gi", 2, &error));
    assert_ok(berth_machine_set_hugepages(machine, 1, "2Mi", 512, &error));
    assert_contains(nodes_of(machine), "0 memory=2147483648 hugepages-2Mi=0 hugepages-1Gi=2147483648");
    assert_contains(nodes_of(machine),
                    "1 memory=1073741824 hugepages-2Mi=1073741824 hugepages-1Gi=2147483648");
}

static void a_refused_setter_changes_nothing(void **state)
{
    (void)state;
    berth_machine *machine = machine_from("{sockets: 2, coresPerNumaNode: 1, memoryPerNumaNode: [4Gi, 1Gi]}");
    const char *before = nodes_of(machine);
    assert_refused(berth_machine_set_hugepages(machine, -1, "1Gi", 2, &error),
                   "NUMA node 1 has memory for 1");
    assert_refused(berth_machine_set_hugepages(machine, 2, "1Gi", 1, &error), "no NUMA node 2");
    assert_refused(berth_machine_set_hugepages(machine, 0, "1Gi", -1, &error), "negative");
    CLEANUP(berth_machine_freep) berth_machine *shared = machine_retain(machine);
    assert_refused(berth_machine_set_hugepages(shared, 0, "1Gi", 1, &error), "cannot change");
    assert_string_equal(nodes_of(machine), before);
    assert_int_equal(machine->page_size_count, 0);
}

static void pci_distance_follows_switches_roots_and_nodes(void **state)
{
    (void)state;
    const berth_machine *machine = machine_from(
        TWO_NODES
        "pciDevices:\n"
        "- {address: '02:00.0', class: 0302, vendor: 10de, device: 0x20b2, numaNode: 0, switch: a}\n"
        "- {address: '03:00.0', numaNode: 0, switch: a}\n"
        "- {address: '04:00.0', numaNode: 0, switch: b}\n"
        "- {address: '05:00.0', numaNode: 0}\n"
        "- {address: '41:00.0', numaNode: 0, root: 'pci0000:40'}\n"
        "- {address: '10000:01:00.0', numaNode: 1}\n");
    assert_contains(devices_of(machine), "0000:02:00.0 pci0000:02 0302 10de:20b2 nodes=0 distances=113345\n");
    assert_ptr_equal(machine_find_pci(machine, "00000000:41:00.0"), &machine->pci[4]);
    assert_ptr_equal(machine_find_pci(machine, "10000:01:00.0"), &machine->pci[5]);
    assert_null(machine_find_pci(machine, "41:00.1"));
    assert_int_equal(machine_pci_root_numa(machine, "pci0000:40"), numa_only(0));
    assert_int_equal(machine_pci_root_numa(machine, "pci0000:77"), 0);
}

static berth_status link_by(berth_machine *machine, const char *text, berth_error *error)
{
    return machine_parse_links(machine, "links", text, strlen(text), error);
}

static void nvlink_joins_gpus_counted_in_pci_order(void **state)
{
    (void)state;
    berth_machine *machine = machine_at(source_path(GPU_SERVER));
    assert_ok(berth_machine_read_links(machine, source_path(LINKS), &error));
    assert_contains(devices_of(machine),
                    "0000:4a:00.0 pci0000:1a 0302 10de:2330 nodes=0 distances=3333101155555555\n");
    assert_contains(devices_of(machine),
                    "0000:4c:00.0 pci0000:1a 0207 15b3:1021 nodes=0 distances=3333111155555555\n");
}

static void the_matrix_may_be_underlined_or_pasted(void **state)
{
    (void)state;
    static const char *const headings[] = {"\t\x1b[4mGPU0", "$ nvidia-smi topo -m\r\n   [4mGPU0",
                                           "\xef\xbb\xbfGPU0"};
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        berth_machine *machine = machine_at(source_path(GPU_SERVER));
        assert_ok(link_by(machine, edited(text_of_file(LINKS), "\tGPU0", headings[i]), &error));
        assert_int_equal(pci_distance(&machine->pci[0], &machine->pci[1]), PCI_NVLINK);
    }
}

static void lines_of_the_matrix_may_end_in_a_carriage_return_alone(void **state)
{
    (void)state;
    berth_machine *machine = machine_at(source_path(GPU_SERVER));
    char *text = text_of_file(LINKS);
    for (char *end; (end = strchr(text, '\n'));)
        *end = '\r';
    assert_ok(link_by(machine, text, &error));
    assert_int_equal(pci_distance(&machine->pci[0], &machine->pci[1]), PCI_NVLINK);
}

static void a_wrong_matrix_is_refused(void **state)
{
    (void)state;
    berth_machine *machine = machine_at(source_path(GPU_SERVER));
    const char *good = text_of_file(LINKS);
    assert_refused(link_by(machine, "NVIDIA-SMI has failed", &error), "holds no matrix");
    assert_refused(link_by(machine, " GPU0 GPU1\nGPU0 X NV4\nGPU1 NV4 X", &error),
                   "lists 2 GPUs, but the machine has 8");
    assert_refused(link_by(machine, " GPU0 GPU1\nGPU0 X NV4", &error), "the row of GPU1 is missing");
    assert_refused(link_by(machine, strchr(good, '\n'), &error), "the heading");
    assert_refused(link_by(machine, edited(good, "NV12", "OK"), &error),
                   "links:2: GPU0 has \"OK\" under GPU1");
    assert_refused(link_by(machine, edited(good, "NV12", "PIX"), &error), "links:3: GPU0 and GPU1 disagree");
    assert_int_equal(machine->pci[0].link_index, -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpus_are_numbered_as_linux_does),
        cmocka_unit_test(the_socket_stands_for_an_l3_as_large_as_the_numa_node),
        cmocka_unit_test(distances_follow_sockets_or_a_matrix),
        cmocka_unit_test(memory_and_hugepages_may_differ_by_node),
        cmocka_unit_test(mistakes_are_named_with_their_line),
        cmocka_unit_test(hugepages_come_out_of_memory_and_replace_earlier_ones),
        cmocka_unit_test(a_refused_setter_changes_nothing),
        cmocka_unit_test(pci_distance_follows_switches_roots_and_nodes),
        cmocka_unit_test(nvlink_joins_gpus_counted_in_pci_order),
        cmocka_unit_test(the_matrix_may_be_underlined_or_pasted),
        cmocka_unit_test(lines_of_the_matrix_may_end_in_a_carriage_return_alone),
        cmocka_unit_test(a_wrong_matrix_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, free_results);
}
