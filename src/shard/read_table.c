/* A CSV with a column of times, and one or more of test, class and file. */
#include "ciplan/base/csv.h"
#include "ciplan/shard/readers.h"

#include <math.h>

#define TEST_NAMES "test", "test name", "test case", "test id", "nodeid", "name", "title", "id"
#define CLASS_NAMES "class", "classname", "test class", "suite", "test suite"
#define FILE_NAMES "file", "filename", "test file", "file path", "path", "spec"
#define TIME_NAMES                                                                                 \
    "seconds", "duration", "elapsed", "runtime", "time", "minutes", "milliseconds", "ms"
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    int test, class_name, file, time;
} Columns;

static Timing timing_of_row(const Reader *reader, const CsvRow *row, Columns columns)
{
    const char *test = csv_cell(row, columns.test);
    const char *file = csv_cell(row, columns.file);
    const char *group = reader_join(reader, file, csv_cell(row, columns.class_name));
    if (group == NULL) {
        return test != NULL ? timing_of_name(reader->scratch, test) : (Timing){0};
    }
    if (test != NULL && file != NULL && text_starts_with(test, file)) {
        return timing_of_name(reader->scratch, test);
    }
    return (Timing){.name = reader_join(reader, group, test), .class_name = group, .file = file};
}

/* Test runners count in seconds, and a layout is the same in any unit. */
static void assume_seconds(const Reader *reader, CsvTable *table, int column)
{
    double number = 0;
    EACH (row, table->rows) {
        if (table->styles[column].unit_seconds == 0 &&
            csv_number(table, row, column, &number, NULL) && number != 0) {
            diag_warn(reader->diags,
                      (Place){.file = reader->source->path, .line = table->header.line},
                      "unit-assumed",
                      "\"%s\" names no unit and is taken as seconds; to say otherwise, call it "
                      "\"time (ms)\" or \"minutes\"",
                      table->header.cells.items[column]);
            table->styles[column].unit_seconds = 1;
        }
    }
}

ReportStatus read_timing_table(const Reader *reader)
{
    CsvTable table;
    CsvStatus status =
        csv_read(reader->scratch, reader->source,
                 LIST(TEST_NAMES, CLASS_NAMES, FILE_NAMES, TIME_NAMES), &table, reader->diags);
    if (status != CSV_READ) {
        return status == CSV_BROKEN ? REPORT_BROKEN : REPORT_UNKNOWN;
    }
    Columns columns = {csv_column(&table, LIST(TEST_NAMES)), csv_column(&table, LIST(CLASS_NAMES)),
                       csv_column(&table, LIST(FILE_NAMES)), csv_column(&table, LIST(TIME_NAMES))};
    if (columns.time < 0 || (columns.test < 0 && columns.class_name < 0 && columns.file < 0)) {
        return REPORT_UNKNOWN;
    }
    assume_seconds(reader, &table, columns.time);
    bool read = true;
    EACH (row, table.rows) {
        double seconds = NAN;
        bool is_empty = csv_value(row, columns.time) == NULL;
        read = read &&
               (is_empty || csv_seconds(&table, row, columns.time, &seconds, reader->diags)) &&
               reader_add(reader, timing_of_row(reader, row, columns), seconds, row->line);
    }
    return read ? REPORT_READ : REPORT_BROKEN;
}
