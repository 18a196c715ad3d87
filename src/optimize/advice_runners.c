/* Advice on machines, which lie outside the workflows: a larger runner, and a pool of another size.
 */
#include "ciplan/base/clock.h"
#include "ciplan/base/file.h"
#include "ciplan/optimize/advice.h"
#include "ciplan/recorded/pool_use.h"

#include <math.h>
#include <string.h>

enum { LONG_JOB_SECONDS = 5 * MINUTE_SECONDS, LONG_QUEUE_SECONDS = 120 };

enum { STEP_DIVISOR = 4, MOST_TRIED = 5, MOST_ADVISED = 3 };

static const double SUPPOSED_SPEED = 1.5;
/* More machines must take this much off the wait, and fewer may add no more. */
static const double TELLING_WAIT_SHARE = 0.02;

static const Totals *delta_of(const Judge *judge, const Forecast *after)
{
    Totals delta = forecast_delta(judge->survey->arena, judge->baseline, after);
    return arena_copy(judge->survey->arena, &delta, 1, sizeof delta);
}

static const JobUse *most_awaited(const Survey *survey)
{
    const JobUse *slowest = NULL;
    EACH (use, survey->jobs) {
        if ((*use)->job->uses == NULL &&
            (*use)->critical_seconds > (slowest != NULL ? slowest->critical_seconds : 0)) {
            slowest = *use;
        }
    }
    return slowest;
}

/* Its label is whatever the organisation calls it, so there is no patch. */
void advise_larger_runner(const Judge *judge, AdviceList *list)
{
    const Survey *survey = judge->survey;
    Arena *arena = survey->arena;
    const JobUse *use = survey->request->goal == GOAL_WAIT ? most_awaited(survey) : NULL;
    const Runner *runner = use != NULL ? survey_only_runner(use) : NULL;
    if (runner == NULL || runner->price.runner_class != RUNNER_STANDARD ||
        use->mean_pass_seconds < LONG_JOB_SECONDS) {
        return;
    }
    const char *labels = text_lower(arena, runner->labels);
    const char *larger = runner->price.macos
                             ? "macos_xl"
                             : arena_printf(arena, "%s_4_core%s",
                                            strstr(labels, "windows") != NULL ? "windows" : "linux",
                                            strstr(labels, "arm") != NULL ? "_arm" : "");
    const char *workflow = path_basename(use->top->path);
    const char *job = use->rows.items[0]->job;
    const char *move = arena_printf(arena, "%s:%s=%s", workflow, job, larger);
    Edits edits = {&(Edit){EDIT_RUNS_ON, move}, 1, 1};
    const Project *moved = edits_apply(arena, judge->project, &survey->scope, &edits, NULL);
    Suppositions faster = {
        .jobs = {&(Supposition){SUPPOSE_SPEEDUP, job, workflow, SUPPOSED_SPEED}, 1, 1}};
    const Forecast *same =
        moved != NULL ? replay_forecast(arena, judge->replay, moved, NULL, NULL) : NULL;
    const Forecast *after =
        same != NULL ? replay_forecast(arena, judge->replay, moved, &faster, NULL) : NULL;
    if (after == NULL || same->runner_changes.count == 0) {
        return;
    }
    Advice advice = {
        .lever = "runner",
        .title = arena_printf(arena, "Try \"%s\" on a larger runner", use->job->id),
        .place = use->job->key->place,
        .delta = delta_of(judge, after),
        .command = arena_printf(
            arena, "ciplan diff --runs-on %s --speedup %s", shell_word(arena, move),
            shell_word(arena, arena_printf(arena, "%s:%s=%g", workflow, job, SUPPOSED_SPEED)))};
    add_note(arena, &advice.notes,
             "That supposes %g times the speed, which no run shows. On %s it breaks even at %.2f "
             "times.",
             SUPPOSED_SPEED, larger, same->runner_changes.items[0].break_even_speed);
    PUSH(arena, *list, advice);
}

/* Some machines more or fewer with one label. */
typedef struct {
    const PoolUse *use;
    const PoolShare *share;
    int now, count;
    double worth;
} Resizing;

typedef VEC(Resizing) Resizings;

static const Forecast *forecast_resized(Arena *arena, const Judge *judge, const Resizing *resizing,
                                        Diagnostics *diags)
{
    RunnerSetting capacity = {
        .label = resizing->share->name, .usd_per_minute = NAN, .capacity = resizing->count};
    Suppositions suppose = {.capacities = {&capacity, 1, 1}};
    return replay_forecast(arena, judge->replay, judge->project, &suppose, diags);
}

static int worthiest_first(const void *a, const void *b)
{
    const Resizing *x = a;
    const Resizing *y = b;
    return x->worth != y->worth ? ORDER(y->worth, x->worth)
                                : strcmp(x->share->name, y->share->name);
}

static double mean_queue(const PoolShare *share)
{
    double mean = 0;
    EACH (seconds, share->queues) {
        mean += *seconds / (double)share->queues.count;
    }
    return mean;
}

static const char *resizing_title(Arena *arena, const Resizing *resizing)
{
    return arena_printf(arena,
                        resizing->use->pool->is_ceiling
                            ? "Let %d jobs run at once on %s instead of %d"
                            : "Have %d of the machines for %s instead of %d",
                        resizing->count, resizing->share->name, resizing->now);
}

/* True if it is worth advising. */
static bool advise_resizing(const Judge *judge, const Resizing *resizing, AdviceList *list)
{
    Arena *arena = judge->survey->arena;
    Diagnostics diags = {.arena = arena};
    const Forecast *after = forecast_resized(arena, judge, resizing, &diags);
    if (after == NULL) {
        return false;
    }
    Gain gain = gain_between(NULL, judge_rate_forecast(judge, judge->baseline),
                             judge_rate_forecast(judge, after));
    bool is_more = resizing->count > resizing->now;
    /* A pool that the model fits poorly, or would overload, is not one to shrink. */
    if (is_more ? gain.wait < TELLING_WAIT_SHARE
                : gain.wait < -TELLING_WAIT_SHARE || diags.list.count > 0) {
        return false;
    }
    const char *label = resizing->share->name;
    Advice advice = {.lever = "capacity",
                     .title = resizing_title(arena, resizing),
                     .delta = delta_of(judge, after),
                     .lacks_price = resizing->use->usd_per_month == 0,
                     .command = arena_printf(
                         arena, "ciplan diff --capacity %s",
                         shell_word(arena, arena_printf(arena, "%s=%d", label, resizing->count)))};
    add_note(arena, &advice.notes,
             "Its jobs queue for %s on average, and its pool is busy %.0f%% of the time.",
             say_seconds(arena, mean_queue(resizing->share)), 100 * resizing->use->busy_share);
    if (diags.list.count > 0) {
        add_note(arena, &advice.notes,
                 "The machines explain that queue only in part, so the range is wide.");
    }
    PUSH(arena, *list, advice);
    return true;
}

/* Without machines that come back, no replay can price another size. */
static void advise_unknown_queue(const Survey *survey, AdviceList *list)
{
    Arena *arena = survey->arena;
    const RunnerRow *worst = NULL;
    EACH (runner, survey->baseline->runners) {
        double critical_seconds = 0;
        EACH (row, survey->baseline->jobs) {
            critical_seconds += text_equal(row->labels, runner->labels) ? row->critical_seconds : 0;
        }
        if (runner->labels != NULL && runner->price.runner_class == RUNNER_OWN &&
            critical_seconds > 0 &&
            runner->queue_seconds >= LONG_QUEUE_SECONDS * runner->executions &&
            runner->recorded_peak_jobs > 0 &&
            pools_find(&survey->facts->pools, runner->labels) == NONE &&
            (worst == NULL || runner->queue_seconds > worst->queue_seconds)) {
            worst = runner;
        }
    }
    if (worst == NULL) {
        return;
    }
    Advice advice = {.lever = "capacity",
                     .title = arena_printf(arena, "Look into the queue for %s", worst->labels)};
    add_note(
        arena, &advice.notes,
        "Its jobs wait %s for a runner on average, and at most %d ran at once. The history shows "
        "no fixed machines behind it, so more of them cannot be priced.",
        say_seconds(arena, worst->queue_seconds / worst->executions), worst->recorded_peak_jobs);
    PUSH(arena, *list, advice);
}

/* More machines where jobs have queued longest, and fewer in each pool that might spare some. */
void advise_capacity(const Judge *judge, AdviceList *list)
{
    Arena *arena = judge->survey->arena;
    PoolUses uses = pool_uses(arena, judge->replay, false);
    Resizings more = {0};
    Resizings fewer = {0};
    EACH (use, uses) {
        EACH (share, use->by_runner) {
            int now = replay_machines_carrying(judge->replay, share->name);
            int step = now >= 2 * STEP_DIVISOR ? now / STEP_DIVISOR : 1;
            if (now > 0 && mean_queue(share) >= LONG_QUEUE_SECONDS) {
                PUSH(arena, more,
                     (Resizing){use, share, now, now + step, mean_queue(share) * share->jobs});
            } else if (now > 1 && share == use->by_runner.items && !use->pool->is_ceiling &&
                       !use->is_sampled) {
                PUSH(arena, fewer,
                     (Resizing){use, share, now, now - step, step * (1 + use->usd_per_month)});
            }
        }
    }
    Resizings *sides[] = {&more, &fewer};
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        SORT(*sides[side], worthiest_first);
        for (size_t i = 0, advised = 0;
             i < sides[side]->count && i < MOST_TRIED && advised < MOST_ADVISED; i++) {
            survey_progress(judge->survey, 1, "sizing the pools");
            advised += advise_resizing(judge, &sides[side]->items[i], list);
        }
    }
    advise_unknown_queue(judge->survey, list);
}
