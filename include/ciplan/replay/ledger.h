/* What counting a scenario's trials needs to know beforehand. All threads share it. */
#ifndef CIPLAN_REPLAY_LEDGER_H
#define CIPLAN_REPLAY_LEDGER_H

#include "ciplan/replay/replay.h"
#include "ciplan/scenario/scenario.h"

typedef struct {
    bool reported;
    int commit;           /* NONE for a re-run, and for a run that is not reported */
    int place;            /* of the last reported first attempt up to it, among those; or NONE */
    double superseded_at; /* by the next run of its workflow and branch; INFINITY if never */
} RunEntry;

/* The runs that one event started. */
typedef struct {
    int event;
    double created;
} Commit;

typedef struct {
    const Scenario *scenario;
    const ReplayOptions *options;
    RunEntry *runs; /* as the scenario's */
    VEC(Commit) commits;
    Numbers run_times; /* of the reported first attempts */
    Strings events;    /* sorted */
    bool *required;    /* by leg */
    uint64_t *rates;   /* by runner: the cost of a billed second, in COST_UNITS_PER_USD */
    size_t void_runs;
} Ledger;

/* A ten-millionth of a dollar a minute, for a second. */
static const double COST_UNITS_PER_USD = 60 * 1e7;

Ledger ledger_open(Arena *arena, const Scenario *scenario, const ReplayOptions *options);

/* `workflow` is the workflow's file as it is now, or NULL. */
bool reports_workflow(const ReplayOptions *options, const Facts *facts, int workflow_id,
                      const Workflow *workflow);
bool reports_arrival(const ReplayOptions *options, const Facts *facts, const Arrival *arrival);
bool ledger_reports_leg(const Ledger *ledger, const ScenarioLeg *scenario_leg);

#endif
