#include "ciplan/base/csv.h"
#include "support/unit.h"

#include <string.h>

static const char *const JOB[] = {"job", "name", NULL};
static const char *const TIME[] = {"time", "seconds", NULL};
static const char *const START[] = {"start", NULL};
static const char *const ALL[] = {"job", "name", "time", "seconds", "start", NULL};

/* The rows as "job=value;", or else the first error as "line: text". */
static const char *read_table(Arena *arena, const char *text)
{
    Diagnostics diags = {.arena = arena};
    Buffer rows = {.arena = arena};
    CsvTable table = {0};
    CsvStatus status = csv_read(arena, source_of_text(arena, "t.csv", text), ALL, &table, &diags);
    for (size_t i = 0; status == CSV_READ && i < table.rows.count; i++) {
        const CsvRow *row = &table.rows.items[i];
        double value = 0;
        buffer_printf(&rows, "%s=", csv_cell(row, csv_column(&table, JOB)));
        if (csv_column(&table, START) >= 0) {
            csv_moment(&table, row, csv_column(&table, START), &value, &diags);
            buffer_printf(&rows, "%.10s;", moment_format(arena, value));
        } else {
            csv_seconds(&table, row, csv_column(&table, TIME), &value, &diags);
            buffer_printf(&rows, "%g;", value);
        }
    }
    if (diags.error_count > 0) {
        return arena_printf(arena, "%d: %s", diags.list.items->place.line, diags.list.items->text);
    }
    return status == CSV_READ ? buffer_text(&rows) : "no table";
}

static void dialects_read_alike(void **state)
{
    const char *tables[] = {
        "job,seconds\n\"a, \"\"b\"\"\",1234.5\nc,2",
        "Name;export\r\n;\r\nJOB ;Time (s);\r\n\"a, \"\"b\"\"\";1.234,5;\r\n;;\r\nc;2\r\n",
        "sep=|\rtimeMs|job\r1 234 500|a, \"b\"\r2000|c\r",
        "Job\tTime\na, \"b\"\t20m 34.5s\nJob\tTime\nc\t0:00:02\nTotal\t20m 36.5s\n",
        "```\n| job | time in seconds |\n|---|--:|\n| a, \"b\" | 1,234.5 |\n| c | 2e0 |\n```\n",
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        assert_string_equal(read_table(*state, tables[i]), "a, \"b\"=1234.5;c=2;");
    }
    assert_string_equal(read_table(*state, "just\nwords"), "no table");
}

static void the_column_settles_what_reads_two_ways(void **state)
{
    assert_string_equal(read_table(*state, "job;seconds\na;1,234\nb;0,5"), "a=1.234;b=0.5;");
    assert_string_equal(read_table(*state, "job;seconds\na;1,234\nb;0.5"), "a=1234;b=0.5;");
    assert_string_equal(read_table(*state, "job,seconds\na,1.234"), "a=1.234;");
    assert_string_equal(read_table(*state, "job,start\na,01/02/2026\nb,13/02/2026"),
                        "a=2026-02-01;b=2026-02-13;");
    assert_string_equal(read_table(*state, "job,start\na,46266.5"), "a=2026-09-01;");
}

static void errors_name_line_and_cause(void **state)
{
    const char *cases[][3] = {
        {"job;seconds\na;1,234", "2: ", "ambiguous"},
        {"job,start\na,01/02/2026", "2: ", "ambiguous"},
        {"job,time\n\na,1:30", "3: ", "ambiguous"},
        {"job,time\n\"a\nb\",1s\nc,61", "4: ", "no unit"},
        {"job,seconds\na,NaN", "2: ", "not a duration"},
        {"job,seconds\na,-1", "2: ", "negative"},
        {"job,seconds\na (x, y),1", "2: ", "3 cells"},
        {"job,seconds\n\"a,1\nb,2", "2: ", "never closes"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *error = read_table(*state, cases[i][0]);
        assert_true(text_starts_with(error, cases[i][1]));
        assert_non_null(strstr(error, cases[i][2]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(dialects_read_alike),
        UNIT(the_column_settles_what_reads_two_ways),
        UNIT(errors_name_line_and_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
