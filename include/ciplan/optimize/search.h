/* From proposals to suggestions, in three steps whose work grows with the history, not with its
 * square: each variant is sieved on the runs that it can reach, alike edits are bundled, and the
 * few bundles are tried on the whole history, one on top of another. */
#ifndef CIPLAN_OPTIMIZE_SEARCH_H
#define CIPLAN_OPTIMIZE_SEARCH_H

#include "ciplan/optimize/judge.h"
#include "ciplan/optimize/proof.h"

/* A variant that gains something. */
typedef struct {
    const Proposal *proposal;
    const Variant *variant;
    const Source *edited; /* the surveyed file with it */
    Proof proof;
    Gain gain;           /* roughly, as a share of the whole history's */
    bool builds_on_plan; /* it gains only after the free edits before it */
} Tweak;

typedef VEC(const Tweak *) Tweaks;

/* In the order of the proposals. Without a history, all that are sound. */
Tweaks sieve_proposals(const Judge *judge, const Proposals *proposals);
/* `project` with those that still fit; NULL if none does, or a file breaks. */
const Project *tweaks_apply(Arena *arena, const Survey *survey, const Project *project,
                            const Tweaks *tweaks);

/* Proposals of one lever that are offered as one. */
typedef struct {
    const Lever *lever;
    Standing standing;
    VEC(Tweaks) ways; /* from the cheapest to the quickest; each has its largest tweak first */
} Bundle;

typedef VEC(Bundle) Bundles;

/* In the order of the levers. */
Bundles bundle_tweaks(const Judge *judge, const Tweaks *tweaks);

/* A way that is worth showing. */
typedef struct {
    const Bundle *bundle;
    const Tweaks *tweaks;
    bool is_trade;
    const Project *on_top_of; /* where it gains only after other edits; else NULL */
    /* Once it is priced: */
    Gain gain;
    Suggestion suggestion;
} Choice;

typedef VEC(Choice) Choices;

/* The proven ones that are no trades make the default plan. */
Choices search_choices(const Judge *judge, const Bundles *bundles);
/* Fills in its gain and its suggestion, by all the trials. False if it cannot be made alone. */
bool choice_price(const Judge *judge, Choice *choice);

/* Widens its sums by the drift of the history, and to `factor` times their means. */
Totals delta_to_come(const Survey *survey, Totals delta, Range factor);

static inline bool choice_is_default(const Choice *choice)
{
    return choice->bundle->standing == STANDING_PROVEN && !choice->is_trade;
}

#endif
