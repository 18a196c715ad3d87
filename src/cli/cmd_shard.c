/* `ciplan shard`: reads timings and today's tests, and lays them out. */
#include "ciplan/base/clock.h"
#include "ciplan/cli/cli.h"
#include "ciplan/config/repository.h"
#include "ciplan/report/shard.h"

#include <math.h>

typedef struct {
    size_t count, index; /* 0: not given */
    double target_seconds;
    TestRunner test_runner;
    Grouping by;
} Request;

static Request read_options(Cli *cli, ShardSetting *setting)
{
    Request request = {.count = (size_t)cli_int(cli, OPTION_SHARD_COUNT, 1, MOST_SHARDS, 0),
                       .target_seconds = cli_duration(cli, OPTION_TARGET, NAN),
                       .test_runner = (TestRunner)cli_choice(cli, OPTION_FOR, TEST_RUNNER_ANY)};
    bool takes_files = test_runner_takes_only_files(request.test_runner);
    request.by = (Grouping)cli_choice(cli, OPTION_BY, takes_files ? BY_FILE : BY_TEST);
    if (takes_files && request.by != BY_FILE) {
        cli_usage_error(cli, "--for %s names whole files, so leave out --by",
                        cli_text(cli, OPTION_FOR));
    }
    if (cli_has(cli, OPTION_INDEX) && !cli_has(cli, OPTION_SHARD_COUNT)) {
        cli_usage_error(cli, "--index needs --shards, the number of jobs that share the tests");
    } else if (request.count > 0) {
        request.index = (size_t)cli_int(cli, OPTION_INDEX, 1, (int)request.count, 0);
    }
    setting->overhead_seconds = cli_duration(cli, OPTION_OVERHEAD, 0);
    if (setting->overhead_seconds > DAY_SECONDS) {
        cli_usage_error(cli, "--overhead is over the limit of 24h");
    }
    setting->capacity = (size_t)cli_int(cli, OPTION_SHARD_CAPACITY, 1, INT32_MAX, 0);
    setting->runner = cli_has(cli, OPTION_RUNNER) ? cli_text(cli, OPTION_RUNNER) : "ubuntu-latest";
    if (text_equal(cli_text(cli, OPTION_TESTS), "-") && strings_contain(&cli->operands, "-")) {
        cli_usage_error(cli, "standard input cannot be both the timings and --tests");
    }
    return request;
}

/* Within a job only the layout matters, and broken settings must not stop its tests. */
static void read_price(Cli *cli, const Request *request, ShardSetting *setting)
{
    Settings settings;
    bool read = request->index > 0 ? settings_read(cli->arena, NULL, &settings, &cli->diags)
                                   : repository_settings(cli->arena, repository_root(cli->arena),
                                                         &settings, &cli->diags);
    if (read) {
        setting->price = price_of(cli->arena, &settings, setting->runner);
    }
}

static bool read_suite(Cli *cli, const Request *request, Timings *timings, Suite *suite)
{
    EACH (path, cli->operands) {
        timings_add_path(timings, *path, &cli->diags);
    }
    const char *path = cli_text(cli, OPTION_TESTS);
    const Source *list = path == NULL ? NULL
                                      : source_read(cli->arena, path,
                                                    text_equal(path, "-") ? "standard input" : path,
                                                    TIMINGS_MAX_BYTES, &cli->diags);
    TimingList typical = timings_typical(timings);
    if (cli_failed(cli) ||
        !suite_build(cli->arena, &typical, list, request->by, suite, &cli->diags)) {
        return false;
    }
    if (request->test_runner == TEST_RUNNER_VITEST) {
        suite_tie_namesakes(cli->arena, suite, &cli->diags);
    }
    return true;
}

static void warn_of_limits(Cli *cli, const ShardSetting *setting, const Layout *layout)
{
    if (layout->count > MOST_MATRIX_LEGS) {
        diag_warn(&cli->diags, NOWHERE, "too-many-legs",
                  "%zu shards are more than the %d legs that one matrix may have", layout->count,
                  MOST_MATRIX_LEGS);
    }
    double cap_minutes = setting->price.cap_minutes;
    if (cap_minutes > 0 && layout->makespan_seconds > cap_minutes * MINUTE_SECONDS) {
        diag_warn(&cli->diags, NOWHERE, "over-runner-limit",
                  "%s ends a job after %.0f minutes, and the slowest shard takes longer",
                  setting->runner, cap_minutes);
    }
}

int cmd_shard(Cli *cli)
{
    Suite suite;
    Timings timings = {.arena = cli->arena};
    ShardSetting setting = {.suite = &suite};
    Request request = read_options(cli, &setting);
    read_price(cli, &request, &setting);
    if (cli_failed(cli) || !read_suite(cli, &request, &timings, &suite)) {
        return STATUS_BAD_INPUT;
    }
    /* Given no names, a runner would run every test. */
    bool may_be_empty = request.index > 0 && request.test_runner != TEST_RUNNER_ANY &&
                        cli->page.format == FORMAT_TEXT;
    if (request.count > suite.pieces.count && !may_be_empty) {
        diag_error(&cli->diags, NOWHERE, "empty-shard",
                   "%zu shards would leave some empty, with only %zu %s to lay out%s",
                   request.count, suite.pieces.count, shard_noun(suite.by, suite.pieces.count),
                   request.index > 0 && request.test_runner == TEST_RUNNER_ANY
                       ? "; with --for, an empty shard runs nothing"
                       : "");
        return STATUS_BAD_INPUT;
    }
    request.count = request.count < suite.pieces.count ? request.count : suite.pieces.count;

    Layout layout;
    LayoutChoice choice;
    ShardResult result = {.setting = &setting,
                          .layout = &layout,
                          .target_seconds = request.target_seconds,
                          .test_runner = request.test_runner,
                          .reports = timings.reports,
                          .overhead_given = cli_has(cli, OPTION_OVERHEAD)};
    if (request.count > 0) {
        layout = layout_solve(cli->arena, &setting, request.count);
    } else if (!isnan(request.target_seconds)) {
        layout = layout_for_target(cli->arena, &setting, request.target_seconds);
    } else {
        choice = layout_compare(cli->arena, &setting);
        result.choice = &choice;
        result.layout = &choice.layouts.items[choice.recommended];
    }
    if (request.index > 0) {
        if (!cli_has(cli, OPTION_TESTS)) {
            diag_warn(&cli->diags, NOWHERE, "no-test-list",
                      "a test that is newer than the timings is in no shard; list today's tests "
                      "with --tests");
        }
        page_shard_tests(&cli->page, &result, request.index, &cli->diags);
    } else {
        warn_of_limits(cli, &setting, result.layout);
        page_shards(&cli->page, &result, &cli->diags);
    }
    bool met = isnan(request.target_seconds) || layout_meets(result.layout, request.target_seconds);
    if (!met && (request.index > 0 || cli->page.format == FORMAT_CSV)) {
        cli_say(cli, "The slowest shard misses the target.");
    }
    return met ? STATUS_DONE : STATUS_NOT_MET;
}
