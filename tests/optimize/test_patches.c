/* Every edit that a lever proposes, whether it would help or not: git takes its patch, the result
 * parses, and nothing has changed but the keys that the lever is about. */
#include "ciplan/base/clock.h"
#include "ciplan/base/file.h"
#include "ciplan/base/hash.h"
#include "ciplan/edit/tree.h"
#include "ciplan/edit/unified.h"
#include "ciplan/git/run.h"
#include "ciplan/optimize/lever.h"
#include "ciplan/workflow/expand.h"
#include "ciplan/workflow/leg_steps.h"
#include "ciplan/workflow/words.h"
#include "support/unit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COMMITS = 24, MOST_LEVERS = 32 };

static const char FIXTURES[] = "tests/optimize/fixtures";
static const char CORPUS[] = "../shared/data/repos";

/* Dotted paths with wildcards; an edit may reach below them. */
static const char *const REACH[][2] = {
    {"duplicate-triggers", "on.push on.pull_request.branches*"},
    {"cancel-superseded", "concurrency"},
    {"timeout", "jobs.*.timeout-minutes"},
    {"always-to-not-cancelled", "jobs.*.if"},
    {"add-gate", "jobs.*.needs"},
    {"remove-gate", "jobs.*.needs"},
    {"shards", "jobs.*.strategy.matrix jobs.*.steps jobs.*.env jobs.*.name jobs.*.timeout-minutes"},
    {"fail-fast", "jobs.*.strategy.fail-fast"},
    {"pairwise", "jobs.*.strategy.matrix"},
    {"dear-legs", "jobs.*.strategy.matrix"},
    {"dear-job", "jobs.*.if"},
    {"runner", "jobs.*.runs-on"},
    {"cache", "jobs.*.steps"},
    {"merge-jobs", "jobs.*"},
    {"split-job", "jobs.*"},
    {"path-filter", "on.pull_request jobs.*"}};

typedef VEC(JobRecord) Records;
typedef VEC(StepRecord) StepRecords;

/* After the set-up, the steps share the job's time evenly. */
static StepRecords record_steps(Arena *arena, History *history, const ExpandedJob *job,
                                const Leg *leg, float seconds)
{
    const float set_up = 20;
    StepRecords records = {0};
    PUSH(arena, records, (StepRecord){.seconds = set_up});
    LegSteps steps = leg_steps(arena, job, leg);
    EACH (step, steps) {
        const char *name = leg_step_recorded_name(arena, step);
        size_t at = 0;
        while (at < history->step_names.count && !text_equal(history->step_names.items[at], name)) {
            at++;
        }
        strings_add_once(arena, &history->step_names, name);
        PUSH(
            arena, records,
            (StepRecord){.name = (uint32_t)at, .seconds = (seconds - set_up) / (float)steps.count});
    }
    return records;
}

/* The first job and linters are quick. Each fails now and then, and hangs once. */
static void record_jobs(Arena *arena, History *history, const ExpandedJobs *jobs, int commit,
                        Records *records)
{
    EACH (job, *jobs) {
        EACH (leg, job->legs) {
            record_jobs(arena, history, &leg->callee_jobs, commit, records);
            if (leg->callee_jobs.count > 0 || strchr(leg->name, UNKNOWN_PART) != NULL) {
                continue;
            }
            bool hangs = commit == 0;
            bool fails = commit == 1 || commit == 2;
            bool is_quick = job == jobs->items || strstr(job->path, "lint") != NULL;
            float usual = is_quick ? 50 : (float)(300 + hash_text(0, leg->name) % 600);
            StepRecords steps = record_steps(arena, history, job, leg, usual);
            PUSH(arena, *records,
                 (JobRecord){.name = leg->name,
                             .labels = strings_join(arena, &leg->runs_on, ","),
                             .created_at = NAN,
                             .started_at = NAN,
                             .completed_at = NAN,
                             .steps = steps.items,
                             .step_count = (uint16_t)steps.count,
                             .seconds = hangs ? 5 * HOUR_SECONDS : usual,
                             .attempt = 1,
                             .conclusion = hangs || fails ? CONCLUSION_FAILURE : CONCLUSION_SUCCESS,
                             .ran = true});
        }
    }
}

static void record_runs(Arena *arena, const Workflow *workflow, Event event, History *history)
{
    Expansion expansion = {0};
    if (workflow->broken ||
        triggers_fire(arena, &workflow->triggers, &event).fires == TRUTH_FALSE ||
        !workflow_expand(arena, workflow,
                         event_contexts(arena, &event, workflow->name, workflow->path, NULL),
                         &expansion, NULL)) {
        return;
    }
    for (int commit = 0; commit < COMMITS; commit++) {
        Records records = {0};
        record_jobs(arena, history, &expansion.jobs, commit, &records);
        int64_t id = (int64_t)history->runs.count + 1;
        PUSH(arena, history->runs,
             (RunRecord){.id = id,
                         .path = workflow->path,
                         .event = event.name,
                         .head_branch = event.branch,
                         .head_sha = arena_printf(arena, "%s-%d", event.branch, commit),
                         .created_at = (double)id * DAY_SECONDS,
                         .updated_at = NAN,
                         .last_attempt_at = NAN,
                         .attempts = 1,
                         .has_jobs = true,
                         .jobs = records.items,
                         .job_count = records.count});
    }
}

static History wasteful_history(Arena *arena, const Project *project)
{
    History history = {.from = NAN, .until = NAN, .default_branch = "main"};
    PUSH(arena, history.step_names, "Set up job");
    EACH (workflow, project->workflows) {
        record_runs(arena, *workflow, (Event){.name = "pull_request", .branch = "topic"}, &history);
        record_runs(arena, *workflow, (Event){.name = "push", .branch = "topic"}, &history);
        record_runs(arena, *workflow, (Event){.name = "push", .branch = "main"}, &history);
    }
    return history;
}

/* `on: push` and `on: [push]` as mappings; nothing as an empty one. */
static const Node *as_map(Arena *arena, const Node *node, const char *path)
{
    const Node *map = node_of_kind(arena, NODE_MAP, STYLE_BLOCK);
    if (node == NULL || node->kind == NODE_NULL) {
        return map;
    }
    if (!text_equal(path, "on") || node->kind == NODE_MAP) {
        return node;
    }
    for (size_t i = 0; i < (node->kind == NODE_LIST ? node->count : 1); i++) {
        map = node_with_inserted(arena, map, i, node->kind == NODE_LIST ? node->items[i] : node,
                                 node_of_kind(arena, NODE_NULL, STYLE_PLAIN));
    }
    return map;
}

static void assert_within(Arena *arena, const Node *before, const Node *after, const char *path,
                          const Strings *reach)
{
    EACH (pattern, *reach) {
        if (text_matches(*pattern, path, '*')) {
            return;
        }
    }
    if (node_equal(before, after)) {
        return;
    }
    const Node *sides[] = {as_map(arena, before, path), as_map(arena, after, path)};
    if (before == NULL || after == NULL || sides[0]->kind != NODE_MAP ||
        sides[1]->kind != NODE_MAP) {
        fail_msg("%s changed, beyond %s", path, reach->items[0]);
    }
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        for (size_t i = 0; i < sides[side]->count; i++) {
            const char *key = sides[side]->keys[i]->text;
            assert_within(arena, node_get(sides[0], key), node_get(sides[1], key),
                          *path != '\0' ? arena_printf(arena, "%s.%s", path, key) : key, reach);
        }
    }
}

static size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (const char *at = strstr(text, part); at != NULL; at = strstr(at + 1, part)) {
        count++;
    }
    return count;
}

static void assert_git_applies(Arena *arena, const Source *before, const Source *after)
{
    const char *temporary = getenv("TMPDIR");
    char *folder =
        arena_printf(arena, "%s/ciplan-test-XXXXXX", temporary != NULL ? temporary : "/tmp");
    assert_non_null(mkdtemp(folder));
    const char *path = path_join(arena, folder, before->path);
    size_t length = 0;
    const char *bytes = source_encode(arena, before, &length);
    assert_true(folder_make(path_dirname(arena, path), NULL) &&
                file_write_atomic(path, bytes, length, NULL));
    const char *patch = unified_diff(arena, before, after);
    Blob output = git_run(arena, folder, GIT_ARGUMENTS("apply"), (Blob){patch, strlen(patch)});
    const Source *patched = project_read_file(arena, folder, before->path, NULL);
    for (; strlen(path) >= strlen(folder); path = path_dirname(arena, path)) {
        (void)remove(path);
    }
    assert_non_null(output.data);
    assert_string_equal(patched->text, after->text);
}

static void check_variant(const Survey *survey, const Proposal *proposal, const Variant *variant)
{
    Arena *arena = survey->arena;
    const Workflow *before = proposal->file;
    const Project *project = survey->request->project;
    const Source *source = variant_rewrite(&(Draft){arena, survey, project, before}, variant);
    if (source == NULL) {
        fail_msg("%s: no edit for: %s", before->path, variant->title);
        return;
    }
    const Workflow *after =
        project_find(project_with_file(arena, project, source, NULL), before->path);
    assert_false(after->broken);
    assert_git_applies(arena, before->source, after->source);
    size_t lever = 0;
    while (lever + 1 < COUNT_OF(REACH) && !text_equal(REACH[lever][0], proposal->lever->name)) {
        lever++;
    }
    assert_string_equal(REACH[lever][0], proposal->lever->name);
    Strings reach = words_split(arena, REACH[lever][1]);
    if (proposal->lever == &LEVER_FIRST_SHARDS) {
        PUSH(arena, reach, "jobs.*.strategy");
    }
    assert_within(arena, before->root, after->root, "", &reach);

    const char *old = before->source->text;
    const char *now = after->source->text;
    /* Merged jobs keep one copy of their set-up, and so of its comments. */
    if (proposal->lever != &LEVER_MERGE_JOBS && count_of(now, "# ") < count_of(old, "# ")) {
        fail_msg("a comment is lost:\n%s", unified_diff(arena, before->source, after->source));
    }
    for (const char *at = strstr(old, "# "); at != NULL; at = strstr(at + 1, "# ")) {
        const char *comment = arena_printf(arena, "%.*s", (int)strcspn(at, "\r\n"), at);
        if (strstr(now, comment) == NULL) {
            fail_msg("%s loses %s: %s", before->path, comment, variant->title);
        }
    }
    assert_int_equal(count_of(now, "\r\n"), strstr(old, "\r\n") != NULL ? count_of(now, "\n") : 0);
}

static const Source *with_crlf(Arena *arena, const Source *source)
{
    Buffer text = {.arena = arena};
    for (const char *at = source->text; *at != '\0'; at++) {
        buffer_puts(&text, *at == '\n' ? "\r" : "");
        buffer_putc(&text, *at);
    }
    return source_of_text(arena, source->path, buffer_text(&text));
}

static void check_repository(const char *root, bool crlf, size_t *counts)
{
    Arena *arena = arena_create();
    Sources files = project_read_files(arena, root, NULL);
    EACH (file, files) {
        *file = crlf ? with_crlf(arena, *file) : *file;
    }
    const Project *project = project_load(arena, files, (RemoteReader){0}, NULL);
    History history = wasteful_history(arena, project);
    Settings settings;
    settings_read(arena, NULL, &settings, NULL);
    ReplayOptions options = {
        .settings = &settings, .default_branch = "main", .trials = 1, .threads = 1};
    OptimizeRequest request = {
        .project = project, .history = &history, .options = &options, .root = root};
    Replay *replay = replay_open(arena, project, &history, &options, NULL);
    const Survey *survey =
        survey_take(arena, &request, replay, replay_forecast(arena, replay, project, NULL, NULL));
    Proposals proposals = levers_propose(survey);
    EACH (proposal, proposals) {
        EACH (variant, proposal->variants) {
            check_variant(survey, proposal, variant);
        }
        for (size_t i = 0; LEVERS[i] != NULL; i++) {
            counts[i] += LEVERS[i] == proposal->lever;
        }
    }
    arena_destroy(arena);
}

/* One fixture has work for the levers that edit steps. None has the commits that a path filter
 * needs. */
static bool has_work(const Lever *lever, const char *fixture)
{
    bool edits_steps = lever == &LEVER_CACHE || lever == &LEVER_FIRST_SHARDS ||
                       lever == &LEVER_MERGE_JOBS || lever == &LEVER_SPLIT_JOB ||
                       lever == &LEVER_BUILD_ONCE;
    return lever != &LEVER_PATH_FILTER && (!edits_steps || text_equal(fixture, "block"));
}

static void every_lever_edits_every_style(void **state)
{
    Strings names = {0};
    assert_true(folder_list(*state, FIXTURES, &names));
    for (size_t i = 0; i < 2 * names.count; i++) {
        size_t counts[MOST_LEVERS] = {0};
        check_repository(path_join(*state, FIXTURES, names.items[i / 2]), i % 2 == 1, counts);
        for (size_t lever = 0; LEVERS[lever] != NULL; lever++) {
            if (counts[lever] == 0 && has_work(LEVERS[lever], names.items[i / 2])) {
                fail_msg("\"%s\" proposes nothing for %s", LEVERS[lever]->summary,
                         names.items[i / 2]);
            }
        }
    }
}

static void real_workflows_take_their_patches(void **state)
{
    if (!file_is_folder(CORPUS)) {
        skip();
    }
    size_t counts[MOST_LEVERS] = {0};
    Strings names = {0};
    assert_true(folder_list(*state, CORPUS, &names));
    EACH (name, names) {
        print_message("%s\n", *name);
        check_repository(path_join(*state, CORPUS, *name), false, counts);
    }
    size_t total = 0;
    for (size_t lever = 0; LEVERS[lever] != NULL; lever++) {
        print_message("%s: %zu\n", LEVERS[lever]->name, counts[lever]);
        total += counts[lever];
    }
    assert_true(total > 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT(every_lever_edits_every_style),
                                       UNIT(real_workflows_take_their_patches)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
