/* Finds the plan. Bundles are tried one at a time on top of those taken so far, so that no saving
 * counts twice and the limits hold for the whole. */
#include "ciplan/optimize/search.h"

/* By these shares a suggestion outside the plan must lower the spend or the wait, to be worth a
 * person's look; and a trade. */
static const Gain LEAST_SHOWN = {.spend = 0.005, .wait = 0.01};
static const Gain LEAST_TRADED = {.spend = 0.01, .wait = 0.05};

/* Workflows to try edits on. */
typedef struct {
    const Project *project;
    Rating rating;
} Footing;

typedef struct {
    const Tweaks *way; /* NULL: there is none */
    Rating rating;
    Gain gain;
} Attempt;

/* The best way for the goal, and the most even trade among the others. */
typedef struct {
    Attempt best, trade;
    const Project *tried_on;
    bool is_taken;
} Outcome;

static bool reaches(Gain gain, Gain least)
{
    return !gain.loses_results && (gain.spend >= least.spend || gain.wait >= least.wait);
}

static Outcome try_ways(const Judge *judge, const Bundle *bundle, Footing footing)
{
    Outcome outcome = {.tried_on = footing.project};
    EACH (way, bundle->ways) {
        Arena *scratch = arena_create();
        Attempt tried = {.way = way};
        bool is_rated = judge_rate(
            judge, tweaks_apply(scratch, judge->survey, footing.project, way), &tried.rating);
        arena_destroy(scratch);
        Gain gain = tried.gain = gain_between(bundle->lever, footing.rating, tried.rating);
        Attempt *best = &outcome.best;
        Attempt *trade = &outcome.trade;
        if (!is_rated) {
            continue;
        }
        /* A free edit gained in the sieve. Small as that may be, many such add up. */
        if (gain_helps(judge, gain) || (bundle->lever->is_free && gain_is_harmless(judge, gain))) {
            *best = best->way == NULL || gain_is_better(judge, gain, best->gain) ? tried : *best;
        } else if (reaches(gain, LEAST_TRADED) &&
                   (trade->way == NULL ||
                    gain.spend + gain.wait > trade->gain.spend + trade->gain.wait)) {
            *trade = tried;
        }
    }
    return outcome;
}

static bool builds_on_plan(const Tweaks *way)
{
    return way->items[0]->builds_on_plan;
}

/* Edits that are each proven may still give something up together. */
static void take(const Judge *judge, const Bundle *bundle, Outcome *outcome, Footing *plan,
                 Choices *choices)
{
    const Survey *survey = judge->survey;
    const Tweaks *way = outcome->best.way;
    const Project *next = tweaks_apply(survey->arena, survey, plan->project, way);
    Proof proof = next != NULL ? proof_of_coverage(survey, plan->project, next) : (Proof){0};
    if (next != NULL && proof.fault == NULL && proof.standing == STANDING_PROVEN) {
        PUSH(survey->arena, *choices,
             (Choice){bundle, way, .on_top_of = builds_on_plan(way) ? plan->project : NULL});
        *plan = (Footing){next, outcome->best.rating};
        outcome->is_taken = true;
    }
}

static Outcome weigh(const Judge *judge, const Bundle *bundle, Footing footing)
{
    return judge->survey->has_history
               ? try_ways(judge, bundle, footing)
               : (Outcome){.best.way = bundle->ways.items, .tried_on = footing.project};
}

/* Beside an edit for the goal, only a trade for the other figure is news. */
static bool is_worth_showing(const Judge *judge, const Bundle *bundle, const Outcome *outcome,
                             bool has_best)
{
    Gain gain = outcome->trade.gain;
    bool is_for_goal = (judge->survey->request->goal == GOAL_WAIT ? gain.wait : gain.spend) > 0;
    return outcome->trade.way != NULL && bundle->standing != STANDING_REDUCED &&
           !(has_best && is_for_goal);
}

Choices search_choices(const Judge *judge, const Bundles *bundles)
{
    static const double BEGUN = 0.5;
    static const double SHARE_OF_WORK = 0.2;
    const Survey *survey = judge->survey;
    Footing start = {judge->project, judge_rate_forecast(judge, judge->baseline)};
    Footing plan = start;
    bool has_limits = limits_exist(judge->limits);
    Choices choices = {0};
    Outcome *outcomes = NEW_ARRAY(survey->arena, Outcome, bundles->count);
    /* A later edit can make room under the limits for one that did not fit at first. */
    for (int pass = 0; pass < (has_limits ? 2 : 1); pass++) {
        for (size_t i = 0; i < bundles->count; i++) {
            const Bundle *bundle = &bundles->items[i];
            if (bundle->standing != STANDING_PROVEN || outcomes[i].is_taken ||
                outcomes[i].tried_on == plan.project) {
                continue;
            }
            survey_progress(survey, BEGUN, "making the plan");
            outcomes[i] = weigh(judge, bundle, plan);
            if (outcomes[i].best.way != NULL) {
                take(judge, bundle, &outcomes[i], &plan, &choices);
            }
        }
    }
    for (size_t i = 0; i < bundles->count; i++) {
        const Bundle *bundle = &bundles->items[i];
        Outcome *outcome = &outcomes[i];
        survey_progress(survey, BEGUN + SHARE_OF_WORK * (double)i / (double)bundles->count,
                        "weighing the other edits");
        if (bundle->standing != STANDING_PROVEN) {
            bool needs_plan = builds_on_plan(bundle->ways.items);
            *outcome = weigh(judge, bundle, has_limits || needs_plan ? plan : start);
            outcome->is_taken = outcome->best.way != NULL &&
                                (!survey->has_history || reaches(outcome->best.gain, LEAST_SHOWN));
            if (outcome->is_taken) {
                PUSH(survey->arena, choices,
                     (Choice){bundle, outcome->best.way,
                              .on_top_of = needs_plan ? plan.project : NULL});
            }
        }
        if (is_worth_showing(judge, bundle, outcome, outcome->is_taken)) {
            PUSH(survey->arena, choices, (Choice){bundle, outcome->trade.way, .is_trade = true});
        }
    }
    return choices;
}
