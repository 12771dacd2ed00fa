/* What each NUMA node has of memory and of each size of hugepages, before anything is reserved. */
#include "topology/allocatable/allocatable.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* How many hugepages of each size, ascending, each NUMA node has. */
struct page_table {
    struct page_row {
        int64_t size;
        int64_t counts[BERTH_MAX_NUMA_NODES];
    } rows[MAX_PAGE_SIZES];
    int row_count;
};

static void take_machine_pages(struct page_table *table, const berth_machine *machine)
{
    table->row_count = machine->page_size_count;
    for (int row = 0; row < table->row_count; row++) {
        table->rows[row].size = machine->page_sizes[row];
        for (numa_index numa = 0; numa < machine->numa_count; numa++)
            table->rows[row].counts[numa] = machine->numa[numa].pages[row];
    }
}

/* Adds the row where it is missing. NULL when the table is full. */
static struct page_row *row_of(struct page_table *table, int64_t size)
{
    int at = 0;
    while (at < table->row_count && table->rows[at].size < size)
        at++;
    struct page_row *row = &table->rows[at];
    if (at < table->row_count && row->size == size)
        return row;
    if (table->row_count == MAX_PAGE_SIZES)
        return NULL;
    memmove(row + 1, row, (size_t)(table->row_count++ - at) * sizeof *row);
    *row = (struct page_row){size};
    return row;
}

/* The kernel gives pages round-robin to the NUMA nodes that have memory. */
static void spread(struct page_row *row, const berth_machine *machine, int64_t count)
{
    numa_set with_memory = 0;
    for (numa_index numa = 0; numa < machine->numa_count; numa++)
        with_memory |= machine->numa[numa].memory > 0 ? numa_only(numa) : 0;
    int64_t width = numa_width(with_memory), turn = 0;
    FOR_EACH_NUMA (numa, with_memory)
        row->counts[numa] = count / width + (turn++ < count % width);
}

/* The policy's count of a page size replaces the machine's. Pages for the whole machine are set at boot;
 * those for one NUMA node are set later, and replace its share. */
static void take_policy_pages(struct page_table *table, const berth_machine *machine,
                              const berth_config *config, berth_error *problems)
{
    for (EACH_OF(page, config->origin.pages, config->origin.page_count)) {
        struct page_row *row = row_of(table, page->page_size);
        if (!row) {
            error_add_at(problems, config->file, page->line, "hugepages: the limit is %d sizes",
                         MAX_PAGE_SIZES);
            return;
        }
        memset(row->counts, 0, sizeof row->counts);
    }
    for (EACH_OF(page, config->origin.pages, config->origin.page_count))
        if (page->numa_node < 0)
            spread(row_of(table, page->page_size), machine, page->count);
    for (EACH_OF(page, config->origin.pages, config->origin.page_count)) {
        numa_index numa = page->numa_node < 0 ? NO_NUMA : machine_find_numa(machine, page->numa_node);
        if (numa != NO_NUMA)
            row_of(table, page->page_size)->counts[numa] = page->count;
        else if (page->numa_node >= 0)
            error_add_at(problems, config->file, page->line,
                         "hugepages: the machine has no NUMA node %" PRId64, page->numa_node);
    }
}

static void fill_type(struct memory_type *type, const struct page_row *row, int numa_count)
{
    snprintf(type->name, sizeof type->name, "hugepages-%.20s", BYTES_TEXT(row->size));
    for (numa_index numa = 0; numa < numa_count; numa++) {
        if (__builtin_mul_overflow(row->size, row->counts[numa], &type->per_numa[numa]))
            type->per_numa[numa] = INT64_MAX;
        type->fit = amount_add(type->fit, type->per_numa[numa]);
    }
}

static void fill_plain_memory(const berth_machine *machine, const berth_config *config,
                              struct allocatable *allocatable, berth_error *problems)
{
    struct memory_type *plain = &allocatable->memory[0];
    snprintf(plain->name, sizeof plain->name, "memory");
    for (numa_index numa = 0; numa < machine->numa_count; numa++) {
        int64_t total = machine->numa[numa].memory, in_pages = 0;
        for (int type = 1; type < allocatable->memory_type_count; type++)
            in_pages = amount_add(in_pages, allocatable->memory[type].per_numa[numa]);
        if (in_pages > total && config->origin.page_count)
            error_add_at(problems, config->file, config->origin.pages[0].line,
                         "hugepages take %s of NUMA node %u, which has %s", BYTES_TEXT(in_pages),
                         machine->numa[numa].id, BYTES_TEXT(total));
        plain->per_numa[numa] = MAX(total - in_pages, 0);
        plain->fit = amount_add(plain->fit, plain->per_numa[numa]);
    }
}

void memory_types_fill(const berth_machine *machine, const berth_config *config,
                       struct allocatable *allocatable, berth_error *problems)
{
    struct page_table table = {0};
    take_machine_pages(&table, machine);
    take_policy_pages(&table, machine, config, problems);
    allocatable->memory_type_count = 1 + table.row_count;
    for (int row = 0; row < table.row_count; row++)
        fill_type(&allocatable->memory[1 + row], &table.rows[row], machine->numa_count);
    fill_plain_memory(machine, config, allocatable, problems);
}
