#include "tools/common/output.h"

#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/id_list.h"
#include "base/os.h"

enum {
    SPILL_BYTES = 1 << 20,
    COPY_BYTES = 1 << 16,
    NARROWEST = 40,
    LEAST_ROOM = 20,
    DEFAULT_WIDTH = 80,
};

static const char *const style_codes[] = {
    [BOLD] = "\033[1m",   [FAINT] = "\033[2m",    [GOOD] = "\033[32m",
    [BAD] = "\033[1;31m", [NOTABLE] = "\033[33m",
};

static unsigned find_width(int descriptor)
{
    const char *columns = getenv("COLUMNS");
    unsigned long width = columns ? strtoul(columns, NULL, 10) : 0;
    struct winsize window;
    if (!width && ioctl(descriptor, TIOCGWINSZ, &window) == 0)
        width = window.ws_col ? window.ws_col : DEFAULT_WIDTH;
    return width ? (unsigned)MIN(MAX(width, NARROWEST), UINT16_MAX) : 0;
}

struct output output_for(int descriptor)
{
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    bool unwanted = (no_colour && *no_colour) || (terminal && strcmp(terminal, "dumb") == 0);
    return (struct output){.colour = isatty(descriptor) && !unwanted, .width = find_width(descriptor)};
}

void say_text(struct output *out, enum style style, const char *string)
{
    bool styled = out->colour && style != PLAIN;
    if (styled)
        text_puts(&out->text, style_codes[style]);
    text_put_printable(&out->text, string);
    if (styled)
        text_puts(&out->text, "\033[0m");
}

static void say_formatted(struct output *out, enum style style, const char *format, va_list arguments)
{
    text_clear(&out->scratch);
    text_vprintf(&out->scratch, format, arguments);
    say_text(out, style, text_string(&out->scratch));
}

void say(struct output *out, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_formatted(out, style, format, arguments);
    va_end(arguments);
}

void say_line(struct output *out, unsigned indent, enum style style, const char *format, ...)
{
    text_printf(&out->text, "%*s", (int)indent, "");
    va_list arguments;
    va_start(arguments, format);
    say_formatted(out, style, format, arguments);
    va_end(arguments);
    end_line(out, indent);
}

void say_ids(struct output *out, berth_id_list list, const char *when_empty)
{
    if (list.count)
        text_put_ids(&out->text, list);
    else
        say_text(out, FAINT, when_empty);
}

unsigned shown_width(const char *bytes, size_t length)
{
    unsigned width = 0;
    bool in_style = false;
    for (size_t i = 0; i < length; i++) {
        if (in_style || bytes[i] == '\033')
            in_style = bytes[i] != 'm';
        else
            width += (bytes[i] & 0xc0) != 0x80;
    }
    return width;
}

/* Breaks at spaces, but never within the first `indent` cells, which hold a bullet or earlier columns. */
static void put_wrapped(struct text *text, const char *line, unsigned indent, unsigned width)
{
    for (unsigned column = 0; *line;) {
        size_t gap = strspn(line, " "), length = strcspn(line + gap, " ");
        unsigned word = shown_width(line + gap, length);
        if (column > indent && column + gap + word > width) {
            text_printf(text, "\n%*s", (int)indent, "");
            line += gap;
            column = indent;
            gap = 0;
        }
        text_append(text, line, gap + length);
        line += gap + length;
        column += gap + word;
    }
}

void end_line(struct output *out, unsigned indent)
{
    struct text *text = &out->text;
    if (out->width >= indent + LEAST_ROOM && text->length) {
        const char *newline = memrchr(text->data, '\n', text->length);
        const char *line = newline ? newline + 1 : text->data;
        text_clear(&out->scratch);
        text_append(&out->scratch, line, (size_t)(text->data + text->length - line));
        text->length = (size_t)(line - text->data);
        put_wrapped(text, text_string(&out->scratch), indent, out->width);
    }
    text_append(text, "\n", 1);
}

/* If no temporary file can be written, output stays in memory. The last byte always stays, since the JSON
 * writer places commas by it. */
void output_relieve(struct output *out)
{
    struct text *text = &out->text;
    if (text->length < SPILL_BYTES || out->no_spill)
        return;
    if (!out->spill)
        out->spill = tmpfile();
    out->no_spill = !out->spill || !write_all(fileno(out->spill), text->data, text->length - 1);
    if (out->no_spill)
        return;
    out->spilled += text->length - 1;
    memmove(text->data, text->data + text->length - 1, 2);
    text->length = 1;
}

static bool copy_spill(struct output *out, int descriptor)
{
    char buffer[COPY_BYTES];
    for (size_t done = 0; done < out->spilled;) {
        ssize_t got = pread(fileno(out->spill), buffer, MIN(sizeof buffer, out->spilled - done), (off_t)done);
        if (got <= 0 || !write_all(descriptor, buffer, (size_t)got))
            return false;
        done += (size_t)got;
    }
    return true;
}

berth_status output_commit(struct output *out, int descriptor, berth_error *error)
{
    if (output_failed(out))
        return FAIL_MEMORY(error);
    if (!copy_spill(out, descriptor) || !write_all(descriptor, text_string(&out->text), out->text.length))
        return FAIL_ERRNO(error, "cannot write the output");
    output_free(out);
    return BERTH_OK;
}

void output_free(struct output *out)
{
    if (out->spill)
        fclose(out->spill);
    text_free(&out->text);
    text_free(&out->scratch);
    *out = (struct output){.colour = out->colour, .width = out->width};
}

void complain(enum style style, const char *label, const char *message)
{
    CLEANUP(output_free) struct output out = output_for(STDERR_FILENO);
    while (*message) {
        size_t length = strcspn(message, "\n");
        say(&out, style, "%s:", label);
        say(&out, PLAIN, " %.*s", (int)length, message);
        end_line(&out, 2);
        message += length + (message[length] == '\n');
    }
    if (output_commit(&out, STDERR_FILENO, NULL) == BERTH_NO_MEMORY)
        fprintf(stderr, "%s: out of memory\n", label);
}

bool is_memory(const char *resource)
{
    return strcmp(resource, "memory") == 0 || starts_with(resource, "hugepages-");
}

struct rounded show_amount(const char *resource, int64_t amount)
{
    amount = MAX(amount, 0);
    if (strcmp(resource, "cpu") == 0)
        return show_thousandths(amount);
    /* A driver's capacity, after the space, has no unit: its name must tell. */
    const char *capacity = strchr(resource, ' ');
    if (is_memory(resource) || strcmp(resource, "ephemeral-storage") == 0 ||
        (capacity && strcasestr(capacity, "memory")))
        return show_bytes(amount, ROUND_DOWN);
    struct rounded count;
    snprintf(count.text, sizeof count.text, "%" PRId64, amount);
    return count;
}
