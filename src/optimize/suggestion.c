/* Prices a choice by all the trials, and puts it into words. */
#include "ciplan/base/clock.h"
#include "ciplan/base/file.h"
#include "ciplan/edit/unified.h"
#include "ciplan/optimize/search.h"
#include "ciplan/stats/random.h"

#include <math.h>

enum { FEW_RUNS = 30, LEAST_WINDOW_SECONDS = 3 * DAY_SECONDS };

/* Runs came in a burst if eight in ten lie within this share of the history, and have stopped if
 * there is none in its last such share. */
static const double BURST_SHARE = 0.25;
static const double STOPPED_SHARE = 0.35;

/* The runs that `after` lets pass unseen and `before` does not. The result outlives both. */
static MissedFailures missed_failures(Arena *arena, const Forecast *before, const Forecast *after)
{
    MissedFailures missed = {.of_failed_runs = after->failed_runs,
                             .is_drawn = before->cancelled[CAUSE_FAIL_FAST].jobs > 0};
    missed.undecided = after->undecided_runs > before->undecided_runs
                           ? after->undecided_runs - before->undecided_runs
                           : 0;
    Index already = {0};
    EACH (run, before->missed_runs) {
        index_put(arena, &already, (uintptr_t)*run, 0);
    }
    EACH (run, after->missed_runs) {
        if (index_get(&already, (uintptr_t)*run) == NONE) {
            PUSH(arena, missed.runs, *run);
        }
    }
    EACH (name, after->missed_by) {
        if (missed.runs.count + missed.undecided > 0 &&
            !strings_contain(&before->missed_by, *name)) {
            PUSH(arena, missed.caught_by, arena_strdup(arena, *name));
        }
    }
    return missed;
}

typedef struct {
    Arena *arena;
    Index seen;
    Numbers moments;
} RunSet;

static void add_run(RunSet *set, const RunRecord *run)
{
    if (index_get(&set->seen, (uintptr_t)run) == NONE) {
        index_put(set->arena, &set->seen, (uintptr_t)run, 0);
        if (!isnan(run->created_at)) {
            PUSH(set->arena, set->moments, run->created_at);
        }
    }
}

static void add_evidence(RunSet *set, const Proposal *proposal)
{
    EACH (run, proposal->evidence) {
        add_run(set, *run);
    }
    for (size_t i = 0; proposal->evidence.count == 0 && i < proposal->jobs.count; i++) {
        EACH (execution, proposal->jobs.items[i]->executions) {
            add_run(set, execution->run);
        }
    }
}

static Range chance_of(const Evidence *evidence)
{
    static const double NINETY_PERCENT = 1.645;
    double chance = evidence->runs > 0 ? NINETY_PERCENT / sqrt((double)evidence->runs) : 0;
    /* That in many runs is part of the history's own drift. */
    chance = evidence->is_few || evidence->is_bunched ? chance : 0;
    return (Range){1, evidence->is_bunched ? 0 : fmax(0, 1 - chance), 1 + chance};
}

Totals delta_to_come(const Survey *survey, Totals delta, Range factor)
{
    static const Metric SUMS[] = {METRIC_COST_USD, METRIC_BILLED_MINUTES, METRIC_UNPRICED_MINUTES};
    for (size_t i = 0; i < COUNT_OF(SUMS); i++) {
        Range sum = next_change(&survey->next, SUMS[i], delta.metrics[SUMS[i]]);
        double ends[] = {sum.mean * factor.low, sum.mean * factor.high};
        delta.metrics[SUMS[i]] = (Range){sum.mean, fmin(sum.low, fmin(ends[0], ends[1])),
                                         fmax(sum.high, fmax(ends[0], ends[1]))};
    }
    return delta;
}

/* Of the largest tweaks, which make half the gain: the many runs of small ones prove nothing. */
static Evidence evidence_of(Arena *scratch, const Survey *survey, const Tweaks *tweaks)
{
    const Forecast *baseline = survey->baseline;
    double left = 0;
    EACH (tweak, *tweaks) {
        left += fmax((*tweak)->gain.spend, (*tweak)->gain.wait) / 2;
    }
    RunSet set = {.arena = scratch};
    for (size_t i = 0; i < tweaks->count && left >= 0; i++) {
        add_evidence(&set, tweaks->items[i]->proposal);
        left -= fmax(tweaks->items[i]->gain.spend, tweaks->items[i]->gain.wait);
    }
    Evidence evidence = {set.seen.count, NAN, NAN,
                         .is_few = set.seen.count > 0 && set.seen.count < FEW_RUNS};
    double window = baseline->until - baseline->from;
    if (set.moments.count > 0) {
        numbers_sort(&set.moments);
        evidence.from = set.moments.items[0];
        evidence.until = set.moments.items[set.moments.count - 1];
        double core = numbers_quantile(&set.moments, 0.9) - numbers_quantile(&set.moments, 0.1);
        evidence.is_bunched = window >= LEAST_WINDOW_SECONDS &&
                              (core < BURST_SHARE * window ||
                               baseline->until - evidence.until > STOPPED_SHARE * window);
    }
    evidence.factor = chance_of(&evidence);
    return evidence;
}

static const char *title_of(Arena *arena, const Tweaks *tweaks)
{
    const Tweak *first = tweaks->items[0];
    Strings files = {0};
    bool is_one_edit = true;
    const char *kind = first->proposal->kind;
    EACH (tweak, *tweaks) {
        strings_add_once(arena, &files, (*tweak)->proposal->file->path);
        is_one_edit &= text_equal((*tweak)->variant->title, first->variant->title);
        kind = text_equal(kind, (*tweak)->proposal->kind) ? kind : NULL;
    }
    const char *title = is_one_edit    ? first->variant->title
                        : kind != NULL ? kind
                                       : first->proposal->lever->summary;
    return tweaks->count == 1 ? title
                              : arena_printf(arena, "%s, in %zu %s", title, tweaks->count,
                                             files.count == tweaks->count ? "workflows" : "places");
}

static void add_sentences(Arena *arena, Strings *all, const Strings *more)
{
    EACH (sentence, *more) {
        strings_add_once(arena, all, *sentence);
    }
}

static Suggestion describe(Arena *arena, const Choice *choice)
{
    const Tweak *first = choice->tweaks->items[0];
    Suggestion suggestion = {.lever = choice->bundle->lever->name,
                             .title = title_of(arena, choice->tweaks),
                             .standing = choice->bundle->standing,
                             .is_trade = choice->is_trade,
                             .builds_on_plan = choice->on_top_of != NULL};
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        suggestion.delta.metrics[i] = (Range){NAN, NAN, NAN};
    }
    suggestion.next_delta = suggestion.delta;
    add_sentences(arena, &suggestion.notes, &first->variant->notes);
    if (choice->tweaks->count > 1 && suggestion.notes.count > 0) {
        suggestion.notes.items[0] =
            arena_printf(arena, "In %s: %s", path_basename(first->proposal->file->path),
                         suggestion.notes.items[0]);
    }
    EACH (tweak, *choice->tweaks) {
        PUSH(arena, suggestion.sites, (Site){(*tweak)->variant->title, (*tweak)->proposal->place});
        add_sentences(arena, &suggestion.doubts, &(*tweak)->proof.doubts);
        add_sentences(arena, &suggestion.losses, &(*tweak)->proof.losses);
    }
    return suggestion;
}

/* A job on another runner keeps its times unless the history has it there. */
static void note_break_even(Arena *arena, const Forecast *after, Strings *notes)
{
    double hardest = NAN;
    EACH (change, after->runner_changes) {
        hardest = fmax(hardest, change->break_even_speed);
    }
    if (!isnan(hardest)) {
        add_note(arena, notes, "It breaks even at %.2f times the present speed.", hardest);
    }
}

static bool price(const Judge *judge, Arena *scratch, const Project *alone, Choice *choice)
{
    const Survey *survey = judge->survey;
    Arena *arena = survey->arena;
    const Project *earlier = choice->on_top_of;
    const Project *edited =
        earlier != NULL ? tweaks_apply(scratch, survey, earlier, choice->tweaks) : alone;
    const Forecast *before = earlier != NULL
                                 ? replay_forecast(scratch, judge->replay, earlier, NULL, NULL)
                                 : judge->baseline;
    const Forecast *after =
        edited != NULL ? replay_forecast(scratch, judge->replay, edited, NULL, NULL) : NULL;
    if (before == NULL || after == NULL) {
        return false;
    }
    Suggestion *suggestion = &choice->suggestion;
    suggestion->delta = forecast_delta(arena, before, after);
    EACH (wait, suggestion->delta.by_event) {
        wait->event = arena_strdup(arena, wait->event);
    }
    if (suggestion->standing == STANDING_REDUCED) {
        suggestion->missed = missed_failures(arena, before, after);
    }
    suggestion->evidence = evidence_of(scratch, survey, choice->tweaks);
    suggestion->next_delta = delta_to_come(survey, suggestion->delta, suggestion->evidence.factor);
    note_break_even(arena, after, &suggestion->notes);
    choice->gain = gain_between(choice->bundle->lever, judge_rate_forecast(judge, before),
                                judge_rate_forecast(judge, after));
    return true;
}

bool choice_price(const Judge *judge, Choice *choice)
{
    const Survey *survey = judge->survey;
    Arena *scratch = arena_create();
    choice->suggestion = describe(survey->arena, choice);
    const Project *alone = tweaks_apply(scratch, survey, judge->project, choice->tweaks);
    bool is_priced =
        alone != NULL && (!survey->has_history || price(judge, scratch, alone, choice));
    if (is_priced) {
        choice->suggestion.patch = arena_strdup(
            survey->arena, unified_diff_files(scratch, &judge->project->files, &alone->files));
    }
    arena_destroy(scratch);
    return is_priced;
}
