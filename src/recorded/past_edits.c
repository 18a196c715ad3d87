/* Finds the past edits and the runs on each side of them; then forecasts each from a copy of the
 * history that ends where the edit begins. */
#include "ciplan/recorded/past_edits.h"

#include "ciplan/recorded/backtest.h"
#include "ciplan/recorded/statement.h"

#include <math.h>

typedef struct {
    const Replay *replay;
    const Facts *facts;
    const double *weights; /* by arrival */
    bool *is_reported;     /* by workflow: it has runs that the options choose */
    int trials;            /* 0: as `diff` would choose */
} Scorer;

typedef struct {
    size_t index;    /* in Versions.on_default */
    bool *is_edited; /* by workflow */
    double from, at, until;
} Edit;

static const WorkflowVersion *version_at(const Facts *facts, int workflow_id, size_t index)
{
    return facts->workflows.items[workflow_id].on_default.items[index];
}

/* A workflow that the edit adds or removes has runs on one side only, and so no part in it. */
static Edit edit_at(Arena *arena, const Scorer *scorer, size_t index)
{
    const Facts *facts = scorer->facts;
    const Versions *versions = facts->options.versions;
    Edit edit = {index, NEW_ARRAY(arena, bool, facts->workflows.count), -INFINITY,
                 versions->on_default.items[index].since, INFINITY};
    for (int id = 0; id < (int)facts->workflows.count; id++) {
        const WorkflowVersion *before = version_at(facts, id, index - 1);
        const WorkflowVersion *after = version_at(facts, id, index);
        edit.is_edited[id] =
            scorer->is_reported[id] && before != NULL && after != NULL && before != after;
        for (size_t i = 1; edit.is_edited[id] && i < versions->on_default.count; i++) {
            double since = versions->on_default.items[i].since;
            if (version_at(facts, id, i) != version_at(facts, id, i - 1)) {
                edit.from = i < index ? fmax(edit.from, since) : edit.from;
                edit.until = i > index ? fmin(edit.until, since) : edit.until;
            }
        }
    }
    return edit;
}

typedef struct {
    size_t runs;
    double levels[RUN_MEASURE_COUNT];
    bool is_priced;
} EditSide;

/* A run that another version ran, as on a branch that lags behind, is on neither side. */
static EditSide side_of_edit(Arena *scratch, const Scorer *scorer, const Edit *edit, bool is_after)
{
    const Facts *facts = scorer->facts;
    EditSide side = {0};
    Spend spend = {0};
    Numbers waits = {0};
    double runs = 0;
    EACH (arrival, facts->arrivals) {
        double created = arrival->run->created_at;
        bool is_void = arrival->kind == ARRIVAL_VOID;
        if (!edit->is_edited[arrival->workflow_id] || !(arrival->run->has_jobs || is_void) ||
            !(is_after ? created >= edit->at && created < edit->until
                       : created >= edit->from && created < edit->at) ||
            arrival->version != version_at(facts, arrival->workflow_id, edit->index - !is_after) ||
            !replay_reports(scorer->replay, arrival)) {
            continue;
        }
        double weight = is_void ? 1 : scorer->weights[arrival - facts->arrivals.items];
        side.runs += arrival->first;
        runs += arrival->first ? weight : 0;
        for (int i = 0; i < arrival->fact_count; i++) {
            Spend part = spend_of_fact(facts, &arrival->facts[i]);
            spend_add(&spend, &part, weight);
        }
        double wait = arrival_recorded_wait(arrival);
        if (!isnan(wait)) {
            PUSH(scratch, waits, wait);
        }
    }
    side.levels[RUN_MINUTES] = spend.billed_minutes / runs;
    side.levels[RUN_COST] = spend.cost_usd / runs;
    side.levels[RUN_WAIT] = numbers_select(&waits, 0.5);
    side.is_priced = spend.unpriced_minutes == 0;
    return side;
}

/* The run as it stood at that moment; false if no attempt of it had ended. */
static bool rewind_run(RunRecord *run, double moment)
{
    int unfinished = run->last_attempt_at >= moment ? run->attempts : run->attempts + 1;
    for (size_t i = 0; i < run->job_count; i++) {
        const JobRecord *job = &run->jobs[i];
        if (job->attempt < unfinished && job->completed_at >= moment) {
            unfinished = job->attempt;
        }
    }
    bool had_jobs = run->job_count > 0;
    while (run->job_count > 0 && run->jobs[run->job_count - 1].attempt >= unfinished) {
        run->job_count--;
    }
    if (unfinished <= run->attempts) {
        run->attempts = unfinished - 1;
        run->conclusion = CONCLUSION_UNKNOWN;
        run->updated_at = run->last_attempt_at = NAN;
    }
    return run->created_at < moment && run->attempts > 0 && had_jobs == (run->job_count > 0);
}

/* Runs that tried the edit on its branch are left out too: they would give the answer away. */
static const History *history_before(Arena *arena, const Facts *facts, const Edit *edit)
{
    History *history = history_without_runs(arena, facts->history);
    history->until = edit->at;
    bool *ran_edit = NEW_ARRAY(arena, bool, facts->history->runs.count);
    EACH (arrival, facts->arrivals) {
        ran_edit[arrival->run - facts->history->runs.items] = arrival->version != NULL &&
                                                              arrival->version->since >= edit->at &&
                                                              edit->is_edited[arrival->workflow_id];
    }
    for (size_t i = 0; i < facts->history->runs.count; i++) {
        RunRecord run = facts->history->runs.items[i];
        if (!ran_edit[i] && rewind_run(&run, edit->at)) {
            PUSH(arena, history->runs, run);
        }
    }
    return history;
}

/* False if the edited workflows cannot be simulated. */
static bool forecast_edit(Arena *scratch, const Scorer *scorer, const Edit *edit, PastEdit *past)
{
    const Facts *facts = scorer->facts;
    Versions earlier = *facts->options.versions;
    earlier.on_default.count = edit->index;
    ReplayOptions options = *replay_options(scorer->replay);
    options.versions = &earlier;
    options.trials = scorer->trials;
    options.workflows = (Strings){0};
    for (int id = 0; id < (int)facts->workflows.count; id++) {
        if (edit->is_edited[id]) {
            PUSH(scratch, options.workflows,
                 version_at(facts, id, edit->index - 1)->workflow->path);
        }
    }
    const Project *before = earlier.on_default.items[edit->index - 1].project;
    const Project *after = earlier.on_default.items[edit->index].project;
    Diagnostics unheard = {.arena = scratch};
    Replay *replay =
        replay_open(scratch, before, history_before(scratch, facts, edit), &options, &unheard);
    const Forecast *unedited = replay_forecast(scratch, replay, before, NULL, NULL);
    const Forecast *edited = replay_forecast(scratch, replay, after, NULL, NULL);
    if (unedited == NULL || edited == NULL) {
        return false;
    }
    past->next = replay_next(replay, unedited, edited, (int)past->runs_after);
    past->figures[RUN_MINUTES].forecast = past->next.billed_minutes_per_run;
    past->figures[RUN_COST].forecast = past->next.cost_usd_per_run;
    past->figures[RUN_WAIT].forecast = past->next.wait_p50_seconds;
    /* The forecast holds the rent of machines, which is in no job's cost. */
    if (edited->machines_usd > 0) {
        past->figures[RUN_COST].naive = past->figures[RUN_COST].observed = NAN;
    }
    return !isnan(past->next.runs.mean);
}

static void add_edit(Arena *arena, const Scorer *scorer, size_t index, TrackRecord *record)
{
    Arena *scratch = arena_create();
    Edit edit = edit_at(scratch, scorer, index);
    PastEdit past = {.commit = scorer->facts->options.versions->on_default.items[index].commit,
                     .at = edit.at};
    for (int id = 0; id < (int)scorer->facts->workflows.count; id++) {
        if (edit.is_edited[id]) {
            PUSH(arena, past.workflows, version_at(scorer->facts, id, index)->workflow->path);
        }
    }
    if (past.workflows.count > 0) {
        EditSide before = side_of_edit(scratch, scorer, &edit, false);
        EditSide after = side_of_edit(scratch, scorer, &edit, true);
        past.runs_before = before.runs;
        past.runs_after = after.runs;
        for (RunMeasure measure = 0; measure < RUN_MEASURE_COUNT; measure++) {
            past.figures[measure].naive = before.levels[measure];
            past.figures[measure].observed = after.levels[measure];
        }
        if (before.runs >= EDIT_FEWEST_RUNS && after.runs >= EDIT_FEWEST_RUNS &&
            forecast_edit(scratch, scorer, &edit, &past)) {
            PUSH(arena, record->edits, past);
            record->of_bill = before.is_priced && after.is_priced ? record->of_bill : RUN_MINUTES;
        } else {
            record->thin_edits++;
        }
    }
    arena_destroy(scratch);
}

bool edit_figures_hold(const EditFigures *figures)
{
    const double rounding = 1e-6;
    return figures->observed >= figures->forecast.low - rounding &&
           figures->observed <= figures->forecast.high + rounding;
}

static EditScore score_of(const TrackRecord *record, RunMeasure measure)
{
    EditScore score = {0};
    EACH (edit, record->edits) {
        const EditFigures *figures = &edit->figures[measure];
        double error = relative_error(figures->observed, figures->forecast.mean);
        double naive_error = relative_error(figures->observed, figures->naive);
        if (figures->observed > 0 && !isnan(error + naive_error)) {
            score.edits++;
            score.held += edit_figures_hold(figures);
            score.error += fabs(error);
            score.naive_error += fabs(naive_error);
        }
    }
    score.error /= (double)score.edits;
    score.naive_error /= (double)score.edits;
    return score;
}

static int oldest_first(const void *a, const void *b)
{
    return ORDER(((const PastEdit *)a)->at, ((const PastEdit *)b)->at);
}

static const TrackRecord *newest_edits(Arena *arena, const Replay *replay, size_t most, int trials)
{
    const Facts *facts = replay_facts(replay);
    const Versions *versions = facts->options.versions;
    TrackRecord *record = NEW(arena, TrackRecord);
    record->has_versions = versions != NULL && versions->on_default.count > 0;
    record->of_bill = RUN_COST;
    Scorer scorer = {replay, facts, sample_weights(arena, facts),
                     NEW_ARRAY(arena, bool, facts->workflows.count), trials};
    EACH (arrival, facts->arrivals) {
        scorer.is_reported[arrival->workflow_id] |= replay_reports(replay, arrival);
    }
    for (size_t count = record->has_versions ? versions->on_default.count : 0;
         count > 1 && record->edits.count < most; count--) {
        double at = versions->on_default.items[count - 1].since;
        if (at > facts->history->from && at <= facts->history->until) {
            add_edit(arena, &scorer, count - 1, record);
        }
    }
    SORT(record->edits, oldest_first);
    for (RunMeasure measure = 0; measure < RUN_MEASURE_COUNT; measure++) {
        record->scores[measure] = score_of(record, measure);
    }
    record->of_bill = record->scores[RUN_COST].edits > 0 ? record->of_bill : RUN_MINUTES;
    return record;
}

const TrackRecord *track_record_of(Arena *arena, const Replay *replay, int trials)
{
    return newest_edits(arena, replay, SIZE_MAX, trials);
}

const TrackRecord *track_record_briefly(Arena *arena, const Replay *replay)
{
    /* A long history has few trials, and then pays for one edit alone. */
    enum { MOST_EDITS = 3, TRIALS_AN_EDIT = 80 };
    size_t affordable = 1 + (size_t)replay_options(replay)->trials / TRIALS_AN_EDIT;
    const TrackRecord *record =
        newest_edits(arena, replay, affordable < MOST_EDITS ? affordable : MOST_EDITS, KEPT_TRIALS);
    return record->edits.count > 0 ? record : NULL;
}
