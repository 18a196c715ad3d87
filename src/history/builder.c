/* Takes in runs and jobs as the readers find them, and copies and tidies what they hold. */
#include "ciplan/history/builder.h"

#include "ciplan/base/hash.h"

#include <math.h>
#include <string.h>

RunFacts run_facts_blank(void)
{
    return (RunFacts){.record = {.created_at = NAN, .updated_at = NAN, .last_attempt_at = NAN},
                      .seen_at = NAN};
}

JobFacts job_facts_blank(void)
{
    return (JobFacts){
        .record = {.created_at = NAN, .started_at = NAN, .completed_at = NAN, .seconds = NAN}};
}

bool is_hosted_runner(const char *name)
{
    return text_starts_with(name, "GitHub Actions") || text_starts_with(name, "Hosted Agent") ||
           text_equal(name, "hosted");
}

void job_facts_set_runner(JobFacts *facts, const char *name)
{
    facts->runner = name != NULL ? RUNNER_NAMED : RUNNER_NONE;
    bool names_machine = name != NULL && !is_hosted_runner(name) && !text_equal(name, SOME_RUNNER);
    facts->record.machine = names_machine ? (uint32_t)hash_text(0, name) | 1U : 0;
}

Builder builder_open(Arena *arena, Diagnostics *diags)
{
    Arena *scratch = arena_create();
    return (Builder){.arena = arena, .scratch = scratch, .diags = diags, .labels.arena = scratch};
}

void builder_close(Builder *builder)
{
    arena_destroy(builder->scratch);
}

void builder_start_file(Builder *builder)
{
    builder->file++;
    builder->listing++;
}

static const char *intern(Builder *builder, const char *text)
{
    if (text == NULL || text[0] == '\0') {
        return NULL;
    }
    const char *copy = map_get(&builder->strings, text);
    if (copy == NULL) {
        copy = arena_strdup(builder->arena, text);
        map_put(builder->scratch, &builder->strings, copy, copy);
    }
    return copy;
}

uint32_t builder_step_name(Builder *builder, const char *name)
{
    uint32_t *number = map_get(&builder->step_numbers, name);
    if (number == NULL && builder->history.step_names.count > LAST_STEP_NAME) {
        return LAST_STEP_NAME;
    }
    if (number == NULL) {
        bool is_last = builder->history.step_names.count == LAST_STEP_NAME;
        const char *copy = arena_strdup(builder->arena, is_last ? "" : name);
        number = NEW(builder->scratch, uint32_t);
        *number = (uint32_t)builder->history.step_names.count;
        PUSH(builder->arena, builder->history.step_names, copy);
        map_put(builder->scratch, &builder->step_numbers, copy, number);
    }
    return *number;
}

static const char *todays_name(const Builder *builder, const char *repository)
{
    bool is_former = repository != NULL && strings_contain(&builder->former_names, repository);
    return is_former && builder->history.repository != NULL ? builder->history.repository
                                                            : repository;
}

void builder_set_repository(Builder *builder, const char *name)
{
    name = todays_name(builder, name);
    const char *known = builder->history.repository;
    if (known == NULL) {
        builder->history.repository = intern(builder, name);
    } else if (name != NULL && !text_equal_nocase(known, name)) {
        diag_warn(builder->diags, NOWHERE, "mixed-history",
                  "the history holds runs of both %s and %s; they are taken for one repository",
                  known, name);
    }
}

/* People write "Pull Request" for pull_request. */
static const char *event_as_github_writes(Arena *arena, const char *event)
{
    if (event == NULL || event[strspn(event, "abcdefghijklmnopqrstuvwxyz_")] == '\0') {
        return event;
    }
    char *tidy = text_lower(arena, text_trim(arena, event));
    tidy[strcspn(tidy, ".")] = '\0';
    for (char *at = tidy; (at = strpbrk(at, " -")) != NULL;) {
        *at = '_';
    }
    return tidy;
}

static const char *without_ref(Builder *builder, const char *path)
{
    const char *ref = path != NULL ? strchr(path, '@') : NULL;
    return ref != NULL ? arena_strndup(builder->scratch, path, (size_t)(ref - path)) : path;
}

static void copy_lists(Builder *builder, RunRecord *run)
{
    CalledWorkflow *callees =
        run->callee_count > 0 ? NEW_ARRAY(builder->arena, CalledWorkflow, run->callee_count) : NULL;
    for (size_t i = 0; i < run->callee_count; i++) {
        callees[i] = (CalledWorkflow){intern(builder, without_ref(builder, run->callees[i].path)),
                                      intern(builder, run->callees[i].sha)};
    }
    run->callees = callees;
    if (run->labels != NULL) {
        Strings *labels = NEW(builder->arena, Strings);
        EACH (label, *run->labels) {
            if (**label != '\0') {
                PUSH(builder->arena, *labels, intern(builder, *label));
            }
        }
        run->labels = labels;
    }
}

int builder_add_run(Builder *builder, const RunFacts *facts)
{
    builder->records_read++;
    RunFacts copy = *facts;
    RunRecord *run = &copy.record;
    run->path = without_ref(builder, run->path);
    copy_lists(builder, run);
    run->head_repository = todays_name(builder, run->head_repository);
    run->event = event_as_github_writes(builder->scratch, run->event);
    if (run->head_branch != NULL && text_starts_with(run->head_branch, "refs/heads/")) {
        run->head_branch += strlen("refs/heads/");
    }
    const char **texts[] = {&run->workflow_name,   &run->path,     &run->event,
                            &run->head_branch,     &run->head_sha, &run->base_branch,
                            &run->head_repository, &run->base_sha, &run->bot};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        *texts[i] = intern(builder, *texts[i]);
    }
    return builder_join_run(builder, &copy);
}

static bool reached_a_runner(const JobFacts *facts)
{
    const JobRecord *job = &facts->record;
    if (job->conclusion == CONCLUSION_SKIPPED || facts->runner == RUNNER_NONE) {
        return false;
    }
    bool shows_no_work = facts->has_empty_steps || (isnan(job->started_at) && isnan(job->seconds));
    return job->conclusion != CONCLUSION_CANCELLED || facts->runner == RUNNER_NAMED ||
           !shows_no_work;
}

/* An id may be the one in the workflow's file, which all legs share. */
static uint32_t origin_id(int64_t id, const char *name)
{
    return id != 0 ? (uint32_t)hash_text((uint64_t)id, name) | 1U : 0;
}

void builder_add_job(Builder *builder, int run, const JobFacts *facts)
{
    JobRecord job = facts->record;
    job.name = intern(builder, job.name);
    job.name = job.name != NULL ? job.name : "";
    job.labels = intern(builder, job.labels);
    job.steps = job.step_count > 0
                    ? arena_copy(builder->arena, job.steps, job.step_count, sizeof *job.steps)
                    : NULL;
    job.ran = reached_a_runner(facts);
    double seconds = isnan(job.seconds) ? job.completed_at - job.started_at : job.seconds;
    job.started_at = isnan(job.started_at) ? job.completed_at - seconds : job.started_at;
    job.completed_at = isnan(job.completed_at) ? job.started_at + seconds : job.completed_at;
    job.untimed = job.ran && isnan(seconds);
    job.seconds = job.ran && seconds > 0 ? (float)seconds : 0;
    PUSH(builder->arena, builder->jobs, job);
    PUSH(builder->scratch, builder->origins,
         (JobOrigin){.run = (uint32_t)run,
                     .id = origin_id(facts->id, job.name),
                     .listing = builder->listing & 0x1FFFFFFFU,
                     .is_on_page = facts->is_on_page,
                     .unfinished = facts->unfinished});
    builder->runs.items[run].job_count++;
    builder->runs.items[run].facts.record.has_jobs = true;
}

void builder_add_typical(Builder *builder, TypicalJob job)
{
    builder->records_read++;
    job.path = intern(builder, job.path);
    job.name = intern(builder, job.name);
    job.labels = intern(builder, job.labels);
    uint64_t key = hash_text(hash_text(hash_text(0, job.path), job.name), job.labels);
    size_t number = (size_t)index_number(builder->scratch, &builder->typical_by_job, key);
    if (number == builder->history.typical.count) {
        PUSH(builder->arena, builder->history.typical, job);
    } else if (!job.from_minutes || builder->history.typical.items[number].from_minutes) {
        builder->history.typical.items[number] = job;
    }
}
