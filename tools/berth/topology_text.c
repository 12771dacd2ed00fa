/* A node's hardware and resources as tables for people. */
#include "tools/berth/summary.h"
#include "tools/berth/topology.h"
#include "tools/common/columns.h"
#include "tools/common/unknowns.h"
#include "tools/common/verdict.h"

enum {
    WIDEST_MATRIX = 16
};

static struct columns start_table(struct output *out, const char *headings)
{
    end_row(out);
    struct columns columns = columns_begin(out);
    say_headings(out, headings);
    end_row(out);
    return columns;
}

static void say_summary(struct output *out, const berth_view *view)
{
    say(out, BOLD, "%s: ", view->machine->source);
    say_machine(out, view->machine);
    end_line(out, 2);
    say_text(out, FAINT, "policy: ");
    say_policy(out, view);
    if (view->reserved_cpus.count) {
        say_text(out, PLAIN, "; reserved CPUs ");
        say_ids(out, view->reserved_cpus, "");
    }
    end_line(out, 2);
}

static void say_numa_nodes(struct output *out, const berth_machine_info *machine)
{
    struct columns columns = start_table(out, "NUMA\tSOCKET\tCORES\tCPUS\tMEMORY");
    for (size_t n = 0; n < machine->numa_count; n++) {
        const berth_numa_info *numa = machine->numa_nodes[n];
        text_printf(&out->text, "%u\t", numa->id);
        say_ids(out, numa->sockets, "-");
        text_printf(&out->text, "\t%zu\t", count_cores(machine, numa));
        say_ids(out, numa->cpus, "-");
        next_cell(out);
        for (size_t i = 0; i < numa->memory_count; i++) {
            const berth_amount *memory = numa->memory[i];
            if (!i)
                say_text(out, PLAIN, show_amount(memory->resource, memory->amount).text);
            else if (memory->amount)
                say(out, PLAIN, " + %s of %s", show_amount(memory->resource, memory->amount).text,
                    memory->resource);
        }
        end_row(out);
    }
    columns_align(out, &columns);
}

static void say_resources(struct output *out, const berth_view *view, const struct totals *totals)
{
    struct columns columns = start_table(out, "RESOURCE\tALLOCATABLE\tFREE\tFREE TO PIN");
    columns.first_right = 1;
    columns.right_count = 2;
    for (EACH_OF(resource_total, totals->items, totals->count)) {
        if (!resource_total->total && resource_total->kind == TOTAL_MEMORY)
            continue;
        say_total_name(out, resource_total);
        text_printf(&out->text, "\t%s\t%s\t", show_amount(resource_total->name, resource_total->total).text,
                    show_amount(resource_total->name, resource_total->free).text);
        if (resource_total->numa_free)
            say_by_numa_node(out, resource_total->name, resource_total->numa_free, view->machine);
        else
            say_text(out, FAINT, "-");
        end_row(out);
    }
    columns_align(out, &columns);
}

static void say_distance_matrix(struct output *out, const berth_machine_info *machine)
{
    end_row(out);
    struct columns columns = columns_begin(out);
    columns.first_right = 1;
    columns.right_count = machine->numa_count;
    say_text(out, BOLD, "DISTANCE");
    for (size_t to = 0; to < machine->numa_count; to++) {
        next_cell(out);
        say(out, BOLD, "%u", machine->numa_nodes[to]->id);
    }
    end_row(out);
    for (size_t from = 0; from < machine->numa_count; from++) {
        say(out, PLAIN, "%u", machine->numa_nodes[from]->id);
        for (size_t to = 0; to < machine->numa_count; to++) {
            next_cell(out);
            say(out, from == to ? FAINT : PLAIN, "%u", machine->numa_nodes[from]->distances[to]);
        }
        end_row(out);
    }
    columns_align(out, &columns);
}

/* The NUMA nodes at the least distance above `*distance`, which moves on to theirs. */
static berth_id_list next_ring(const berth_machine_info *machine, const uint32_t *distances,
                               int64_t *distance, uint32_t ids[BERTH_MAX_NUMA_NODES])
{
    int64_t least = INT64_MAX;
    size_t count = 0;
    for (size_t to = 0; to < machine->numa_count; to++) {
        if (distances[to] <= *distance || distances[to] > least)
            continue;
        count = distances[to] < least ? 0 : count;
        least = distances[to];
        ids[count++] = machine->numa_nodes[to]->id;
    }
    *distance = least;
    return (berth_id_list){ids, count};
}

static void say_distance_rings(struct output *out, const berth_machine_info *machine)
{
    struct columns columns = start_table(out, "NUMA\tDISTANCES");
    for (size_t from = 0; from < machine->numa_count; from++) {
        const berth_numa_info *numa = machine->numa_nodes[from];
        text_printf(&out->text, "%u\t", numa->id);
        uint32_t ids[BERTH_MAX_NUMA_NODES];
        int64_t distance = -1;
        berth_id_list ring;
        for (size_t i = 0; (ring = next_ring(machine, numa->distances, &distance, ids)).count; i++) {
            say(out, PLAIN, "%s%u to ", i ? "; " : "", (unsigned)distance);
            say_ids(out, ring, "");
        }
        end_row(out);
    }
    columns_align(out, &columns);
}

static void say_devices(struct output *out, const berth_view *view)
{
    struct columns columns = start_table(out, "RESOURCE\tDEVICE\tNUMA\tPCI ADDRESS\tSTATE");
    for (size_t i = 0; i < view->device_count; i++) {
        const berth_device_view *device = view->devices[i];
        say_text(out, PLAIN, device_total_name(device));
        next_cell(out);
        say_text(out, PLAIN, device->id);
        next_cell(out);
        say_ids(out, device->numa_nodes, "-");
        next_cell(out);
        say_text(out, PLAIN, device->pci_address ? device->pci_address : "-");
        next_cell(out);
        say_text(out, device->healthy ? PLAIN : BAD,
                 !device->healthy ? "unhealthy"
                 : device->held   ? "held"
                                  : "free");
        end_row(out);
    }
    columns_align(out, &columns);
}

static void say_pci_devices(struct output *out, const berth_machine_info *machine)
{
    struct columns columns = start_table(out, "PCI ADDRESS\tNUMA\tCLASS\tVENDOR:DEVICE\tNAME");
    for (size_t i = 0; i < machine->pci_count; i++) {
        const berth_pci_info *device = machine->pci_devices[i];
        say_text(out, PLAIN, device->address);
        next_cell(out);
        say_ids(out, device->numa_nodes, "-");
        text_printf(&out->text, "\t%04x\t%04x:%04x\t", device->class_id, device->vendor_id,
                    device->device_id);
        say_text(out, PLAIN, device->name);
        end_row(out);
    }
    columns_align(out, &columns);
}

void topology_text(struct output *out, const berth_view *view, const struct totals *totals)
{
    const berth_machine_info *machine = view->machine;
    say_summary(out, view);
    say_numa_nodes(out, machine);
    say_resources(out, view, totals);
    if (machine->numa_count > 1)
        (machine->numa_count <= WIDEST_MATRIX ? say_distance_matrix : say_distance_rings)(out, machine);
    if (view->device_count)
        say_devices(out, view);
    else if (machine->pci_count)
        say_pci_devices(out, machine);
    if (view->unknowns.count)
        end_row(out);
    say_unknowns(out, 0, "Some of this is assumed:", view->unknowns);
}
