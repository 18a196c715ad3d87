/* Says what a forecast guessed. */
#include "ciplan/base/clock.h"
#include "ciplan/model/estimate.h"
#include "ciplan/replay/stages.h"

#include <math.h>
#include <string.h>

enum { MOST_NAMES = 2 };

#define ASSUME(outcome, ...)                                                                       \
    strings_add_once((outcome)->arena, &(outcome)->forecast->assumptions,                          \
                     arena_printf((outcome)->arena, __VA_ARGS__))

static const char *listed(Arena *arena, const Strings *names)
{
    return strings_quoted(arena, names, MOST_NAMES);
}

static const char *runs_counted(Arena *arena, size_t count)
{
    return arena_printf(arena, "%zu run%s", count, count == 1 ? "" : "s");
}

/* The jobs that ran, by what their times rest on. */
typedef struct {
    Strings by_default, by_siblings, by_metrics, completed, unbounded, one_leg;
    uint64_t billed_seconds, lower_bound_seconds;
} Guesses;

static Strings *list_for(Guesses *guesses, const Scenario *scenario, const Role *role,
                         const RoleSums *sums)
{
    const Task *task = role->task != NONE ? &scenario->facts->tasks.items[role->task] : NULL;
    if (!isnan(role->fixed_seconds) || !isnan(role->fails_after_seconds)) {
        return NULL;
    }
    if (role->reshard != NULL) {
        return sums->lower_bound_seconds > 0 ? &guesses->unbounded : NULL;
    }
    if (task != NULL && task->executions > 0) {
        if (sums->lower_bound_seconds > 0) {
            return &guesses->unbounded;
        }
        return sums->guesses > 0 ? &guesses->completed : NULL;
    }
    if (role->estimate.origin == ORIGIN_DEFAULT) {
        return &guesses->by_default;
    }
    return role->estimate.origin == ORIGIN_TYPICAL ? &guesses->by_metrics : &guesses->by_siblings;
}

static void assume_times(const Outcome *outcome)
{
    const Scenario *scenario = outcome->ledger->scenario;
    Arena *arena = outcome->arena;
    Guesses guesses = {0};
    for (size_t i = 0; i < scenario->roles.count; i++) {
        const Role *role = &scenario->roles.items[i];
        const RoleSums *sums = &outcome->sums.roles[i];
        Strings *list =
            sums->usage.executions > 0 ? list_for(&guesses, scenario, role, sums) : NULL;
        const char *job = scenario->parts.items[role->part].job->path;
        if (list != NULL) {
            strings_add_once(arena, list, list == &guesses.by_siblings ? role->name : job);
        }
        if (role->is_pattern && sums->usage.executions > 0) {
            strings_add_once(arena, &guesses.one_leg, job);
        }
        guesses.billed_seconds += sums->usage.billed_seconds;
        guesses.lower_bound_seconds += sums->lower_bound_seconds;
    }
    outcome->forecast->lower_bound_minutes =
        outcome_mean(outcome, guesses.lower_bound_seconds) / MINUTE_SECONDS;
    enum { NOTABLE_PART = 100 };
    outcome->forecast->at_least =
        guesses.lower_bound_seconds * NOTABLE_PART > guesses.billed_seconds;
    const struct {
        const Strings *names;
        const char *text;
    } sentences[] = {
        {&guesses.by_default, "With nothing to go on, 5 minutes and a pass are guessed for"},
        {&guesses.one_leg, "The number of jobs is not known, and at least one is counted, for"},
        {&guesses.by_siblings, "Times are estimated from sibling legs for"},
        {&guesses.by_metrics, "Average times from GitHub's metrics stand in for"},
        {&guesses.completed,
         "Where a job was cancelled or did not run, its time is drawn from like runs:"},
        {&guesses.unbounded,
         "No run shows how much longer it would have gone on, so the time is \"at least\" for"},
    };
    for (size_t i = 0; i < COUNT_OF(sentences); i++) {
        if (sentences[i].names->count > 0) {
            ASSUME(outcome, "%s %s.", sentences[i].text, listed(arena, sentences[i].names));
        }
    }
}

static bool gate_was_seen(const Facts *facts, int family)
{
    EACH (job, facts->jobs) {
        if (job->family == family && job->gates_open + job->gates_shut > 0) {
            return true;
        }
    }
    return false;
}

static void assume_shards(const Outcome *outcome, const Part *part)
{
    const Scenario *scenario = outcome->ledger->scenario;
    bool setup_known = true;
    EACH (role, scenario->roles) {
        if (&scenario->parts.items[role->part] == part && role->reshard != NULL) {
            setup_known = setup_known && !isnan(role->reshard->setup_seconds);
        }
    }
    ASSUME(outcome,
           "The shard axis of \"%s\" is %s\"%s\": the work of %d is split over %d, and each "
           "repeats the set-up%s.",
           part->job->path, part->axis.guessed ? "guessed to be " : "",
           part->axis.name + strspn(part->axis.name, "/"), part->old_axis.count, part->axis.count,
           setup_known ? "" : ", which no step times show (0 to 40% of a shard is drawn)");
}

static void assume_parts(const Outcome *outcome)
{
    const Ledger *ledger = outcome->ledger;
    const Scenario *scenario = ledger->scenario;
    Arena *arena = outcome->arena;
    Strings both_ways = {0};
    Strings unknown = {0};
    Strings out_of_reach = {0};
    EACH (part, scenario->parts) {
        if (!reports_flow(ledger->options, scenario->facts, part->flow, part->workflow)) {
            continue;
        }
        if (part->unknown.count > 0 &&
            (part->newly_unknown || !gate_was_seen(scenario->facts, part->family))) {
            strings_add_once(arena, &both_ways, part->job->path);
            EACH (path, part->unknown) {
                strings_add_once(arena, &unknown, *path);
            }
        }
        if (part->job->job->uses != NULL && part->job->job->callee == NULL) {
            strings_add_once(arena, &out_of_reach, part->job->path);
        }
        if (part->resharded && part->job->job->uses == NULL) {
            assume_shards(outcome, part);
        }
    }
    if (both_ways.count > 0) {
        ASSUME(outcome,
               "The condition of %s rests on %s, which no run shows, so it is simulated both ways; "
               "--context settles it.",
               listed(arena, &both_ways), listed(arena, &unknown));
    }
    if (out_of_reach.count > 0) {
        ASSUME(outcome,
               "The workflow that %s calls is out of reach, so its jobs follow the history.",
               listed(arena, &out_of_reach));
    }
    if (scenario->has_unknown_group) {
        ASSUME(outcome, "A concurrency rule rests on something unknown: it follows the history, "
                        "and where that is silent there is one group a branch.");
    }
}

static void assume_traffic(const Outcome *outcome)
{
    const Scenario *scenario = outcome->ledger->scenario;
    const Facts *facts = scenario->facts;
    const Traffic *traffic = &scenario->traffic;
    Arena *arena = outcome->arena;
    size_t drawn = 0;
    for (size_t i = 0; i < scenario->runs.count; i++) {
        const ScenarioRun *run = &scenario->runs.items[i];
        drawn += outcome->ledger->runs[i].reported && run->first && run->own != NULL &&
                 run->source == NULL && run->peers != NULL;
    }
    if (facts->made_up) {
        ASSUME(outcome, "With no recorded runs, one run of each workflow is simulated.");
        return;
    }
    if (drawn > 0) {
        ASSUME(outcome, "Like runs are drawn whole for %s listed without jobs.",
               runs_counted(arena, drawn));
    }
    if (traffic->dropped > 0) {
        ASSUME(outcome, "The triggers would not start %s of the history.",
               runs_counted(arena, traffic->dropped));
    }
    if (traffic->added > 0) {
        ASSUME(outcome,
               "New triggers bring %s, going by their cron or by the events of the other runs.",
               runs_counted(arena, traffic->added));
    }
    outcome->forecast->unjudged_runs = traffic->unjudged;
    if (traffic->unjudged > 0) {
        ASSUME(outcome,
               "For %s, neither the history nor git shows what a changed filter would do; they are "
               "taken to start as they did.",
               runs_counted(arena, traffic->unjudged));
    }
}

static void assume_delays(const Outcome *outcome)
{
    const Facts *facts = outcome->ledger->scenario->facts;
    const Settings *settings = facts->options.settings;
    const Cancellations *cancelled = outcome->forecast->cancelled;
    if (!facts->start_learned && isnan(settings->start_seconds)) {
        ASSUME(outcome, "No start times are recorded, so a job waits %s for its runner.",
               duration_format(outcome->arena, facts->start_seconds));
    }
    bool stops_jobs =
        cancelled[CAUSE_FAIL_FAST].billed_minutes + cancelled[CAUSE_CONCURRENCY].billed_minutes > 0;
    if (stops_jobs && !facts->cancel_learned && isnan(settings->cancel_seconds)) {
        ASSUME(outcome, "A cancelled job takes %s to stop, where its record does not say.",
               duration_format(outcome->arena, facts->cancel_seconds));
    }
}

static void assume_pools(const Outcome *outcome)
{
    const Scenario *scenario = outcome->ledger->scenario;
    const Facts *facts = scenario->facts;
    const GithubPlan *plan = facts->options.settings->plan;
    if (plan != NULL) {
        ASSUME(outcome,
               "The %s plan's caps of %d jobs at once, %d on macOS, know nothing of the account's "
               "other repositories.",
               plan->name, plan->max_jobs, plan->max_macos_jobs);
    }
    EACH (capacity, facts->capacities) {
        if (capacity >= facts->capacities.items + facts->given_capacities) {
            ASSUME(outcome, "\"%s\" is taken to have had %d runners, its recorded peak.",
                   capacity->label, capacity->capacity);
        }
    }
}

static void assume_prices(const Outcome *outcome)
{
    Strings unpriced = {0};
    EACH (runner, outcome->forecast->runners) {
        if (runner->labels == NULL) {
            ASSUME(outcome, "Some jobs' runners are not known, so their minutes have no price; "
                            "they are not free.");
        } else if (isnan(runner->price.usd_per_minute)) {
            PUSH(outcome->arena, unpriced, runner->labels);
        } else if (runner->price.caveat != NULL) {
            ASSUME(outcome, "%s", runner->price.caveat);
        }
    }
    if (unpriced.count > 0) {
        ASSUME(outcome,
               "No price is known for %s; those minutes are not free: give one under \"runners\" "
               "in .github/ciplan.yml.",
               listed(outcome->arena, &unpriced));
    }
}

void assumptions_fill(const Outcome *outcome)
{
    const Scenario *scenario = outcome->ledger->scenario;
    const Facts *facts = scenario->facts;
    if (!scenario->is_record) {
        assume_times(outcome);
        assume_parts(outcome);
        assume_traffic(outcome);
        assume_delays(outcome);
        assume_pools(outcome);
    }
    assume_prices(outcome);
    if (facts->history->unfinished_runs > 0) {
        ASSUME(outcome, "Left out as not finished: %s.",
               runs_counted(outcome->arena, facts->history->unfinished_runs));
    }
}
