/* What no sum can hold, from the first trial: traces, peaks, and the failures that would be missed.
 */
#include "ciplan/replay/stages.h"
#include "ciplan/replay/waits.h"

#include <math.h>

/* Enough runs to choose a typical one from, and few enough to keep whole. */
enum { MOST_CANDIDATES = 48 };

typedef struct {
    Trace trace;
    double wait;
    bool failed;
    int commit, flow;
} Candidate;

struct Closeup {
    Outcome *outcome;
    Arena *scratch;
    Waits waits;
    Numbers *starts, *ends;      /* by runner */
    Trace *traces;               /* by run, if asked for */
    size_t *commits, *runs_seen; /* by event */
    VEC(Candidate) candidates;
    Index failed_commits; /* on record */
    Index reached;        /* such a commit with each task that it still runs, or with a failure */
};

static uint64_t commit_key(const RunRecord *run)
{
    return run->head_sha != NULL ? hash_text(0, run->head_sha) : hash_mix(0, (uint64_t)run->id);
}

static void note_reached(Closeup *closeup, const ScenarioRun *info, const SimRun *run)
{
    const Scenario *scenario = closeup->outcome->ledger->scenario;
    uint64_t commit = commit_key(info->run);
    if (index_get(&closeup->failed_commits, commit) == NONE) {
        return;
    }
    for (const Work *work = run->works; work < run->works + run->work_count; work++) {
        bool still_fails = work->result == RESULT_FAILURE && !work->leg->is_call;
        if (still_fails || (work == run->works && work->cause != CAUSE_NONE)) {
            index_put(closeup->scratch, &closeup->reached, (uintptr_t)info->own, 0);
        }
        if (work->leg->is_call || work->result == RESULT_SKIPPED) {
            continue;
        }
        const Role *role = &scenario->roles.items[work->row];
        index_put(closeup->scratch, &closeup->reached, hash_mix(commit, (uint64_t)role->task), 0);
        for (size_t i = 0; role->reshard != NULL && i < role->reshard->tasks.count; i++) {
            index_put(closeup->scratch, &closeup->reached,
                      hash_mix(commit, (uint64_t)role->reshard->tasks.items[i]), 0);
        }
    }
}

static void count_missed(const Closeup *closeup, const Arrival *arrival)
{
    const Facts *facts = closeup->outcome->ledger->scenario->facts;
    Forecast *forecast = closeup->outcome->forecast;
    Strings catchers = {0};
    bool caught = index_get(&closeup->reached, (uintptr_t)arrival) != NONE;
    for (const Fact *fact = arrival->facts; fact < arrival->facts + arrival->fact_count; fact++) {
        if (fact_broke(fact) && fact->job != NONE) {
            PUSH(closeup->scratch, catchers, fact->record->name);
            uint64_t key = hash_mix(commit_key(arrival->run), (uint64_t)fact->task);
            caught = caught || index_get(&closeup->reached, key) != NONE;
        }
    }
    if (catchers.count == 0 ||
        !reports_arrival(closeup->outcome->ledger->options, facts, arrival)) {
        return;
    }
    forecast->failed_runs++;
    if (!caught) {
        PUSH(closeup->outcome->arena, forecast->missed_runs, arrival->run);
    }
    for (size_t i = 0; !caught && i < catchers.count; i++) {
        strings_add_once(closeup->outcome->arena, &forecast->missed_by, catchers.items[i]);
    }
}

void closeup_look(Closeup *closeup, const SimRun *run)
{
    Arena *arena = closeup->outcome->arena;
    const Ledger *ledger = closeup->outcome->ledger;
    const ScenarioRun *info = &ledger->scenario->runs.items[run->arrival];
    for (const Work *work = run->works; work < run->works + run->work_count; work++) {
        if (work->started) {
            PUSH(closeup->scratch, closeup->starts[work->runner], work->start);
            PUSH(closeup->scratch, closeup->ends[work->runner], work->end);
        }
    }
    note_reached(closeup, info, run);
    if (closeup->traces != NULL && ledger->runs[run->arrival].reported) {
        trace_add_run(arena, &closeup->traces[run->arrival], ledger->scenario, run);
    }
    int commit = ledger->runs[run->arrival].commit;
    if (commit == NONE) {
        return;
    }
    waits_add_run(&closeup->waits, run);
    Candidate candidate = {.wait = run_wait(ledger, run),
                           .failed = run->works[0].result == RESULT_FAILURE,
                           .commit = commit,
                           .flow = info->flow};
    int event = ledger->commits.items[commit].event;
    /* Odd, so that two workflows that take turns are both seen. */
    size_t stride = closeup->commits[event] / MOST_CANDIDATES | 1U;
    if (!isnan(candidate.wait) && closeup->runs_seen[event]++ % stride == 0) {
        trace_add_run(arena, &candidate.trace, ledger->scenario, run);
        PUSH(closeup->scratch, closeup->candidates, candidate);
    }
}

static bool is_of_event(const Ledger *ledger, size_t commit, const EventWait *wait)
{
    return wait != NULL &&
           text_equal(ledger->events.items[ledger->commits.items[commit].event], wait->event);
}

static bool ends_its_commits_wait(const Closeup *closeup, const Candidate *candidate)
{
    const Waits *waits = &closeup->waits;
    const CommitState *commit = &waits->commits[candidate->commit];
    int role = waits->paths.items[commit->path_from].role;
    return waits->ledger->scenario->roles.items[role].flow == candidate->flow;
}

/* A commit waits for its slowest workflow, so the run to show is the one nearest to that wait. */
static void choose_typical(const Closeup *closeup, const EventWait *headline)
{
    double median = headline->wait_p50_seconds.mean;
    double least = INFINITY;
    EACH (candidate, closeup->candidates) {
        /* A failure cuts a run short, so that two such pictures would not compare. */
        double distance = fabs(candidate->wait - median) + (candidate->failed ? median / 2 : 0);
        distance += ends_its_commits_wait(closeup, candidate) ? 0 : median;
        if (distance < least &&
            is_of_event(closeup->outcome->ledger, (size_t)candidate->commit, headline)) {
            least = distance;
            closeup->outcome->forecast->typical_run = candidate->trace;
        }
    }
}

void closeup_finish(Closeup *closeup)
{
    Outcome *outcome = closeup->outcome;
    const Ledger *ledger = outcome->ledger;
    const Scenario *scenario = ledger->scenario;
    Forecast *forecast = outcome->forecast;
    const EventWait *headline = totals_headline(&forecast->totals);
    if (headline != NULL) {
        choose_typical(closeup, headline);
    }
    outcome->peaks = NEW_ARRAY(outcome->arena, int, scenario->runners.list.count);
    for (size_t i = 0; i < scenario->runners.list.count; i++) {
        outcome->peaks[i] = numbers_peak(&closeup->starts[i], &closeup->ends[i]);
    }
    for (size_t i = 0; closeup->traces != NULL && i < scenario->runs.count; i++) {
        EACH (row, closeup->traces[i]) {
            PUSH(outcome->arena, forecast->trace, *row);
        }
    }
    for (size_t i = 0; i < ledger->commits.count; i++) {
        double wait = waits_of_commit(&closeup->waits, i);
        if (!isnan(wait) && is_of_event(ledger, i, headline)) {
            PUSH(outcome->arena, forecast->waits, wait);
        }
    }
    EACH (arrival, scenario->facts->arrivals) {
        if (arrival->failed && arrival->first) {
            count_missed(closeup, arrival);
        }
    }
    arena_destroy(closeup->scratch);
}

Closeup *closeup_begin(Outcome *outcome)
{
    const Ledger *ledger = outcome->ledger;
    const Scenario *scenario = ledger->scenario;
    Arena *scratch = arena_create();
    Closeup *closeup = NEW(scratch, Closeup);
    *closeup = (Closeup){
        .outcome = outcome,
        .scratch = scratch,
        .waits = waits_create(scratch, ledger),
        .starts = NEW_ARRAY(scratch, Numbers, scenario->runners.list.count),
        .ends = NEW_ARRAY(scratch, Numbers, scenario->runners.list.count),
        .traces = ledger->options->trace ? NEW_ARRAY(scratch, Trace, scenario->runs.count) : NULL,
        .commits = NEW_ARRAY(scratch, size_t, ledger->events.count),
        .runs_seen = NEW_ARRAY(scratch, size_t, ledger->events.count)};
    EACH (commit, ledger->commits) {
        closeup->commits[commit->event]++;
    }
    EACH (arrival, scenario->facts->arrivals) {
        if (arrival->failed && arrival->first) {
            index_put(scratch, &closeup->failed_commits, commit_key(arrival->run), 0);
        }
    }
    return closeup;
}
