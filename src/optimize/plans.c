/* Puts suggestions together: as picked, towards a target, and along the frontier of cost and wait.
 * Every plan is simulated as a whole, and is one that --pick makes again. */
#include "ciplan/optimize/plans.h"

#include <math.h>
#include <stdlib.h>

/* Plans that differ by less than these shares of today's figures count as alike. */
static const double ALIKE_SPEND = 0.02;
static const double ALIKE_WAIT = 0.03;

typedef struct {
    const Judge *judge;
    const Choices *choices;
    bool *taken; /* by choice */
    const char *refusal;
} Picking;

static Picking picking_of(const Judge *judge, const Choices *choices)
{
    return (Picking){judge, choices,
                     .taken = NEW_ARRAY(judge->survey->arena, bool, choices->count)};
}

/* Unless it is another way of one that is taken. */
static bool take(Picking *picking, size_t index)
{
    for (size_t i = 0; i < picking->choices->count; i++) {
        if (picking->taken[i] &&
            picking->choices->items[i].bundle == picking->choices->items[index].bundle) {
            return false;
        }
    }
    return picking->taken[index] = true;
}

static int by_bundle(const void *a, const void *b)
{
    return ORDER((*(const Choice *const *)a)->bundle, (*(const Choice *const *)b)->bundle);
}

/* In the order of the levers. A choice that no longer fits is let go, and named in the refusal. */
static const Project *assemble(Picking *picking)
{
    const Survey *survey = picking->judge->survey;
    Arena *arena = survey->arena;
    VEC(const Choice *) order = {0};
    for (size_t i = 0; i < picking->choices->count; i++) {
        if (picking->taken[i]) {
            PUSH(arena, order, &picking->choices->items[i]);
        }
    }
    SORT(order, by_bundle);
    const Project *project = picking->judge->project;
    EACH (choice, order) {
        const Project *next = tweaks_apply(arena, survey, project, (*choice)->tweaks);
        if (next == NULL) {
            size_t index = (size_t)(*choice - picking->choices->items);
            picking->taken[index] = false;
            picking->refusal = arena_printf(
                arena, "suggestion %zu does not go with the others that are picked", index + 1);
        }
        project = next != NULL ? next : project;
    }
    return project;
}

/* That of its suggestions, each by its gain. */
static Range factor_of(const Choices *choices, const SuggestionNumbers *numbers)
{
    Range sum = {0};
    EACH (number, *numbers) {
        const Choice *choice = &choices->items[*number - 1];
        double weight = fabs(choice->gain.spend);
        sum.mean += weight;
        sum.low += weight * choice->suggestion.evidence.factor.low;
        sum.high += weight * choice->suggestion.evidence.factor.high;
    }
    return sum.mean > 0 ? (Range){1, sum.low / sum.mean, sum.high / sum.mean} : (Range){1, 1, 1};
}

/* False if the edits are unsound together, or give up more than any of them. */
static bool price(Picking *picking, PricedPlan *plan)
{
    const Judge *judge = picking->judge;
    const Survey *survey = judge->survey;
    Arena *arena = survey->arena;
    *plan = (PricedPlan){.project = assemble(picking), .after = judge->baseline};
    for (size_t i = 0; i < picking->choices->count; i++) {
        Standing standing = picking->choices->items[i].bundle->standing;
        if (picking->taken[i]) {
            PUSH(arena, plan->numbers, i + 1);
            plan->standing = standing > plan->standing ? standing : plan->standing;
        }
    }
    if (plan->numbers.count > 1) {
        Proof proof = proof_of_coverage(survey, judge->project, plan->project);
        if (proof.fault != NULL || proof.standing > plan->standing) {
            const Strings *more = proof.losses.count > 0 ? &proof.losses : &proof.doubts;
            picking->refusal = arena_printf(arena, "these suggestions do not go together: %s",
                                            proof.fault != NULL ? proof.fault : more->items[0]);
            return false;
        }
    }
    if (plan->numbers.count > 0 && survey->has_history) {
        plan->after = replay_forecast(arena, judge->replay, plan->project, NULL, NULL);
    }
    if (plan->after == NULL) {
        picking->refusal = "these suggestions cannot be simulated together";
        return false;
    }
    Rating rating = judge_rate_forecast(judge, plan->after);
    plan->delta = forecast_delta(arena, judge->baseline, plan->after);
    plan->next_delta =
        delta_to_come(survey, plan->delta, factor_of(picking->choices, &plan->numbers));
    plan->cost_share = rating.spend;
    plan->meets_limits = rating.excess == 0;
    return true;
}

static Strings lever_names(Arena *arena)
{
    Strings names = {0};
    for (const Lever *const *lever = LEVERS; *lever != NULL; lever++) {
        strings_add_once(arena, &names, (*lever)->name);
    }
    return names;
}

/* A lever that has no suggestion is no error, so that a script can name the same ones each time. */
static bool take_picks(Picking *picking, const Strings *picks, Diagnostics *diags)
{
    Arena *arena = picking->judge->survey->arena;
    size_t count = picking->choices->count;
    Strings levers = lever_names(arena);
    EACH (pick, *picks) {
        char *end = NULL;
        unsigned long number = strtoul(*pick, &end, 10);
        if (*end == '\0' && number >= 1 && number <= count) {
            if (!picking->taken[number - 1] && !take(picking, number - 1)) {
                return diag_error(diags, NOWHERE, "bad-pick",
                                  "suggestion %lu is another way of one that is picked", number);
            }
        } else if (!strings_contain(&levers, *pick)) {
            return diag_error(
                diags, NOWHERE, "bad-pick",
                "--pick takes the number of a suggestion (there %s) or a lever (%s), not \"%s\"",
                count == 1 ? "is 1" : arena_printf(arena, "are %zu", count),
                strings_join(arena, &levers, ", "), *pick);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const Choice *choice = &picking->choices->items[i];
        if (picks->count == 0 ? choice_is_default(choice)
                              : strings_contain(picks, choice->bundle->lever->name)) {
            take(picking, i);
        }
    }
    return true;
}

bool plan_as_asked(const Judge *judge, const Choices *choices, PricedPlan *plan, Diagnostics *diags)
{
    const Strings *picks = &judge->survey->request->picks;
    Picking picking = picking_of(judge, choices);
    if (!take_picks(&picking, picks, diags)) {
        return false;
    }
    return (price(&picking, plan) && (picking.refusal == NULL || picks->count == 0)) ||
           diag_error(diags, NOWHERE, "bad-pick", "%s", picking.refusal);
}

/* Whether the choice is worth adding to a plan, by what that changes. Nothing is given up for more
 * than the limits ask. */
static bool is_wanted(const Judge *judge, const Choice *choice, Rating from, Rating to)
{
    Gain gain = gain_between(choice->bundle->lever, from, to);
    return gain_helps(judge, gain) &&
           (from.excess > 0 ? gain.excess > 0 : choice->bundle->standing != STANDING_REDUCED);
}

const PricedPlan *plan_reaching(const Judge *judge, const Choices *choices, const PricedPlan *plan)
{
    Arena *arena = judge->survey->arena;
    Limits limits = judge->limits;
    bool has_room = judge->survey->request->goal == GOAL_WAIT
                        ? !isnan(limits.cost_share)
                        : !isnan(fmax(limits.p50_seconds, limits.p90_seconds));
    const PricedPlan *best = plan;
    for (Standing standing = STANDING_PROVEN; standing <= STANDING_REDUCED; standing++) {
        for (size_t i = 0; i < choices->count && (has_room || !best->meets_limits); i++) {
            const Choice *choice = &choices->items[i];
            Picking picking = picking_of(judge, choices);
            EACH (number, best->numbers) {
                picking.taken[*number - 1] = true;
            }
            PricedPlan next;
            if (choice->bundle->standing == standing && take(&picking, i) &&
                price(&picking, &next) &&
                is_wanted(judge, choice, judge_rate_forecast(judge, best->after),
                          judge_rate_forecast(judge, next.after))) {
                best = arena_copy(arena, &next, 1, sizeof next);
            }
        }
    }
    return best != plan ? best : NULL;
}

static bool has_numbers(const PricedPlan *plan, const Picking *picking)
{
    size_t count = 0;
    for (size_t i = 0; i < picking->choices->count; i++) {
        count += picking->taken[i];
    }
    EACH (number, plan->numbers) {
        if (!picking->taken[*number - 1]) {
            return false;
        }
    }
    return count == plan->numbers.count;
}

static bool may_lose(const Choice *choice)
{
    return choice->gain.wait <= 0 && saving_may_turn(&choice->suggestion.delta);
}

/* All that are worth it where wait counts `weight` times money, the best way of each. */
static Picking picking_at(const Judge *judge, const Choices *choices, Standing worst, double weight)
{
    Picking picking = picking_of(judge, choices);
    for (size_t i = 0; i < choices->count; i++) {
        const Choice *choice = &choices->items[i];
        double worth = choice->gain.spend + weight * choice->gain.wait;
        bool is_best = true;
        EACH (other, *choices) {
            is_best &= other->bundle != choice->bundle ||
                       other->gain.spend + weight * other->gain.wait <= worth;
        }
        if (choice->bundle->standing <= worst && worth > 0 && is_best && !may_lose(choice)) {
            take(&picking, i);
        }
    }
    return picking;
}

static bool is_as_good(const Judge *judge, const PricedPlan *plan, const PricedPlan *other)
{
    Gain gain = gain_between(NULL, judge_rate_forecast(judge, other->after),
                             judge_rate_forecast(judge, plan->after));
    return plan->standing <= other->standing && gain.spend > -ALIKE_SPEND &&
           gain.wait > -ALIKE_WAIT;
}

static int cheapest_first(const void *a, const void *b)
{
    const PricedPlan *x = a;
    const PricedPlan *y = b;
    return x->cost_share != y->cost_share ? ORDER(x->cost_share, y->cost_share)
                                          : ORDER(x->standing, y->standing);
}

void plans_find_frontier(const Judge *judge, const Choices *choices, Optimization *result)
{
    static const double BEGUN = 0.85;
    static const struct {
        Standing worst;
        double wait_weight;
    } AIMS[] = {{STANDING_PROVEN, 0.01},   {STANDING_PROVEN, 100},   {STANDING_UNPROVEN, 1},
                {STANDING_UNPROVEN, 0.01}, {STANDING_UNPROVEN, 100}, {STANDING_REDUCED, 0.01}};
    Arena *arena = judge->survey->arena;
    VEC(PricedPlan) tried = {0};
    PUSH(arena, tried, result->plan);
    if (result->reaching != NULL) {
        PUSH(arena, tried, *result->reaching);
    }
    const size_t aims = COUNT_OF(AIMS);
    for (size_t i = 0; i < aims; i++) {
        survey_progress(judge->survey, BEGUN + (1 - BEGUN) * (double)i / (double)aims,
                        "comparing plans");
        Picking picking = picking_at(judge, choices, AIMS[i].worst, AIMS[i].wait_weight);
        bool is_new = true;
        EACH (known, tried) {
            is_new &= !has_numbers(known, &picking);
        }
        PricedPlan plan;
        if (is_new && price(&picking, &plan)) {
            PUSH(arena, tried, plan);
        }
    }
    /* Of alike plans the first stays, which is the one that was asked for. */
    EACH (plan, tried) {
        bool is_beaten = false;
        EACH (other, tried) {
            is_beaten |= other != plan && is_as_good(judge, other, plan) &&
                         (other < plan || !is_as_good(judge, plan, other));
        }
        if (!is_beaten) {
            PUSH(arena, result->frontier, *plan);
        }
    }
    SORT(result->frontier, cheapest_first);
}
