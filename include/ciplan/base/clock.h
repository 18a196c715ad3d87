/* Moments and durations as text. Both are seconds in a double; moments count from 1970 in UTC, and
 * NAN is "not recorded". */
#ifndef CIPLAN_BASE_CLOCK_H
#define CIPLAN_BASE_CLOCK_H

#include "ciplan/base/arena.h"

enum { MINUTE_SECONDS = 60, HOUR_SECONDS = 3600, DAY_SECONDS = 86400, MONTH_DAYS = 30 };

/* ISO 8601 and its everyday spellings; a date alone is midnight, and no offset is UTC. */
bool moment_parse(const char *text, double *moment);
/* 2026-09-01T10:00:00Z */
const char *moment_format(Arena *arena, double moment);

/* "90s", "10m", "1h30m", "3m 20s", "00:01:01". A number without a unit is refused. */
bool duration_parse(const char *text, double *seconds);
/* "8s", "3m 14s", "1h 51m 47s" */
const char *duration_format(Arena *arena, double seconds);

#endif
