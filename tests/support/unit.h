/* cmocka, and an arena that lives as long as one test. */
#ifndef CIPLAN_TESTS_UNIT_H
#define CIPLAN_TESTS_UNIT_H

#include "ciplan/base/arena.h"

#include <setjmp.h>

#include <cmocka.h>

static inline int unit_set_up(void **state)
{
    *state = arena_create();
    return 0;
}

static inline int unit_tear_down(void **state)
{
    arena_destroy(*state);
    return 0;
}

/* The test's `*state` is its Arena. */
#define UNIT(test) cmocka_unit_test_setup_teardown(test, unit_set_up, unit_tear_down)

#endif
