/* How alike two things are, by the words that they share, and how the likest are paired. */
#ifndef CIPLAN_LINEAGE_LIKENESS_H
#define CIPLAN_LINEAGE_LIKENESS_H

#include "ciplan/workflow/leg_steps.h"

typedef VEC(uint64_t) Words;

/* Adds the hashes of the runs of letters and digits in `text`, which may be NULL. */
void words_add(Arena *arena, Words *words, const char *text);
/* Those of what the step does. */
void words_add_step(Arena *arena, Words *words, const LegStep *step);
/* Sorts them, and drops repeats. */
void words_settle(Words *words);
/* From 0 to 1, for settled words. A word counts for the inverse of its entry in `uses`, if it has
 * one; `uses` may be NULL. */
double words_likeness(const Words *a, const Words *b, const Index *uses);

typedef struct {
    int before, after;
    double score;
} Candidate;

typedef VEC(Candidate) Candidates;

/* Takes the best first, and of equals the first in the files. `former` is by `after`, and NONE
 * where it is free; `taken` is by `before`. */
void candidates_settle(Candidates *candidates, int *former, bool *taken);

#endif
