#include "tools/common/columns.h"

#include <string.h>

enum {
    GAP = 2,
    WIDEST = 48, /* a longer cell shifts the rest of its row, and does not widen the column */
};

struct columns columns_begin(const struct output *out)
{
    return (struct columns){.start = out->text.length};
}

void next_cell(struct output *out)
{
    text_append(&out->text, "\t", 1);
}

void end_row(struct output *out)
{
    text_append(&out->text, "\n", 1);
}

void say_headings(struct output *out, const char *headings)
{
    while (*headings) {
        size_t length = strcspn(headings, "\t");
        say(out, BOLD, "%.*s", (int)length, headings);
        headings += length;
        if (*headings) {
            next_cell(out);
            headings++;
        }
    }
}

static bool is_right(const struct columns *columns, size_t column)
{
    return column >= columns->first_right && column - columns->first_right < columns->right_count;
}

static void measure(struct columns *columns, const char *rows)
{
    for (size_t column = 0; *rows;) {
        size_t length = strcspn(rows, "\t\n");
        bool last = rows[length] != '\t';
        if (column < MAX_COLUMNS && (!last || (column && is_right(columns, column)))) {
            unsigned width = shown_width(rows, length);
            columns->widths[column] = MAX(columns->widths[column], MIN(width, WIDEST));
        }
        column = last ? 0 : column + 1;
        rows += length + (rows[length] != '\0');
    }
}

/* Returns the start of the next row. */
static const char *put_row(struct output *out, const struct columns *columns, const char *row)
{
    unsigned at = 0, cell_start = 0;
    for (size_t column = 0;; column++) {
        size_t length = strcspn(row, "\t\n");
        unsigned width = shown_width(row, length), room = column < MAX_COLUMNS ? columns->widths[column] : 0;
        unsigned wanted = cell_start + (is_right(columns, column) && room > width ? room - width : 0);
        unsigned start = MAX(wanted, at ? at + GAP : 0);
        if (length) {
            text_printf(&out->text, "%*s%.*s", (int)(start - at), "", (int)length, row);
            at = start + width;
        }
        if (row[length] != '\t') {
            end_line(out, start);
            return row + length + (row[length] != '\0');
        }
        cell_start += room + GAP;
        row += length + 1;
    }
}

/* Copies the lines before the next row of several cells, and returns its start. */
static const char *put_plain_lines(struct text *text, const char *lines)
{
    const char *end = strchrnul(lines, '\t');
    while (*end && end != lines && end[-1] != '\n')
        end--;
    text_append(text, lines, (size_t)(end - lines));
    return end;
}

void columns_align(struct output *out, struct columns *columns)
{
    CLEANUP(text_free) struct text rows = {0};
    text_append(&rows, text_string(&out->text) + columns->start, out->text.length - columns->start);
    out->text.length = columns->start;
    out->text.failed |= rows.failed;
    measure(columns, text_string(&rows));
    for (const char *row = text_string(&rows); *row;) {
        row = put_plain_lines(&out->text, row);
        if (*row)
            row = put_row(out, columns, row);
    }
    output_relieve(out);
    columns->start = out->text.length;
}
