/* Scheduled runs that tell nobody anything new. */
#include "ciplan/base/clock.h"
#include "ciplan/base/file.h"
#include "ciplan/optimize/advice.h"

#include <math.h>

enum { LEAST_FAILURES_IN_A_ROW = 5, LEAST_REPEATS = 3, MOST_RUNS_A_REPEAT = 4 };

static const double LEAST_SHARE_SAVED = 0.005;

static void bill_attempt(Bill *bill, const Facts *facts, const Arrival *arrival, double factor)
{
    for (int i = 0; i < arrival->fact_count; i++) {
        const Fact *fact = &arrival->facts[i];
        const Price *price = &facts->runners.list.items[fact->runner].price;
        double minutes =
            factor * (double)billed_seconds(price, fact->record->seconds) / MINUTE_SECONDS;
        bill->minutes += minutes;
        if (isnan(price->usd_per_minute)) {
            bill->unpriced_minutes += minutes;
        } else {
            bill->usd += minutes * price->usd_per_minute;
        }
    }
}

/* The runs that were recorded with their jobs stand for all. */
static void advise_saving(const Survey *survey, const Runs *runs, Advice advice, AdviceList *list)
{
    const Facts *facts = survey->facts;
    double recorded = 0;
    EACH (run, *runs) {
        recorded += (*run)->has_jobs;
    }
    EACH (run, *runs) {
        for (int attempt = 1; attempt <= (*run)->attempts; attempt++) {
            int index = facts_arrival_of(facts, *run, attempt);
            if (index != NONE) {
                bill_attempt(&advice.saved, facts, &facts->arrivals.items[index],
                             (double)runs->count / recorded);
            }
        }
    }
    if (survey_spend(survey, advice.saved.usd, advice.saved.unpriced_minutes) >
        LEAST_SHARE_SAVED * survey->spend) {
        PUSH(survey->arena, *list, advice);
    }
}

static bool has_failed(const RunRecord *run)
{
    for (size_t i = 0; run->conclusion == CONCLUSION_UNKNOWN && i < run->job_count; i++) {
        if (run->jobs[i].conclusion == CONCLUSION_FAILURE &&
            run->jobs[i].attempt == run->attempts) {
            return true;
        }
    }
    return run->conclusion == CONCLUSION_FAILURE;
}

/* True if it keeps failing. */
static bool advise_failing(const Survey *survey, const Runs *runs, Advice advice, AdviceList *list)
{
    Arena *arena = survey->arena;
    size_t count = 0;
    while (count < runs->count && has_failed(runs->items[runs->count - 1 - count])) {
        count++;
    }
    if (count < LEAST_FAILURES_IN_A_ROW) {
        return false;
    }
    advice.lever = "failing-cron";
    advice.title =
        arena_printf(arena, "Fix or stop the schedule of %s", path_basename(advice.place.file));
    add_note(arena, &advice.notes, "The last %zu of its %s failed.", count,
             counted(arena, runs->count, "scheduled run"));
    Runs failed = {.items = runs->items + runs->count - count, .count = count};
    advise_saving(survey, &failed, advice, list);
    return true;
}

/* Of several crons each may do other work, so a run is held against the last round of them all. */
static void advise_unchanged(const Survey *survey, const Runs *runs, size_t cron_count,
                             Advice advice, AdviceList *list)
{
    Arena *arena = survey->arena;
    Runs repeats = {0};
    for (size_t i = cron_count; i < runs->count; i++) {
        const char *commit = runs->items[i]->head_sha;
        if (commit != NULL && text_equal(commit, runs->items[i - cron_count]->head_sha)) {
            PUSH(arena, repeats, runs->items[i]);
        }
    }
    if (repeats.count < LEAST_REPEATS || repeats.count * MOST_RUNS_A_REPEAT < runs->count) {
        return;
    }
    advice.lever = "unchanged-cron";
    advice.title = arena_printf(arena, "Run %s less often, or only on a new commit",
                                path_basename(advice.place.file));
    add_note(arena, &advice.notes,
             "%zu of its %s repeated a commit. Keep them if they watch something outside the "
             "repository.",
             repeats.count, counted(arena, runs->count, "scheduled run"));
    advise_saving(survey, &repeats, advice, list);
}

void advise_crons(const Survey *survey, AdviceList *list)
{
    const char *event = survey->request->options->event;
    EACH (use, survey->workflows) {
        const Trigger *schedule = triggers_find(&use->workflow->triggers, "schedule");
        if (schedule == NULL || (event != NULL && !text_equal(event, "schedule"))) {
            continue;
        }
        Runs runs = {0};
        EACH (run, use->runs) {
            if (text_equal((*run)->event, "schedule")) {
                PUSH(survey->arena, runs, *run);
            }
        }
        Advice advice = {.place = schedule->key->place};
        if (!advise_failing(survey, &runs, advice, list)) {
            advise_unchanged(survey, &runs, schedule->crons.count, advice, list);
        }
    }
}
