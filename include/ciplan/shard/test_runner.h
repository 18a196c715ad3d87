/* How to tell a test runner to run just one shard. */
#ifndef CIPLAN_SHARD_TEST_RUNNER_H
#define CIPLAN_SHARD_TEST_RUNNER_H

#include "ciplan/shard/suite.h"

/* In the order of --for. TEST_RUNNER_ANY gets the plain names. */
typedef enum {
    TEST_RUNNER_PYTEST,
    TEST_RUNNER_JEST,
    TEST_RUNNER_VITEST,
    TEST_RUNNER_PLAYWRIGHT,
    TEST_RUNNER_ANY
} TestRunner;

bool test_runner_takes_only_files(TestRunner runner);
/* Namesakes are files that Vitest cannot be asked for separately. Tying makes one piece of them. */
bool suite_has_namesakes(Arena *arena, const Suite *suite);
void suite_tie_namesakes(Arena *arena, Suite *suite, Diagnostics *diags);
/* With these it runs `names` and nothing else of the suite, and passes if there are none. */
Strings test_runner_arguments(Arena *arena, TestRunner runner, const Suite *suite,
                              const Strings *names, Diagnostics *diags);

#endif
