/* hwloc XML and synthetic strings. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/topology/machine/machines.h"

static char *sample(void)
{
    return text_of_file(SAMPLES "version-2.xml");
}

static void version_2_is_seen_as_the_kubelet_sees_it(void **state)
{
    (void)state;
    const berth_machine *machine = machine_from(sample());
    assert_string_equal(cpus_of(machine),
                        "0:0:0:0:0 1:1:0:0:0 2:2:1:8:1 3:3:1:9:1 4:0:0:0:0 5:1:0:0:0 6:2:1:8:1 7:3:1:9:1 ");
    assert_string_equal(nodes_of(machine),
                        "0 memory=1040187392 hugepages-2Mi=33554432 distances=10,21,14 peers=0,2\n"
                        "1 memory=1040187392 hugepages-2Mi=33554432 distances=21,10,24 peers=1\n"
                        "2 memory=1040187392 hugepages-2Mi=33554432 distances=14,24,10 peers=0,2\n");
    assert_string_equal(devices_of(machine), "0000:81:00.0 pci0000:80 0302 10de:2330 nodes=1 distances=1\n");
    assert_string_equal(machine->pci[0].info.name, "Q & A");
    assert_string_equal(text_string(&warnings), "");
}

static void version_1_has_its_sockets_and_distances(void **state)
{
    (void)state;
    const berth_machine *machine = machine_at(source_path(SAMPLES "version-1.xml"));
    assert_contains(cpus_of(machine), "6:2:1:1:1 ");
    assert_contains(nodes_of(machine),
                    "1 memory=1040187392 hugepages-2Mi=33554432 distances=21,10 peers=1\n");
    assert_contains(devices_of(machine), "nodes=1");
}

static void version_1_may_lack_numa_nodes_and_nodesets(void **state)
{
    (void)state;
    const berth_machine *machine =
        machine_from("<topology><object type='Machine' cpuset='0x1' local_memory='1073741824'>"
                     "<page_type size='4096' count='1'/><page_type size='2097152' count='256'/>"
                     "<object type='PU' os_index='0' cpuset='0x1'/></object></topology>");
    assert_string_equal(nodes_of(machine),
                        "0 memory=536870912 hugepages-2Mi=536870912 distances=10 peers=0\n");
    assert_true(machine->numa[0].allowed);
    const char *whole = text_of_file(SAMPLES "version-1.xml");
    assert_same_machine(machine_from(edited(whole, " nodeset=\"0x3\"", "")), machine_from(whole));
}

static void a_page_size_past_32_bits_is_a_hugepage(void **state)
{
    (void)state;
    assert_contains(nodes_of(machine_from(edited(sample(), "size=\"2097152\" count=\"16\"",
                                                 "size=\"17179869184\" count=\"0\""))),
                    "0 memory=1073741824 hugepages-2Mi=0 hugepages-16Gi=0 ");
}

static void xml_may_be_saved_or_edited_in_any_valid_way(void **state)
{
    (void)state;
    static const char *const edits[][2] = {
        {"<?xml", "\xef\xbb\xbf<?xml"},
        {"<?xml", "\n  <?xml"},
        {"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", ""},
        {"<topology version=\"2.0\">", "<!-- node 7 --><topology\r\n version='2.0' >"},
        {"type=\"Package\" os_index=\"1\"", "os_index=\"1\" type=\"Package\""},
        {"10 14 21 ", "10\r\n14\t21 "},
    };
    for (size_t i = 0; i < COUNT_OF(edits); i++)
        assert_same_machine(machine_from(edited(sample(), edits[i][0], edits[i][1])), machine_from(sample()));
}

static void powershell_may_save_xml_as_utf_16_with_crlf(void **state)
{
    (void)state;
    CLEANUP(text_free) struct text saved = {0};
    text_puts(&saved, "\xff\xfe");
    for (const char *letter = sample(); *letter; letter++) {
        if (*letter == '\n')
            text_append(&saved, "\r", 2);
        text_append(&saved, (char[]){*letter, 0}, 2);
    }
    CLEANUP(berth_machine_freep) berth_machine *machine = NULL;
    assert_ok(berth_machine_parse("m", saved.data, saved.length, NULL, &machine, &error));
    assert_same_machine(machine, machine_from(sample()));
}

static void damage_is_named_with_its_line(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"</topology>\n", "", "the file ends too soon"},
        {"</distances2>", "</distances>", "bad XML: mismatched tag"},
        {"<topology version=\"2.0\">", "<domain>", "m:3: starts with <domain>"},
        {"version=\"2.0\"", "version=\"3.0\"", "--export-xml-flags v2"},
        {"SYSTEM \"hwloc2.dtd\"", "[<!ENTITY a \"b\">]", "m:2: hwloc XML has no declarations"},
        {"\"Package\"", "\"Pakage\"", "m:5: hwloc has no object of the type \"Pakage\""},
        {" cpuset=\"0x33\"", "", "m:5: the Package has no cpuset"},
        {" cpuset=\"0x33\"", " cpuset=\"0-1\"", "m:5: cpuset is \"0-1\""},
        {"\"PU\" os_index=\"4\"", "\"PU\" os_index=\"5\"", "the cpuset of PU 5 must hold that id alone"},
        {"\"PU\" os_index=\"4\"", "\"Misc\"", "has CPU 4, but no PU in it does"},
        {"\"Core\"", "\"Machine\"", "a Machine object cannot be here"},
        {"\"1073741824\"", "\"1GB\"", "m:6: local_memory is \"1GB\""},
        {"count=\"16\"", "count=\"1600\"", "NUMA node 0 has memory for 512 hugepages"},
        {"10 14 21 ", "10 14 ", "need 9 numbers"},
        {"0302 [10de:2330]", "GPU", "pci_type is malformed"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_machine_refused(edited(sample(), cases[i][0], cases[i][1]), cases[i][2]);
}

static void hwloc_never_prints_or_crashes_on_a_changed_digit(void **state)
{
    (void)state;
    const char *samples[] = {sample(), text_of_file(SAMPLES "version-1.xml")};
    int real_stderr = dup(STDERR_FILENO), printed = memfd_create("stderr", MFD_CLOEXEC), refused = 0;
    uint64_t seed = 1;
    dup2(printed, STDERR_FILENO);
    for (int round = 0; round < 1000; round++) {
        CLEANUP(freep) char *text = strdup(samples[round % 2]);
        CLEANUP(berth_machine_freep) berth_machine *machine = NULL;
        char *digit = strpbrk(text + random_below(&seed, (uint32_t)strlen(text)), "0123456789");
        if (digit)
            *digit = (char)('0' + random_below(&seed, 10));
        refused += berth_machine_parse("m", text, strlen(text), NULL, &machine, NULL) != BERTH_OK;
    }
    dup2(real_stderr, STDERR_FILENO);
    assert_int_equal(lseek(printed, 0, SEEK_END), 0);
    assert_in_range(refused, 100, 900);
    close(real_stderr);
    close(printed);
}

static void disallowed_cpus_are_read_and_absent_ones_are_unknown(void **state)
{
    (void)state;
    const berth_machine *machine =
        machine_from(edited(sample(), "complete_cpuset=\"0xff\"", "complete_cpuset=\"0xfff\""));
    assert_int_equal(machine->cpu_count, 8);
    assert_false(machine->info.cpus[0]->allowed);
    assert_true(machine->info.cpus[2]->allowed);
    assert_contains(machine->info.unknowns.items[0]->message, "lacks CPUs 8-11");
    assert_contains(machine->info.unknowns.items[0]->remedy, "--disallowed");
}

static void real_machines_load_whole(void **state)
{
    (void)state;
    static const struct {
        const char *file;
        size_t cpus;
        int nodes;
    } reals[] = {
        {"real-machines/128arm.xml", 128, 4},
        {"real-machines/16amd64-8n2c-cpusets.xml", 10, 5},
        {"real-machines/16intel64-manyVFs.xml", 16, 2},
        {"real-machines/192em64t-24n8c2t.xml", 384, 24},
        {"real-machines/20em64t-hybrid.xml", 20, 1},
        {"real-machines/24em64t-2n6c2t-pci.xml", 24, 2},
        {"real-machines/256ia64-64n2s2c.xml", 256, 64},
        {"real-machines/28intel64-2p2g7c-CoDgroups.v1.xml", 28, 4},
        {"real-machines/48amd64-4pa2n6c-sparse.xml", 48, 8},
        {"real-machines/64intel64-fakeKNL-SNC4-hybrid.xml", 64, 8},
        {"real-machines/nvidiagpunumanodes.xml", 32, 8},
        {"real-machines/offline-cpu0-node0.xml", 17, 1},
        {"real-machines/power8gpudistances.xml", 16, 2},
    };
    for (size_t i = 0; i < COUNT_OF(reals); i++) {
        const berth_machine *machine = machine_at(shared_path(reals[i].file));
        assert_int_equal(machine->cpu_count, reals[i].cpus);
        assert_int_equal(machine->numa_count, reals[i].nodes);
    }
    assert_source_refused(shared_path("real-machines/nvidiaDGX2.v3.xml"), "--export-xml-flags v2");
    assert_contains(cpus_of(machine_at(shared_path("real-machines/offline-cpu0-node0.xml"))),
                    "4:4:0:0:-1 5:5:1:1:1 ");
}

static void a_superchip_without_its_gpus_numa_nodes_has_unknown_memory(void **state)
{
    (void)state;
    static const char xml[] = "<topology><object type='Machine' cpuset='0x1' local_memory='1073741824'>"
                              "<object type='PU' os_index='0' cpuset='0x1'/>"
                              "<object type='PCIDev' pci_busid='0000:01:00.0' "
                              "pci_type='0302 [10de:2330] [0000:0000] a1'/></object></topology>";
    assert_int_equal(machine_from(xml)->info.unknowns.count, 0);
    for (const char *const *id = WORDS("2342", "2345", "2348", "2941", "31c2"); *id; id++) {
        const berth_machine *machine = machine_from(edited(xml, "2330", *id));
        assert_int_equal(machine->info.unknowns.count, 1);
        assert_contains(machine->info.unknowns.items[0]->message, "GPU memory");
    }
}

static void a_synthetic_string_is_a_machine(void **state)
{
    (void)state;
    const berth_machine *machine = machine_at("package:2 numa:1(memory=4GiB) core:1 pu:2(indexes=2*2:1*2)");
    assert_string_equal(cpus_of(machine), "0:0:0:0:0 1:1:1:1:1 2:0:0:0:0 3:1:1:1:1 ");
    assert_contains(nodes_of(machine), "1 memory=4294967296 distances=20,10");
    assert_int_equal(machine_at("2 4 2")->cpu_count, 16);
    assert_contains(nodes_of(machine_at("package:2 [numa(indexes=0,9,1,8)] [numa] pu:2")), "peers=1,8\n");
}

static void a_bad_synthetic_string_is_refused_with_its_cause(void **state)
{
    (void)state;
    assert_source_refused("socket:2 cpu:2", "at \"cpu:2\": the types are");
    assert_source_refused("package:2 core:2", "from the outermost to pu");
    assert_source_refused("package:1 [numa] group:1", "from the outermost to pu");
    assert_source_refused("package:1 [numa] numa:1 pu:1", "each type comes once");
    assert_source_refused("package:2 pu:0", "a count above 0");
    assert_source_refused("core:2 pu:1(indexes=1,1)", "number each object once");
    assert_source_refused("core:2 pu:1(indexes=0,4000000000)", "number each object once");
}

static void a_mistyped_path_is_no_synthetic_string(void **state)
{
    (void)state;
    static const char *const paths[] = {"machin.xml", "machine", "nodes/a:1", "node:1.xml",
                                        "my machine", "12",      ""};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        assert_source_refused(paths[i], "no such file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_2_is_seen_as_the_kubelet_sees_it),
        cmocka_unit_test(version_1_has_its_sockets_and_distances),
        cmocka_unit_test(version_1_may_lack_numa_nodes_and_nodesets),
        cmocka_unit_test(a_page_size_past_32_bits_is_a_hugepage),
        cmocka_unit_test(xml_may_be_saved_or_edited_in_any_valid_way),
        cmocka_unit_test(powershell_may_save_xml_as_utf_16_with_crlf),
        cmocka_unit_test(damage_is_named_with_its_line),
        cmocka_unit_test(hwloc_never_prints_or_crashes_on_a_changed_digit),
        cmocka_unit_test(disallowed_cpus_are_read_and_absent_ones_are_unknown),
        cmocka_unit_test(real_machines_load_whole),
        cmocka_unit_test(a_superchip_without_its_gpus_numa_nodes_has_unknown_memory),
        cmocka_unit_test(a_synthetic_string_is_a_machine),
        cmocka_unit_test(a_bad_synthetic_string_is_refused_with_its_cause),
        cmocka_unit_test(a_mistyped_path_is_no_synthetic_string),
    };
    return cmocka_run_group_tests(tests, NULL, free_results);
}
