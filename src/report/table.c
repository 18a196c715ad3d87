#include "ciplan/report/table.h"

#include "ciplan/report/escape.h"
#include "ciplan/report/figures.h"
#include "ciplan/report/width.h"

#include <assert.h>
#include <math.h>

/* Names are cut to COMFORTABLE before a column is given up, and never below NARROWEST. */
enum { GUTTER = 2, INDENT = 2, COMFORTABLE = 32, NARROWEST = 12, CSV_DECIMALS = 6 };

typedef struct {
    const char *text;
    Tone tone;
    bool is_number;
    double number;
} Cell;

struct Table {
    Arena *arena;
    VEC(unsigned) flags; /* of each column */
    VEC(Cell) cells;     /* row by row, the header first */
    size_t filled;       /* cells of the last row */
    bool has_titles;
    size_t indent;
};

Table *table_create(Arena *arena)
{
    Table *table = NEW(arena, Table);
    table->arena = arena;
    return table;
}

void table_column(Table *table, const char *title, unsigned flags)
{
    assert(table->cells.count == table->flags.count);
    PUSH(table->arena, table->flags, flags);
    PUSH(table->arena, table->cells, (Cell){.text = title, .tone = TONE_FAINT});
    table->filled++;
    table->has_titles = table->has_titles || *title != '\0';
}

void table_indent(Table *table)
{
    table->indent = INDENT;
}

void table_row(Table *table)
{
    for (size_t i = 0; i < table->flags.count; i++) {
        PUSH(table->arena, table->cells, (Cell){.text = ""});
    }
    table->filled = 0;
}

static Cell *last_row(Table *table)
{
    return table->cells.items + table->cells.count - table->flags.count;
}

static void add_cell(Table *table, Cell cell)
{
    assert(table->filled < table->flags.count);
    last_row(table)[table->filled++] = cell;
}

void table_cell(Table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_cell(table, (Cell){.text = arena_vprintf(table->arena, format, arguments)});
    va_end(arguments);
}

void table_number(Table *table, double number, const char *shown)
{
    add_cell(table, (Cell){.text = shown, .is_number = true, .number = number});
}

void table_tone(Table *table, Tone tone)
{
    assert(table->filled > 0);
    last_row(table)[table->filled - 1].tone = tone;
}

void table_row_tone(Table *table, Tone tone)
{
    for (size_t i = 0; i < table->filled; i++) {
        last_row(table)[i].tone = tone;
    }
}

static bool is_right(const Table *table, size_t column)
{
    return (table->flags.items[column] & COLUMN_RIGHT) != 0;
}

/* As if no column on the left were wider than `cap`. A column without width is not shown. */
static size_t total_width(const Table *table, const size_t *widths, size_t cap)
{
    size_t total = 0;
    for (size_t i = 0; i < table->flags.count; i++) {
        size_t width = is_right(table, i) || widths[i] < cap ? widths[i] : cap;
        total += width + (width > 0 && total > 0 ? GUTTER : 0);
    }
    return table->indent + total;
}

static void fit(const Table *table, size_t *widths, size_t room)
{
    size_t columns = table->flags.count;
    for (size_t i = columns; i-- > 0 && total_width(table, widths, COMFORTABLE) > room;) {
        if ((table->flags.items[i] & COLUMN_OPTIONAL) != 0) {
            widths[i] = 0;
        }
    }
    size_t cap = room > NARROWEST ? room : NARROWEST;
    while (cap > NARROWEST && total_width(table, widths, cap) > room) {
        cap--;
    }
    for (size_t i = 0; i < columns; i++) {
        widths[i] = is_right(table, i) || widths[i] < cap ? widths[i] : cap;
    }
}

static void put_blanks(Buffer *out, size_t count)
{
    static const char blanks[] = "                                ";
    for (size_t step = 0; count > 0; count -= step) {
        step = count < sizeof blanks - 1 ? count : sizeof blanks - 1;
        buffer_append(out, blanks, step);
    }
}

/* A cell as a terminal shows it. */
typedef struct {
    const char *text;
    size_t width;
    Tone tone;
} Shown;

static void text_row(Page *page, const Table *table, const Shown *row, const size_t *widths)
{
    size_t blanks = table->indent; /* held back, so that no line ends in them */
    for (size_t i = 0; i < table->flags.count; i++) {
        if (widths[i] == 0) {
            continue;
        }
        bool fits = row[i].width <= widths[i];
        const char *text = fits ? row[i].text : width_cut(table->arena, row[i].text, widths[i]);
        size_t padding = widths[i] - (fits ? row[i].width : width_of(text));
        blanks += is_right(table, i) ? padding : 0;
        if (*text != '\0') {
            put_blanks(&page->out, blanks);
            if (page->color) {
                page_span(page, row[i].tone, text);
            } else {
                buffer_puts(&page->out, text); /* it is escaped already */
            }
            blanks = 0;
        }
        blanks += GUTTER + (is_right(table, i) ? 0 : padding);
    }
    buffer_putc(&page->out, '\n');
}

static void text_table(Page *page, const Table *table)
{
    size_t columns = table->flags.count;
    size_t *widths = NEW_ARRAY(table->arena, size_t, columns);
    Shown *shown = NEW_ARRAY(table->arena, Shown, table->cells.count);
    for (size_t i = 0; i < table->cells.count; i++) {
        const char *text = escape_terminal(table->arena, table->cells.items[i].text);
        size_t width = width_of(text);
        shown[i] = (Shown){text, width, table->cells.items[i].tone};
        widths[i % columns] = width > widths[i % columns] ? width : widths[i % columns];
    }
    if (page->width > 0) {
        fit(table, widths, page->width);
    }
    for (size_t i = table->has_titles ? 0 : columns; i < table->cells.count; i += columns) {
        text_row(page, table, shown + i, widths);
    }
}

static void markdown_table(Page *page, const Table *table)
{
    size_t columns = table->flags.count;
    page_gap(page);
    for (size_t i = 0; i < table->cells.count; i++) {
        const Cell *cell = &table->cells.items[i];
        buffer_puts(&page->out, "| ");
        page_span(page, cell->tone, cell->text);
        buffer_puts(&page->out, (i + 1) % columns == 0 ? " |\n" : " ");
        if (i + 1 == columns) {
            for (size_t column = 0; column < columns; column++) {
                buffer_puts(&page->out, is_right(table, column) ? "|--:" : "|---");
            }
            buffer_puts(&page->out, "|\n");
        }
    }
}

static void html_table(Page *page, const Table *table)
{
    size_t columns = table->flags.count;
    buffer_puts(&page->out, "<table>\n");
    for (size_t i = table->has_titles ? 0 : columns; i < table->cells.count; i++) {
        const Cell *cell = &table->cells.items[i];
        const char *tag = i < columns ? "th" : "td";
        buffer_printf(&page->out, "%s<%s%s>", i % columns == 0 ? "<tr>" : "", tag,
                      is_right(table, i % columns) ? " class=\"right\"" : "");
        page_span(page, i < columns ? TONE_PLAIN : cell->tone, cell->text);
        buffer_printf(&page->out, "</%s>%s", tag, (i + 1) % columns == 0 ? "</tr>\n" : "");
    }
    buffer_puts(&page->out, "</table>\n");
}

static void csv_table(Page *page, const Table *table)
{
    for (size_t i = 0; i < table->cells.count; i++) {
        const Cell *cell = &table->cells.items[i];
        if (!cell->is_number) {
            buffer_puts(&page->out, escape_csv(table->arena, cell->text));
        } else if (isfinite(cell->number)) {
            buffer_puts(&page->out, figure_plain(table->arena, cell->number, CSV_DECIMALS));
        }
        buffer_putc(&page->out, (i + 1) % table->flags.count == 0 ? '\n' : ',');
    }
}

void page_table(Page *page, const Table *table)
{
    assert(table->flags.count > 0);
    if (page->format == FORMAT_MARKDOWN) {
        markdown_table(page, table);
    } else if (page->format == FORMAT_HTML) {
        html_table(page, table);
    } else if (page->format == FORMAT_CSV) {
        csv_table(page, table);
    } else {
        text_table(page, table);
    }
}

void page_section_table(Page *page, const Table *table)
{
    if (table->cells.count > table->flags.count) {
        page_gap(page);
        page_table(page, table);
    }
}
