/* Device inventories, in each of their forms. */
#include <string.h>

#include "base/id_list.h"
#include "devicemgr/inventory/inventory.h"
#include "tests/topology/machine/machines.h"

#define EVERY_FORM "tests/devicemgr/inventory/samples/every-form.yaml"
#define ALLOCATABLE "tests/devicemgr/inventory/samples/allocatable.json"
#define GPUS "kind: DeviceInventory\nresources:\n  a.b/gpu:\n"

DEFINE_CLEANUP(berth_inventory *, berth_inventory_free)

static berth_machine *server(void)
{
    return machine_at(source_path("examples/machines/gpu-server.yaml"));
}

static berth_inventory *inventory_from(const berth_machine *machine, const char *text)
{
    berth_inventory *inventory = NULL;
    assert_ok(berth_inventory_parse("i", text, strlen(text), machine, &warning_log, &inventory, &error));
    return inventory;
}

/* Each resource as "name: id@nodes ...;", with "!" after an unhealthy device and "+" after one in the PCI
 * tree. */
static void assert_lists(const berth_machine *machine, const char *text, const char *expected)
{
    CLEANUP(berth_inventory_freep) berth_inventory *inventory = inventory_from(machine, text);
    CLEANUP(text_free) struct text listing = {0};
    for (size_t i = 0; i < inventory->resource_count; i++) {
        const struct inventory_resource *resource = &inventory->resources[i];
        text_printf(&listing, "%s:", resource->name);
        for (const struct device *device = resource->devices;
             device < resource->devices + resource->device_count; device++) {
            uint32_t ids[BERTH_MAX_NUMA_NODES];
            text_printf(&listing, " %s@", device->id);
            text_put_ids(&listing, machine_numa_ids(machine, device->numa, ids));
            text_printf(&listing, "%s%s", device->healthy ? "" : "!", device->pci ? "+" : "");
        }
        text_puts(&listing, ";");
    }
    assert_string_equal(text_string(&listing), expected);
}

static void devices_are_sorted_by_bytes_and_keep_their_nodes_and_health(void **state)
{
    (void)state;
    assert_lists(server(),
                 GPUS "  - {id: g2}\n  - {id: g10, numaNodes: [1, 0], healthy: false}\n  - {id: 7, "
                      "numaNodes: 1}\n  a.b/a: []",
                 "a.b/a:;a.b/gpu: 7@1 g10@0-1! g2@;");
    assert_lists(server(), "kind: DeviceInventory\nresources:", "");
}

static void a_pci_address_gives_the_node_and_by_default_the_id(void **state)
{
    (void)state;
    assert_lists(server(), GPUS "  - {id: g, pciAddress: '1a:00.0'}\n  - {pciAddress: '00000000:CA:00.0'}",
                 "a.b/gpu: 0000:ca:00.0@1+ g@0+;");
}

static void given_nodes_override_the_address_with_a_warning(void **state)
{
    (void)state;
    assert_lists(server(), GPUS "  - {id: g, pciAddress: '1a:00.0', numaNodes: [1]}", "a.b/gpu: g@1+;");
    assert_contains(text_string(&warnings), "i:4: the machine has 1a:00.0 on NUMA node 0");
}

static void a_resource_may_be_selected_from_the_pci_tree(void **state)
{
    (void)state;
    const berth_machine *machine = machine_at(source_path("examples/machines/eight-node.yaml"));
    const char *nics = "a.b/gpu: 0000:07:00.0@0+ 0000:47:00.0@2+ 0000:87:00.0@4+ 0000:c7:00.0@6+;";
    assert_lists(machine, GPUS "    pci: {class: '02'}", nics);
    assert_lists(machine, GPUS "    pci: {vendor: [10de, 15b3], device: 101b}", nics);
    assert_string_equal(text_string(&warnings), "");
    assert_lists(machine, GPUS "    pci: {class: '0302', vendor: 15b3}", "a.b/gpu:;");
    assert_contains(text_string(&warnings), "no PCI device of the machine matches a.b/gpu");
}

static void an_allocatable_answer_is_an_inventory_in_either_spelling(void **state)
{
    (void)state;
    const char *expected =
        "example.com/fuse: f0@ f1@;example.com/nic: 0000:1c:00.0@0-1+;nvidia.com/gpu: GPU-a@0 GPU-b@1;";
    assert_lists(server(), text_of_file(ALLOCATABLE), expected);
    assert_lists(server(),
                 "{\"devices\": [{\"resource_name\": \"a.b/c\", \"device_ids\": [\"x\"], \"topology\": "
                 "{\"nodes\": [{\"ID\": 1}]}}]}",
                 "a.b/c: x@1;");
    assert_lists(server(), "{\"cpu_ids\": [1]}", "");
}

static void a_count_for_each_numa_node_stands_for_a_list(void **state)
{
    (void)state;
    const berth_machine *machine = machine_at(source_path("examples/machines/superchip.yaml"));
    berth_inventory *inventory = NULL;
    assert_lists(machine, GPUS "    perNumaNode: 2", "a.b/gpu: gpu-0@0 gpu-1@0 gpu-2@1 gpu-3@1;");
    assert_lists(machine, GPUS "    perNumaNode: [0, 1]", "a.b/gpu: gpu-0@1;");
    const char *const faults[][2] = {{GPUS "    perNumaNode: [1]", "i:4: perNumaNode lists 1 counts, but 2"},
                                     {GPUS "    perNumaNode: 40000", "limit of 65536"}};
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        assert_refused(
            berth_inventory_parse("i", faults[i][0], strlen(faults[i][0]), machine, NULL, &inventory, &error),
            faults[i][1]);
}

static void a_near_miss_gets_a_warning(void **state)
{
    (void)state;
    assert_lists(server(), GPUS "  - {id: g, numaNode: 1, model: h100}", "a.b/gpu: g@;");
    assert_contains(text_string(&warnings), "numaNodes");
    assert_null(strstr(text_string(&warnings), "model"));
}

static void mistakes_are_named_with_their_place(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "is empty"},
        {"kind: Machine", "i:1: the kind is Machine"},
        {"kind: DeviceInventory\nresource: {}", "did you mean \"resources\"?"},
        {GPUS "a.b/nic: []", "i:4: a.b/nic belongs under `resources`"},
        {"resources: {gpu: []}", "needs a lowercase domain"},
        {GPUS "  - {id: g}\n  - {id: g}", "i:5: a.b/gpu has the id \"g\" twice"},
        {GPUS "  - {numaNodes: [0]}", "i:4: a device of a.b/gpu has no id"},
        {GPUS "  - {id: g, numaNodes: [2]}", "i:4: the machine has no NUMA node 2, only 0-1"},
        {GPUS "  - {id: g, numaNodes: 0-1}", "a whole number"},
        {GPUS "  - {id: g, pciAddress: '77:00.0'}", "i:4: the machine has no PCI device 77:00.0"},
        {GPUS "    id: g", "must be a list of devices"},
        {GPUS "    pci: {}", "needs a class, a vendor or a device"},
        {GPUS "    pci: {vendor: 10de, devise: 2330}", "did you mean \"device\"?"},
        {GPUS "    {devices: [], idsEnv: [A=B]}", "the name of an environment variable"},
        {"{\"podResources\": []}", "call GetAllocatableResources"},
        {"{\"devices\": [{\"deviceIds\": []}]}", "devices[0]: resourceName is missing"},
    };
    const berth_machine *machine = server();
    berth_inventory *inventory;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(
            berth_inventory_parse("i", cases[i][0], strlen(cases[i][0]), machine, NULL, &inventory, &error),
            cases[i][1]);
}

static void assert_environment(const berth_inventory *inventory, const char *resource,
                               const char *const ids[2], const char *expected)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(text_free) struct text joined = {0};
    const char **pairs;
    size_t count;
    assert_ok(
        inventory_environment(inventory_find(inventory, resource), ids, 2, &arena, &pairs, &count, &error));
    for (size_t i = 0; i < count; i++)
        text_printf(&joined, "%s ", pairs[i]);
    assert_string_equal(text_string(&joined), expected);
}

static void variables_carry_the_values_of_the_chosen_devices(void **state)
{
    (void)state;
    CLEANUP(berth_inventory_freep)
    berth_inventory *inventory = inventory_from(server(), text_of_file(EVERY_FORM));
    assert_environment(inventory, "nvidia.com/gpu", (const char *[]){"gpu-a", "gpu-b"},
                       "CUDA_VISIBLE_DEVICES=gpu-a,4 GPUS=gpu-a,4 CUDA_DEVICE_ORDER=PCI_BUS_ID ");
    assert_environment(inventory, "example.com/fuse", (const char *[]){"f0", "f1"}, "");
    assert_null(inventory_find(inventory, "example.com/absent"));
}

static void the_suggestion_has_gpus_and_nics_but_no_console(void **state)
{
    (void)state;
    const berth_machine *machine = machine_from(
        "sockets: 2\ncoresPerNumaNode: 1\nmemoryPerNumaNode: 1Gi\npciDevices:\n"
        "- {address: '01:00.0', class: '0300', vendor: 1a03, device: '2000', numaNode: 0}\n"
        "- {address: '02:00.0', class: '0300', vendor: '1002', device: 515e, numaNode: 0}\n"
        "- {address: '03:00.0', class: '0300', vendor: 10de, numaNode: 0, name: \"a\\nb: \\u2028[\"}\n"
        "- {address: '03:00.1', class: '0403', vendor: 10de, numaNode: 0}\n"
        "- {address: '81:00.0', class: '0302', vendor: 10de, numaNode: 1}\n"
        "- {address: '82:00.0', class: '1200', vendor: '1002', numaNode: 1}\n"
        "- {address: '83:00.0', class: '0380', vendor: '1002', numaNode: 1}\n"
        "- {address: '84:00.0', class: 0c06, vendor: 15b3, numaNode: 1}\n");
    CLEANUP(freep) char *text = NULL;
    assert_ok(berth_inventory_suggest(machine, &text, &error));
    assert_lists(
        machine, text,
        "amd.com/gpu: gpu-0@1+ gpu-1@1+;example.com/nic: nic-0@1+;nvidia.com/gpu: gpu-0@0+ gpu-1@1+;");
    CLEANUP(berth_inventory_freep) berth_inventory *inventory = inventory_from(machine, text);
    const char *both[] = {"gpu-0", "gpu-1"};
    assert_environment(inventory, "nvidia.com/gpu", both,
                       "CUDA_VISIBLE_DEVICES=0,1 CUDA_DEVICE_ORDER=PCI_BUS_ID ");
    assert_environment(inventory, "amd.com/gpu", both, "ROCR_VISIBLE_DEVICES=0,1 ");
}

static void a_machine_without_devices_suggests_an_empty_inventory(void **state)
{
    (void)state;
    const berth_machine *machine = machine_at("core:1 pu:1");
    CLEANUP(freep) char *text = NULL;
    assert_ok(berth_inventory_suggest(machine, &text, &error));
    assert_lists(machine, text, "");
}

static void the_example_inventories_suit_their_machines(void **state)
{
    (void)state;
    static const char *const examples[][2] = {
        {"examples/machines/gpu-server.yaml", "examples/inventories/gpu-server.yaml"},
        {"examples/machines/eight-node.yaml", "examples/inventories/eight-node.yaml"},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        const berth_machine *machine = machine_at(source_path(examples[i][0]));
        CLEANUP(berth_inventory_freep) berth_inventory *inventory = NULL;
        assert_ok(berth_inventory_open(source_path(examples[i][1]), machine, NULL, &inventory, &error));
        assert_int_equal(inventory_find(inventory, "nvidia.com/gpu")->device_count, 8);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(devices_are_sorted_by_bytes_and_keep_their_nodes_and_health),
        cmocka_unit_test(a_pci_address_gives_the_node_and_by_default_the_id),
        cmocka_unit_test(given_nodes_override_the_address_with_a_warning),
        cmocka_unit_test(a_resource_may_be_selected_from_the_pci_tree),
        cmocka_unit_test(an_allocatable_answer_is_an_inventory_in_either_spelling),
        cmocka_unit_test(a_count_for_each_numa_node_stands_for_a_list),
        cmocka_unit_test(a_near_miss_gets_a_warning),
        cmocka_unit_test(mistakes_are_named_with_their_place),
        cmocka_unit_test(variables_carry_the_values_of_the_chosen_devices),
        cmocka_unit_test(the_suggestion_has_gpus_and_nics_but_no_console),
        cmocka_unit_test(a_machine_without_devices_suggests_an_empty_inventory),
        cmocka_unit_test(the_example_inventories_suit_their_machines),
    };
    return cmocka_run_group_tests(tests, NULL, free_results);
}
