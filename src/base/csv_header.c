/* The names of columns, which people spell in many ways, and the units that they end in. */
#include "ciplan/base/csv_internal.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_NAME = 200 };

static bool is_significant(char byte)
{
    return isalnum((unsigned char)byte) || (unsigned char)byte >= 0x80;
}

bool csv_same_name(const char *cell, size_t length, const char *name)
{
    const char *end = cell + length;
    while (true) {
        while (cell < end && !is_significant(*cell)) {
            cell++;
        }
        while (*name != '\0' && !is_significant(*name)) {
            name++;
        }
        if (cell == end || *name == '\0') {
            return cell == end && *name == '\0';
        }
        if (tolower((unsigned char)*cell++) != tolower((unsigned char)*name++)) {
            return false;
        }
    }
}

/* Where the last word before `*end` starts, in "time (ms)", "time_ms" and "timeMs" alike. */
static size_t last_word(const char *cell, size_t *end)
{
    while (*end > 0 && !is_significant(cell[*end - 1])) {
        --*end;
    }
    size_t start = *end;
    while (start > 0 && is_significant(cell[start - 1])) {
        start--;
        if (start > 0 && isupper((unsigned char)cell[start]) &&
            islower((unsigned char)cell[start - 1])) {
            break;
        }
    }
    return start;
}

/* Where the pattern starts in "time (hh:mm:ss)" or "time mm:ss"; NULL if the name has none. */
static const char *clock_pattern(const char *cell)
{
    const char *start = strchr(cell, ':');
    if (start == NULL || start[1] == '\0' || strchr("msMS", start[1]) == NULL) {
        return NULL;
    }
    while (start > cell && strchr("hmHM", start[-1]) != NULL) {
        start--;
    }
    return *start != ':' ? start : NULL;
}

/* The unit that ends a column's name, or 0; `*stem` is the length of what comes before it. */
static double split_unit(const char *cell, size_t *stem)
{
    const char *pattern = clock_pattern(cell);
    if (pattern != NULL) {
        *stem = (size_t)(pattern - cell);
        return 0;
    }
    size_t end = strlen(cell);
    size_t start = last_word(cell, &end);
    double unit = duration_unit_seconds(cell + start, end - start);
    bool is_utc = csv_same_name(cell + start, end - start, "utc");
    *stem = unit > 0 || is_utc ? start : end;
    end = *stem;
    start = last_word(cell, &end);
    *stem = csv_same_name(cell + start, end - start, "in") ? start : *stem;
    return unit;
}

CsvStyle csv_style_of(const char *name)
{
    size_t stem = 0;
    CsvStyle style = {.unit_seconds = split_unit(name, &stem)};
    const char *pattern = clock_pattern(name);
    if (pattern != NULL && strchr(pattern, ':') == strrchr(pattern, ':')) {
        style.before_colon_seconds = duration_unit_seconds(pattern, 1);
    }
    return style;
}

static int find_column(const CsvRow *header, const char *name)
{
    int with_unit = -1;
    for (size_t i = 0; i < header->cells.count; i++) {
        const char *cell = header->cells.items[i];
        size_t stem = 0;
        if (strnlen(cell, LONGEST_NAME) == LONGEST_NAME) {
            continue;
        }
        (void)split_unit(cell, &stem);
        if (csv_same_name(cell, strlen(cell), name)) {
            return (int)i;
        }
        with_unit = with_unit < 0 && csv_same_name(cell, stem, name) ? (int)i : with_unit;
    }
    return with_unit;
}

int csv_column(const CsvTable *table, const char *const *names)
{
    int column = -1;
    for (; column < 0 && *names != NULL; names++) {
        column = find_column(&table->header, *names);
    }
    return column;
}

int csv_twin_column(const CsvTable *table, int column)
{
    const Strings *names = &table->header.cells;
    for (size_t i = (size_t)column + 1; column >= 0 && i < names->count; i++) {
        bool is_namesake =
            csv_same_name(names->items[i], strlen(names->items[i]), names->items[column]);
        for (size_t at = 0; is_namesake && at < table->rows.count; at++) {
            const Strings *cells = &table->rows.items[at].cells;
            if (!text_equal(cells->items[i], cells->items[column])) {
                return (int)i;
            }
        }
    }
    return -1;
}

size_t csv_count_named(const CsvRow *row, const char *const *names)
{
    bool is_named[CSV_MOST_COLUMNS] = {false};
    size_t count = 0;
    for (; *names != NULL; names++) {
        int column = find_column(row, *names);
        if (column >= 0 && !is_named[column]) {
            is_named[column] = true;
            count++;
        }
    }
    return count;
}
