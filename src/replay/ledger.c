#include "ciplan/replay/ledger.h"

#include <math.h>
#include <string.h>

bool reports_workflow(const ReplayOptions *options, const Facts *facts, int workflow_id,
                      const Workflow *workflow)
{
    const char *former = (size_t)workflow_id < facts->workflows.count
                             ? facts->workflows.items[workflow_id].path
                             : NULL;
    return options->workflows.count == 0 ||
           (former != NULL && strings_contain(&options->workflows, former)) ||
           (workflow != NULL && strings_contain(&options->workflows, workflow->path));
}

static bool reports_run(const ReplayOptions *options, const RunRecord *run)
{
    bool of_event =
        options->event == NULL || run->event == NULL || text_equal(run->event, options->event);
    return of_event && (options->report_from == 0 || run->created_at >= options->report_from);
}

bool reports_arrival(const ReplayOptions *options, const Facts *facts, const Arrival *arrival)
{
    return reports_run(options, arrival->run) &&
           reports_workflow(options, facts, arrival->workflow_id, NULL);
}

bool ledger_reports_leg(const Ledger *ledger, const ScenarioLeg *scenario_leg)
{
    const Scenario *scenario = ledger->scenario;
    const Workflow *workflow =
        scenario_leg->job != NONE ? scenario->jobs.items[scenario_leg->job].workflow : NULL;
    return reports_workflow(ledger->options, scenario->facts, scenario_leg->workflow_id, workflow);
}

static const char *event_name(const RunRecord *run)
{
    return run->event != NULL ? run->event : "unknown";
}

static int commit_of(Ledger *ledger, Arena *arena, Commits *events, const ScenarioRun *run)
{
    int commit = event_number(events, run->run, run->created, run->workflow_id);
    if ((size_t)commit == ledger->commits.count) {
        int event = 0;
        while (strcmp(ledger->events.items[event], event_name(run->run)) != 0) {
            event++;
        }
        PUSH(arena, ledger->commits, (Commit){event, run->created});
    }
    ledger->commits.items[commit].created =
        fmin(ledger->commits.items[commit].created, run->created);
    return commit;
}

static void enter_runs(Ledger *ledger, Arena *arena, Arena *scratch)
{
    const Scenario *scenario = ledger->scenario;
    Index last_on_branch = {0};
    for (int i = 0; i < (int)scenario->runs.count; i++) {
        const ScenarioRun *run = &scenario->runs.items[i];
        bool reported =
            reports_run(ledger->options, run->run) &&
            reports_workflow(ledger->options, scenario->facts, run->workflow_id, run->workflow);
        if (reported && run->first) {
            PUSH(arena, ledger->run_times, run->at);
        }
        ledger->runs[i] = (RunEntry){reported, NONE, (int)ledger->run_times.count - 1, INFINITY};
        if (!run->first) {
            continue;
        }
        uint64_t branch = hash_mix(run_branch_key(run->run), (uint64_t)run->workflow_id);
        int last = index_get(&last_on_branch, branch);
        if (last != NONE) {
            ledger->runs[last].superseded_at = run->at;
        }
        index_put(scratch, &last_on_branch, branch, i);
        if (reported) {
            strings_add_once(arena, &ledger->events, event_name(run->run));
        }
    }
    strings_sort(&ledger->events);
    Commits events = {.arena = scratch};
    for (size_t i = 0; i < scenario->runs.count; i++) {
        if (ledger->runs[i].reported && scenario->runs.items[i].first) {
            ledger->runs[i].commit = commit_of(ledger, arena, &events, &scenario->runs.items[i]);
        }
    }
}

Ledger ledger_open(Arena *arena, const Scenario *scenario, const ReplayOptions *options)
{
    Ledger ledger = {.scenario = scenario,
                     .options = options,
                     .runs = NEW_ARRAY(arena, RunEntry, scenario->runs.count),
                     .required = NEW_ARRAY(arena, bool, scenario->legs.count),
                     .rates = NEW_ARRAY(arena, uint64_t, scenario->runners.list.count)};
    Arena *scratch = arena_create();
    enter_runs(&ledger, arena, scratch);
    arena_destroy(scratch);
    for (size_t i = 0; i < scenario->legs.count; i++) {
        ledger.required[i] =
            strings_contain(&options->required_checks, scenario->legs.items[i].name);
    }
    for (size_t i = 0; i < scenario->runners.list.count; i++) {
        double price = scenario->runners.list.items[i].price.usd_per_minute;
        ledger.rates[i] = price > 0 ? (uint64_t)llround(price * COST_UNITS_PER_USD / 60) : 0;
    }
    EACH (arrival, scenario->void_runs) {
        ledger.void_runs +=
            (*arrival)->first && reports_arrival(options, scenario->facts, *arrival);
    }
    return ledger;
}
