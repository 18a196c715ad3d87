/* One reader a format. Each gives REPORT_UNKNOWN, having added nothing, for what is not its own. */
#ifndef CIPLAN_SHARD_READERS_H
#define CIPLAN_SHARD_READERS_H

#include "ciplan/base/json.h"
#include "ciplan/shard/timings.h"

typedef struct {
    Timings *timings;
    Arena *scratch; /* lives as long as one report */
    const Source *source;
    Diagnostics *diags;
} Reader;

/* Copies the strings. `seconds` is NAN for a test without a time. False after an error. */
bool reader_add(const Reader *reader, Timing timing, double seconds, int line);

/* The tests of one file or package in one report. */
typedef struct {
    double seconds, longest_seconds;
} FileTests;

void file_tests_add(FileTests *tests, double seconds);
/* Adds what makes the tests come to `seconds`, the time of their whole file. That may be NAN. */
bool reader_add_file_time(const Reader *reader, Timing file, FileTests tests, double seconds);

/* The place of a byte of the source. */
Place reader_place(const Reader *reader, const char *at);
/* "a::b"; an empty or NULL part is left out. */
const char *reader_join(const Reader *reader, const char *first, const char *second);
/* "group::title". JavaScript's runners allow an empty title, which must not name the group. */
const char *reader_test_name(const Reader *reader, const char *group, const char *title);
/* A number, also one in quotes; NAN for anything else. */
double reader_number(const cJSON *value);
/* Parses the value at `*at` and moves past it. NULL after an error. */
const cJSON *reader_parse_json(const Reader *reader, const char **at);

ReportStatus read_junit(const Reader *reader);
ReportStatus read_go_test(const Reader *reader);
ReportStatus read_timing_table(const Reader *reader);
ReportStatus read_parallel_tests(const Reader *reader);
ReportStatus read_ctest_costs(const Reader *reader);

/* pytest-split's and Knapsack's. */
ReportStatus read_durations(const Reader *reader, const cJSON *document);
/* Vitest's too. */
ReportStatus read_jest(const Reader *reader, const cJSON *document);
ReportStatus read_playwright(const Reader *reader, const cJSON *document);

#endif
