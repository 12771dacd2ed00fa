/* Writes a starting inventory from the machine's PCI tree. */
#include <stdio.h>

#include <berth/inventory.h>

#include "base/id_list.h"
#include "topology/machine/pci.h"

enum {
    CLASS_VGA = 0x0300,
    CLASS_INFINIBAND_BUS = 0x0c06,
    VENDOR_INTEL = 0x8086,
    /* AMD's ES1000 is the console of older servers. */
    DEVICE_AMD_ES1000 = 0x515e,
};

static bool is_display(const struct pci_device *device)
{
    return device->info.class_id >> 8 == PCI_BASE_CLASS_DISPLAY;
}

/* Instinct cards from the MI300 on call themselves accelerators. */
static bool is_amd_gpu(const struct pci_device *device)
{
    return device->info.vendor_id == PCI_VENDOR_AMD && device->info.device_id != DEVICE_AMD_ES1000 &&
           (is_display(device) || device->info.class_id >> 8 == PCI_BASE_CLASS_ACCELERATOR);
}

static bool is_intel_gpu(const struct pci_device *device)
{
    return device->info.vendor_id == VENDOR_INTEL && is_display(device);
}

/* Any other vendor's VGA adapter is the console of a BMC or of a virtual machine. */
static bool is_other_gpu(const struct pci_device *device)
{
    return is_display(device) && device->info.class_id != CLASS_VGA && !pci_is_nvidia_gpu(device) &&
           !is_amd_gpu(device) && !is_intel_gpu(device);
}

static bool is_nic(const struct pci_device *device)
{
    return device->info.class_id >> 8 == PCI_BASE_CLASS_NETWORK ||
           device->info.class_id == CLASS_INFINIBAND_BUS;
}

static const struct family {
    const char *resource;
    const char *id_prefix;
    bool (*has)(const struct pci_device *device);
    const char *environment; /* for a runtime that numbers the devices in PCI order; else NULL */
} families[] = {
    {"nvidia.com/gpu", "gpu", pci_is_nvidia_gpu,
     "    idsEnv: [CUDA_VISIBLE_DEVICES]\n    env: {CUDA_DEVICE_ORDER: PCI_BUS_ID}\n"},
    {"amd.com/gpu", "gpu", is_amd_gpu,
     "    # Check each envValue against the order in which rocminfo lists the GPUs.\n"
     "    idsEnv: [ROCR_VISIBLE_DEVICES]\n"},
    {"gpu.intel.com/i915", "gpu", is_intel_gpu, NULL},
    {"example.com/gpu", "gpu", is_other_gpu, NULL},
    {"example.com/nic", "nic", is_nic, NULL},
};

static void write_comment(struct text *text, const berth_pci_info *info)
{
    text_printf(text, " # %04x:%04x", info->vendor_id, info->device_id);
    if (info->numa_nodes.count) {
        text_puts(text, ", NUMA node ");
        text_put_ids(text, info->numa_nodes);
    }
    if (*info->name)
        text_puts(text, ", ");
    /* ASCII alone, since YAML ends a comment at some other characters. */
    for (const char *letter = info->name; *letter; letter++)
        text_append(text, *letter >= ' ' && *letter <= '~' ? letter : "?", 1);
    text_puts(text, "\n");
}

static void write_family(struct text *text, const berth_machine *machine, const struct family *family)
{
    size_t count = 0;
    for (size_t i = 0; i < machine->pci_count; i++)
        count += family->has(&machine->pci[i]);
    if (!count)
        return;
    /* Numbers are padded to one length, so that the ids sort in numeric order. */
    int digits = snprintf(NULL, 0, "%zu", count - 1);
    text_printf(text, "  %s:\n", family->resource);
    if (family->environment)
        text_printf(text, "%s    devices:\n", family->environment);
    for (size_t i = 0, number = 0; i < machine->pci_count; i++) {
        if (!family->has(&machine->pci[i]))
            continue;
        text_printf(text, "%s- {id: %s-%0*zu, pciAddress: \"%s\"", family->environment ? "      " : "    ",
                    family->id_prefix, digits, number, machine->pci[i].info.address);
        if (family->environment)
            text_printf(text, ", envValue: \"%zu\"", number);
        text_puts(text, "}");
        write_comment(text, &machine->pci[i].info);
        number++;
    }
}

berth_status berth_inventory_suggest(const berth_machine *machine, char **text, berth_error *error)
{
    CLEANUP(text_free) struct text resources = {0}, whole = {0};
    for (size_t i = 0; i < COUNT_OF(families); i++)
        write_family(&resources, machine, &families[i]);
    if (resources.length)
        text_printf(&whole,
                    "# Give each resource the name that its device plugin uses, and delete the devices that "
                    "pods do not get.\nkind: DeviceInventory\nresources:\n%s",
                    text_string(&resources));
    else
        text_puts(&whole, "# The machine lists no GPU and no NIC.\nkind: DeviceInventory\nresources: {}\n");
    whole.failed |= resources.failed;
    return text_take(&whole, text, error);
}
