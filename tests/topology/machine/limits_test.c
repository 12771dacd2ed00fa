/* The limits of machines and inventories, under a cap on memory. */
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "devicemgr/inventory/inventory.h"
#include "tests/topology/machine/machines.h"
#include "topology/machine/read/links.h"

#define SMALL "coresPerNumaNode: 1\nmemoryPerNumaNode: 1Gi\n"
#define SETS " cpuset='0x1' nodeset='0x1'"
#define XML_START "<topology version='2.0'><object type='Machine'" SETS ">"

/* Above what is mapped already, since sanitizers reserve terabytes. */
static int cap_memory(void **state)
{
    (void)state;
    char pages[64] = {0};
    FILE *file = fopen("/proc/self/statm", "re");
    assert_non_null(file);
    assert_non_null(fgets(pages, sizeof pages, file));
    fclose(file);
    rlim_t cap = strtoul(pages, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE) + ((rlim_t)768 << 20);
    return setrlimit(RLIMIT_AS, &(struct rlimit){cap, cap});
}

static void the_largest_machine_loads(void **state)
{
    (void)state;
    const berth_machine *machine =
        machine_from("{sockets: 16, numaNodesPerSocket: 4, coresPerNumaNode: 64, threadsPerCore: 2, "
                     "coresPerCache: 8, memoryPerNumaNode: 1Ti}");
    assert_int_equal(machine->cpu_count, BERTH_MAX_CPUS);
    assert_int_equal(machine->numa[63].socket_peers, UINT64_C(0xf) << 60);
    assert_int_equal(machine_at("package:8 numa:8 pu:1")->numa_count, BERTH_MAX_NUMA_NODES);
}

static void too_many_cpus_or_nodes_are_refused_before_they_are_built(void **state)
{
    (void)state;
    assert_machine_refused(SMALL "sockets: 65", "65 NUMA nodes are more than the limit of 64");
    assert_machine_refused(SMALL "sockets: 3\nthreadsPerCore: 2731",
                           "8193 CPUs are more than the limit of 8192");
    assert_machine_refused("coresPerNumaNode: 1\nmemoryPerNumaNode: 8Ei", "the limit of 64Pi");
    assert_source_refused("package:65536 core:65536 pu:99999999999999999999", "CPUs than the limit of 8192");
    assert_source_refused("2722 3", "a count past the limit of 1024");
    assert_source_refused("numa:65 pu:1", "NUMA nodes than the limit of 64");
    assert_source_refused("package:33 [numa] [numa] pu:1", "NUMA nodes than the limit of 64");
    assert_source_refused("1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1", "levels than the limit of 16");
}

/* `start`, then `count` times `item`, which is a format for its number. */
static const char *repeat(struct text *text, const char *start, const char *item, int count)
{
    text_clear(text);
    text_puts(text, start);
    for (int i = 0; i < count; i++)
        text_printf(text, item, i);
    return text_string(text);
}

static void xml_past_a_limit_is_refused(void **state)
{
    (void)state;
    CLEANUP(text_free) struct text text = {0};
    assert_machine_refused(repeat(&text, XML_START, "<object type='Group'" SETS ">", 100000),
                           "limit of 128 levels");
    assert_machine_refused(XML_START "<object type='PU' os_index='4000000000'" SETS "/>",
                           "past the limit of 8191");
    repeat(&text, "<topology version='2.0'><object type='Machine' cpuset='0x1", ",", BERTH_MAX_CPUS / 32);
    text_puts(&text, "0x0'/>");
    assert_machine_refused(text_string(&text), "past the limit of 8192 CPUs");
    assert_machine_refused(repeat(&text, XML_START "<object type='NUMANode' os_index='0'" SETS ">",
                                  "<page_type size='%d' count='0'/>", 9),
                           "hugepage sizes than the limit of 7");
    repeat(&text, XML_START, "", 0);
    for (int node = 0; node <= BERTH_MAX_NUMA_NODES; node++)
        text_printf(&text, "<object type='NUMANode' os_index='%d' cpuset='0x1' nodeset='0x%x%.*s'/>", node,
                    1U << node % 32, node / 32 * 4, ",0x0,0x0");
    assert_machine_refused(text_string(&text), "NUMA nodes than the limit of 64");
}

static void a_machine_holds_65536_pci_devices_and_no_more(void **state)
{
    (void)state;
    CLEANUP(text_free) struct text text = {0};
    repeat(&text, SMALL "pciDevices:\n", "- address: '%x:0:0.0'\n", BERTH_MAX_DEVICES);
    assert_int_equal(machine_from(text_string(&text))->pci_count, BERTH_MAX_DEVICES);
    text_puts(&text, "- address: '1:0.0'");
    assert_machine_refused(text_string(&text), "PCI devices than the limit of 65536");
}

static void an_inventory_holds_65536_devices_and_no_more(void **state)
{
    (void)state;
    CLEANUP(text_free) struct text text = {0};
    berth_machine *machine = machine_from(SMALL);
    berth_inventory *inventory;
    repeat(&text, "resources:\n a.b/c:\n", " - {id: d%d}\n", BERTH_MAX_DEVICES);
    assert_ok(berth_inventory_parse("i", text.data, text.length, machine, NULL, &inventory, &error));
    assert_int_equal(inventory->resources[0].device_count, BERTH_MAX_DEVICES);
    berth_inventory_free(inventory);
    text_puts(&text, " a.b/d: [last]");
    assert_refused(berth_inventory_parse("i", text.data, text.length, machine, NULL, &inventory, &error),
                   "the limit of 65536");
    repeat(&text, "{\"devices\": [{\"resourceName\": \"a.b/c\", \"deviceIds\": [", "\"%d\",",
           BERTH_MAX_DEVICES);
    text_puts(&text, "\"last\"]}]}");
    assert_refused(berth_inventory_parse("i", text.data, text.length, machine, NULL, &inventory, &error),
                   "the limit of 65536");
}

static void a_matrix_of_65_gpus_is_refused(void **state)
{
    (void)state;
    CLEANUP(text_free) struct text text = {0};
    repeat(&text, "", "\tGPU%d", 65);
    assert_refused(machine_parse_links(machine_from(SMALL), "links", text.data, text.length, &error),
                   "the limit of 64");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_largest_machine_loads),
        cmocka_unit_test(too_many_cpus_or_nodes_are_refused_before_they_are_built),
        cmocka_unit_test(xml_past_a_limit_is_refused),
        cmocka_unit_test(a_machine_holds_65536_pci_devices_and_no_more),
        cmocka_unit_test(an_inventory_holds_65536_devices_and_no_more),
        cmocka_unit_test(a_matrix_of_65_gpus_is_refused),
    };
    return cmocka_run_group_tests(tests, cap_memory, free_results);
}
