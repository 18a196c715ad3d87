/* The branch, tag and path filters of a trigger, in GitHub's pattern syntax. */
#ifndef CIPLAN_WORKFLOW_FILTER_H
#define CIPLAN_WORKFLOW_FILTER_H

#include "ciplan/base/diag.h"
#include "ciplan/base/text.h"

typedef struct {
    Strings patterns; /* empty: no filter */
    bool ignore;      /* the -ignore twin */
    Place place;      /* of its key */
} Filter;

/* One pattern, without a leading "!", against a whole name. Takes at most pattern x name steps. */
bool filter_pattern_matches(const char *pattern, const char *name);
/* Why GitHub would not read the pattern as its author meant it; NULL if it is sound. */
const char *filter_pattern_fault(const char *pattern);
/* Whether the filter lets the name through: the last pattern that matches decides. */
bool filter_passes(const Filter *filter, const char *name);

/* A name that the pattern takes, with `filler` for each wildcard. */
const char *filter_example(Arena *arena, const char *pattern, char filler);
/* Patterns cannot be compared as text, so filters are tried on these: a file for each pattern, one
 * for a pattern for any folder within each folder that another names, and one that is elsewhere. */
Strings filter_example_files(Arena *arena, const Strings *patterns);

#endif
