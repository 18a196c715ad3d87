/* All that `diff` and `check` find, as plain data. Sums cover the history's whole span, as a
 * Forecast's do: `before->month_factor` turns one into a month's. */
#ifndef CIPLAN_REVIEW_REVIEW_H
#define CIPLAN_REVIEW_REVIEW_H

#include "ciplan/replay/next.h"
#include "ciplan/review/budgets.h"
#include "ciplan/review/counts.h"

typedef enum {
    FINDING_BLOCKS,   /* merges would be blocked; fails `check` */
    FINDING_UNTESTED, /* tests would go unrun, or their failure unheeded; fails `check` */
    FINDING_RISK      /* something is given up; `check` passes */
} FindingLevel;

/* Something that the edit gives up. */
typedef struct {
    FindingLevel level;
    const char *code;   /* stable, in kebab-case */
    const char *text;   /* whole sentences */
    Place place;        /* may be NOWHERE */
    const char *id;     /* by which it can be accepted */
    const char *reason; /* why it was accepted, or NULL */
} Finding;

typedef VEC(Finding) Findings;

/* What one edited place adds to the edits before it, so that the means add up to the whole. */
typedef struct {
    Place place;      /* NOWHERE for a supposition */
    const char *text; /* a clause: "test now needs lint" */
    Range cost_usd, billed_minutes;
    Range wait_p50_seconds, wait_p90_seconds; /* of the lead event; NAN if there is none */
} EditEffect;

/* One leg on both sides. */
typedef struct {
    const JobRow *before; /* NULL: added */
    const JobRow *after;  /* NULL: removed */
} JobChange;

typedef struct {
    int count;
    bool is_current;
    const Forecast *forecast;
    Totals delta;      /* from `before` */
    Findings findings; /* beyond those of the recommended count */
} CountChoice;

typedef struct {
    /* Phrases for "AFTER against BEFORE": "Working tree", "HEAD (1f3c9ab)". */
    const char *after_label, *before_label;
    const char *base_commit; /* NULL unless the base is a revision */
    /* With `before->recorded_runs == 0` their money and times are made up: show jobs and checks. */
    const Forecast *before, *after;
    Totals delta;
    Next next;              /* after the edit */
    const char *lead_event; /* whose wait to speak of: the headline, unless only another moves */
    bool unchanged;         /* the two sides differ in comments and layout at most */
    /* The unedited replay's cost (billed minutes if nothing has a price) over the recorded one,
     * less 1. NAN if the record cannot say, as when most runs were listed without their jobs. */
    double replay_error;
    const struct TrackRecord *track_record; /* NULL if there is none, or it would cost too much */

    Findings findings; /* the gravest first */
    Findings accepted; /* they fail nothing, and are not among `findings` */
    const struct CoverageChange *coverage;
    const struct Demand *demand;
    VEC(EditEffect) effects; /* the largest first; edits without effect are left out */
    VEC(JobChange) jobs;     /* every leg of either side, in the order of the files */
    Strings guessed_jobs;    /* ids of those that run more or less often, with a made-up time */
    Strings workflows_added, workflows_removed; /* paths */
    Strings workflows_renamed;                  /* "old.yml to new.yml" */
    Strings checks_added, checks_removed;       /* names that a pull request reports */
    size_t pull_request_jobs_before, pull_request_jobs_after; /* from the files alone */
    Strings workflows_edited; /* paths, with the added, the removed and their callers */
    Strings edited_unseen;    /* those of them that are in no figure, for lack of recorded runs */
    Place first_edit;         /* may be NOWHERE */
    Strings required_kept, required_lost; /* names of checks */
    const char *default_branch;           /* may be NULL */
    Strings broken; /* paths of workflows with errors, which count as they were before */

    /* With several counts for --shards or --capacity: all of the above is then about `best_count`.
     */
    CountOption counted;
    VEC(CountChoice) count_choices; /* by count, the present one too */
    const CountChoice *best_count;  /* the fewest that come near the shortest wait; else NULL */

    bool is_check;
    bool warn_only;
    bool history_optional; /* a budget that lacks it is only a warning */
    VEC(BudgetResult) budgets;
    bool passed; /* of `check`, whatever `warn_only` says */
} Review;

/* At least `least`, with the whole range on one side of nothing. */
bool change_is_clear(Range change, double least);
bool wait_is_clear(Range change, Range before);
/* The edit starts or stops so many of the event's runs that its wait moves with the mix of commits,
 * though nobody need wait any longer. */
bool waits_are_of_other_commits(const Forecast *before, const Forecast *after, const char *event);

/* Whether it blocks merges or leaves tests unrun. */
static inline bool review_is_grave(const Review *review)
{
    return review->findings.count > 0 && review->findings.items[0].level != FINDING_RISK;
}

static inline bool review_fails_on(const Review *review, const BudgetResult *result)
{
    bool lacks_history = budget_is_undecided(result) && result->status != BUDGET_LACKS_PRICE;
    return result->status != BUDGET_MET && !(lacks_history && review->history_optional);
}

#endif
