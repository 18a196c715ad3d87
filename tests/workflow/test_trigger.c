#include "ciplan/base/clock.h"
#include "ciplan/base/file.h"
#include "ciplan/expr/expr.h"
#include "ciplan/workflow/trigger.h"
#include "support/unit.h"

#include <string.h>

static void patterns_follow_github(void **state)
{
    (void)state;
    static const struct {
        const char *pattern, *name;
        bool matches;
    } cases[] = {
        {"feature/*", "feature/a", true},
        {"feature/*", "feature/a/b", false},
        {"feature/**", "feature/a/b", true},
        {"**.js", "src/a.js", true},
        {"*.js", "src/a.js", false},
        {"*.jsx?", "a.js", true},
        {"*.jsx?", "a.jsy", false},
        {"v[12].[0-9]+.[0-9]+", "v1.10.1", true},
        {"v[12].[0-9]+.[0-9]+", "v1..1", false},
        {"**/README.md", "README.md", true},
        {"**/README.md", "a/b/README.md", true},
        {"**/README.md", "MY-README.md", false},
        {"docs/**/*.md", "docs/a.md", true},
        {"docs/**/*.md", "src/docs/a.md", false},
        {"a\\*", "a*", true},
        {"a\\*", "ab", false},
        {"café?+", "caf+", true},
        {"Main", "main", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (filter_pattern_matches(cases[i].pattern, cases[i].name) != cases[i].matches) {
            fail_msg("%s against %s", cases[i].pattern, cases[i].name);
        }
    }
}

static void many_stars_do_not_backtrack(void **state)
{
    Buffer pattern = {.arena = *state};
    Buffer name = {.arena = *state};
    for (int i = 0; i < 200; i++) {
        buffer_puts(&pattern, "**a");
        buffer_puts(&name, "aaa");
    }
    assert_true(filter_pattern_matches(buffer_text(&pattern), buffer_text(&name)));
    buffer_putc(&name, 'b');
    assert_false(filter_pattern_matches(buffer_text(&pattern), buffer_text(&name)));
}

static Triggers triggers_of(Arena *arena, const char *yaml, Diagnostics *diags)
{
    Triggers triggers = {0};
    triggers_read(arena, yaml_read(arena, source_of_text(arena, "on.yml", yaml), NULL), &triggers,
                  diags);
    return triggers;
}

static void events_fire_unless_provably_filtered(void **state)
{
    static const char *names[] = {"docs/a.md", "docs/api/b.md"};
    static const Strings docs = {.items = names, .count = 2};
    static const struct {
        const char *on;
        Event event;
        Truth fires;
    } cases[] = {
        {"push", {0}, TRUTH_UNKNOWN},
        {"[push]", {.name = "pull_request"}, TRUTH_FALSE},
        {"push: {branches: main}", {.name = "push"}, TRUTH_UNKNOWN},
        {"push: {branches: main}", {.name = "push", .tag = "main"}, TRUTH_FALSE},
        {"push: {tags: ['*']}", {.name = "push", .branch = "main"}, TRUTH_FALSE},
        {"push: {branches: ['r/**', '!r/*-rc']}",
         {.name = "push", .branch = "r/1-rc"},
         TRUTH_FALSE},
        {"push: {branches-ignore: [dev]}", {.name = "push", .branch = "main"}, TRUTH_TRUE},
        {"push: {paths: [src/**]}",
         {.name = "push", .tag = "v1", .changed_files = &docs},
         TRUTH_TRUE},
        {"push: {paths: [src/**]}", {.name = "push", .branch = "a"}, TRUTH_UNKNOWN},
        {"push: {paths-ignore: [docs/*]}",
         {.name = "push", .branch = "a", .changed_files = &docs},
         TRUTH_TRUE},
        {"push: {paths-ignore: [docs/**]}",
         {.name = "push", .branch = "a", .changed_files = &docs},
         TRUTH_FALSE},
        {"pull_request: {branches: main}",
         {.name = "pull_request", .branch = "main", .base_branch = "dev"},
         TRUTH_FALSE},
        {"pull_request", {.name = "pull_request", .action = "labeled"}, TRUTH_FALSE},
        {"pull_request: {types: [closed]}", {.name = "pull_request"}, TRUTH_UNKNOWN},
        {"merge_group: {branches: [r/1]}",
         {.name = "merge_group", .branch = "gh-readonly-queue/r/1/pr-2-ab"},
         TRUTH_TRUE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Triggers triggers = triggers_of(*state, cases[i].on, NULL);
        Firing firing = triggers_fire(*state, &triggers, &cases[i].event);
        if (firing.fires != cases[i].fires ||
            (firing.reason == NULL) != (firing.fires == TRUTH_TRUE)) {
            fail_msg("case %zu: %s", i, cases[i].on);
        }
    }
}

static void near_misses_are_errors_and_novelties_warnings(void **state)
{
    static const struct {
        const char *on, *says;
        size_t errors;
    } cases[] = {
        {"[pull-request]", "did you mean \"pull_request\"", 1},
        {"push: {brnches: [a]}", "did you mean \"branches\"", 1},
        {"push: {paths: [a], paths-ignore: [b]}", "cannot both", 1},
        {"schedule: [{cron: '@daily'}]", "five fields", 1},
        {"schedule: [{cron: '0 24 * * *'}]", "hour is \"24\"", 1},
        {"[]", "names no event", 1},
        {"[moon_phase]", "unknown event", 0},
        {"push: {colour: red}", "unknown push key", 0},
        {"push: {branches: ['!a']}", "nothing passes", 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Diagnostics diags = {.arena = *state};
        triggers_of(*state, cases[i].on, &diags);
        assert_int_equal(diags.list.count, 1);
        assert_non_null(strstr(diags.list.items[0].text, cases[i].says));
        assert_int_equal(diags.error_count, cases[i].errors);
    }
}

/* Each as "DDThh:mm" in UTC. */
static const char *firings(Arena *arena, const char *text, const char *zone, const char *from,
                           double days)
{
    Cron *cron = cron_parse(arena, text, NOWHERE, NULL);
    assert_true(cron_set_zone(arena, cron, zone, NOWHERE, NULL));
    double start = 0;
    assert_true(moment_parse(from, &start));
    Moments moments = {0};
    cron_moments(arena, cron, start, start + days * DAY_SECONDS, &moments);
    Buffer shown = {.arena = arena};
    EACH (moment, moments) {
        buffer_printf(&shown, "%.8s ", moment_format(arena, *moment) + strlen("2026-01-"));
    }
    return buffer_text(&shown);
}

static void crons_fire_on_their_days(void **state)
{
    assert_string_equal(firings(*state, "30 5/12 * * mon-TUE", "UTC", "2026-06-01", 7),
                        "01T05:30 01T17:30 02T05:30 02T17:30 ");
    assert_string_equal(firings(*state, "0 0 3 JUN 5", "UTC", "2026-06-01", 7),
                        "03T00:00 05T00:00 ");
    assert_string_equal(firings(*state, "0-11 0 * * *", "UTC", "2026-06-01", 1),
                        "01T00:00 01T00:05 01T00:10 ");
}

static void daylight_saving_neither_loses_nor_doubles_a_run(void **state)
{
    if (!file_exists("/usr/share/zoneinfo/Europe/Paris")) {
        skip();
    }
    assert_string_equal(firings(*state, "30 2 * * *", "Europe/Paris", "2026-03-28", 3),
                        "28T01:30 29T01:00 30T00:30 ");
    assert_string_equal(firings(*state, "30 2 * * *", "Europe/Paris", "2026-10-24", 3),
                        "24T00:30 25T00:30 26T01:30 ");
    assert_false(cron_set_zone(*state, NEW(*state, Cron), "Europe/Pariss", NOWHERE, NULL));
}

static void each_event_has_its_own_context(void **state)
{
    static const struct {
        Event event;
        const char *text, *expected;
        bool watched;
    } cases[] = {
        {{.name = "push", .branch = "a"}, "github.head_ref || github.ref", "refs/heads/a", true},
        {{.name = "push", .tag = "v1"}, "github.ref_type", "tag", true},
        {{.name = "push", .run_id = "r"},
         "github.event.pull_request.number || inputs.x || github.run_id",
         "r",
         false},
        {{.name = "pull_request", .pull_request = 7}, "github.ref", "refs/pull/7/merge", true},
        {{.name = "pull_request"}, "github.ref == 'refs/heads/main'", "false", true},
        {{.name = "pull_request"}, "github.event.pull_request.draft", "\x1a", false},
        {{.name = "pull_request", .repository = "a/r", .head_repository = "b/r"},
         "github.event.pull_request.head.repo.fork",
         "true",
         true},
        {{.name = "pull_request_target", .default_branch = "trunk"},
         "github.ref_name",
         "trunk",
         true},
        {{.name = "workflow_dispatch"}, "inputs.x", "\x1a", false},
        {{.branch = "a"}, "github.head_ref", "\x1a", false},
        {{0}, "github.workflow", "CI", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Scope scope = {*state, event_contexts(*state, &cases[i].event, "CI", "ci.yml", NULL), NULL,
                       false};
        const Value *value =
            expr_evaluate(expr_parse(*state, cases[i].text, NOWHERE, NULL, NULL), &scope);
        assert_string_equal(value_text(*state, value), cases[i].expected);
        assert_int_equal(scope.read_watched, cases[i].watched);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(patterns_follow_github),
        UNIT(many_stars_do_not_backtrack),
        UNIT(events_fire_unless_provably_filtered),
        UNIT(near_misses_are_errors_and_novelties_warnings),
        UNIT(crons_fire_on_their_days),
        UNIT(daylight_saving_neither_loses_nor_doubles_a_run),
        UNIT(each_event_has_its_own_context),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
