/* Writes a layout of tests over shards, or one shard's tests. */
#include "ciplan/report/shard.h"

#include "ciplan/report/document.h"
#include "ciplan/report/escape.h"
#include "ciplan/report/figures.h"
#include "ciplan/report/table.h"

#include <math.h>

const char *shard_noun(Grouping by, size_t count)
{
    static const char *const nouns[][2] = {[BY_TEST] = {"test", "tests"},
                                           [BY_CLASS] = {"class", "classes"},
                                           [BY_FILE] = {"file", "files"}};
    return nouns[by][count != 1];
}

static double seconds_of(int64_t micros)
{
    return (double)micros / SECOND_MICROS;
}

/* Tests are often far shorter than a second. */
static const char *time_of(Arena *arena, double seconds)
{
    if (seconds >= 10) {
        return figure_duration(arena, seconds);
    }
    return arena_printf(arena, "%ss", figure_plain(arena, seconds, seconds < 1 ? 3 : 1));
}

static double gap_of(const Layout *layout)
{
    return layout->makespan_seconds > 0 ? layout->makespan_seconds / layout->lower_bound_seconds - 1
                                        : 0;
}

static Strings names_of(Arena *arena, const Shard *shard)
{
    Strings names = {0};
    EACH (piece, shard->pieces) {
        PUSH(arena, names, piece->name);
    }
    strings_sort(&names);
    return names;
}

static Strings assumptions_of(Arena *arena, const ShardResult *result)
{
    const ShardSetting *setting = result->setting;
    const Suite *suite = setting->suite;
    Strings list = {0};
    if (!result->overhead_given) {
        PUSH(
            arena, list,
            "Shards need no set-up. Give the time of checkout, install and build with --overhead.");
    }
    PUSH(arena, list,
         "Each shard runs its tests one at a time, and they take as long as recorded.");
    if (suite->new_tests > 0) {
        PUSH(arena, list,
             arena_printf(arena, "A listed test without a time takes %s (%s).",
                          time_of(arena, seconds_of(suite->typical_micros)),
                          figure_counted(arena, (double)suite->new_tests, "new test")));
    }
    if (isnan(setting->price.usd_per_minute)) {
        PUSH(arena, list,
             arena_printf(arena,
                          "\"%s\" has no price; give it one under runners in .github/ciplan.yml.",
                          setting->runner));
    } else {
        PUSH(arena, list,
             arena_printf(arena, "A minute on %s costs $%s.", setting->runner,
                          figure_plain(arena, setting->price.usd_per_minute, 6)));
    }
    if (setting->price.caveat != NULL) {
        PUSH(arena, list, setting->price.caveat);
    }
    return list;
}

static void document_figures(cJSON *object, const Layout *layout)
{
    document_number(object, "makespan_seconds", layout->makespan_seconds);
    document_number(object, "lower_bound_seconds", layout->lower_bound_seconds);
    document_number(object, "gap", gap_of(layout));
    document_number(object, "wait_seconds", layout->wait_seconds);
    document_number(object, "billed_minutes", layout->billed_minutes);
    document_number(object, "cost_usd", layout->cost_usd);
    document_string(object, "limited_by", layout->limiting != NULL ? layout->limiting->name : NULL);
}

/* `only` is a shard's number, or 0 for all. */
static void page_json(Page *page, const ShardResult *result, size_t only, const Diagnostics *diags)
{
    Arena *arena = page->out.arena;
    const Suite *suite = result->setting->suite;
    cJSON *document = document_create();
    cJSON *shards = document_array(document, "shards");
    for (size_t index = 1; index <= result->layout->count; index++) {
        if (only == 0 || only == index) {
            cJSON *shard = document_object(shards, NULL);
            Strings names = names_of(arena, &result->layout->shards[index - 1]);
            document_number(shard, "index", (double)index);
            document_number(shard, "seconds", result->layout->shards[index - 1].seconds);
            document_strings(shard, "tests", &names);
        }
    }
    document_figures(document, result->layout);
    document_number(document, "total_seconds", seconds_of(suite->total_micros));
    document_number(document, "new_tests", (double)suite->new_tests);
    document_number(document, "dropped_tests", (double)suite->dropped_tests);
    if (!isnan(result->target_seconds)) {
        document_number(document, "target_seconds", result->target_seconds);
        document_bool(document, "target_met", layout_meets(result->layout, result->target_seconds));
    }
    if (result->choice != NULL) {
        document_number(document, "recommended", (double)result->layout->count);
        cJSON *counts = document_array(document, "counts");
        EACH (layout, result->choice->layouts) {
            cJSON *row = document_object(counts, NULL);
            document_number(row, "shards", (double)layout->count);
            document_figures(row, layout);
        }
    }
    Strings assumptions = assumptions_of(arena, result);
    document_assumptions(document, &assumptions);
    page_document(page, document, diags);
}

static void page_counts(Page *page, const ShardResult *result)
{
    Arena *arena = page->out.arena;
    bool csv = page->format == FORMAT_CSV;
    Table *table = table_create(arena);
    table_column(table, "shards", COLUMN_RIGHT);
    table_column(table, csv ? "wait_seconds" : "wait", COLUMN_RIGHT);
    table_column(table, csv ? "billed_minutes" : "billed minutes", COLUMN_RIGHT);
    table_column(table, csv ? "cost_usd" : "cost a run", COLUMN_RIGHT);
    table_column(table, csv ? "recommended" : "", COLUMN_LEFT);
    EACH (layout, result->choice->layouts) {
        table_row(table);
        table_cell(table, "%zu", layout->count);
        table_number(table, layout->wait_seconds, time_of(arena, layout->wait_seconds));
        table_number(table, layout->billed_minutes, figure_count(arena, layout->billed_minutes));
        table_number(table, layout->cost_usd, figure_usd(arena, layout->cost_usd));
        if (layout == result->layout) {
            table_cell(table, csv ? "yes" : "recommended");
            table_row_tone(table, TONE_STRONG);
        }
    }
    page_table(page, table);
}

static void page_layout(Page *page, const ShardResult *result)
{
    Arena *arena = page->out.arena;
    Table *table = table_create(arena);
    table_column(table, "shard", COLUMN_RIGHT);
    table_column(table, "time", COLUMN_RIGHT);
    table_column(table, shard_noun(result->setting->suite->by, 0), COLUMN_RIGHT);
    table_column(table, "longest", COLUMN_RIGHT | COLUMN_OPTIONAL);
    table_column(table, "", COLUMN_LEFT | COLUMN_OPTIONAL);
    for (size_t i = 0; i < result->layout->count; i++) {
        const Shard *shard = &result->layout->shards[i];
        table_row(table);
        table_cell(table, "%zu", i + 1);
        table_cell(table, "%s", time_of(arena, shard->seconds));
        table_cell(table, "%s", figure_count(arena, (double)shard->pieces.count));
        table_cell(table, "%s", time_of(arena, seconds_of(shard->pieces.items[0].micros)));
        table_cell(table, "%s", shard->pieces.items[0].name);
    }
    page_table(page, table);
}

static void page_csv(Page *page, const ShardResult *result, size_t only)
{
    Table *table = table_create(page->out.arena);
    table_column(table, "shard", COLUMN_RIGHT);
    table_column(table, shard_noun(result->setting->suite->by, 1), COLUMN_LEFT);
    table_column(table, "seconds", COLUMN_RIGHT);
    for (size_t index = 1; index <= result->layout->count; index++) {
        EACH (piece, result->layout->shards[index - 1].pieces) {
            if (only == 0 || only == index) {
                table_row(table);
                table_cell(table, "%zu", index);
                table_cell(table, "%s", piece->name);
                table_number(table, seconds_of(piece->micros), "");
            }
        }
    }
    page_table(page, table);
}

static void page_verdict(Page *page, const ShardResult *result)
{
    Arena *arena = page->out.arena;
    const Layout *layout = result->layout;
    const char *cost = isnan(layout->cost_usd)
                           ? ""
                           : arena_printf(arena, " (%s)", figure_usd(arena, layout->cost_usd));
    const char *shards = figure_counted(arena, (double)layout->count, "shard");
    const char *outcome =
        arena_printf(arena, "%s of wait and %s%s a run", time_of(arena, layout->wait_seconds),
                     figure_counted(arena, layout->billed_minutes, "billed minute"), cost);
    if (isnan(result->target_seconds)) {
        page_paragraph(page, TONE_STRONG, "%s%s: %s.", result->choice != NULL ? "Use " : "", shards,
                       outcome);
        return;
    }
    bool met = layout_meets(layout, result->target_seconds);
    page_paragraph(page, met ? TONE_STRONG : TONE_BAD, "The target of %s is %s with %s: %s.",
                   time_of(arena, result->target_seconds), met ? "met" : "missed", shards, outcome);
}

static void page_limits(Page *page, const ShardResult *result)
{
    Arena *arena = page->out.arena;
    const ShardSetting *setting = result->setting;
    const Layout *layout = result->layout;
    const Piece *longest = setting->suite->pieces.items;
    const char *noun = shard_noun(setting->suite->by, 1);
    if (result->choice != NULL && layout->limiting == NULL && layout->count != setting->capacity) {
        page_paragraph(page, TONE_PLAIN,
                       "Each further shard would save less than %s of wait, which is %s.",
                       time_of(arena, result->choice->step_seconds),
                       result->choice->step_seconds > setting->overhead_seconds
                           ? "what rounding up to the minute adds to the bill on average"
                           : "the set-up that it repeats");
    }
    if (setting->capacity > 0 && layout->count >= setting->capacity) {
        page_paragraph(page, TONE_PLAIN,
                       "Only %zu can run at once, so more shards than that are no faster.",
                       setting->capacity);
    }
    page_paragraph(
        page, TONE_PLAIN, "%s %s, %s, takes %s%s.",
        layout->limiting != NULL ? "More shards cannot help: one" : "The longest", noun,
        longest->name, time_of(arena, seconds_of(longest->micros)),
        setting->overhead_seconds > 0
            ? arena_printf(arena, ", after %s of set-up", time_of(arena, setting->overhead_seconds))
            : "");
    if (layout->makespan_seconds == layout->lower_bound_seconds) {
        page_paragraph(page, TONE_PLAIN, "No layout over as many shards is faster.");
    } else {
        page_paragraph(page, TONE_PLAIN, "The slowest shard is within %s%% of the lower bound, %s.",
                       figure_plain(arena, ceil(gap_of(layout) * 1e4) / 100, 2),
                       time_of(arena, layout->lower_bound_seconds));
    }
}

static void page_basis(Page *page, const ShardResult *result)
{
    Arena *arena = page->out.arena;
    const Suite *suite = result->setting->suite;
    Strings assumptions = assumptions_of(arena, result);
    page_heading(page, "Assumed");
    EACH (assumption, assumptions) {
        page_item(page, "%s", *assumption);
    }
    size_t count = 0;
    for (size_t i = 0; i < result->layout->count; i++) {
        count += result->layout->shards[i].pieces.count;
    }
    page_gap(page);
    page_paragraph(page, TONE_FAINT, "%s %s, %s in all, from %s%s.",
                   figure_count(arena, (double)count), shard_noun(suite->by, count),
                   time_of(arena, seconds_of(suite->total_micros)),
                   figure_counted(arena, result->reports, "report"),
                   suite->dropped_tests > 0
                       ? arena_printf(arena, "; dropped %s that the list lacks",
                                      figure_counted(arena, (double)suite->dropped_tests, "test"))
                       : "");
}

void page_shards(Page *page, const ShardResult *result, const Diagnostics *diags)
{
    if (page->format == FORMAT_JSON) {
        page_json(page, result, 0, diags);
        return;
    }
    page_verdict(page, result);
    page_gap(page);
    if (result->choice != NULL) {
        page_counts(page, result);
    } else if (page->format == FORMAT_CSV) {
        page_csv(page, result, 0);
    } else {
        page_layout(page, result);
    }
    page_gap(page);
    page_limits(page, result);
    page_basis(page, result);
}

void page_shard_tests(Page *page, const ShardResult *result, size_t index, Diagnostics *diags)
{
    if (page->format == FORMAT_JSON) {
        page_json(page, result, index, diags);
        return;
    }
    if (page->format == FORMAT_CSV) {
        page_csv(page, result, index);
        return;
    }
    Arena *arena = page->out.arena;
    const Layout *layout = result->layout;
    Strings names =
        index <= layout->count ? names_of(arena, &layout->shards[index - 1]) : (Strings){0};
    if (page->format == FORMAT_TEXT) {
        names = test_runner_arguments(arena, result->test_runner, result->setting->suite, &names,
                                      diags);
    }
    EACH (name, names) {
        const char *line = escape_terminal(arena, *name);
        if (page->format == FORMAT_MARKDOWN) {
            page_item(page, "%s", *name);
            continue;
        }
        buffer_printf(&page->out, "%s\n", line);
        if (!text_equal(line, *name)) {
            diag_warn(diags, NOWHERE, "name-escaped",
                      "%s is printed with escapes, so a test runner may not find it; --format json "
                      "keeps names exact",
                      line);
        }
    }
}
