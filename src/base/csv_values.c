/* Numbers, durations and dates in cells. A value that reads two ways, such as 1,234 or 01/02/2026,
 * is settled by the rest of its column, then by the rest of the table, or else refused. */
#include "ciplan/base/csv_internal.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NUMBER = 64, GROUP_DIGITS = 3 };

static size_t group_mark_length(const char *at, char decimal_mark)
{
    static const char *const MARKS[] = {",", ".", " ", "'", "\u00A0", "\u202F", "\u2019"};
    for (size_t i = 0; *at != decimal_mark && i < COUNT_OF(MARKS); i++) {
        if (text_starts_with(at, MARKS[i])) {
            return strlen(MARKS[i]);
        }
    }
    return 0;
}

/* NAN unless the text is a number with this decimal mark and well-formed thousands. */
static double read_number(const char *text, char decimal_mark)
{
    static const char DIGITS[] = "0123456789";
    char plain[LONGEST_NUMBER + 1];
    size_t sign = text[0] == '-' || text[0] == '+';
    size_t lead = strspn(text + sign, DIGITS);
    if ((lead == 0 && text[sign] != decimal_mark) || strlen(text) > LONGEST_NUMBER) {
        return NAN;
    }
    size_t length = sign + lead;
    memcpy(plain, text, length);
    const char *at = text + length;
    for (size_t mark = 0; (mark = group_mark_length(at, decimal_mark)) > 0;) {
        if (lead > GROUP_DIGITS || text[sign] == '0' || strspn(at + mark, DIGITS) != GROUP_DIGITS) {
            return NAN;
        }
        memcpy(plain + length, at + mark, GROUP_DIGITS);
        length += GROUP_DIGITS;
        at += mark + GROUP_DIGITS;
    }
    if (*at == decimal_mark) {
        plain[length++] = '.';
        at++;
    }
    size_t rest = strspn(at, "0123456789eE+-");
    memcpy(plain + length, at, rest);
    plain[length + rest] = '\0';
    char *end = NULL;
    double number = strtod(plain, &end);
    return at[rest] == '\0' && *end == '\0' && isfinite(number) ? number : NAN;
}

/* The evidence of cells, as bits: the first reading alone fits one, or the second. */
enum { ONLY_FIRST = 1, ONLY_SECOND = 2 };

static unsigned evidence(bool first_fits, bool second_fits)
{
    if (first_fits == second_fits) {
        return 0;
    }
    return first_fits ? ONLY_FIRST : ONLY_SECOND;
}

static unsigned mark_evidence(const char *cell)
{
    if (strpbrk(cell, ".,") == NULL) {
        return 0;
    }
    return evidence(!isnan(read_number(cell, '.')), !isnan(read_number(cell, ',')));
}

static unsigned order_evidence(const char *cell)
{
    double moment = 0;
    size_t digits = strspn(cell, "0123456789");
    if (digits > 2 || (cell[digits] != '/' && cell[digits] != '-')) {
        return 0;
    }
    return evidence(moment_parse_ordered(cell, DATE_DAY_FIRST, &moment),
                    moment_parse_ordered(cell, DATE_MONTH_FIRST, &moment));
}

static char mark_shown(unsigned marks)
{
    static const char MARKS[] = {0, [ONLY_FIRST] = '.', [ONLY_SECOND] = ',', 0};
    return MARKS[marks];
}

void csv_learn_styles(CsvTable *table)
{
    static const DateOrder ORDERS[] = {
        DATE_ORDER_UNKNOWN, [ONLY_FIRST] = DATE_DAY_FIRST, [ONLY_SECOND] = DATE_MONTH_FIRST,
        DATE_ORDER_UNKNOWN};
    unsigned all_marks = 0;
    unsigned all_orders = 0;
    for (size_t i = 0; i < table->header.cells.count; i++) {
        unsigned marks = 0;
        EACH (row, table->rows) {
            marks |= mark_evidence(row->cells.items[i]);
            all_orders |= order_evidence(row->cells.items[i]);
        }
        table->styles[i].decimal_mark = mark_shown(marks);
        all_marks |= marks;
    }
    for (size_t i = 0; i < table->header.cells.count; i++) {
        CsvStyle *style = &table->styles[i];
        /* Elsewhere a point may be a version's, so only commas speak for other columns. */
        if (style->decimal_mark == 0 && all_marks == ONLY_SECOND) {
            style->decimal_mark = ',';
        }
        style->date_order = ORDERS[all_orders];
    }
}

static bool refuse(const CsvTable *table, const CsvRow *row, int column, const char *cause,
                   Diagnostics *diags)
{
    const char *name = table->header.cells.items[column];
    const char *cell = row->cells.items[column];
    if (cell[0] == '\0') {
        return diag_error(diags, csv_place(table, row), "bad-cell", "\"%s\" is empty", name);
    }
    return diag_error(diags, csv_place(table, row), "bad-cell", "\"%s\" under \"%s\" %s", cell,
                      name, cause);
}

static bool is_number(const char *cell)
{
    return !isnan(read_number(cell, '.')) || !isnan(read_number(cell, ','));
}

bool csv_number(const CsvTable *table, const CsvRow *row, int column, double *number,
                Diagnostics *diags)
{
    const char *cell = row->cells.items[column];
    double with_point = read_number(cell, '.');
    double with_comma = read_number(cell, ',');
    if (isnan(with_point) && isnan(with_comma)) {
        return refuse(table, row, column, "is not a number", diags);
    }
    char mark = table->styles[column].decimal_mark;
    bool reads_two_ways = !isnan(with_point) && !isnan(with_comma) && with_point != with_comma;
    /* Programs write 1.234 for a fraction; where a point groups thousands, cells end with ';'. */
    if (reads_two_ways && mark == 0 && (strchr(cell, ',') != NULL || table->separator == ';')) {
        return refuse(table, row, column,
                      "is ambiguous: its mark may be a decimal mark or a thousands separator; save "
                      "the numbers without thousands separators, or with two decimals",
                      diags);
    }
    *number = isnan(with_point) || (reads_two_ways && mark == ',') ? with_comma : with_point;
    return true;
}

/* 1:30, where the header says what the parts are. */
static bool read_two_parts(const char *cell, const CsvStyle *style, double *seconds)
{
    char *colon = NULL;
    double whole = (double)strtoul(cell, &colon, 10);
    double sixtieths = *colon == ':' ? read_number(colon + 1, '.') : NAN;
    *seconds = (whole + sixtieths / 60) * style->before_colon_seconds;
    *seconds = round(*seconds * 1000) / 1000;
    return style->before_colon_seconds > 0 && sixtieths >= 0 && sixtieths < 60;
}

bool csv_seconds(const CsvTable *table, const CsvRow *row, int column, double *seconds,
                 Diagnostics *diags)
{
    const char *cell = row->cells.items[column];
    if (!is_number(cell)) {
        const char *colon = strchr(cell, ':');
        bool has_one_colon =
            colon != NULL && colon == strrchr(cell, ':') && isdigit((unsigned char)*cell);
        return duration_parse(cell, seconds) ||
               (has_one_colon && read_two_parts(cell, &table->styles[column], seconds)) ||
               refuse(table, row, column,
                      has_one_colon ? "is ambiguous: it may be hours and minutes, or minutes and "
                                      "seconds; write it as 0:01:30 or 1m 30s"
                                    : "is not a duration such as 90s, 1m 30s or 0:01:30",
                      diags);
    }
    double number = 0;
    if (!csv_number(table, row, column, &number, diags)) {
        return false;
    }
    double unit = table->styles[column].unit_seconds;
    if (unit == 0 && number != 0) {
        return refuse(table, row, column,
                      "has no unit: name the column \"seconds\" or \"minutes\", or write the unit "
                      "in each cell, as in 90s",
                      diags);
    }
    *seconds = number * unit;
    return (number >= 0 && isfinite(*seconds)) ||
           refuse(table, row, column, number < 0 ? "is negative" : "is too large", diags);
}

bool csv_moment(const CsvTable *table, const CsvRow *row, int column, double *moment,
                Diagnostics *diags)
{
    const char *cell = row->cells.items[column];
    if (moment_parse_ordered(cell, table->styles[column].date_order, moment) ||
        moment_of_number(read_number(cell, '.'), moment) ||
        moment_of_number(read_number(cell, ','), moment)) {
        return true;
    }
    double either = 0;
    return refuse(table, row, column,
                  moment_parse_ordered(cell, DATE_DAY_FIRST, &either)
                      ? "is ambiguous: the day or the month may come first; write dates as "
                        "2026-09-01 10:00:00"
                      : "is not a date and time such as 2026-09-01 10:00:00",
                  diags);
}
