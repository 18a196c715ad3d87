/* The ways in which a commit meets CI. They are made up to fit the files: each branch, tag, path
 * and activity that a filter or a condition tells apart gets an example. */
#ifndef CIPLAN_COVERAGE_OCCASIONS_H
#define CIPLAN_COVERAGE_OCCASIONS_H

#include "ciplan/config/settings.h"
#include "ciplan/workflow/project.h"

typedef struct {
    const char *default_branch;
    const char *repository;   /* may be NULL */
    const Value *supplied;    /* --context; may be NULL */
    Strings required_checks;  /* none: every check is taken to hold back a merge */
    const Settings *settings; /* may be NULL */
} CoverageQuery;

typedef struct {
    Event event;
    const Value *supplied;
    bool is_later; /* it follows the occasion's other events, for the same commit */
} Happening;

typedef enum {
    OCCASION_PULL_REQUEST,
    OCCASION_PUSHED_TO, /* a later commit of a pull request */
    OCCASION_QUEUE,
    OCCASION_OTHER
} OccasionKind;

typedef struct {
    OccasionKind kind;
    const char *name; /* "pull requests from forks", "pushes to main" */
    int usual;        /* the occasion that it is a special case of, or NONE */
    VEC(Happening) happenings;
} Occasion;

typedef struct {
    VEC(Occasion) list; /* a special case follows its usual one */
    Strings files;      /* examples of what a commit may change */
} Occasions;

/* Those that can start one of `workflows`, which may be of several versions. All of `project` tells
 * which branches there are. */
Occasions occasions_list(Arena *arena, const Workflows *workflows, const Project *project,
                         const CoverageQuery *query);
/* `{"github": {"event": {KEY: value}}}` laid over `supplied`, which may be NULL. */
const Value *with_payload(Arena *arena, const Value *supplied, const char *key, const Value *value);

static inline bool occasion_merges(const Occasion *occasion)
{
    return occasion->kind != OCCASION_OTHER;
}

#endif
