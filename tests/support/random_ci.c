#include "support/random_ci.h"

#include "ciplan/plan/planner.h"
#include "ciplan/stats/random.h"

#include <math.h>
#include <string.h>

static const char *const LABELS[] = {"ubuntu-latest", "windows-latest", "macos-latest"};
static const char *const PATHS[] = {".github/workflows/a.yml", ".github/workflows/b.yml",
                                    ".github/workflows/called.yml"};
enum { CALLED = 2 };

#define PICK(random, choices) ((choices)[random_below((random), COUNT_OF(choices))])

static bool chance(Random *random, double share)
{
    return random_uniform(random) < share;
}

static void write_group(Buffer *text, Random *random, const char *indent, const char *name)
{
    static const char *const rules[] = {"cancel-in-progress: true", "cancel-in-progress: false",
                                        "queue: max"};
    const char *scope = chance(random, 0.6) ? "-${{ github.ref }}" : "";
    buffer_printf(text, "%sconcurrency: {group: '%s%s', %s}\n", indent, name, scope,
                  PICK(random, rules));
}

static void write_job(Buffer *text, Random *random, size_t file, size_t job)
{
    static const char *const conditions[] = {"always()", "failure()", "'!cancelled()'",
                                             "github.event_name == 'push'"};
    buffer_printf(text, "  j%zu:\n", job);
    Strings needs = {0};
    for (size_t need = 0; need < job; need++) {
        if (chance(random, 0.4)) {
            PUSH(text->arena, needs, arena_printf(text->arena, "j%zu", need));
        }
    }
    if (needs.count > 0) {
        buffer_printf(text, "    needs: [%s]\n", strings_join(text->arena, &needs, ", "));
    }
    if (chance(random, 0.3)) {
        buffer_printf(text, "    if: %s\n", PICK(random, conditions));
    }
    if (chance(random, 0.5)) {
        buffer_printf(text, "    strategy:\n      matrix: {n: [a, b, c]}\n      fail-fast: %s\n",
                      chance(random, 0.7) ? "true" : "false");
        buffer_puts(text, chance(random, 0.3) ? "      max-parallel: 2\n" : "");
    }
    if (chance(random, 0.12)) {
        write_group(text, random, "    ", arena_printf(text->arena, "job-%zu-%zu", file, job));
    }
    if (file != CALLED && chance(random, 0.15)) {
        buffer_printf(text, "    uses: ./%s\n", PATHS[CALLED]);
        return;
    }
    buffer_printf(text, "    runs-on: %s\n    steps: [{run: make}]\n", PICK(random, LABELS));
    buffer_puts(text, chance(random, 0.15) ? "    timeout-minutes: 7\n" : "");
    buffer_puts(text, chance(random, 0.1) ? "    continue-on-error: true\n" : "");
}

static const Source *source_of(Arena *arena, const char *path, const Buffer *text)
{
    Source *source = NEW(arena, Source);
    *source = (Source){.path = path, .text = buffer_text(text), .length = text->length};
    return source;
}

static const Source *write_workflow(Arena *arena, Random *random, size_t file)
{
    Buffer text = {.arena = arena};
    buffer_puts(&text, file == CALLED ? "on: workflow_call\n" : "on: [push, pull_request]\n");
    if (chance(random, file == CALLED ? 0.15 : 0.6)) {
        write_group(&text, random, "", PATHS[file]);
    }
    buffer_puts(&text, "jobs:\n");
    for (size_t job = 0, count = 1 + random_below(random, file == CALLED ? 2 : 5); job < count;
         job++) {
        write_job(&text, random, file, job);
    }
    return source_of(arena, PATHS[file], &text);
}

static const Source *write_settings(Arena *arena, Random *random)
{
    Buffer text = {.arena = arena};
    buffer_printf(&text, "delays: {start-seconds: %zu, cancel-seconds: %zu}\nrunners:\n",
                  random_below(random, 2) * 4, random_below(random, 2) * 9);
    for (size_t i = 0; i < COUNT_OF(LABELS); i++) {
        size_t capacity = chance(random, 0.3) ? 1 + random_below(random, 4) : 1000;
        buffer_printf(&text, "  %s: {capacity: %zu}\n", LABELS[i], capacity);
    }
    buffer_puts(&text, chance(random, 0.2) ? "github-plan: free\n" : "");
    return source_of(arena, "ciplan.yml", &text);
}

static RunRecord make_run(Arena *arena, Random *random, const Workflow *workflow, int64_t id,
                          double at)
{
    size_t branch = random_below(random, 3);
    RunRecord run = {.id = id,
                     .path = workflow->path,
                     .event = branch == 0 ? "push" : "pull_request",
                     .head_branch = branch == 0 ? "main" : arena_printf(arena, "topic-%zu", branch),
                     .pull_request = (int64_t)branch,
                     .created_at = at,
                     .updated_at = NAN,
                     .last_attempt_at = NAN,
                     .attempts = 1,
                     .has_id = true,
                     .has_jobs = true};
    const Plan *plan =
        planner_get(&(Planner){.arena = arena}, arena, workflow, &(Event){0}, NULL)->plan;
    JobRecord *jobs = NEW_ARRAY(arena, JobRecord, plan->legs.count);
    EACH (leg, plan->legs) {
        float seconds = (float)(20 + random_below(random, 600));
        if (!leg->is_call) {
            jobs[run.job_count++] = (JobRecord){
                .name = leg->name,
                .created_at = at,
                .started_at = at,
                .completed_at = at + seconds,
                .seconds = seconds,
                .attempt = 1,
                .conclusion = chance(random, 0.12) ? CONCLUSION_FAILURE : CONCLUSION_SUCCESS,
                .ran = 1};
        }
    }
    run.jobs = jobs;
    return run;
}

RandomCi random_ci(Arena *arena, uint64_t seed)
{
    enum { RUNS = 12, FIRST_MOMENT = 1790000000 };
    Random random = {.key = seed};
    Sources files = {0};
    Buffer all = {.arena = arena};
    for (size_t file = 0; file < COUNT_OF(PATHS); file++) {
        const Source *source = write_workflow(arena, &random, file);
        buffer_printf(&all, "# %s\n%s", source->path, source->text);
        PUSH(arena, files, source);
    }
    const Source *settings = write_settings(arena, &random);
    RandomCi ci = {
        .project = project_load(arena, files, (RemoteReader){0}, NULL),
        .text = arena_printf(arena, "%s# ciplan.yml\n%s", buffer_text(&all), settings->text)};
    settings_read(arena, settings, &ci.settings, NULL);
    ci.history.from = ci.history.until = FIRST_MOMENT;
    for (int64_t id = 1; id <= RUNS; id++) {
        ci.history.until += (double)(10 + random_below(&random, 700));
        const Workflow *workflow = ci.project->workflows.items[chance(&random, 0.3)];
        PUSH(arena, ci.history.runs, make_run(arena, &random, workflow, id, ci.history.until));
    }
    return ci;
}
