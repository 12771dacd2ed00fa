/* Machines from the output of lscpu, numactl and nvidia-smi, and from cAdvisor. */
#include <string.h>

#include "tests/topology/machine/machines.h"

#define PASTES "tests/topology/machine/pastes/"
#define LSCPU text_of_file(PASTES "lscpu.txt")
#define TABLE text_of_file(PASTES "lscpu-e.txt")
#define NUMACTL text_of_file(PASTES "numactl.txt")
#define SMI text_of_file(PASTES "nvidia-smi.txt")
#define CADVISOR text_of_file(PASTES "cadvisor.json")
#define CPUS_BY_SOCKET "0:0:0:0:0 1:1:0:0:0 2:2:1:1:1 3:3:1:1:1 4:0:0:0:0 5:1:0:0:0 6:2:1:1:1 7:3:1:1:1 "
#define CPUS_BY_CACHE "0:0:0:0:0 1:1:0:1:0 2:2:1:2:1 3:3:1:3:1 4:0:0:0:0 5:1:0:1:0 6:2:1:2:1 7:3:1:3:1 "

static char *joined(const char *first, const char *second)
{
    return edited(edited("<1><2>", "<2>", second), "<1>", first);
}

/* Each unknown as "kind:resources ". */
static void assert_unknowns(const berth_machine *machine, const char *expected)
{
    CLEANUP(text_free) struct text listing = {0};
    for (size_t i = 0; i < machine->info.unknowns.count; i++) {
        const berth_unknown *unknown = machine->info.unknowns.items[i];
        text_printf(&listing, "%s:%s ", unknown_kind_name(unknown->kind), unknown->resources);
    }
    assert_string_equal(text_string(&listing), expected);
}

static void lscpu_e_and_numactl_leave_out_only_hugepages(void **state)
{
    (void)state;
    berth_machine *machine = machine_from(joined(TABLE, NUMACTL));
    assert_string_equal(cpus_of(machine), CPUS_BY_CACHE);
    assert_string_equal(nodes_of(machine), "0 memory=1073741824 distances=10,21,24 peers=0\n"
                                           "1 memory=2147483648 distances=21,10,14 peers=1-2\n"
                                           "2 memory=4294967296 distances=24,14,10 peers=1-2\n");
    assert_same_machine(machine_from(joined(NUMACTL, joined(LSCPU, TABLE))), machine);
    assert_unknowns(machine, "amount:hugepages ");
    assert_false(machine->lacks_caches || machine->lacks_distances);
    assert_ok(berth_machine_set_hugepages(machine, 0, "2Mi", 0, &error));
    assert_unknowns(machine, "");
}

static void each_command_alone_says_what_it_leaves_out(void **state)
{
    (void)state;
    const char *const cases[][3] = {
        {TABLE, CPUS_BY_CACHE, "amount:memory amount:hugepages "},
        {LSCPU, CPUS_BY_SOCKET, "place:cpu amount:memory amount:hugepages "},
        {NUMACTL, CPUS_BY_SOCKET, "place:cpu place:cpu amount:hugepages "},
        {SMI, CPUS_BY_SOCKET,
         "anything:cpu,memory,hugepages place:cpu place:cpu amount:memory amount:hugepages "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(cpus_of(machine_from(cases[i][0])), cases[i][1]);
        assert_unknowns(machine_from(cases[i][0]), cases[i][2]);
    }
    assert_true(machine_from(LSCPU)->lacks_caches && machine_from(LSCPU)->lacks_distances);
}

static void threads_are_adjacent_where_the_numa_nodes_leave_no_other_way(void **state)
{
    (void)state;
    const char *text = edited(edited(LSCPU, "0,1,4,5", "0-3"), "2,3,6,7", "4-7");
    assert_contains(cpus_of(machine_from(text)), "0:0:0:0:0 1:0:0:0:0 2:2:0:0:0 3:2:0:0:0 4:4:1:1:1 ");
}

static void the_gpu_matrix_gives_devices_with_their_nodes_and_distances(void **state)
{
    (void)state;
    assert_string_equal(devices_of(machine_from(joined(SMI, NUMACTL))),
                        "ffff:00:00.0 pciffff:00 0302 10de:0000 nodes=0 distances=10515\n"
                        "ffff:01:00.0 pciffff:00 0302 10de:0000 nodes=0 distances=01525\n"
                        "ffff:02:00.0 pciffff:02 0302 10de:0000 nodes=1 distances=55154\n"
                        "ffff:03:00.0 pciffff:00 0207 15b3:0000 nodes=0 distances=12515\n"
                        "ffff:04:00.0 pciffff:04 0207 15b3:0000 nodes=1 distances=55451\n");
}

static void quotes_fences_wrapping_and_other_languages_change_nothing(void **state)
{
    (void)state;
    const berth_machine *machine = machine_from(NUMACTL);
    assert_same_machine(machine_from(edited(SMI, "GPU0\tGPU1\tGPU2\tNIC0", "GPU0GPU1GPU2NIC0")),
                        machine_from(SMI));
    assert_same_machine(machine_from(joined("Here it is:\n```\n", joined(NUMACTL, "```\nThanks"))), machine);
    assert_same_machine(machine_from(edited(NUMACTL, "node 1 size", "> > node 1 size")), machine);
    assert_same_machine(machine_from(edited(NUMACTL, "0 1 4 5",
                                            "0 1\r\n4\xc2\xa0"
                                            "5")),
                        machine);
    assert_same_machine(machine_from(edited(LSCPU, "NUMA node1 CPU(s):", "NUMA-Knoten1 CPU(s)\xef\xbc\x9a")),
                        machine_from(LSCPU));
    assert_string_equal(
        cpus_of(machine_from("# The following is the parsable format\n# CPU,Core,Socket,Node,,L1d,L1i,L2,L3\n"
                             "0,0,0,0,,0,0,0,0\n1,0,0,0,,0,0,0,0\n")),
        "0:0:0:0:0 1:0:0:0:0 ");
}

static void offline_cpus_are_left_out(void **state)
{
    (void)state;
    assert_string_equal(
        cpus_of(machine_from(
            "CPU NODE SOCKET CORE L1d:L1i:L2:L3 ONLINE\n0 - - - ::: non\n1 0 0 0 0:0:0:0 oui\n")),
        "1:1:0:0:0 ");
}

static void a_table_that_was_cut_short_is_not_taken_for_the_whole(void **state)
{
    (void)state;
    const char *cut = edited(TABLE, strstr(TABLE, "  2 "), "...\n");
    assert_contains(machine_from(cut)->info.unknowns.items[0]->message, "only some of the machine's CPUs");
    assert_contains(
        machine_from(edited(TABLE, "lscpu -e", "lscpu -e | head -9"))->info.unknowns.items[0]->message,
        "only some");
    assert_string_equal(cpus_of(machine_from(joined(cut, NUMACTL))), CPUS_BY_SOCKET);
    assert_contains(text_string(&warnings), "has only 2 of the 8 CPUs");
}

static void output_that_contradicts_itself_is_refused_with_its_line(void **state)
{
    (void)state;
    assert_machine_refused(joined(TABLE, edited(NUMACTL, "0 1 4 5", "0 1 2")),
                           ":13: a CPU's NUMA node is 0 here, and 1 above");
    assert_machine_refused(edited(NUMACTL, "0 1 4 5", "0 1 ..."), ":3: expected a CPU's number");
    assert_machine_refused(edited(NUMACTL, "21  10  14", "21  10"), "has 2 distances, but there are 3");
    assert_machine_refused(edited(NUMACTL, "2048 MB", "2 GB"), "expected a size");
    assert_machine_refused(edited(LSCPU, "NUMA node1 CPU(s):      2,3,6,7", ""), "no NUMA node lists CPU 2");
    assert_machine_refused(edited(SMI, strstr(SMI, "GPU2\tSYS"), ""), "the row of GPU2 is missing");
    assert_machine_refused("{\"lscpu\": []}", "without -J");
}

static void limits_are_named(void **state)
{
    (void)state;
    CLEANUP(text_free) struct text text = {0};
    assert_machine_refused("NUMA node0 CPU(s): 0-8192", "limit of 8192 CPUs");
    assert_machine_refused("CPU(s): 9000", "limit of 8192 CPUs");
    assert_machine_refused("node 1024 cpus: 0", "past the highest id");
    for (int node = 0; node <= BERTH_MAX_NUMA_NODES; node++)
        text_printf(&text, "node %d cpus: %d\n", node, node);
    assert_machine_refused(text.data, "more NUMA nodes than the limit of 64");
    text_printf(&text, "%*s", 2 << 20, "");
    assert_machine_refused(text.data, "limit of 2 MiB");
}

static void cadvisors_machine_info_is_a_whole_machine(void **state)
{
    (void)state;
    const berth_machine *machine = machine_from(CADVISOR);
    assert_string_equal(cpus_of(machine), "0:0:0:0:0 1:1:1:4:1 2:0:0:0:0 3:3:1:5:1 ");
    assert_string_equal(nodes_of(machine),
                        "0 memory=1069547520 hugepages-2Mi=4194304 distances=10,21 peers=0\n"
                        "1 memory=2147483648 hugepages-2Mi=0 distances=21,10 peers=1\n");
    assert_unknowns(machine, "");
    assert_unknowns(
        machine_from("{\"num_cores\": 2, \"memory_capacity\": 4096, \"num_sockets\": 1, \"hugepages\": null,"
                     "\"topology\": [{\"cores\": [{\"thread_ids\": [0, 1]}]}]}"),
        "amount:hugepages ");
    assert_same_machine(machine_from(joined("$ cat machineinfo.json\n", joined(CADVISOR, "$ "))), machine);
    assert_machine_refused(edited(CADVISOR, "[3]", "[2]"),
                           "topology[1].cores[1].thread_ids[0]: this CPU is in two cores");
}

static void machine_yaml_has_numa_nodes_without_cpus(void **state)
{
    (void)state;
    static const char text[] =
        "sockets: 2\ncoresPerNumaNode: 1\nmemoryPerNumaNode: 1Mi\ndistances: {sameSocket: 12}\n"
        "numaNodesWithoutCpus: [{memory: 2Mi, near: 1}, {count: 1}]";
    assert_string_equal(cpus_of(machine_from(text)), "0:0:0:0:0 1:1:1:1:1 ");
    assert_contains(nodes_of(machine_from(text)), "2 memory=2097152 distances=20,12,10,20 peers=1-2\n"
                                                  "3 memory=0 distances=20,20,20,10 peers=3\n");
    assert_machine_refused(edited(text, "near: 1", "near: 2"), ":5:");
    assert_machine_refused(edited(text, "count: 1", "count: 62"), "limit of 64");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lscpu_e_and_numactl_leave_out_only_hugepages),
        cmocka_unit_test(each_command_alone_says_what_it_leaves_out),
        cmocka_unit_test(threads_are_adjacent_where_the_numa_nodes_leave_no_other_way),
        cmocka_unit_test(the_gpu_matrix_gives_devices_with_their_nodes_and_distances),
        cmocka_unit_test(quotes_fences_wrapping_and_other_languages_change_nothing),
        cmocka_unit_test(offline_cpus_are_left_out),
        cmocka_unit_test(a_table_that_was_cut_short_is_not_taken_for_the_whole),
        cmocka_unit_test(output_that_contradicts_itself_is_refused_with_its_line),
        cmocka_unit_test(limits_are_named),
        cmocka_unit_test(cadvisors_machine_info_is_a_whole_machine),
        cmocka_unit_test(machine_yaml_has_numa_nodes_without_cpus),
    };
    return cmocka_run_group_tests(tests, NULL, free_results);
}
