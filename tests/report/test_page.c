#include "ciplan/report/diagnostics.h"
#include "ciplan/report/document.h"
#include "ciplan/report/escape.h"
#include "ciplan/report/figures.h"
#include "ciplan/report/table.h"
#include "ciplan/report/width.h"
#include "support/unit.h"

#include <math.h>
#include <string.h>

/* U+202E, right-to-left override, in a form that leaves this file's own text in order. */
static const char OVERRIDE[] = {'a', '\xE2', '\x80', '\xAE', 'b', '\0'};

static void hidden_characters_are_spelled_out(void **state)
{
    assert_string_equal(escape_terminal(*state, "a\033[2Jb\r\n"), "a\\x1b[2Jb\\r\\n");
    assert_string_equal(escape_terminal(*state, OVERRIDE), "a\\u202eb");
    assert_string_equal(escape_terminal(*state, "\xC2\x9B \xFF \xED\xA0\x80"),
                        "\\u009b \\xff \\xed\\xa0\\x80");
    assert_string_equal(escape_terminal(*state, "t.py::tést 日本"), "t.py::tést 日本");
}

static void no_line_is_a_runner_command(void **state)
{
    assert_string_equal(escape_terminal(*state, " \u00A0::error::x"), " \u00A0\\::error::x");
    assert_string_equal(escape_terminal(*state, "x ###[group]"), "x ###\\[group]");
    assert_string_equal(escape_terminal(*state, "\\::a ##\\[b"), "\\::a ##\\[b");
    Page page = {.out = {.arena = *state}, .width = 24};
    page_paragraph(&page, TONE_PLAIN, "the name of this job is ::stop-commands::x");
    assert_string_equal(buffer_text(&page.out), "the name of this job is\n\\::stop-commands::x\n");
    assert_string_equal(escape_json(*state, "{\n\t\"##[\": 1}"), "{\n\t\"##\\u005b\": 1}");
}

static void names_stay_text_in_markup(void **state)
{
    assert_string_equal(escape_markdown(*state, "a|b <i> [x](y) `c` *d* _e_"),
                        "a\\|b &lt;i&gt; \\[x\\](y) \\`c\\` \\*d\\* \\_e\\_");
    assert_string_equal(escape_markdown(*state, "@team #12 https://a.b"),
                        "@&#8203;team #&#8203;12 https\\://a.b");
    assert_string_equal(escape_markdown(*state, "# h"), "\\# h");
    assert_string_equal(escape_markdown(*state, "1. x"), "1\\. x");
    assert_string_equal(escape_markdown(*state, "-$4.76 for pull_request"),
                        "-$4.76 for pull_request");
    assert_string_equal(escape_html(*state, "<a b='\"'>&"), "&lt;a b=&#39;&quot;&#39;&gt;&amp;");
    assert_string_equal(escape_csv(*state, " =1+1"), "' =1+1");
    assert_string_equal(escape_csv(*state, "@a,\"b\""), "\"'@a,\"\"b\"\"\"");
    assert_string_equal(escape_command_property(*state, "a:b,c%\n"), "a%3Ab%2Cc%25%0A");
}

static void code_cannot_close_its_fence(void **state)
{
    Page page = {.out = {.arena = *state}, .format = FORMAT_MARKDOWN};
    page_code(&page, "diff", "```\r\n+a\n");
    assert_string_equal(buffer_text(&page.out), "````diff\n```\n+a\n````\n");
}

static const char *sample_table(Arena *arena, Format format, size_t width)
{
    Page page = {.out = {.arena = arena}, .format = format, .width = width};
    Table *table = table_create(arena);
    table_column(table, "job", COLUMN_LEFT);
    table_column(table, "cost", COLUMN_RIGHT);
    table_column(table, "runner", COLUMN_OPTIONAL);
    table_row(table);
    table_cell(table, "test (ubuntu-latest, 3.12)");
    table_number(table, -1.5, "-$1.50");
    table_cell(table, "=x|y");
    table_row(table);
    table_cell(table, "日本");
    table_number(table, NAN, "-");
    page_table(&page, table);
    return buffer_text(&page.out);
}

static void a_table_fits_the_terminal(void **state)
{
    assert_string_equal(sample_table(*state, FORMAT_TEXT, 0),
                        "job                           cost  runner\n"
                        "test (ubuntu-latest, 3.12)  -$1.50  =x|y\n"
                        "日本                             -\n");
    assert_string_equal(sample_table(*state, FORMAT_TEXT, 24), "job                 cost\n"
                                                               "test (u…t, 3.12)  -$1.50\n"
                                                               "日本                   -\n");
    for (size_t width = 1; width < 14; width++) {
        assert_true(width_of(width_cut(*state, "日本語e\u0301のテスト", width)) <= width);
    }
}

static void a_table_comes_in_every_format(void **state)
{
    assert_string_equal(sample_table(*state, FORMAT_CSV, 24),
                        "job,cost,runner\n"
                        "\"test (ubuntu-latest, 3.12)\",-1.5,'=x|y\n日本,,\n");
    assert_string_equal(sample_table(*state, FORMAT_MARKDOWN, 24),
                        "| job | cost | runner |\n|---|--:|---|\n"
                        "| test (ubuntu-latest, 3.12) | -$1.50 | \\=x\\|y |\n| 日本 | \\- |  |\n");
    assert_non_null(strstr(sample_table(*state, FORMAT_HTML, 24),
                           "<td class=\"right\">-$1.50</td><td>=x|y</td></tr>"));
}

static void figures_round_as_people_would(void **state)
{
    assert_string_equal(figure_usd(*state, 4.756), "$4.76");
    assert_string_equal(figure_usd(*state, 99.996), "$100");
    assert_string_equal(figure_usd(*state, 1234567.5), "$1,234,568");
    assert_string_equal(figure_usd(*state, 0.004), "$0.004");
    assert_string_equal(figure_usd_change(*state, -212.4), "-$212");
    assert_string_equal(figure_usd_change(*state, -1e-9), "$0");
    assert_string_equal(figure_usd(*state, NAN), "-");
    assert_string_equal(figure_counted(*state, 1, "run"), "1 run");
    assert_string_equal(figure_counted(*state, 2.54, "run"), "2.5 runs");
    assert_string_equal(figure_percent_change(*state, 0.004), "+0.4%");
    assert_string_equal(figure_percent(*state, 0.998), "99.8%");
    assert_string_equal(figure_duration(*state, 59.7), "1m");
    assert_string_equal(figure_duration(*state, 3599.7), "1h");
    assert_string_equal(figure_duration(*state, 6707), "1h 52m");
    assert_string_equal(figure_duration_change(*state, -194), "-3m 14s");
}

static void json_keeps_ids_and_drops_noise(void **state)
{
    json_use_arena(*state);
    Diagnostics diags = {.arena = *state};
    diag_warn(&diags, (Place){.file = "a.yml", .line = 3}, "trap", "%s", OVERRIDE);
    cJSON *document = document_create();
    document_id(document, "id", INT64_MAX);
    document_number(document, "sum", 0.1 + 0.2);
    document_number(document, "zero", -1e-12);
    document_number(document, "none", NAN);
    Page page = {.out = {.arena = *state}, .format = FORMAT_JSON};
    page_document(&page, document, &diags);
    cJSON_Minify(page.out.data);
    assert_string_equal(
        page.out.data,
        "{\"schema\":1,\"id\":9223372036854775807,\"sum\":0.3,\"zero\":0,\"none\":null,"
        "\"warnings\":[{\"code\":\"trap\",\"file\":\"a.yml\",\"line\":3,\"column\":null,"
        "\"text\":\"a\\u202eb\"}]}");
    json_use_arena(NULL);
}

static void the_caret_stands_under_the_fault(void **state)
{
    Diagnostics diags = {.arena = *state};
    diag_error(&diags, (Place){"ci.yml", 2, 6, "on: push\r\n日本:\t[x\r\n"}, "yaml", "unclosed");
    diag_warn(&diags, (Place){"ci.yml", 9, 1, "short\n"}, "late", "past the end");
    Page page = {.out = {.arena = *state}};
    page_diagnostics(&page, &diags);
    assert_string_equal(buffer_text(&page.out), "ci.yml:9:1: warning: past the end [late]\n"
                                                "ci.yml:2:6: unclosed [yaml]\n"
                                                "  |\n"
                                                "2 | 日本: [x\n"
                                                "  |        ^\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(hidden_characters_are_spelled_out), UNIT(no_line_is_a_runner_command),
        UNIT(names_stay_text_in_markup),         UNIT(code_cannot_close_its_fence),
        UNIT(a_table_fits_the_terminal),         UNIT(a_table_comes_in_every_format),
        UNIT(figures_round_as_people_would),     UNIT(json_keeps_ids_and_drops_noise),
        UNIT(the_caret_stands_under_the_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
