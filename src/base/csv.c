/* From text to rows and columns; csv_values.c reads what the cells hold. */
#include "ciplan/base/csv_internal.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { MOST_ROWS_ABOVE_HEADER = 50, BYTES_SEARCHED_FOR_HEADER = 256 * 1024 };

typedef struct {
    Arena *arena;
    const char *at;
    int line;
    char separator;
    const char *failure;
} Cursor;

static bool ends_cell(const Cursor *cursor, char byte)
{
    return byte == cursor->separator || byte == '\n' || byte == '\r' || byte == '\0';
}

static bool ends_line(const char *at)
{
    return *at == '\n' || (*at == '\r' && at[1] != '\n');
}

/* A blank, a no-break space, or the byte order mark of a file that was appended. */
static size_t blank_length(const char *at, const char *end)
{
    static const char *const BLANKS[] = {" ", "\t", "\r", "\n", "\u00A0", "\uFEFF"};
    for (size_t i = 0; at < end && !isgraph((unsigned char)*at) && i < COUNT_OF(BLANKS); i++) {
        if (text_starts_with(at, BLANKS[i])) {
            return strlen(BLANKS[i]);
        }
    }
    return 0;
}

static const char *clean_cell(Arena *arena, const char *start, const char *end)
{
    /* GitHub's exports guard against formulas by writing "'text", quotes included. */
    if (end - start >= 3 && start[0] == '"' && start[1] == '\'' && end[-1] == '"') {
        start += 2;
        end--;
    }
    /* ="61" and '61 keep a spreadsheet from reshaping a number. */
    if (end - start >= 3 && start[0] == '=' && start[1] == '"' && end[-1] == '"') {
        start += 2;
        end--;
    } else if (end - start >= 2 && start[0] == '\'' && isdigit((unsigned char)start[1]) &&
               memchr(start + 1, '\'', (size_t)(end - start) - 1) == NULL) {
        start++;
    }
    const char *first = NULL;
    const char *last = NULL;
    for (const char *at = start; at < end;) {
        size_t blank = blank_length(at, end);
        if (blank == 0) {
            first = first != NULL ? first : at;
            last = at;
        }
        at += blank > 0 ? blank : 1;
    }
    return first != NULL ? arena_strndup(arena, first, (size_t)(last - first) + 1) : "";
}

static const char *take_quoted_cell(Cursor *cursor)
{
    Buffer cell = {.arena = cursor->arena};
    const char *at = cursor->at + 1;
    for (; *at != '"' || at[1] == '"'; at += *at == '"' ? 2 : 1) {
        if (*at == '\0') {
            cursor->failure = "a quote opens in this row and never closes";
            cursor->at = at;
            return "";
        }
        cursor->line += ends_line(at);
        buffer_putc(&cell, *at);
    }
    for (at++; !ends_cell(cursor, *at); at++) {
        buffer_putc(&cell, *at);
    }
    cursor->at = at;
    return clean_cell(cursor->arena, buffer_text(&cell), buffer_text(&cell) + cell.length);
}

static const char *take_cell(Cursor *cursor)
{
    while (*cursor->at == ' ' || text_starts_with(cursor->at, "\uFEFF")) {
        cursor->at += *cursor->at == ' ' ? 1 : strlen("\uFEFF");
    }
    if (*cursor->at == '"') {
        return take_quoted_cell(cursor);
    }
    const char *start = cursor->at;
    while (!ends_cell(cursor, *cursor->at)) {
        cursor->at++;
    }
    return clean_cell(cursor->arena, start, cursor->at);
}

/* Without the empty cells at its end. */
static CsvRow take_row(Cursor *cursor)
{
    CsvRow row = {.line = cursor->line};
    size_t filled = 0;
    do {
        const char *cell = take_cell(cursor);
        if (row.cells.count < CSV_MOST_COLUMNS) {
            PUSH(cursor->arena, row.cells, cell);
            filled = cell[0] != '\0' ? row.cells.count : filled;
        } else if (cell[0] != '\0') {
            cursor->failure = "this row has more than 1,000 columns, which is the limit";
        }
    } while (*cursor->at == cursor->separator && *cursor->at++ != '\0');
    cursor->at += *cursor->at == '\r';
    cursor->at += *cursor->at == '\n';
    cursor->line++;
    row.cells.count = filled;
    return row;
}

/* Tries each separator, and gives a cursor at the best header; its `at` is NULL if none fits. */
static Cursor find_header(Arena *arena, const char *text, const char *const *names)
{
    const char *separators = ",;\t|";
    char declared[2] = "";
    const char *first = text + (text[0] == '"');
    if (strncasecmp(first, "sep=", 4) == 0 && first[4] != '\0' && strchr(" ,;\t|:", first[4])) {
        declared[0] = first[4];
        separators = declared;
    }
    Arena *scratch = arena_create();
    const char *top = arena_strndup(arena, text, strnlen(text, BYTES_SEARCHED_FOR_HEADER));
    Cursor best = {0};
    size_t best_count = 0;
    size_t best_width = 0;
    for (; *separators != '\0'; separators++) {
        Cursor cursor = {scratch, top, 1, *separators, NULL};
        for (int i = 0; i <= MOST_ROWS_ABOVE_HEADER && *cursor.at != '\0'; i++) {
            Cursor start = cursor;
            CsvRow row = take_row(&cursor);
            size_t count = csv_count_named(&row, names);
            bool is_wider = row.cells.count > best_width && (best_width < 2 || i + 1 == best.line);
            if (count > best_count || (count > 0 && count == best_count && is_wider)) {
                best = start;
                best.at = text + (start.at - top);
                best_count = count;
                best_width = row.cells.count;
            }
            arena_reset(scratch);
        }
    }
    arena_destroy(scratch);
    return best;
}

/* A comment, or the "(3 rows)" under a database's table. */
static bool is_remark(const CsvRow *row)
{
    const char *cell = row->cells.count == 1 ? row->cells.items[0] : "";
    return text_starts_with(cell, "# ") ||
           (cell[0] == '(' && (text_ends_with(cell, " rows)") || text_ends_with(cell, " row)")));
}

/* Also empty rows, rules and fences, and the header again where files were joined. */
static bool holds_no_data(const CsvRow *row, const CsvRow *header)
{
    bool is_rule = true;
    bool is_header = row->cells.count == header->cells.count;
    for (size_t i = 0; i < row->cells.count; i++) {
        const char *cell = row->cells.items[i];
        is_rule = is_rule && cell[strspn(cell, "-+:=`")] == '\0';
        is_header = is_header && text_equal(cell, header->cells.items[i]);
    }
    return is_rule || is_header || is_remark(row);
}

/* A test may well be named sum or mean, but hardly with a capital. */
static bool names_a_summary(const char *cell)
{
    static const char *const TOTALS[] = {"total", "totals", "grand total"};
    static const char *const OTHERS[] = {"sum", "average", "mean", "median"};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(TOTALS); i++) {
        found = found || csv_same_name(cell, strlen(cell), TOTALS[i]);
    }
    for (size_t i = 0; i < COUNT_OF(OTHERS) && isupper((unsigned char)*cell); i++) {
        found = found || csv_same_name(cell, strlen(cell), OTHERS[i]);
    }
    return found;
}

static bool leave_out_if_summary(const CsvTable *table, const CsvRow *row, Diagnostics *diags)
{
    const char *const *cell = row->cells.items;
    while (**cell == '\0') {
        cell++;
    }
    if (!names_a_summary(*cell)) {
        return false;
    }
    diag_warn(diags, csv_place(table, row), "total-row",
              "the row \"%s\" is taken for a summary of the others and left out", *cell);
    return true;
}

static void drop_summary_rows(CsvTable *table, Diagnostics *diags)
{
    while (table->rows.count > 1 &&
           leave_out_if_summary(table, &table->rows.items[table->rows.count - 1], diags)) {
        table->rows.count--;
    }
    const CsvRow *first = table->rows.items;
    if (table->rows.count > 2 && text_equal(first->cells.items[0], "Total") &&
        leave_out_if_summary(table, first, diags)) {
        table->rows.items++;
        table->rows.count--;
    }
}

CsvStatus csv_read(Arena *arena, const Source *source, const char *const *names, CsvTable *table,
                   Diagnostics *diags)
{
    Cursor cursor = find_header(arena, source->text, names);
    if (cursor.at == NULL) {
        return CSV_NOT_A_TABLE;
    }
    cursor.arena = arena;
    cursor.failure = NULL;
    *table = (CsvTable){.source = source, .separator = cursor.separator};
    table->header = take_row(&cursor);
    size_t width = table->header.cells.count;
    CsvRow row = table->header;
    while (cursor.failure == NULL && *cursor.at != '\0') {
        row = take_row(&cursor);
        if (cursor.failure == NULL && row.cells.count > width) {
            cursor.failure = arena_printf(arena,
                                          "this row has %zu cells but the header has %zu; put "
                                          "quotes around a cell that holds the separator",
                                          row.cells.count, width);
        } else if (!holds_no_data(&row, &table->header)) {
            while (row.cells.count < width) {
                PUSH(arena, row.cells, "");
            }
            PUSH(arena, table->rows, row);
        }
    }
    if (cursor.failure != NULL) {
        diag_error(diags, csv_place(table, &row), "bad-csv", "%s", cursor.failure);
        return CSV_BROKEN;
    }
    drop_summary_rows(table, diags);
    table->styles = NEW_ARRAY(arena, CsvStyle, width);
    for (size_t i = 0; i < width; i++) {
        table->styles[i] = csv_style_of(table->header.cells.items[i]);
    }
    csv_learn_styles(table);
    return CSV_READ;
}

const char *csv_cell(const CsvRow *row, int column)
{
    return column >= 0 && row->cells.items[column][0] != '\0' ? row->cells.items[column] : NULL;
}

bool csv_is_dash(const CsvRow *row, int column)
{
    const char *text = csv_cell(row, column);
    return text_equal(text, "-") || text_equal(text, "--") || text_equal(text, "\u2013") ||
           text_equal(text, "\u2014");
}

const char *csv_value(const CsvRow *row, int column)
{
    const char *text = csv_cell(row, column);
    bool is_null = text_equal_nocase(text, "null") || text_equal(text, "None") ||
                   text_equal(text, "NaT") || text_equal(text, "NaN") ||
                   text_equal_nocase(text, "n/a") || csv_is_dash(row, column);
    return is_null ? NULL : text;
}

Place csv_place(const CsvTable *table, const CsvRow *row)
{
    return (Place){.file = table->source->path, .line = row->line};
}
