/* The checks that a pull request or the merge queue reports, worked out from the workflows alone.
 */
#ifndef CIPLAN_REVIEW_CHECKS_H
#define CIPLAN_REVIEW_CHECKS_H

#include "ciplan/workflow/expand.h"
#include "ciplan/workflow/project.h"

typedef struct {
    const char *name;             /* for people: an unknown part stands as it is written */
    const char *pattern;          /* the name, with UNKNOWN_PART for such a part */
    const char *workflow;         /* the path of the workflow whose run reports it */
    const char *job;              /* id, or caller/callee */
    const ExpandedJob *outermost; /* the job of that workflow which is it, or calls it */
    const char *labels;           /* joined by commas */
    Place place;                  /* of the job's key */
    bool skipped; /* reported, which satisfies a rule that requires it, but never run */
    /* The trigger whose filter keeps it off some pull requests, which then wait for it for ever;
     * NULL if all report it. */
    const Trigger *filtered_by;
    const char *event; /* that starts its run */
    /* A context path that decides whether its matrix or caller is skipped, which would leave this
     * name unreported; NULL if there is none. */
    const char *hangs_on;
    bool is_open; /* stands for any number of legs, which only a run can list */
} Check;

typedef VEC(Check) Checks;

typedef struct {
    const char *event; /* "pull_request", "merge_group", or another on the default branch */
    const char *default_branch; /* the target */
    const char *repository;     /* may be NULL */
    const Value *supplied;      /* --context; may be NULL */
} CheckQuery;

/* In the order of the files, supposing that every job passes. A pull request comes from a branch of
 * the repository itself, so it also shows the checks of pull_request_target and of a push to it. */
Checks checks_list(Arena *arena, const Project *project, const CheckQuery *query);
static inline bool check_is_from_push(const Check *check)
{
    return text_equal(check->event, "push");
}

/* The check that best satisfies a rule that requires `name`, or NULL. */
const Check *checks_find(const Checks *checks, const char *name);
/* `before` and `after` are all the checks of one name. Whether some change would report one
 * before and none after. With none before, every change must report one. */
bool checks_lose_changes(Arena *arena, const Checks *before, const Checks *after);
/* Whether its `types` let a pull request's first commit and each later one through. */
bool takes_every_commit(const Trigger *trigger);
/* Of those that are not skipped, in the workflows at `paths` (none: all). */
size_t checks_count_running(const Checks *checks, const Strings *paths);

#endif
