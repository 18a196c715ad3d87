/* A synthetic repository from a seed: workflows that mix every scheduling rule, and runs whose jobs
 * all have a time and an outcome. */
#ifndef CIPLAN_TESTS_RANDOM_CI_H
#define CIPLAN_TESTS_RANDOM_CI_H

#include "ciplan/config/settings.h"
#include "ciplan/history/history.h"
#include "ciplan/workflow/project.h"

typedef struct {
    const Project *project;
    Settings settings;
    History history;
    const char *text; /* of its files, to show when a test fails */
} RandomCi;

RandomCi random_ci(Arena *arena, uint64_t seed);

#endif
