/* How long tests take, from the reports of test runners. Times are whole microseconds, so that no
 * sum depends on the order of its terms or on the machine. */
#ifndef CIPLAN_SHARD_TIMINGS_H
#define CIPLAN_SHARD_TIMINGS_H

#include "ciplan/base/input.h"
#include "ciplan/base/map.h"
#include "ciplan/base/text.h"

#define SECOND_MICROS 1e6

enum { TIMINGS_MAX_BYTES = 256 * 1024 * 1024 };

typedef struct {
    const char *name;
    const char *class_name; /* its class or group; its file where it has none */
    const char *file;       /* NULL where the report does not say */
    int64_t micros;
    bool skipped;  /* its time then counts only if no report saw it run */
    bool is_setup; /* no test, but its file's time less its tests'; below 0 if they overlap */
    bool is_guess; /* not skipped, yet no report has its time */
} Timing;

/* Of any number of reports. `Timings timings = {.arena = arena};` */
typedef struct {
    Arena *arena;
    VEC(struct TimedTest *) tests;
    Map by_name;
    int reports;
    double read_seconds;
} Timings;

typedef enum { REPORT_READ, REPORT_UNKNOWN, REPORT_BROKEN } ReportStatus;

/* Adds one report, whose format is known from its content. Only REPORT_BROKEN reports an error. */
ReportStatus timings_add_report(Timings *timings, const Source *source, Diagnostics *diags);
/* A file, "-", or a folder with reports somewhere in it. False after errors. */
bool timings_add_path(Timings *timings, const char *path, Diagnostics *diags);

typedef VEC(Timing) TimingList;

/* Each test once, with the median over the reports in which it ran. A guess is the median of
 * the other tests. */
TimingList timings_typical(const Timings *timings);
/* The line at `*at`, trimmed; moves past its end. */
char *timings_next_line(Arena *arena, const char **at);
/* Takes class and file from a name such as a/b.py::Class::test[1] or a/b_spec.rb[1:2]. */
Timing timing_of_name(Arena *arena, const char *name);
/* The names that take in this one, outermost first: a, a$B and a$B::c for a$B::c[1]. */
Strings names_around(Arena *arena, const char *name);
/* "a" for "./a". */
const char *path_without_dot(const char *path);
/* TypeScript too. */
bool path_is_javascript(const char *path);
/* Sorts `micros`. There must be at least one. */
int64_t micros_median(int64_t *micros, size_t count);

#endif
