#include "ciplan/optimize/search.h"

/* A trade is shown only if it lowers the spend, or the wait, by this share. */
static const double LEAST_TRADED_SPEND = 0.01;
static const double LEAST_TRADED_WAIT = 0.05;

typedef struct {
    const Judge *judge;
    const OptimizeRequest *request;
    const Project *plan;
    Rating baseline, planned;
    Choices choices;
} Search;

/* One variant, on top of some workflows. */
typedef struct {
    const Variant *variant; /* NULL: there is none */
    const Project *project;
    Safety safety;
    Rating rating;
    Gain gain;
} Attempt;

static Attempt attempt(const Search *search, const Proposal *proposal, const Variant *variant,
                       const Project *project, Rating rating)
{
    const Survey *survey = search->judge->survey;
    Attempt tried = {.variant = variant,
                     .project = proposal_apply(survey, project, proposal, variant)};
    if (tried.project != NULL) {
        tried.safety = safety_of(survey, proposal->lever, project, tried.project);
    }
    if (!tried.safety.is_safe || !judge_rate(search->judge, tried.project, &tried.rating)) {
        return (Attempt){0};
    }
    tried.gain = gain_between(proposal->lever, rating, tried.rating);
    return tried;
}

static Attempt attempt_alone(const Search *search, const Proposal *proposal, const Variant *variant)
{
    return attempt(search, proposal, variant, search->request->project, search->baseline);
}

static Choice choice_of(const Proposal *proposal, const Attempt *alone, Standing standing)
{
    return (Choice){.proposal = proposal,
                    .variant = alone->variant,
                    .standing = standing,
                    .safety = alone->safety,
                    .alone = alone->project};
}

static bool is_trade(Gain gain)
{
    return !gain.loses_results &&
           (gain.spend >= LEAST_TRADED_SPEND || gain.wait >= LEAST_TRADED_WAIT);
}

/* The best variant on top of the plan, and the most even trade among the others. */
static Attempt best_for_plan(const Search *search, const Proposal *proposal, Attempt *trade)
{
    const OptimizeRequest *request = search->request;
    Attempt best = {0};
    EACH (variant, proposal->variants) {
        Attempt tried = attempt(search, proposal, variant, search->plan, search->planned);
        Gain gain = tried.gain;
        if (tried.variant == NULL) {
            continue;
        }
        if (gain_helps(request, gain) || gain_is_harmless(request, gain)) {
            best = best.variant == NULL || gain_is_better(request, gain, best.gain) ? tried : best;
        } else if (is_trade(gain) &&
                   (trade->variant == NULL ||
                    gain.spend + gain.wait > trade->gain.spend + trade->gain.wait)) {
            *trade = tried;
        }
    }
    return best;
}

/* An edit that helps on its own is taken even if the plan has left it nothing to save. */
static bool take(Search *search, const Proposal *proposal, const Attempt *best, Choice *choice)
{
    const OptimizeRequest *request = search->request;
    Attempt alone =
        search->plan == request->project ? *best : attempt_alone(search, proposal, best->variant);
    bool helps_alone = alone.variant != NULL && gain_helps(request, alone.gain);
    if (alone.variant == NULL || !(helps_alone || gain_helps(request, best->gain))) {
        return false;
    }
    if (alone.safety.lost.count > 0 || best->safety.lost.count > 0) {
        *choice = choice_of(proposal, &alone, STANDING_REDUCED);
        return false;
    }
    *choice = choice_of(proposal, &alone, STANDING_KEPT);
    if (!helps_alone) {
        choice->plan_before = search->plan;
        choice->plan_after = best->project;
    }
    search->plan = best->project;
    search->planned = best->rating;
    return true;
}

/* True if the plan took it. Otherwise `*choice` has a variant if it is still worth showing. */
static bool try_for_plan(Search *search, const Proposal *proposal, Choice *choice)
{
    *choice = (Choice){0};
    Attempt trade = {0};
    Attempt best = best_for_plan(search, proposal, &trade);
    if (best.variant != NULL && take(search, proposal, &best, choice)) {
        return true;
    }
    if (choice->variant == NULL && trade.variant != NULL) {
        Attempt alone = attempt_alone(search, proposal, trade.variant);
        if (alone.variant != NULL && alone.safety.lost.count == 0) {
            *choice = choice_of(proposal, &alone, STANDING_TRADE);
        }
    }
    return false;
}

static bool stays_out_of_plan(const Lever *lever)
{
    return lever->reduces_checks || lever->is_unproven;
}

static Choice try_alone(const Search *search, const Proposal *proposal)
{
    Attempt best = {0};
    EACH (variant, proposal->variants) {
        Attempt tried = attempt_alone(search, proposal, variant);
        if (tried.variant != NULL && gain_helps(search->request, tried.gain) &&
            (best.variant == NULL || gain_is_better(search->request, tried.gain, best.gain))) {
            best = tried;
        }
    }
    return choice_of(proposal, &best,
                     proposal->lever->reduces_checks ? STANDING_REDUCED : STANDING_UNPROVEN);
}

Choices search_choices(const Judge *judge, const Proposals *proposals)
{
    Arena *arena = judge->survey->arena;
    const OptimizeRequest *request = judge->survey->request;
    Rating baseline = judge_rate_forecast(judge, judge->baseline);
    Search search = {judge, request, request->project, baseline, baseline, {0}};
    Choice *tried = NEW_ARRAY(arena, Choice, proposals->count);
    const Project **tried_on = NEW_ARRAY(arena, const Project *, proposals->count);
    /* A later edit can make room under the limits for one that did not fit at first. */
    for (int pass = 0; pass < (request_has_limits(request) ? 2 : 1); pass++) {
        for (size_t i = 0; i < proposals->count; i++) {
            const Proposal *proposal = &proposals->items[i];
            bool is_taken = tried[i].variant != NULL && tried[i].standing == STANDING_KEPT;
            if (stays_out_of_plan(proposal->lever) || is_taken || tried_on[i] == search.plan) {
                continue;
            }
            tried_on[i] = search.plan;
            if (try_for_plan(&search, proposal, &tried[i])) {
                PUSH(arena, search.choices, tried[i]);
            }
        }
    }
    for (size_t i = 0; i < proposals->count; i++) {
        const Proposal *proposal = &proposals->items[i];
        Choice choice =
            stays_out_of_plan(proposal->lever) ? try_alone(&search, proposal) : tried[i];
        if (choice.variant != NULL && choice.standing != STANDING_KEPT) {
            PUSH(arena, search.choices, choice);
        }
    }
    return search.choices;
}
