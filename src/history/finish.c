/* From all that was read to the History. The job records are never copied: they are most of the
 * memory, so they are moved into their runs' order where they lie. */
#include "ciplan/base/clock.h"
#include "ciplan/base/hash.h"
#include "ciplan/history/builder.h"

#include <inttypes.h>
#include <math.h>

static void group_jobs_by_run(Builder *builder)
{
    JobRecord *jobs = builder->jobs.items;
    JobOrigin *origins = builder->origins.items;
    uint32_t *next = NEW_ARRAY(builder->scratch, uint32_t, builder->runs.count);
    for (size_t i = 1; i < builder->runs.count; i++) {
        next[i] = next[i - 1] + builder->runs.items[i - 1].job_count;
    }
    /* From here on `run` is the job's place. */
    for (size_t i = 0; i < builder->jobs.count; i++) {
        origins[i].run = next[origins[i].run]++;
    }
    for (size_t i = 0; i < builder->jobs.count; i++) {
        for (uint32_t place = origins[i].run; place != i; place = origins[i].run) {
            JobRecord job = jobs[place];
            JobOrigin origin = origins[place];
            jobs[place] = jobs[i];
            origins[place] = origins[i];
            jobs[i] = job;
            origins[i] = origin;
        }
    }
}

static double first_job_moment(const RunRecord *run)
{
    double first = NAN;
    for (size_t i = 0; i < run->job_count; i++) {
        const JobRecord *job = &run->jobs[i];
        double moment = fmin(job->created_at, job->started_at);
        first = fmin(first, isnan(moment) ? job->completed_at : moment);
    }
    return isnan(first) ? run->last_attempt_at : first;
}

/* Runs without ids are known by what they hold: like ones are distinct only within one file. */
static bool is_repeat(Builder *builder, Index *seen, const RunEntry *entry)
{
    uint64_t content = run_fingerprint(&entry->facts.record);
    uint64_t in_file = hash_mix(content, entry->file);
    int occurrence = index_get(seen, in_file) + 1;
    index_put(builder->scratch, seen, in_file, occurrence);
    if (occurrence <= index_get(seen, content)) {
        return true;
    }
    index_put(builder->scratch, seen, content, occurrence);
    return false;
}

typedef struct {
    size_t count;
    const RunEntry *run;
    const char *job;
} Flaw;

typedef struct {
    Flaw short_runs, untimed_jobs, overlong_jobs;
} Flaws;

/* GitHub ends any job by then. */
enum { LONGEST_RUNNING_DAYS = 5 };

static void note_flaws(const RunEntry *entry, Flaws *flaws)
{
    if (entry->job_count < entry->facts.jobs_total) {
        flaws->short_runs = (Flaw){flaws->short_runs.count + 1, entry, NULL};
    }
    const RunRecord *run = &entry->facts.record;
    for (size_t i = 0; i < run->job_count; i++) {
        if (run->jobs[i].untimed) {
            flaws->untimed_jobs = (Flaw){flaws->untimed_jobs.count + 1, entry, run->jobs[i].name};
        }
        if (run->jobs[i].seconds > LONGEST_RUNNING_DAYS * DAY_SECONDS + HOUR_SECONDS) {
            flaws->overlong_jobs = (Flaw){flaws->overlong_jobs.count + 1, entry, run->jobs[i].name};
        }
    }
}

static void warn_of_jobs(Diagnostics *diags, Flaw jobs, const char *code, const char *what)
{
    if (jobs.count > 0) {
        diag_warn(diags, NOWHERE, code, "%zu %s %s, such as \"%s\" in run %" PRId64, jobs.count,
                  jobs.count == 1 ? "job" : "jobs", what, jobs.job, jobs.run->facts.record.id);
    }
}

static void warn_of_flaws(Diagnostics *diags, const Flaws *flaws)
{
    Flaw short_runs = flaws->short_runs;
    if (short_runs.count > 0) {
        diag_warn(diags, NOWHERE, "missing-pages",
                  "pages of jobs are missing for %zu %s, so figures are too low: run %" PRId64
                  " has %" PRIu32 " of its %zu jobs (gh api needs --paginate)",
                  short_runs.count, short_runs.count == 1 ? "run" : "runs",
                  short_runs.run->facts.record.id, short_runs.run->job_count,
                  short_runs.run->facts.jobs_total);
    }
    warn_of_jobs(diags, flaws->untimed_jobs, "untimed-jobs",
                 "ran without a recorded start and end");
    warn_of_jobs(diags, flaws->overlong_jobs, "overlong-jobs",
                 "ran past GitHub's limit of 5 days, so a date or a unit must be wrong");
}

/* So that it never passes for the local workflow of the same path or name. */
static const char *marked_foreign(Arena *arena, const char *text)
{
    static const char MARK[] = " (ruleset)";
    return text == NULL || text_ends_with(text, MARK) ? text
                                                      : arena_printf(arena, "%s%s", text, MARK);
}

static void complete_runs(Builder *builder)
{
    Arena *work = arena_create();
    size_t first = 0;
    EACH (entry, builder->runs) {
        RunRecord *run = &entry->facts.record;
        bool has_any = entry->job_count > 0;
        jobs_merge(work, &entry->facts, has_any ? builder->jobs.items + first : NULL,
                   has_any ? builder->origins.items + first : NULL, entry->job_count);
        first += entry->job_count;
        run->created_at = isnan(run->created_at) ? first_job_moment(run) : run->created_at;
        run->workflow_name = entry->facts.hides_name ? NULL : run->workflow_name;
        if (run->is_foreign) {
            run->path = marked_foreign(builder->arena, run->path);
            run->workflow_name = marked_foreign(builder->arena, run->workflow_name);
        }
        arena_reset(work);
    }
    arena_destroy(work);
}

/* Runs without a date come first. */
static int by_creation(const void *a, const void *b)
{
    const RunRecord *x = a;
    const RunRecord *y = b;
    double x_at = isnan(x->created_at) ? -INFINITY : x->created_at;
    double y_at = isnan(y->created_at) ? -INFINITY : y->created_at;
    return x_at != y_at ? ORDER(x_at, y_at) : ORDER(x->id, y->id);
}

History builder_finish(Builder *builder, Period asked)
{
    group_jobs_by_run(builder);
    complete_runs(builder);
    History history = builder->history;
    history.from = history.until = NAN;
    Index seen = {0};
    int64_t made_up_id = 0;
    Flaws flaws = {0};
    EACH (entry, builder->runs) {
        RunRecord *run = &entry->facts.record;
        if (!run->has_id && is_repeat(builder, &seen, entry)) {
            continue;
        }
        while (!run->has_id && run->id == 0) {
            made_up_id++;
            run->id = index_get(&builder->run_by_id, (uint64_t)made_up_id) == NONE ? made_up_id : 0;
        }
        history.from = fmin(history.from, run->created_at);
        history.until = fmax(history.until, run->created_at);
        if (!period_holds(asked, run->created_at)) {
            continue;
        }
        if (entry->facts.unfinished) {
            history.unfinished_runs++;
        } else {
            note_flaws(entry, &flaws);
            PUSH(builder->arena, history.runs, *run);
        }
    }
    warn_of_flaws(builder->diags, &flaws);
    SORT(history.runs, by_creation);
    return history;
}
