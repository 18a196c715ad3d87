/* Each job is billed to the next whole minute, so short jobs cost less as steps of one. Only a
 * person can say whether their steps go together. */
#include "ciplan/base/clock.h"
#include "ciplan/base/hash.h"
#include "ciplan/optimize/advice.h"
#include "ciplan/optimize/purpose.h"
#include "ciplan/review/compare.h"

#include <math.h>

enum { SHORT_JOB_SECONDS = 2 * MINUTE_SECONDS };

/* The runner of a short job that is always on the same one, and is billed by the minute. */
static const Runner *runner_if_short(const Survey *survey, const JobUse *use)
{
    const Runner *runner = use != NULL ? only_runner(use) : NULL;
    return runner == NULL || runner->price.by_the_second ||
                   use->mean_pass_seconds > SHORT_JOB_SECONDS ||
                   job_rolls_up(survey->arena, use->job) || job_may_deploy(survey->arena, use->job)
               ? NULL
               : runner;
}

/* Jobs that start together. */
static bool are_siblings(const Survey *survey, const JobUse *a, const JobUse *b)
{
    Arena *arena = survey->arena;
    return text_equal(strings_join(arena, &a->job->needs, " "),
                      strings_join(arena, &b->job->needs, " ")) &&
           job_judges_status(arena, a->job) == job_judges_status(arena, b->job);
}

static void advise_group(const Survey *survey, const JobUses *group, const Runner *runner,
                         AdviceList *list)
{
    Arena *arena = survey->arena;
    Index attempts = {0};
    size_t most_attempts = 0;
    EACH (use, *group) {
        most_attempts += (*use)->executions.count;
    }
    double *seconds = NEW_ARRAY(arena, double, most_attempts);
    Bill apart = {0};
    Strings ids = {0};
    size_t legs = 0;
    EACH (use, *group) {
        PUSH(arena, ids, (*use)->job->id);
        legs += (*use)->rows.count;
        EACH (execution, (*use)->executions) {
            uint64_t key = hash_mix((uintptr_t)execution->run, execution->record->attempt);
            seconds[index_number(arena, &attempts, key)] += execution->record->seconds;
            bill_add(&apart, &runner->price, execution->record->seconds);
        }
    }
    Bill merged = {0};
    double total_seconds = 0;
    for (size_t i = 0; i < attempts.count; i++) {
        bill_add(&merged, &runner->price, seconds[i]);
        total_seconds += seconds[i];
    }
    const JobUse *first = group->items[0];
    Advice advice = {.lever = "merge-jobs",
                     .title = arena_printf(arena, "Merge %s%s into one job",
                                           ids.count == 1 ? "the legs of " : "",
                                           quote_names(arena, &ids)),
                     .place = first->job->key->place};
    add_note(
        arena, &advice.notes,
        "%.0f%% of what these %zu jobs are billed is rounding. One after another they take %s, "
        "less the set-up that they would share, and report one check.",
        100 * (1 - total_seconds / MINUTE_SECONDS / apart.minutes), legs,
        duration_format(arena, round(total_seconds / (double)attempts.count)));
    Bill saved = {.usd = apart.usd - merged.usd, .minutes = apart.minutes - merged.minutes};
    advise_saving(survey, list, advice, bill_scaled(saved, survey_scale(first)));
}

static void advise_file(const Survey *survey, const Workflow *file, AdviceList *list)
{
    Arena *arena = survey->arena;
    size_t count = file->jobs.count;
    const JobUse **uses = NEW_ARRAY(arena, const JobUse *, count);
    const Runner **runners = NEW_ARRAY(arena, const Runner *, count); /* NULL once in a group */
    for (size_t i = 0; i < count; i++) {
        uses[i] = survey_job(survey, file, file->jobs.items[i].id);
        runners[i] = runner_if_short(survey, uses[i]);
    }
    for (size_t i = 0; i < count; i++) {
        const Runner *runner = runners[i];
        JobUses group = {0};
        for (size_t j = i; runner != NULL && j < count; j++) {
            if (runners[j] == runner && are_siblings(survey, uses[i], uses[j])) {
                PUSH(arena, group, uses[j]);
                runners[j] = NULL;
            }
        }
        if (group.count > 0) {
            advise_group(survey, &group, runner, list);
        }
    }
}

void advise_merging(const Survey *survey, AdviceList *list)
{
    EACH (file, survey->request->project->workflows) {
        advise_file(survey, *file, list);
    }
}
