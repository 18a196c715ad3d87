/* Makes a Review. */
#ifndef CIPLAN_REVIEW_COMPARE_H
#define CIPLAN_REVIEW_COMPARE_H

#include "ciplan/edit/changes.h"
#include "ciplan/edit/needs.h"
#include "ciplan/lineage/lineage.h"
#include "ciplan/replay/replay.h"
#include "ciplan/review/checks.h"
#include "ciplan/review/review.h"

/* The workflows after one more edit option. */
typedef struct {
    const Project *project;
    const char *option; /* as typed */
} EditStage;

typedef struct {
    int count;
    const Project *project;
    const Suppositions *suppose;
} CountVariant;

typedef struct {
    const Project *before;
    const Project *saved; /* the files as they are, to which all places refer */
    VEC(EditStage) stages;
    const Project *after; /* the last stage, else `saved` */
    const Suppositions *suppose;
    const char *supposed; /* the options behind `suppose`; NULL if there are none */
    CountOption counted;
    VEC(CountVariant) variants;
    int present_count;
    int next_runs; /* 0: a month's */
    const History *history;
    const ReplayOptions *options;
    Strings asked_checks; /* required checks that must be some workflow's */
    Budgets budgets;
    SettingPairs accepted; /* finding ids and reasons that this edit adds to the settings */
    Strings broken;        /* see Review */
} Comparison;

/* Fills in all but the labels and the outcome of `check`. NULL after errors.
 */
Review *review_compare(Arena *arena, const Comparison *comparison, Diagnostics *diags);

/* Only what the files show, without a forecast: workflows, checks and their findings. `saved` may
 * be `before`. */
Review *review_files(Arena *arena, const Comparison *comparison, const char *default_branch);

/* The entries of `after` that `before` lacks. An old one was meant for another edit. */
SettingPairs acceptances_added(Arena *arena, const SettingPairs *before, const SettingPairs *after);

/* The rest is private to src/review. */

typedef struct {
    Arena *arena;
    Comparison sides;
    Replay *replay;
    Review *review;
    Changes changes;
    const Lineage *lineage;
    CheckQuery query;
    Checks checks_before, checks_after; /* of a pull request */
} Reviewer;

bool reviewer_reports_on(const Reviewer *reviewer, const char *path);
Place reviewer_place(const Reviewer *reviewer, const char *file, KeyPath path);
/* The first change of a job (NULL: outside all jobs) under one of `keys`, words with blanks between
 * them, else its first change of any kind; NOWHERE if it has none. A NULL `file` is any. */
Place reviewer_blame(const Reviewer *reviewer, const char *file, const char *job, const char *keys);
void reviewer_find(Reviewer *reviewer, FindingLevel level, const char *code, Place place,
                   const char *format, ...) PRINTF_LIKE(5, 6);
/* `"a", "b" and 3 more` */
const char *quote_names(Arena *arena, const Strings *names);

/* NULL if no event has a wait. */
const char *lead_event(const Review *review, const Totals *delta);
void compare_files(Reviewer *reviewer);
bool compare_counts(Reviewer *reviewer, Diagnostics *diags);
void find_risks_of_other_counts(Reviewer *reviewer);
void find_effects(Reviewer *reviewer);
void find_replayed_risks(Reviewer *reviewer);
void judge_budgets(Reviewer *reviewer);

#endif
