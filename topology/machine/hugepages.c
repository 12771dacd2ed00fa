/* A machine's hugepages. */
#include <inttypes.h>
#include <string.h>

#include "kube/quantity.h"
#include "topology/machine/change.h"

enum {
    SMALLEST_PAGE = 4096
};

int64_t numa_hugepage_bytes(const berth_machine *machine, const struct numa_node *node)
{
    int64_t bytes = 0;
    for (int i = 0; i < machine->page_size_count; i++)
        bytes += node->pages[i] * machine->page_sizes[i];
    return bytes;
}

static bool is_page_size(int64_t size)
{
    return size >= SMALLEST_PAGE && (size & (size - 1)) == 0;
}

berth_status page_size_parse(const char *text, int64_t *size, berth_error *error)
{
    static const char prefix[] = "hugepages-";
    struct quantity quantity;
    TRY(quantity_parse(starts_with(text, prefix) ? text + strlen(prefix) : text, &quantity, error));
    *size = quantity_value(quantity);
    if (!is_page_size(*size))
        return FAIL(error, BERTH_BAD_INPUT, "%s is no page size: use a power of two, such as 2Mi or 1Gi",
                    text);
    return BERTH_OK;
}

static void insert_at(int64_t *values, int count, int at, int64_t value)
{
    memmove(values + at + 1, values + at, (size_t)(count - at) * sizeof *values);
    values[at] = value;
}

/* The place of `size` among the machine's page sizes, which gain it if need be; -1 when they are full. */
static int page_slot(berth_machine *machine, int64_t size)
{
    int at = 0, count = machine->page_size_count;
    while (at < count && machine->page_sizes[at] < size)
        at++;
    if (at < count && machine->page_sizes[at] == size)
        return at;
    if (count == MAX_PAGE_SIZES)
        return -1;
    insert_at(machine->page_sizes, count, at, size);
    for (numa_index node = 0; node < machine->numa_count; node++)
        insert_at(machine->numa[node].pages, count, at, 0);
    machine->page_size_count++;
    return at;
}

berth_status machine_put_pages(berth_machine *machine, numa_index index, int64_t size, int64_t count,
                               berth_error *error)
{
    if (!is_page_size(size))
        return FAIL(error, BERTH_BAD_INPUT, "%" PRId64 " bytes is no page size", size);
    if (count < 0)
        return FAIL(error, BERTH_BAD_INPUT, "a number of hugepages cannot be negative");
    int slot = page_slot(machine, size);
    if (slot < 0)
        return FAIL(error, BERTH_BAD_INPUT, "more hugepage sizes than the limit of %d", MAX_PAGE_SIZES);
    struct numa_node *node = &machine->numa[index];
    int64_t room = node->memory - numa_hugepage_bytes(machine, node) + node->pages[slot] * size;
    if (count > room / size)
        return FAIL(error, BERTH_BAD_INPUT,
                    "NUMA node %" PRIu32 " has memory for %" PRId64 " hugepages of %s, not for %" PRId64,
                    node->id, room / size, BYTES_TEXT(size), count);
    node->pages[slot] = count;
    return BERTH_OK;
}

struct page_change {
    numa_set nodes;
    int64_t size;
    int64_t count;
};

static berth_status change_pages(berth_machine *machine, const void *context, berth_error *error)
{
    const struct page_change *change = context;
    FOR_EACH_NUMA (node, change->nodes)
        TRY(machine_put_pages(machine, node, change->size, change->count, error));
    machine_forget_unknowns(machine, "hugepages");
    return BERTH_OK;
}

berth_status berth_machine_set_hugepages(berth_machine *machine, int32_t numa_node, const char *page_size,
                                         int64_t count, berth_error *error)
{
    struct page_change change = {.nodes = numa_below(machine->numa_count), .count = count};
    TRY(page_size_parse(page_size, &change.size, error));
    if (numa_node != -1) {
        numa_index index = machine_find_numa(machine, numa_node);
        if (index == NO_NUMA)
            return FAIL(error, BERTH_BAD_INPUT, "the machine has no NUMA node %" PRId32, numa_node);
        change.nodes = numa_only(index);
    }
    return machine_change(machine, change_pages, &change, error);
}
