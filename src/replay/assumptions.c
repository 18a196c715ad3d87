/* Says what a forecast guessed. */
#include "ciplan/base/clock.h"
#include "ciplan/explain/estimate.h"
#include "ciplan/replay/stages.h"

#include <math.h>
#include <string.h>

enum { MOST_NAMES = 2 };

#define ASSUME(replayed, ...)                                                                      \
    strings_add_once((replayed)->arena, &(replayed)->forecast->assumptions,                        \
                     arena_printf((replayed)->arena, __VA_ARGS__))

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
    Strings by_default, as_brief, by_siblings, by_metrics, completed, unbounded, one_leg;
    uint64_t billed_seconds, lower_bound_seconds;
} Guesses;

static Strings *list_for(Guesses *guesses, const Scenario *scenario,
                         const ScenarioLeg *scenario_leg, const LegSums *sums)
{
    const RecordedLeg *recorded_leg =
        scenario_leg->leg_id != NONE ? &scenario->facts->legs.items[scenario_leg->leg_id] : NULL;
    if (!isnan(scenario_leg->fixed_seconds) || !isnan(scenario_leg->fails_after_seconds)) {
        return NULL;
    }
    if (scenario_leg->split != NULL) {
        return sums->lower_bound_seconds > 0 ? &guesses->unbounded : NULL;
    }
    if (recorded_leg != NULL && recorded_leg->executions > 0) {
        if (sums->lower_bound_seconds > 0) {
            return &guesses->unbounded;
        }
        return sums->guesses > 0 ? &guesses->completed : NULL;
    }
    if (scenario_leg->estimate.origin == ORIGIN_DEFAULT) {
        return scenario_leg->estimate.seconds < DEFAULT_JOB_SECONDS ? &guesses->as_brief
                                                                    : &guesses->by_default;
    }
    return scenario_leg->estimate.origin == ORIGIN_TYPICAL ? &guesses->by_metrics
                                                           : &guesses->by_siblings;
}

static void assume_times(const Replayed *replayed)
{
    const Scenario *scenario = replayed->ledger->scenario;
    Arena *arena = replayed->arena;
    Guesses guesses = {0};
    for (size_t i = 0; i < scenario->legs.count; i++) {
        const ScenarioLeg *scenario_leg = &scenario->legs.items[i];
        const LegSums *sums = &replayed->sums.legs[i];
        Strings *list =
            sums->usage.executions > 0 ? list_for(&guesses, scenario, scenario_leg, sums) : NULL;
        const char *job = scenario->jobs.items[scenario_leg->job].planned->path;
        if (list != NULL) {
            strings_add_once(arena, list, list == &guesses.by_siblings ? scenario_leg->name : job);
        }
        if (scenario_leg->is_pattern && sums->usage.executions > 0) {
            strings_add_once(arena, &guesses.one_leg, job);
        }
        guesses.billed_seconds += sums->usage.billed_seconds;
        guesses.lower_bound_seconds += sums->lower_bound_seconds;
    }
    replayed->forecast->lower_bound_minutes =
        replayed_mean(replayed, guesses.lower_bound_seconds) / MINUTE_SECONDS;
    enum { NOTABLE_PART = 100 };
    replayed->forecast->at_least =
        guesses.lower_bound_seconds * NOTABLE_PART > guesses.billed_seconds;
    const struct {
        const Strings *names;
        const char *text;
    } sentences[] = {
        {&guesses.by_default, "With nothing to go on, 5 minutes and a pass are guessed for"},
        {&guesses.as_brief,
         "A job that only sums up others or looks at paths is guessed to take 10 seconds:"},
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
            ASSUME(replayed, "%s %s.", sentences[i].text, listed(arena, sentences[i].names));
        }
    }
}

static bool gate_was_seen(const Facts *facts, int recorded_job)
{
    EACH (job, facts->instances) {
        if (job->job_id == recorded_job && job->gates_open + job->gates_shut > 0) {
            return true;
        }
    }
    return false;
}

static void assume_split(const Replayed *replayed, const ScenarioJob *job)
{
    const Split *split = NULL;
    bool setup_known = true;
    EACH (index, job->legs) {
        const Split *own = replayed->ledger->scenario->legs.items[*index].split;
        split = own != NULL ? own : split;
        setup_known = setup_known && (own == NULL || !isnan(own->setup_seconds));
    }
    if (split != NULL && split->is_shard_axis) {
        ASSUME(replayed,
               "The shard axis of \"%s\" is %s\"%s\": the work of %zu is split over %d, and each "
               "repeats the set-up%s.",
               job->planned->path, split->axis_is_guessed ? "guessed to be " : "", split->axis,
               split->legs.count, split->count,
               setup_known ? "" : ", which no step times show (0 to 40% of a shard is drawn)");
    } else if (split != NULL) {
        ASSUME(replayed,
               "The axis \"%s\" of \"%s\" only feeds a command, so %d leg%s may share the work of "
               "%zu or each repeat it. The figure takes the %s, and the range spans both.",
               split->axis, job->planned->path, split->count, split->count == 1 ? "" : "s",
               split->legs.count, split->likely_repeats ? "second" : "first");
    }
}

static void assume_guesses(const Replayed *replayed)
{
    static const char *const SENTENCES[GUESS_KIND_COUNT] = {
        [GUESS_CHANGED_STEPS] = "Steps that changed keep their old time, give or take, in",
        [GUESS_NEW_STEP] = "No run shows how long a new step takes, so it counts as a short one, "
                           "and the range reaches further, in",
        [GUESS_STEP_SHARES] =
            "The history has no step times, so a job's time is shared evenly among its steps, in",
        [GUESS_NEW_JOB] =
            "No run shows the work itself, so the range spans a quarter to four times "
            "the time, for",
        [GUESS_CACHE] = "No run shows what the cache does. It is guessed to change installing by "
                        "30%, and the range is wide, in",
        [GUESS_RUNNER] = "No run shows the speed of the other runner, so the range spans half to "
                         "twice the time, for",
        [GUESS_CONDITION] = "No run shows what the new condition comes to, so it claims no saving, "
                            "and the range reaches to its other side (--context settles it), in",
        [GUESS_VARIABLE] =
            "The runner or legs rest on something that no run shows. They are taken as recorded, "
            "and the range reaches to a variable's default (--context settles it), for"};
    const Ledger *ledger = replayed->ledger;
    for (GuessKind kind = 0; kind < GUESS_KIND_COUNT; kind++) {
        Strings jobs = {0};
        EACH (job, ledger->scenario->jobs) {
            if ((job->guesses >> kind & 1U) != 0 &&
                (replayed_guesses(replayed, job) >> kind & 1U) != 0 &&
                reports_workflow(ledger->options, ledger->scenario->facts, job->workflow_id,
                                 job->workflow)) {
                strings_add_once(replayed->arena, &jobs, job->planned->path);
            }
        }
        if (jobs.count > 0 && SENTENCES[kind] != NULL) {
            ASSUME(replayed, "%s %s.", SENTENCES[kind], listed(replayed->arena, &jobs));
        }
    }
}

static void assume_versions(const Replayed *replayed)
{
    const Facts *facts = replayed->ledger->scenario->facts;
    Arena *arena = replayed->arena;
    if (facts->runs_without_version > 0) {
        ASSUME(replayed,
               "The workflows of %s are not in git%s, or have errors there, so the nearest version "
               "that fits stands in; \"ciplan fetch\" saves the right ones.",
               runs_counted(arena, facts->runs_without_version),
               facts->options.versions->is_shallow ? " (the clone is shallow)" : "");
    }
    if (facts->runs_without_commit > 0) {
        ASSUME(replayed,
               "Git lacks the commits of %s, so the default branch's workflows at the time stand "
               "in for theirs.",
               runs_counted(arena, facts->runs_without_commit));
    }
    if (facts->records_of_other_values > 0) {
        ASSUME(replayed,
               "%zu recorded job%s had matrix values that the files lack, and count%s for the legs "
               "that those runs lack.",
               facts->records_of_other_values, facts->records_of_other_values == 1 ? "" : "s",
               facts->records_of_other_values == 1 ? "s" : "");
    }
}

static void assume_jobs(const Replayed *replayed)
{
    const Ledger *ledger = replayed->ledger;
    const Scenario *scenario = ledger->scenario;
    Arena *arena = replayed->arena;
    Strings both_ways = {0};
    Strings unknown = {0};
    Strings out_of_reach = {0};
    EACH (scenario_job, scenario->jobs) {
        if (!reports_workflow(ledger->options, scenario->facts, scenario_job->workflow_id,
                              scenario_job->workflow)) {
            continue;
        }
        if (scenario_job->unknown.count > 0 && !scenario_job->newly_unknown &&
            !gate_was_seen(scenario->facts, scenario_job->job_id)) {
            strings_add_once(arena, &both_ways, scenario_job->planned->path);
            EACH (path, scenario_job->unknown) {
                strings_add_once(arena, &unknown, *path);
            }
        }
        if (scenario_job->planned->job->uses != NULL &&
            scenario_job->planned->job->callee == NULL) {
            strings_add_once(arena, &out_of_reach, scenario_job->planned->path);
        }
        assume_split(replayed, scenario_job);
    }
    if (both_ways.count > 0) {
        ASSUME(replayed,
               "The condition of %s rests on %s, which no run shows, so it is simulated both ways; "
               "--context settles it.",
               listed(arena, &both_ways), listed(arena, &unknown));
    }
    if (out_of_reach.count > 0) {
        ASSUME(replayed,
               "The workflow that %s calls is out of reach, so its jobs follow the history.",
               listed(arena, &out_of_reach));
    }
    if (scenario->has_unknown_group) {
        ASSUME(replayed, "A concurrency rule rests on something unknown: it follows the history, "
                         "and where that is silent there is one group a branch.");
    }
}

static void assume_traffic(const Replayed *replayed)
{
    const Scenario *scenario = replayed->ledger->scenario;
    const Facts *facts = scenario->facts;
    const Traffic *traffic = &scenario->traffic;
    Arena *arena = replayed->arena;
    size_t drawn = 0;
    for (size_t i = 0; i < scenario->runs.count; i++) {
        const ScenarioRun *run = &scenario->runs.items[i];
        drawn += replayed->ledger->runs[i].reported && run->first && run->own != NULL &&
                 run->source == NULL && run->peers != NULL;
    }
    if (facts->made_up) {
        ASSUME(replayed, "With no recorded runs, one run of each workflow is simulated.");
        return;
    }
    if (drawn > 0) {
        ASSUME(replayed, "Like runs are drawn whole for %s listed without jobs.",
               runs_counted(arena, drawn));
    }
    if (traffic->dropped > 0) {
        ASSUME(replayed, "The triggers would not start %s of the history.",
               runs_counted(arena, traffic->dropped));
    }
    if (traffic->added > 0) {
        ASSUME(replayed,
               "New triggers bring %s, going by their cron or by the events of the other runs.",
               runs_counted(arena, traffic->added));
    }
    replayed->forecast->unjudged_runs = traffic->unjudged;
    if (traffic->unjudged > 0) {
        ASSUME(replayed,
               "For %s, neither the history nor git shows what a changed filter would do; they are "
               "taken to start as they did.",
               runs_counted(arena, traffic->unjudged));
    }
}

static void assume_delays(const Replayed *replayed)
{
    const Facts *facts = replayed->ledger->scenario->facts;
    const Settings *settings = facts->options.settings;
    const Cancellations *cancelled = replayed->forecast->cancelled;
    if (!facts->start_learned && isnan(settings->start_seconds)) {
        ASSUME(replayed, "No start times are recorded, so a job waits %s for its runner.",
               duration_format(replayed->arena, facts->start_seconds));
    }
    bool stops_jobs =
        cancelled[CAUSE_FAIL_FAST].billed_minutes + cancelled[CAUSE_CONCURRENCY].billed_minutes > 0;
    if (stops_jobs && !facts->cancel_learned && isnan(settings->cancel_seconds)) {
        ASSUME(replayed, "A cancelled job takes %s to stop, where its record does not say.",
               duration_format(replayed->arena, facts->cancel_seconds));
    }
}

static void assume_pools(const Replayed *replayed)
{
    const Scenario *scenario = replayed->ledger->scenario;
    const Facts *facts = scenario->facts;
    const GithubPlan *plan = facts->options.settings->plan;
    if (plan != NULL) {
        ASSUME(replayed,
               "The %s plan's caps of %d jobs at once, %d on macOS, know nothing of the account's "
               "other repositories.",
               plan->name, plan->max_jobs, plan->max_macos_jobs);
    }
    EACH (capacity, facts->capacities) {
        if (capacity >= facts->capacities.items + facts->given_capacities) {
            ASSUME(replayed, "\"%s\" is taken to have had %d runners, its recorded peak.",
                   capacity->label, capacity->capacity);
        }
    }
}

static void assume_prices(const Replayed *replayed)
{
    Strings unpriced = {0};
    EACH (runner, replayed->forecast->runners) {
        if (runner->labels == NULL) {
            ASSUME(replayed, "Some jobs' runners are not known, so their minutes have no price; "
                             "they are not free.");
        } else if (isnan(runner->price.usd_per_minute)) {
            PUSH(replayed->arena, unpriced, runner->labels);
        } else if (runner->price.caveat != NULL) {
            ASSUME(replayed, "%s", runner->price.caveat);
        }
    }
    if (unpriced.count > 0) {
        ASSUME(replayed,
               "No price is known for %s; those minutes are not free: give one under \"runners\" "
               "in .github/ciplan.yml.",
               listed(replayed->arena, &unpriced));
    }
}

void assumptions_fill(const Replayed *replayed)
{
    const Scenario *scenario = replayed->ledger->scenario;
    const Facts *facts = scenario->facts;
    if (!scenario->is_record) {
        assume_times(replayed);
        assume_jobs(replayed);
        assume_guesses(replayed);
        assume_traffic(replayed);
        assume_delays(replayed);
        assume_pools(replayed);
    }
    assume_versions(replayed);
    assume_prices(replayed);
    if (facts->history->unfinished_runs > 0) {
        ASSUME(replayed, "Left out as not finished: %s.",
               runs_counted(replayed->arena, facts->history->unfinished_runs));
    }
}
