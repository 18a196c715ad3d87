#include "ciplan/base/clock.h"
#include "support/unit.h"

static void moments_read_in_everyday_spellings(void **state)
{
    const char *spellings[] = {"2026-09-14T13:05:00Z",
                               "2026-09-14 13:05",
                               "2026-09-14T06:05:00.000-07:00",
                               "2026/9/14 13:05:00 UTC",
                               "14.09.2026 13:05:00",
                               "9/14/2026 1:05:00 PM",
                               "14/09/26 13:05",
                               "14 Sep 2026 13:05:00",
                               "September 14, 2026, 1:05 pm",
                               "Mon, 14 Sep 2026 13:05 GMT",
                               "2026-09-14 18:35 +0530 IST",
                               "20260914T130500Z",
                               "Sep 14th, 2026 at 1:05 p.m.",
                               "14th Sep 2026 - 13:05",
                               "Mon Sep 14 13:05:00 UTC 2026",
                               "Mon Sep 14 06:05:00 PDT 2026",
                               "Mon Sep 14 2026 15:05:00 GMT+0200 (Central European Summer Time)",
                               "2026-09-14T15:05+02:00[Europe/Paris]",
                               "2026-09-14 15:05 CEST",
                               "14. 09. 2026 13.05.00",
                               "14/Sep/2026:13:05:00 +0000",
                               "2026-Sep-14_13:05",
                               "14-09-26 13:05",
                               "/Date(1789391100000)/"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        double moment = 0;
        assert_true(moment_parse(spellings[i], &moment));
        assert_string_equal(moment_format(*state, moment), "2026-09-14T13:05:00Z");
    }
}

static void impossible_and_ambiguous_moments_are_refused(void **state)
{
    (void)state;
    const char *spellings[] = {"",
                               "yesterday",
                               "2026-02-29",
                               "01/02/2026",
                               "2026-13-01",
                               "2026-09-01T25:00",
                               "2026-09-01 10:00 CST",
                               "2026",
                               "26-09-14 10:00",
                               "May 2026",
                               "46211.54",
                               "1789391100",
                               "Sep 14 10:05:00",
                               "Sep 14 10:00"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        double moment = 0;
        assert_false(moment_parse(spellings[i], &moment));
    }
}

static void every_day_reads_back(void **state)
{
    for (int day = 0; day < 60000; day += 7) {
        double moment = 0;
        double expected = (double)day * DAY_SECONDS + day;
        assert_true(moment_parse(moment_format(*state, expected), &moment));
        assert_true(moment == expected);
    }
}

static void durations_need_a_unit(void **state)
{
    const char *spellings[] = {"5430s",
                               "1h30m30s",
                               "90.5 min",
                               "1:30:30",
                               "PT1H30M30S",
                               "P0DT1H30M30S",
                               "90 minutes and 30 seconds",
                               "0 days 01:30:30",
                               "1 hour, 30 minutes, 30 seconds"};
    double seconds = 0;
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        assert_true(duration_parse(spellings[i], &seconds));
        assert_string_equal(duration_format(*state, seconds), "1h 30m 30s");
    }
    const char *refused[] = {"",     "90",     "1:30", "-5s",     "1m 1m",
                             "1h30", "1,234s", "s",    "5 miles", "P1M"};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_false(duration_parse(refused[i], &seconds));
    }
    assert_string_equal(duration_format(*state, 59.6), "1m 0s");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(moments_read_in_everyday_spellings),
        UNIT(impossible_and_ambiguous_moments_are_refused),
        UNIT(every_day_reads_back),
        UNIT(durations_need_a_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
