/* Moments and durations as text. Both are seconds in a double; moments count from 1970 in UTC, and
 * NAN is "not recorded". */
#ifndef CIPLAN_BASE_CLOCK_H
#define CIPLAN_BASE_CLOCK_H

#include "ciplan/base/arena.h"

enum { MINUTE_SECONDS = 60, HOUR_SECONDS = 3600, DAY_SECONDS = 86400, MONTH_DAYS = 30 };

/* ISO 8601 and its everyday spellings; a date alone is midnight, and no offset is UTC. */
bool moment_parse(const char *text, double *moment);
/* The same where it is known how to read 01/02/2026, which moment_parse refuses. */
typedef enum { DATE_ORDER_UNKNOWN, DATE_DAY_FIRST, DATE_MONTH_FIRST } DateOrder;
bool moment_parse_ordered(const char *text, DateOrder order, double *moment);
/* A moment saved as a number: seconds, down to nanoseconds, since 1970, or a spreadsheet's day
 * count. */
bool moment_of_number(double number, double *moment);
/* 2026-09-01T10:00:00Z */
const char *moment_format(Arena *arena, double moment);

/* "90s", "10m", "1h30m", "3m 20s", "00:01:01". A number without a unit is refused. */
bool duration_parse(const char *text, double *seconds);
/* The seconds in "ms", "min", "Hours" and the like; 0 if the word is no unit of time. */
double duration_unit_seconds(const char *word, size_t length);
/* "8s", "3m 14s", "1h 51m 47s" */
const char *duration_format(Arena *arena, double seconds);

#endif
