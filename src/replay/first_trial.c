/* What no sum can hold, from the first trial: traces, peaks, and the failures that would be missed.
 */
#include "ciplan/replay/record.h"
#include "ciplan/replay/stages.h"
#include "ciplan/replay/waits.h"

#include <math.h>

/* Enough runs to choose a typical one from, and few enough to keep whole. */
enum { MOST_CANDIDATES = 48 };

typedef struct {
    Trace trace;
    double wait;
    bool failed;
    int commit, workflow_id;
} Candidate;

struct FirstTrial {
    Replayed *replayed;
    Arena *scratch;
    Waits waits;
    Numbers *starts, *ends;      /* by runner */
    Trace *traces;               /* by run, if asked for */
    size_t *commits, *runs_seen; /* by event */
    VEC(Candidate) candidates;
    Index failed_commits; /* on record */
    Index reached; /* such a commit with each recorded leg that it still runs, or with a failure */
};

static void note_reached(FirstTrial *first_trial, const ScenarioRun *info, const SimRun *run)
{
    const Scenario *scenario = first_trial->replayed->ledger->scenario;
    uint64_t commit = (uint64_t)info->commit;
    if (index_get(&first_trial->failed_commits, commit) == NONE) {
        return;
    }
    for (const Work *work = run->works; work < run->works + run->work_count; work++) {
        /* A failure that is only drawn would make the count follow the seed. */
        bool still_fails = work->result == RESULT_FAILURE && !work->leg->is_call && !work->echoes &&
                           isinf(work->known_seconds);
        if (still_fails || (work == run->works && work->cause != CAUSE_NONE)) {
            index_put(first_trial->scratch, &first_trial->reached, (uintptr_t)info->own, 0);
        }
        if (work->leg->is_call || work->result == RESULT_SKIPPED) {
            continue;
        }
        /* One whose steps changed catches a failure only if it still fails. */
        const ScenarioLeg *leg = &scenario->legs.items[work->row];
        const int *ids = leg->split != NULL ? leg->split->legs.items : &leg->leg_id;
        size_t count = leg->split != NULL ? leg->split->legs.count
                                          : leg->leg_id != NONE &&
                                                (leg->rework == NULL || work->cause != CAUSE_NONE);
        for (size_t i = 0; i < count; i++) {
            index_put(first_trial->scratch, &first_trial->reached,
                      hash_mix(commit, (uint64_t)scenario->facts->legs.items[ids[i]].stable_id), 0);
        }
    }
}

static void count_missed(const FirstTrial *first_trial, const Arrival *arrival)
{
    const Facts *facts = first_trial->replayed->ledger->scenario->facts;
    Forecast *forecast = first_trial->replayed->forecast;
    Strings catchers = {0};
    bool caught = index_get(&first_trial->reached, (uintptr_t)arrival) != NONE;
    bool cut_others = false;
    for (const Fact *fact = arrival->facts; fact < arrival->facts + arrival->fact_count; fact++) {
        uint64_t key = hash_mix((uint64_t)arrival->commit,
                                (uint64_t)facts->legs.items[fact->leg_id].stable_id);
        bool still_runs = index_get(&first_trial->reached, key) != NONE;
        if (fact_broke(fact) && fact->instance != NONE) {
            PUSH(first_trial->scratch, catchers, fact->record->name);
            caught |= still_runs;
        }
        cut_others |= still_runs && fact->state == FACT_CUT;
    }
    if (catchers.count == 0 ||
        !reports_arrival(first_trial->replayed->ledger->options, facts, arrival)) {
        return;
    }
    forecast->failed_runs++;
    forecast->undecided_runs += !caught && cut_others;
    if (!caught && !cut_others) {
        PUSH(first_trial->replayed->arena, forecast->missed_runs, arrival->run);
    }
    for (size_t i = 0; !caught && i < catchers.count; i++) {
        strings_add_once(first_trial->replayed->arena, &forecast->missed_by, catchers.items[i]);
    }
}

void first_trial_look(FirstTrial *first_trial, const SimRun *run)
{
    Arena *arena = first_trial->replayed->arena;
    const Ledger *ledger = first_trial->replayed->ledger;
    const ScenarioRun *info = &ledger->scenario->runs.items[run->arrival];
    for (const Work *work = run->works; work < run->works + run->work_count; work++) {
        if (work->started) {
            PUSH(first_trial->scratch, first_trial->starts[work->runner], work->start);
            PUSH(first_trial->scratch, first_trial->ends[work->runner], work->end);
        }
    }
    note_reached(first_trial, info, run);
    if (first_trial->traces != NULL && ledger->runs[run->arrival].reported) {
        trace_add_run(arena, &first_trial->traces[run->arrival], ledger->scenario, run);
    }
    int commit = ledger->runs[run->arrival].commit;
    if (commit == NONE) {
        return;
    }
    waits_add_run(&first_trial->waits, run);
    Candidate candidate = {.wait = run_wait(ledger, run),
                           .failed = run->works[0].result == RESULT_FAILURE,
                           .commit = commit,
                           .workflow_id = info->workflow_id};
    int event = ledger->commits.items[commit].event;
    /* Odd, so that two workflows that take turns are both seen. */
    size_t stride = first_trial->commits[event] / MOST_CANDIDATES | 1U;
    if (!isnan(candidate.wait) && first_trial->runs_seen[event]++ % stride == 0) {
        trace_add_run(arena, &candidate.trace, ledger->scenario, run);
        PUSH(first_trial->scratch, first_trial->candidates, candidate);
    }
}

static bool is_of_event(const Ledger *ledger, size_t commit, const EventWait *wait)
{
    return wait != NULL &&
           text_equal(ledger->events.items[ledger->commits.items[commit].event], wait->event);
}

static bool ends_its_commits_wait(const FirstTrial *first_trial, const Candidate *candidate)
{
    const Waits *waits = &first_trial->waits;
    const CommitState *commit = &waits->commits[candidate->commit];
    int scenario_leg = waits->paths.items[commit->path_from].scenario_leg;
    return waits->ledger->scenario->legs.items[scenario_leg].workflow_id == candidate->workflow_id;
}

/* A commit waits for its slowest workflow, so the run to show is the one nearest to that wait. */
static void choose_typical(const FirstTrial *first_trial, const EventWait *headline)
{
    double median = headline->wait_p50_seconds.mean;
    double least = INFINITY;
    EACH (candidate, first_trial->candidates) {
        /* A failure cuts a run short, so that two such pictures would not compare. */
        double distance = fabs(candidate->wait - median) + (candidate->failed ? median / 2 : 0);
        distance += ends_its_commits_wait(first_trial, candidate) ? 0 : median;
        if (distance < least &&
            is_of_event(first_trial->replayed->ledger, (size_t)candidate->commit, headline)) {
            least = distance;
            first_trial->replayed->forecast->typical_run = candidate->trace;
        }
    }
}

/* record_play lists a run's facts in their order, after the run itself. */
static void keep_commit_wait(const FirstTrial *first_trial, size_t index, double seconds)
{
    Replayed *replayed = first_trial->replayed;
    const Ledger *ledger = replayed->ledger;
    const CommitState *state = &first_trial->waits.commits[index];
    CommitWait wait = {.event = ledger->events.items[ledger->commits.items[index].event],
                       .created = ledger->commits.items[index].created,
                       .seconds = seconds,
                       .arrival = ledger->scenario->runs.items[state->run].own};
    const PathStep *path = first_trial->waits.paths.items + state->path_from;
    for (const PathStep *step = path; step < path + state->path_count; step++) {
        PUSH(replayed->arena, wait.path,
             (AwaitedJob){&wait.arrival->facts[step->work - 1], step->seconds});
    }
    PUSH(replayed->arena, replayed->forecast->commit_waits, wait);
}

void first_trial_finish(FirstTrial *first_trial)
{
    Replayed *replayed = first_trial->replayed;
    const Ledger *ledger = replayed->ledger;
    const Scenario *scenario = ledger->scenario;
    Forecast *forecast = replayed->forecast;
    const EventWait *headline = totals_headline(&forecast->totals);
    if (headline != NULL) {
        choose_typical(first_trial, headline);
    }
    replayed->peaks = NEW_ARRAY(replayed->arena, int, scenario->runners.list.count);
    for (size_t i = 0; i < scenario->runners.list.count; i++) {
        replayed->peaks[i] = numbers_peak(&first_trial->starts[i], &first_trial->ends[i]);
    }
    for (size_t i = 0; first_trial->traces != NULL && i < scenario->runs.count; i++) {
        EACH (row, first_trial->traces[i]) {
            PUSH(replayed->arena, forecast->trace, *row);
        }
    }
    for (size_t i = 0; i < ledger->commits.count; i++) {
        double wait = waits_of_commit(&first_trial->waits, i);
        if (!isnan(wait) && is_of_event(ledger, i, headline)) {
            PUSH(replayed->arena, forecast->waits, wait);
        }
        if (!isnan(wait) && scenario->is_record) {
            keep_commit_wait(first_trial, i, wait);
        }
    }
    EACH (arrival, scenario->facts->arrivals) {
        if (arrival->failed && arrival->first) {
            count_missed(first_trial, arrival);
        }
    }
    arena_destroy(first_trial->scratch);
}

FirstTrial *first_trial_begin(Replayed *replayed)
{
    const Ledger *ledger = replayed->ledger;
    const Scenario *scenario = ledger->scenario;
    Arena *scratch = arena_create();
    FirstTrial *first_trial = NEW(scratch, FirstTrial);
    *first_trial = (FirstTrial){
        .replayed = replayed,
        .scratch = scratch,
        .waits = waits_create(scratch, ledger),
        .starts = NEW_ARRAY(scratch, Numbers, scenario->runners.list.count),
        .ends = NEW_ARRAY(scratch, Numbers, scenario->runners.list.count),
        .traces = ledger->options->trace ? NEW_ARRAY(scratch, Trace, scenario->runs.count) : NULL,
        .commits = NEW_ARRAY(scratch, size_t, ledger->events.count),
        .runs_seen = NEW_ARRAY(scratch, size_t, ledger->events.count)};
    EACH (commit, ledger->commits) {
        first_trial->commits[commit->event]++;
    }
    EACH (arrival, scenario->facts->arrivals) {
        if (arrival->failed && arrival->first) {
            index_put(scratch, &first_trial->failed_commits, (uint64_t)arrival->commit, 0);
        }
    }
    return first_trial;
}
