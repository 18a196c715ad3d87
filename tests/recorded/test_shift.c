/* Change points in synthetic series whose truth is known. */
#include "ciplan/recorded/shift.h"
#include "support/unit.h"

#include <math.h>

enum { COUNT = 120, SERIES = 300 };

/* A reading a second, with normal noise. */
static Readings noise(Arena *arena, uint64_t seed, double spread)
{
    Random random = {.key = seed};
    Readings readings = {0};
    for (int i = 0; i < COUNT; i++) {
        PUSH(arena, readings, (Reading){.at = i, .value = log(random_factor(&random, spread))});
    }
    return readings;
}

static void add_jump(Readings *readings, size_t first, double size)
{
    for (size_t i = first; i < COUNT; i++) {
        readings->items[i].value += size;
    }
}

static void add_version(Readings *readings, size_t first)
{
    for (size_t i = first; i < COUNT; i++) {
        readings->items[i].version = (VersionStamp){.commit = "new", .at = (double)first - 0.5};
        readings->items[i].state = 1;
    }
}

static void noise_and_rare_events_are_seldom_dated(void **state)
{
    int dated = 0;
    for (uint64_t seed = 0; seed < SERIES; seed++) {
        Readings readings = noise(*state, seed, 1);
        dated += !isnan(shift_find(&readings, 1).since);
        EACH (reading, readings) {
            reading->value = reading->value > 1.5;
        }
        dated += !isnan(shift_find(&readings, -1).since);
    }
    assert_in_range(dated, 0, 2 * SERIES / 100);
}

static void a_jump_is_dated_only_in_its_direction(void **state)
{
    for (uint64_t seed = 0; seed < 50; seed++) {
        Readings readings = noise(*state, seed, 0.2);
        add_jump(&readings, 20 + seed, 1);
        Shift shift = shift_find(&readings, 1);
        assert_true(fabs(shift.since - (double)(20 + seed)) <= 1);
        assert_false(shift.is_gradual || shift.with_state);
        assert_true(isnan(shift_find(&readings, -1).since));
    }
}

static void a_slope_is_dated_from_its_foot(void **state)
{
    Readings readings = noise(*state, 1, 0.1);
    for (size_t first = 50; first < COUNT; first++) {
        add_jump(&readings, first, 0.05);
    }
    Shift shift = shift_find(&readings, 1);
    assert_true(shift.is_gradual && fabs(shift.since - 50) <= 3);
}

static void a_version_is_blamed_only_if_the_jump_came_with_it(void **state)
{
    for (size_t version = 57; version <= 63; version += 3) {
        Readings readings = noise(*state, 2, 0.1);
        add_jump(&readings, 60, 1);
        add_version(&readings, version);
        Shift shift = shift_find(&readings, 1);
        assert_int_equal(shift.commit != NULL, version == 60);
        assert_true(shift.since == (version == 60 ? 59.5 : 60));
    }
}

static void branches_that_run_two_versions_side_by_side_do_not_hide_an_edit(void **state)
{
    Readings readings = noise(*state, 3, 0.1);
    add_jump(&readings, 60, 1);
    add_version(&readings, 60);
    for (size_t i = 40; i < 60; i += 2) {
        readings.items[i].at += 35;
    }
    assert_string_equal(shift_find(&readings, 1).commit, "new");
}

static void a_state_that_comes_and_goes_explains_nothing(void **state)
{
    Readings readings = noise(*state, 4, 0.1);
    add_jump(&readings, 60, 1);
    for (size_t i = 0; i < COUNT; i++) {
        readings.items[i].state = i % 2;
    }
    assert_false(shift_find(&readings, 1).with_state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(noise_and_rare_events_are_seldom_dated),
        UNIT(a_jump_is_dated_only_in_its_direction),
        UNIT(a_slope_is_dated_from_its_foot),
        UNIT(a_version_is_blamed_only_if_the_jump_came_with_it),
        UNIT(branches_that_run_two_versions_side_by_side_do_not_hide_an_edit),
        UNIT(a_state_that_comes_and_goes_explains_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
