/* Edits synthetic workflows at random, in several ways at once. Lineage must find each workflow,
 * job and step again. CIPLAN_SEEDS sets how many are tried. */
#include "ciplan/lineage/lineage.h"
#include "ciplan/stats/random.h"
#include "support/unit.h"

#include <stdio.h>
#include <stdlib.h>

enum { USUAL_SEEDS = 200, FILES = 3, JOBS = 8, SET_UP_STEPS = 3, MOST_STEPS = 16, MOST_EDITS = 48 };

static const char *const SET_UP[SET_UP_STEPS] = {"uses: actions/checkout@v",
                                                 "uses: actions/setup-node@v", "run: npm ci"};
static const char *const TOOLS[] = {"make", "npm run", "cargo xtask", "./ci.sh"};
static const char *const TASKS[] = {"test", "lint", "build", "pack", "audit", "bench"};
static const char *const PARTS[] = {"api", "web", "core", "docs", "cli", "db", "auth", "mail"};
static const char *const LABELS[] = {"ubuntu-latest", "windows-latest", "macos-latest"};
static const char *const EVENTS[FILES] = {"push", "pull_request", "[push, pull_request]"};

typedef struct {
    const char *text;
    int version; /* of its action; 0 for a script */
    int name;    /* 0 for none */
    size_t first_job, first_place;
} MadeStep;

/* Names are numbers, so a new one never tells what it was. */
typedef struct {
    int id, name, label, matrix_value;
    int call; /* 0 unless it stands behind one */
    size_t file, step_count;
    MadeStep steps[MOST_STEPS];
} MadeJob;

typedef struct {
    MadeJob jobs[JOBS];
    size_t order[JOBS];
    int paths[FILES], names[FILES];
    int last_number;
} Made;

static Made make(Arena *arena, Random *random)
{
    Made made = {0};
    for (size_t file = 0; file < FILES; file++) {
        made.paths[file] = made.names[file] = ++made.last_number;
    }
    for (size_t i = 0; i < JOBS; i++) {
        MadeJob *job = &made.jobs[i];
        *job = (MadeJob){.id = ++made.last_number, .file = i % FILES};
        job->step_count = SET_UP_STEPS + 3 + random_below(random, 2);
        size_t task = random_below(random, COUNT_OF(TASKS));
        for (size_t n = 0; n < job->step_count; n++) {
            const char *text =
                n < SET_UP_STEPS
                    ? SET_UP[n]
                    : arena_printf(arena, "run: %s %s-%s", TOOLS[random_below(random, 4)],
                                   TASKS[(task + n) % COUNT_OF(TASKS)], PARTS[i]);
            job->steps[n] = (MadeStep){text, n < 2 ? 3 : 0, .first_job = i, .first_place = n};
        }
        made.order[i] = i;
    }
    return made;
}

typedef enum {
    RENAME_JOB,
    NAME_JOB,
    REORDER_JOBS,
    MOVE_BEHIND_CALL,
    CHANGE_RUNNER,
    CHANGE_MATRIX,
    RENAME_FILE,
    NAME_STEP,
    BUMP_ACTION,
    REORDER_STEPS,
    /* At most one of these two is made: many would leave no right answer. */
    MOVE_JOB,
    MOVE_STEP,
    EDIT_COUNT
} Edit;

static void edit(Made *made, Random *random, Edit kind)
{
    size_t one = random_below(random, JOBS);
    size_t other = (one + 1 + random_below(random, JOBS - 1)) % JOBS;
    MadeJob *job = &made->jobs[one];
    MadeStep *last = &job->steps[job->step_count - 1];
    int number = ++made->last_number;
    int *numbers[EDIT_COUNT] = {[RENAME_JOB] = &job->id,
                                [NAME_JOB] = &job->name,
                                [MOVE_BEHIND_CALL] = &job->call,
                                [CHANGE_RUNNER] = &job->label,
                                [CHANGE_MATRIX] = &job->matrix_value,
                                [RENAME_FILE] = &made->paths[job->file],
                                [NAME_STEP] =
                                    &job->steps[random_below(random, job->step_count)].name,
                                [BUMP_ACTION] = &job->steps[random_below(random, 2)].version};
    if (numbers[kind] != NULL) {
        *numbers[kind] = number;
        if (kind == RENAME_FILE && random_below(random, 2) == 0) {
            made->names[job->file] = number;
        }
    } else if (kind == REORDER_JOBS) {
        size_t held = made->order[one];
        made->order[one] = made->order[other];
        made->order[other] = held;
    } else if (kind == REORDER_STEPS) {
        MadeStep held = *last;
        *last = job->steps[SET_UP_STEPS];
        job->steps[SET_UP_STEPS] = held;
    } else if (kind == MOVE_JOB) {
        job->file = made->jobs[other].file;
    } else {
        made->jobs[other].steps[made->jobs[other].step_count++] = *last;
        job->step_count--;
    }
}

static const char *path_of(Arena *arena, int number)
{
    return arena_printf(arena, ".github/workflows/w%d.yml", number);
}

static JobId id_of(Arena *arena, const Made *made, size_t index)
{
    const MadeJob *job = &made->jobs[index];
    return (JobId){path_of(arena, made->paths[job->file]),
                   job->call != 0 ? arena_printf(arena, "c%d/j%d", job->call, job->id)
                                  : arena_printf(arena, "j%d", job->id)};
}

static void write_job(Buffer *text, const MadeJob *job)
{
    buffer_printf(text, "  j%d:\n    runs-on: %s\n", job->id, LABELS[job->label % 3]);
    if (job->name != 0) {
        buffer_printf(text, "    name: N%d\n", job->name);
    }
    buffer_printf(text, "    strategy: {matrix: {node: [a, v%d]}}\n    steps:\n",
                  job->matrix_value);
    for (const MadeStep *step = job->steps; step < job->steps + job->step_count; step++) {
        buffer_printf(text, "      - %s%.0d\n", step->text, step->version);
        if (step->name != 0) {
            buffer_printf(text, "        name: S%d\n", step->name);
        }
    }
}

static void add_file(Sources *files, int number, const Buffer *text, Buffer *all)
{
    Arena *arena = text->arena;
    PUSH(arena, *files, source_of_text(arena, path_of(arena, number), buffer_text(text)));
    buffer_printf(all, "# %s\n%s", path_of(arena, number), buffer_text(text));
}

/* Adds the files' text to `all`, to show when a test fails. */
static const Project *load(Arena *arena, const Made *made, Buffer *all)
{
    Sources files = {0};
    for (size_t file = 0; file < FILES; file++) {
        Buffer text = {.arena = arena};
        buffer_printf(&text, "name: W%d\non: %s\njobs:\n", made->names[file], EVENTS[file]);
        for (size_t i = 0; i < JOBS; i++) {
            const MadeJob *job = &made->jobs[made->order[i]];
            if (job->file == file && job->call == 0) {
                write_job(&text, job);
            } else if (job->file == file) {
                Buffer called = {.arena = arena};
                buffer_puts(&called, "on: workflow_call\njobs:\n");
                write_job(&called, job);
                add_file(&files, job->call, &called, all);
                buffer_printf(&text, "  c%d:\n    uses: ./%s\n", job->call,
                              path_of(arena, job->call));
            }
        }
        add_file(&files, made->paths[file], &text, all);
    }
    return project_load(arena, files, (RemoteReader){0}, NULL);
}

static bool is_job(const JobVersion *version, JobId id)
{
    return version != NULL && text_equal(version->workflow->path, id.workflow) &&
           text_equal(version->expanded->path, id.path);
}

/* NULL if all of it is found again. */
static const char *lost_of(Arena *arena, const Lineage *lineage, const Made *before,
                           const Made *after, size_t index)
{
    JobId was = id_of(arena, before, index);
    JobId now = id_of(arena, after, index);
    JobId back = lineage_job_before(lineage, now);
    JobId forth = lineage_job_after(lineage, was);
    if (!text_equal(back.workflow, was.workflow) || !text_equal(back.path, was.path) ||
        !text_equal(forth.workflow, now.workflow) || !text_equal(forth.path, now.path)) {
        return arena_printf(arena, "job %s", now.path);
    }
    const JobLineage *job = lineage_of_job(lineage, now);
    for (size_t n = 0; job != NULL && n < after->jobs[index].step_count; n++) {
        const MadeStep *step = &after->jobs[index].steps[n];
        StepOrigin origin = job->origins[n];
        if (!is_job(origin.job, id_of(arena, before, step->first_job)) ||
            origin.step != &origin.job->steps.items[step->first_place]) {
            return arena_printf(arena, "step %zu of %s", n + 1, now.path);
        }
    }
    const Workflow *file =
        lineage_workflow_after(lineage, path_of(arena, before->paths[index % FILES]));
    return file != NULL && text_equal(file->path, path_of(arena, after->paths[index % FILES]))
               ? NULL
               : was.workflow;
}

static void everything_is_found_again(void **state)
{
    Arena *arena = *state;
    const char *asked = getenv("CIPLAN_SEEDS");
    uint64_t seeds = asked != NULL ? strtoull(asked, NULL, 10) : USUAL_SEEDS;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        arena_reset(arena);
        Random random = {.key = seed};
        Made before = make(arena, &random);
        Made after = before;
        edit(&after, &random, (Edit)random_below(&random, EDIT_COUNT));
        for (size_t more = random_below(&random, MOST_EDITS); more > 0; more--) {
            edit(&after, &random, (Edit)random_below(&random, MOVE_JOB));
        }
        Buffer text = {.arena = arena};
        const Project *earlier = load(arena, &before, &text);
        buffer_puts(&text, "#### after\n");
        const Lineage *lineage = lineage_of_projects(arena, earlier, load(arena, &after, &text));
        for (size_t job = 0; job < JOBS; job++) {
            const char *lost = lost_of(arena, lineage, &before, &after, job);
            if (lost != NULL) {
                (void)fputs(buffer_text(&text), stderr);
                fail_msg("seed %d loses %s", (int)seed, lost);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT(everything_is_found_again)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
